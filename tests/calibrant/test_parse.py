import pytest

import calibrant


@pytest.fixture
def write(tmp_path):
    def call(text):
        (tmp_path / "talk.txt").write_text(text, encoding="utf-8")
        return tmp_path / "talk.txt"

    return call


def test_json_has_turns_times_and_speakers(cli, fixtures):
    parsed = cli("parse", fixtures / "transcripts" / "noscribe.vtt", "--json").json()
    assert (parsed["format"], parsed["warnings"]) == ("vtt", [])
    assert parsed["turns"][-1] == {"speaker": "S00", "text": "No, I suppose not.", "start": 8.6, "end": 10.04}
    # 7 + 4 of 18 words, in (4.74 - 2.37) + (10.04 - 8.6) seconds.
    assert parsed["speakers"][0] == {
        "speaker": "S00",
        "turns": 2,
        "words": 11,
        "word_share": 11 / 18,
        "airtime": 3.81,
        "left_out": False,
    }


def test_without_end_times_a_turn_lasts_until_the_next(write):
    parsed = calibrant.parse_transcript(write("Ana  0:02\nWhy?\n\nBen  0:12\nRain.\n\nCy  0:15\nOh.\n"))
    assert [speaker.airtime for speaker in parsed.speakers] == [10, 3, None]
    assert list(parsed.to_frame().start) == [2, 12, 15]


def test_the_terminal_shows_speakers_and_turns(cli, write):
    done = cli("parse", write("Ana: Why?\nBen: It rained.\nANA: Oh.\n"), "--turns", "--leave-out", "Ben")
    assert "3 speakers, 3 turns, 4 words" in done.out
    assert "Ben (left out)" in done.out
    assert "Ben: It rained." in done.out
    assert '--alias "Ana=ANA"' in done.err


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("Ana: Hi.", "Only one speaker"),
        ("Hi.", "No speakers"),
        ("Is it on?\nAna: Hi.\nBen: Hello.", "Words without a speaker"),
        ("Ana: Hi.\nUnknown Speaker: Hello.", "several people"),
        ("unit_id,text\nu,Hi.\n", "each row as a text"),
    ],
)
def test_what_would_spoil_a_score_is_warned_of(cli, write, text, warning):
    assert warning in " ".join(cli("parse", write(text), "--json").json()["warnings"])


def test_one_conversation_of_a_table(cli, write):
    path = write("conversation_id,speaker,text\nc1,A,a\nc2,A,b\nc2,B,c\n")
    assert "--conversation" in cli("parse", path).err
    parsed = cli("parse", path, "--conversation", "c2", "--json").json()
    assert ([turn["text"] for turn in parsed["turns"]], parsed["warnings"]) == (["b", "c"], [])


@pytest.mark.parametrize(
    ("chosen", "other"), [("c1", "c2"), ("c1", "c1: again"), ("c1", "c1, again"), ("Jose\u0301", "c2")]
)
def test_the_warnings_are_those_of_the_chosen_conversation(write, chosen, other):
    path = write(f'conversation_id,speaker,text\n{chosen},A,a\n"{other}",,b\n')
    (warning,) = calibrant.parse_transcript(path, conversation=chosen).warnings
    assert "Only one speaker" in warning


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--alias", "Ana"], "OLD=NEW"),
        (["--transcript-format", "x"], "otter"),
        (["--transcript-format", "srt"], "as srt"),
    ],
)
def test_bad_options(cli, write, options, message):
    done = cli("parse", write("Ana: Hi."), *options)
    assert (done.status, done.out) == (2, "")
    assert message in done.err


@pytest.mark.parametrize(
    "command", [["parse"], ["score", "--format", "csv"], ["evidence", "--json"], ["cohort"]]
)
def test_commands_say_how_a_file_was_read_on_standard_error(cli, write, command):
    done = cli(*command, write("Ana – Why not?\nBen – It rained.\n"))
    assert done.err.count('talk.txt read as "Speaker – text" lines.') == 1
    assert "talk.txt read as" not in done.out
