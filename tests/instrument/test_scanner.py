import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.rubric import Marker
from instrument.scanner import tokenizer
from instrument.scoring import score_conversations


def scored(rubric, *texts):
    return score_conversations(
        [Conversation.of_text(str(n), t) for n, t in enumerate(texts)], rubric, evidence=True
    )


def hits(rubric, text, marker="grant"):
    return [(e.text, e.skipped) for e in scored(rubric, text).evidence[0] if e.marker == marker]


def with_marker(rubric, **fields):
    return rubric.with_indicator("contempt", markers=[Marker(name="probe", weight=1.0, **fields)])


@pytest.mark.parametrize(
    "written",
    [
        *("You're right", "YOU’RE RIGHT", "you are right", "youre right", "you 're right", "youʼre right"),
        *(
            "You're\n \u00a0right",
            "You're, um, right",
            "You're uh right",
            "You're... right",
            "You're — um — right",
        ),
        *("You're [inaudible 00:02:14] right", "You're {vocalsound} right", "You're (laughs) right"),
        *("You're, like, right", "You're, you know, right", "You're you're right", "You, you're right"),
        *("You're r- right", "You're r-right", "You're, um, you're right", "You're ri\u00adght"),
    ],
)
def test_a_phrase_is_found_however_it_was_transcribed(small_rubric, written):
    assert hits(small_rubric, f"Well. {written} about that.") == [(written, None)]


@pytest.mark.parametrize(
    "text",
    [
        "You're righteous.",
        "Bayou're right.",
        "Whoever you are, right?",
        "Here you are. Right.",
        "You're right-handed.",
    ],
)
def test_word_boundaries_punctuation_and_exceptions_stop_a_match(small_rubric, text):
    assert hits(small_rubric, text) == []


@pytest.mark.parametrize(
    ("text", "skipped"),
    [
        ('She ended with "well, you\'re right" and left.', "quoted"),
        ("She ended with “well. You’re right” and left.", "quoted"),
        ("She ended with 'well, you're right' and left.", "quoted"),
        ("She ended with ‘well, you’re right.’", "quoted"),
        ("It read 'the kids' bus is late, you're right' in red.", "quoted"),
        ("It read 'well, you're right about the buses' in red.", "quoted"),
        ('It read " well , you \'re right " in red .', "quoted"),
        ('It read "a 6" pipe, you\'re right" in red.', "quoted"),
        ("The neighbors' view holds, and you're right about the kids' bus.", None),
        ("In the '90s it was so, and you're right about the kids' bus.", None),
        ("Tell 'em you're right about the kids' bus.", None),
        ('It is 6" wide, so you\'re right, not 8" wide.', None),
        ("An open \" mark, and you're right.", None),
        ("It was 'fine', so you're right about the kids' bus.", None),
        ("I would never say you're right.", "negated"),
        ("I would never in all my long years on this council say you're right.", "negated"),
        ("I would never, um, say you're right.", "negated"),
        ("I would never say, um, you're right.", "negated"),
        ("I don't know, um, you're right.", None),
        ("I don't know, you're right.", None),
        ("I don't blame you, you're right.", None),
        ("I don't like it but you're right.", None),
        ("I can't deny you're right.", None),
        ('On the "never again" sign you\'re right.', None),
        ("i do not go there much these days at any rate you're right", None),
        ("He said you're right.", "reported"),
        ("He said so, and you're right.", None),
    ],
)
def test_quoted_negated_and_reported_matches_are_skipped(small_rubric, text, skipped):
    assert [reason for _, reason in hits(small_rubric, text)] == [skipped]


def test_nothing_reaches_from_one_text_into_the_next(small_rubric):
    scores = scored(
        small_rubric, 'I will not "', "you're right", '" you are', "right [a", "b] you're right", "but no"
    )
    assert (scores.raw[:, scores.indicators.index("concession")] > 0).tolist() == [0, 1, 0, 0, 1, 0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("You're a well-known face.", 4),
        ("Um, I I think, uh, th-that [crosstalk] works — really.", 5),
        ("It cost 1,200.50 at 10:30.", 5),
        ("Mm-hmm. [laughs]", 0),
        ("No. No. No.", 3),
        ("Zoë’s café", 2),
        ("go " * 50, 50),
    ],
)
def test_words_are_counted_without_fillers_stutters_and_marks(small_rubric, text, words):
    assert scored(small_rubric, text).words.tolist() == [words]


