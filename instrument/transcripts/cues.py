"""The cues of WebVTT and SRT files, which in the wild follow neither standard."""

import re
from typing import NamedTuple

from instrument.files.errors import InputError
from instrument.transcripts.clock import seconds

_STAMP = r"\d{1,4}:\d{1,2}(?::\d{1,2})?(?:[.,:]\d{1,9})?"
TIMING = re.compile(rf"^[ \t]*+({_STAMP})[ \t]*--?>[ \t]*({_STAMP})[^\n]*", re.MULTILINE)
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
        _refuse_truncated(bodies[-1], numbered)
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


def _refuse_truncated(body: str, numbered: bool) -> None:
    rows = [row.strip() for row in body.rstrip().rpartition("\n\n")[2].split("\n")]
    if "\n\n" not in body.rstrip() or len(rows) > 2:
        return
    cut_in_timing = _CUT_TIMING.fullmatch(rows[-1]) and (len(rows) == 1 or _GENERATED_ID.fullmatch(rows[0]))
    if cut_in_timing or (
        numbered and len(rows) == 1 and _GENERATED_ID.fullmatch(rows[0]) and body[-1] != "\n"
    ):
        raise InputError(
            f'it is truncated: it stops at "{rows[-1]}", before the text of a cue. Export it again.'
        )
