"""The one shape that every source of codes is brought into, and finding a grid's header."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice

import pandas as pd

from coders.reference.names import UNIT_ROLES, names_a_coder, squashed, usual_role
from coders.reference.options import Settings
from instrument.files.decoding import empty_file
from instrument.files.grid import NumberedRow, SuspectCell, padded
from instrument.files.grids import Grid
from instrument.files.numbers import is_missing, parse_number
from instrument.files.tables import Table
from instrument.names import tidy
from instrument.prose import listed

ROWS_SEARCHED = 40
BARE = "numbers without a header"
#: Joins the two halves of a header that stands in two rows.
HEADER_JOINT = " / "


@dataclass(frozen=True)
class Sheet:
    """Rows of text under a header. A column with a blank header is never read."""

    name: str
    header: Sequence[str]
    #: Trimmed text, by the row's number and the column's position.
    cells: pd.DataFrame
    place: Callable[[int, int | None], str]
    #: What the source is, where it is more than a table: "a Qualtrics export".
    kind: str = ""
    #: The file's name without its ending, and the sheet's: they may name a coder or an indicator.
    stem: str = ""
    tab: str = ""
    #: Second names for columns, such as a survey's question texts.
    captions: Mapping[int, str] = field(default_factory=dict)
    value_labels: Mapping[int, Mapping[str, str]] = field(default_factory=dict)
    #: Columns that take a role when no header does.
    fallbacks: Mapping[str, int] = field(default_factory=dict)
    #: Why a row is left out, by its number.
    left_out: Mapping[int, str] = field(default_factory=dict)
    #: Columns that the tool's own layout shows to hold no codes.
    not_codes: frozenset[int] = frozenset()
    #: Set where a coder can have rated a unit twice and nothing says who the coder was.
    needs_coder: bool = False
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()

    def values(self, position: int) -> "pd.Series[str]":
        """The filled cells of one column."""
        return self.cells[position][self.cells[position] != ""]

    def with_column(self, title: str, values: "str | pd.Series[str]") -> "Sheet":
        """With a column that the file implies."""
        cells, width = self.cells.copy(), len(self.header)
        cells[width] = values
        return replace(
            self,
            header=[*self.header, title],
            cells=cells,
            place=lambda number, position: self.place(number, None if position == width else position),
        )

    def positions_of(self, header: str) -> list[int]:
        """The columns that have this header or caption, however it is spelled."""
        key = squashed(header)
        return [
            at
            for at, title in enumerate(self.header)
            if title and key in (squashed(title), squashed(self.captions.get(at, title)))
        ]

    def positions_listed(self, headers: str) -> list[int]:
        """As `positions_of`, for one header or for several with commas between."""
        return self.positions_of(headers) or [
            at for one in headers.split(",") for at in self.positions_of(one)
        ]

    def list_columns(self) -> str:
        """A sentence for messages about a column that is not there."""
        titles = [f'"{title[:40]}"' for title in self.header if title]
        return f"Its columns are {listed(titles, 20)}."


class _Trimmed(dict[str, str]):
    """Holds each distinct cell once, since a long file repeats its texts for every rating."""

    def __missing__(self, cell: str) -> str:
        return self.setdefault(cell, cell if isinstance(cell, SuspectCell) else cell.strip())


def cells_of(rows: Iterable[NumberedRow], width: int) -> pd.DataFrame:
    trimmed = _Trimmed().__getitem__
    by_number = {number: tuple(map(trimmed, cells)) for number, cells in rows}
    return pd.DataFrame(list(by_number.values()), list(by_number), list(range(width)), dtype=object)


def sheet_of(grid: Grid, stem: str, settings: Settings) -> Sheet:
    """The grid below its header, which may follow title rows and may take two rows."""
    top = top_rows(grid)
    first = max(range(len(top)), key=lambda at: _header_score(top[at][1], settings))
    header, last = (top[0][1], 0) if grid.has_header else _header(top, first, settings)
    start = next((row for row in top if len(set(row[1]) - {""}) > 1 or _is_bare(row[1], settings)), top[0])
    if _is_bare(start[1], settings) and not grid.has_header and not _header_score(top[first][1], settings)[1]:
        each = "unit" if settings.coders_in_rows else "coder"
        titles = [f"{each} {at + 1}" for at in range(max(len(cells) for _, cells in top))]
        return replace(sheet_below(grid, start[0] - 1, titles, stem), place=grid.place, kind=BARE)
    notes = [f"{grid.name}: the header is in row {top[last][0]}."] if last else []
    return replace(sheet_below(grid, top[last][0], header, stem), notes=notes)


def top_rows(grid: Grid) -> list[NumberedRow]:
    rows = [(number, [tidy(cell) for cell in cells]) for number, cells in islice(grid, ROWS_SEARCHED)]
    if not rows:
        raise empty_file(grid.name)
    return rows


def sheet_below(grid: Grid, header_row: int, header: Sequence[str], stem: str) -> Sheet:
    table = Table(grid, header_row, header, {})
    return Sheet(
        grid.name,
        table.header,
        cells_of(table.numbered_cells(), len(table.header)),
        _quick_place(table),
        stem=stem,
        tab=grid.sheet or "",
        captions=grid.captions,
        value_labels=grid.value_labels,
    )


def _quick_place(table: Table) -> Callable[[int, int | None], str]:
    """Every rating keeps its place, so the words around the row's number are worked out once a column."""

    @cache
    def around(position: int | None) -> tuple[str, str, str]:
        return table.place(sys.maxsize, position).partition(str(sys.maxsize))

    def place(number: int, position: int | None) -> str:
        before, _, after = around(position)
        return f"{before}{number}{after}"

    return place


