"""Hits, held in arrays. Evidence is built from them only on request."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from instrument.scanner.context import Scopes, Skip
from instrument.scanner.layout import NO_SPEAKER, Layout
from instrument.scanner.spans import Flags, Ints, Spans, spans_of
from instrument.scanner.tokens import Tokens
from instrument.units import NO_UNIT

NO_STRETCH = -1


@dataclass(frozen=True, eq=False)
class Hits:
    """Sorted by marker, then by position. `start` and `end` are positions in the batch's `Tokens`."""

    marker: Ints
    start: Ints
    end: Ints
    skipped: Ints  # a `Skip`; 0 counts

    @property
    def spans(self) -> Spans:
        return Spans(self.start, self.end)

    def take(self, which: Ints | Flags) -> Self:
        return type(self)(self.marker[which], self.start[which], self.end[which], self.skipped[which])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


@dataclass(frozen=True, eq=False)
class Scan:
    """All that a rubric's wording found in a batch. It does not depend on weights or cuts."""

    markers: tuple[tuple[str, str], ...]  # indicator and name, as `hits.marker` numbers them
    layout: Layout
    tokens: Tokens
    hits: Hits
    scopes: Scopes
    questions: Spans

    def unit_at(self, positions: Ints) -> Ints:
        """NO_UNIT for the words of a speaker who is left out."""
        return self.layout.unit[self.tokens.turn[positions]]

    def covered(self, reason: Skip) -> Flags:
        """By position, whether the word is quoted, reported or negated."""
        return self.scopes.by_reason.get(reason, spans_of([])).cover(len(self.tokens))

    @cached_property
    def asking(self) -> Flags:
        """By position, whether the word is in a question."""
        return self.questions.cover(len(self.tokens))

    def stretch_spans(self, stretches: Ints) -> Spans:
        """The words of each stretch."""
        first_word = self.tokens.turn_start[self.layout.stretch_start]
        return Spans(first_word[stretches], first_word[stretches + 1])

    def others_stretch(self, turns: Ints, back: int = 1) -> Ints:
        """The stretch so many before each turn's own, if it is another speaker's, or else NO_STRETCH.

        One of nothing but fillers is passed over.
        """
        layout = self.layout
        spoken = np.flatnonzero(np.diff(self.tokens.turn_start[layout.stretch_start]))
        if not len(spoken):
            return np.full(len(turns), NO_STRETCH)
        place = np.searchsorted(spoken, layout.stretch[turns]) - back
        earlier = spoken[np.maximum(place, 0)]
        opening = layout.stretch_start[earlier]
        mine, theirs = layout.speaker[turns], layout.speaker[opening]
        is_other = (mine != theirs) & (mine != NO_SPEAKER) & (theirs != NO_SPEAKER)
        together = (place >= 0) & (layout.conversation[opening] == layout.conversation[turns])
        return np.where(together & is_other, earlier, NO_STRETCH)

    @cached_property
    def words(self) -> Ints:
        """Each unit's word count."""
        scored = self.layout.unit != NO_UNIT
        counts = np.bincount(self.layout.unit[scored], self.tokens.turn_words[scored], len(self.layout.units))
        return counts.astype(np.intp)
