"""Fitting ordered cut points that turn raw scores into levels.

Inside, a boundary `b` says that the sorted distinct values from position `b` on reach the level, so it runs
from 0 (all do) to their number (none does). `latest` holds the highest boundary allowed for each cut.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from instrument.files.errors import InputError
from instrument.results import Result
from instrument.scores import levels_of
from reliability.arrays import Floats, Integers

Objective = Literal["match", "qwk", "mae"]
MOST_DIGITS = 17
#: Differences below this are rounding, and must not decide between two equally good answers.
TOLERANCE = 1e-12


@dataclass(frozen=True)
class CutFit(Result):
    """Fitted cuts. `shares` is the share of the sample at each level; `empty_levels` got none of it."""

    cuts: tuple[float, ...]
    objective: Objective
    shares: tuple[float, ...]
    empty_levels: tuple[int, ...]


def fit_checked(
    raw: ArrayLike, codes: ArrayLike, *, levels: int, objective: Objective, weights: ArrayLike | None
) -> CutFit:
    """Fit cuts to arrays from a user: `codes` may have a column per coder, and gaps."""
    values, table = _numbers(raw, "raw"), _numbers(codes, "codes")
    weight = np.ones(values.shape) if weights is None else _numbers(weights, "weights")
    if problems := list(_problems(values, table, weight, levels, objective)):
        raise InputError(problems)
    table = table.reshape(len(values), -1)
    unit, coder = np.nonzero(~np.isnan(table) & (weight > 0)[:, None])
    if not len(unit):
        raise InputError("There is nothing to fit: every code is missing or has a weight of 0.")
    cuts = best_cuts(values[unit], table[unit, coder], weight[unit], levels=levels, objective=objective)
    shares = np.bincount(levels_of(values[unit], cuts), weight[unit], levels) / weight[unit].sum()
    return CutFit(cuts, objective, tuple(shares.tolist()), tuple(np.flatnonzero(shares == 0).tolist()))


def best_cuts(
    raw: Floats,
    codes: Floats,
    weights: Floats,
    *,
    levels: int,
    objective: Objective,
    ceilings: Sequence[float] | None = None,
) -> tuple[float, ...]:
    """The arrays have one entry a rating. `ceilings`, never descending, is the most that each cut may be."""
    values, position = np.unique(raw, return_inverse=True)
    most = np.full(levels - 1, np.inf) if ceilings is None else np.array(ceilings, dtype=float)
    sample = Sample(position, codes, weights / weights.sum(), levels)
    boundaries = OBJECTIVES[objective](sample, np.searchsorted(values, most))
    return tuple(
        min(_cut_at(values, boundary), ceiling)
        for boundary, ceiling in zip(boundaries.tolist(), most.tolist(), strict=True)
    )


def unreachable_levels(cuts: Sequence[float], *, lowest: float = -math.inf) -> tuple[int, ...]:
    """Levels that no score from `lowest` up can get, because their cuts coincide or lie below it."""
    edges = [lowest, *(max(cut, lowest) for cut in cuts)]
    return tuple(level for level in range(len(cuts)) if edges[level] == edges[level + 1])


def _cut_at(values: Floats, boundary: int) -> float:
    lowest, highest = float(values[0]), float(values[-1])
    margin = (highest - lowest) / 10 or abs(highest) or 1.0
    if boundary == len(values):
        return _readable(highest, max(highest + margin, math.nextafter(highest, math.inf)))
    if boundary > 0:
        return _readable(float(values[boundary - 1]), float(values[boundary]))
    # Where every score is positive, a later score of 0 should still fall below the cut.
    return 0.0 if lowest == 0 else _readable(0.0 if lowest > 0 else lowest - margin, lowest)


def _readable(low: float, high: float) -> float:
    """The number with the fewest digits in the middle half of the gap."""
    middle, reach = low / 2 + high / 2, high / 4 - low / 4
    for digits in range(MOST_DIGITS):
        rounded = float(f"{middle:.{digits}e}")
        if abs(rounded - middle) <= reach and low < rounded <= high:
            return rounded + 0.0
    return high


def _numbers(given: ArrayLike, name: str) -> Floats:
    try:
        # Nullable pandas columns hold gaps that NumPy cannot convert by itself.
        to_numpy = getattr(given, "to_numpy", None)
        return np.asarray(to_numpy(dtype=float, na_value=np.nan) if to_numpy else given, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers, in rows of equal length ({error}).") from None


def _problems(raw: Floats, codes: Floats, weights: Floats, levels: int, objective: str) -> Iterator[str]:
    if objective not in OBJECTIVES:
        yield f"objective is {objective!r}; choose one of {', '.join(OBJECTIVES)}."
    if not isinstance(levels, int | np.integer) or levels < 2:
        yield f"levels is {levels!r}; give a whole number of 2 or more."
    elif len(off := codes[(codes < 0) | (codes > levels - 1)]):
        yield f"codes holds {off[0]:g}, but levels run from 0 to {levels - 1}; rescale the codes."
    if raw.ndim != 1 or not raw.size:
        yield f"raw has the shape {raw.shape}; give one score for each unit, and at least one."
        return
    if codes.ndim not in (1, 2) or len(codes) != len(raw):
        yield f"raw has {len(raw)} scores but codes has the shape {codes.shape}; give one row for each score."
    if len(gaps := np.flatnonzero(~np.isfinite(raw))):
        yield f"raw[{gaps[0]}] is {raw[gaps[0]]}; leave out units that have no score."
    if weights.shape != raw.shape or not np.all(np.isfinite(weights) & (weights >= 0)):
        yield "weights must hold one number of 0 or more for each score."


@dataclass(frozen=True, eq=False)
class Sample:
    """One entry a rating: its raw score's position among the distinct values, its code and its share."""

    position: Integers
    code: Floats
    share: Floats
    levels: int

    def total(self, by_rating: Floats | float) -> Floats:
        """The weighted sum at each distinct value."""
        return np.bincount(self.position, self.share * by_rating).astype(float)


