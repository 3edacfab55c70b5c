"""Each coder of one indicator against the others and against themself, and who needs retraining."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median

import numpy as np
import pandas as pd

from calibration.agreement.between import headline_level
from calibration.agreement.coded import CodedIndicator
from calibration.agreement.verdict import PassMarks
from reliability.agreement import CONTINUOUS, NO_ORDER, positions_on
from reliability.arrays import Floats, Integers
from reliability.association import qwk
from reliability.averages import share
from reliability.estimate import Estimate
from reliability.kappa import cohen_kappas
from reliability.per_coder import FEWEST_UNITS, CoderFigures, alpha_without_each, coder_figures, matching_gaps
from reliability.ratings import Ratings
from reliability.resampling import NO_INTERVAL, Design, Interval
from reliability.significance import holm, p_value

#: The pairwise matrix covers this many coders at most: those with the most ratings.
MOST_IN_MATRIX = 20
SIGNIFICANCE = 0.05
UNORDERED = Estimate.undefined(NO_ORDER)
ALONE = Estimate.undefined("this coder shares no unit with another")


@dataclass(frozen=True)
class Repeats:
    """A coder's later codes against their own first code of the same unit."""

    ratings: int
    exact_agreement: Estimate
    qwk: Estimate


@dataclass(frozen=True)
class CoderProfile:
    """`severity` is how far the coder rates above the others' mean on the same units, in codes.

    It is positive towards the rubric's higher levels, on a reversed scale too. `qwk` and `exact_agreement`
    are with one other coder. `qwk_gap` is `qwk` less that of the pairs which the coder is not in.
    `flags` say why the coder needs retraining.
    """

    coder: str
    ratings: int
    shared_units: int
    severity: Estimate
    exact_agreement: float | None
    qwk: Estimate
    qwk_gap: Estimate
    alpha_without: float | None
    repeats: Repeats | None
    flags: tuple[str, ...]


@dataclass(frozen=True)
class CoderPair:
    """Two coders, on the units that both rated."""

    first: str
    second: str
    units: int
    exact_agreement: Estimate
    cohen_kappa: Estimate
    qwk: Estimate


def coder_profiles(
    coded: CodedIndicator, repeats: pd.DataFrame, *, marks: PassMarks, interval: Interval
) -> tuple[CoderProfile, ...]:
    """One for each coder, by name. `repeats` are this indicator's."""
    if coded.anonymous:
        return ()
    codes = coded.codes
    figures = coder_figures(
        codes.with_values(-codes.value) if coded.scale.reversed else codes, interval=interval
    )
    gaps = matching_gaps(codes, interval=interval) if coded.scale.nominal else {}
    if coded.scale.nominal:
        figures = {
            coder: own._replace(severity=UNORDERED, qwk=UNORDERED, qwk_gap=UNORDERED)
            for coder, own in figures.items()
        }
    without, again = alpha_without_each(codes, headline_level(coded)), _repeats(coded, repeats, interval)
    flags = defaultdict(list)
    for coder, flag in [*_flags(figures, again, coded, marks), *_mismatching(figures, gaps, marks)]:
        flags[coder].append(flag)
    counts = np.bincount(codes.coder)

    def profile(coder: int) -> CoderProfile:
        own = figures.get(coder)
        return CoderProfile(
            coder=coded.coder_names[coder],
            ratings=int(counts[coder]),
            shared_units=own.units if own else 0,
            severity=own.severity if own else ALONE,
            exact_agreement=own.exact if own and coded.categories else None,
            qwk=own.qwk if own else ALONE,
            qwk_gap=own.qwk_gap if own else ALONE,
            alpha_without=float(without[coder]) if np.isfinite(without[coder]) else None,
            repeats=again.get(coder),
            flags=tuple(flags[coder]),
        )

    return tuple(map(profile, codes.coders.tolist()))


def coder_pairs(coded: CodedIndicator, *, interval: Interval) -> tuple[CoderPair, ...]:
    """Every two of the busiest coders who share a unit."""
    codes = coded.codes
    rows = codes.rows_by_coder()
    busiest = sorted(sorted(rows, key=lambda coder: -len(rows[coder]))[:MOST_IN_MATRIX])
    pairs = []
    for first, second in () if coded.anonymous else combinations(busiest, 2):
        units, mine, theirs = np.intersect1d(
            codes.unit[rows[first]], codes.unit[rows[second]], assume_unique=True, return_indices=True
        )
        if len(units):
            a, b = codes.value[rows[first][mine]], codes.value[rows[second][theirs]]
            design = _design(codes, units, interval)
            names = coded.coder_names[first], coded.coder_names[second]
            kappa = _cohen_kappa(a, b, coded.categories, design)
            pairs.append(
                CoderPair(*names, len(units), share(a == b, **design), kappa, _qwk(a, b, coded, design))
            )
    return tuple(pairs)


