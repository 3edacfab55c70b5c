"""How far fitted cuts would move with another sample of groups."""

from dataclasses import dataclass

import numpy as np

from calibration.fit.crossfit import CrossFit
from instrument.scores import levels_of

RESAMPLES = 200


@dataclass(frozen=True)
class CutStability:
    """`low` to `high` holds 95% of the cut's values over resamples of whole groups.

    `units_between` is the share of units whose score lies in that range, so that their level is in doubt.
    """

    low: float
    high: float
    units_between: float


def cut_stability(fit: CrossFit, *, seed: int) -> tuple[CutStability, ...]:
    """For the candidate's cuts, with its markers held fixed. Empty when there is a single group."""
    codes, raw = fit.coded.codes, fit.candidate.raw
    groups = codes.group_count
    if groups < 2:
        return ()
    draws = np.random.default_rng(seed).multinomial(groups, np.full(groups, 1 / groups), RESAMPLES)
    cuts = [fit.cutter.fit(raw, copies[codes.groups].astype(float)) for copies in draws]
    lows = np.quantile(cuts, 0.025, axis=0, method="lower").tolist()
    highs = np.quantile(cuts, 0.975, axis=0, method="higher").tolist()
    return tuple(
        CutStability(low, high, float(np.average(levels_of(raw, (low, high)) == 1, weights=codes.weights)))
        for low, high in zip(lows, highs, strict=True)
    )
