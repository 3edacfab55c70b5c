"""Array types, and the few numerical habits that every statistic shares."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]

#: On values brought to the order of 1, a variance below this is rounding left by a subtraction.
ROUNDING = 1e-13


def columns(*arrays: ArrayLike) -> list[Floats]:
    """The arrays as floats, once they are known to be flat, finite and equally long."""
    floats = [np.asarray(array, dtype=float) for array in arrays]
    if any(column.ndim != 1 or len(column) != len(floats[0]) for column in floats):
        raise ValueError(f"Expected flat arrays of one length, not shapes {[c.shape for c in floats]}.")
    if not all(np.isfinite(column).all() for column in floats):
        raise ValueError("Expected finite numbers. Leave out the rows with gaps first.")
    return floats


def standardised(*arrays: Floats) -> list[Floats]:
    """Shift and scale the arrays alike into -1..1, so that sums of squares keep their digits.

    The centre is one of the values and the factor a power of two, so equal values stay equal
    and whole codes stay exact.
    """
    pooled = np.concatenate([array.ravel() for array in arrays])
    if not pooled.size:
        return list(arrays)
    centre = np.partition(pooled, pooled.size // 2)[pooled.size // 2]
    exponent = np.frexp(np.abs(pooled - centre).max())[1]
    return [np.ldexp(array - centre, -exponent) for array in arrays]


def divide(numerator: Any, denominator: Any) -> Floats:
    """A ratio whose denominator cannot be negative: NaN where it is zero but for rounding."""
    quotient: Floats = numerator / np.where(denominator > ROUNDING, denominator, np.nan)
    return quotient


def sum_by(index: Integers, values: Any, size: int = 0) -> Floats:
    """The total of `values` at each index."""
    return np.bincount(index, values, size).astype(float, copy=False)


def codes_of(labels: ArrayLike) -> Integers:
    """Number the distinct labels from 0, in sorted order, so that row order plays no part."""
    values = np.asarray(labels)
    if (
        values.dtype == np.intp
        and values.ndim == 1
        and values.size
        and 0 <= values.min() <= values.max() < 4 * values.size
    ):
        # Groups are mostly numbered already, and counting is quicker than sorting.
        numbers: Integers = (np.cumsum(np.bincount(values) > 0) - 1)[values]
        return numbers
    if values.dtype == object:
        values = np.array([str(label) for label in values])
    return np.unique(values, return_inverse=True)[1]


def midranks(counts: Floats) -> Floats:
    """The mid-rank of each ordered value, less a half, from how often each occurs (along axis 0)."""
    return np.cumsum(counts, axis=0) - counts / 2


def sum_above(totals: Floats) -> Floats:
    """For each ordered value, the totals of all higher values plus half of its own."""
    above: Floats = totals.sum() - midranks(totals)
    return above
