import datetime

import pytest


def with_cell(cell):
    return f"unit_id;coder;curiosity\nu1;a;{cell}\nu2;a;0\n"


@pytest.mark.parametrize(
    "cell",
    [
        "3",
        "3.0",
        "3,0",
        " 3 ",
        "3\xa0",
        "+3",
        "3 - Often",
        "3 – Often",
        "Often (3)",
        "3 (Often)",
        "3=Often",
        "3, Often",
        "3. Often",
        "3 Often",
        "Often - 3",
        "consistent",
        "3 - Consistent",
        "3: Consistent (most turns)",
    ],
)
def test_ways_to_write_three(desk, cell):
    assert "u1 a curiosity 3" in desk.codes(with_cell(cell))


@pytest.mark.parametrize("cell", ["", " ", "NA", "n/a", ".", "#NULL!", "#N/A"])
def test_a_gap_is_counted_and_is_never_zero(desk, cell):
    reference = desk.read(with_cell(cell))
    assert (desk.listed(reference), reference.account.missing) == ({"u2 a curiosity 0"}, 1)


@pytest.mark.parametrize("cell", ["9", "99", "-99", "999", "UNK", "-"])
def test_a_missing_code_must_be_declared(desk, cell):
    assert "--missing" in desk.refusal(with_cell(cell))
    assert desk.read(with_cell(cell), missing=[cell]).account.missing == 1


def test_nine_is_a_code_where_the_scale_has_it(desk):
    assert "u1 a curiosity 9" in desk.codes(with_cell(9), scale="0..9")


def test_a_declared_code_is_missing_however_it_is_written(desk):
    for cell in ("99.0", "99 - Refused"):
        assert desk.read(with_cell(cell), missing=99).account.missing == 1


@pytest.mark.parametrize(
    "cell",
    [
        "2/3",
        "2-3",
        "3?",
        "2 or 3",
        "2 to 3",
        "3 maybe",
        "Mixed?",
        "2.5",
        "2025-02-03",
        "3-Feb",
        "02. Mrz",
        "2 3",
        "1e999",
        "2 - Mixed / 3 - Consistent",
        "2 - Mixed, 3 - Consistent",
        "3 - Sustained",
        "Absent (1)",
    ],
)
def test_an_undecided_cell_is_named(desk, cell):
    message = desk.refusal(with_cell(cell))
    assert message.startswith('coded.csv, row 2, column "curiosity"')
    assert cell in message


def test_none_is_a_level_only_by_a_codebook_or_a_label(desk):
    assert '--label "None=CODE"' in desk.refusal(with_cell("None"))
    assert "u1 a curiosity 0" in desk.codes(with_cell("None"), label={"none": 0})


def test_the_codebook_follows_a_shifted_scale(desk):
    text = "unit_id,coder,curiosity\nu1,a,Absent\nu2,a,5 - Sustained\n"
    assert desk.codes(text, scale="1..5") == {"u1 a curiosity 1", "u2 a curiosity 5"}


@pytest.mark.parametrize(
    ("value", "hint"), [(datetime.date(2025, 2, 3), "date"), ("=1+1", "never calculated")]
)
def test_what_a_workbook_made_of_a_cell_is_named(desk, value, hint):
    message = desk.refusal(desk.workbook({"Codes": [["unit_id", "coder", "curiosity"], ["u1", "a", value]]}))
    assert "coded.xlsx, sheet Codes, cell C2" in message
    assert hint in message


def rows(coder, codes):
    return "".join(f"u{n},{coder},{code}\n" for n, code in enumerate(codes))


def test_a_shifted_scale_is_recognised_for_all_or_for_one_coder(desk):
    head = "unit_id,coder,curiosity\n"
    assert "--scale 1..5" in desk.refusal(head + rows("a", [1, 5, 3]))
    assert "no 0 from b" in desk.refusal(head + rows("a", [0, 4, 2, 4]) + rows("b", [1, 5, 3, 5]))
    assert "--scale 1..5" in desk.read(head + rows("a", [1, 2, 4] * 10)).warnings[0]


def test_a_missing_code_can_hold_for_one_variable(desk):
    text = "unit_id,coder,topic,curiosity\nu1,a,9,9\n"
    assert desk.codes(text, scale="0..9", missing=["curiosity=9"]) == {"u1 a topic 9"}
