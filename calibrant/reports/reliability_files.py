"""The folder that `reliability --out` writes."""

import os
from pathlib import Path

from calibrant.reports.page import PAGE_FILE, SHAREABLE_FILE
from calibration.agreement.result import Reliability
from calibration.agreement.rows import TABLES, table_rows
from instrument.files.csv_output import csv_bytes
from instrument.files.output import check_folder, write_folder
from instrument.results import to_json

DOCUMENT = "reliability.json"
Location = str | os.PathLike[str]


def check(folder: Location, *, force: bool) -> None:
    """Fail before the work, not after it."""
    check_folder(Path(folder), [PAGE_FILE, SHAREABLE_FILE, DOCUMENT, *map(_table_file, TABLES)], force=force)


def write(result: Reliability, folder: Location, *, force: bool) -> None:
    """A table with no rows is written only to replace one that an earlier run left."""
    from calibrant.reports.reliability import pages

    full, shareable = pages(result)
    files: dict[str, str | bytes] = {PAGE_FILE: full, SHAREABLE_FILE: shareable, DOCUMENT: to_json(result)}
    for table in TABLES:
        rows, name = table_rows(result, table), _table_file(table)
        if rows or Path(folder, name).exists():
            files[name] = csv_bytes(
                list(rows[0]) if rows else ["indicator"], (list(r.values()) for r in rows)
            )
    write_folder(Path(folder), files, force=force)


def _table_file(table: str) -> str:
    return f"tables/{table}.csv"
