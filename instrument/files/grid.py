"""Cells as text, before any row is taken for a header."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from instrument.prose import without_folder

NumberedRow = tuple[int, list[str]]


class SuspectCell(str):
    """The text of a cell that probably does not hold what was typed into it."""

    problem: str

    @classmethod
    def of(cls, text: str, problem: str) -> "SuspectCell":
        cell = cls(text)
        cell.problem = problem
        return cell


@dataclass(frozen=True, eq=False)
class Grid:
    """One sheet. Iterating gives its non-empty rows, numbered as a spreadsheet shows them."""

    file: str
    rows: Callable[[], Iterable[NumberedRow]]
    sheet: str | None = None
    notes: list[str] = field(default_factory=list)
    value_labels: dict[int, dict[str, str]] = field(default_factory=dict)
    #: The descriptions that an SPSS file gives its columns, by position.
    captions: dict[int, str] = field(default_factory=dict)
    #: The first row is known to be the header, as in a DataFrame or an SPSS file.
    has_header: bool = False
    #: A text file without a final line end, whose last row may therefore be cut short.
    ends_abruptly: bool = False

    def __iter__(self) -> Iterator[NumberedRow]:
        return iter(self.rows())

    @property
    def name(self) -> str:
        return self.file if self.sheet is None else f"{self.file}, sheet {self.sheet}"

    def place(self, number: int, position: int | None = None) -> str:
        if position is None:
            return f"{self.name}, row {number}"
        if self.sheet is None:
            return f"{self.name}, row {number}, column {position + 1}"
        return f"{self.name}, cell {_column_letters(position)}{number}"

    def note(self, text: str) -> None:
        """Add a note once, however often the rows are read."""
        text = without_folder(text, self.file)
        if text not in self.notes:
            self.notes.append(text)


def header_key(text: str) -> str:
    """The form in which headers are compared: ` Coder ID ` and `coder-id` are both `coder_id`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def header_letters(text: str) -> str:
    """A looser form, in which `CoderID` is `coder_id` too."""
    return header_key(text).replace("_", "")


def count_known(cells: Iterable[str], headers: Collection[str]) -> int:
    """How many of `headers`, in the form of `header_letters`, stand in a row."""
    return len({header_letters(cell) for cell in cells if len(cell) < 80}.intersection(headers))


def cell_text(value: object) -> str:
    """A stored value as it would have been typed: 3.0 is `3`, and a gap is empty."""
    if isinstance(value, float):
        if value != value:
            return ""
        return str(int(value)) if value.is_integer() else repr(float(value))
    return "" if value is None else str(value)


def is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def padded(cells: Sequence[str], width: int) -> list[str]:
    """With blanks added, up to the width."""
    return [*cells, *[""] * (width - len(cells))]


def _column_letters(position: int) -> str:
    before, last = divmod(position, 26)
    return (_column_letters(before - 1) if before else "") + chr(ord("A") + last)
