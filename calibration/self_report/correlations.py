"""One indicator against one measure."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import rankdata

from calibration.self_report.curve import curve_of
from calibration.self_report.plan import Declared
from calibration.self_report.result import Correlation
from reliability.arrays import Floats, Integers
from reliability.association import pearson
from reliability.estimate import Estimate
from reliability.partial import partial_pearson
from reliability.questionnaires import disattenuated
from reliability.ranks import partial_spearman, spearman
from reliability.rare_events import varying_groups

FEWEST_UNITS = 5
#: Dividing by the root of a lower reliability mostly enlarges noise.
LEAST_RELIABILITY = 0.5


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
    found = Correlation(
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
    return found if pair.baseline is None else _adjusted(found, pair, pair.baseline)


def _adjusted(found: Correlation, pair: Pair, baseline: Floats) -> Correlation:
    """Low starters rise by chance alone, so the later answer is adjusted instead of the change taken."""
    has = np.isfinite(baseline)
    raw, values, before, words = (column[has] for column in (pair.raw, pair.values, baseline, pair.words))
    groups, undefined = pair.groups[has], _undefined(pair, raw, values)
    return replace(
        found,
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
