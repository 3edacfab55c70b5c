"""Finding what transcribers differ most in: non-speech marks, asides and stutters."""

import re

import numpy as np

from instrument.rubric.language import Language, Stutters
from instrument.scanner.spans import Flags, Ints, Spans
from instrument.scanner.tokens import Pause
from instrument.scanner.vocabulary import FILLER_MARK, TURN_MARK

LONGEST_MARK = 60


class MarkMasker:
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


def without_false_starts(word: Ints, pause: Ints, cut_off_before: Ints, words: list[str]) -> Flags:
    """Flags all but the "r-" of "r- right", and hands each false start's pause on to the next word."""
    kept = np.ones(len(word), dtype=bool)
    for position in cut_off_before[pause[cut_off_before] != Pause.SENTENCE].tolist():
        if words[word[position]].startswith(words[word[position - 1]]):
            kept[position - 1] = False
            pause[position] = pause[position - 1]
    return kept


def without_repeats(word: Ints, pause: Ints, kept: Ints, rules: Stutters, echoes: Ints) -> Ints:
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
