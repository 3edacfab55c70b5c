"""`Speaker: text` prose: plain interviews, and the body of Google Meet and Descript exports.

Corpora hold millions of such lines, so the text is split once and each distinct label is judged once.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import repeat

from instrument.transcripts.labels import (
    HEADER_KEYS,
    LEAD,
    LEFT_OUT,
    MOST_HEADER_LINES,
    Shape,
    add_preamble,
    count_header_entries,
    ends_sentence,
    is_role,
    is_title,
    may_be_name,
    read_lead,
    shape_of,
    split_header_entry,
)
from instrument.transcripts.markup import CLOCK, filled_lines, seconds
from instrument.transcripts.transcript import Segments

#: A line may have been wrapped by an editor if it is about this long, and nearly as long as any.
WRAPPED_WIDTH, MOST_WRAPPED_WIDTH, WRAPPED_SLACK = 40, 132, 25
DOUBTFUL = "Words before a colon that were read as speech, not as a speaker"
_ENTRY = re.compile(rf"\n({LEAD})")
_HAS_TIME = re.compile(r":\d\d")
_LONG_CLOCK = r"\d{1,2}:\d\d:\d\d(?:[.,-]\d{1,3})?"
_TIMECODE = re.compile(
    rf"\[{CLOCK}\]|\({_LONG_CLOCK}\)|#{_LONG_CLOCK}#|(?<=\n) ?{_LONG_CLOCK}(?=[ \t]*(?:\n|\Z))"
)
_NOTE_BEFORE_LABEL = re.compile(
    r"\n(\[[^\d\]\n][^\]\n]{0,80}\]) +(?=[A-Z][^\s:]{0,30}(?: [A-Z\d][^\s:]{0,30})?:\s)"
)
_NOTE_AFTER_LABEL = re.compile(r"(.+?) (\[[^\[\]]+\])")


@dataclass
class _Entries:
    """Lines that begin with a lead, each with all the text up to the next."""

    preamble: str
    leads: list[str]
    bodies: list[str]
    labels: list[str]
    uses: Counter[str]

    @classmethod
    def of(cls, preamble: str, leads: list[str], bodies: list[str]) -> "_Entries":
        label_of = {lead: read_lead(lead).label for lead in set(leads)}
        labels = list(map(label_of.__getitem__, leads))
        return cls(preamble, leads, bodies, labels, Counter(labels))


@dataclass
class _Layout:
    """How the file sets its turns apart, which tells a new turn from a wrapped line."""

    blank_between: bool
    has_paragraphs: bool
    wrapped: bool
    punctuated: bool
    #: Turns begin with a capital, and some paragraphs have no label.
    capitalised_prose: bool
    widest: int

    @classmethod
    def of(cls, entries: _Entries, regular: set[str], rare: set[str]) -> "_Layout":
        pairs = zip(entries.labels[1:], entries.bodies, strict=False)
        above = [body for label, body in pairs if label in regular or label in rare]
        bodies = [body.strip() for body in entries.bodies]
        blank_between = 2 * sum(map(_ends_paragraph, above)) > len(above)
        has_paragraphs = any("\n" in body for body in bodies)
        capitalised = 4 * sum(body[:1].islower() for body in bodies) <= len(bodies)
        return cls(
            blank_between=blank_between,
            has_paragraphs=has_paragraphs,
            capitalised_prose=capitalised and (has_paragraphs or (blank_between and bool(regular))),
            wrapped=bool(regular) and any("\n" in body.replace("\n\n", "") for body in bodies),
            punctuated=bool(regular) and 3 * sum(map(ends_sentence, bodies)) > 2 * len(bodies),
            widest=max(len(line) for body in bodies for line in body.split("\n")),
        )

    def may_run_on(self, above: str) -> bool:
        """Whether the line after this text is likelier to continue it than to open a turn."""
        if _ends_paragraph(above):
            return False
        line = above.rpartition("\n")[2].rstrip()
        is_full = max(WRAPPED_WIDTH, self.widest - WRAPPED_SLACK) <= len(line) <= MOST_WRAPPED_WIDTH
        if ends_sentence(line) or line.endswith(("]", ")", "-", "—", "–")):
            return self.blank_between and self.wrapped and is_full
        return self.blank_between or (is_full and (self.wrapped or self.punctuated))


def parse_labelled(text: str, *, names: Collection[str] = (), every_line: bool = False) -> Segments:
    """Read turns, or unlabelled speech if no one is named.

    `names` are speakers that markup has shown. With `every_line`, the program that wrote
    the file labels each line, so that odd names are believed.
    """
    if simple := _one_turn_a_line(text):
        return simple
    parts = _ENTRY.split(_NOTE_BEFORE_LABEL.sub("\n\\1\n", "\n" + text))
    entries = _Entries.of(parts[0], parts[1::2], parts[2::2])
    header: list[str] = []
    if not every_line:
        entries, header = _without_header(entries)
    marked = 2 * sum(entries.uses[name] for name in names) > len(entries.labels)
    speakers = set(names) if marked else _find_speakers(entries, every_line) | set(names)
    if not speakers.intersection(entries.uses):
        rest = entries.preamble + "".join(map("\n{}{}".format, entries.leads, entries.bodies))
        return parse_unlabelled(rest, header) if rest.strip() else parse_unlabelled(text)
    return _segments(entries, speakers, header, timed=bool(_HAS_TIME.search(text)))


def parse_unlabelled(text: str, header: Sequence[str] = ()) -> Segments:
    segments = Segments()
    segments.warn_of(header, LEFT_OUT)
    _add_timed(segments, None, "\n" + text, None)
    return segments


def _one_turn_a_line(text: str) -> Segments | None:
    """The commonest long file, read without a regular expression: each line is a regular speaker's turn."""
    lines = list(filter(None, text.split("\n")))
    if len(lines) <= MOST_HEADER_LINES:
        return None
    labels, _, bodies = map(list, zip(*map(str.partition, lines, repeat(": ")), strict=True))
    uses = Counter(labels)
    if not all(count > 1 and _is_bare_name(label) for label, count in uses.items()) or "" in bodies:
        return None
    if count_header_entries(labels, bodies, uses) or (
        text.count(":") > len(lines) and _HAS_TIME.search(text)
    ):
        return None
    return Segments(list(labels), bodies)


