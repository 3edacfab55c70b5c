"""One scan of an indicator's coded units and minimal pairs, which every fold then reuses."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from instrument.conversation import Conversation
from instrument.engines.scorecard import Sheet
from instrument.evidence import Sentences
from instrument.rubric.model import Rubric
from instrument.rubric.scorecard_rules import RUN
from instrument.scanner.hits import Scan
from instrument.scanner.spans import Flags, Spans
from instrument.scoring import batches, combine, pair_conversations, scan
from reliability.arrays import Floats, Integers


class _Places(NamedTuple):
    """Where markers and runs counted in the coded units of one scan. `column` is as in `wording_points`."""

    scan: Scan
    column: Integers
    unit: Integers
    spans: Spans


@dataclass(frozen=True, eq=False)
class ScannedUnits:
    """Rows are the coded units, then the higher and the lower side of each minimal pair.

    Its methods take any rubric that has no more markers than `parent`.
    """

    parent: Rubric
    indicator: str
    scans: Sequence[Scan]
    rows: Integers  # each row's position among the units of all the scans
    group: Integers  # by coded unit

    @classmethod
    def of(
        cls,
        conversations: Sequence[Conversation],
        unit_ids: Sequence[str],
        rubric: Rubric,
        indicator: str,
        *,
        group: Integers,
        segments: Iterable[int] = (1,),
    ) -> Self:
        rubric = alone(rubric, indicator)
        scans = [scan(batch, rubric, segments=n) for n in segments for batch in batches(conversations)]
        units = [unit.unit_id for part in scans for unit in part.layout.units]
        position = {unit_id: number for number, unit_id in enumerate(units)}
        sides = pair_conversations(rubric.indicators[indicator].pairs)
        rows = [*map(position.__getitem__, unit_ids), *range(len(units), len(units) + len(sides))]
        return cls(rubric, indicator, [*scans, scan(sides, rubric)], np.array(rows, dtype=np.intp), group)

    @property
    def higher(self) -> Integers:
        """The rows that must stay above those that follow them."""
        return np.arange(len(self.group), len(self.rows), 2)

    def raw(self, rubric: Rubric) -> Floats:
        """By the real engine."""
        column = list(rubric.indicators).index(self.indicator)
        raw: Floats = np.concatenate([combine(part, rubric).raw[:, column] for part in self.scans])
        return raw.take(self.rows)

    def first_in_order(self, rubrics: Iterable[Rubric]) -> Rubric:
        """The first to keep every minimal pair that the parent keeps, or else the parent."""
        return next((r for r in rubrics if self._in_order(r)[self._parent_in_order].all()), self.parent)

    def hits(self, rubric: Rubric) -> sparse.csc_array:
        """By coded unit, how often each of `wording_points` counted."""
        _, column, unit, _ = zip(*self._places(rubric), strict=True)
        cells = np.concatenate(unit), np.concatenate(column)
        shape = len(self.group), len(wording_points(rubric, self.indicator))
        return sparse.csc_array((np.ones(len(cells[0])), cells), shape)

    def examples(self, rubric: Rubric, *, most: int) -> dict[str, list[str]]:
        """For each of `wording_points`, sentences in which it counts, spread evenly over the coded units."""
        names = list(wording_points(rubric, self.indicator))
        places: dict[str, dict[int, tuple[str, int, int]]] = {name: {} for name in names}
        for part, columns, units, spans in self._places(rubric):
            found = columns, units, part.tokens.turn[spans.start], *part.tokens.offsets(spans)
            for column, unit, turn, start, end in zip(*(c.tolist() for c in found), strict=True):
                places[names[column]].setdefault(unit, (part.tokens.texts[turn], start, end))
        return {name: _sentences([own[unit] for unit in sorted(own)], most) for name, own in places.items()}

    def _places(self, rubric: Rubric) -> Iterator[_Places]:
        column = {(self.indicator, name): n for n, name in enumerate(wording_points(rubric, self.indicator))}
        first_run = len(rubric.indicators[self.indicator].markers)
        sizes = [len(part.layout.units) for part in self.scans]
        coded = np.full(sum(sizes), -1)
        coded[self.rows[: len(self.group)]] = np.arange(len(self.group))
        for part, coded_here in zip(self.scans, np.split(coded, np.cumsum(sizes)), strict=False):
            tally = combine(part, rubric)
            hits = tally.hits.take(tally.hits.skipped == 0)
            of_rule = np.array([column.get(rule[:2], -1) for rule in tally.rules], dtype=np.intp)
            found = [(of_rule[hits.marker], hits.spans)]
            if rubric.scorecards:
                runs, _ = Sheet(part, rubric).runs(self.indicator)
                found.append((first_run + runs.row, runs.spans))
            for columns, spans in found:
                unit = np.append(coded_here, -1)[part.unit_at(spans.start)]
                own = (columns >= 0) & (unit >= 0)
                yield _Places(part, columns[own], unit[own], spans.take(own))

    def _in_order(self, rubric: Rubric) -> Flags:
        sides = combine(self.scans[-1], rubric).raw[:, list(rubric.indicators).index(self.indicator)]
        return sides[::2] > sides[1::2]

    @cached_property
    def _parent_in_order(self) -> Flags:
        return self._in_order(self.parent)


def alone(rubric: Rubric, indicator: str) -> Rubric:
    """Indicators do not affect each other, so the others' wording need not be looked for."""
    bare = {"markers": (), "scorecard": None}
    others = {name: own.model_copy(update=bare) for name, own in rubric.indicators.items()}
    return rubric.revised(indicators=others | {indicator: rubric.indicators[indicator]})


def wording_points(rubric: Rubric, indicator: str) -> dict[str, float]:
    """Of its markers and then its runs, by their names in evidence."""
    own = rubric.indicators[indicator]
    runs = own.scorecard.runs if own.scorecard else {}
    return {marker.name: marker.weight for marker in own.markers} | {RUN + row: runs[row] for row in runs}


def _sentences(places: Sequence[tuple[str, int, int]], most: int) -> list[str]:
    picks = (places[n] for n in np.linspace(0, len(places) - 1, min(most, len(places))).astype(int))
    return [" ".join(Sentences(text).around(start, end).split()) for text, start, end in picks]
