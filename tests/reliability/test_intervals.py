"""Each interval against a jackknife done the slow way, with other people's statistics."""

import krippendorff
import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from reliability import resampling
from reliability.agreement import agreement
from reliability.alpha import LEVELS, alpha
from reliability.association import pearson, qwk, qwk_difference, smd
from reliability.averages import mean, ratio, share
from reliability.bounds import CORRELATION
from reliability.contrasts import difference
from reliability.icc import icc
from reliability.ranks import auc, auc_difference, partial_spearman, spearman, spearman_difference
from reliability.ratings import Ratings
from reliability.resampling import NO_INTERVAL, Interval
from reliability.significance import holm, p_value


def sample(size, seed=1):
    rng = np.random.default_rng(seed)
    trait = rng.normal(size=size)
    return [np.clip(np.round(2 + trait + rng.normal(0, noise, size)), 0, 4) for noise in (0.5, 0.8, 1.2)]


GROUPS = np.random.default_rng(0).integers(9, size=80)


def slow_jackknife(statistic, groups):
    values = np.array([statistic(groups != group) for group in np.unique(groups)])
    return statistic(np.ones(len(groups), bool)), np.sqrt((len(values) - 1) * values.var())


def kappa(a, b):
    return cohen_kappa_score(a.astype(int), b.astype(int), weights="quadratic", labels=range(5))


def rho(a, b):
    return stats.spearmanr(a, b)[0]


def residual_rho(a, b, control):
    x = stats.rankdata(control)
    left = [y - np.polyval(np.polyfit(x, y, 1), x) for y in (stats.rankdata(a), stats.rankdata(b))]
    return np.corrcoef(*left)[0, 1]


# Ours, and an independent way to the same value.
PEERS = {
    "qwk": (lambda a, b, c, **k: qwk(a, b, **k), lambda a, b, c: kappa(a, b)),
    "qwk_difference": (qwk_difference, lambda a, b, c: kappa(a, c) - kappa(b, c)),
    "pearson": (lambda a, b, c, **k: pearson(a, b, **k), lambda a, b, c: stats.pearsonr(a, b)[0]),
    "spearman": (lambda a, b, c, **k: spearman(a, b, **k), lambda a, b, c: rho(a, b)),
    "spearman_difference": (spearman_difference, lambda a, b, c: rho(a, c) - rho(b, c)),
    "partial_spearman": (partial_spearman, residual_rho),
    "auc": (lambda a, b, c, **k: auc(a, c > 2, **k), lambda a, b, c: roc_auc_score(c > 2, a)),
    "auc_difference": (
        lambda a, b, c, **k: auc_difference(a, b, c > 2, **k),
        lambda a, b, c: roc_auc_score(c > 2, a) - roc_auc_score(c > 2, b),
    ),
    "smd": (
        lambda a, b, c, **k: smd(a, b, **k),
        lambda a, b, c: (a.mean() - b.mean()) / np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / 2),
    ),
    "mean": (lambda a, b, c, **k: mean(a, **k), lambda a, b, c: a.mean()),
    "share": (lambda a, b, c, **k: share(a == b, **k), lambda a, b, c: (a == b).mean()),
    "ratio": (lambda a, b, c, **k: ratio(a, b, **k), lambda a, b, c: a.sum() / b.sum()),
}


@pytest.mark.parametrize("name", PEERS)
def test_estimate_and_error_equal_the_slow_jackknife(name):
    ours, peer = PEERS[name]
    data = sample(80)
    found = ours(*data, groups=GROUPS)
    wanted = slow_jackknife(lambda kept: peer(*(column[kept] for column in data)), GROUPS)
    assert (found.estimate, found.se) == pytest.approx(wanted)


@pytest.mark.parametrize("name", sorted(PEERS.keys() - {"smd"}))
def test_a_weight_counts_as_that_many_copies(name):
    ours, peer = PEERS[name]
    data, copies = sample(80), np.arange(80) % 3 + 1
    assert ours(*data, weights=copies / 7).estimate == pytest.approx(peer(*(c.repeat(copies) for c in data)))


@pytest.mark.parametrize("name", PEERS)
def test_nothing_to_compare_is_undefined(name):
    found = PEERS[name][0](*np.empty((3, 0)))
    assert found.estimate is None and found.reason


