"""Putting any text into a worksheet so that it stays text, and saving without the clock."""

import io
import math
import re
import zipfile
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any
from unicodedata import east_asian_width

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.hyperlink import Hyperlink
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.writer.excel import ExcelWriter

#: A cell holds 32,767 characters, but a row shows only about 27 lines, so text is cut far sooner.
PIECE_CHARACTERS = 900
PIECE_LINES = 8
LINE_POINTS = 15
TALLEST_ROW_POINTS = 409
BOLD = Font(name="Calibri", size=11, bold=True)
FAINT = Font(name="Calibri", size=9, color="6B7785")
_LINK = Font(name="Calibri", size=11, color="0B62A0", underline="single")
_HEADING = Font(name="Calibri", size=11, bold=True, color="FFFFFF")
_WRAPPED = Alignment(wrap_text=True, vertical="top")
_EPOCH = (1980, 1, 1, 0, 0, 0)
_LINE_BREAK = re.compile(r"\r\n?|[\x0b\x0c]")
_ILLEGAL = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_EXCEL_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")


def fill(colour: str) -> PatternFill:
    return PatternFill("solid", start_color=colour)


def legal(text: str) -> str:
    """XML forbids control characters, and Excel would read `_x0041_` as `A`."""
    return _EXCEL_ESCAPE.sub(
        "_x005F_", _ILLEGAL.sub("\N{REPLACEMENT CHARACTER}", _LINE_BREAK.sub("\n", text))
    )


def put(sheet: Worksheet, row: int, column: int, text: str, **style: Any) -> Cell:
    cell = sheet.cell(row, column)
    assert isinstance(cell, Cell)
    cell.value = legal(text)
    # Never a formula or an error value: not now, and not after someone has clicked into the cell.
    cell.data_type = "s"
    cell.quotePrefix = True
    cell.alignment = _WRAPPED
    for name, value in style.items():
        setattr(cell, name, value)
    _make_room(sheet, cell, text)
    return cell


def _make_room(sheet: Worksheet, cell: Cell, text: str) -> None:
    """Not every spreadsheet fits a row to its text, and a coder must not miss the end of a turn."""
    per_line = sheet.column_dimensions[cell.column_letter].width * 0.95
    widths = (
        len(line) + sum(east_asian_width(c) in "WF" for c in line if not c.isascii())
        for line in text.splitlines()
    )
    lines = sum(max(1, math.ceil(width / per_line)) for width in widths)
    if lines > 1:
        row = sheet.row_dimensions[cell.row]
        row.height = min(max(row.height or 0, lines * LINE_POINTS + 3), TALLEST_ROW_POINTS)


def put_link(sheet: Worksheet, row: int, column: int, text: str, target: str) -> None:
    """`target` is a place in this workbook, such as `Codes!E2`."""
    cell = put(sheet, row, column, text, font=_LINK)
    cell.hyperlink = Hyperlink(ref=cell.coordinate, location=target)


def new_sheet(book: Workbook, title: str, columns: Sequence[tuple[str, float]]) -> Worksheet:
    """A sheet with a heading and a width for each column."""
    sheet: Worksheet = book.create_sheet(title)
    for number, (heading, width) in enumerate(columns, 1):
        sheet.column_dimensions[get_column_letter(number)].width = width
        put(sheet, 1, number, heading, font=_HEADING, fill=fill("1D2733"))
    sheet.freeze_panes = "A2"
    sheet.page_setup.orientation = "landscape"
    sheet.page_setup.fitToHeight = 0
    sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    return sheet


def pieces(text: str) -> Iterator[str]:
    """Stretches that fit a row, cut after a space where there is one. Joined, they are the text."""
    start = 0
    while True:
        window = text[start : start + PIECE_CHARACTERS]
        piece = "".join(window.splitlines(keepends=True)[:PIECE_LINES])
        if start + len(piece) == len(text):
            yield piece
            return
        if piece == window:
            piece = piece[: piece.rfind(" ") + 1] or piece
        yield piece
        start += len(piece)


def book_bytes(book: Workbook) -> bytes:
    """The same workbook always gives the same bytes."""
    book.properties.creator = "Calibrant"
    book.properties.created = book.properties.modified = datetime(*_EPOCH)
    dated, undated = io.BytesIO(), io.BytesIO()
    ExcelWriter(book, zipfile.ZipFile(dated, "w")).save()
    with zipfile.ZipFile(dated) as source, zipfile.ZipFile(undated, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name, _EPOCH), source.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()
