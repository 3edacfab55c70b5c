"""Finding a dictionary's entries: words, stems that end in `*`, and phrases of those."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np

from instrument.rubric.wording import Marker
from instrument.scanner.spans import Ints, Spans
from instrument.scanner.tokens import Pause, Tokens
from instrument.scanner.vocabulary import Kind, Vocabulary

Entry = tuple[str, ...]
#: By marker, whether an entry counts, or only keeps its words from the marker's other entries.
Claims = dict[int, bool]


def spelled(entry: str, vocabulary: Vocabulary) -> Entry:
    """Its words as a text's are read."""
    words: list[str] = []
    for chunk in entry.split():
        pieces = vocabulary.pieces(chunk.removesuffix("*"))
        words += [vocabulary.words[piece.value] for piece in pieces if piece.kind == Kind.WORD]
        if words and chunk.endswith("*"):
            words[-1] += "*"
    return tuple(words)


def forms_of(word: str) -> list[str]:
    """The words and stems that match it, the most specific first."""
    stem = word.removesuffix("*")
    return [word] * (stem == word) + [f"{stem[:length]}*" for length in range(len(stem), 0, -1)]


class Entries:
    """A marker counts a stretch of words once, by its longest entry there, and then its most specific."""

    def __init__(self, markers: Sequence[Marker], vocabulary: Vocabulary) -> None:
        self._count = len(markers)
        self._claims: dict[Entry, Claims] = defaultdict(dict)
        for number, marker in enumerate(markers):
            for entries, counts in ((marker.not_words, False), (marker.words, True)):
                for entry in entries:
                    self._claims[spelled(entry, vocabulary)][number] = counts
        phrases = [entry for entry in self._claims if len(entry) > 1]
        self._openings = {phrase[:length] for phrase in phrases for length in range(1, len(phrase) + 1)}
        self._in_phrases = set(chain.from_iterable(phrases))
        self._known: dict[str, tuple[list[int], list[str]]] = {}

    def find(self, tokens: Tokens) -> list[Spans]:
        """For each marker, in order of position."""
        known = [self._known.get(word) or self._learn(word) for word in tokens.words]
        sizes = np.array([len(markers) for markers, _ in known], dtype=np.intp)
        listed = np.fromiter(chain.from_iterable(markers for markers, _ in known), np.int16)
        each = sizes[tokens.word]
        start = np.repeat(np.arange(len(tokens)), each)
        first_listed = (np.cumsum(sizes) - sizes)[tokens.word] - (np.cumsum(each) - each)
        marker = listed[first_listed[start] + np.arange(len(start))]
        edges = np.cumsum(np.bincount(marker, minlength=self._count))[:-1]
        alone = np.split(start[np.argsort(marker, kind="stable")], edges)
        phrases = self._phrases(tokens, [forms for _, forms in known])
        return [_merged(words, phrases[number], len(tokens)) for number, words in enumerate(alone)]

    def _learn(self, word: str) -> tuple[list[int], list[str]]:
        """The markers that count it alone, and its forms that are part of some phrase."""
        forms = forms_of(word)
        claims = self._claims_of([(form,) for form in forms])
        counting = [number for number, counts in claims.items() if counts]
        self._known[word] = counting, [form for form in forms if form in self._in_phrases]
        return self._known[word]

    def _claims_of(self, entries: Sequence[Entry]) -> Claims:
        return {n: counts for e in reversed(entries) for n, counts in self._claims.get(e, {}).items()}

    def _phrases(self, tokens: Tokens, forms: Sequence[list[str]]) -> dict[int, list[tuple[int, int, bool]]]:
        """By marker: the start and end of each phrase, and whether it counts."""
        found: dict[int, list[tuple[int, int, bool]]] = defaultdict(list)
        start, key, open_entries = np.arange(len(tokens)), np.zeros(len(tokens), dtype=np.int64), [[Entry()]]
        usable, length = np.append(np.array([bool(own) for own in forms], dtype=bool)[tokens.word], False), 0
        while len(start):
            goes_on = usable[start + length] & (
                (tokens.pause[start + length] != Pause.SENTENCE) | (not length)
            )
            start, key = start[goes_on], key[goes_on]
            pairs, key = np.unique(key * len(forms) + tokens.word[start + length], return_inverse=True)
            open_entries = [
                [(*e, form) for e in open_entries[at] for form in forms[word] if (*e, form) in self._openings]
                for at, word in (divmod(pair, len(forms)) for pair in pairs.tolist())
            ]
            is_open = np.array([bool(entries) for entries in open_entries], dtype=bool)[key]
            start, key, length = start[is_open], key[is_open], length + 1
            claims = [self._claims_of(entries) for entries in open_entries]
            for at, own in zip(start.tolist(), key.tolist(), strict=True) if length > 1 else ():
                for number, counts in claims[own].items():
                    found[number].append((at, at + length, counts))
        return found


def _merged(words: Ints, phrases: list[tuple[int, int, bool]], size: int) -> Spans:
    if not phrases:
        return Spans(words, words + 1)
    taken, counted, reached = np.zeros(size, dtype=bool), [], 0
    for start, end, counts in sorted(phrases, key=lambda phrase: (phrase[0], -phrase[1])):
        if start >= reached:
            taken[start:end], reached = True, end
            counted += [(start, end)] * counts
    words = words[~taken[words]]
    spans = np.vstack((np.column_stack((words, words + 1)), np.array(counted, dtype=np.intp).reshape(-1, 2)))
    return Spans(*spans[np.argsort(spans[:, 0])].T)
