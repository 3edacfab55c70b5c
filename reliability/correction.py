"""What coders would have found in a whole cohort, from a tool's scores and a coded probability sample.

A corrected mean is the mean of a prediction over all units, plus the mean of (human - prediction) over the
coded ones, weighted by inverse inclusion probability. Dividing by the sum of the weights, not by the number
of units, keeps it right when a sampled unit could not be rated.
"""

import math
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from reliability.arrays import Flags, Floats, Integers, codes_of, divide, sum_by
from reliability.bounds import SHARE, UNBOUNDED, Bounds
from reliability.contrasts import no_surer_than, resting_on, small_sample_factor, with_spread
from reliability.estimate import Estimate
from reliability.rare_events import allowing_one_more, root_mean_square
from reliability.resampling import effective_groups, resample_sums, t_quantile

#: With errors in fewer coded groups than this on either side, a sample may well have missed the next one.
FEW_ERRORS = 5
NO_CODED_SIDE, EACH_SIDE = "one side has no coded unit", "coded groups on each side"


class Coded(NamedTuple):
    """An entry per unit. `human` is NaN where a unit was not coded, and `probability` may be.

    `speakers` numbers from 0 whose unit each is: a speaker has one, or one for each turn.
    """

    tool: Floats
    human: Floats
    probability: Floats
    groups: Integers
    sessions: Integers
    speakers: Integers

    @property
    def weight(self) -> Floats:
        return np.where(np.isnan(self.human), 0.0, 1 / self.probability)

    @property
    def part(self) -> Floats:
        """Each speaker counts once, however many turns they took."""
        return 1 / sum_by(self.speakers, None)[self.speakers]

    def trust(self, sides: Integers) -> Floats:
        """How far each unit's prediction follows the tool, from 0 to 1: the slope of codes on scores.

        That slope leaves the least sampling error. It is taken within `sides`, on the totals of what was
        drawn together, and for each group from the other groups.
        """
        coded, weight = ~np.isnan(self.human), self.weight * self.part
        is_whole = sum_by(self.sessions, ~coded)[self.sessions] == 0
        draws = codes_of(np.where(is_whole, self.sessions, self.sessions.max() + 1 + np.arange(len(coded))))
        # What two sides of one session share drops out of their difference.
        sign = 1 - 2 * sides if sides.max() == 1 else 1
        scale = sign * weight * np.sqrt(np.where(coded, 1 - self.probability, 0))

        def totals(values: Floats) -> Floats:
            means = divide(sum_by(sides, weight * values), sum_by(sides, weight))
            return sum_by(draws, np.where(coded, scale * (values - means[sides]), 0))

        human, tool = totals(np.nan_to_num(self.human)), totals(self.tool)
        group = self.groups[np.unique(draws, return_index=True)[1]]
        shared, spread = (sum_by(group, tool * other) for other in (human, tool))
        slope = divide(shared.sum() - shared, spread.sum() - spread)
        return np.nan_to_num(slope, nan=1.0).clip(0, 1)[self.groups]


class Sampled(NamedTuple):
    """An entry per speaker. `error` is the coders' value less the `predicted` one, times `weight`.

    `missed` is the coders' value less the tool's own. `unseen` measures how much one coded unit stands for.
    """

    predicted: Floats
    error: Floats
    weight: Floats
    missed: Floats
    unseen: Floats
    groups: Integers

    @classmethod
    def of(cls, units: Coded, sides: Integers | None = None) -> Self:
        """`sides` numbers the subgroups that are to be compared."""
        trust = units.trust(np.zeros_like(units.groups) if sides is None else sides)
        predicted = trust * units.tool + (1 - trust) * units.tool.mean()
        weight, part = units.weight, units.part
        error, missed = (np.nan_to_num(units.human - values) for values in (predicted, units.tool))
        values = predicted, weight * error, weight, missed, weight * (weight - 1) * part
        first = np.unique(units.speakers, return_index=True)[1]
        return cls._make([*(sum_by(units.speakers, part * v) for v in values), units.groups[first]])

    def take(self, chosen: Flags) -> Self:
        return type(self)(*(values[chosen] for values in self))  # type: ignore[arg-type]

    def features(self, among: Flags) -> list[Floats]:
        return [among.astype(float), among * self.predicted, among * self.weight, among * self.error]

    def one_error(self, among: Flags) -> float:
        """How far an error of 1 in one more coded unit would move their mean. In a census, not at all."""
        return float(self.unseen[among].sum() / self.weight[among].sum() ** 2)

    def coded_groups(self, *sides: Flags) -> float:
        return min(effective_groups(self.groups[side], self.weight[side]) for side in sides)


