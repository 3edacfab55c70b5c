"""Fitting one indicator's markers to any subset of its units."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse

from calibration.fit.candidates import TRACE
from calibration.fit.engines import engine_of
from calibration.fit.scanned import ScannedUnits
from calibration.fit.search import LEAST_GROUPS, LEAST_SHARE, Choice, Search
from calibration.fit.settings import Settings
from calibration.fit.weights import Design, Target, solve
from instrument.rubric.wording import Marker
from instrument.scanner.spans import Flags
from reliability.arrays import Floats, Integers

#: The fit aims to keep this share of the gap that the parent leaves in a minimal pair.
PAIR_GAP = 0.25
#: A weight that moves by less than this share stays as it was, so that the changes are few enough to read.
LEAST_CHANGE = 0.05
#: In standard errors.
CLEARLY = 2.0
#: For a rubric that has no markers yet.
FIRST_WEIGHTS = (1.0, 2.0)


class LexiconFit:
    """`scanned` holds the parent's markers and the candidates. The arrays have an entry per coded unit.

    Inside, a lexicon is a vector of weights over all those markers, with 0 for one that it lacks.
    """

    def __init__(
        self,
        scanned: ScannedUnits,
        parent: Sequence[Marker],
        settings: Settings,
        *,
        mean_code: Floats,
        weight: Floats,
        group: Integers,
    ) -> None:
        self._scanned, self._settings, self._engine = scanned, settings, engine_of(scanned.rubric)
        self._mean_code, self._weight, self._parent_markers = mean_code, weight, parent
        # By name, so that the order of a rubric's tables cannot change a result.
        old = sorted(filter(self._engine.may_reweight, parent), key=lambda marker: marker.name)
        self._fixed = [marker for marker in parent if not self._engine.may_reweight(marker)]
        known = {marker.name for marker in parent}
        new = [m for m in scanned.rubric.indicators[scanned.indicator].markers if m.name not in known]
        self._markers = [*old, *new]
        self._column = {marker.name: number for number, marker in enumerate(self._markers)}
        self._is_new = np.arange(len(self._markers)) >= len(old)
        self._parent: Floats = np.array([marker.weight for marker in self._markers]) * ~self._is_new
        self._may_retire = np.array([*map(self._engine.may_retire, self._markers)], dtype=bool)
        self._may_retire &= ~self._is_new & (settings.fit == "phrases")
        self._parent_raw = scanned.count(parent).raw
        self._sizes = np.abs(self._parent[: len(old)]) if old else np.array(FIRST_WEIGHTS)
        design, hits = self._design(self._markers)
        suppresses = scanned.rubric.engine == "dialogue"
        self._search = Search(
            design=design,
            parent=self._parent[: len(old)],
            heard=scanned.touching(self._markers, parent),
            clashes=scanned.touching(self._markers, [m for m in parent if m.weight > 0 and suppresses]),
            hits=hits,
            group=group,
            strongest=float(self._sizes.max()),
            per_hit=self._engine.per_hit,
            most_phrases=settings.most_phrases,
            seed=settings.seed,
        )
        self._review = settings.accepted_for(scanned.indicator)

    @property
    def proposed(self) -> list[Marker]:
        """The markers fitted on every unit, before any review."""
        return self._as_markers(self._unreviewed[1])

    def fit_all(self) -> list[Marker]:
        if self._review is None:
            return self.proposed
        target, choice = self._target(np.ones(len(self._weight), dtype=bool)), self._unreviewed[0]
        weights = self._spread(choice) * (self._accepted | ~self._is_new)
        by_hand = self._accepted & self._is_new & (weights == 0)
        weights[by_hand] = np.where(self._search.evidence(target) < 0, -1.0, 1.0)[by_hand]
        retired = self._accepted & self._may_retire
        return self._as_markers(self._finish(weights, choice, target, retired=retired, unpenalised=by_hand))

    def fit_fold(self, training: Flags) -> list[Marker]:
        """No code outside `training` chooses a phrase or a weight.

        A review cannot be repeated in a fold, and keeping only the accepted phrases would bring in a
        list that was chosen on all the data. So a fold makes its own proposals, loses those that the
        researcher turned down, and keeps of those never shown the share that the researcher kept.
        """
        target = self._target(training)
        choice = self._search.choose(target)
        weights = self._spread(choice)
        retired = self._misfiring(weights, target)
        if self._review is not None:
            shown = np.where(self._is_new, self._unreviewed[1] != 0, self._unreviewed[1] == 0)
            kept, offered = (self._accepted & self._is_new).sum(), (shown & self._is_new).sum()
            share = kept / offered if offered else 1.0
            drawn = np.random.default_rng(self._settings.seed).random(len(weights)) < share
            allowed = self._accepted | (~shown & drawn)
            weights, retired = weights * (allowed | ~self._is_new), retired & allowed
        return self._as_markers(self._finish(weights, choice, target, retired=retired))

    @cached_property
    def _unreviewed(self) -> tuple[Choice, Floats]:
        target = self._target(np.ones(len(self._weight), dtype=bool))
        choice = self._search.choose(target)
        weights = self._spread(choice)
        return choice, self._finish(weights, choice, target, retired=self._misfiring(weights, target))

    @cached_property
    def _accepted(self) -> Flags:
        assert self._review is not None
        added = {phrase.name for phrase in self._review.phrases}
        names = zip(self._column, self._is_new, strict=True)
        return np.array(
            [name in (added if new else self._review.retirements) for name, new in names], dtype=bool
        )

    def _design(self, markers: Sequence[Marker]) -> tuple[Design, sparse.csc_array]:
        """For these markers, and their hits, beside the markers that no fit may change."""
        counted = self._scanned.count([*markers, *self._fixed])
        free = np.arange(len(markers))
        return self._engine.design(self._scanned, counted).take(free), counted.hits[:, free]

    def _target(self, training: Flags) -> Target:
        raw, units = self._parent_raw, len(training)
        higher = np.arange(units, len(raw), 2)
        gap = raw[higher] - raw[higher + 1]
        weight = self._weight * training / self._weight[training].mean()
        weight, codes = (np.pad(values, (0, len(raw) - units)) for values in (weight, self._mean_code))
        target = Target(codes, weight, higher[gap > 0], PAIR_GAP * gap[gap > 0])
        if target.is_flat:
            return target
        deviation, raw_variance = np.sqrt(target.variance), replace(target, value=raw).variance
        covariance = weight @ (target.centred(raw) * target.centred(codes)) / weight.sum()
        stretch = self._engine.stretch(
            implied=deviation * raw_variance / covariance if covariance > 1e-12 else np.inf,
            raw_deviation=np.sqrt(raw_variance),
            typical_weight=float(np.median(self._sizes)),
        )
        return replace(target, value=codes * stretch / deviation)

    def _spread(self, choice: Choice) -> Floats:
        weights = np.zeros(len(self._markers))
        weights[choice.columns] = choice.weights
        return weights

    def _misfiring(self, weights: Floats, target: Target) -> Flags:
        """Markers that by themselves point the wrong way: clearly, or while the fit would do without them."""
        evidence = np.sign(self._parent) * self._search.evidence(target, beyond_parent=False)
        shrunk = np.abs(weights) < np.abs(self._parent)
        at_floor = np.abs(weights) <= LEAST_SHARE * np.abs(self._parent) * (1 + 1e-6)
        seen = self._search.groups_with_hits(target) >= LEAST_GROUPS
        wrong_way = (shrunk & (evidence < -CLEARLY)) | (at_floor & (evidence <= 0))
        misfiring: Flags = self._may_retire & seen & wrong_way
        return misfiring

    def _finish(
        self,
        weights: Floats,
        choice: Choice,
        target: Target,
        *,
        retired: Flags,
        unpenalised: Flags | None = None,
    ) -> Floats:
        """Solve again with the hits that these markers really leave each other, then round and mend."""
        weights = self._without_trifles(weights, spared=unpenalised)
        used = np.flatnonzero((weights != 0) & ~retired)
        if not target.is_flat:
            near = np.sign(weights) * np.maximum(np.abs(weights).round(6), TRACE)
            design, _ = self._design([self._weighted(column, near[column]) for column in used])
            prior = self._search.prior(len(weights), choice.step, target)
            if unpenalised is not None:
                prior = replace(prior, penalty=prior.penalty * ~unpenalised)
            weights[used] = np.sign(weights[used]) * solve(
                design, target, prior.take(used), np.abs(weights[used])
            )
        weights = self._without_trifles(weights, spared=unpenalised)
        rounded = weights.round(self._engine.decimals)
        # A weight that rounds to nothing must keep its sign.
        least = np.sign(self._parent) * np.minimum(np.abs(self._parent), 10.0**-self._engine.decimals)
        rounded = np.where(rounded == 0, least, rounded)
        same = np.abs(weights - self._parent) < LEAST_CHANGE * np.abs(self._parent)
        return self._with_pairs_in_order(np.where(same, self._parent, rounded) * ~retired, target.higher)

    def _without_trifles(self, weights: Floats, *, spared: Flags | None) -> Floats:
        trifling = self._is_new & (np.abs(weights) < np.where(weights > 0, *self._engine.least_weights))
        return np.where(trifling if spared is None else trifling & ~spared, 0.0, weights)

    def _with_pairs_in_order(self, weights: Floats, higher: Integers) -> Floats:
        """Undo the most harmful change, one at a time, until the real engine keeps every pair in order."""
        while len(higher):
            raw = self._scanned.count(self._as_markers(weights)).raw
            broken = higher[raw[higher] <= raw[higher + 1]]
            if not len(broken):
                break
            above, below = self._search.hits[[broken[0], broken[0] + 1]].toarray()
            suspects = np.flatnonzero((weights != self._parent) & (above + below > 0))
            if not len(suspects):
                return self._parent
            worst = suspects[np.argmax(((self._parent - weights) * (above - below))[suspects])]
            weights[worst] = self._parent[worst]
        return weights

    def _as_markers(self, weights: Floats) -> list[Marker]:
        """The parent's markers in their own order, then the new ones, strongest first."""
        kept = [
            self._weighted(self._column[m.name], weights[self._column[m.name]])
            if m.name in self._column
            else m
            for m in self._parent_markers
            if m.name not in self._column or weights[self._column[m.name]]
        ]
        added = sorted(np.flatnonzero(self._is_new & (weights != 0)), key=lambda column: -weights[column])
        return kept + [self._weighted(column, weights[column]) for column in added]

    def _weighted(self, column: int | np.intp, weight: float) -> Marker:
        marker = self._markers[column]
        if weight == self._parent[column]:
            return marker
        return marker.model_copy(update={"weight": float(weight), "origin": "fitted"})
