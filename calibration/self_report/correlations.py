"""One indicator against one measure: the correlations, and the self-report to expect at each level."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.stats import rankdata

from calibration.fit.folds import grouped_folds
from calibration.self_report.plan import Plan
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


def correlate(
    indicator: str,
    measure: str,
    units: pd.DataFrame,
    reliabilities: Mapping[str, float],
    plan: Plan,
    *,
    levels: int,
    seed: int,
) -> Correlation:
    """`units` has `raw`, `level`, `words`, `group` and `answer`, and perhaps `baseline`, which may have gaps.

    `reliabilities` has those that are known, under "indicator" and "measure".
    """
    role, direction = plan.declared.get((indicator, measure), ("exploratory", None))
    # Low starters rise by chance alone, so a later answer is adjusted instead of the change taken.
    tested = units.dropna()

    def of(statistic: Callable[..., Estimate], *controls: str) -> Estimate:
        rows = tested if "baseline" in controls else units
        if len(rows) < FEWEST_UNITS:
            return Estimate.undefined(f"it takes at least {FEWEST_UNITS} units, and there are {len(rows)}")
        if rows["answer"].nunique() == 1:
            return Estimate.undefined(f"everyone has the same answer to {measure}")
        if rows["raw"].nunique() == 1:
            return Estimate.undefined(f"everyone has the same score for {indicator}")
        return statistic(
            *rows[["raw", "answer", *controls]].to_numpy(float).T, groups=rows["group"].to_numpy()
        )

    linear, adjusted = of(pearson), "baseline" in units
    corrected = _corrected(linear, reliabilities)
    rising = None if direction is None else direction == "positive"
    level, answer, group = (units[name].to_numpy() for name in ("level", "answer", "group"))
    return Correlation(
        indicator=indicator,
        measure=measure,
        units=len(units),
        groups=units["group"].nunique(),
        varying_groups=varying_groups(
            tested["raw"].to_numpy(), tested["answer"].to_numpy(), groups=tested["group"].to_numpy()
        ),
        role=role,
        direction=direction,
        spearman=of(spearman),
        pearson=linear,
        spearman_given_words=of(partial_spearman, "words"),
        pearson_given_words=of(partial_pearson, "words"),
        disattenuated=corrected,
        corrected_for={} if corrected.estimate is None else reliabilities,
        curve=curve_of(level, answer, group, levels=levels, rising=rising, seed=seed),
        spearman_given_baseline=of(partial_spearman, "baseline") if adjusted else None,
        pearson_given_baseline=of(partial_pearson, "baseline") if adjusted else None,
        spearman_given_baseline_and_words=of(_partial_of_ranks, "baseline", "words") if adjusted else None,
    )


def _partial_of_ranks(*columns: Floats, groups: Integers) -> Estimate:
    return partial_pearson(*map(rankdata, columns), groups=groups)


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
