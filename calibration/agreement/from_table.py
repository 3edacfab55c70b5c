"""Alpha, and every other statistic of agreement, for a table of ratings given in Python."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from calibration.agreement.cautions import Label, design_notes, paradox_notes, prevalence_of, sample_warnings
from calibration.agreement.rows import estimate_columns
from calibration.agreement.table import RatingsTable
from calibration.agreement.verdict import DEFAULT_MARKS
from instrument.results import Frame, Result, frame
from reliability.agreement import MOST_CATEGORIES, agreement, positions_on
from reliability.alpha import FEW_VALUES, Level, alpha
from reliability.estimate import Estimate
from reliability.ratings import Ratings
from reliability.resampling import FEW_GROUPS, Interval

NO_ZERO = Estimate.undefined("labels in words have no true zero")


@dataclass(frozen=True, eq=False, repr=False)
class Agreement(Mapping[str, Estimate], Result):
    """Each statistic's estimate, by name. `notes` explain what might surprise a reader."""

    statistics: Mapping[str, Estimate]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]

    def __getitem__(self, name: str) -> Estimate:
        return self.statistics[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.statistics)

    def __len__(self) -> int:
        return len(self.statistics)

    def __repr__(self) -> str:
        return "\n".join([*(f"{name:<22} {value}" for name, value in self.items()), *self.notes])

    def to_dict(self) -> dict[str, Any]:
        return {name: value.to_dict() for name, value in self.items()}

    def to_frame(self) -> Frame:
        """A row a statistic."""
        return frame([{"statistic": name, **estimate_columns(value)} for name, value in self.items()])


def table_alpha(table: RatingsTable, level: Level, interval: Interval) -> tuple[Estimate, tuple[str, ...]]:
    """Alpha, and the warnings that go with it."""
    ratings = table.ratings(forget_coders=True)
    scale = _scale(table) or np.unique(ratings.value).tolist()
    positions = positions_on(ratings, scale)
    prevalence = prevalence_of(positions, table.labels or scale) if len(scale) <= FEW_VALUES else ()
    warnings = (*_turned(table), *sample_warnings(ratings, prevalence, interval))
    if level == "ratio" and table.in_words:
        return NO_ZERO, warnings
    return alpha(positions if level == "ordinal" else ratings, level, interval=interval), warnings


def table_agreement(table: RatingsTable, interval: Interval) -> Agreement:
    ratings = table.ratings()
    scale = _scale(table) or _whole_range(ratings)
    labels: Sequence[Label] = table.labels or scale or ()
    estimates = agreement(ratings, scale, interval=interval) | (
        {"alpha_ratio": NO_ZERO} if table.in_words else {}
    )
    prevalence = prevalence_of(positions_on(ratings, scale), labels) if scale else ()
    notes = [
        *paradox_notes(
            estimates["alpha_ordinal"],
            estimates["percent_agreement"],
            prevalence,
            mark=DEFAULT_MARKS.min_alpha,
        ),
        *design_notes(ratings, estimates),
    ]
    if scale and table.labels is None:
        notes.append(
            f"The scale was taken to be {scale[0]:g} to {scale[-1]:g}. Gwet's coefficients depend on it, "
            "so give categories if it is wider."
        )
    return Agreement(
        estimates, tuple(notes), (*_turned(table), *sample_warnings(ratings, prevalence, interval))
    )


def _turned(table: RatingsTable) -> Iterator[str]:
    """Some programs want a row for each coder, and such a table gives a wrong figure without complaint."""
    rows, columns = table.values.shape
    if 1 < rows < min(FEW_GROUPS, columns / 2):
        yield (
            f"ratings was read as {rows} units and {columns:,} coders. If its rows are the coders, "
            "transpose it."
        )


def _scale(table: RatingsTable) -> list[float] | None:
    """The declared categories, as they stand in `table.values`."""
    if table.labels is None:
        return None
    return [float(label) for label in (range(len(table.labels)) if table.in_words else table.labels)]


def _whole_range(ratings: Ratings) -> list[float] | None:
    """Every whole number from the lowest code to the highest, unless the codes are measurements."""
    codes = ratings.value
    if not codes.size or (codes != np.round(codes)).any() or np.ptp(codes) >= MOST_CATEGORIES:
        return None
    return [float(codes.min()) + step for step in range(int(np.ptp(codes)) + 1)]
