"""Finding a rubric's wording: all phrases in one tree, and regular expressions around their anchors."""

import time
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise

import numpy as np
import regex

from instrument.files.errors import InputError
from instrument.rubric.wording import Pattern
from instrument.scanner.spans import Flags, Ints, Spans, spans_of
from instrument.scanner.tokens import Pause, Tokens
from instrument.scanner.vocabulary import Kind, Vocabulary
from instrument.scanner.word_tree import WordTree

LONGEST_PHRASE = 40
_PERMITS = {Kind.COMMA: Pause.COMMA, Kind.STOP: Pause.SENTENCE, Kind.QUESTION_MARK: Pause.SENTENCE}

#: A pattern sees this many words of the sentence on each side of its anchor, which keeps time linear.
WINDOW = 40
# Thousands of times what a sound pattern needs.
BASE_SECONDS = 1.0
SECONDS_PER_WINDOW = 0.001


class PhraseFinder:
    """Finds families of phrases. In a phrase, `,` permits a comma and `.` any punctuation;
    `^` demands the start of a clause and `$` its end.
    """

    def __init__(self, families: Sequence[Sequence[str]], vocabulary: Vocabulary) -> None:
        self._family_count = len(families)
        self._lead_ins = vocabulary.numbers(vocabulary.language.lead_ins)
        reader = _PhraseReader(vocabulary)
        phrases = [phrase for family in families for phrase in family]
        read = [reader.read(phrase) for phrase in phrases]
        self._family = np.repeat(np.arange(len(families)), [len(f) for f in families])
        self._opens = np.array([phrase.startswith("^") for phrase in phrases], dtype=bool)
        self._closes = np.array([phrase.endswith("$") for phrase in phrases], dtype=bool)
        self._length = np.array([len(words) for words, _ in read], dtype=np.intp)
        self._first = np.cumsum(self._length) - self._length
        self._permitted = np.fromiter(chain.from_iterable(permits for _, permits in read), dtype=np.int8)

        self._known_words = len(vocabulary.words)
        words = np.fromiter(chain.from_iterable(words for words, _ in read), dtype=np.intp)
        self._tree = WordTree(words + 1, self._length, self._known_words)
        # Several phrases may end at one node.
        self._by_node = np.argsort(self._tree.ending, kind="stable")
        bounds = np.searchsorted(self._tree.ending[self._by_node], np.arange(len(self._tree) + 1))
        self._ending_at = Spans(bounds[:-1], bounds[1:])

    def find(self, tokens: Tokens) -> list[Spans]:
        """Every match of each family, overlapping ones too, in order of their ends, longest first."""
        word = np.append((tokens.word + 1) * (tokens.word < self._known_words), 0)
        start, node = map(np.concatenate, zip(*self._tree.walk(word[:-1], word), strict=True))
        place, path = self._ending_at.take(node).positions()
        phrase, start = self._by_node[place], start[path]
        spans = Spans(start, start + self._length[phrase])

        valid = self._anchored(tokens, phrase, spans) & self._unbroken(tokens, phrase, spans)
        # Each match is one number, since sorting numbers is many times faster than sorting places.
        shape = (self._family_count, len(word), LONGEST_PHRASE)
        keys = np.ravel_multi_index(
            (self._family[phrase], spans.end, LONGEST_PHRASE - self._length[phrase]), shape
        )
        family, end, shortness = np.unravel_index(np.sort(keys[valid]), shape)
        spans = Spans(end - LONGEST_PHRASE + shortness, end)
        bounds = np.searchsorted(family, np.arange(self._family_count + 1))
        return [spans.take(slice(first, last)) for first, last in pairwise(bounds.tolist())]

    def _anchored(self, tokens: Tokens, phrase: Ints, spans: Spans) -> Flags:
        holds: Flags = ~self._closes[phrase] | (tokens.pause[spans.end] != Pause.NONE)
        mid_clause = np.flatnonzero(self._opens[phrase] & (tokens.pause[spans.start] == Pause.NONE))
        holds[mid_clause] &= tokens.is_one_of(spans.start[mid_clause] - 1, self._lead_ins)
        return holds

    def _unbroken(self, tokens: Tokens, phrase: Ints, spans: Spans) -> Flags:
        """No punctuation inside, but where the phrase permits it; and never two turns."""
        position, match = Spans(spans.start + 1, spans.end).positions()
        paused = np.flatnonzero(tokens.pause[position] > Pause.HESITATION)
        position, match = position[paused], match[paused]
        permitted = self._permitted[self._first[phrase[match]] + position - spans.start[match]]
        broken = (tokens.pause[position] > permitted) | (tokens.turn[position] != tokens.turn[position - 1])
        holds = np.ones(len(phrase), dtype=bool)
        holds[match[broken]] = False
        return holds


