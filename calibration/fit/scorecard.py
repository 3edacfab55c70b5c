"""Learning one indicator's scorecard from targets for any subset of its units: turns, texts or speakers."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from scipy import sparse

from calibration.fit.points import SHARES_OF_CHANGE, Prior, Targets, solve, tuned_penalty
from calibration.fit.scanned import ScannedUnits
from calibration.fit.turn_features import NO_GROUP, Candidates, turn_features
from calibration.fit.weights import LEAST_SHARE, weights_of, with_weights
from instrument.rubric import load_rubric
from instrument.rubric.model import Rubric
from instrument.rubric.scorecard_rules import MEASURES, RUN, Run, Scorecard
from instrument.rubric.wording import Uptake
from instrument.units import NO_UNIT
from reliability.arrays import Floats, Integers

#: How freely the points of a marker, and of one deviation of a measure, move beside those of a common run.
MARKER_SPREAD, MEASURE_SPREAD = 4.0, 0.1
#: Points move further in log-odds than in standard deviations.
LOG_ODDS_SPREAD = 3.0
FULL_WORDS = 12
DECIMALS = 3
#: On the stress scale: the most for one deviation of the scores, and the share of units left under 0.
STRESS_DEVIATION, STRESS_CLIPPED = 15.0, 0.02

#: Given the name in evidence of a run to add or a marker to retire, whether that may be done.
Review = Callable[[str], bool]


class ScorecardLearner:
    """Finds the features once, so that each fold costs only its regression.

    Columns are the rules (markers and signals, or the stress engine's number), the measures, and the runs.
    `start` is the scanned rubric, or one that has more runs or fewer markers.
    """

    def __init__(
        self, scanned: ScannedUnits, start: Rubric, *, candidates: Candidates, most_runs: int, seed: int
    ) -> None:
        self._scanned, self._name, self._most_runs, self._seed = scanned, scanned.indicator, most_runs, seed
        self._start = start = with_scorecard(start, self._name)
        self._card = card = start.scorecards[self._name]
        self._features = features = turn_features(
            scanned.scans,
            scanned.rows,
            start,
            self._name,
            group=np.append(scanned.group, np.full(2 * len(scanned.higher), NO_GROUP)),
            measures=list(MEASURES),
            candidates=candidates,
        )
        self._rules = np.array(
            [card.engine_share] if start.stress else [*weights_of(start, self._name).values()]
        )
        self._named = sparse.hstack((features.markers, features.measures), format="csr")
        named = np.append(self._rules, [card.measures.get(name, 0.0) for name in MEASURES])
        runs = np.array([*card.runs.values()], dtype=float)
        self._old_turns = self._named @ named + features.counting(np.arange(len(runs))) @ runs + card.base
        new = np.zeros(len(features.runs) - len(runs))
        self._old = np.concatenate((named, _own_parts(features.runs[: len(runs)], runs), new))
        self._to_units = self._slopes()
        self._design = self._to_units @ sparse.hstack((self._named, features.present), format="csr")

    def fit(self, codes: Floats, weight: Floats, allows: Review = lambda _: True) -> Rubric:
        """With its old cuts. No code of a unit with weight 0 is looked at."""
        targets = Targets.of(codes, weight, self._scanned.higher)
        if targets is None:
            return self._scanned.parent
        deviation, named = targets.deviations(self._design), self._named.shape[1]
        prior = self._prior(targets, deviation)
        penalty = tuned_penalty(self._design, targets, prior, group=self._scanned.group, seed=self._seed)
        stacked = solve(self._design, targets, prior, penalty)

        # Nested runs were added up so far. Now each row stands for all that it holds, and hides them.
        chosen = self._chosen(np.abs(stacked.points * deviation)[named:], allows)
        holds = nesting([self._features.runs[number] for number in chosen])
        by_turn = sparse.hstack((self._named, self._features.counting(chosen) @ holds), format="csr")
        columns = np.append(np.arange(named), named + chosen)
        prior = Prior(*(part[columns] for part in prior))
        start = stacked._replace(points=stacked.points[columns])
        fitted, trust, _ = solve(self._to_units @ by_turn, targets, prior, penalty, start)

        def written(share: float) -> Rubric:
            points = share * fitted + (1 - share) * trust * prior.centre
            per_point, base = self._scale(by_turn @ points, trust, targets)
            rules, measures, runs = np.split(points / per_point, [len(self._rules), named])
            return self._with_rules(self._with_card(measures, chosen, holds @ runs, base), rules, allows)

        return self._scanned.first_in_order(map(written, SHARES_OF_CHANGE))

    def _prior(self, targets: Targets, deviation: Floats) -> Prior:
        """A penalty means the same for turns as for whole speakers."""
        share, rules, named = targets.weight / targets.weight.sum(), len(self._rules), self._named.shape[1]
        rarity = 1 - np.log(np.maximum(share @ (self._design != 0), 1 / np.count_nonzero(share)))
        spread = rarity / max(float(np.linalg.norm((rarity * deviation)[named:])), 1.0)
        common = float(np.median(spread[named:])) if len(spread) > named else 1.0
        spread[:rules] = MARKER_SPREAD * common
        # The stress engine's number is on no marker's scale, so it moves like a measure.
        standard = slice(0 if self._start.stress else rules, named)
        spread[standard] = MEASURE_SPREAD / np.maximum(deviation[standard], 0.02)
        spread *= LOG_ODDS_SPREAD if targets.yes_no else 1.0
        sign = np.pad(np.sign(self._rules), (0, len(spread) - rules))
        return Prior(self._old * self._expected_worth, spread, sign)

    @property
    def _expected_worth(self) -> float:
        """Of one of the parent's points: its strongest marker, or half the stress scale, is worth 1."""
        if self._start.stress:
            return 2 / self._start.stress.bounds.total
        return 1 / (float(np.abs(self._rules).max(initial=0)) or 1.0)

    def _chosen(self, effect: Floats, allows: Review) -> Integers:
        """The parent's runs, and the new ones that move the scores most."""
        old, runs = len(self._card.runs), self._features.runs
        best = old + np.argsort(-effect[old:].round(9), kind="stable")[: self._most_runs]
        new = sorted(n for n in best if effect[n] > 0 and allows(RUN + runs[n].row))
        return np.array([*range(old), *new], dtype=np.intp)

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

    def _with_card(self, measures: Floats, chosen: Integers, points: Floats, base: float) -> Rubric:
        runs = zip((self._features.runs[number].row for number in chosen), _rounded(points), strict=True)
        fitted = {
            "origin": "fitted",
            "base": round(base, DECIMALS) + 0.0,
            "measures": {name: own for name, own in zip(MEASURES, _rounded(measures), strict=True) if own},
            "runs": dict(sorted(runs, key=lambda row: (-row[1], row[0]))),
        }
        return self._start.with_indicator(self._name, scorecard=self._card.model_copy(update=fitted))

    def _with_rules(self, rubric: Rubric, points: Floats, allows: Review) -> Rubric:
        """A marker that the fit would do without is retired. A counter-marker stays, since it suppresses."""
        if rubric.stress:
            card = rubric.scorecards[self._name].model_copy(update={"engine_share": _rounded(points)[0]})
            return rubric.with_indicator(self._name, scorecard=card)
        old = weights_of(rubric, self._name)
        retired = {
            name for name, own in zip(old, points, strict=True) if own == 0 < old[name] and allows(name)
        }
        least = np.maximum(LEAST_SHARE * np.abs(self._rules), 10.0**-DECIMALS)
        weights = _rounded(np.sign(self._rules) * np.maximum(np.abs(points), least))
        rubric = with_weights(rubric, self._name, dict(zip(old, weights, strict=True)))
        kept = [marker for marker in rubric.indicators[self._name].markers if marker.name not in retired]
        return rubric.with_indicator(self._name, markers=kept)


def with_scorecard(rubric: Rubric, indicator: str) -> Rubric:
    """With an empty scorecard for an indicator that has none, and with all that any measure needs."""
    if rubric.language.uptake is None:
        rubric = rubric.revised(language=rubric.language.model_copy(update={"uptake": _english_uptake()}))
    if indicator in rubric.scorecards:
        return rubric
    return rubric.with_indicator(indicator, scorecard=Scorecard(full_words=FULL_WORDS))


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


def nesting(runs: Sequence[Run]) -> sparse.csr_array:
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
    holds, own = nesting(runs), np.zeros(len(runs))
    for number in sorted(range(len(runs)), key=lambda n: (len(runs[n].words), runs[n].opens + runs[n].asks)):
        own[number] = points[number] - own[holds.indices[slice(*holds.indptr[number : number + 2])]].sum()
    return own
