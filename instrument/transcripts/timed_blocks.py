"""Layouts in which a line with a name and a time heads the speech: Zoom captions, Teams, Otter and Rev."""

import re
from collections import Counter

from instrument.transcripts.labels import Shape, add_preamble, ends_sentence, may_be_name, shape_of
from instrument.transcripts.markup import CLOCK, decode_entities, filled_lines, past_midnight, seconds
from instrument.transcripts.transcript import Segments

Heading = re.Match[str]

_NAME = r"(?P<name>\S(?:[^\n]{0,118}?\S)??)"
_SPACE = r"[^\S\n]"
_GAP = rf"(?P<gap>{_SPACE}{{2,12}}|\t)"
_TIME = rf"(?P<time>{CLOCK})"
_END = rf"{_SPACE}*+$"


def _line(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"^{_SPACE}*+{pattern}", re.MULTILINE)


ZOOM_BLOCK = _line(rf"\[(?P<name>[^\n]{{0,120}})\] {_TIME}{_END}")
ZOOM_LINE = _line(r"(?P<name>)(?P<time>\d\d?:\d\d:\d\d)(?=\s|\Z)")
REV = _line(rf"(?:{_NAME}:? )?\({_TIME}\):?{_END}")
REV_AI = _line(rf"{_NAME}{_GAP}(?P<time>\d\d:\d\d:\d\d)(?:{_SPACE}{{2}}|\t)(?={_SPACE}*+\S)")
_REV_AI_OR_EMPTY = _line(rf"{_NAME}{_GAP}(?P<time>\d\d:\d\d:\d\d)(?:{_SPACE}{{2}}|\t|{_END})")
_NAME_AND_TIME = _line(rf"(?:{_NAME}{_GAP})?{_TIME}{_END}")
_NAME_SPACE_TIME = _line(rf"{_NAME}(?P<gap> ){_TIME}{_END}")
_DATE = re.compile(
    r"•|\d:\d\d|\b\d{1,4}[/.-]\d\d?[/.-]\d{1,4}\b|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?:[a-z]{0,3}day)?,.*\d"
    r"|\b(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?"
    r"|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\.?,? (?:\d\d?, )?\d{4}"
)
_DURATION = re.compile(r"(?:\d+[hms] ?)+")
TEAMS_EVENT = re.compile(
    rf"^(?P<name>[^\n]{{1,120}}?){_SPACE}(?:started|stopped) transcription{_END}", re.MULTILINE
)
_OTTER_BLOCK = re.compile(
    rf"^(?:SUMMARY KEYWORDS|SPEAKERS){_END}\n\n?(?:(?![^\n]*\d:\d\d{_END})[^\n]+)?", re.MULTILINE
)
OTTER_FOOTER = re.compile(r"^Transcribed by (?:https?://)?otter\.ai\S*", re.MULTILINE)


def parse_zoom_captions(text: str) -> Segments:
    segments = _segments(text, _zoom_headings(text) or list(ZOOM_LINE.finditer(text)), carry=False)
    segments.starts = past_midnight(segments.starts)
    return segments


def parse_rev(text: str) -> Segments:
    return _segments(text, rev_headings(text))


def parse_rev_ai_text(text: str) -> Segments:
    return _segments(text, list(_REV_AI_OR_EMPTY.finditer(text)))


def parse_otter(text: str) -> Segments:
    text = OTTER_FOOTER.sub("", text)
    blocks = list(_OTTER_BLOCK.finditer(text[:5000]))
    text = text[blocks[-1].end() :] if blocks else text
    return _segments(text, name_and_time_headings(text), dated=True)


def parse_teams(text: str) -> Segments:
    headings = name_and_time_headings(text)
    names = {heading["name"] for heading in headings}
    first = headings[0].start() if headings else len(text)
    opening = TEAMS_EVENT.search(text, 0, first)

    def remove_event(event: re.Match[str]) -> str:
        name = event["name"].strip()
        stands_alone = _follows_blank_line(event) or not event.string[event.end() : event.end() + 9].strip()
        return "" if name in names or (stands_alone and name != "I" and may_be_name(name)) else event[0]

    text = TEAMS_EVENT.sub(remove_event, text[opening.end() :] if opening else text)
    headings = [heading for heading in name_and_time_headings(text) if heading["name"]]
    return _segments(text, headings, dated=True)


