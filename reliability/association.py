"""How closely two sets of scores go together: statistics of their means, variances and covariance."""

from typing import NamedTuple, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from reliability.arrays import ROUNDING, Floats, columns, divide, standardised
from reliability.bounds import CORRELATION
from reliability.estimate import Estimate
from reliability.rare_events import on_varying_groups
from reliability.resampling import Design, resample_sums

NO_VARIATION = "one of the two sets of scores does not vary"
ALL_THE_SAME = "every score and every code is the same"
#: How many features `moment_features` gives.
MOMENTS = 6


class Moments(NamedTuple):
    """Of two sets of scores, dividing by N. Each field has a value for each replicate."""

    size: Floats
    mean_gap: Floats
    first_variance: Floats
    second_variance: Floats
    covariance: Floats

    @classmethod
    def of(cls, sums: Floats) -> Self:
        """From the totals of `moment_features`."""
        a, b, aa, bb, ab = divide(sums[1:MOMENTS], sums[0])
        return cls(sums[0], a - b, aa - a * a, bb - b * b, ab - a * b)

    @property
    def chance_error(self) -> Floats:
        """The mean squared difference if the two were paired at random."""
        return self.first_variance + self.second_variance + self.mean_gap**2

    @property
    def qwk(self) -> Floats:
        return divide(2 * self.covariance, self.chance_error)

    @property
    def pearson(self) -> Floats:
        varies = np.minimum(self.first_variance, self.second_variance) > ROUNDING
        return np.where(varies, self.covariance / np.sqrt(self.first_variance * self.second_variance), np.nan)


def moment_features(a: Floats, b: Floats) -> list[Floats]:
    """What `Moments` needs of each row. Standardise the scores first."""
    return [np.ones(len(a)), a, b, a * a, b * b, a * b]


def qwk(a: ArrayLike, b: ArrayLike, **design: Unpack[Design]) -> Estimate:
    """Quadratic weighted kappa, from moments, so that codes may be fractions."""
    first, second = standardised(*columns(a, b))
    sums = resample_sums(moment_features(first, second), **design)
    slip = None
    if np.array_equal(first, second) and (steps := np.diff(np.unique(first))).size:
        slip = float(steps.min()) ** 2 / sums.value(lambda s: Moments.of(s).chance_error)
    return sums.estimate(lambda s: Moments.of(s).qwk, reason=ALL_THE_SAME, bounds=CORRELATION, slip=slip)


def qwk_difference(new: ArrayLike, old: ArrayLike, codes: ArrayLike, **design: Unpack[Design]) -> Estimate:
    """QWK of `new` less QWK of `old`, against the same codes in every replicate."""
    first, second, target = standardised(*columns(new, old, codes))
    sums = resample_sums([*moment_features(first, target), *moment_features(second, target)], **design)
    return sums.estimate(lambda s: Moments.of(s).qwk - Moments.of(s[MOMENTS:]).qwk, reason=ALL_THE_SAME)


def pearson(a: ArrayLike, b: ArrayLike, **design: Unpack[Design]) -> Estimate:
    """Pearson's correlation."""
    first, second = (standardised(column)[0] for column in columns(a, b))
    sums = on_varying_groups(resample_sums(moment_features(first, second), **design), a, b, design)
    return sums.estimate(lambda s: Moments.of(s).pearson, reason=NO_VARIATION, bounds=CORRELATION)


def smd(scores: ArrayLike, codes: ArrayLike, **design: Unpack[Design]) -> Estimate:
    """Williamson's standardised mean difference: scores less codes, over their pooled standard deviation."""

    def statistic(sums: Floats) -> Floats:
        moments = Moments.of(sums)
        pooled = (
            (moments.first_variance + moments.second_variance) / 2 * divide(moments.size, moments.size - 1)
        )
        return moments.mean_gap * np.sqrt(divide(1.0, pooled))

    sums = resample_sums(moment_features(*standardised(*columns(scores, codes))), **design)
    return sums.estimate(statistic, reason="neither the scores nor the codes vary")
