"""Worked examples of a scorecard, on the markers of fixtures/rubrics/small.toml."""

from dataclasses import replace
from math import log2, sqrt

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from instrument.comparison import compare
from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.rubric import load_rubric, rubric_text
from instrument.rubric.scorecard_rules import MEASURES
from instrument.rubric.toml_file import rubric_from
from instrument.scoring import passage_conversation, score_conversations

UPTAKE = {
    "heard_words": 12,
    "first_person": ["i", "my"],
    "second_person": ["you", "your"],
    "stop_words": ["a", "i", "my", "you", "your", "the", "so", "is", "it", "on", "does", "not", "he", "said"],
    "suffixes": ["s", "es", "e", "ed"],
    "shortest_stem": 3,
}


@pytest.fixture(scope="module")
def carded(small_rubric):
    def make(**card):
        tables = small_rubric.model_dump(exclude_defaults=True)
        tables["language"]["uptake"] = UPTAKE
        tables["indicators"]["concession"]["scorecard"] = {"full_words": 100} | card
        return rubric_from(tables, source="test")

    return make


def scored(rubric, passage):
    scores = score_conversations([passage_conversation(passage, "p")], rubric, evidence=True)
    found = scores.to_dict()["units"][0]["indicators"]["concession"]
    return found["raw"], [(e["marker"], e["text"], e["weight"]) for e in found["evidence"]]


def speaker(rubric, *turns):
    talk = Conversation("c", "g", ["Ana", "Bo"] * len(turns), [t for own in turns for t in (own, "Go on.")])
    scores = score_conversations([talk], rubric)
    return scores.raw[0, scores.indicators.index("concession")]


def padding(words):
    return " ".join(f"w{n}" for n in range(words)) + "."


RUNS = {"see": 0.1, "i see": 0.2, "i see now": 0.4, "now that": 0.8, "^well": 1.6, "see ?": -3.2}


@pytest.mark.parametrize(
    ("text", "points"),
    [
        ("We see.", 0.1),
        ("I see.", 0.2),
        ("I, um, see now.", 0.4),
        ("I see now that it rains.", 0.4 + 0.8),
        ("I see. Now that it rains, we see.", 0.2 + 0.8 + 0.1),
        ("We see it and they see it.", 0.1),
        ("Well.", 1.6),
        ("Oh well.", 1.6),
        ("It went well.", 0),
        ("Can we see?", -3.2),
        ("do you see it", -3.2),
        ("Can I see?", 0.2),
        ('The note read "I see now".', 0),
        ('I "see now".', 0),
        ("He said I see now.", 0),
        ("It is not that I see now.", 0),
        ("", 0),
    ],
)
def test_the_longest_run_counts_once_where_it_is_meant(carded, text, points):
    assert scored(carded(runs=RUNS), text)[0] == approx(points)


def test_a_run_that_holds_its_negator_counts(carded):
    assert scored(carded(runs={"not agree": -1.0, "agree": 2.0}), "I don't agree.") == (
        -1,
        [("run: not agree", "don't agree", -1)],
    )


@given(st.lists(st.sampled_from(["i", "see", "now", "that", "rain"]), max_size=12))
def test_runs_match_a_plain_search(carded, words):
    runs = {"see": 1.0, "i see": 2.0, "i see now": 4.0, "now that": 8.0, "see now that i": 16.0, "that": 32.0}
    rubric = carded(runs=runs)
    rubric = rubric.revised(language=rubric.language.model_copy(update={"stutters": None}))
    spans = [(a, b) for b in range(len(words) + 1) for a in range(b) if " ".join(words[a:b]) in runs]
    outer = [s for s in spans if not any(o != s and o[0] <= s[0] and s[1] <= o[1] for o in spans)]
    assert scored(rubric, " ".join(words))[0] == sum(
        runs[row] for row in {" ".join(words[a:b]) for a, b in outer}
    )


def test_runs_fade_in_a_long_turn_and_markers_do_not(carded):
    rubric = carded(full_words=4, runs={"i see": 1.0}, base=0.25)
    assert scored(rubric, f"I see. Fair point. {padding(12)}") == (
        0.25 + 0.5 + 1,
        [("run: i see", "I see", 0.5), ("grant", "Fair point", 1)],
    )


def test_repeats_of_a_marker_earn_by_the_square_root(carded):
    raw, evidence = scored(carded(), "Fair point. Good point. That's true. I was wrong.")
    assert (raw, [weight for *_, weight in evidence]) == (2, [0.5] * 4)


# Content words: brother, drives, night, bus; then brother, drove (no stem in common), night, bus, often, far.
EXCHANGE = ("My brother drives the night bus?", "So your brother drove a night bus often. Is it far?")
WORKED = {
    "length": log2(11),
    "brevity": 1 / 11,
    "asks": 1,
    "question_share": 3 / 11,
    "ends_asking": 1,
    "reply": 1,
    "answer": 1,
    "length_heard": log2(7),
    "echo": sqrt(3),
    "echo_share": 3 / 6,
    "echo_cover": 3 / 4,
    "echo_in_order": 1 / 6,
    "echo_to_you": sqrt(3 / 6),
    "echo_in_question": 0,
    "content_share": 6 / 11,
    "new_content": log2(4),
    "i_to_you": 1,
}


