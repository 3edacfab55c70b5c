from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from instrument.files.csv_output import csv_bytes, csv_text
from instrument.files.errors import InputError
from instrument.files.folders import list_files
from instrument.files.grids import grids_of_bytes
from instrument.files.output import check_folder, open_output, write_file, write_folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8") for path in files}


def test_a_file_is_replaced_only_with_force(tmp_path):
    path = tmp_path / "new" / "a.csv"
    write_file(path, "old", force=False)
    with pytest.raises(InputError, match="--force"):
        write_file(path, "new", force=False)
    write_file(path, "né", force=True)
    assert contents(tmp_path) == {"new/a.csv": "né"}


def test_a_failure_leaves_nothing(tmp_path):
    with pytest.raises(RuntimeError), open_output(tmp_path / "new" / "a.csv", force=False) as stream:
        stream.write("half")
        raise RuntimeError
    assert list(tmp_path.iterdir()) == []


def test_force_touches_neither_other_files_nor_inputs(tmp_path):
    write_folder(tmp_path, {"notes.txt": "mine", "a": "old"}, force=False)
    with pytest.raises(InputError, match="--force"):
        check_folder(tmp_path, ["a"], force=False)
    write_folder(tmp_path, {"a": "new", "t/b": b"b"}, force=True)
    for inputs in ([tmp_path / "notes.txt", None], [tmp_path], [[tmp_path / "notes.txt"]]):
        with pytest.raises(InputError, match="inputs"):
            write_folder(tmp_path, {"a": "newer", "notes.txt": "x"}, force=True, inputs=inputs)
    assert contents(tmp_path) == {"notes.txt": "mine", "a": "new", "t/b": "b"}


def test_old_files_come_back_if_one_cannot_be_replaced(tmp_path, monkeypatch):
    write_folder(tmp_path, {"a": "old", "b": "old"}, force=False)
    replace = Path.replace

    def locked(origin, destination):
        if origin == tmp_path / "b":
            raise PermissionError
        return replace(origin, destination)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(PermissionError):
        write_folder(tmp_path, {"a": "new", "b": "new"}, force=True)
    assert contents(tmp_path) == {"a": "old", "b": "old"}


def test_a_name_cannot_leave_the_folder(tmp_path):
    with pytest.raises(InputError, match="plain name"):
        write_folder(tmp_path / "out", {"../a": "x"}, force=False)
    assert contents(tmp_path) == {}


def test_formulas_stay_text_and_numbers_stay_numbers():
    row = ["=1+1", "@ana", "+44 1", "- so", "-1.5", -2, 0.5, None, float("nan"), "'tis"]
    assert csv_text(["=h"], [row]) == "'=h\n'=1+1,'@ana,'+44 1,'- so,-1.5,-2,0.5,,,'tis\n"


@given(st.text(alphabet="=+-@'\t\r\n 1a,\""))
def test_guarded_cells_read_back_unchanged(text):
    (grid,) = grids_of_bytes(csv_bytes(["id", "text"], [["u", text]]), "t", headers={"id", "text"})
    assert list(grid)[1] == (2, ["u", text])


def test_folders_are_listed_in_order_without_clutter(tmp_path):
    names = ["b.txt", "a/z.txt", ".DS_Store", "~$b.docx", "Thumbs.db", ".git/x", "b.txt~"]
    write_folder(tmp_path, dict.fromkeys(names, "x"), force=False)
    assert list_files([tmp_path, tmp_path / "b.txt"]) == [tmp_path / "a" / "z.txt", tmp_path / "b.txt"]
