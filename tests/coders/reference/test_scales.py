"""A scale for each indicator: ranges, yes and no, and categories. And layouts that need an option."""

import json
import zipfile

import pandas as pd
import pyreadstat
import pytest
from openpyxl import Workbook

ACTS = "unit_id,coder,act\nu1,a,Probing\nu1,b,probing\nu2,a,Story\nu2,b,Advice\nu3,a,\nu3,b,cannot rate\n"


def test_sample_studies_give_the_headlines_of_the_krippendorff_package(cli, fixtures):
    for name, case in json.loads((fixtures / "coded/studies.json").read_text("utf-8"))["files"].items():
        result = cli(
            "reliability", "--reference", fixtures / "coded" / name, *case["options"], "--json"
        ).json()
        found = [
            [own["headline"], own["agreement"][own["headline"]]["estimate"]]
            for own in result["indicators"].values()
        ]
        assert found == [
            [statistic, pytest.approx(value)] for statistic, value in case["headlines"].values()
        ], name


def test_a_range_in_a_header_is_that_indicators_scale(desk):
    text = "unit,coder,curiosity (0-3),contempt\nu1,a,3,3\n"
    assert desk.read(text).ratings.level.tolist() == [3, 4]
    assert '--scale "curiosity=0..3"' in desk.refusal(text, scale="0..6")
    assert desk.read(text, scale={"curiosity": (0, 6)}).ratings.level.tolist() == [3, 2]
    assert desk.read(text.replace("0-3", "0-4"), scale="1..5").ratings.level.tolist() == [2, 2]


def test_one_scale_is_not_stretched_over_unlike_columns(desk):
    text = "unit,coder,hostility,links\n" + "".join(f"u{n},a,{n % 4},{n % 21}\n" for n in range(40))
    assert '--scale "hostility=0..3"' in desk.refusal(text, scale="0..20")
    scales = desk.read(text, scale=["0..20", "hostility=0..3"]).scales
    assert {name: str(scale) for name, scale in scales.items()} == {"hostility": "0..3", "links": "0..20"}
    assert "both 0..3 and 0..20" in desk.refusal(text, scale=["0..3", "0..20"])
    assert 'no indicator "hostile"' in desk.refusal(text, scale=["0..20", "hostile=0..3"])


@pytest.mark.parametrize("answers", [("TRUE", "FALSE"), ("Yes", "no")])
def test_answers_of_yes_and_no_are_their_own_scale(desk, answers):
    reference = desk.read("unit,coder,curiosity\nu1,a,{}\nu2,a,{}\n".format(*answers))
    assert (reference.ratings.code.tolist(), reference.scales["curiosity"].yes_no) == ([1, 0], True)
    assert "neither a number" in desk.refusal(f"unit,coder,curiosity\nu1,a,{answers[0]}\nu2,a,3\n")


def test_categories_keep_their_words(desk):
    reference = desk.read(ACTS, scale="nominal")
    assert reference.to_frame().code.tolist() == ["Probing", "Probing", "Story", "Advice"]
    assert (reference.account.missing, reference.account.cannot_rate) == (1, 1)


def test_categories_become_yes_and_no(desk):
    mapped = ["act:probing=curiosity", "act:Story=personal_disclosure", "act:Advice=personal_disclosure"]
    assert desk.codes(ACTS, map=mapped) == {
        *(f"u1 {coder} {code}" for coder in "ab" for code in ("curiosity 1", "personal_disclosure 0")),
        *(f"u2 {coder} {code}" for coder in "ab" for code in ("curiosity 0", "personal_disclosure 1")),
    }
    assert "Its categories are Advice, Probing, Story" in desk.refusal(ACTS, map="act:Probe=curiosity")


def test_a_data_files_labels_name_its_categories(desk):
    frame = pd.DataFrame({"unit_id": ["u1", "u2"], "coder": "a", "act": [1, 2]})
    pyreadstat.write_dta(
        frame, path := desk.folder / "c.dta", variable_value_labels={"act": {1: "Ask", 2: "Tell"}}
    )
    for category in ("Ask", "1"):
        assert desk.codes(path, map=f"act:{category}=curiosity") == {"u1 a curiosity 1", "u2 a curiosity 0"}


def test_an_old_stata_file(desk):
    pd.DataFrame({"unit_id": ["u1"], "coder": "a", "curiosity": 3}).to_stata(
        desk.folder / "c.dta", write_index=False
    )
    assert desk.codes(desk.folder / "c.dta") == {"u1 a curiosity 3"}


def test_two_answers_with_a_comma_are_no_fraction(desk):
    text = 'unit,coder,topics\nu1,a,"1,2"\nu2,a,"2,4"\nu3,a,3\n'
    assert "two answers with a comma" in desk.refusal(text, scale="1..5")


@pytest.mark.parametrize("header", ["rater,u1,u2", ",u1,u2", "id,u1,u2"])
def test_coders_in_rows(desk, header):
    codes = desk.codes(f"{header}\nAna,1,2\nBen,3,\n", "curiosity.csv", coders_in_rows=True)
    assert codes == {"u1 Ana curiosity 1", "u2 Ana curiosity 2", "u1 Ben curiosity 3"}


def test_ratings_without_names_belong_to_nobody(desk, cli):
    rows = ["u1,1", "u1,2", "u2,3", "u2,3", "u3,0", "u3,1"]
    assert "--anonymous-coders" in desk.refusal("\n".join(["unit,curiosity", *rows]))
    forward, back = (
        desk.read("\n".join(["unit,curiosity", *r]), anonymous_coders=True) for r in (rows, rows[::-1])
    )
    assert forward.digest == back.digest
    result = cli(
        "reliability", "--reference", desk.folder / "coded.csv", "--anonymous-coders", "--json"
    ).json()
    own = result["indicators"]["curiosity"]
    assert (own["coders"], own["per_coder"], own["agreement"]["cohen_kappa"]["estimate"]) == (None, [], None)


def test_thirds_that_stop_at_two_are_not_halves(desk):
    text = "conversation,speaker,third,coder,curiosity\nw,Ana,1,a,3\nw,Ana,2,a,0\n"
    assert desk.codes(text) == {"w/Ana/opening a curiosity 3", "w/Ana/middle a curiosity 0"}


def test_an_id_is_what_the_workbook_shows(desk):
    book = Workbook()
    for row in (["unit", "coder", "curiosity"], [1.1, "a", 1], [1.1, "a", 2.0], [1.25, "a", 3]):
        book.active.append(row)
    for cell, shown in (("A3", "0.00"), ("A4", "0.0"), ("C3", "0.00")):
        book.active[cell].number_format = shown
    book.save(desk.folder / "c.xlsx")
    assert desk.codes(desk.folder / "c.xlsx") == {
        "1.1 a curiosity 1",
        "1.10 a curiosity 2",
        "1.25 a curiosity 3",
    }


def test_a_formula_that_excel_calculated_as_0_is_0(desk, fixtures):
    with (
        zipfile.ZipFile(fixtures / "coded/formula_never_calculated.xlsx") as source,
        zipfile.ZipFile(desk.folder / "saved.xlsx", "w") as saved,
    ):
        for name in source.namelist():
            saved.writestr(name, source.read(name).replace(b' fullCalcOnLoad="1"', b""))
    assert (
        desk.read(desk.folder / "saved.xlsx", map=[], column="ignore=raw", scale="0..5").account.missing == 0
    )
