"""Many sequences of words as one tree, so that one pass over a text finds them all."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from instrument.scanner.spans import Ints


class WordTree:
    """Words are numbered from 1 to `word_count`, and 0 is any other. Node 0 is the root."""

    def __init__(self, words: Ints, lengths: Ints, word_count: int) -> None:
        """`words` holds the sequences end to end."""
        self._width, first = word_count + 1, np.cumsum(lengths) - lengths
        #: By sequence, the node at which it ends.
        self.ending = np.zeros(len(lengths), dtype=np.intp)
        levels = [np.zeros(1, dtype=np.intp)]
        for depth in range(lengths.max(initial=0)):
            longer = np.flatnonzero(lengths > depth)
            steps = self.ending[longer] * self._width + words[first[longer] + depth]
            edges, place = np.unique(steps, return_inverse=True)
            self.ending[longer] = sum(map(len, levels)) + place
            levels.append(edges)
        # In the order of the nodes, these rise.
        self._edge = np.concatenate(levels)
        self.parent = self._edge // self._width
        self.depth = np.repeat(np.arange(len(levels)), [len(level) for level in levels])
        self._has_children = np.bincount(self.parent, minlength=len(self)) > 0
        self._below_root = self._child(np.arange(self._width))

    def __len__(self) -> int:
        return len(self._edge)

    def walk(self, opening: Ints, following: Ints) -> Iterator[tuple[Ints, Ints]]:
        """For one word, then two, and so on: where a path from the root starts, and the node it has reached.

        By position, `opening` has the word that may start a path, and `following` the word that may go on
        with one. `following` has one more entry, a 0 for the end.
        """
        start, node = np.arange(len(opening)), self._below_root[opening]
        for length in count(1):
            found = np.flatnonzero(node)
            start, node = start[found], node[found]
            yield start, node
            word = following[start + length]
            possible = np.flatnonzero((word > 0) & self._has_children[node])
            if not len(possible):
                return
            start, node = start[possible], self._child(node[possible] * self._width + word[possible])

    def _child(self, edges: Ints) -> Ints:
        place = np.minimum(np.searchsorted(self._edge, edges), len(self) - 1)
        child: Ints = place * (self._edge[place] == edges)
        return child
