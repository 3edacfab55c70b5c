"""Arithmetic on stretches of word positions. A span includes its start and excludes its end."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]


class Spans(NamedTuple):
    start: Ints
    end: Ints

    def take(self, which: Ints | Flags | slice) -> "Spans":
        return Spans(self.start[which], self.end[which])

    def positions(self) -> tuple[Ints, Ints]:
        """Every position in the spans, and the number of the span that it lies in."""
        lengths = self.end - self.start
        owner = np.repeat(np.arange(len(lengths)), lengths)
        return np.arange(len(owner)) + (self.start - np.cumsum(lengths) + lengths)[owner], owner

    def cover(self, size: int) -> Flags:
        """By position, whether it lies in a span."""
        covered = np.zeros(size, dtype=bool)
        # Each span starts where those before it end, so that no position is listed twice.
        spans = self.take(np.argsort(self.start))
        start = np.maximum(spans.start, np.append(0, np.maximum.accumulate(spans.end)[:-1]))
        covered[Spans(start, np.maximum(start, spans.end)).positions()[0]] = True
        return covered


def spans_of(pairs: list[tuple[int, int]]) -> Spans:
    table = np.array(pairs, dtype=np.intp).reshape(-1, 2)
    return Spans(table[:, 0], table[:, 1])


def joined(*parts: Spans) -> Spans:
    return Spans(np.concatenate([part.start for part in parts]), np.concatenate([part.end for part in parts]))


def overlapping(spans: Spans, others: Spans) -> Flags:
    """Which spans share a position with one of the others."""
    return _furthest_end(others, started_by=spans.end - 1) > spans.start


def inside(spans: Spans, others: Spans) -> Flags:
    """Which spans lie wholly in one of the others."""
    return _furthest_end(others, started_by=spans.start) >= spans.end


def leftmost_longest(spans: Spans) -> Ints:
    """One span for each run of overlapping spans, in order of position."""
    order = np.lexsort((-spans.end, spans.start))
    reached = np.maximum.accumulate(spans.end[order])
    is_first = np.ones(len(order), dtype=bool)
    is_first[1:] = spans.start[order][1:] >= reached[:-1]
    return order[is_first]


def rank_in_run(keys: Ints) -> Ints:
    """0, 1, 2, ... along each run of equal keys."""
    position = np.arange(len(keys))
    return position - np.maximum.accumulate(np.where(starts_run(keys), position, 0))


def starts_run(keys: Ints) -> Flags:
    is_first = np.ones(len(keys), dtype=bool)
    is_first[1:] = keys[1:] != keys[:-1]
    return is_first


def _furthest_end(spans: Spans, *, started_by: Ints) -> Ints:
    order = np.argsort(spans.start, kind="stable")
    reached = np.concatenate(([-1], np.maximum.accumulate(spans.end[order])))
    return reached[np.searchsorted(spans.start[order], started_by, side="right")]
