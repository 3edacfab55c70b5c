"""Whether a scorer errs differently for some kinds of unit. Arrays have an entry a rating."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from reliability.arrays import ROUNDING, Flags, Floats, Integers, divide, standardised, sum_by
from reliability.association import NO_VARIATION, moment_features
from reliability.estimate import Estimate
from reliability.resampling import Design, limited_by_smaller_side, resample_sums


@dataclass(frozen=True)
class Fairness:
    """The share of variance that the subgroups explain (adjusted R²), None where nothing varies.

    In the squared error, in the signed error, and in the signed error once the code is allowed for.
    """

    squared_error: float | None
    error: float | None
    error_given_code: float | None


def standardised_gap(scores: Floats, codes: Floats, inside: Flags, **design: Unpack[Design]) -> Estimate:
    """The subgroup's mean z-score by the scorer, less that by the coders, each standardised on everyone."""
    (score,), (code,) = standardised(scores), standardised(codes)
    sums = resample_sums([*moment_features(score, code), inside, score * inside, code * inside], **design)

    def mean_z(s: Floats, side: int) -> Floats:
        size, overall = s[0], s[1 + side] / s[0]
        variance = (s[3 + side] / size - overall**2) * divide(size, size - 1)
        z: Floats = (divide(s[7 + side], s[6]) - overall) * np.sqrt(divide(1.0, variance))
        return z

    gap = sums.estimate(lambda s: mean_z(s, 0) - mean_z(s, 1), reason=NO_VARIATION)
    return limited_by_smaller_side(gap, inside, design)


def fairness(scores: Floats, codes: Floats, subgroup: Integers, weights: Floats) -> Fairness:
    """`subgroup` numbers each rating's subgroup."""
    error, together = scores - codes, np.zeros(len(codes), dtype=np.intp)

    def explained(outcome: Floats, covariate: Floats | None = None) -> float | None:
        total = _residual_variance(outcome, together, None, weights)
        without, within = (_residual_variance(outcome, g, covariate, weights) for g in (together, subgroup))
        share = float(divide(without - within, total))
        return share if np.isfinite(share) else None

    return Fairness(explained(error**2), explained(error), explained(error, codes))


def _residual_variance(outcome: Floats, group: Integers, covariate: Floats | None, weights: Floats) -> float:
    """Of a regression on the groups and the covariate, over its residual degrees of freedom."""

    def centred(values: Floats) -> Floats:
        return values - divide(sum_by(group, weights * values), sum_by(group, weights))[group]

    left, parameters = centred(outcome), len(np.unique(group))
    if covariate is not None and (spread := (weights * centred(covariate) ** 2).sum()) > ROUNDING:
        left = left - centred(covariate) * (weights * left * centred(covariate)).sum() / spread
        parameters += 1
    return float(divide(np.average(left**2, weights=weights) * len(left), len(left) - parameters))
