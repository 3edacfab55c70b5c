"""Finding a scorecard's runs of words, and choosing those that count."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from instrument.rubric.scorecard_rules import Run
from instrument.scanner.context import Skip
from instrument.scanner.hits import Scan
from instrument.scanner.spans import Flags, Ints, Spans, starts_run
from instrument.scanner.tokens import Pause
from instrument.scanner.word_tree import WordTree

#: A word's setting is the sum of those that hold for it.
ASKS, OPENS, SETTINGS = 1, 2, 4
NO_ROW = -1


class Words(NamedTuple):
    """By position: whether a word is the speaker's own and meant, its setting, and whether a run may go on
    into it. `joins` has one more entry for the end.
    """

    meant: Flags
    setting: Ints
    joins: Flags

    @classmethod
    def of(cls, scan: Scan, lead_ins: Sequence[str]) -> "Words":
        tokens = scan.tokens
        borrowed = scan.covered(Skip.QUOTED) | scan.covered(Skip.REPORTED)
        opens = tokens.pause[:-1] != Pause.NONE
        opens[1:] |= tokens.among(lead_ins)[:-1]
        # A run that starts at or before a negator holds it, so it may go on into what is negated.
        joins = np.append(~borrowed, False) & (tokens.pause != Pause.SENTENCE)
        setting = scan.asking * np.int8(ASKS) + opens * np.int8(OPENS)
        return cls(~borrowed & ~scan.covered(Skip.NEGATED), setting, joins)


class Matches(NamedTuple):
    """Where some run starts, in order. `key` stands for the longest one there, and for the setting."""

    start: Ints
    turn: Ints
    key: Ints


class Counted(NamedTuple):
    """In order of position."""

    row: Ints
    turn: Ints
    spans: Spans


class RunTree:
    """Finds the runs of one or more scorecards in one pass."""

    def __init__(self, runs: Sequence[Run]) -> None:
        words = [word for run in runs for word in run.words]
        self._word = {word: n for n, word in enumerate(sorted(set(words)), start=1)}
        numbers = np.array([self._word[word] for word in words], dtype=np.intp)
        self._tree = WordTree(numbers, np.array([len(run.words) for run in runs], np.intp), len(self._word))
        self._node = dict(zip((run.words for run in runs), self._tree.ending.tolist(), strict=True))

    def find(self, scan: Scan, words: Words) -> Matches:
        tokens = scan.tokens
        known = np.array([self._word.get(word, 0) for word in tokens.words], dtype=np.intp)
        word, deepest = np.append(known[tokens.word], 0), np.zeros(len(tokens), dtype=np.intp)
        for start, node in self._tree.walk(word[:-1] * words.meant, word * words.joins):
            deepest[start] = node
        start = np.flatnonzero(deepest)
        return Matches(start, tokens.turn[start], deepest[start] * SETTINGS + words.setting[start])

    def table(self, runs: Sequence[Run]) -> "RunTable":
        """Of the runs that start at a word, the longest counts, and of those the one that demands most."""
        row = np.full((len(self._tree), SETTINGS), NO_ROW, dtype=np.int32)
        node = np.array([self._node[run.words] for run in runs], dtype=np.intp)
        demand = np.array([ASKS * run.asks + OPENS * run.opens for run in runs], dtype=np.intp)
        for demanded in range(SETTINGS):
            own = np.flatnonzero(demand == demanded)
            for setting in (s for s in range(SETTINGS) if s & demanded == demanded):
                row[node[own], setting] = own
        for depth in range(2, int(self._tree.depth[-1]) + 1):
            at = self._tree.depth == depth
            row[at] = np.where(row[at] == NO_ROW, row[self._tree.parent[at]], row[at])
        return RunTable(row.ravel(), self._tree.depth[node])


class RunTable(NamedTuple):
    """One scorecard's row for each key of `Matches`, and each row's number of words."""

    row: Ints
    length: Ints

    def counted(self, matches: Matches) -> Counted:
        """A run inside a longer one does not count, and a row counts once in a turn."""
        row = self.row[matches.key]
        found = np.flatnonzero(row != NO_ROW)
        row = row[found]
        reached = np.maximum.accumulate(matches.start[found] + self.length[row])
        outer = np.flatnonzero(starts_run(reached))
        found, row = found[outer], row[outer]
        # Each key ends in its own place, since sorting numbers is many times faster than sorting places.
        bits = len(found).bit_length()
        keys = np.sort(
            (matches.turn[found].astype(np.int64) * len(self.length) + row) << bits | np.arange(len(found))
        )
        is_first = np.zeros(len(found), dtype=bool)
        is_first[keys[starts_run(keys >> bits)] & ((1 << bits) - 1)] = True
        first = np.flatnonzero(is_first)
        found, row = found[first], row[first]
        start = matches.start[found]
        return Counted(row, matches.turn[found], Spans(start, start + self.length[row]))


@lru_cache(maxsize=4)
def compiled(cards: tuple[tuple[str, ...], ...]) -> tuple[RunTree, list[RunTable]]:
    """One tree for the rows of several scorecards, and a table for each."""
    runs = [[Run.read(row) for row in rows] for rows in cards]
    tree = RunTree([run for own in runs for run in own])
    return tree, [tree.table(own) for own in runs]
