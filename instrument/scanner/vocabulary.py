"""Splitting chunks (runs of text between white space) into words and marks, each distinct chunk once."""

import unicodedata
from array import array
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import regex

from instrument.rubric.wording import Language
from instrument.scanner.spans import Ints

# Control characters stand in for what the scanner puts into the text.
TURN_MARK = "\x00"
FILLER_MARK = "\x01"


class Kind(IntEnum):
    WORD = 0
    FILLER = 1
    COMMA = 2
    STOP = 3
    QUESTION_MARK = 4
    TURN = 5
    CUT_OFF = 6
    ELLIPSIS = 7
    QUOTE = 8


class Side(IntEnum):
    """What a quotation mark can do, going by what stands on either side of it."""

    OPENS = 0
    CLOSES = 1
    MAY_CLOSE = 2  # kids' and 6"
    EITHER = 3


class Piece(NamedTuple):
    kind: int
    value: int  # a word's number; for a quotation mark, 2 * Side, plus 1 if it is single
    start: int
    end: int
    counted: bool = False  # "you're" and "well-known" are two pieces but one word


_APOSTROPHES = str.maketrans(
    dict.fromkeys("’‘ʼ`´′", "'") | dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff")
)
_LETTERS = r"[\p{L}\p{N}--[ʼ]][\p{L}\p{N}\p{M}\u00ad\u200c\u200d\u2060--[ʼ]]*+"
_PIECE = regex.compile(
    rf"""(?P<initials>(?:\p{{L}}\.){{2,8}}(?!\p{{L}}))
    |(?P<word>\d++(?:[.,:]\d++)++|{_LETTERS}(?:['’‘ʼ`´′](?=\p{{L}}){_LETTERS})*+)
    |(?P<ELLIPSIS>\.{{2,}}+|…)|(?P<QUESTION_MARK>\?)|(?P<STOP>[.!])
    |(?P<COMMA>[,;:()—–]|-{{2,}}+|^-$)|(?P<CUT_OFF>(?<=\p{{L}})-$)
    |(?P<quote>["“”„«»'‘’ʼ`´])|(?P<TURN>{TURN_MARK})|(?P<FILLER>{FILLER_MARK})""",
    regex.VERBOSE | regex.V1,
)
_SINGLE_QUOTES = "'‘’ʼ`´"


def fold(written: str) -> str:
    """One form for all letter cases, apostrophes and Unicode spellings."""
    if written.isascii():
        return written.lower().replace("`", "'")
    return unicodedata.normalize("NFKC", written.translate(_APOSTROPHES)).casefold()


