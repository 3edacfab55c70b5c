import os
import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from instrument.files.csv_output import csv_bytes, csv_text
from instrument.files.decoding import read_text
from instrument.files.errors import InputError
from instrument.files.folders import list_files
from instrument.files.grids import grids_of_bytes
from instrument.files.inputs import recording_inputs
from instrument.files.output import check_folder, open_output, write_file, write_folder

pytestmark = pytest.mark.usefixtures("a_run")
#: Kills itself just before its nth step that changes a folder.
KILLED = """
import os, signal, sys
from instrument.files.inputs import recording_inputs
from instrument.files.output import write_folder

left = int(sys.argv[2])
def step(event, arguments):
    global left
    if event in ("os.rename", "os.link", "os.mkdir", "os.remove", "os.rmdir") and (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(step)
with recording_inputs():
    write_folder(sys.argv[1], dict.fromkeys(["a", "b", "tables/c"], "new"), force=True)
"""
OWN = {"notes.txt": "mine", "tables/mine.csv": "mine", "figures/one.svg": "mine"}


@pytest.fixture
def a_run():
    with recording_inputs():
        yield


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
    read_text(tmp_path / "t" / ".." / "notes.txt")
    with pytest.raises(InputError, match="inputs"):
        write_folder(tmp_path, {"a": "newer", "notes.txt": "x"}, force=True)
    assert contents(tmp_path) == {"notes.txt": "mine", "a": "new", "t/b": "b"}


def test_old_files_come_back_if_one_cannot_be_replaced(tmp_path, monkeypatch):
    write_folder(tmp_path, {"a": "old", "b": "old"}, force=False)
    monkeypatch.chdir(tmp_path)
    replace = Path.replace

    def locked(origin, destination):
        if origin == tmp_path / "b":
            raise PermissionError
        return replace(origin, destination)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(PermissionError):
        write_folder(tmp_path, {"a": "new", "b": "new"}, force=True)
    assert contents(tmp_path) == {"a": "old", "b": "old"}


def states_after_kills(folder, cwd):
    """What the folder holds after a kill at each step in turn, and last after a run that ends."""
    for steps in count():
        shutil.rmtree(folder, ignore_errors=True)
        write_folder(folder, dict.fromkeys(["a", "b", "tables/c"], "old") | OWN, force=False)
        status = subprocess.run([sys.executable, "-c", KILLED, folder, str(steps)], cwd=cwd).returncode
        assert status in (0, -signal.SIGKILL)
        yield {name: text for name, text in contents(folder).items() if not name.startswith(".calibrant-")}
        if status == 0:
            return


def test_a_kill_at_any_step_leaves_all_the_old_files_or_all_the_new(tmp_path):
    old, new = (dict.fromkeys(["a", "b", "tables/c"], age) | OWN for age in ("old", "new"))
    states = list(states_after_kills(tmp_path / "out", cwd=tmp_path))
    assert [state for state in states if state not in (old, new)] == []
    assert (states[0], states[-2], states[-1]) == (old, new, new)


def test_in_the_working_folder_a_kill_still_mixes_nothing(tmp_path):
    states = list(states_after_kills(tmp_path / "out", cwd=tmp_path / "out"))
    assert all(OWN.items() <= state.items() and not {"old", "new"} <= set(state.values()) for state in states)
    assert states[-1] == dict.fromkeys(["a", "b", "tables/c"], "new") | OWN


def test_the_users_own_files_and_folders_stay_the_same_ones(tmp_path):
    write_folder(out := tmp_path / "out", {"a": "old"} | OWN, force=False)
    (out / "link").symlink_to("figures")
    out.chmod(0o750)
    before = [(out / name).stat().st_ino for name in ("figures", "link", *OWN)]
    write_folder(out, {"a": "new", "tables/c": "new"}, force=True)
    assert [(out / name).stat().st_ino for name in ("figures", "link", *OWN)] == before
    assert (out / "link").is_symlink() and out.stat().st_mode & 0o777 == 0o750
    assert list(tmp_path.iterdir()) == [out]


def test_a_disk_without_links_gets_the_files_one_by_one(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    write_folder(tmp_path, {"a": "old"} | OWN, force=False)
    monkeypatch.setattr(os, "link", refuse)
    write_folder(tmp_path, {"a": "new"}, force=True)
    assert contents(tmp_path) == {"a": "new"} | OWN


def test_folders_are_made_with_the_usual_rights_and_a_refusal_is_final(tmp_path, monkeypatch):
    modes = []

    def refuse(path, mode=0o777):
        modes.append(mode)
        raise PermissionError

    monkeypatch.setattr(os, "mkdir", refuse)
    with pytest.raises(InputError, match="may not write in"):
        write_folder(tmp_path / "out", {"a": "x"}, force=False)
    # Windows turns 0o700, and no other mode, into a list of the owner alone.
    assert modes == [0o777]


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
