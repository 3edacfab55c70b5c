"""Distributions, comparisons and thirds, each from one indicator's rows of the cohort's table."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, Self

import numpy as np
import pandas as pd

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
#: The columns that a coded sample can correct.
Outcome = Literal["level", "appeared"]


@dataclass(frozen=True)
class Measured:
    """As the tool measured it, and corrected for the tool's error (None without a coded sample)."""

    tool: Estimate
    corrected: Estimate | None

    @classmethod
    def mean(cls, rows: pd.DataFrame, outcome: Outcome, highest: int = 1) -> Self:
        sample, is_share = _sampled(rows, outcome), outcome == "appeared"
        tool = (
            averages.share(rows[outcome], groups=_groups(rows)) if is_share else _mean(rows, outcome, highest)
        )
        return cls(tool, corrected_mean(sample) if sample else None)

    @classmethod
    def difference(cls, rows: pd.DataFrame, outcome: Outcome, in_first: Flags) -> Self:
        sample, tool = _sampled(rows, outcome), contrasts.difference(*_sides(rows, outcome, in_first))
        return cls(tool, corrected_difference(sample, in_first) if sample else None)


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

    @classmethod
    def of(cls, rows: pd.DataFrame, levels: int) -> Self:
        level, groups = rows["level"].to_numpy(), _groups(rows)
        return cls(
            units=len(rows),
            groups=len(set(groups)),
            mean_words=float(rows["words"].mean()),
            mean_raw=_mean(rows, "raw"),
            quartiles_raw=tuple(np.quantile(rows["raw"], [0.25, 0.5, 0.75]).tolist()),
            mean_level=Measured.mean(rows, "level", highest=levels - 1),
            appeared=Measured.mean(rows, "appeared"),
            level_shares=tuple(averages.share(level == n, groups=groups) for n in range(levels)),
        )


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


def comparisons(rows: pd.DataFrame, by: str, value: "pd.Series[str]") -> Iterator[Comparison]:
    """`p_holm` is not yet adjusted: that is done over all of a cohort's comparisons."""
    codes, names = pd.factorize(value, sort=True)

    def compared(both: pd.DataFrame, in_first: Flags, first: str, second: str) -> Comparison:
        raw, groups = both["raw"].to_numpy(), _groups(both)
        difference, g = contrasts.difference(raw, in_first, groups), contrasts.hedges_g(raw, in_first, groups)
        p = p_value(difference, groups=contrasts.fewest_groups(in_first, groups))
        return Comparison(by, first, second, difference, g, Measured.difference(both, "level", in_first), p)

    if len(names) > MOST_VALUES_PAIRED:
        yield from (compared(rows, codes == n, name, "all others") for n, name in enumerate(names))
    else:
        for second, first in combinations(range(len(names)), 2):
            either = (codes == first) | (codes == second)
            yield compared(rows[either], codes[either] == first, names[first], names[second])


@dataclass(frozen=True)
class Third:
    appeared: Measured
    mean_raw: Estimate
    mean_words: Estimate
    words: int

    @classmethod
    def of(cls, rows: pd.DataFrame) -> Self:
        return cls(
            Measured.mean(rows, "appeared"),
            _mean(rows, "raw"),
            _mean(rows, "words"),
            int(rows["words"].sum()),
        )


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

    @classmethod
    def of(cls, paired: pd.DataFrame, *, speakers: int) -> Self:
        closing, pairs = (paired["segment"] == CLOSING).to_numpy(), len(paired) // 2
        return cls(
            participants=paired.get("person", paired["participant"]).nunique(),
            pairs=pairs,
            unpaired=speakers - pairs,
            groups=paired["group"].nunique(),
            conversations=paired["conversation"].nunique(),
            opening=Third.of(paired[~closing]),
            closing=Third.of(paired[closing]),
            change=Measured.difference(paired, "appeared", closing),
            raw_change=contrasts.difference(*_sides(paired, "raw", closing)),
            effect_size=contrasts.hedges_g(*_sides(paired, "raw", closing)),
            words_change=contrasts.difference(*_sides(paired, "words", closing)),
            low_confidence_share=low_confidence_share(paired),
        )


def low_confidence_share(rows: pd.DataFrame) -> float | None:
    return float(rows["unsure"].mean()) if rows["unsure"].notna().any() else None


def _groups(rows: pd.DataFrame) -> Integers:
    return codes_of(rows["group"].to_numpy())


def _sides(rows: pd.DataFrame, column: str, in_first: Flags) -> tuple[Floats, Flags, Integers]:
    return rows[column].to_numpy(float), in_first, _groups(rows)


def _sampled(rows: pd.DataFrame, outcome: Outcome) -> Sampled | None:
    if "probability" not in rows:
        return None
    tool, human, probability = (
        rows[[f"held_out_{outcome}", f"human_{outcome}", "probability"]].to_numpy(float).T
    )
    return Sampled(tool, human, probability, _groups(rows))


def _mean(rows: pd.DataFrame, column: str, highest: float = math.inf) -> Estimate:
    """With an interval that stays inside the scale."""
    values = rows[column].to_numpy(float)
    bounds = Bounds(0.0, highest) if (values >= 0).all() else UNBOUNDED
    sums = resample_sums([values, np.ones(len(values))], groups=_groups(rows))
    return sums.estimate(
        lambda s: divide(s[0], s[1]), reason="there are no values", bounds=bounds, never_exact=True
    )
