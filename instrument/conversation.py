"""What the engines read: conversations, as columns of turns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True, slots=True)
class Turn:
    """One speaker's stretch of speech. Times are in seconds."""

    speaker: str | None
    text: str
    start: float | None = None
    end: float | None = None


@dataclass(frozen=True, slots=True)
class Conversation:
    """Turns, held as columns because corpora have millions of them.

    Speakers in `left_out` get no score, but their turns stay, since others answer them.
    `segment` is set where the source has already divided a session, and this is one part of it.
    `turn_numbers` is set where each turn is a unit of its own. Neighbours can then share a speaker.
    """

    id: str
    group_id: str
    speakers: Sequence[str | None]
    texts: Sequence[str]
    starts: Sequence[float | None] | None = None
    ends: Sequence[float | None] | None = None
    left_out: frozenset[str] = frozenset()
    is_text: bool = False
    segment: str | None = None
    turn_numbers: Sequence[int] | None = None

    @classmethod
    def of_text(cls, unit_id: str, text: str, group_id: str | None = None) -> Self:
        """A text that stands alone: one unit, kept exactly as given."""
        return cls(unit_id, group_id or unit_id, (None,), (text,), is_text=True)

    @property
    def numbers(self) -> Sequence[int]:
        """What each turn is called in tables and pages."""
        return self.turn_numbers or range(len(self.texts))

    @property
    def turns(self) -> tuple[Turn, ...]:
        untimed = [None] * len(self.texts)
        return tuple(map(Turn, self.speakers, self.texts, self.starts or untimed, self.ends or untimed))
