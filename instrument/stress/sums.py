"""From hits to the five components, the semantic frames and the floor, for a whole batch at once."""

from dataclasses import dataclass

import numpy as np

from instrument.rubric.stress_rules import COMPONENTS, StressRules
from instrument.scanner.hits import Hits, Scan
from instrument.scanner.layout import NO_UNIT
from instrument.scanner.spans import Flags, Ints, starts_run
from instrument.stress.emphasis import emphatic_runs
from instrument.stress.markers import MarkerTable, as_written

LEXICAL, OUTRAGE = COMPONENTS.index("lexical"), COMPONENTS.index("outrage")


@dataclass(frozen=True, eq=False)
class Sums:
    """Each array has a row per unit. Columns follow `COMPONENTS`, or the rubric's semantic frames."""

    unbounded: Ints
    components: Ints
    preliminary: Ints
    semantic_points: Ints
    raw: Ints


def add_up(scan: Scan, hits: Hits, table: MarkerTable, rules: StressRules) -> Sums:
    unit = scan.unit_at(hits.start)
    counts = (hits.skipped == 0) & (unit != NO_UNIT) & table.is_scored[hits.marker]
    unit, marker, units = unit[counts], hits.marker[counts], len(scan.layout.units)
    holds = _categories_found(unit, marker, units, table, rules)

    sizes = _weighed(*strongest(unit, marker, table), units, table, rules.lexical.factor)
    for boost in rules.boosts:
        sizes[:, COMPONENTS.index(boost.component)] += boost.points * holds[boost.category]
    if rules.emphasis:
        sizes[np.unique(emphatic_runs(scan, rules.emphasis).unit), OUTRAGE] += rules.emphasis.points
    unbounded: Ints = sizes * np.array([-1 if name == "calming" else 1 for name in COMPONENTS])
    bounds = np.array([getattr(rules.bounds, name) for name in COMPONENTS])
    components = np.clip(unbounded, np.minimum(bounds, 0), np.maximum(bounds, 0))
    preliminary = np.clip(components.sum(axis=1), 0, rules.bounds.total)

    semantic_points = np.zeros((units, len(rules.semantic_frames)), dtype=np.int64)
    for column, frame in enumerate(rules.semantic_frames):
        semantic_points[:, column] = sum(
            points * holds[category] for category, points in frame.points.items()
        )
    raw = _floored(preliminary, semantic_points, rules)
    return Sums(unbounded, components, preliminary, semantic_points, raw)


def strongest(unit: Ints, marker: Ints, table: MarkerTable) -> tuple[Ints, Ints]:
    """For each unit, the one marker that counts in each pool."""
    by_size = np.argsort(-table.size, kind="stable")
    order = by_size[np.argsort(table.pool[by_size], kind="stable")]
    count = max(len(order), 1)
    unit, rank = np.divmod(np.sort(unit * count + np.argsort(order)[marker]), count)
    marker = order[rank]
    first = starts_run(unit * count + table.pool[marker])
    return unit[first], marker[first]


def _weighed(unit: Ints, marker: Ints, units: int, table: MarkerTable, factor: float) -> Ints:
    """The size of each component's weights, rounded once, halves up, in whole-number arithmetic."""
    totals = np.zeros(units * len(COMPONENTS), dtype=table.size.dtype)
    np.add.at(totals, unit * len(COMPONENTS) + table.component[marker], table.size[marker])
    ratios = [as_written(factor) if column == LEXICAL else (1, 1) for column in range(len(COMPONENTS))]
    above, below = np.array(ratios, dtype=table.size.dtype).T
    below = below * table.denominator
    rounded: Ints = (2 * above * totals.reshape(units, len(COMPONENTS)) + below) // (2 * below)
    return rounded.astype(np.int64)


def _categories_found(
    unit: Ints, marker: Ints, units: int, table: MarkerTable, rules: StressRules
) -> dict[str, Flags]:
    """Which units hold each category that a boost or a semantic frame names."""
    named = sorted(
        {boost.category for boost in rules.boosts}.union(*(f.points for f in rules.semantic_frames))
    )
    holds = np.zeros((len(named) + 1, units), dtype=bool)
    holds[table.numbered(named)[marker], unit] = True
    return dict(zip(named, holds[:-1], strict=True))


def _floored(preliminary: Ints, semantic_points: Ints, rules: StressRules) -> Ints:
    if rules.floor is None:
        return preliminary
    guards = np.array([frame.guards_floor for frame in rules.semantic_frames], dtype=bool)
    is_high = semantic_points >= [frame.high for frame in rules.semantic_frames]
    lifted = (is_high & guards).any(axis=1) & (preliminary > 0)
    return np.where(lifted, np.maximum(preliminary, rules.floor.value), preliminary)
