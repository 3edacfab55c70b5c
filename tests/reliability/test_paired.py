"""Intervals allow for one more hit or miss where a behaviour is rare, and only there."""

import numpy as np
import pytest

from reliability.association import qwk
from reliability.paired import level_agreement, level_lead, rank_agreement
from reliability.ratings import Ratings
from reliability.resampling import JACKKNIFE


def plain(level, codes):
    return qwk(np.repeat(level, 2), np.repeat(codes, 2), groups=np.arange(len(codes)).repeat(2))


def twice(codes):
    return Ratings.from_table(np.column_stack([codes, codes]))


def test_a_rare_behaviours_limits_are_the_outermost_of_three():
    codes, level = np.array([2] * 6 + [0] * 34), np.array([2, 2, 2, 2, 1, 0, 1] + [0] * 33)
    three = [plain(level, codes), *(plain(np.append(level, own), np.append(codes, 2)) for own in (2, 0))]
    own = level_agreement(level, twice(codes), JACKKNIFE)["qwk"]
    assert own.estimate == pytest.approx(three[0].estimate)
    assert own.ci == pytest.approx((min(e.ci[0] for e in three), max(e.ci[1] for e in three)))
    assert own.ci[0] < three[0].ci[0]


def test_a_common_behaviours_are_left_alone():
    codes = np.arange(40) % 5
    level = np.roll(codes, 5) ^ (np.arange(40) % 7 == 0)
    assert level_agreement(level, twice(codes), JACKKNIFE)["qwk"].ci == pytest.approx(plain(level, codes).ci)


def test_a_few_stray_hits_are_no_evidence_of_a_reversed_scale():
    codes, level = np.array([3] * 8 + [0] * 52), np.array([0] * 55 + [2] * 5)
    assert plain(level, codes).ci[1] < 0
    assert level_agreement(level, twice(codes), JACKKNIFE)["qwk"].ci[1] > 0
    assert rank_agreement(1.0 * level, twice(codes), JACKKNIFE)["spearman"].ci[1] > 0


def test_swapping_two_scorers_turns_the_lead_round():
    codes, a, b = (np.random.default_rng(0).random((3, 60)) < 0.15) * 2
    ahead, behind = (level_lead(*pair, twice(codes), JACKKNIFE)["qwk"] for pair in ((a, b), (b, a)))
    assert ahead.ci == pytest.approx((-behind.ci[1], -behind.ci[0]))
