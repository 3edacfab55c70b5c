"""Fitting one indicator on all its units, and again without each fold to predict that fold."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain

import numpy as np

from calibration.agreement.coded import CodedIndicator
from calibration.fit.candidates import Screen
from calibration.fit.cuts import Objective, best_cuts
from calibration.fit.folds import grouped_folds, linked_groups
from calibration.fit.overlap import unit_fingerprints
from calibration.fit.review import reviewed_fits
from calibration.fit.scanned import ScannedUnits
from calibration.fit.scorecard import ScorecardLearner
from calibration.fit.settings import Settings
from calibration.fit.turn_features import Candidates
from calibration.fit.weights import WeightLearner
from calibration.scorers.rubric import RubricScorer
from calibration.scorers.scored import Scored, Scorer
from coders.reference.model import ReferenceSet
from instrument.conversation import Conversation
from instrument.results import Progress, no_progress
from instrument.rubric.model import Rubric
from instrument.rubric.stress_rules import StressRules
from instrument.scanner.spans import Flags
from instrument.units import units_of
from reliability.arrays import Floats, Integers
from reliability.resampling import FEWEST_GROUPS

EXAMPLES = 3


@dataclass(frozen=True, eq=False)
class Cutter:
    """Fits cuts to one indicator's codes. Those of a stress rubric are whole, and respect its floor."""

    coded: CodedIndicator
    objective: Objective
    stress: StressRules | None

    def fit(self, raw: Floats, copies: Floats | Flags) -> tuple[float, ...]:
        """`copies` says how often each unit counts: 0 leaves it out."""
        codes, levels = (
            self.coded.levels.keep_ratings(copies[self.coded.levels.unit] > 0),
            self.coded.scale.levels,
        )
        weights, ceilings = (codes.weights * copies)[codes.unit], self._ceilings(levels - 1)
        return self.allowed(
            best_cuts(
                raw[codes.unit],
                codes.value,
                weights,
                levels=levels,
                objective=self.objective,
                ceilings=ceilings,
            )
        )

    def allowed(self, cuts: Sequence[float]) -> tuple[float, ...]:
        whole = (float(math.ceil(cut)) for cut in cuts) if self.stress else cuts
        return tuple(map(min, whole, self._ceilings(len(cuts))))

    def _ceilings(self, cuts: int) -> list[float]:
        floor = self.stress and self.stress.floor
        return [float(floor.value) if floor and cut < floor.level else np.inf for cut in range(cuts)]


@dataclass(frozen=True, eq=False)
class CrossFit:
    """Arrays have an entry per coded unit. With a single group, `by_fold` is empty: nothing can be held out.

    `proposed` is the candidate before any review, and `examples` are sentences for its wording.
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
        proposed, examples = parent, dict[str, list[str]]()
        uncut: Iterable[Scored] = [parent] * len(trainings)
        if rubric is not None and settings.fit != "cuts":
            reference, talk = self._reference, coded_conversations(self._reference, coded)
            scanned = ScannedUnits.of(
                talk, coded.unit_ids, rubric, coded.name, group=groups, segments=reference.segments
            )

            def scored(fitted: Rubric, *, described: bool = True) -> Scored:
                hits = scanned.hits(fitted) if described else None
                return replace(parent, raw=scanned.raw(fitted)[: codes.units], rubric=fitted, hits=hits)

            learned = self._learned(
                scanned, talk, codes.means.round(10), [codes.weights * t for t in trainings]
            )
            unreviewed, candidate = next(learned), next(learned)
            proposed = scored(unreviewed)
            uncut = chain([scored(candidate)], (scored(fitted, described=False) for fitted in learned))
            for each in (scanned.parent, unreviewed, candidate) if settings.fit == "phrases" else ():
                examples |= scanned.examples(each, most=EXAMPLES)
        cutter, fits = Cutter(coded, settings.objective, rubric.stress if rubric else None), []
        for scores, training in zip(uncut, trainings, strict=True):
            fits.append(scores.cut_at(cutter.fit(scores.raw, training)))
            self._progress(task, len(fits), len(trainings))
        return CrossFit(cutter, parent, fits[0], fold, tuple(fits[1:]), proposed, examples)

    def _learned(
        self, scanned: ScannedUnits, talk: Sequence[Conversation], codes: Floats, weights: Sequence[Floats]
    ) -> Iterator[Rubric]:
        """The fit to all units before any review, and then a fit for each set of the units' weights."""
        settings, rubric = self._settings, scanned.parent
        screen = Screen.of(talk, general_only=rubric.engine == "dialogue", extra=settings.vocabulary)
        learner = partial(
            ScorecardLearner,
            scanned,
            candidates=Candidates(screen),
            most_runs=settings.most_phrases,
            seed=settings.seed,
        )
        if (accepted := settings.accepted_for(scanned.indicator)) is not None:
            return reviewed_fits(learner, scanned, accepted, codes, weights, seed=settings.seed)
        plain = learner(rubric) if settings.fit == "phrases" else WeightLearner(scanned, seed=settings.seed)
        of_all = plain.fit(codes, weights[0])
        return chain([of_all, of_all], (plain.fit(codes, weight) for weight in weights[1:]))


def coded_conversations(reference: ReferenceSet, coded: CodedIndicator) -> list[Conversation]:
    """Those that hold a unit with one of these codes."""
    wanted = set(coded.unit_ids)
    return [
        conversation
        for conversation in reference.conversations or ()
        if any(unit.unit_id in wanted for n in reference.segments for unit in units_of(conversation, n))
    ]


def _trainings(fold: Integers) -> list[Flags]:
    """Every unit, then all but each fold."""
    folds = range(fold.max() + 1) if fold.any() else ()
    return [np.ones(len(fold), dtype=bool), *(fold != number for number in folds)]
