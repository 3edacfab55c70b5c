"""The shapes of the lines that open turns, and which of them fits a file best."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from instrument.files.errors import InputError
from instrument.prose import listed_in_quotes
from instrument.transcripts.front_matter import count_header_lines, is_title
from instrument.transcripts.labels import (
    Head,
    ends_sentence,
    find_speakers,
    follows_sentence,
    is_label,
    is_name,
    opening,
)
from instrument.transcripts.markup import STAMP, times_in

SAMPLE_LINES = 200
LONGEST_HEAD = 250
_GAP = re.compile(f"{STAMP}?")
_BRACKETED = re.compile(r"[\[<(]([^\[<(]*)[\]>)]")


class Layout(NamedTuple):
    """A `marked` shape is rare in speech, so that it needs less support from the rest of the file."""

    name: str
    pattern: re.Pattern[str]
    own_lines: bool
    marked: bool


def _layout(name: str, shape: str, *, marked: bool = False) -> Layout:
    pattern = shape.replace("NAME", r"(?P<name>\S(?:.{0,118}?\S)??)").replace("TIME", f"(?P<time>{STAMP})")
    return Layout(name, re.compile(pattern), shape.endswith("$"), marked)


_LEADING = r"(?:TIME[\s|–-]*+)?+"
#: A colon that is part of a time, a ratio, a web address or a smiley ends no label.
COLON = _layout(
    "plain",
    rf"(?:>>|-)?\s*+{_LEADING}(?P<name>(?:[^:]|:\d){{0,120}}?)\s*+(?:(?<![\w:])(?P<after>{STAMP})\s*+)?"
    r"[:：](?![/\\)]|-[()]|(?<= :)[(DP]|\d+\b(?<!\D:\d))",
    marked=True,
)
#: Of two that fit equally well, the earlier is taken.
LAYOUTS = (
    _layout("zoom-captions", r"\[NAME\] TIME$", marked=True),
    _layout("otter", r"NAME(?:\s{2,12}|\t)TIME$", marked=True),
    _layout("rev-ai", r"NAME(?:\s{2,12}|\t)TIME(?:\s\s|\t|(?<=\d\d:\d\d:\d\d)\Z)", marked=True),
    COLON,
    _layout("name-line", r"NAME,?\s(?:[|•·–—-]\s)?TIME$"),
    _layout("name-line", r"TIME[\s|•·–—-]++NAME$"),
    _layout("dashed", _LEADING + r"NAME(?:\s[-–—]{1,2}\s|\s?[–—]\s?|-\s)"),
    *(
        _layout("bracketed", rf"{_LEADING}{shape}(?!\s*{STAMP}?$)")
        for shape in (r"\(NAME\)", r"\[NAME\]", "<NAME>")
    ),
    _layout("plain", _LEADING + r"NAME\t"),
    _layout("plain", _LEADING + r"(?P<name>[A-Z]{1,3}\d{0,2})[.)]\s"),
    _layout("name-line", r"NAME(?<![.?!…,:])$"),
)


class Reading(NamedTuple):
    """A file's lines under one layout. `heads` are those that open turns, and `doubtful` were passed over."""

    layout: Layout
    heads: list[Head]
    doubtful: list[Head]
    header_lines: int


def best_reading(
    lines: Sequence[str], layouts: Sequence[Layout], known: Collection[str] = (), *, has_header: bool = True
) -> Reading:
    """`known` are speakers that markup has shown. There are no heads if no one is named."""
    samples = [_read(lines[:SAMPLE_LINES], layout, known, has_header) for layout in layouts]
    best = max(samples, key=lambda one: (_fit(one.heads), not one.heads and one.layout is COLON))
    for rival in samples:
        if _is_rival(rival, best):
            one, other = (
                f"{r.layout.name}, with the speakers {listed_in_quotes(h.label for h in r.heads)}"
                for r in (best, rival)
            )
            raise InputError(
                f"it can be read as {one}, or as {other}. Choose with --transcript-format, or give "
                "every turn its label in one way."
            )
    return best if len(lines) <= SAMPLE_LINES else _read(lines, best.layout, known, has_header)


def _is_rival(rival: Reading, best: Reading) -> bool:
    """Whether other lines make nearly as good a dialogue."""
    taken = {head.line for head in best.heads}
    others = [head for head in rival.heads if head.line not in taken]
    recurring = sum(count > 1 for count in Counter(head.label for head in others).values())
    return (
        rival.layout.name != best.layout.name and recurring > 1 and 4 * _fit(others) >= 3 * _fit(best.heads)
    )


def _fit(heads: Sequence[Head]) -> int:
    """A head counts for more if its label recurs, is written as a name, or has a time."""
    uses = Counter(head.label for head in heads)
    return sum(1 + (uses[head.label] > 1) + is_name(head.label) + (head.start is not None) for head in heads)


