"""The alternative annotator test (Calderon, Reichart and Dror 2025), with errors clustered by group."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from reliability.arrays import Floats, divide, sum_by
from reliability.ratings import Ratings

FEWEST_UNITS = 30
FALSE_DISCOVERY_RATE = 0.05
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
    from scipy.stats import false_discovery_control

    paired = ratings.pairable()
    # Whoever is nearer the others' mean also has the smaller root mean squared error against them.
    scorer_error = np.abs(scores[ratings.counts > 1][paired.unit] - paired.others_mean)
    lead = scorer_error - np.abs(paired.value - paired.others_mean)
    scorer_wins, coder_wins = lead <= _TIE, lead >= -_TIE
    weights = paired.weights[paired.unit]
    lead_of_coder, errors, groups = _clustered_means(coder_wins.astype(float) - scorer_wins, paired)
    tested = (np.bincount(paired.coder) >= FEWEST_UNITS) & (groups > 1)
    if not tested.any():
        reason = f"no coder shares {FEWEST_UNITS} units, from two groups or more, with other coders"
        return AltTest(epsilon, 0, reason=reason)
    # One-sided, of the hypothesis that the coder leads by epsilon or more.
    t = (lead_of_coder[tested] - epsilon) / np.maximum(errors[tested], _TIE)
    adjusted = false_discovery_control(stdtr(groups[tested] - 1, t), method="by")
    won = float(np.mean(adjusted <= FALSE_DISCOVERY_RATE))
    advantages = sum_by(paired.coder, weights * scorer_wins)[tested] / sum_by(paired.coder, weights)[tested]
    return AltTest(epsilon, int(tested.sum()), won, float(advantages.mean()), won >= 0.5)


def _clustered_means(values: Floats, paired: Ratings) -> tuple[Floats, Floats, Floats]:
    """Each coder's mean, its jackknife standard error and their number of groups, for a crowd at once."""
    span, weights = int(paired.groups.max(initial=0)) + 1, paired.weights[paired.unit]
    cells, cell = np.unique(paired.coder * span + paired.groups[paired.unit], return_inverse=True)
    coder, total, size = cells // span, sum_by(cell, weights * values), sum_by(cell, weights)
    totals, sizes, groups = sum_by(coder, total), sum_by(coder, size), sum_by(coder, None)
    left_out = divide(totals[coder] - total, sizes[coder] - size)
    deviation = left_out - divide(sum_by(coder, left_out), groups)[coder]
    return divide(totals, sizes), np.sqrt(divide(sum_by(coder, deviation**2) * (groups - 1), groups)), groups
