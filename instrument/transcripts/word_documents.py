"""The text of a Word document: a blank line between paragraphs, and a line end for each break."""

import zipfile
import zlib
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from instrument.files.decoding import damaged_file, open_archive
from instrument.transcripts.columns import has_table_header
from instrument.transcripts.labels import Shape, shape_of

_BODY = "word/document.xml"
_CHARACTERS = {"br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
# Formatting, deleted and moved text, and the second copy that Word keeps of a text box.
_NOT_SHOWN = frozenset({"pPr", "rPr", "del", "moveFrom", "Fallback"})


def is_word_document(data: bytes, name: str) -> bool:
    return _BODY in open_archive(data, name).namelist()


def word_text(data: bytes, name: str) -> str:
    """Tracked changes count as accepted. (python-docx leaves inserted text out, so the XML is read.)"""
    try:
        document = ElementTree.fromstring(open_archive(data, name).read(_BODY))
        return "\n\n".join(_blocks(document)) + "\n"
    except (ElementTree.ParseError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise damaged_file(name) from error


def _blocks(element: Element) -> Iterator[str]:
    for child in element:
        if _tag(child) == "p":
            yield "".join(_characters(child)).strip("\n")
        elif _tag(child) == "tbl":
            yield _table(child)
        elif _tag(child) not in _NOT_SHOWN:
            yield from _blocks(child)


def _characters(element: Element) -> Iterator[str]:
    for child in element:
        tag = _tag(child)
        if tag == "t":
            yield child.text or ""
        elif tag in _CHARACTERS:
            yield _CHARACTERS[tag]
        elif tag not in _NOT_SHOWN:
            yield from _characters(child)
            yield "\n" if tag == "p" else ""


def _table(table: Element) -> str:
    """Tab-separated if it has a header. Otherwise a name in a cell of its own labels the rest of the row."""
    rows = [
        [" ".join(" ".join(_blocks(cell)).split()) for cell in row if _tag(cell) == "tc"]
        for row in table
        if _tag(row) == "tr"
    ]
    separated = "\n".join(map("\t".join, rows))
    if has_table_header(separated):
        return separated
    return "\n\n".join(map(_labelled_row, rows))


def _labelled_row(cells: list[str]) -> str:
    *before, speech = cells or [""]
    label = " ".join(filter(None, before))
    is_name = any(shape_of(cell) is not Shape.SPEECH for cell in before)
    return f"{label}: {speech}" if is_name and not label.endswith(":") else f"{label} {speech}"


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]
