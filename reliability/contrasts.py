"""Differences between two sets of units, with intervals that respect groups.

Degrees of freedom come from the side with fewer groups: ten workshops against three know as little
about the difference as the three do.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from reliability.arrays import Flags, Floats, Integers, divide
from reliability.estimate import Estimate
from reliability.resampling import (
    NO_INTERVAL,
    NO_SPREAD,
    Replicates,
    effective_groups,
    resample_sums,
    t_quantile,
)


def fewest_groups(in_first: Flags, groups: Integers) -> float:
    return min(effective_groups(groups[side]) for side in (in_first, ~in_first))


def resting_on(figure: Estimate, groups: float, what: str) -> Estimate:
    """Widen an untransformed interval to the degrees of freedom of the few groups that drive it."""
    if figure.estimate is None:
        return figure
    if groups < 2:
        return Estimate(figure.estimate, reason=f"no interval: it takes at least two {what}")
    if figure.se is None:
        return figure
    margin = figure.se * t_quantile(groups)
    return replace(figure, ci=(figure.estimate - margin, figure.estimate + margin))


def with_spread(figure: Estimate) -> Estimate:
    """An interval of no width is withheld."""
    exact = figure.se == 0 and figure.ci is not None and figure.ci[0] == figure.ci[1]
    return Estimate(figure.estimate, reason=NO_SPREAD) if exact else figure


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
        return np.asarray((s[1] / s[0] - s[4] / s[3]) / spread * small_sample_factor(freedom))

    gap = sums.estimate(standardised, reason="scores do not vary within the two sides", never_exact=True)
    if gap.se:
        gap = no_surer_than(gap, difference(values, in_first, groups))
    return resting_on(gap, fewest, "groups on each side")


def small_sample_factor(freedom: Any) -> Any:
    return 1 - 3 / (4 * freedom - 1)


def no_surer_than(g: Estimate, plain: Estimate) -> Estimate:
    """One extreme score lifts the difference and the spread alike, which would make g look precise."""
    if g.estimate and g.se and plain.estimate and plain.se:
        return replace(g, se=max(g.se, plain.se * g.estimate / plain.estimate))
    return g


def _side_sums(features: list[Any], groups: Integers, fewest: float) -> Replicates:
    if fewest > 1:
        return resample_sums(features, groups=groups)
    # There will be no interval, and each of 1,000 sessions may be set against the rest.
    return Replicates(np.array([[feature.sum()] for feature in features], dtype=float), 1, NO_INTERVAL)
