import csv
import datetime
import io

import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from instrument.files.errors import InputError
from instrument.files.grids import grids_of_bytes, read_grids
from instrument.files.tables import read_table, read_tables, table_of

COLUMNS = {"coder": ["rater id"], "code": ["score"]}


@pytest.fixture
def table(tmp_path):
    def read(text, columns=COLUMNS):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return read_table(tmp_path / "t.csv", columns=columns, required=columns)

    return read


def pairs(table):
    return [(row["coder"], row["code"]) for row in table]


@pytest.mark.parametrize(
    "text",
    [
        'coder,code\nNA,"1,5"\nNone,007\n',
        "coder;code\r\nNA;1,5\r\nNone;007",
        "coder\tcode\rNA\t1,5\rNone\t007\r",
        "coder|code\nNA|1,5\nNone|007\n",
        "\ufeffsep=:\ncoder:code\nNA:1,5\nNone:007\n",
        "Round 2, May\nCoder;Ana\n\n;coder;;code;\n;;;;\n;NA;;1,5;\n;None;;007;\n\n",
        ' SCORE , "RaterID"\n"1,5", NA \n007, None\n',
        "coder;code\nNA;1,5\ncoder;code\nNone;007\n",
        '"coder"\t"code"\n"NA"\t"1,5"\n"None"\t"007"\n',
    ],
)
def test_however_it_was_saved(table, text):
    assert pairs(table(text)) == [("NA", "1,5"), ("None", "007")]


def test_a_single_column_keeps_its_commas(table):
    rows = table('text\nso, yes; no\n"a ""b"",\nc"\n', {"text": []})
    assert [row["text"] for row in rows] == ["so, yes; no", 'a "b",\nc']


def test_rows_are_numbered_as_a_spreadsheet_shows_them(table):
    last = list(table('Title\n\ncoder,Score\n"a\nb",1\n\nc,2\n'))[-1]
    assert last.place("code").endswith('t.csv, row 6, column "Score"')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('coder,code\na,"1\nb,2\n', "row 2: a quotation mark .* never closed"),
        ('coder,code\na,"1\nb,"2"\n', "row 2: a cell starts with a quotation mark"),
        ("coder,code\na,1,5\nb,2\nc,3,5\n", "(?s)row 2.*row 4"),
        ("coder,code\na,1\nb,2\nc", "row 4.*truncated"),
        ("coder,mark\na,1\n", 'no "code" column. Its columns are "coder", "mark"'),
        ("coder,code,code\na,1,2\n", '2 columns are headed "code"'),
        (",,\n,,\n", "empty"),
    ],
)
def test_no_row_is_lost_in_silence(table, text, message):
    with pytest.raises(InputError, match=message):
        list(table(text))


def test_short_rows_are_padded_with_a_note(table):
    short = table("coder,code\na\nb,2\n")
    assert pairs(short) == [("a", ""), ("b", "2")]
    assert "fewer cells" in short.notes[0]


def test_a_quotation_mark_that_swallows_rows_is_reported(table):
    swallowing = table('coder,code\na,"1\nb,2\nc,3\nd,4"\ne,5\n')
    assert len(pairs(swallowing)) == 2
    assert "row 2" in swallowing.notes[0]


cells = st.text(alphabet='ab ,;|"\né', min_size=1).map(lambda text: f"x{text}")


@given(rows=st.lists(st.tuples(cells, cells), min_size=1), separator=st.sampled_from(",;\t|"))
def test_whatever_the_csv_module_writes_is_read_back(rows, separator):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows([("coder", "code"), *rows])
    (grid,) = grids_of_bytes(stream.getvalue().encode(), "t", headers=COLUMNS)
    assert [tuple(row.cells) for row in table_of(grid, columns=COLUMNS)] == rows


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Codes")
    rows = [["Round 2"], ["coder", "code"], ["a", 3.0], [None, datetime.date(2025, 2, 3)], [7, "=1+1", "why"]]
    for row in rows:
        sheet.append(row)
    sheet.merge_cells("A1:B1")
    sheet.merge_cells("A3:A4")
    sheet["A5"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", columns=COLUMNS, required=COLUMNS)
    plain, date, formula = table
    assert pairs(table) == [("a", "3"), ("a", "2025-02-03"), ("007", "=1+1")]
    assert plain.problem("code") is None
    assert "date" in date.problem("code")
    assert "never calculated" in formula.problem("code")
    assert date.place("code").endswith("t.xlsx, sheet Codes, cell B4")
    assert [table.sheet for table in read_tables(tmp_path / "t.xlsx")] == ["Sheet", "Codes"]
    assert next(iter(read_grids(tmp_path / "t.xlsx")[1])) == (1, ["Round 2", "Round 2"])
    with pytest.raises(InputError, match="several sheets"):
        read_table(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="truncated"):
        grids_of_bytes((tmp_path / "t.xlsx").read_bytes()[:-200], "t.xlsx")


def test_a_workbook_with_a_hidden_sheet_and_a_far_stray_cell(tmp_path):
    book = openpyxl.Workbook()
    for row in (["coder", "code"], ["a", 1]):
        book.active.append(row)
    book.active["XFD50000"].number_format = "0.0"
    book.create_sheet("Old").sheet_state = "hidden"
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", columns=COLUMNS)
    assert (pairs(table), table.notes) == ([("a", "1")], ["t.xlsx: the hidden sheet Old was not read."])


def test_spss_missing_values_and_labels(tmp_path):
    frame = pd.DataFrame({"coder": list("abcd"), "code": [1, 99, -5, 98]})
    missing = {"code": [99, {"lo": -9, "hi": -1}]}
    path = tmp_path / "t.sav"
    pyreadstat.write_sav(frame, path, missing_ranges=missing, variable_value_labels={"code": {1: "Never"}})
    table = read_table(path, columns=COLUMNS)
    assert pairs(table) == [("a", "1"), ("b", ""), ("c", ""), ("d", "98")]
    assert table.grid.value_labels == {1: {"1": "Never"}}
    assert "(2)" in table.notes[0]


def test_spss_variable_labels_are_captions(tmp_path):
    frame = pd.DataFrame({"id": [1], "v1": [2]})
    pyreadstat.write_sav(frame, tmp_path / "t.sav", column_labels={"v1": "Curiosity"})
    assert read_grids(tmp_path / "t.sav")[0].captions == {1: "Curiosity"}


def test_a_dataframe_with_a_named_index():
    frame = pd.DataFrame({"Score": [3.0, None, 0.25]}, index=pd.Index(["a", "NA", "c"], name="coder"))
    assert pairs(read_table(frame, columns=COLUMNS)) == [("a", "3"), ("NA", ""), ("c", "0.25")]
