"""Penalised logistic regression, solved so closely that rounded points are the same on any machine."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from reliability.arrays import Floats, Integers

TOLERANCE = 1e-8
MOST_STEPS = 200


class Problem(NamedTuple):
    """`design` predicts the log-odds of `value`. `demands` should give at least `least`, and pay if not.

    Each coefficient has a normal prior, with its `centre` and `spread`.
    """

    design: sparse.csr_array
    value: Floats
    weight: Floats
    demands: sparse.csr_array
    least: Floats
    stiffness: Floats
    centre: Floats
    spread: Floats

    def of_columns(self, columns: Integers) -> "Problem":
        return self._replace(
            design=self.design[:, columns],
            demands=self.demands[:, columns],
            centre=self.centre[columns],
            spread=self.spread[columns],
        )

    def loss(self, points: Floats) -> float:
        odds, short = self.design @ points, np.maximum(self.least - self.demands @ points, 0)
        misfit = self.weight @ (np.logaddexp(0, odds) - self.value * odds)
        return float(
            misfit + (self.stiffness @ short**2 + np.sum(((points - self.centre) / self.spread) ** 2)) / 2
        )


def solve(problem: Problem) -> Floats:
    """By Newton's method. The loss is strictly convex, so there is one answer."""
    rows = sparse.vstack((problem.design, problem.demands), format="csr")
    points, pull = problem.centre.copy(), problem.spread**-2
    for _ in range(MOST_STEPS):
        chance = expit(problem.design @ points)
        short = np.maximum(problem.least - problem.demands @ points, 0)
        slopes = np.append(problem.weight * (chance - problem.value), -problem.stiffness * short)
        gradient = rows.T @ slopes + pull * (points - problem.centre)
        if np.abs(gradient).max() < TOLERANCE:
            return points
        curvature = np.append(problem.weight * chance * (1 - chance), problem.stiffness * (short > 0))
        step, loss = _newton_step(rows, curvature, pull, gradient), problem.loss(points)
        while problem.loss(points - step) > loss + TOLERANCE:
            step /= 2
        points -= step
    raise ArithmeticError("The fit did not converge.")


def _newton_step(rows: sparse.csr_array, curvature: Floats, pull: Floats, gradient: Floats) -> Floats:
    columns = rows.T
    hessian = LinearOperator(
        (len(pull),) * 2, lambda v: columns @ (curvature * (rows @ v)) + pull * v, dtype=float
    )
    scale = sparse.diags_array(1 / (columns.power(2) @ curvature + pull))
    step: Floats = cg(hessian, gradient, rtol=0.01, M=scale)[0]
    return step
