"""What coders are told: the rubric's definitions and anchors, and none of its markers."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from coders.study.records import digest_of
from instrument.files.errors import InputError
from instrument.rubric import Rubric


@dataclass(frozen=True)
class Entry:
    name: str
    definition: str
    anchors: tuple[str, ...]


@dataclass(frozen=True)
class Codebook:
    """`version` is the rubric's name and version with a digest of the wording, so any edit shows."""

    version: str
    levels: tuple[str, ...]
    entries: tuple[Entry, ...]

    @classmethod
    def of(cls, rubric: Rubric, indicators: Sequence[str] = ()) -> Self:
        if problems := list(unknown_indicators(indicators, tuple(rubric.indicators))):
            raise InputError(problems)
        entries = tuple(
            Entry(name, indicator.definition, indicator.anchors)
            for name, indicator in rubric.indicators.items()
            if not indicators or name in indicators
        )
        wording = cls("", rubric.levels, entries)
        return replace(wording, version=f"{rubric.name}@{rubric.version}/{digest_of([wording])[:8]}")

    @property
    def indicators(self) -> tuple[str, ...]:
        return tuple(entry.name for entry in self.entries)

    def entry(self, indicator: str) -> Entry:
        return self.entries[self.indicators.index(indicator)]


def unknown_indicators(names: Sequence[str], known: Sequence[str]) -> Iterator[str]:
    for name in names:
        if name not in known:
            near = difflib.get_close_matches(name.lower(), known, n=1)
            advice = f"Did you mean {near[0]!r}?" if near else f"Choose from {', '.join(known)}."
            yield f"The rubric has no indicator {name!r}. {advice}"
