"""The wording that a fit may learn: permitted words, and no name. No codes are used."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from instrument.conversation import Conversation
from instrument.scanner.vocabulary import fold

WORD_LIST = Path(__file__).with_name("permitted_words.txt")
#: The words of these sections of the list are allowed only after one of their cues.
CUES = {"personal": {"my", "our"}, "felt": {"feel", "feels", "felt", "feeling", "am"}}
ARTICLES = ("a", "an", "the")
_WORD = re.compile(r"[^\W\d_]+")
_MID_SENTENCE_WORD = re.compile(r"(?<=[a-z,] )[^\W\d_]{2,}")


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
