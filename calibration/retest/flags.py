"""Telling a recording that failed outright from one that merely has errors."""

from collections.abc import Sequence
from statistics import median

from calibration.retest.alignment import WordErrors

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