def rev_headings(text: str) -> list[Heading]:
    """Without its colon, a line such as `We met at noon (12:00)` is speech."""
    return [
        heading
        for heading in REV.finditer(text)
        if heading[0].rstrip().endswith(":") or (": (" in heading[0] and may_be_name(heading["name"]))
    ]


def name_and_time_headings(text: str) -> list[Heading]:
    """Lines of a name and a time, less the dates and the lines of speech that resemble them."""
    candidates = [h for h in _NAME_AND_TIME.finditer(text) if not _DATE.search(h["name"] or "")]
    if not any(heading["name"] for heading in candidates):
        candidates = _single_spaced(text) or candidates
    spaced = 2 * sum(map(_follows_blank_line, candidates)) > len(candidates)
    named = 2 * sum(bool(heading["name"]) for heading in candidates) >= len(candidates)
    uses = Counter(heading["name"] for heading in candidates)
    gaps = Counter(heading["gap"] for heading in candidates)
    headings: list[Heading] = []
    for heading in candidates:
        name = heading["name"]
        is_first_line = bool(headings) and not text[headings[-1].end() : heading.start()].strip()
        if name is None:
            is_speech = (is_first_line and named) or (spaced and not _follows_blank_line(heading))
        else:
            out_of_step = spaced and headings and (is_first_line or gaps[heading["gap"]] == 1)
            doubtful = not may_be_name(name) or ends_sentence(name) or out_of_step
            is_speech = bool(doubtful) and (not _follows_blank_line(heading) if spaced else uses[name] == 1)
        if not is_speech:
            headings.append(heading)
    return headings


def _zoom_headings(text: str) -> list[Heading]:
    """A line such as `[laughs] 12:00:00` is speech if it is all that stands under a heading."""
    candidates = list(ZOOM_BLOCK.finditer(text))
    uses = Counter(heading["name"] for heading in candidates)
    ends = {heading.end() + 1 for heading in candidates}
    return [h for h in candidates if uses[h["name"]] > 1 or h.start() not in ends or _has_line_below(h)]


def _has_line_below(line: re.Match[str]) -> bool:
    return bool(line.string[line.end() + 1 : line.end() + 2].strip())


def _single_spaced(text: str) -> list[Heading]:
    """Copying from a web page or a document can shrink the gap to one space."""
    candidates = [h for h in _NAME_SPACE_TIME.finditer(text) if shape_of(h["name"]) is Shape.NAME]
    candidates = [heading for heading in candidates if not _DATE.search(heading["name"])]
    return candidates if len(candidates) > 1 else []


def _segments(text: str, headings: list[Heading], *, carry: bool = True, dated: bool = False) -> Segments:
    """With `carry`, a heading without a name continues the speaker before it.

    With `dated`, a date near the top closes the program's own header.
    """
    segments = Segments()
    bounds = [*(heading.start() for heading in headings), len(text)]
    above = filled_lines(text[: bounds[0]])
    dates = [number for number, line in enumerate(above[:4], 1) if dated and _is_date(line)]
    add_preamble(segments, "\n".join(above[max(dates, default=0) :]))
    speaker = None
    for heading, end in zip(headings, bounds[1:], strict=True):
        speaker = decode_entities(heading["name"] or "") or (speaker if carry else None)
        segments.add(speaker, decode_entities(text[heading.end() : end]), seconds(heading["time"]))
    return segments


def _is_date(line: str) -> bool:
    return (
        len(line) < 80 and not ends_sentence(line) and bool(_DATE.search(line) or _DURATION.fullmatch(line))
    )


def _follows_blank_line(line: re.Match[str]) -> bool:
    before = line.string[max(0, line.start() - 20) : line.start()]
    return not before[:-1].rpartition("\n")[2].strip()
