"""Fitting ordered cut points that turn raw scores into levels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from calibration.fit import optimum
from calibration.fit.optimum import Floats, Sample
from instrument.files.errors import InputError
from instrument.results import Result
from instrument.scores import levels_of

Objective = Literal["match", "qwk", "mae"]
OBJECTIVES = {"match": optimum.matching, "qwk": optimum.greatest_qwk, "mae": optimum.least_absolute_error}
MOST_DIGITS = 17


@dataclass(frozen=True)
class CutFit(Result):
    """Fitted cuts. `shares` is the share of the sample at each level; `empty_levels` got none of it."""

    cuts: tuple[float, ...]
    objective: Objective
    shares: tuple[float, ...]
    empty_levels: tuple[int, ...]


def fit_checked(
    raw: ArrayLike, codes: ArrayLike, *, levels: int, objective: Objective, weights: ArrayLike | None
) -> CutFit:
    """Fit cuts to arrays from a user: `codes` may have a column per coder, and gaps."""
    values, table = _numbers(raw, "raw"), _numbers(codes, "codes")
    weight = np.ones(values.shape) if weights is None else _numbers(weights, "weights")
    if problems := list(_problems(values, table, weight, levels, objective)):
        raise InputError(problems)
    table = table.reshape(len(values), -1)
    unit, coder = np.nonzero(~np.isnan(table) & (weight > 0)[:, None])
    if not len(unit):
        raise InputError("There is nothing to fit: every code is missing or has a weight of 0.")
    cuts = best_cuts(values[unit], table[unit, coder], weight[unit], levels=levels, objective=objective)
    shares = np.bincount(levels_of(values[unit], cuts), weight[unit], levels) / weight[unit].sum()
    return CutFit(cuts, objective, tuple(shares.tolist()), tuple(np.flatnonzero(shares == 0).tolist()))


def best_cuts(
    raw: Floats,
    codes: Floats,
    weights: Floats,
    *,
    levels: int,
    objective: Objective,
    ceilings: Sequence[float] | None = None,
) -> tuple[float, ...]:
    """The arrays have one entry a rating. `ceilings`, never descending, is the most that each cut may be."""
    values, position = np.unique(raw, return_inverse=True)
    most = np.full(levels - 1, np.inf) if ceilings is None else np.array(ceilings, dtype=float)
    sample = Sample(position, codes, weights / weights.sum(), levels)
    boundaries = OBJECTIVES[objective](sample, np.searchsorted(values, most))
    return tuple(
        min(_cut_at(values, boundary), ceiling)
        for boundary, ceiling in zip(boundaries.tolist(), most.tolist(), strict=True)
    )


def unreachable_levels(cuts: Sequence[float], *, lowest: float = -math.inf) -> tuple[int, ...]:
    """Levels that no score from `lowest` up can get, because their cuts coincide or lie below it."""
    edges = [lowest, *(max(cut, lowest) for cut in cuts)]
    return tuple(level for level in range(len(cuts)) if edges[level] == edges[level + 1])


def _cut_at(values: Floats, boundary: int) -> float:
    lowest, highest = float(values[0]), float(values[-1])
    margin = (highest - lowest) / 10 or abs(highest) or 1.0
    if boundary == len(values):
        return _readable(highest, max(highest + margin, math.nextafter(highest, math.inf)))
    if boundary > 0:
        return _readable(float(values[boundary - 1]), float(values[boundary]))
    # Where every score is positive, a later score of 0 should still fall below the cut.
    return 0.0 if lowest == 0 else _readable(0.0 if lowest > 0 else lowest - margin, lowest)


def _readable(low: float, high: float) -> float:
    """The number with the fewest digits in the middle half of the gap."""
    middle, reach = low / 2 + high / 2, high / 4 - low / 4
    for digits in range(MOST_DIGITS):
        rounded = float(f"{middle:.{digits}e}")
        if abs(rounded - middle) <= reach and low < rounded <= high:
            return rounded + 0.0
    return high


def _numbers(given: ArrayLike, name: str) -> Floats:
    try:
        # Nullable pandas columns hold gaps that NumPy cannot convert by itself.
        to_numpy = getattr(given, "to_numpy", None)
        return np.asarray(to_numpy(dtype=float, na_value=np.nan) if to_numpy else given, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold numbers, in rows of equal length ({error}).") from None


def _problems(raw: Floats, codes: Floats, weights: Floats, levels: int, objective: str) -> Iterator[str]:
    if objective not in OBJECTIVES:
        yield f"objective is {objective!r}; choose one of {', '.join(OBJECTIVES)}."
    if not isinstance(levels, int | np.integer) or levels < 2:
        yield f"levels is {levels!r}; give a whole number of 2 or more."
    elif len(off := codes[(codes < 0) | (codes > levels - 1)]):
        yield f"codes holds {off[0]:g}, but levels run from 0 to {levels - 1}; rescale the codes."
    if raw.ndim != 1 or not raw.size:
        yield f"raw has the shape {raw.shape}; give one score for each unit, and at least one."
        return
    if codes.ndim not in (1, 2) or len(codes) != len(raw):
        yield f"raw has {len(raw)} scores but codes has the shape {codes.shape}; give one row for each score."
    if len(gaps := np.flatnonzero(~np.isfinite(raw))):
        yield f"raw[{gaps[0]}] is {raw[gaps[0]]}; leave out units that have no score."
    if weights.shape != raw.shape or not np.all(np.isfinite(weights) & (weights >= 0)):
        yield "weights must hold one number of 0 or more for each score."
