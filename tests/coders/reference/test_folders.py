"""What the names of files and sheets say, and what stands beside the coders' own."""

import pytest

HEADER = ["conversation", "speaker", "curiosity"]
ROWS = {"c1": [["w01", "Ana", 3], ["w02", "Ana", 0]], "c2": [["w01", "Ana", 2], ["w02", "Ana", 4]]}
EXPECTED = {f"{w}/{s} {coder} curiosity {code}" for coder, rows in ROWS.items() for w, s, code in rows}
OTHER = [["w01", "Ana", 1], ["w02", "Ana", 1]]


def table(rows, header=HEADER, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in [header, *rows])


@pytest.fixture
def folder(desk):
    for coder, rows in ROWS.items():
        desk.write(table(rows), f"in/coding_{coder}.csv")
    return desk.folder / "in"


@pytest.mark.parametrize("ending", [" copy 2", "_2", "_backup", "_for_ben"])
def test_a_second_file_of_one_coder_is_no_further_coder(desk, folder, ending):
    desk.write(table(ROWS["c2"]), f"in/coding_c2{ending}.csv")
    assert desk.codes(folder) == EXPECTED
    desk.write(table(OTHER), f"in/coding_c2{ending}.csv")
    assert "c2 has two codes of curiosity for w01/Ana" in desk.refusal(folder)


def test_a_merged_table_or_another_format_beside_the_coders_files_counts_once(desk, folder):
    desk.write(table([[*r, c] for c, rows in ROWS.items() for r in rows], [*HEADER, "coder"]), "in/all.csv")
    desk.workbook({"Sheet1": [HEADER, *ROWS["c1"]]}, "in/coding_c1.xlsx")
    reference = desk.read(folder)
    assert (desk.listed(reference), reference.account.excluded) == (EXPECTED, 6)


@pytest.mark.parametrize("name", ["consensus_codes", "coding_final", "final_codes"])
def test_a_file_of_agreed_codes_is_adjudicated(desk, folder, name):
    desk.write(table(OTHER), f"in/{name}.csv")
    reference = desk.read(folder)
    assert (desk.listed(reference), reference.of_kind("adjudicated").code.tolist()) == (EXPECTED, [1, 1])


@pytest.mark.parametrize("tab", ["Example", "Differences", "Agreement", "Mean scores", "Final"])
def test_a_sheet_that_is_nobodys_adds_no_coder(desk, tab):
    sheets = {name: [HEADER, *rows] for name, rows in (ROWS | {tab: OTHER}).items()}
    assert desk.codes(desk.workbook(sheets)) == EXPECTED


@pytest.mark.parametrize("first", [0, 1], ids=["with the column", "without it"])
@pytest.mark.parametrize("form", ["{w}_{coder}", "{coder}/{w}"])
def test_a_file_per_conversation_and_coder(desk, form, first):
    for coder, rows in ROWS.items():
        for row in rows:
            desk.write(table([row[first:]], HEADER[first:]), f"in/{form.format(w=row[0], coder=coder)}.csv")
    assert desk.codes(desk.folder / "in") == EXPECTED


def test_a_sheet_per_conversation(desk):
    header = ["speaker", "curiosity_c1", "curiosity_c2"]
    book = desk.workbook({"w01": [header, ["Ana", 3, 2]], "w02": [header, ["Ana", 0, 4]]})
    assert desk.codes(book) == EXPECTED


def test_numbered_files_that_share_no_coder_are_coders_and_not_conversations(desk):
    for name, code in (("p1", 1), ("p2", 2)):
        desk.write(f"participant,curiosity\nAna,{code}\n", f"in/{name}.csv")
    assert desk.codes(desk.folder / "in") == {"Ana p1 curiosity 1", "Ana p2 curiosity 2"}


def test_a_file_per_season_with_a_sheet_per_coder(desk):
    for at, name in enumerate(("spring", "autumn")):
        desk.workbook({coder: [HEADER, rows[at]] for coder, rows in ROWS.items()}, f"in/{name}.xlsx")
    assert desk.codes(desk.folder / "in") == EXPECTED


def test_an_empty_column_of_coders_gives_way_to_the_files_name(desk):
    for coder, rows in ROWS.items():
        desk.write(table([[*row, ""] for row in rows], [*HEADER, "coder"]), f"in/{coder}.csv")
    assert desk.codes(desk.folder / "in") == EXPECTED


def test_no_coder_is_lost_for_the_ending_of_a_file(desk, folder):
    (folder / "coding_c2.csv").unlink()
    desk.write(table(ROWS["c2"], separator="\t"), "in/coding_c2.txt", encoding="utf-16")
    desk.write("Ask the coder, or the speaker.\n", "in/notes.txt")
    assert desk.codes(folder) == EXPECTED
    (folder / "coding_c3.ods").write_bytes(b"PK\x03\x04")
    assert "coding_c3.ods" in desk.refusal(folder)


def test_a_header_that_one_coder_changed_is_not_passed_over(desk):
    book = desk.workbook({"c1": [HEADER, *ROWS["c1"]], "c2": [[*HEADER[:2], "cur"], *ROWS["c2"]]})
    assert '--map "cur=curiosity"' in desk.refusal(book)
    assert desk.codes(book, map="cur=curiosity") == EXPECTED


def test_ids_that_became_decimals_still_join(desk):
    desk.write(table([["007", "Ana", 1]]), "in/a.csv")
    desk.write(table([["7.0", "Ana", 2]]), "in/b.csv")
    assert desk.codes(desk.folder / "in") == {"007/Ana a curiosity 1", "007/Ana b curiosity 2"}


def test_units_that_differ_only_in_accents_or_zeros_are_pointed_out(desk):
    desk.write(table([["w01", "José", 1]]), "in/a.csv")
    desk.write(table([["w1", "Jose", 2]]), "in/b.csv")
    assert '"w01/José" and "w1/Jose"' in desk.read(desk.folder / "in").warnings[0]