class _PhraseReader:
    """Reads a phrase as the tokenizer reads text, so that the two always agree."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._steps: dict[str, list[int]] = {}

    def read(self, phrase: str) -> tuple[list[int], list[int]]:
        """The phrase's word numbers, and the longest pause permitted before each."""
        words, permits, permit = [], [], 0
        for chunk in phrase.split():
            steps = self._steps.get(chunk)
            for step in self._read_chunk(chunk) if steps is None else steps:
                if step < 0:
                    permit = max(permit, -step)
                else:
                    words.append(step)
                    permits.append(permit)
                    permit = 0
        if not 0 < len(words) <= LONGEST_PHRASE:
            raise InputError(
                f"The rubric's phrase {phrase!r} has {len(words)} words once fillers are dropped. "
                f"Give it 1 to {LONGEST_PHRASE}, or remove it."
            )
        return words, permits

    def _read_chunk(self, chunk: str) -> list[int]:
        """Word numbers, and permitted pauses as negative numbers."""
        self._steps[chunk] = [
            piece.value if piece.kind == Kind.WORD else -int(_PERMITS[Kind(piece.kind)])
            for piece in self._vocabulary.pieces(chunk)
            if piece.kind == Kind.WORD or piece.kind in _PERMITS
        ]
        return self._steps[chunk]


def find_pattern(pattern: Pattern, anchors: Spans | None, tokens: Tokens, *, marker: str) -> Spans:
    """Matches that cover whole words. Without anchors, every sentence is tried."""
    compiled, matched = regex.compile(pattern.regex, regex.IGNORECASE), []
    deadline = time.process_time() + BASE_SECONDS
    for first, last in _windows(anchors, tokens, to_pause=pattern.to_pause):
        deadline += SECONDS_PER_WINDOW
        words = tokens.plain(first, last)
        try:
            allowed = max(deadline - time.process_time(), 0)
            matches = [match.span() for match in compiled.finditer(" ".join(words), timeout=allowed)]
        except (TimeoutError, MemoryError):
            raise InputError(
                f"The pattern {pattern.regex!r} of marker {marker!r} runs away on "
                f"{' '.join(words)[:60]!r}. "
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


def _windows(anchors: Spans | None, tokens: Tokens, *, to_pause: bool) -> list[tuple[int, int]]:
    if anchors is None:
        sentences = Spans(tokens.sentence_start[:-1], tokens.sentence_start[1:])
        position, sentence = sentences.positions()
        position = position[(position - sentences.start[sentence]) % WINDOW == 0]
        anchors = Spans(position, position + 1)
    sentences = tokens.sentences_at(anchors.start)
    first = np.maximum(sentences.start, anchors.start - WINDOW)
    last = np.minimum(sentences.end, anchors.end + WINDOW)
    if to_pause:
        pauses = np.append(np.flatnonzero(tokens.pause), len(tokens.word))
        last = np.minimum(last, pauses[np.searchsorted(pauses, anchors.end)])
    return sorted(set(zip(first.tolist(), last.tolist(), strict=True)))
