"""One indicator against one measure: the correlations, and the self-report to expect at each level."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.stats import rankdata

from calibration.fit.folds import grouped_folds
from calibration.self_report.plan import Declared
from calibration.self_report.result import Correlation, Curve, CurvePoint
from reliability.arrays import Floats, Integers, divide, sum_by
from reliability.association import pearson
from reliability.averages import mean
from reliability.bounds import Bounds
from reliability.estimate import Estimate
from reliability.partial import partial_pearson
from reliability.questionnaires import disattenuated
from reliability.ranks import partial_spearman, spearman
from reliability.rare_events import varying_groups
from reliability.resampling import resample_sums

FEWEST_UNITS = 5
#: Dividing by the root of a lower reliability mostly enlarges noise.
LEAST_RELIABILITY = 0.5
FOLDS = 10
#: Fewer answers than this say little of a level, and would come close to showing one person's.
FEWEST_AT_A_LEVEL = 5


@dataclass(frozen=True)
class Pair:
    """Arrays with an entry for each unit that has the measure. `baseline` may have gaps."""

    indicator: str
    measure: str
    raw: Floats
    level: Integers
    words: Floats
    values: Floats
    groups: Integers
    baseline: Floats | None


def correlate(
    pair: Pair, declared: Declared, reliabilities: Mapping[str, float], *, levels: int, seed: int
) -> Correlation:
    """`reliabilities` has those that are known, under "indicator" and "measure"."""
    raw, values, words, groups = pair.raw, pair.values, pair.words, pair.groups
    rising = None if declared.direction is None else declared.direction == "positive"
    undefined = _undefined(pair, raw, values)
    linear = undefined or pearson(raw, values, groups=groups)
    corrected = _corrected(linear, reliabilities)
    correlation = Correlation(
        indicator=pair.indicator,
        measure=pair.measure,
        units=len(values),
        groups=len(np.unique(groups)),
        varying_groups=varying_groups(raw, values, groups=groups),
        role=declared.role,
        direction=declared.direction,
        spearman=undefined or spearman(raw, values, groups=groups),
        pearson=linear,
        spearman_given_words=undefined or partial_spearman(raw, values, words, groups=groups),
        pearson_given_words=undefined or partial_pearson(raw, values, words, groups=groups),
        disattenuated=corrected,
        corrected_for={} if corrected.estimate is None else reliabilities,
        curve=curve_of(pair.level, values, groups, levels=levels, rising=rising, seed=seed),
    )
    return correlation if pair.baseline is None else _adjusted(correlation, pair, pair.baseline)


def _adjusted(correlation: Correlation, pair: Pair, baseline: Floats) -> Correlation:
    """Low starters rise by chance alone, so the later answer is adjusted instead of the change taken."""
    has = np.isfinite(baseline)
    raw, values, before, words = (column[has] for column in (pair.raw, pair.values, baseline, pair.words))
    groups, undefined = pair.groups[has], _undefined(pair, raw, values)
    return replace(
        correlation,
        varying_groups=varying_groups(raw, values, groups=groups),
        spearman_given_baseline=undefined or partial_spearman(raw, values, before, groups=groups),
        pearson_given_baseline=undefined or partial_pearson(raw, values, before, groups=groups),
        spearman_given_baseline_and_words=undefined
        or partial_pearson(*map(rankdata, (raw, values, before, words)), groups=groups),
    )


def _undefined(pair: Pair, raw: Floats, values: Floats) -> Estimate | None:
    if len(values) < FEWEST_UNITS:
        return Estimate.undefined(f"it takes at least {FEWEST_UNITS} units, and there are {len(values)}")
    if not np.ptp(values):
        return Estimate.undefined(f"everyone has the same answer to {pair.measure}")
    return None if np.ptp(raw) else Estimate.undefined(f"everyone has the same score for {pair.indicator}")


def _corrected(linear: Estimate, reliabilities: Mapping[str, float]) -> Estimate:
    if linear.estimate is None:
        return linear
    if not reliabilities:
        return Estimate.undefined("no reliability is known")
    if min(reliabilities.values()) < LEAST_RELIABILITY:
        return Estimate.undefined(f"a reliability is below {LEAST_RELIABILITY}")
    return disattenuated(linear, *reliabilities.values())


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
