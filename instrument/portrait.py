"""One conversation described: who spoke, who answered whom, and where each behaviour showed."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from instrument.conversation import Conversation
from instrument.evidence import ClearTurn, extract
from instrument.results import Result
from instrument.rubric.model import Rubric
from instrument.units import THIRDS

MOMENTS_EACH = 3
UNLABELLED = "Unlabelled"


@dataclass(frozen=True)
class Participant:
    """`followed` counts whom they spoke right after. `moments` are their strongest, each of another kind."""

    name: str
    turns: int
    words: int
    share: float | None
    longest_turn: int
    followed: Mapping[str, int]
    moments: tuple[ClearTurn, ...]


@dataclass(frozen=True)
class Mark:
    """A turn that shows a behaviour. `position` is the share of the words that came before its middle."""

    indicator: str
    speaker: str
    turn: int
    position: float


@dataclass(frozen=True)
class Third:
    turns: int
    words: int
    clear_turns: Mapping[str, int]


@dataclass(frozen=True)
class Portrait:
    """`evenness` is the entropy of the shares of words over its greatest: 1 when all spoke as much."""

    name: str
    turns: int
    words: int
    evenness: float | None
    participants: tuple[Participant, ...]
    timeline: tuple[Mark, ...]
    opening: Third
    closing: Third


@dataclass(frozen=True, eq=False, repr=False)
class Session(Result):
    """One conversation, or two. `validation` says how far the rubric was validated."""

    rubric: str
    indicators: tuple[str, ...]
    conversations: tuple[Portrait, ...]
    validation: str
    warnings: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<Session: {' and '.join(one.name for one in self.conversations)}, by {self.rubric}>"


def portrait(conversation: Conversation, rubric: Rubric) -> tuple[Portrait, tuple[str, ...]]:
    """With the warnings of scoring it. Words are counted as written, fillers too."""
    evidence = extract([conversation], rubric, segments=len(THIRDS))
    turns, clear = evidence.turns, evidence.clear_turns
    names, sizes = [turn.speaker or UNLABELLED for turn in turns], [_words(turn.text) for turn in turns]
    total, said, middle = sum(sizes), 0, {}
    for turn, size in zip(turns, sizes, strict=True):
        middle[turn.turn], said = (said + size / 2) / max(total, 1), said + size
    follows = Counter(pair for pair in pairwise(names) if pair[0] != pair[1])
    participants = []
    for name in dict.fromkeys(names):
        own = [size for speaker, size in zip(names, sizes, strict=True) if speaker == name]
        followed = {first: count for (first, second), count in follows.items() if second == name}
        moments = _strongest([turn for turn in clear if (turn.speaker or UNLABELLED) == name])
        share = sum(own) / total if total else None
        participants.append(Participant(name, len(own), sum(own), share, max(own), followed, moments))
    entropy = -sum(one.share * math.log(one.share) for one in participants if one.share)
    part = {unit.unit_id: unit.segment for unit in evidence.scores.units}

    def third(segment: str) -> Third:
        inside = [size for turn, size in zip(turns, sizes, strict=True) if part.get(turn.unit_id) == segment]
        counts = Counter(turn.indicator for turn in clear if part[turn.unit_id] == segment)
        return Third(len(inside), sum(inside), {name: counts[name] for name in rubric.indicators})

    found = Portrait(
        name=conversation.id,
        turns=len(turns),
        words=total,
        evenness=entropy / math.log(len(participants)) if len(participants) > 1 and total else None,
        participants=tuple(sorted(participants, key=lambda one: -one.words)),
        timeline=tuple(Mark(t.indicator, t.speaker or UNLABELLED, t.turn, middle[t.turn]) for t in clear),
        opening=third(THIRDS[0]),
        closing=third(THIRDS[-1]),
    )
    return found, evidence.warnings


def _words(text: str) -> int:
    return sum(any(map(str.isalnum, word)) for word in text.split())


def _strongest(turns: Sequence[ClearTurn]) -> tuple[ClearTurn, ...]:
    chosen: list[ClearTurn] = []
    for turn in sorted(turns, key=lambda turn: -turn.points):
        is_new = all(turn.indicator != other.indicator and turn.turn != other.turn for other in chosen)
        chosen += [turn] * (is_new and len(chosen) < MOMENTS_EACH)
    return tuple(sorted(chosen, key=lambda turn: turn.turn))
