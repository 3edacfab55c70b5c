"""Grave news of many kinds reaches Emotional load, and the same words in harmless use do not."""

import json
import random

import pytest

from instrument.conversation import Conversation
from instrument.rubric import load_rubric
from instrument.scoring import score_conversations

pytestmark = pytest.mark.parametrize("rubric", ["stress@0.4.1", "stress@0.5.0", "stress@0.6.0"])


def numbers(texts, rubric):
    units = [Conversation.of_text(str(number), text) for number, text in enumerate(texts)]
    return score_conversations(units, load_rubric(rubric)).raw[:, 0]


@pytest.mark.parametrize(
    ("kind", "low", "high"), [("grave", 41, 80), ("harmless", 0, 20), ("missed", 0, 40), ("mistaken", 41, 80)]
)
def test_each_sentence_keeps_its_status(fixtures, rubric, kind, low, high):
    texts = json.loads((fixtures / "stress/news.json").read_text(encoding="utf-8"))[kind]
    scored = zip(texts, numbers(texts, rubric), strict=True)
    assert [text for text, number in scored if not low <= number <= high] == []


def test_a_word_of_death_needs_people_or_an_event_in_its_own_sentence(rubric):
    apart, together = numbers(["The skiers left. The battery dies.", "The skier dies."], rubric)
    assert apart <= 20
    assert 41 <= together <= 60


def test_no_pattern_runs_away_on_a_long_text_full_of_its_anchors(rubric):
    words = ["people", "fire", "dead", "died", "two", "are", "bodies", "police", "killed", "12", "lives"]
    assert 41 <= numbers([" ".join(random.Random(0).choices(words, k=3000))], rubric)[0] <= 80
