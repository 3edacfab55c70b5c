"""What a stress rubric says of each scanned marker, as arrays."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from math import lcm
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from instrument.rubric.model import Rubric
from instrument.rubric.stress_rules import COMPONENTS, Component, Frame, StressRules
from instrument.rubric.wording import Marker
from instrument.scanner.hits import Scan
from instrument.scanner.spans import Flags, Ints
from instrument.tally import Rule


@dataclass(frozen=True, eq=False)
class MarkerTable:
    """An entry per scanned marker. Of the markers that share a `pool`, only the strongest found counts.

    `size / denominator` is exactly the weight as written, without its sign.
    """

    markers: Sequence[Marker | None]
    frames: Sequence[Frame | None]
    rules: tuple[Rule, ...]
    is_safety: Flags
    is_scored: Flags
    is_modifier: Flags
    is_positive: Flags
    component: Ints
    pool: Ints
    size: NDArray[Any]
    denominator: int

    @classmethod
    def of(cls, scan: Scan, rubric: Rubric, rules: StressRules) -> Self:
        own = {(indicator, marker.name): marker for indicator, marker in rubric.markers}
        if unscanned := own.keys() - scan.markers:
            raise ValueError(f"These markers were not scanned: {sorted(unscanned)}")
        markers = [own.get(key) for key in scan.markers]
        frame_of = {category: frame for frame in rules.frames for category in frame.categories}
        frames = [frame_of.get(m.category) if m and m.category else None for m in markers]
        is_safety = [m is not None and rules.is_safety(m) for m in markers]
        weights = [
            m.weight if m and not safety else 0.0 for m, safety in zip(markers, is_safety, strict=True)
        ]
        pools: dict[Hashable, int] = {}
        pooled = [_pool(marker, frame, rules) for marker, frame in zip(markers, frames, strict=True)]
        size, denominator = _exact_sizes(weights, rules.lexical.factor)
        return cls(
            markers=markers,
            frames=frames,
            rules=tuple(Rule(*key, weight) for key, weight in zip(scan.markers, weights, strict=True)),
            is_safety=np.array(is_safety, dtype=bool),
            is_scored=np.array(weights) != 0,
            is_modifier=np.array([m is not None and rules.is_modifier(m) for m in markers], dtype=bool),
            is_positive=np.array(weights) > 0,
            component=np.array(
                [COMPONENTS.index(c) for c in map(_component, weights, frames)], dtype=np.intp
            ),
            pool=np.array([pools.setdefault(key, len(pools)) for key in pooled], dtype=np.intp),
            size=size,
            denominator=denominator,
        )

    def numbered(self, categories: Sequence[str]) -> Ints:
        """Each marker's place among the categories, or one past the last."""
        places: dict[str | None, int] = {category: place for place, category in enumerate(categories)}
        other = len(categories)
        return np.array([places.get(m.category, other) if m else other for m in self.markers], dtype=np.intp)


def as_written(number: float) -> tuple[int, int]:
    """0.55 as 11/20, which the nearest float is not."""
    return (int(number), 1) if number == int(number) else Decimal(str(number)).as_integer_ratio()


def _component(weight: float, frame: Frame | None) -> Component:
    if frame:
        return frame.component
    return "calming" if weight < 0 else "lexical"


def _pool(marker: Marker | None, frame: Frame | None, rules: StressRules) -> Hashable:
    if frame:
        return frame.categories
    if marker and marker.category and marker.weight > 0 and rules.lexical.strongest_per_category:
        return marker.category
    return object()


def _exact_sizes(weights: Sequence[float], factor: float) -> tuple[NDArray[Any], int]:
    """Whole numbers over one denominator. Python's own integers take over where 64 bits could overflow."""
    ratios = [as_written(abs(weight)) for weight in weights]
    denominator = lcm(*{below for _, below in ratios})
    sizes = [above * (denominator // below) for above, below in ratios]
    largest = 2 * max(as_written(factor)) * (sum(sizes) + denominator)
    return np.array(sizes, dtype=np.int64 if largest <= np.iinfo(np.int64).max else object), denominator
