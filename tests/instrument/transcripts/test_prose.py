import pytest

TALK = "Interviewer: Why nights?\n\nP1: The quiet.\n\nInterviewer: Only that?\n\nP1: And the pay.\n"
TURNS = [
    ("Interviewer", "Why nights?"),
    ("P1", "The quiet."),
    ("Interviewer", "Only that?"),
    ("P1", "And the pay."),
]
NOTICE = (
    "This editable transcript was computer generated and might contain errors. "
    "People can also change the text after it was created."
)


@pytest.mark.parametrize("spacing", ["\n", "\n\n"])
@pytest.mark.parametrize(
    "header",
    [
        "Date: 3 May 2025",
        "Interviewer: the author\nDate: 3 May",
        "Interviewer: Jo Oke",
        "Interviewer: Dr. Jo van Oke\nInterviewee: P1\nDate of interview: 3 May, 10:30",
        "NIGHT WORK\nInterview 4\nTime: 10:30\nInterviewer: JO",
        "Night work: an oral history\nDate: 3 May\nInterviewer: Jo Oke (JO)\nP1: Rosalind Ash",
        "Project: Night work\nWard: 7b\nNotes: Names were changed.\nInterviewer: J. Oke\n-----",
        "Title: Nights\nInterviewer: JO OKE\nParticipants:\nJo\nRosalind",
        "Interviewer: Jo Oke, research assistant\nDuration: 45:10",
        "Interview with P1, 3 May 2025\n[Recording starts]",
    ],
)
def test_header_lines_are_left_out_with_a_warning(read, turns, header, spacing):
    text = header + spacing + TALK.replace("\n\n", spacing)
    assert turns(text) == TURNS
    assert any("left out" in warning for warning in read(text).warnings)


def test_unknown_header_keys_end_at_the_blank_line(turns):
    assert turns(f"Date: 3 May\nWard: 7b\nFunder: The Night Trust.\n\n{TALK}") == TURNS


@pytest.mark.parametrize("first", ["Hello Ben", "Name?", "Rosalind.", "so tell me", "OK", "Good Morning"])
@pytest.mark.parametrize("header", ["", "Date: 3 May\n\n"])
def test_a_short_first_turn_is_not_a_header(turns, header, first):
    assert turns(f"{header}Interviewer: {first}\n\nP1: Yes.\n") == [("Interviewer", first), ("P1", "Yes.")]


@pytest.mark.parametrize(
    "labels",
    [
        ("Ana", "Ben", "Cy"),
        ("ana", "ben", "cy"),
        ("I", "R", "A"),
        ("Q", "A", "P07"),
        ("DR. OKE", "MRS. ASH", "J.R."),
        ("INT.", "RESP.", "THE CHAIR"),
        ("Speaker 1", "Second nurse", "Unidentified male voice"),
        ("Me", "You", "Will"),
        ("1", "2", "3"),
        ("José de la Cruz", "Zoë O’Neil-Ash", "Ana (nurse)"),
        ("Question", "Answer", "Person one"),
    ],
)
@pytest.mark.parametrize("said", [("Why?", "It rained.", "Yes."), ("why", "it rained", "yes")])
def test_each_speaker_may_speak_only_once(turns, labels, said):
    expected = list(zip(labels, said, strict=True))
    for spacing in ("\n", "\n\n"):
        assert turns(spacing.join(f"{label}: {text}" for label, text in expected)) == expected


@pytest.mark.parametrize(
    "layout",
    [
        "{0}:\t{1}",
        "{0}:{1}",
        "{0} : {1}",
        "  {0}: {1}",
        "{0}:\n{1}",
        "{0}:\n\n{1}",
        "[00:01:02] {0}: {1}",
        "00:01:02 {0}: {1}",
        "(1:02)\t{0}:\t{1}",
        "01:02 - {0}: {1}",
        "[00:01:02]\n{0}: {1}",
        "00:01:02\n{0}: {1}",
        "{0} [00:01:02]: {1}",
        "{0} (01:02): {1}",
        "{0}: [01:02] {1}",
        "[{0}]: {1}",
        "**{0}:** {1}",
        "**{0}**: {1}",
        "**[00:01:02] {0}:** {1}",
    ],
)
def test_layouts_of_a_label(read, turns, layout):
    text = "\n".join(layout.format(*turn) for turn in TURNS)
    assert turns(text) == TURNS
    assert read(text).starts == ([62] * 4 if "02" in layout else None)


