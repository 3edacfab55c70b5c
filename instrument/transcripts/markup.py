"""What transcripts hold besides speech: times, entities, caption styling and Markdown."""

import html
import re
from collections import Counter

#: `m:ss` or `h:mm:ss`, perhaps with a fraction.
CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?"
_SECONDS = r"\d{1,5}\.\d{1,3}"
#: Video editors count frames, as in `00:01:05:12`. Seconds need their `s`, but for a range in brackets.
_MOMENT = (
    rf"(?:\d\d(?:[:;]\d\d){{3}}|{CLOCK}(?: ?[AaPp][Mm]\b)?|{_SECONDS}s"
    rf"|(?<=\[){_SECONDS}(?= ?[-–])|(?<=[-–> ]){_SECONDS}(?=\]))"
)
#: A time or a range of times, perhaps in brackets: `@0:25`, `[00:01.000 --> 00:03.640]`, `(1.5s - 3.0s)`.
STAMP = rf"(?:[\[(@]?+{_MOMENT}(?: ?(?:-{{1,2}}>|[-–—]) ?{_MOMENT})?+[\])]?+)"
DAY = 86_400
Times = tuple[float | None, float | None]
_PARTS = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):(\d{1,2})(?:[.,:](\d{1,9}))?")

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
_HEADING = re.compile(r"^(#{1,6}) (.*)", re.MULTILINE)
_TIME_HEADING = re.compile(rf"^#{{1,6}} +\**({CLOCK})\**(?: *\{{#[^\n}}]*\}})? *$", re.MULTILINE)


def filled_lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]


def seconds(text: str, *, unpadded: bool = False) -> float | None:
    """The first time in the text. Where times are `unpadded`, `.50` is 50 milliseconds."""
    parts = _PARTS.search(text)
    if parts is None:
        return None
    hours, minutes, whole, fraction = parts.groups("0")
    fraction = fraction.zfill(3) if unpadded else fraction
    return float(f"{int(hours) * 3600 + int(minutes) * 60 + int(whole)}.{fraction}")


def times_in(stamp: str) -> Times:
    """The start, and the end if it is a range."""
    moments = re.findall(_MOMENT, stamp.replace(";", ":"))
    times = [seconds(time) if ":" in time else float(time.removesuffix("s")) for time in moments]
    start, end, *_ = *times, None, None
    return start, end


def past_midnight(times: list[float | None]) -> list[float | None]:
    """Wall-clock times, made to run on when the clock returns to zero."""
    running: list[float | None] = []
    offset = latest = 0.0
    for time in times:
        if time is not None:
            offset += DAY if time + offset < latest - DAY / 2 else 0
            time = latest = time + offset
        running.append(time)
    return running


def decode_entities(text: str) -> str:
    """Only entities that end in a semicolon: `R&D` and `?a=1&copy=2` are left alone."""
    return _ENTITY.sub(_character, text) if "&" in text else text


def strip_styling(text: str) -> str:
    return decode_entities(_STYLING.sub("", _BREAK.sub(" ", text)))


def strip_markdown(text: str) -> str:
    """Plain text. Headings keep their `#`, except for times and for levels that hold recurring names."""
    uses = Counter(_HEADING.findall(text))
    levels = {level for (level, _), count in uses.items() if count > 1}
    text = _HEADING.sub(lambda heading: heading[2] if heading[1] in levels else heading[0], text)
    text = _TIME_HEADING.sub(r"\1", _LINKED_TIME.sub(r"\1", text))
    text = BOLD_LABEL.sub(r"\1\3: ", text)
    return _ESCAPE.sub(r"\1", _EMPHASIS.sub(r"\2", text))


def _character(entity: re.Match[str]) -> str:
    character = html.unescape(entity[0])
    # For an unknown name, `unescape` decodes any known name that it begins with.
    return character if len(character) == 1 else entity[0]
