"""How many conversations a wanted interval needs."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from coders.study.arguments import out_of_range, refuse
from coders.study.probabilities import sealed_count
from instrument.results import Frame, Result, frame
from reliability.resampling import t_quantile

SIMULATED_UNITS = 200_000
LEAST_SIMULATED_CONVERSATIONS = 10_000
MOST_SPEAKERS = 100
#: Five levels on a standard normal trait, with 14, 25, 24, 28 and 10 per cent of the units.
USUAL_CUTS = (-1.1, -0.3, 0.5, 1.3)
#: Under this, intervals cover less than they claim, however narrow the formula says they are.
FEWEST_CONVERSATIONS = 10


@dataclass(frozen=True)
class PlanRow:
    """Expected full widths of the 95% interval. `sealed_width` needs two sealed conversations."""

    conversations: int
    units: int
    width: float
    sealed_conversations: int
    sealed_width: float | None


@dataclass(frozen=True)
class Plan(Result):
    """`needed` is the smallest sample whose unsealed part reaches the width; `others` lie around it."""

    needed: PlanRow
    others: tuple[PlanRow, ...]
    assumptions: dict[str, float | None]
    warnings: tuple[str, ...]

    def to_frame(self) -> Frame:
        return frame(sorted([self.needed, *self.others], key=lambda row: row.conversations))


def plan_study(
    width: float = 0.2,
    *,
    agreement: float = 0.6,
    speakers: int = 4,
    icc: float = 0.3,
    zeros: float | None = None,
    seal: float | None = None,
) -> Plan:
    """How many conversations to code for a 95% interval of QWK that is `width` wide, end to end.

    Args:
        width: 0.2 means about 0.1 either side of the estimate.
        agreement: The QWK that you expect. Lower agreement needs more conversations.
        speakers: Units in each conversation; 1 for texts that stand alone.
        icc: How alike one conversation's speakers are, from 0 to 1.
        zeros: For a rare behaviour, the share of units at level 0.
        seal: The share to be sealed, which comes on top of what the interval needs. By default, as for
            `sample_study`.
    """
    refuse(
        out_of_range(0.01, 1, width=width),
        out_of_range(0.05, 0.95, agreement=agreement),
        out_of_range(1, MOST_SPEAKERS, speakers=speakers),
        out_of_range(0, 1, icc=icc),
        out_of_range(0.01, 0.98, zeros=zeros),
        out_of_range(0, 0.9, seal=seal),
    )
    spread = _spread(agreement, speakers, icc, zeros)

    def width_at(conversations: int) -> float:
        return float(2 * t_quantile(conversations) * spread / math.sqrt(conversations))

    def row(total: int) -> PlanRow:
        sealed = sealed_count(total, seal)
        sealed_width = width_at(sealed) if sealed > 1 else None
        return PlanRow(total, total * speakers, width_at(total - sealed), sealed, sealed_width)

    unsealed = max(FEWEST_CONVERSATIONS, math.floor((2 * 1.959 * spread / width) ** 2))
    while width_at(unsealed) > width:
        unsealed += 1
    total = max(unsealed, math.floor((unsealed - 1) / (1 - (seal or 0))))
    while total - sealed_count(total, seal) < unsealed:
        total += 1
    sizes = (round(total * factor) for factor in (0.25, 0.5, 2))
    others = tuple(row(size) for size in sizes if size - sealed_count(size, seal) >= FEWEST_CONVERSATIONS)
    assumptions = {"width": width, "agreement": agreement, "speakers": speakers, "icc": icc}
    floor = (
        f"A smaller sample might reach that width, but intervals need {FEWEST_CONVERSATIONS} groups to hold."
    )
    warnings = (floor,) if width_at(FEWEST_CONVERSATIONS - 1) <= width else ()
    return Plan(row(total), others, assumptions | {"zeros": zeros, "seal": seal}, warnings)


def _spread(agreement: float, speakers: int, icc: float, zeros: float | None) -> float:
    """The standard error of QWK times the root of the number of conversations.

    Two raters see one normal trait through noise. Conversations share `icc` of the trait and of the first
    rater's noise. One large sample gives each conversation's influence on QWK, and so its variance.
    """
    from scipy import optimize

    shape = (max(SIMULATED_UNITS // speakers, LEAST_SIMULATED_CONVERSATIONS), speakers)
    random = np.random.default_rng(0)
    trait, first_noise = (
        math.sqrt(icc) * random.normal(size=(shape[0], 1)) + math.sqrt(1 - icc) * random.normal(size=shape)
        for _ in range(2)
    )
    second_noise, cuts = random.normal(size=shape), level_cuts(zeros)

    def rated(correlation: float) -> tuple[float, NDArray[np.float64]]:
        shared, own = math.sqrt(correlation) * trait, math.sqrt(1 - correlation)
        first, second = (np.searchsorted(cuts, shared + own * noise) for noise in (first_noise, second_noise))
        return _qwk_and_influence(first, second)

    correlation = optimize.brentq(lambda value: rated(value)[0] - agreement, 0, 1, xtol=1e-3)
    return float(rated(correlation)[1].mean(axis=1).std())


def level_cuts(zeros: float | None) -> NDArray[np.float64]:
    if zeros is None:
        return np.array(USUAL_CUTS)
    # Of the units above 0, each level holds half as many as the one below.
    cuts: NDArray[np.float64] = special.ndtri(zeros + (1 - zeros) * np.array([0, 8, 12, 14]) / 15)
    return cuts


def _qwk_and_influence(
    first: NDArray[np.intp], second: NDArray[np.intp]
) -> tuple[float, NDArray[np.float64]]:
    observed = (first - second) ** 2
    expected = first.var() + second.var() + (first.mean() - second.mean()) ** 2
    by_chance = (first - second.mean()) ** 2 + (second - first.mean()) ** 2
    ratio = observed.mean() / expected
    return float(1 - ratio), (ratio * by_chance - observed) / expected
