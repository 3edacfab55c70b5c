"""Each verdict leads to a sentence and to steps that suit it."""

import numpy as np
import pandas as pd
import pytest

from calibrant import calibrate
from calibration.agreement.top_up import groups_to_meet, prospect
from calibration.agreement.verdict import Criterion, Mark
from instrument.prose import code_of
from reliability.estimate import Estimate


def advised(groups, coders=(0.3, 0.3), tool=0.3, **options):
    rng = np.random.default_rng(1)
    trait = rng.normal(2, 1.1, 3 * groups)
    units = pd.DataFrame({"unit_id": np.arange(3 * groups), "group_id": np.arange(3 * groups) // 3})
    codes = pd.concat(
        units.assign(coder=name, curiosity=np.clip(np.round(rng.normal(trait, noise)), 0, 4))
        for name, noise in zip(("Ana", "Ben", "Cleo"), coders, strict=False)
    )
    scores = units[["unit_id"]].assign(curiosity=rng.normal(trait, tool))
    own = calibrate(codes, scores=scores, **options).indicators["curiosity"]
    return own, [code_of(step) for step in own.next_steps]


def test_a_pass_may_be_used():
    own, steps = advised(120)
    assert (own.verdict, steps) == ("met", ["use"])
    assert "360 texts in 120 groups, held out" in own.may_report


def test_a_provisional_pass_says_what_it_leaves_open():
    own, steps = advised(16)
    assert (own.verdict, steps[0]) == ("provisionally met", "use")
    assert "not a small shortfall" in own.may_report


def test_a_failed_tool_is_not_told_to_code_more():
    own, steps = advised(60, tool=2.5)
    assert (own.verdict, set(steps)) == ("not met", {"correct", "own_codes"})
    assert "cannot stand in for coders" in own.may_report


def test_an_open_verdict_says_how_much_more():
    own, steps = advised(10, coders=(0.4, 0.4), tool=0.4)
    assert (own.verdict, steps[0]) == ("inconclusive", "code_more")
    assert "more groups" in own.next_steps[0] and "%" in own.next_steps[0]


def test_the_coder_who_strays_is_named():
    own, steps = advised(80, coders=(0.3, 0.3, 3))
    assert (own.verdict, steps) == ("coders too unreliable to judge", ["retrain", "anchors"])
    assert "Cleo" in own.next_steps[0] and "Cleo" not in own.may_report


def test_what_bars_a_pass_comes_first():
    assert advised(60, coders=(0.3,))[1][0] == "second_coder"
    assert advised(60, coded_by="model")[1][0] == "people"


def criterion(estimate, error):
    # Student's t on 19 degrees of freedom is 2.093.
    value = Estimate(estimate, (estimate - 2.093 * error, estimate + 2.093 * error))
    return Criterion("qwk", "", "", value, "inconclusive", Mark(0.7))


def test_how_many_groups_would_meet_a_mark():
    # 20 × (2.8 × 0.04 / 0.05)² = 100.4
    assert groups_to_meet([criterion(0.75, 0.04)], 20) == 101
    assert groups_to_meet([criterion(0.69, 0.04)], 20) is None


def test_the_chance_of_a_verdict_allows_for_todays_error():
    # At 80 groups the error is 0.02, so "met" needs 0.7 + 1.990 × 0.02. The estimate can still move by
    # 0.04 × √0.75, and Φ(0.0102 / 0.0346) = 0.616.
    assert prospect([criterion(0.75, 0.04)], 20, 80).met == pytest.approx(0.616, abs=0.02)
