"""Does the corrected interval cover the coders' share, where the tool's own does not?

    python benchmarks/cohort_correction.py

Cohorts of 120 conversations of four speakers. The tool misses 40% of what coders see, and sees it in 5% of
the rest. Whole conversations are coded: 40% of those where the tool saw the behaviour twice or more, else
20%.
"""

import numpy as np

from reliability.averages import share
from reliability.correction import Sampled, corrected_mean

CONVERSATIONS, SPEAKERS, TRUE_SHARE = 120, 4, 0.5


def coverage(cohorts: int, seed: int = 0) -> dict[str, float]:
    rng, groups = np.random.default_rng(seed), np.repeat(np.arange(CONVERSATIONS), SPEAKERS)
    covered = {"tool": 0, "corrected": 0}
    for _ in range(cohorts):
        trait = np.sqrt(0.3) * rng.normal(size=CONVERSATIONS)[groups] + np.sqrt(0.7) * rng.normal(
            size=len(groups)
        )
        human = trait > 0
        tool = rng.random(len(groups)) < np.where(human, 0.6, 0.05)
        probability = np.where(np.bincount(groups, tool) >= 2, 0.4, 0.2)
        coded = (rng.random(CONVERSATIONS) < probability)[groups]
        sample = Sampled(tool * 1.0, np.where(coded, human, np.nan), probability[groups], groups)
        for name, found in (("tool", share(tool, groups=groups)), ("corrected", corrected_mean(sample))):
            covered[name] += found.ci is not None and found.ci[0] <= TRUE_SHARE <= found.ci[1]
    return {name: count / cohorts for name, count in covered.items()}


if __name__ == "__main__":
    for kind, value in coverage(4000).items():
        print(f"{kind}: {value:.1%} of 4,000 intervals cover")
