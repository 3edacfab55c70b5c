"""How each coder's codes move, batch by batch, against the gold and against the other coders."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from coders.reference.addresses import address_stand_ins
from coders.study.gold import gold_warnings
from coders.study.store import Study
from instrument.files.errors import InputError
from instrument.results import Frame, Result, frame
from reliability.arrays import divide
from reliability.averages import mean, share
from reliability.estimate import Estimate
from reliability.resampling import FEWEST_GROUPS, resample_sums
from reliability.significance import holm, p_value

Against = Literal["gold", "others", "self"]
#: A flag needs this many levels of difference, enough groups, and a small adjusted p-value.
SMALLEST_FLAGGED = 0.25
#: Stricter than usual, since t is too bold in its far tails on a few groups of whole codes.
SIGNIFICANCE = 0.01
COMPARED_WITH = {"gold": "the gold", "others": "the other coders", "self": "their own first codes"}


@dataclass(frozen=True)
class Point:
    """`bias` is the mean of the coder's code less the other, in levels."""

    batch: int
    codes: int
    bias: Estimate
    exact: Estimate


@dataclass(frozen=True)
class Series:
    """`indicator` is None for all together. `change` is the fitted line's rise from first batch to last."""

    coder: str
    against: Against
    indicator: str | None
    codes: int
    groups: int
    bias: Estimate
    exact: Estimate
    change: Estimate
    batches: tuple[Point, ...]


@dataclass(frozen=True)
class Flag:
    coder: str
    against: Against
    indicator: str | None
    kind: Literal["bias", "change"]
    size: Estimate
    message: str


@dataclass(frozen=True)
class Drift(Result):
    codebooks: tuple[str, ...]
    series: tuple[Series, ...]
    flags: tuple[Flag, ...]
    warnings: tuple[str, ...]

    def to_frame(self) -> Frame:
        return frame(
            (
                s.coder,
                s.against,
                s.indicator,
                p.batch,
                p.codes,
                p.bias.estimate,
                *(p.bias.ci or (None, None)),
                p.exact.estimate,
            )
            for s in self.series
            for p in s.batches
        ).set_axis(
            ["coder", "against", "indicator", "batch", "codes", "bias", "low", "high", "exact"], axis=1
        )


class _Gap(NamedTuple):
    indicator: str
    batch: int
    group: str
    size: float
    exact: float


def drift(study: Study) -> Drift:
    study = _without_addresses(study)
    series = _all_series(study, set())
    if not series:
        raise InputError(
            "There is nothing to chart yet. Drift needs codes from a batch, with hidden gold or another "
            "coder's codes of the same units to compare them with. Import more with: "
            + study.command("import", "RETURNED_FILE")
        )
    flags = _without_echoes(study, _all_flags(series))
    codebooks = tuple(dict.fromkeys(item.codebook for item in study.items if item.role != "training"))
    return Drift(codebooks, tuple(series), tuple(flags), tuple(_warnings(study, series, codebooks)))


def _without_addresses(study: Study) -> Study:
    names = address_stand_ins(code.coder for code in study.history)
    return replace(
        study,
        items=tuple(replace(item, coder=names.get(item.coder, item.coder)) for item in study.items),
        history=tuple(replace(code, coder=names.get(code.coder, code.coder)) for code in study.history),
    )


def _all_series(study: Study, distrusted: Set[str]) -> list[Series]:
    names = study.codebook.indicators
    return [
        _series(coder, against, indicator, chosen)
        for (coder, against), own in sorted(_gaps(study, distrusted).items())
        for indicator in ((None, *names) if len(names) > 1 else (None,))
        if (chosen := [gap for gap in own if indicator in (None, gap.indicator)])
    ]


def _all_flags(series: Sequence[Series]) -> list[Flag]:
    return [flag for _, own in groupby(series, key=attrgetter("coder")) for flag in _flags(list(own))]


def _without_echoes(study: Study, flags: list[Flag]) -> list[Flag]:
    """When one coder drifts up, their partners seem to drift down. Such a flag must survive without them.

    The gold says who has moved. Without it, among three or more coders, it is the one who differs most.
    """
    among_coders = [flag for flag in flags if flag.against == "others"]
    moved = {flag.coder for flag in flags if flag.against == "gold"}
    if (
        among_coders
        and not moved
        and len({slot.coder for slot in study.codes if slot.unit_id in study.sampled_units}) > 2
    ):
        moved = {max(among_coders, key=lambda flag: abs(flag.size.estimate or 0)).coder}
    if not (moved and among_coders):
        return flags
    standing = {(flag.coder, flag.against, flag.kind) for flag in _all_flags(_all_series(study, moved))}
    return [
        flag for flag in flags if flag.coder in moved or (flag.coder, flag.against, flag.kind) in standing
    ]


