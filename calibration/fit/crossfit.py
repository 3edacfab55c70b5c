"""Fitting one indicator on all its units, and again without each fold to predict that fold."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from calibration.agreement.coded import CodedIndicator
from calibration.fit.candidates import NO_GROUP, Phrase, Screen, recurring_phrases
from calibration.fit.cuts import Objective, best_cuts
from calibration.fit.engines import Engine, engine_of
from calibration.fit.folds import grouped_folds, linked_groups
from calibration.fit.lexicon import LexiconFit
from calibration.fit.overlap import unit_fingerprints
from calibration.fit.scanned import ScannedUnits, alone
from calibration.fit.search import LEAST_GROUPS
from calibration.fit.settings import Accepted, Settings
from calibration.scorers.rubric import RubricScorer
from calibration.scorers.scored import Scored, Scorer
from coders.reference.model import ReferenceSet
from instrument.results import Progress, no_progress
from instrument.rubric.model import Rubric
from instrument.rubric.wording import Marker
from instrument.scanner.hits import Scan
from instrument.scanner.spans import Flags
from instrument.scoring import scan
from reliability.arrays import Floats, Integers
from reliability.resampling import FEWEST_GROUPS

EXAMPLES = 3


@dataclass(frozen=True, eq=False)
class Cutter:
    """Fits cuts to one indicator's codes, within what its engine allows."""

    coded: CodedIndicator
    objective: Objective
    engine: Engine | None

    def fit(self, raw: Floats, copies: Floats | Flags) -> tuple[float, ...]:
        """`copies` says how often each unit counts: 0 leaves it out."""
        codes = self.coded.levels.keep_ratings(copies[self.coded.levels.unit] > 0)
        ceilings = self.engine.ceilings if self.engine else None
        cuts = best_cuts(
            raw[codes.unit],
            codes.value,
            (codes.weights * copies)[codes.unit],
            levels=self.coded.scale.levels,
            objective=self.objective,
            ceilings=ceilings and ceilings[: self.coded.scale.levels - 1],
        )
        return (
            tuple(float(math.ceil(cut)) for cut in cuts) if self.engine and self.engine.whole_scores else cuts
        )


@dataclass(frozen=True, eq=False)
class CrossFit:
    """Arrays have an entry per coded unit. With a single group, `by_fold` is empty: nothing can be held out.

    `proposed` is the candidate before any review, and `examples` are sentences for what it adds or retires.
    """

    cutter: Cutter
    parent: Scored
    candidate: Scored
    fold: Integers
    by_fold: tuple[Scored, ...]
    proposed: Scored
    examples: Mapping[str, Sequence[str]]

    @property
    def coded(self) -> CodedIndicator:
        return self.cutter.coded

    @cached_property
    def held_out(self) -> Scored:
        """Each unit's score from the fit that never saw its group."""
        cells = self.fold, np.arange(len(self.fold))
        raw, level = np.array([s.raw for s in self.by_fold]), np.array([s.level for s in self.by_fold])
        return Scored(raw[cells], level[cells], self.parent.words, seen=self.parent.seen)


class CrossFitter:
    """Fits a scorer's cuts and, for a rubric, its weights and phrases, as the settings ask."""

    def __init__(
        self, reference: ReferenceSet, scorer: Scorer, settings: Settings, progress: Progress = no_progress
    ) -> None:
        self._reference, self._scorer, self._settings, self._progress = reference, scorer, settings, progress
        self._rubric = scorer.rubric if isinstance(scorer, RubricScorer) else None
        self._prints = unit_fingerprints(reference)

    def fit(self, coded: CodedIndicator) -> CrossFit:
        task, settings, rubric, codes = f"Fitting {coded.name}", self._settings, self._rubric, coded.levels
        self._progress(task, 0, None)
        prints = [self._prints[row] for row in coded.rows]
        groups = linked_groups(np.asarray(codes.groups, dtype=np.intp), prints, at_least=FEWEST_GROUPS)
        fold = grouped_folds(groups, folds=settings.folds, seed=settings.seed)
        trainings, parent = _trainings(fold), self._scorer.scored(coded)
        proposed, examples = parent, {}
        uncut: Iterable[Scored] = [parent] * len(trainings)
        if rubric is not None and settings.fit != "cuts":
            scanned = self._scanned(coded, rubric)
            lexicon = LexiconFit(
                scanned,
                parent.markers,
                settings,
                mean_code=codes.means.round(10),
                weight=codes.weights,
                group=groups,
            )

            def with_markers(markers: Sequence[Marker]) -> Scored:
                counted = scanned.count(markers)
                return replace(
                    parent, raw=counted.raw[: codes.units], markers=markers, hits=counted.hits[: codes.units]
                )

            uncut = (with_markers(lexicon.fit_all() if t.all() else lexicon.fit_fold(t)) for t in trainings)
            proposed = with_markers(lexicon.proposed)
            changed = {marker.name for marker in parent.markers} ^ {
                marker.name for marker in proposed.markers
            }
            examples = scanned.examples(sorted(changed), most=EXAMPLES)
        cutter, fits = Cutter(coded, settings.objective, engine_of(rubric) if rubric else None), []
        for scored, training in zip(uncut, trainings, strict=True):
            fits.append(scored.cut_at(cutter.fit(scored.raw, training)))
            self._progress(task, len(fits), len(trainings))
        return CrossFit(cutter, parent, fits[0], fold, tuple(fits[1:]), proposed, examples)

    @cached_property
    def _scans(self) -> list[Scan]:
        """Other weights and new phrases need every hit's place, which the scorer does not keep."""
        assert self._rubric is not None
        return [
            scan(self._reference.conversations or (), self._rubric, segments=n)
            for n in self._reference.segments
        ]

    def _scanned(self, coded: CodedIndicator, rubric: Rubric) -> ScannedUnits:
        """With the parent's markers, and with every phrase that any fold might learn."""
        reference, settings = self._reference, self._settings
        if settings.fit != "phrases":
            return ScannedUnits.of(self._scans, coded.unit_ids, rubric, coded.name)
        groups = {reference.units[row].group_id for row in coded.rows}
        sources = {reference.units[row].conversation for row in coded.rows}
        conversations = [c for c in reference.conversations or () if c.group_id in groups or c.id in sources]
        screen = Screen.of(conversations, general_only=rubric.engine == "dialogue", extra=settings.vocabulary)
        group_of = dict(zip(coded.unit_ids, coded.codes.groups.tolist(), strict=True))
        phrases: set[Phrase] = set((settings.accepted_for(coded.name) or Accepted()).phrases)
        for part in self._scans:
            group = np.array(
                [group_of.get(unit.unit_id, NO_GROUP) for unit in part.layout.units], dtype=np.intp
            )
            phrases.update(recurring_phrases(part, group, screen, least_groups=LEAST_GROUPS))
        old = rubric.indicators[coded.name].markers
        known = {marker.name for marker in old}
        new = (phrase.marker(engine=rubric.engine) for phrase in sorted(phrases) if phrase.name not in known)
        widened = alone(rubric, coded.name).with_indicator(coded.name, markers=(*old, *new))
        scans = [scan(conversations, widened, segments=n) for n in reference.segments]
        return ScannedUnits.of(scans, coded.unit_ids, widened, coded.name)


def _trainings(fold: Integers) -> list[Flags]:
    """Every unit, then all but each fold."""
    folds = range(fold.max() + 1) if fold.any() else ()
    return [np.ones(len(fold), dtype=bool), *(fold != number for number in folds)]
