"""The one table reader: a header, and rows of text that know their place."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from types import MappingProxyType

from instrument.files.decoding import empty_file
from instrument.files.errors import InputError
from instrument.files.grid import (
    Grid,
    NumberedRow,
    SuspectCell,
    count_known,
    header_key,
    header_letters,
    is_filled,
    padded,
)
from instrument.files.grids import TableSource, read_grids

__all__ = [
    "Row",
    "Table",
    "TableSource",
    "choose_table",
    "header_key",
    "known_headers",
    "read_table",
    "read_tables",
    "table_of",
]

#: The caller's name for each column, and the other headers that mean it, the best first.
Columns = Mapping[str, Sequence[str]]
Column = str | int
NO_COLUMNS: Columns = MappingProxyType({})
MOST_TITLE_ROWS = 30
MOST_RAGGED_ROWS = 1000


class Row:
    """One row. Columns are named as in the `columns` that the table was read with, or by position."""

    __slots__ = ("cells", "number", "table")

    def __init__(self, table: "Table", number: int, cells: list[str]) -> None:
        self.table, self.number, self.cells = table, number, cells

    def __getitem__(self, column: Column) -> str:
        """The cell, trimmed. Empty if the table has no such column."""
        return self.raw(column).strip()

    def raw(self, column: Column) -> str:
        position = self.table.columns.get(column) if isinstance(column, str) else column
        return "" if position is None else self.cells[position]

    def place(self, column: Column | None = None) -> str:
        return self.table.place(self.number, column)

    def problem(self, column: Column) -> str | None:
        """Why a workbook's cell may not hold what was typed, as a sentence with its remedy."""
        cell = self.raw(column)
        return f'"{cell}" {cell.problem}' if isinstance(cell, SuspectCell) else None


class Table:
    """Iterating streams the rows below the header, padded to its width, and may be repeated."""

    def __init__(self, grid: Grid, header_row: int, header: Sequence[str], columns: Columns) -> None:
        self.grid, self.header_row = grid, header_row
        self.name, self.sheet, self.notes = grid.name, grid.sheet, grid.notes
        if grid.sheet is not None:
            # A workbook's cells cannot slip sideways, so one beyond the header is just an unnamed column.
            header = padded(header, max(len(cells) for _, cells in grid))
        self.header = tuple(cell.strip() for cell in header)
        self.columns = self._find(columns)

    def __contains__(self, column: str) -> bool:
        return column in self.columns

    def __iter__(self) -> Iterator[Row]:
        for number, cells in self.numbered_cells():
            yield Row(self, number, cells)

    def numbered_cells(self) -> Iterator[NumberedRow]:
        """The rows without their `Row` objects, for tables of millions."""
        width, header = len(self.header), list(self.header)
        short: list[int] = []
        long: list[str] = []
        number = 0
        for number, cells in self.grid:
            if number <= self.header_row:
                continue
            if len(cells) < width:
                if len(short) < MOST_RAGGED_ROWS:
                    short.append(number)
                cells = padded(cells, width)
            elif len(cells) > width:
                if is_filled(cells[width:]) and len(long) < MOST_RAGGED_ROWS:
                    long.append(self._describe_long(number, cells))
                cells = cells[:width]
            if cells == header and width > 1:
                self.grid.note(f"{self.name}: rows that repeat the header were left out.")
            else:
                yield number, cells
        self._report_ragged(short, long, number)

    def position(self, header: str) -> int | None:
        """Where a header is, whatever its case, padding and punctuation."""
        return next(iter(self._positions(header)), None)

    def place(self, number: int, column: Column | None = None) -> str:
        position = self.columns.get(column) if isinstance(column, str) else column
        if position is None or self.sheet is not None or not self.header[position]:
            return self.grid.place(number, position)
        return f'{self.grid.place(number)}, column "{self.header[position]}"'

    def _positions(self, header: str) -> list[int]:
        for form in (str.strip, header_key, header_letters):
            wanted = form(header)
            if matching := [
                place for place, cell in enumerate(self.header) if wanted and form(cell) == wanted
            ]:
                return matching
        return []

    def _find(self, columns: Columns) -> dict[str, int]:
        positions: dict[str, int] = {}
        # Own names come first, so that no synonym takes the column of another name.
        choices = [(name, name) for name in columns] + [(n, s) for n in columns for s in columns[n]]
        for name, header in choices:
            if name in positions:
                continue
            free = [p for p in self._positions(header) if p not in positions.values()]
            if len(free) > 1:
                raise InputError(
                    f"{self.grid.place(self.header_row)}: {len(free)} columns are headed "
                    f'"{self.header[free[0]]}". Rename or remove all but one.'
                )
            if free:
                positions[name] = free[0]
        return positions

    def _describe_long(self, number: int, cells: list[str]) -> str:
        extra = next(cell.strip() for cell in cells[len(self.header) :] if cell.strip())
        return (
            f'{self.place(number)}: "{extra[:40]}" lies beyond the {len(self.header)} columns of the header. '
            "Put quotation marks around cells that hold the separator, or give the column a header."
        )

    def _report_ragged(self, short: list[int], long: list[str], last: int) -> None:
        if long:
            raise InputError(long)
        if not short or self.sheet is not None:
            return
        if short == [last] and self.grid.ends_abruptly and last > self.header_row + 2:
            raise InputError(
                f"{self.place(last)}: the last row stops before its last cells, so the file looks truncated. "
                "Export it again, or complete or remove the row."
            )
        rows = ", ".join(map(str, short[:5])) + (" and more" if len(short) > 5 else "")
        self.grid.note(
            f"{self.name}: rows with fewer cells than the header were filled with blanks ({rows})."
        )


