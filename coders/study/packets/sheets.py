"""The sheets that a coder's workbook and the adjudicator's have in common."""

from collections.abc import Sequence
from itertools import cycle

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Side
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from coders.study.codebook import Codebook
from coders.study.model import CANNOT_RATE
from coders.study.packets.cells import BOLD, fill, new_sheet, pieces, put, put_link
from coders.study.packets.content import Page

PASSAGES = "Passages"
SPEAKER_TINTS = ("DCEBF7", "FDF0D5", "DFF2E9", "F6E3EE", "E8E4F6", "FBE3D6", "EDF0F3")
TO_FILL = fill("FFFBE6")
_CENTRED = Alignment(horizontal="center", vertical="top")
_RULE = Side(style="thin", color="D9DEE4")
BOXED = Border(left=_RULE, right=_RULE, top=_RULE, bottom=_RULE)


def add_instructions(book: Workbook, title: str, lines: Sequence[str]) -> None:
    sheet = new_sheet(book, "Read me", [(title, 90)])
    sheet.sheet_view.showGridLines = False
    for number, line in enumerate(lines):
        put(sheet, 3 + 2 * number, 1, line)


def add_passages(book: Workbook, pages: Sequence[Page], answers: Sequence[str]) -> list[str]:
    """A row per turn, or several for a long one. Returns where each page starts.

    `answers` gives the cell that each page links back to.
    """
    sheet = new_sheet(book, PASSAGES, [("Passage", 14), ("Who", 18), ("What was said", 110)])
    sheet.sheet_view.showGridLines = False
    row, starts = 2, []
    for number, (page, answer) in enumerate(zip(pages, answers, strict=True), 1):
        starts.append(f"{PASSAGES}!A{row}")
        for column, text in enumerate((f"Passage {number}", "", ""), 1):
            put(sheet, row, column, text, font=BOLD, fill=fill("D9DEE4"))
        tints = speaker_tints(page)
        for speaker, text in page.turns:
            for part, piece in enumerate(pieces(text)):
                row += 1
                put(
                    sheet, row, 2, "(continued)" if part else speaker, fill=fill(tints[speaker]), border=BOXED
                )
                put(sheet, row, 3, piece, fill=fill(tints[speaker]), border=BOXED)
        put_link(sheet, row + 1, 3, f"End of passage {number}. Go to its rows.", answer)
        row += 3
    return starts


def speaker_tints(page: Page) -> dict[str, str]:
    return dict(zip(dict.fromkeys(speaker for speaker, _ in page.turns), cycle(SPEAKER_TINTS)))


def add_codebook(book: Workbook, codebook: Codebook) -> None:
    sheet = new_sheet(book, "Codebook", [("Codebook", 24), (codebook.version, 110)])
    sheet.sheet_view.showGridLines = False
    row = 2
    for entry in codebook.entries:
        put(sheet, row, 1, entry.name, font=BOLD, fill=fill("EDF0F3"))
        put(sheet, row, 2, entry.definition, font=BOLD, fill=fill("EDF0F3"))
        for level, (name, anchor) in enumerate(zip(codebook.levels, entry.anchors, strict=True)):
            put(sheet, row + 1 + level, 1, f"{level} - {name}", border=BOXED)
            put(sheet, row + 1 + level, 2, anchor, border=BOXED)
        row += len(codebook.levels) + 2


def add_drop_downs(sheet: Worksheet, cells: str, codebook: Codebook) -> None:
    """Bare numbers, so that typing `3` is as good as picking it."""
    top = len(codebook.levels) - 1
    choices = ",".join([*map(str, range(top + 1)), CANNOT_RATE])
    rule = DataValidation(type="list", formula1=f'"{choices}"', allow_blank=True, showErrorMessage=True)
    rule.errorTitle, rule.error = "Not a code", f"Enter a whole number from 0 to {top}, or: {CANNOT_RATE}"
    sheet.add_data_validation(rule)
    rule.add(cells)
    for row in sheet[cells]:
        for cell in row:
            cell.fill, cell.border, cell.alignment = TO_FILL, BOXED, _CENTRED


def add_text_box(sheet: Worksheet, row: int, column: int) -> None:
    """Formatted as text, so that a note may begin with `=` or look like a date."""
    cell = sheet.cell(row, column)
    cell.number_format, cell.fill, cell.border = "@", TO_FILL, BOXED
    cell.alignment = Alignment(wrap_text=True, vertical="top")
