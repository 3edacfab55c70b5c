"""Every statistic of agreement between coders, by name."""

from collections.abc import Sequence

import numpy as np

from reliability import icc, kappa
from reliability.alpha import LEVELS, alpha
from reliability.estimate import Estimate
from reliability.ratings import NO_PAIRS, Ratings
from reliability.resampling import JACKKNIFE, Interval

NAMES = (*(f"alpha_{level}" for level in LEVELS), *kappa.NAMES, *icc.NAMES)
#: Codes with more distinct values than this are measurements, whatever their type.
MOST_CATEGORIES = 128
NOMINAL = ("alpha_nominal", "percent_agreement", "cohen_kappa", "fleiss_kappa", "gwet_ac1")
NO_ORDER = "the categories have no order"
CONTINUOUS = "the codes are continuous, and this statistic needs categories"


def agreement(
    ratings: Ratings, categories: Sequence[float] | None, *, interval: Interval = JACKKNIFE
) -> dict[str, Estimate]:
    """`categories` is the whole scale in order, used or not, or None for continuous codes.

    Kappas, adjacent agreement and ordinal alpha go by position on that scale. Interval and ratio alpha
    and the intraclass correlations go by the codes themselves.
    """
    if not (ratings.counts > 1).any():
        return dict.fromkeys(NAMES, Estimate.undefined(NO_PAIRS))
    positions = ratings if categories is None else positions_on(ratings, categories)
    estimates = dict.fromkeys(NAMES, Estimate.undefined(CONTINUOUS)) | icc.icc_of_ratings(
        ratings, interval=interval
    )
    for level in LEVELS:
        estimates[f"alpha_{level}"] = alpha(
            positions if level == "ordinal" else ratings, level, interval=interval
        )
    if categories is not None:
        estimates |= kappa.pairwise_agreement(positions, interval=interval)
        estimates |= kappa.cohen_kappas(positions, interval=interval)
        estimates |= kappa.pooled_kappas(positions, len(categories), interval=interval)
    return estimates


def nominal_agreement(
    positions: Ratings, categories: int, *, interval: Interval = JACKKNIFE
) -> dict[str, Estimate]:
    """Only what does not depend on how the categories are numbered."""
    estimates = agreement(positions, range(categories), interval=interval)
    return {
        name: value if name in NOMINAL else Estimate.undefined(NO_ORDER) for name, value in estimates.items()
    }


def positions_on(ratings: Ratings, categories: Sequence[float]) -> Ratings:
    """The ratings as positions on the scale, from 0."""
    scale = np.asarray(categories, dtype=float)
    if not np.isin(ratings.value, scale).all():
        raise ValueError("Some ratings are not among the categories.")
    order = np.argsort(scale)
    return ratings.with_values(order[np.searchsorted(scale[order], ratings.value)].astype(float))
