"""Krippendorff's alpha at four levels, on any design, in memory linear in the number of ratings.

With n pairable ratings, alpha = 1 - (n - 1) * observed / expected. `observed` adds the distance of
each ordered pair within a unit, over the unit's ratings less one; `expected` adds that of every
ordered pair in the sample. Each level has its own way to those three sums.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import Literal, get_args

import numpy as np

from reliability.arrays import ROUNDING, Floats, Integers, divide, midranks, standardised, sum_by
from reliability.bounds import agreement_bounds
from reliability.estimate import Estimate
from reliability.ranks import centred_ranks, rank_pull
from reliability.ratings import NO_PAIRS, Ratings
from reliability.resampling import JACKKNIFE, Interval, Replicates, resample, resample_sums

Level = Literal["nominal", "ordinal", "interval", "ratio"]
LEVELS: tuple[Level, ...] = get_args(Level)

NO_VARIATION = "the ratings that can be paired are all the same, so agreement cannot be told from chance"
ONE_UNIT = "no interval: one unit says nothing about reliability"
#: Up to this many distinct values, each unit is reduced to how often it got each.
FEW_VALUES = 12


def alpha(ratings: Ratings, level: Level = "ordinal", *, interval: Interval = JACKKNIFE) -> Estimate:
    """Alpha over the units that have two or more ratings."""
    paired = ratings.pairable()
    if not paired.units:
        return Estimate.undefined(NO_PAIRS)
    values, order = np.unique(paired.value, return_inverse=True)
    if len(values) < 2:
        return Estimate.undefined(NO_VARIATION)
    if level == "ratio" and values[0] < 0:
        return Estimate.undefined("a ratio scale has no negative values")
    sums = _disagreements(paired, level, values, order, interval)
    per_unit = float(paired.counts.mean())
    expected = sums.value(lambda s: s[2] / (s[0] * (s[0] - 1)))
    coefficient = sums.estimate(
        alpha_of,
        reason=NO_VARIATION,
        bounds=agreement_bounds(per_unit, sums.value(alpha_of)),
        slip=2 / per_unit * _smallest_distance(paired, level, values, order) / expected if expected else None,
        never_exact=True,
    )
    return replace(coefficient, reason=ONE_UNIT) if paired.units == 1 else coefficient


def ratio_distance(a: Floats, b: Floats) -> Floats:
    """`((a - b) / (a + b))²`, and 0 when both are 0."""
    relative: Floats = (a - b) / np.where(a + b > 0, a + b, 1.0)
    return relative * relative


def alpha_of(sums: Floats) -> Floats:
    """From the number of ratings, the observed sum and the expected sum."""
    size, observed, expected = sums
    return 1 - divide((size - 1) * observed / size**2, expected / size**2)


def _disagreements(
    paired: Ratings, level: Level, values: Floats, order: Integers, interval: Interval
) -> Replicates:
    """The number of ratings, and the observed and expected sums, in every replicate."""
    if level == "interval":
        return _interval(paired, interval)
    if len(values) <= FEW_VALUES:
        return _from_counts(paired, level, values, order, interval)
    if level == "ratio":
        return _ratio(paired, values, order, interval)
    return (_nominal if level == "nominal" else _ordinal)(paired, order, interval)


def _reduced(sums: Replicates, reduce: Callable[[Floats], list[Floats]]) -> Replicates:
    with np.errstate(all="ignore"):
        return replace(sums, summaries=np.array(reduce(sums.summaries)))


def squared_disagreement(paired: Ratings, value: Floats) -> Floats:
    """Each unit's share of the observed sum, when distance is the squared difference of `value`."""
    deviation = value - (paired.total(value) / paired.counts)[paired.unit]
    return 2 * paired.counts * paired.total(deviation**2) / (paired.counts - 1)


def _interval(paired: Ratings, interval: Interval) -> Replicates:
    (value,) = standardised(paired.value)
    within = squared_disagreement(paired, value)
    features = [paired.counts, within, paired.total(value), paired.total(value**2)]
    return _reduced(resample_sums(features, **paired.design(interval)), interval_sums)


def interval_sums(totals: Floats) -> list[Floats]:
    """Alpha's three sums, from the totals of ratings, disagreement, values and squared values."""
    size, observed, values, squares = totals
    return [size, observed, 2 * (size * squares - values**2)]


def _from_counts(
    paired: Ratings, level: Level, values: Floats, order: Integers, interval: Interval
) -> Replicates:
    sums = resample_sums(count_features(paired.tally(order, len(values))), **paired.design(interval))
    return _reduced(sums, lambda totals: count_sums(totals, level, values))


def count_features(counts: Floats) -> Iterator[Floats]:
    """From a row a value and a column a unit: the pairable counts, then each coincidence of two values."""
    others = counts.sum(axis=0) - 1
    yield from (row * (others > 0) for row in counts)
    for c, k in combinations(range(len(counts)), 2):
        yield counts[c] * counts[k] / np.maximum(others, 1)


