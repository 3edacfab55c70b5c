"""Atomic output: a failure leaves nothing behind, overwriting takes `force`, and inputs always stay."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from instrument.files.errors import InputError
from instrument.files.inputs import is_input, is_recording
from instrument.files.replacing import can_swap, move_files, swap_folder


def check_file(path: str | Path, *, force: bool) -> None:
    """Fail now, before long work, if the file could not be written."""
    _raise(_file_problems(Path(path), force))


def check_folder(path: str | Path, names: Iterable[str] = (), *, force: bool) -> None:
    """Fail now, before long work, if files of these names could not be written in the folder."""
    _raise(_folder_problems(Path(path)))
    _raise([problem for name in names for problem in _file_problems(Path(path, name), force)])


def write_file(path: str | Path, content: str | bytes, *, force: bool) -> None:
    check_file(path, force=force)
    update_file(Path(path), content)


def update_file(path: Path, content: str | bytes) -> None:
    """For a file that a command reads in order to change it, such as a study's record."""
    _raise(_folder_problems(path.parent))
    with _staged_file(path) as staged:
        staged.write_bytes(_encoded(content))


@contextmanager
def open_output(path: str | Path, *, force: bool) -> Iterator[TextIO]:
    """A UTF-8 stream that becomes the file only if the block ends well."""
    check_file(path, force=force)
    with _staged_file(Path(path)) as staged:
        with staged.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
            yield stream
        # Inputs may have been read while the stream was filled.
        check_file(path, force=force)


def write_folder(path: str | Path, files: Mapping[str, str | bytes], *, force: bool) -> None:
    """Write files, named with `/` between folders. Other files in the folder are left alone."""
    with output_folder(path, force=force) as staging:
        for name, content in files.items():
            if not (staging / name).resolve().is_relative_to(staging.resolve()):
                raise InputError(f'"{name}" cannot be the name of a file in {path}. Choose a plain name.')
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).write_bytes(_encoded(content))


@contextmanager
def output_folder(path: str | Path, *, force: bool) -> Iterator[Path]:
    """An empty folder to fill. If the block ends well, its files move to `path`, beside any others there."""
    check_folder(path, force=force)
    folder = Path(path).resolve()
    whole = force and can_swap(folder)
    with _scratch_in(folder.parent if whole else folder) as scratch:
        staging = scratch / "new"
        staging.mkdir()
        yield staging
        names = sorted(file.relative_to(staging).as_posix() for file in staging.rglob("*") if file.is_file())
        check_folder(path, names, force=force)
        for name in names:
            _flush_to_disk(staging / name)
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            staging.rename(folder)
        elif not (whole and swap_folder(names, staging, folder)):
            move_files(names, staging, folder, aside=scratch)


@contextmanager
def _staged_file(path: Path) -> Iterator[Path]:
    target = path.resolve()
    with _scratch_in(target.parent) as scratch:
        staged = scratch / "new"
        yield staged
        _flush_to_disk(staged)
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists():
            shutil.copymode(target, staged)
        staged.replace(target)


@contextmanager
def _scratch_in(folder: Path) -> Iterator[Path]:
    """A hidden folder on the same disk, since only there is a move atomic."""
    scratch = _nearest_existing(folder) / f".calibrant-{uuid.uuid4().hex[:12]}"
    try:
        # Not mkdtemp: on Windows what is made in its folder is the owner's alone, and it retries a refusal.
        scratch.mkdir()
    except PermissionError:
        raise InputError(_unwritable(scratch.parent)) from None
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _flush_to_disk(path: Path) -> None:
    """Some disks report that they are full only now, and a power cut must not leave an empty file."""
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())


def _file_problems(path: Path, force: bool) -> list[str]:
    assert is_recording() or not force, "only a run that records its inputs may replace files"
    if not path.exists():
        return _folder_problems(path.parent)
    if not path.is_file():
        return [f"{path} is {'a folder' if path.is_dir() else 'not an ordinary file'}. Name a file to write."]
    if is_input(path):
        return [f"{path} is one of the inputs, and is never replaced. Write the output somewhere else."]
    if not force:
        return [f"{path} already exists. Give --force to replace it, or write somewhere else."]
    return _folder_problems(path.parent)


def _folder_problems(folder: Path) -> list[str]:
    existing = _nearest_existing(folder)
    if not existing.is_dir():
        return [f"{existing} is a file, where a folder is needed. Write the output somewhere else."]
    return [] if os.access(existing, os.W_OK) else [_unwritable(existing)]


def _unwritable(folder: Path) -> str:
    return f"You may not write in {folder}. Write the output somewhere else."


def _nearest_existing(path: Path) -> Path:
    return next((place for place in (path, *path.parents) if place.exists()), path)


def _encoded(content: str | bytes) -> bytes:
    return content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content


def _raise(problems: list[str]) -> None:
    if problems:
        raise InputError(dict.fromkeys(problems))
