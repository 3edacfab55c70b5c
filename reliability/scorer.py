"""A scorer against coders who themselves err: degradation, disattenuation and PRMSE.

`scores` has an entry a unit, on the scale of the ratings.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reliability.arrays import Floats, divide, standardised
from reliability.association import ALL_THE_SAME, MOMENTS, Moments, moment_features, qwk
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


def kappas(
    scores: Floats, ratings: Ratings, *, interval: Interval, guarded: bool = True
) -> dict[str, Estimate]:
    """The scorer's `qwk` with single ratings, and the figures of `SameUnits`.

    Where most codes are 0, a few units decide these, and a sample may lack a typical hit or miss. So the
    limits are then the outermost of three: as coded, with one more hit, and with one more miss.
    """

    def measured(own: Floats, theirs: Ratings) -> dict[str, Estimate]:
        single = qwk(own[theirs.unit], theirs.value, **theirs.rating_design(interval))
        return {"qwk": single, **against_one_coder(own, theirs, interval=interval)._asdict()}

    figures, others = measured(scores, ratings), ratings.value[ratings.value != 0]
    if not guarded or not 0 < 2 * len(others) < len(ratings.value):
        return figures
    typical = float(np.sqrt(np.mean(others**2)))
    one_more = ratings.with_unit([typical] * min(int(ratings.counts.max()), 2))
    for score in (typical, 0.0):
        for name, wider in measured(np.append(scores, score), one_more).items():
            if (own := figures[name].ci) and wider.ci:
                figures[name] = replace(
                    figures[name], ci=(min(own[0], wider.ci[0]), max(own[1], wider.ci[1]))
                )
    return figures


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
