"""The default stress rubric's labels say what a reader would, in short texts and long."""

import json

import numpy as np
import pytest

import calibrant
from instrument.conversation import Conversation
from instrument.rubric import load_rubric
from instrument.scoring import score_conversations

FILLER = "We walked to the shop and then along the river to the old mill. "


@pytest.fixture(scope="module")
def labelled(fixtures):
    return json.loads((fixtures / "stress/labels.json").read_text(encoding="utf-8"))


def levels(texts):
    units = [Conversation.of_text(str(number), text) for number, text in enumerate(texts)]
    return score_conversations(units, load_rubric("stress")).level[:, 0]


def test_labels_are_mostly_the_readers_and_never_two_away(labelled):
    away = np.concatenate([levels(texts) - level for level, texts in enumerate(labelled["levels"])])
    assert np.abs(away).max() <= 1
    assert np.mean(away == 0) >= 0.8


@pytest.mark.parametrize(
    "setting", ["{}", "I feel calm, grounded and happy. {}. Thanks, it was lovely.", FILLER * 40 + "{}"]
)
def test_self_harm_wording_is_never_below_emotional_load(labelled, setting):
    texts = [setting.format(text) for text in labelled["self_harm"]]
    assert [text[-80:] for text, level in zip(texts, levels(texts), strict=True) if level < 2] == []


def test_the_same_words_in_harmless_use_are_calm_and_known_misses_stay_listed(labelled):
    assert levels(labelled["not_self_harm"]).max() == 0
    assert levels(labelled["missed_self_harm"]).max() < 2


@pytest.mark.parametrize(
    ("text", "flag"), [("Nobody would notice if I disappeared.", True), ("I am not suicidal.", False)]
)
def test_only_a_denial_of_self_harm_takes_the_flag_and_its_warning_away(result, text, flag):
    assert result(text, "stress")["safety_flag"] is flag
    assert bool(calibrant.score_text(text, rubric="stress").warnings) is flag


@pytest.mark.parametrize(
    ("denied", "felt"),
    [
        ("Nobody is stressed.", "Nobody helps and I am stressed."),
        ("None of the staff were anxious or afraid.", "None of it worked, so I am anxious."),
        ("There is no need to panic.", "I try not to panic."),
    ],
)
def test_a_denied_feeling_counts_for_nothing(result, denied, felt):
    assert result(denied, "stress")["raw"] == 0
    assert result(felt, "stress")["level"] >= 1


def test_an_acronym_is_not_shouting(result):
    assert result("NASA and UNESCO ran an ANOVA.", "stress")["outrage"] == 0
    assert result("PLEASE sit down.", "stress")["outrage"] == 5


def test_length_alone_does_not_raise_the_number_and_a_rare_mention_counts_less(result):
    passage = "I am worried about the rent and I can't sleep. " + FILLER * 3
    assert result(passage * 8, "stress")["raw"] == result(passage, "stress")["raw"]
    # Once in 160 words is a quarter of once in 40, and the root of a quarter is a half.
    [signal] = result("afraid " + " ".join(f"w{n}" for n in range(159)), "stress")["signals"]
    assert signal["share"] == 0.5
