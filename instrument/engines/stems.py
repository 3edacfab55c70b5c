"""Content words and their stems, by a rubric's rules."""

from functools import lru_cache

import numpy as np

from instrument.rubric.dialogue_rules import FollowUp
from instrument.rubric.wording import Uptake
from instrument.scanner.spans import Ints
from instrument.scanner.tokens import Tokens

NO_STEM = -1


def stem_numbers(tokens: Tokens, words: Ints, rules: FollowUp | Uptake) -> Ints:
    """By word number, a number that words of one stem share. Stop words and all but `words` have none."""
    stem = np.full(len(tokens.words), NO_STEM)
    used = np.flatnonzero(np.bincount(words))
    irregular = tuple(rules.irregular.items())
    stemmer = _stemmer(rules.stop_words, rules.suffixes, rules.shortest_stem, irregular)
    numbers: dict[str, int] = {"": NO_STEM}
    stem[used] = [numbers.setdefault(stemmer[tokens.words[word]], len(numbers)) for word in used.tolist()]
    return stem


class _Stemmer(dict[str, str]):
    """Strips the rubric's suffixes; a stop word has the empty stem.

    A stemming library would change released scores whenever it changed its rules.
    """

    MOST_REMEMBERED = 200_000

    def __init__(
        self,
        stop_words: tuple[str, ...],
        suffixes: tuple[str, ...],
        shortest: int,
        irregular: tuple[tuple[str, str], ...],
    ) -> None:
        self._stop_words, self._shortest, self._irregular = frozenset(stop_words), shortest, dict(irregular)
        self._suffixes = sorted(suffixes, key=len, reverse=True)

    def __missing__(self, word: str) -> str:
        if len(self) > self.MOST_REMEMBERED:
            self.clear()
        self[word] = "" if word in self._stop_words else self._stem(self._irregular.get(word, word))
        return self[word]

    def _stem(self, word: str) -> str:
        # Twice, so that "meetings" meets "meeting", and "buses" meets "bus".
        for _ in range(2):
            room = len(word) - self._shortest
            word = word.removesuffix(
                next((s for s in self._suffixes if len(s) <= room and word.endswith(s)), "")
            )
        doubled = len(word) > self._shortest and word[-1:] == word[-2:-1] and word.isalpha()
        return word[:-1] if doubled else word


_stemmer = lru_cache(maxsize=4)(_Stemmer)