@pytest.mark.parametrize("spacing", ["\n", "\n\n"])
@pytest.mark.parametrize(
    "line",
    [
        "one thing: it was cold",
        "this: never again",
        "rule: never again",
        "night shift: never again",
        "Monday: never again",
        "St Mary’s: never again",
        "22:00 and that was that: the end",
        "https://example.org/a: a site",
        "3:1 against",
        "I said: no",
    ],
)
def test_a_wrapped_line_may_begin_with_words_and_a_colon(turns, line, spacing):
    start = "It was a long time ago, and all that I can remember of it now is"
    text = TALK.replace("The quiet.", f"{start}\n{line}.").replace("\n\n", spacing)
    assert turns(text) == [TURNS[0], ("P1", f"{start} {line}."), *TURNS[2:]]


@pytest.mark.parametrize(
    "paragraph",
    [
        "Remember: it was cold.",
        "My advice: leave.",
        "Big mistake: I stayed. And so on.\n\nFor years.",
        "Leeds: never again.",
        "Note: it was cold.",
        "[Note: she laughs]",
        "[inaudible 00:02:14]",
        "(pause: 3 seconds)",
        "Well, Jo: it was cold.",
        "7:30",
    ],
)
def test_an_unlabelled_paragraph_continues_the_turn(turns, paragraph):
    text = TALK.replace("The quiet.", f"The quiet.\n\n{paragraph}")
    assert turns(text) == [TURNS[0], ("P1", " ".join(f"The quiet. {paragraph}".split())), *TURNS[2:]]


def test_a_third_person_may_interrupt_once(turns):
    text = TALK.replace("The quiet.", "The\n\nNurse: Tea?")
    assert turns(text) == [TURNS[0], ("P1", "The"), ("Nurse", "Tea?"), *TURNS[2:]]


def test_notes_beside_a_label(turns):
    text = "Ana: Hi.\n[laughs] Ben: Hello.\nAna [quietly]: Bye.\nBen: Bye."
    assert turns(text) == [
        ("Ana", "Hi. [laughs]"),
        ("Ben", "Hello."),
        ("Ana", "[quietly] Bye."),
        ("Ben", "Bye."),
    ]


def test_speech_above_the_first_label_is_kept(turns):
    assert turns(f"Is it on? Good.\n{TALK}") == [(None, "Is it on? Good."), *TURNS]


@pytest.mark.parametrize(
    "text",
    [
        "Hello.\nHow are you?\nParacetamol: two a day.\nThanks.\nBye.",
        "Okay: so it began at 5:30, and one thing: it hurt.",
        "Um, probably around 5:30.\nYes.",
        "how can i help\nthe thing is: it hurts\nright",
        "Note: this is all there is.",
        "how can i help\nparacetamol: two a day\nthanks",
        "When?\n7:30\nGood.\nAnd then?",
        "[Music] hello there",
        "{laughs} hello there",
    ],
)
def test_a_stray_colon_makes_no_speaker(read, turns, text):
    assert turns(text) == [(None, " ".join(text.split()))]
    assert read(text).format == "unlabelled"


def test_recognisers_output_loses_no_words(read, shared):
    paths = [path for path in shared.glob("asr/primock57/*/*0[1-3].txt") if path.parent.name != "reference"]
    for path in paths:
        transcript = read(path.read_bytes())
        assert transcript.speakers == [None]
        assert transcript.texts[0].split() == path.read_text(encoding="utf-8").split()
    assert paths


def test_the_format_can_be_overridden(turns):
    assert turns("Ana: Hi.\nBen: Hello.", transcript_format="unlabelled") == [(None, "Ana: Hi. Ben: Hello.")]


def test_meet_as_text(read, turns):
    text = (
        "Apr 8, 2025\nChoir: Session Two - Transcript\n00:00:00\n \n"
        "Ana Ruiz: What made you join in the first\n"
        "ben oke: Me?\nAna Ruiz: place?\n \n \n00:01:09\n \nCy: At 10:30:00\n \n"
        f"Transcription ended after 00:01:42\n\n{NOTICE}\n"
    )
    assert turns(text) == [
        ("Ana Ruiz", "What made you join in the first"),
        ("ben oke", "Me?"),
        ("Ana Ruiz", "place?"),
        ("Cy", "At 10:30:00"),
    ]
    assert (read(text).starts, read(text).warnings) == ([0, None, None, 69], ())


