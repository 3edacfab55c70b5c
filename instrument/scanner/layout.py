"""Which unit each turn of a batch belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from instrument.conversation import Conversation, Unit, text_unit_id, unit_id_of
from instrument.scanner.spans import Ints
from instrument.segments import segments_of

NO_UNIT = NO_SPEAKER = -1


@dataclass(frozen=True, eq=False)
class Layout:
    """Each array has an entry per turn. Speakers are numbered within their conversation."""

    units: tuple[Unit, ...]
    unit: Ints
    speaker: Ints
    conversation: Ints
    number: Ints  # within its conversation

    @classmethod
    def of(cls, conversations: Sequence[Conversation], segments: int) -> Self:
        units: list[Unit] = []
        unit: list[int] = []
        speaker: list[int] = []
        for conversation in conversations:
            if conversation.is_text:
                unit.append(len(units))
                speaker.append(NO_SPEAKER)
                text_id = text_unit_id(conversation.id, conversation.segment)
                units.append(Unit(text_id, conversation.group_id, None, None, conversation.segment))
                continue
            keys = list(zip(conversation.speakers, segments_of(conversation, segments), strict=True))
            speakers = {name: n for n, name in enumerate(dict.fromkeys(conversation.speakers))} | {
                None: NO_SPEAKER
            }
            numbers = dict.fromkeys(keys, NO_UNIT)
            for name, segment in numbers:
                if name not in conversation.left_out:
                    numbers[name, segment] = len(units)
                    unit_id = unit_id_of(conversation.id, name, segment)
                    units.append(Unit(unit_id, conversation.group_id, conversation.id, name, segment))
            unit += map(numbers.__getitem__, keys)
            speaker += map(speakers.__getitem__, conversation.speakers)
        lengths = np.array([len(conversation.texts) for conversation in conversations], dtype=np.intp)
        owner = np.repeat(np.arange(len(lengths)), lengths)
        number = np.arange(len(owner)) - (np.cumsum(lengths) - lengths)[owner]
        return cls(
            tuple(units), np.array(unit, dtype=np.intp), np.array(speaker, dtype=np.intp), owner, number
        )
