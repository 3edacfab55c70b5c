"""A transcript as a row of words, each with its punctuation and its turn."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from itertools import accumulate, groupby, pairwise
from typing import Any, Self

import regex

from instrument.conversation import Conversation

FILLER, MARK = "<filler>", "<mark>"
_FILLERS = re.compile(r"u+[hm]+|e+r+m*|a+h+|e+h+|h+m+|m+h+m+|mm+|huh")
_APOSTROPHES = str.maketrans(dict.fromkeys("’‘`´", "'"))
#: Variants that Whisper's normaliser leaves apart.
_SPELLINGS = {"ok": "okay", "alright": "all right", "cannot": "can not"}
_AFTER_ANY_WORD = frozenset({"and", "been", "gone", "done", "got"})
_MARK = (
    r"\[[^\[\]]{0,60}\]|<\p{L}[^<>]{0,60}>"
    r"|\((?i:laugh|cough|sigh|inaud|unintel|crosstalk|pause|music)[^()]{0,30}\)"
)
_WORD = regex.compile(rf"({_MARK}|[$£€]?\d+(?:[.,:]\d+)*%?(?![\w'’])|\w+(?:['’‘`´]\w+)*)")
_SENTENCE_ENDS = frozenset(".?!…")


@lru_cache(maxsize=100_000)
def alignment_key(word: str) -> str:
    """One form, without spaces, for the ways of writing a word. All fillers share one, as do all marks."""
    plain = _plain(word)
    return plain if plain in (FILLER, MARK) else str(_whisper().standardize_spellings(plain)).replace(" ", "")


def spoken_words(words: Iterable[str]) -> list[str]:
    """Whisper's English normalisation (numbers, contractions, British spellings), less fillers and marks."""
    # Only numbers ("a week and a half") and perfect tenses depend on their neighbours.
    # The rest can be looked up word by word, which is far faster.
    phrases: list[str] = []
    in_number = False
    for plain in map(_plain, words):
        if plain in (FILLER, MARK):
            continue
        is_number = _is_number(plain)
        if (in_number and is_number) or (phrases and plain in _AFTER_ANY_WORD):
            phrases[-1] += f" {plain}"
        else:
            phrases.append(plain)
        in_number = is_number
    return " ".join(map(_normalised, phrases)).split()


@lru_cache(maxsize=100_000)
def _normalised(phrase: str) -> str:
    return str(_whisper()(f"{phrase} "))


@lru_cache(maxsize=100_000)
def _is_number(plain: str) -> bool:
    stem = plain.partition("'")[0]
    return (
        stem in ("a", "half") or stem in _whisper().standardize_numbers.words or any(map(str.isdigit, stem))
    )


@lru_cache(maxsize=100_000)
def _plain(word: str) -> str:
    plain = unicodedata.normalize("NFKC", word.translate(_APOSTROPHES)).casefold().strip()
    if not plain or plain[0] in "[<(":
        return MARK
    return FILLER if _FILLERS.fullmatch(plain) else _SPELLINGS.get(plain, plain)


@cache
def _whisper() -> Any:
    from whisper_normalizer.english import EnglishTextNormalizer

    return EnglishTextNormalizer()


@dataclass(frozen=True)
class Script:
    """Word `n` is written `leads[n] + words[n] + trails[n]`, in turn `turns[n]`, by `speakers[n]`."""

    leads: Sequence[str]
    words: Sequence[str]
    trails: Sequence[str]
    turns: Sequence[int]
    speakers: Sequence[str | None]

    @classmethod
    def of(cls, conversation: Conversation) -> Self:
        leads, words, trails = list[str](), list[str](), list[str]()
        turns, speakers = list[int](), list[str | None]()
        for turn, (speaker, text) in enumerate(zip(conversation.speakers, conversation.texts, strict=True)):
            if not text.strip():
                continue
            parts = _WORD.split(text)
            if len(parts) == 1:  # punctuation alone can be scored, so it is held as a word of no letters
                parts += ["", ""]
            gaps = list(map(_divided, parts[2:-1:2]))
            leads += [parts[0], *(lead for _, lead in gaps)]
            trails += [*(trail for trail, _ in gaps), parts[-1] + " "]
            words += parts[1::2]
            turns += [turn] * (len(parts) // 2)
            speakers += [speaker] * (len(parts) // 2)
        return cls(leads, words, trails, turns, speakers)

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def keys(self) -> list[str]:
        return list(map(alignment_key, self.words))

    @cached_property
    def spoken(self) -> list[str]:
        """The words that an error rate counts."""
        return spoken_words(self.words)

    @property
    def has_speakers(self) -> bool:
        """A stray label in unlabelled speech is not diarisation."""
        return 2 * self.speakers.count(None) < len(self)

    def ends_sentence(self, position: int) -> bool:
        """Whether a sentence or a turn ends with this word. The start of the transcript counts as one."""
        if not 0 <= position < len(self) - 1:
            return True
        return is_sentence_end(self.trails[position]) or self.turns[position] != self.turns[position + 1]

    def text(self, start: int, stop: int) -> str:
        return "".join(self._written[max(start, 0) : stop]).strip()

    def conversation(self, like: Conversation) -> Conversation:
        """These words as the recording `like`."""
        if like.is_text:
            return replace(like, texts=(self.text(0, len(self)),))
        starts = self._turn_starts
        texts = [self.text(start, stop) for start, stop in pairwise([*starts, len(self)])]
        return replace(
            like, speakers=[self.speakers[at] for at in starts], texts=texts, starts=None, ends=None
        )

    def span(self, turn: int, start: int, end: int) -> tuple[int, int]:
        """The words under some characters of a turn of `conversation()`."""
        first = self._turn_starts[turn]
        written = self._written[first]
        offset = self._offsets[first] + len(written) - len(written.lstrip())
        return bisect_right(self._offsets, offset + start) - 1, bisect_right(self._offsets, offset + end - 1)

    @cached_property
    def _written(self) -> list[str]:
        return list(map("".join, zip(self.leads, self.words, self.trails, strict=True)))

    @cached_property
    def _offsets(self) -> list[int]:
        return [0, *accumulate(map(len, self._written))]

    @cached_property
    def _turn_starts(self) -> list[int]:
        return [0, *accumulate(len(list(run)) for _, run in groupby(self.turns))][:-1]


def is_sentence_end(trail: str) -> bool:
    return not _SENTENCE_ENDS.isdisjoint(trail)


@lru_cache(maxsize=1024)
def _divided(gap: str) -> tuple[str, str]:
    """What follows the last space between two words, an opening quotation mark say, belongs to the second."""
    cut = max((at + 1 for at, character in enumerate(gap) if character.isspace()), default=len(gap))
    return gap[:cut], gap[cut:]
