"""The scale on which an interval is symmetric, which follows from the range of the statistic."""

import math
from dataclasses import dataclass

from scipy.special import expit


@dataclass(frozen=True)
class Bounds:
    """The range of a statistic. Intervals are symmetric in `log((x - lower) / (upper - x))`.

    That is Fisher's z on -1..1 and the logit on 0..1. An infinite end drops out of the formula,
    and with two infinite ends there is no transform.
    """

    lower: float = -math.inf
    upper: float = math.inf

    def transforms(self, value: float) -> bool:
        return self != UNBOUNDED and self.lower + 1e-12 < value < self.upper - 1e-12

    def forward(self, value: float) -> float:
        above = math.log(value - self.lower) if math.isfinite(self.lower) else 0.0
        below = math.log(self.upper - value) if math.isfinite(self.upper) else 0.0
        return above - below

    def slope(self, value: float) -> float:
        return 1 / (value - self.lower) + 1 / (self.upper - value)

    def back(self, z: float) -> float:
        if not math.isfinite(self.lower):
            return self.upper - math.exp(min(-z, 700))
        if not math.isfinite(self.upper):
            return self.lower + math.exp(min(z, 700))
        return self.lower + (self.upper - self.lower) * float(expit(z))

    def around(self, value: float, margin: float) -> tuple[float, float]:
        """The limits `value ± margin`, taken on the transformed scale by the delta method."""
        if margin == 0:
            return value, value
        if not self.transforms(value):
            return value - margin, min(value + margin, max(self.upper, value))
        z, reach = self.forward(value), margin * self.slope(value)
        return min(self.back(z - reach), value), max(self.back(z + reach), value)


UNBOUNDED = Bounds()
CORRELATION = Bounds(-1.0, 1.0)
SHARE = Bounds(0.0, 1.0)


def agreement_bounds(ratings_per_unit: float, value: float = 0.0) -> Bounds:
    """Agreement among m coders cannot fall far below -1/(m - 1): Fisher's z for intraclass correlations.

    With unequal numbers of ratings it can fall a little below, and a `value` there gets the widest range.
    """
    lower = -1 / max(ratings_per_unit - 1, 1)
    return Bounds(lower, 1.0) if value > lower + 1e-9 else CORRELATION