def head_of(number: int, line: str, layout: Layout) -> Head | None:
    match = layout.pattern.match(line, 0, LONGEST_HEAD)
    if match is None or (layout.own_lines and len(line) > LONGEST_HEAD):
        return None
    label, parts = " ".join(match["name"].split()), match.groupdict()
    if "time" in parts and (bracketed := _BRACKETED.fullmatch(label)):
        label = bracketed[1].strip()
    stamp = parts.get("time") or parts.get("after")
    return Head(number, label, line[match.end() :].lstrip(), *times_in(stamp) if stamp else ())


def _read(lines: Sequence[str], layout: Layout, known: Collection[str], has_header: bool) -> Reading:
    heads = [head for number, line in enumerate(lines) if line and (head := head_of(number, line, layout))]
    uses = Counter(head.label for head in heads)
    header_lines = count_header_lines(lines, heads, uses) if has_header and layout is COLON else 0
    # Before a colon, whatever recurs may be a label: `Man at the back of the hall on the left`.
    allowed = {
        *known,
        *(label for label in uses if layout is COLON and uses[label] > 1 and label[:1].isalpha()),
    }
    heads = [h for h in heads if h.line >= header_lines and (is_label(h.label) or h.label in allowed)]
    if layout.own_lines and not layout.marked:
        heads = _above_speech(lines, heads)
    elif layout is COLON:
        # What stands right under `Ana (00:02):` is speech.
        under = {head.line + 1 for head in heads if head.start is not None and not head.rest}
        heads = [head for head in heads if head.start is not None or head.line not in under]
    speakers = set(known)
    if 2 * sum(head.label in known for head in heads) <= len(heads):
        speakers |= find_speakers(lines, heads, own_lines=layout.own_lines)
    heads = [_without_aside(head, speakers) for head in heads]
    taken = [head for head in heads if head.label in speakers]
    if not taken or not _is_labelled(lines, header_lines, taken, layout):
        return Reading(layout, [], [], header_lines)
    doubtful = [h for h in heads if h.label not in speakers and not (layout.own_lines and lines[h.line - 1])]
    return Reading(layout, taken, doubtful, header_lines)


def _above_speech(lines: Sequence[str], heads: list[Head]) -> list[Head]:
    """A short line under a name is what they said, and one with only a name under it is a title."""
    uses = Counter(head.label for head in heads)
    kept: list[Head] = []
    for head in heads:
        if not kept or any(lines[kept[-1].line + 1 : head.line]):
            kept.append(head)
        elif uses[kept[-1].label] == 1 < uses[head.label]:
            kept[-1] = head
    if len(kept) > 2 and uses[kept[0].label] == 1 and not any(map(ends_sentence, lines[: kept[1].line])):
        del kept[0]
    return [head for head in kept if opening(lines, head)]


def _without_aside(head: Head, speakers: set[str]) -> Head:
    """`Ana [quietly]:` is Ana."""
    name, _, aside = head.label.partition(" [")
    is_aside = aside and head.rest and name in speakers
    return head._replace(label=name, rest=f"[{aside} {head.rest}") if is_aside else head


def _is_labelled(lines: Sequence[str], header_lines: int, heads: list[Head], layout: Layout) -> bool:
    """A stray `Paracetamol: two a day`, `[Music]` or `Okay` among unlabelled lines makes no speaker."""
    uses = Counter(head.label for head in heads)
    recurring = sum(count > 1 for count in uses.values())
    above = list(filter(None, lines[header_lines : heads[0].line]))
    opens, below = all(map(is_title, above)), sum(map(bool, lines[heads[0].line :]))
    are_most = 2 * len(heads) > len(above) + below
    if layout.marked:
        is_stray = len(heads) == 1 < below and (above or not is_name(heads[0].label))
        return layout.own_lines or recurring > 1 or are_most or (opens and not is_stray)
    are_names = 2 * sum(is_name(head.label) for head in heads) > len(heads)
    are_many = 5 * len(heads) > len(above) + below
    if not layout.own_lines:
        # Brackets hold noises too, so they must open most lines.
        is_enough = are_most or (are_names and are_many and layout.name != "bracketed")
        are_all = opens and len(heads) == below > 1
        return (recurring > 1 and is_enough) or (are_all and (are_names or recurring > 0))
    # Names must stand out from speech, which may be as short.
    set_apart = all(_GAP.fullmatch(lines[head.line - 1]) and lines[head.line + 1] for head in heads[1:])
    punctuated = 2 * sum(follows_sentence(lines, head) for head in heads[1:]) >= len(heads) - 1
    is_pair = len(heads) == 2 and all(" " in name for name in uses)
    takes_turns = recurring > 0 or (set_apart and (is_pair or heads[0].start is not None))
    alternate = len(heads) > 3 * len(uses) and 9 * len(heads) > 4 * below
    return len(uses) > 1 and takes_turns and (set_apart or punctuated or alternate) and (opens or are_many)
