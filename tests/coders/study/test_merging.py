"""The newest work wins at import, whatever the order of the files."""

import json
import shutil
from itertools import permutations

import openpyxl
import pytest

import calibrant
from calibrant import InputError

WIDE = "conversation,speaker,coder,warmth,scorn,note"


def download(world, name, code, revision, note="", note_revision=None, **changes):
    """As the page writes it, with an answer only for the first unit's warmth."""
    packet_id, first = world.open().packet_ids["ana", "batch-1"], world.items("ana")[0]
    blank = {"coder": "ana", "code": None, "notes": "", "packet_format": 2, "packet_id": packet_id}
    rows = [
        {"unit_id": item.id, "indicator": indicator, **blank, "revision": {}, "notes_revision": {}}
        | ({"notes": note, "notes_revision": note_revision or {}} if item == first else {})
        for item in world.items("ana")
        for indicator in ("warmth", "scorn")
    ]
    rows[0] |= {"code": code, "revision": revision} | changes
    return world.write(name, json.dumps(rows))


def standing(world):
    return [(code.code, code.note) for code in world.open().standing.values()]


@pytest.mark.parametrize(("last", "expected"), [(1, [(1, "c")]), ("cannot rate", [(None, "c")]), (None, [])])
def test_any_order_of_three_downloads_ends_in_the_newest(assigned, tmp_path, last, expected):
    files = [
        download(assigned, "ana-batch-1.json", 1, {"a": 1}, "a long one", {"a": 9}),
        download(assigned, "ana-batch-1 (1).json", 3, {"a": 2}, "b", {"a": 12}),
        download(assigned, "ana-batch-1 (2).json", last, {"a": 2, "b": 1}, "c", {"a": 12, "b": 1}),
    ]
    fresh = shutil.copytree(assigned.study, tmp_path / "fresh")
    for order in permutations(files):
        for imports in ([list(order)], order):
            shutil.rmtree(assigned.study)
            shutil.copytree(fresh, assigned.study)
            for given in imports:
                calibrant.import_codes(assigned.study, given)
            assert standing(assigned) == expected
            assert calibrant.import_codes(assigned.study, files).number is None


def test_an_older_download_is_passed_over_aloud_unless_forced(assigned):
    old, new = (download(assigned, f"{n}.json", n, {"a": n}) for n in (1, 2))
    calibrant.import_codes(assigned.study, new)
    assert "1.json: passed over" in calibrant.import_codes(assigned.study, old).warnings[0]
    calibrant.import_codes(assigned.study, old, force=True)
    assert standing(assigned) == [(1, "")]


def test_a_conflict_with_the_record_stops_the_import_until_it_is_settled(assigned):
    calibrant.import_codes(assigned.study, first := download(assigned, "a.json", 1, {"a": 2}))
    other = download(assigned, "b.json", 4, {"a": 1, "b": 1})
    with pytest.raises(InputError, match=r"b\.json, record 1 and a\.json \(on record\).*4 and 1.*--latest"):
        calibrant.import_codes(assigned.study, other)
    assert standing(assigned) == [(1, "")]
    calibrant.import_codes(assigned.study, other, latest=True)
    assert calibrant.import_codes(assigned.study, [first, other]).number is None
    assert standing(assigned) == [(4, "")]


def test_a_later_download_does_not_undo_a_correction_from_a_table(assigned):
    calibrant.import_codes(assigned.study, download(assigned, "a.json", 1, {"a": 1}))
    unit = assigned.items("ana")[0].unit_id.replace("/", ",")
    calibrant.import_codes(assigned.study, assigned.write("fix.csv", WIDE, f"{unit},ana,3,,"))
    calibrant.import_codes(assigned.study, download(assigned, "b.json", 1, {"a": 1}, "More", {"a": 4}))
    assert standing(assigned) == [(3, "More")]


def test_a_new_revision_of_the_same_code_leaves_a_frozen_set_current(assigned):
    calibrant.import_codes(assigned.study, download(assigned, "a.json", 1, {"a": 1}))
    calibrant.freeze_study(assigned.study, coded_by="model", partial=True)
    assert not calibrant.import_codes(assigned.study, download(assigned, "b.json", 1, {"a": 3})).corrections
    assert not calibrant.freeze_study(assigned.study, coded_by="model", partial=True).is_new


