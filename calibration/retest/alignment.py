"""Aligning a backend's words with a baseline's, and counting the errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import jiwer

from calibration.retest.script import Script

#: Common words match by chance, even across languages. This many in a row seldom do.
FIRM_RUN = 3


@dataclass(frozen=True)
class Alignment:
    """For each of the backend's words: the baseline's word that it stands for, and how.

    An inserted word has the place of the baseline's word before it, which is -1 at the very start.
    """

    places: list[int]
    kinds: list[str]  # equal, substitute or insert


class WordErrors(NamedTuple):
    """Counts on normalised words. `longest_gap` is the most words left out in one stretch."""

    matches: int
    substitutions: int
    deletions: int
    insertions: int
    longest_gap: int

    @classmethod
    def between(cls, baseline: Script, backend: Script) -> Self:
        counts = dict.fromkeys(("equal", "substitute", "delete", "insert"), 0)
        longest = behind = 0
        for chunk in _chunks(baseline.spoken, backend.spoken):
            said, written = chunk.ref_end_idx - chunk.ref_start_idx, chunk.hyp_end_idx - chunk.hyp_start_idx
            counts[chunk.type] += max(said, written)
            behind = 0 if chunk.type == "equal" and said >= FIRM_RUN else behind + said - written
            longest = max(longest, behind)
        return cls(counts["equal"], counts["substitute"], counts["delete"], counts["insert"], longest)

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def baseline_words(self) -> int:
        return self.matches + self.substitutions + self.deletions

    @property
    def backend_words(self) -> int:
        return self.matches + self.substitutions + self.insertions

    @property
    def rate(self) -> float | None:
        return self.errors / self.baseline_words if self.baseline_words else None


def align(baseline: Script, backend: Script) -> Alignment:
    """Fillers and marks take part, so that a turn of "Mm-hmm." finds its speaker."""
    places, kinds = list[int](), list[str]()
    for chunk in _chunks(baseline.keys, backend.keys):
        count = chunk.hyp_end_idx - chunk.hyp_start_idx
        start = chunk.ref_start_idx
        places += [start - 1] * count if chunk.type == "insert" else range(start, start + count)
        kinds += [chunk.type] * count
    return Alignment(places, kinds)


def _chunks(baseline: Sequence[str], backend: Sequence[str]) -> list[jiwer.AlignmentChunk]:
    as_given = jiwer.ReduceToListOfListOfWords()
    return jiwer.process_words([" ".join(baseline)], [" ".join(backend)], as_given, as_given).alignments[0]
