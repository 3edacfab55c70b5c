"""Fitting one indicator on all its units, and again without each fold to predict that fold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from calibration.agreement.coded import CodedIndicator
from calibration.agreement.verdict import FEWEST_GROUPS
from calibration.fit.candidates import NO_GROUP, Phrase, recurring_phrases
from calibration.fit.cuts import Objective, best_cuts
from calibration.fit.engines import Engine, engine_of
from calibration.fit.folds import grouped_folds, linked_groups
from calibration.fit.lexicon import LexiconFit
from calibration.fit.optimum import Floats, Ints
from calibration.fit.overlap import unit_fingerprints, unit_turns
from calibration.fit.scanned import ScannedUnits
from calibration.fit.search import LEAST_GROUPS
from calibration.fit.settings import Accepted, Settings
from calibration.fit.vocabulary import Screen
from coders.reference.model import ReferenceSet
from instrument.results import Progress, no_progress
from instrument.rubric.model import Rubric
from instrument.rubric.wording import Marker
from instrument.scanner.spans import Flags
from instrument.scores import levels_of


class Scorer(NamedTuple):
    """Markers and cuts, and each coded unit's raw score. An outside scorer has no markers."""

    markers: Sequence[Marker]
    cuts: tuple[float, ...]
    raw: Floats

    @property
    def level(self) -> Ints:
        return levels_of(self.raw, self.cuts)


@dataclass(frozen=True, eq=False)
class Cutter:
    """Fits cuts to one indicator's codes, within what its engine allows."""

    coded: CodedIndicator
    objective: Objective
    engine: Engine | None

    def fit(self, raw: Floats, copies: Floats | Flags) -> tuple[float, ...]:
        """`copies` says how often each unit counts: 0 leaves it out."""
        codes = self.coded.levels.keep_ratings(copies[self.coded.levels.unit] > 0)
        cuts = best_cuts(
            raw[codes.unit],
            codes.value,
            (codes.weights * copies)[codes.unit],
            levels=self.coded.scale.levels,
            objective=self.objective,
            ceilings=self.engine.ceilings if self.engine else None,
        )
        return (
            tuple(float(math.ceil(cut)) for cut in cuts) if self.engine and self.engine.whole_scores else cuts
        )


@dataclass(frozen=True, eq=False)
class CrossFit:
    """Arrays have an entry per coded unit. With a single group, `by_fold` is empty: nothing can be held out.

    `proposed` is the candidate's markers as they were before any review.
    """

    cutter: Cutter
    words: Ints
    parent: Scorer
    candidate: Scorer
    fold: Ints
    by_fold: tuple[Scorer, ...]
    scanned: ScannedUnits | None = None
    proposed: Sequence[Marker] = ()

    @property
    def coded(self) -> CodedIndicator:
        return self.cutter.coded

    @property
    def held_out_raw(self) -> Floats:
        return np.array([scorer.raw for scorer in self.by_fold])[self.fold, np.arange(len(self.fold))]

    @property
    def held_out_level(self) -> Ints:
        return np.array([scorer.level for scorer in self.by_fold])[self.fold, np.arange(len(self.fold))]


