"""What is known of a cohort."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from calibration.cohort.estimates import (
    CLOSING,
    OPENING,
    Comparison,
    Distribution,
    Measured,
    Outcome,
    Term,
    Thirds,
)
from calibration.cohort.sample import Correction
from instrument.results import UNEXPORTED, Frame, Result, frame
from reliability.estimate import Estimate


@dataclass(frozen=True)
class Moment:
    conversation: str | None
    speaker: str | None
    turn: int
    time: float | None
    marker: str
    text: str
    sentence: str


@dataclass(frozen=True, kw_only=True)
class IndicatorSummary:
    """`sentence` can be printed as it is, caveat included. `thirds` is None without paired thirds.

    `sentence` is the first comparison that was asked for, and without one it is `overall_sentence`.
    `outcome` is what is compared once corrected, and regressed: `appeared` for turns and for yes/no codes.
    """

    sentence: str = ""
    overall_sentence: str = ""
    moments: tuple[Moment, ...]
    outcome: Outcome
    overall: Distribution
    low_confidence_share: float | None
    thirds: Thirds | None
    subgroups: dict[str, dict[str, Distribution]]
    comparisons: tuple[Comparison, ...]
    regression: tuple[Term, ...]

    def parts(self) -> Iterator[tuple[str, object]]:
        """Each record that holds estimates, with its name."""
        yield "all", self.overall
        for by, values in self.subgroups.items():
            yield from ((f"{by}: {value}", subgroup) for value, subgroup in values.items())
        yield from ((f"{c.by}: {c.first} minus {c.second}", c) for c in self.comparisons)
        yield from ((f"regression: {term.name}", term) for term in self.regression)
        if paired := self.thirds:
            yield from (
                (OPENING, paired.opening),
                (CLOSING, paired.closing),
                ("closing minus opening", paired),
            )


@dataclass(frozen=True, repr=False, kw_only=True)
class Cohort(Result):
    """`headline` is the sentence of the first indicator, which was chosen before any figure was seen.

    `outcomes` has a row for each speaker and indicator, with the tool's value and the corrected one.
    """

    headline: str = ""
    rubric: str
    rubrics: tuple[str, ...]
    levels: tuple[str, ...]
    at_least: int
    #: What was scored.
    unit: Literal["speaker", "segment", "turn", "text"]
    group_name: str
    groups: int
    conversations: int
    participants: int
    indicators: dict[str, IndicatorSummary]
    correction: Correction | None
    caveats: tuple[str, ...]
    warnings: tuple[str, ...]
    outcomes: Frame = field(metadata=UNEXPORTED, compare=False)
    #: Of people, conversations and groups, for the shareable report to hide.
    names: frozenset[str] = field(metadata=UNEXPORTED)
    #: How many units have each value of the columns that were asked for, since a lone one tells whose it is.
    sizes: dict[str, dict[str, int]] = field(metadata=UNEXPORTED)

    def to_frame(self) -> Frame:
        """A row per estimate."""
        rows = (
            (name, part, statistic, corrected, e.estimate, *(e.ci or (None, None)), e.reason, self.rubric)
            for name, summary in self.indicators.items()
            for part, record in summary.parts()
            for statistic, corrected, e in _estimates(record)
            if e
        )
        columns = "indicator part statistic corrected estimate ci_low ci_high reason rubric"
        return frame(rows, columns.split())

    def __repr__(self) -> str:
        return f"<Cohort of {self.participants:,} in {self.groups:,} groups, by {self.rubric}>"


def _estimates(record: object) -> Iterator[tuple[str, bool, Estimate | None]]:
    for name, value in vars(record).items():
        if isinstance(value, Measured):
            yield from ((name, False, value.tool), (name, True, value.corrected))
        elif isinstance(value, Estimate):
            yield name.removeprefix("corrected_"), name.startswith("corrected_"), value
        elif name == "level_shares":
            yield from ((f"share_at_level_{level}", False, share) for level, share in enumerate(value))
