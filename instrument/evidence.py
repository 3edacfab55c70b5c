"""Evidence in its setting: the turns that show a behaviour, and each hit with its rule and sentence."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from instrument.conversation import Conversation
from instrument.results import UNEXPORTED, Frame, Result, frame
from instrument.rubric.model import Rubric
from instrument.scores import Evidence, Scores
from instrument.scoring import score_conversations
from instrument.units import turn_unit_ids

#: Speech without punctuation has no sentences, so a hit is shown with this much on either side.
CONTEXT_CHARACTERS = 200
#: Lighter matches are so common that they would hide those that matter.
FAINT_WEIGHT = 0.2
COLUMNS = (
    *("unit_id", "conversation", "speaker", "turn", "time", "status", "indicator", "marker", "weight"),
    *("start", "end", "text", "sentence", "rule", "rubric"),
)
_SENTENCE_GAP = re.compile(r"[.!?][\"”’')\]]{0,3}\s+")


@dataclass(frozen=True, slots=True)
class _InTurn:
    unit_id: str
    conversation: str | None
    speaker: str | None
    turn: int
    time: float | None


@dataclass(frozen=True, slots=True)
class Hit(_InTurn):
    """`turn` counts from 0, `time` is when it starts in seconds, and offsets count code points in it."""

    indicator: str
    marker: str
    rule: str
    weight: float
    start: int
    end: int
    text: str
    sentence: str
    skipped: str | None


@dataclass(frozen=True, slots=True)
class MarkedTurn(_InTurn):
    text: str
    scored: bool = field(metadata=UNEXPORTED)
    hits: tuple[Hit, ...] = field(metadata=UNEXPORTED)


@dataclass(frozen=True, slots=True)
class ClearTurn(_InTurn):
    """A turn that shows a behaviour. `after` is what the other speaker had last said."""

    indicator: str
    points: float
    text: str
    after: str
    #: What earned or lost its points, the heaviest first.
    hits: tuple[Hit, ...]


@dataclass(frozen=True, eq=False, repr=False)
class ExtractedEvidence(Result):
    """`clear_turns` come strongest first within each indicator. `hits` is all that counts towards the scores,
    however faint. `skipped` ones say why they do not count, and in `silent_turns` nothing matched.
    """

    rubric: str
    indicators: tuple[str, ...]
    clear_turns: tuple[ClearTurn, ...]
    hits: tuple[Hit, ...]
    skipped: tuple[Hit, ...]
    silent_turns: tuple[MarkedTurn, ...]
    caveats: tuple[str, ...]
    warnings: tuple[str, ...]
    turns: tuple[MarkedTurn, ...] = field(metadata=UNEXPORTED)
    scores: Scores = field(metadata=UNEXPORTED)
    source_rubric: Rubric = field(metadata=UNEXPORTED)

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """A row per hit and per silent turn, in the order of the text, as `COLUMNS` names them."""
        for turn in (turn for turn in self.turns if turn.scored):
            place = turn.unit_id, turn.conversation, turn.speaker, turn.turn, turn.time
            for hit in turn.hits:
                rule = hit.skipped or "counted", hit.indicator, hit.marker, hit.weight
                yield (*place, *rule, hit.start, hit.end, hit.text, hit.sentence, hit.rule, self.rubric)
            if not turn.hits:
                yield (*place, "no match", *[None] * 6, turn.text, None, self.rubric)

    def to_frame(self) -> Frame:
        return frame(self.rows(), COLUMNS)

    def __repr__(self) -> str:
        return f"<Evidence: {len(self.hits):,} hits and {len(self.skipped):,} skipped, by {self.rubric}>"


def extract(
    conversations: Sequence[Conversation],
    rubric: Rubric,
    *,
    indicators: Collection[str] = (),
    segments: int = 1,
    warnings: Sequence[str] = (),
) -> ExtractedEvidence:
    """Without `indicators`, all of them."""
    wanted = rubric.chosen_indicators(indicators)
    scores = score_conversations(conversations, rubric, segments=segments, evidence=True)
    by_turn: dict[tuple[str, int], list[Evidence]] = defaultdict(list)
    for unit, own in zip(scores.units, scores.evidence or (), strict=True):
        for evidence in own:
            if evidence.indicator in wanted:
                by_turn[unit.unit_id, evidence.turn].append(evidence)
    notes = rule_notes(rubric)
    marked = [list(_marked_turns(c, segments, by_turn, notes)) for c in conversations]
    turns = tuple(chain.from_iterable(marked))
    clear = (turn for own in marked for turn in _clear_turns(own, rubric, wanted))
    return ExtractedEvidence(
        rubric=rubric.signature,
        indicators=wanted,
        clear_turns=tuple(sorted(clear, key=lambda turn: (wanted.index(turn.indicator), -turn.points))),
        hits=tuple(hit for turn in turns for hit in turn.hits if not hit.skipped),
        skipped=tuple(hit for turn in turns for hit in turn.hits if hit.skipped),
        silent_turns=tuple(turn for turn in turns if turn.scored and not turn.hits),
        caveats=rubric.caveats,
        warnings=(*warnings, *scores.warnings),
        turns=turns,
        scores=scores,
        source_rubric=rubric,
    )


def least_clear_points(rubric: Rubric, indicator: str) -> float | None:
    """What a turn needs under a scorecard. Without one, it needs a match that is not faint."""
    own = rubric.indicators[indicator]
    if not (own.scorecard and rubric.dialogue):
        return None
    return own.turn_cuts[0] if own.turn_cuts else own.scorecard.clear


def _clear_turns(turns: Sequence[MarkedTurn], rubric: Rubric, names: Sequence[str]) -> Iterator[ClearTurn]:
    least, cards = {name: least_clear_points(rubric, name) for name in names}, rubric.scorecards
    after = ""
    for turn, before in zip(turns, [None, *turns], strict=False):
        after = before.text if before and before.speaker != turn.speaker else after
        for name in dict.fromkeys(hit.indicator for hit in turn.hits):
            own = (hit for hit in turn.hits if hit.indicator == name and not hit.skipped)
            hits = tuple(sorted(own, key=lambda hit: -hit.weight))
            points = round(sum(hit.weight for hit in hits) + (cards[name].base if name in cards else 0), 4)
            if (needed := least[name]) is None:
                is_clear = bool(hits) and points > 0 and hits[0].weight >= FAINT_WEIGHT
            else:
                is_clear = points >= needed
            if is_clear:
                place = turn.unit_id, turn.conversation, turn.speaker, turn.turn, turn.time
                yield ClearTurn(*place, name, points, turn.text, after, hits)


def rule_notes(rubric: Rubric) -> dict[tuple[str, str], str]:
    """What each marker, signal and row of a scorecard means, by indicator and name."""
    notes = {(indicator, marker.name): marker.note for indicator, marker in rubric.markers}
    notes |= {
        (name, row): note for name, card in rubric.scorecards.items() for row, note in card.notes().items()
    }
    if rubric.stress:
        notes |= {
            (name, "emphasis"): "Repeated exclamation marks or a run of capitals."
            for name in rubric.indicators
        }
    return notes | {(signal.indicator, signal.name): signal.note for signal in rubric.signals}


class Sentences:
    """Finds the sentence around a stretch of one text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts = [0, *(gap.end() for gap in _SENTENCE_GAP.finditer(text)), len(text)]

    def around(self, start: int, end: int) -> str:
        first = self._starts[bisect_right(self._starts, start) - 1]
        last = self._starts[bisect_left(self._starts, end)]
        before = self._text[max(first, start - CONTEXT_CHARACTERS) : start]
        after = self._text[end : min(last, end + CONTEXT_CHARACTERS)]
        if start - first > CONTEXT_CHARACTERS:
            before = "… " + before.partition(" ")[2]
        if last - end > CONTEXT_CHARACTERS:
            after = after.rpartition(" ")[0] + " …"
        return (before + self._text[start:end] + after).strip()


def _marked_turns(
    conversation: Conversation,
    segments: int,
    by_turn: dict[tuple[str, int], list[Evidence]],
    notes: dict[tuple[str, str], str],
) -> Iterator[MarkedTurn]:
    name = None if conversation.is_text else conversation.id
    unit_ids = turn_unit_ids(conversation, segments)
    for number, unit_id, turn in zip(conversation.numbers, unit_ids, conversation.turns, strict=True):
        place, sentences = (unit_id, name, turn.speaker, number, turn.start), Sentences(turn.text)
        hits = tuple(
            Hit(
                *place,
                indicator=evidence.indicator,
                marker=evidence.marker,
                rule=notes.get((evidence.indicator, evidence.marker), ""),
                weight=evidence.weight,
                start=evidence.start,
                end=evidence.end,
                text=evidence.text,
                sentence=sentences.around(evidence.start, evidence.end),
                skipped=evidence.skipped,
            )
            for evidence in by_turn.get((unit_id, number), ())
        )
        yield MarkedTurn(*place, turn.text, turn.speaker not in conversation.left_out, hits)