@pytest.mark.parametrize("heading", ["### 00:01:09", "### 00:01:09 {#00:01:09}", "### **00:01:09**"])
def test_meet_as_markdown(turns, heading):
    text = (
        "Apr 8, 2025\n\n## Choir: two \\- Transcript\n\n### 00:00:00\n\n \n"
        "**Ana Ruiz\\-Oke:** Well\\-known\\! 2 \\* 3 \\[laughs\\]  \n"
        "**user\\_01:** One thing: yes\\.  \n \n \n\n"
        f"{heading}\n\n \n**user\\_01:** R\\&D  \n \n\n### Transcription ended after 00:01:42\n\n*{NOTICE}*\n"
    )
    assert turns(text) == [("Ana Ruiz-Oke", "Well-known! 2 * 3 [laughs]"), ("user_01", "One thing: yes. R&D")]


@pytest.mark.parametrize("title", ["# Bakery: Part 3\n", "Bakery: Part 3\n===\n", "Why bake?\n=========\n"])
@pytest.mark.parametrize("label", ["[00:00:07] **{}:**", "**{}:**", "{}:", "[00:00:07] {}:"])
def test_descript(turns, title, label):
    text = (
        f"{title}\n[00:00:00]\n\n{label.format('Ana')} Warm?\n\n"
        f"{label.format('Ben')} It is, [00:01:00] yes.\n\n"
        "[00:02:00]\n\nOne thing: [inaudible 00:02:14] it is hot.\n\n[00:03:00] Very.\n"
    )
    assert turns(text) == [
        ("Ana", "Warm?"),
        ("Ben", "It is, yes. One thing: [inaudible 00:02:14] it is hot. Very."),
    ]


def test_bold_labels_are_the_only_labels(turns):
    text = "**Ana:** It was *very* far.\n\nParis: never again.\n\n**Ben:** Yes."
    assert turns(text) == [("Ana", "It was very far. Paris: never again."), ("Ben", "Yes.")]


def test_one_bold_phrase_does_not_hide_plain_labels(turns):
    assert turns(f"**Date:** 3 May\n\n{TALK}") == TURNS


@pytest.mark.parametrize(
    ("opening", "added"),
    [("", []), ("Interviewer: Jo Oke\n", []), ("P1: Hm [00:01:00] \xa0\tso.\n", [("P1", "Hm so.")])],
)
def test_a_long_file_is_read_as_a_short_one_is(turns, opening, added):
    assert turns(opening + TALK * 30) == added + TURNS * 30


def test_a_speakers_title_may_begin_like_a_header_key(turns):
    assert turns("Project Manager: Ready?\nAna: Yes.") == [("Project Manager", "Ready?"), ("Ana", "Yes.")]


def test_a_name_is_one_name_however_its_accents_are_stored(turns):
    assert turns("Zo\u00eb: Hi.\nZoe\u0308: Again.") == [("Zo\u00eb", "Hi. Again.")]


def test_a_name_that_runs_on_into_a_sentence_is_speech(turns):
    assert turns("Interviewer: Mrs Ash\nwas first.\nP1: Yes.")[0] == ("Interviewer", "Mrs Ash was first.")


def test_a_first_turn_of_one_word_is_not_more_header(turns):
    header = "Interviewer: Maren Holt\nRespondent: Anonymous\n\n"
    found = turns(header + "Interviewer: Ready\nRespondent: Yes\nInterviewer: Go.")
    assert found == [("Interviewer", "Ready"), ("Respondent", "Yes"), ("Interviewer", "Go.")]


def test_a_speakers_name_in_lower_case_opens_a_turn_unless_the_line_was_wrapped(turns):
    opening = "Ann: Hi.\nBob: Hello\n"
    assert turns(opening + "ann: so where to\nBob: Home.\nAnn: Ok.")[2] == ("ann", "so where to")
    wrapped = "Ann: Hi.\n\nBob: And then I said to\nann: go home.\n\nAnn: Ok.\n\nBob: Yes."
    assert turns(wrapped)[1] == ("Bob", "And then I said to ann: go home.")
