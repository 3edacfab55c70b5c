"""The scorer's and each coder's statistics, against their definitions written out as loops."""

from itertools import permutations

import krippendorff
import numpy as np
import pytest
from scipy import stats

from reliability import per_coder
from reliability.alt_test import alt_test
from reliability.kappa import coincidences, pairwise_agreement
from reliability.per_coder import alpha_without_each, coder_figures
from reliability.ratings import Ratings
from reliability.resampling import JACKKNIFE
from reliability.scorer import against_one_coder, prmse
from reliability.subgroups import fairness, standardised_gap

RNG = np.random.default_rng(3)
TRAIT = RNG.normal(2, 1, 150)
TABLE = np.clip(np.round(TRAIT[:, None] + RNG.normal([0, 0, 0, 0.6], 0.6, (150, 4))), 0, 4)
TABLE[:, 1:][RNG.random((150, 3)) < 0.4] = np.nan
SCORES = np.clip(np.round(TRAIT + RNG.normal(0, 0.75, 150)), 0, 4)
RATINGS = Ratings.from_table(TABLE)


def weighted_qwk(pairs):
    a, b, w = np.array(pairs).T
    chance = np.average((a[:, None] - b) ** 2, weights=np.outer(w, w))
    return 1 - np.average((a - b) ** 2, weights=w) / chance


def coder_pairs(keep=lambda first, second: True):
    """Ordered pairs of codes, weighted so that each rating counts once."""
    return [
        (row[first], row[second], 1 / (np.isfinite(row).sum() - 1))
        for row in TABLE
        for first, second in permutations(np.flatnonzero(np.isfinite(row)), 2)
        if keep(first, second)
    ]


def test_the_scorer_and_a_coder_are_compared_on_the_same_units():
    twice = np.isfinite(TABLE).sum(axis=1) > 1
    assert not twice.all()
    pairs = [
        (s, code, 1)
        for s, row in zip(SCORES[twice], TABLE[twice], strict=True)
        for code in row
        if code == code
    ]
    tool, coder = weighted_qwk(pairs), weighted_qwk(coder_pairs())
    found = against_one_coder(SCORES, RATINGS, interval=JACKKNIFE)
    correlation = np.corrcoef(np.array(pairs).T[:2])[0, 1]
    assert [value.estimate for value in found] == pytest.approx(
        [tool, coder, tool - coder, correlation / np.sqrt(coder)]
    )


def test_prmse_by_hand():
    # Unit means 1.5, 3, 4.5 and 2 from 2, 2, 2 and 1 ratings; the grand mean is 20/7.
    ratings = Ratings.from_table([[1, 2], [3, 3], [4, 5], [2, np.nan]])
    error = (0.5 + 0 + 0.5) / 3
    true = (2 * 1.5**2 + 2 * 9 + 2 * 4.5**2 + 4 - 20**2 / 7 - 3 * error) / (7 - 13 / 7)
    missed = (2 * 0.25 + 0 + 2 * 2.25 + 1 - 4 * error) / 7
    found = prmse(np.array([1.0, 3, 3, 3]), ratings, interval=JACKKNIFE)
    assert found.estimate == pytest.approx(1 - missed / true)


def test_prmse_is_never_clipped_and_is_withheld_without_true_variance():
    ratings = Ratings.from_table([[0, 2], [2, 4], [4, 6], [6, 8]])
    assert prmse(ratings.means, ratings, interval=JACKKNIFE).estimate > 1
    assert (
        prmse(np.zeros(3), Ratings.from_table([[0, 4], [4, 0], [1, 3]]), interval=JACKKNIFE).estimate is None
    )


@pytest.mark.parametrize("epsilon", [0.1, 0.2, 0.3, 0.4])
def test_the_alt_test_follows_the_published_steps(epsilon):
    p_values, advantages = [], []
    for coder in range(4):
        wins = []
        for score, row in zip(SCORES, TABLE, strict=True):
            others = np.delete(row, coder)[np.isfinite(np.delete(row, coder))]
            if np.isfinite(row[coder]) and others.size:
                tool, human = (np.sqrt(np.mean((x - others) ** 2)) for x in (score, row[coder]))
                wins.append((tool <= human, human <= tool))
        tool, human = np.array(wins, float).T
        p_values.append(stats.ttest_1samp(human - tool, epsilon, alternative="less").pvalue)
        advantages.append(tool.mean())
    rate = np.mean(stats.false_discovery_control(p_values, method="by") <= 0.05)
    found = alt_test(SCORES, RATINGS, epsilon=epsilon)
    assert (found.winning_rate, found.advantage) == pytest.approx((rate, np.mean(advantages)))
    assert found.passed == (rate >= 0.5)


