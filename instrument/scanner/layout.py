"""Which unit each turn of a batch belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from instrument.conversation import Conversation
from instrument.scanner.spans import Ints, starts_run
from instrument.units import NO_UNIT, Unit, divide

NO_SPEAKER = -1


@dataclass(frozen=True, eq=False)
class Layout:
    """Each array has an entry per turn. Speakers are numbered within their conversation."""

    units: tuple[Unit, ...]
    unit: Ints
    speaker: Ints
    conversation: Ints
    number: Ints  # within its conversation
    #: A stretch is all that one speaker says before another speaks: one turn, or several rows of a table.
    stretch: Ints
    #: The first turn of each stretch, and then the number of turns.
    stretch_start: Ints

    @classmethod
    def of(cls, conversations: Sequence[Conversation], segments: int) -> Self:
        units: list[Unit] = []
        unit: list[int] = []
        speaker: list[int] = []
        for conversation in conversations:
            own, positions = divide(conversation, segments)
            unit += [NO_UNIT if at == NO_UNIT else at + len(units) for at in positions]
            units += own
            numbers = {name: n for n, name in enumerate(dict.fromkeys(conversation.speakers))}
            speaker += map((numbers | {None: NO_SPEAKER}).__getitem__, conversation.speakers)
        lengths = np.array([len(conversation.texts) for conversation in conversations], dtype=np.intp)
        owner = np.repeat(np.arange(len(lengths)), lengths)
        number = np.fromiter(chain.from_iterable(c.numbers for c in conversations), np.intp, len(owner))
        speakers = np.array(speaker, dtype=np.intp)
        begins = starts_run(speakers) | starts_run(owner)
        return cls(
            tuple(units),
            np.array(unit, dtype=np.intp),
            speakers,
            owner,
            number,
            stretch=np.cumsum(begins) - 1,
            stretch_start=np.append(np.flatnonzero(begins), len(owner)),
        )
