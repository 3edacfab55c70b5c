"""Penalised regression for a scorecard's points, drawn towards a multiple of the parent's."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from reliability.arrays import Floats, Integers

MOST_STEPS = 200
#: In log-odds or standard deviations: how far apart a minimal pair is held, and how stiffly, for each unit.
PAIR_GAP, PAIR_STIFFNESS = 0.2, 0.5
#: The parent's points keep at least this share of the worth that they are expected to have.
LEAST_TRUST = 0.25


@dataclass(frozen=True, eq=False)
class Targets:
    """An entry for each row. One of weight 0 is not learned from, and each stratum has its own base rate.

    The rows in `higher` must stay above the rows that follow them.
    """

    value: Floats
    weight: Floats
    stratum: Integers
    higher: Integers
    yes_no: bool

    def loss(self, predicted: Floats) -> tuple[Floats, Floats]:
        """By row, with its slope."""
        if self.yes_no:
            return np.logaddexp(0, predicted) - self.value * predicted, expit(predicted) - self.value
        return (predicted - self.value) ** 2 / 2, predicted - self.value


class Prior(NamedTuple):
    """By column: the parent's points at their expected worth, how freely they move, and any sign to keep."""

    centre: Floats
    spread: Floats
    sign: Floats


class Solution(NamedTuple):
    """In log-odds or standard deviations. The points lie around `trust` times the prior's centre."""

    points: Floats
    trust: float
    intercepts: Floats


def solve(
    design: sparse.csr_array, targets: Targets, prior: Prior, penalty: float, start: Solution | None = None
) -> Solution:
    used = np.flatnonzero(targets.weight)
    own = Targets(
        targets.value[used], targets.weight[used], targets.stratum[used], targets.higher, targets.yes_no
    )
    rows, gaps = design[used], design[targets.higher] - design[targets.higher + 1]
    columns, total = rows.T.tocsr(), own.weight.sum()
    mean, strata = columns @ own.weight / total, int(targets.stratum.max()) + 1
    curvature = 0.1 if own.yes_no else 1.0
    stiffness, pull = PAIR_STIFFNESS * curvature * total, penalty / prior.spread**2
    # The search runs in steps of about equal effect, which it needs to end soon.
    variance = np.maximum(columns.power(2) @ own.weight - total * mean**2, 0)
    diagonal = (
        curvature * variance + pull,
        [1 + pull @ prior.centre**2],
        curvature * np.bincount(own.stratum, own.weight, strata) + 1,
    )
    step = 1 / np.sqrt(np.concatenate(diagonal))

    def objective(scaled: Floats) -> tuple[float, Floats]:
        points, trust, intercepts = _parts(scaled * step, strata)
        loss, slope = own.loss(rows @ points - mean @ points + intercepts[own.stratum])
        slope, moved = slope * own.weight, points - trust * prior.centre
        short = np.maximum(PAIR_GAP - gaps @ points, 0)
        value = own.weight @ loss + (pull @ moved**2 + (trust - 1) ** 2 + stiffness * short @ short) / 2
        by_points = columns @ slope - mean * slope.sum() + pull * moved - stiffness * (short @ gaps)
        by_trust = trust - 1 - (pull * moved) @ prior.centre
        return float(value), step * np.concatenate(
            (by_points, [by_trust], np.bincount(own.stratum, slope, strata))
        )

    free = np.full(strata, np.inf)
    lowest = np.concatenate((np.where(prior.sign > 0, 0, -np.inf), [LEAST_TRUST], -free))
    highest = np.concatenate((np.where(prior.sign < 0, 0, np.inf), [np.inf], free))
    start = start or Solution(prior.centre, 1.0, np.zeros(strata))
    first = np.concatenate((start.points, [start.trust], start.intercepts + mean @ start.points))
    found = minimize(
        objective,
        first / step,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(lowest / step, highest / step),
        options={"maxiter": MOST_STEPS, "ftol": 1e-6, "maxcor": 6},
    )
    points, trust, intercepts = _parts(found.x * step, strata)
    return Solution(points, trust, intercepts - mean @ points)


def _parts(values: Floats, strata: int) -> Solution:
    return Solution(values[: -strata - 1], float(values[-strata - 1]), values[-strata:])
