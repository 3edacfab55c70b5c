"""The coder's workbook and the adjudicator's."""

from collections.abc import Mapping, Sequence
from itertools import cycle

from openpyxl import Workbook
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Border, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.cell_range import MultiCellRange
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from coders.study.codebook import Codebook
from coders.study.model import CANNOT_RATE
from coders.study.packets.cells import BOLD, FAINT, book_bytes, fill, legal, new_sheet, pieces, put, put_link
from coders.study.packets.content import Packet, Page
from coders.study.records import FORMAT

LONGEST_NOTES, LONGEST_LIST = 30_000, 250
PASSAGES = "Passages"
SPEAKER_TINTS = ("DCEBF7", "FDF0D5", "DFF2E9", "F6E3EE", "E8E4F6", "FBE3D6", "EDF0F3")
_TO_FILL = fill("FFFBE6")
_CENTRED = Alignment(horizontal="center", vertical="top")
_RULE = Side(style="thin", color="D9DEE4")
_BOXED = Border(left=_RULE, right=_RULE, top=_RULE, bottom=_RULE)


def coding_workbook(packet: Packet) -> bytes:
    codebook = packet.codebook
    book = _new_book(
        f"Coding packet: {packet.title}",
        "Study the Codebook sheet first. On the Codes sheet, pointing at a heading shows its anchors again.",
        "Each row of Codes is one thing to rate. Follow its link, read the whole passage, then fill in the "
        "yellow cells. Work from the top down, and on your own.",
        f'Type or pick a code. Give 0 when the behaviour is absent, and "{CANNOT_RATE}" when '
        "the text does not let you judge. A blank means that you have not got there yet.",
        "To read and rate side by side, choose View, New Window, and then Arrange All.",
        "Leave the grey columns as they are. When you have finished, save this file and send it back.",
        f"Packet format {FORMAT}, codebook {codebook.version}.",
    )
    widths = {"Read": 13, "Rate": 70 if all(page.is_text or page.is_turn for page in packet.pages) else 18}
    columns = [*widths.items(), *((name, max(12, len(name) + 3)) for name in codebook.indicators)]
    codes = new_sheet(
        book, "Codes", [*columns, ("notes", 40), ("unit_id", 14), ("coder", 12), ("packet_id", 14)]
    )
    codes.freeze_panes, notes = "C2", len(columns) + 1
    _add_passages(book, packet.pages, codes, "C", texts_in_rows=True)
    for row, item in enumerate((item for page in packet.pages for item, _ in page.units), 2):
        _add_text_box(codes, row, notes)
        for column, text in enumerate((item, packet.coder, packet.id), notes + 1):
            put(codes, row, column, text, font=FAINT)
    for column, entry in enumerate(codebook.entries, len(widths) + 1):
        letter = get_column_letter(column)
        _add_drop_downs(codes, [f"{letter}2:{letter}{codes.max_row}"], codebook, entry.name)
        anchors = (f"{one.title}: {one.anchor}" for one in codebook.choices(entry.name).values())
        text = legal("\n\n".join([entry.definition, *anchors]))
        codes.cell(1, column).comment = Comment(text, "Codebook", height=440, width=520)
    _add_codebook(book, codebook)
    return book_bytes(book)


def queue_workbook(
    codebook: Codebook, pages: Sequence[Page], cases: Sequence[tuple[str, str, Mapping[str, str]]]
) -> bytes:
    """For each unit of the pages, `cases` has the indicator, the codes given, and each coder's note."""
    book = _new_book(
        "Disagreements to resolve",
        "Each row of Queue is a code that the coders disagree on. Follow its link and read the passage.",
        f'Then fill in both yellow cells: the code that should stand (or "{CANNOT_RATE}"), and why.',
        "Rows that you leave blank stay in the queue. The coders' own codes are kept, whatever you decide.",
        "Leave the other columns as they are. When you have finished, save this file and send it back.",
        f"Queue format {FORMAT}, codebook {codebook.version}.",
    )
    widths = {"Read": 13, "Rate": 16, "indicator": 20, "codes_given": 26, "resolution": 13, "reason": 44}
    sheet = new_sheet(book, "Queue", [*widths.items(), ("What the coders noted", 44), ("unit_id", 14)])
    _add_passages(book, pages, sheet, "E", texts_in_rows=False)
    ids = [shown for page in pages for shown, _ in page.units]
    for row, (indicator, codes, notes) in enumerate(cases, 2):
        put(sheet, row, 3, indicator)
        put(sheet, row, 4, codes)
        _add_text_box(sheet, row, 6)
        put(sheet, row, 7, "\n".join(f"{coder}: {note}" for coder, note in notes.items())[:LONGEST_NOTES])
        put(sheet, row, 8, ids[row - 2], font=FAINT)
    for name in codebook.indicators:
        cells = [f"E{row}:E{row}" for row, case in enumerate(cases, 2) if case[0] == name]
        _add_drop_downs(sheet, cells, codebook, name)
    _add_codebook(book, codebook)
    return book_bytes(book)


