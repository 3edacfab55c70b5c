"""Every table is joined to the units by one rule for names."""

import pandas as pd
import pytest

import calibrant
from instrument.joining import UnitName, Units
from instrument.names import name_lookup
from instrument.units import Unit

TALKS = ["07", *(f"w{n}_bus" for n in range(5))]
SPELLINGS = {
    "as written": lambda name: name,
    "with its ending": lambda name: f"{name}.txt",
    "as its recording": lambda name: f"{name}.M4A",
    "in capitals": lambda name: f" {name.upper()} ",
    "without zeros": lambda name: name.lstrip("0"),
}


@pytest.fixture(scope="module")
def talks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("talks")
    for n, name in enumerate(TALKS):
        asking = "Why do you think so? " * n
        (folder / f"{name}.txt").write_text(f"Ana: {asking}Good.\nBen: No.\nAna: Fine.\nBen: Yes.\n")
    return folder


@pytest.fixture(params=SPELLINGS)
def spelled(request):
    return SPELLINGS[request.param]


def codes(spelled=str):
    rows = [
        (spelled(name), speaker, coder, min(n, 4) * (speaker == "Ana"))
        for n, name in enumerate(TALKS)
        for speaker in ("Ana", "Ben")
        for coder in "ab"
    ]
    return pd.DataFrame(rows, columns=["conversation", "speaker", "coder", "curiosity"])


def test_codes_join(talks, spelled):
    reference = calibrant.read_reference(codes(spelled), transcripts=talks)
    assert {unit.conversation for unit in reference.units} == set(TALKS) and not reference.coded_without_text


def test_scores_join(spelled):
    scores = codes(spelled).query("coder == 'a'").drop(columns="coder")
    assert calibrant.calibrate(codes(), scores=scores).indicators["curiosity"].units == 12


def test_groups_join_and_have_one_spelling(talks, spelled):
    groups = pd.DataFrame({"conversation": map(spelled, TALKS), "group": ["Site0", "site0", "B"] * 2})
    scores = calibrant.score(talks, groups=groups)
    assert sorted(unit.group_id for unit in scores.units) == ["B"] * 4 + ["Site0"] * 8 and not scores.warnings
    assert calibrant.read_reference(codes(), groups=groups).groups == ("B", "Site0")
    assert calibrant.read_reference(codes(), groups=groups, transcripts=talks).groups == ("B", "Site0")


def test_self_report_joins(talks, spelled):
    answers = codes(spelled).query("coder == 'a'").drop(columns="coder")
    assert not any(
        "left out" in warning for warning in calibrant.validate(talks, self_report=answers).warnings
    )


def test_sessions_join(talks, spelled):
    sessions = pd.DataFrame({"session": map(spelled, TALKS), "mode": ["online", "in person"] * 3})
    assert not any(
        "Not in" in w for w in calibrant.analyze_cohort(talks, sessions=sessions, by=["mode"]).warnings
    )


def test_a_name_as_written_wins_and_a_doubtful_one_is_not_guessed():
    names = name_lookup(["aB3", "ab3", "interview.2"])
    assert (names.find("ab3"), names.find("AB3"), names.only("AB3")) == (["ab3"], ["aB3", "ab3"], None)
    assert names.find("interview") == names.find("interview.3") == []


def test_a_conversation_in_two_groups_under_two_spellings_is_refused(talks):
    with pytest.raises(calibrant.InputError, match="in different groups"):
        calibrant.score(talks, groups={"W0_bus": "a", "W0_BUS": "b"})


def test_a_conversations_score_is_not_taken_for_its_only_coded_speaker():
    scores = pd.DataFrame({"unit_id": TALKS, "curiosity": range(6)})
    with pytest.raises(calibrant.InputError, match="no score for any coded unit"):
        calibrant.calibrate(codes().query("speaker == 'Ana'"), scores=scores)


def test_a_turn_is_joined_by_its_number_and_never_taken_for_its_speaker():
    speaker, turn = Unit("w1/Ana", "w1", "w1", "Ana", None), Unit("w1/3", "w1", "w1", "Ana", None, 3)
    units = Units([speaker, turn], complete=True)
    assert units.find(UnitName(conversation="W1.txt", turn=3)) == [turn]
    assert units.find(UnitName(conversation="w1", speaker="Ana")) == [speaker]
