"""Means, shares and ratios, with intervals that respect groups."""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from reliability.arrays import columns, divide
from reliability.bounds import SHARE, UNBOUNDED, Bounds
from reliability.estimate import Estimate
from reliability.resampling import Design, resample_sums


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


def ratio(numerators: ArrayLike, denominators: ArrayLike, **design: Unpack[Design]) -> Estimate:
    """One total over another, such as errors over words. A ratio of counts has its interval on the log."""
    above, below = columns(numerators, denominators)
    return resample_sums([above, below], **design).estimate(
        lambda s: divide(s[0], s[1]),
        reason="the denominator is zero",
        bounds=Bounds(lower=0.0) if (above >= 0).all() else UNBOUNDED,
    )
