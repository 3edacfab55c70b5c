"""The text of a Word document as it is shown: a blank line between paragraphs, and a line end for a break."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from instrument.files.decoding import damaged_file, open_archive
from instrument.transcripts.columns import Given, has_table_header
from instrument.transcripts.labels import is_label
from instrument.transcripts.transcript import Segments

# Word Online calls it document2.xml.
_BODY = re.compile(r"word/document\d*\.xml")
_CHARACTERS = {"br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
# Formatting, deleted and moved text, phonetic guides, and the second copy that Word keeps of a text box.
_NOT_SHOWN = frozenset({"pPr", "rPr", "del", "moveFrom", "rt", "Fallback"})


def is_word_document(data: bytes, name: str) -> bool:
    return any(map(_BODY.fullmatch, open_archive(data, name).namelist()))


def word_text(data: bytes, name: str, given: Given = ()) -> tuple[str, tuple[str, ...]]:
    """The text, and warnings. Tracked changes count as accepted, which python-docx cannot do."""
    try:
        document = _Document(open_archive(data, name), given)
        blocks = list(document.blocks(document.body))
    except (ElementTree.ParseError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise damaged_file(name) from error
    # A text box is a remark in the margin, unless it holds a turn of someone who speaks elsewhere too.
    labels = {text.partition(":")[0] for text, boxed in blocks if text.strip() and not boxed}
    remarks = {text for text, boxed in blocks if boxed and labels and text.partition(":")[0] not in labels}
    report = Segments()
    report.warn_of(document.hidden, "Hidden text left out")
    report.warn_of(
        [text for text, boxed in blocks if boxed and text in remarks and text], "Text boxes left out"
    )
    text = "\n\n".join(text for text, boxed in blocks if not (boxed and text in remarks))
    return text + "\n", tuple(f"{Path(name).name}: {warning}" for warning in report.warnings)


class _Document:
    def __init__(self, archive: zipfile.ZipFile, given: Given) -> None:
        self.given = given
        self.body = _part(archive, min(filter(_BODY.fullmatch, archive.namelist())))
        self.styles = {style.get("styleId"): style for style in _part(archive, "word/styles.xml")}
        numbering = _part(archive, "word/numbering.xml")
        lists = {one.get("abstractNumId"): one for one in numbering.iter("abstractNum")}
        #: What Word writes before a paragraph, by its list and level.
        self.prefixes = {
            (number.get("numId"), level.get("ilvl")): _value(level, "lvlText")
            for number in numbering.iter("num")
            for source in (lists.get(_value(number, "abstractNumId"), number), number)
            for level in source.iter("lvl")
        }
        self.hidden: list[str] = []

    def blocks(self, element: Element) -> Iterator[tuple[str, bool]]:
        """Paragraphs and tables, each with whether it is in a text box."""
        for child in _within(element, "p", "tbl"):
            if child.tag == "tbl":
                yield self._table(child), False
                continue
            text = "".join(self._characters(child)).strip("\n")
            yield self._prefix(child, text) + text if text.strip() else text, False
            for box in _within(child, "txbxContent"):
                yield from ((text, True) for text, _ in self.blocks(box))

    def _characters(self, paragraph: Element) -> Iterator[str]:
        for run in _within(paragraph, "r"):
            parts = _within(run, "t", "txbxContent", *_CHARACTERS)
            text = "".join(
                part.text or "" if part.tag == "t" else _CHARACTERS.get(part.tag, "") for part in parts
            )
            vanish = self._setting(
                "rPr/vanish", run, _value(run, "rPr/rStyle"), _value(paragraph, "pPr/pStyle")
            )
            if vanish in (None, "0", "false", "off"):
                yield text
            elif text.strip():
                self.hidden.append(text)

    def _prefix(self, paragraph: Element, text: str) -> str:
        """An automatic label, such as `Q:`, without its counter. A bare number matters only on a question."""
        style = _value(paragraph, "pPr/pStyle")
        number, level = (self._setting(f"pPr/numPr/{part}", paragraph, style) for part in ("numId", "ilvl"))
        prefix = self.prefixes.get((number, level or "0")) or ""
        label = re.sub(r"%\d", "", prefix).strip(" \t.:)(–-")
        if len(label) > 1 or (label.isalnum() and label != "o"):
            return f"{label}: " if is_label(label) else ""
        return "1. " if "%" in prefix and text.rstrip().endswith("?") and ":" not in text else ""

    def _setting(self, path: str, element: Element, *styles: str | None) -> str | None:
        """An element's own setting, or else that of its styles or of those that they are based on."""
        value = _value(element, path)
        for name in styles:
            seen = set()
            while value is None and name and name in self.styles and name not in seen:
                seen.add(name)
                value, name = _value(self.styles[name], path), _value(self.styles[name], "basedOn")
        return value

    def _table(self, table: Element) -> str:
        """Tab-separated if it has a header. Otherwise a name in a cell labels the rest of its row."""
        rows = [
            [
                " ".join(" ".join(text for text, boxed in self.blocks(cell) if not boxed).split())
                for cell in _within(row, "tc")
            ]
            for row in _within(table, "tr")
        ]
        separated = "\n".join(map("\t".join, rows))
        return separated if has_table_header(separated, self.given) else "\n\n".join(map(_labelled_row, rows))


def _labelled_row(cells: list[str]) -> str:
    *before, speech = cells or [""]
    label = " ".join(filter(None, before))
    return (
        f"{label}: {speech}"
        if any(map(is_label, before)) and not label.endswith(":")
        else f"{label} {speech}"
    )


def _part(archive: zipfile.ZipFile, name: str) -> Element:
    """A part's XML without namespaces, which differ between Word's two standards. Empty if there is none."""
    root = ElementTree.fromstring(archive.read(name)) if name in archive.namelist() else Element("")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
    return root


def _within(element: Element, *tags: str) -> Iterator[Element]:
    """The nearest elements of these kinds that are shown, through content controls and other wrappers."""
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in _NOT_SHOWN and (
            child.tag != "sdt" or child.find("sdtPr/showingPlcHdr") is None
        ):
            yield from _within(child, *tags)


def _value(element: Element, path: str) -> str | None:
    found = element.find(path)
    return None if found is None else found.get("val", "")
