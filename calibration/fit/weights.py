"""Penalised least squares for marker weights, through an engine's own caps and damping."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, minimize

from reliability.arrays import Floats, Integers

MOST_STEPS = 150
#: How hard a minimal pair is held apart, as a multiple of the weight of all the units.
PAIR_STIFFNESS = 2.0


class Response(NamedTuple):
    """Each row's raw score, and its slope in what positive markers add and negative ones remove."""

    raw: Floats
    by_earned: Floats
    by_lost: Floats


Curve = Callable[[Floats, Floats], Response]


@dataclass(frozen=True, eq=False)
class Design:
    """A smooth stand-in for an engine, good for searching; reported figures never come from it.

    `points[row, marker]` is what one unit of the marker's weight adds to, or removes from, the row.
    """

    points: sparse.csc_array
    negative: Floats  # 1 for a marker that counts against, else 0
    curve: Curve

    def respond(self, sizes: Floats) -> Response:
        return self.curve(self.points @ (sizes * (1 - self.negative)), self.points @ (sizes * self.negative))

    def take(self, columns: Integers) -> Self:
        return replace(self, points=self.points[:, columns], negative=self.negative[columns])


@dataclass(frozen=True, eq=False)
class Prior:
    """For each marker's size (its weight without the sign): where it is drawn to, and its limits.

    `penalty` is how many standard errors of evidence it takes to lift a size off zero.
    """

    centre: Floats
    spread: Floats
    penalty: Floats
    lowest: Floats
    highest: Floats

    def take(self, columns: Integers) -> Self:
        parts = (self.centre, self.spread, self.penalty, self.lowest, self.highest)
        return type(self)(*(part[columns] for part in parts))


@dataclass(frozen=True, eq=False)
class Target:
    """The mean codes in units of raw score, and each row's weight: 0 for one that must not be learned from.

    The rows in `higher` must stay `gap` above the rows that follow them.
    """

    value: Floats
    weight: Floats
    higher: Integers
    gap: Floats

    @property
    def variance(self) -> float:
        return float(self.weight @ self.centred(self.value) ** 2 / self.weight.sum())

    @property
    def is_flat(self) -> bool:
        return bool(np.ptp(self.value[self.weight > 0]) < 1e-9)

    def centred(self, values: Floats) -> Floats:
        centred: Floats = values - self.weight @ values / self.weight.sum()
        return centred

    def leverage(self, points: sparse.csc_array) -> Floats:
        """Each column's weighted sum of squares about its mean."""
        squares = points.power(2).T @ self.weight - (points.T @ self.weight) ** 2 / self.weight.sum()
        leverage: Floats = np.maximum(squares, 0)
        return leverage


def solve(design: Design, target: Target, prior: Prior, start: Floats) -> Floats:
    """The sizes that best predict the target up to a constant."""
    if (prior.lowest == prior.highest).all():
        return prior.lowest
    precision = target.weight / target.variance
    information = target.leverage(design.points) / target.variance
    penalty = prior.penalty * np.sqrt(information)
    # In these units every size is about as well determined as any other, so the search is short.
    unit = 1 / np.sqrt(information + prior.spread**-2)
    stiffness = PAIR_STIFFNESS * precision.sum()
    by_marker = design.points.T

    def loss(scaled: Floats) -> tuple[float, Floats]:
        sizes = scaled * unit
        response = design.respond(sizes)
        error = target.centred(response.raw - target.value)
        short = np.maximum(0, target.gap - response.raw[target.higher] + response.raw[target.higher + 1])
        slope = precision * error
        value = slope @ error + stiffness * short @ short
        slope[target.higher] -= stiffness * short
        slope[target.higher + 1] += stiffness * short
        gradient = np.where(
            design.negative, by_marker @ (slope * response.by_lost), by_marker @ (slope * response.by_earned)
        )
        pull = (sizes - prior.centre) / prior.spread
        return (value + pull @ pull) / 2 + penalty @ sizes, (gradient + pull / prior.spread + penalty) * unit

    solution = minimize(
        loss,
        np.clip(start, prior.lowest, prior.highest) / unit,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(prior.lowest / unit, prior.highest / unit),
        options={"maxiter": MOST_STEPS, "ftol": 1e-7},
    )
    return np.asarray(solution.x * unit, dtype=float)