def _new_book(title: str, *instructions: str) -> Workbook:
    book = Workbook()
    book.remove(book.worksheets[0])
    sheet = new_sheet(book, "Read me", [(title, 90)])
    sheet.sheet_view.showGridLines = False
    for number, line in enumerate(instructions):
        put(sheet, 3 + 2 * number, 1, line)
    return book


def _add_passages(
    book: Workbook, pages: Sequence[Page], answers: Worksheet, first_answer: str, *, texts_in_rows: bool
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
        for at, (speaker, text) in enumerate(page.turns, 1):
            style = {"font": BOLD} if page.is_turn and at == len(page.turns) else {}
            for part, piece in enumerate(pieces(text)):
                row += 1
                for column, content in enumerate(("(continued)" if part else speaker, piece), 2):
                    put(sheet, row, column, content, fill=fill(tints[speaker]), border=_BOXED, **style)
        put_link(sheet, row + 1, 3, f"End of passage {number}. Go to its rows.", back)
        row += 3
        for _, speaker in page.units:
            put_link(answers, answer_row, 1, f"Passage {number}", start)
            whom = _text_in_row(page) if texts_in_rows and (page.is_text or page.is_turn) else speaker
            whom += ", last turn" * (page.is_turn and not texts_in_rows)
            put(answers, answer_row, 2, whom, fill=fill(tints[speaker]), border=_BOXED)
            answer_row += 1


def _text_in_row(page: Page) -> str:
    """A text or turn that fits stands in the row itself, which saves a jump for each one."""
    *earlier, (speaker, text) = page.turns
    if page.is_turn:
        text = "".join(f"({who}: {said})\n" for who, said in earlier) + f"CODE THIS, {speaker}: {text}"
    first, *rest = pieces(text)
    long = (
        "Follow the link, and code the last turn."
        if page.is_turn
        else "A long text: follow the link to read it."
    )
    return long if rest else first


def _add_codebook(book: Workbook, codebook: Codebook) -> None:
    sheet = new_sheet(book, "Codebook", [("Codebook", 24), (codebook.version, 110)])
    sheet.sheet_view.showGridLines = False
    row = 2
    for entry in codebook.entries:
        put(sheet, row, 1, entry.name, font=BOLD, fill=fill("EDF0F3"))
        put(sheet, row, 2, entry.definition, font=BOLD, fill=fill("EDF0F3"))
        for one in codebook.choices(entry.name).values():
            row += 1
            put(sheet, row, 1, one.title, border=_BOXED)
            put(sheet, row, 2, one.anchor, border=_BOXED)
        row += 2


def _add_drop_downs(sheet: Worksheet, ranges: Sequence[str], codebook: Codebook, indicator: str) -> None:
    """Levels are bare numbers, so that typing `3` is as good as picking it."""
    codes = [*map(str, codebook.choices(indicator)), CANNOT_RATE]
    listed = legal(",".join(codes))
    rule = DataValidation(type="list", formula1=f'"{listed}"', allow_blank=True, showErrorMessage=True)
    rule.errorTitle, rule.error = (
        "Not a code",
        legal(f"Enter {codebook.allowed(indicator)}, or: {CANNOT_RATE}")[:LONGEST_LIST],
    )
    # Excel would call the file damaged, or split a category. Import checks the codes anyway.
    if ranges and len(listed) <= LONGEST_LIST and '"' not in listed and listed.count(",") < len(codes):
        rule.sqref = MultiCellRange(" ".join(ranges))
        sheet.add_data_validation(rule)
    for [cell] in (row for cells in ranges for row in sheet[cells]):
        cell.fill, cell.border, cell.alignment = _TO_FILL, _BOXED, _CENTRED


def _add_text_box(sheet: Worksheet, row: int, column: int) -> None:
    """Formatted as text, so that a note may begin with `=` or look like a date."""
    cell = sheet.cell(row, column)
    cell.number_format, cell.fill, cell.border = "@", _TO_FILL, _BOXED
    cell.alignment = Alignment(wrap_text=True, vertical="top")
