"""Measures of a turn's form, and of how it takes up the other speaker's last turn."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from instrument.engines.runs import Words
from instrument.engines.stems import NO_STEM, stem_numbers
from instrument.rubric.wording import Uptake
from instrument.scanner.hits import NO_STRETCH, Scan
from instrument.scanner.spans import Flags, Ints, starts_run

Floats = NDArray[np.float64]


class Measures:
    """Each name in `scorecard_rules.MEASURES` is a method that gives a value for every turn."""

    def __init__(self, scan: Scan, words: Words, uptake: Uptake | None) -> None:
        self._scan, self._tokens, self._meant, self._rules = scan, scan.tokens, words.meant, uptake
        self._words = np.diff(self._tokens.turn_start)
        self._values: dict[str, Floats] = {}

    def __getitem__(self, name: str) -> Floats:
        """A turn without words has 0 for all."""
        if name not in self._values:
            self._values[name] = np.where(self._words > 0, getattr(self, name)(), 0.0)
        return self._values[name]

    def length(self) -> Floats:
        return np.log2(np.maximum(self._words, 1))

    def brevity(self) -> Floats:
        return 1 / np.maximum(self._words, 1)

    def asks(self) -> Flags:
        return self["question_share"] > 0

    def question_share(self) -> Floats:
        return self._count(self._asking) / np.maximum(self._words, 1)

    def ends_asking(self) -> Flags:
        return np.append(False, self._asking)[self._tokens.turn_start[1:]]

    def reply(self) -> Flags:
        layout = self._scan.layout
        first_word = self._tokens.turn_start[layout.stretch_start[layout.stretch]]
        replies: Flags = (self._heard != NO_STRETCH) & (self._tokens.turn_start[:-1] == first_word)
        return replies

    def answer(self) -> Floats:
        asked: Flags = np.append(False, self._scan.asking)[self._stretch_bounds[1:]]
        return self["reply"] * asked[self._heard]

    def length_heard(self) -> Floats:
        return np.log2(1 + self._of_other(np.diff(self._stretch_bounds)))

    def content_share(self) -> Floats:
        return self._content_words / np.maximum(self._words, 1)

    def new_content(self) -> Floats:
        return np.log2(1 + self._content_words - self._count(self._taken_up))

    def i_to_you(self) -> Flags:
        spoke_of_self = self._tokens.among(self._uptake.first_person) & self._in_earshot
        return (self._of_other(self._by_stretch(np.flatnonzero(spoke_of_self))) > 0) & self._addresses

    def echo(self) -> Floats:
        return np.sqrt(self._count(self.echoes))

    def echo_share(self) -> Floats:
        return self._count(self.echoes) / np.maximum(self._content_words, 1)

    def echo_cover(self) -> Floats:
        by_stretch = np.bincount(self._heard_keys // self._width, minlength=len(self._stretch_bounds))
        return self._count(self.echoes) / np.maximum(self._of_other(by_stretch), 1)

    def echo_in_order(self) -> Floats:
        """Echoes that follow the same word as they did in the other's turn."""
        heard, own, word = self._heard_content, self.echoes, self._tokens.word
        heard, own = (at[self._tokens.turn_start[self._tokens.turn[at]] < at] for at in (heard, own))
        pairs = self._keys(self._stretch_at(heard), heard) * self._width + word[heard - 1]
        repeated = self._keys(self._heard[self._tokens.turn[own]], own) * self._width + word[own - 1]
        return self._count(own[_among(repeated, np.sort(pairs))]) / np.maximum(self._content_words, 1)

    def echo_to_you(self) -> Floats:
        return np.sqrt(self["echo_share"]) * self._addresses

    def echo_in_question(self) -> Floats:
        return np.sqrt(
            self._count(self.echoes[self._asking[self.echoes]]) / np.maximum(self._content_words, 1)
        )

    @cached_property
    def echoes(self) -> Ints:
        """The first place in each turn of each content word that it takes up."""
        at = self._taken_up
        return np.sort(at[np.unique(self._keys(self._tokens.turn[at], at), return_index=True)[1]])

    @cached_property
    def _taken_up(self) -> Ints:
        at = self._own_content
        return at[_among(self._keys(self._heard[self._tokens.turn[at]], at), self._heard_keys)]

    @property
    def _uptake(self) -> Uptake:
        assert self._rules is not None
        return self._rules

    @cached_property
    def _asking(self) -> Flags:
        return self._scan.asking & self._meant

    @cached_property
    def _addresses(self) -> Flags:
        return self._count(self._tokens.among(self._uptake.second_person) & self._meant & ~self._asking) > 0

    @cached_property
    def _heard(self) -> Ints:
        return self._scan.others_stretch(np.arange(len(self._words)))

    @cached_property
    def _stretch_bounds(self) -> Ints:
        return self._tokens.turn_start[self._scan.layout.stretch_start]

    @cached_property
    def _in_earshot(self) -> Flags:
        """The last words of each stretch: after a long speech, any word would be an echo."""
        bounds = self._stretch_bounds
        first = np.repeat(bounds[1:] - self._uptake.heard_words, np.diff(bounds))
        return np.arange(len(first)) >= first

    @cached_property
    def _stem(self) -> Ints:
        return stem_numbers(self._tokens, self._tokens.word, self._uptake)[self._tokens.word]

    @cached_property
    def _own_content(self) -> Ints:
        return np.flatnonzero((self._stem != NO_STEM) & self._meant)

    @cached_property
    def _content_words(self) -> Floats:
        return self._count(self._own_content)

    @cached_property
    def _heard_content(self) -> Ints:
        return np.flatnonzero((self._stem != NO_STEM) & self._in_earshot)

    @cached_property
    def _heard_keys(self) -> Ints:
        keys = np.sort(self._keys(self._stretch_at(self._heard_content), self._heard_content))
        return keys[starts_run(keys)]

    @property
    def _width(self) -> int:
        return len(self._tokens.words) + 2

    def _keys(self, owner: Ints, positions: Ints) -> Ints:
        """One number for a turn or stretch, and the stem at a position."""
        return owner.astype(np.int64) * self._width + self._stem[positions]

    def _stretch_at(self, positions: Ints) -> Ints:
        return self._scan.layout.stretch[self._tokens.turn[positions]]

    def _count(self, words: Ints | Flags) -> Floats:
        return np.bincount(self._tokens.turn[words], minlength=len(self._words)).astype(float)

    def _by_stretch(self, positions: Ints) -> Ints:
        return np.bincount(self._stretch_at(positions), minlength=len(self._stretch_bounds))

    def _of_other(self, by_stretch: Ints) -> Floats:
        return np.where(self._heard != NO_STRETCH, by_stretch[self._heard], 0.0)


def _among(keys: Ints, rising: Ints) -> Flags:
    found: Flags = np.append(rising, np.iinfo(np.int64).max)[np.searchsorted(rising, keys)] == keys
    return found
