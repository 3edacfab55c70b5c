"""One scan of an indicator's coded units and minimal pairs, which every fold then reuses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from calibration.scorers.rubric import hit_counts
from instrument.engines.scorecard import Turns
from instrument.evidence import Sentences
from instrument.rubric.model import Rubric
from instrument.rubric.wording import Marker
from instrument.scanner.hits import Scan
from instrument.scanner.spans import Flags, overlapping
from instrument.scoring import combine, pair_conversations, scan
from instrument.units import NO_UNIT
from reliability.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Counted:
    """The engine's result for some markers. `hits` has a row per unit and a column per marker.

    `signals` is the weight that each unit earned from the engine's own signals. Under a scorecard,
    `effects` is like `hits`, and holds what one more point of a marker's weight adds to a unit.
    """

    markers: Sequence[Marker]
    raw: Floats
    hits: sparse.csc_array
    signals: Floats
    effects: sparse.csc_array | None = None


@dataclass(frozen=True, eq=False)
class ScannedUnits:
    """Rows are the coded units, then the higher and the lower side of each minimal pair."""

    rubric: Rubric
    indicator: str
    scans: tuple[Scan, ...]
    rows: Integers  # each row's position among the units of all the scans
    unit_count: int

    @classmethod
    def of(cls, scans: Sequence[Scan], unit_ids: Sequence[str], rubric: Rubric, indicator: str) -> Self:
        """`scans` hold the units, with the hits of this rubric's markers for the indicator."""
        rubric = alone(rubric, indicator)
        units = [unit for part in scans for unit in part.layout.units]
        position = {unit.unit_id: number for number, unit in enumerate(units)}
        pairs = rubric.indicators[indicator].pairs
        rows = [*map(position.__getitem__, unit_ids), *range(len(units), len(units) + 2 * len(pairs))]
        own = [_own_hits(part, indicator) for part in scans]
        of_pairs = [scan(pair_conversations(pairs), rubric)] if pairs else []
        return cls(rubric, indicator, (*own, *of_pairs), np.array(rows, dtype=np.intp), len(unit_ids))

    @property
    def words(self) -> Integers:
        return np.concatenate([part.words for part in self.scans]).astype(np.intp)[self.rows]

    def count(self, markers: Sequence[Marker]) -> Counted:
        """Run the real engine with these of the scanned markers, at their given weights."""
        rubric = self.rubric.with_indicator(self.indicator, markers=tuple(markers))
        keys = [(self.indicator, marker.name) for marker in markers]
        raws, tables, signals, effects, known = [], [], [], [], set(keys)
        for part in self.scans:
            tally = combine(part, rubric)
            own = {
                r[:2]: r.weight for r in tally.rules if r.indicator == self.indicator and r[:2] not in known
            }
            raws.append(tally.raw[:, list(rubric.indicators).index(self.indicator)])
            tables.append(hit_counts(part, tally, keys))
            signals.append(hit_counts(part, tally, list(own)) @ np.array(list(own.values()), dtype=float))
            if tally.shares is not None:
                slopes = Turns.of(part).slopes(
                    tally.turn_points[self.indicator], rubric.scorecards[self.indicator]
                )
                effects.append(
                    hit_counts(part, tally, keys, tally.shares * slopes[part.tokens.turn[tally.hits.start]])
                )
        raw, from_signals = np.concatenate(raws)[self.rows], np.concatenate(signals)[self.rows]
        return Counted(
            markers, raw, self._stacked(tables), from_signals, self._stacked(effects) if effects else None
        )

    def _stacked(self, tables: Sequence[sparse.csr_array]) -> sparse.csc_array:
        return sparse.csc_array(sparse.vstack(tables, format="csr")[self.rows])

    def touching(self, markers: Sequence[Marker], others: Sequence[Marker]) -> sparse.csc_array:
        """By row and marker, how many of its hits share a word with a hit of one of the others."""
        column = {(self.indicator, marker.name): number for number, marker in enumerate(markers)}
        other_keys = {(self.indicator, marker.name) for marker in others}
        tables = []
        for part in self.scans:
            hits = part.hits.take((part.hits.skipped == 0) & (part.unit_at(part.hits.start) != NO_UNIT))
            is_other: Flags = np.array([key in other_keys for key in part.markers], dtype=bool)[hits.marker]
            place = np.array([column.get(key, -1) for key in part.markers], dtype=np.intp)[hits.marker]
            touches = (place >= 0) & overlapping(hits.spans, hits.spans.take(is_other))
            cells = part.unit_at(hits.start[touches]), place[touches]
            tables.append(sparse.csr_array((np.ones(touches.sum()), cells), (len(part.words), len(markers))))
        return self._stacked(tables)

    def examples(self, names: Sequence[str], *, most: int) -> dict[str, list[str]]:
        """Sentences in which each marker counts, from different coded units, spread evenly over them."""
        by_marker: dict[str, list[str]] = {name: [] for name in names}
        first_unit = 0
        for part in self.scans:
            unit = part.unit_at(part.hits.start)
            coded = (unit != NO_UNIT) & np.isin(unit + first_unit, self.rows[: self.unit_count])
            hits = part.hits.take(coded & (part.hits.skipped == 0))
            for name, sentences in by_marker.items():
                number = part.markers.index((self.indicator, name))
                spans = hits.spans.take(slice(*np.searchsorted(hits.marker, [number, number + 1])))
                _, firsts = np.unique(part.unit_at(spans.start), return_index=True)
                picks = np.linspace(0, len(firsts) - 1, min(most - len(sentences), len(firsts))).astype(int)
                spans = spans.take(firsts[picks])
                for turn, start, end in zip(
                    part.tokens.turn[spans.start], *part.tokens.offsets(spans), strict=True
                ):
                    sentences.append(" ".join(Sentences(part.tokens.texts[turn]).around(start, end).split()))
            first_unit += len(part.words)
        return by_marker


def _own_hits(scanned: Scan, indicator: str) -> Scan:
    own = np.array([name == indicator for name, _ in scanned.markers], dtype=bool)
    return replace(scanned, hits=scanned.hits.take(own[scanned.hits.marker]))


def alone(rubric: Rubric, indicator: str) -> Rubric:
    """Indicators do not affect each other, so the others' markers need not be looked for."""
    for other in rubric.indicators.keys() - {indicator}:
        rubric = rubric.with_indicator(other, markers=(), scorecard=None)
    return rubric
