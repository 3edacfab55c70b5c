"""What a test-retest study reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from instrument.results import Frame, Result, frame
from reliability.estimate import Estimate

Verdict = Literal["survives", "raw only", "groups only", "fails", "uncertain"]
ESTIMATES = ("icc", "qwk", "flip_rate", "bias", "lower_limit", "upper_limit", "smallest_change")


@dataclass(frozen=True)
class Agreement:
    """One indicator's scores from a backend against the baseline's. Differences are backend less baseline.

    `qwk` and `flip_rate` are on levels, and the rest on raw scores. `showing` counts the groups in which the
    baseline scores above 0, and `explanation` gives the verdict's reason.
    """

    units: int
    groups: int
    showing: int
    icc: Estimate
    qwk: Estimate
    flip_rate: Estimate
    bias: Estimate
    lower_limit: Estimate
    upper_limit: Estimate
    smallest_change: Estimate
    verdict: Verdict
    explanation: str


@dataclass(frozen=True)
class Movement:
    """The mean change in a raw score from one cause, with its sign and without."""

    bias: Estimate
    size: Estimate


@dataclass(frozen=True)
class IndicatorRetest(Agreement):
    """Flagged recordings are included, except in `without_flagged`.

    `movement` has `words`, `punctuation` and, for a backend with its own speakers, `attribution`. For such a
    backend, `with_baseline_speakers` is the agreement that it would have without attribution errors.
    """

    baseline_mean: float | None
    baseline_sd: float | None
    movement: Mapping[str, Movement]
    without_flagged: Agreement
    with_baseline_speakers: Agreement | None


@dataclass(frozen=True)
class Quotation:
    """The words in a marker's place, and those around them."""

    before: str
    text: str
    after: str

    def __str__(self) -> str:
        return " ".join(filter(None, (self.before, self.text, self.after)))


@dataclass(frozen=True)
class Wording:
    """One place where a marker was lost or gained, as each transcript has it."""

    recording: str
    baseline: Quotation
    backend: Quotation
    cause: Literal["words", "punctuation"]


@dataclass(frozen=True)
class MarkerChange:
    """How often a marker was lost, or gained, in the recordings that are not flagged."""

    indicator: str
    marker: str
    count: int
    by_punctuation: int
    in_baseline: int
    examples: tuple[Wording, ...]


@dataclass(frozen=True)
class RecordingRetest:
    """`movement` is the mean absolute change in raw scores, over the baseline's mean standard deviation."""

    recording: str
    compared_with: str
    baseline_words: int
    words: int | None
    wer: float | None
    movement: float | None
    flag: str | None


@dataclass(frozen=True)
class BackendRetest:
    """`misattributed` is the share of aligned words given to the wrong speaker, where it names speakers."""

    wer: float | None
    wer_ci: tuple[float, float] | None
    wer_without_flagged: float | None
    word_errors: Mapping[str, int]
    misattributed: Estimate | None
    flagged: tuple[str, ...]
    indicators: Mapping[str, IndicatorRetest]
    markers_lost: tuple[MarkerChange, ...]
    markers_gained: tuple[MarkerChange, ...]
    recordings: tuple[RecordingRetest, ...]


@dataclass(frozen=True)
class BackendPair:
    """Two backends against each other on one indicator, flagged recordings included."""

    first: str
    second: str
    indicator: str
    units: int
    icc: Estimate
    flip_rate: Estimate


@dataclass(frozen=True)
class Simulation:
    """The settings of a simulated study."""

    error_rates: tuple[float, ...]
    seed: int


@dataclass(frozen=True, repr=False)
class Retest(Result):
    """Each backend against the baseline or, with none, against the most typical of the other backends.

    `backends` has the lowest error rate first. `pairs` is filled only without a baseline, and `simulation`
    only when the errors were made up.
    """

    rubric: str
    baseline: str | None
    simulation: Simulation | None
    recordings: int
    units: int
    indicators: tuple[str, ...]
    backends: Mapping[str, BackendRetest]
    pairs: tuple[BackendPair, ...]
    advice: tuple[str, ...]
    warnings: tuple[str, ...]

    def to_frame(self) -> Frame:
        """A row for each backend and indicator, with flagged recordings and without."""
        return frame(
            [
                {
                    "backend": name,
                    "indicator": indicator,
                    "flagged": flagged,
                    "wer": wer,
                    "units": agreement.units,
                }
                | _estimate_columns(agreement)
                | {
                    "verdict": agreement.verdict,
                    "simulated": self.simulation is not None,
                    "rubric": self.rubric,
                }
                for name, backend in self.backends.items()
                for indicator, retested in backend.indicators.items()
                for flagged, wer, agreement in (
                    ("included", backend.wer, retested),
                    ("left out", backend.wer_without_flagged, retested.without_flagged),
                )
            ]
        )

    def __repr__(self) -> str:
        return f"<Retest of {len(self.backends)} backends on {self.recordings} recordings by {self.rubric}>"


def _estimate_columns(agreement: Agreement) -> dict[str, Any]:
    """Each estimate as three columns of a table."""
    columns: dict[str, Any] = {}
    for name in ESTIMATES:
        value: Estimate = getattr(agreement, name)
        low, high = value.ci or (None, None)
        columns |= {name: value.estimate, f"{name}_low": low, f"{name}_high": high}
    return columns
