"""What the engines read: conversations, and the units that they score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

THIRDS = ("opening", "middle", "closing")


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

    @classmethod
    def of_text(cls, unit_id: str, text: str, group_id: str | None = None) -> Self:
        """A text that stands alone: one unit, kept exactly as given."""
        return cls(unit_id, group_id or unit_id, (None,), (text,), is_text=True)

    @property
    def turns(self) -> tuple[Turn, ...]:
        untimed = [None] * len(self.texts)
        return tuple(map(Turn, self.speakers, self.texts, self.starts or untimed, self.ends or untimed))


class Unit(NamedTuple):
    """What gets a score: a speaker in a conversation (or in a segment of one), or a text."""

    unit_id: str
    group_id: str
    conversation: str | None
    speaker: str | None
    segment: str | None


def unit_id_of(conversation: str, speaker: str | None, segment: str | None = None) -> str:
    """`w01/Ana` or `w01/Ana/closing`. Unlabelled speech has an empty speaker."""
    parts = [conversation, speaker or "", *([segment] if segment else [])]
    # A slash in a name is escaped, so that two units never share an id.
    return "/".join(part.replace("\\", "\\\\").replace("/", "\\/") for part in parts)


def text_unit_id(text_id: str, segment: str | None = None) -> str:
    """A text keeps the id that it was given."""
    return f"{text_id}/{segment}" if segment else text_id


def segment_names(count: int) -> tuple[str, ...]:
    """Thirds have names; other divisions are numbered from 1."""
    return THIRDS if count == len(THIRDS) else tuple(str(number + 1) for number in range(count))
