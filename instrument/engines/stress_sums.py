"""From hits to the five stress components, the semantic frames and the floor, for a whole batch at once."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from math import lcm
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from instrument.rubric.model import Rubric
from instrument.rubric.stress_rules import COMPONENTS, Component, Emphasis, Frame, Length, StressRules
from instrument.rubric.wording import Marker
from instrument.scanner.hits import Hits, Scan
from instrument.scanner.spans import Flags, Ints, Spans, joined, starts_run
from instrument.tally import Rule, scanned_markers
from instrument.units import NO_UNIT

_LAST_ASCII = 0x7F
#: Shares are whole percentages, which keeps the arithmetic exact.
IN_FULL = 100

LEXICAL, OUTRAGE = COMPONENTS.index("lexical"), COMPONENTS.index("outrage")


@dataclass(frozen=True, eq=False)
class MarkerTable:
    """An entry per scanned marker. Of the markers that share a `pool`, only the strongest found counts.

    `size / denominator` is exactly the weight as written, without its sign.
    """

    markers: Sequence[Marker | None]
    frames: Sequence[Frame | None]
    rules: tuple[Rule, ...]
    is_safety: Flags
    is_scored: Flags
    is_modifier: Flags
    is_denial: Flags
    denies_safety: Flags
    is_positive: Flags
    component: Ints
    pool: Ints
    size: NDArray[Any]
    denominator: int

    @classmethod
    def of(cls, scan: Scan, rubric: Rubric, rules: StressRules) -> Self:
        markers = scanned_markers(scan, rubric)
        frame_of = {category: frame for frame in rules.frames for category in frame.categories}
        frames = [frame_of.get(m.category) if m and m.category else None for m in markers]
        weights = [rules.weight_of(marker) if marker else 0.0 for marker in markers]
        pools: dict[Hashable, int] = {}
        pooled = [_pool(marker, frame, rules) for marker, frame in zip(markers, frames, strict=True)]
        size, denominator = _exact_sizes(weights)
        return cls(
            markers=markers,
            frames=frames,
            rules=tuple(Rule(*key, weight) for key, weight in zip(scan.markers, weights, strict=True)),
            is_safety=_which(markers, rules.is_safety),
            is_scored=np.array(weights) != 0,
            is_modifier=_which(markers, rules.is_modifier),
            is_denial=_which(markers, rules.is_denial),
            denies_safety=_which(markers, rules.denies_safety),
            is_positive=np.array(weights) > 0,
            component=np.array(
                [COMPONENTS.index(c) for c in map(_component, weights, frames)], dtype=np.intp
            ),
            pool=np.array([pools.setdefault(key, len(pools)) for key in pooled], dtype=np.intp),
            size=size,
            denominator=denominator,
        )

    def numbered(self, categories: Sequence[str]) -> Ints:
        """Each marker's place among the categories, or one past the last."""
        places: dict[str | None, int] = {category: place for place, category in enumerate(categories)}
        other = len(categories)
        return np.array([places.get(m.category, other) if m else other for m in self.markers], dtype=np.intp)


def _which(markers: Sequence[Marker | None], test: Callable[[Marker], bool]) -> Flags:
    return np.array([marker is not None and test(marker) for marker in markers], dtype=bool)


def _as_written(number: float) -> tuple[int, int]:
    """0.55 as 11/20, which the nearest float is not."""
    return (int(number), 1) if number == int(number) else Decimal(str(number)).as_integer_ratio()


def _component(weight: float, frame: Frame | None) -> Component:
    if frame:
        return frame.component
    return "calming" if weight < 0 else "lexical"


def _pool(marker: Marker | None, frame: Frame | None, rules: StressRules) -> Hashable:
    if frame:
        return frame.categories
    if marker and marker.category and marker.weight > 0 and rules.lexical.strongest_per_category:
        return marker.category
    return object()


