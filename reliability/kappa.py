"""Agreement on categories: exact and adjacent agreement, Cohen's and Fleiss' kappa, Gwet's AC1 and AC2.

Here a rating's value is its position on the declared scale, from 0, so a category that nobody
used keeps its distance.
"""

from collections.abc import Callable

import numpy as np

from reliability.alpha import matching_others, squared_disagreement
from reliability.arrays import Floats, Integers, divide
from reliability.bounds import SHARE, agreement_bounds
from reliability.estimate import Estimate
from reliability.ratings import Ratings
from reliability.resampling import Interval, Replicates, resample_sums

COHEN_NAMES = ("cohen_kappa", "cohen_kappa_linear", "cohen_kappa_quadratic")
NAMES = (
    "percent_agreement",
    "adjacent_agreement",
    *COHEN_NAMES,
    "fleiss_kappa",
    "gwet_ac1",
    "gwet_ac2_quadratic",
)
ONE_CATEGORY = "every rating is in the same category, so agreement cannot be told from chance"
NO_SCALE = "the scale has only one category; declare the whole scale"


def pairwise_agreement(positions: Ratings, *, interval: Interval) -> dict[str, Estimate]:
    """The share of a unit's pairs that are equal, or at most one step apart, averaged over units."""
    paired = positions.pairable()
    features = [np.ones(paired.units), _share_equal(paired), _share_adjacent(paired)]
    sums = resample_sums(features, **paired.design(interval))
    reason = "no unit has two ratings"
    return {
        "percent_agreement": sums.estimate(
            lambda s: divide(s[1], s[0]), reason=reason, bounds=SHARE, slip=1.0, never_exact=True
        ),
        "adjacent_agreement": sums.estimate(
            lambda s: divide(s[2], s[0]), reason=reason, bounds=SHARE, slip=1.0, never_exact=True
        ),
    }


def pooled_kappas(positions: Ratings, categories: int, *, interval: Interval) -> dict[str, Estimate]:
    """Fleiss' kappa in Gwet's form for gaps, AC1 and AC2. Units rated once count towards the shares."""
    rated = positions.keep_units(positions.counts > 0)
    paired, pairable = rated.pairable(), rated.counts > 1
    unequal, squared = np.zeros((2, rated.units))
    unequal[pairable] = 1 - _share_equal(paired)
    squared[pairable] = squared_disagreement(paired, paired.value) / paired.counts
    shares = (rated.total(rated.value == used) / rated.counts for used in np.unique(rated.value))
    sums = resample_sums([pairable, unequal, squared, *shares], **rated.design(interval))
    steps, per_unit = max(categories - 1, 1), float(paired.counts.mean())

    def spread(s: Floats) -> Floats:
        """The chance that two ratings drawn at random differ."""
        return 1 - divide((s[3:] ** 2).sum(axis=0), s[3:].sum(axis=0) ** 2)

    def differ(s: Floats) -> Floats:
        return divide(s[1], s[0])

    # The quadratic weights 1 - (k - l)² / (q - 1)², added over all q² cells.
    total_weight = categories**2 * (1 - (categories**2 - 1) / (6 * steps**2))
    estimates = {"fleiss_kappa": _corrected(sums, differ, spread, per_unit)}
    if categories < 2:
        return estimates | dict.fromkeys(("gwet_ac1", "gwet_ac2_quadratic"), Estimate.undefined(NO_SCALE))
    return estimates | {
        "gwet_ac1": _corrected(sums, differ, lambda s: 1 - spread(s) / steps, per_unit),
        "gwet_ac2_quadratic": _corrected(
            sums,
            lambda s: divide(s[2], s[0]) / steps**2,
            lambda s: 1 - total_weight * spread(s) / (categories * steps),
            per_unit,
            smallest=1 / steps**2,
        ),
    }


def cohen_kappas(positions: Ratings, *, interval: Interval) -> dict[str, Estimate]:
    """Plain, linear and quadratic, for two coders, on the units that both rated."""
    if (coders := len(positions.coders)) != 2:
        reason = f"Cohen's kappa is for two coders, and there are {coders:,}"
        return dict.fromkeys(COHEN_NAMES, Estimate.undefined(reason))
    paired = positions.pairable()
    first, second = paired.value.reshape(-1, 2).T
    used, gap = np.unique(paired.value), np.abs(first - second)
    features = [
        gap > 0,
        gap,
        gap**2,
        *(first == value for value in used),
        *(second == value for value in used),
    ]
    sums = resample_sums(features, **paired.design(interval))
    apart = np.abs(used[:, None] - used)

    def kappa(row: int, distances: Floats) -> Estimate:
        def expected(s: Floats) -> Floats:
            mine, theirs = np.split(s[3:], 2)
            return divide(
                np.einsum("cr,cr->r", mine, np.einsum("ck,kr->cr", distances, theirs)), size(s) ** 2
            )

        return _corrected(sums, lambda s: divide(s[row], size(s)), expected, 2.0)

    def size(s: Floats) -> Floats:
        return divide(s[3:].sum(axis=0), 2.0)

    return dict(zip(COHEN_NAMES, map(kappa, range(3), (np.sign(apart), apart, apart**2)), strict=True))


def coincidences(positions: Ratings, categories: int) -> Floats:
    """How often each category met each other in a unit. Each rating of a pairable unit counts once."""
    paired = positions.pairable()
    counts = paired.tally(paired.value.astype(np.intp), categories)
    shared = counts * paired.weights / (paired.counts - 1)
    met: Floats = np.einsum("cu,ku->ck", shared, counts) - np.diag(shared.sum(axis=1))
    return met


def _corrected(
    sums: Replicates,
    observed: Callable[[Floats], Floats],
    expected: Callable[[Floats], Floats],
    per_unit: float,
    smallest: float = 1.0,
) -> Estimate:
    """1 less the observed disagreement over that expected by chance."""

    def statistic(s: Floats) -> Floats:
        return 1 - divide(observed(s), expected(s))

    value = sums.value(statistic)
    return sums.estimate(
        statistic,
        reason=ONE_CATEGORY,
        bounds=agreement_bounds(per_unit, value),
        slip=float(divide(2 / per_unit * smallest, sums.value(expected))),
        never_exact=True,
    )


def _share_equal(paired: Ratings) -> Floats:
    matches = matching_others(paired, paired.value.astype(np.intp))
    return paired.total(matches) / (paired.counts * (paired.counts - 1))


def _share_adjacent(paired: Ratings) -> Floats:
    # Units lie so far apart on this line that only a unit's own ratings are within a step.
    place: Integers = paired.unit * int(paired.value.max() + 3) + paired.value.astype(np.intp)
    line = np.sort(place)
    near = np.searchsorted(line, place + 1, side="right") - np.searchsorted(line, place - 1) - 1
    return paired.total(near) / (paired.counts * (paired.counts - 1))
