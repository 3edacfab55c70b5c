"""Worked examples, with the weights of fixtures/rubrics/small.toml."""

import pytest
from pytest import approx

from instrument.conversation import Conversation
from instrument.rubric import load_rubric
from instrument.scores import levels_of
from instrument.scoring import combine, scan, score_conversations
from instrument.units import segments_of

BUS = "My brother drives the night bus on the harbor route."


def talk(*lines, **options):
    speakers, texts = zip(*(line.split(": ", 1) for line in lines), strict=True)
    return Conversation("c", "g", speakers, texts, **options)


def padding(words):
    return " ".join(f"w{n}" for n in range(words)) + "."


@pytest.fixture
def ana(small_rubric):
    def look(indicator, *lines):
        scores = score_conversations([talk(*lines)], small_rubric, evidence=True)
        return next(u for u in scores.to_dict()["units"] if u["speaker"] == "Ana")["indicators"][indicator]

    return look


@pytest.mark.parametrize(
    ("text", "raw", "level"),
    [
        ("I think so.", 0.5 * 100 / 75, 1),
        (f"I think so. {padding(197)}", 0.5 * 100 / 200, 0),
        (f"I think so. I see your point. {padding(93)}", 1.5, 2),
        ("You're right, but no.", 0, 0),
        # Earned 0.5; the counter-marker's 1.0 may take only 60% of it.
        ("You're right, but I think not.", 0.2 * 100 / 75, 0),
        # Earned 2.5, so the counter-marker takes all of its 1.0.
        ("Fair point. Good point. I think so. You're right, but no.", 1.5 * 100 / 75, 3),
    ],
)
def test_rates_are_normalised_suppressed_and_damped(ana, text, raw, level):
    found = ana("receptiveness", f"Ana: {text}")
    assert (found["raw"], found["level"]) == (approx(raw), level)


def test_a_rate_equal_to_a_cut_reaches_the_level(ana):
    assert levels_of([0.34, 0.35, 3.0], [0.35, 0.9, 1.8, 3.0]).tolist() == [0, 1, 4]
    # Four questions of 0.2 in 100 words; summed as floats they could fall short of the cut at 0.8.
    assert ana("curiosity", "Ana: A? B?", "Bo: So.", f"Ana: C? D? {padding(96)}")["level"] == 2


@pytest.mark.parametrize(
    ("indicator", "text", "confidence"),
    [
        ("concession", padding(59), 0.35),
        ("concession", padding(60), 0.30 + 0.45 * 60 / 400),
        ("concession", f"Fair point. {padding(198)}", 0.30 + 0.45 / 2 + 0.25 / 3),
        ("concession", f"{'Fair point. ' * 4}{padding(500)}", 1.0),
        ("contempt", f"{'Stupid. ' * 4}{padding(500)}", 0.65),
    ],
)
def test_confidence(ana, indicator, text, confidence):
    assert ana(indicator, f"Ana: {text}")["confidence"] == approx(confidence)


@pytest.mark.parametrize(
    ("lines", "follows"),
    [
        ([f"Bo: {BUS}", "Ana: Your brother drove buses?"], True),
        ([f"Bo: {BUS}", "Ana: how long has your brother driven there"], True),
        ([f"Bo: {BUS}", "Cy: Mm-hmm.", "Ana: Your brother drove buses?"], True),
        ([f"Bo: {BUS}", 'Ana: What do you mean by "night bus"?'], True),
        ([f"Bo: {BUS}", "Ana: Is your brother a good brother?"], False),
        ([f"Bo: {BUS}", "Ana: Your brother drives buses."], False),
        ([f"Bo: {BUS}", "Ana: How can you defend the night bus?"], False),
        ([f"Bo: {BUS}", 'Ana: The sign read "Where is the night bus?"'], False),
        ([f"Bo: {BUS}", "Cy: Lunch is here.", "Ana: Your brother drove buses?"], False),
        ([f"Ana: {BUS} Does my brother drive buses?"], False),
    ],
)
def test_follow_up_questions(ana, lines, follows):
    weights = [
        e["weight"] for e in ana("curiosity", *lines)["evidence"] if e["marker"] == "follow_up_question"
    ]
    assert weights == [1.6] * follows


