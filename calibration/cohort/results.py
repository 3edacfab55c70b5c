"""The result of a cohort analysis."""

from dataclasses import dataclass, field

from instrument.results import UNEXPORTED, Frame, Result, frame
from reliability.estimate import Estimate


@dataclass(frozen=True)
class Measured:
    """As the tool measured it, and corrected for the tool's error (None without a coded sample)."""

    tool: Estimate
    corrected: Estimate | None


@dataclass(frozen=True)
class Distribution:
    """`appeared` is the share of units at or above the cohort's `at_least` level."""

    units: int
    groups: int
    mean_words: float
    mean_raw: Estimate
    quartiles_raw: tuple[float, ...]
    mean_level: Measured
    appeared: Measured
    level_shares: tuple[Estimate, ...]


@dataclass(frozen=True)
class Comparison:
    """`first` minus `second`. `effect_size` (Hedges' g) and `p_holm` are for the raw score."""

    by: str
    first: str
    second: str
    raw_difference: Estimate
    effect_size: Estimate
    level_difference: Measured
    p_holm: float | None


@dataclass(frozen=True)
class Third:
    appeared: Measured
    mean_raw: Estimate
    mean_words: Estimate
    words: int


@dataclass(frozen=True)
class Thirds:
    """Speakers who spoke in both thirds; `unpaired` did not. Changes are closing less opening.

    `pairs` exceeds `participants` when some are known to have taken part more than once.
    """

    participants: int
    pairs: int
    unpaired: int
    groups: int
    conversations: int
    opening: Third
    closing: Third
    change: Measured
    raw_change: Estimate
    effect_size: Estimate
    words_change: Estimate
    low_confidence_share: float | None


@dataclass(frozen=True)
class Moment:
    conversation: str | None
    speaker: str | None
    turn: int
    time: float | None
    marker: str
    text: str
    sentence: str


@dataclass(frozen=True)
class IndicatorSummary:
    """`sentence` can be printed as it is, caveat included. `thirds` is None without paired thirds."""

    sentence: str
    moments: tuple[Moment, ...]
    overall: Distribution
    low_confidence_share: float | None
    thirds: Thirds | None
    subgroups: dict[str, dict[str, Distribution]]
    comparisons: tuple[Comparison, ...]


@dataclass(frozen=True)
class Correction:
    """The coded sample behind the corrected figures."""

    reference: str
    codebook_version: str | None
    coded_by: str
    units: int
    groups: int
    out_of_fold: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Cohort(Result):
    """`headline` is the sentence of the first indicator, which was chosen before any figure was seen."""

    headline: str
    rubric: str
    rubrics: tuple[str, ...]
    levels: tuple[str, ...]
    at_least: int
    groups: int
    conversations: int
    participants: int
    indicators: dict[str, IndicatorSummary]
    correction: Correction | None
    caveats: tuple[str, ...]
    warnings: tuple[str, ...]
    #: Of people, conversations and groups, for the shareable report to hide.
    names: frozenset[str] = field(metadata=UNEXPORTED)

    def to_frame(self) -> Frame:
        """A row per estimate."""
        rows = []
        for name, summary in self.indicators.items():
            parts: list[tuple[str, object]] = [("all", summary.overall)]
            parts += [
                (f"{by}: {v}", d) for by, values in summary.subgroups.items() for v, d in values.items()
            ]
            parts += [(f"{c.by}: {c.first} minus {c.second}", c) for c in summary.comparisons]
            if thirds := summary.thirds:
                parts += [
                    ("opening", thirds.opening),
                    ("closing", thirds.closing),
                    ("closing minus opening", thirds),
                ]
            rows += [(name, part, *row, self.rubric) for part, record in parts for row in _estimates(record)]
        columns = [
            "indicator",
            "part",
            "statistic",
            "corrected",
            "estimate",
            "ci_low",
            "ci_high",
            "reason",
            "rubric",
        ]
        return frame(rows, columns=columns)

    def __repr__(self) -> str:
        return f"<Cohort of {self.participants:,} in {self.groups:,} groups, by {self.rubric}>"


def _estimates(record: object) -> list[tuple[object, ...]]:
    figures: list[tuple[str, bool, Estimate | None]] = []
    for name, value in vars(record).items():
        if isinstance(value, Measured):
            figures += [(name, False, value.tool), (name, True, value.corrected)]
        elif isinstance(value, Estimate):
            figures.append((name, False, value))
        elif name == "level_shares":
            figures += [(f"share_at_level_{level}", False, share) for level, share in enumerate(value)]
    return [
        (name, corrected, e.estimate, *(e.ci or (None, None)), e.reason)
        for name, corrected, e in figures
        if e
    ]
