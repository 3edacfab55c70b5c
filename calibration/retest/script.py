"""A transcript as a row of words, each with its punctuation and its turn."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate, groupby
from typing import Self

import regex

from calibration.retest.normalising import alignment_key, spoken_words
from instrument.conversation import Conversation

_MARK = (
    r"\[[^\[\]]{0,60}\]|<\p{L}[^<>]{0,60}>"
    r"|\((?i:laugh|cough|sigh|inaud|unintel|crosstalk|pause|music)[^()]{0,30}\)"
)
_WORD = regex.compile(rf"({_MARK}|[$£€]?\d+(?:[.,:]\d+)*%?(?![\w'’])|\w+(?:['’‘`´]\w+)*)")
_SENTENCE_ENDS = frozenset(".?!…")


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
        texts = [
            self.text(start, stop) for start, stop in zip(starts, [*starts[1:], len(self)], strict=False)
        ]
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
