"""A batch of turns as one array of plain words, with the pause before each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from instrument.scanner.spans import Flags, Ints, Spans

_WHITE_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])
TURN_GAP = 3  # characters between two turns in the joined text


class Pause(IntEnum):
    NONE = 0
    HESITATION = 1  # an ellipsis, or commas around a filler: phrases look through it
    COMMA = 2
    SENTENCE = 3


@dataclass(frozen=True, eq=False)
class Tokens:
    """Plain words are folded and spelled out, without fillers, stutters or non-speech marks.

    `pause` and `after_question_mark` describe the gap before each word, and have one more entry for the end.
    """

    texts: Sequence[str]
    words: list[str]  # what the numbers in `word` stand for
    word: Ints
    pause: Ints
    after_question_mark: Flags
    turn_start: Ints  # with one more entry for the end
    turn_words: Ints  # as a reader would count them
    punctuated: Flags  # by turn
    quotations: Spans
    origin: "Origins"

    def __len__(self) -> int:
        return len(self.word)

    @cached_property
    def turn(self) -> Ints:
        return np.repeat(np.arange(len(self.texts), dtype=np.int32), np.diff(self.turn_start))

    @cached_property
    def sentence_start(self) -> Ints:
        """With one more entry for the end."""
        return np.flatnonzero(self.pause == Pause.SENTENCE)

    def sentences_at(self, positions: Ints) -> Spans:
        following = np.searchsorted(self.sentence_start, positions, side="right")
        return Spans(self.sentence_start[following - 1], self.sentence_start[following])

    def is_one_of(self, positions: Ints, numbers: Ints) -> Flags:
        return np.isin(self.word[positions], numbers)

    def among(self, words: Iterable[str]) -> Flags:
        """By position, whether the word is one of these."""
        return np.fromiter(map(frozenset(words).__contains__, self.words), bool, len(self.words))[self.word]

    def plain(self, start: int, end: int) -> list[str]:
        return [self.words[number] for number in self.word[start:end].tolist()]

    def offsets(self, spans: Spans) -> Spans:
        """Where the spans lie in their turns' texts, in code points."""
        turn_offset = np.cumsum([0, *(len(text) + TURN_GAP for text in self.texts)])[self.turn[spans.start]]
        return Spans(
            self.origin.start(spans.start) - turn_offset, self.origin.end(spans.end - 1) - turn_offset
        )


@dataclass(frozen=True, eq=False)
class Origins:
    """Leads from a word back to the joined text. Only evidence needs this, so it is worked out late."""

    text: str
    chunk: Ints  # by piece of the text
    piece: Ints  # by piece of the text: its row in the two tables below
    piece_start: Ints
    piece_end: Ints
    word_piece: Ints

    def start(self, positions: Ints) -> Ints:
        return self._offset(positions, self.piece_start)

    def end(self, positions: Ints) -> Ints:
        return self._offset(positions, self.piece_end)

    def _offset(self, positions: Ints, within_chunk: Ints) -> Ints:
        pieces = self.word_piece[positions]
        return self._chunk_start[self.chunk[pieces]] + within_chunk[self.piece[pieces]]

    @cached_property
    def _chunk_start(self) -> Ints:
        codes = np.frombuffer((" " + self.text).encode("utf-32-le", "surrogatepass"), dtype="<u4")
        blank = _WHITE_SPACE.take(codes, mode="clip")
        return np.flatnonzero(blank[:-1] & ~blank[1:])
