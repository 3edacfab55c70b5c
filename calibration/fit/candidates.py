"""Phrases that recur across groups. Finding them uses no codes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from calibration.fit.vocabulary import Screen
from instrument.rubric.wording import Marker
from instrument.scanner.hits import Scan
from instrument.scanner.spans import Flags, Ints
from instrument.scanner.tokens import Pause

LONGEST = 4
LONGEST_IN_QUESTION = 2
MOST_CANDIDATES = 8_000
#: A narrower form that has this share of a phrase's occurrences is the same evidence twice.
SAME = 0.9
NO_GROUP = NO_GRAM = -1
TRACE = 1e-6
#: Saying a learned phrase again and again earns nothing more.
MOST_PER_TURN = 2


class Phrase(NamedTuple):
    """`text` is in the rubric's phrase language: a leading `^` demands the start of a clause."""

    text: str
    in_question: bool = False

    @property
    def name(self) -> str:
        return f"learned: {self.text}{' (in a question)' if self.in_question else ''}"

    def marker(self, *, engine: str) -> Marker:
        """With a weight that is enough for its hits to be counted, and too little to matter."""
        # The stress engine counts one signal a category, so each learned phrase needs its own.
        return Marker(
            name=self.name,
            weight=TRACE,
            origin="fitted",
            phrases=(self.text,),
            only_in="question" if self.in_question else None,
            category=self.name if engine == "stress" else None,
            most_per_turn=None if engine == "stress" else MOST_PER_TURN,
        )


class _Grams(NamedTuple):
    """The recurring runs of so many words: each position's run, and each run's first position."""

    length: int
    at: Ints
    first: Ints


def recurring_phrases(
    scanned: Scan, group_of_unit: Ints, screen: Screen, *, least_groups: int
) -> list[Phrase]:
    """`group_of_unit` has an entry for each scanned unit, NO_GROUP for those to leave out."""
    tokens = scanned.tokens
    group = np.append(group_of_unit, NO_GROUP)[scanned.unit_at(np.arange(len(tokens)))]
    allowed = np.array([screen.allows_word(word) for word in tokens.words], dtype=bool)
    levels = list(_grams(scanned, allowed[tokens.word] & (group != NO_GROUP), group, least_groups))
    asking = np.zeros(len(tokens), dtype=bool)
    asking[scanned.questions.positions()[0]] = True
    opening = tokens.pause[:-1] != Pause.NONE

    spread: dict[Phrase, int] = {}
    for grams, longer in zip(levels, [*levels[1:], None], strict=True):
        words = [tokens.plain(start, start + grams.length) for start in grams.first.tolist()]
        wanted = np.array([screen.allows_phrase(run) for run in words], dtype=bool)
        count, groups = _tally(grams, grams.at != NO_GRAM, group)
        if longer is not None:
            wanted &= _commonest_extension(grams, longer, scanned, screen) < SAME * count
        spread |= {Phrase(" ".join(words[n])): int(groups[n]) for n in np.flatnonzero(wanted)}
        narrower = [("^", False, opening), *([("", True, asking)] * (grams.length <= LONGEST_IN_QUESTION))]
        for prefix, in_question, where in narrower:
            own_count, own_groups = _tally(grams, where & (grams.at != NO_GRAM), group)
            for n in np.flatnonzero(wanted & (own_groups >= least_groups) & (own_count < SAME * count)):
                spread[Phrase(prefix + " ".join(words[n]), in_question)] = int(own_groups[n])
    return sorted(sorted(spread, key=lambda phrase: (-spread[phrase], phrase))[:MOST_CANDIDATES])


def _grams(scanned: Scan, usable: Flags, group: Ints, least_groups: int) -> Iterator[_Grams]:
    tokens = scanned.tokens
    joins = np.append(usable & (tokens.pause[:-1] <= Pause.HESITATION), False)
    start = np.flatnonzero(usable)
    key = tokens.word[start].astype(np.int64)
    for length in range(1, LONGEST + 1):
        distinct, number = np.unique(key, return_inverse=True)
        recurs = _groups_of(number, group[start], len(distinct))[number] >= least_groups
        start = start[recurs]
        _, first, number = np.unique(number[recurs], return_index=True, return_inverse=True)
        at = np.full(len(tokens), NO_GRAM, dtype=np.int32)
        at[start] = number
        yield _Grams(length, at, start[first])
        start = start[joins[start + length]]
        key = at[start].astype(np.int64) * len(tokens.words) + tokens.word[start + length]


def _tally(grams: _Grams, where: Flags, group: Ints) -> tuple[Ints, Ints]:
    """How often each run occurs, and in how many groups."""
    number, size = grams.at[where], len(grams.first)
    return np.bincount(number, minlength=size), _groups_of(number, group[where], size)


def _groups_of(number: Ints, group: Ints, size: int) -> Ints:
    width = int(group.max(initial=0)) + 1
    return np.bincount(np.unique(number.astype(np.int64) * width + group) // width, minlength=size)


def _commonest_extension(grams: _Grams, longer: _Grams, scanned: Scan, screen: Screen) -> Ints:
    """For each run, the count of the commonest allowed phrase that is one word longer and holds it."""
    count = np.bincount(longer.at[longer.at != NO_GRAM], minlength=len(longer.first))
    runs = (scanned.tokens.plain(start, start + longer.length) for start in longer.first.tolist())
    count *= np.fromiter(map(screen.allows_phrase, runs), dtype=bool, count=len(count))
    commonest = np.zeros(len(grams.first), dtype=np.intp)
    for offset in (0, 1):
        np.maximum.at(commonest, grams.at[longer.first + offset], count)
    return commonest
