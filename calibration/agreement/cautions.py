"""What a reader must know before trusting a figure of agreement: prevalence, rare codes and few groups."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from instrument.prose import Caution
from reliability.alpha import FEW_VALUES
from reliability.arrays import sum_by
from reliability.estimate import Estimate
from reliability.icc import ABOVE_ONE, complete_units
from reliability.ratings import Ratings
from reliability.resampling import FEW_GROUPS, Interval

FEW_FOR_BOOTSTRAP = 40
#: A category given to fewer units than this, and making up less than this share of the codes, is rare.
RARE_UNITS, RARE_SHARE = 10, 0.1
HIGH_AGREEMENT = 0.7
DOMINANT_SHARE = 0.6
PUZZLING_GAP = 0.2

Label = float | str


@dataclass(frozen=True)
class Prevalence:
    """How often one code was given. `share` is of all ratings."""

    code: Label
    ratings: int
    units: int
    share: float


def prevalence_of(positions: Ratings, labels: Sequence[Label]) -> tuple[Prevalence, ...]:
    """Each rating's value is its position among `labels`."""
    if not len(positions.value):
        return ()
    position, size = positions.value.astype(np.intp), len(labels)
    weighted = sum_by(position, positions.weights[positions.unit], size)
    units = np.bincount(np.unique(positions.unit * size + position) % size, minlength=size)
    columns = (np.bincount(position, minlength=size), units, weighted / weighted.sum())
    return tuple(Prevalence(*row) for row in zip(labels, *(c.tolist() for c in columns), strict=True))


def paradox_notes(
    alpha: Estimate, exact: Estimate, prevalence: Sequence[Prevalence], *, mark: float
) -> Iterator[str]:
    """Why alpha can be below `mark` although the coders nearly always agree."""
    commonest = max(prevalence, key=lambda p: p.share, default=None)
    if commonest is None or alpha.estimate is None or exact.estimate is None:
        return
    low = alpha.estimate < min(mark, exact.estimate - PUZZLING_GAP)
    if low and commonest.share >= DOMINANT_SHARE and exact.estimate >= HIGH_AGREEMENT:
        chance = sum(p.share**2 for p in prevalence)
        yield Caution(
            "paradox",
            f"Exact agreement is {exact.estimate:.0%}, yet alpha is {alpha.estimate:z.2f}. That comes of "
            f"prevalence: {commonest.share:.0%} of the codes are {_shown(commonest.code)}, so coders who "
            f"guessed at these rates would agree {chance:.0%} of the time. Alpha credits only agreement "
            "beyond that, which rests on the rarer codes. Gwet's AC1 expects less from chance and reads "
            "higher, but does not show that the coders can tell those codes apart.",
        )


def design_notes(codes: Ratings, estimates: Mapping[str, Estimate]) -> Iterator[str]:
    """Which units the statistics rest on, where that is not simply all of them alike."""
    if len(np.unique(codes.weights)) > 1:
        yield Caution("weighted", "Units are weighted by the inverse of their inclusion probability.")
    if estimates["icc_2_k"].reason == ABOVE_ONE:
        yield Caution(
            "icc_above_one",
            "ICC(2,k) is above 1 only because the units differ less than chance would make them. Do "
            "not cite it.",
        )
    if estimates["icc_1_1"].estimate is None:
        return
    complete = complete_units(codes)
    if complete is None:
        yield Caution(
            "coders_differ",
            "Coders differ from unit to unit, so only the one-way intraclass correlations apply.",
        )
    elif complete.units < np.count_nonzero(codes.counts):
        yield Caution(
            "complete_units",
            f"The intraclass correlations use only the {complete.units:,} units that every coder rated.",
        )


def sample_warnings(codes: Ratings, prevalence: Sequence[Prevalence], interval: Interval) -> Iterator[str]:
    pairable = codes.counts > 1
    groups = len(np.unique(codes.groups[pairable]))
    if not groups:
        yield Caution("no_pairs", "No unit has two ratings, so agreement between coders is unknown.")
        return
    if pairable.sum() == 1:
        yield Caution(
            "one_pair", "Only one unit has two ratings, and one unit says nothing about reliability."
        )
    elif groups == 1:
        yield Caution("one_group", "The units rated twice are all in one group, so there are no intervals.")
    elif groups < FEW_GROUPS:
        yield Caution(
            "few_groups", f"The units rated twice lie in only {groups} groups, so the intervals are rough."
        )
    elif interval.method == "bootstrap" and groups < FEW_FOR_BOOTSTRAP:
        yield Caution(
            "few_for_bootstrap",
            f"With {groups} groups, bootstrap intervals run too narrow. Prefer the jackknife.",
        )
    rare = [p for p in prevalence if 0 < p.units < RARE_UNITS and p.share < RARE_SHARE]
    if rare and len(prevalence) <= FEW_VALUES:
        listed = ", ".join(f"code {_shown(p.code)} ({p.units} unit{'s' * (p.units > 1)})" for p in rare)
        yield Caution(
            "rare_codes",
            f"Agreement on rare codes is barely tested: {listed}.",
        )


def _shown(label: Label) -> str:
    return f'"{label}"' if isinstance(label, str) else f"{label:g}"