def test_copies_of_units_in_the_same_groups_do_not_help_the_alt_test():
    table, scores = np.tile(TABLE, (20, 1)), np.tile(SCORES, 20)
    clustered = Ratings.from_table(table, groups=np.tile(np.arange(150), 20))
    once = alt_test(SCORES, RATINGS, epsilon=0.15).winning_rate
    assert alt_test(scores, clustered, epsilon=0.15).winning_rate == once
    assert alt_test(scores, Ratings.from_table(table), epsilon=0.15).winning_rate > once


def test_the_alt_test_needs_thirty_units_a_coder():
    found = alt_test(SCORES[:29], Ratings.from_table(TABLE[:29]), epsilon=0.15)
    assert found.passed is None and "30 units" in found.reason


@pytest.mark.parametrize("level", ["ordinal", "interval"])
def test_alpha_without_each_coder(level):
    wanted = [krippendorff.alpha(np.delete(TABLE, c, 1).T, level_of_measurement=level) for c in range(4)]
    assert alpha_without_each(RATINGS, level) == pytest.approx(wanted)
    assert np.isnan(alpha_without_each(Ratings.from_table(TABLE[:, :2]), level)).all()


@pytest.mark.parametrize("panel", [30, 0], ids=["team", "crowd"])
def test_each_coders_figures(panel, monkeypatch):
    monkeypatch.setattr(per_coder, "SMALL_PANEL", panel)
    for coder, found in coder_figures(RATINGS, interval=JACKKNIFE).items():
        own = coder_pairs(lambda first, second, coder=coder: first == coder)
        rest = coder_pairs(lambda first, second, coder=coder: coder not in (first, second))
        mine, theirs, weight = np.array(own).T
        assert found.units == round(weight.sum())
        assert found.severity.estimate == pytest.approx(np.average(mine - theirs, weights=weight))
        assert found.exact == pytest.approx(np.average(mine == theirs, weights=weight))
        assert found.qwk.estimate == pytest.approx(weighted_qwk(own))
        assert found.qwk_gap.estimate == pytest.approx(weighted_qwk(own) - weighted_qwk(rest))


def test_coincidences_and_adjacent_agreement_by_hand():
    ratings = Ratings.from_table([[0, 0, 2], [1, 2, np.nan], [2, np.nan, np.nan]])
    assert coincidences(ratings, 3).tolist() == [[1, 0, 1], [0, 0, 1], [1, 1, 0]]
    found = pairwise_agreement(ratings, interval=JACKKNIFE)
    assert found["adjacent_agreement"].estimate == pytest.approx((1 / 3 + 1) / 2)


def test_subgroup_statistics_equal_z_scores_and_least_squares():
    codes, subgroup = TABLE[:, 0], np.arange(150) % 3
    scores = SCORES + 0.7 * (subgroup == 1)
    gap = (stats.zscore(scores, ddof=1) - stats.zscore(codes, ddof=1))[subgroup == 1].mean()
    assert standardised_gap(scores, codes, subgroup == 1).estimate == pytest.approx(gap)

    def adjusted(outcome, *columns):
        design = np.column_stack([np.ones(150), *columns])
        return 1 - np.linalg.lstsq(design, outcome)[1][0] / (150 - design.shape[1]) / outcome.var(ddof=1)

    error, dummies = scores - codes, (subgroup == 1, subgroup == 2)
    found = fairness(scores, codes, subgroup, np.ones(150))
    assert found.squared_error == pytest.approx(adjusted(error**2, *dummies))
    assert found.error == pytest.approx(adjusted(error, *dummies))
    assert found.error_given_code == pytest.approx(adjusted(error, codes, *dummies) - adjusted(error, codes))
