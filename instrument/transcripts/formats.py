"""The formats that are read, and how each is known by its content."""

import re
from collections.abc import Callable
from typing import Any

from instrument.files.errors import InputError
from instrument.transcripts import captions, prose, recognisers, timed_blocks
from instrument.transcripts.captions import TIMING
from instrument.transcripts.columns import Given, has_table_header, has_text_header
from instrument.transcripts.labelled import parse_unlabelled
from instrument.transcripts.labels import LEAD, Shape, may_be_name, read_lead, shape_of
from instrument.transcripts.markup import filled_lines
from instrument.transcripts.transcript import Segments

TEXT_PARSERS: dict[str, Callable[[str], Segments]] = {
    "plain": prose.parse_plain,
    "unlabelled": parse_unlabelled,
    "vtt": captions.parse_captions,
    "srt": captions.parse_captions,
    "zoom-captions": timed_blocks.parse_zoom_captions,
    "teams": timed_blocks.parse_teams,
    "teams-cues": captions.parse_teams_cues,
    "meet": prose.parse_meet,
    "otter": timed_blocks.parse_otter,
    "rev": timed_blocks.parse_rev,
    "rev-ai": timed_blocks.parse_rev_ai_text,
    "descript": prose.parse_descript,
}
JSON_PARSERS: dict[str, Callable[[Any], Segments]] = {
    "whisper": recognisers.parse_whisper,
    "aws": recognisers.parse_aws,
    "deepgram": recognisers.parse_deepgram,
    "assemblyai": recognisers.parse_assemblyai,
    "rev-json": recognisers.parse_rev_json,
}
TABLE = "table"
#: Stands for any of `JSON_PARSERS` until the document has been parsed.
JSON = "json"
FORMATS = (*TEXT_PARSERS, *JSON_PARSERS, TABLE)

SAMPLE_CHARACTERS = 8000
MOST_LINES_ABOVE = 25
_JSON_START = re.compile(r'\s*(?:\{\s*(?:"|\}|\Z)|\[\s*(?:[\[{]\s*["\[{}]|\]\s*\Z|\{?\s*\Z))')
_WEB_PAGE = re.compile(r"\s*<(?:!doctype|html|\?xml)", re.IGNORECASE)
_HAS_TIME = re.compile(r":\d")
_SEPARATOR = re.compile(r"[,;\t|]")
_LEADS = re.compile(rf"^{LEAD}", re.MULTILINE)


def check_format(name: str | None) -> None:
    if name is not None and name not in FORMATS:
        raise InputError(f'"{name}" is not a transcript format. Choose one of: {", ".join(FORMATS)}.')


def detect_format(text: str, given: Given = ()) -> str:
    """From the start and the end of the text alone, so that it costs the same for any length."""
    head = text[: 2 * SAMPLE_CHARACTERS].lstrip()[:SAMPLE_CHARACTERS]
    if head.startswith("WEBVTT"):
        return "vtt"
    if _JSON_START.match(head):
        return JSON
    if _WEB_PAGE.match(head):
        raise InputError("it is a web page or XML, not a transcript. Download it as text, .vtt or .docx.")
    if has_table_header(head, given):
        return TABLE
    if prose.is_meet(text):
        return "meet"
    timed = _timed_format(head, text[-200:]) if _HAS_TIME.search(head) else None
    return timed or ("descript" if prose.is_descript(head) else "plain")


def is_labelled_prose(text: str) -> bool:
    """Whether text opens with a label or a marked title, and has several `Speaker:` lines."""
    head = text[:SAMPLE_CHARACTERS].lstrip()
    leads = [lead for lead in _LEADS.finditer(head.replace("**", "")) if not _SEPARATOR.search(lead[0])]
    named = [lead for lead in leads if shape_of(read_lead(lead[0]).label) is not Shape.SPEECH]
    opens = bool(named) and (named[0].start() == 0 or prose.is_descript(head))
    return opens and len(named) > 1 and not has_text_header(head)


def _timed_format(head: str, tail: str) -> str | None:
    labels = [read_lead(lead).label for lead in _LEADS.findall(head)]
    labelled = sum(shape_of(label) is Shape.NAME for label in labels)
    if _heads_blocks(list(TIMING.finditer(head)), labelled / 4):
        return "vtt" if "<v " in head else "teams-cues" if captions.has_name_rows(head) else "srt"
    if _heads_blocks(list(timed_blocks.ZOOM_BLOCK.finditer(head)), labelled):
        return "zoom-captions"
    if _heads_blocks(timed_blocks.rev_headings(head), labelled / 2):
        return "rev"
    if _heads_blocks(list(timed_blocks.REV_AI.finditer(head)), labelled):
        return "rev-ai"
    if timed_blocks.OTTER_FOOTER.search(tail):
        return "otter"
    headings = timed_blocks.name_and_time_headings(head)
    named = [heading for heading in headings if heading["name"]]
    if named and timed_blocks.TEAMS_EVENT.search(head):
        return "teams"
    if _heads_blocks(headings, labelled if named else 2 * labelled) and (
        named or len(headings) > 1 or headings[0].start() == 0
    ):
        return "teams" if named and len(named[0]["gap"]) == 3 else "otter"
    stamped = len(timed_blocks.ZOOM_LINE.findall(head))
    named_lines = sum(map(may_be_name, labels))
    return "zoom-captions" if 2 * stamped > len(filled_lines(head)) and 2 * named_lines < stamped else None


def _heads_blocks(headings: list[re.Match[str]], rivals: float) -> bool:
    """Whether such lines begin near the top, and are at least as many as the `Speaker:` lines."""
    if not headings:
        return False
    above = headings[0].string[: headings[0].start()]
    return len(headings) >= rivals and len(filled_lines(above)) <= MOST_LINES_ABOVE
