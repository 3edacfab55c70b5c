"""A scorer's agreement with coders, and its lead over another, with intervals that allow for rarity.

Where most codes or levels are 0, a few units decide a figure, and a sample may lack a typical hit or miss.
So the limits are then the outermost of three: as coded, with one more hit, and with one more miss.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from reliability.arrays import Floats, Integers
from reliability.association import pearson, qwk, qwk_difference
from reliability.estimate import Estimate
from reliability.ranks import spearman, spearman_difference
from reliability.rare_events import root_mean_square
from reliability.ratings import Ratings
from reliability.resampling import Interval
from reliability.scorer import against_one_coder

Figures = dict[str, Estimate]
#: Among so many units that show the behaviour, one more moves nothing.
PLENTY = 300


def level_agreement(level: Floats | Integers, ratings: Ratings, interval: Interval) -> Figures:
    """`qwk` and `pearson` with single ratings, and the figures of `SameUnits`."""

    def measure(codes: Ratings, own: Floats) -> Figures:
        pairs, design = (own[codes.unit], codes.value), codes.rating_design(interval)
        beside = against_one_coder(own, codes, interval=interval)._asdict()
        return {"qwk": qwk(*pairs, **design), **beside, "pearson": pearson(*pairs, **design)}

    return _allowing_for_rarity(measure, ratings, [level])


def rank_agreement(raw: Floats, ratings: Ratings, interval: Interval) -> Figures:
    """`spearman`, with each unit's mean rating."""

    def measure(codes: Ratings, own: Floats) -> Figures:
        return {"spearman": spearman(own, codes.means.round(10), **codes.design(interval))}

    return _allowing_for_rarity(measure, ratings, [raw], ranked=True)


def level_lead(a: Floats | Integers, b: Floats | Integers, ratings: Ratings, interval: Interval) -> Figures:
    """The `qwk` of the levels `a` less that of `b`."""

    def measure(codes: Ratings, own: Floats, other: Floats) -> Figures:
        design = codes.rating_design(interval)
        return {"qwk": qwk_difference(own[codes.unit], other[codes.unit], codes.value, **design)}

    return _allowing_for_rarity(measure, ratings, [a, b])


def rank_lead(a: Floats, b: Floats, ratings: Ratings, interval: Interval) -> Figures:
    """The `spearman` of the scores `a` less that of `b`."""

    def measure(codes: Ratings, own: Floats, other: Floats) -> Figures:
        return {"spearman": spearman_difference(own, other, codes.means.round(10), **codes.design(interval))}

    return _allowing_for_rarity(measure, ratings, [a, b], ranked=True)


def _allowing_for_rarity(
    measure: Callable[..., Figures],
    ratings: Ratings,
    scorers: Sequence[Floats | Integers],
    *,
    ranked: bool = False,
) -> Figures:
    """Of two scorers, each in turn has the hit that the other misses."""
    scores = [np.asarray(own, dtype=float) for own in scorers]
    figures = measure(ratings, *scores)
    heard = [] if ranked else [own[ratings.unit] for own in scores]
    is_rare = any(
        0 < (count := np.count_nonzero(values)) < len(values) / 2 and count < PLENTY * ratings.counts.mean()
        for values in (ratings.value, *heard)
    )
    if not is_rare or not ratings.value.any():
        return figures
    typical = root_mean_square(ratings.value)
    one_more = ratings.with_unit([typical] * int(np.ceil(ratings.counts.mean())))
    for hitting in (0, 1):
        ends = [(own.min(), own.max()) if ranked else (0.0, typical) for own in scores]
        added = [np.append(own, ends[at][at == hitting]) for at, own in enumerate(scores)]
        for name, wider in measure(one_more, *added).items():
            if (limits := figures[name].ci) and wider.ci:
                figures[name] = replace(
                    figures[name], ci=(min(limits[0], wider.ci[0]), max(limits[1], wider.ci[1]))
                )
    return figures
