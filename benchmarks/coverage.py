"""How often the 95% intervals hold the true value: between coders, for a scorer, and between scorers.

    python benchmarks/coverage.py [REPLICATIONS]

A latent trait is shared in part within a group, as are each coder's and each scorer's errors. Three
coders and two scorers cut it into five levels. True values come from 600,000 units. A missing interval
is scored as not covering. In brackets is the share that lie wholly above the truth.
The status is 1 if the jackknife covers under 92% in any design.
"""

import sys
from typing import NamedTuple

import numpy as np

from reliability.alpha import alpha
from reliability.estimate import Estimate
from reliability.paired import level_agreement, level_lead, rank_agreement
from reliability.ratings import Ratings
from reliability.resampling import JACKKNIFE, NO_INTERVAL, Interval

EVEN, RARE = (-1.1, -0.3, 0.5, 1.3), (1.15, 1.6, 2.0, 2.4)
CODERS, SHARED_IN_GROUP, TRUE_UNITS = 3, 0.3, 600_000
LOWEST = 0.92


class Scenario(NamedTuple):
    name: str
    groups: int
    size: int
    cuts: tuple[float, ...] = EVEN
    #: The correlation of the scorers with the trait.
    validity: float = 0.75


SCENARIOS = (
    Scenario("100 single units", 100, 1),
    Scenario("30 groups of 4", 30, 4),
    Scenario("14 groups of 15", 14, 15),
    Scenario("6 groups of 15", 6, 15),
    Scenario("30 groups of 4, 85% zeros", 30, 4, RARE),
    Scenario("The same, with a scorer of noise", 30, 4, RARE, 0.0),
)
#: Each method's interval, and whether it knows the groups.
METHODS = {
    "jackknife": (JACKKNIFE, True),
    "bootstrap": (Interval("bootstrap", 500), True),
    "jackknife, groups ignored": (JACKKNIFE, False),
}


class Study(NamedTuple):
    group: np.ndarray
    codes: np.ndarray
    new: np.ndarray
    old: np.ndarray


def simulate(scenario: Scenario, rng: np.random.Generator) -> Study:
    group = np.repeat(np.arange(scenario.groups), scenario.size)

    def draw(columns: int) -> np.ndarray:
        shared, own = (
            rng.normal(size=(scenario.groups, columns))[group],
            rng.normal(size=(len(group), columns)),
        )
        return np.sqrt(SHARED_IN_GROUP) * shared + np.sqrt(1 - SHARED_IN_GROUP) * own

    trait, r = draw(1), scenario.validity
    codes, raw = trait + 0.5 * draw(CODERS), (r * trait + np.sqrt(1 - r**2) * draw(1))[:, 0]
    # The old scorer is the new one with its cuts too high, as before a re-fit.
    return Study(group, *(np.searchsorted(scenario.cuts, latent) for latent in (codes, raw, raw - 0.6)))


def estimates(study: Study, interval: Interval, *, grouped: bool) -> list[Estimate]:
    ratings = Ratings.from_table(study.codes, groups=study.group if grouped else None)
    return [
        alpha(ratings, "ordinal", interval=interval),
        *map(level_agreement(study.new, ratings, interval).get, ("qwk", "degradation")),
        level_lead(study.new, study.old, ratings, interval)["qwk"],
        rank_agreement(study.new, ratings, interval)["spearman"],
    ]


def coverage(scenario: Scenario, replications: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    population = simulate(scenario._replace(groups=TRUE_UNITS, size=1), rng)
    truth = [found.estimate for found in estimates(population, NO_INTERVAL, grouped=False)]
    hits = {name: np.zeros((len(truth), 2)) for name in METHODS}
    for _ in range(replications):
        study = simulate(scenario, rng)
        for name, (interval, grouped) in METHODS.items():
            found = estimates(study, interval, grouped=grouped)
            hits[name] += [
                (f.ci[0] <= t <= f.ci[1], t < f.ci[0]) if f.ci else (0, 0)
                for f, t in zip(found, truth, strict=True)
            ]
    return {name: count / replications for name, count in hits.items()}


def main(replications: int) -> int:
    print("| Design | Interval | Alpha | QWK | Degradation | Paired difference | Spearman |")
    print("|---" * 7 + "|")
    missed = False
    for scenario in SCENARIOS:
        found = coverage(scenario, replications)
        for name, shares in found.items():
            cells = (f"{covering:.1%} ({above:.1%})" for covering, above in shares)
            print(f"| {scenario.name} | {name} | {' | '.join(cells)} |", flush=True)
        missed |= found["jackknife"][:, 0].min() < LOWEST
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000))
