"""Transcripts that are lines of text, whichever tool or person wrote them."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from itertools import pairwise, repeat
from string import digits

from instrument.transcripts.front_matter import LEFT_OUT, MOST_HEADER_LINES, count_header_lines, is_title
from instrument.transcripts.labels import Head, ends_sentence, is_name
from instrument.transcripts.layouts import COLON, LAYOUTS, Reading, best_reading, head_of
from instrument.transcripts.markup import (
    BOLD_LABEL,
    CLOCK,
    STAMP,
    Times,
    decode_entities,
    past_midnight,
    strip_markdown,
    times_in,
)
from instrument.transcripts.transcript import Segments

#: The layouts that each name of `--transcript-format` stands for.
PROSE_FORMATS = {
    **{layout.name: [other for other in LAYOUTS if other.name == layout.name] for layout in LAYOUTS},
    "teams": [layout for layout in LAYOUTS if layout.name in ("otter", "name-line")],
    **{name: [COLON] for name in ("meet", "rev", "descript")},
    "unlabelled": [],
}
PROSE_FORMATS["otter"] = PROSE_FORMATS["teams"]
#: What tools write around the speech.
_FURNITURE = {
    "meet": r"\A\s*(?:.*\n){0,3}.* [-–] Transcript *$(?=\s+\d\d:\d\d:\d\d)"
    r"|^(?:#+ )?(?:Transcription|Meeting) ended after \d+:\d\d.*"
    r"|^This editable transcript was computer.generated.*(?:\n.+)?",
    "teams": r"^(?!I |We )[^:\n]{1,120} (?:started|stopped) transcription *$",
    "otter": r"^Transcribed by (?:https?://)?otter\.ai.*"
    r"|^(?:SUMMARY KEYWORDS|SPEAKERS) *\n\n?(?!.*\d:\d\d *$).*",
}
#: What people write around it: front matter, headings, and a closing line.
_NOT_SPEECH = re.compile(
    r"\A\s*(?:---\n(?:(?:[a-z_][\w -]*|Title|Date):.*\n|[ -].*\n|\n){1,100}?---|.+\n={3,}) *$|^#{1,6} .*"
    r"|^[-=*\[( ]*+(?:END|(?i:end of (?:the )?(?:interview|transcript|recording|tape)))[-=*\]). ]*+\s*+\Z",
    re.MULTILINE,
)
_RULE = re.compile(r"^([-=*_])\1{2,}+[^\S\n]*$", re.MULTILINE)
_ASIDE_BEFORE_LABEL = re.compile(
    r"^(\[[^\d\]\n][^\]\n]{0,80}\]) +(?=[A-Z][^\s:]{0,30}(?: [A-Z\d][^\s:]{0,30})?:\s)", re.MULTILINE
)
_LINE_NUMBER = re.compile(r"^(\d{1,5})(?:[.)]?\s+|$)")
_QUESTION = r"(?i:q|question|frage|vraag|pregunta|pergunta|domanda|topic|theme|section|part) ?\d+[a-z]?"
_GUIDE = re.compile(
    rf"{_QUESTION}(?:\.\d+)?(?:[.):]|\s[-–—]|\n|$)"
    rf"|(?:[A-Z]\w+ )?\d\d?(?:\.\d+|[.)])\s[^?\n]*(?:(?<![.!])\n[^?:\n]*){{0,2}}\?"
)
_ITEM = re.compile(r"(?<!\S)\d\d?[.)]\s+\w")
_DATE = re.compile(r"\d:\d\d|\d[/.-]\d\d?[/.-]\d|\b\d{4}\b|^(?:\d+[hms] ?)+$")
_LONG_CLOCK = r"\d{1,2}:\d\d:\d\d(?:[.,-]\d{1,3})?"
_TIMECODE = re.compile(rf"(?=\[){STAMP}(?<=\])|\({_LONG_CLOCK}\)|#{_LONG_CLOCK}#")
_TIME_LINE = re.compile(rf"(?:(?=\W|{_LONG_CLOCK}|{CLOCK}\s*[-–]){STAMP}):?")
_LEADING_TIME = re.compile(rf"{STAMP}(?::?\s*$|\s+(?:[-–|]\s)?)")
_TRAILING_TIME = re.compile(rf"(?<=\s)(?:(?=[\[(]){STAMP}(?<=[\])])|{CLOCK})$")


def parse_prose(text: str, wanted: str | None = None) -> tuple[str, Segments]:
    """The name of the layout, and the speech. It is unlabelled if no one is named."""
    if wanted in (None, "plain") and (simple := _one_turn_a_line(text)):
        return "plain", simple
    segments = Segments()
    lines, tool, known = _speech_lines(text, segments)
    layouts = LAYOUTS if wanted is None else PROSE_FORMATS[wanted]
    reading = best_reading(lines, layouts, known) if layouts else Reading(COLON, [], [], 0)
    reading = _without_guide(lines, reading, segments)
    _add_turns(lines, reading, segments)
    segments.starts = past_midnight(segments.starts)
    return wanted or _name(lines, reading, tool), segments


def _one_turn_a_line(text: str) -> Segments | None:
    """The commonest long file, read without a regular expression: each line is a named speaker's turn."""
    lines = list(filter(None, text.split("\n")))
    if len(lines) <= MOST_HEADER_LINES:
        return None
    labels, _, bodies = map(list, zip(*map(str.partition, lines, repeat(": ")), strict=True))
    uses = Counter(labels)
    # `Speaker 7` need not recur if `Speaker 1` does.
    recurring = {label.rstrip(digits) for label, count in uses.items() if count > 1}
    if "" in bodies or not all(label.rstrip(digits) in recurring and _is_bare_name(label) for label in uses):
        return None
    has_times = text.count(":") > len(lines) and any(
        _TIMECODE.search(body) or _LEADING_TIME.match(body) or _trailing_time(body)
        for body in bodies
        if ":" in body
    )
    if has_times or count_header_lines(
        lines, [Head(at, labels[at], bodies[at]) for at in range(MOST_HEADER_LINES)], uses
    ):
        return None
    return Segments(list(labels), list(map(decode_entities, bodies)) if "&" in text else bodies)


