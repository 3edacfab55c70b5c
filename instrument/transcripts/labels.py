"""Which of the labels that open a file's lines are speakers. The file decides, not what anyone is called."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

MOST_LABEL_WORDS = 7
#: A line may have been wrapped by an editor if it is about this long, and nearly as long as any.
WRAPPED_WIDTH, MOST_WRAPPED_WIDTH, WRAPPED_SLACK = 40, 132, 25
_QUALIFIER = re.compile(r"\((?:[^()]|\([^()]*\))*\)|\[[^\[\]]*\]|\|.*| [-–] .*")
# Punctuation, a full stop after more than an abbreviation, or a date.
_NO_LABEL = re.compile(r"[!;:“”\[\]()…{}=•]|\w\?|^\s*[^\w\s+@#?]|(?:[a-z]{4}|\b[a-z]{2,})\. |\d, \d{4}|\d/\d")
_CLAUSE = re.compile(r"\b(?:i|we|you|he|she|it|they|this|that|is|was|are|were|said|says)\b", re.IGNORECASE)


class Head(NamedTuple):
    """A line that may open a turn. `rest` is what it holds besides the label and the times."""

    line: int
    label: str
    rest: str
    start: float | None = None
    end: float | None = None


@lru_cache(maxsize=4096)
def is_label(text: str) -> bool:
    """Whether anyone could be called this: `Ana`, `kitchen laptop`, `Member of the public`."""
    core = _QUALIFIER.sub(" ", text)
    return 0 < len(core.split()) <= MOST_LABEL_WORDS and not _NO_LABEL.search(core)


@lru_cache(maxsize=4096)
def is_name(text: str) -> bool:
    """Whether it is written as names are: `P07`, `DR. OKE`, `José de la Cruz`, `iPad`, `李明`."""
    words = _QUALIFIER.sub(" ", text).split()
    small = [word for word in words if word.islower() and not any(map(str.isdigit, word))]
    are_particles = all(len(word) < 4 and word not in (words[0], words[-1]) for word in small)
    return is_label(text) and are_particles and not (small and _is_clause(text))


def ends_sentence(text: str) -> bool:
    return text.rstrip().rstrip("\"'”’").endswith((".", "?", "!", "…", "。", "？", "！"))


def follows_sentence(lines: Sequence[str], head: Head) -> bool:
    return ends_sentence(lines[head.line - 1] or lines[head.line - 2])


def opening(lines: Sequence[str], head: Head) -> str:
    """The first line of what is said under a head."""
    return head.rest or next(filter(None, lines[head.line + 1 : head.line + 4]), "")


def find_speakers(lines: Sequence[str], heads: Sequence[Head], *, own_lines: bool) -> set[str]:
    """A label that recurs is a speaker. One that does not must open its line as the file's turns do.

    With `own_lines`, a head has a line to itself.
    """
    uses = Counter(head.label for head in heads)
    names = {label for label, count in uses.items() if count > 1 and is_name(label)}
    if len(names) == len(uses):
        return names
    style, spellings = (
        _Style(lines, heads, names or {label for label in uses if uses[label] > 1}, own_lines),
        {name.casefold() for name in names},
    )
    fresh = [head for head in heads if head.label not in names and not style.may_run_on(head)]
    uses = Counter(head.label for head in fresh)
    return names | {
        head.label
        for head in fresh
        if head.label.casefold() in spellings or style.opens_turn(head, uses[head.label])
    }


class _Style:
    """How a file sets its turns apart, which tells a new turn from speech that looks like one."""

    def __init__(self, lines: Sequence[str], heads: Sequence[Head], usual: set[str], own_lines: bool) -> None:
        self.lines, self.first, self.own_lines = lines, heads[0].line, own_lines
        regular = [head for head in heads if head.label in usual]
        models = regular or [head for head in heads if is_name(head.label)] or heads
        self.timed = 2 * sum(head.start is not None for head in models) > len(models)
        later = [head for head in models if head.line > self.first]
        self.blank_between = 2 * sum(not lines[head.line - 1] for head in later) > len(later)
        taken = {head.line for head in heads} | {head.line + 1 for head in heads if not head.rest}
        self.paragraphs = [
            line for at, line in enumerate(lines) if line and at > self.first and at not in taken
        ]
        said = (
            [opening(lines, head) for head in regular]
            or self.paragraphs
            or [opening(lines, h) for h in heads]
        )
        # Where turns begin with a capital, a small letter shows a sentence going on.
        is_prose = bool(self.paragraphs or (self.blank_between and regular))
        self.capitalised = len(heads) == 1 or (is_prose and 4 * sum(map(_begins_small, said)) <= len(said))
        self.is_strict = self.capitalised and (
            bool(self.paragraphs) or not regular or not any(map(_begins_small, said))
        )
        may_wrap = regular and (self.paragraphs or 3 * sum(map(ends_sentence, said)) > 2 * len(said))
        least = max(WRAPPED_WIDTH, max(map(len, lines)) - WRAPPED_SLACK)
        self.full_widths = range(least, MOST_WRAPPED_WIDTH + 1) if may_wrap else ()

    def may_run_on(self, head: Head) -> bool:
        """Whether a line is likelier to continue the one above than to open a turn."""
        above = self.lines[head.line - 1] if head.line > self.first else ""
        if not above or self.own_lines:
            return bool(above) and self.blank_between
        if self.timed:
            return head.start is None
        if ends_sentence(above) or above.endswith(("]", ")", "-", "—", "–")):
            return self.blank_between and bool(self.paragraphs) and len(above) in self.full_widths
        return self.blank_between or len(above) in self.full_widths

    def opens_turn(self, head: Head, uses: int) -> bool:
        """`Nurse: Tea?` does, but `Leeds: never again` and `She said: Go` do not, unless they recur."""
        label, said = head.label, opening(self.lines, head)
        # Two paragraphs of speech may begin alike by chance.
        if uses > 2 or (uses == 2 and not (self.paragraphs and (_is_clause(label) or _begins_small(said)))):
            return True
        if self.timed and (self.own_lines or is_name(label)):
            return head.start is not None and (is_name(label) or not _is_clause(label))
        if self.own_lines:
            is_set_apart = self.blank_between and any(self.lines[head.line + 1 : head.line + 2])
            return is_name(label) or (is_set_apart and not _is_clause(label) and not _begins_small(said))
        if is_name(label):
            could_open_sentence = "," in label or (label.isalpha() and label.istitle())
            return not (could_open_sentence and self.is_strict and _begins_small(said))
        # `I` has a capital in the middle of a sentence too.
        goes_on = _begins_small(said) or (re.match(r"I\b", said) and (self.paragraphs or label.islower()))
        return not (_is_clause(label) or (self.capitalised and goes_on))


def _begins_small(text: str) -> bool:
    return (text.partition("] ")[2] if text[:1] == "[" else text)[:1].islower()


def _is_clause(label: str) -> bool:
    return " " in label and bool(_CLAUSE.search(_QUALIFIER.sub(" ", label)))
