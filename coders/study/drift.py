"""How each coder's codes move, batch by batch, against the gold and against the other coders."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from coders.reference.addresses import address_stand_ins
from coders.study.codebook import Codebook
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
Kind = Literal["bias", "change", "exact_change"]
#: A flag needs this many levels of difference, enough groups, and a small adjusted p-value.
SMALLEST_FLAGGED = 0.25
#: The same for a share: of codes that are yes, or that equal the other code.
SMALLEST_FLAGGED_SHARE = 0.05
_UNORDERED = "categories have no order"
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
    """`indicator` is None for all together. `change` is the fitted line's rise from first batch to last.

    `exact_change` is the same for the share of equal codes, which is all that categories can show.
    """

    coder: str
    against: Against
    indicator: str | None
    codes: int
    groups: int
    bias: Estimate
    exact: Estimate
    change: Estimate
    exact_change: Estimate
    batches: tuple[Point, ...]


@dataclass(frozen=True)
class Flag:
    coder: str
    against: Against
    indicator: str | None
    kind: Kind
    size: Estimate
    message: str


@dataclass(frozen=True)
class Drift(Result):
    codebooks: tuple[str, ...]
    series: tuple[Series, ...]
    flags: tuple[Flag, ...]
    warnings: tuple[str, ...]
    smallest_flagged: float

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
    flags = _without_echoes(study, codes, _all_flags(study, series))
    codebooks = tuple(dict.fromkeys(item.codebook for item in study.items if item.role != "training"))
    least = SMALLEST_FLAGGED if "levels" in study.codebook.kinds.values() else SMALLEST_FLAGGED_SHARE
    return Drift(codebooks, tuple(series), tuple(flags), tuple(_warnings(study, series, codebooks)), least)


def _gaps(study: Study, codes: pd.DataFrame, distrusted: Set[str]) -> pd.DataFrame:
    """Each code's mean `gap` from those that it is compared with, and the share that it equals.

    Categories have no gap.
    """
    codes = codes.assign(against=codes["role"].map(_AGAINST)).dropna(subset=["code", "against"])
    firsts = codes[(codes["role"] == "sample") & ~codes["coder"].isin(distrusted)]
    gold = pd.DataFrame(list(study.gold_codes.values()), dtype=object)
    others = pd.concat([firsts, gold])[[*CASE, "coder", "code"]]
    pairs = codes.dropna(subset="batch").merge(others, on=CASE, suffixes=("", "_other"))
    # A repeat is compared with the coder's own first code, and any other code with someone else's.
    pairs = pairs[(pairs["coder"] == pairs["coder_other"]) == (pairs["against"] == "self")]
    ordered = pairs[pairs["indicator"].map(study.codebook.kinds) != "nominal"]
    gap, exact = (ordered["code"] - ordered["code_other"]).astype(float), pairs["code"] == pairs["code_other"]
    by_code = pairs.assign(gap=gap, exact=exact.astype(float)).groupby(
        ["coder", "against", *CASE, "batch", "group_id"]
    )
    return by_code[["gap", "exact"]].mean().reset_index()


def _all_series(study: Study, codes: pd.DataFrame, distrusted: Set[str]) -> Iterator[Series]:
    names = study.codebook.indicators
    for (coder, against), own in _gaps(study, codes, distrusted).groupby(["coder", "against"]):
        yield _series(coder, against, None, own)
        for name in names if len(names) > 1 else ():
            if len(chosen := own[own["indicator"] == name]):
                yield _series(coder, against, name, chosen)


def _series(coder: Any, against: Any, indicator: str | None, gaps: pd.DataFrame) -> Series:
    batches = (own for _, own in gaps.groupby("batch"))
    points = tuple(Point(own["batch"].tolist()[0], len(own), *_bias_and_exact(own)) for own in batches)
    changes = _change(gaps.dropna(subset="gap"), "gap"), _change(gaps, "exact")
    bias, exact = _bias_and_exact(gaps)
    groups = gaps["group_id"].nunique()
    return Series(coder, against, indicator, len(gaps), groups, bias, exact, *changes, points)


def _change(gaps: pd.DataFrame, figure: str) -> Estimate:
    if gaps["batch"].nunique() < 2:
        return Estimate.undefined("there is only one batch" if len(gaps) else _UNORDERED)
    batch, group, size = (np.array(gaps[column].tolist()) for column in ("batch", "group_id", figure))
    time = (batch - batch.min()) / np.ptp(batch)
    sums = resample_sums([np.ones(len(time)), time, size, time * time, time * size], groups=group)
    return sums.estimate(
        # Rounded, so that a replicate left with one batch is undefined, and not a ratio of two roundings.
        lambda s: divide(s[0] * s[4] - s[1] * s[2], np.round(s[0] * s[3] - s[1] ** 2, 6)),
        reason="too few groups lie outside one batch",
    )


def _bias_and_exact(gaps: pd.DataFrame) -> tuple[Estimate, Estimate]:
    exact, ordered = share(gaps["exact"].to_numpy(), groups=gaps["group_id"].to_numpy(str)), gaps.dropna()
    if ordered.empty:
        return Estimate.undefined(_UNORDERED), exact
    return mean(ordered["gap"].to_numpy(), groups=ordered["group_id"].to_numpy(str)), exact


def _all_flags(study: Study, series: Iterable[Series]) -> list[Flag]:
    by_coder = grouped(series, lambda one: one.coder).values()
    return [flag for own in by_coder for flag in _flags(own, study.codebook)]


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
        (flag.coder, flag.against, flag.kind) for flag in _all_flags(study, _all_series(study, codes, moved))
    }
    return [f for f in flags if f.coder in moved or (f.coder, f.against, f.kind) in standing]


def _flags(series: Sequence[Series], codebook: Codebook) -> Iterator[Flag]:
    """One coder's. Holm's correction covers all their tests, so a steady coder is seldom flagged."""
    kinds: tuple[Kind, ...] = ("change", "bias")
    tests = [
        (one, kind)
        for one in series
        for kind in (kinds if one.bias.estimate is not None else ("exact_change",))
        if one.groups >= FEWEST_GROUPS
    ]
    adjusted = holm([_p_value(getattr(one, kind), one.groups) for one, kind in tests])
    overall: set[tuple[str, str, bool]] = set()
    for (one, kind), p in zip(tests, adjusted, strict=True):
        size, names = getattr(one, kind), [one.indicator] if one.indicator else codebook.indicators
        is_share = all(name in codebook.scales for name in names)
        least = SMALLEST_FLAGGED_SHARE if is_share else SMALLEST_FLAGGED
        if (
            p is None
            or p >= SIGNIFICANCE
            or (-size.estimate if kind == "exact_change" else abs(size.estimate)) < least
        ):
            continue
        # What all indicators do together need not be said again of each.
        if (finding := (one.against, kind, size.estimate > 0)) not in overall:
            overall.update([finding] if one.indicator is None else [])
            message = _message(one, kind, size.estimate, is_share=is_share)
            yield Flag(one.coder, one.against, one.indicator, kind, size, message)


def _p_value(value: Estimate, groups: int) -> float | None:
    if value.estimate and value.se == 0:
        return 0.0
    return p_value(value, groups=groups)


def _message(series: Series, kind: str, size: float, *, is_share: bool) -> str:
    codes = f"{series.coder}'s codes" + (f" of {series.indicator}" if series.indicator else "")
    amount = f"{100 * abs(size):.0f} percentage points" if is_share else f"{abs(size):.2f} levels"
    other, span = (
        COMPARED_WITH[series.against],
        f"from batch {series.batches[0].batch} to {series.batches[-1].batch}",
    )
    if kind == "exact_change":
        return f"{codes} came to equal {other} less often, by {amount}, {span}."
    if kind == "bias":
        return f"{codes} lie {amount} {'above' if size > 0 else 'below'} {other}."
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