def _is_bare_name(label: str) -> bool:
    return (
        head_of(0, f"{label}:", COLON) == (0, label, "", None, None)
        and is_name(label)
        and not re.search(r"[\[*&]", label)
    )


def _speech_lines(text: str, segments: Segments) -> tuple[list[str], str | None, set[str]]:
    """The lines without markup and furniture, the tool that they show, and the labels that are certain."""
    bold = [decode_entities(strip_markdown(f"{label}:")) for _, _, label in BOLD_LABEL.findall(text)]
    tool = "descript" if re.match(r"\s*(?:# |.+\n===)", text[:1500]) else None
    if bold or re.search(r"^(?:#{1,6} |\*\*\w)", text, re.MULTILINE):
        text = strip_markdown(text)
    for name, pattern in _FURNITURE.items():
        if re.search(pattern, f"{text[:1500]}\n{text[-500:]}", re.MULTILINE):
            text, tool = re.sub(pattern, "", text, flags=re.MULTILINE), name
    segments.warn_of(_NOT_SPEECH.findall(text), LEFT_OUT)
    text = _ASIDE_BEFORE_LABEL.sub("\\1\n", _RULE.sub("", _NOT_SPEECH.sub("", text)))
    lines = [line.strip() for line in decode_entities(text).split("\n")]
    numbers = [int(number[1]) for line in lines if (number := _LINE_NUMBER.match(line))]
    if 3 * sum(b == a + 1 for a, b in pairwise(numbers)) >= 2 * sum(map(bool, lines)) > 4:
        lines = [_LINE_NUMBER.sub("", line) for line in lines]
    # Meet labels every line.
    leads = lines if tool == "meet" else bold
    return lines, tool, {head.label for lead in leads if (head := head_of(0, lead, COLON))} - {""}


def _without_guide(lines: list[str], reading: Reading, segments: Segments) -> Reading:
    """Blank a topic guide's numbered questions, which stand between turns and are no one's speech."""
    uses = Counter(head.label for head in reading.heads)
    heads = {h.line: h for h in reading.heads if uses[h.label] > 1 or not re.fullmatch(_QUESTION, h.label)}
    # `Q1:` and `A1:` are all the labels that some interviews have.
    if not heads or (len(heads) < len(reading.heads) and max(uses.values()) == 1):
        return reading
    questions, is_guide, is_between = [], False, True
    for at, line in enumerate(lines):
        if at in heads or not line:
            is_guide = False
        elif is_between and (_GUIDE.match("\n".join(lines[at : at + 3])) or _is_lone_item(lines, at, heads)):
            is_guide = True
            questions.append(line)
        lines[at] = "" if is_guide else line
        if at in heads and not heads[at].rest:
            is_between = False
        elif line:
            is_between = is_guide or ends_sentence(line) or not any(lines[at + 1 : at + 2]) or at in heads
    segments.warn_of(questions, "Numbered questions or headings left out as no one's speech")
    heads_left, doubtful = ([head for head in some if lines[head.line]] for some in reading[1:3])
    return reading._replace(heads=heads_left, doubtful=doubtful)


