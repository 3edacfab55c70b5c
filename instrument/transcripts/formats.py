"""The formats that are read, and how each kind of file is known by its content."""

import re
from collections.abc import Callable
from typing import Any

from instrument.files.errors import InputError
from instrument.transcripts import annotations, recognisers
from instrument.transcripts.captions import TIMING
from instrument.transcripts.columns import Given, has_table_header
from instrument.transcripts.transcript import Segments

CAPTION_FORMATS = ("vtt", "srt", "sbv", "teams-cues")
ANNOTATION_PARSERS: dict[str, Callable[[str], Segments]] = {
    "chat": annotations.parse_chat,
    "elan": annotations.parse_elan,
    "textgrid": annotations.parse_textgrid,
}
JSON_PARSERS: dict[str, Callable[[Any], Segments]] = {
    "whisper": recognisers.parse_whisper,
    "aws": recognisers.parse_aws,
    "deepgram": recognisers.parse_deepgram,
    "assemblyai": recognisers.parse_assemblyai,
    "elevenlabs": recognisers.parse_elevenlabs,
    "google": recognisers.parse_google,
    "rev-json": recognisers.parse_rev_json,
}
TABLE = "table"
#: Each name of `--transcript-format`, and what the terminal calls it.
FORMATS = {
    "plain": '"Speaker: text" lines',
    "dashed": '"Speaker – text" lines',
    "bracketed": '"(Speaker) text" lines',
    "name-line": "speech under a line with the speaker's name",
    "unlabelled": "speech without speakers",
    "zoom-captions": "Zoom's saved captions",
    "rev-ai": "Rev AI text",
    **{name: f"{name.title()} text" for name in ("teams", "meet", "otter", "rev", "descript")},
    **{name: f"{name.upper()} captions" for name in ("vtt", "srt", "sbv")},
    "teams-cues": "the older Teams document",
    **{name.lower(): name for name in ("CHAT", "ELAN", "TextGrid")},
    **{
        name.lower(): f"{name} JSON"
        for name in ("Whisper", "AWS", "Deepgram", "AssemblyAI", "ElevenLabs", "Google")
    },
    "rev-json": "Rev JSON",
    TABLE: "a table",
}
#: Kinds whose format is known only once they have been parsed.
JSON, CAPTIONS, PROSE = "json", "captions", "prose"

SAMPLE_CHARACTERS = 8000
MOST_LINES_ABOVE = 50
_OPENINGS = {
    CAPTIONS: re.compile("WEBVTT"),
    JSON: re.compile(r'\{\s*(?:"|\}|\Z)|\[\s*(?:[\[{]\s*["\[{}]|\]\s*\Z|\{?\s*\Z)'),
    "chat": re.compile(r"@(?:UTF8|Begin|(?:Languages|Participants|Font|PID):)|\*\w{1,7}:\t"),
    "elan": re.compile(r"(?:<[?!][^>]*>\s*)*<ANNOTATION_DOCUMENT"),
    "textgrid": re.compile(r'File type = "ooTextFile'),
}
_WEB_PAGE = re.compile(r"<(?:!doctype|html|\?xml)", re.IGNORECASE)


def check_format(name: str | None) -> None:
    if name is not None and name not in FORMATS:
        raise InputError(f'"{name}" is not a transcript format. Choose one of: {", ".join(FORMATS)}.')


def detect_kind(text: str, given: Given = ()) -> str:
    """From the start of the text alone, so that it costs the same for any length."""
    head = text[: 2 * SAMPLE_CHARACTERS].lstrip()[:SAMPLE_CHARACTERS]
    if kind := next((kind for kind, opening in _OPENINGS.items() if opening.match(head)), None):
        return kind
    if _WEB_PAGE.match(head):
        raise InputError("it is a web page or XML, not a transcript. Download it as text, .vtt or .docx.")
    if has_table_header(head, given):
        return TABLE
    timing = TIMING.search(head)
    return CAPTIONS if timing and head.count("\n", 0, timing.start()) <= MOST_LINES_ABOVE else PROSE
