import io

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

TEAMS_HEADER = "Review: part two?\nMay 20, 2025, 2:11PM\n1h 9m 12s\n\n"


def word_file(*paragraphs, table=(), xml=None):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    if xml:
        document.paragraphs[-1]._p.append(parse_xml(xml))
    if table:
        grid = document.add_table(len(table), len(table[0]))
        for row, cells in zip(grid.rows, table, strict=True):
            for cell, text in zip(row.cells, cells, strict=True):
                cell.text = text
    stream = io.BytesIO()
    document.save(stream)
    return stream.getvalue()


def test_zoom_saved_captions_run_past_midnight(read):
    transcript = read(
        "[Ana [host]] 23:59:58\nSo\n\n[Ana [host]] 23:59:58\n10:30:00\n\n[ben (guest)] 00:00:01\nNote: yes.\n"
    )
    assert (transcript.speakers, transcript.texts) == (
        ["Ana [host]", "ben (guest)"],
        ["So 10:30:00", "Note: yes."],
    )
    assert (transcript.starts, transcript.ends) == ([86398, 86401], None)


def test_zoom_closed_captions_have_no_speakers(turns):
    text = "14:02:11 Hello.\n14:02:11 Monday: we left at 8:15\n14:02:15 Paris: yes\n14:02:16 12\n"
    assert turns(text) == [(None, "Hello. Monday: we left at 8:15 Paris: yes 12")]


@pytest.mark.parametrize("event", ["Ana Ruiz started transcription\n\n", ""])
@pytest.mark.parametrize(
    "line", ["We met at 4:30", "4:30", "Around 4:30", "It was about   4:30", "Room B 4:30"]
)
def test_teams_speech_may_end_in_a_time(read, line, event):
    transcript = read(
        f"{TEAMS_HEADER}{event}Ana Ruiz   59:58\nWhen?\n\n"
        f"Oke, Ben (Guest)   1:00:05\n{line}\nI think.\n{line}\n\n"
        "Ana Ruiz   1:00:09\nI started transcription\n\nCy Host stopped transcription\n"
    )
    assert transcript.speakers == ["Ana Ruiz", "Oke, Ben (Guest)", "Ana Ruiz"]
    assert transcript.texts == [
        "When?",
        " ".join(f"{line} I think. {line}".split()),
        "I started transcription",
    ]
    assert (transcript.format, transcript.starts, transcript.warnings) == ("teams", [3598, 3605, 3609], ())


def test_teams_text_without_blank_lines(turns):
    text = "Ana started transcription\nAna   0:02\nWhen?\nben   0:05\nAt 4:30\nAna stopped transcription"
    assert turns(text) == [("Ana", "When?"), ("ben", "At 4:30")]


def test_a_teams_document(turns):
    header = ["Review", "May 20, 2025, 2:11PM", "9m 12s", "\nAna started transcription"]
    data = word_file(*header, "\nAna   0:02\n12 of us?\nAt 4:30", "\nBen   1:00:05\n5:15")
    assert turns(data) == [("Ana", "12 of us? At 4:30"), ("Ben", "5:15")]


def test_the_older_teams_document(read):
    transcript = read(
        word_file(
            "0:0:0.0 --> 0:0:2.340\nRuiz, Ana (Guest)\nHow many?",
            "0:0:2.500 --> 0:0:4.50\nben\n12",
            "0:0:5.0 --> 0:0:6.0\nben",
            "0:0:6.0 --> 0:0:7.0\nRuiz, Ana (Guest)\nOne thing: at 4:30",
        )
    )
    assert transcript.speakers == ["Ruiz, Ana (Guest)", "ben", "Ruiz, Ana (Guest)"]
    assert (transcript.texts, transcript.ends) == (["How many?", "12", "One thing: at 4:30"], [2.34, 4.05, 7])


def test_an_interview_in_word_with_tracked_changes(turns):
    insertion = f'<w:ins {nsdecls("w")}><w:r><w:t xml:space="preserve"> Twice.</w:t></w:r></w:ins>'
    data = word_file(
        "Date: 3 May", "Interviewer: Jo Oke", "Interviewer:\tDid you?", "P1: Yes.", xml=insertion
    )
    assert turns(data) == [("Interviewer", "Did you?"), ("P1", "Yes. Twice.")]


