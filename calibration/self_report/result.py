"""What `validate` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from instrument.results import Frame, Result, frame
from reliability.estimate import Estimate

FORMAT = 1
Role = Literal["convergent", "discriminant", "exploratory"]
Direction = Literal["positive", "negative"]
Verdict = Literal["supported", "weak", "may be length", "not supported", "contradicted", "inconclusive"]


@dataclass(frozen=True)
class CurvePoint:
    """`expected` is on the monotone curve. `middle` holds the middle 80% of the answers at this level."""

    level: int
    units: int
    expected: float | None
    mean: Estimate
    middle: tuple[float, float] | None


@dataclass(frozen=True)
class Curve:
    """Errors are root mean squares out of fold. `gain` is the share of squared error saved."""

    points: tuple[CurvePoint, ...]
    error: Estimate
    error_of_mean: Estimate
    gain: Estimate


@dataclass(frozen=True)
class Correlation:
    """An indicator's raw score against a measure. Only declared pairs have a test and a verdict."""

    indicator: str
    measure: str
    units: int
    groups: int
    #: The groups that the tested correlation rests on: fewer, where most units share one score or answer.
    varying_groups: int
    role: Role
    spearman: Estimate
    pearson: Estimate
    spearman_given_words: Estimate
    pearson_given_words: Estimate
    #: Pearson's, corrected by the reliabilities in `corrected_for`.
    disattenuated: Estimate
    corrected_for: Mapping[str, float]
    curve: Curve
    spearman_given_baseline: Estimate | None = None
    pearson_given_baseline: Estimate | None = None
    spearman_given_baseline_and_words: Estimate | None = None
    direction: Direction | None = None
    p_value: float | None = None
    p_holm: float | None = None
    verdict: Verdict | None = None
    explanation: str | None = None

    @property
    def tested(self) -> Estimate:
        """The correlation that a verdict rests on."""
        return self.spearman_given_baseline or self.spearman


@dataclass(frozen=True)
class Item:
    """`item_rest` is its correlation with the sum of the other items, after any reversal."""

    name: str
    reversed: bool
    item_rest: Estimate


@dataclass(frozen=True)
class Measure:
    """A self-report measure among the joined units. The fields from `items` on apply to some only."""

    units: int
    mean: Estimate
    sd: float | None
    spearman_with_words: Estimate
    items: tuple[Item, ...] = ()
    alpha: Estimate | None = None
    complete_units: int | None = None
    too_few_answers: int | None = None
    baseline: str | None = None
    mean_change: Estimate | None = None


@dataclass(frozen=True)
class Unjoined:
    name: str
    reason: str
    place: str


@dataclass(frozen=True)
class Settings:
    min_answered: float
    min_convergent: float
    max_discriminant: float
    seed: int


@dataclass(frozen=True)
class Joining:
    """The counts stay when the names are taken out."""

    units: int
    groups: int
    answers_without_text: int
    texts_without_answers: int
    unjoined_answers: tuple[Unjoined, ...]
    unjoined_texts: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Validation(Result):
    """How a rubric's scores go with what the same people said of themselves."""

    format: int = field(default=FORMAT, init=False)
    kind: str = field(default="self-report", init=False)
    rubric: str
    levels: tuple[str, ...]
    answered_by: Literal["people", "model", "unstated"]
    joining: Joining
    measures: Mapping[str, Measure]
    correlations: tuple[Correlation, ...]
    settings: Settings
    #: About the statistics. They name no participant and no file.
    cautions: tuple[str, ...]
    caveats: tuple[str, ...]
    #: What was read and how.
    notes: tuple[str, ...]
    #: The cautions, and what was noticed while reading.
    warnings: tuple[str, ...]
    names_removed: bool = False

    @property
    def declared(self) -> tuple[Correlation, ...]:
        return tuple(correlation for correlation in self.correlations if correlation.role != "exploratory")

    def without_names(self) -> Self:
        """A copy to publish: it names no participant, conversation or file. No result holds their text."""
        joining = replace(self.joining, unjoined_answers=(), unjoined_texts=())
        return replace(self, joining=joining, notes=(), warnings=self.cautions, names_removed=True)

    def to_frame(self) -> Frame:
        """A row per indicator and measure."""
        rows = []
        for c in self.correlations:
            row = {
                name: vars(c)[name] for name in ("indicator", "measure", "units", "groups", "role", "verdict")
            }
            for name, value in vars(c).items():
                row |= value.columns(name) if isinstance(value, Estimate) else {}
            rows.append(row | {"p_value": c.p_value, "p_holm": c.p_holm, "rubric": self.rubric})
        return frame(rows)

    def __repr__(self) -> str:
        return f"<Validation of {self.rubric} against {len(self.measures)} self-report measures>"
