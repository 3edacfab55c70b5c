"""A scorer against coders who themselves err: degradation, disattenuation and PRMSE.

`scores` has an entry a unit, on the scale of the ratings.
"""

from typing import NamedTuple

import numpy as np

from reliability.arrays import Floats, divide, standardised
from reliability.association import ALL_THE_SAME, MOMENTS, Moments, moment_features
from reliability.bounds import CORRELATION
from reliability.estimate import Estimate
from reliability.ratings import NO_PAIRS, Ratings
from reliability.resampling import Interval, resample_sums


class SameUnits(NamedTuple):
    """The scorer and one coder, each against another coder, on the units rated twice or more."""

    qwk_double_coded: Estimate
    coder_qwk: Estimate
    degradation: Estimate
    disattenuated: Estimate


def against_one_coder(scores: Floats, ratings: Ratings, *, interval: Interval) -> SameUnits:
    """Each rating is the target once: for the scorer, and in equal parts for the unit's other ratings."""
    paired = ratings.pairable()
    if not paired.units:
        return SameUnits(*[Estimate.undefined(NO_PAIRS)] * 4)
    score, code = standardised(scores[ratings.counts > 1][paired.unit], paired.value)
    others = paired.with_values(code).others_mean
    # Over a unit, the other coder's codes have the target's own mean and variance.
    between_coders = [np.ones(len(code)), code, code, code * code, code * code, code * others]
    sums = resample_sums([*moment_features(score, code), *between_coders], **paired.rating_design(interval))

    def scorer(s: Floats) -> Moments:
        return Moments.of(s)

    def coder(s: Floats) -> Moments:
        return Moments.of(s[MOMENTS:])

    return SameUnits(
        sums.estimate(lambda s: scorer(s).qwk, reason=ALL_THE_SAME, bounds=CORRELATION),
        sums.estimate(lambda s: coder(s).qwk, reason="the codes do not vary", bounds=CORRELATION),
        sums.estimate(lambda s: scorer(s).qwk - coder(s).qwk, reason="the codes do not vary"),
        sums.estimate(
            lambda s: scorer(s).pearson * np.sqrt(divide(1.0, coder(s).pearson)),
            reason="the scores do not vary, or the coders do not correlate above zero",
        ),
    )


def prmse(scores: Floats, ratings: Ratings, *, interval: Interval) -> Estimate:
    """The share of true-score variance that the scores explain (Loukina et al. 2020). Never clipped."""
    if not (ratings.counts > 1).any():
        return Estimate.undefined(f"{NO_PAIRS}, so the coders' own error is unknown")
    score, code = standardised(scores[ratings.counts > 0], ratings.value)
    rated = ratings.with_values(code).keep_units(ratings.counts > 0)
    counts, means = rated.counts, rated.means
    features = [
        np.ones(rated.units),
        counts,
        counts**2,
        counts * means,
        counts * means**2,
        rated.total((code - means[rated.unit]) ** 2),
        counts * (means - score) ** 2,
    ]
    return resample_sums(features, **rated.design(interval)).estimate(
        _prmse, reason="the units vary no more than the coders' error explains"
    )


def _prmse(sums: Floats) -> Floats:
    units, size, squared_counts, total, squared_means, within, missed = sums
    error = divide(within, size - units)
    true_variance = divide(
        squared_means - total**2 / size - (units - 1) * error, size - squared_counts / size
    )
    return 1 - divide((missed - units * error) / size, true_variance)