def _design(codes: Ratings, units: Integers, interval: Interval) -> Design:
    method = interval if len(units) >= FEWEST_UNITS else NO_INTERVAL
    return {"groups": codes.groups[units], "weights": codes.weights[units], "interval": method}


def _qwk(a: Floats, b: Floats, coded: CodedIndicator, design: Design) -> Estimate:
    return UNORDERED if coded.scale.nominal else qwk(a, b, **design)


def _cohen_kappa(a: Floats, b: Floats, categories: Sequence[int] | None, design: Design) -> Estimate:
    if categories is None:
        return Estimate.undefined(CONTINUOUS)
    both = Ratings.from_table(np.column_stack([a, b]), groups=design["groups"], weights=design["weights"])
    return cohen_kappas(positions_on(both, categories), interval=design["interval"])["cohen_kappa"]


def _repeats(coded: CodedIndicator, repeats: pd.DataFrame, interval: Interval) -> dict[int, Repeats]:
    codes, by_coder = coded.codes, {}
    first = pd.DataFrame({"unit": coded.rows[codes.unit], "coder": codes.coder, "at": range(len(codes.unit))})
    both = repeats.assign(coder=repeats["coder"].cat.codes).merge(first)
    for coder in np.unique(both["coder"]).tolist():
        own = both[both["coder"] == coder]
        before, after = codes.value[own["at"]], own["code"].to_numpy()
        design = _design(codes, codes.unit[own["at"]], interval)
        by_coder[coder] = Repeats(
            len(after), share(before == after, **design), _qwk(before, after, coded, design)
        )
    return by_coder


def _flags(
    figures: Mapping[int, CoderFigures],
    repeats: Mapping[int, Repeats],
    coded: CodedIndicator,
    marks: PassMarks,
) -> list[tuple[int, str]]:
    """A difference must exceed the tool's mark for it, and be beyond chance after Holm's correction."""
    tested = {coder: own for coder, own in figures.items() if own.severity.ci}
    # Of two coders who differ, nothing says which is the odd one.
    flags = [*_severe(tested, coded, marks), *_discordant(tested, marks)] if len(figures) > 2 else []
    return flags + [
        (coder, f"does not repeat their own codes: QWK with themself is {own.qwk}")
        for coder, own in repeats.items()
        if own.qwk.ci and own.qwk.ci[1] < marks.min_alpha and (own.exact_agreement.estimate or 0) < 1
    ]


def _severe(
    tested: Mapping[int, CoderFigures], coded: CodedIndicator, marks: PassMarks
) -> Iterator[tuple[int, str]]:
    # One severe coder makes each of the others look lenient, so the median coder is the yardstick.
    severities = [own.severity.estimate or 0.0 for own in tested.values()]
    typical = median(severities) if len(severities) > 2 else 0.0
    # Only what stands out both from the median and from zero is the coder's own.
    excess = [
        Estimate(median([0.0, s, s - typical]), se=f.severity.se)
        for s, f in zip(severities, tested.values(), strict=True)
    ]
    for coder in _beyond_chance(tested, excess, marks.max_smd * float(coded.codes.value.std())):
        severity = tested[coder].severity
        higher = (severity.estimate or 0.0) > 0
        direction, end = ("higher", coded.scale.high) if higher else ("lower", coded.scale.low)
        if coded.scale.reversed:
            direction = f"nearer to {end:g}"
        yield coder, f"rates {direction} than the others do, by {severity.scaled(1 if higher else -1)}"


def _discordant(tested: Mapping[int, CoderFigures], marks: PassMarks) -> Iterator[tuple[int, str]]:
    gaps = [own.qwk_gap for own in tested.values()]
    for coder in _beyond_chance(tested, gaps, marks.max_degradation):
        if ((gap := tested[coder].qwk_gap).estimate or 0.0) < 0:
            yield (
                coder,
                f"agrees with the others less than they do with each other, by {gap.scaled(-1)} in QWK",
            )


def _mismatching(
    figures: Mapping[int, CoderFigures], gaps: Mapping[int, Estimate], marks: PassMarks
) -> Iterator[tuple[int, str]]:
    tested = {coder: figures[coder] for coder, gap in gaps.items() if gap.ci}
    for coder in _beyond_chance(tested, [gaps[coder] for coder in tested], marks.max_degradation):
        if (gaps[coder].estimate or 0.0) < 0:
            yield (
                coder,
                f"picks another's category less often than the others do, by {gaps[coder].scaled(-1)}",
            )


def _beyond_chance(tested: Mapping[int, CoderFigures], values: Sequence[Estimate], least: float) -> list[int]:
    # A coder who differs by the same amount on every unit has no standard error, and leaves no doubt.
    p_values = [
        0.0 if value.estimate and value.se == 0 else p_value(value, groups=own.groups)
        for value, own in zip(values, tested.values(), strict=True)
    ]
    return [
        coder
        for coder, value, p in zip(tested, values, holm(p_values), strict=True)
        if p is not None and p < SIGNIFICANCE and abs(value.estimate or 0.0) >= least
    ]
