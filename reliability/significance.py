"""P-values that agree with the jackknife intervals, and corrections for testing many things."""

from collections.abc import Sequence

from scipy.special import stdtr

from reliability.bounds import UNBOUNDED, Bounds
from reliability.estimate import Estimate


def p_value(figure: Estimate, *, groups: float, bounds: Bounds = UNBOUNDED) -> float | None:
    """Two-sided, against zero. It is below 0.05 exactly when the jackknife interval excludes zero.

    `bounds` must be those of the statistic: `CORRELATION` for a correlation.
    """
    if figure.estimate is None or not figure.se or groups < 2:
        return None
    t = figure.estimate / figure.se
    if bounds.transforms(figure.estimate):
        t = (bounds.forward(figure.estimate) - bounds.forward(0.0)) / (
            figure.se * bounds.slope(figure.estimate)
        )
    return 2 * float(stdtr(groups - 1, -abs(t)))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's adjusted p-values, in the order given. A test that could not be made stays None."""
    tested = sorted((p, position) for position, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, position) in enumerate(tested):
        highest = max(highest, min(1.0, (len(tested) - rank) * p))
        adjusted[position] = highest
    return adjusted
