"""Means, shares and ratios, with intervals that respect groups."""

import math
from dataclasses import replace
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from reliability.arrays import Integers, columns, divide
from reliability.bounds import SHARE, UNBOUNDED, Bounds
from reliability.estimate import Estimate
from reliability.rare_events import allowing_one_more, root_mean_square
from reliability.resampling import Design, effective_groups, resample_sums


def mean(values: ArrayLike, **design: Unpack[Design]) -> Estimate:
    """The mean. For a paired change, pass the differences."""
    (column,) = columns(values)
    sums = resample_sums([column, np.ones(len(column))], **design)
    return sums.estimate(lambda s: divide(s[0], s[1]), reason="there are no values")


def share(flags: ArrayLike, **design: Unpack[Design]) -> Estimate:
    """The share of rows flagged. At 0 or 1, the interval is the exact binomial one over groups."""
    (column,) = columns(flags)
    sums = resample_sums([column, np.ones(len(column))], **design)
    return sums.estimate(
        lambda s: divide(s[0], s[1]), reason="there are no values", bounds=SHARE, slip=1.0, never_exact=True
    )


def cohort_mean(values: ArrayLike, groups: Integers, highest: float = math.inf) -> Estimate:
    """The mean of a cohort, whose sessions may differ widely in size, on a scale that ends at `highest`.

    Where most values are 0, a few large ones make the mean, so the upper limit allows for one more.
    """
    (column,) = columns(values)
    bounds, size = Bounds(0.0, highest) if (column >= 0).all() else UNBOUNDED, effective_groups(groups)
    figure = replace(resample_sums([column, np.ones(len(column))], groups=groups), varying=size).estimate(
        lambda s: divide(s[0], s[1]),
        reason="there are no values",
        bounds=bounds,
        slip=1.0 if bounds == SHARE else None,
        never_exact=True,
    )
    if bounds == SHARE or np.median(column) != 0:
        return figure
    return allowing_one_more(figure, root_mean_square(column) / len(column), groups=size, bounds=bounds)


def ratio(numerators: ArrayLike, denominators: ArrayLike, **design: Unpack[Design]) -> Estimate:
    """One total over another, such as errors over words. A ratio of counts has its interval on the log."""
    above, below = columns(numerators, denominators)
    return resample_sums([above, below], **design).estimate(
        lambda s: divide(s[0], s[1]),
        reason="the denominator is zero",
        bounds=Bounds(lower=0.0) if (above >= 0).all() else UNBOUNDED,
    )
