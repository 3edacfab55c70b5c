"""Statistics of ranks: Spearman's correlation and the area under the ROC curve.

Ranks are recomputed in every replicate. Ties take mid-ranks, and a weight counts as that many copies.
"""

from collections.abc import Iterator, Sequence
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from reliability.arrays import Floats, Integers, codes_of, columns, divide, midranks, sum_above, sum_by
from reliability.association import NO_VARIATION
from reliability.bounds import CORRELATION, SHARE
from reliability.estimate import Estimate
from reliability.rare_events import on_varying_groups
from reliability.resampling import Design, Replicates, resample

ONE_CLASS = "it takes both positive and negative cases"


def spearman(a: ArrayLike, b: ArrayLike, **design: Unpack[Design]) -> Estimate:
    """Spearman's rank correlation."""
    correlations = on_varying_groups(_rank_correlations([a, b], [(0, 1)], design), a, b, design)
    return correlations.estimate(lambda r: r[0], reason=NO_VARIATION, bounds=CORRELATION)


def spearman_difference(
    new: ArrayLike, old: ArrayLike, codes: ArrayLike, **design: Unpack[Design]
) -> Estimate:
    """Spearman's correlation of `new` with the codes, less that of `old`, on the same rows."""
    correlations = _rank_correlations([new, old, codes], [(0, 2), (1, 2)], design)
    return correlations.estimate(lambda r: r[0] - r[1], reason=NO_VARIATION)


def partial_spearman(a: ArrayLike, b: ArrayLike, control: ArrayLike, **design: Unpack[Design]) -> Estimate:
    """The correlation of the ranks of `a` and `b` once the ranks of `control` are regressed out of both."""
    if np.unique(np.asarray(control)).size < 2:
        return spearman(a, b, **design)
    correlations = _rank_correlations([a, b, control], [(0, 1), (0, 2), (1, 2)], design)
    return on_varying_groups(correlations, a, b, design).estimate(
        lambda r: (r[0] - r[1] * r[2]) * np.sqrt(divide(1.0, (1 - r[1] ** 2) * (1 - r[2] ** 2))),
        reason="one of the two sets of scores does not vary apart from the control",
        bounds=CORRELATION,
    )


def auc(scores: ArrayLike, positive: ArrayLike, **design: Unpack[Design]) -> Estimate:
    """The chance that a positive row outscores a negative one. A tie counts half."""
    return _areas([scores], positive, design).estimate(lambda a: a[0], reason=ONE_CLASS, bounds=SHARE)


def auc_difference(new: ArrayLike, old: ArrayLike, positive: ArrayLike, **design: Unpack[Design]) -> Estimate:
    """The AUC of `new` less that of `old`, on the same rows."""
    return _areas([new, old], positive, design).estimate(lambda a: a[0] - a[1], reason=ONE_CLASS)


def centred_ranks(order: Integers, weights: Floats) -> Floats:
    """Each row's mid-rank as a share of the whole, from -0.5 to 0.5. `order` numbers the distinct values."""
    counts = sum_by(order, weights)
    ranks: Floats = (midranks(counts) / counts.sum() - 0.5)[order]
    return ranks


def rank_pull(order: Integers, weighted: Floats) -> Floats:
    """How `sum(weighted * rank)` changes as each row gains weight and so pushes the rows above it up."""
    return sum_above(sum_by(order, weighted))[order]


def _rank_correlations(
    arrays: Sequence[ArrayLike], pairs: Sequence[tuple[int, int]], design: Design
) -> Replicates:
    orders = [codes_of(column) for column in columns(*arrays)]

    def correlations(weights: Floats) -> list[Floats]:
        shares = weights / weights.sum()
        ranks = [centred_ranks(order, weights) for order in orders]
        scales = [np.sqrt(divide(1.0, (shares * r * r).sum())) for r in ranks]
        return [(shares * ranks[i] * ranks[j]).sum() * scales[i] * scales[j] for i, j in pairs]

    def slopes(weights: Floats) -> Iterator[Floats]:
        shares = weights / weights.sum()
        ranks = [centred_ranks(order, weights) for order in orders]

        def product(i: int, j: int) -> tuple[float, Floats]:
            pulls = rank_pull(orders[i], shares * ranks[j]) + rank_pull(orders[j], shares * ranks[i])
            return (shares * ranks[i] * ranks[j]).sum(), (ranks[i] * ranks[j] + pulls) / weights.sum()

        for i, j in pairs:
            (both, d_both), (first, d_first), (second, d_second) = product(i, j), product(i, i), product(j, j)
            yield (d_both - both * (d_first / first + d_second / second) / 2) / np.sqrt(first * second)

    return resample(correlations, len(orders[0]), slopes, **design)


def _areas(scorers: Sequence[ArrayLike], positive: ArrayLike, design: Design) -> Replicates:
    *scores, flags = columns(*scorers, positive)
    orders, hit = [codes_of(column) for column in scores], flags != 0

    def areas(weights: Floats) -> list[Floats]:
        yes, no = weights * hit, weights * ~hit
        return [divide((yes * midranks(sum_by(o, no))[o]).sum(), yes.sum() * no.sum()) for o in orders]

    def slopes(weights: Floats) -> Iterator[Floats]:
        yes, no = weights * hit, weights * ~hit
        for order, area in zip(orders, areas(weights), strict=True):
            beats = midranks(sum_by(order, no))[order] / no.sum()
            beaten = rank_pull(order, yes) / yes.sum()
            yield np.where(hit, (beats - area) / yes.sum(), (beaten - area) / no.sum())

    return resample(areas, len(hit), slopes, **design)
