"""Headers as people write them, and the columns and rows that only look like codes."""

import pandas as pd
import pyreadstat
import pytest

EXPECTED = {"w01/Ana c1 curiosity 3", "w01/Ana c2 curiosity 2", "w02/Ana c1 curiosity 0"}
LONG = "w01,Ana,c1,curiosity,3\nw01,Ana,c2,curiosity,2\nw02,Ana,c1,curiosity,0\n"
WIDE = "conversation,speaker,curiosity_c1,curiosity_c2\nw01,Ana,3,2\nw02,Ana,0,\n"


@pytest.mark.parametrize(
    "header",
    [
        "Session no.,Name of speaker,Your initials,Category,Score (0-4)",
        "meeting,speaker,coded by,code,score",
        "group,participant,observer,behaviour,rating",
        "discussion,name,worker_id,question,answer",
        "conversation,id,coder,indicator,code",
    ],
)
def test_long_headers(desk, header):
    assert desk.codes(f"{header}\n{LONG}") == EXPECTED


@pytest.mark.parametrize("form", ["{}curiosity", "curiosity{}", "Curiosity (0-4) {}"])
def test_a_coder_in_the_header(desk, form):
    text = WIDE.replace("curiosity_c1", form.format("c1")).replace("curiosity_c2", form.format("c2"))
    assert desk.codes(text) == EXPECTED


def test_a_range_after_an_indicators_name(desk):
    text = "conversation,speaker,coder,indicator,code\n" + LONG.replace("curiosity", "Curiosity (0-4)")
    assert desk.codes(text) == EXPECTED


@pytest.mark.parametrize("role", ["conversation", "speaker", "coder"])
def test_duplicates_lead_with_the_column_that_is_missing(desk, role):
    rows = [(w, s, c, 1) for w in ("w1", "w2") for s in "AB" for c in "xy"]
    frame = pd.DataFrame(rows, columns=["conversation", "speaker", "coder", "curiosity"])
    assert f'has no "{role}"' in desk.refusal(frame.drop(columns=role)).splitlines()[1]


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_pivot_table_from_pandas(desk, ending):
    long = pd.DataFrame([line.split(",") for line in LONG.split()])
    long.columns = ["conversation", "speaker", "coder", "indicator", "code"]
    table = long.pivot(index=["conversation", "speaker"], columns=["indicator", "coder"], values="code")
    path = desk.folder / f"coded.{ending}"
    (table.to_csv if ending == "csv" else table.to_excel)(path)
    assert desk.codes(path) == EXPECTED


@pytest.mark.parametrize("form", ["indicator,c1,c2,range,n", "x,c1_curiosity,c2_curiosity,curiosity_range,y"])
def test_statistics_beside_the_coders_are_no_coders(desk, form):
    text = f"conversation,speaker,{form}\nw01,Ana,curiosity,3,2,1,2\nw02,Ana,curiosity,0,,0,1\n"
    assert desk.codes(text) == EXPECTED


@pytest.mark.parametrize("header", ["curiosity.x,curiosity.y,curiosity", "curiosity,curiosity.1,curiosity.2"])
def test_a_joined_table_does_not_lose_its_unmarked_coder(desk, header):
    assert '"curiosity" names no coder' in desk.refusal(f"unit,{header}\nu1,1,2,3\n")


@pytest.mark.parametrize("footer", [",,1.5,2", ",,30,20", "N,,2,1"])
def test_an_unlabelled_total_is_left_out(desk, footer):
    reference = desk.read(f"{WIDE}{footer}\n")
    assert desk.listed(reference) == EXPECTED
    assert desk.excluded(reference) == {"the row is a total or a mean": 2}


def test_a_row_of_codes_without_a_unit_is_no_total(desk):
    assert "row 4: the row has a code but no conversation" in desk.refusal(f"{WIDE},,2,1\n")


def test_a_mean_below_merged_cells_takes_no_speaker_from_above(desk):
    text = "conversation,speaker,coder,curiosity\nw01,Ana,a,3\n,,b,2\nw02,Ben,a,0\n,,b,3\nMean,,,2\n"
    assert desk.read(text).ratings.code.tolist() == [3, 2, 0, 3]


def test_spss_variable_labels_name_the_indicator(desk):
    frame = pd.DataFrame({"unit_id": ["u1"], "coder": ["a"], "v1": [3.0]})
    pyreadstat.write_sav(frame, desk.folder / "coded.sav", column_labels={"v1": "Curiosity"})
    assert desk.codes(desk.folder / "coded.sav") == {"u1 a curiosity 3"}


def test_redcap_events_and_entries_that_are_coders(desk):
    events = "record_id,redcap_event_name,curiosity\n1,rater_1_arm_1,3\n1,rater_2_arm_1,2\n"
    assert desk.codes(events) == {"1 rater_1_arm_1 curiosity 3", "1 rater_2_arm_1 curiosity 2"}
    entries = "record_id,curiosity,coding_complete\n1--1,3,2\n1--2,2,2\n1--3,1,2\n"
    assert desk.read(entries).coders == ("entry 1", "entry 2", "entry 3")


def test_further_ways_to_write_a_code_or_a_gap(desk):
    reference = desk.read("unit,coder,curiosity\nu1,a,Level 3\nu2,a,'2\nu3,a,N.A.\nu4,a,missing\n")
    assert (reference.ratings.code.tolist(), reference.account.missing) == ([3, 2], 2)


def test_evenly_spaced_codes_have_no_gaps(desk):
    text = "unit,coder,curiosity\n" + "".join(f"u{n},a,{n % 5 * 25}\n" for n in range(40))
    assert desk.read(text, scale="0..100").warnings == ()
