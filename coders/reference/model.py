"""A reference set: who gave which code to which unit, and an account of how it was read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coders.reference.scale import Scale
from instrument.conversation import Conversation
from instrument.results import Result, plain
from instrument.units import Unit, unit_columns

CodedBy = Literal["people", "model", "unstated"]
#: A `rating` is a coder's first, independent code, which is what agreement is measured on. A `repeat` is a
#: later one, and `adjudicated` the resolved one. `unrated` is a coder's answer "cannot rate", and `unratable`
#: the same resolution, which keeps a unit from every fit and every judgement of a scorer.
Kind = Literal["rating", "repeat", "adjudicated", "unrated", "unratable"]


class Remark(NamedTuple):
    """A note beside a cell that holds no code."""

    unit: Unit
    coder: str
    indicator: str
    note: str
    place: str
    occasion: int = 1
    level: float = np.nan
    batch: str = ""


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

    `codes` has a row for each code, sorted by `indicator`, `unit`, `coder` and `occasion`. `unit` is a
    position in `units`, and `kind` a `Kind`. `code` is as given (NaN for "cannot rate"), and `level` is that
    code on the rubric's levels, so it can be fractional. `batch` and `note` are the coder's, and `place`
    names the file and cell.
    """

    codes: pd.DataFrame
    units: tuple[Unit, ...]
    scales: Mapping[str, Scale]
    #: What `--map` said of the indicators that were read.
    mapped: Mapping[str, str]
    #: One entry a unit, or None when the sample records no probabilities.
    inclusion_probability: NDArray[np.float64] | None
    #: One entry a unit. A group is sealed whole if any of its units is.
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
    #: Whether nobody knows who gave which rating. Each then has a coder of its own.
    anonymous: bool = False
    #: How many of the transcripts have no coded unit.
    uncoded_conversations: int = 0

    @property
    def indicators(self) -> tuple[str, ...]:
        return tuple(self.scales)

    @cached_property
    def coders(self) -> tuple[str, ...]:
        return tuple(self.codes["coder"].cat.categories)

    @property
    def scale(self) -> Scale:
        """The range that the codes were given on. Where they differ, that of the first indicator."""
        return replace(next(iter(self.scales.values())), continuous=False)

    @property
    def mapped_from(self) -> dict[str, str]:
        """What each indicator that `--map` made is called in the file."""
        return {
            ours: ", ".join(theirs for theirs in self.mapped if self.mapped[theirs] == ours)
            for ours in self.mapped.values()
        }

    @property
    def read_with(self) -> dict[str, Any]:
        """The options that give these scales and names again."""
        scales = {name: str(scale) for name, scale in self.scales.items() if scale.declared}
        alike = len(scales) == len(self.scales) and len(set(scales.values())) == 1
        stated = {"scale": str(self.scale) if alike else scales} if scales else {}
        anonymous = {"anonymous_coders": True} if self.anonymous else {}
        return stated | {"map": dict(self.mapped), "continuous": bool(self.continuous)} | anonymous

    @property
    def continuous(self) -> list[str]:
        return [name for name, scale in self.scales.items() if scale.continuous]

    @cached_property
    def ratings(self) -> pd.DataFrame:
        return self.of_kind("rating")

    def of_kind(self, *kinds: Kind) -> pd.DataFrame:
        return self.codes[self.codes["kind"].isin(kinds)]

    def of(self, indicator: str, kind: Kind = "rating") -> pd.DataFrame:
        return self.codes[(self.codes["indicator"] == indicator) & (self.codes["kind"] == kind)]

    def keeping(self, chosen: NDArray[np.bool_]) -> Self:
        """With only these rows of `codes`. The units stay as they are."""
        return replace(self, codes=self.codes[chosen])

    def share(self, *, sealed: bool) -> Self:
        """Only the codes under the seal, or only those outside it."""
        return self.keeping(self.sealed[self.codes["unit"]] == sealed)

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
            "continuous": self.continuous,
            "scale": [self.scale.low, self.scale.high],
            "scales": {
                name: list(scale.labels) or [scale.low, scale.high] for name, scale in self.scales.items()
            },
            "read_with": self.read_with,
            "units": self.ratings["unit"].nunique(),
            "groups": len(np.unique(self.unit_group[self.ratings["unit"]])),
            "coders": None if self.anonymous else self.ratings["coder"].nunique(),
            "sealed_units": int(self.sealed.sum()),
            "weighted": self.inclusion_probability is not None,
            "account": plain(self.account),
            "coded_without_text": list(self.coded_without_text),
            "text_without_codes": list(self.text_without_codes),
            "notes": list(self.notes),
            "warnings": list(self.warnings),
        }

    def to_frame(self) -> pd.DataFrame:
        """The independent ratings, one a row."""
        ratings = self.ratings.astype({"coder": str, "indicator": str})
        joined = ratings.join(pd.DataFrame(self.units, columns=list(Unit._fields)), on="unit")
        if any(scale.nominal for scale in self.scales.values()):
            joined["code"] = [
                self.scales[name].shown(code)
                for name, code in zip(joined["indicator"], joined["code"], strict=True)
            ]
        return joined[[*unit_columns(self.units), "coder", "indicator", "code", "level"]].reset_index(
            drop=True
        )

    def __repr__(self) -> str:
        return f"<ReferenceSet {self.digest}: {len(self.ratings):,} ratings of {len(self.units):,} units>"
