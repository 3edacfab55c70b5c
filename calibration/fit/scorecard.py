"""Learning one indicator's scorecard from targets for any subset of its units: turns, texts or speakers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from calibration.fit.folds import grouped_folds
from calibration.fit.points import Prior, Solution, Targets, solve
from calibration.fit.scanned import alone
from calibration.fit.turn_features import NO_GROUP, Candidates, turn_features
from instrument.rubric import load_rubric
from instrument.rubric.model import Rubric
from instrument.rubric.scorecard_rules import MEASURES, Run, Scorecard
from instrument.rubric.wording import Uptake
from instrument.scanner.hits import Scan
from instrument.scanner.spans import Flags
from instrument.scoring import combine, pair_conversations, scan
from instrument.units import NO_UNIT
from reliability.arrays import Floats, Integers

#: Tried from the strongest down, until one does worse.
PENALTIES = (30.0, 10.0, 3.0, 1.0, 0.3)
TUNING_FOLDS = 3
#: How freely the points of a marker, and of one deviation of a measure, move beside those of a common run.
MARKER_SPREAD, MEASURE_SPREAD = 4.0, 0.1
#: Points move further in log-odds than in standard deviations.
LOG_ODDS_SPREAD = 3.0
FULL_WORDS = 12
DECIMALS = 3
#: On the stress scale: the most for one deviation of the scores, and the share of units left under 0.
STRESS_DEVIATION, STRESS_CLIPPED = 15.0, 0.02


@dataclass(frozen=True)
class Options:
    """`most_runs` are added to the parent's. Without `penalty`, it is tuned on the training groups."""

    measures: Sequence[str] = tuple(MEASURES)
    most_runs: int = 300
    penalty: float | None = None
    seed: int = 0


class Learned(NamedTuple):
    """The parent with the indicator's new points but its old cuts, and every unit's score by it.

    `per_point` is what a point is worth, in log-odds for yes/no targets and else in standard deviations.
    """

    rubric: Rubric
    raw: Floats
    penalty: float
    per_point: float


