"""The files that paths stand for."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from instrument.files.decoding import missing_file, read_text
from instrument.files.errors import InputError
from instrument.files.inputs import record_input
from instrument.prose import Caution

NOTICE = ".notice"
_RESULTS = ("cohort", "fit", "reliability", "retest", "validation")
_CLUTTER = frozenset({"thumbs.db", "desktop.ini", "__macosx", "__pycache__", "icon\r"})


def list_files(paths: str | Path | Iterable[str | Path]) -> list[Path]:
    """Each file once. Folders are walked in the order of their names, without hidden files, lock files
    and our own reports."""
    files: dict[str, Path] = {}
    problems: list[str] = []
    for path in map(Path, [paths] if isinstance(paths, str | Path) else paths):
        if not path.exists():
            problems += missing_file(path).problems
            continue
        within = list(_walk(path, set())) if path.is_dir() else [path]
        if not within:
            problems.append(f"The folder {path} holds no files.")
        for file in within:
            record_input(file)
            files.setdefault(os.path.normcase(os.path.normpath(file.absolute())), file)
    if problems:
        raise InputError(problems)
    return list(files.values())


def is_report(folder: Path) -> bool:
    """Whether one of our commands wrote its `--out` here. Its tables are never input."""
    return (folder / "report.html").is_file() and any(
        (folder / f"{name}.json").is_file() for name in _RESULTS
    )


def folder_notices(file: Path) -> list[str]:
    """What a hidden file beside this one says of the folder's data, for every result to repeat."""
    notice = file.parent / NOTICE
    try:
        return [Caution("notice", " ".join(read_text(notice).text.split()))] if notice.is_file() else []
    except InputError as error:
        return [str(error)]


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    # A link may lead back to a folder above it.
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    for name in sorted((entry.name for entry in folder.iterdir()), key=_composed):
        if name.startswith((".", "~$")) or name.endswith("~") or name.lower() in _CLUTTER:
            continue
        path = folder / name
        if not is_report(path):
            yield from _walk(path, visited) if path.is_dir() else [path]


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
