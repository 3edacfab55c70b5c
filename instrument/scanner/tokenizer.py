"""Turning a batch of texts into `Tokens`."""

import re
from collections.abc import Sequence

import numpy as np

from instrument.scanner.disfluency import MarkMasker, without_false_starts, without_repeats
from instrument.scanner.quotes import quotations
from instrument.scanner.spans import Flags, Ints, Spans
from instrument.scanner.tokens import Origins, Pause, Tokens
from instrument.scanner.vocabulary import FILLER_MARK, TURN_MARK, ChunkTable, Kind, Vocabulary

MOST_CHUNKS_REMEMBERED = 100_000
SLICE_LENGTH = 1 << 16
_WHITE_SPACE = re.compile(r"\s")


class Tokenizer:
    """Words that the vocabulary already holds keep their numbers in every batch."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._language = vocabulary.language
        stutters = self._language.stutters
        self._echoes = vocabulary.numbers(stutters.echoes if stutters else ())
        self._unfinished = vocabulary.numbers(self._language.unfinished)
        self._fixed_words = list(vocabulary.words)
        self._masker = MarkMasker(self._language)
        self._chunks = ChunkTable(vocabulary)

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        if len(self._chunks) > MOST_CHUNKS_REMEMBERED:
            self._chunks = ChunkTable(Vocabulary(self._language, self._fixed_words))
        text = self._masker.mask(_joined(texts))
        rows = self._look_up(text)
        first_piece, (kinds, values, starts, ends, counted) = self._chunks.arrays()
        piece, chunk = Spans(first_piece[rows], first_piece[1:][rows]).positions()

        is_word = (kinds == Kind.WORD)[piece]
        word_piece, mark_piece = np.flatnonzero(is_word), np.flatnonzero(~is_word)
        word = values[piece[word_piece]]
        mark_kind, mark_gap = kinds[piece[mark_piece]], mark_piece - np.arange(len(mark_piece))
        gaps = {kind: mark_gap[mark_kind == kind] for kind in Kind}
        pause = _pauses(gaps, len(word))
        commas = np.flatnonzero(pause == Pause.COMMA)
        pause[commas[np.isin(word[commas - 1], self._unfinished)]] = Pause.HESITATION

        kept = self._fluent(word, pause, gaps[Kind.CUT_OFF])
        kept_gaps, word_piece = np.append(kept, len(word)), word_piece[kept]
        turn_start = np.searchsorted(kept, np.append(0, gaps[Kind.TURN]))
        mark_turn = np.cumsum(mark_kind == Kind.TURN)
        is_quote = mark_kind == Kind.QUOTE
        punctuation = (mark_kind >= Kind.COMMA) & (mark_kind <= Kind.QUESTION_MARK)
        # A question mark before a turn's first word must not fall to the turn before.
        asks = (mark_kind == Kind.QUESTION_MARK) & (mark_gap > np.append(0, gaps[Kind.TURN])[mark_turn])
        return Tokens(
            texts=texts,
            words=self._chunks.vocabulary.words,
            word=word[kept],
            pause=pause[kept_gaps],
            after_question_mark=_flagged(mark_gap[asks], len(word))[kept_gaps],
            turn_start=turn_start,
            turn_words=np.diff(np.append(0, np.cumsum(counted[piece[word_piece]]))[turn_start]),
            punctuated=np.bincount(mark_turn[punctuation], minlength=len(texts)) > 0,
            quotations=quotations(
                mark_turn[is_quote].tolist(),
                np.searchsorted(kept, gaps[Kind.QUOTE]).tolist(),
                values[piece[mark_piece[is_quote]]].tolist(),
            ),
            origin=Origins(text, chunk, piece, starts, ends, word_piece),
        )

    def _look_up(self, text: str) -> Ints:
        """Each chunk's row. Slices keep the chunks in the processor's cache, and a huge line in memory."""
        rows, start = [np.empty(0, dtype=np.intp)], 0
        while start < len(text):
            space = _WHITE_SPACE.search(text, start + SLICE_LENGTH)
            end = space.end() if space else len(text)
            chunks = text[start:end].split()
            rows.append(np.fromiter(map(self._chunks.__getitem__, chunks), dtype=np.intp, count=len(chunks)))
            start = end
        return np.concatenate(rows)

    def _fluent(self, word: Ints, pause: Ints, cut_off_before: Ints) -> Ints:
        if self._language.stutters is None:
            return np.arange(len(word))
        kept = np.flatnonzero(
            without_false_starts(word, pause, cut_off_before, self._chunks.vocabulary.words)
        )
        return without_repeats(word, pause, kept, self._language.stutters, self._echoes)


def _joined(texts: Sequence[str]) -> str:
    """Each turn is followed by a mark. The text's own control characters must not pass for marks."""
    separator = f" {TURN_MARK} "
    text = separator.join([*texts, ""])
    if text.count(TURN_MARK) == len(texts) and FILLER_MARK not in text:
        return text
    return separator.join([*(t.replace(TURN_MARK, " ").replace(FILLER_MARK, " ") for t in texts), ""])


def _pauses(gaps: dict[Kind, Ints], word_count: int) -> Ints:
    pause = np.zeros(word_count + 1, dtype=np.int8)
    pause[gaps[Kind.ELLIPSIS]] = pause[gaps[Kind.CUT_OFF]] = Pause.HESITATION
    pause[gaps[Kind.COMMA]] = Pause.COMMA
    beside_filler = gaps[Kind.FILLER]
    pause[beside_filler] = np.minimum(pause[beside_filler], Pause.HESITATION)
    for kind in (Kind.STOP, Kind.QUESTION_MARK, Kind.TURN):
        pause[gaps[kind]] = Pause.SENTENCE
    pause[0] = Pause.SENTENCE
    return pause


def _flagged(gaps: Ints, word_count: int) -> Flags:
    flags = np.zeros(word_count + 1, dtype=bool)
    flags[gaps] = True
    return flags
