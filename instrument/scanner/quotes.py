"""Pairing quotation marks."""

from collections.abc import Iterable
from itertools import groupby

from instrument.scanner.spans import Spans, spans_of
from instrument.scanner.vocabulary import Side


def quotations(turns: list[int], positions: list[int], marks: list[int]) -> Spans:
    """The words inside paired marks. Each mark stands before the word at its position.

    Single and double marks pair separately, within a turn. A mark with no partner quotes nothing.
    """
    quotations: list[tuple[int, int]] = []
    for single in (0, 1):
        own = (row for row in zip(turns, positions, marks, strict=True) if row[2] % 2 == single)
        for _, in_turn in groupby(own, key=lambda row: row[0]):
            quotations += _paired((position, mark // 2) for _, position, mark in in_turn)
    return spans_of(quotations)


def _paired(marks: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    pairs = []
    opened: int | None = None
    # In "'the kids' bus is late'", the doubtful mark closes only if no sure one follows.
    doubtful: int | None = None
    for position, side in marks:
        if side == Side.OPENS or (side == Side.EITHER and opened is None):
            if opened is not None and doubtful is not None:
                pairs.append((opened, doubtful))
            opened, doubtful = position, None
        elif opened is None:
            continue
        elif side == Side.MAY_CLOSE:
            doubtful = position if doubtful is None else doubtful
        else:
            pairs.append((opened, position))
            opened = doubtful = None
    if opened is not None and doubtful is not None:
        pairs.append((opened, doubtful))
    return pairs