def role_of(header: str, settings: Settings) -> str | None:
    """The role that a header has by `--column` or by custom."""
    key = squashed(header)
    given = (role for role, name in settings.columns if key and squashed(name) == key)
    return next(given, None) or (None if key in settings.known else usual_role(header))


def _header_score(cells: Sequence[str], settings: Settings) -> tuple[bool, int, bool]:
    """The header names the unit, and is the first row with the most cells that are known."""
    roles = {role_of(cell, settings) for cell in cells} - {None}
    distinct = set(filter(None, cells))
    if len(distinct) < 2:
        return False, 0, False
    named = sum(settings.names_an_indicator(cell) or names_a_coder(cell) for cell in distinct)
    has_unit = not roles.isdisjoint(UNIT_ROLES)
    worded = all(parse_number(cell) is None for cell in distinct)
    return has_unit, (len(roles) + named) if has_unit or worded else 0, worded


def _header(top: Sequence[NumberedRow], at: int, settings: Settings) -> tuple[list[str], int]:
    """The header, with a second row joined to it where there is one, and the index of its last row."""
    width = max(len(cells) for _, cells in top[max(at - 2, 0) : at + 2])
    uppermost, above, header, below = (
        padded(top[index][1], width) if 0 <= index < len(top) else []
        for index in (at - 2, at - 1, at, at + 1)
    )
    keys = [position for position, cell in enumerate(header) if role_of(cell, settings) in UNIT_ROLES]
    others = [position for position, cell in enumerate(header) if not role_of(cell, settings)]
    if below and keys and all(below[key] in ("", header[key]) for key in keys):
        spans = any(not header[p] or header.count(header[p]) > 1 for p in others if below[p])
        if spans and sum(bool(below[position]) for position in others) > 1:
            return _joined(header, below, settings), at + 1
    named = [header[position] for position in others if header[position]]
    if above and keys and any(above[position] for position in others):
        if uppermost and not named:
            # pandas writes the names of the keys on a row of their own, below both rows of the header.
            lower = [own or cell for own, cell in zip(header, above, strict=True)]
            return _joined(uppermost, lower, settings), at
        indicators_above = not any(map(settings.names_an_indicator, named)) and any(
            squashed(above[position]) in settings.known for position in others
        )
        if indicators_above or len(set(named)) < len(named):
            return _joined(above, header, settings), at
    return header[: len(top[at][1])], at


def _joined(upper: Sequence[str], lower: Sequence[str], settings: Settings) -> list[str]:
    """A merged cell that was saved as text stands once, with blanks to its right."""
    header, spanning = [], ""
    for top, bottom in zip(upper, lower, strict=True):
        if role_of(bottom, settings) not in (None, "code", "note") or role_of(top, settings):
            header.append(bottom if role_of(bottom, settings) else top)
            spanning = ""
            continue
        spanning = top or spanning
        header.append(HEADER_JOINT.join(dict.fromkeys(filter(None, (spanning, bottom)))) if bottom else top)
    return header


def _is_bare(first_row: Sequence[str], settings: Settings) -> bool:
    """Mostly numbers. One faulty cell must not turn a row of codes into a header."""

    def is_code(cell: str) -> bool:
        return cell == "#" or is_missing(cell) or cell in settings.missing or parse_number(cell) is not None

    filled = list(filter(None, first_row))
    # Where the columns are units, they may well be headed by numbers.
    is_header = settings.coders_in_rows and len(set(filled)) == len(filled) > len(settings.scale.categories)
    return len(first_row) > 1 and 2 * sum(map(is_code, filled)) >= len(filled) and not is_header
