"""Correlations that rest on a few units, as they do for a behaviour that most speakers never show."""

import numpy as np
import pytest
from scipy import stats

from reliability.association import pearson
from reliability.partial import partial_pearson
from reliability.ranks import partial_spearman, spearman
from reliability.rare_events import varying_groups
from reliability.resampling import Interval

GROUPS = np.arange(60) // 2
WORDS = np.random.default_rng(9).normal(size=60)
CORRELATIONS = [
    pearson,
    spearman,
    lambda a, b, **design: partial_pearson(a, b, WORDS, **design),
    lambda a, b, **design: partial_spearman(a, b, WORDS, **design),
]


def rare(showing):
    """One unit scores in each of the first groups."""
    scores = np.zeros(60)
    scores[: 2 * showing : 2] = np.arange(1, showing + 1)
    return scores


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [(rare(4), WORDS, 4), (WORDS, 7 - rare(3), 3), (rare(6), rare(2), 2), (WORDS, WORDS.round(), 30)],
)
def test_only_groups_that_depart_from_a_value_of_the_majority_count(a, b, expected):
    assert varying_groups(a, b, groups=GROUPS) == expected


@pytest.mark.parametrize("correlation", CORRELATIONS)
@pytest.mark.parametrize("interval", [Interval(), Interval("bootstrap", 100)])
def test_one_speaker_gives_a_value_and_no_interval(correlation, interval):
    found = correlation(rare(1), np.arange(60.0), groups=GROUPS, interval=interval)
    assert (found.estimate < 0, found.ci, "all groups but one" in found.reason) == (True, None, True)


def test_four_groups_give_three_degrees_of_freedom():
    scores = rare(4)
    value = stats.spearmanr(scores, WORDS).statistic
    left_out = [stats.spearmanr(scores[kept], WORDS[kept]).statistic for kept in np.c_[:30] != GROUPS]
    margin = stats.t.ppf(0.975, 3) * np.sqrt(29 * np.var(left_out)) / (1 - value**2)
    expected = np.tanh(np.arctanh(value) + np.array([-margin, margin]))
    assert spearman(scores, WORDS, groups=GROUPS).ci == pytest.approx(tuple(expected))


@pytest.mark.parametrize("showing", [2, 3, 5])
def test_noise_is_seldom_taken_for_a_relation(showing):
    noise = np.random.default_rng(0).normal(size=(300, 60))
    limits = np.array([pearson(rare(showing), answers, groups=GROUPS).ci for answers in noise])
    assert np.mean(limits.prod(axis=1) > 0) <= 0.06
