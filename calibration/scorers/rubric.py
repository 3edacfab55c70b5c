"""A rubric as a scorer of a reference set's texts."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from calibration.agreement.coded import CodedIndicator
from calibration.fit.overlap import overlap
from calibration.scorers.scored import Scored, cuts_against
from coders.reference.model import ReferenceSet
from instrument.rubric.model import Rubric
from instrument.scanner.hits import Scan
from instrument.scores import levels_of
from instrument.scoring import batches, combine, scan
from instrument.tally import Tally
from instrument.units import NO_UNIT, Unit
from reliability.arrays import Floats, Integers


class RubricScorer:
    """Scans the texts once for all indicators, a batch at a time, and keeps only the counts."""

    def __init__(self, rubric: Rubric, reference: ReferenceSet) -> None:
        self.rubric, self.reference = rubric, reference
        self.overlap = overlap(rubric, reference)
        self._markers = [(name, marker.name) for name, marker in rubric.markers]

    def scored(self, coded: CodedIndicator) -> Scored:
        indicator, rows = self.rubric.indicators[coded.name], coded.rows
        all_raw, words, hits = self._counted
        raw = all_raw[rows, list(self.rubric.indicators).index(coded.name)]
        own = [self._markers.index((coded.name, marker.name)) for marker in indicator.markers]
        cuts = cuts_against(indicator, coded)
        return Scored(
            raw,
            levels_of(raw, cuts),
            words[rows],
            cuts=cuts,
            seen=coded.name in self.overlap,
            rubric=self.rubric,
            hits=sparse.csc_array(hits[rows][:, own]),
        )

    @cached_property
    def _counted(self) -> tuple[Floats, Integers, sparse.csr_array]:
        """Each with a row for each unit of the reference set."""
        units, raw, words, hits = list[Unit](), [], [], []
        for segments in self.reference.segments:
            for batch in batches(self.reference.conversations or ()):
                scanned = scan(batch, self.rubric, segments=segments)
                tally = combine(scanned, self.rubric)
                units += scanned.layout.units
                raw.append(tally.raw)
                words.append(scanned.words)
                hits.append(_hit_counts(scanned, tally, self._markers))
        rows = self.reference.rows_in(units)
        return np.concatenate(raw)[rows], np.concatenate(words)[rows], sparse.vstack(hits, format="csr")[rows]


def _hit_counts(scanned: Scan, tally: Tally, rules: Sequence[tuple[str, str]]) -> sparse.csr_array:
    """How often each rule, given by indicator and name, counted in each unit."""
    column_of = {rule: number for number, rule in enumerate(rules)}
    column = np.array([column_of.get(rule[:2], -1) for rule in tally.rules], dtype=np.intp)[tally.hits.marker]
    unit = scanned.unit_at(tally.hits.start)
    counts = (tally.hits.skipped == 0) & (unit != NO_UNIT) & (column >= 0)
    return sparse.csr_array(
        (np.ones(counts.sum()), (unit[counts], column[counts])),
        (len(tally.raw), len(rules)),
    )
