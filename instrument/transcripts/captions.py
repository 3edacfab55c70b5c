"""Speakers and speech in the cues of WebVTT and SRT files, which in the wild follow neither standard."""

import re
from collections import Counter
from itertools import islice, pairwise
from typing import NamedTuple

from instrument.files.errors import InputError
from instrument.transcripts.labelled import DOUBTFUL
from instrument.transcripts.labels import LEAD, LEFT_OUT, Shape, read_lead, shape_of
from instrument.transcripts.markup import CLOCK, decode_entities, filled_lines, seconds, strip_styling
from instrument.transcripts.transcript import Segments

# The times are read leniently, so that a slip in one does not turn the line into speech.
TIMING = re.compile(r"^[ \t]*+(\d{1,4}:[^\s-]{1,20})[ \t]*+-->[ \t]*+(\S*)[^\n]*", re.MULTILINE)
_CUT_TIMING = re.compile(r"\d\d:[\d:.,]*(?: -{0,2}>? ?[\d:]*)?")
_GENERATED_ID = re.compile(r"\d+|[\da-f]{8}-[\da-f-]{27}\S*")
_COMMENT = re.compile(r"(?<=\n\n)(?:NOTE(?=\s)|STYLE\n|REGION\n)[^\n]*(?:\n[^\n]+)*")
_UNPADDED = re.compile(r"\d:\d:|\d:\d+:\d(?!\d)")

#: YouTube's echo of a line lasts 10 ms.
ECHO_SECONDS = 0.05
_VOICE = re.compile(r"<v(?:\.[^\s<>]{0,100})?(?:\s([^<>]{0,200}))?>")
_LEAD = re.compile(LEAD)
#: `my iphone: Hello`, `the smiths: Hello`.
_OWNED_NAME = re.compile(r"(?:the|my|our) \w+: (?!I\b)[A-Z]")
_NOSCRIBE_LABEL = re.compile(r"S\d\d(?::|$)")
_NOSCRIBE_TIME = re.compile(r"\d\d:\d\d:\d\d")
_TIME_MARK = re.compile(rf"\[{CLOCK}\]")


class Cue(NamedTuple):
    start: float | None
    end: float | None
    #: Rows as they are shown, blank ones included.
    rows: list[str]


#: The cues that show anything, each with its filled rows.
Shown = list[tuple[Cue, list[str]]]


def _read_cues(text: str) -> tuple[list[Cue], list[str]]:
    """The cues, and the lines above them that are no part of the format."""
    is_vtt = text.lstrip().startswith("WEBVTT")
    parts = TIMING.split(text)
    preamble, starts, ends, bodies = parts[0], parts[1::3], parts[2::3], parts[3::3]
    above = preamble.rstrip().rpartition("\n")[2].strip()
    numbered = bool(_GENERATED_ID.fullmatch(above))
    set_apart = numbered and preamble.rstrip(" \t").endswith("\n\n")
    unpadded = _is_unpadded(text)
    if bodies:
        _refuse_truncated(text, [preamble, *bodies], numbered, len(ends[-1]) < len(starts[-1]) - 2)
    cues = []
    for index, (start, end, body) in enumerate(zip(starts, ends, bodies, strict=True), 1):
        rows = (_COMMENT.sub("", body) if is_vtt else body).split("\n")[1:]
        if index < len(bodies):
            rows = _without_identifier(rows[:-1], is_vtt, numbered, set_apart)
        cues.append(Cue(seconds(start, unpadded=unpadded), seconds(end, unpadded=unpadded), rows))
    if is_vtt:
        return cues, filled_lines(_after_header(preamble))
    return cues, filled_lines(preamble.rstrip().removesuffix(above) if numbered else preamble)


def _is_unpadded(text: str) -> bool:
    """Whether times are written `0:0:4.50`, as Teams once did."""
    return any(_UNPADDED.match(timing[1]) for timing in islice(TIMING.finditer(text), 20))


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


def parse_captions(text: str) -> Segments:
    cues, preamble = _read_cues(text)
    segments = Segments()
    segments.warn_of(preamble, LEFT_OUT)
    if _VOICE.search(text):
        _add_voiced(segments, cues, is_noscribe="<v S0" in text)
        return segments
    cues = [cue._replace(rows=[strip_styling(row) for row in cue.rows]) for cue in cues]
    shown = [(cue, rows) for cue in cues if (rows := _filled(cue))]
    if _is_rolling(shown):
        _add_rolling(segments, shown)
    else:
        _add_labelled(segments, shown)
    return segments


def parse_teams_cues(text: str) -> Segments:
    """The older Teams document: a timing, a name and the speech, each on a line."""
    cues, preamble = _read_cues(text)
    segments = Segments()
    segments.warn_of(preamble, LEFT_OUT)
    names = {rows[0] for cue in cues if len(rows := _filled(cue)) > 1}
    for cue in cues:
        rows = _filled(cue)
        speaker = rows.pop(0) if rows and rows[0] in names else None
        segments.add(speaker, " ".join(rows), cue.start, cue.end)
    return segments


