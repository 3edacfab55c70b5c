"""All that a packet may know. Both forms are made from this alone, so neither can leak more."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from coders.study.codebook import Codebook
from coders.study.model import Item
from coders.study.passages import Passage
from coders.study.store import Study


@dataclass(frozen=True)
class Page:
    """`turns` pairs a speaker's label with their words; `units` pairs an item's id with whom to rate."""

    is_text: bool
    turns: tuple[tuple[str, str], ...]
    units: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, passage: Passage, units: Iterable[tuple[str, str | None]], *, names: bool) -> Self:
        labels = passage.labels(names=names)
        turns = tuple((labels[speaker], text) for speaker, text in passage.turns)
        return cls(passage.is_text, turns, tuple((item, labels[speaker]) for item, speaker in units))


@dataclass(frozen=True)
class Packet:
    coder: str
    round: str
    codebook: Codebook
    pages: tuple[Page, ...]

    @classmethod
    def of(cls, study: Study, items: Sequence[Item], *, names: bool) -> Self:
        """`items` are one coder's for one round."""
        by_page = defaultdict(list)
        for item in items:
            by_page[item.page].append(item)
        pages = (
            Page.of(
                study.passage_of[own[0].unit_id],
                ((item.id, study.units[item.unit_id].speaker) for item in own),
                names=names,
            )
            for own in by_page.values()
        )
        return cls(items[0].coder, items[0].round, study.codebook_of(items[0]), tuple(pages))

    @property
    def name(self) -> str:
        return f"{self.coder}-{self.round}"

    @property
    def title(self) -> str:
        return f"{self.coder}, {self.round.replace('-', ' ')}"