@pytest.mark.parametrize("name", ["spearman", "spearman_difference", "partial_spearman", "auc"])
def test_the_linear_step_for_small_groups_matches_the_exact_jackknife(name, monkeypatch):
    data, groups = sample(700), np.minimum(np.arange(700), 600)
    exact = PEERS[name][0](*data, groups=groups)
    monkeypatch.setattr(resampling, "EXACT_JACKKNIFE_WORK", 0)
    assert PEERS[name][0](*data, groups=groups).se == pytest.approx(exact.se, rel=0.01)


def gappy(size, digits):
    rng = np.random.default_rng(2)
    table = np.abs(rng.normal(1.5, 1, (size, 1)) + rng.normal(0, 0.6, (size, 4))).round(digits)
    return np.where(rng.random(table.shape) < 0.2, np.nan, table)


@pytest.mark.parametrize("digits", [0, 1], ids=["few values", "many values"])
@pytest.mark.parametrize("level", LEVELS)
def test_alpha_equals_the_slow_jackknife(level, digits):
    table = gappy(80, digits)
    found = alpha(Ratings.from_table(table, groups=GROUPS), level)
    wanted = slow_jackknife(
        lambda kept: krippendorff.alpha(table[kept].T, level_of_measurement=level), GROUPS
    )
    assert (found.estimate, found.se) == pytest.approx(wanted, abs=1e-10)


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
def test_the_linear_step_for_alpha_matches_the_exact_jackknife(level, monkeypatch):
    ratings = Ratings.from_table(gappy(600, 1))
    exact = alpha(ratings, level)
    monkeypatch.setattr(resampling, "EXACT_JACKKNIFE_WORK", 0)
    assert alpha(ratings, level).se == pytest.approx(exact.se, rel=0.01)


@pytest.mark.parametrize("gaps", [False, True])
def test_every_agreement_statistic_leaves_out_whole_groups(gaps):
    table = np.column_stack(sample(80)[: 2 + gaps])
    if gaps:
        table[np.arange(80), np.arange(80) % 3] = np.nan
    found = agreement(Ratings.from_table(table, groups=GROUPS), range(5))
    without = [
        agreement(Ratings.from_table(table[g != GROUPS]), range(5), interval=NO_INTERVAL) for g in range(9)
    ]
    defined = [name for name, value in found.items() if value.estimate is not None]
    assert len(defined) == (11 if gaps else 18)
    for name in defined:
        assert found[name].se == pytest.approx(np.sqrt(8 * np.var([w[name].estimate for w in without]))), name


def test_the_interval_for_alpha_is_on_fishers_z_for_m_ratings():
    found = alpha(Ratings.from_table(np.column_stack(sample(80)), groups=GROUPS), "ordinal")
    a, m = found.estimate, 3
    reach = stats.t.ppf(0.975, 8) * found.se * m / ((1 + (m - 1) * a) * (1 - a))
    z = np.log((1 + (m - 1) * a) / (1 - a)) + np.array([-reach, reach])
    assert found.ci == pytest.approx(1 - m / (np.exp(z) + m - 1))


def test_a_mean_of_single_rows_has_students_interval():
    values = sample(30)[0]
    assert mean(values).ci == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))


def test_a_share_has_its_interval_on_the_logit():
    found = share([1] * 3 + [0] * 17)
    reach = stats.t.ppf(0.975, 19) * found.se / (0.15 * 0.85)
    assert found.ci == pytest.approx(1 / (1 + np.exp(-np.log(0.15 / 0.85) + np.array([reach, -reach]))))


def test_a_share_of_none_has_the_exact_binomial_limit_over_groups():
    limit = stats.binomtest(0, 9).proportion_ci().high
    assert share(np.zeros(80), groups=GROUPS).ci == pytest.approx((0, limit))


@pytest.mark.parametrize("method", ["jackknife", "bootstrap"])
@pytest.mark.parametrize("level", LEVELS)
def test_no_observed_disagreement_is_guarded(level, method):
    # 40 ratings, half of them 1: expected disagreement is 2 * 20 * 20 / (40 * 39) of the one distance.
    found = alpha(Ratings.from_table([[0, 0], [1, 1]] * 10), level, interval=Interval(method))
    assert found.estimate == 1
    assert found.ci == pytest.approx((1 - (1 - 0.025 ** (1 / 20)) / (800 / 1560), 1))


def test_perfect_agreement_never_has_an_interval_of_no_width():
    table = np.repeat(np.arange(20) % 5, 2).reshape(-1, 2)
    for name, found in (agreement(Ratings.from_table(table), range(5)) | {"qwk": qwk(*table.T)}).items():
        assert found.estimate == 1 and found.ci[0] < found.ci[1] == 1, name


