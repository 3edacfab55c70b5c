"""Fit dialogue@2.0.0 from training/start.toml, the corpora and the labels.

    python -m training.build CORPORA [--write]

It prints the signature, and fails if that is not the built-in rubric's. With --write it replaces that rubric.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from calibration.fit.candidates import Screen
from calibration.fit.scanned import alone
from calibration.fit.scorecard import nesting
from calibration.fit.turn_features import Candidates, TurnFeatures, turn_features
from calibration.fit.weights import weights_of, with_weights
from instrument.rubric import load_rubric
from instrument.rubric.catalog import BUILT_IN, read_rubric, rubric_text
from instrument.rubric.model import Rubric
from instrument.scanner.hits import Scan
from instrument.scoring import batches, scan
from instrument.units import NO_UNIT
from reliability.arrays import Floats
from training.examples import BARE, HERE, SOME, Examples
from training.regression import Problem, solve

DECIMALS = 2
#: Priors, in log-odds: a marker's centre for each point of its starting weight, and how freely things move.
MARKER_WORTH, MARKER_SPREAD, MEASURE_SPREAD, BASE_SPREAD = 2.5, 0.7, 1.0, 10.0
#: By how much, in log-odds, a behaviour case should hold, and how hard the fit tries.
CASE_MARGIN, CASE_STIFFNESS = 0.25, 100.0
#: Other talk in a long turn should not cancel a clear instance, so a run moves less freely below 0.
AGAINST_SHARE = 0.25
#: The share of the first cut that a case must reach if the parent found it, but left it at level 0.
FAINT = 0.3
#: A run with one of these would score a remark by the sex or the side of the person that it speaks of.
PARTIAL_WORDS = frozenset(
    [
        "he",
        "she",
        "him",
        "her",
        "his",
        "hers",
        "himself",
        "herself",
        "man",
        "men",
        "woman",
        "women",
        "guy",
        "guys",
        "left",
    ]
)


class Settings(NamedTuple):
    run_spread: float
    most_runs: int
    #: How hard the fit tries to give a turn the same points with and without its punctuation.
    steadiness: float = 0.1


SETTINGS = {
    "receptiveness": Settings(0.3, 500, 0.5),
    "perspective_taking": Settings(0.6, 500),
    "contempt": Settings(0.4, 400, 0.5),
    "curiosity": Settings(0.35, 400, 0.3),
    "concession": Settings(0.3, 400),
    "personal_disclosure": Settings(0.5, 400),
}


class Impartial(Screen):
    """Relatives are left to the markers, which treat "my wife" and "my husband" alike."""

    def allows_phrase(self, words: Sequence[str]) -> bool:
        general = all(Screen.allows_phrase(self, [word, "you"]) for word in words)
        return (
            general
            and super().allows_phrase(words)
            and PARTIAL_WORDS.isdisjoint(words)
            and words[0] != "right"
        )


class IndicatorFit:
    """Columns are the base rates of the strata, then markers, measures and runs."""

    def __init__(self, rubric: Rubric, name: str, examples: Examples, scans: Sequence[Scan]) -> None:
        self._name, self._card, self._examples = name, rubric.scorecards[name], examples
        self._targets = targets = examples.targets[name]
        self._cut = rubric.indicators[name].cuts[0]
        cases = [*examples.fires[name], *examples.silent[name], *(u for p in examples.pairs[name] for u in p)]
        self._units = pd.Index([*targets.unit, *cases]).unique()
        every = pd.DataFrame([unit for part in scans for unit in part.layout.units])
        rows = pd.Index(every.unit_id).get_indexer(self._units)
        assert (rows >= 0).all(), "A labelled turn is missing from the corpora, or is set aside."
        self._features: TurnFeatures = turn_features(
            scans,
            rows,
            alone(rubric, name),
            name,
            group=pd.factorize(every.group_id.to_numpy()[rows])[0],
            measures=list(self._card.measures),
            candidates=Candidates(Impartial(True, frozenset(), frozenset()), least_groups=4),
        )
        unit = self._features.turns.unit
        self._turn = np.flatnonzero(unit != NO_UNIT)[np.argsort(unit[unit != NO_UNIT])]
        self._strata = pd.Index(targets.stratum.unique())
        self._weights = np.array([*weights_of(rubric, name).values()])

    def applied(self, rubric: Rubric) -> Rubric:
        features, settings = self._features, SETTINGS[self._name]
        first_run = len(self._strata) + len(self._weights) + len(self._card.measures)

        # First every run adds to those that it holds. Then the few that are kept hide them, as in the engine.
        problem = self._problem(features.present)
        effect = np.abs(solve(problem)) * (problem.design.power(2).T @ problem.weight) ** 0.25
        chosen = np.sort(np.argsort(-effect[first_run:].round(4), kind="stable")[: settings.most_runs])
        holds = nesting([features.runs[number] for number in chosen])
        odds = self._with_signs_kept(self._problem(features.counting(chosen) @ holds))

        bases, markers, measures, runs = np.split(
            odds, np.cumsum([len(self._strata), len(self._weights), len(self._card.measures)])
        )
        per_point = -bases[self._strata.get_loc(SOME)]
        rows = zip((features.runs[n].row for n in chosen), _rounded(holds @ runs / per_point), strict=True)
        card = self._card.model_copy(
            update={
                "measures": dict(zip(self._card.measures, _rounded(measures / per_point), strict=True)),
                "runs": dict(sorted(rows, key=lambda row: (-row[1], row[0]))),
            }
        )
        # A marker of weight 0 would no longer be found, or suppress.
        weights = np.sign(self._weights) * np.maximum(np.abs(markers / per_point), 10.0**-DECIMALS)
        named = dict(zip(weights_of(rubric, self._name), _rounded(weights), strict=True))
        return with_weights(rubric, self._name, named).with_indicator(self._name, scorecard=card)

    def _problem(self, runs: sparse.csr_array) -> Problem:
        features, targets, examples, name = self._features, self._targets, self._examples, self._name
        by_unit = sparse.hstack((features.markers, features.measures, runs), format="csr")[self._turn]
        bases = sparse.eye_array(len(self._strata), format="csr")

        def log_odds(units: Sequence[str], strata: Sequence[str], share: float = 1.0) -> sparse.csr_array:
            parts = (
                share * bases[self._strata.get_indexer(pd.Index(strata))],
                by_unit[self._units.get_indexer(pd.Index(units))],
            )
            return sparse.hstack(parts, format="csr")

        def above(units: Sequence[str], points: float) -> sparse.csr_array:
            return log_odds(units, [SOME] * len(units), points)

        higher, lower = zip(*examples.pairs[name], strict=True)
        fires = examples.fires[name]
        sizes = len(self._strata), len(self._weights), len(self._card.measures), runs.shape[1]
        cases = sparse.vstack(
            (
                above([unit for unit in fires if fires[unit]], self._cut),
                above([unit for unit in fires if not fires[unit]], FAINT * self._cut),
                -above(examples.silent[name], self._cut),
                above(higher, 0) - above(lower, 0),
            )
        )
        bare = [unit for unit in dict.fromkeys(targets.unit) if unit.startswith(BARE)]
        moved = above([unit.removeprefix(BARE) for unit in bare], 0) - above(bare, 0)
        against = (AGAINST_SHARE**-2 - 1) / SETTINGS[name].run_spread ** 2 * (self._card.clear is not None)
        each_run = sparse.eye_array(sizes[-1], sum(sizes), k=sum(sizes[:-1]), format="csr")
        rows = [cases.shape[0], 2 * len(bare), sizes[-1]]
        return Problem(
            design=log_odds(list(targets.unit), list(targets.stratum)),
            value=targets.value.to_numpy(),
            weight=targets.weight.to_numpy(),
            demands=sparse.csr_array(sparse.vstack((cases, moved, -moved, each_run))),
            least=np.repeat([CASE_MARGIN, 0, 0], rows),
            stiffness=np.repeat([CASE_STIFFNESS, SETTINGS[name].steadiness, against], rows),
            centre=np.pad(MARKER_WORTH * self._weights, (sizes[0], sum(sizes[2:]))),
            spread=np.repeat([BASE_SPREAD, MARKER_SPREAD, MEASURE_SPREAD, SETTINGS[name].run_spread], sizes),
        )

    def _with_signs_kept(self, problem: Problem) -> Floats:
        """A marker that would change its sign gets nothing, and the rest is fitted again."""
        free = np.ones(len(problem.centre), dtype=bool)
        while True:
            odds = np.zeros(len(free))
            odds[free] = solve(problem.of_columns(np.flatnonzero(free)))
            if not (turned := odds * problem.centre < 0).any():
                return odds
            free &= ~turned


def _rounded(points: Floats) -> list[float]:
    return [round(value, DECIMALS) + 0.0 for value in points.tolist()]


def build(corpora: Path) -> Rubric:
    start = rubric = read_rubric(HERE / "start.toml")[0]
    examples = Examples(corpora, start)
    scans = [scan(batch, start) for batch in batches(examples.conversations())]
    for name in start.indicators:
        rubric = IndicatorFit(start, name, examples, scans).applied(rubric)
    return rubric


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the built-in rubric")
    options = parser.parse_args()
    rubric = build(options.corpora)
    print(rubric.signature)
    if options.write:
        path = BUILT_IN / f"{rubric.name}-{rubric.version}.toml"
        path.write_text(rubric_text(rubric), encoding="utf-8")
    elif (built_in := load_rubric(f"{rubric.name}@{rubric.version}")).digest != rubric.digest:
        sys.exit(f"The built-in rubric is {built_in.signature}.")


if __name__ == "__main__":
    main()
