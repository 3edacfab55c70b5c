"""Choosing phrases and the strength of shrinkage, from a fit's training units alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from calibration.fit.folds import grouped_folds
from calibration.fit.weights import Design, Prior, Target, solve
from reliability.arrays import Floats, Integers
from reliability.association import pearson
from reliability.ranks import auc, spearman
from reliability.resampling import NO_INTERVAL
from reliability.resampling import Design as Weighting

INNER_FOLDS = 4
#: Of each phrase that may be added, this many are tried together.
TRIED_PER_PLACE = 4
#: A weight keeps at least this share of its parent's, and so its sign.
LEAST_SHARE = 0.1
MOST_GROWTH = 3.0
#: A phrase that lies this often inside the rubric's own matches is nothing that the rubric missed.
ALREADY_HEARD = 0.8
LEAST_GROUPS = 5
#: The prior's spread for what one hit of a new phrase tells, in standard deviations of the codes.
PHRASE_EFFECT = 0.2
#: A freer fit must correlate better by this much to be preferred.
NEGLIGIBLE = 0.003


class Step(NamedTuple):
    """How freely to fit: the prior's spread as a share of each weight, and the penalty on a new phrase."""

    freedom: float
    penalty: float


WEIGHT_STEPS = tuple(Step(freedom, np.inf) for freedom in (0.1, 0.25, 0.5, 1.0))
PHRASE_STEPS = (Step(0.1, np.inf), *(Step(0.5, penalty) for penalty in (np.inf, 3.5, 2.5, 1.8, 1.2, 0.7)))


class Choice(NamedTuple):
    """The columns that a fit uses, the parent's first, with their signed weights."""

    columns: Integers
    weights: Floats
    step: Step


