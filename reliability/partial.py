"""Correlations with other variables held constant."""

from itertools import combinations_with_replacement
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from reliability.arrays import ROUNDING, Floats, columns, divide, standardised
from reliability.bounds import CORRELATION
from reliability.estimate import Estimate
from reliability.rare_events import on_varying_groups
from reliability.resampling import Design, resample_sums


def partial_pearson(a: ArrayLike, b: ArrayLike, *controls: ArrayLike, **design: Unpack[Design]) -> Estimate:
    """Pearson's correlation of what is left of `a` and `b` once the controls are regressed out of both."""
    variables = [standardised(column)[0] for column in columns(a, b, *controls)]
    count = len(variables)
    pairs = list(combinations_with_replacement(range(count), 2))

    def statistic(sums: Floats) -> Floats:
        means = divide(sums[1:], sums[0])
        covariance = np.empty((count, count, sums.shape[1]))
        for (i, j), product in zip(pairs, means[count:], strict=True):
            covariance[i, j] = covariance[j, i] = product - means[i] * means[j]
        for control in range(2, count):
            variance = covariance[control, control]
            # A control that does not vary explains nothing.
            slopes = covariance[control] / np.where(variance > ROUNDING, variance, np.inf)
            covariance = covariance - covariance[:, control, None] * slopes
        spreads = divide(1.0, covariance[0, 0]) * divide(1.0, covariance[1, 1])
        correlation: Floats = covariance[0, 1] * np.sqrt(spreads)
        return correlation

    features = [np.ones(len(variables[0])), *variables, *(variables[i] * variables[j] for i, j in pairs)]
    return on_varying_groups(resample_sums(features, **design), a, b, design).estimate(
        statistic,
        reason="one of the two sets of scores does not vary apart from the control",
        bounds=CORRELATION,
    )