@pytest.mark.parametrize(
    ("fields", "text", "found"),
    [
        (
            {"phrases": ["yeah, right"]},
            "Yeah, right! yeah right. Yeah. Right.",
            ["Yeah, right", "yeah right"],
        ),
        ({"phrases": ["^sure$"]}, "Sure. I am sure. Oh sure, sure thing", ["Sure"]),
        ({"phrases": ["^sure$"]}, "Oh sure, why not", ["sure"]),
        ({"phrases": ["a b", "b c", "a b c"]}, "a b c", ["a b c"]),
        ({"phrases": ["a"], "then": ["z"], "within": 2}, "a b c z. a b c d z. a b. c z", ["a b c z"]),
        (
            {"phrases": ["cost"], "only_in": "question"},
            "The cost. The Cost? how much did it COST",
            ["Cost", "COST"],
        ),
        ({"phrases": ["as if"], "to_sentence_end": True}, "As if, my friend. Next.", ["As if, my friend"]),
        ({"patterns": [{"regex": r"\w+ish"}]}, "Childish, foolishly", ["Childish"]),
        ({"patterns": [{"regex": r"you are \w+", "anchors": ["you"]}]}, "Oh, you're dim.", ["you're dim"]),
        (
            {"phrases": ["us statement", "straße"]},
            "The U.S. statement, STRASSE",
            ["U.S. statement", "STRASSE"],
        ),
    ],
)
def test_marker_options(small_rubric, fields, text, found):
    assert [text for text, _ in hits(with_marker(small_rubric, **fields), text, "probe")] == found


def test_a_comma_where_no_clause_can_end_is_a_hesitation(small_rubric):
    assert hits(small_rubric, "It was my, father.", "own_past") == [("my, father", None)]


@pytest.mark.parametrize(
    ("text", "asks"), [('She asked "why?"', False), ('What do you mean by "fair"?', True)]
)
def test_a_quoted_question_mark_is_not_the_speakers(small_rubric, text, asks):
    assert any(not skipped for _, skipped in hits(small_rubric, text, "any_question")) == asks


def test_a_marker_can_count_when_negated(small_rubric):
    rubric = with_marker(small_rubric, phrases=["my son"], counts_when=["negated"])
    assert hits(rubric, 'I never see my son. "My son"', "probe") == [("my son", None), ("My son", "quoted")]


def test_a_runaway_pattern_names_its_marker(small_rubric):
    rubric = with_marker(small_rubric, patterns=[{"regex": r"(a|aa)+(a|aa)+\d"}])
    with pytest.raises(InputError, match="marker 'probe' runs away"):
        scored(rubric, "a" * 200)


@pytest.mark.parametrize("clutter", ['"', " “a", " 'a", "[", " (", ", like", "a-"])
def test_a_huge_cluttered_line_is_still_read(small_rubric, clutter):
    assert len(hits(small_rubric, clutter * 100_000 + " . You're right.")) == 1


def test_forgetting_chunks_changes_no_score(small_rubric, monkeypatch):
    monkeypatch.setattr(tokenizer, "MOST_CHUNKS_REMEMBERED", 0)
    for novel in ("aardvark", "zebra"):
        assert hits(small_rubric, f"{novel} you're right") == [("you're right", None)]


FRAGMENTS = [
    "you're right",
    "stupid",
    "my father",
    "but",
    "not",
    "um",
    "what made you",
    "İ",
    "ß",
    "😀",
    "e\u0301",
]
MARKS = [*" \n\t\x00\x01\x1c\u2003,.?\"'“”’-[]", "..."]
noisy_text = st.lists(st.sampled_from(FRAGMENTS + MARKS + [" "] * 10) | st.text(max_size=3), max_size=40).map(
    "".join
)


@given(st.lists(noisy_text, min_size=1, max_size=4))
def test_offsets_cover_the_phrase_and_scores_stay_in_bounds(small_rubric, texts):
    scores = scored(small_rubric, *texts)
    assert (scores.raw >= 0).all()
    assert ((scores.confidence >= 0.3) & (scores.confidence <= 1)).all()
    for text, evidence in zip(texts, scores.evidence, strict=True):
        for found in evidence:
            assert found.text == text[found.start : found.end] != ""
            assert found.marker != "insult" or found.text.startswith("stupid")


@given(st.lists(noisy_text, min_size=2, max_size=4))
def test_a_text_scores_the_same_alone_and_in_a_batch(small_rubric, texts):
    assert scored(small_rubric, *texts).evidence == tuple(scored(small_rubric, t).evidence[0] for t in texts)


@given(st.lists(st.sampled_from(["a", "b", "c", "ab", "B", "c,"]), max_size=30).map(" ".join))
def test_hits_equal_those_of_a_plain_regular_expression(small_rubric, text):
    rubric = with_marker(small_rubric, phrases=["a b", "c a b"]).revised(language={})
    expected = [match.span() for match in re.finditer(r"\b(c a b|a b)\b", text, re.IGNORECASE)]
    assert [(e.start, e.end) for e in scored(rubric, text).evidence[0] if e.marker == "probe"] == expected