def _is_lone_item(lines: Sequence[str], at: int, heads: Container[int]) -> bool:
    """A numbered paragraph just before a turn heads it. A speaker's own list has several."""
    is_apart = at > 1 and not lines[at - 1] and (at + 1 in heads or (at + 2 in heads and not lines[at + 1]))
    return is_apart and bool(_ITEM.match(lines[at])) and not _ITEM.search(lines[at - 2])


def _add_turns(lines: Sequence[str], reading: Reading, segments: Segments) -> None:
    """A time like `7:30` may be speech, unless the file has one for many lines or most turns."""
    heads, filled = {head.line: head for head in reading.heads}, sum(map(bool, lines))
    said = [heads[at].rest if at in heads else line for at, line in enumerate(lines)]
    timed = any(head.start is not None for head in reading.heads)
    headed = timed and reading.layout.own_lines
    leading = [at for at, line in enumerate(lines) if _LEADING_TIME.match(line)]
    stamped = not headed and len(leading) > max(1, filled / 4)
    trailing = not timed and sum(map(bool, map(_trailing_time, said))) > max(1, (len(heads) or filled) / 2)
    first = min(heads, default=leading[0] if stamped else reading.header_lines)
    times: Times = (_add_preamble(lines[:first], reading, segments), None)
    speaker, has_spoken = None, True
    for at, line in enumerate(said[first:], first):
        if head := heads.get(at):
            speaker, has_spoken = head.label, False
            times = times if head.start is None else (head.start, head.end)
        time = _LEADING_TIME.match(line)
        is_heading = has_spoken and not lines[at - 1] if headed else _TIME_LINE.fullmatch(line)
        if not (time and ((stamped and not head) or (is_heading and time[0] == line))):
            time = _TIMECODE.match(line)
        if time:
            line, times = line[time.end() :], times_in(time[0])
        if trailing and (time := _trailing_time(line)):
            line, times = line[: time.start()], times_in(time[0]) if times[0] is None else times
        if (line := _TIMECODE.sub("", line) if ":" in line else line).strip():
            segments.add(speaker, line, *times)
            times, has_spoken = (None, None), True
    warn_of_doubts(lines, reading, segments)


def _trailing_time(line: str) -> re.Match[str] | None:
    return _TRAILING_TIME.search(line, max(0, len(line) - 40)) if ":" in line[-10:] else None


def warn_of_doubts(lines: Sequence[str], reading: Reading, segments: Segments) -> None:
    uses = Counter(head.label for head in reading.heads)
    once = [
        head
        for head in reading.heads
        if uses[head.label] == 1 and head.label[0].isupper() and not is_name(head.label)
    ]
    segments.warn_of(
        [lines[head.line] for head in reading.doubtful], "Lines read as speech, though they begin like a turn"
    )
    segments.warn_of(
        [lines[head.line] for head in once], "Lines read as a turn, though no other has their label"
    )


def _add_preamble(above: Sequence[str], reading: Reading, segments: Segments) -> float | None:
    """Titles are left out and sentences are kept, without a speaker. A time is that of the first turn."""
    header = list(filter(None, above[: reading.header_lines]))
    rest = list(filter(None, above[reading.header_lines :]))
    times = [times_in(line)[0] for line in rest if _TIME_LINE.fullmatch(line)]
    rest = [line for line in rest if not _TIME_LINE.fullmatch(line)]
    if reading.layout.own_lines or not reading.heads:
        # A date closes the tool's own header.
        dates = [at for at, line in enumerate(rest[:4], 1) if _DATE.search(line) and is_title(line)]
        rest = rest[max(dates, default=0) :]
    titles = next((at for at, line in enumerate(rest) if not is_title(line)), len(rest))
    titles = titles if titles <= MOST_HEADER_LINES else 0
    segments.warn_of([*header, *rest[:titles]], LEFT_OUT)
    segments.add(None, _TIMECODE.sub("", " ".join(rest[titles:])))
    return times[-1] if times else None


def _name(lines: Sequence[str], reading: Reading, tool: str | None) -> str:
    if not reading.heads:
        return "unlabelled"
    first = reading.heads[0]
    if reading.layout.name == "otter":
        return "teams" if tool == "teams" or f"{first.label}   " in lines[first.line] else "otter"
    if reading.layout is COLON and not first.rest and first.start is not None:
        return "rev"
    return tool if reading.layout is COLON and tool in ("meet", "descript") else reading.layout.name
