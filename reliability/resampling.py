"""Intervals that respect groups: the delete-one-group jackknife and the group bootstrap.

Most statistics here are functions of a few sums over rows. `resample_sums` forms those sums once a
group; a jackknife is then the totals less each group, and a bootstrap one matrix product.
`resample` serves the statistics that depend on ranks, which have to be recomputed.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from reliability.arrays import Flags, Floats, Integers, codes_of, sum_by
from reliability.bounds import CORRELATION, UNBOUNDED, Bounds
from reliability.estimate import Estimate

TAIL = 0.025
FEWEST_RESAMPLES = 100
#: With fewer groups than this, an interval is too rough to pass anything on.
FEWEST_GROUPS = 5
#: With fewer than this, results warn that it is rough.
FEW_GROUPS = 10
#: Up to this many groups times rows, a rank statistic is recomputed without every group in turn.
EXACT_JACKKNIFE_WORK = 4_000_000
#: Beyond that, it is recomputed only without the groups that hold more than this share of the weight.
SMALL_GROUP_SHARE = 0.01
_DRAWS_AT_ONCE = 1_000_000

ONE_GROUP = "no interval: it takes at least two groups"
ONE_VARYING_GROUP = "no interval: all groups but one have the same value throughout"
NO_SPREAD = "no interval: too few groups differ to show how far the value could move"


@dataclass(frozen=True)
class Interval:
    """How 95% intervals are found. `resamples` and `seed` matter only to the bootstrap."""

    method: Literal["jackknife", "bootstrap", "none"] = "jackknife"
    resamples: int = 2000
    seed: int = 0


JACKKNIFE = Interval()
NO_INTERVAL = Interval("none")


class Design(TypedDict, total=False):
    """The keywords of every estimator: each row's group and weight, and the kind of interval."""

    groups: ArrayLike | None
    weights: ArrayLike | None
    interval: Interval


@dataclass(frozen=True)
class Replicates:
    """Summaries of the data, a row each: of the whole sample in column 0, then of each replicate."""

    summaries: Floats
    groups: int
    interval: Interval
    #: How many groups give the degrees of freedom, where that is not all of them.
    varying: float | None = None

    def value(self, statistic: Callable[[Floats], Any]) -> float:
        """The statistic on the whole sample. NaN when undefined."""
        with np.errstate(all="ignore"):
            return float(statistic(self.summaries[:, :1])[0]) if self.groups else math.nan

    def estimate(
        self,
        statistic: Callable[[Floats], Any],
        *,
        reason: str,
        bounds: Bounds = UNBOUNDED,
        slip: float | None = None,
        never_exact: bool = False,
    ) -> Estimate:
        """Apply `statistic`, which maps the summaries to one value a column, NaN where undefined.

        A value at one of its bounds does not move in any replicate. `slip` is how far it would move
        if every row held the smallest departure, and gives the interval then. With `never_exact`,
        any other interval of no width is withheld.
        """
        with np.errstate(all="ignore"):
            values = np.asarray(statistic(self.summaries), dtype=float)
        if not self.groups or not np.isfinite(values[0]):
            return Estimate.undefined(reason if self.groups else "there is nothing to compare")
        value = _snapped(float(values[0]), bounds)
        if self.interval.method == "none":
            return Estimate(value)
        if self.groups < 2:
            return Estimate(value, reason=ONE_GROUP)
        if self.varying == 1:
            return Estimate(value, reason=ONE_VARYING_GROUP)
        if value in (bounds.lower, bounds.upper) and slip is not None:
            limits = _guarded(value, bounds, slip * unseen_share(self.varying or self.groups))
            if limits:
                return Estimate(value, limits, 0.0)
        se, limits = self._spread(value, values[1:], bounds)
        # Replicates of a correlation can agree by chance. Only a constant scorer's 0 is known exactly.
        by_chance = bounds == CORRELATION and value != 0
        certain = se == 0 and (never_exact or by_chance or value in (bounds.lower, bounds.upper))
        if certain or not np.isfinite(values[1:]).any():
            return Estimate(value, reason=NO_SPREAD)
        return Estimate(value, limits, se)

    def _spread(self, value: float, replicates: Floats, bounds: Bounds) -> tuple[float, tuple[float, float]]:
        defined = np.isfinite(replicates)
        filled = np.where(defined, replicates, value)
        if filled.max() - filled.min() <= 1e-12 * max(abs(value), 1e-2):
            return 0.0, (value, value)
        if self.interval.method == "bootstrap":
            low, high = np.quantile(replicates[defined], [TAIL, 1 - TAIL])
            return float(replicates[defined].std()), (float(low), float(high))
        se = math.sqrt((self.groups - 1) * float(filled.var()))
        return se, bounds.around(value, se * t_quantile(self.varying or self.groups))


