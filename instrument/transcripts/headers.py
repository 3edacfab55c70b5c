"""Titles and header lines, which stand above the speech and can look just like it."""

import re
from collections import Counter
from collections.abc import Sequence

from instrument.transcripts.labels import HEADER_KEYS, ROLES, ends_sentence, is_personal_name, is_role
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
        same_block = count > 0 and not any(map(_BLANK_LINE.search, bodies[count - 1 : index]))
        ends_block = same_block and bool(_BLANK_LINE.search(body)) and index + 1 < len(labels)
        once, is_sentence = uses[label] == 1, ends_sentence(value)
        runs_on = not same_block and ends_sentence(_BLANK_LINE.split(body, maxsplit=1)[0].partition("\n")[2])
        # Once the header has said who `Interviewer` is, a lone word of theirs below it is speech.
        speaks = not same_block and label in labels[:count] and " " not in value and is_role(label)
        if len(value) > MOST_VALUE_CHARACTERS or speaks:
            break
        if (
            (uses[label] <= 2 and _is_header_key(label, is_sentence))
            or (not runs_on and _names_speaker(label, value, after_key=count > 0, same_block=same_block))
            or (once and count > 0 and speakers_recur and (ends_block or (value and not is_sentence)))
            or (ends_block and not is_sentence and (once or is_role(label)) and len(value.split()) <= 4)
        ):
            count = index + 1
        elif (is_sentence and not (once and same_block)) or not (
            once or _may_describe(labels, bodies, index)
        ):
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


def _is_header_key(label: str, has_sentence: bool) -> bool:
    """`Date`, `Date of interview`, `Participant ID`; but not a `Project Manager` who says something."""
    key = re.findall(r"[^\W\d]+", label.casefold()) or [""]
    if key[-1] in HEADER_KEYS:
        return True
    is_phrase = "of" in key or "by" in key
    return key[0] in HEADER_KEYS and (is_phrase or not (has_sentence or key[-1] in ROLES or label.istitle()))


def _may_describe(labels: Sequence[str], bodies: Sequence[str], index: int) -> bool:
    """`Participant: female, 54` is part of the header if a header line follows it."""
    is_first_use = labels[index] not in labels[:index]
    return is_first_use and is_role(labels[index]) and "\n" not in bodies[index] and len(bodies[index]) < 60


def _names_speaker(label: str, value: str, *, after_key: bool, same_block: bool) -> bool:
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
    return same_block or is_role(label) or name.casefold() in ROLES
