"""CHAT, ELAN and TextGrid."""

import pytest

from instrument.files.errors import InputError


def textgrid(tiers):
    """Praat's short form, with each text lasting a second from its start."""
    text = f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n9\n<exists>\n{len(tiers)}\n'
    for name, spans in tiers.items():
        text += f'"IntervalTier"\n"{name}"\n0\n9\n{len(spans)}\n'
        text += "".join(f'{start}\n{start + 1}\n"{words}"\n' for start, words in spans.items())
    return text


def elan(*tiers):
    slots = "".join(f'<TIME_SLOT TIME_SLOT_ID="t{n}" TIME_VALUE="{n}000"/>' for n in range(9))
    body = f"<HEADER/><TIME_ORDER>{slots}</TIME_ORDER>{''.join(tiers)}"
    return f'<?xml version="1.0"?>\n<ANNOTATION_DOCUMENT>{body}</ANNOTATION_DOCUMENT>'


def tier(name, spans, who="", parent=""):
    notes = ""
    for n, words in spans.items():
        kind = "REF_ANNOTATION" if parent else "ALIGNABLE_ANNOTATION"
        place = (
            f'ANNOTATION_REF="{parent}{n}"' if parent else f'TIME_SLOT_REF1="t{n}" TIME_SLOT_REF2="t{n + 1}"'
        )
        value = f"<ANNOTATION_VALUE>{words}</ANNOTATION_VALUE>"
        notes += f'<ANNOTATION><{kind} ANNOTATION_ID="{name}{n}" {place}>{value}</{kind}></ANNOTATION>'
    above = f'PARENT_REF="{parent}"' if parent else ""
    return f'<TIER TIER_ID="{name}" PARTICIPANT="{who}" LINGUISTIC_TYPE_REF="x" {above}>{notes}</TIER>'


def test_chat_gives_what_was_audible(read):
    transcript = read(
        "@UTF8\n@Begin\n@Participants:\tINV Investigator, PAR Participant\n"
        "*INV:\t&-um what did you [/] you cook (.) &=laughs xxx ? \x15100_900\x15\n%com:\tpoints\n"
        "*PAR:\ta stew [= soup]\n\twith leeks +...\n@Comment:\tlater\n*INV:\t0 [=! nods] .\n@End\n"
    )
    assert transcript.speakers == ["INV", "PAR"]
    assert transcript.texts == ["um what did you you cook ?", "a stew with leeks ."]
    assert transcript.starts == [0.1, None]


def test_elans_translations_and_codes_are_left_out(read):
    transcript = read(
        elan(
            tier("tx@A", {0: "wie geht es", 2: "gut"}, "Ana"),
            tier("en@A", {0: "how is it going today"}, "Ana", parent="tx@A"),
            tier("hands@A", {0: "wave"}, "Ana"),
            tier("ref@B", {1: "b.001"}, "Ben"),
            tier("tx@B", {1: "und dir"}, "Ben", parent="ref@B"),
            tier("Comments", {3: "a door slams"}),
        )
    )
    assert (transcript.speakers, transcript.texts) == (
        ["Ana", "Ben", "Ana"],
        ["wie geht es", "und dir", "gut"],
    )
    assert transcript.starts == [0, 1, 2]
    assert "Tiers left out" in transcript.warnings[0]


def test_an_aligners_words_are_read_and_its_phones_are_not(turns):
    tiers = {
        "Ana - words": {0: "not", 1: "now"},
        "Ana - phones": {0: "N", 1: "AA", 2: "T"},
        "Ben - words": {0.5: "mm"},
    }
    assert turns(textgrid(tiers)) == [("Ana", "not now"), ("Ben", "mm")]
    assert turns(textgrid({"words": {0: "not", 1: "now"}, "phones": {0: "N"}})) == [(None, "not now")]


def test_a_textgrids_text_may_hold_quotation_marks_and_line_ends(turns):
    assert turns(textgrid({"Ana": {0: 'say ""no""\nto it'}}).encode("utf-16")) == [("Ana", 'say "no" to it')]


@pytest.mark.parametrize("text", ['File type = "ooTextFile"\nx', "<ANNOTATION_DOCUMENT><TIER"])
def test_a_damaged_file_is_refused(read, text):
    with pytest.raises(InputError, match=r"talk\.txt"):
        read(text)