def test_one_group_gives_an_estimate_with_no_interval():
    found = qwk(*sample(20)[:2], groups=["a"] * 20)
    assert found.estimate > 0 and found.ci is None and "two groups" in found.reason


def test_a_contrast_takes_its_degrees_of_freedom_from_the_smaller_side():
    found = difference(sample(80)[0], GROUPS < 3, GROUPS)
    sizes = np.bincount(GROUPS)[:3]
    as_if_equal = sizes.sum() ** 2 / (sizes**2).sum()
    assert found.ci[1] - found.estimate == pytest.approx(stats.t.ppf(0.975, as_if_equal - 1) * found.se)
    assert difference(sample(80)[0], GROUPS == 0, GROUPS).ci is None


@pytest.mark.parametrize("digits", [0, 1], ids=["few values", "many values"])
def test_the_bootstrap_matches_a_loop_over_groups(digits):
    table, groups, rng = gappy(120, digits), np.arange(120) // 2, np.random.default_rng(0)
    draws = (np.flatnonzero(groups[:, None] == rng.integers(60, size=60)) // 60 for _ in range(300))
    looped = [alpha(Ratings.from_table(table[rows]), interval=NO_INTERVAL).estimate for rows in draws]
    ratings = Ratings.from_table(table, groups=groups)
    found = alpha(ratings, interval=Interval("bootstrap", 1000))
    assert found.se == pytest.approx(np.std(looped), rel=0.15)
    assert found.ci == pytest.approx(np.quantile(looped, [0.025, 0.975]), abs=0.03)
    assert found == alpha(ratings, interval=Interval("bootstrap", 1000))
    assert found != alpha(ratings, interval=Interval("bootstrap", 1000, seed=1))


def test_the_bootstrap_of_many_equal_groups_has_the_binomial_error():
    found = share([1] * 300 + [0] * 700, interval=Interval("bootstrap"))
    assert found.se == pytest.approx(np.sqrt(0.3 * 0.7 / 1000), rel=0.06)


@pytest.mark.parametrize(("factor", "shift"), [(1e-9, 0), (1e9, 0), (1, 1e9)])
def test_the_size_of_the_numbers_does_not_matter(factor, shift):
    table = np.column_stack(sample(40))
    moved = table * factor + shift
    assert qwk(*moved.T[:2]).ci == pytest.approx(qwk(*table.T[:2]).ci)
    assert icc(moved)["icc_2_1"].ci == pytest.approx(icc(table)["icc_2_1"].ci)
    assert alpha(Ratings.from_table(moved), "interval").ci == pytest.approx(
        alpha(Ratings.from_table(table), "interval").ci
    )


def test_the_one_way_icc_of_rotating_coders_follows_the_analysis_of_variance():
    table = np.column_stack(sample(30) + sample(30)[:1])
    table[np.arange(30), np.arange(30) % 4] = np.nan
    table[:12, 0] = np.nan
    units = [row[~np.isnan(row)] for row in table]
    sizes, f = np.array([len(unit) for unit in units]), stats.f_oneway(*units).statistic
    effective = (sizes.sum() - (sizes**2).sum() / sizes.sum()) / 29
    found = agreement(Ratings.from_table(table), range(5))
    assert found["icc_1_1"].estimate == pytest.approx((f - 1) / (f + effective - 1))
    assert found["icc_1_k"].estimate == pytest.approx(1 - 1 / f)
    assert found["icc_2_1"].estimate is None


def test_p_values_agree_with_the_intervals():
    rng, outcomes = np.random.default_rng(0), set()
    for x, noise in rng.normal(size=(60, 2, 25)):
        found = pearson(x, 0.45 * x + noise)
        outcomes.add((p_value(found, groups=25, bounds=CORRELATION) < 0.05, found.ci[0] * found.ci[1] > 0))
    assert outcomes == {(True, True), (False, False)}


def test_holm_by_hand():
    assert holm([0.04, None, 0.01, 0.03, 0.9]) == pytest.approx([0.09, None, 0.04, 0.09, 0.9])


def test_a_correlation_that_two_groups_share_by_chance_has_no_interval():
    # Within each group, ranks (1, 2, 3) against (1, 3, 2) give 0.5; over both, 1 - 6 * 4 / (6 * 35).
    rho = spearman([1, 2, 3, 4, 5, 6], [1, 3, 2, 4, 6, 5], groups=[0, 0, 0, 1, 1, 1])
    assert rho.estimate == pytest.approx(1 - 24 / 210) and rho.ci is None
