"""The one shape of score, whatever the engine."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from instrument.results import Frame, Result, frame, plain
from instrument.units import UNIT_COLUMNS, Unit, unit_columns

_VALUES = ("indicator", "raw", "level", "confidence", "words", "rubric")
COLUMNS = (*UNIT_COLUMNS, *_VALUES)


class Evidence(NamedTuple):
    """One hit. `turn` counts from 0, and offsets count code points in that turn's text.

    `skipped` is None for a hit that counts, else why not: quoted, negated, reported, suppressed or capped.
    A scorecard's rows have `run: ` or `measure: ` before their names, and a measure may have no text. Under a
    scorecard, `weight` is the points earned here, and those of a turn add up to its score, less any `base`.
    """

    indicator: str
    marker: str
    turn: int
    start: int
    end: int
    text: str
    weight: float
    skipped: str | None = None


def levels_of(raw: ArrayLike, cuts: Sequence[float]) -> NDArray[np.intp]:
    """`raw >= cut` reaches the level."""
    return np.searchsorted(np.asarray(cuts, dtype=float), np.asarray(raw, dtype=float), side="right")


@dataclass(frozen=True, eq=False, repr=False)
class Scores(Result):
    """`raw`, `level` and `confidence` have a row per unit and a column per indicator.

    `confidence` is NaN for an engine that gives no number. When evidence was asked for, `evidence` holds
    each unit's hits, skipped ones too, and `details` what else its engine says, by indicator.
    """

    rubric: str
    indicators: tuple[str, ...]
    units: tuple[Unit, ...]
    words: NDArray[np.intp]
    raw: NDArray[np.float64]
    level: NDArray[np.intp]
    confidence: NDArray[np.float64]
    evidence: tuple[tuple[Evidence, ...], ...] | None = None
    details: tuple[Mapping[str, Mapping[str, Any]], ...] | None = None
    caveats: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The units of several batches, in order."""
        first = parts[0]
        return cls(
            rubric=first.rubric,
            indicators=first.indicators,
            units=tuple(chain.from_iterable(part.units for part in parts)),
            words=np.concatenate([part.words for part in parts]),
            raw=np.concatenate([part.raw for part in parts]),
            level=np.concatenate([part.level for part in parts]),
            confidence=np.concatenate([part.confidence for part in parts]),
            evidence=None if first.evidence is None else tuple(u for p in parts for u in p.evidence or ()),
            details=None if first.details is None else tuple(u for p in parts for u in p.details or ()),
            caveats=first.caveats,
            warnings=tuple(chain.from_iterable(part.warnings for part in parts)),
        )

    @property
    def columns(self) -> tuple[str, ...]:
        return (*unit_columns(self.units), *_VALUES)

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """A row per unit and indicator, as `columns` names them."""
        width = len(unit_columns(self.units))
        for unit, words, values in self._by_unit():
            for name, raw, level, confidence in values:
                yield (*unit[:width], name, raw, level, confidence, words, self.rubric)

    def unit_dicts(self) -> Iterator[dict[str, Any]]:
        """Each unit as `to_dict()` lists it."""
        names = unit_columns(self.units)
        for position, (unit, words, values) in enumerate(self._by_unit()):
            indicators = {
                name: {"raw": raw, "level": level, "confidence": confidence} | self._explained(position, name)
                for name, raw, level, confidence in values
            }
            yield dict(zip(names, unit, strict=False)) | {"words": words, "indicators": indicators}

    def to_dict(self) -> dict[str, Any]:
        return {
            "rubric": self.rubric,
            "caveats": list(self.caveats),
            "units": list(self.unit_dicts()),
            "warnings": list(self.warnings),
        }

    def to_frame(self) -> Frame:
        return frame(self.rows(), self.columns).astype({"confidence": float})

    def __repr__(self) -> str:
        return f"<Scores of {len(self.units):,} units by {self.rubric}>"

    def _by_unit(self) -> Iterator[tuple[Unit, int, Iterator[tuple[str, float, int, float | None]]]]:
        confidence = self.confidence.astype(object)
        confidence[np.isnan(self.confidence)] = None
        columns = (self.words.tolist(), self.raw.tolist(), self.level.tolist(), confidence.tolist())
        for unit, words, raws, levels, confidences in zip(self.units, *columns, strict=True):
            yield unit, words, zip(self.indicators, raws, levels, confidences, strict=True)

    def _explained(self, position: int, indicator: str) -> dict[str, Any]:
        details: dict[str, Any] = plain(self.details[position].get(indicator, {})) if self.details else {}
        if self.evidence is None:
            return details
        counted = [
            {
                "marker": e.marker,
                "turn": e.turn,
                "start": e.start,
                "end": e.end,
                "text": e.text,
                "weight": e.weight,
            }
            for e in self.evidence[position]
            if e.indicator == indicator and not e.skipped
        ]
        return details | {"evidence": counted}