def count_sums(totals: Floats, level: Level, values: Floats) -> list[Floats]:
    """Alpha's three sums, from the totals of `count_features`. Mid-ranks follow each replicate's counts."""
    margins, coincidences = totals[: len(values)], totals[len(values) :]
    size = margins.sum(axis=0)
    ranks = midranks(margins) / size
    observed, expected = np.zeros((2, totals.shape[1]))
    for together, (c, k) in zip(coincidences, combinations(range(len(values)), 2), strict=True):
        fixed = ratio_distance(values[c], values[k]) if level == "ratio" else 1.0
        distance = (ranks[k] - ranks[c]) ** 2 if level == "ordinal" else fixed
        observed += 2 * together * distance
        expected += 2 * margins[c] * margins[k] * distance
    return [size, observed, expected]


def matching_others(paired: Ratings, order: Integers) -> Floats:
    """For each rating, how many other ratings of its unit have the same value."""
    _, cell, copies = np.unique(
        paired.unit * (order.max() + 1) + order, return_inverse=True, return_counts=True
    )
    return (copies[cell] - 1).astype(float)


def _nominal(paired: Ratings, order: Integers, interval: Interval) -> Replicates:
    within = paired.counts - paired.total(matching_others(paired, order)) / (paired.counts - 1)

    def sums(weights: Floats) -> list[float]:
        margins = sum_by(order, weights[paired.unit])
        return [margins.sum(), (weights * within).sum(), margins.sum() ** 2 - (margins**2).sum()]

    def slopes(weights: Floats) -> list[Floats]:
        margins = sum_by(order, weights[paired.unit])
        return [paired.counts, within, 2 * paired.total(margins.sum() - margins[order])]

    return resample(sums, paired.units, slopes, **paired.design(interval))


def _ordinal(paired: Ratings, order: Integers, interval: Interval) -> Replicates:
    """Ordinal alpha is interval alpha on mid-ranks, here as shares of the sample."""

    def sums(weights: Floats) -> list[float]:
        each = weights[paired.unit]
        ranks = centred_ranks(order, each)
        observed = (weights * squared_disagreement(paired, ranks)).sum()
        return [each.sum(), observed, 2 * each.sum() * (each * ranks**2).sum()]

    def slopes(weights: Floats) -> list[Floats]:
        # Alpha does not depend on the unit of the ranks, so these hold their divisor fixed.
        each, counts = weights[paired.unit], paired.counts[paired.unit]
        size, ranks = each.sum(), centred_ranks(order, each)
        deviation = ranks - paired.total(ranks)[paired.unit] / counts
        moved = rank_pull(order, 4 * each * counts / (counts - 1) * deviation) / size
        spread = (each * ranks**2).sum() + size * ranks**2 + 2 * rank_pull(order, each * ranks)
        return [
            paired.counts,
            squared_disagreement(paired, ranks) + paired.total(moved),
            2 * paired.total(spread),
        ]

    return resample(sums, paired.units, slopes, **paired.design(interval))


def _ratio(paired: Ratings, values: Floats, order: Integers, interval: Interval) -> Replicates:
    within = np.zeros(paired.units)
    for first, second in paired.pairs():
        distance = ratio_distance(paired.value[first], paired.value[second])
        within += sum_by(paired.unit[first], 2 * distance, paired.units)

    def features() -> Iterator[Floats]:
        yield from (paired.counts, within / (paired.counts - 1))
        yield from (paired.total(feature[order]) for feature in _ratio_features(values))

    sums = resample_sums(features(), **paired.design(interval))
    return _reduced(sums, lambda s: [s[0], s[1], s[0] ** 2 - np.einsum("kr,kr->r", s[2:], s[2:])])


def _ratio_features(values: Floats) -> Iterator[Floats]:
    """Features whose inner product is 1 less the ratio distance, which spares a table of all pairs.

    That is 4ab/(a+b)², the integral of 4·(at·exp(-at))·(bt·exp(-bt)) over log t. On this smooth
    integrand the trapezoid rule is exact to about 1e-14.
    """
    step, positive = 0.25, values[values > 0]
    yield (values == 0).astype(float)
    for log_t in np.arange(np.log(1e-7 / 2) - np.log(positive[-1]), np.log(20) - np.log(positive[0]), step):
        scaled = values * np.exp(log_t)
        yield 2 * np.sqrt(step) * scaled * np.exp(-scaled)


def _smallest_distance(paired: Ratings, level: Level, values: Floats, order: Integers) -> float:
    """The least disagreement that the observed values allow, in the units of `_disagreements`."""
    if level == "nominal":
        return 1.0
    if level == "ratio":
        return float(ratio_distance(values[:-1], values[1:]).min())
    if level == "interval":
        places = np.unique(standardised(paired.value)[0])
    else:
        margins = sum_by(order, paired.weights[paired.unit])
        places = midranks(margins) / margins.sum()
    return max(float(np.diff(places).min()) ** 2, ROUNDING)