@dataclass(frozen=True, eq=False)
class Search:
    """The design's columns are the parent's markers, then every candidate phrase as a positive marker.

    `heard` counts each column's hits that touch a hit of the parent's; `clashes`, of a positive marker's.
    """

    design: Design
    parent: Floats
    heard: sparse.csc_array
    clashes: sparse.csc_array
    hits: sparse.csc_array
    group: Integers  # by unit, which are the first rows
    strongest: float  # the most that a new phrase may weigh
    per_hit: float  # what a hit of weight 1 adds to a short text's score
    most_phrases: int
    seed: int

    def choose(self, target: Target) -> Choice:
        """Fit with the step that predicts best in folds of the training units."""
        steps = PHRASE_STEPS if self.hits.shape[1] > len(self.parent) else WEIGHT_STEPS
        training = np.flatnonzero(target.weight)
        fold = grouped_folds(self.group[training], folds=INNER_FOLDS, seed=self.seed)
        merits = np.zeros(len(steps))
        for number in range(fold.max() + 1) if fold.any() else ():
            left_out, weight = training[fold == number], target.weight.copy()
            weight[left_out] = 0
            for place, choice in enumerate(self._path(replace(target, weight=weight), steps)):
                raw = self._design_of(choice.columns, choice.weights).respond(np.abs(choice.weights)).raw
                merits[place] += _merit(raw, target, left_out) * len(left_out) / len(training)
        plainest = int(np.argmax(merits >= merits.max() - NEGLIGIBLE))
        *_, choice = self._path(target, steps[: plainest + 1])
        return choice

    def prior(self, size: int, step: Step, target: Target) -> Prior:
        """For the parent's markers, followed by new phrases up to `size` columns in all.

        A marker that occurs in too few groups keeps its weight.
        """
        old, new = np.abs(self.parent), np.ones(size - len(self.parent))
        seen = self.groups_with_hits(target, len(old)) >= LEAST_GROUPS
        return Prior(
            centre=np.append(old, 0 * new),
            spread=np.append(
                step.freedom * old, PHRASE_EFFECT * np.sqrt(target.variance) / self.per_hit * new
            ),
            penalty=np.append(0 * old, (step.penalty if np.isfinite(step.penalty) else 0) * new),
            lowest=np.append(np.where(seen, LEAST_SHARE, 1) * old, 0 * new),
            highest=np.append(np.where(seen, MOST_GROWTH, 1) * old, self.strongest * new),
        )

    def groups_with_hits(self, target: Target, columns: int | None = None) -> Integers:
        """For each column, or the first so many, the number of training groups in which it occurs."""
        training = np.flatnonzero(target.weight)
        cells = (np.ones(len(training)), (self.group[training], training))
        members = sparse.csr_array(cells, shape=(self.group.max() + 1, len(target.weight)))
        return np.asarray(((members @ self.hits[:, :columns]) > 0).sum(axis=0), dtype=np.intp)

    def evidence(self, target: Target, *, beyond_parent: bool = True) -> Floats:
        """For each column, in standard errors, how well it predicts the codes, or the parent's errors."""
        parent = self.design.take(np.arange(len(self.parent))).respond(np.abs(self.parent)).raw
        missed = target.weight * target.centred(target.value - parent * beyond_parent)
        error = np.sqrt(target.leverage(self.design.points) * target.variance)
        z_scores: Floats = np.divide(self.design.points.T @ missed, error, out=0 * error, where=error > 1e-9)
        return z_scores

    def _path(self, target: Target, steps: Sequence[Step]) -> Iterator[Choice]:
        old = np.arange(len(self.parent))
        if target.is_flat:
            yield from (Choice(old, self.parent, step) for step in steps)
            return
        tried, signs = self._shortlist(target)
        columns, signs = np.append(old, tried), np.append(np.sign(self.parent), signs)
        design = self._design_of(columns, signs)
        sizes = np.append(np.abs(self.parent), np.zeros(len(tried)))
        for step in steps:
            used = np.arange(len(columns)) if np.isfinite(step.penalty) else old
            prior = self.prior(len(columns), step, target)
            sizes[used] = solve(design.take(used), target, prior.take(used), sizes[used])
            worth = (sizes**2 * target.leverage(design.points))[len(old) :]
            best = np.argsort(-worth, kind="stable")[: min(self.most_phrases, np.count_nonzero(worth))]
            used = np.append(old, len(old) + np.sort(best))
            final = sizes[used]
            if np.count_nonzero(worth) > self.most_phrases:
                final = solve(design.take(used), target, prior.take(used), final)
            yield Choice(columns[used], final * signs[used], step)

    def _shortlist(self, target: Target) -> tuple[Integers, Floats]:
        """The most promising phrases, each with the sign that it has by itself."""
        evidence, training = self.evidence(target), target.weight > 0
        with_pairs = training | (np.arange(len(training)) >= len(self.group))
        eligible = (
            (np.arange(len(evidence)) >= len(self.parent))
            & (self.groups_with_hits(target) >= LEAST_GROUPS)
            & (self.heard.T @ training < ALREADY_HEARD * (self.hits.T @ training))
            # A counter-marker would suppress the rubric's own hits wherever it touched them.
            & ((evidence > 0) | ((evidence < 0) & (self.clashes.T @ with_pairs == 0)))
        )
        ranked = np.argsort(-np.abs(evidence) * eligible, kind="stable")
        tried = np.sort(ranked[: min(TRIED_PER_PLACE * self.most_phrases, int(eligible.sum()))])
        return tried, np.sign(evidence[tried])

    def _design_of(self, columns: Integers, signs: Floats) -> Design:
        return replace(self.design.take(columns), negative=(signs < 0).astype(float))


def _merit(raw: Floats, target: Target, rows: Integers) -> float:
    """The mean of a linear and a rank correlation: one rewards spacing, the other order.

    Against yes-or-no codes the second is Somers' D, since Spearman's would reward staying silent.
    """
    scores, codes = raw[rows].round(9), target.value[rows]
    design: Weighting = {"groups": None, "weights": target.weight[rows], "interval": NO_INTERVAL}
    if len(np.unique(target.value[target.weight > 0])) == 2:
        area = auc(scores, codes > codes.min(), **design).estimate
        order = 0.0 if area is None else 2 * area - 1
    else:
        order = spearman(scores, codes, **design).estimate or 0.0
    return ((pearson(scores, codes, **design).estimate or 0.0) + order) / 2
