"""One indicator's ratings from a reference set, in the form that the statistics take."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from coders.reference.model import CodedBy, ReferenceSet
from coders.reference.scale import Scale
from instrument.prose import counted
from instrument.units import Unit
from reliability.agreement import MOST_CATEGORIES
from reliability.arrays import Flags, Integers
from reliability.ratings import Ratings


@dataclass(frozen=True, eq=False)
class CodedIndicator:
    """The units with at least one code, in the reference set's order. `rows` are their positions in it."""

    name: str
    rows: Integers
    units: tuple[Unit, ...]
    coder_names: tuple[str, ...]
    #: The codes as given.
    codes: Ratings
    scale: Scale
    #: Every whole code of the scale, or None when the codes are continuous.
    categories: tuple[int, ...] | None
    coded_by: CodedBy
    #: The positions in the reference set of units that were resolved as "cannot rate".
    unratable: Integers
    #: Whether each rating has a coder of its own, because nobody knows who gave it.
    anonymous: bool = False

    @cached_property
    def unit_ids(self) -> tuple[str, ...]:
        return tuple(unit.unit_id for unit in self.units)

    @property
    def measure(self) -> str:
        """What a scorer's agreement is called. On two levels, QWK is Cohen's kappa."""
        return "kappa" if self.scale.yes_no else "QWK"

    @property
    def coder_count(self) -> int | None:
        return None if self.anonymous else len(self.codes.coders)

    @cached_property
    def levels(self) -> Ratings:
        """The codes mapped onto the rubric's levels, so possibly fractions."""
        return self.codes.with_values(self.scale.to_levels(self.codes.value))

    def ratable(self) -> Self:
        """What a scorer is fitted to and judged on. The coders' own agreement keeps every unit, since to
        drop those that they disputed would flatter it."""
        return self.keep_units(~np.isin(self.rows, self.unratable)) if len(self.unratable) else self

    def keep_units(self, kept: Flags) -> Self:
        units = tuple(self.units[position] for position in np.flatnonzero(kept))
        return replace(self, rows=self.rows[kept], units=units, codes=self.codes.keep_units(kept))


def unratable_notes(reference: ReferenceSet) -> list[str]:
    if not (count := len(reference.of_kind("unratable"))):
        return []
    return [
        f'Resolved as "cannot rate", so in no fit and no figure of the tool: {counted(count, "code")}. '
        "The coders' own agreement includes them."
    ]


def coded_indicator(reference: ReferenceSet, name: str) -> CodedIndicator:
    """Each coder's first, independent codes: neither repeats nor adjudicated ones."""
    ratings, scale, weights = reference.of(name), reference.scales[name], reference.unit_weight
    rows, unit = np.unique(ratings["unit"], return_inverse=True)
    codes = Ratings.from_long(
        unit,
        ratings["coder"].cat.codes.to_numpy(np.intp),
        ratings["code"].to_numpy(),
        groups=reference.unit_group[rows],
        weights=None if weights is None else weights[rows],
    )
    categorical = scale.nominal or (
        not scale.continuous
        and scale.largest - scale.smallest < MOST_CATEGORIES
        and ratings["code"].isin(scale.categories).all()
    )
    return CodedIndicator(
        name=name,
        rows=rows,
        units=tuple(reference.units[row] for row in rows.tolist()),
        coder_names=reference.coders,
        codes=codes,
        scale=scale,
        categories=scale.categories if categorical else None,
        coded_by=reference.coded_by,
        unratable=reference.of(name, "unratable")["unit"].to_numpy(),
        anonymous=reference.anonymous,
    )
