"""Each coder against the others: severity, closeness, and alpha without them."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from reliability.alpha import alpha_of, count_features, count_sums, interval_sums, matching_others
from reliability.arrays import Floats, Integers, codes_of, divide, standardised, sum_by
from reliability.association import ALL_THE_SAME, MOMENTS, Moments
from reliability.averages import mean
from reliability.bounds import CORRELATION
from reliability.estimate import Estimate
from reliability.ratings import NO_PAIRS, Ratings
from reliability.resampling import NO_INTERVAL, Interval, Replicates, resample_sums

#: With fewer shared units than this, a coder's figures are given without intervals.
FEWEST_UNITS = 10
#: In a larger panel, the agreement among the others rests on so many units that it is taken as known.
SMALL_PANEL = 30
NO_OTHER_PAIR = "no two other coders share a unit whose codes vary"


class CoderFigures(NamedTuple):
    """On the `units` that the coder shares with others, which lie in `groups` groups.

    `severity` is the coder's code less the mean of the others'. `qwk` and `exact` compare the coder with
    one other coder. `qwk_gap` is that QWK less the QWK of the pairs that the coder is not in.
    """

    units: int
    groups: int
    severity: Estimate
    exact: float
    qwk: Estimate
    qwk_gap: Estimate


def coder_figures(ratings: Ratings, *, interval: Interval) -> dict[int, CoderFigures]:
    """For each coder who shares a unit with another."""
    paired = ratings.pairable()
    if not paired.units:
        return {}
    weights = paired.weights[paired.unit] / paired.weights.mean()
    own = _pair_features(paired) * weights
    # A coder's pairs count once from each side, and both must go to leave the pairs of the others.
    involved = own + own[[0, 2, 1, 4, 3, 5]]
    by_unit = np.array([paired.total(feature) for feature in own])
    everything = by_unit.sum(axis=1, keepdims=True)
    gap = (paired.value - paired.others_mean) * weights
    equal = matching_others(paired, codes_of(paired.value)) / (paired.counts[paired.unit] - 1) * weights
    coders, by_coder = paired.rows_by_coder(), {}
    for coder, rows in coders.items():
        units = paired.unit[rows]
        method = interval if len(rows) >= FEWEST_UNITS else NO_INTERVAL
        features = np.vstack([own[:, rows], gap[rows], involved[:, rows]])
        sums = resample_sums(features, groups=paired.groups[units], interval=method)
        if len(coders) <= SMALL_PANEL:
            qwk_gap = _gap_on_all_units(paired, units, own[:, rows], by_unit, involved[:, rows], method)
        else:
            qwk_gap = _gap_from_known(sums, everything - sums.summaries[-MOMENTS:, :1])
        by_coder[coder] = CoderFigures(
            units=len(rows),
            groups=sums.groups,
            severity=sums.estimate(lambda s: divide(s[MOMENTS], s[0]), reason=NO_PAIRS),
            exact=float(equal[rows].sum() / weights[rows].sum()),
            qwk=sums.estimate(lambda s: Moments.of(s).qwk, reason=ALL_THE_SAME, bounds=CORRELATION),
            qwk_gap=qwk_gap,
        )
    return by_coder


def alpha_without_each(ratings: Ratings, level: Literal["nominal", "ordinal", "interval"]) -> Floats:
    """Alpha without each coder in turn, by coder number. NaN where it is undefined.

    Dropping a coder changes only the units that they rated, so this is the totals less each coder's
    changes. Nominal and ordinal alpha are for codes with few distinct values.
    """
    paired = ratings.pairable()
    size = int(ratings.coder.max(initial=-1)) + 1
    if not paired.units:
        return np.full(size, np.nan)
    weights = paired.weights * paired.counts.sum() / (paired.weights * paired.counts).sum()
    values, order = np.unique(paired.value, return_inverse=True)
    if level != "interval":
        own = np.equal.outer(np.arange(len(values)), order).astype(float)
    else:
        (value,) = standardised(paired.value)
        own = np.array([np.ones(len(value)), value, value**2])
    features_of = count_features if level != "interval" else _interval_features
    whole = np.array([paired.total(row) for row in own])
    totals = np.array(
        [
            (before * weights).sum()
            - sum_by(paired.coder, (before[paired.unit] - after) * weights[paired.unit], size)
            for before, after in zip(
                features_of(whole), features_of(whole[:, paired.unit] - own), strict=True
            )
        ]
    )
    with np.errstate(all="ignore"):
        sums = np.array(count_sums(totals, level, values) if level != "interval" else interval_sums(totals))
        return np.where(sums[0] > 1e-6, alpha_of(sums), np.nan)


def _interval_features(moments: Floats) -> Iterator[Floats]:
    count, total, squares = moments * (moments[0] > 1)
    yield from (count, 2 * (count * squares - total**2) / np.maximum(count - 1, 1), total, squares)


def _pair_features(paired: Ratings) -> Floats:
    """The moment features of each rating against one other rating of its unit, drawn at random."""
    (code,) = standardised(paired.value)
    other, other_square = paired.with_values(code).others_mean, paired.with_values(code**2).others_mean
    return np.array([np.ones(len(code)), code, other, code**2, other_square, code * other])


def _gap_on_all_units(
    paired: Ratings, units: Integers, own: Floats, by_unit: Floats, involved: Floats, interval: Interval
) -> Estimate:
    features = np.vstack([np.zeros_like(by_unit), by_unit])
    features[:MOMENTS, units] = own
    # A unit rated twice leaves no other pair, and must leave no rounding either.
    features[MOMENTS:, units] = (by_unit[:, units] - involved) * (paired.counts[units] > 2)
    sums = resample_sums(features, groups=paired.groups, interval=interval)
    return sums.estimate(lambda s: Moments.of(s).qwk - Moments.of(s[MOMENTS:]).qwk, reason=NO_OTHER_PAIR)


def _gap_from_known(sums: Replicates, others: Floats) -> Estimate:
    known = Moments.of(others).qwk if others[0, 0] > 1e-6 else np.nan
    return sums.estimate(lambda s: Moments.of(s).qwk - known, reason=NO_OTHER_PAIR)


def matching_gaps(ratings: Ratings, *, interval: Interval) -> dict[int, Estimate]:
    """How often each coder gives another's code, less how often those others match, on the same units."""
    threes = ratings.keep_units(ratings.counts > 2)
    if not threes.units:
        return {}
    own, others = matching_others(threes, threes.value.astype(np.intp)), threes.counts[threes.unit] - 1
    gap = own / others - (threes.total(own)[threes.unit] - 2 * own) / (others * (others - 1))
    groups, weights = threes.groups[threes.unit], threes.weights[threes.unit]
    return {
        coder: mean(gap[rows], groups=groups[rows], weights=weights[rows], interval=interval)
        for coder, rows in threes.rows_by_coder().items()
        if len(rows) >= FEWEST_UNITS
    }
