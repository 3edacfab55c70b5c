"""Least squares with intervals that respect groups, on a tool's scores or corrected by a coded sample."""

from operator import itemgetter
from typing import NamedTuple

import numpy as np

from reliability.arrays import Floats, Integers, divide
from reliability.contrasts import resting_on, with_spread
from reliability.correction import Sampled, unproven
from reliability.estimate import Estimate
from reliability.resampling import JACKKNIFE, Replicates, effective_groups, resample_sums
from reliability.significance import p_value


class Slope(NamedTuple):
    value: Estimate
    p: float | None


def slopes(terms: Floats, values: Floats, groups: Integers) -> list[Slope]:
    """One for each column of `terms`, beside an intercept."""
    design, weight = _Design(terms), np.ones(len(values))
    return design.slopes(design.fits(values, weight, groups), weight, groups, "groups")


def corrected_slopes(terms: Floats, sample: Sampled) -> list[Slope]:
    """The slopes of the prediction over all units, plus those of its weighted errors over the coded ones."""
    design, groups = _Design(terms), sample.groups
    fits = design.fits(sample.predicted, np.ones(len(groups)), groups)
    fits += design.fits(sample.error, sample.weight, groups)
    return design.slopes(fits, sample.weight, groups, "coded groups", None if sample.missed.any() else sample)


def corrected_outcome(terms: Floats, sample: Sampled) -> Floats:
    """A value for each unit, whose plain mean and least squares on `terms` are the corrected ones."""
    design = _Design(terms)
    expected = design.columns @ (design.inverse(sample.weight) @ (design.columns.T @ sample.error))
    return np.asarray(sample.predicted + expected + sample.error - sample.weight * expected)


class _Design:
    """Terms are standardised, so that a year and a yes/no can stand side by side."""

    def __init__(self, terms: Floats) -> None:
        self.scale = np.nan_to_num(divide(1.0, terms.std(axis=0)))
        self.columns = np.column_stack([np.ones(len(terms)), (terms - terms.mean(axis=0)) * self.scale])

    def inverse(self, weight: Floats) -> Floats:
        return _inverse((self.columns.T * weight) @ self.columns)

    def fits(self, weighted: Floats, weight: Floats, groups: Integers) -> Floats:
        """A row a term, and a column for all groups and then without each. NaN where terms run together."""
        columns, count = self.columns.T, self.columns.shape[1]
        products = resample_sums((a * b * weight for a in columns for b in columns), groups=groups)
        matrices = products.summaries.T.reshape(-1, count, count)
        inverses, totals = _inverse(matrices), resample_sums(columns * weighted, groups=groups).summaries
        told_apart = np.einsum("rij,rji->ir", inverses, matrices) > 1 - 1e-6
        fits = np.where(told_apart, np.einsum("rij,jr->ir", inverses, totals), np.nan)
        return fits[1:] * self.scale[:, None]

    def slopes(
        self, fits: Floats, weight: Floats, groups: Integers, what: str, flawless: Sampled | None = None
    ) -> list[Slope]:
        replicates, slopes = Replicates(fits, fits.shape[1] - 1, JACKKNIFE), []
        spare = len(set(groups[weight > 0])) - len(fits)
        # A slope is a weighted sum of the units, and so a contrast of those that raise and lower it.
        for term, pull in enumerate((self.inverse(weight) @ self.columns.T)[1:] * self.scale[:, None]):
            figure = replicates.estimate(
                itemgetter(term), reason=f"these {what} cannot tell it from the other terms"
            )
            if flawless and figure.se is not None:
                figure = unproven(figure, float(flawless.unseen @ pull**2))
            sides = [effective_groups(groups, np.maximum(sign * pull * weight, 0)) for sign in (1, -1)]
            resting = 1 if np.isnan(fits[term]).any() else min(*sides, spare)
            figure = resting_on(with_spread(figure), resting, f"{what} for each value")
            slopes.append(Slope(figure, p_value(figure, groups=resting)))
        return slopes


def _inverse(matrices: Floats) -> Floats:
    return np.asarray(np.linalg.pinv(matrices, rtol=1e-10, hermitian=True), dtype=float)
