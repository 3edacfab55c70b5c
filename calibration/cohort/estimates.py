"""Distributions, comparisons, regressions and thirds, from one indicator's rows of the cohort's table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, Self

import numpy as np
import pandas as pd

from instrument.files.errors import InputError
from instrument.files.numbers import parse_number
from instrument.units import THIRDS
from reliability import contrasts, regression
from reliability.arrays import Flags, Floats, Integers, codes_of, sum_by
from reliability.averages import cohort_mean
from reliability.bounds import Bounds
from reliability.correction import Coded, Sampled, corrected_difference, corrected_g, corrected_mean
from reliability.estimate import Estimate
from reliability.significance import p_value

#: With more values than this, each is compared with all the others together.
MOST_VALUES_PAIRED = 6
MOST_TERMS = 20
OPENING, _, CLOSING = THIRDS
#: The columns that a coded sample can correct.
Outcome = Literal["level", "appeared"]
OUTCOMES: tuple[Outcome, ...] = ("level", "appeared")


def by_speaker(units: pd.DataFrame, levels: int, sides: "pd.Series[str] | None" = None) -> pd.DataFrame:
    """A row for each speaker or third, with the means of its units, which may be many turns or just one.

    A coded sample adds the fields of a `Sampled` for each outcome, tuned for comparing `sides`.
    """
    whose = pd.factorize(units["whose"])[0]
    count = sum_by(whose, None)
    at_level = {f"at {level}": units["level"] == level for level in range(levels)}
    averaged = {name: units[name] for name in ("raw", *OUTCOMES)} | at_level
    columns = {name: sum_by(whose, values) / count for name, values in averaged.items()}
    columns |= {"words": sum_by(whose, units["words"]), "turns": count}
    few = sides is not None and sides.nunique() <= MOST_VALUES_PAIRED
    for outcome in OUTCOMES if "probability" in units else ():
        tool, human, probability = (
            units[[f"held_out_{outcome}", f"human_{outcome}", "probability"]].to_numpy(float).T
        )
        coded = Coded(tool, human, probability, _groups(units), pd.factorize(units["session"])[0], whose)
        sample = Sampled.of(coded, codes_of(sides) if few and sides is not None else None)
        columns |= {f"{outcome} {name}": values for name, values in sample._asdict().items()}
    return units.drop_duplicates("whose").assign(**columns)


@dataclass(frozen=True)
class Measured:
    """As the tool measured it, and corrected for the tool's error (None without a coded sample)."""

    tool: Estimate
    corrected: Estimate | None

    @classmethod
    def mean(cls, rows: pd.DataFrame, outcome: Outcome, highest: int = 1) -> Self:
        sample, tool = _sampled(rows, outcome), cohort_mean(rows[outcome], _groups(rows), highest)
        return cls(tool, corrected_mean(sample, Bounds(0, highest)) if sample else None)

    @classmethod
    def difference(cls, rows: pd.DataFrame, outcome: Outcome, in_first: Flags) -> Self:
        sample, tool = _sampled(rows, outcome), contrasts.difference(*_sides(rows, outcome, in_first))
        return cls(tool, corrected_difference(sample, in_first) if sample else None)

    @property
    def is_corrected(self) -> bool:
        return self.corrected is not None and self.corrected.estimate is not None

    @property
    def best(self) -> Estimate:
        return self.corrected if self.corrected and self.is_corrected else self.tool


@dataclass(frozen=True)
class Distribution:
    """`appeared` is the share of units at or above the cohort's `at_least` level.

    Where turns were scored, a unit is still a speaker, whose figures are the means over their turns. So
    `appeared` is the speakers' mean rate.
    """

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
        groups = _groups(rows)
        return cls(
            units=len(rows),
            groups=len(set(groups)),
            mean_words=float(rows["words"].mean()),
            mean_raw=cohort_mean(rows["raw"], groups),
            quartiles_raw=tuple(np.quantile(rows["raw"], [0.25, 0.5, 0.75]).tolist()),
            mean_level=Measured.mean(rows, "level", highest=levels - 1),
            appeared=Measured.mean(rows, "appeared"),
            level_shares=tuple(cohort_mean(rows[f"at {level}"], groups, 1) for level in range(levels)),
        )

    def measured(self, outcome: Outcome) -> Measured:
        return self.mean_level if outcome == "level" else self.appeared


