"""What each marker earns, how precise it is, and what a fit did to it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from calibration.fit.crossfit import CrossFit
from calibration.fit.scanned import wording_points
from calibration.scorers.scored import Scored
from instrument.rubric.scorecard_rules import RUN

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
    """One marker or run, described on the units that it was fitted on, so not held out.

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
    """The fitted wording against the parent's. A retired marker is described as it was in the parent."""
    before, after = (_points(fit, scored) for scored in (fit.parent, fitted))
    usage = dict(_usage(fit, fit.parent)) | dict(_usage(fit, fitted))
    in_folds = Counter(name for scored in fit.by_fold for name in _points(fit, scored))
    rows = []
    for name, used in usage.items():
        change = _change(before.get(name), after.get(name))
        folds = {"added": in_folds[name], "retired": len(fit.by_fold) - in_folds[name]}.get(change)
        if change != "unchanged" or not name.startswith(RUN):
            rows.append(MarkerFit(name, change, before.get(name), after.get(name), *used, folds))
    return tuple(sorted(rows, key=lambda row: (-abs(row.earns or 0), row.name)))


def _points(fit: CrossFit, scored: Scored) -> dict[str, float]:
    return wording_points(scored.rubric, fit.coded.name) if scored.rubric else {}


def _change(before: float | None, after: float | None) -> Change:
    if before is None:
        return "added"
    return "retired" if after is None else "unchanged" if after == before else "reweighted"


def _usage(fit: CrossFit, scored: Scored) -> Iterator[tuple[str, Usage]]:
    codes, hits = fit.coded.levels, scored.hits
    if hits is None:
        return
    points = dict(islice(_points(fit, scored).items(), hits.shape[1]))
    earned = (hits.T @ codes.weights) * np.array([*points.values()])
    side = np.sign((codes.means - np.average(codes.means, weights=codes.weights)).round(9))
    total = float(np.abs(earned).sum())
    for column, (name, weight) in enumerate(points.items()):
        own = slice(hits.indptr[column], hits.indptr[column + 1])
        units, agrees = hits.indices[own], side == (-1 if weight < 0 else 1)
        usage = Usage(
            hits=int(hits.data[own].sum()),
            units=len(units),
            groups=len(np.unique(codes.groups[units])),
            earns=round(float(earned[column]) / total, 9) if total else None,
            precision=float(np.average(agrees[units], weights=codes.weights[units])) if len(units) else None,
            chance=float(np.average(agrees, weights=codes.weights)),
        )
        yield name, usage
