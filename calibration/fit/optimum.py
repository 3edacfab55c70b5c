"""Where to divide sorted distinct values into levels, for each objective.

A boundary `b` says that the values from position `b` on reach the level, so it runs from 0 (all do)
to the number of distinct values (none does). `latest` holds the highest boundary allowed for each cut.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
#: Differences below this are rounding, and must not decide between two equally good answers.
TOLERANCE = 1e-12


@dataclass(frozen=True, eq=False)
class Sample:
    """One entry a rating: its raw score's position among the distinct values, its code and its share."""

    position: Ints
    code: Floats
    share: Floats
    levels: int

    def total(self, by_rating: Floats | float) -> Floats:
        """The weighted sum at each distinct value."""
        return np.bincount(self.position, self.share * by_rating).astype(float)


def matching(sample: Sample, latest: Ints) -> Ints:
    """Leave below each cut, as nearly as ties allow, the share of ratings that lie below its level."""
    below = np.concatenate(([0.0], np.cumsum(sample.total(1.0))))
    wanted = [sample.share[sample.code < level - 0.5 - TOLERANCE].sum() for level in range(1, sample.levels)]
    above = np.clip(np.searchsorted(below, wanted), 1, len(below) - 1)
    lower_is_nearer = wanted - below[above - 1] < below[above] - wanted - TOLERANCE
    boundaries: Ints = np.minimum(above - lower_is_nearer, latest)
    return boundaries


def least_absolute_error(sample: Sample, latest: Ints) -> Ints:
    costs = [sample.total(np.abs(sample.code - level)) for level in range(sample.levels)]
    return _cheapest(np.array(costs), latest)


def greatest_qwk(sample: Sample, latest: Ints) -> Ints:
    """Dinkelbach's method: QWK is 1 - observed / expected, and both are sums over distinct values."""
    if np.ptp(sample.code) == 0:
        return least_absolute_error(sample, latest)
    levels = np.arange(sample.levels)[:, None]
    mean = sample.share @ sample.code
    variance = sample.share @ (sample.code - mean) ** 2
    observed = np.array([sample.total((sample.code - level) ** 2) for level in range(sample.levels)])
    expected = ((levels - mean) ** 2 + variance) * sample.total(1.0)
    positions = np.arange(observed.shape[1])

    def ratio_at(boundaries: Ints) -> float:
        chosen = np.searchsorted(boundaries, positions, side="right"), positions
        return float(observed[chosen].sum() / expected[chosen].sum())

    best = matching(sample, latest)
    while True:
        ratio = ratio_at(best)
        better = _cheapest(observed - ratio * expected, latest)
        if ratio_at(better) >= ratio - TOLERANCE:
            return best
        best = better


def _cheapest(costs: Floats, latest: Ints) -> Ints:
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
