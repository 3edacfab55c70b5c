"""Ratings in long form, so that memory grows with the ratings and never with units times coders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from reliability.arrays import Flags, Floats, Integers, codes_of, sum_by
from reliability.resampling import Design, Interval

NO_PAIRS = "no unit has two ratings"


@dataclass(frozen=True, eq=False)
class Ratings:
    """`unit`, `coder` and `value` have an entry a rating, sorted by unit and then by coder.

    `groups` and `weights` have an entry a unit. A unit may have no rating.
    """

    unit: Integers
    coder: Integers
    value: Floats
    groups: Integers
    weights: Floats

    @classmethod
    def from_long(
        cls,
        unit: ArrayLike,
        coder: ArrayLike,
        value: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        weights: ArrayLike | None = None,
    ) -> Self:
        """From the number of each rating's unit and coder, counted from 0."""
        units, coders = np.asarray(unit, dtype=np.intp), np.asarray(coder, dtype=np.intp)
        order = np.lexsort((coders, units))
        units, coders = units[order], coders[order]
        if ((np.diff(units) == 0) & (np.diff(coders) == 0)).any():
            raise ValueError("A coder has two ratings of one unit. Set repeats aside first.")
        size = int(units.max(initial=-1)) + 1 if weights is None else np.size(weights)
        return cls._of(units, coders, np.asarray(value, dtype=float)[order], size, groups, weights)

    @classmethod
    def from_table(
        cls, table: ArrayLike, *, groups: ArrayLike | None = None, weights: ArrayLike | None = None
    ) -> Self:
        """From a row a unit and a column a coder, with NaN for a gap."""
        values = np.asarray(table, dtype=float)
        units, coders = np.nonzero(~np.isnan(values))
        return cls._of(units, coders, values[units, coders], len(values), groups, weights)

    @classmethod
    def _of(
        cls,
        unit: Integers,
        coder: Integers,
        value: Floats,
        size: int,
        groups: ArrayLike | None,
        weights: ArrayLike | None,
    ) -> Self:
        numbers = np.arange(size) if groups is None else codes_of(groups)
        unit_weights = np.ones(len(numbers)) if weights is None else np.asarray(weights, dtype=float)
        if len(numbers) < size or unit_weights.shape != numbers.shape or not np.isfinite(value).all():
            raise ValueError("Expected finite ratings, and a group and a weight for each unit.")
        return cls(unit, coder, value, numbers, unit_weights)

    @property
    def units(self) -> int:
        return len(self.groups)

    @cached_property
    def counts(self) -> Floats:
        """How many ratings each unit has."""
        return sum_by(self.unit, None, self.units)

    @cached_property
    def means(self) -> Floats:
        """Each unit's mean rating. NaN for a unit with none."""
        return self.total(self.value) / np.where(self.counts > 0, self.counts, np.nan)

    @cached_property
    def others_mean(self) -> Floats:
        """For each rating, the mean of the other ratings of its unit. NaN where there are none."""
        others = self.counts[self.unit] - 1
        return (self.total(self.value)[self.unit] - self.value) / np.where(others > 0, others, np.nan)

    def total(self, per_rating: ArrayLike) -> Floats:
        """Add up something that each rating has, within each unit."""
        return sum_by(self.unit, per_rating, self.units)

    def tally(self, category: Integers, size: int) -> Floats:
        """How often each unit got each category: a row a category, a column a unit."""
        cells = sum_by(category * self.units + self.unit, None, size * self.units)
        return cells.reshape(size, self.units)

    def design(self, interval: Interval) -> Design:
        """The keywords for an estimator that is given a row a unit."""
        return {"groups": self.groups, "weights": self.weights, "interval": interval}

    def rating_design(self, interval: Interval) -> Design:
        """The keywords for an estimator that is given a row a rating."""
        return {"groups": self.groups[self.unit], "weights": self.weights[self.unit], "interval": interval}

    @property
    def coders(self) -> Integers:
        """The numbers of the coders who gave any rating."""
        return np.unique(self.coder)

    @property
    def group_count(self) -> int:
        return len(np.unique(self.groups))

    def with_values(self, value: Floats) -> Self:
        return replace(self, value=value)

    def keep_ratings(self, kept: Flags) -> Self:
        """Only these ratings. Units keep their numbers."""
        return replace(self, unit=self.unit[kept], coder=self.coder[kept], value=self.value[kept])

    def keep_units(self, kept: Flags) -> Self:
        """Only these units, numbered afresh in the same order."""
        if kept.all():
            return self
        chosen = self.keep_ratings(kept[self.unit])
        renumbered = (np.cumsum(kept) - 1)[chosen.unit]
        return replace(chosen, unit=renumbered, groups=self.groups[kept], weights=self.weights[kept])

    def pairable(self) -> Self:
        """Only the units with two or more ratings."""
        return self.keep_units(self.counts >= 2)

    def with_coder(self, values: Floats) -> "Ratings":
        """With one more coder, who gave these values, one a unit."""
        newcomer = np.full(self.units, self.coder.max(initial=-1) + 1)
        return Ratings.from_long(
            np.append(self.unit, np.arange(self.units)),
            np.append(self.coder, newcomer),
            np.append(self.value, values),
            groups=self.groups,
            weights=self.weights,
        )

    def with_unit(self, values: Sequence[float]) -> "Ratings":
        """With one more unit, of the usual weight and in a group of its own, which got these ratings."""
        return Ratings(
            np.append(self.unit, [self.units] * len(values)),
            np.append(self.coder, np.arange(len(values))),
            np.append(self.value, values),
            np.append(self.groups, self.groups.max() + 1),
            np.append(self.weights, np.median(self.weights)),
        )

    def rows_by_coder(self) -> dict[int, Integers]:
        """The positions of each coder's ratings."""
        order = np.argsort(self.coder, kind="stable")
        coders, starts = np.unique(self.coder[order], return_index=True)
        return dict(zip(coders.tolist(), np.split(order, starts)[1:], strict=True))

    def table(self) -> Floats:
        """The dense table: a row a unit, a column for each coder who rated any, NaN for a gap."""
        column = codes_of(self.coder)
        dense = np.full((self.units, column.max(initial=-1) + 1), np.nan)
        dense[self.unit, column] = self.value
        return dense

    def pairs(self) -> Iterator[tuple[Integers, Integers]]:
        """The positions of every two ratings of one unit, once each, in batches of linear size."""
        first, gap = np.arange(len(self.unit)), 1
        while True:
            first = first[first + gap < len(self.unit)]
            first = first[self.unit[first] == self.unit[first + gap]]
            if not first.size:
                return
            yield first, first + gap
            gap += 1
