"""Which results have a report, and the one writer of their `--out` folders."""

import os
from importlib import import_module
from pathlib import Path

from calibrant.exhibit import Table
from calibrant.reports.page import PAGE_FILE, SHAREABLE_FILE, Report, Sheet
from instrument.files.csv_output import csv_bytes
from instrument.files.output import check_folder, write_folder
from instrument.results import Result, to_json

Folder = str | os.PathLike[str] | None
#: The module that builds a result's report, and the files that its folder always has, its JSON first.
#: They go by class name, so that no command loads the libraries of another.
_REPORTS = {
    "Calibration": ("calibration", "fit.json", "rubric.toml", "candidate.toml"),
    "Cohort": ("cohort", "cohort.json"),
    "Drift": ("drift",),
    "ExtractedEvidence": ("evidence",),
    "Qualification": ("qualification",),
    "Reliability": ("reliability", "reliability.json"),
    "Retest": ("retest", "retest.json"),
    "ScorerComparison": ("comparison", "comparison.json"),
    "Session": ("session",),
    "Validation": ("validate", "validation.json"),
}


def report_of(result: Result) -> Report:
    kind = type(result).__name__
    if kind not in _REPORTS:
        raise TypeError(f"There is no report for a {kind}. There is one for: {', '.join(_REPORTS)}.")
    report: Report = import_module(f"calibrant.reports.{_REPORTS[kind][0]}").build(result)
    return report


def check_output(kind: type[Result], out: Folder, *, force: bool) -> None:
    """Fail before the work, not after it."""
    if out is not None:
        check_folder(Path(out), (PAGE_FILE, SHAREABLE_FILE, *_REPORTS[kind.__name__][1:]), force=force)


def write_output(result: Result, out: Folder, *, force: bool) -> None:
    if out is None:
        return
    report = report_of(result)
    assert report.shareable_html
    files: dict[str, str | bytes] = {PAGE_FILE: report.html, SHAREABLE_FILE: report.shareable_html}
    for name, content in report.files.items():
        if not isinstance(content, Table) or content.headings:
            files[name] = content if isinstance(content, str) else _csv(content)
        elif Path(out, name).exists():  # a table that this run lacks must not linger from an earlier one
            files[name] = csv_bytes(["indicator"], ())
    write_folder(Path(out), {_REPORTS[type(result).__name__][1]: to_json(result), **files}, force=force)


def _csv(sheet: Sheet) -> bytes:
    if isinstance(sheet, Table):
        return csv_bytes(*sheet.flat())
    cells = sheet.astype(object).where(sheet.notna(), None)
    return csv_bytes(list(map(str, sheet.columns)), cells.itertuples(index=False))
