"""Entities, caption styling and Markdown, taken out of speech."""

import html
import re

from instrument.transcripts.clock import CLOCK

_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z]{2,8});")
# Only known tags, since `<inaudible>` and `a < b` are not markup.
_STYLING = re.compile(
    r"</?(?:[cibus]|em|strong|ruby|rt)(?:\.[\w.#-]{0,100})?>|</?(?:font|span|lang)(?: [^<>]{0,200})?>|</v>"
    rf"|<{CLOCK}>|\{{\\[^{{}}]{{1,100}}\}}",
    re.IGNORECASE,
)
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
BOLD_LABEL = re.compile(
    rf"^((?:[\[(]?{CLOCK}[\])]? )?)(\*\*|__)([^\n]{{1,100}}?)(?:: ?\2|\2 ?:)", re.MULTILINE
)
_EMPHASIS = re.compile(r"(?<![\w\\*])(\*{1,3}|_{1,2})(?=[^\s*_])((?:\\.|[^\n*_\\]){1,500}+)(?<!\s)\1(?!\w)")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_LINKED_TIME = re.compile(rf"\[({CLOCK})\]\([^\s()]{{1,500}}\)")
_TIME_HEADING = re.compile(rf"^#{{1,6}} +\**({CLOCK})\**(?: *\{{#[^\n}}]*\}})? *$", re.MULTILINE)


def decode_entities(text: str) -> str:
    """Only entities that end in a semicolon: `R&D` and `?a=1&copy=2` are left alone."""
    return _ENTITY.sub(_character, text) if "&" in text else text


def strip_styling(text: str) -> str:
    return decode_entities(_STYLING.sub("", _BREAK.sub(" ", text)))


def strip_markdown(text: str) -> str:
    """Plain text, except that headings other than times keep their `#`."""
    text = _TIME_HEADING.sub(r"\1", _LINKED_TIME.sub(r"\1", text))
    text = BOLD_LABEL.sub(r"\1\3: ", text)
    return _ESCAPE.sub(r"\1", _EMPHASIS.sub(r"\2", text))


def _character(entity: re.Match[str]) -> str:
    character = html.unescape(entity[0])
    # For an unknown name, `unescape` decodes any known name that it begins with.
    return character if len(character) == 1 else entity[0]
