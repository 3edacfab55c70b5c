"""Excel workbooks as grids of text."""

import datetime
import io
import re
import warnings
from typing import Any
from xml.etree import ElementTree

from instrument.files.decoding import damaged_file, open_archive
from instrument.files.errors import InputError
from instrument.files.grid import Grid, SuspectCell, cell_text, is_filled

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
            # openpyxl reports this setting as on where the file does not have it.
            calculation = ElementTree.fromstring(archive.read("xl/workbook.xml")).find("{*}calcPr")
            return _grids(
                data,
                name,
                stale=calculation is not None and calculation.get("fullCalcOnLoad") in ("1", "true"),
            )
    except Exception as error:
        # openpyxl passes on whatever its XML and zip readers raise.
        raise damaged_file(name) from error


def _grids(data: bytes, name: str, *, stale: bool) -> list[Grid]:
    from openpyxl import load_workbook

    # Only a full load gives merged ranges. Values are streamed, which makes no cells for a sheet's gaps.
    layout = load_workbook(io.BytesIO(data), keep_links=False)
    values = load_workbook(io.BytesIO(data), keep_links=False, read_only=True, data_only=True)
    hidden = [sheet.title for sheet in layout.worksheets if sheet.sheet_state != "visible"]
    grids = []
    for sheet in layout.worksheets:
        if sheet.title not in hidden and (rows := _sheet_rows(values[sheet.title], sheet, stale)):
            grids.append(Grid(name, sorted(rows.items()).copy, sheet.title))
            for title in hidden:
                grids[-1].note(f"{name}: the hidden sheet {title} was not read.")
    return grids


def _sheet_rows(values: Any, layout: Any, stale: bool) -> _Rows:
    values.reset_dimensions()  # some programs record a wrong size, which would hide rows
    # A program that cannot calculate stores 0 for every formula, and asks Excel to do so on opening.
    results = (
        cell.value
        for row in values.iter_rows()
        for cell in row
        if cell.value and layout[cell.coordinate].data_type == "f"
    )
    uncalculated = stale and not any(results)
    rows = {}
    for number, row in enumerate(values.iter_rows(), 1):
        cells = [_text(cell, layout, uncalculated) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if is_filled(cells):
            rows[number] = cells
    for merged in layout.merged_cells.ranges:
        _fill(rows, *merged.bounds)
    return rows


def _text(cell: Any, layout: Any, uncalculated: bool) -> str:
    value = cell.value
    if value is None or (uncalculated and value == 0 and layout[cell.coordinate].data_type == "f"):
        # A gap has no coordinate, and a formula whose result is the empty string has the type "str".
        if cell.data_type == "str" or not hasattr(cell, "coordinate"):
            return ""
        typed = layout[cell.coordinate]
        formula = typed.value if isinstance(typed.value, str) else "="
        return SuspectCell.of(formula, _UNCALCULATED) if typed.data_type == "f" else ""
    if cell.data_type == "e" and value not in ("#N/A", "#NULL!"):
        return SuspectCell.of(value, _FAILED)
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return SuspectCell.of(str(value).removesuffix(" 00:00:00"), _DATE)
    if isinstance(value, str):
        return value.replace("_x000D_", "\r")
    # An id is what the cell shows, such as 007 or 1.10, unless that hides digits.
    if type(value) in (int, float) and (zeros := re.fullmatch(r"0+(?:\.(0+))?", cell.number_format or "")):
        shown = f"{value:0{len(zeros[0])}.{len(zeros[1] or '')}f}"
        return shown if float(shown) == value else cell_text(value)
    return cell_text(value)


def _fill(rows: _Rows, left: int, top: int, right: int, bottom: int) -> None:
    """Give each cell of a merged range the value that the range shows."""
    value = "".join(rows.get(top, [])[left - 1 : left])
    for number in range(top, bottom + 1) if value else ():
        if number in rows:
            cells = rows[number]
            cells += [""] * (right - len(cells))
            cells[left - 1 : right] = [value] * (right - left + 1)
