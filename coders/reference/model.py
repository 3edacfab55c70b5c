"""A reference set: who gave which code to which unit, and an account of how it was read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coders.reference.scale import Scale
from instrument.conversation import Conversation, Unit
from instrument.results import Result, plain

if TYPE_CHECKING:
    import pandas as pd

CodedBy = Literal["people", "model", "unstated"]


@dataclass(frozen=True, eq=False)
class Ratings:
    """Parallel arrays with one entry a rating, sorted by indicator, unit, coder and occasion.

    `indicator`, `unit` and `coder` are positions in the reference set's lists of the same names.
    `code` is as given, and `level` is that code mapped onto the rubric's levels, so it can be fractional.
    `batch`, `note` and `place` hold text; `place[i]` names the file and cell that the rating came from.
    """

    indicator: NDArray[np.intp]
    unit: NDArray[np.intp]
    coder: NDArray[np.intp]
    occasion: NDArray[np.intp]
    code: NDArray[np.float64]
    level: NDArray[np.float64]
    batch: NDArray[np.object_]
    note: NDArray[np.object_]
    place: NDArray[np.object_]

    def __len__(self) -> int:
        return len(self.code)

    def where(self, chosen: NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        return type(self)(*(getattr(self, column.name)[chosen] for column in fields(self)))


class Remark(NamedTuple):
    """A note beside a cell that holds no code."""

    unit: Unit
    coder: str
    indicator: str
    note: str
    place: str


@dataclass(frozen=True)
class Exclusion:
    """Ratings that were left out for one reason, with the first few places where they stand."""

    reason: str
    count: int
    places: tuple[str, ...]


@dataclass(frozen=True)
class Account:
    """What became of every cell that could hold a code. In the long form, a cell is a row."""

    cells: int
    used: int
    repeats: int
    adjudicated: int
    missing: int
    cannot_rate: int
    excluded: int
    exclusions: tuple[Exclusion, ...]


@dataclass(frozen=True, eq=False, repr=False)
class ReferenceSet(Result):
    """Coders' ratings of units. Neither its order nor its digest depends on the order or layout of rows.

    `ratings` holds each coder's first, independent code, which is what agreement is measured on.
    `repeats` holds their later codes of the same units, and `adjudicated` the resolved ones.
    `unrated` holds the coders' answers "cannot rate", whose `code` is NaN, and `unratable` the same
    resolution, which keeps a unit from every fit and every judgement of a scorer.
    """

    indicators: tuple[str, ...]
    units: tuple[Unit, ...]
    coders: tuple[str, ...]
    ratings: Ratings
    repeats: Ratings
    adjudicated: Ratings
    unrated: Ratings
    unratable: Ratings
    scale: Scale
    #: Indicators whose codes are means or measurements, not whole points of the scale.
    continuous: frozenset[str]
    #: The name in the file, for each indicator that `--map` renamed.
    mapped_from: Mapping[str, str]
    #: One entry a unit, or None when the sample records no probabilities.
    inclusion_probability: NDArray[np.float64] | None
    sealed: NDArray[np.bool_]
    #: The other columns that have one value a unit ("" where blank), for subgroups.
    attributes: Mapping[str, tuple[str, ...]]
    #: What to score, or None when no text was read. Units of speakers who were not coded are in it too.
    conversations: tuple[Conversation, ...] | None
    #: Each number of segments that the units need their conversations scored in; (1,) for whole ones.
    segments: tuple[int, ...]
    coded_by: CodedBy
    codebook_version: str | None
    account: Account
    coded_without_text: tuple[str, ...]
    text_without_codes: tuple[str, ...]
    #: What was read and how, in sentences.
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    digest: str
    remarks: tuple[Remark, ...]
    #: The folder of the frozen set that this was read from, if it was.
    frozen_path: Path | None = None

    def of(self, indicator: str, ratings: Ratings | None = None) -> Ratings:
        """One indicator's independent ratings, or its share of another kind, such as `repeats`."""
        ratings = self.ratings if ratings is None else ratings
        return ratings.where(ratings.indicator == self.indicators.index(indicator))

    @cached_property
    def groups(self) -> tuple[str, ...]:
        return tuple(sorted({unit.group_id for unit in self.units}))

    @cached_property
    def unit_group(self) -> NDArray[np.intp]:
        """Each unit's position in `groups`."""
        position = {group: number for number, group in enumerate(self.groups)}
        return np.array([position[unit.group_id] for unit in self.units], dtype=np.intp)

    @property
    def unit_weight(self) -> NDArray[np.float64] | None:
        """Each unit's inverse inclusion probability, or None when units count alike."""
        return None if self.inclusion_probability is None else 1 / self.inclusion_probability

    def rows_in(self, scored: Sequence[Unit]) -> NDArray[np.intp]:
        """Each unit's position among scored units, which must include them all."""
        position = {unit.unit_id: number for number, unit in enumerate(scored)}
        return np.array([position[unit.unit_id] for unit in self.units], dtype=np.intp)

    def to_dict(self) -> dict[str, Any]:
        """A description of the set, without its ratings or texts."""
        return {
            "digest": self.digest,
            "coded_by": self.coded_by,
            "codebook_version": self.codebook_version,
            "indicators": list(self.indicators),
            "mapped_from": dict(self.mapped_from),
            "continuous": sorted(self.continuous),
            "scale": [self.scale.low, self.scale.high],
            "units": len(np.unique(self.ratings.unit)),
            "groups": len(np.unique(self.unit_group[self.ratings.unit])),
            "coders": len(np.unique(self.ratings.coder)),
            "sealed_units": int(self.sealed.sum()),
            "weighted": self.inclusion_probability is not None,
            "account": plain(self.account),
            "coded_without_text": list(self.coded_without_text),
            "text_without_codes": list(self.text_without_codes),
            "notes": list(self.notes),
            "warnings": list(self.warnings),
        }

    def to_frame(self) -> "pd.DataFrame":
        """The independent ratings, one a row."""
        import pandas as pd

        ratings = self.ratings
        units = pd.DataFrame(self.units, columns=list(Unit._fields)).iloc[ratings.unit]
        return units.reset_index(drop=True).assign(
            coder=np.array(self.coders, dtype=object)[ratings.coder],
            indicator=np.array(self.indicators, dtype=object)[ratings.indicator],
            code=ratings.code,
            level=ratings.level,
        )

    def __repr__(self) -> str:
        return f"<ReferenceSet {self.digest}: {len(self.ratings):,} ratings of {len(self.units):,} units>"
