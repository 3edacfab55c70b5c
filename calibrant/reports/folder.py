"""The one writer of a result's `--out` folder."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from calibrant.reports.page import PAGE_FILE, SHAREABLE_FILE
from instrument.files.csv_output import csv_bytes
from instrument.files.output import check_folder, write_folder
from instrument.results import Result, to_json

Folder = str | os.PathLike[str] | None
_Files = Iterator[tuple[str, str | bytes]]
#: By the result's class name, so that no command loads the libraries of another.
_DOCUMENTS = {
    "Calibration": "fit.json",
    "Cohort": "cohort.json",
    "Reliability": "reliability.json",
    "Retest": "retest.json",
    "Validation": "validation.json",
}


def check_output(kind: type[Result], out: Folder, *, force: bool) -> None:
    """Fail before the work, not after it."""
    if out is not None:
        rubrics = ("rubric.toml", "candidate.toml") * (kind.__name__ == "Calibration")
        check_folder(Path(out), (PAGE_FILE, SHAREABLE_FILE, _DOCUMENTS[kind.__name__], *rubrics), force=force)


def write_output(result: Result, out: Folder, *, force: bool) -> None:
    if out is not None:
        kind = type(result).__name__
        files = {"Calibration": _calibration, "Reliability": _reliability}.get(kind, _reported)
        write_folder(
            Path(out), {_DOCUMENTS[kind]: to_json(result), **dict(files(result, Path(out)))}, force=force
        )


def _reported(result: Any, out: Path) -> _Files:
    from calibrant.api.report import report

    built, kind = report(result), type(result).__name__
    # A table with no rows is written only to replace one that an earlier run left.
    empty = {f"{name}.csv" for name, table in built.tables.items() if table.empty and kind == "Retest"}
    yield from (file for file in built.files().items() if file[0] not in empty or (out / file[0]).exists())
    if kind == "Validation":
        yield f"public/{PAGE_FILE}", built.files()[SHAREABLE_FILE]
        yield f"public/{_DOCUMENTS[kind]}", to_json(result.without_names())


def _calibration(result: Any, out: Path) -> _Files:
    from calibrant.reports.calibration import pages
    from calibration.fit import proposals
    from calibration.fit.result import UNIT_COLUMNS
    from instrument.rubric import rubric_text

    yield from zip((PAGE_FILE, SHAREABLE_FILE), pages(result), strict=True)
    yield "rubric.toml", rubric_text(result.rubric)
    yield "candidate.toml", rubric_text(result.candidate)
    yield "held_out.csv", csv_bytes(UNIT_COLUMNS, result.unit_rows())
    if result.settings.fit == "phrases" and result.settings.accepted is None:
        yield "proposals.csv", csv_bytes(proposals.COLUMNS, result.proposal_rows())


def _reliability(result: Any, out: Path) -> _Files:
    from calibrant.reports.reliability import pages
    from calibration.agreement.rows import TABLES, table_rows

    yield from zip((PAGE_FILE, SHAREABLE_FILE), pages(result), strict=True)
    for table in TABLES:
        rows, name = table_rows(result, table), f"tables/{table}.csv"
        if rows or (out / name).exists():
            yield name, csv_bytes(list(rows[0]) if rows else ["indicator"], (list(r.values()) for r in rows))
