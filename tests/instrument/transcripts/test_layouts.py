"""Speakers are known by how a file uses their labels, whatever the labels and the shape of the lines."""

import pytest

from instrument.files.errors import InputError

SAID = [
    "Why did you move?",
    "For the work - and the sea.",
    "Was it hard?",
    "At first, yes.",
    "And now?",
    "No.",
]
PAIRS = [
    ("Ana Ruiz", "Ben Oke"),
    ("I", "R"),
    ("Speaker 0", "Speaker 1"),
    ("Sunday", "ID 4"),
    ("The facilitator", "Member of the public"),
    ("Gesprächsleiterin", "Befragte 2"),
    ("Note", "Time"),
    ("Т", "Иван"),
]
SHAPES = [
    "{who}: {text}\n",
    "{who}：{text}\n",
    "{who} – {text}\n",
    "{who} - {text}\n\n",
    "{who}—{text}\n",
    "{who}\t{text}\n",
    "({who}) {text}\n",
    "[{who}] {text}\n",
    "<{who}> {text}\n\n",
    "{who}\n{text}\n\n",
    "{who}\n\n{text}\n\n",
    "{who}\n{text}\n",
    "**{who}**\n\n{text}\n\n",
    "### {who}\n\n{text}\n\n",
    "{who}: {text} #00:00:0{n}-0#\n\n",
    "{n}  {who}: {text}\n",
]
TIMED_SHAPES = [
    "@0:0{n} - {who}\n{text}\n\n",
    "00:00:0{n} {who}\n{text}\n\n",
    "[00:0{n}] {who}\n{text}\n",
    "00:00:0{n} - 00:00:09 {who}\n{text}\n\n",
    "{who} 0:0{n}\n{text}\n\n",
    "{who} | 00:0{n}\n{text}\n\n",
    "{who} (00:0{n})\n{text}\n\n",
    "{who} [00:00:0{n}]\n{text}\n\n",
    "{who}\n00:00:0{n}\n{text}\n\n",
    "00:00:0{n}\n{who}\n{text}\n\n",
    "{who}: {text} (00:0{n})\n",
    "{who}: {text} [0:0{n}]\n",
    "{who}: {text} 00:00:0{n}\n\n",
    "[00:0{n}.000 --> 00:09.000] {who}: {text}\n",
    "[00:00:0{n}.000 --> 00:00:09.000]  ({who}) {text}\n",
    "00:00:0{n},000 --> 00:00:09,000 {who}: {text}\n",
    "00:00:0{n},000 --> 00:00:09,000 [{who}]\n{text}\n\n",
    "[{n}.00s - 9.00s] {who}: {text}\n",
    "[{n}.00 - 9.00] {who}: {text}\n",
    "[00:00:0{n}:00] {who}: {text}\n",
    "00:0{n} - 00:09\n{who}: {text}\n\n",
    "[0:0{n}] {who} – {text}\n",
]


def written(shape, talk):
    return "".join(shape.format(who=who, text=text, n=n) for n, (who, text) in enumerate(talk, 1))


@pytest.mark.parametrize("shape", SHAPES + TIMED_SHAPES)
@pytest.mark.parametrize("title", ["", "Harbour Study\n\n"])
def test_any_labels_in_any_shape(turns, shape, title):
    talks = [list(zip(pair * 3, SAID, strict=True)) for pair in PAIRS]
    assert [turns(title + written(shape, talk)) for talk in talks] == talks


@pytest.mark.parametrize("shape", TIMED_SHAPES)
def test_times_are_kept_as_times(read, shape):
    assert read(written(shape, zip(PAIRS[0] * 3, SAID, strict=True))).starts == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("shape", SHAPES + TIMED_SHAPES)
def test_someone_may_speak_once(turns, shape):
    talk = list(zip(["Ana", "Ben", "Ana", "Cy Young", "Ben", "Ana"], SAID, strict=True))
    assert turns(written(shape, talk)) == talk


@pytest.mark.parametrize(
    "shape", ["{who} – {text}\n", "({who}) {text}\n", "{who}\n{text}\n\n", "@0:0{n} - {who}\n{text}\n\n"]
)
def test_two_turns_are_enough(turns, shape):
    talk = list(zip(PAIRS[0], SAID, strict=False))
    assert turns(written(shape, talk)) == talk


@pytest.mark.parametrize("label", ["Member of the public", "Sunday", "ID 4", "My mother", "Date", "voice 2"])
@pytest.mark.parametrize("said", ["You are wrong.", "I object."])
@pytest.mark.parametrize("times", [1, 2, 30])
def test_an_odd_label_among_names_is_a_speaker(turns, label, said, times):
    talk = [("Ana", "Hello."), ("Ben", "Go on."), ("Ana", "Well."), (label, said), ("Ben", "Oh.")] * times
    assert turns(written("{who}: {text}\n", talk)) == talk


def test_a_label_that_recurs_may_open_the_file_and_speak_in_lower_case(turns):
    talk = [("Man in the front row", "yeah"), ("Ana", "Go on."), ("Ben", "Do.")] * 2
    assert turns(written("{who}: {text}\n\n", talk)) == talk


def test_questions_and_answers_marked_with_a_full_stop(turns):
    talk = list(zip("QAQAQA", SAID, strict=True))
    assert turns(written("{who}.  {text}\n", talk)) == talk


