"""Rubrics described for a reader."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Self

from instrument.results import Frame, Result, frame, plain
from instrument.rubric.model import Rubric


@dataclass(frozen=True)
class RubricSummary(Result):
    signature: str
    engine: str
    parent: str | None
    indicators: tuple[str, ...]
    markers: int
    description: str
    location: Path | None  # None for a built-in rubric
    #: Of an imported dictionary, the entries that could not be honoured.
    left_out: tuple[str, ...] = ()

    @classmethod
    def of(cls, rubric: Rubric, location: Path | None) -> Self:
        indicators, markers = tuple(rubric.indicators), len(rubric.markers)
        return cls(
            rubric.signature, rubric.engine, rubric.parent, indicators, markers, rubric.description, location
        )


@dataclass(frozen=True)
class RubricList(Result):
    rubrics: tuple[RubricSummary, ...]
    warnings: tuple[str, ...]

    def to_frame(self) -> Frame:
        return frame(map(asdict, self.rubrics), columns=[field.name for field in fields(RubricSummary)])


@dataclass(frozen=True)
class RubricDescription(Result):
    """`indicators` holds each one's table from the rubric, and its turn `signals`."""

    rubric: str
    description: str
    credit: str
    levels: tuple[str, ...]
    indicators: dict[str, dict[str, Any]]
    lists: dict[str, tuple[str, ...]]
    caveats: tuple[str, ...]

    def to_frame(self) -> Frame:
        """A row per marker and signal."""
        rows = (
            (name, rule["name"], rule["weight"], rule["note"], " | ".join(rule.get("phrases", ())))
            for name, indicator in self.indicators.items()
            for rule in (*indicator["markers"], *indicator["signals"])
        )
        return frame(rows, columns=["indicator", "marker", "weight", "note", "phrases"])


def describe(rubric: Rubric, indicator: str | None) -> RubricDescription:
    indicators = {}
    for name in rubric.chosen_indicators(() if indicator is None else [indicator]):
        signals = [
            s.model_dump(include={"name", "weight", "note"}) for s in rubric.signals if s.indicator == name
        ]
        indicators[name] = plain(rubric.indicators[name].model_dump()) | {"signals": signals}
    return RubricDescription(
        rubric.signature,
        rubric.description,
        rubric.credit,
        rubric.levels,
        indicators,
        rubric.lists,
        rubric.caveats,
    )
