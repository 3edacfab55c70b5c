"""The one join of any table to units: codes, scores, self-report and a study's returned files."""

import difflib
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from instrument.files.errors import InputError
from instrument.names import Lookup
from instrument.prose import listed
from instrument.units import Unit, text_unit_id


class UnitName(NamedTuple):
    """How a table names a unit: by conversation and speaker or turn, or by a `name` such as a text's id."""

    name: str = ""
    conversation: str = ""
    speaker: str = ""
    segment: str = ""
    turn: int | None = None

    def __str__(self) -> str:
        where = (self.conversation, self.speaker) if self.speaker or not self.name else (self.name,)
        return "/".join(filter(None, (*where, self.segment)))


class Units:
    """Units to which a table is joined. If they are `complete`, not a sample of those in the texts, then a
    speaker's or a conversation's name alone will do where it has only one unit."""

    def __init__(self, units: Iterable[Unit], *, complete: bool) -> None:
        self.all, self._complete = list(units), complete
        self._spoken = [unit for unit in self.all if unit.conversation is not None and unit.turn is None]
        self._by_turn = Lookup(
            ((u.conversation or "", str(u.turn)), u) for u in self.all if u.turn is not None
        )
        self._by_id = Lookup(((unit.unit_id,), unit) for unit in self.all)
        self._by_parts = Lookup(
            ((unit.conversation or "", unit.speaker or "", unit.segment or ""), unit) for unit in self._spoken
        )

    @cached_property
    def _by_one_part(self) -> tuple[Lookup[Unit], Lookup[Unit]]:
        return (
            Lookup(((unit.speaker or "", unit.segment or ""), unit) for unit in self._spoken),
            Lookup(((unit.conversation or "", unit.segment or ""), unit) for unit in self._spoken),
        )

    def find(self, given: UnitName) -> list[Unit]:
        """The units that the name could mean."""
        name, conversation, speaker, segment, turn = given
        if turn is not None:
            return self._by_turn.find(conversation, str(turn))
        matches = self._by_parts.find(conversation, speaker, segment) if speaker or not name else []
        if name:
            matches = matches or self._by_id.find(
                name if name.endswith(f"/{segment}") else text_unit_id(name, segment)
            )
        for lookup in self._by_one_part if name and self._complete and not matches else ():
            matches = matches or lookup.find(name, segment)
        return matches

    def join(self, places: Mapping[UnitName, str]) -> dict[UnitName, Unit]:
        """The unit of each name that has one. `places` say where the names stand, for messages."""
        meant = {name: matches for name in places if (matches := self.find(name))}
        if ambiguous := [name for name, matches in meant.items() if len(matches) > 1]:
            raise InputError(
                f"{places[name]}: {name} could be {listed([unit.unit_id for unit in meant[name]])}. Name it "
                'by both "conversation" and "speaker", spelled as in the transcripts.'
                for name in ambiguous
            )
        return {name: matches[0] for name, matches in meant.items()}


def nearest_id(unit_id: str, ids: list[str]) -> str | None:
    """Only to suggest: nothing is joined by it."""
    return next(iter(difflib.get_close_matches(unit_id, ids[:20_000], n=1, cutoff=0.75)), None)
