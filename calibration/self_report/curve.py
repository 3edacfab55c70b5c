"""What self-report to expect at each level, and how wrong that is for people it was not fitted on."""

import numpy as np
from scipy.optimize import isotonic_regression

from calibration.fit.folds import grouped_folds
from calibration.self_report.result import Curve, CurvePoint
from reliability.arrays import Floats, Integers, divide, sum_by
from reliability.averages import mean
from reliability.bounds import Bounds
from reliability.estimate import Estimate
from reliability.resampling import resample_sums

FOLDS = 10
#: Fewer answers than this say little of a level, and would come close to showing one person's.
FEWEST_AT_A_LEVEL = 5


def curve_of(
    level: Integers, values: Floats, groups: Integers, *, levels: int, rising: bool | None, seed: int
) -> Curve:
    """Without a declared direction, each fold takes the one that fits its own training data better."""
    expected = monotone_means(level, values, levels, rising) if len(values) else np.full(levels, np.nan)
    points = tuple(_point(at, values[level == at], groups[level == at], expected[at]) for at in range(levels))
    if len(values) < FEWEST_AT_A_LEVEL or not np.ptp(groups):
        undefined = Estimate.undefined("too few units or groups to hold any out")
        return Curve(points, undefined, undefined, undefined)
    fold = grouped_folds(groups, folds=FOLDS, seed=seed)
    by_curve, by_mean = np.empty(len(values)), np.empty(len(values))
    for held in (fold == number for number in np.unique(fold)):
        by_curve[held] = monotone_means(level[~held], values[~held], levels, rising)[level[held]]
        by_mean[held] = values[~held].mean()
    sums = resample_sums(
        [np.ones(len(values)), (values - by_curve) ** 2, (values - by_mean) ** 2], groups=groups
    )
    positive, constant = Bounds(lower=0.0), "the measure does not vary"
    return Curve(
        points,
        error=sums.estimate(lambda s: np.sqrt(s[1] / s[0]), reason=constant, bounds=positive),
        error_of_mean=sums.estimate(lambda s: np.sqrt(s[2] / s[0]), reason=constant, bounds=positive),
        gain=sums.estimate(lambda s: 1 - divide(s[1], s[2]), reason=constant),
    )


def monotone_means(level: Integers, values: Floats, levels: int, rising: bool | None) -> Floats:
    """The isotonic regression at each level. A level that nobody has takes its neighbours' values."""
    counts = sum_by(level, None, levels)
    seen = np.flatnonzero(counts)
    means = sum_by(level, values, levels)[seen] / counts[seen]
    directions = (True, False) if rising is None else (rising,)
    fits = [isotonic_regression(means, weights=counts[seen], increasing=up).x for up in directions]
    best = min(fits, key=lambda fit: float((counts[seen] * (fit - means) ** 2).sum()))
    curve: Floats = np.interp(np.arange(levels), seen, best)
    return curve


def _point(level: int, values: Floats, groups: Integers, expected: float) -> CurvePoint:
    if len(values) < FEWEST_AT_A_LEVEL:
        reason = f"fewer than {FEWEST_AT_A_LEVEL} units have this level"
        return CurvePoint(level, len(values), None, Estimate.undefined(reason), None)
    low, high = np.quantile(values, [0.1, 0.9]).tolist()
    return CurvePoint(level, len(values), float(expected), mean(values, groups=groups), (low, high))