@pytest.mark.parametrize("name", MEASURES)
def test_each_measure_and_its_evidence(carded, name):
    raw, evidence = scored(carded(measures={name: 2.0}), EXCHANGE)
    assert raw == approx(2 * WORKED[name])
    assert sum(weight for *_, weight in evidence) == approx(raw, abs=1e-3)
    words = ["brother", "night", "bus"] if name.startswith("echo") else [""]
    assert [text for _, text, _ in evidence] == (words if raw else [])


@pytest.mark.parametrize(
    "exchange",
    [
        ("The night bus.", 'It is "the night bus".'),
        ("The night bus.", "He said the night bus."),
        ("The night bus.", "It is not the night bus."),
        (f"The night bus. {padding(12)}", "The night bus."),
        ("The night bus.",),
    ],
)
def test_no_echo_in_words_not_meant_or_long_past(carded, exchange):
    assert scored(carded(measures={"echo": 1.0}), exchange)[0] == 0


def test_every_measure_is_nothing_without_words(carded):
    rubric = carded(measures=dict.fromkeys(MEASURES, 1.0), base=1.0, clear=1.0)
    assert scored(rubric, ("Is it far?", "Um."))[0] == scored(rubric, "")[0] == 0
    assert score_conversations([], rubric).raw.shape == (0, 6)


def test_a_speaker_is_the_average_of_their_turns(carded):
    assert speaker(carded(), "Fair point on that.", padding(16)) == approx(1 * 2 / (2 + 4))


def test_a_clear_instance_holds_however_much_else_is_said(carded):
    rubric = carded(clear=0.6, speaker_words=50, runs={"i see": 0.5})
    assert speaker(rubric, *["I see."] * 40) == 0.5
    assert speaker(rubric, "Fair point.", "Good point.") == approx(0.6 + 0.4 + 0.4)
    assert speaker(rubric, "Fair point.", "Good point.", *[padding(49)] * 4) == approx(
        0.6 + 0.8 / sqrt(200 / 50)
    )


def test_a_turn_scores_the_same_in_any_batch_and_as_a_speaker(carded):
    rubric = carded(measures=dict.fromkeys(MEASURES, 0.3), runs=RUNS, clear=0.5, speaker_words=2)
    talk = replace(passage_conversation(EXCHANGE, "p"), turn_numbers=[0, 1])
    other = Conversation("o", "o", ["Cy"], ["My night bus, I see."])
    assert score_conversations([other, talk], rubric).raw[-1, 4] == scored(rubric, EXCHANGE)[0]


def test_indicators_without_a_scorecard_keep_their_scores(carded, small_rubric):
    talk = [passage_conversation("I think so. I think not. You idiot.", "p")]
    before, after = (
        score_conversations(talk, r, evidence=True) for r in (small_rubric, carded(runs={"zip": 1.0}))
    )
    assert (before.raw.tolist(), before.evidence) == (after.raw.tolist(), after.evidence)


@pytest.mark.parametrize(
    ("card", "message"),
    [
        ({"runs": {"you're right": 1.0}}, "contractions spelled out"),
        ({"runs": {"Right": 1.0}}, "lower case"),
        ({"runs": {"ok then": 1.0}}, "write 'okay'"),
        ({"measures": {"ecko": 1.0}}, "there is no 'ecko'"),
        ({"engine_share": 2.0}, "only the stress engine"),
    ],
)
def test_a_row_that_could_never_count_is_refused(carded, card, message):
    with pytest.raises(InputError, match=message):
        carded(**card)


def test_a_derived_rubric_states_rows_and_a_diff_names_them(tmp_path):
    parent = load_rubric("dialogue@1.0.0")
    card = {"full_words": 12, "runs": {"^so you": 0.5, "why ?": -0.25}}
    own = parent.revised(name="own", parent=parent.signature).with_indicator("concession", scorecard=card)
    (tmp_path / "own.toml").write_text(rubric_text(own), encoding="utf-8")
    assert '"^so you" = 0.5\n"why ?" = -0.25' in rubric_text(own)
    assert load_rubric(tmp_path / "own.toml").digest == own.digest != parent.digest
    added = {c.place: c.new for c in compare(parent, own).changes if ".runs." in c.place}
    assert added == {f"indicators.concession.scorecard.runs.{row}": p for row, p in card["runs"].items()}


def test_on_the_stress_engine_it_keeps_the_bounds_and_the_floor(cli, tmp_path):
    parent = load_rubric("stress@0.4.1")
    card = {"full_words": 50, "engine_share": 0.5, "runs": {"tea": 30.4, "today": -90.0, "gong": 500.0}}
    own = parent.revised(name="own").with_indicator("stress", scorecard=card)
    grave = "Three people were killed in the shooting today."
    texts = [Conversation.of_text(str(n), text) for n, text in enumerate(["Tea.", "Today.", "Gong.", grave])]
    assert score_conversations(texts, parent).raw[:, 0].tolist() == [0, 0, 0, 41]
    scores = score_conversations(texts, own, evidence=True)
    assert scores.raw[:, 0].tolist() == [30, 0, 100, 41]
    assert scores.details[0]["stress"]["label"] == "Mild activation"
    (tmp_path / "own.toml").write_text(rubric_text(own), encoding="utf-8")
    assert (
        '+30.40 for wording: "Tea"' in cli("score", "--text", "Tea.", "--rubric", tmp_path / "own.toml").out
    )
