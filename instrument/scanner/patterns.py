"""A rubric's regular expressions, run only around their anchors and only for a limited time."""

import time
from itertools import accumulate

import numpy as np
import regex

from instrument.files.errors import InputError
from instrument.scanner.spans import Spans, spans_of
from instrument.scanner.tokens import Tokens

#: A pattern sees this many words of the sentence on each side of its anchor, which keeps time linear.
WINDOW = 40
# Thousands of times what a sound pattern needs.
BASE_SECONDS = 1.0
SECONDS_PER_WINDOW = 0.001


def find_pattern(expression: str, anchors: Spans | None, tokens: Tokens, *, marker: str) -> Spans:
    """Matches that cover whole words. Without anchors, every sentence is tried."""
    compiled, matched = regex.compile(expression, regex.IGNORECASE), []
    deadline = time.process_time() + BASE_SECONDS
    for first, last in _windows(anchors, tokens):
        deadline += SECONDS_PER_WINDOW
        words = tokens.plain(first, last)
        try:
            allowed = max(deadline - time.process_time(), 0)
            matches = [match.span() for match in compiled.finditer(" ".join(words), timeout=allowed)]
        except (TimeoutError, MemoryError):
            raise InputError(
                f"The pattern {expression!r} of marker {marker!r} runs away on {' '.join(words)[:60]!r}. "
                "Remove repeats within repeats, such as (a+)+, or write it as phrases."
            ) from None
        if matches:
            word_at = {
                offset: first + n
                for n, offset in enumerate(accumulate((len(w) + 1 for w in words), initial=0))
            }
            matched += [
                (word_at[start], word_at[end + 1])
                for start, end in matches
                if start in word_at and end + 1 in word_at
            ]
    return spans_of(matched)


def _windows(anchors: Spans | None, tokens: Tokens) -> list[tuple[int, int]]:
    if anchors is None:
        sentences = Spans(tokens.sentence_start[:-1], tokens.sentence_start[1:])
        position, sentence = sentences.positions()
        position = position[(position - sentences.start[sentence]) % WINDOW == 0]
        anchors = Spans(position, position + 1)
    sentences = tokens.sentences_at(anchors.start)
    first = np.maximum(sentences.start, anchors.start - WINDOW)
    last = np.minimum(sentences.end, anchors.end + WINDOW)
    return sorted(set(zip(first.tolist(), last.tolist(), strict=True)))