@pytest.mark.parametrize(
    "text",
    [
        "okay\nso we left\nyeah\nand came back\nokay\nlater on\nyeah\nfine",
        "Okay\nSo we left\nYeah\nAnd came back\nOkay\nLater on\nYeah\nFine",
        "Well - we left.\nIt rained.\nSo - we came back.\nThat was all.",
        "[Music]\nwe left\n[Applause]\nthanks\n[Music]\nand then\n[Applause]\nbye",
        "(laughs) We left.\nIt rained.\n(sighs) We came back.\n(laughs) Twice.\nYes.\n(sighs) Oh.\nNo.\nSo.",
        "Introduction\n\nWe left.\n\nMethods\n\nWe walked.\n\nResults\n\nWe arrived.",
        "A. We left.\nB. We walked.\nThat was the plan.",
    ],
)
def test_speech_that_resembles_a_layout_has_no_speakers(turns, text):
    assert turns(text) == [(None, " ".join(text.split()))]


@pytest.mark.parametrize(
    "shape",
    [
        "[00:0{n}.000 --> 00:09.000]  {text}\n",
        "00:00:0{n}.000 --> 00:00:09.000 {text}\n",
        "[{n}.00s -> 9.00s] {text}\n",
        "0:0{n} - 0:09\n{text}\n\n",
        "(0:0{n} - 0:09) {text}\n",
        "0:0{n}\n{text}\n",
        "{text} (00:0{n})\n",
        "0:00:0{n}.000,0:00:09.000\n{text}\n\n",
    ],
)
def test_times_without_speakers_are_no_speech(read, shape):
    transcript = read(written(shape, [(None, text) for text in SAID]))
    assert (transcript.speakers, transcript.texts, transcript.starts) == ([None], [" ".join(SAID)], [1])


@pytest.mark.parametrize(
    "question",
    [
        "Question 2. What would help? Why?",
        "2. What would help?",
        "2) What would\nhelp?",
        "Q2: Tell us what would help.",
        "Frage 2: Was würde helfen?",
        "Topic 2 – Getting to work",
        "Prompt 2. What would help?",
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_topic_guides_questions_are_no_ones_speech(read, question, gap):
    first = question.replace("2", "1")
    transcript = read(
        gap.join([first, "Arlo: By bike.", "Bea: On foot.", question, "Arlo: Locks.", "Bea: Paths."])
    )
    assert transcript.texts == ["By bike.", "On foot.", "Locks.", "Paths."]
    assert "Numbered questions" in " ".join(transcript.warnings)


def test_a_speakers_own_list_is_kept(turns):
    text = "Ana: Two things.\n1. It is far.\n2. It is dear.\nBen:\n1. Is it?\nAna: Yes.\nBen: Oh."
    assert turns(text)[:2] == [("Ana", "Two things. 1. It is far. 2. It is dear."), ("Ben", "1. Is it?")]


@pytest.mark.parametrize(
    "header",
    [
        "---\ntitle: Why we left.\nspeakers:\n  - Ana\n  - Ben\n---\n\n# Talk\n",
        "---\nTitle: Why we left.\n---\n",
        "Datum: 3. Mai 2025\nOrt: Küche\nDauer: 45 Minuten\n",
        "Entretien 4\nLieu : la cuisine\nEnquêtrice : Jo Oke\n",
    ],
)
@pytest.mark.parametrize("shape", ["{who}: {text}\n", "{who} – {text}\n", "{who}\n{text}\n\n"])
def test_front_matter_in_any_language_is_left_out(turns, header, shape):
    talk = list(zip(PAIRS[0] * 3, SAID, strict=True))
    assert turns(f"{header}\n{written(shape, talk)}") == talk


def test_two_good_readings_stop_the_run_until_one_is_chosen(turns):
    text = "Room 1  0:01\nQ: Why?\nA: Rain.\n\nRoom 2  0:09\nQ: Who?\n\n" * 2
    with pytest.raises(InputError, match=r'"Q", "A".*"Room 1".*--transcript-format'):
        turns(text)
    assert [speaker for speaker, _ in turns(text, transcript_format="otter")] == ["Room 1", "Room 2"] * 2


def test_an_odd_label_on_its_own_line_may_come_once(turns):
    talk = list(zip(["Ana", "Ben", "Ana", "Member of the public", "Ben", "Ana"], SAID, strict=True))
    assert turns(written("{who}\n{text}\n\n", talk)) == talk


def test_names_that_alternate_with_unpunctuated_speech(turns):
    talk = [("agent_1", "so what now"), ("agent_2", "ok")] * 5
    assert turns(written("{who}\n\n{text}\n\n", talk)) == talk


def test_a_smiley_ends_no_label(turns):
    assert turns("Hey there :) Ready?\nThank you :D\nYes.")[0][0] is None


def test_a_long_label_is_a_speaker_if_it_recurs(turns):
    talk = list(zip(["Ana", "Man at the back of the hall on the left"] * 3, SAID, strict=True))
    assert turns(written("{who}: {text}\n", talk)) == talk


def test_a_numbered_topic_between_turns_is_no_ones_speech(turns):
    text = "Ana: Why move?\n\nBen: For work.\n\n2. Life in the town\n\nAna: And now?\n\nBen: No.\n"
    assert [said for _, said in turns(text)] == ["Why move?", "For work.", "And now?", "No."]


def test_an_opening_with_spaced_punctuation_is_no_header(turns):
    talk = [("Ana", "Alright , so I should read"), ("Ben", "OK . Go")] + [("Ana", "one"), ("Ben", "two")] * 3
    assert turns(written("{who}: {text}\n", talk)) == talk
