"""Agreement between the coders of one indicator, with what a reader needs to interpret it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from calibration.agreement.cautions import (
    Prevalence,
    design_notes,
    paradox_notes,
    prevalence_of,
    sample_warnings,
)
from calibration.agreement.coded import CodedIndicator
from calibration.agreement.verdict import DEFAULT_MARKS, Mark, Outcome, PassMarks
from instrument.prose import Caution, code_of
from instrument.results import Result
from instrument.rubric.verdicts import PASSED
from reliability import agreement as statistics
from reliability.alpha import FEW_VALUES
from reliability.alpha import alpha as alpha_at
from reliability.categories import specific_agreement
from reliability.estimate import Estimate
from reliability.kappa import coincidences
from reliability.ratings import Ratings
from reliability.resampling import FEWEST_GROUPS, JACKKNIFE, Interval

HeadlineLevel = Literal["nominal", "ordinal", "interval"]
#: The `krippendorff` package builds a table of units by values by values.
MOST_CELLS_TO_CONFIRM = 3_000_000
UNCONFIRMED = Caution(
    "unconfirmed",
    "The krippendorff package gives another alpha for these codes. Please report this as a fault.",
)


@dataclass(frozen=True)
class CategoryAgreement:
    """One category against all the others. When one coder gave it, `positive_agreement` is how often
    another did; when one did not, `negative_agreement` is how often another did not."""

    category: str
    share: float
    alpha: Estimate
    positive_agreement: Estimate
    negative_agreement: Estimate


@dataclass(frozen=True)
class CoderAgreement(Result):
    """`headline` names the statistic in `agreement` that leads, and `reading` says what it means.

    `confirmed` is whether the `krippendorff` package gave the same headline, or None if it was not asked.
    Nominal and yes/no codes have `by_category`, and a `confusion` matrix in the same order, which counts each
    rating once, shared among the other ratings of its unit. Alpha rests on the double-coded units and groups.
    """

    units: int
    groups: int
    coders: int | None
    ratings: int
    double_coded_units: int
    double_coded_groups: int
    headline: str
    outcome: Outcome
    reading: str
    confirmed: bool | None
    agreement: Mapping[str, Estimate]
    prevalence: tuple[Prevalence, ...]
    by_category: tuple[CategoryAgreement, ...]
    confusion: tuple[tuple[float, ...], ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def alpha(self) -> Estimate:
        return self.agreement[self.headline]

    @property
    def paradox(self) -> str | None:
        """The note on why alpha is low although exact agreement is high, when that is so."""
        return next((note for note in self.notes if code_of(note) == "paradox"), None)


def headline_level(coded: CodedIndicator) -> HeadlineLevel:
    """Ordinal for a rating scale (on two categories that equals nominal), interval for measurements."""
    if coded.scale.nominal:
        return "nominal"
    return "ordinal" if coded.categories and len(coded.categories) <= FEW_VALUES else "interval"


def between_coders(
    coded: CodedIndicator, *, marks: PassMarks = DEFAULT_MARKS, interval: Interval = JACKKNIFE
) -> CoderAgreement:
    """Every statistic, on the codes as they were given."""
    codes, level = coded.codes, headline_level(coded)
    if coded.scale.nominal:
        estimates = statistics.nominal_agreement(codes, len(coded.scale.labels), interval=interval)
    else:
        estimates = statistics.agreement(codes, coded.categories, interval=interval)
    if coded.scale.yes_no:
        estimates |= specific_agreement(
            codes.with_values(1.0 * (codes.value == coded.scale.high)), interval=interval
        )._asdict()
    headline = "alpha_nominal" if len(coded.categories or ()) == 2 else f"alpha_{level}"
    alpha, paired, scale = estimates[headline], codes.pairable(), coded.categories
    positions = statistics.positions_on(codes, scale) if scale else codes
    prevalence = prevalence_of(positions, coded.scale.labels or scale) if scale else ()
    names = coded.scale.category_names if paired.units else ()
    paradox = paradox_notes(alpha, estimates["percent_agreement"], prevalence, mark=marks.min_alpha)
    confirmed = _confirmed(paired, level, alpha)
    outcome, reading = coders_outcome(alpha, marks.min_alpha, paired)
    return CoderAgreement(
        units=codes.units,
        groups=codes.group_count,
        coders=coded.coder_count,
        ratings=len(codes.value),
        double_coded_units=paired.units,
        double_coded_groups=paired.group_count,
        headline=headline,
        outcome=outcome,
        reading=reading,
        confirmed=confirmed,
        agreement=estimates,
        prevalence=prevalence,
        by_category=tuple(
            _category(positions, at, name, prevalence[at].share, interval) for at, name in enumerate(names)
        ),
        confusion=tuple(map(tuple, coincidences(positions, len(names)).round(9).tolist())) if names else (),
        notes=(*paradox, *design_notes(codes, estimates)),
        warnings=(
            *sample_warnings(codes, prevalence, interval),
            *([UNCONFIRMED] if confirmed is False else []),
        ),
    )


def _category(positions: Ratings, at: int, name: str, share: float, interval: Interval) -> CategoryAgreement:
    answers = positions.with_values(1.0 * (positions.value == at))
    own = alpha_at(answers, "nominal", interval=interval)
    return CategoryAgreement(name, share, own, *specific_agreement(answers, interval=interval))


def informative_groups(codes: Ratings) -> int:
    """For a rare behaviour, the groups in which any coder saw it."""
    values, counts = np.unique(codes.value, return_counts=True)
    # A code that fills most of the sample says nothing. Categories may have no order, and so no median.
    telling = ~np.isin(codes.value, values[2 * counts > counts.sum()])
    return len(np.unique(codes.groups[codes.unit][telling]))


def coders_outcome(alpha: Estimate, mark: float, paired: Ratings) -> tuple[Outcome, str]:
    """The outcome, and the same in a sentence."""
    outcome = Mark(mark).outcome(alpha, paired.group_count)
    unsettled = f"It is not settled whether the coders agree well enough: alpha is {alpha},"
    if alpha.estimate is None:
        return outcome, f"Agreement between coders is undefined: {alpha.reason}."
    if alpha.ci is None:
        return outcome, f"The coders' alpha is {alpha}, with {alpha.reason}."
    if outcome in PASSED and informative_groups(paired) < FEWEST_GROUPS:
        return "inconclusive", f"{unsettled} but their codes vary in fewer than {FEWEST_GROUPS} groups."
    return outcome, {
        "met": f"The coders agree well enough: alpha is {alpha}, above the mark of {mark:g}.",
        "provisionally met": f"The coders seem to agree well enough: alpha is {alpha}, above the mark of "
        f"{mark:g}. That rules out clearly poor agreement, but not a small shortfall.",
        "not met": f"The coders agree poorly: alpha is {alpha}, below the mark of {mark:g}, "
        "so one coder's code says little of what another would give.",
        "inconclusive": f"{unsettled} and its interval spans the mark of {mark:g}.",
    }[outcome]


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
