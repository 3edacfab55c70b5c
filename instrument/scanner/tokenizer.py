"""A batch of texts as `Tokens`: marks, asides and stutters are passed over, and quotations paired."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np

from instrument.rubric.wording import Language, Stutters
from instrument.scanner.spans import Flags, Ints, Spans, spans_of
from instrument.scanner.tokens import Origins, Pause, Tokens
from instrument.scanner.vocabulary import FILLER_MARK, TURN_MARK, ChunkTable, Kind, Side, Vocabulary

MOST_CHUNKS_REMEMBERED = 100_000
SLICE_LENGTH = 1 << 16
_WHITE_SPACE = re.compile(r"\s")
LONGEST_MARK = 60


class Tokenizer:
    """Words that the vocabulary already holds keep their numbers in every batch."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._language = vocabulary.language
        stutters = self._language.stutters
        self._echoes = vocabulary.numbers(stutters.echoes if stutters else ())
        self._unfinished = vocabulary.numbers(self._language.unfinished)
        self._fixed_words = list(vocabulary.words)
        self._masker = _MarkMasker(self._language)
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
            _without_false_starts(word, pause, cut_off_before, self._chunks.vocabulary.words)
        )
        return _without_repeats(word, pause, kept, self._language.stutters, self._echoes)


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


class _MarkMasker:
    """Turns `[inaudible 00:02]`, `(laughs)` and `, you know,` into a filler of the same length."""

    def __init__(self, language: Language) -> None:
        inner = rf"[^\[\]{{}}<>{TURN_MARK}]{{0,{LONGEST_MARK}}}"
        # One expression for each opening character, which `re` finds many times faster than a choice.
        expressions = []
        if language.bracketed_marks:
            expressions += [rf"\[{inner}\]", rf"\{{{inner}\}}", rf"<(?=/?[^\W\d]){inner}>"]
        if marks := _choice(language.parenthesised_marks):
            expressions += [rf"\((?i:{marks})(?:[\s\d:.,]{{0,12}})\)", rf"\*(?i:{marks})\*"]
        self._marks = [re.compile(expression) for expression in expressions]
        asides = _choice(language.asides)
        self._asides = re.compile(rf",\s{{0,8}}(?i:{asides})(?=\s?,)") if asides else None

    def mask(self, text: str) -> str:
        for expression in self._marks:
            text = expression.sub(lambda match: FILLER_MARK.ljust(len(match[0])), text)
        if self._asides:
            text = self._asides.sub(lambda match: f",{FILLER_MARK}".ljust(len(match[0])), text)
        return text


def _choice(phrases: tuple[str, ...]) -> str:
    return "|".join(r"\s+".join(map(re.escape, phrase.split())) for phrase in phrases)


def _without_false_starts(word: Ints, pause: Ints, cut_off_before: Ints, words: list[str]) -> Flags:
    """Flags all but the "r-" of "r- right", and hands each false start's pause on to the next word."""
    kept = np.ones(len(word), dtype=bool)
    for position in cut_off_before[pause[cut_off_before] != Pause.SENTENCE].tolist():
        if words[word[position]].startswith(words[word[position - 1]]):
            kept[position - 1] = False
            pause[position] = pause[position - 1]
    return kept


def _without_repeats(word: Ints, pause: Ints, kept: Ints, rules: Stutters, echoes: Ints) -> Ints:
    """The positions in `kept`, less each further saying of a stretch within a sentence."""
    sentence_start = np.flatnonzero(pause == Pause.SENTENCE)
    said = word[kept]
    for length in range(1, rules.longest + 1):
        again = np.flatnonzero(said[length:] == said[:-length]) + length
        first, second = (np.searchsorted(sentence_start, kept[at], "right") for at in (again - length, again))
        again = again[first == second]
        if length == 1:
            again = again[~np.isin(said[again], echoes) | (pause[kept[again - 1]] != Pause.NONE)]
        run_start = np.flatnonzero(np.diff(again, prepend=-2) != 1)
        repeats = np.diff(run_start, append=len(again)) // length
        stutter = (repeats > 0) & (repeats <= rules.most_repeats)
        if stutter.any():
            start = again[run_start[stutter]]
            remaining = np.ones(len(kept), dtype=bool)
            remaining[Spans(start, start + repeats[stutter] * length).positions()[0]] = False
            kept, said = kept[remaining], said[remaining]
    return kept


def quotations(turns: list[int], positions: list[int], marks: list[int]) -> Spans:
    """The words inside paired marks. Each mark stands before the word at its position.

    Single and double marks pair separately, within a turn. A mark with no partner quotes nothing.
    """
    quoted: list[tuple[int, int]] = []
    for single in (0, 1):
        own = (row for row in zip(turns, positions, marks, strict=True) if row[2] % 2 == single)
        for _, in_turn in groupby(own, key=lambda row: row[0]):
            quoted += _paired((position, mark // 2) for _, position, mark in in_turn)
    return spans_of(quoted)


def _paired(marks: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    pairs = []
    opened: int | None = None
    # In "'the kids' bus is late'", the doubtful mark closes only if no sure one follows.
    doubtful: int | None = None
    for position, side in marks:
        if side == Side.OPENS or (side == Side.EITHER and opened is None):
            if opened is not None and doubtful is not None:
                pairs.append((opened, doubtful))
            opened, doubtful = position, None
        elif opened is None:
            continue
        elif side == Side.MAY_CLOSE:
            doubtful = position if doubtful is None else doubtful
        else:
            pairs.append((opened, position))
            opened = doubtful = None
    if opened is not None and doubtful is not None:
        pairs.append((opened, doubtful))
    return pairs
