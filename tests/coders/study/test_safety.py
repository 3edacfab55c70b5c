"""Codes are never lost: not to a full disk, a kill, or two commands at once."""

import errno
import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import calibrant
from calibrant import InputError
from coders.study import store
from coders.study.seal import log_sealed_use

WRITES = [(Path, "write_bytes"), (Path, "replace"), (Path, "rename"), (os, "mkdir"), (os, "fsync")]


def steps(world):
    """Each command that changes a study, ready to run once those before it have."""
    study, talks = world.study, world.transcripts("talk", 3)
    yield lambda: calibrant.sample_study(study, talks, rubric=world.rubric)
    yield lambda: world.add_gold(2)
    revised = world.write("revised.toml", world.rubric.read_text(encoding="utf-8").replace("Some.", "Twice."))
    yield lambda: calibrant.revise_codebook(study, revised)
    yield lambda: calibrant.assign_coders(study, "ana", training=True)
    yield lambda: calibrant.assign_coders(study, ["ana", "ben"])
    for file in (world.returned("ana"), world.returned("ben", code=lambda *_: 4)):
        yield lambda file=file: calibrant.import_codes(study, file)
    yield lambda: calibrant.qualify_coder(study, "ana")
    queue = world.filled_queue(calibrant.queue_disagreements(study).file)
    yield lambda: calibrant.resolve_disagreements(study, queue, by="lee")
    yield lambda: calibrant.freeze_study(study, coded_by="people")
    yield lambda: log_sealed_use(study, reference="a", rubric="b", candidate="c")


def fail_write(patch, number, on_failure):
    """The write of that number stops half way, as on a full disk."""
    calls = itertools.count()

    def failing(real, name):
        def write(*arguments, **options):
            if (name == "mkdir" and Path(arguments[0]).is_dir()) or next(calls) != number:
                return real(*arguments, **options)
            if name == "write_bytes":
                real(arguments[0], arguments[1][: len(arguments[1]) // 2])
            on_failure()
            raise OSError(errno.ENOSPC, "No space left on device")

        return write

    for owner, name in WRITES:
        patch.setattr(owner, name, failing(getattr(owner, name), name))


def test_a_failure_at_any_write_leaves_the_study_as_it_was(world, monkeypatch):
    for step in steps(world):
        before = world.snapshot()
        for number in itertools.count():
            # What is on disk at the moment of failure is what a kill would leave, with no cleaning up.
            if_killed = []
            with monkeypatch.context() as patch:
                fail_write(patch, number, lambda seen=if_killed: seen.append(world.snapshot()))
                try:
                    step()
                except OSError:
                    assert if_killed == [before]
                    assert world.snapshot() == before
                else:
                    assert if_killed == []
                    break
        assert number >= 3
        assert world.snapshot() != before


def start_import(study, file, prelude=""):
    script = f"import sys, calibrant\n{prelude}\ncalibrant.import_codes(sys.argv[1], sys.argv[2])"
    return subprocess.Popen(
        [sys.executable, "-c", script, study, file], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )


PAUSE_BEFORE_WRITING = """
from coders.study import records
write = records.update_file
def paused(*arguments, **options):
    print(flush=True)
    sys.stdin.readline()
    write(*arguments, **options)
records.update_file = paused
"""


def test_two_commands_at_once_both_count(assigned):
    with start_import(assigned.study, assigned.returned("ana"), PAUSE_BEFORE_WRITING) as first:
        first.stdout.readline()
        ready = "calibrant.import_codes; print(flush=True)"
        with start_import(assigned.study, assigned.returned("ben"), ready) as second:
            second.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                second.wait(1)
            first.communicate(b"\n")
    assert (first.returncode, second.returncode) == (0, 0)
    assert {(code.coder, code.imported) for code in assigned.open().history} == {("ana", 1), ("ben", 2)}
    assert assigned.open().awaited == []


def test_a_killed_command_leaves_no_lock(assigned, monkeypatch):
    monkeypatch.setattr(store, "SECONDS_TO_WAIT", 0.2)
    before, file = assigned.snapshot(), assigned.returned("ana")
    with start_import(assigned.study, file, PAUSE_BEFORE_WRITING) as holder:
        holder.stdout.readline()
        with pytest.raises(InputError, match="Another command"):
            calibrant.import_codes(assigned.study, file)
        holder.kill()
    assert assigned.snapshot() == before
    assert calibrant.import_codes(assigned.study, file).number == 1


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("texts.jsonl", "Thanks", "Cheers", "texts.jsonl is missing, or has changed"),
        ("sample.jsonl", '"sealed": false', '"sealed": true', "sample.jsonl is missing, or has changed"),
        ("assignments.jsonl", '{"format": 2}', '{"format": 3}', "format 3 is newer"),
        ("assignments.jsonl", '\n{"id"', '\n<<<<<<< HEAD\n{"id"', "line 2 holds an unresolved git conflict"),
        ("assignments.jsonl", '"batch": 1', '"batch": "one"', "line 2: batch"),
        ("study.json", '"format": 2', '"formal": 2', "no format version"),
    ],
)
def test_damage_is_named(assigned, name, old, new, message):
    file = assigned.study / name
    file.write_text(file.read_text(encoding="utf-8").replace(old, new, 1), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        calibrant.study_status(assigned.study)


def test_a_study_survives_a_windows_checkout_without_its_transcripts(assigned):
    calibrant.import_codes(assigned.study, [assigned.returned("ana"), assigned.returned("ben")])
    calibrant.freeze_study(assigned.study, coded_by="people")
    before = calibrant.study_status(assigned.study)
    shutil.rmtree(assigned.folder / "talk")
    for name, content in assigned.snapshot().items():
        (assigned.study / name).write_bytes(content.replace(b"\n", b"\r\n"))
    assert calibrant.study_status(assigned.study) == before


def test_the_same_steps_give_the_same_bytes(world):
    snapshots = []
    for name in ("one", "two"):
        world.study = world.folder / name
        for step in steps(world):
            step()
        snapshots.append(world.snapshot())
    assert snapshots[0] == snapshots[1]