@dataclass(frozen=True)
class Comparison:
    """`first` minus `second`.

    `effect_size` (Hedges' g) and `p_holm` are the tool's alone: for the raw score, or for the rate where
    turns were scored. Their corrected forms are for the indicator's `outcome`.
    """

    by: str
    first: str
    second: str
    raw_difference: Estimate
    effect_size: Estimate
    level_difference: Measured
    appeared_difference: Measured
    p_holm: float | None
    corrected_effect_size: Estimate | None
    corrected_p_holm: float | None

    def measured(self, outcome: Outcome) -> Measured:
        return self.level_difference if outcome == "level" else self.appeared_difference


def comparisons(
    rows: pd.DataFrame, by: str, value: "pd.Series[str]", outcome: Outcome, *, of_turns: bool
) -> Iterator[Comparison]:
    """The p-values are not yet adjusted: that is done over all of a cohort's comparisons."""
    codes, names = pd.factorize(value, sort=True)

    def compared(both: pd.DataFrame, in_first: Flags, first: str, second: str) -> Comparison:
        raw = contrasts.difference(*_sides(both, "raw", in_first))
        gap = {name: Measured.difference(both, name, in_first) for name in OUTCOMES}
        groups = contrasts.fewest_groups(in_first, _groups(both))
        sample = _sampled(both, outcome) if gap[outcome].is_corrected else None
        return Comparison(
            by,
            first,
            second,
            raw_difference=raw,
            effect_size=contrasts.hedges_g(*_sides(both, "appeared" if of_turns else "raw", in_first)),
            level_difference=gap["level"],
            appeared_difference=gap["appeared"],
            p_holm=p_value(gap["appeared"].tool if of_turns else raw, groups=groups),
            # A few coded turns of each speaker cannot show how far speakers' rates spread.
            corrected_effect_size=corrected_g(sample, in_first) if sample and not of_turns else None,
            corrected_p_holm=(
                p_value(gap[outcome].best, groups=sample.coded_groups(in_first, ~in_first))
                if sample
                else None
            ),
        )

    if len(names) > MOST_VALUES_PAIRED:
        yield from (compared(rows, codes == n, name, "all others") for n, name in enumerate(names))
    else:
        for second, first in combinations(range(len(names)), 2):
            either = (codes == first) | (codes == second)
            yield compared(rows[either], codes[either] == first, names[first], names[second])


@dataclass(frozen=True)
class Term:
    """The change in the outcome for 1 more of `column` or, in a column of words, for `value` over `against`.

    The other terms are held equal. The p-values are not adjusted.
    """

    column: str
    value: str | None
    against: str | None
    slope: Measured
    p: float | None
    corrected_p: float | None

    @property
    def name(self) -> str:
        return f"{self.column}: {self.value} minus {self.against}" if self.value else f"{self.column}: 1 more"


def regress(
    rows: pd.DataFrame, columns: Sequence[str], outcome: Outcome
) -> tuple[tuple[Term, ...], Floats | None]:
    """The terms, and each row's corrected outcome. The rows have a value in all of the `columns`."""
    names, terms = list[tuple[str, str | None, str | None]](), list["pd.Series[float]"]()
    for column in columns:
        written = rows[f"by {column}"]
        first, *others = sorted(set(written)) or [""]
        if not others or ((is_words := written.map(parse_number).isna().any()) and len(others) > MOST_TERMS):
            raise InputError(
                f"--regress {column} has {written.nunique():,} different values, where the other columns "
                f"have one too. Give a column that varies: of numbers, or of up to {MOST_TERMS + 1} "
                "categories."
            )
        names += [(column, value, first) for value in others] if is_words else [(column, None, None)]
        terms += (
            [(written == value).astype(float) for value in others]
            if is_words
            else [written.map(parse_number)]
        )
    design, sample = np.array(terms, float).reshape(len(terms), len(rows)).T, _sampled(rows, outcome)
    tool = regression.slopes(design, rows[outcome].to_numpy(), _groups(rows))
    corrected = regression.corrected_slopes(design, sample) if sample else [(None, None)] * len(tool)
    fitted = tuple(
        Term(*name, Measured(slope, better), p, better_p)
        for name, (slope, p), (better, better_p) in zip(names, tool, corrected, strict=True)
    )
    return fitted, regression.corrected_outcome(design, sample) if sample and sample.weight.any() else None


@dataclass(frozen=True)
class Third:
    appeared: Measured
    mean_raw: Estimate
    mean_words: Estimate
    words: int

    @classmethod
    def of(cls, rows: pd.DataFrame) -> Self:
        raw, words = (cohort_mean(rows[column], _groups(rows)) for column in ("raw", "words"))
        return cls(Measured.mean(rows, "appeared"), raw, words, int(rows["words"].sum()))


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
    return Sampled._make(rows[f"{outcome} {name}"].to_numpy() for name in Sampled._fields)