@pytest.mark.parametrize(
    "table",
    [
        [("Ana", "Hi."), ("Ben", "Hello.")],
        [("0:01", "Ana:", "Hi."), ("0:04", "Ben:", "Hello.")],
        [("Speaker", "Text"), ("Ana", "Hi."), ("Ben", "Hello.")],
    ],
)
def test_a_table_in_word(turns, table):
    assert turns(word_file("Interview 4", table=table)) == [("Ana", "Hi."), ("Ben", "Hello.")]


@pytest.mark.parametrize(
    "header",
    [
        "",
        "Hearing aids\nTue, Mar 4, 2025 10:15AM • 45:12\n\nSUMMARY KEYWORDS\n"
        "sharp, week\n\nSPEAKERS\nAna, Speaker 1\n\n",
        "Hearing aids\n\nTue, 3/4 10:15AM  45:12\n\n",
        "Hearing aids\n\nTue, Mar 04, 2025  1:05:12\n\nSUMMARY KEYWORDS\n\n"
        "sharp, week\n\nSPEAKERS\n\nAna, Dr. Oke Jr.\n\n",
    ],
)
def test_otter_with_and_without_names(turns, header):
    footer = "\nTranscribed by https://otter.ai\n"
    named = "Ana  0:02  \nWhen?\n\nUnknown Speaker  59:06\nAt 6:45\n\nSpeaker 1  1:00:08  \nNote: late.\n"
    assert turns(header + named + footer) == [
        ("Ana", "When?"),
        ("Unknown Speaker", "At 6:45"),
        ("Speaker 1", "Note: late."),
    ]
    for end in (footer, ""):
        assert turns(f"{header}0:02  \nWhen?\n\n0:06\nAt 6:45\n{end}") == [(None, "When? At 6:45")]


def test_rev_text(read):
    transcript = read(
        "Dr. Oke (guest) (59:58):\nOne thing: it [inaudible 00:59:59] ran.\n\nAnd more (12:00)\n\n"
        "(01:00:03):\nStill me.\n\nSpeaker 2 (01:00:09):\n[crosstalk 01:00:10]\n"
    )
    assert transcript.speakers == ["Dr. Oke (guest)", "Speaker 2"]
    assert transcript.texts == [
        "One thing: it [inaudible 00:59:59] ran. And more (12:00) Still me.",
        "[crosstalk 01:00:10]",
    ]
    assert transcript.starts == [3598, 3609]


def test_rev_ai_text(read):
    transcript = read(
        "Speaker 0    00:00:01    One thing: when?  \nSpeaker 1    00:00:03    10:30:00 <inaudible>\n"
        "Speaker 0    00:00:04    \nSpeaker 1    00:00:05    Sharp.\n"
    )
    assert transcript.speakers == ["Speaker 0", "Speaker 1"]
    assert (transcript.texts, transcript.starts) == (
        ["One thing: when?", "10:30:00 <inaudible> Sharp."],
        [1, 3],
    )


def test_older_rev_text_has_the_colon_before_the_time(read):
    transcript = read("Ana: (00:02)\nWhy?\n\nBen: (00:05)\nRain.\n")
    assert (transcript.speakers, transcript.texts) == (["Ana", "Ben"], ["Why?", "Rain."])
    assert transcript.starts == [2, 5]


def test_zoom_speech_that_looks_like_a_heading_is_kept(turns):
    text = "[Ann] 09:00:00\nWhen?\n\n[Bob] 09:00:02\n[laughs] 12:00:00\n\n[Ann] 09:00:05\nOk\n"
    assert turns(text) == [("Ann", "When?"), ("Bob", "[laughs] 12:00:00"), ("Ann", "Ok")]


def test_a_word_and_a_time_inside_an_entry_name_no_speaker(turns):
    text = "Ann   0:02\nWhen?\n\nBob   0:04\nNot sure.\nNoon  4:30\nOr so.\n\nAnn   0:09\nOk.\n"
    assert turns(text) == [("Ann", "When?"), ("Bob", "Not sure. Noon 4:30 Or so."), ("Ann", "Ok.")]


def test_a_name_that_begins_like_a_day_or_a_month_is_no_date(turns):
    text = "Monroe, Jo (Ward 7)   0:02\nHi.\n\nAl Ray (Marketing 2024)   0:04\nYo.\n"
    assert turns(text) == [("Monroe, Jo (Ward 7)", "Hi."), ("Al Ray (Marketing 2024)", "Yo.")]