def test_signals_are_exempt_from_damping(ana):
    found = ana("curiosity", f"Bo: {BUS}", "Ana: How could you? Your brother drove buses?")
    assert found["raw"] == approx((0.2 * 0.4 + 1.6) * 100 / 75)


def test_many_shallow_questions_earn_little(ana):
    assert ana("curiosity", "Ana: A? B? C? D? E?")["raw"] == approx(2 * 0.2 * 100 / 75)


@pytest.mark.parametrize(
    ("before", "weight"),
    [
        (["Bo: My mother left."], 2.2),
        (["Bo: My mother left.", "Cy: Oh dear."], 2.2),
        (["Bo: My mother left.", "Cy: Oh dear.", "Bo: Yes."], 1.0),
        (['Bo: The card said "my mother".'], 1.0),
        (["Ana: My mother left.", "Bo: Oh dear."], 2.0),
    ],
)
def test_reciprocated_disclosure(ana, before, weight):
    assert ana("personal_disclosure", *before, "Ana: My father too.")["raw"] == approx(weight * 100 / 75)


def test_signals_stay_within_a_conversation(small_rubric):
    scores = score_conversations(
        [talk("Cy: Hi.", f"Bo: {BUS}"), talk("Ana: My brother drove buses?")], small_rubric, evidence=True
    )
    assert {e.marker for e in scores.evidence[2]} == {"own_past", "any_question"}


def test_a_speaker_left_out_is_still_answered(small_rubric):
    conversation = talk(f"Host: {BUS}", "Ana: Your brother drove buses?", left_out=frozenset(["Host"]))
    scores = score_conversations([conversation], small_rubric)
    assert [unit.unit_id for unit in scores.units] == ["c/Ana"]
    assert scores.raw[0, scores.indicators.index("curiosity")] == approx(1.8 * 100 / 75)


def test_thirds_are_cut_at_the_nearest_turn_boundaries(small_rubric):
    # 90 words: the boundaries nearest to 30 and 60 are those at 25 and 65.
    conversation = talk(
        *(f"{who}: {padding(n)}" for who, n in zip("ABABA", (10, 15, 20, 20, 25), strict=True))
    )
    assert segments_of(conversation, 3) == ["opening", "opening", "middle", "middle", "closing"]
    scores = score_conversations([conversation], small_rubric, segments=3)
    assert dict(zip((unit.unit_id for unit in scores.units), scores.words, strict=True)) == {
        "c/A/opening": 10,
        "c/B/opening": 15,
        "c/A/middle": 20,
        "c/B/middle": 20,
        "c/A/closing": 25,
    }


def test_combining_an_old_scan_equals_scanning_again(small_rubric):
    grant, _ = small_rubric.indicators["concession"].markers
    refitted = small_rubric.with_indicator("concession", markers=[grant.model_copy(update={"weight": 3.0})])
    conversations = [talk("Ana: You're right, but no.")]
    raw = combine(scan(conversations, small_rubric), refitted).raw
    assert raw.tolist() == score_conversations(conversations, refitted).raw.tolist()
    assert raw[0, 4] == approx(3 * 100 / 75)


def test_a_rubric_with_other_indicators_needs_no_code(fixtures):
    scores = score_conversations(
        [talk("Ana: Thank you. Many thanks!")], load_rubric(fixtures / "rubrics/gratitude.toml")
    )
    assert (scores.indicators, scores.raw.tolist(), scores.level.tolist()) == (("gratitude",), [[4.0]], [[2]])


def test_no_conversations_give_no_units(small_rubric):
    assert score_conversations([], small_rubric, evidence=True).to_dict()["units"] == []
