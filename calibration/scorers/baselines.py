"""Scorers to measure a tool by: two that read nothing, and one that nobody could read."""

from collections.abc import Sequence

import numpy as np

from calibration.fit.cuts import best_cuts
from calibration.scorers.scored import Scored
from instrument.scores import levels_of
from reliability.arrays import Floats, Integers, codes_of, sum_by
from reliability.ranks import spearman
from reliability.ratings import Ratings
from reliability.resampling import NO_INTERVAL

FOLDS = 5


def nearest_levels(codes: Ratings) -> Floats:
    """Each code rounded to a whole level, a half upwards."""
    return np.floor(codes.value + 0.5)


def constant_scorer(words: Integers, codes: Ratings) -> Scored:
    """Always the commonest level: the constant that does best on exact agreement."""
    given = sum_by(nearest_levels(codes).astype(np.intp), codes.weights[codes.unit])
    level = np.full(codes.units, given.argmax())
    return Scored(level.astype(float), level, words)


def word_count_scorer(words: Integers, codes: Ratings, levels: int) -> Scored:
    """Length alone, cut to match the coders' distribution in the other folds of whole groups.

    It takes whichever direction suits these codes. That choice favours the baseline, never the tool.
    """
    rho = spearman(words, codes.means, weights=codes.weights, interval=NO_INTERVAL).estimate
    raw = (-words if (rho or 0.0) < 0 else words).astype(float)
    fold, level = codes_of(codes.groups) % FOLDS, np.zeros(codes.units, dtype=np.intp)
    for held_out in np.unique(fold):
        # A single group leaves nothing to hold out.
        training = codes.keep_ratings(fold[codes.unit] != held_out) if fold.any() else codes
        units = training.unit
        cuts = best_cuts(raw[units], training.value, codes.weights[units], levels=levels, objective="match")
        level[fold == held_out] = levels_of(raw[fold == held_out], cuts)
    return Scored(raw, level, words)


def bag_of_words(texts: Sequence[str], codes: Ratings, fold: Integers) -> Floats:
    """Each unit's prediction from the other folds, by an untuned ridge regression on words and word pairs."""
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
    from sklearn.linear_model import Ridge

    counter = HashingVectorizer(
        ngram_range=(1, 2), token_pattern=r"\w+|[?!]", norm=None, alternate_sign=False
    )
    counts, predicted = counter.transform(texts), np.zeros(len(texts))
    counts = counts[:, np.unique(counts.indices) if counts.nnz else [0]]
    for held_out in (fold == number for number in np.unique(fold)):
        weights = TfidfTransformer(sublinear_tf=True).fit(counts[~held_out]).transform(counts)
        model = Ridge().fit(weights[~held_out], codes.means[~held_out], codes.weights[~held_out])
        predicted[held_out] = model.predict(weights[held_out])
    return predicted
