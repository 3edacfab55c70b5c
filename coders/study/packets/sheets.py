"""The sheets that a coder's workbook and the adjudicator's have in common."""

from collections.abc import Callable, Sequence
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
_TO_FILL = fill("FFFBE6")
_CENTRED = Alignment(horizontal="center", vertical="top")
_RULE = Side(style="thin", color="D9DEE4")
_BOXED = Border(left=_RULE, right=_RULE, top=_RULE, bottom=_RULE)


def new_book(title: str, instructions: Sequence[str]) -> Workbook:
    book = Workbook()
    book.remove(book.worksheets[0])
    sheet = new_sheet(book, "Read me", [(title, 90)])
    sheet.sheet_view.showGridLines = False
    for number, line in enumerate(instructions):
        put(sheet, 3 + 2 * number, 1, line)
    return book


def add_passages(
    book: Workbook,
    pages: Sequence[Page],
    answers: Worksheet,
    first_answer: str,
    whom: Callable[[Page, str], str] = lambda page, speaker: speaker,
) -> None:
    """The sheet of passages, and in `answers` the start of each unit's row: a link, and whom to rate.

    Each passage links back to its first row, in the column `first_answer`.
    """
    sheet = new_sheet(book, PASSAGES, [("Passage", 14), ("Who", 18), ("What was said", 110)])
    sheet.sheet_view.showGridLines = False
    row = answer_row = 2
    for number, page in enumerate(pages, 1):
        start, back = f"{PASSAGES}!A{row}", f"{answers.title}!{first_answer}{answer_row}"
        for column, text in enumerate((f"Passage {number}", "", ""), 1):
            put(sheet, row, column, text, font=BOLD, fill=fill("D9DEE4"))
        tints = dict(zip(dict.fromkeys(speaker for speaker, _ in page.turns), cycle(SPEAKER_TINTS)))
        for speaker, text in page.turns:
            for part, piece in enumerate(pieces(text)):
                row += 1
                put(
                    sheet,
                    row,
                    2,
                    "(continued)" if part else speaker,
                    fill=fill(tints[speaker]),
                    border=_BOXED,
                )
                put(sheet, row, 3, piece, fill=fill(tints[speaker]), border=_BOXED)
        put_link(sheet, row + 1, 3, f"End of passage {number}. Go to its rows.", back)
        row += 3
        for _, speaker in page.units:
            put_link(answers, answer_row, 1, f"Passage {number}", start)
            put(answers, answer_row, 2, whom(page, speaker), fill=fill(tints[speaker]), border=_BOXED)
            answer_row += 1


def add_codebook(book: Workbook, codebook: Codebook) -> None:
    sheet = new_sheet(book, "Codebook", [("Codebook", 24), (codebook.version, 110)])
    sheet.sheet_view.showGridLines = False
    row = 2
    for entry in codebook.entries:
        put(sheet, row, 1, entry.name, font=BOLD, fill=fill("EDF0F3"))
        put(sheet, row, 2, entry.definition, font=BOLD, fill=fill("EDF0F3"))
        for level, (name, anchor) in enumerate(zip(codebook.levels, entry.anchors, strict=True)):
            put(sheet, row + 1 + level, 1, f"{level} - {name}", border=_BOXED)
            put(sheet, row + 1 + level, 2, anchor, border=_BOXED)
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
            cell.fill, cell.border, cell.alignment = _TO_FILL, _BOXED, _CENTRED


def add_text_box(sheet: Worksheet, row: int, column: int) -> None:
    """Formatted as text, so that a note may begin with `=` or look like a date."""
    cell = sheet.cell(row, column)
    cell.number_format, cell.fill, cell.border = "@", _TO_FILL, _BOXED
    cell.alignment = Alignment(wrap_text=True, vertical="top")
