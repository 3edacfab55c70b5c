"""CSV in which text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@])")
_NUMBER = re.compile(r"-(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguard(text: str) -> str:
    """Undo `guard`."""
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


def write_csv(stream: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write rows as they come. None and NaN become empty cells."""
    # The writer quotes a lone carriage return only if its line end holds one.
    writer = csv.writer(_LineFeeds(stream), lineterminator="\r\n")
    writer.writerow(map(guard, header))
    writer.writerows(map(_cells, rows))


def csv_text(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    stream = io.StringIO()
    write_csv(stream, header, rows)
    return stream.getvalue()


def csv_bytes(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """With a byte-order mark, without which Excel garbles accented letters."""
    return csv_text(header, rows).encode("utf-8-sig")


def _cells(row: Iterable[object]) -> list[object]:
    is_formula = _FORMULA.match
    return [
        (guard(cell) if is_formula(cell) else cell)
        if isinstance(cell, str)
        else cell
        if cell == cell
        else None
        for cell in row
    ]


class _LineFeeds:
    def __init__(self, stream: TextIO) -> None:
        self._write = stream.write

    def write(self, line: str) -> None:
        self._write(line[:-2] + "\n")
