"""Differences between two sets of units, with intervals that respect groups.

Degrees of freedom come from the side with fewer groups: ten workshops against three know as little
about the difference as the three do.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from reliability.arrays import Flags, Floats, Integers, divide
from reliability.correction import resting_on
from reliability.estimate import Estimate
from reliability.resampling import NO_INTERVAL, Replicates, resample_sums


def fewest_groups(in_first: Flags, groups: Integers) -> int:
    return min(int(np.count_nonzero(np.bincount(groups[side]))) for side in (in_first, ~in_first))


def difference(values: Floats, in_first: Flags, groups: Integers) -> Estimate:
    """The mean of the units flagged `in_first`, less that of the others."""
    fewest = fewest_groups(in_first, groups)
    sums = _side_sums([in_first, values * in_first, ~in_first, values * ~in_first], groups, fewest)
    gap = sums.estimate(
        lambda s: divide(s[1], s[0]) - divide(s[3], s[2]), reason="one side is empty", never_exact=True
    )
    return resting_on(gap, fewest, "groups on each side")


def hedges_g(values: Floats, in_first: Flags, groups: Integers) -> Estimate:
    """That difference in pooled standard deviations, with Hedges' correction for small samples."""
    centred, fewest = values - values.mean(), fewest_groups(in_first, groups)
    powers = [centred**power * side for side in (in_first, ~in_first) for power in range(3)]
    sums = _side_sums(powers, groups, fewest)
    negligible = 1e-12 * float(np.sum(values**2))

    def standardised(s: Floats) -> Floats:
        within, freedom = s[2] - s[1] ** 2 / s[0] + s[5] - s[4] ** 2 / s[3], s[0] + s[3] - 2
        spread = np.sqrt(np.where(within > negligible, within, np.nan) / freedom)
        return np.asarray((s[1] / s[0] - s[4] / s[3]) / spread * (1 - 3 / (4 * freedom - 1)))

    gap = sums.estimate(standardised, reason="scores do not vary within the two sides", never_exact=True)
    plain = difference(values, in_first, groups) if gap.se else gap
    if gap.estimate and gap.se and plain.estimate and plain.se:
        # One extreme score lifts the difference and the spread alike, which would make g look precise.
        gap = replace(gap, se=max(gap.se, plain.se * gap.estimate / plain.estimate))
    return resting_on(gap, fewest, "groups on each side")


def _side_sums(features: list[Any], groups: Integers, fewest: int) -> Replicates:
    if fewest > 1:
        return resample_sums(features, groups=groups)
    # There will be no interval, and each of 1,000 sessions may be set against the rest.
    return Replicates(np.array([[feature.sum()] for feature in features], dtype=float), 1, NO_INTERVAL)
