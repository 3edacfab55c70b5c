"""The reliability of a questionnaire's scale, and what it implies for correlations with it."""

import math
from typing import Unpack

import numpy as np
from scipy.special import stdtr

from reliability.arrays import Floats, divide, standardised
from reliability.bounds import Bounds
from reliability.estimate import Estimate
from reliability.resampling import Design, resample_sums


def cronbach_alpha(items: Floats, **design: Unpack[Design]) -> Estimate:
    """`items` has a row per respondent and a column per item, with no gaps and reversed items turned."""
    count = items.shape[1]
    if count < 2:
        return Estimate.undefined("it takes at least two items")
    (centred,) = standardised(items)
    variables = [centred.sum(axis=1), *centred.T]

    def statistic(sums: Floats) -> Floats:
        means, squares = np.split(divide(sums[1:], sums[0]), 2)
        variances = squares - means**2
        alpha: Floats = count / (count - 1) * (1 - divide(variances[1:].sum(axis=0), variances[0]))
        return alpha

    sums = resample_sums([np.ones(len(items)), *variables, *(v * v for v in variables)], **design)
    return sums.estimate(statistic, reason="the total of the items does not vary", bounds=Bounds(upper=1.0))


def disattenuated(correlation: Estimate, *reliabilities: float) -> Estimate:
    """The correlation between true scores, taking the reliabilities as known. It is never clipped."""
    return correlation.scaled(1 / math.sqrt(math.prod(reliabilities)))


def equivalence_p_value(correlation: Estimate, *, margin: float, groups: int) -> float | None:
    """Against a correlation of `margin` or more in size. Below 0.05 just when the interval is within it."""
    value, se = correlation.estimate, correlation.se
    if value is None or not se or groups < 2 or abs(value) >= 1:
        return None
    t = (math.atanh(margin) - math.atanh(abs(value))) * (1 - value**2) / se
    return min(1.0, 2 * float(stdtr(groups - 1, -t)))
