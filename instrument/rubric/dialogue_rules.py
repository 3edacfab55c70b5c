"""The rubric's `[dialogue]` tables: the numbers of the dialogue engine."""

from typing import Annotated

from instrument.rubric.base import Count, PositiveCount, Prose, Role, Share, Table, Weight, Word, Words


class Confidence(Table):
    base: Share
    words_share: Share
    full_words: PositiveCount
    hits_share: Share
    full_hits: PositiveCount
    short_words: Count
    short_cap: Share
    # Scores under this are flagged as resting on little.
    low: Annotated[Share, Role.PROSE]


class Signal(Table):
    """A hit that comes from turn structure."""

    name: Prose
    indicator: str
    weight: Weight
    note: Prose = ""


class FollowUp(Signal):
    shared_words: PositiveCount
    most_per_turn: PositiveCount | None = None
    stop_words: Words = ()
    suffixes: Words = ()
    shortest_stem: PositiveCount
    irregular: dict[Word, Word] = {}


class Reciprocation(Signal):
    within_turns: PositiveCount
    # What a turn's markers must earn for it to count, on either side.
    least_weight: Weight


class DialogueRules(Table):
    per_words: PositiveCount
    least_words: PositiveCount
    damping: Share
    #: Negative weights count in full and may leave a score under 0, as in a weighted dictionary.
    signed: bool = False
    confidence: Confidence
    follow_up: FollowUp | None = None
    reciprocation: Reciprocation | None = None

    @property
    def signals(self) -> tuple[Signal, ...]:
        return tuple(signal for signal in (self.follow_up, self.reciprocation) if signal)

    def is_thin(self, confidence: float) -> bool:
        """Whether the reader should look at the evidence before the score."""
        return confidence < self.confidence.low
