"""Agreement between the coders of one indicator, with what a reader needs to interpret it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from calibration.agreement.coded import CodedIndicator
from calibration.agreement.verdict import DEFAULT_MARKS, Outcome, PassMarks, outcome_of
from instrument.results import Result
from reliability import agreement as statistics
from reliability.alpha import FEW_VALUES
from reliability.arrays import sum_by
from reliability.estimate import Estimate
from reliability.icc import complete_units
from reliability.ratings import Ratings
from reliability.resampling import JACKKNIFE, Interval

HeadlineLevel = Literal["ordinal", "interval"]
FEW_GROUPS = 10
FEW_FOR_BOOTSTRAP = 40
#: A category given to fewer units than this is rare.
RARE_UNITS = 10
HIGH_AGREEMENT = 0.7
DOMINANT_SHARE = 0.6
#: The `krippendorff` package builds a table of units by values by values.
MOST_CELLS_TO_CONFIRM = 3_000_000


@dataclass(frozen=True)
class Prevalence:
    """How often one code was given. `share` is of all ratings."""

    code: int
    ratings: int
    units: int
    share: float


@dataclass(frozen=True)
class CoderAgreement(Result):
    """`headline` names the statistic in `agreement` that leads, and `reading` says what it means.

    `confirmed` is whether the `krippendorff` package gave the same headline, or None if it was not asked.
    """

    units: int
    groups: int
    coders: int
    ratings: int
    double_coded_units: int
    headline: str
    outcome: Outcome
    reading: str
    confirmed: bool | None
    agreement: Mapping[str, Estimate]
    prevalence: tuple[Prevalence, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def alpha(self) -> Estimate:
        return self.agreement[self.headline]


def headline_level(coded: CodedIndicator) -> HeadlineLevel:
    """Ordinal for a rating scale (on two categories that equals nominal), interval for measurements."""
    return "ordinal" if coded.categories and len(coded.categories) <= FEW_VALUES else "interval"


def between_coders(
    coded: CodedIndicator, *, marks: PassMarks = DEFAULT_MARKS, interval: Interval = JACKKNIFE
) -> CoderAgreement:
    """Every statistic, on the codes as they were given."""
    codes, level = coded.codes, headline_level(coded)
    found = statistics.agreement(codes, coded.categories, interval=interval)
    headline = "alpha_nominal" if len(coded.categories or ()) == 2 else f"alpha_{level}"
    alpha, paired, prevalence = found[headline], codes.pairable(), _prevalence(coded)
    confirmed = _confirmed(paired, level, alpha)
    return CoderAgreement(
        units=codes.units,
        groups=codes.group_count,
        coders=len(codes.coders),
        ratings=len(codes.value),
        double_coded_units=paired.units,
        headline=headline,
        outcome=outcome_of(alpha, marks.min_alpha),
        reading=_reading(alpha, marks.min_alpha),
        confirmed=confirmed,
        agreement=found,
        prevalence=prevalence,
        notes=(*_paradox(found, alpha, prevalence, marks), *_design_notes(codes, found)),
        warnings=tuple(_warnings(paired, prevalence, interval, confirmed)),
    )


def _prevalence(coded: CodedIndicator) -> tuple[Prevalence, ...]:
    codes = coded.codes
    if coded.categories is None or not codes.units:
        return ()
    position = statistics.positions_on(codes, coded.categories).value.astype(np.intp)
    size = len(coded.categories)
    weighted = sum_by(position, codes.weights[codes.unit], size)
    units = np.bincount(np.unique(codes.unit * size + position) % size, minlength=size)
    columns = (np.bincount(position, minlength=size), units, weighted / weighted.sum())
    return tuple(
        Prevalence(*row) for row in zip(coded.categories, *(c.tolist() for c in columns), strict=True)
    )


def _reading(alpha: Estimate, mark: float) -> str:
    if alpha.estimate is None:
        return f"Agreement between coders is undefined: {alpha.reason}."
    if alpha.ci is None:
        return f"The coders' alpha is {alpha}, with {alpha.reason}."
    return {
        "met": f"The coders agree well enough: alpha is {alpha}, above the mark of {mark:g}.",
        "not met": f"The coders agree poorly: alpha is {alpha}, below the mark of {mark:g}, "
        "so one coder's code says little of what another would give.",
        "inconclusive": f"It is not settled whether the coders agree well enough: alpha is {alpha}, "
        f"and its interval spans the mark of {mark:g}.",
    }[outcome_of(alpha, mark)]


def _paradox(
    found: Mapping[str, Estimate], alpha: Estimate, prevalence: tuple[Prevalence, ...], marks: PassMarks
) -> Iterator[str]:
    exact = found["percent_agreement"].estimate or 0.0
    commonest = max(prevalence, key=lambda p: p.share, default=None)
    if commonest is None or commonest.share < DOMINANT_SHARE:
        return
    chance = sum(p.share**2 for p in prevalence)
    if (
        exact >= HIGH_AGREEMENT
        and alpha.estimate is not None
        and alpha.estimate < min(marks.min_alpha, exact)
    ):
        yield (
            f"Exact agreement is {exact:.0%}, yet alpha is {alpha.estimate:z.2f}. That comes of prevalence: "
            f"{commonest.share:.0%} of the codes are {commonest.code}, so coders who guessed at these rates "
            f"would agree {chance:.0%} of the time. Alpha credits only agreement beyond that, which rests on "
            "the rarer codes. Gwet's AC1 expects less from chance and reads higher, but it does not show "
            "that the coders can tell those codes apart. Code more units that have them."
        )


def _design_notes(codes: Ratings, found: Mapping[str, Estimate]) -> Iterator[str]:
    if len(np.unique(codes.weights)) > 1:
        yield "Units are weighted by the inverse of their inclusion probability."
    if found["icc_1_1"].estimate is None:
        return
    complete = complete_units(codes)
    if complete is None:
        yield "Coders differ from unit to unit, so only the one-way intraclass correlations apply."
    elif complete.units < codes.units:
        yield f"The intraclass correlations use only the {complete.units:,} units that every coder rated."


def _warnings(
    paired: Ratings, prevalence: tuple[Prevalence, ...], interval: Interval, confirmed: bool | None
) -> Iterator[str]:
    groups = paired.group_count
    if not paired.units:
        yield "No unit has two ratings, so agreement between coders is unknown."
        return
    if paired.units == 1:
        yield "Only one unit has two ratings, and one unit says nothing about reliability."
    elif groups == 1:
        yield "The units rated twice are all in one group, so there are no intervals."
    elif groups < FEW_GROUPS:
        yield f"The units rated twice lie in only {groups} groups, so the intervals are rough."
    elif interval.method == "bootstrap" and groups < FEW_FOR_BOOTSTRAP:
        yield f"With {groups} groups, bootstrap intervals run too narrow. Prefer the jackknife."
    rare = [f"{p.code} ({p.units})" for p in prevalence if 0 < p.units < RARE_UNITS]
    if rare and len(prevalence) <= FEW_VALUES:
        yield (
            f"Rare codes, with the number of units that got them: {', '.join(rare)}. "
            "Agreement on these is barely tested, and the intervals may be too narrow."
        )
    if confirmed is False:
        yield "The krippendorff package gives another alpha for these codes. Please report this as a fault."


def _confirmed(paired: Ratings, level: HeadlineLevel, alpha: Estimate) -> bool | None:
    """Ask an independent program, where it can answer: on a small table with no weights."""
    if alpha.estimate is None or np.ptp(paired.weights):
        return None
    values = len(np.unique(paired.value))
    if paired.units * values * max(values, int(paired.counts.max())) > MOST_CELLS_TO_CONFIRM:
        return None
    import krippendorff

    # Alpha ignores who gave a rating, so each unit's ratings are packed into the first columns.
    seat = np.arange(len(paired.unit)) - np.searchsorted(paired.unit, paired.unit)
    table = Ratings.from_long(paired.unit, seat, paired.value).table()
    return bool(abs(krippendorff.alpha(table.T, level_of_measurement=level) - alpha.estimate) < 1e-8)