def matching(sample: Sample, latest: Integers) -> Integers:
    """Leave below each cut, as nearly as ties allow, the share of ratings that lie below its level."""
    below = np.concatenate(([0.0], np.cumsum(sample.total(1.0))))
    wanted = [sample.share[sample.code < level - 0.5 - TOLERANCE].sum() for level in range(1, sample.levels)]
    above = np.clip(np.searchsorted(below, wanted), 1, len(below) - 1)
    lower_is_nearer = wanted - below[above - 1] < below[above] - wanted - TOLERANCE
    boundaries: Integers = np.minimum(above - lower_is_nearer, latest)
    return boundaries


def least_absolute_error(sample: Sample, latest: Integers) -> Integers:
    costs = [sample.total(np.abs(sample.code - level)) for level in range(sample.levels)]
    return _cheapest(np.array(costs), latest)


def greatest_qwk(sample: Sample, latest: Integers) -> Integers:
    """Dinkelbach's method: QWK is 1 - observed / expected, and both are sums over distinct values."""
    if np.ptp(sample.code) == 0:
        return least_absolute_error(sample, latest)
    levels = np.arange(sample.levels)[:, None]
    mean = sample.share @ sample.code
    variance = sample.share @ (sample.code - mean) ** 2
    observed = np.array([sample.total((sample.code - level) ** 2) for level in range(sample.levels)])
    expected = ((levels - mean) ** 2 + variance) * sample.total(1.0)
    positions = np.arange(observed.shape[1])

    def ratio_at(boundaries: Integers) -> float:
        chosen = np.searchsorted(boundaries, positions, side="right"), positions
        return float(observed[chosen].sum() / expected[chosen].sum())

    best = matching(sample, latest)
    while True:
        ratio = ratio_at(best)
        better = _cheapest(observed - ratio * expected, latest)
        if ratio_at(better) >= ratio - TOLERANCE:
            return best
        best = better


def _cheapest(costs: Floats, latest: Integers) -> Integers:
    """Dynamic programming over `costs[level, value]`, for levels that never fall as values rise."""
    up_to = np.pad(np.cumsum(costs, axis=1), ((0, 0), (1, 0)))
    best_before = np.zeros(up_to.shape[1])
    totals = []
    for cut, limit in enumerate(latest):
        total = best_before + up_to[cut] - up_to[cut + 1]
        total[limit + 1 :] = np.inf
        totals.append(total)
        best_before = np.minimum.accumulate(total)
    boundaries = [costs.shape[1]]
    for total in reversed(totals):
        allowed = total[: boundaries[-1] + 1]
        boundaries.append(int(np.flatnonzero(allowed <= allowed.min() + TOLERANCE)[-1]))
    return np.array(boundaries[:0:-1], dtype=np.intp)


OBJECTIVES = {"match": matching, "qwk": greatest_qwk, "mae": least_absolute_error}
