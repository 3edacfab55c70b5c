"""A paper as a Word file, with tables that can be edited."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from docx import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Pt, RGBColor

from calibrant.paper.document import CITATION, Block, PaperFigure, PaperTable, Work, in_list, in_text

FONT, TEXT_INCHES = "Times New Roman", 6.5


def word_bytes(blocks: Sequence[Block], works: Mapping[str, Work], pictures: Mapping[int, bytes]) -> bytes:
    document = Document()
    document.core_properties.author = document.core_properties.comments = ""
    document.sections[0].left_margin = document.sections[0].right_margin = Inches(1)
    for name in ("Normal", "Heading 1", "Heading 2"):
        style: Any = document.styles[name]
        style.element.get_or_add_rPr().get_or_add_rFonts().attrib.clear()  # or the theme's font wins
        style.font.name, style.font.size, style.font.color.rgb = FONT, Pt(12), RGBColor(0, 0, 0)
    for content, level, number in (*blocks, Block("References", 1)):
        if isinstance(content, PaperTable):
            _title(document, f"Table {number}", content.title)
            _table(document, content)
            _note(document, content.note)
        elif isinstance(content, PaperFigure):
            _title(document, f"Figure {number}", content.title)
            document.add_picture(io.BytesIO(pictures[number]), width=Inches(TEXT_INCHES))
            document.paragraphs[-1].paragraph_format.keep_with_next = True
            _note(document, content.chart.caption)
        elif level:
            document.add_heading(content, level).alignment = WD_ALIGN_PARAGRAPH.CENTER if level == 1 else None
        else:
            document.add_paragraph(CITATION.sub(lambda cited: in_text(works[cited[1]]), content))
    for work in works.values():
        paragraph = document.add_paragraph()
        paragraph.paragraph_format.left_indent, paragraph.paragraph_format.first_line_indent = (
            Inches(0.5),
            Inches(-0.5),
        )
        for position, text in enumerate(in_list(work)):
            paragraph.add_run(text).italic = position == 1
    document.save(content_bytes := io.BytesIO())
    return content_bytes.getvalue()


def _title(document: Any, number: str, title: str) -> None:
    paragraph = document.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    paragraph.add_run(f"{number}\n").bold = True
    paragraph.add_run(title).italic = True


def _note(document: Any, text: str) -> None:
    paragraph = document.add_paragraph()
    paragraph.paragraph_format.space_before = Pt(4)
    for run in (paragraph.add_run("Note. "), paragraph.add_run(text)):
        run.font.size = Pt(10)
    paragraph.runs[0].italic = True


def _table(document: Any, content: PaperTable) -> None:
    """APA rules a table above, under its headings and below."""
    rows = [content.headings, *content.rows]
    table = document.add_table(len(rows), len(content.headings))
    needs = [min(max(map(len, column[1:]), default=0), 17) + 4 for column in zip(*rows, strict=True)]
    needs = [
        max(need, max(map(len, heading.split())) + 4)
        for need, heading in zip(needs, content.headings, strict=True)
    ]
    table.autofit = False
    for column, need in zip(table.columns, needs, strict=True):
        column.width = Inches(TEXT_INCHES * need / sum(needs))
    table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    for number, (row, texts) in enumerate(zip(table.rows, rows, strict=True)):
        for cell, column, text in zip(row.cells, table.columns, texts, strict=True):
            cell.width, paragraph = column.width, cell.paragraphs[0]
            paragraph.add_run(text).font.size = Pt(9.5)
            paragraph.paragraph_format.space_after = paragraph.paragraph_format.space_before = Pt(2)
            paragraph.paragraph_format.keep_with_next = True
            borders = OxmlElement("w:tcBorders")
            for side in ["top"] * (number == 0) + ["bottom"] * (number in (0, len(rows) - 1)):
                borders.append(OxmlElement(f"w:{side}", {qn("w:val"): "single", qn("w:sz"): "6"}))
            cell._tc.get_or_add_tcPr().append(borders)
