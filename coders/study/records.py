"""The study's files: JSON, one record a line, under a first line that gives the format version."""

import dataclasses
import hashlib
import json
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from instrument.files.errors import InputError
from instrument.files.output import update_file

FORMAT = 1
DIGEST_LENGTH = 12
RESTORE = "Study files are not meant to be edited: restore it from git or a backup."
Record = TypeVar("Record")


def records_text(records: Sequence[Any]) -> str:
    lines = [{"format": _format_of(records[0])}, *map(dataclasses.asdict, records)]
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)


def document_text(record: Any) -> str:
    """One record as an indented document."""
    return json.dumps({"format": FORMAT} | dataclasses.asdict(record), indent=2, ensure_ascii=False) + "\n"


def append_records(path: Path, earlier: Iterable[Any], added: Sequence[Any]) -> None:
    """The file is replaced in one step, since a true append could be cut short."""
    if added:
        update_file(path, records_text([*earlier, *added]))


def read_records(path: Path, kind: type[Record]) -> tuple[Record, ...]:
    """A file that does not exist yet holds no records."""
    if not path.exists():
        return ()
    # Not splitlines(), which also splits at separators that participants' text may hold.
    header, *lines = _text(path).split("\n")
    _versioned(header, f"{path}, line 1", kind)
    numbered = ((f"{path}, line {number}", line) for number, line in enumerate(lines, 2) if line.strip())
    return tuple(_checked(_parsed(line, place), kind, place) for place, line in numbered)


def read_document(path: Path, kind: type[Record]) -> Record:
    return _checked(_versioned(_text(path), str(path), kind), kind, str(path))


def digest_of(records: Iterable[Any]) -> str:
    """Of the content, so that git's changes of line endings make no difference."""
    content = json.dumps([dataclasses.asdict(record) for record in records], sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:DIGEST_LENGTH]


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is no longer UTF-8. {RESTORE}") from None


def _parsed(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        cause = "holds an unresolved git conflict" if "<<<<<<<" in text else "is damaged"
        raise InputError(f"{place} {cause}. {RESTORE}") from None


def _format_of(kind: object) -> int:
    """A kind of record that has grown states its own format, and gives its new fields defaults."""
    return getattr(kind, "FORMAT", FORMAT)


def _versioned(text: str, place: str, kind: type) -> dict[str, Any]:
    document = _parsed(text, place)
    version = document.get("format") if isinstance(document, dict) else None
    if isinstance(version, int) and version > _format_of(kind):
        raise InputError(f"{place}: study format {version} is newer than this Calibrant reads. Upgrade it.")
    if version not in range(1, _format_of(kind) + 1):
        raise InputError(f"{place} gives no format version. {RESTORE}")
    return dict(document)


def _checked(data: Any, kind: type[Record], place: str) -> Record:
    try:
        record: Record = _adapter(kind).validate_python(data)  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{place}: {'.'.join(map(str, first['loc']))}: {first['msg']}. {RESTORE}") from None
    return record


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
