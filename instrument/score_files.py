"""Files of scores: written batch by batch, so that any corpus fits in memory, and read back."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from instrument.files.csv_output import write_csv
from instrument.files.decoding import open_input
from instrument.files.errors import InputError
from instrument.files.grids import TABLE_SUFFIXES
from instrument.files.json_documents import read_json
from instrument.files.numbers import is_missing, number_problem, parse_number
from instrument.files.tables import TableSource, read_table, read_tables
from instrument.results import Frame, frame
from instrument.scores import COLUMNS, Scores

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
REQUIRED = ("unit_id", "indicator", "raw", "level", "words", "rubric")
_HEADERS = dict.fromkeys((*COLUMNS, "turn"), ())
_JSON_START = re.compile(rb'\W*rubric"\s*:')
_NUMBERS: Mapping[str, tuple[str, Callable[[float], bool]]] = {
    "raw": ("a score", lambda number: abs(number) < 1e9),
    "level": ("a level, a whole number from 0", lambda number: number in range(101)),
    "confidence": ("a number from 0 to 1", lambda number: 0 <= number <= 1),
    "words": ("a count of words", lambda number: 0 <= number < 1e9 and not number % 1),
}
#: Where a row's cell in some column stands.
Place = Callable[[str], str]


def write_scores_csv(stream: TextIO, batches: Iterable[Scores]) -> None:
    waiting = iter(batches)
    first = next(waiting)
    write_csv(stream, first.columns, chain(first.rows(), chain.from_iterable(b.rows() for b in waiting)))


def write_scores_json(stream: TextIO, batches: Iterable[Scores]) -> None:
    """The document that `Scores.to_dict()` gives for all batches together, with a unit on each line."""
    warnings: list[str] = []
    separator = ""
    for number, batch in enumerate(batches):
        if number == 0:
            stream.write(
                f'{{"rubric": {_encode(batch.rubric)},\n"caveats": {_encode(batch.caveats)},\n"units": ['
            )
        for unit in batch.unit_dicts():
            stream.write(f"{separator}\n{_encode(unit)}")
            separator = ","
        warnings += batch.warnings
    stream.write(f'\n],\n"warnings": {_encode(warnings)}}}\n')


def holds_scores(source: TableSource) -> bool:
    if isinstance(source, Path) and source.suffix.lower() == ".json":
        with open_input(source) as stream:
            return bool(_JSON_START.match(stream.read(200).replace(b"\0", b"")))
    if isinstance(source, Path) and source.suffix.lower() not in TABLE_SUFFIXES:
        return False
    return any("indicator" in table and "raw" in table for table in read_tables(source, columns=_HEADERS))


def read_scores(source: TableSource) -> Frame:
    """A row per unit and indicator. `turn` is empty unless the units are turns."""
    problems: list[str] = []
    if isinstance(source, Path) and source.suffix.lower() == ".json":
        try:
            rows = [_checked(*cells, problems) for cells in _json_cells(read_json(source), source.name)]
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"{source} is not as `calibrant score --json` wrote it ({error}). Score again."
            ) from None
    else:
        # Without their groups, speakers would pass for independent, and intervals would be too narrow.
        table = read_table(source, columns=_HEADERS, required=(*REQUIRED, "group_id"))
        rows = [_checked({name: row[name] for name in _HEADERS}, row.place, problems) for row in table]
    if problems:
        raise InputError(problems)
    return frame(rows, _HEADERS)


def _json_cells(document: Any, file: str) -> Iterator[tuple[dict[str, str], Place]]:
    for number, unit in enumerate(document["units"], start=1):
        for name, score in unit["indicators"].items():
            values = {"turn": None} | unit | score | {"indicator": name, "rubric": document["rubric"]}
            cells = {column: "" if values[column] is None else str(values[column]) for column in _HEADERS}
            yield cells, partial('{}, unit {}, {}, "{}"'.format, file, number, name)


def _checked(cells: Mapping[str, str], place: Place, problems: list[str]) -> tuple[Any, ...]:
    values: dict[str, Any] = {column: cell or None for column, cell in cells.items()}
    values["group_id"] = cells["group_id"] or cells["conversation"] or cells["unit_id"]
    problems += (f"{place(c)} is empty. Restore it, or score again." for c in REQUIRED if not cells[c])
    for column, (wanted, allows) in _NUMBERS.items():
        cell = cells[column]
        number = values[column] = parse_number(cell)
        if not cell or (column == "confidence" and is_missing(cell)):
            continue
        if column == "words" and (ambiguous := number_problem(cell)):
            problems.append(f"{place(column)}: {ambiguous}")
        elif number is None or not allows(number):
            problems.append(f'{place(column)}: "{cell}" is not {wanted}. Restore it, or score again.')
    return tuple(values.values())