def effective_groups(groups: Integers, weights: Floats | None = None) -> float:
    """How many groups of equal size would say as much: (Σn)² / Σn², but two or more where there are two."""
    sizes = sum_by(groups, weights)
    count = np.count_nonzero(sizes)
    return max(float(sizes.sum() ** 2 / (sizes**2).sum()), 2.0) if count > 1 else float(count)


def t_quantile(groups: float) -> float:
    """How many standard errors a 95% interval reaches each way, when it rests on this many groups."""
    return float(stdtrit(groups - 1, 1 - TAIL))


def ninety_per_cent(value: Estimate, groups: int, bounds: Bounds) -> tuple[float, float]:
    """The limits of an estimate's 95% interval, drawn in to 90% on the scale where they are symmetric."""
    assert value.estimate is not None and value.ci is not None
    centre, share = value.estimate, float(stdtrit(groups - 1, 1 - 2 * TAIL)) / t_quantile(groups)
    if not all(map(bounds.transforms, (centre, *value.ci))):
        bounds = UNBOUNDED
    forward, back = (float, float) if bounds == UNBOUNDED else (bounds.forward, bounds.back)
    low, high = (back(forward(centre) + share * (forward(limit) - forward(centre))) for limit in value.ci)
    return low, high


def unseen_share(groups: float) -> float:
    """The highest share of groups that could hold something which none of these groups shows."""
    return 1 - math.pow(TAIL, 1 / groups)


def limited_by_smaller_side(contrast: Estimate, inside: Flags, design: Design) -> Estimate:
    """A contrast of some rows with the rest is only as well known as the side that lies in fewer groups."""
    if contrast.estimate is None or contrast.se is None:
        return contrast
    group = _rows(len(inside), design)[0]
    fewest = min(len(np.unique(group[side])) for side in (inside, ~inside))
    if fewest < 2:
        return Estimate(contrast.estimate, reason="no interval: each side needs at least two groups")
    if design.get("interval", JACKKNIFE).method == "bootstrap":
        return contrast
    margin = contrast.se * t_quantile(fewest)
    return Estimate(contrast.estimate, UNBOUNDED.around(contrast.estimate, margin), contrast.se)


def resample_sums(features: Iterable[Any], **design: Unpack[Design]) -> Replicates:
    """The weighted total of each feature (an array with a value a row), in every replicate."""
    by_group = _sums_by_group(features, design)
    count = by_group.shape[1]
    interval = design.get("interval", JACKKNIFE)
    totals = by_group.sum(axis=1, keepdims=True)
    if interval.method == "none" or count < 2:
        return Replicates(totals, count, interval)
    if interval.method == "jackknife":
        return Replicates(np.hstack([totals, np.subtract(totals, by_group, out=by_group)]), count, interval)
    distinct, copies = _distinct_columns(by_group)
    # einsum keeps clear of BLAS, whose last digits depend on the number of threads.
    sums = [np.einsum("kg,rg->kr", distinct, draws) for draws in _draws(copies, interval)]
    return Replicates(np.hstack([totals, *sums]), count, interval)


