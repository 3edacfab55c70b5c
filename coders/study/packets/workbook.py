"""The coding workbook."""

from openpyxl.comments import Comment
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from coders.study.codebook import Codebook
from coders.study.model import CANNOT_RATE
from coders.study.packets import sheets
from coders.study.packets.cells import FAINT, book_bytes, legal, new_sheet, pieces, put
from coders.study.packets.content import Packet, Page
from coders.study.records import FORMAT

FIRST_CODE_COLUMN = 3


def coding_workbook(packet: Packet) -> bytes:
    book = sheets.new_book(f"Coding packet: {packet.title}", _instructions(packet))
    codebook = packet.codebook
    only_texts = all(page.is_text for page in packet.pages)
    columns = [("Read", 13), ("Rate", 70 if only_texts else 18)]
    columns += [(name, max(12, len(name) + 3)) for name in codebook.indicators]
    codes = new_sheet(
        book, "Codes", [*columns, ("notes", 40), ("unit_id", 14), ("coder", 12), ("packet_id", 14)]
    )
    codes.freeze_panes = "C2"
    sheets.add_passages(book, packet.pages, codes, "C", _whom)
    notes = len(columns) + 1
    for row, item in enumerate((item for page in packet.pages for item, _ in page.units), 2):
        sheets.add_text_box(codes, row, notes)
        put(codes, row, notes + 1, item, font=FAINT)
        put(codes, row, notes + 2, packet.coder, font=FAINT)
        put(codes, row, notes + 3, packet.id, font=FAINT)
    sheets.add_drop_downs(codes, f"C2:{get_column_letter(notes - 1)}{codes.max_row}", codebook)
    _add_anchors(codes, codebook)
    sheets.add_codebook(book, codebook)
    return book_bytes(book)


def _whom(page: Page, speaker: str) -> str:
    """A text that fits stands in the row itself, which saves a jump for each one."""
    if not page.is_text:
        return speaker
    first, *rest = pieces(page.turns[0][1])
    return "A long text: follow the link to read it." if rest else first


def _add_anchors(codes: Worksheet, codebook: Codebook) -> None:
    for column, entry in enumerate(codebook.entries, FIRST_CODE_COLUMN):
        anchors = (f"{level}: {anchor}" for level, anchor in enumerate(entry.anchors))
        text = legal("\n\n".join([entry.definition, *anchors]))
        codes.cell(1, column).comment = Comment(text, "Codebook", height=440, width=520)


def _instructions(packet: Packet) -> list[str]:
    top = len(packet.codebook.levels) - 1
    return [
        "Study the Codebook sheet first. On the Codes sheet, pointing at a heading shows its anchors again.",
        "Each row of Codes is one thing to rate. Follow its link, read the whole passage, then fill in the "
        "yellow cells. Work from the top down, and on your own.",
        f'Type or pick 0 to {top}. Give 0 when the behaviour is absent, and "{CANNOT_RATE}" when '
        "the text does not let you judge. A blank means that you have not got there yet.",
        "To read and rate side by side, choose View, New Window, and then Arrange All.",
        "Leave the grey columns as they are. When you have finished, save this file and send it back.",
        f"Packet format {FORMAT}, codebook {packet.codebook.version}.",
    ]
