"""Taking spelling and fillers out of a comparison of words."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

FILLER, MARK = "<filler>", "<mark>"
_FILLERS = re.compile(r"u+[hm]+|e+r+m*|a+h+|e+h+|h+m+|m+h+m+|mm+|huh")
_APOSTROPHES = str.maketrans(dict.fromkeys("’‘`´", "'"))
#: Variants that Whisper's normaliser leaves apart.
_SPELLINGS = {"ok": "okay", "alright": "all right", "cannot": "can not"}
_AFTER_ANY_WORD = frozenset({"and", "been", "gone", "done", "got"})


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
