"""Families of wording: what the scanner looks for."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from instrument.rubric.base import Count, Origin, Phrases, PositiveCount, Prose, Role, Table, Weight
from instrument.rubric.expressions import checked_expression


class Wording(Table):
    """Phrases, less any match that lies inside one of the `unless` phrases."""

    phrases: Phrases = ()
    unless: Phrases = ()


class Pattern(Table):
    """A regular expression over a sentence's plain words, tried only where an anchor phrase occurs."""

    regex: Annotated[str, AfterValidator(checked_expression)]
    anchors: Phrases = ()


class Marker(Table):
    """Wordings that share a name and a weight. With a negative weight, it is a counter-marker."""

    name: Annotated[Prose, Field(min_length=1)]
    weight: Weight
    note: Prose = ""
    origin: Origin = "authored"
    category: str | None = None
    phrases: Phrases = ()
    patterns: Annotated[tuple[Pattern, ...], Role.UNORDERED] = ()
    unless: Phrases = ()
    then: Phrases = ()
    within: Count = 0
    only_in: Literal["question", "statement"] | None = None
    to_sentence_end: bool = False
    counts_when: Annotated[tuple[Literal["quoted", "negated", "reported"], ...], Role.UNORDERED] = ()
    most_per_turn: PositiveCount | None = None

    @property
    def is_any_question(self) -> bool:
        return self.only_in == "question" and not self.phrases and not self.patterns

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        if not (self.phrases or self.patterns or self.is_any_question):
            raise ValueError("it can match nothing; give it `phrases` or `patterns`")
        if self.within and not self.then:
            raise ValueError("`within` is the distance to a `then` phrase; add `then` or remove `within`")
        return self
