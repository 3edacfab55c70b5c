"""What a fit needs to know of each engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from calibration.fit.scanned import Counted, ScannedUnits
from calibration.fit.weights import Design, Response
from instrument.rubric.dialogue_rules import DialogueRules
from instrument.rubric.model import Rubric
from instrument.rubric.stress_rules import StressRules
from instrument.rubric.wording import Marker
from reliability.arrays import Floats


class Engine(Protocol):
    @property
    def decimals(self) -> int:
        """Of a fitted weight."""

    @property
    def ceilings(self) -> Sequence[float] | None:
        """The most that each cut may be."""

    @property
    def whole_scores(self) -> bool: ...

    @property
    def per_hit(self) -> float:
        """What one hit of weight 1 adds to the score of a short text."""

    @property
    def least_weights(self) -> tuple[float, float]:
        """The smallest positive and negative sizes for which a new phrase is worth reading."""

    def may_reweight(self, marker: Marker) -> bool: ...

    def may_retire(self, marker: Marker) -> bool: ...

    def design(self, scanned: ScannedUnits, counted: Counted) -> Design:
        """A stand-in that gives about the engine's scores while the weights are near those counted."""

    def stretch(self, *, implied: float, raw_deviation: float, typical_weight: float) -> float:
        """The raw score that should stand for one standard deviation of the codes.

        The parent's own scores imply a figure, which is wild, or infinite, when they tell little.
        """


def engine_of(rubric: Rubric) -> Engine:
    if rubric.stress:
        return _Stress(rubric.stress, len(rubric.levels) - 1)
    assert rubric.dialogue is not None
    return _Dialogue(rubric.dialogue)


@dataclass(frozen=True)
class _Dialogue:
    rules: DialogueRules
    decimals, ceilings, whole_scores = 2, None, False
    least_weights = 0.03, 0.03
    #: A standard deviation is worth at most this many typical hits, or deviations of the parent's score.
    MOST_HITS, MOST_DEVIATIONS = 3, 5

    @property
    def per_hit(self) -> float:
        return self.rules.per_words / self.rules.least_words

    def may_reweight(self, marker: Marker) -> bool:
        return marker.weight != 0

    def may_retire(self, marker: Marker) -> bool:
        return True

    def design(self, scanned: ScannedUnits, counted: Counted) -> Design:
        if counted.effects is not None:
            return _of_scorecard(counted, counted.effects)
        per_hit = self.rules.per_words / np.maximum(scanned.words, self.rules.least_words)
        signals, damping = counted.signals * per_hit, self.rules.damping

        def curve(earned: Floats, lost: Floats) -> Response:
            damped = lost > damping * earned
            raw = earned - np.minimum(lost, damping * earned) + signals
            return Response(raw, 1 - damping * damped, np.where(~damped & (earned > 0), -1.0, 0.0))

        return Design(sparse.csc_array(counted.hits * per_hit[:, None]), _negative(counted), curve)

    def stretch(self, *, implied: float, raw_deviation: float, typical_weight: float) -> float:
        return min(
            implied, max(self.MOST_HITS * typical_weight * self.per_hit, self.MOST_DEVIATIONS * raw_deviation)
        )


@dataclass(frozen=True)
class _Stress:
    rules: StressRules
    cuts: int
    decimals, whole_scores = 1, True

    @property
    def per_hit(self) -> float:
        return self.rules.lexical.factor

    @property
    def least_weights(self) -> tuple[float, float]:
        """One point either way."""
        return 1 / self.per_hit, 1.0

    @property
    def ceilings(self) -> Sequence[float] | None:
        floor = self.rules.floor
        return [floor.value if floor and cut < floor.level else np.inf for cut in range(self.cuts)]

    def may_reweight(self, marker: Marker) -> bool:
        return marker.weight != 0 and self.rules.is_signal(marker)

    def may_retire(self, marker: Marker) -> bool:
        """Not a signal on which the floor rests."""
        return not any(f.guards_floor and marker.category in f.points for f in self.rules.semantic_frames)

    def design(self, scanned: ScannedUnits, counted: Counted) -> Design:
        """Frames, boosts and the floor add to each unit what they added when it was counted."""
        negative, bounds = _negative(counted), self.rules.bounds
        is_signal = np.array([self.rules.is_signal(marker) for marker in counted.markers], dtype=bool)
        per_weight = np.where(negative, 1.0, self.rules.lexical.factor * is_signal)
        points = sparse.csc_array(self._counting(counted) * per_weight)
        sizes = np.array([abs(marker.weight) for marker in counted.markers])
        calming_frames = points @ (sizes * negative * ~is_signal)

        def own(earned: Floats, lost: Floats) -> Floats:
            calming: Floats = np.minimum(lost + calming_frames, -bounds.calming)
            return self._lexical(earned)[0] - calming

        as_counted = own(points @ (sizes * (1 - negative)), points @ (sizes * negative * is_signal))
        rest = np.where(counted.raw > 0, counted.raw - as_counted, 0)

        def curve(earned: Floats, lost: Floats) -> Response:
            total = own(earned, lost) + rest
            by_earned = (total >= 0) * self._lexical(earned)[1]
            by_lost = -1.0 * (total > 0) * (lost + calming_frames < -bounds.calming)
            return Response(np.clip(total, 0, bounds.total), by_earned, by_lost)

        return Design(points, negative, curve)

    def stretch(self, *, implied: float, raw_deviation: float, typical_weight: float) -> float:
        # Wording explains only part of that deviation, so a few texts in a hundred then reach the bound.
        return min(implied, max(self.rules.bounds.lexical, 1))

    def _lexical(self, earned: Floats) -> tuple[Floats, Floats]:
        """The component, and its slope."""
        bound, half_at = self.rules.bounds.lexical, self.rules.lexical.half_at
        if half_at:
            return bound * earned / (earned + half_at), bound * half_at / (earned + half_at) ** 2
        return np.minimum(earned, bound), np.where(earned < bound, 1.0, 0.0)

    def _counting(self, counted: Counted) -> sparse.csc_array:
        """1 where a marker counts: once in a unit, and only if it is the strongest there of its category."""
        markers, hits = counted.markers, sparse.coo_array(counted.hits)
        pooled = self.rules.lexical.strongest_per_category
        keys = [m.category if pooled and m.category and m.weight > 0 else n for n, m in enumerate(markers)]
        numbers = {key: number for number, key in enumerate(keys)}
        pool = np.array([numbers[key] for key in keys], dtype=np.intp)[hits.col]
        order = np.argsort(-np.array([marker.weight for marker in markers])[hits.col], kind="stable")
        first = order[
            np.unique((hits.row.astype(np.int64) * len(markers) + pool)[order], return_index=True)[1]
        ]
        return sparse.csc_array((np.ones(len(first)), (hits.row[first], hits.col[first])), hits.shape)


def _of_scorecard(counted: Counted, effects: sparse.csc_array) -> Design:
    """Runs, measures and signals add to each unit what they added when it was counted."""
    rest = counted.raw - effects @ np.array([marker.weight for marker in counted.markers], dtype=float)
    ones = np.ones(len(rest))
    return Design(
        effects, _negative(counted), lambda earned, lost: Response(earned - lost + rest, ones, -ones)
    )


def _negative(counted: Counted) -> Floats:
    return np.array([marker.weight < 0 for marker in counted.markers], dtype=float)
