"""Verdicts, baselines, retraining advice and subgroups, on studies whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from calibrant import InputError, PassMarks, read_reference, reliability
from calibration.agreement.between import between_coders
from calibration.agreement.coded import coded_indicator
from calibration.agreement.subgroups import breakdown
from calibration.agreement.tool import judge
from calibration.agreement.verdict import Mark, outcome_of
from calibration.scorers.baselines import constant_scorer, word_count_scorer
from calibration.scorers.scored import Scored
from reliability.bounds import UNBOUNDED
from reliability.estimate import Estimate
from reliability.ratings import Ratings
from reliability.resampling import JACKKNIFE

UNITS = 600
TRAIT = np.random.default_rng(0).normal(2, 1.1, UNITS)


def levels(latent):
    return np.clip(np.round(latent), 0, 4).astype(int)


def codes(noise=0.35, bias=0.0, coders=3, units=UNITS, seed=1):
    return levels(TRAIT[:units, None] + np.random.default_rng(seed).normal(bias, noise, (units, coders)))


def frame(table):
    rows = [
        (f"u{u:03}", f"g{u // 4:03}", f"c{c}", "curiosity", code) for (u, c), code in np.ndenumerate(table)
    ]
    return pd.DataFrame(rows, columns=["unit_id", "group_id", "coder", "indicator", "code"])


def coded(table, **options):
    return coded_indicator(read_reference(frame(table), **options), "curiosity")


def judged(indicator, noise=0.35, bias=0.0, words=None, marks=None, fitted_on_these=False, **options):
    rng, units = np.random.default_rng(2), indicator.codes.units
    raw = TRAIT[:units] + rng.normal(bias, noise, units)
    scores = Scored(
        raw, levels(raw), rng.integers(20, 200, units) if words is None else words, seen=fitted_on_these
    )
    marks = marks or PassMarks()
    return judge(scores, indicator, between_coders(indicator, marks=marks), marks=marks, **options)


@pytest.fixture(scope="module")
def good():
    return coded(codes())


@pytest.mark.parametrize(
    ("ci", "outcome"),
    [
        ((0.7, 0.9), "met"),
        ((0.69, 0.95), "inconclusive"),
        ((0.5, 0.7), "inconclusive"),
        ((0.5, 0.69), "not met"),
    ],
)
def test_the_whole_interval_decides(ci, outcome):
    assert outcome_of(Estimate(sum(ci) / 2, ci), 0.7) == outcome


def test_a_tool_as_good_as_a_coder_meets_the_marks(good):
    found = judged(good)
    assert found.verdict == "met" and found.alt_test.passed and not found.notes
    assert found.statistics["degradation"].estimate == pytest.approx(0, abs=0.03)
    assert np.sum(found.confusion) == 3 * UNITS


@pytest.mark.parametrize(("fault", "criterion"), [({"noise": 1.5}, "qwk"), ({"bias": 0.4}, "smd")])
def test_a_noisy_or_biased_tool_does_not(good, fault, criterion):
    found = judged(good, **fault)
    assert found.verdict == "not met"
    assert {c.name: c.outcome for c in found.criteria}[criterion] == "not met"


def test_the_users_own_marks_decide(good):
    assert judged(good, marks=PassMarks(min_qwk=0.95)).verdict == "not met"
    with pytest.raises(InputError, match="--min-qwk"):
        PassMarks(min_qwk=70)


def test_a_small_study_passes_provisionally_at_most():
    assert judged(coded(codes(units=24))).verdict == "provisionally met"
    assert judged(coded(codes(units=24, noise=0.6)), noise=0.6).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("estimate", "half_width", "outcome"),
    [
        (-0.02, 0.05, "met"),
        # At 20 groups a 90% interval is 1.729 / 2.093 of the 95% one: it reaches -0.194, and then -0.202.
        (-0.02, 0.21, "provisionally met"),
        (-0.02, 0.22, "inconclusive"),
        (-0.11, 0.02, "inconclusive"),
        (-0.15, 0.02, "not met"),
    ],
)
def test_provisionally_met_takes_the_estimate_and_a_90_per_cent_interval_within_the_margin(
    estimate, half_width, outcome
):
    value = Estimate(estimate, (estimate - half_width, estimate + half_width))
    assert Mark(-0.1, bounds=UNBOUNDED).outcome(value, 20) == outcome


def test_unreliable_coders_can_neither_pass_nor_fail_the_tool():
    assert judged(coded(codes(noise=1.5))).verdict == "coders too unreliable to judge"


def test_nothing_passes_on_its_own_texts_a_models_codes_or_one_coder(good):
    for found, why in (
        (judged(good, fitted_on_these=True), "fitted on"),
        (judged(coded(codes(), coded_by="model")), "model"),
        (judged(coded(codes(coders=1))), "no unit has two ratings"),
    ):
        assert found.verdict == "inconclusive" and why in found.explanation


@pytest.mark.parametrize(("showing", "outcome"), [(4, "inconclusive"), (5, "met")])
def test_a_behaviour_seen_in_a_few_groups_passes_neither_coders_nor_tool(showing, outcome):
    true = np.zeros(UNITS, int)
    true[: 4 * showing] = 3
    indicator, marks = coded(np.tile(true[:, None], 3)), PassMarks(min_qwk=0, max_degradation=1, min_alpha=0)
    between = between_coders(indicator, marks=marks)
    tool = judge(Scored(true, true, np.full(UNITS, 50)), indicator, between, marks=marks)
    assert {criterion.outcome for criterion in tool.criteria[1:]} == {"met"}
    assert (between.outcome, tool.verdict) == (outcome, outcome)


def test_it_is_said_when_length_alone_does_better(good):
    found = judged(good, noise=1.0, words=np.round(400 - 50 * TRAIT))
    assert found.baselines["word_count"].statistics["qwk"].estimate > 0.85
    assert any("Word count alone ranks the units better" in note for note in found.notes)


def test_it_is_said_when_a_constant_passes_the_alt_test():
    found = judged(coded(codes(bias=-2.8, noise=0.5)), bias=-2.8)
    assert found.baselines["constant"].alt_test.passed
    assert any("passes the alt-test too" in note for note in found.notes)


def test_word_count_levels_owe_nothing_to_their_own_groups_codes():
    table, groups = codes(units=40), np.arange(40) // 8
    changed = np.where((groups == 0)[:, None], np.minimum(table + 2, 4), table)
    before, after = (
        word_count_scorer(TRAIT[:40], Ratings.from_table(t, groups=groups), 5) for t in (table, changed)
    )
    assert (before.level == after.level)[groups == 0].all() and (before.level != after.level).any()


def test_the_constant_is_the_commonest_level():
    assert constant_scorer(np.ones(3), Ratings.from_table([[0, 0], [0, 4], [0, 4]])).level.tolist() == [
        0,
        0,
        0,
    ]


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        (codes(coders=4), {}),
        (codes(bias=[0, 0, 0.6]), {"c2": "rates higher"}),
        (codes(bias=[-0.5, 0, 0, 0], coders=4), {"c0": "rates lower"}),
        (codes(noise=[0.35, 1.2, 0.35]), {"c1": "agrees with the others less"}),
        (codes(bias=[0, 0.6], coders=2), {}),
    ],
    ids=["sound team", "one severe of three", "one lenient", "one erratic", "two coders"],
)
def test_only_the_odd_coder_is_flagged(table, flags):
    found = reliability(frame(table)).indicators["curiosity"]
    assert {p.coder: p.flags[0][: len(flags.get(p.coder, ""))] for p in found.flagged} == flags


def test_severity_points_to_the_higher_levels_on_a_reversed_scale():
    found = reliability(frame(4 - codes(bias=[0, 0, 0.6])), scale="4..0").indicators["curiosity"]
    (flagged,) = found.flagged
    assert flagged.severity.estimate > 0.4 and "nearer to 0" in flagged.flags[0]


def test_repeats_are_compared_with_the_coders_own_first_code():
    first = frame(codes(units=60))
    again = first[first.coder != "c2"].copy()
    erratic = again.coder == "c1"
    again.loc[erratic, "code"] = again.code[erratic].to_numpy()[::-1]
    found = reliability(pd.concat([first.assign(occasion=1), again.assign(occasion=2)])).indicators[
        "curiosity"
    ]
    steady, changed, never = found.per_coder
    same = np.mean(again.code[erratic].to_numpy() == first.code[first.coder == "c1"].to_numpy())
    assert (steady.repeats.ratings, steady.repeats.exact_agreement.estimate, never.repeats) == (60, 1, None)
    assert changed.repeats.exact_agreement.estimate == pytest.approx(same)
    assert found.flagged == (changed,) and found.ratings == 180


def test_confusions_and_pairs_by_hand():
    table = np.array([[0, 0], [1, 2], [2, 1], [2, 2], [0, 4], [1, 1]])
    found = reliability(frame(table)).indicators["curiosity"]
    assert [(c.low, c.high, c.share, c.rate) for c in found.confused_codes] == [
        (1, 2, pytest.approx(2 / 3), pytest.approx(4 / 8)),
        (0, 4, pytest.approx(1 / 3), pytest.approx(2 / 4)),
    ]
    assert [unit.unit_id for unit in found.disputed_units] == ["u004", "u001", "u002"]
    assert [code.ratings for code in found.prevalence] == [3, 4, 4, 0, 1]
    (pair,) = found.coder_pairs
    # Chance agreement is (2 * 1 + 2 * 2 + 2 * 2) / 36.
    assert pair.cohen_kappa.estimate == pytest.approx((18 - 10) / (36 - 10))
    assert found.confirmed is True


def test_a_subgroup_that_the_tool_overrates_is_found(good):
    site = np.where(np.arange(UNITS) // 4 % 3 == 0, "north", "south")
    fair, unfair = (
        breakdown(
            good,
            "site",
            site,
            levels(TRAIT + shift * (site == "north")).astype(float),
            marks=PassMarks(),
            interval=JACKKNIFE,
        )
        for shift in (0, 0.6)
    )
    assert [part.outcome for part in fair.subgroups] == ["met", "met"]
    assert unfair.subgroups[0].outcome == "not met"
    assert unfair.subgroups[0].error.estimate == pytest.approx(0.55, abs=0.1)
    assert unfair.variance_explained.error > 0.1 > fair.variance_explained.error
