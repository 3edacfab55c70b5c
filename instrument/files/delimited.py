"""CSV and its relatives, streamed, with the separator and the quoting found from the content."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import islice
from typing import BinaryIO, NamedTuple, TextIO

from instrument.files.csv_output import unguard
from instrument.files.decoding import CODE_FENCE, DOS_END_OF_FILE, detect_encoding, empty_file
from instrument.files.errors import InputError
from instrument.files.grid import Grid, NumberedRow, count_known, is_filled
from instrument.files.inputs import MOST_CELL_CHARACTERS
from instrument.prose import without_folder

#: In order of preference when several fit: commas are the likeliest to be part of the cells.
SEPARATORS = "\t;,|"
ONE_COLUMN = "\x1f"
SAMPLE_CHARACTERS = 200_000
SAMPLE_ROWS = 60
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
_SWALLOWED = "a quoted cell holds lines that look like rows. If they are, remove the stray quotation marks."
MOST_NOTES = 20
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


class _Dialect(NamedTuple):
    separator: str
    declared: bool = False
    quoted: bool = True
    padded: bool = False


def read_delimited(open_bytes: Callable[[], BinaryIO], name: str, headers: Collection[str] = ()) -> Grid:
    """`headers`, in the form of `header_letters`, help to tell which separator is meant."""
    csv.field_size_limit(max(csv.field_size_limit(), MOST_CELL_CHARACTERS))
    with open_bytes() as stream:
        encoding = detect_encoding(stream, name)
        stream.seek(max(0, stream.seek(0, io.SEEK_END) - 4))
        ends_abruptly = not stream.read().rstrip(b"\0\x1a").endswith((b"\n", b"\r"))

    def open_text() -> TextIO:
        return io.TextIOWrapper(open_bytes(), encoding.codec, encoding.errors, newline="")

    with open_text() as text:
        sample = text.read(SAMPLE_CHARACTERS)
    if not sample.strip(f"{SEPARATORS} \r\n") and len(sample) < SAMPLE_CHARACTERS:
        raise empty_file(name)
    dialect = _find_dialect(sample, headers)
    if dialect.separator == "\t" and not _quotes_cells(open_text):
        dialect = dialect._replace(quoted=False)
    notes = [encoding.note] if encoding.note else []
    return Grid(
        name, partial(_rows, open_text, dialect, name, notes), notes=notes, ends_abruptly=ends_abruptly
    )


def _rows(
    open_text: Callable[[], TextIO], dialect: _Dialect, name: str, notes: list[str]
) -> Iterator[NumberedRow]:
    number = 0
    with open_text() as stream:
        if dialect.declared:
            stream.readline()
        reader = csv.reader(
            stream,
            delimiter=dialect.separator,
            quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
            skipinitialspace=dialect.padded,
            strict=True,
        )
        try:
            for number, cells in enumerate(reader, 1):
                joined = "".join(cells)
                if joined and not joined.isspace() and joined not in (DOS_END_OF_FILE, CODE_FENCE):
                    cells[0] = cells[0].lstrip("\ufeff")
                    if "\n" in joined and _may_swallow_rows(cells, dialect.separator):
                        note = without_folder(f"{name}, row {number}: {_SWALLOWED}", name)
                        notes += [note] if len(notes) < MOST_NOTES and note not in notes else []
                    yield number, [unguard(cell) for cell in cells] if "'" in joined else cells
        except csv.Error as error:
            raise InputError(f"{name}, row {number + 1}: {_explain(error)}") from None


def _may_swallow_rows(cells: list[str], separator: str) -> bool:
    """Whether two stray marks have made one cell of several rows. Prose has a space after its commas."""
    for cell in cells:
        lines = cell.splitlines()[1:]
        if len(cells) > 1 and lines and all(_looks_like_row(line, separator, cells) for line in lines):
            return True
    return False


def _looks_like_row(line: str, separator: str, cells: list[str]) -> bool:
    fields = re.split(rf"{re.escape(separator)}(?!\s|\d\d\d\b|$)", line)
    starts_alike = any(map(str.isdigit, fields[0])) == any(map(str.isdigit, cells[0]))
    return len(fields) >= len(cells) and starts_alike and len(fields[0].split()) <= len(cells[0].split()) + 1


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a cell is longer than the limit of {MOST_CELL_CHARACTERS:,} characters. Split it."
    if "end of data" in str(error):
        return (
            "a quotation mark opens a cell and is never closed. Close it, or check if the file is truncated."
        )
    return (
        "a cell starts with a quotation mark but does not end with one. Put the whole cell in quotation "
        'marks and double those inside it (""), or save the file again from a spreadsheet.'
    )


def _find_dialect(sample: str, headers: Collection[str]) -> _Dialect:
    """By the headers that the caller knows: `csv.Sniffer` is misled by title rows and by quoted speech."""
    if declaration := _DECLARATION.match(sample):
        return _Dialect(declaration[1], declared=True)
    trials = {separator: _sample_rows(sample, separator) for separator in SEPARATORS}
    separator = max(SEPARATORS, key=lambda candidate: _fit(trials[candidate], headers))
    rows = trials[separator]
    header = max(
        rows,
        key=lambda row: (count_known(row, headers), count_known(row, headers) and len(row) > 1),
        default=[],
    )
    if all(len(row) == 1 for row in rows) or (len(header) == 1 and count_known(header, headers)):
        return _Dialect(ONE_COLUMN)
    return _Dialect(separator, padded=len(header) > 1 and all(cell[:1] == " " for cell in header[1:]))


def _sample_rows(sample: str, separator: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(sample, newline=""), delimiter=separator)
    return list(islice(filter(is_filled, rows), SAMPLE_ROWS))


def _fit(rows: list[list[str]], headers: Collection[str]) -> tuple[int, float]:
    """The most known headers in one row, then the share of rows that have one width."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    known = max((count_known(row, headers) for row in rows), default=0)
    return known, max(widths.values(), default=0) / max(len(rows), 1)


def _quotes_cells(open_text: Callable[[], TextIO]) -> bool:
    """Whether quotation marks in a tab-separated file enclose cells. In corpus files they are literal."""
    enclosing = stray = False
    with open_text() as stream:
        for number, line in enumerate(stream):
            for cell in line.rstrip("\r\n").split("\t") if '"' in line else ():
                if _QUOTED.fullmatch(cell):
                    # A program quotes every cell, or only those that need it.
                    enclosing |= number == 0 or '"' in cell[1:-1] or "," in cell
                else:
                    stray |= '"' in cell
    return _strays_span_lines(open_text) if stray else enclosing


def _strays_span_lines(open_text: Callable[[], TextIO]) -> bool:
    """Whether unpaired marks belong to cells that hold line breaks or tabs, and swallow no rows."""
    spanning = False
    with open_text() as stream:
        try:
            for row in csv.reader(stream, delimiter="\t", strict=True):
                for cell in row:
                    lines = list(filter(None, cell.splitlines()))
                    if len(lines) > 1 and cell.count("\t") >= (len(lines) - 1) * max(len(row) - 1, 1):
                        return False
                    spanning |= "\n" in cell or "\r" in cell or "\t" in cell
        except csv.Error:
            return False
    return spanning
