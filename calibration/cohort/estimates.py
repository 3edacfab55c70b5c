"""Distributions, comparisons and thirds of one indicator.

Each function takes that indicator's rows of the cohort's table. With a coded sample the table also has
`probability`, `held_out_level`, `human_level` and `human_appeared`.
"""

from itertools import combinations

import numpy as np
import pandas as pd

from calibration.cohort.results import Comparison, Distribution, Measured, Third, Thirds
from instrument.conversation import THIRDS
from reliability import averages, contrasts
from reliability.arrays import Flags, Floats, Integers
from reliability.correction import Sampled, corrected_difference, corrected_mean
from reliability.estimate import Estimate
from reliability.significance import p_value

#: With more values than this, each is compared with all the others together.
MOST_VALUES_PAIRED = 6
OPENING, _, CLOSING = THIRDS


def distribution(rows: pd.DataFrame, *, levels: int, at_least: int) -> Distribution:
    groups, level = _groups(rows), _numbers(rows, "level")
    return Distribution(
        units=len(rows),
        groups=len(np.unique(groups)),
        mean_words=float(rows["words"].mean()),
        mean_raw=_mean(rows, "raw"),
        quartiles_raw=tuple(np.quantile(_numbers(rows, "raw"), [0.25, 0.5, 0.75]).tolist()),
        mean_level=_measured_mean(rows, None),
        appeared=_measured_mean(rows, at_least),
        level_shares=tuple(averages.share(level == n, groups=groups) for n in range(levels)),
    )


def comparisons(rows: pd.DataFrame, by: str, value: "pd.Series[str]") -> list[Comparison]:
    """`p_holm` is not yet adjusted: that is done over all of a cohort's comparisons."""
    codes, names = pd.factorize(value, sort=True)
    if len(names) > MOST_VALUES_PAIRED:
        return [_comparison(rows, codes == n, by, name, "all others") for n, name in enumerate(names)]
    found = []
    for second, first in combinations(range(len(names)), 2):
        either = (codes == first) | (codes == second)
        found.append(_comparison(rows[either], codes[either] == first, by, names[first], names[second]))
    return found


def paired_thirds(rows: pd.DataFrame) -> pd.DataFrame:
    """The opening and closing thirds of the speakers who have both."""
    ends = rows[rows["segment"].isin([OPENING, CLOSING])]
    return ends[ends.duplicated("participant", keep=False)]


def thirds(rows: pd.DataFrame, *, at_least: int) -> Thirds | None:
    paired = paired_thirds(rows)
    if paired.empty:
        return None
    closing, groups = (paired["segment"] == CLOSING).to_numpy(), _groups(paired)
    participants = len(paired) // 2
    return Thirds(
        participants=participants,
        unpaired=rows["participant"].nunique() - participants,
        groups=len(np.unique(groups)),
        conversations=paired["conversation"].nunique(),
        opening=_third(paired[~closing], at_least),
        closing=_third(paired[closing], at_least),
        change=_measured_difference(paired, closing, at_least),
        raw_change=contrasts.difference(_numbers(paired, "raw"), closing, groups),
        effect_size=contrasts.hedges_g(_numbers(paired, "raw"), closing, groups),
        words_change=contrasts.difference(_numbers(paired, "words"), closing, groups),
    )


def _third(rows: pd.DataFrame, at_least: int) -> Third:
    return Third(
        _measured_mean(rows, at_least), _mean(rows, "raw"), _mean(rows, "words"), int(rows["words"].sum())
    )


def _comparison(rows: pd.DataFrame, in_first: Flags, by: str, first: str, second: str) -> Comparison:
    raw, groups = _numbers(rows, "raw"), _groups(rows)
    difference = contrasts.difference(raw, in_first, groups)
    return Comparison(
        by=by,
        first=first,
        second=second,
        raw_difference=difference,
        effect_size=contrasts.hedges_g(raw, in_first, groups),
        level_difference=_measured_difference(rows, in_first, None),
        p_holm=p_value(difference, groups=contrasts.fewest_groups(in_first, groups)),
    )


def _measured_mean(rows: pd.DataFrame, at_least: int | None) -> Measured:
    """Of the level or, with `at_least`, of reaching that level."""
    tool = (
        _mean(rows, "level")
        if at_least is None
        else averages.share(_outcome(rows, "level", at_least), groups=_groups(rows))
    )
    return Measured(tool, corrected_mean(_sampled(rows, at_least)) if "probability" in rows else None)


def _measured_difference(rows: pd.DataFrame, in_first: Flags, at_least: int | None) -> Measured:
    tool = contrasts.difference(_outcome(rows, "level", at_least), in_first, _groups(rows))
    return Measured(
        tool, corrected_difference(_sampled(rows, at_least), in_first) if "probability" in rows else None
    )


def _sampled(rows: pd.DataFrame, at_least: int | None) -> Sampled:
    human = _numbers(rows, "human_level" if at_least is None else "human_appeared")
    return Sampled(
        _outcome(rows, "held_out_level", at_least), human, _numbers(rows, "probability"), _groups(rows)
    )


def _outcome(rows: pd.DataFrame, column: str, at_least: int | None) -> Floats:
    level = _numbers(rows, column)
    return level if at_least is None else (level >= at_least).astype(float)


def _mean(rows: pd.DataFrame, column: str) -> Estimate:
    # As a ratio, the interval of a mean that cannot be negative stays above 0.
    found = averages.ratio(_numbers(rows, column), np.ones(len(rows)), groups=_groups(rows))
    return (
        Estimate(found.estimate, reason="no interval: every group has the same mean")
        if found.se == 0
        else found
    )


def _numbers(rows: pd.DataFrame, column: str) -> Floats:
    return rows[column].to_numpy(dtype=float)


def _groups(rows: pd.DataFrame) -> Integers:
    return rows["group"].to_numpy(dtype=np.intp)