def _is_bare_name(label: str) -> bool:
    is_bare = (
        len(label) < 100 and "[" not in label and ":" not in label and read_lead(f"{label}:").label == label
    )
    return is_bare and shape_of(label) is Shape.NAME


def _without_header(entries: _Entries) -> tuple[_Entries, list[str]]:
    titles = filled_lines(entries.preamble)
    if len(titles) > 5 or len(entries.preamble) > 500:
        return entries, []
    count = count_header_entries(entries.labels, entries.bodies, entries.uses)
    if count == 0:
        return entries, []
    header, rests = zip(*map(split_header_entry, entries.leads[:count], entries.bodies), strict=True)
    rest = _Entries.of("\n".join(rests), entries.leads[count:], entries.bodies[count:])
    return rest, [*titles, *header]


def _find_speakers(entries: _Entries, every_line: bool) -> set[str]:
    regular = {label for label in entries.uses if _is_used_as_name(label, entries)}
    rare = {label for label in entries.uses if label not in regular and may_be_name(label)}
    if every_line:
        return regular | rare | {label for label, uses in entries.uses.items() if label and uses > 1}
    speakers = regular | (_believe_rare(entries, regular, rare) if rare else set())
    return speakers if _is_labelled(entries, speakers) else set()


def _is_used_as_name(label: str, entries: _Entries) -> bool:
    shape, uses = shape_of(label), entries.uses[label]
    if shape is Shape.NAME:
        return uses > 1
    if shape is Shape.WORDS:
        return uses > 2
    common = uses > 2 and uses >= len(entries.labels) / 4
    return shape is Shape.OPENER and common and label.casefold() not in HEADER_KEYS