def cross_fit(
    reference: ReferenceSet,
    coded: CodedIndicator,
    rubric: Rubric,
    settings: Settings,
    progress: Progress = no_progress,
) -> CrossFit:
    task, indicator = f"Fitting {coded.name}", rubric.indicators[coded.name]
    progress(task, 0, None)
    scanned, groups = _scan(reference, coded, rubric, settings), _fold_groups(reference, coded)
    cutter, codes = Cutter(coded, settings.objective, engine_of(rubric)), coded.levels
    parent = Scorer(indicator.markers, indicator.cuts, scanned.count(indicator.markers).raw[: codes.units])
    lexicon = None
    if settings.fit != "cuts":
        lexicon = LexiconFit(
            scanned,
            parent.markers,
            settings,
            mean_code=codes.means.round(10),
            weight=codes.weights,
            group=groups,
        )

    def fitted(training: Flags) -> Scorer:
        if lexicon is None:
            return parent._replace(cuts=cutter.fit(parent.raw, training))
        markers = lexicon.fit_all() if training.all() else lexicon.fit_fold(training)
        raw = scanned.count(markers).raw[: codes.units]
        return Scorer(markers, cutter.fit(raw, training), raw)

    fold = grouped_folds(groups, folds=settings.folds, seed=settings.seed)
    trainings, scorers = _trainings(fold), []
    for done, training in enumerate(trainings, start=1):
        scorers.append(fitted(training))
        progress(task, done, len(trainings))
    proposed = lexicon.proposed if lexicon else ()
    return CrossFit(
        cutter, scanned.words[: codes.units], parent, scorers[0], fold, tuple(scorers[1:]), scanned, proposed
    )


def cross_fit_outside(
    reference: ReferenceSet, coded: CodedIndicator, given: Scorer, settings: Settings
) -> CrossFit:
    """Only cuts can be fitted to another scorer's numbers."""
    cutter, words = Cutter(coded, settings.objective, None), written_words(reference)[coded.rows]
    fold = grouped_folds(_fold_groups(reference, coded), folds=settings.folds, seed=settings.seed)
    candidate, *by_fold = (given._replace(cuts=cutter.fit(given.raw, rows)) for rows in _trainings(fold))
    return CrossFit(cutter, words, given, candidate, fold, tuple(by_fold))


def written_words(reference: ReferenceSet) -> Ints:
    """Each unit's length, for when no rubric reads it. Without text, 0."""
    return np.array(
        [sum(len(text.split()) for text in turns) for turns in unit_turns(reference)], dtype=np.intp
    )


def _trainings(fold: Ints) -> list[Flags]:
    """Every unit, then all but each fold."""
    folds = range(fold.max() + 1) if fold.any() else ()
    return [np.ones(len(fold), dtype=bool), *(fold != number for number in folds)]


def _fold_groups(reference: ReferenceSet, coded: CodedIndicator) -> Ints:
    prints = unit_fingerprints(reference)
    groups = np.asarray(coded.codes.groups, dtype=np.intp)
    return linked_groups(groups, [prints[row] for row in coded.rows], at_least=FEWEST_GROUPS)


def _scan(reference: ReferenceSet, coded: CodedIndicator, rubric: Rubric, settings: Settings) -> ScannedUnits:
    """With the parent's markers, and with every phrase that any fold might learn."""
    groups = {reference.units[row].group_id for row in coded.rows}
    sources = {reference.units[row].conversation for row in coded.rows}
    conversations = [c for c in reference.conversations or () if c.group_id in groups or c.id in sources]
    scanned = ScannedUnits.of(conversations, reference.segments, coded.unit_ids, rubric, coded.name)
    if settings.fit != "phrases":
        return scanned
    screen = Screen.of(conversations, general_only=rubric.engine == "dialogue", extra=settings.vocabulary)
    group_of = dict(zip(coded.unit_ids, coded.codes.groups.tolist(), strict=True))
    phrases: set[Phrase] = set((settings.accepted_for(coded.name) or Accepted()).phrases)
    for part in scanned.scans[: len(reference.segments)]:
        group = np.array([group_of.get(unit.unit_id, NO_GROUP) for unit in part.layout.units], dtype=np.intp)
        phrases.update(recurring_phrases(part, group, screen, least_groups=LEAST_GROUPS))
    old = rubric.indicators[coded.name].markers
    known = {marker.name for marker in old}
    new = (phrase.marker(engine=rubric.engine) for phrase in sorted(phrases) if phrase.name not in known)
    widened = rubric.with_indicator(coded.name, markers=(*old, *new))
    return ScannedUnits.of(conversations, reference.segments, coded.unit_ids, widened, coded.name)
