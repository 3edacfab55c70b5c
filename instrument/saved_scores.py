"""Reading back the CSV and JSON that `score` wrote."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from instrument.files.errors import InputError
from instrument.files.grids import TABLE_SUFFIXES
from instrument.files.json_documents import read_json
from instrument.files.numbers import is_missing, parse_number
from instrument.files.tables import Row, TableSource, read_table, read_tables
from instrument.scores import COLUMNS

REQUIRED = ("unit_id", "indicator", "raw", "level", "words", "rubric")
_HEADERS = dict.fromkeys(COLUMNS, ())
_JSON_START = re.compile(rb'\W*rubric"\s*:')


def holds_scores(source: TableSource) -> bool:
    if isinstance(source, Path) and source.suffix.lower() == ".json":
        with source.open("rb") as stream:
            return bool(_JSON_START.match(stream.read(200).replace(b"\0", b"")))
    if isinstance(source, Path) and source.suffix.lower() not in {*TABLE_SUFFIXES} - {".txt"}:
        return False
    return any("indicator" in table and "raw" in table for table in read_tables(source, columns=_HEADERS))


def read_scores(source: TableSource) -> list[tuple[Any, ...]]:
    """A row per unit and indicator, as `COLUMNS` names them."""
    if isinstance(source, Path) and source.suffix.lower() == ".json":
        try:
            return list(_json_rows(read_json(source)))
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"{source} is not as `calibrant score --json` wrote it ({error}). Score again."
            ) from None
    problems: list[str] = []
    rows = [_table_row(row, problems) for row in read_table(source, columns=_HEADERS, required=REQUIRED)]
    if problems:
        raise InputError(problems)
    return rows


def _json_rows(document: Any) -> Iterator[tuple[Any, ...]]:
    for unit in document["units"]:
        for name, found in unit["indicators"].items():
            values = unit | found | {"indicator": name, "rubric": document["rubric"]}
            yield tuple(values[column] for column in COLUMNS)


def _table_row(row: Row, problems: list[str]) -> tuple[Any, ...]:
    values: dict[str, Any] = {column: row[column] or None for column in COLUMNS}
    values["group_id"] = row["group_id"] or row["conversation"] or row["unit_id"]
    problems += (f"{row.place(c)} is empty. Restore it, or score again." for c in REQUIRED if not row[c])
    for column in ("raw", "level", "confidence", "words"):
        number = values[column] = parse_number(row[column])
        whole = column in ("level", "words")
        if not row[column] or (column == "confidence" and is_missing(row[column])):
            continue
        if number is None or (whole and (number % 1 or number < 0)):
            wanted = "a whole number from 0" if whole else "a number"
            problems.append(
                f'{row.place(column)}: "{row[column]}" is not {wanted}. Restore it, or score again.'
            )
    return tuple(values.values())
