"""Calibrating a rubric against coders' ratings."""

from numpy.typing import ArrayLike

from calibration.fit.cuts import CutFit, Objective, fit_checked


def fit_cuts(
    raw: ArrayLike,
    codes: ArrayLike,
    levels: int = 5,
    objective: Objective = "match",
    *,
    weights: ArrayLike | None = None,
) -> CutFit:
    """Fit the cut points that turn raw scores into levels; `raw >= cut` reaches a level."""
    return fit_checked(raw, codes, levels=levels, objective=objective, weights=weights)