def _gaps(study: Study, distrusted: Set[str]) -> dict[tuple[str, Against], list[_Gap]]:
    training = {(item.coder, item.unit_id) for item in study.items if item.role == "training"}
    firsts: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for slot, code in sorted(study.codes.items()):
        if slot.occasion == 1 and code.code is not None and slot.coder not in distrusted:
            firsts[slot.unit_id, slot.indicator][slot.coder] = code.code
    gaps = defaultdict(list)
    for slot, code in sorted(study.codes.items()):
        if code.code is None or code.batch is None or (slot.coder, slot.unit_id) in training:
            continue
        key = slot.unit_id, slot.indicator
        against: Against
        if slot.occasion > 1:
            against, others = "self", [first for coder, first in firsts[key].items() if coder == slot.coder]
        elif slot.unit_id in study.sampled_units:
            against, others = "others", [first for coder, first in firsts[key].items() if coder != slot.coder]
        else:
            against, others = "gold", [study.gold_codes[key].code] if key in study.gold_codes else []
        if others:
            group, exact = study.units[slot.unit_id].group_id, others.count(code.code) / len(others)
            gaps[slot.coder, against].append(
                _Gap(slot.indicator, code.batch, group, code.code - fmean(others), exact)
            )
    return gaps


def _series(coder: str, against: Against, indicator: str | None, gaps: Sequence[_Gap]) -> Series:
    _, batch, group, size, exact = (np.array(column) for column in zip(*gaps, strict=True))
    points = tuple(
        Point(
            number, int(own.sum()), mean(size[own], groups=group[own]), share(exact[own], groups=group[own])
        )
        for number in np.unique(batch).tolist()
        for own in [batch == number]
    )
    if len(points) > 1:
        time = (batch - batch.min()) / np.ptp(batch)
        sums = resample_sums([np.ones(len(time)), time, size, time * time, time * size], groups=group)
        change = sums.estimate(
            # Rounded, so that a replicate left with one batch is undefined, and not a ratio of two roundings.
            lambda s: divide(s[0] * s[4] - s[1] * s[2], np.round(s[0] * s[3] - s[1] ** 2, 6)),
            reason="too few groups lie outside one batch",
        )
    else:
        change = Estimate.undefined("there is only one batch")
    bias, agreeing = mean(size, groups=group), share(exact, groups=group)
    return Series(coder, against, indicator, len(gaps), len(set(group)), bias, agreeing, change, points)


def _flags(series: Sequence[Series]) -> Iterator[Flag]:
    """One coder's. Holm's correction covers all their tests, so a steady coder is seldom flagged."""
    kinds: tuple[Literal["bias", "change"], ...] = ("change", "bias")
    tests = [(one, kind) for one in series if one.groups >= FEWEST_GROUPS for kind in kinds]
    adjusted = holm([_p_value(getattr(one, kind), one.groups) for one, kind in tests])
    overall: set[tuple[str, str, bool]] = set()
    for (one, kind), p in zip(tests, adjusted, strict=True):
        size = getattr(one, kind)
        if p is None or p >= SIGNIFICANCE or abs(size.estimate) < SMALLEST_FLAGGED:
            continue
        # What all indicators do together need not be said again of each.
        if (finding := (one.against, kind, size.estimate > 0)) not in overall:
            overall.update([finding] if one.indicator is None else [])
            message = _message(one, kind, size.estimate)
            yield Flag(one.coder, one.against, one.indicator, kind, size, message)


def _p_value(value: Estimate, groups: int) -> float | None:
    if value.estimate and value.se == 0:
        return 0.0
    return p_value(value, groups=groups)


def _message(series: Series, kind: str, size: float) -> str:
    codes = f"{series.coder}'s codes" + (f" of {series.indicator}" if series.indicator else "")
    amount, other = f"{abs(size):.2f} levels", COMPARED_WITH[series.against]
    if kind == "bias":
        return f"{codes} lie {amount} {'above' if size > 0 else 'below'} {other}."
    span = f"from batch {series.batches[0].batch} to {series.batches[-1].batch}"
    return f"{codes} {'rose' if size > 0 else 'fell'} by {amount} against {other}, {span}."


def _warnings(study: Study, series: Sequence[Series], codebooks: Sequence[str]) -> Iterator[str]:
    if all(one.against != "gold" for one in series):
        yield "Without hidden gold, drift that all coders share cannot be seen."
    else:
        yield from gold_warnings(study, training=False)
        if all(one.groups < FEWEST_GROUPS for one in series if one.against == "gold"):
            yield (
                f"The hidden gold spans under {FEWEST_GROUPS} groups, too few to test, so drift that all "
                "coders share would not be flagged."
            )
    if all(len(one.batches) == 1 for one in series):
        yield "Only one batch can be compared so far, so no change can be measured."
    tested = {one.coder for one in series if one.groups >= FEWEST_GROUPS}
    if untested := sorted({one.coder for one in series} - tested):
        yield f"Too few codes to test for drift (under {FEWEST_GROUPS} groups): {', '.join(untested)}."
    if len(codebooks) > 1:
        yield "The codebook changed between batches, which may itself have moved the codes."
