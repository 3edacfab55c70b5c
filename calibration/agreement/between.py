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
from calibration.agreement.verdict import DEFAULT_MARKS, Outcome, PassMarks, outcome_of
from instrument.prose import Caution, code_of
from instrument.results import Result
from reliability import agreement as statistics
from reliability.alpha import FEW_VALUES
from reliability.estimate import Estimate
from reliability.rare_events import varying_groups
from reliability.ratings import Ratings
from reliability.resampling import FEWEST_GROUPS, JACKKNIFE, Interval

HeadlineLevel = Literal["ordinal", "interval"]
#: The `krippendorff` package builds a table of units by values by values.
MOST_CELLS_TO_CONFIRM = 3_000_000
UNCONFIRMED = Caution(
    "unconfirmed",
    "The krippendorff package gives another alpha for these codes. Please report this as a fault.",
)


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

    @property
    def paradox(self) -> str | None:
        """The note on why alpha is low although exact agreement is high, when that is so."""
        return next((note for note in self.notes if code_of(note) == "paradox"), None)


def headline_level(coded: CodedIndicator) -> HeadlineLevel:
    """Ordinal for a rating scale (on two categories that equals nominal), interval for measurements."""
    return "ordinal" if coded.categories and len(coded.categories) <= FEW_VALUES else "interval"


def between_coders(
    coded: CodedIndicator, *, marks: PassMarks = DEFAULT_MARKS, interval: Interval = JACKKNIFE
) -> CoderAgreement:
    """Every statistic, on the codes as they were given."""
    codes, level = coded.codes, headline_level(coded)
    estimates = statistics.agreement(codes, coded.categories, interval=interval)
    headline = "alpha_nominal" if len(coded.categories or ()) == 2 else f"alpha_{level}"
    alpha, paired, scale = estimates[headline], codes.pairable(), coded.categories
    prevalence = prevalence_of(statistics.positions_on(codes, scale), scale) if scale else ()
    paradox = paradox_notes(alpha, estimates["percent_agreement"], prevalence, mark=marks.min_alpha)
    confirmed = _confirmed(paired, level, alpha)
    outcome, reading = _judged(alpha, marks.min_alpha, informative_groups(paired))
    return CoderAgreement(
        units=codes.units,
        groups=codes.group_count,
        coders=len(codes.coders),
        ratings=len(codes.value),
        double_coded_units=paired.units,
        headline=headline,
        outcome=outcome,
        reading=reading,
        confirmed=confirmed,
        agreement=estimates,
        prevalence=prevalence,
        notes=(*paradox, *design_notes(codes, estimates)),
        warnings=(
            *sample_warnings(codes, prevalence, interval),
            *([UNCONFIRMED] if confirmed is False else []),
        ),
    )


def informative_groups(codes: Ratings) -> int:
    """For a rare behaviour, the groups in which any coder saw it."""
    return varying_groups(codes.value, groups=codes.groups[codes.unit])


def _judged(alpha: Estimate, mark: float, groups: int) -> tuple[Outcome, str]:
    """The outcome, and the same in a sentence."""
    outcome = outcome_of(alpha, mark)
    unsettled = f"It is not settled whether the coders agree well enough: alpha is {alpha},"
    if alpha.estimate is None:
        return outcome, f"Agreement between coders is undefined: {alpha.reason}."
    if alpha.ci is None:
        return outcome, f"The coders' alpha is {alpha}, with {alpha.reason}."
    if outcome == "met" and groups < FEWEST_GROUPS:
        return "inconclusive", f"{unsettled} but their codes vary in fewer than {FEWEST_GROUPS} groups."
    return outcome, {
        "met": f"The coders agree well enough: alpha is {alpha}, above the mark of {mark:g}.",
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