def _exact_sizes(weights: Sequence[float]) -> tuple[NDArray[Any], int]:
    """Whole numbers over one denominator. Python's own integers take over where 64 bits could overflow."""
    ratios = [_as_written(abs(weight)) for weight in weights]
    denominator = lcm(*{below for _, below in ratios})
    sizes = [above * (denominator // below) for above, below in ratios]
    largest = 2 * IN_FULL * (sum(sizes) + denominator)
    return np.array(sizes, dtype=np.int64 if largest <= np.iinfo(np.int64).max else object), denominator


class Runs(NamedTuple):
    """`turn` counts through the batch, and offsets count code points in that turn."""

    unit: Ints
    turn: Ints
    start: Ints
    end: Ints


# A fit combines one scan hundreds of times.
_remembered: WeakKeyDictionary[Scan, dict[Emphasis, Runs]] = WeakKeyDictionary()


def emphatic_runs(scan: Scan, rules: Emphasis) -> Runs:
    known = _remembered.setdefault(scan, {})
    if rules not in known:
        known[rules] = _find_emphasis(scan, rules)
    return known[rules]


def _find_emphasis(scan: Scan, rules: Emphasis) -> Runs:
    texts = scan.tokens.texts
    whole = "\n".join(texts)
    codes = np.frombuffer(whole.encode("utf-32-le", "surrogatepass"), dtype="<u4")
    capitals = _runs(_capitals(codes), rules.capitals)
    if rules.words:
        shouted = frozenset(rules.words)
        spelled = (whole[start:end].lower() for start, end in zip(*capitals, strict=True))
        capitals = capitals.take(np.array([word in shouted for word in spelled], dtype=bool))
    spans = joined(_runs(codes == ord("!"), rules.exclamation_marks), capitals)
    offset = np.cumsum([0, *(len(text) + 1 for text in texts)])
    turn = np.searchsorted(offset, spans.start, side="right") - 1
    scored = scan.layout.unit[turn] != NO_UNIT
    spans, turn = spans.take(scored), turn[scored]
    return Runs(scan.layout.unit[turn], turn, spans.start - offset[turn], spans.end - offset[turn])


def _capitals(codes: Ints) -> Flags:
    is_capital: Flags = (codes >= ord("A")) & (codes <= ord("Z"))
    beyond = np.flatnonzero(codes > _LAST_ASCII)
    distinct, which = np.unique(codes[beyond], return_inverse=True)
    letters = map(chr, distinct.tolist())
    is_capital[beyond] = np.array([c.isalpha() and c.isupper() for c in letters], dtype=bool)[which]
    return is_capital


def _runs(flags: Flags, shortest: int) -> Spans:
    position = np.flatnonzero(flags)
    first = np.flatnonzero(starts_run(position - np.arange(len(position))))
    length = np.diff(first, append=len(position))
    return Spans(position[first], position[first] + length).take(length >= shortest)


class Counting(NamedTuple):
    """In each unit, the one marker that counts in each pool, and the percentage of its weight that does."""

    unit: Ints
    marker: Ints
    percent: Ints


@dataclass(frozen=True, eq=False)
class Sums:
    """A row per unit. Columns follow `COMPONENTS`, or the rubric's boosts or semantic frames."""

    counting: Counting
    boosts: Ints
    unbounded: Ints
    components: Ints
    preliminary: Ints
    semantic_points: Ints
    raw: Ints


def add_up(scan: Scan, hits: Hits, table: MarkerTable, rules: StressRules) -> Sums:
    unit = scan.unit_at(hits.start)
    counts = (hits.skipped == 0) & (unit != NO_UNIT) & table.is_scored[hits.marker]
    unit, marker, units = unit[counts], hits.marker[counts], len(scan.layout.units)
    found = _hits_by_category(unit, marker, units, table, rules)
    counting = _counting(unit, marker, scan.words, table, rules)

    sizes = _weighed(counting, units, table, rules)
    boosts = np.zeros((units, len(rules.boosts)), dtype=np.int64)
    for column, boost in enumerate(rules.boosts):
        exempt = rules.is_exempt(boost.category)
        percent = percent_counted(found[boost.category], scan.words, rules.length, exempt=exempt)
        boosts[:, column] = _rounded(boost.points * percent, IN_FULL)
        sizes[:, COMPONENTS.index(boost.component)] += boosts[:, column]
    if rules.emphasis:
        sizes[np.unique(emphatic_runs(scan, rules.emphasis).unit), OUTRAGE] += rules.emphasis.points
    unbounded: Ints = sizes * np.array([-1 if name == "calming" else 1 for name in COMPONENTS])
    bounds = np.array([getattr(rules.bounds, name) for name in COMPONENTS])
    components = np.clip(unbounded, np.minimum(bounds, 0), np.maximum(bounds, 0))
    preliminary = np.clip(components.sum(axis=1), 0, rules.bounds.total)

    semantic_points = np.zeros((units, len(rules.semantic_frames)), dtype=np.int64)
    for column, frame in enumerate(rules.semantic_frames):
        semantic_points[:, column] = sum(
            points * (found[category] > 0) for category, points in frame.points.items()
        )
    raw = _floored(preliminary, semantic_points, rules)
    return Sums(counting, boosts, unbounded, components, preliminary, semantic_points, raw)


def percent_counted(hits: Ints, words: Ints, length: Length | None, *, exempt: Flags | bool) -> Ints:
    """How much counts of what occurs so often in so many words. Repeating a long text leaves it the same."""
    rate = np.minimum(hits * length.words / np.maximum(words, 1), 1) if length else 1
    percent = np.where(exempt, IN_FULL, np.floor(IN_FULL * np.sqrt(rate) + 0.5))
    return percent.astype(np.intp) * (hits > 0)


def _counting(unit: Ints, marker: Ints, words: Ints, table: MarkerTable, rules: StressRules) -> Counting:
    by_size = np.argsort(-table.size, kind="stable")
    order = by_size[np.argsort(table.pool[by_size], kind="stable")]
    count = max(len(order), 1)
    unit, rank = np.divmod(np.sort(unit * count + np.argsort(order)[marker]), count)
    first = np.flatnonzero(starts_run(unit * count + table.pool[order[rank]]))
    unit, marker, hits = unit[first], order[rank[first]], np.diff(first, append=len(rank))
    exempt = _which(table.markers, lambda marker: rules.is_exempt(marker.category))[marker]
    return Counting(unit, marker, percent_counted(hits, words[unit], rules.length, exempt=exempt))


def _weighed(counting: Counting, units: int, table: MarkerTable, rules: StressRules) -> Ints:
    """The size of each component's weights, rounded once, in whole-number arithmetic."""
    unit, marker, percent = counting
    totals = np.zeros((units, len(COMPONENTS)), dtype=table.size.dtype)
    np.add.at(totals, (unit, table.component[marker]), table.size[marker] * percent)
    whole = table.denominator * IN_FULL
    above, below = _as_written(rules.lexical.factor)
    above, below = above * totals[:, LEXICAL].astype(object), below * whole
    if rules.lexical.half_at:
        above, below = rules.bounds.lexical * above, above + rules.lexical.half_at * below
    sizes = _rounded(totals, whole)
    sizes[:, LEXICAL] = _rounded(above, below)
    return sizes


def _rounded(above: NDArray[Any], below: NDArray[Any] | int) -> Ints:
    """The quotient, halves up."""
    return np.asarray((2 * above + below) // (2 * below), dtype=np.int64)


def _hits_by_category(
    unit: Ints, marker: Ints, units: int, table: MarkerTable, rules: StressRules
) -> dict[str, Ints]:
    """Each unit's hits of each category that a boost or a semantic frame names."""
    named = sorted(
        {boost.category for boost in rules.boosts}.union(*(f.points for f in rules.semantic_frames))
    )
    hits = np.bincount(table.numbered(named)[marker] * units + unit, minlength=(len(named) + 1) * units)
    return dict(zip(named, hits.reshape(len(named) + 1, units)[:-1], strict=True))


def _floored(preliminary: Ints, semantic_points: Ints, rules: StressRules) -> Ints:
    if rules.floor is None:
        return preliminary
    guards = np.array([frame.guards_floor for frame in rules.semantic_frames], dtype=bool)
    is_high = semantic_points >= [frame.high for frame in rules.semantic_frames]
    lifted = (is_high & guards).any(axis=1) & (preliminary > 0)
    return np.where(lifted, np.maximum(preliminary, rules.floor.value), preliminary)
