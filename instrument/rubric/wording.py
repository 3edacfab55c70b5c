"""What the scanner looks for: markers, and the `[language]` tables that say how text becomes words."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from instrument.rubric.base import (
    Count,
    Origin,
    Phrases,
    PositiveCount,
    Prose,
    Role,
    Table,
    Weight,
    Word,
    Words,
)

#: What repeats may add to an expression. A pattern sees 80 words, so no sound one comes near.
MOST_GROWTH = 20_000
_ATOM = r"\\[pPN]\{[^}]*\}|\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]\\])*\]|."
_REPEAT = r"(?P<plus>\+)|\{\s*(?P<least>\d[\d\s]{0,30})(?P<more>,[\d\s]*)?\}"
_SPACING = r"\s|\(\?#[^)]*\)"
_VERBOSE = re.compile(r"\(\?\w*x")


def _checked_expression(expression: str) -> str:
    import regex

    if _written_out_length(expression) > MOST_GROWTH + 4 * len(expression):
        raise ValueError(
            f"{expression!r:.80} runs away: its repeats multiply to more than {MOST_GROWTH:,} characters. "
            "Lower their counts, or remove repeats within repeats"
        )
    try:
        regex.compile(expression)
    except (regex.error, RecursionError, OverflowError, MemoryError) as error:
        raise ValueError(f"{expression!r} is no regular expression ({error}); correct it") from None
    return expression


def _written_out_length(expression: str) -> int:
    """The `regex` library compiles a copy for each repeat that must match, and has no limit of its own."""
    spacing = _SPACING + (r"|#[^\n]*" if _VERBOSE.search(expression) else "")
    open_groups, last = [0], 0
    for token in re.finditer(rf"(?P<spacing>{spacing})|{_REPEAT}|{_ATOM}", expression, re.DOTALL):
        if token["spacing"]:
            continue
        if token["plus"] or token["least"]:
            copies = 2 if token["plus"] else int("".join(token["least"].split())) + bool(token["more"])
            open_groups[-1] += last * max(copies - 1, 0)
            last *= max(copies, 1)
        elif token[0] == "(":
            open_groups.append(0)
        else:
            last = open_groups.pop() if token[0] == ")" and len(open_groups) > 1 else len(token[0])
            open_groups[-1] += last
    return sum(open_groups)


class Wording(Table):
    """Phrases, less any match that lies inside one of the `unless` phrases."""

    phrases: Phrases = ()
    unless: Phrases = ()


class Pattern(Table):
    """A regular expression over a sentence's plain words, tried only where an anchor phrase occurs.

    With `to_pause`, the words stop at the first comma or hesitation after the anchor, so `$` matches there.
    """

    regex: Annotated[str, AfterValidator(_checked_expression)]
    anchors: Phrases = ()
    to_pause: bool = False


class Marker(Table):
    """Wordings that share a name and a weight. With a negative weight, it is a counter-marker."""

    name: Annotated[Prose, Field(min_length=1)]
    weight: Weight
    note: Prose = ""
    origin: Origin = "authored"
    category: str | None = None
    phrases: Phrases = ()
    patterns: Annotated[tuple[Pattern, ...], Role.UNORDERED] = ()
    #: A dictionary's entries, in which `*` ends a stem. `not_words` take their words from wider entries.
    words: Annotated[tuple[str, ...], Role.UNORDERED] = ()
    not_words: Annotated[tuple[str, ...], Role.UNORDERED] = ()
    unless: Phrases = ()
    then: Phrases = ()
    within: Count = 0
    only_in: Literal["question", "statement"] | None = None
    to_sentence_end: bool = False
    counts_when: Annotated[tuple[Literal["quoted", "negated", "reported"], ...], Role.UNORDERED] = ()
    most_per_turn: PositiveCount | None = None

    @property
    def is_any_question(self) -> bool:
        return self.only_in == "question" and not (self.phrases or self.patterns or self.words)

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        if not (self.phrases or self.patterns or self.words or self.is_any_question):
            raise ValueError("it can match nothing; give it `phrases`, `patterns` or `words`")
        if self.within and not self.then:
            raise ValueError("`within` is the distance to a `then` phrase; add `then` or remove `within`")
        return self


class Stutters(Table):
    """A stretch of up to `longest` words, said again up to `most_repeats` times, is read once."""

    longest: PositiveCount = Field(le=10)
    most_repeats: PositiveCount
    # "I hear you, you're worried": these can end one clause and start the next.
    echoes: Words = ()


class Context(Table):
    """What makes a match someone else's words, or not meant."""

    negators: Wording = Wording()
    reporters: Wording = Wording()
    clause_starts: Wording = Wording()
    # A comma beside a filler ends a clause only before a subject, and never after a carrier ("say, um, you").
    subjects: Words = ()
    carriers: Words = ()
    # How many words a negator or reporter reaches in a turn without punctuation.
    unpunctuated_reach: Count
    # An apostrophe before these ('em, 'til) opens no quotation.
    elisions: Words = ()


class Uptake(Table):
    """How a scorecard hears a turn take up the one before: by the stems of all but the stop words."""

    # Only so many words at the end of the other's turn can be taken up.
    heard_words: PositiveCount
    first_person: Words
    second_person: Words
    stop_words: Words
    suffixes: Words = ()
    shortest_stem: PositiveCount
    irregular: dict[Word, Word] = {}


class Language(Table):
    spellings: dict[Word, Word] = {}
    endings: dict[Word, Word] = {}
    fillers: Words = ()
    asides: Words = ()
    bracketed_marks: bool = False
    parenthesised_marks: Words = ()
    lead_ins: Words = ()
    # No clause ends in these ("my, dad"), so a comma after one is a hesitation.
    unfinished: Words = ()
    questions: Wording = Wording()
    # How far a question or `to_sentence_end` runs when no full stop comes; 0 is no limit.
    longest_sentence: Count = 0
    stutters: Stutters | None = None
    context: Context | None = None
    uptake: Uptake | None = None