class Vocabulary:
    """Numbers the plain words of a language, in the order first seen."""

    def __init__(self, language: Language, words: list[str] | None = None) -> None:
        self.language = language
        self.words = list(words or ())
        self._numbers = {word: number for number, word in enumerate(self.words)}
        self._fillers = frozenset(language.fillers)
        self._endings = sorted(language.endings, key=len, reverse=True)
        self._elisions = frozenset(language.context.elisions if language.context else ())

    def number(self, word: str) -> int:
        if word not in self._numbers:
            self._numbers[word] = len(self.words)
            self.words.append(word)
        return self._numbers[word]

    def numbers(self, words: Iterable[str]) -> Ints:
        return np.array([self.number(word) for word in words], dtype=np.intp)

    def pieces(self, chunk: str) -> list[Piece]:
        if chunk.isascii() and chunk.isalnum():
            return list(self._word_pieces(chunk.lower(), 0, len(chunk), counted=True))
        pieces: list[Piece] = []
        counted, resume = True, 0
        for match in _PIECE.finditer(chunk):
            start, end = match.span()
            if start < resume:
                continue
            if match.lastgroup in ("word", "initials"):
                word, end = self._written_word(chunk, start, end)
                if not self._is_false_start(word, chunk, end):
                    pieces += self._word_pieces(word, start, end, counted=counted)
                    counted = counted and word in self._fillers
                resume = end
            elif match.lastgroup != "quote":
                pieces.append(Piece(Kind[str(match.lastgroup)], 0, start, end))
                counted = True
            elif start == 0 and (ending := self._detached_ending(chunk)):
                resume = len(ending)
                pieces += self._word_pieces(ending, 0, resume, counted=False)
            elif (side := self._side(chunk, start)) is not None:
                pieces.append(Piece(Kind.QUOTE, 2 * side + (match[0] in _SINGLE_QUOTES), start, end))
        return pieces

    def _written_word(self, chunk: str, start: int, end: int) -> tuple[str, int]:
        word = fold(chunk[start:end])
        if chunk[end : end + 1] == "." and word + "." in self.language.spellings:
            return word + ".", end + 1
        return (word.replace(".", "") if word.endswith(".") else word), end

    def _is_false_start(self, word: str, chunk: str, end: int) -> bool:
        """The first part of "th-that" or "I-I"."""
        following = chunk[end : end + 1 + len(word)]
        return self.language.stutters is not None and fold(following) == "-" + word

    def _detached_ending(self, chunk: str) -> str | None:
        """Some corpora write "you 're"."""
        bare = fold(chunk).rstrip(".,?!")
        return bare if bare in self.language.endings else None

    def _word_pieces(self, word: str, start: int, end: int, *, counted: bool) -> Iterator[Piece]:
        if word in self._fillers:
            yield Piece(Kind.FILLER, 0, start, end)
            return
        counted = counted and word not in self.language.endings
        for position, plain in enumerate(self._spelled_out(word)):
            yield Piece(Kind.WORD, self.number(plain), start, end, counted and position == 0)

    def _spelled_out(self, word: str) -> list[str]:
        spellings, tail = self.language.spellings, list[str]()
        if word not in spellings and "'" in word:
            ending = next((ending for ending in self._endings if word.endswith(ending)), None)
            if ending:
                word, tail = word.removesuffix(ending), self.language.endings[ending].split()
        return spellings.get(word, word).split() + tail

    def _side(self, chunk: str, position: int) -> Side | None:
        """None for a mark that is only an apostrophe."""
        mark, before, after = (
            chunk[position],
            chunk[max(0, position - 3) : position],
            chunk[position + 1 : position + 9],
        )
        single = mark in _SINGLE_QUOTES
        word_follows = after.lstrip(".…\"“'‘([")[:1].isalnum()
        if not before and not word_follows:
            if single:
                return Side.MAY_CLOSE
            return {"“": Side.OPENS, "”": Side.CLOSES}.get(mark, Side.CLOSES if after else Side.EITHER)
        if word_follows and not before[-1:].isalnum() and mark != "”":
            rest = regex.match(r"\w*", fold(after))
            elided = after[0].isdigit() or mark == "’" or (rest and rest[0] in self._elisions)
            return None if single and elided else Side.OPENS
        if mark == "“" and word_follows:
            return Side.OPENS
        doubtful = before[-1:].isdigit() or (single and before.lower().endswith(("s", "in")))
        return Side.MAY_CLOSE if doubtful else Side.CLOSES


class ChunkTable(dict[str, int]):
    """Maps a chunk to its row in tables of pieces, so that a text is looked up and never parsed again."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._first_piece = array("i", [0])
        self._pieces = array("i")

    def __missing__(self, chunk: str) -> int:
        for piece in self.vocabulary.pieces(chunk):
            self._pieces.extend(piece)
        self._first_piece.append(len(self._pieces) // len(Piece._fields))
        self[chunk] = row = len(self)
        return row

    def arrays(self) -> tuple[Ints, Ints]:
        """Where each chunk's pieces start, and the pieces, with a row for each field of `Piece`."""
        pieces = np.array(self._pieces, dtype=np.int32).reshape(-1, len(Piece._fields))
        return np.array(self._first_piece, dtype=np.intp), np.ascontiguousarray(pieces.T)
