"""What every parser collects, and how its segments become turns."""

import operator
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress, count, pairwise
from typing import NamedTuple

from instrument.transcripts.labels import ends_sentence

MOST_QUOTED = 3
#: The silence, in seconds, that ends an utterance: after a sentence, within one, and without punctuation.
AFTER_SENTENCE, WITHIN_SENTENCE, UNPUNCTUATED = 0.2, 3.0, 1.0
_ASCII_SPACES = "\t\n\v\f\r\x1c\x1d\x1e\x1f"
_OTHER_SPACES = "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_EXCERPTS = re.compile(r" \(“.*”(?:, …)?\)")


@dataclass(frozen=True, slots=True)
class Transcript:
    """Turns as columns. Times are in seconds, and None where the file has none."""

    format: str
    speakers: Sequence[str | None]
    texts: Sequence[str]
    starts: Sequence[float | None] | None = None
    ends: Sequence[float | None] | None = None
    warnings: tuple[str, ...] = ()
    #: A table's own numbers, where its rows are kept apart.
    numbers: Sequence[int] | None = None


class Piece(NamedTuple):
    speaker: str | None
    text: str
    start: float | None = None
    end: float | None = None


def interleaved(channels: Sequence[Sequence[Piece]]) -> list[Piece]:
    """The words of several channels, an utterance at a time, so that a listener's `Mm` splits no sentence."""
    utterances: list[list[Piece]] = []
    for words in channels:
        within = WITHIN_SENTENCE if any(ends_sentence(word.text) for word in words) else UNPUNCTUATED
        utterances += [[word] for word in words[:1]]
        for before, word in pairwise(words):
            pause = (word.start or 0) - (before.end or before.start or 0)
            if pause > (AFTER_SENTENCE if ends_sentence(before.text) else within):
                utterances.append([])
            utterances[-1].append(word)
    if len(channels) > 1:
        utterances.sort(key=lambda words: words[0].start or 0)
    return [word for words in utterances for word in words]


@dataclass(slots=True)
class Segments:
    """Speech as the file cuts it. The lists of times may be left empty."""

    speakers: list[str | None] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    starts: list[float | None] = field(default_factory=list)
    ends: list[float | None] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    #: The number that a table gives each, where turns are to be units.
    numbers: list[int] = field(default_factory=list)

    def add(
        self, speaker: str | None, text: str, start: float | None = None, end: float | None = None
    ) -> None:
        self.speakers.append(" ".join(speaker.split()) or None if speaker else None)
        self.texts.append(text)
        self.starts.append(start)
        self.ends.append(end)

    def warn_of(self, lines: Sequence[str], what: str) -> None:
        """Warn of lines that were left out or could be read otherwise, quoting the first few."""
        if lines:
            shown = [f"“{' '.join(line[:60].split())}”" for line in lines[:MOST_QUOTED]]
            more = ", …" if len(lines) > MOST_QUOTED else ""
            self.warnings.append(f"{what}: {len(lines):,} ({', '.join(shown)}{more}).")

    def joined(self, format_name: str) -> Transcript:
        """Tidy white space, drop empty segments, and join those of one speaker that follow each other.

        Numbered segments all stay, and are joined only where they share a number too.
        """
        texts, speakers, starts, ends = _tidy(self.texts), self.speakers, self.starts, self.ends
        numbers = self.numbers
        if any(name and not unicodedata.is_normalized("NFC", name) for name in set(speakers)):
            speakers = [name and unicodedata.normalize("NFC", name) for name in speakers]
        if not numbers and not all(texts):
            speakers = list(compress(speakers, texts))
            starts, ends = list(compress(starts, texts)), list(compress(ends, texts))
            texts = list(filter(None, texts))
        keys = numbers or speakers
        firsts = [0, *compress(count(1), map(operator.ne, keys, keys[1:]))]
        if len(firsts) < len(texts):
            spans = list(pairwise([*firsts, len(texts)]))
            speakers = [speakers[first] for first in firsts]
            numbers = numbers and [numbers[first] for first in firsts]
            texts = [texts[a] if b - a == 1 else " ".join(filter(None, texts[a:b])) for a, b in spans]
            starts = starts and [next((t for t in starts[a:b] if t is not None), None) for a, b in spans]
            ends = ends and [max((t for t in ends[a:b] if t is not None), default=None) for a, b in spans]
        times = _if_any(starts), _if_any(ends)
        return Transcript(format_name, speakers, texts, *times, tuple(self.warnings), numbers or None)


def without_excerpts(warning: str) -> str:
    """A warning without the lines that it quotes, which may hold names."""
    return _EXCERPTS.sub("", warning)


def _tidy(texts: list[str]) -> list[str]:
    """Working on all the texts at once is several times cheaper than splitting each into words."""
    texts = list(map(str.strip, texts))
    whole = "\0".join(texts)
    spaces = _ASCII_SPACES if whole.isascii() else _ASCII_SPACES + _OTHER_SPACES
    tidied = whole
    for space in spaces:
        tidied = tidied.replace(space, " ") if space in tidied else tidied
    while len(shorter := tidied.replace("  ", " ")) < len(tidied):
        tidied = shorter
    if tidied == whole:
        return texts
    pieces = tidied.split("\0")
    return pieces if len(pieces) == len(texts) else [" ".join(text.split()) for text in texts]


def _if_any(times: list[float | None]) -> list[float | None] | None:
    return times if times.count(None) < len(times) else None
