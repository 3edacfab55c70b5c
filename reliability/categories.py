"""Agreement on one category at a time: between coders, and between a yes/no scorer and coders."""

from typing import NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike

from reliability.arrays import columns
from reliability.estimate import Estimate
from reliability.rare_events import share_of_events
from reliability.ratings import NO_PAIRS, Ratings
from reliability.resampling import Design, Interval

CURVE_POINTS = 100


class SpecificAgreement(NamedTuple):
    """When one coder says yes, how often another does; and the same for no (Cicchetti and Feinstein 1990)."""

    positive_agreement: Estimate
    negative_agreement: Estimate


def specific_agreement(answers: Ratings, *, interval: Interval) -> SpecificAgreement:
    """Each rating is 1 for yes or 0 for no."""
    paired = answers.pairable()
    if not paired.units:
        return SpecificAgreement(*[Estimate.undefined(NO_PAIRS)] * 2)
    yes = paired.total(paired.value)
    return SpecificAgreement(
        *(
            share_of_events(
                said * (said - 1) / (paired.counts - 1),
                said,
                f"no coder said {word}",
                paired.design(interval),
            )
            for said, word in ((yes, "yes"), (paired.counts - yes, "no"))
        )
    )


def detection(said: ArrayLike, coded: ArrayLike, **design: Unpack[Design]) -> dict[str, Estimate]:
    """A scorer's yes and no against the coders', with a row for each rating."""
    ours, theirs = columns(said, coded)
    both = ours * theirs
    return {
        "precision": share_of_events(both, ours, "the scorer never said yes", design),
        "recall": share_of_events(both, theirs, "no coder said yes", design),
        "f1": share_of_events(both, (ours + theirs) / 2, "neither the scorer nor a coder said yes", design),
    }


def precision_recall_curve(
    scores: ArrayLike, coded: ArrayLike, weights: ArrayLike
) -> tuple[tuple[float, float], ...]:
    """Recall and precision as the cut falls, with a row for each rating. At most about `CURVE_POINTS`."""
    from sklearn import metrics

    if not np.any(coded):
        return ()
    precision, recall, _ = metrics.precision_recall_curve(coded, scores, sample_weight=weights)
    # The last point is no cut's, and stands there only to reach the axis.
    recall, precision = recall[-2::-1], precision[-2::-1]
    shown = np.unique(np.searchsorted(recall, np.linspace(1e-9, 1 - 1e-9, CURVE_POINTS)))
    return tuple(zip(recall[shown].round(9).tolist(), precision[shown].round(9).tolist(), strict=True))
