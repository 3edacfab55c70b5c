"""Distributions, comparisons and thirds of one indicator.

Each function takes that indicator's rows of the cohort's table. With a coded sample the table also has
`probability`, `held_out_level`, `human_level` and `human_appeared`.
"""

import math
from functools import cached_property
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from calibration.cohort.results import Comparison, Distribution, Measured, Third, Thirds
from instrument.units import THIRDS
from reliability import averages, contrasts
from reliability.arrays import Flags, Floats, Integers, codes_of, divide
from reliability.bounds import UNBOUNDED, Bounds
from reliability.correction import Sampled, corrected_difference, corrected_mean
from reliability.estimate import Estimate
from reliability.resampling import resample_sums
from reliability.significance import p_value

#: With more values than this, each is compared with all the others together.
MOST_VALUES_PAIRED = 6
OPENING, _, CLOSING = THIRDS
_NUMBERS = (
    "group",
    "raw",
    "level",
    "words",
    "probability",
    "held_out_level",
    "human_level",
    "human_appeared",
)


class Scale(NamedTuple):
    """How many levels there are, and the one from which a behaviour has appeared."""

    levels: int
    at_least: int


class _Units(dict[str, Floats]):
    """The numbers of some rows, by column. Slicing a DataFrame for each of 1,000 sessions is too slow."""

    @classmethod
    def of(cls, rows: pd.DataFrame) -> Self:
        return cls({name: rows[name].to_numpy(dtype=float) for name in _NUMBERS if name in rows})

    def take(self, chosen: Flags) -> Self:
        return type(self)({name: column[chosen] for name, column in self.items()})

    @cached_property
    def groups(self) -> Integers:
        return codes_of(self["group"].astype(np.intp))

    def outcome(self, column: str, at_least: int | None) -> Floats:
        """The level or, with `at_least`, whether it was reached."""
        return self[column] if at_least is None else (self[column] >= at_least).astype(float)

    def sampled(self, at_least: int | None) -> Sampled:
        human = self["human_level" if at_least is None else "human_appeared"]
        return Sampled(self.outcome("held_out_level", at_least), human, self["probability"], self.groups)


def distribution(rows: pd.DataFrame, scale: Scale) -> Distribution:
    return _distribution(_Units.of(rows), scale)


def distributions(rows: pd.DataFrame, value: "pd.Series[str]", scale: Scale) -> dict[str, Distribution]:
    """One for each value."""
    units, (codes, names) = _Units.of(rows), pd.factorize(value, sort=True)
    return {name: _distribution(units.take(codes == n), scale) for n, name in enumerate(names)}


def comparisons(rows: pd.DataFrame, by: str, value: "pd.Series[str]") -> list[Comparison]:
    """`p_holm` is not yet adjusted: that is done over all of a cohort's comparisons."""
    units, (codes, names) = _Units.of(rows), pd.factorize(value, sort=True)
    if len(names) > MOST_VALUES_PAIRED:
        return [_comparison(units, codes == n, by, name, "all others") for n, name in enumerate(names)]
    paired = []
    for second, first in combinations(range(len(names)), 2):
        either = (codes == first) | (codes == second)
        paired.append(
            _comparison(units.take(either), codes[either] == first, by, names[first], names[second])
        )
    return paired


def paired_thirds(rows: pd.DataFrame) -> pd.DataFrame:
    """The opening and closing thirds of the speakers who have both."""
    ends = rows[rows["segment"].isin([OPENING, CLOSING])]
    return ends[ends.duplicated("participant", keep=False)]


def thirds(rows: pd.DataFrame, scale: Scale) -> Thirds | None:
    paired = paired_thirds(rows)
    if paired.empty:
        return None
    units, closing = _Units.of(paired), (paired["segment"] == CLOSING).to_numpy()
    return Thirds(
        participants=paired.get("person", paired["participant"]).nunique(),
        pairs=len(paired) // 2,
        unpaired=rows["participant"].nunique() - len(paired) // 2,
        groups=len(np.unique(units.groups)),
        conversations=paired["conversation"].nunique(),
        opening=_third(units.take(~closing), scale),
        closing=_third(units.take(closing), scale),
        change=_measured_difference(units, closing, scale.at_least),
        raw_change=contrasts.difference(units["raw"], closing, units.groups),
        effect_size=contrasts.hedges_g(units["raw"], closing, units.groups),
        words_change=contrasts.difference(units["words"], closing, units.groups),
        low_confidence_share=low_confidence_share(paired),
    )


def low_confidence_share(rows: pd.DataFrame) -> float | None:
    return float(rows["unsure"].mean()) if rows["unsure"].notna().any() else None


def _distribution(units: _Units, scale: Scale) -> Distribution:
    level = units["level"]
    return Distribution(
        units=len(level),
        groups=len(np.unique(units.groups)),
        mean_words=float(units["words"].mean()),
        mean_raw=_mean(units, "raw"),
        quartiles_raw=tuple(np.quantile(units["raw"], [0.25, 0.5, 0.75]).tolist()),
        mean_level=Measured(_mean(units, "level", highest=scale.levels - 1), _corrected(units, None)),
        appeared=_appeared(units, scale),
        level_shares=tuple(averages.share(level == n, groups=units.groups) for n in range(scale.levels)),
    )


def _third(units: _Units, scale: Scale) -> Third:
    return Third(
        _appeared(units, scale), _mean(units, "raw"), _mean(units, "words"), int(units["words"].sum())
    )


def _comparison(units: _Units, in_first: Flags, by: str, first: str, second: str) -> Comparison:
    difference = contrasts.difference(units["raw"], in_first, units.groups)
    return Comparison(
        by=by,
        first=first,
        second=second,
        raw_difference=difference,
        effect_size=contrasts.hedges_g(units["raw"], in_first, units.groups),
        level_difference=_measured_difference(units, in_first, None),
        p_holm=p_value(difference, groups=contrasts.fewest_groups(in_first, units.groups)),
    )


def _appeared(units: _Units, scale: Scale) -> Measured:
    tool = averages.share(units.outcome("level", scale.at_least), groups=units.groups)
    return Measured(tool, _corrected(units, scale.at_least))


def _corrected(units: _Units, at_least: int | None) -> Estimate | None:
    return corrected_mean(units.sampled(at_least)) if "probability" in units else None


def _measured_difference(units: _Units, in_first: Flags, at_least: int | None) -> Measured:
    tool = contrasts.difference(units.outcome("level", at_least), in_first, units.groups)
    return Measured(
        tool, corrected_difference(units.sampled(at_least), in_first) if "probability" in units else None
    )


def _mean(units: _Units, column: str, *, highest: float = math.inf) -> Estimate:
    """With an interval that stays inside the scale."""
    values = units[column]
    return resample_sums([values, np.ones(len(values))], groups=units.groups).estimate(
        lambda s: divide(s[0], s[1]),
        reason="there are no values",
        bounds=Bounds(0.0, highest) if (values >= 0).all() else UNBOUNDED,
        never_exact=True,
    )
