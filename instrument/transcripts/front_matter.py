"""What stands above the first turn: titles, and `Key: value` lines that look just like turns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile

from instrument.transcripts.labels import Head, ends_sentence, follows_sentence, is_name, opening

MOST_HEADER_LINES = 40
MOST_TITLE_WORDS = 15
LEFT_OUT = "Lines left out as a title, header or footer"
# Only for a label that is used once, at the top, where its value could as well be speech.
_KEY = re.compile(
    r"(?:^|\s)(?:title|date|location|setting|participants|topic|notes?|summary|abstract|consent|context)$",
    re.IGNORECASE,
)


def is_title(line: str) -> bool:
    if line[0] + line[-1] in ("[]", "()"):
        return True
    words = len(line.split(maxsplit=MOST_TITLE_WORDS))
    return words <= (1 if line[0].islower() else MOST_TITLE_WORDS) and not ends_sentence(line)


def count_header_lines(lines: Sequence[str], heads: Sequence[Head], uses: Counter[str]) -> int:
    """How many of the first lines are a header. Its keys come once each, but a speaker's label may be one."""
    if len(heads) < 2 or sum(map(bool, lines[: heads[0].line])) > 5:
        return 0
    regular = [head for head in heads[1:] if uses[head.label] > 1]
    punctuated = 2 * sum(follows_sentence(lines, head) for head in regular) >= len(regular) > 0
    count, seen = 0, set[str]()
    for head, following in pairwise(heads[:MOST_HEADER_LINES]):
        if head.label in seen or head.start is not None:
            break
        seen.add(head.label)
        block = list(takewhile(bool, lines[head.line : following.line]))
        value, once = opening(lines, head), uses[head.label] == 1
        joins = count > 0 and all(lines[count - 1 : head.line])
        is_said = _is_said(value) or ends_sentence(block[-1])
        if not once:
            is_entry = not is_said and _introduces(value, uses, joins or following.label == head.label)
        elif is_said:
            is_entry = joins and bool(regular) and not lines[following.line - 1]
        else:
            is_figure = len(heads) > 2 and bool(re.search(r"^\d|\d$", value))
            is_entry = punctuated or is_figure or (bool(regular) and (joins or is_name(value)))
        if is_entry or (once and _KEY.search(head.label)):
            count = head.line + len(block)
        elif is_said and not (once and joins):
            break
    return count


def _is_said(value: str) -> bool:
    return (
        ends_sentence(value) or value.endswith(("-", "–", "—", ",")) or value.count(" ") >= MOST_TITLE_WORDS
    )


def _introduces(value: str, uses: Counter[str], expected: bool) -> bool:
    """`Interviewer: Jo Oke, assistant` does, but `Ana: Hello Ben` and `A: GO ON` do not."""
    name = value.partition(", ")[0]
    is_full = " " in name and not name.isupper() and name.split()[-1] not in uses
    # Corpora set their punctuation apart, which makes `Alright , so` look like two words of a name.
    return is_name(name) and not re.search(r"\s[,.?!]", value) and (expected or is_full)
