"""Atomic output: a failure leaves nothing behind, and overwriting takes `force`."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from instrument.files.errors import InputError

#: What a command reads. Anything that is not a path (a DataFrame, None, a rubric's name) is ignored.
Inputs = Iterable[object]


def check_file(path: str | Path, *, force: bool, inputs: Inputs = ()) -> None:
    """Fail now, before long work, if the file could not be written."""
    _raise(_file_problems(Path(path), force, _existing(inputs)))


def check_folder(path: str | Path, names: Iterable[str] = (), *, force: bool, inputs: Inputs = ()) -> None:
    """Fail now, before long work, if files of these names could not be written in the folder."""
    folder, read = Path(path), _existing(inputs)
    _raise(_folder_problems(folder))
    _raise([problem for name in names for problem in _file_problems(folder / name, force, read)])


def write_file(path: str | Path, content: str | bytes, *, force: bool, inputs: Inputs = ()) -> None:
    with _staged_file(Path(path), force, inputs) as staged:
        staged.write_bytes(_encoded(content))


@contextmanager
def open_output(path: str | Path, *, force: bool, inputs: Inputs = ()) -> Iterator[TextIO]:
    """A UTF-8 stream that becomes the file only if the block ends well."""
    with (
        _staged_file(Path(path), force, inputs) as staged,
        staged.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream,
    ):
        yield stream


def write_folder(
    path: str | Path, files: Mapping[str, str | bytes], *, force: bool, inputs: Inputs = ()
) -> None:
    """Write files, named with `/` between folders. Other files in the folder are left alone."""
    with output_folder(path, force=force, inputs=inputs) as staging:
        for name, content in files.items():
            if not (staging / name).resolve().is_relative_to(staging.resolve()):
                raise InputError(f'"{name}" cannot be the name of a file in {path}. Choose a plain name.')
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).write_bytes(_encoded(content))


@contextmanager
def output_folder(path: str | Path, *, force: bool, inputs: Inputs = ()) -> Iterator[Path]:
    """An empty folder to fill. If the block ends well, its files move to `path`, beside any others there."""
    folder = Path(path)
    check_folder(folder, force=force)
    with _scratch_near(folder) as scratch:
        staging = scratch / "new"
        staging.mkdir()
        yield staging
        names = sorted(str(file.relative_to(staging)) for file in staging.rglob("*") if file.is_file())
        check_folder(folder, names, force=force, inputs=inputs)
        for name in names:
            _flush_to_disk(staging / name)
        if folder.exists():
            _move_all(names, staging, folder, scratch)
        else:
            folder.parent.mkdir(parents=True, exist_ok=True)
            staging.rename(folder)


@contextmanager
def _staged_file(path: Path, force: bool, inputs: Inputs) -> Iterator[Path]:
    check_file(path, force=force, inputs=inputs)
    target = path.resolve()
    with _scratch_near(target.parent) as scratch:
        staged = scratch / "new"
        yield staged
        _flush_to_disk(staged)
        check_file(path, force=force)
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists():
            shutil.copymode(target, staged)
        staged.replace(target)


@contextmanager
def _scratch_near(folder: Path) -> Iterator[Path]:
    """A hidden folder on the same disk, since only there is a move atomic."""
    with tempfile.TemporaryDirectory(prefix=".calibrant-", dir=_nearest_existing(folder)) as scratch:
        yield Path(scratch)


def _flush_to_disk(path: Path) -> None:
    """Some disks report that they are full only now, and a power cut must not leave an empty file."""
    with path.open("r+b") as stream:
        os.fsync(stream.fileno())


def _move_all(names: list[str], staging: Path, folder: Path, scratch: Path) -> None:
    """Move every file, or put the old ones back: on Windows, one that is open in Excel cannot be replaced."""
    moves: list[tuple[Path, Path]] = []
    try:
        for number, name in enumerate(names):
            target = folder / name
            target.parent.mkdir(parents=True, exist_ok=True)
            set_aside = [(target, scratch / f"old-{number}")] if target.exists() else []
            for origin, destination in [*set_aside, (staging / name, target)]:
                origin.replace(destination)
                moves.append((origin, destination))
    except BaseException:
        for origin, destination in reversed(moves):
            destination.replace(origin)
        raise


def _file_problems(path: Path, force: bool, inputs: list[Path]) -> list[str]:
    if not path.exists():
        return _folder_problems(path.parent)
    if not path.is_file():
        return [f"{path} is {'a folder' if path.is_dir() else 'not an ordinary file'}. Name a file to write."]
    if any(path.samefile(read) or read.resolve() in path.resolve().parents for read in inputs):
        return [f"{path} is one of the inputs, and is never replaced. Write the output somewhere else."]
    if not force:
        return [f"{path} already exists. Give --force to replace it, or write somewhere else."]
    return _folder_problems(path.parent)


def _folder_problems(folder: Path) -> list[str]:
    existing = _nearest_existing(folder)
    if not existing.is_dir():
        return [f"{existing} is a file, where a folder is needed. Write the output somewhere else."]
    if not os.access(existing, os.W_OK):
        return [f"You may not write in {existing}. Write the output somewhere else."]
    return []


def _nearest_existing(path: Path) -> Path:
    return next((place for place in (path, *path.parents) if place.exists()), path)


def _existing(inputs: object) -> list[Path]:
    if isinstance(inputs, str | Path):
        return [Path(inputs)] if inputs and os.access(inputs, os.F_OK) else []
    if isinstance(inputs, Sequence | Set | Iterator | ValuesView):
        return [path for item in inputs for path in _existing(item)]
    return []


def _encoded(content: str | bytes) -> bytes:
    return content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content


def _raise(problems: list[str]) -> None:
    if problems:
        raise InputError(dict.fromkeys(problems))
