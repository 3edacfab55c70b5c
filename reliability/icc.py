"""The six intraclass correlations of Shrout and Fleiss (1979), not truncated at zero."""

from collections.abc import Callable
from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from reliability.arrays import Floats, divide, standardised
from reliability.bounds import Bounds, agreement_bounds
from reliability.estimate import Estimate
from reliability.ratings import Ratings
from reliability.resampling import Design, Interval, Replicates, resample_sums

NAMES = ("icc_1_1", "icc_2_1", "icc_3_1", "icc_1_k", "icc_2_k", "icc_3_k")
FEWEST_COMPLETE_UNITS = 5
NOT_CROSSED = f"fewer than {FEWEST_COMPLETE_UNITS} units were rated by every coder; use the one-way forms"
ABOVE_ONE = "no interval: it exceeds 1 only because its denominator is negative, and shows no reliability"


class _MeanSquares(NamedTuple):
    units: Floats
    within: Floats
    residual: Floats
    #: The variance between coders' means, beyond what the residual explains.
    coder_variance: Floats


def icc(table: ArrayLike, **design: Unpack[Design]) -> dict[str, Estimate]:
    """All six, from a complete table with a row a unit and a column a coder.

    Model 1 lets each unit have other coders, model 2 measures absolute agreement and model 3
    consistency. `_1` is the reliability of one coder, and `_k` that of the mean of them all.
    """
    given = np.asarray(table, dtype=float)
    if given.ndim != 2 or not np.isfinite(given).all():
        raise ValueError("Expected a table of units by coders with no gaps.")
    if min(given.shape) < 2:
        return dict.fromkeys(NAMES, Estimate.undefined("it takes two units rated by the same two coders"))
    (values,) = standardised(given)
    coders = values.shape[1]
    features = [np.ones(len(values)), (values**2).sum(axis=1), values.sum(axis=1) ** 2, *values.T]
    sums = resample_sums(features, **design)
    slip = sums.value(lambda s: divide(_smallest_step(values) ** 2, _mean_squares(s).units))
    estimates = {}
    for name in NAMES:
        single = name.endswith("_1")
        statistic = _statistic(int(name[4]), coders if single else 1)
        estimates[name] = _estimate(
            sums, statistic, coders if single else None, slip if single else slip / coders
        )
    return estimates


def complete_units(ratings: Ratings) -> Ratings | None:
    """The units that every coder rated, or None when too few are left to stand for the sample."""
    complete = ratings.counts == len(ratings.coders)
    enough = complete.sum() >= min(FEWEST_COMPLETE_UNITS, np.count_nonzero(ratings.counts))
    return ratings.keep_units(complete) if enough else None


def icc_of_ratings(ratings: Ratings, *, interval: Interval) -> dict[str, Estimate]:
    """All six on the complete units. Where coders rotate, only the one-way forms, on all pairable units."""
    complete = complete_units(ratings)
    if complete is not None:
        return icc(complete.table(), **complete.design(interval))
    return dict.fromkeys(NAMES, Estimate.undefined(NOT_CROSSED)) | _one_way(ratings.pairable(), interval)


def _one_way(paired: Ratings, interval: Interval) -> dict[str, Estimate]:
    """The analysis of variance for unequal numbers of ratings, with their usual effective number."""
    (value,) = standardised(paired.value)
    counts, totals = paired.counts, paired.total(value)
    features = [np.ones(paired.units), counts, counts**2, totals, totals**2 / counts, paired.total(value**2)]
    sums = resample_sums(features, **paired.design(interval))

    def between(s: Floats) -> Floats:
        return divide(s[4] - s[3] ** 2 / s[1], s[0] - 1)

    def within(s: Floats) -> Floats:
        return divide(s[5] - s[4], s[1] - s[0])

    def single(s: Floats) -> Floats:
        effective = divide(s[1] - s[2] / s[1], s[0] - 1)
        return divide(between(s) - within(s), between(s) + (effective - 1) * within(s))

    per_unit, slip = float(counts.mean()), float(divide(_smallest_step(value) ** 2, sums.value(between)))
    return {
        "icc_1_1": _estimate(sums, single, per_unit, slip),
        "icc_1_k": _estimate(sums, lambda s: 1 - divide(within(s), between(s)), None, slip / per_unit),
    }


def _smallest_step(values: Floats) -> float:
    return float(np.diff(np.unique(values)).min(initial=2.0))


def _estimate(
    sums: Replicates, statistic: Callable[[Floats], Floats], coders: float | None, slip: float
) -> Estimate:
    """`coders` is None for the reliability of a mean, which has no lower bound."""
    coefficient = sums.estimate(
        statistic,
        reason="the units' mean ratings do not vary enough to form this ratio",
        bounds=Bounds(upper=1.0) if coders is None else agreement_bounds(coders, sums.value(statistic)),
        slip=slip,
        never_exact=True,
    )
    return (
        Estimate(coefficient.estimate, reason=ABOVE_ONE)
        if (coefficient.estimate or 0) > 1 + 1e-9
        else coefficient
    )


def _statistic(model: int, share_of_mean: int) -> Callable[[Floats], Floats]:
    """`share_of_mean` is the number of coders for the reliability of one, and 1 for that of their mean."""

    def statistic(sums: Floats) -> Floats:
        squares = _mean_squares(sums)
        error = squares.within if model == 1 else squares.residual
        coders = share_of_mean * squares.coder_variance if model == 2 else 0.0
        total = squares.units + (share_of_mean - 1) * error + coders
        # With units that hardly differ, the total of ICC(2,k) can be negative. The formula still holds.
        return divide((squares.units - error) * np.sign(total), np.abs(total))

    return statistic


def _mean_squares(sums: Floats) -> _MeanSquares:
    units, squares, squared_rows, by_coder = sums[0], sums[1], sums[2], sums[3:]
    coders = len(by_coder)
    correction = by_coder.sum(axis=0) ** 2 / (units * coders)
    between_coders = (by_coder**2).sum(axis=0) / units - correction
    within = squares - squared_rows / coders
    residual = divide(within - between_coders, (units - 1) * (coders - 1))
    return _MeanSquares(
        units=divide(squared_rows / coders - correction, units - 1),
        within=within / (units * (coders - 1)),
        residual=residual,
        coder_variance=(between_coders / (coders - 1) - residual) / units,
    )
