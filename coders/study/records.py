"""The study's files: JSON, one record a line, under a first line that gives the format version."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from instrument.files.errors import InputError
from instrument.files.output import update_file
from instrument.results import plain

#: A kind of record that has grown states a `FORMAT` of its own, and gives its new fields defaults.
FORMAT = 1
DIGEST_LENGTH = 12
RESTORE = "Study files are not meant to be edited: restore it from git or a backup."
Record = TypeVar("Record")


def records_text(records: Sequence[Any]) -> str:
    lines = [{"format": getattr(records[0], "FORMAT", FORMAT)}, *plain(records)]
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)


def write_records(path: Path, records: Sequence[Any]) -> None:
    """The file is replaced in one step, since a true append could be cut short."""
    update_file(path, records_text(records))


def read_records(path: Path, kind: type[Record]) -> tuple[Record, ...]:
    """A file that does not exist yet holds no records."""
    if not path.exists():
        return ()
    # Not splitlines(), which also splits at separators that participants' text may hold.
    header, *lines = _text(path).split("\n")
    _check_format(header, kind, f"{path}, line 1")
    reader = TypeAdapter(kind)
    return tuple(
        _loaded(line, reader, f"{path}, line {n}") for n, line in enumerate(lines, 2) if line.strip()
    )


def read_document(path: Path, kind: type[Record]) -> Record:
    """One record, with its format version among its fields."""
    _check_format(text := _text(path), kind, str(path))
    return _loaded(text, TypeAdapter(kind), str(path))


def digest_of(records: Iterable[Any]) -> str:
    """Of the content, so that git's changes of line endings make no difference."""
    return hashlib.sha256(json.dumps(plain(records), sort_keys=True).encode()).hexdigest()[:DIGEST_LENGTH]


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is no longer UTF-8. {RESTORE}") from None


def _check_format(text: str, kind: type, place: str) -> None:
    version = _loaded(text, TypeAdapter(dict[str, Any]), place).get("format")
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{place} gives no format version. {RESTORE}")
    if version > getattr(kind, "FORMAT", FORMAT):
        raise InputError(f"{place}: study format {version} is newer than this Calibrant reads. Upgrade it.")


def _loaded(text: str, reader: TypeAdapter[Record], place: str) -> Record:
    try:
        return reader.validate_python(json.loads(text))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{place}: {'.'.join(map(str, first['loc']))}: {first['msg']}. {RESTORE}") from None
    except (ValueError, RecursionError):
        cause = "holds an unresolved git conflict" if "<<<<<<<" in text else "is damaged"
        raise InputError(f"{place} {cause}. {RESTORE}") from None
