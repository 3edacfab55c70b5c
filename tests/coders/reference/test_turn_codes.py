"""Codes of turns, beside transcripts or in one table with the speech."""

import pytest

HEAD = "conversation,turn,coder,curiosity"


@pytest.fixture
def talks(desk):
    desk.write("Ana: Why do you say so?\nBen: It costs less.\nAna: I see that.\n", "talks/w01.txt")
    return desk.folder / "talks"


def test_a_turn_takes_its_speaker_from_the_transcript(desk, talks):
    reference = desk.read(f"{HEAD}\nw01.txt,0,a,3\nw01.txt,2.0,a,0\n", transcripts=talks)
    assert [(u.unit_id, u.speaker, u.turn) for u in reference.units] == [
        ("w01#0", "Ana", 0),
        ("w01#2", "Ana", 2),
    ]


@pytest.mark.parametrize(
    ("column", "row", "both"),
    [
        ("note", "w01,3,a,1,", ("row 3", "no turn 3", "0 to 2")),
        ("note", "w02,1,a,1,", ("row 3", "no transcript is called w02")),
        ("note", "w01,two,a,1,", ("row 3", "no turn's number")),
        ("text", "w01,1,a,1,I see that", ("row 3", '"I see that"', '"It costs less."')),
        ("speaker", "w01,1,a,1,Ana", ("row 3", '"Ana"', '"Ben"')),
    ],
)
def test_a_code_that_does_not_fit_the_transcript_names_both(desk, talks, column, row, both):
    message = desk.refusal(f"{HEAD},{column}\nw01,0,a,3,\n{row}\n", transcripts=talks)
    assert all(part in message for part in both)


def test_a_turn_of_a_speaker_who_is_left_out_is_excluded(desk, talks):
    reference = desk.read(f"{HEAD}\nw01,0,a,3\nw01,1,a,0\n", transcripts=talks, leave_out=["Ben"])
    assert (desk.listed(reference), reference.account.excluded) == ({"w01#0 a curiosity 3"}, 1)


def test_a_table_with_speech_is_its_own_transcript(desk):
    text = """
        episode,line,who,said,labeller,act
        e1,10,Bo,The bus was late.,,
        e1,11,Max,Why was it late?,a,Probing
        e1,11,Max,Why was it late?,b,Other
        e1,12,Max,Tell me.,,
    """
    names = {"conversation": "episode", "turn": "line", "speaker": "who", "text": "said", "coder": "labeller"}
    reference = desk.read(text, column=names, map="act:Probing=curiosity", text="required")
    assert desk.listed(reference) == {"e1#11 a curiosity 1", "e1#11 b curiosity 0"}
    [conversation] = reference.conversations
    assert list(conversation.numbers) == [10, 11, 12]
    assert conversation.speakers == ["Bo", "Max", "Max"]
