"""Penalised regression for a rubric's points, drawn towards a multiple of the parent's."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from calibration.fit.folds import grouped_folds
from reliability.arrays import Floats, Integers

#: Nothing is learned of a marker or a run that is found in fewer groups.
LEAST_GROUPS = 5
MOST_STEPS = 200
#: Tried from the strongest down, until one does worse.
PENALTIES = (30.0, 10.0, 3.0, 1.0, 0.3)
TUNING_FOLDS = 3
#: In log-odds or standard deviations: how far apart a minimal pair is held, and how stiffly, for each unit.
PAIR_GAP, PAIR_STIFFNESS = 0.2, 0.5
#: The parent's points keep at least this share of the worth that they are expected to have.
LEAST_TRUST = 0.25
#: Rounding, or a signal that rests on the weights, can undo a pair. Then less of the change is taken.
SHARES_OF_CHANGE = (1.0, 0.5, 0.25, 0.1)


@dataclass(frozen=True, eq=False)
class Targets:
    """An entry for each row. One of weight 0 is not learned from.

    The rows in `higher` must stay above the rows that follow them.
    """

    value: Floats
    weight: Floats
    higher: Integers
    yes_no: bool

    @classmethod
    def of(cls, codes: Floats, weight: Floats, higher: Integers) -> Self | None:
        """None if the codes do not vary. Those from 0 to 1 are taken as shares of yes."""
        seen = codes[weight > 0]
        if len(np.unique(seen)) < 2:
            return None
        yes_no = bool(seen.min() >= 0 and seen.max() <= 1)
        value = np.where(weight > 0, codes if yes_no else (codes - seen.mean()) / seen.std(), 0)
        for_pairs = 0, 2 * len(higher)
        weight = weight / weight[weight > 0].mean()
        return cls(np.pad(value, for_pairs), np.pad(weight, for_pairs), higher, yes_no)

    def loss(self, predicted: Floats) -> tuple[Floats, Floats]:
        """By row, with its slope."""
        if self.yes_no:
            return np.logaddexp(0, predicted) - self.value * predicted, expit(predicted) - self.value
        return (predicted - self.value) ** 2 / 2, predicted - self.value

    def deviations(self, design: sparse.csr_array) -> Floats:
        """Each column's standard deviation, among the rows that are learned from."""
        share = self.weight / self.weight.sum()
        deviations: Floats = np.sqrt(np.maximum(share @ design.power(2) - (share @ design) ** 2, 0))
        return deviations


class Prior(NamedTuple):
    """By column: the parent's points at their expected worth, how freely they move, and any sign to keep."""

    centre: Floats
    spread: Floats
    sign: Floats


class Solution(NamedTuple):
    """In log-odds or standard deviations. The points lie around `trust` times the prior's centre."""

    points: Floats
    trust: float
    intercept: float


def solve(
    design: sparse.csr_array, targets: Targets, prior: Prior, penalty: float, start: Solution | None = None
) -> Solution:
    used = np.flatnonzero(targets.weight)
    own = replace(targets, value=targets.value[used], weight=targets.weight[used])
    rows, gaps = design[used], design[targets.higher] - design[targets.higher + 1]
    columns, by_gap, total = rows.T.tocsr(), gaps.T.tocsr(), own.weight.sum()
    mean, curvature = columns @ own.weight / total, total * (0.1 if own.yes_no else 1.0)
    stiffness, pull = PAIR_STIFFNESS * curvature, penalty / prior.spread**2
    # The search runs in steps of about equal effect, which it needs to end soon.
    of_points = curvature * own.deviations(rows) ** 2 + pull
    step = 1 / np.sqrt(np.append(of_points, [1 + pull @ prior.centre**2, curvature + 1]))

    def objective(scaled: Floats) -> tuple[float, Floats]:
        points, trust, intercept = _parts(scaled * step)
        loss, slope = own.loss(rows @ points - mean @ points + intercept)
        slope, moved = slope * own.weight, points - trust * prior.centre
        short = np.maximum(PAIR_GAP - gaps @ points, 0)
        value = own.weight @ loss + (pull @ moved**2 + (trust - 1) ** 2 + stiffness * short @ short) / 2
        by_points = columns @ slope - mean * slope.sum() + pull * moved - stiffness * (by_gap @ short)
        by_trust = trust - 1 - (pull * moved) @ prior.centre
        return float(value), step * np.append(by_points, [by_trust, slope.sum()])

    lowest = np.append(np.where(prior.sign > 0, 0, -np.inf), [LEAST_TRUST, -np.inf])
    highest = np.append(np.where(prior.sign < 0, 0, np.inf), [np.inf, np.inf])
    start = start or Solution(prior.centre, 1.0, 0.0)
    found = minimize(
        objective,
        np.append(start.points, [start.trust, start.intercept + mean @ start.points]) / step,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(lowest / step, highest / step),
        options={"maxiter": MOST_STEPS, "ftol": 1e-6, "maxcor": 6},
    )
    points, trust, intercept = _parts(found.x * step)
    return Solution(points, trust, intercept - mean @ points)


def tuned_penalty(
    design: sparse.csr_array, targets: Targets, prior: Prior, *, group: Integers, seed: int
) -> float:
    """That which predicts best in folds of the groups that are learned from."""
    used = np.flatnonzero(targets.weight)
    fold = np.full(len(targets.weight), -1)
    fold[used] = grouped_folds(group[used], folds=TUNING_FOLDS, seed=seed)
    if fold.max() == 0:
        return PENALTIES[len(PENALTIES) // 2]
    starts: dict[int, Solution] = {}
    best, least = PENALTIES[0], np.inf
    for penalty in PENALTIES:
        loss = 0.0
        for number in range(fold.max() + 1):
            training = replace(targets, weight=targets.weight * (fold != number))
            starts[number] = found = solve(design, training, prior, penalty, starts.get(number))
            losses, _ = targets.loss(design @ found.points + found.intercept)
            loss += float(losses @ (targets.weight * (fold == number)))
        if loss >= least:
            break
        best, least = penalty, loss
    return best


def _parts(values: Floats) -> Solution:
    return Solution(values[:-2], float(values[-2]), float(values[-1]))
