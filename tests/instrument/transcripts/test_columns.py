"""Which column holds what: as given, by its header, or by its values."""

import pandas as pd
import pytest

from instrument.files.errors import InputError
from instrument.files.tables import read_table
from instrument.texts import ReadingLog, ReadingOptions, read_texts
from instrument.texts.reading import conversations_in

TALK = {"speaker": ["P1", "P2"] * 3, "text": ["Why so?", "It rained.", "And then?", "We left.", "So?", "No."]}


def ids(column=None, **columns):
    return [one.id for one in read_texts(pd.DataFrame(TALK | columns), column=column)]


def twice(*values):
    return [value for value in values for _ in range(2)]


@pytest.mark.parametrize("name", ["t.csv", "t.txt"])
def test_any_header_can_be_given_a_role(tmp_path, name):
    (tmp_path / name).write_text("Export\nRunde;Wer;Was;Ab;text\nx;A;Ja;1;-\nx;B;Nein;2;-\n")
    column = ["conversation=Runde", "speaker=wer", "text=Was", "start=Ab"]
    (talk,) = read_texts(tmp_path / name, column=column)
    assert (talk.id, talk.speakers, talk.texts, talk.starts) == ("x", ["A", "B"], ["Ja", "Nein"], [1, 2])


@pytest.mark.parametrize(("pair", "cause"), [("text=Said", 'column "Said"'), ("coder=speaker", "no role")])
def test_a_pair_that_fits_no_file_is_an_error(pair, cause):
    with pytest.raises(InputError, match=cause):
        ids([pair])


def test_a_pair_that_another_file_used_is_passed_over():
    log = ReadingLog(matched_columns={"Initials"})
    assert len(list(read_texts(pd.DataFrame(TALK), column=["coder=Initials"], log=log))) == 1


def test_a_table_that_was_read_for_its_codes_gives_conversations():
    frame = pd.DataFrame({"Talk": "a", "Who": ["A", "B"], "Said": ["Hi.", "Yo."], "code": [1, 2]})
    options, log = ReadingOptions.of(column=["conversation=Talk", "speaker=Who", "text=Said"]), ReadingLog()
    (talk,) = conversations_in(read_table(frame, required=["code"]), frame, options, log)
    assert (talk.id, talk.texts, log.matched_columns) == ("a", ["Hi.", "Yo."], {"Talk", "Who", "Said"})


@pytest.mark.parametrize("header", ["Sentence", "utterance_text", "Äußerung", "What was said"])
def test_speech_is_found_beside_a_speaker(turns, header):
    text = f"Line,Speaker,{header},Move\n1,T,How could we check?,none\n2,S,We could count back.,claim\n"
    assert turns(text, transcript_format="table") == [
        ("T", "How could we check?"),
        ("S", "We could count back."),
    ]


def test_two_columns_of_sentences_are_not_chosen_between():
    frame = pd.DataFrame({"speaker": ["A"], "Original": ["Es hat geregnet."], "English": ["It rained hard."]})
    with pytest.raises(InputError, match="--column text=HEADER"):
        list(read_texts(frame))


@pytest.mark.parametrize("header", ["session", "Interview No.", "dyad", "Sitzung", "call_id", "file"])
def test_blocks_of_exchanges_are_conversations(header):
    assert ids(**{header: twice("s1", "s2", "s3")}) == ["s1", "s2", "s3"]


@pytest.mark.parametrize(
    "evidence",
    [{"turn": [1, 2] * 3}, {"start": ["0:01", "0:09"] * 3}, {"speaker": list("ABCDEF")}],
)
def test_a_new_count_or_new_people_show_a_new_conversation(evidence):
    assert ids(place=twice("north", "south", "west"), **evidence) == ["north", "south", "west"]


def test_of_nested_columns_the_one_where_turns_restart_divides():
    assert ids(site=twice("a1", "a1", "b1"), dyad=twice("x", "y", "z"), turn=[1, 2] * 3) == ["x", "y", "z"]


def test_sessions_may_be_interleaved():
    assert ids(session=["a", "b", "b", "a", "a", "b"]) == ["a", "b"]


@pytest.mark.parametrize(
    "columns",
    [
        {"topic": twice("budget", "rota", "other")},
        {"round": twice(1, 2, 3)},
        {"site": twice("a1", "a1", "b1"), "wave": twice(1, 2, 3)},
    ],
)
def test_blocks_that_may_be_parts_of_one_conversation_stop_the_run(columns):
    with pytest.raises(InputError, match=r"--column conversation=\w+ .*--column conversation=none"):
        ids(**columns)
    assert ids(["conversation=none"], **columns) == ["text"]


@pytest.mark.parametrize(
    "columns",
    [
        {"session": "s1"},
        {"gender": ["f", "m"] * 3},
        {"line": range(6)},
        {"move": ["ask", "ask", "tell", "tell", "ask", "ask"]},
        {"topic": twice("budget", "rota", "other"), "start": range(6)},
    ],
)
def test_other_columns_divide_nothing(columns):
    assert ids(**columns) == ["text"]


@pytest.mark.parametrize(("end", "seconds"), [(3200, 3.2), (32, 32)])
def test_milliseconds_are_known_by_the_pace_of_speech(read, end, seconds):
    assert read(f"start\tend\ttext\n0\t{end}\tThe kiln is cool.\n").ends == [seconds]
