"""Which words a learned phrase may be made of."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from instrument.conversation import Conversation
from instrument.scanner.vocabulary import fold

WORD_LIST = Path(__file__).with_name("general_words.txt")
#: The words of these sections of the list are allowed only after one of their cues.
CUES = {"personal": {"my", "our"}, "felt": {"feel", "feels", "felt", "feeling", "am"}}
ARTICLES = ("a", "an", "the")
#: Each ending, with what it may have replaced: "hoping" from "hope", "tries" from "try".
ENDINGS = {
    "s": ("",),
    "es": ("",),
    "ies": ("y",),
    "ed": ("", "e"),
    "ied": ("y",),
    "ing": ("", "e"),
    "est": ("", "e"),
    "ly": ("", "le"),
    "ily": ("y",),
    "ness": ("",),
}
SHORTEST_STEM = 3
_WORD = re.compile(r"[^\W\d_]+")
_MID_SENTENCE_WORD = re.compile(r"(?<=[a-z,] )[^\W\d_]{2,}")


@dataclass(frozen=True)
class Screen:
    """Names are always kept out. With `general_only`, so is any word that no list vouches for."""

    general_only: bool
    names: frozenset[str]
    extra: frozenset[str]

    @classmethod
    def of(cls, conversations: Sequence[Conversation], *, general_only: bool, extra: Iterable[str]) -> Self:
        return cls(general_only, frozenset(_names(conversations)), frozenset(extra))

    def allows_word(self, word: str) -> bool:
        if word in self.extra:
            return True
        if word in self.names or not word.replace("'", "").isalpha():
            return False
        return not self.general_only or _is_general(word) or any(_listed(word, section) for section in CUES)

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
    """Speakers' names, and words that are mostly written with a capital in mid-sentence."""
    written = Counter(w for c in conversations for text in c.texts for w in _MID_SENTENCE_WORD.findall(text))
    lead = Counter[str]()
    for word, count in written.items():
        lead[fold(word)] += count if word.istitle() else -count if word.islower() else 0
    speakers = {speaker for c in conversations for speaker in c.speakers if speaker}
    # A speaker called Will or Other does not take that word away from those who use it as a word.
    labels = {word for speaker in speakers for word in _WORD.findall(fold(speaker)) if len(word) > 1}
    return {word for word, count in lead.items() if count > 0} | {word for word in labels if lead[word] >= 0}


def _is_cued(word: str, earlier: Sequence[str]) -> bool:
    return any(_listed(word, section) and not cues.isdisjoint(earlier) for section, cues in CUES.items())


def _is_general(word: str) -> bool:
    return word in _sections()["glue"] or _listed(word, "general")


def _listed(word: str, section: str) -> bool:
    stems = {word}
    for ending, replaced in ENDINGS.items():
        stem = word.removesuffix(ending)
        if stem != word and len(stem) >= SHORTEST_STEM - (ending[0] == "i"):
            stems.update(stem + letters for letters in replaced if len(stem + letters) >= SHORTEST_STEM)
            if stem[-1] == stem[-2] and ending in ("ed", "ing", "est"):
                stems.add(stem[:-1])
    return not _sections()[section].isdisjoint(stems)


@cache
def _sections() -> dict[str, frozenset[str]]:
    text = re.sub(r"(?m)^#.*$", "", WORD_LIST.read_text(encoding="utf-8"))
    parts = re.split(r"(?m)^\[(\w+)\]$", text)[1:]
    return {
        name: frozenset(filter(None, body.splitlines()) if name == "never" else body.split())
        for name, body in zip(parts[::2], parts[1::2], strict=True)
    }
