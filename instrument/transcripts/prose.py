"""What Google Meet, Descript and Markdown put around `Speaker: text` lines."""

import re

from instrument.transcripts.labelled import parse_labelled
from instrument.transcripts.labels import LEFT_OUT, read_lead
from instrument.transcripts.markup import BOLD_LABEL, decode_entities, strip_markdown
from instrument.transcripts.transcript import Segments

HEAD_CHARACTERS = 1500
TAIL_CHARACTERS = 400
_MEET_TITLE = re.compile(r"^[^\n]* \\?[-–] Transcript\**[^\S\n]*$", re.MULTILINE)
_MEET_END = re.compile(r"^[#* ]*(?:Transcription|Meeting) ended after \d+:\d\d[^\n]*$", re.MULTILINE)
_MEET_NOTICE = re.compile(
    r"^[*_]?This editable transcript was computer[ -]generated[^\n]*(?:\n.+)?\s*", re.MULTILINE
)
_MEET_TIME = re.compile(r"^(?:#+ )?\**\d\d:\d\d:\d\d\b[^\n ]*(?: \{.*)? *$", re.MULTILINE)
_TITLE = re.compile(r"\s*(?:#{1,6} [^\n]*|[^\n]+\n={3,}[^\S\n]*)(?:\n|\Z)")
_HEADING = re.compile(r"\n#{1,6} [^\n]*")
_RULE = re.compile(r"\n(?:-{3,}|={3,}|\*{3,}|_{3,})[^\S\n]*(?=\n|\Z)")
_FOOTER = re.compile(
    r"\n[-=* ]*(?:END|(?i:end of (?:the )?(?:interview|transcript|recording|tape)))[-=* ]*\s*\Z"
)


def is_meet(text: str) -> bool:
    head, tail = text[:HEAD_CHARACTERS], text[-TAIL_CHARACTERS:]
    if "ended after" in tail or "editable transcript" in tail:
        return bool(_MEET_END.search(tail) or _MEET_NOTICE.search(tail))
    return " Transcript" in head and bool(_MEET_TITLE.search(head) and _MEET_TIME.search(head))


def is_descript(text: str) -> bool:
    return bool(_TITLE.match(text[:HEAD_CHARACTERS]))


def parse_meet(text: str) -> Segments:
    title = _MEET_TITLE.search(text[:HEAD_CHARACTERS])
    time = _MEET_TIME.search(text[:HEAD_CHARACTERS])
    if title and (time is None or title.start() < time.start()):
        text = text[title.end() :]
    return _parse(_MEET_NOTICE.sub("", _MEET_END.sub("", text)), markdown=False, every_line=True)


def parse_descript(text: str) -> Segments:
    title = _TITLE.match(text[:HEAD_CHARACTERS])
    return _parse(text[title.end() :] if title else text, markdown=text.lstrip().startswith("#"))


def parse_plain(text: str) -> Segments:
    footer = _FOOTER.search(text[-100:])
    segments = _parse(text.removesuffix(footer[0]) if footer else text, markdown=False)
    segments.warn_of([footer[0]] if footer else [], LEFT_OUT)
    return segments


def _parse(text: str, *, markdown: bool, every_line: bool = False) -> Segments:
    bold = BOLD_LABEL.findall(text) if "*" in text or "__" in text[:HEAD_CHARACTERS] else []
    headings: list[str] = []
    if bold or markdown:
        text = "\n" + strip_markdown(text)
        headings = _HEADING.findall(text)
        text = _HEADING.sub("\n", text)
    if "---" in text or any(mark in text for mark in "=*_"):
        text = _RULE.sub("\n", text)
    text = decode_entities(text)
    names = {read_lead(decode_entities(strip_markdown(f"{label}:"))).label for _, _, label in bold}
    segments = parse_labelled(text, names=names - {""}, every_line=every_line)
    segments.warn_of(headings, "Headings left out")
    return segments
