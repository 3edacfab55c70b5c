"""All that a packet may know. Both forms are made from this alone, so neither can leak more."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from coders.study.codebook import Codebook
from coders.study.model import Item, grouped
from coders.study.packets.masking import Masks, labels_in
from coders.study.store import Study


@dataclass(frozen=True)
class Page:
    """`turns` pairs a speaker's label with their words; `units` pairs an item's id with whom to rate."""

    is_text: bool
    turns: tuple[tuple[str, str], ...]
    units: tuple[tuple[str, str], ...]
    #: Only the last turn is to be coded.
    is_turn: bool

    @classmethod
    def of(cls, study: Study, units: Sequence[tuple[str, str]], masks: Masks | None) -> Self:
        """`units` pairs each id to show with a unit of one passage. Without `masks`, speakers keep names."""
        passage = study.passage_of[units[0][1]]
        labels, mask = labels_in(passage, names=masks is None), masks.of(passage) if masks else str
        turns = tuple((labels[speaker], mask(text)) for speaker, text in passage.turns)
        rated = tuple((shown, labels[study.units[unit_id].speaker]) for shown, unit_id in units)
        return cls(passage.is_text, turns, rated, passage.is_turn)


@dataclass(frozen=True)
class Packet:
    id: str
    coder: str
    round: str
    codebook: Codebook
    pages: tuple[Page, ...]

    @classmethod
    def of(cls, study: Study, items: Sequence[Item], masks: Masks | None) -> Self:
        """`items` are one coder's for one round."""
        by_page = grouped(items, lambda item: item.page).values()
        pages = tuple(Page.of(study, [(item.id, item.unit_id) for item in own], masks) for own in by_page)
        first = items[0]
        codebook = next(book for book in study.codebooks if book.version == first.codebook)
        return cls(study.packet_ids[first.packet], *first.packet, codebook, pages)

    @property
    def name(self) -> str:
        return f"{self.coder}-{self.round}"

    @property
    def title(self) -> str:
        return f"{self.coder}, {self.round.replace('-', ' ')}"
