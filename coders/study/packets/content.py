"""All that a packet may know. Both forms are made from this alone, so neither can leak more."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from coders.study.codebook import Codebook
from coders.study.model import Item
from coders.study.packets.masking import Masks
from coders.study.passages import Passage
from coders.study.store import Study


@dataclass(frozen=True)
class Page:
    """`turns` pairs a speaker's label with their words; `units` pairs an item's id with whom to rate."""

    is_text: bool
    turns: tuple[tuple[str, str], ...]
    units: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, passage: Passage, units: Iterable[tuple[str, str | None]], masks: Masks | None) -> Self:
        """Without `masks`, speakers keep their names."""
        labels, mask = passage.labels(names=masks is None), masks.of(passage) if masks else str
        turns = tuple((labels[speaker], mask(text)) for speaker, text in passage.turns)
        return cls(passage.is_text, turns, tuple((item, labels[speaker]) for item, speaker in units))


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
        by_page = defaultdict(list)
        for item in items:
            by_page[item.page].append(item)
        pages = (
            Page.of(
                study.passage_of[own[0].unit_id],
                ((item.id, study.units[item.unit_id].speaker) for item in own),
                masks,
            )
            for own in by_page.values()
        )
        key = items[0].coder, items[0].round
        return cls(study.packet_ids[key], *key, study.codebook_of(items[0]), tuple(pages))

    @property
    def name(self) -> str:
        return f"{self.coder}-{self.round}"

    @property
    def title(self) -> str:
        return f"{self.coder}, {self.round.replace('-', ' ')}"
