import json
import re
import zipfile

import openpyxl
import pytest

import calibrant
from coders.study.packets.cells import pieces
from instrument.conversation import Conversation

FORMULAS = ["=1+1", "+44 20", "-1 is less", "@home", "#N/A", '=HYPERLINK("a","b")']


def source_of(path):
    if path.suffix == ".html":
        return path.read_text(encoding="utf-8")
    with zipfile.ZipFile(path) as book:
        return "\n".join(book.read(name).decode() for name in book.namelist())


def data_of(path):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', source_of(path), re.DOTALL)[1])


@pytest.mark.parametrize("kind", ["html", "xlsx"])
def test_packets_are_blind_in_their_source(world, kind):
    sites = world.write(
        "sites.csv",
        "conversation,arm",
        *(f"talk{n:02},{'placebo' if n % 2 else 'trained'}" for n in range(12)),
    )
    world.start(strata=sites, enrich="scorn", seal=0.3)
    world.add_gold(training=0)
    calibrant.assign_coders(world.study, ["ana", "zebedee"], batches=2, repeats=0.3, gold=0.3)
    calibrant.write_packets(world.study, out=world.folder / "before")
    calibrant.import_codes(world.study, world.returned("zebedee"))
    calibrant.write_packets(world.study)
    assert {item.role for item in world.items("ana", "batch-2")} == {"sample", "repeat", "gold"}
    packet = world.packet("ana", "batch-2", kind)
    assert packet.read_bytes() == (world.folder / "before" / "batch-2" / packet.name).read_bytes()
    secrets = r"talk\d|key\d|_control|_treated|placebo|trained|likely|sealed|gold|secret_|zebedee|Counted"
    assert re.findall(secrets, source_of(packet), re.IGNORECASE) == []


def test_every_page_has_the_same_fields_whatever_its_role(world):
    world.start(segments=3)
    calibrant.assign_coders(world.study, ["ana", "ben"], repeats=0.2)
    calibrant.write_packets(world.study, form="html")
    data = data_of(world.packet("ana", "batch-1", "html"))
    assert set(data) == {
        "format",
        "id",
        "name",
        "cannotRate",
        "coder",
        "round",
        "codebook",
        "choices",
        "pages",
    }
    assert {tuple(page) for page in data["pages"]} == {("is_text", "turns", "units", "is_turn")}
    assert {len(page["turns"]) for page in data["pages"]} == {4}
    assert not re.search("opening|middle|closing|repeat", json.dumps(data))
    assert [unit[0] for page in data["pages"] for unit in page["units"]] == [i.id for i in world.items("ana")]


def test_names_are_shown_on_request(assigned):
    calibrant.write_packets(assigned.study, names=True, form="html", coders="ana")
    assert data_of(assigned.packet("ana", "batch-1", "html"))["pages"][0]["turns"][0][0] == "Ida_control"


def test_the_workbook_has_drop_downs_and_the_codebook(assigned):
    calibrant.write_packets(assigned.study, form="xlsx")
    book = openpyxl.load_workbook(assigned.packet("ana", "batch-1", "xlsx"))
    rules = [(rule.formula1, str(rule.sqref)) for rule in book["Codes"].data_validations.dataValidation]
    assert rules == [('"0,1,2,3,4,cannot rate"', cells) for cells in ("C2:C37", "D2:D37")]
    assert ("3, Clear", "Several jibes.") in book["Codebook"].values
    link = book["Codes"]["A5"]
    assert book["Passages"][link.hyperlink.location.split("!")[1]].value == link.value == "Passage 2"


def test_awkward_text_stays_text_in_the_workbook(world):
    long = " ".join(f"word{number}" for number in range(9000))
    texts = [*FORMULAS, "bell\x07 null\x00 \ufffe", long]
    world.start_with(Conversation("talk", "talk", ["=Ida", "Omar"] * 4, texts))
    calibrant.assign_coders(world.study, ["ana", "ben"])
    calibrant.write_packets(world.study, form="xlsx", names=True)
    path = world.packet("ana", "batch-1", "xlsx")
    cells = [row[2] for row in openpyxl.load_workbook(path)["Passages"].iter_rows(min_row=3)][:-1]
    assert [cell.value for cell in cells[:7]] == [*FORMULAS, "bell� null� �"]
    assert len(long) > 32_767
    assert "".join(cell.value for cell in cells[7:]) == long
    assert {cell.data_type for cell in cells} == {"s"}
    assert cells[7].parent.row_dimensions[cells[7].row].height > 8 * 15
    assert "<f>" not in source_of(path)


@pytest.mark.parametrize("text", ["", "x" * 4000, "line\n" * 50, "a b " * 900 + "\n\n end"])
def test_pieces_fit_a_row_and_lose_nothing(text):
    parts = list(pieces(text))
    assert "".join(parts) == text
    assert all(len(part) <= 900 and part.count("\n") <= 8 for part in parts)


def test_a_workbook_that_was_coded_in_place_is_never_replaced(assigned):
    calibrant.write_packets(assigned.study)
    assert calibrant.write_packets(assigned.study).warnings == ()
    path = assigned.packet("ana", "batch-1", "xlsx")
    path.write_bytes(coded := assigned.filled_workbook("ana", "batch-1").read_bytes())
    assert "may hold codes" in calibrant.write_packets(assigned.study, force=True).warnings[0]
    assert path.read_bytes() == coded


def test_texts_stand_in_the_workbooks_rows(world):
    world.start_with({"t1": "=Thanks a lot", "t2": "Nonsense. " * 400})
    calibrant.assign_coders(world.study, ["ana", "ben"])
    calibrant.write_packets(world.study)
    shown = {row[1] for row in openpyxl.load_workbook(world.packet("ana", "batch-1", "xlsx"))["Codes"].values}
    assert shown == {"Rate", "=Thanks a lot", "A long text: follow the link to read it."}
    calibrant.import_codes(
        world.study, world.filled_workbook("ana", "batch-1", lambda item, _: int(item.unit_id[1]))
    )
    assert {(slot.unit_id, code.code) for slot, code in world.open().standing.items()} == {
        ("t1", 1),
        ("t2", 2),
    }
