"""Means and contrasts of a tool's scores, corrected for its error by a coded probability sample.

The corrected mean is the tool's mean over all units, plus the mean of (human - tool) over the coded
ones, weighted by inverse inclusion probability. Dividing by the sum of the weights, not by the number
of units, keeps it right when a sampled unit could not be rated.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reliability.arrays import Flags, Floats, Integers, divide
from reliability.estimate import Estimate
from reliability.resampling import resample_sums, t_quantile, unseen_share


@dataclass(frozen=True)
class Sampled:
    """An entry per unit. `human` is NaN where a unit was not coded, and `probability` may be."""

    tool: Floats
    human: Floats
    probability: Floats
    groups: Integers

    def take(self, chosen: Flags) -> Self:
        return type(self)(
            self.tool[chosen], self.human[chosen], self.probability[chosen], self.groups[chosen]
        )

    def coded_groups(self, among: Flags) -> int:
        return len(np.unique(self.groups[among & ~np.isnan(self.human)]))


def corrected_mean(sample: Sampled) -> Estimate:
    everyone = np.ones(len(sample.tool), dtype=bool)
    sums = resample_sums(_features(sample, everyone), groups=sample.groups)
    figure = sums.estimate(_corrected, reason="none of these units was coded", never_exact=True)
    return _guarded(resting_on(figure, sample.coded_groups(everyone), "coded groups"), sample, everyone)


def corrected_difference(sample: Sampled, in_first: Flags) -> Estimate:
    """The corrected mean of the units flagged `in_first`, less that of the others."""
    sums = resample_sums([*_features(sample, in_first), *_features(sample, ~in_first)], groups=sample.groups)
    figure = sums.estimate(
        lambda s: _corrected(s[:4]) - _corrected(s[4:]), reason="one side has no coded unit", never_exact=True
    )
    fewer = min(in_first, ~in_first, key=sample.coded_groups)
    return _guarded(
        resting_on(figure, sample.coded_groups(fewer), "coded groups on each side"), sample, fewer
    )


def resting_on(figure: Estimate, groups: int, what: str) -> Estimate:
    """Widen an untransformed interval to the degrees of freedom of the few groups that drive it."""
    if figure.estimate is None:
        return figure
    if groups < 2:
        return Estimate(figure.estimate, reason=f"no interval: it takes at least two {what}")
    if figure.se is None:
        return figure
    margin = figure.se * t_quantile(groups)
    return replace(figure, ci=(figure.estimate - margin, figure.estimate + margin))


def _guarded(figure: Estimate, sample: Sampled, among: Flags) -> Estimate:
    """A sample that shows no error does not prove that there is none among the units left uncoded."""
    coded = ~np.isnan(sample.human)
    if figure.estimate is None or figure.ci is None or (sample.human != sample.tool)[coded].any():
        return figure
    unseen = unseen_share(sample.coded_groups(among)) * (1 - float(coded[among].mean()))
    margin = math.hypot(figure.ci[1] - figure.estimate, unseen)
    return replace(figure, ci=(figure.estimate - margin, figure.estimate + margin))


def _features(sample: Sampled, among: Flags) -> list[Floats]:
    coded = among & ~np.isnan(sample.human)
    weight = np.divide(1.0, sample.probability, out=np.zeros(len(coded)), where=coded)
    return [sample.tool * among, among * 1.0, np.where(coded, sample.human - sample.tool, 0) * weight, weight]


def _corrected(sums: Floats) -> Floats:
    return divide(sums[0], sums[1]) + divide(sums[2], sums[3])
