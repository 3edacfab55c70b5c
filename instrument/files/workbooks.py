"""Excel workbooks as grids of text."""

import datetime
import io
import re
import warnings
from itertools import product
from typing import Any
from zipfile import ZipFile

from instrument.files.decoding import damaged_file, open_archive
from instrument.files.errors import InputError
from instrument.files.grid import Grid, SuspectCell, cell_text, is_filled

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
_DATE = "was stored by Excel as a date or time. Format the column as text and type the value again."
_UNCALCULATED = "is a formula that was never calculated. Open the workbook in Excel and save it."
_FAILED = "is the error of a formula. Mend the formula, or type the value."

_Rows = dict[int, list[str]]


def read_workbook(data: bytes, name: str) -> list[Grid]:
    """A grid for each visible sheet that holds anything."""
    archive = open_archive(data, name)
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(
            f"{name} is a zip archive, but not an Excel workbook. Unpack it, "
            "or save it again: a table as .xlsx or .csv, a transcript as .docx or text."
        )
    try:
        with warnings.catch_warnings():
            # They concern styles and extensions, which are not read.
            warnings.simplefilter("ignore")
            return _grids(data, archive, name)
    except Exception as error:
        # openpyxl passes on whatever its XML and zip readers raise.
        raise damaged_file(name) from error


def _grids(data: bytes, archive: ZipFile, name: str) -> list[Grid]:
    grids, notes = [], []
    for sheet in _open(data, values=True).worksheets:
        if sheet.sheet_state != "visible":
            notes.append(f"{name}: the hidden sheet {sheet.title} was not read.")
            continue
        # openpyxl's streaming mode gives no merged ranges, and its other mode is several times slower.
        markup = archive.read(sheet._worksheet_path)
        formulas = _formulas(_open(data, values=False)[sheet.title]) if _FORMULA.search(markup) else {}
        rows = _sheet_rows(sheet, formulas)
        for merged in _MERGED.findall(markup):
            _fill(rows, merged.decode("ascii"))
        if rows:
            grids.append(Grid(name, sorted(rows.items()).copy, sheet.title))
    for grid, note in product(grids, notes):
        grid.note(note)
    return grids


def _open(data: bytes, *, values: bool) -> Any:
    from openpyxl import load_workbook

    workbook: Any = load_workbook(io.BytesIO(data), read_only=True, data_only=values, keep_links=False)
    for sheet in workbook.worksheets:
        # Some programs record a wrong size, which would hide rows.
        sheet.reset_dimensions()
    return workbook


def _formulas(sheet: Any) -> dict[tuple[int, int], str]:
    return {
        (number, position): cell.value if isinstance(cell.value, str) else "="
        for number, row in enumerate(sheet.iter_rows(), 1)
        for position, cell in enumerate(row)
        if cell.data_type == "f"
    }


def _sheet_rows(sheet: Any, formulas: dict[tuple[int, int], str]) -> _Rows:
    rows = {}
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [_text(cell, formulas.get((number, position))) for position, cell in enumerate(row)]
        while cells and not cells[-1]:
            cells.pop()
        if is_filled(cells):
            rows[number] = cells
    return rows


def _text(cell: Any, formula: str | None) -> str:
    value = cell.value
    if value is None:
        # A formula whose result is the empty string has the type "str".
        return SuspectCell.of(formula, _UNCALCULATED) if formula and cell.data_type != "str" else ""
    if cell.data_type == "e" and value not in ("#N/A", "#NULL!"):
        return SuspectCell.of(value, _FAILED)
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return SuspectCell.of(str(value).removesuffix(" 00:00:00"), _DATE)
    if isinstance(value, str):
        return value.replace("_x000D_", "\r")
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    return cell_text(value)


def _fill(rows: _Rows, merged: str) -> None:
    """Give each cell of a merged range the value that the range shows."""
    from openpyxl.utils import range_boundaries

    left, top, right, bottom = (bound or 1 for bound in range_boundaries(merged))
    value = "".join(rows.get(top, [])[left - 1 : left])
    for number in range(top, bottom + 1) if value else ():
        if number in rows:
            cells = rows[number]
            cells += [""] * (right - len(cells))
            cells[left - 1 : right] = [value] * (right - left + 1)
