import pytest
from hypothesis import given
from hypothesis import strategies as st
from whisper_normalizer.english import EnglishTextNormalizer

from calibration.retest.alignment import WordErrors, align, flags_of
from calibration.retest.lending import carry_speakers, match_speakers, with_baseline_punctuation
from calibration.retest.script import Script, spoken_words
from instrument.conversation import Conversation

RECORDING = Conversation("r", "r", (), ())
PIECES = st.sampled_from(
    ["you", "You're", "um", "right", "[laughs]", "3.5", "é", " ", " ", " ", ", ", ". ", "?", '"', "-"]
)
TEXTS = st.lists(PIECES, max_size=25).map("".join)


def script(*turns):
    """A turn is `Name: text`, or bare text."""
    speakers, texts = zip(
        *(turn.split(": ", 1) if ": " in turn else (None, turn) for turn in turns), strict=True
    )
    return Script.of(Conversation("r", "r", speakers, texts))


def turns(found):
    return [f"{turn.speaker}: {turn.text}" for turn in found.conversation(RECORDING).turns]


def carried(baseline, backend):
    return carry_speakers(baseline, backend, align(baseline, backend))


def halfway(baseline, backend):
    return with_baseline_punctuation(baseline, carried(baseline, backend), align(baseline, backend))


def test_speakers_carry_over_and_the_backend_keeps_its_wording():
    baseline = script("A: How are you, today?", "B: Mm-hmm.", "A: OK. I see your point.")
    backend = script('How were you today. Mhm. "Okay," I see the point!')
    assert turns(carried(baseline, backend)) == [
        "A: How were you today.",
        "B: Mhm.",
        'A: "Okay," I see the point!',
    ]


def test_an_inserted_word_goes_with_its_sentence():
    baseline = script("A: That is my view.", "B: Why do you say that?")
    assert turns(carried(baseline, script("That is my view, really. And why do you say that?"))) == [
        "A: That is my view, really.",
        "B: And why do you say that?",
    ]


def test_turns_join_around_a_missed_interjection():
    baseline = script("A: I grew up there.", "B: Wow.", "A: Then we moved.")
    assert turns(carried(baseline, script("I grew up there. Then we moved."))) == [
        "A: I grew up there. Then we moved."
    ]


@given(st.lists(TEXTS, min_size=1, max_size=4), TEXTS)
def test_carrying_over_loses_and_adds_nothing(said, heard):
    baseline = script("A: so", *(f"{'BA'[n % 2]}: {text}" for n, text in enumerate(said)))
    texts = carried(baseline, script(heard)).conversation(RECORDING).texts
    assert "".join("".join(texts).split()) == "".join(heard.split())
    assert [word.lower() for word in halfway(baseline, script(heard)).words] == [
        w.lower() for w in script(heard).words
    ]


@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_the_same_words_with_the_baselines_punctuation_are_the_baseline(said):
    baseline = script(*(f"{'AB'[n % 2]}: so {text}" for n, text in enumerate(said)))
    assert turns(halfway(baseline, script(" ".join(baseline.words).upper()))) == turns(baseline)


@pytest.mark.parametrize(
    ("said", "heard", "expected"),
    [
        ("Well, is it true? No.", "well is it new no", "Well, is it new? No."),
        ("Is it true? No.", "is it no", "Is it? No."),
        ("Is it true? No.", "is it true then no", "Is it true then? No."),
        ("It is so. Why?", "It is so. Is it? Why?", "It is so. is it? Why?"),
        ('He said "you are wrong" twice.', "he said are twice", 'He said "are" twice.'),
    ],
)
def test_the_halfway_text(said, heard, expected):
    assert halfway(script(said), script(heard)).text(0, 99) == expected


def test_own_speakers_are_matched_by_their_words_not_their_names():
    baseline = script("A: one two three four", "B: five six seven", "A: eight nine ten")
    backend = script("B: one two three", "A: four five six seven", "B: eight nine", "C: ten")
    renamed, wrong, aligned = match_speakers(baseline, backend, align(baseline, backend))
    assert turns(renamed)[:3] == ["A: one two three", "B: four five six seven", "A: eight nine"]
    assert (wrong, aligned, renamed.speakers[-1] in "AB") == (2, 10, False)


def test_spelling_fillers_and_marks_are_not_errors():
    said = script(
        "OK, um, I can’t recognise the colour. Alright, twenty-one [laughs] per cent, erm, you're right."
    )
    heard = script("okay I cannot recognize the color.All right 21% (laughter) you are right mm-hmm")
    assert WordErrors.between(said, heard).errors == 0


def test_error_counts():
    errors = WordErrors.between(
        script("the cat sat on the red mat today"), script("the bat sat on the mat today too")
    )
    assert (errors.substitutions, errors.deletions, errors.insertions, errors.rate) == (1, 1, 1, 3 / 8)


TRICKY = "it's been a week and half two hundred five colour won't 30 percent point"


@given(st.lists(st.sampled_from(TRICKY.split())))
def test_normalising_word_by_word_equals_whispers_normaliser(words):
    assert spoken_words(words) == EnglishTextNormalizer()(" ".join(words)).split()


WORDS = [f"w{first}{second}x" for first in "abcdefghij" for second in "abcdefghijklmnopqrst"]
NOISY = [word if position % 3 else "wrong" for position, word in enumerate(WORDS)]


def errors_in(words):
    return WordErrors.between(script(" ".join(WORDS)), script(" ".join(words)))


@pytest.mark.parametrize(
    ("words", "flag"),
    [
        (WORDS, None),
        (NOISY, None),
        ([word for position, word in enumerate(WORDS) if position % 4], None),
        ([], "empty"),
        (WORDS[:150], "truncated"),
        (WORDS[50:], "truncated"),
        (WORDS[:60] + WORDS[110:], "truncated"),
        ([word[::-1] if position % 10 else word for position, word in enumerate(WORDS)], "wrong_language"),
        (WORDS + ["thank", "you"] * 60, "overlong"),
    ],
)
def test_flags(words, flag):
    assert flags_of([errors_in(words), None]) == [flag, "missing"]


def test_an_outlier_is_judged_against_its_own_backend():
    bad = errors_in(WORDS[:80] + [word[::-1] for word in WORDS[80:]])
    assert flags_of([bad, *[errors_in(WORDS)] * 4])[0] == "outlier"
    assert flags_of([bad, *[errors_in(NOISY)] * 4])[0] is None