def _believe_rare(entries: _Entries, regular: set[str], rare: set[str]) -> set[str]:
    """Someone may speak just once, but a wrapped line may also happen to begin with a name and a colon."""
    layout = _Layout.of(entries, regular, rare)
    lower_case = all(label == label.lower() for label in regular or rare)
    names = {label.casefold() for label in entries.uses if shape_of(label) is Shape.NAME}
    believed = set()
    for index, label in enumerate(entries.labels):
        if label not in rare:
            continue
        above = entries.leads[index - 1] + entries.bodies[index - 1] if index else "\n"
        is_timed = read_lead(entries.leads[index]).start is not None
        mid_sentence = layout.capitalised_prose and entries.bodies[index].lstrip()[:1].islower()
        # `interviewer:` beside `Interviewer:` is a slip of the shift key.
        if label.islower() and label.casefold() in names and not layout.may_run_on(above):
            believed.add(label)
        if not is_timed and (layout.may_run_on(above) or (index and mid_sentence and not is_role(label))):
            continue
        opens_turn = label[0].islower() and (_ends_paragraph(above) or ends_sentence(above))
        recurs = entries.uses[label] > 1 and not layout.has_paragraphs
        if shape_of(label) is Shape.NAME or label.isdigit() or lower_case or opens_turn or recurs or is_timed:
            believed.add(label)
    return believed


def _is_labelled(entries: _Entries, speakers: set[str]) -> bool:
    """A stray `Paracetamol: two a day` among many unlabelled lines does not make a speaker."""
    if not speakers:
        return False
    opens_with_label = not entries.preamble.strip() and entries.labels[0] in speakers
    if opens_with_label or sum(entries.uses[speaker] > 1 for speaker in speakers) > 1:
        return True
    first = next(index for index, label in enumerate(entries.labels) if label in speakers)
    above = filled_lines("\n".join([entries.preamble, *entries.bodies[:first]]))
    spoken = sum(not is_title(line.strip()) for line in above)
    lines = sum(len(filled_lines(body)) for body in entries.bodies)
    labelled = sum(entries.uses[speaker] for speaker in speakers)
    return labelled > spoken and (spoken == 0 or 4 * labelled > lines)


def _segments(entries: _Entries, speakers: set[str], header: list[str], *, timed: bool) -> Segments:
    segments = Segments()
    turns: list[tuple[str | None, float | None, list[str]]] = [(None, None, [entries.preamble])]
    doubtful = []
    for lead, label, body in zip(entries.leads, entries.labels, entries.bodies, strict=True):
        start = read_lead(lead).start
        noted = _NOTE_AFTER_LABEL.fullmatch(label)
        if noted and noted[1] in speakers:
            turns.append((noted[1], start, [f"{noted[2]} {body}"]))
        elif label in speakers:
            turns.append((label, start, [body]))
        elif not label and start is not None:
            turns[-1][2].append(body)
        else:
            turns[-1][2].append(lead + body)
            doubtful += [lead] if may_be_name(label) else []
    preamble = "\n" + "\n".join(turns[0][2])
    pending = next((seconds(time) for time in reversed(_TIMECODE.findall(preamble))), None)
    add_preamble(segments, _TIMECODE.sub("", preamble), header)
    for speaker, start, pieces in turns[1:]:
        if timed:
            pending = _add_timed(segments, speaker, "\n".join(pieces), pending if start is None else start)
        else:
            segments.add(speaker, "\n".join(pieces))
    segments.warn_of(doubtful, DOUBTFUL)
    return segments


def _add_timed(segments: Segments, speaker: str | None, text: str, start: float | None) -> float | None:
    """Add speech without its timecodes. One that comes after the last word is the next turn's start."""
    codes = list(_TIMECODE.finditer(text)) if _HAS_TIME.search(text) else []
    if not codes:
        segments.add(speaker, text, start)
        return None
    if not text[: codes[0].start()].strip():
        start = seconds(codes[0][0])
    segments.add(speaker, _TIMECODE.sub("", text), start)
    return None if text[codes[-1].end() :].strip() else seconds(codes[-1][0])


def _ends_paragraph(body: str) -> bool:
    return body.rstrip(" \t\xa0").endswith("\n")
