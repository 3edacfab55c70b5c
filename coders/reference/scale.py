"""The range that codes were given on, and how it maps onto a rubric's levels."""

import math
import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from instrument.files.errors import InputError

ScaleSource = str | tuple[float, float]
_END = r"\s*([-+]?\d+(?:\.\d+)?)\s*"
_RANGE = re.compile(rf"{_END}\.\.{_END}")


@dataclass(frozen=True)
class Scale:
    """`low` is the code for the lowest level and `high` for the highest, so `low > high` reverses.

    `continuous` codes are means or measurements, not whole points of the scale.
    """

    low: float
    high: float
    levels: int
    declared: bool = False
    continuous: bool = False

    @classmethod
    def of(cls, given: ScaleSource | None, *, levels: int) -> Self:
        """From `--scale LO..HI`. Without one, codes are the rubric's own levels."""
        if given is None:
            return cls(0.0, levels - 1.0, levels)
        text = given if isinstance(given, str) else "..".join(map(str, given))
        match = _RANGE.fullmatch(text.replace("−", "-").replace("…", ".."))
        if not match or float(match[1]) == float(match[2]):
            raise InputError(
                f"--scale: {text!r} is not a range. Give two different numbers, the code for the lowest "
                "level first, such as 1..7, or 1..-3 to reverse."
            )
        return cls(float(match[1]), float(match[2]), levels, declared=True)

    @property
    def smallest(self) -> float:
        return min(self.low, self.high)

    @property
    def largest(self) -> float:
        return max(self.low, self.high)

    @property
    def reversed(self) -> bool:
        return self.low > self.high

    @property
    def categories(self) -> tuple[int, ...]:
        """Every whole code, used or not, in rising order."""
        return tuple(range(math.ceil(self.smallest), math.floor(self.largest) + 1))

    def to_levels(self, codes: NDArray[np.float64]) -> NDArray[np.float64]:
        return (codes - self.low) * (self.levels - 1) / (self.high - self.low) + 0.0

    def to_code(self, level: float) -> float:
        return self.low + level * (self.high - self.low) / (self.levels - 1)

    def __str__(self) -> str:
        return f"{self.low:g}..{self.high:g}"
