"""How each coder's codes move, batch by batch, against the gold and against the other coders."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from coders.reference.addresses import address_stand_ins
from coders.study.gold import gold_warnings
from coders.study.model import grouped
from coders.study.store import CASE, Study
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
#: What a code is compared with, by its role. Training is left out.
_AGAINST = {"gold": "gold", "sample": "others", "repeat": "self"}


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
        rows = (
            (s.coder, s.against, s.indicator, p.batch, p.codes, p.bias.estimate, *ci, p.exact.estimate)
            for s in self.series
            for p in s.batches
            for ci in [p.bias.ci or (None, None)]
        )
        return frame(
            rows, ["coder", "against", "indicator", "batch", "codes", "bias", "low", "high", "exact"]
        )


def drift(study: Study) -> Drift:
    names = address_stand_ins(answer.coder for answer in study.history)
    codes = study.codes.assign(coder=study.codes["coder"].map(lambda coder: names.get(coder, coder)))
    series = list(_all_series(study, codes, set()))
    if not series:
        raise InputError(
            "There is nothing to chart yet. Drift needs codes from a batch, with hidden gold or another "
            "coder's codes of the same units to compare them with. Import more with: "
            + study.command("import", "RETURNED_FILE")
        )
    flags = _without_echoes(study, codes, _all_flags(series))
    codebooks = tuple(dict.fromkeys(item.codebook for item in study.items if item.role != "training"))
    return Drift(codebooks, tuple(series), tuple(flags), tuple(_warnings(study, series, codebooks)))


def _gaps(study: Study, codes: pd.DataFrame, distrusted: Set[str]) -> pd.DataFrame:
    """Each code's mean `gap` from those that it is compared with, and the share that it equals."""
    codes = codes.assign(against=codes["role"].map(_AGAINST)).dropna(subset=["code", "against"])
    firsts = codes[(codes["role"] == "sample") & ~codes["coder"].isin(distrusted)]
    gold = pd.DataFrame(list(study.gold_codes.values()), dtype=object)
    others = pd.concat([firsts, gold])[[*CASE, "coder", "code"]]
    pairs = codes.dropna(subset="batch").merge(others, on=CASE, suffixes=("", "_other"))
    # A repeat is compared with the coder's own first code, and any other code with someone else's.
    pairs = pairs[(pairs["coder"] == pairs["coder_other"]) == (pairs["against"] == "self")]
    gap = (pairs["code"] - pairs["code_other"]).astype(float)
    by_code = pairs.assign(gap=gap, exact=gap == 0).groupby(["coder", "against", *CASE, "batch", "group_id"])
    return by_code[["gap", "exact"]].mean().reset_index()


def _all_series(study: Study, codes: pd.DataFrame, distrusted: Set[str]) -> Iterator[Series]:
    names = study.codebook.indicators
    for (coder, against), own in _gaps(study, codes, distrusted).groupby(["coder", "against"]):
        yield _series(coder, against, None, own)
        for name in names if len(names) > 1 else ():
            if len(chosen := own[own["indicator"] == name]):
                yield _series(coder, against, name, chosen)


def _series(coder: Any, against: Any, indicator: str | None, gaps: pd.DataFrame) -> Series:
    batch, group, size = (np.array(gaps[column].tolist()) for column in ("batch", "group_id", "gap"))
    batches = (own for _, own in gaps.groupby("batch"))
    points = tuple(Point(own["batch"].tolist()[0], len(own), *_bias_and_exact(own)) for own in batches)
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
    bias, exact = _bias_and_exact(gaps)
    return Series(coder, against, indicator, len(gaps), len(set(group)), bias, exact, change, points)


def _bias_and_exact(gaps: pd.DataFrame) -> tuple[Estimate, Estimate]:
    groups = gaps["group_id"].to_numpy(str)
    return mean(gaps["gap"].to_numpy(), groups=groups), share(gaps["exact"].to_numpy(), groups=groups)


def _all_flags(series: Iterable[Series]) -> list[Flag]:
    return [flag for own in grouped(series, lambda one: one.coder).values() for flag in _flags(own)]


def _without_echoes(study: Study, codes: pd.DataFrame, flags: list[Flag]) -> list[Flag]:
    """When one coder drifts up, their partners seem to drift down. Such a flag must survive without them.

    The gold says who has moved. Without it, among three or more coders, it is the one who differs most.
    """
    among_coders = [flag for flag in flags if flag.against == "others"]
    moved = {flag.coder for flag in flags if flag.against == "gold"}
    if among_coders and not moved and codes["coder"][codes["role"] == "sample"].nunique() > 2:
        moved = {max(among_coders, key=lambda flag: abs(flag.size.estimate or 0)).coder}
    if not (moved and among_coders):
        return flags
    standing = {
        (flag.coder, flag.against, flag.kind) for flag in _all_flags(_all_series(study, codes, moved))
    }
    return [f for f in flags if f.coder in moved or (f.coder, f.against, f.kind) in standing]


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
