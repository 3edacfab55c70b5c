"""How closely one indicator's scores from a backend follow the baseline's, and the verdict on that.

Each side is a table of the same units, with the columns `group`, `raw`, `level`, `shows` and `at_stake`.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from reliability.arrays import Floats, Integers, codes_of, divide, sum_by
from reliability.association import qwk
from reliability.averages import mean, share
from reliability.bounds import CORRELATION, UNBOUNDED, Bounds
from reliability.estimate import Estimate
from reliability.icc import icc
from reliability.rare_events import allowing_one_more, root_mean_square
from reliability.resampling import FEWEST_GROUPS, resample_sums

Z = 1.96
SURVIVING_ICC = 0.90
GROUP_ICC = 0.75
MOST_FLIPS = 0.10

Verdict = Literal["survives", "raw only", "groups only", "fails", "uncertain"]
VERDICTS = {
    "survives": "the ICC is at least 0.90 over its whole interval, and at most 10% of levels flip",
    "raw only": "the ICC is at least 0.90 over its whole interval, but over 10% of levels flip",
    "groups only": "the ICC is at least 0.75 over its whole interval: compare group means, not individuals",
    "fails": "the ICC is below 0.75 over its whole interval",
    "uncertain": "the interval spans 0.75, or too few recordings show the behaviour",
}


@dataclass(frozen=True)
class Agreement:
    """One indicator's scores from a backend against the baseline's. Differences are backend less baseline.

    `qwk` and `flip_rate` are on levels, and the rest on raw scores. `showing` counts the groups in which the
    baseline shows the behaviour, and `explanation` gives the verdict's reason.
    """

    units: int
    groups: int
    showing: int
    icc: Estimate
    qwk: Estimate
    flip_rate: Estimate
    bias: Estimate
    lower_limit: Estimate
    upper_limit: Estimate
    smallest_change: Estimate
    verdict: Verdict
    explanation: str


def agreement_of(baseline: pd.DataFrame, backend: pd.DataFrame, *, baseline_is_true: bool) -> Agreement:
    """With Bland and Altman's limits, and the smallest detectable change, 1.96 √2 SEM.

    Against a true baseline, a difference is one transcript's error, so the SEM is their SD. Between two
    backends it holds two errors, so the SEM is their SD over √2.
    """
    groups, difference = _groups(baseline), _difference(baseline, backend)
    sums = resample_sums([np.ones(len(difference)), difference, difference**2], groups=groups)

    def spread(s: Floats) -> Floats:
        return np.sqrt(np.maximum(divide(s[2] - s[1] ** 2 / s[0], s[0] - 1), 0))

    seen = sums.value(spread)
    rise = math.sqrt(seen**2 + _next_error(baseline, backend) / max(len(difference) - 1, 1)) - seen

    def limit(centre: float, factor: float, bounds: Bounds) -> Estimate:
        plain = sums.estimate(
            lambda s: centre * s[1] / s[0] + factor * spread(s),
            reason="it takes two units",
            bounds=bounds,
            never_exact=True,
        )
        return allowing_one_more(plain, factor * rise, groups=sums.groups, bounds=bounds)

    correlation, flips = absolute_icc(baseline, backend), flip_rate(baseline, backend)
    showing = baseline.loc[baseline["shows"], "group"].nunique()
    verdict, explanation = _verdict(correlation, flips, showing, all_lost=not backend["shows"].any())
    return Agreement(
        units=len(difference),
        groups=len(set(groups)),
        showing=showing,
        icc=correlation,
        qwk=_explained(qwk(baseline["level"], backend["level"], groups=groups), "the levels do not vary"),
        flip_rate=flips,
        bias=mean(difference, groups=groups),
        lower_limit=limit(1, -Z, UNBOUNDED),
        upper_limit=limit(1, Z, UNBOUNDED),
        smallest_change=limit(0, Z * math.sqrt(2) if baseline_is_true else Z, Bounds(lower=0.0)),
        verdict=verdict,
        explanation=explanation,
    )


def absolute_icc(first: pd.DataFrame, second: pd.DataFrame) -> Estimate:
    if len(first) < 2:
        return Estimate.undefined("it takes two units")
    table, groups = np.column_stack([first["raw"], second["raw"]]), _groups(first)
    correlation = _explained(icc(table, groups=groups)["icc_2_1"], "the scores do not vary between units")
    # One less the ICC is close to the sum of squared differences over the total sum of squares.
    fall = float(divide(_next_error(first, second), table.var() * table.size))
    return allowing_one_more(correlation, -fall, groups=len(set(groups)), bounds=CORRELATION)


def flip_rate(first: pd.DataFrame, second: pd.DataFrame) -> Estimate:
    return share(_difference(first, second, "level") != 0, groups=_groups(first))


def _groups(units: pd.DataFrame) -> Integers:
    return codes_of(units["group"].to_numpy())


def _difference(first: pd.DataFrame, second: pd.DataFrame, column: str = "raw") -> Floats:
    return np.asarray(second[column].to_numpy() - first[column].to_numpy(), float)


def _next_error(first: pd.DataFrame, second: pd.DataFrame) -> float:
    """The squared difference that one more mishap could add: the worst group's again, or a lost hit."""
    worst = sum_by(_groups(first), _difference(first, second) ** 2).max(initial=0.0)
    stakes = np.concatenate([first["at_stake"], second["at_stake"]])
    return float(max(worst, root_mean_square(stakes) ** 2))


def _explained(value: Estimate, reason: str) -> Estimate:
    """The estimators' own reasons speak of coders."""
    return value if value.estimate is not None else Estimate.undefined(reason)


def _verdict(
    correlation: Estimate, flips: Estimate, groups_showing: int, *, all_lost: bool
) -> tuple[Verdict, str]:
    if groups_showing < FEWEST_GROUPS:
        return "uncertain", f"fewer than {FEWEST_GROUPS} recordings or groups show the behaviour"
    if all_lost:  # the ICC may then be 0 in every resample, with no interval
        return "fails", "the backend never shows the behaviour"
    if correlation.ci is None or flips.estimate is None:
        return "uncertain", correlation.reason or "the ICC has no interval"
    low, high = correlation.ci
    if low < GROUP_ICC <= high:
        return "uncertain", f"the ICC's interval spans {GROUP_ICC}"
    verdict: Verdict = "fails" if high < GROUP_ICC else "groups only"
    if low >= SURVIVING_ICC:
        verdict = "survives" if flips.estimate <= MOST_FLIPS else "raw only"
    return verdict, VERDICTS[verdict]
