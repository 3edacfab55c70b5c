"""What the rules for adopting cuts, for verdicts and for one top-up do together, where the truth is known.

    python benchmarks/verdicts.py [STUDIES]

A conversation has 2 to 4 speakers and two coders. In every other study the old cuts lie half a standard
deviation too high. A study fits cuts, adopts them or not, and gets a verdict. If that is inconclusive, it
codes as many more conversations as it is advised to, once. The rubric that it ends with is then measured on
100,000 new speakers. The status is 1 if a clearly poor rubric passes in over 5% of any design's studies.
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd

from calibration.agreement.budget import criteria_from
from calibration.agreement.top_up import advised_top_up
from calibration.agreement.verdict import Criterion, verdict_of
from calibration.fit.cuts import best_cuts
from calibration.fit.evaluation import decide
from calibration.fit.folds import grouped_folds
from instrument.rubric.verdicts import PASSED
from instrument.scores import levels_of
from reliability.paired import level_agreement, level_lead
from reliability.ratings import Ratings
from reliability.resampling import JACKKNIFE

EVEN, RARE = np.array([-1.1, -0.3, 0.5, 1.3]), np.array([1.04, 1.5, 1.9, 2.3])
SHARED_IN_GROUP, MISPLACED, MOST_FALSE_PASSES = 0.3, 0.5, 0.05


class Design(NamedTuple):
    """`coder` and `tool` are the correlations of their impressions with the trait."""

    name: str
    coder: float
    tool: float
    bounds: np.ndarray = EVEN
    objective: str = "match"


DESIGNS = (
    Design("As good as coders who agree at 0.86", 0.955, 0.955),
    Design("As good as coders who agree at 0.76", 0.905, 0.905),
    Design("The same, with 85% zeros", 0.935, 0.935, RARE),
    Design("Clearly poor, with a QWK of 0.59", 0.905, 0.70),
    Design("Clearly poor, with 85% zeros", 0.935, 0.8, RARE),
    Design("Clearly poor, with `--objective qwk`", 0.905, 0.70, objective="qwk"),
    Design("Noise", 0.905, 0.0),
)


class Sample(NamedTuple):
    group: np.ndarray
    raw: np.ndarray
    codes: np.ndarray

    def first(self, groups: int) -> "Sample":
        return Sample(*(column[self.group < groups] for column in self))


def draw(design: Design, groups: int, rng: np.random.Generator) -> Sample:
    group = np.repeat(np.arange(groups), rng.integers(2, 5, groups))
    shared, own = rng.normal(size=(groups, 4))[group], rng.normal(size=(len(group), 4))
    trait, *errors = (np.sqrt(SHARED_IN_GROUP) * shared + np.sqrt(1 - SHARED_IN_GROUP) * own).T
    raw, *coders = (
        r * trait + np.sqrt(1 - r**2) * error
        for r, error in zip((design.tool, design.coder, design.coder), errors, strict=True)
    )
    return Sample(group, raw, np.searchsorted(design.bounds, np.column_stack(coders)))


class Ending(NamedTuple):
    cuts: tuple[float, ...]
    criteria: tuple[Criterion, ...]
    verdict: str


def calibrated(sample: Sample, old: tuple[float, ...], objective: str) -> Ending:
    codes = Ratings.from_table(sample.codes, groups=sample.group)
    fold = grouped_folds(sample.group, folds=10, seed=0)

    def cuts_from(units: np.ndarray) -> tuple[float, ...]:
        raw, given = sample.raw[units].repeat(2), sample.codes[units].ravel().astype(float)
        return best_cuts(raw, given, np.ones(len(raw)), levels=5, objective=objective)

    before, after = levels_of(sample.raw, old).astype(float), np.zeros(len(fold))
    for left_out in (fold == number for number in np.unique(fold)):
        after[left_out] = levels_of(sample.raw[left_out], cuts_from(~left_out))
    gain = level_lead(after, before, codes, JACKKNIFE)["qwk"]
    figures = level_agreement(after, codes, JACKKNIFE)
    if decide(gain, figures["qwk"], groups=codes.group_count)[0] == "refit":
        cuts, level = cuts_from(fold >= 0), after
    else:
        cuts, level = old, before
    criteria = criteria_from(level, codes)
    return Ending(cuts, criteria, verdict_of(criteria, doubts=())[0])


def truth(population: Sample, cuts: tuple[float, ...]) -> tuple[float, float, float]:
    """QWK, its gap to a second coder's, and the standardised mean difference, from their definitions."""
    level, (code, other) = np.searchsorted(cuts, population.raw, side="right"), population.codes.T
    shift, variances = level.mean() - code.mean(), level.var() + code.var()
    own = 1 - np.mean((level - code) ** 2) / (variances + shift**2)
    return own, own - np.corrcoef(code, other)[0, 1], shift / np.sqrt(variances / 2)


def study(design: Design, groups: int, population: Sample, number: int) -> dict[str, float]:
    old = tuple(design.bounds + MISPLACED * (number % 2))
    sample = draw(design, 4 * groups, np.random.default_rng([number, groups]))
    first = last = calibrated(sample.first(groups), old, design.objective)
    qwk, gap, _ = truth(population, first.cuts)
    row = {"met": first.verdict == "met", "passed": first.verdict in PASSED, "adopted": first.cuts != old}
    row["gain"] = qwk - truth(population, old)[0]
    row["loses"] = row["gain"] < -0.02
    for name, criterion, true in zip(("qwk", "gap"), first.criteria[1:3], (qwk, gap), strict=True):
        if criterion.value.ci:
            row[f"{name} covered"] = criterion.value.ci[0] <= true <= criterion.value.ci[1]
    is_open = first.verdict == "inconclusive" and all(c.value.ci for c in first.criteria)
    if is_open and (advised := advised_top_up(first.criteria, groups, provisional=False)):
        last = calibrated(sample.first(groups + advised[0]), old, design.objective)
        row |= {"promised": advised[1], "delivered": last.verdict in PASSED}
    qwk, gap, shift = truth(population, last.cuts)
    row["topped up"] = last.verdict in PASSED
    row["false pass"] = row["topped up"] and (qwk < 0.6 or gap < -0.2 or abs(shift) > 0.3)
    return row


def main(studies: int) -> int:
    shares = ["met", "passed", "topped up", "false pass", "adopted", "loses", "qwk covered", "gap covered"]
    print(f"Per cent, at 20, 40 and 80 conversations\n| Tool | {' | '.join(shares)} | mean gain |")
    everything, worst = [], 0.0
    for design in DESIGNS:
        population = draw(design, 33_000, np.random.default_rng(0))
        tables = [
            pd.DataFrame([study(design, groups, population, n) for n in range(studies)], dtype=float)
            for groups in (20, 40, 80)
        ]
        cells = [", ".join(f"{100 * table[share].mean():.0f}" for table in tables) for share in shares]
        gains = ", ".join(f"{table['gain'].mean():.3f}" for table in tables)
        print(f"| {design.name} | {' | '.join(cells)} | {gains} |", flush=True)
        everything += tables
        worst = max(worst, *(table["false pass"].mean() for table in tables))
    advised = pd.concat(everything).dropna(subset="promised")
    by_promise = advised.groupby(pd.cut(advised["promised"], [0, 0.4, 0.6, 1]), observed=True)
    print(by_promise[["promised", "delivered"]].mean().round(2).assign(studies=by_promise.size()))
    return int(worst > MOST_FALSE_PASSES)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 500))
