"""Aligning a backend's words with a baseline's, counting the errors, and telling outright failures."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple, Self

import jiwer

from calibration.retest.script import Script

#: Common words match by chance, even across languages. This many in a row seldom do.
FIRM_RUN = 3
#: Below this many words, ordinary errors look like any of these failures.
FEWEST_WORDS = 20
LEAST_LENGTH = 0.5
MOST_LENGTH = 1.5
LEAST_MATCHED = 0.25
LONGEST_GAP = 0.2
OUTLYING_RATE = 0.5
OUTLYING_FACTOR = 2.5
FEWEST_FOR_OUTLIERS = 5

FLAGS = {
    "missing": "there is no transcript",
    "empty": "the transcript holds no words",
    "truncated": "it has under half of the words, or leaves out a fifth of them in one stretch",
    "wrong_language": "under a quarter of the words match: another language, another recording, or noise",
    "overlong": "it is over half as long again, as when a model repeats itself",
    "outlier": "its error rate is over 50%, and over 2.5 times this backend's median",
}


class Alignment(NamedTuple):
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


def flags_of(recordings: Sequence[WordErrors | None]) -> list[str | None]:
    """A key of `FLAGS`, or None, for each of one backend's recordings. Scores play no part."""
    rates = [errors.rate for errors in recordings if errors and errors.rate is not None]
    limit = max(OUTLYING_RATE, OUTLYING_FACTOR * median(rates)) if len(rates) >= FEWEST_FOR_OUTLIERS else None
    return [flag_of(errors, limit) for errors in recordings]


def flag_of(errors: WordErrors | None, outlying_rate: float | None = None) -> str | None:
    if errors is None:
        return "missing"
    said, written = errors.baseline_words, errors.backend_words
    if said and not written:
        return "empty"
    if said < FEWEST_WORDS:
        return None
    if written >= FEWEST_WORDS and errors.matches < LEAST_MATCHED * min(said, written):
        return "wrong_language"
    if written < LEAST_LENGTH * said or errors.longest_gap >= max(LONGEST_GAP * said, FEWEST_WORDS):
        return "truncated"
    if written > max(MOST_LENGTH * said, said + FEWEST_WORDS):
        return "overlong"
    return "outlier" if outlying_rate is not None and errors.errors > outlying_rate * said else None
