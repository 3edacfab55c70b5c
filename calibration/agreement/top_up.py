"""What more coding is likely to show, given what the coding so far has shown."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from calibration.agreement.verdict import Criterion
from reliability.resampling import t_quantile

#: A 95% interval clears a mark this many standard errors away in four studies of five.
STANDARD_ERRORS_TO_CLEAR = 2.8
DRAWS = 4000
#: More coding is weighed at these multiples of what was coded.
TOP_UPS = (1.25, 1.5, 2, 3, 4)
LIKELY, WORTH_TRYING = 0.6, 0.25


class Prospect(NamedTuple):
    """The chance of each verdict, were there `groups` in all. `passed` is "provisionally met" or better."""

    groups: int
    met: float
    passed: float
    not_met: float


def advised_top_up(
    criteria: Sequence[Criterion], groups: int, *, provisional: bool
) -> tuple[int, float] | None:
    """The fewest more groups that make a better verdict likely, and its chance. None for a long shot."""
    for times in TOP_UPS:
        outlook = prospect(criteria, groups, math.ceil(groups * times))
        if (chance := outlook.met if provisional else outlook.passed) >= LIKELY:
            break
    return (outlook.groups - groups, chance) if chance >= WORTH_TRYING else None


def groups_to_meet(criteria: Sequence[Criterion], groups: int) -> int | None:
    """How many in all would probably give "met", if the estimates are right. None if one of them fails."""
    if any(c.limits.lead(c.value) <= 0 or c.value.ci is None for c in criteria):
        return None
    widest = max(_error(c, groups) / c.limits.lead(c.value) for c in criteria)
    return math.ceil(groups * max(1.0, (STANDARD_ERRORS_TO_CLEAR * widest) ** 2))


def prospect(criteria: Sequence[Criterion], groups: int, total: int) -> Prospect:
    """It allows that today's estimates are uncertain, and takes the criteria to be independent."""
    rng, kept = np.random.default_rng(0), groups / total
    met, passed, failed = np.ones(DRAWS, bool), np.ones(DRAWS, bool), np.zeros(DRAWS, bool)
    for criterion in criteria:
        mark, error = criterion.limits, _error(criterion, groups)
        final = rng.normal(criterion.value.estimate or 0.0, error * math.sqrt(1 - kept), DRAWS)
        lead, error = np.minimum(final - mark.lowest, mark.highest - final), error * math.sqrt(kept)
        met &= lead >= t_quantile(total) * error
        passed &= lead >= max(0.0, stdtrit(total - 1, 0.95) * error - mark.margin)
        failed |= lead < -t_quantile(total) * error
    return Prospect(total, float(met.mean()), float(passed.mean()), float(failed.mean()))


def _error(criterion: Criterion, groups: int) -> float:
    """From the interval, which may have been widened for a rare behaviour."""
    low, high = criterion.value.ci or (-math.inf, math.inf)
    return (high - low) / 2 / t_quantile(groups)
