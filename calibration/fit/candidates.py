"""Phrases that a fit may learn: those of permitted words that recur across groups. No codes are used."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from instrument.conversation import Conversation
from instrument.rubric.wording import Marker
from instrument.scanner.hits import Scan
from instrument.scanner.spans import Flags, Ints
from instrument.scanner.tokens import Pause
from instrument.scanner.vocabulary import fold

WORD_LIST = Path(__file__).with_name("permitted_words.txt")
#: The words of these sections of the list are allowed only after one of their cues.
CUES = {"personal": {"my", "our"}, "felt": {"feel", "feels", "felt", "feeling", "am"}}
ARTICLES = ("a", "an", "the")
_WORD = re.compile(r"[^\W\d_]+")
_MID_SENTENCE_WORD = re.compile(r"(?<=[a-z,] )[^\W\d_]{2,}")
LONGEST = 4
LONGEST_IN_QUESTION = 2
MOST_CANDIDATES = 8_000
#: A narrower form that has this share of a phrase's occurrences is the same evidence twice.
SAME = 0.9
NO_GROUP = NO_GRAM = -1
TRACE = 1e-6
#: Saying a learned phrase again and again earns nothing more.
MOST_PER_TURN = 2


@dataclass(frozen=True)
class Screen:
    """Only listed words pass, so that no name or rare word is learned. `general_only` bars topics too."""

    general_only: bool
    names: frozenset[str]
    extra: frozenset[str]

    @classmethod
    def of(cls, conversations: Sequence[Conversation], *, general_only: bool, extra: Iterable[str]) -> Self:
        return cls(general_only, frozenset(_names(conversations)), frozenset(extra))

    def allows_word(self, word: str) -> bool:
        if word in self.extra:
            return True
        sections = ("glue", "general", *CUES, *(() if self.general_only else ["stressors"]))
        return word not in self.names and any(word in _sections()[section] for section in sections)

    def allows_phrase(self, words: Sequence[str]) -> bool:
        """Given that each word is allowed by itself."""
        if words[-1] in ARTICLES or _sections()["glue"].issuperset(words):
            return False
        if not self.general_only:
            return True
        pairs = {" ".join(words[start : start + 2]) for start in range(len(words))}
        if (pairs | set(words)) & (_sections()["never"] - self.extra):
            return False
        return all(
            word in self.extra or _is_general(word) or _is_cued(word, words[:place])
            for place, word in enumerate(words)
        )


def _names(conversations: Sequence[Conversation]) -> set[str]:
    """For listed words such as Hope: speakers' names, and words mostly capitalised in mid-sentence."""
    written = Counter(w for c in conversations for text in c.texts for w in _MID_SENTENCE_WORD.findall(text))
    lead = Counter[str]()
    for word, count in written.items():
        lead[fold(word)] += count if word.istitle() else -count if word.islower() else 0
    speakers = {speaker for c in conversations for speaker in c.speakers if speaker}
    # A speaker called Will or Other does not take that word away from those who use it as a word.
    labels = {word for speaker in speakers for word in _WORD.findall(fold(speaker)) if len(word) > 1}
    return {word for word, count in lead.items() if count > 0} | {word for word in labels if lead[word] >= 0}


def _is_cued(word: str, earlier: Sequence[str]) -> bool:
    return any(
        word in _sections()[section] and not cues.isdisjoint(earlier) for section, cues in CUES.items()
    )


def _is_general(word: str) -> bool:
    return word in _sections()["glue"] or word in _sections()["general"]


@cache
def _sections() -> dict[str, frozenset[str]]:
    text = re.sub(r"(?m)^#.*$", "", WORD_LIST.read_text(encoding="utf-8"))
    parts = re.split(r"(?m)^\[(\w+)\]$", text)[1:]
    return {
        name: frozenset(filter(None, body.splitlines()) if name == "never" else body.split())
        for name, body in zip(parts[::2], parts[1::2], strict=True)
    }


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
