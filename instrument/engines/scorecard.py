"""A scorecard's arithmetic: the points of each turn, and the score that a unit's turns give it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from instrument.engines.measures import Floats, Measures
from instrument.engines.runs import Counted, Words, compiled
from instrument.rubric.model import Rubric
from instrument.rubric.scorecard_rules import ECHO_MEASURES, MEASURE, RUN, Scorecard
from instrument.scanner.hits import Hits, Scan
from instrument.scanner.spans import Ints, Spans
from instrument.scores import Evidence
from instrument.tally import SHOWN_DECIMALS
from instrument.units import NO_UNIT


@dataclass(frozen=True, eq=False)
class Turns:
    """The turns of one scan or several: each one's unit, or NO_UNIT, and its number of plain words."""

    unit: Ints
    words: Ints
    units: int

    @classmethod
    def of(cls, scan: Scan) -> Self:
        return cls(scan.layout.unit, np.diff(scan.tokens.turn_start), len(scan.layout.units))

    def fade(self, card: Scorecard) -> Floats:
        """The share of its points that a run earns in each turn."""
        return np.sqrt(card.full_words / np.maximum(self.words, card.full_words))

    def rolled_up(self, points: Floats, card: Scorecard) -> Floats:
        """Each unit's score. A unit of one turn has that turn's points."""
        if card.clear is None:
            return self._sum(points * self.share)
        strongest = self._most(np.where(self.words > 0, points, -np.inf))
        beyond = self._sum(np.maximum(points - card.clear, 0))
        return np.where(strongest > -np.inf, np.minimum(strongest, card.clear), 0) + beyond / self.allowance(
            card
        )

    def slopes(self, points: Floats, card: Scorecard) -> Floats:
        """For fits: what one more point in each turn adds to its unit, smoothed around these points."""
        if card.clear is None:
            return self.share
        is_clear = (1 + np.tanh(2 * (points / card.clear - 1))) / 2
        slopes: Floats = self.share * (1 - is_clear) + is_clear / self.of_unit(self.allowance(card))
        return slopes

    @cached_property
    def share(self) -> Floats:
        """Each turn's part in its unit's average."""
        size = np.sqrt(self.words)
        share: Floats = size / np.maximum(self.of_unit(self._sum(size)), 1)
        return share

    def allowance(self, card: Scorecard) -> Floats:
        """What a unit's length divides its clear instances by."""
        free = np.maximum(self._most(self.words.astype(float)), card.speaker_words)
        return np.sqrt(np.maximum(self._sum(self.words.astype(float)) / free, 1))

    def of_unit(self, by_unit: Floats) -> Floats:
        """For each turn, its unit's value, or 1."""
        return np.append(by_unit, 1.0)[self.unit]

    def _sum(self, by_turn: Floats) -> Floats:
        return np.bincount(self.unit - NO_UNIT, by_turn, self.units + 1)[1:].astype(float)

    def _most(self, by_turn: Floats) -> Floats:
        most = np.full(self.units + 1, -np.inf)
        np.maximum.at(most, self.unit, by_turn)
        return most[:-1]


def repeat_shares(scan: Scan, hits: Hits) -> Floats:
    """The share of its weight that each hit earns: four hits of a marker in a turn earn it twice."""
    counts = np.flatnonzero(hits.skipped == 0)
    keys = hits.marker[counts] * len(scan.layout.unit) + scan.tokens.turn[hits.start[counts]]
    _, which, repeats = np.unique(keys, return_inverse=True, return_counts=True)
    shares = np.ones(len(hits.start))
    shares[counts] = 1 / np.sqrt(repeats[which])
    return shares


class Sheet:
    """What the rubric's scorecards find in one scan, beside its markers."""

    def __init__(self, scan: Scan, rubric: Rubric) -> None:
        self.turns, self._scan = Turns.of(scan), scan
        self._cards: Mapping[str, Scorecard] = rubric.scorecards
        words = Words.of(scan, rubric.language.lead_ins)
        self._measures = Measures(scan, words, rubric.language.uptake)
        tree, tables = compiled(tuple(tuple(card.runs) for card in self._cards.values()))
        self._tables, self._matches = dict(zip(self._cards, tables, strict=True)), tree.find(scan, words)

    def points(self, indicator: str) -> Floats:
        """Of each turn."""
        card, (runs, earned) = self._cards[indicator], self.runs(indicator)
        points = np.bincount(runs.turn, earned, len(self.turns.unit)) + card.base * (self.turns.words > 0)
        for name in sorted(card.measures):
            points += card.measures[name] * self._measures[name]
        return points

    def evidence(self) -> list[tuple[int, Evidence]]:
        """Each with the number of its unit. A measure that rests on no particular words has an empty text."""
        scan, found = self._scan, []
        for indicator in self._cards:
            for names, turn, offsets, earned in self._findings(indicator):
                columns = (scan.layout.unit[turn], turn, scan.layout.number[turn], *offsets)
                rows = zip(
                    names, *(c.tolist() for c in (*columns, earned.round(SHOWN_DECIMALS))), strict=True
                )
                found += [
                    (
                        unit,
                        Evidence(
                            indicator, name, number, start, end, scan.tokens.texts[at][start:end], points
                        ),
                    )
                    for name, unit, at, number, start, end, points in rows
                    if points and unit != NO_UNIT
                ]
        return found

    def runs(self, indicator: str) -> tuple[Counted, Floats]:
        """Those that count, and what each earns."""
        card, runs = self._cards[indicator], self._tables[indicator].counted(self._matches)
        return runs, np.array([*card.runs.values()], dtype=float)[runs.row] * self.turns.fade(card)[runs.turn]

    def _findings(self, indicator: str) -> Iterator[tuple[list[str], Ints, Spans, Floats]]:
        card, tokens = self._cards[indicator], self._scan.tokens
        (runs, earned), names = self.runs(indicator), [RUN + row for row in card.runs]
        yield [names[row] for row in runs.row.tolist()], runs.turn, tokens.offsets(runs.spans), earned
        for name, points in card.measures.items():
            by_turn = points * self._measures[name]
            if name in ECHO_MEASURES:
                at = self._measures.echoes
                turn, offsets = tokens.turn[at], tokens.offsets(Spans(at, at + 1))
            else:
                turn = np.flatnonzero(by_turn)
                offsets = Spans(np.zeros_like(turn), np.zeros_like(turn))
            yield [MEASURE + name] * len(turn), turn, offsets, by_turn[turn] / np.bincount(turn)[turn]