def test_a_withdrawn_code_is_awaited_again(assigned, cli):
    calibrant.import_codes(
        assigned.study, [assigned.returned("ben"), download(assigned, "a.json", 2, {"a": 1})]
    )
    done = cli("study", "import", assigned.study, download(assigned, "b.json", None, {"a": 2}))
    assert ("blank" in done.out, "Withdrawn" in done.err) == (True, True)
    assert calibrant.freeze_study(assigned.study, coded_by="model", partial=True).ratings == 72
    assert (
        calibrant.import_codes(assigned.study, download(assigned, "c.json", 0, {"a": 3})).coders[0].added == 1
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"packet_format": 3}, "Upgrade it"),
        ({"code": 7}, "record 1.*no code"),
        ({"revision": 1}, "record 1, revision"),
    ],
)
def test_a_damaged_or_newer_download_is_refused(assigned, changes, message):
    file = download(assigned, "a.json", 1, {"a": 1})
    first, *rest = json.loads(file.read_text(encoding="utf-8"))
    with pytest.raises(InputError, match=message):
        calibrant.import_codes(assigned.study, assigned.write("a.json", json.dumps([first | changes, *rest])))


def test_a_download_is_also_a_coded_file(assigned):
    codes = calibrant.read_reference(download(assigned, "a.json", 3, {"a": 1}), rubric=assigned.rubric)
    assert codes.to_frame()[["coder", "indicator", "code"]].to_numpy().tolist() == [["ana", "warmth", 3]]


def workbook(world, name, **cells):
    book = openpyxl.load_workbook(world.packet("ana", "batch-1", "xlsx"))
    for cell, value in cells.items():
        book["Codes"][cell] = value
    book.save(world.folder / name)
    return world.folder / name


def test_a_workbook_cannot_show_that_it_is_newer_so_the_lead_is_told_and_can_say_so(assigned):
    calibrant.write_packets(assigned.study, form="xlsx")
    for code in (1, 3):
        calibrant.import_codes(assigned.study, workbook(assigned, f"{code}.xlsx", C2=code, D2=0))
    back = workbook(assigned, "back.xlsx", C2=1, D2=0)
    assert "--latest" in calibrant.import_codes(assigned.study, back).warnings[0]
    calibrant.import_codes(assigned.study, back, latest=True)
    assert standing(assigned) == [(0, ""), (1, "")]
    cleared = workbook(assigned, "cleared.xlsx", C2=1)
    assert "they still count" in calibrant.import_codes(assigned.study, cleared).warnings[-1]
    assert calibrant.import_codes(assigned.study, cleared, latest=True).corrections[0].withdrawn
    assert standing(assigned) == [(1, "")]


def test_a_note_without_codes_is_kept_from_any_file(assigned):
    calibrant.write_packets(assigned.study, form="xlsx")
    table = assigned.write(
        "ben.csv",
        WIDE,
        "talk00,Ida_control,ben,1,,",
        "talk01,Ida_control,ben,,,Garbled",
        "gone,Al,ben,,,Where?",
    )
    files = [workbook(assigned, "ana.xlsx", C2=1, E3="Ask about this"), table]
    imported = calibrant.import_codes(assigned.study, files)
    history = calibrant.code_history(assigned.study).codes
    assert [(row.coder, row.note) for row in history if row.blank] == [
        ("ana", "Ask about this"),
        ("ben", "Garbled"),
    ]
    assert "Where?" in " ".join(imported.warnings)
    assert calibrant.import_codes(assigned.study, files).number is None


def test_a_workbook_of_a_twin_study_is_refused(assigned):
    calibrant.write_packets(assigned.study, form="xlsx")
    reworded = assigned.write(
        "r.toml", assigned.rubric.read_text(encoding="utf-8").replace("Some.", "Twice.")
    )
    calibrant.sample_study(twin := assigned.folder / "twin", assigned.folder / "talk", rubric=reworded)
    calibrant.assign_coders(twin, ["ana", "ben"], repeats=0, gold=0)
    with pytest.raises(InputError, match="packet of another study"):
        calibrant.import_codes(twin, assigned.filled_workbook("ana", "batch-1"))