def corrected_mean(sample: Sampled, bounds: Bounds = SHARE) -> Estimate:
    everyone = np.ones(len(sample.groups), dtype=bool)
    sums = resample_sums(sample.features(everyone), groups=sample.groups)
    groups = sample.coded_groups(everyone)
    figure = resting_on(sums.estimate(_mean, reason="none of these units was coded"), groups, "coded groups")
    if figure.estimate is None or figure.se is None:
        return figure
    if not bounds.transforms(figure.estimate):
        bounds = UNBOUNDED
    figure = replace(figure, ci=bounds.around(figure.estimate, figure.se * t_quantile(groups)))
    for side in (-1, 1):
        erring = side * sample.missed > 0
        if len(set(sample.groups[erring])) < FEW_ERRORS:
            size = max(1, root_mean_square(sample.missed))
            figure = allowing_one_more(figure, side * size * sample.one_error(everyone), groups=groups)
    return with_spread(figure)


def corrected_difference(sample: Sampled, in_first: Flags) -> Estimate:
    """The corrected mean of the units flagged `in_first`, less that of the others."""
    sums = resample_sums([*sample.features(in_first), *sample.features(~in_first)], groups=sample.groups)
    figure = sums.estimate(lambda s: _mean(s[:4]) - _mean(s[4:]), reason=NO_CODED_SIDE)
    if figure.se is not None and not sample.missed.any():
        figure = unproven(figure, sample.one_error(in_first) + sample.one_error(~in_first))
    return resting_on(with_spread(figure), sample.coded_groups(in_first, ~in_first), EACH_SIDE)


def corrected_g(sample: Sampled, in_first: Flags) -> Estimate:
    """That difference in pooled standard deviations of the codes. Each speaker must be one unit."""
    human = sample.predicted + np.nan_to_num(divide(sample.error, sample.weight))
    features: list[Floats] = []
    for side in (in_first, ~in_first):
        features += [*sample.features(side), *(side * sample.weight * human**power for power in (1, 2))]
    freedom = np.count_nonzero(sample.weight) - 2

    def standardised(s: Floats) -> Floats:
        within: Floats = np.add(*(side[5] - side[4] ** 2 / side[2] for side in (s[:6], s[6:])))
        variance = divide(within.round(9), s[2] + s[8]) * divide(freedom + 2, freedom)
        return divide((_mean(s[:4]) - _mean(s[6:])) * small_sample_factor(freedom), np.sqrt(variance))

    plain = corrected_difference(sample, in_first)
    if plain.estimate is None:
        return plain
    g = resample_sums(features, groups=sample.groups).estimate(
        standardised, reason="codes do not vary within the two sides", never_exact=True
    )
    return resting_on(no_surer_than(g, plain), sample.coded_groups(in_first, ~in_first), EACH_SIDE)


def unproven(figure: Estimate, one_error: float) -> Estimate:
    """A sample that shows no error does not prove that there is none among the units left uncoded.

    None in n leaves up to 3.7 in n, which is about two standard errors of 2 in n.
    """
    return replace(figure, se=math.hypot(figure.se or 0, 2 * one_error))


def _mean(sums: Floats) -> Floats:
    return divide(sums[1], sums[0]) + divide(sums[3], sums[2])