class ScorecardLearner:
    """Finds the features once, so that each fold costs only its regression.

    `scans` are by `rubric` and hold the units. Arrays have an entry for each of `unit_ids`.
    """

    def __init__(
        self,
        scans: Sequence[Scan],
        unit_ids: Sequence[str],
        rubric: Rubric,
        indicator: str,
        *,
        group: Integers,
        candidates: Candidates,
        options: Options,
    ) -> None:
        self._parent, self._name, self._group, self._options = rubric, indicator, group, options
        self._start = with_scorecard(rubric, indicator)
        self._card, pairs = self._start.scorecards[indicator], rubric.indicators[indicator].pairs
        self._scans = [*scans, scan(pair_conversations(pairs), rubric)]
        place = {unit.unit_id: n for n, unit in enumerate(u for part in scans for u in part.layout.units)}
        first_pair = sum(len(part.layout.units) for part in scans)
        self._rows = np.array(
            [*map(place.__getitem__, unit_ids), *range(first_pair, first_pair + 2 * len(pairs))]
        )
        self._higher = np.arange(len(unit_ids), len(self._rows), 2)
        self._measures = list(dict.fromkeys([*self._card.measures, *options.measures]))
        self._features = features = turn_features(
            self._scans,
            self._rows,
            alone(self._start, indicator),
            indicator,
            group=np.append(group, np.full(2 * len(pairs), NO_GROUP)),
            measures=self._measures,
            candidates=candidates,
        )
        self._in_order = self._pairs_in_order(self._scored(rubric))
        self._named = sparse.hstack((features.markers, features.measures), format="csr")
        own = np.arange(len(self._card.runs))
        self._old_named = np.array(
            [*self._rule_weights(), *(self._card.measures.get(m, 0) for m in self._measures)]
        )
        old_runs = np.array([*self._card.runs.values()], dtype=float)
        self._old_turns = self._named @ self._old_named + features.counting(own) @ old_runs + self._card.base
        self._old_runs = np.zeros(len(features.runs))
        self._old_runs[own] = _own_parts(features.runs[: len(own)], old_runs)
        self._to_units = self._slopes()
        self._design = self._to_units @ sparse.hstack((self._named, features.present), format="csr")

    def fit(
        self,
        target: Floats,
        weight: Floats,
        *,
        stratum: Integers | None = None,
        allows: Callable[[Run], bool] | None = None,
    ) -> Learned:
        """No target of a unit with weight 0 is looked at. Targets from 0 to 1 are taken as shares of yes.

        Each `stratum` has a base rate of its own. Of the new runs, only those that `allows` passes are kept.
        """
        targets = self._targets(target, weight, stratum)
        if targets is None:
            return Learned(self._parent, self._scored(self._parent)[: len(target)], np.inf, 0.0)
        prior, spread = self._prior(targets)
        penalty = self._options.penalty or self._tuned(targets, prior)
        stacked = solve(self._design, targets, prior, penalty)

        # Nested runs were added up so far. Now each row stands for all that it holds, and hides them.
        named = len(self._old_named)
        chosen = self._chosen(np.abs(stacked.points * spread)[named:], allows)
        holds = _nesting([self._features.runs[number] for number in chosen])
        by_turn = sparse.hstack((self._named, self._features.counting(chosen) @ holds), format="csr")
        columns = np.append(np.arange(named), named + chosen)
        prior, start = (
            Prior(*(part[columns] for part in prior)),
            stacked._replace(points=stacked.points[columns]),
        )
        solution = solve(self._to_units @ by_turn, targets, prior, penalty, start)

        # Rounding, or a signal that rests on the weights, can undo a pair. Then less of the change is taken.
        for share in (1.0, 0.5, 0.25, 0.1):
            points = share * solution.points + (1 - share) * solution.trust * prior.centre
            per_point, base = self._scale(by_turn @ points, solution.trust, targets)
            points = points / per_point
            rubric = self._written(points[:named], chosen, holds @ points[named:], base)
            raw = self._scored(rubric)
            if self._pairs_in_order(raw)[self._in_order].all():
                return Learned(rubric, raw[: len(target)], penalty, per_point)
        return Learned(self._parent, self._scored(self._parent)[: len(target)], penalty, 0.0)

    def _targets(self, target: Floats, weight: Floats, stratum: Integers | None) -> Targets | None:
        """None if they do not vary."""
        seen = target[weight > 0]
        if len(np.unique(seen)) < 2:
            return None
        yes_no, value = bool(seen.min() >= 0 and seen.max() <= 1), np.where(weight > 0, target, 0)
        value = value if yes_no else (value - seen.mean()) / seen.std()
        stratum = np.zeros(len(target), dtype=np.intp) if stratum is None else stratum
        for_pairs = (0, 2 * len(self._higher))
        weight = weight / weight[weight > 0].mean()
        return Targets(
            np.pad(value, for_pairs),
            np.pad(weight, for_pairs),
            np.pad(stratum, for_pairs),
            self._higher,
            yes_no,
        )

    def _prior(self, targets: Targets) -> tuple[Prior, Floats]:
        """And each column's standard deviation. A penalty means the same for turns as for whole speakers."""
        share, rules, named = (
            targets.weight / targets.weight.sum(),
            len(self._rule_weights()),
            len(self._old_named),
        )
        deviation = np.sqrt(np.maximum(share @ self._design.power(2) - (share @ self._design) ** 2, 0))
        rarity = 1 - np.log(np.maximum(share @ (self._design != 0), 1 / np.count_nonzero(share)))
        spread = rarity / max(float(np.linalg.norm((rarity * deviation)[named:])), 1.0)
        common = float(np.median(spread[named:])) if len(spread) > named else 1.0
        spread[:rules] = MARKER_SPREAD * common
        # The stress engine's number is on no marker's scale, so it moves like a measure.
        standard = slice(0 if self._start.stress else rules, named)
        spread[standard] = MEASURE_SPREAD / np.maximum(deviation[standard], 0.02)
        spread *= LOG_ODDS_SPREAD if targets.yes_no else 1.0
        old = np.append(self._old_named, self._old_runs)
        sign = np.pad(np.sign(old[:rules]), (0, len(old) - rules))
        return Prior(old * self._expected_worth, spread, sign), deviation

    @property
    def _expected_worth(self) -> float:
        """Of one of the parent's points: its strongest marker, or the stress floor, is worth one unit."""
        if self._start.stress:
            return 2 / self._start.stress.bounds.total
        return 1 / (max(map(abs, self._rule_weights()), default=0.0) or 1.0)

    def _tuned(self, targets: Targets, prior: Prior) -> float:
        used = np.flatnonzero(targets.weight)
        fold = grouped_folds(self._group[used], folds=TUNING_FOLDS, seed=self._options.seed)
        if not fold.any():
            return PENALTIES[len(PENALTIES) // 2]
        starts: dict[int, Solution] = {}
        best, least = PENALTIES[0], np.inf
        for penalty in PENALTIES:
            loss = 0.0
            for number in range(fold.max() + 1):
                held_out = np.isin(np.arange(len(targets.weight)), used[fold == number])
                training = replace(targets, weight=targets.weight * ~held_out)
                starts[number] = found = solve(self._design, training, prior, penalty, starts.get(number))
                losses, _ = targets.loss(self._design @ found.points + found.intercepts[targets.stratum])
                loss += float(losses @ (targets.weight * held_out))
            if loss >= least:
                break
            best, least = penalty, loss
        return best

    def _chosen(self, effect: Floats, allows: Callable[[Run], bool] | None) -> Integers:
        """The parent's runs, and the new ones that move the scores most."""
        old, runs = len(self._card.runs), self._features.runs
        new = (n for n in old + np.argsort(-effect[old:].round(9), kind="stable") if effect[n] > 0)
        new = (n for n in new if allows is None or allows(runs[n]))
        return np.array([*range(old), *sorted(list(new)[: self._options.most_runs])], dtype=np.intp)

    def _slopes(self) -> sparse.csr_array:
        """What a point in each turn adds to each unit."""
        turns = self._features.turns
        slope = turns.slopes(self._old_turns, self._card)
        own = np.flatnonzero(turns.unit != NO_UNIT)
        return sparse.csr_array((slope[own], (turns.unit[own], own)), (turns.units, len(slope)))

    def _scale(self, by_turn: Floats, trust: float, targets: Targets) -> tuple[float, float]:
        """The worth of a point, and the base, that keep the parent's points and the median turn."""
        per_point, learned = trust * self._expected_worth, targets.weight > 0
        if self._start.stress:
            by_unit = (self._to_units @ by_turn)[learned]
            per_point = max(per_point, float(by_unit.std()) / STRESS_DEVIATION)
            return per_point, max(0.0, -float(np.quantile(by_unit, STRESS_CLIPPED)) / per_point)
        own = np.append(learned, False)[self._features.turns.unit]
        return per_point, float(np.median(self._old_turns[own]) - np.median(by_turn[own]) / per_point)

    def _rule_weights(self) -> list[float]:
        """As the columns of `TurnFeatures.markers`."""
        if self._start.stress:
            return [self._card.engine_share]
        signals = (signal.weight for signal in self._start.signals if signal.indicator == self._name)
        return [*(marker.weight for marker in self._start.indicators[self._name].markers), *signals]

    def _written(self, named: Floats, chosen: Integers, points: Floats, base: float) -> Rubric:
        rubric, old = self._start, np.array(self._rule_weights())
        # A marker of weight 0 would no longer be found, or suppress.
        weights = np.sign(old) * np.maximum(np.abs(named[: len(old)]), 10.0**-DECIMALS)
        runs = dict(
            zip((self._features.runs[number].row for number in chosen), _rounded(points), strict=True)
        )
        measures = dict(zip(self._measures, _rounded(named[len(old) :]), strict=True))
        card = dict(self._card) | {
            "origin": "fitted",
            "base": round(base, DECIMALS) + 0.0,
            "measures": {name: points for name, points in measures.items() if points},
            "runs": dict(sorted(runs.items(), key=lambda row: (-row[1], row[0]))),
        }
        if rubric.stress:
            card["engine_share"] = _rounded(weights)[0]
        else:
            rubric = reweighted(rubric, self._name, _rounded(weights))
        return rubric.with_indicator(self._name, scorecard=Scorecard.model_validate(card))

    def _scored(self, rubric: Rubric) -> Floats:
        """By the real engine: the units, then the sides of the pairs."""
        rubric, column = alone(rubric, self._name), list(rubric.indicators).index(self._name)
        raw: Floats = np.concatenate([combine(part, rubric).raw[:, column] for part in self._scans])
        return raw.take(self._rows)

    def _pairs_in_order(self, raw: Floats) -> Flags:
        return raw[self._higher] > raw[self._higher + 1]


def with_scorecard(rubric: Rubric, indicator: str) -> Rubric:
    """With an empty scorecard for an indicator that has none, and with all that any measure needs."""
    if rubric.language.uptake is None:
        rubric = rubric.revised(language=rubric.language.model_copy(update={"uptake": _english_uptake()}))
    if indicator in rubric.scorecards:
        return rubric
    return rubric.with_indicator(indicator, scorecard=Scorecard(full_words=FULL_WORDS))


def reweighted(rubric: Rubric, indicator: str, weights: Sequence[float]) -> Rubric:
    """With these weights for the indicator's markers, and then for its signals."""
    assert rubric.dialogue is not None
    new = iter(weights)
    markers = [
        m.model_copy(update={"weight": next(new), "origin": "fitted"})
        for m in rubric.indicators[indicator].markers
    ]
    signals = {
        key: signal.model_copy(update={"weight": next(new)})
        for key, signal in rubric.dialogue
        if signal in rubric.signals and signal.indicator == indicator
    }
    return rubric.with_indicator(indicator, markers=markers).revised(
        dialogue=rubric.dialogue.model_copy(update=signals)
    )


def _english_uptake() -> Uptake:
    rules = load_rubric("dialogue@1.0.0").dialogue
    assert rules and rules.follow_up
    return Uptake(
        heard_words=80,
        first_person=("i", "me", "my", "we", "our"),
        second_person=("you", "your"),
        **rules.follow_up.model_dump(include={"stop_words", "suffixes", "shortest_stem", "irregular"}),
    )


def _rounded(points: Floats) -> list[float]:
    return [round(value, DECIMALS) + 0.0 for value in points.tolist()]


def _nesting(runs: Sequence[Run]) -> sparse.csr_array:
    """1 where the row's run holds the column's wherever it is found, as it holds itself."""
    place, cells = {run: number for number, run in enumerate(runs)}, set()
    for number, (words, opens, asks) in enumerate(runs):
        for start, end in ((s, e) for e in range(1, len(words) + 1) for s in range(e)):
            for demands in product({False, opens and start == 0}, {False, asks}):
                if (inner := Run(words[start:end], *demands)) in place:
                    cells.add((number, place[inner]))
    rows, columns = np.array(sorted(cells), dtype=np.intp).reshape(-1, 2).T
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(runs), len(runs)))


def _own_parts(runs: Sequence[Run], points: Floats) -> Floats:
    """What each run earns beyond the runs that it holds."""
    nesting, own = _nesting(runs), np.zeros(len(runs))
    for number in sorted(range(len(runs)), key=lambda n: (len(runs[n].words), runs[n].opens + runs[n].asks)):
        own[number] = points[number] - own[nesting.indices[slice(*nesting.indptr[number : number + 2])]].sum()
    return own
