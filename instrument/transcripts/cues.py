"""The cues of WebVTT and SRT files, which in the wild follow neither standard."""

import re
from typing import NamedTuple

from instrument.files.errors import InputError
from instrument.transcripts.clock import seconds

# The times are read leniently, so that a slip in one does not turn the line into speech.
TIMING = re.compile(r"^[ \t]*+(\d{1,4}:[^\s-]{1,20})[ \t]*+-->[ \t]*+(\S*)[^\n]*", re.MULTILINE)
_CUT_TIMING = re.compile(r"\d\d:[\d:.,]*(?: -{0,2}>? ?[\d:]*)?")
_GENERATED_ID = re.compile(r"\d+|[\da-f]{8}-[\da-f-]{27}\S*")
_COMMENT = re.compile(r"(?<=\n\n)(?:NOTE(?=\s)|STYLE\n|REGION\n)[^\n]*(?:\n[^\n]+)*")
_UNPADDED = re.compile(r"\d:\d:|\d:\d+:\d(?!\d)")


class Cue(NamedTuple):
    start: float | None
    end: float | None
    #: Rows as they are shown, blank ones included.
    rows: list[str]


class Cues(NamedTuple):
    preamble: str
    cues: list[Cue]
    #: Times are written `0:0:4.50`, as Teams once did.
    unpadded: bool


def read_cues(text: str) -> Cues:
    is_vtt = text.lstrip().startswith("WEBVTT")
    parts = TIMING.split(text)
    preamble, starts, ends, bodies = parts[0], parts[1::3], parts[2::3], parts[3::3]
    above = preamble.rstrip().rpartition("\n")[2].strip()
    numbered = bool(_GENERATED_ID.fullmatch(above))
    set_apart = numbered and preamble.rstrip(" \t").endswith("\n\n")
    unpadded = any(_UNPADDED.match(stamp) for stamp in starts[:20])
    if bodies:
        _refuse_truncated(text, [preamble, *bodies], numbered, len(ends[-1]) < len(starts[-1]) - 2)
    cues = []
    for index, (start, end, body) in enumerate(zip(starts, ends, bodies, strict=True), 1):
        rows = (_COMMENT.sub("", body) if is_vtt else body).split("\n")[1:]
        if index < len(bodies):
            rows = _without_identifier(rows[:-1], is_vtt, numbered, set_apart)
        cues.append(Cue(seconds(start, unpadded=unpadded), seconds(end, unpadded=unpadded), rows))
    if is_vtt:
        return Cues(_after_header(preamble), cues, unpadded)
    return Cues(preamble.rstrip().removesuffix(above) if numbered else preamble, cues, unpadded)


def _without_identifier(rows: list[str], is_vtt: bool, numbered: bool, set_apart: bool) -> list[str]:
    """The row above the next timing may be its identifier, or speech that is only a number."""
    while set_apart and rows and not rows[-1].strip():
        rows.pop()
    last = rows[-1].strip() if rows else ""
    after_blank = len(rows) > 1 and not rows[-2]
    if _GENERATED_ID.fullmatch(last):
        return rows[:-1] if numbered or after_blank else rows
    return rows[:-1] if is_vtt and after_blank and "<v" not in last else rows


def _after_header(preamble: str) -> str:
    """What stands between the header and the first cue, other than comments and the cue's identifier."""
    return "\n".join(_COMMENT.sub("", preamble.lstrip()).split("\n\n")[1:-1])


def _refuse_truncated(text: str, bodies: list[str], numbered: bool, end_is_short: bool) -> None:
    """A cut inside the speech of a cue cannot be seen, but one in its number or its timing can."""
    _, gap, tail = bodies[-1].rstrip().rpartition("\n\n")
    rows = tail.split("\n") if gap else []
    number = bodies[-2].rstrip().rpartition("\n")[2]
    if numbered and rows:
        is_next = number.isdecimal() and len(number) < 10 and rows[0] == str(int(number) + 1)
        is_identifier = is_next or (not rows[0].isdigit() and _GENERATED_ID.fullmatch(rows[0]))
        is_cut = is_identifier and all(map(_CUT_TIMING.fullmatch, rows[1:]))
    else:
        is_cut = len(rows) == 1 and bool(_CUT_TIMING.fullmatch(rows[0]))
    if is_cut or (end_is_short and not bodies[-1].strip()):
        last = text.rstrip().rpartition("\n")[2][:60]
        raise InputError(f'it is truncated: it stops at "{last}", before the text of a cue. Export it again.')
