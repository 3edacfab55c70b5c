"""The scale that codes were given on, and how it maps onto a rubric's levels."""

import math
import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from instrument.files.errors import InputError

_END = r"\s*([-+]?\d+(?:\.\d+)?)\s*"
_RANGE = re.compile(rf"{_END}\.\.{_END}")
NOMINAL, YES_NO = "nominal", "0..1"


@dataclass(frozen=True)
class Scale:
    """`low` is the code for the lowest level and `high` for the highest, so `low > high` reverses.

    `continuous` codes are means or measurements, not whole points of the scale.
    A `nominal` code has no order, and is held as the position of its category among `labels`.
    """

    low: float
    high: float
    levels: int
    declared: bool = False
    continuous: bool = False
    nominal: bool = False
    labels: tuple[str, ...] = ()

    @classmethod
    def of(cls, given: str | None, *, levels: int) -> Self:
        """From `--scale`. Without one, codes are the rubric's own levels."""
        if given is None:
            return cls(0.0, levels - 1.0, levels)
        text = given.strip().casefold().replace("−", "-").replace("…", "..").replace("yes/no", YES_NO)
        if text == NOMINAL:
            return cls.of_categories(())
        match = _RANGE.fullmatch(text)
        if not match or float(match[1]) == float(match[2]):
            raise InputError(
                f"--scale: {given!r} is not a range. Give two different numbers, the code for the lowest "
                "level first, such as 1..7, or 1..-3 to reverse. For categories, give nominal."
            )
        return cls(float(match[1]), float(match[2]), levels, declared=True)

    @classmethod
    def of_categories(cls, labels: tuple[str, ...]) -> Self:
        count = max(len(labels), 2)
        return cls(0.0, count - 1.0, count, declared=True, nominal=True, labels=labels)

    @property
    def smallest(self) -> float:
        return min(self.low, self.high)

    @property
    def largest(self) -> float:
        return max(self.low, self.high)

    @property
    def span(self) -> float:
        return abs(self.high - self.low)

    @property
    def reversed(self) -> bool:
        return self.low > self.high

    @property
    def yes_no(self) -> bool:
        """Two whole codes, of which `high` means yes."""
        return self.span == 1 and not (self.continuous or self.nominal or self.low % 1)

    @property
    def categories(self) -> tuple[int, ...]:
        """Every whole code, used or not, in rising order."""
        highest = len(self.labels) - 1 if self.nominal else math.floor(self.largest)
        return tuple(range(math.ceil(self.smallest), highest + 1))

    @property
    def category_names(self) -> tuple[str, ...]:
        """Of nominal and yes/no codes, in the order of `categories`. A rating scale has none."""
        return (("yes", "no") if self.reversed else ("no", "yes")) if self.yes_no else self.labels

    def shown(self, code: float) -> float | str:
        """A code as its coder gave it."""
        return self.labels[int(code)] if self.nominal else code

    def to_levels(self, codes: NDArray[np.float64]) -> NDArray[np.float64]:
        return (codes - self.low) * (self.levels - 1) / (self.high - self.low) + 0.0

    def to_code(self, level: float) -> float:
        return self.low + level * (self.high - self.low) / (self.levels - 1)

    def __str__(self) -> str:
        return NOMINAL if self.nominal else f"{self.low:g}..{self.high:g}"
