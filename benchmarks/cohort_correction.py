"""Do a cohort's intervals cover, and is a corrected figure ever worse than the coded sample alone?

    python benchmarks/cohort_correction.py [COHORTS]

Speakers have a normal trait, correlated 0.3 within a session, which coders cut into five levels. The tool
sees it through noise. Half of the sessions lie on each side of a comparison, 0.5 apart in the trait. Uneven
sessions have 3 speakers, but for a tenth that have 30. An enriched sample takes what the tool flags two or
three times as often. Error is the root mean square, over that of the weighted coded sample alone.
"""

import sys
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from reliability.arrays import sum_by
from reliability.averages import cohort_mean
from reliability.bounds import Bounds
from reliability.contrasts import difference
from reliability.correction import Coded, Sampled, corrected_difference, corrected_mean
from reliability.regression import corrected_slopes

COMMON, RARE, YES = (-1.1, -0.3, 0.5, 1.3), (1.15, 1.6, 2.0, 2.4), (1.15,)
GOOD, WEAK, USELESS = 0.4, 1.5, 100.0
GAP = 0.5


class Study(NamedTuple):
    sessions: int
    #: The share of the sessions, or of the turns, that is coded.
    coded: float
    noise: float
    cuts: tuple[float, ...] = COMMON
    uneven: bool = False
    enriched: bool = False
    turns: bool = False


STUDIES = {
    "24 sessions, 12 coded, good tool": Study(24, 0.5, GOOD),
    "24 sessions, 12 coded, weak tool": Study(24, 0.5, WEAK),
    "24 sessions, 12 coded, useless tool": Study(24, 0.5, USELESS),
    "24 sessions, 12 coded, weak tool, rare": Study(24, 0.5, WEAK, RARE),
    "60 sessions, 20 coded, good tool, rare": Study(60, 1 / 3, GOOD, RARE),
    "60 sessions, 20 coded, weak tool, enriched": Study(60, 1 / 3, WEAK, enriched=True),
    "40 uneven sessions, 20 coded, weak tool": Study(40, 0.5, WEAK, uneven=True),
    "24 sessions, 10% of turns, good tool": Study(24, 0.1, GOOD, YES, turns=True),
    "24 sessions, 10% of turns, weak tool, enriched": Study(24, 0.1, WEAK, YES, enriched=True, turns=True),
}


def cohort(study: Study, rng: np.random.Generator) -> tuple[Coded, np.ndarray, np.ndarray]:
    """The units with their sample, each one's side, and what coders would say of them all."""
    sizes = np.where(study.uneven & (np.arange(study.sessions) % 20 < 2), 30, 3)
    session_of = np.repeat(np.arange(study.sessions), sizes)
    turns = rng.integers(5, 60, len(session_of)) if study.turns else 1
    speakers = np.repeat(np.arange(len(session_of)), turns)
    sessions = session_of[speakers]

    def normal() -> np.ndarray:
        own = np.sqrt(0.3) * rng.normal(size=study.sessions)[session_of]
        own = (own + np.sqrt(0.7) * rng.normal(size=len(session_of)))[speakers]
        return np.sqrt(0.2) * own + np.sqrt(0.8) * rng.normal(size=len(own)) if study.turns else own

    sides = sessions % 2
    trait = normal() + GAP * (sides - 0.5)
    human = np.searchsorted(study.cuts, trait) * 1.0
    tool = np.searchsorted(study.cuts, (trait + study.noise * normal()) / np.hypot(1, study.noise)) * 1.0
    draws = np.arange(len(tool)) if study.turns else sessions
    score = sum_by(draws, tool) / sum_by(draws, None)
    odds = np.where(study.enriched & (score > np.quantile(score, 0.75)), 3.0 if study.turns else 2.0, 1.0)
    probability = np.empty(len(odds))
    for stratum in (np.flatnonzero(odds == value) for value in np.unique(odds)):
        count = round(study.coded * odds[stratum].sum() / odds.mean())
        probability[stratum] = np.nan
        probability[rng.choice(stratum, count, replace=False)] = count / len(stratum)
    probability = probability[draws]
    coded = np.where(np.isnan(probability), np.nan, human)
    return Coded(tool, coded, probability, sessions, sessions, speakers), sides, human


def simulate(study: Study, cohorts: int, seed: int = 0) -> dict[str, float]:
    """Coverage of the intervals that were given, and each corrected figure's relative error."""
    rng, rows = np.random.default_rng(seed), defaultdict(list)
    low, high = (norm.sf(np.array(study.cuts) - GAP * side).sum() for side in (-0.5, 0.5))
    for _ in range(cohorts):
        units, sides, human = cohort(study, rng)
        whole, by_side = Sampled.of(units), Sampled.of(units, sides)
        first, groups = whole.groups % 2 == 1, whole.groups
        everyone = sum_by(units.speakers, units.part * human)
        figures = {
            "plain mean": cohort_mean(everyone, groups, len(study.cuts)),
            "plain difference": difference(everyone, first, groups),
            "mean": corrected_mean(whole, Bounds(0, len(study.cuts))),
            "difference": corrected_difference(by_side, first),
            "slope": corrected_slopes(np.column_stack([first, np.sin(groups)]), whole)[0].value,
        }
        for name, figure in figures.items():
            truth = (low + high) / 2 if name.endswith("mean") else high - low
            rows[name] += [figure.ci[0] <= truth <= figure.ci[1]] if figure.ci else []
        weight = units.weight * units.part
        if figures["difference"].ci:
            alone = [np.average(human, weights=weight * part) for part in (1, sides, 1 - sides)]
            rows["mean error"].append(np.array([figures["mean"].estimate, alone[0]]) - (low + high) / 2)
            gaps = np.array([figures["difference"].estimate, alone[1] - alone[2]])
            rows["difference error"].append(gaps - (high - low))
    return {
        name: np.divide(*np.linalg.norm(values, axis=0)) if "error" in name else np.mean(values)
        for name, values in rows.items()
    }


if __name__ == "__main__":
    for title, study in STUDIES.items():
        figures = simulate(study, int(sys.argv[1]) if sys.argv[1:] else 2000)
        print(title, *(f"{name} {value:.3f}" for name, value in figures.items()), sep="; ")