def resample(
    summarise: Callable[[Floats], ArrayLike],
    rows: int,
    slopes: Callable[[Floats], Iterable[Floats]] | None = None,
    **design: Unpack[Design],
) -> Replicates:
    """Call `summarise` with the rows' weights in every replicate: 0 for a row that is left out.

    `slopes` gives, for each summary, its derivative by each row's weight. A large jackknife then
    takes one step along the slope for each small group, and stays linear in the number of rows.
    """
    group, weights, count = _rows(rows, design)
    interval = design.get("interval", JACKKNIFE)
    with np.errstate(all="ignore"):
        whole = np.asarray(summarise(weights), dtype=float)[:, None]
        if interval.method == "none" or count < 2:
            return Replicates(whole, count, interval)
        if interval.method == "bootstrap":
            draws = (draw for block in _draws(np.ones(count, np.intp), interval) for draw in block)
            replicates = np.array([summarise(weights * draw[group]) for draw in draws]).T
            return Replicates(np.hstack([whole, replicates]), count, interval)
        replicates, recomputed = np.empty((len(whole), count)), np.arange(count)
        if slopes is not None and count * rows > EXACT_JACKKNIFE_WORK:
            replicates = whole - np.array([sum_by(group, weights * s, count) for s in slopes(weights)])
            recomputed = np.flatnonzero(sum_by(group, weights) > SMALL_GROUP_SHARE * weights.sum())
        for left_out in recomputed:
            replicates[:, left_out] = summarise(weights * (group != left_out))
    return Replicates(np.hstack([whole, replicates]), count, interval)


def _sums_by_group(features: Iterable[Any], design: Design) -> Floats:
    """A row a feature and a column a group."""
    remaining = iter(features)
    first = next(remaining)
    group, weights, count = _rows(len(first), design)
    if isinstance(features, np.ndarray):
        # One call in all, for the many small tables of a crowd of coders.
        cells = np.arange(len(features))[:, None] * count + group
        sums = sum_by(cells.ravel(), (features * weights).ravel(), len(features) * count)
        return sums.reshape(len(features), count)
    return np.array([sum_by(group, feature * weights, count) for feature in chain([first], remaining)])


def _rows(size: int, design: Design) -> tuple[Integers, Floats, int]:
    """Each row's group number and weight (1 on average), and the number of groups."""
    groups, given = design.get("groups"), design.get("weights")
    group = np.arange(size) if groups is None else codes_of(groups)
    weights = np.ones(size) if given is None else np.asarray(given, dtype=float)
    if group.shape != (size,) or weights.shape != (size,):
        raise ValueError(f"Expected a group and a weight for each of {size} rows.")
    if not size:
        return group, weights, 0
    if given is not None and not (np.isfinite(weights) & (weights > 0)).all():
        raise ValueError("Weights must be finite and above 0.")
    return group, weights if given is None else weights / weights.mean(), int(group.max()) + 1


def _snapped(value: float, bounds: Bounds) -> float:
    """Rounding must not carry a value past its bound, nor leave it just short of it or of zero."""
    return next((mark for mark in (bounds.lower, bounds.upper, 0.0) if abs(value - mark) < 1e-14), value)


def _guarded(value: float, bounds: Bounds, reach: float) -> tuple[float, float] | None:
    if value == bounds.upper:
        return max(value - reach, 0.0 if bounds.lower == 0 else -1.0), value
    return (value, min(value + reach, bounds.upper)) if bounds.lower == 0 else None


def _distinct_columns(table: Floats) -> tuple[Floats, Integers]:
    """Groups with the same sums need only one draw between them."""
    ordered = table[:, np.lexsort(table)]
    starts = np.flatnonzero(np.append(True, (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)))
    return np.ascontiguousarray(ordered[:, starts]), np.diff(starts, append=table.shape[1])


def _draws(copies: Integers, interval: Interval) -> Iterator[Floats]:
    """How often each kind of group is drawn, a row a resample, in blocks of bounded size."""
    rng = np.random.default_rng(interval.seed)
    kinds, total = len(copies), int(copies.sum())
    kind_of_group = np.repeat(np.arange(kinds), copies)
    step = max(1, _DRAWS_AT_ONCE // kinds // 4)
    for start in range(0, interval.resamples, step):
        size = min(step, interval.resamples - start)
        if kinds * 4 < total:
            yield rng.multinomial(total, copies / total, size).astype(float)
        else:
            cells = kind_of_group[rng.integers(total, size=(size, total))] + kinds * np.arange(size)[:, None]
            yield sum_by(cells.ravel(), None, size * kinds).reshape(size, kinds)
