"""Titles and header lines, which stand above the speech and can look just like it."""

import re
from collections import Counter
from collections.abc import Sequence

from instrument.transcripts.labels import HEADER_KEYS, ROLES, ends_sentence, is_personal_name
from instrument.transcripts.transcript import Segments

MOST_HEADER_LINES = 40
MOST_TITLE_WORDS = 15
MOST_VALUE_CHARACTERS = 400
LEFT_OUT = "Lines left out as a title, header or footer"
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")


def count_header_entries(labels: Sequence[str], bodies: Sequence[str], uses: Counter[str]) -> int:
    """How many of the first `Key: value` entries are a header. A key may be a speaker's label too."""
    certain = 0
    for index, (label, body) in enumerate(zip(labels[:MOST_HEADER_LINES], bodies, strict=False)):
        value = body.partition("\n")[0].strip()
        key = re.findall(r"[^\W\d]+", label.casefold()) or [""]
        same_block = certain > 0 and not any(map(_BLANK_LINE.search, bodies[certain - 1 : index]))
        if len(value) > MOST_VALUE_CHARACTERS:
            break
        if _is_header_key(key, uses[label]) or _names_speaker(label, key, value, same_block):
            certain = index + 1
        elif not (uses[label] == 1 or same_block) or (ends_sentence(value) and not same_block):
            break
        elif same_block and _BLANK_LINE.search(body) and _closes_header(labels, bodies, certain, index, uses):
            certain = index + 1
        elif uses[label] > 1 and ends_sentence(value):
            break
    return certain


def split_header_entry(lead: str, body: str) -> tuple[str, str]:
    """An entry with the lines that continue it, and whatever paragraphs follow."""
    entry, *rest = _BLANK_LINE.split(body, maxsplit=1)
    if len(entry) > MOST_VALUE_CHARACTERS:
        entry, *rest = body.split("\n", 1)
    return lead + entry, "".join(rest)


def add_preamble(segments: Segments, preamble: str, header: Sequence[str] = ()) -> None:
    """Above the first speaker, titles are left out with a warning and sentences are kept as unlabelled."""
    lines = [line.strip() for line in preamble.split("\n") if line.strip()]
    titles = next((index for index, line in enumerate(lines) if not _is_title(line)), len(lines))
    titles = titles if titles <= MOST_HEADER_LINES else 0
    segments.warn_of([*header, *lines[:titles]], LEFT_OUT)
    if lines[titles:]:
        segments.add(None, " ".join(lines[titles:]))


def _is_title(line: str) -> bool:
    is_note = line[0] + line[-1] in ("[]", "()")
    return is_note or (
        len(line.split(maxsplit=MOST_TITLE_WORDS)) <= MOST_TITLE_WORDS and not ends_sentence(line)
    )


def _is_header_key(key: list[str], uses: int) -> bool:
    """`Date`, `Date of interview`, `Participant ID`; but not `Interview participant`, who may speak."""
    return uses <= 2 and key[-1] not in ROLES and not HEADER_KEYS.isdisjoint((key[0], key[-1]))


def _names_speaker(label: str, key: list[str], value: str, in_header: bool) -> bool:
    """`Interviewer: Ana Ruiz`, or a key to initials such as `AR: Ana Ruiz`."""
    if not is_personal_name(value) or (
        value.isupper() and value.replace(" ", "").isalpha() and len(value) > 3
    ):
        return False
    initials = "".join(word[0] for word in value.split())
    is_role = not ROLES.isdisjoint(key) or value.casefold() in ROLES
    return is_role or in_header or (len(initials) > 1 and initials == label.replace(".", ""))


def _closes_header(
    labels: Sequence[str], bodies: Sequence[str], first: int, last: int, uses: Counter[str]
) -> bool:
    """Whether entries with unknown keys, between known ones and a blank line, belong to the header."""
    if last + 1 == len(labels):
        return False
    entries = [(labels[i], bodies[i].strip()) for i in range(first, last + 1)]
    others_recur = any(uses[label] > 1 for label in labels[last + 1 : last + MOST_HEADER_LINES])
    return all(
        (others_recur or not ends_sentence(value))
        if uses[label] == 1
        else label.casefold() in ROLES and not ends_sentence(value) and len(value.split()) <= 4
        for label, value in entries
    )
