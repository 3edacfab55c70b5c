"""Wider intervals for figures that a few rare events decide, which the plain jackknife takes too lightly."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from reliability.arrays import Floats, codes_of, columns, divide
from reliability.bounds import SHARE, UNBOUNDED, Bounds
from reliability.estimate import Estimate
from reliability.resampling import JACKKNIFE, Design, Replicates, resample_sums, t_quantile


def varying_groups(*arrays: ArrayLike, groups: ArrayLike | None) -> int:
    """The groups that an association rests on: where one value fills most rows, only those with another."""
    variables = columns(*arrays)
    group = np.arange(len(variables[0])) if groups is None else codes_of(groups)
    if not len(group):
        return 0
    departures = [values != np.median(values) for values in variables]
    counted = [group, *(group[departs] for departs in departures if departs.mean() < 0.5)]
    return min(int(np.count_nonzero(np.bincount(some))) for some in counted)


def on_varying_groups(replicates: Replicates, a: ArrayLike, b: ArrayLike, design: Design) -> Replicates:
    """Give a correlation of `a` and `b` the degrees of freedom of the groups that it rests on."""
    if replicates.interval.method == "none":
        return replicates
    return replace(replicates, varying=varying_groups(a, b, groups=design.get("groups")))


def allowing_one_more(
    figure: Estimate, shift: float, *, groups: float, bounds: Bounds = UNBOUNDED
) -> Estimate:
    """Widen a jackknife interval for one more rare event, which would move the estimate by `shift`.

    A sample that missed the large errors looks both better and more certain than it should. So the limit on
    that side is taken with one more error in the estimate and in its variance.
    """
    if figure.estimate is None or figure.ci is None or figure.se is None or not shift:
        return figure
    moved = figure.estimate + shift
    margin = math.hypot(figure.se, shift) * t_quantile(groups)
    low, high = bounds.around(moved, margin) if bounds.transforms(moved) else (moved - margin, moved + margin)
    if shift < 0:
        return replace(figure, ci=(min(figure.ci[0], max(low, bounds.lower)), figure.ci[1]))
    return replace(figure, ci=(figure.ci[0], max(figure.ci[1], min(high, bounds.upper))))


def root_mean_square(values: Floats) -> float:
    """The size to expect of one more rare event: that of the values that are not 0."""
    return math.sqrt((values**2).sum() / max(np.count_nonzero(values), 1))


def share_of_events(hits: Floats, events: Floats, reason: str, design: Design) -> Estimate:
    """Such as precision or recall. Only the groups that hold an event say anything of it."""
    held = events > 0
    groups, weights = design.get("groups"), design.get("weights")
    sums = resample_sums(
        [hits[held], events[held]],
        groups=None if groups is None else np.asarray(groups)[held],
        weights=None if weights is None else np.asarray(weights)[held],
        interval=design.get("interval", JACKKNIFE),
    )
    figure = sums.estimate(
        lambda s: divide(s[0], s[1]), reason=reason, bounds=SHARE, slip=1.0, never_exact=True
    )
    return figure if held.any() else Estimate.undefined(reason)
