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
# An entry's own last line end went with the next entry.
_BLANK_LINE = re.compile(r"\n[^\S\n]*(?:\n|\Z)")


def count_header_entries(labels: Sequence[str], bodies: Sequence[str], uses: Counter[str]) -> int:
    """How many of the first `Key: value` entries are a header. A key may be a speaker's label too."""
    count = 0
    speakers_recur = len(uses) < len(labels) - 1
    for index, (label, body) in enumerate(zip(labels[:MOST_HEADER_LINES], bodies, strict=False)):
        value = body.partition("\n")[0].strip()
        key = re.findall(r"[^\W\d]+", label.casefold()) or [""]
        same_block = count > 0 and not any(map(_BLANK_LINE.search, bodies[count - 1 : index]))
        ends_block = same_block and bool(_BLANK_LINE.search(body)) and index + 1 < len(labels)
        once, is_sentence = uses[label] == 1, ends_sentence(value)
        if len(value) > MOST_VALUE_CHARACTERS:
            break
        if (
            _is_header_key(key, uses[label])
            or _names_speaker(label, key, value, after_key=count > 0, same_block=same_block)
            or (once and count > 0 and speakers_recur and (ends_block or (value and not is_sentence)))
            or (ends_block and not is_sentence and (once or _is_role(key)) and len(value.split()) <= 4)
        ):
            count = index + 1
        elif not once or (is_sentence and not same_block):
            break
    return count


def split_header_entry(lead: str, body: str) -> tuple[str, str]:
    """An entry with the lines that continue it, and whatever paragraphs follow."""
    entry, *rest = _BLANK_LINE.split(body, maxsplit=1)
    if len(entry) > MOST_VALUE_CHARACTERS:
        entry, *rest = body.split("\n", 1)
    return lead + entry, "".join(rest)


def add_preamble(segments: Segments, preamble: str, header: Sequence[str] = ()) -> None:
    """Above the first speaker, titles are left out with a warning and sentences are kept as unlabelled."""
    lines = [line.strip() for line in preamble.split("\n") if line.strip()]
    titles = next((index for index, line in enumerate(lines) if not is_title(line)), len(lines))
    titles = titles if titles <= MOST_HEADER_LINES else 0
    segments.warn_of([*header, *lines[:titles]], LEFT_OUT)
    if lines[titles:]:
        segments.add(None, " ".join(lines[titles:]))


def is_title(line: str) -> bool:
    if line[0] + line[-1] in ("[]", "()"):
        return True
    words = len(line.split(maxsplit=MOST_TITLE_WORDS))
    return words <= (1 if line[0].islower() else MOST_TITLE_WORDS) and not ends_sentence(line)


def _is_header_key(key: list[str], uses: int) -> bool:
    """`Date`, `Date of interview`, `Participant ID`; but not `Interview participant`, who may speak."""
    return uses <= 2 and key[-1] not in ROLES and not HEADER_KEYS.isdisjoint((key[0], key[-1]))


def _names_speaker(label: str, key: list[str], value: str, *, after_key: bool, same_block: bool) -> bool:
    """`Interviewer: Ana Ruiz, student`, or a key to initials such as `AR: Ana Ruiz`."""
    name, _, addition = value.partition(", ")
    if len(name.split()) < 2 or len(addition.split()) > 3 or ends_sentence(addition):
        name = value
    # A transcript in capitals, without punctuation, would look like nothing but names.
    if not is_personal_name(name) or (name.isupper() and name.count(" ") > 0 and not same_block):
        return False
    initials = "".join(word[0] for word in name.split())
    if len(initials) > 1 and (after_key or initials == label.replace(".", "")):
        return True
    return same_block or _is_role(key) or name.casefold() in ROLES


def _is_role(key: list[str]) -> bool:
    return not ROLES.isdisjoint(key)
