"""Runs of exclamation marks and of capitals, which the scanner's plain words no longer show."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from instrument.rubric.stress_rules import Emphasis
from instrument.scanner.hits import Scan
from instrument.scanner.layout import NO_UNIT
from instrument.scanner.spans import Flags, Ints, Spans, joined, starts_run

_LAST_ASCII = 0x7F


class Runs(NamedTuple):
    """`turn` counts through the batch, and offsets count code points in that turn."""

    unit: Ints
    turn: Ints
    start: Ints
    end: Ints


# A fit combines one scan hundreds of times.
_remembered: WeakKeyDictionary[Scan, dict[Emphasis, Runs]] = WeakKeyDictionary()


def emphatic_runs(scan: Scan, rules: Emphasis) -> Runs:
    known = _remembered.setdefault(scan, {})
    if rules not in known:
        known[rules] = _find(scan, rules)
    return known[rules]


def _find(scan: Scan, rules: Emphasis) -> Runs:
    texts = scan.tokens.texts
    codes = np.frombuffer("\n".join(texts).encode("utf-32-le", "surrogatepass"), dtype="<u4")
    spans = joined(_runs(codes == ord("!"), rules.exclamation_marks), _runs(_capitals(codes), rules.capitals))
    offset = np.cumsum([0, *(len(text) + 1 for text in texts)])
    turn = np.searchsorted(offset, spans.start, side="right") - 1
    scored = scan.layout.unit[turn] != NO_UNIT
    spans, turn = spans.take(scored), turn[scored]
    return Runs(scan.layout.unit[turn], turn, spans.start - offset[turn], spans.end - offset[turn])


def _capitals(codes: Ints) -> Flags:
    is_capital: Flags = (codes >= ord("A")) & (codes <= ord("Z"))
    beyond = np.flatnonzero(codes > _LAST_ASCII)
    distinct, which = np.unique(codes[beyond], return_inverse=True)
    letters = map(chr, distinct.tolist())
    is_capital[beyond] = np.array([c.isalpha() and c.isupper() for c in letters], dtype=bool)[which]
    return is_capital


def _runs(flags: Flags, shortest: int) -> Spans:
    position = np.flatnonzero(flags)
    first = np.flatnonzero(starts_run(position - np.arange(len(position))))
    length = np.diff(first, append=len(position))
    return Spans(position[first], position[first] + length).take(length >= shortest)
