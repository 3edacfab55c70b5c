"""The alternative annotator test (Calderon, Reichart and Dror 2025), with errors clustered by group."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from reliability.arrays import Floats, Integers
from reliability.averages import mean
from reliability.ratings import Ratings
from reliability.significance import benjamini_yekutieli

FEWEST_UNITS = 30
_TIE = 1e-9


@dataclass(frozen=True)
class AltTest:
    """`winning_rate` is the share of `coders` whom the scorer can replace, and it passes at a half.

    `advantage` is how often, on average, it is at least as close to the other coders as the one left out.
    """

    epsilon: float
    coders: int
    winning_rate: float | None = None
    advantage: float | None = None
    passed: bool | None = None
    reason: str | None = None


def alt_test(scores: Floats, ratings: Ratings, *, epsilon: float) -> AltTest:
    """`epsilon` is the lead that a coder is allowed, for costing more than the scorer."""
    paired = ratings.pairable()
    # Whoever is nearer the others' mean also has the smaller root mean squared error against them.
    scorer_error = np.abs(scores[ratings.counts > 1][paired.unit] - paired.others_mean)
    lead = scorer_error - np.abs(paired.value - paired.others_mean)
    scorer_wins, coder_wins = lead <= _TIE, lead >= -_TIE
    difference = coder_wins.astype(float) - scorer_wins
    tested = [
        rows
        for rows in paired.rows_by_coder().values()
        if len(rows) >= FEWEST_UNITS and np.ptp(paired.groups[paired.unit[rows]])
    ]
    if not tested:
        reason = f"no coder shares {FEWEST_UNITS} units, from two groups or more, with other coders"
        return AltTest(epsilon, 0, reason=reason)
    p_values = np.array([_p_value(difference[rows], paired, paired.unit[rows], epsilon) for rows in tested])
    won = float(benjamini_yekutieli(p_values).mean())
    advantages = [np.average(scorer_wins[rows], weights=paired.weights[paired.unit[rows]]) for rows in tested]
    return AltTest(epsilon, len(tested), won, float(np.mean(advantages)), won >= 0.5)


def _p_value(difference: Floats, paired: Ratings, units: Integers, epsilon: float) -> float:
    """One-sided, of the hypothesis that the coder leads by `epsilon` or more."""
    groups = paired.groups[units]
    found = mean(difference, groups=groups, weights=paired.weights[units])
    shortfall = (found.estimate or 0.0) - epsilon
    if not found.se:
        return float(shortfall >= 0)
    return float(stdtr(len(np.unique(groups)) - 1, shortfall / found.se))