def has_name_rows(text: str) -> bool:
    """Whether cues are laid out as in the older Teams document, whose times never hold a comma."""
    cues, _ = _read_cues(text + "\n.")
    shapes = (Shape.NAME, Shape.WORDS) if _is_unpadded(text) else (Shape.NAME,)
    named = sum(shape_of(rows[0]) in shapes for cue in cues if len(rows := _filled(cue)) > 1)
    return 2 * named > len(cues) and not re.search(r",\d+ ?-->", text)


def _add_voiced(segments: Segments, cues: list[Cue], *, is_noscribe: bool) -> None:
    for cue in cues:
        parts = _VOICE.split(" ".join(cue.rows))
        for voice, marked in zip([None, *parts[1::2]], parts[::2], strict=True):
            speaker = decode_entities(voice or "").strip()
            speech = _TIME_MARK.sub("", strip_styling(marked)).strip()
            # noScribe's editor writes the label as text too, sometimes in a cue of its own.
            if is_noscribe and (label := _NOSCRIBE_LABEL.match(speech)):
                speech = speech[label.end() :]
            elif speaker:
                speech = speech.removeprefix(f"{speaker}:")
            if not (is_noscribe and _NOSCRIBE_TIME.fullmatch(speech.strip())):
                segments.add(speaker, speech, cue.start, cue.end)


def _add_labelled(segments: Segments, shown: Shown) -> None:
    names = _find_names([rows[0] for _, rows in shown])
    doubtful = []
    for cue, rows in shown:
        speaker = None
        for index, row in enumerate(rows):
            lead = _LEAD.match(row)
            label = read_lead(lead[0]).label if lead else ""
            if lead and label in names:
                speaker, row = label, row[lead.end() :]
            elif lead and index == 0 and shape_of(label) is Shape.NAME:
                doubtful.append(lead[0])
            segments.add(speaker, _TIME_MARK.sub("", row), cue.start, cue.end)
    segments.warn_of(doubtful, DOUBTFUL)


def _find_names(first_rows: list[str]) -> set[str]:
    leads = [lead for row in first_rows if (lead := _LEAD.match(row)) and read_lead(lead[0]).start is None]
    uses = Counter(read_lead(lead[0]).label for lead in leads)
    bracketed = {read_lead(lead[0]).label for lead in leads if lead[0][0] == "[" and lead[0].endswith("]:")}
    named = {label for label in uses if shape_of(label) is Shape.NAME}
    # Zoom labels nearly every cue, with whatever people typed.
    typed = named | {read_lead(lead[0]).label for lead in leads if _may_be_typed_name(lead, uses)}
    labelled = sum(uses[label] for label in typed)
    if 2 * labelled > len(first_rows) or (labelled > 1 and 2 * labelled == len(first_rows)):
        return (typed | bracketed) - {""}
    in_capitals = {label for label in named if label.isupper()}
    often_named = len(named) > 1 and 3 * sum(uses[label] for label in named) >= len(first_rows)
    if often_named or sum(uses[label] > 1 for label in named) > 1:
        return (named | bracketed) - {""}
    return (bracketed | in_capitals if len(in_capitals) > 1 else bracketed) - {""}


def _may_be_typed_name(lead: re.Match[str], uses: Counter[str]) -> bool:
    """`kitchen laptop: Hello` has a speaker, and `short version: we left` has none."""
    label = read_lead(lead[0]).label
    opens_sentence = not lead.string[lead.end() :].lstrip()[:1].islower()
    if shape_of(label) is Shape.WORDS:
        return uses[label] > 1 or opens_sentence or (" " not in label and label.islower())
    if _OWNED_NAME.match(lead.string) and shape_of(label.partition(" ")[2]) is not Shape.OPENER:
        return True
    return uses[label] > 1 and (opens_sentence or uses[label] > 3)


def _is_rolling(shown: Shown) -> bool:
    """Whether cues show the line before again, as YouTube's do, even after conversion to SRT."""
    repeats = [
        (cue, rows)
        for (before, above), (cue, rows) in pairwise(shown)
        if rows[0] == above[-1] and (_is_echo(cue) or not _pauses(before, cue))
    ]
    scrolled = sum(len(rows) > 1 for _, rows in repeats)
    return any(_is_echo(cue) for cue, _ in repeats) or (scrolled > 1 and 2 * scrolled >= len(shown))


def _add_rolling(segments: Segments, shown: Shown) -> None:
    """A repeat is known by its row and its duration, so that words which are said twice survive."""
    last = None
    for cue, rows in shown:
        above_empty_row = len(cue.rows) > 1 and bool(cue.rows[0].strip()) and cue.rows[1].isspace()
        if rows[0] == last and (len(rows) > 1 or above_empty_row or _is_echo(cue)):
            rows = rows[1:]
        if rows:
            last = rows[-1]
            segments.add(None, " ".join(rows), cue.start, cue.end)


def _pauses(before: Cue, cue: Cue) -> bool:
    """A line that scrolls never leaves the screen, so one that comes back after a gap was said again."""
    return before.end is not None and cue.start is not None and cue.start - before.end > ECHO_SECONDS


def _is_echo(cue: Cue) -> bool:
    return cue.start is not None and cue.end is not None and 0 < cue.end - cue.start <= ECHO_SECONDS


def _filled(cue: Cue) -> list[str]:
    return [" ".join(row.split()) for row in cue.rows if row.strip()]
