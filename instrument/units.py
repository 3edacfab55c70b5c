"""What gets a score, and which turns belong to it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from instrument.conversation import Conversation

THIRDS = ("opening", "middle", "closing")
NO_UNIT = -1
UnitKind = Literal["speaker", "turn"]


class Unit(NamedTuple):
    """What gets a score: a speaker in a conversation (or in a segment of one), a turn, or a text.

    Only a unit that is a single turn has a `turn`.
    """

    unit_id: str
    group_id: str
    conversation: str | None
    speaker: str | None
    segment: str | None
    turn: int | None = None


#: How tables name units that are no turns.
UNIT_COLUMNS = Unit._fields[:-1]


def are_turns(units: Sequence[Unit]) -> bool:
    """Turns are never scored or coded together with other units."""
    return bool(units) and units[0].turn is not None


def unit_noun(units: Sequence[Unit]) -> Literal["speaker", "turn", "text"]:
    """What kind these units are. Cuts that were fitted on one kind say little of another."""
    return "turn" if are_turns(units) else "speaker" if units and units[0].conversation else "text"


def unit_columns(units: Sequence[Unit]) -> tuple[str, ...]:
    """Only a table of turns has a `turn` column."""
    return Unit._fields if are_turns(units) else UNIT_COLUMNS


def turn_unit_id(conversation: str, turn: int) -> str:
    return f"{conversation}#{turn}"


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


def segments_of(conversation: Conversation, count: int) -> Sequence[str | None]:
    """Each turn's segment, cut at the turn boundaries nearest to equal shares of the words.

    Words are counted as written, so that the cuts are the same for every rubric and for coders.
    """
    if count == 1 or conversation.is_text or conversation.segment:
        return [conversation.segment] * len(conversation.texts)
    before = np.cumsum([0, *(len(text.split()) for text in conversation.texts)])
    # Whole numbers, so that a tie is exact and goes to the earlier boundary.
    cuts = [np.abs(before * count - before[-1] * part).argmin() for part in range(1, count)]
    names = segment_names(count)
    return [names[part] for part in np.searchsorted(cuts, np.arange(len(before) - 1), side="right")]


def divide(conversation: Conversation, segments: int) -> tuple[list[Unit], list[int]]:
    """The units in order of their first turns, and each turn's position among them, or NO_UNIT."""
    name, group = conversation.id, conversation.group_id
    numbers: Sequence[int | None] = conversation.turn_numbers or [None] * len(conversation.texts)
    if conversation.is_text:
        part = conversation.segment
        return [Unit(text_unit_id(name, part), group, None, None, part, numbers[0])], [0]
    keys = list(zip(conversation.speakers, segments_of(conversation, segments), numbers, strict=True))
    positions, units = dict.fromkeys(keys, NO_UNIT), list[Unit]()
    for speaker, segment, turn in positions:
        if speaker not in conversation.left_out:
            positions[speaker, segment, turn] = len(units)
            unit_id = unit_id_of(name, speaker, segment) if turn is None else turn_unit_id(name, turn)
            units.append(Unit(unit_id, group, name, speaker, segment, turn))
    return units, list(map(positions.__getitem__, keys))


def units_of(conversation: Conversation, segments: int) -> list[Unit]:
    return divide(conversation, segments)[0]


def turn_unit_ids(conversation: Conversation, segments: int) -> list[str]:
    """The id of each turn's unit, as if no speaker were left out."""
    units, positions = divide(replace(conversation, left_out=frozenset()), segments)
    return [units[position].unit_id for position in positions]
