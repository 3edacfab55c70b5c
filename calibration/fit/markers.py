"""What each marker earns, how precise it is, and what a fit did to it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from calibration.fit.crossfit import CrossFit
from calibration.scorers.scored import Scored

Change = Literal["unchanged", "reweighted", "added", "retired"]


class Usage(NamedTuple):
    hits: int
    units: int
    groups: int
    earns: float | None
    precision: float | None
    chance: float


@dataclass(frozen=True)
class MarkerFit:
    """One marker, described on the units that it was fitted on, so not held out.

    `earns` is its share of all the weight that markers added or removed, negative for a counter-marker.
    `precision` is the share of the units where it fires that coders put on its side of the mean code, and
    `chance` the share of all units on that side. `folds` counts the folds that also added or retired it.
    """

    name: str
    change: Change
    before: float | None
    after: float | None
    hits: int
    units: int
    groups: int
    earns: float | None
    precision: float | None
    chance: float
    folds: int | None


def marker_fits(fit: CrossFit, fitted: Scored) -> tuple[MarkerFit, ...]:
    """The fitted markers against the parent's. A retired one is described as it was in the parent."""
    before = {marker.name: marker.weight for marker in fit.parent.markers}
    after = {marker.name: marker.weight for marker in fitted.markers}
    usage = dict(_usage(fit, fit.parent)) | dict(_usage(fit, fitted))
    in_folds = Counter(marker.name for scored in fit.by_fold for marker in scored.markers)
    rows = []
    for name, used in usage.items():
        change = _change(before.get(name), after.get(name))
        folds = {"added": in_folds[name], "retired": len(fit.by_fold) - in_folds[name]}.get(change)
        rows.append(MarkerFit(name, change, before.get(name), after.get(name), *used, folds))
    return tuple(sorted(rows, key=lambda row: (-abs(row.earns or 0), row.name)))


def _change(before: float | None, after: float | None) -> Change:
    if before is None:
        return "added"
    return "retired" if after is None else "unchanged" if after == before else "reweighted"


def _usage(fit: CrossFit, scored: Scored) -> Iterator[tuple[str, Usage]]:
    codes, markers, hits = fit.coded.levels, scored.markers, scored.hits
    if hits is None:
        return
    earned = (hits.T @ codes.weights) * np.array([marker.weight for marker in markers])
    side = np.sign((codes.means - np.average(codes.means, weights=codes.weights)).round(9))
    total = float(np.abs(earned).sum())
    for column, marker in enumerate(markers):
        own = slice(hits.indptr[column], hits.indptr[column + 1])
        units, agrees = hits.indices[own], side == (-1 if marker.weight < 0 else 1)
        usage = Usage(
            hits=int(hits.data[own].sum()),
            units=len(units),
            groups=len(np.unique(codes.groups[units])),
            earns=round(float(earned[column]) / total, 9) if total else None,
            precision=float(np.average(agrees[units], weights=codes.weights[units])) if len(units) else None,
            chance=float(np.average(agrees, weights=codes.weights)),
        )
        yield marker.name, usage
