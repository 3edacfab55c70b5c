"""One import's answers so far, and what must be said about them."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from coders.study.model import Answer, Slot
from coders.study.store import Study
from instrument.files.errors import InputError
from instrument.prose import listed


class Offer(NamedTuple):
    answer: Answer
    place: str


@dataclass
class Merge:
    """`force` goes back to older answers. `latest` says that the files are newer than the record."""

    study: Study
    force: bool
    latest: bool
    standing: dict[Slot, Offer] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    #: By file, the codes on record that it leaves blank, with no sign that the coder withdrew them.
    blanks: dict[str, list[Slot]] = field(default_factory=lambda: defaultdict(list))

    def known(self, slot: Slot) -> Answer | None:
        return self.standing[slot].answer if slot in self.standing else self.study.answers.get(slot)

    def conflict(self, one: Offer, other: Offer, remedy: str) -> None:
        slot = one.answer.slot
        self.conflicts.append(
            f"{one.place} and {other.place}: {slot.coder} gives {slot.indicator} of {slot.unit_id} two "
            f"codes, {one.answer.said} and {other.answer.said}. {remedy}"
        )

    def finish(self) -> dict[Slot, Answer]:
        if self.conflicts:
            raise InputError(self.conflicts)
        self.warnings += [
            f"{file} lacks some codes that are on record ({len(slots):,}), and they still count: "
            f"{listed(sorted({slot.unit_id for slot in slots}))}. If the coder withdrew them, import it with "
            "--latest. If it is an unfinished earlier copy, import the finished one again with --force."
            for file, slots in self.blanks.items()
        ]
        return {slot: offer.answer for slot, offer in self.standing.items()}