def read_table(source: TableSource, *, columns: Columns = NO_COLUMNS, required: Iterable[str] = ()) -> Table:
    """The table in a CSV, TSV, Excel or SPSS file or a DataFrame. Of a workbook, the sheet that fits."""
    required = list(required)
    columns = {**dict.fromkeys(required, ()), **columns}
    return choose_table(read_tables(source, columns=columns), required)


def read_tables(source: TableSource, *, columns: Columns = NO_COLUMNS) -> list[Table]:
    """A table for each visible sheet that holds anything."""
    return [table_of(grid, columns=columns) for grid in read_grids(source, headers=known_headers(columns))]


def table_of(grid: Grid, *, columns: Columns = NO_COLUMNS) -> Table:
    """Read a grid below its header, which is found among any title rows."""
    top = list(islice(grid, MOST_TITLE_ROWS + 1))
    if not top:
        raise empty_file(grid.name)
    index = 0 if grid.has_header else _header_index(top, known_headers(columns))
    number, header = top[index]
    if index:
        title = next(cell.strip() for cell in top[0][1] if cell.strip())
        grid.note(
            f'{grid.name}: the header is in row {number}; what is above it ("{title[:40]}") was not read.'
        )
    return Table(grid, number, header, columns)


def choose_table(tables: Sequence[Table], required: Sequence[str]) -> Table:
    """The one table that has the required columns."""
    fitting = [table for table in tables if all(name in table for name in required)]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        sheets = ", ".join(str(table.sheet) for table in fitting)
        raise InputError(
            f"{tables[0].grid.file} has several sheets that could be meant ({sheets}). "
            "Save the one that you want as a file of its own."
        )
    nearest = max(tables, key=lambda table: len(table.columns))
    headers = ", ".join(f'"{cell[:40]}"' for cell in nearest.header[:30] if cell)
    raise InputError(
        f'{nearest.name} has no "{name}" column. Its columns are {headers}. Rename one, or add it.'
        for name in required
        if name not in nearest
    )


def known_headers(columns: Columns) -> frozenset[str]:
    return frozenset(header_letters(header) for name in columns for header in (name, *columns[name])) - {""}


def _header_index(top: list[NumberedRow], known: frozenset[str]) -> int:
    """The first row with the most known headers or, failing that, the first as wide as a table's row."""
    distinct = [{cell.strip() for cell in cells} - {""} for _, cells in top]
    widest = max(map(len, distinct))
    first_wide = next(index for index, cells in enumerate(distinct) if 2 * len(cells) > widest)
    matches = [count_known(cells, known) for cells in distinct]
    # One match further down is likelier to be a value than a header.
    matches = [0 if count == 1 and index > first_wide + 3 else count for index, count in enumerate(matches)]
    if not any(matches):
        # A header may leave its first cell empty, above the names of the rows.
        return 0 if len(top[0][1]) == widest == len(distinct[0]) + 1 and not top[0][1][0] else first_wide
    return max(range(len(top)), key=lambda index: (matches[index], index == first_wide))
