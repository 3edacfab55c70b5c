"""The study's files: JSON, one record a line, under a first line that gives the format version."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from instrument.files.errors import InputError
from instrument.files.output import update_file
from instrument.results import plain

#: A field that was added after format 1 has a default, so older files read as they are.
FORMAT = 2
DIGEST_LENGTH = 12
RESTORE = "Study files are not meant to be edited: restore it from git or a backup."
Record = TypeVar("Record")
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def records_text(records: Sequence[Any]) -> str:
    lines = [{"format": FORMAT}, *plain(records)]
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
    _check_format(header, f"{path}, line 1")
    return tuple(_loaded(line, kind, f"{path}, line {n}") for n, line in enumerate(lines, 2) if line.strip())


def read_document(path: Path, kind: type[Record]) -> Record:
    """One record, with its format version among its fields."""
    _check_format(text := _text(path), str(path))
    return _loaded(text, kind, str(path))


def digest_of(records: Iterable[Any]) -> str:
    """Of the content, so that git's changes of line endings make no difference.

    Fields at their defaults are left out, so a record keeps its digest when its kind grows.
    """
    content = [
        plain(one) if isinstance(one, dict) else _adapter(type(one)).dump_python(one, exclude_defaults=True)
        for one in records
    ]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:DIGEST_LENGTH]


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is no longer UTF-8. {RESTORE}") from None


def _check_format(text: str, place: str) -> None:
    version = _loaded(text, dict[str, Any], place).get("format")
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{place} gives no format version. {RESTORE}")
    if version > FORMAT:
        raise InputError(f"{place}: study format {version} is newer than this Calibrant reads. Upgrade it.")


def _loaded(text: str, kind: type[Record], place: str) -> Record:
    try:
        return cast(Record, _adapter(kind).validate_python(json.loads(text)))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{place}: {'.'.join(map(str, first['loc']))}: {first['msg']}. {RESTORE}") from None
    except (ValueError, RecursionError):
        cause = "holds an unresolved git conflict" if "<<<<<<<" in text else "is damaged"
        raise InputError(f"{place} {cause}. {RESTORE}") from None
