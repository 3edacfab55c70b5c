"""Checks that need all the codes at once: the scale, stray fractions, duplicates.

Each takes the table of codes as read, which also has `unit_id`, `file`, `adjudicated` and `declared_repeat`.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from coders.reference.log import Log
from coders.reference.names import NO_PERSON_WORDS, RESOLVED_WORDS, SUMMARY_WORDS, squashed
from coders.reference.options import Settings
from coders.reference.scale import Scale
from instrument.names import skeleton
from instrument.prose import Caution, listed

USUAL_MISSING_CODES = frozenset({-999, -99, -9, -1, 9, 77, 88, 98, 99, 999, 9999})
MOST_CODES_NAMED = 8
#: With this many codes, a level that nobody used is worth a warning.
ENOUGH_TO_EXPECT_EVERY_LEVEL = 30


def without(codes: pd.DataFrame, dropped: "pd.Series[bool]", reason: str, log: Log) -> pd.DataFrame:
    for place in codes["place"][dropped]:
        log.exclude(reason, place)
    return codes[~dropped] if dropped.any() else codes


def _by_coders_called(codes: pd.DataFrame, words: Collection[str]) -> "pd.Series[bool]":
    return codes["coder"].isin([name for name in codes["coder"].cat.categories if squashed(name) in words])


def set_summaries_apart(codes: pd.DataFrame, log: Log) -> pd.DataFrame:
    """A "coder" called mean or consensus is made from the real coders' codes, and would flatter them."""
    summary, resolved = _by_coders_called(codes, SUMMARY_WORDS), _by_coders_called(codes, RESOLVED_WORDS)
    independent = ~(summary | resolved | codes["adjudicated"])
    resolved &= independent.groupby(codes["indicator"]).transform("any")
    if resolved.any():
        coders = sorted(set(codes["coder"][resolved]))
        log.notes.append(f"The codes of {listed(coders)} were read as adjudicated, not as a coder's own.")
    summary &= independent.groupby([codes["indicator"], codes["unit"]]).transform("any")
    codes = codes.assign(adjudicated=codes["adjudicated"] | resolved)
    return without(codes, summary, "it summarises other coders' codes", log)


def warn_of_unlikely_coders(coders: Sequence[str], log: Log) -> None:
    unlikely = [c for c in coders if re.split(r"[\W\d_]", c.casefold())[0] in NO_PERSON_WORDS]
    if unlikely and len(coders) > 1:
        log.warnings.append(
            Caution(
                "unlikely_coder",
                "Counted as an independent coder: {names}. If that is an answer key or a "
                "program, remove its codes, or the coders' agreement will be wrong.",
                names=sorted(unlikely),
            )
        )


def check_scale(codes: pd.DataFrame, scale: Scale, log: Log) -> None:
    codes = codes.dropna(subset="code")
    stand_ins = _stand_ins(set(codes["code"].unique().tolist()), scale)
    for code in sorted(stand_ins):
        remedy = f"If it stands for no code, give --missing={code:g}. Otherwise correct it."
        _report(codes[codes["code"] == code], f"is off the scale {scale}. {remedy}", log)
    real = codes[~codes["code"].isin(stand_ins)]
    if len(off := real[~real["code"].between(scale.smallest, scale.largest)]):
        _report(off, f"is off the scale {scale}. {_remedy(real, off, scale)}", log)
    lowest_unused = len(real) >= ENOUGH_TO_EXPECT_EVERY_LEVEL and real["code"].min() >= 1
    if lowest_unused and not (scale.declared or stand_ins or len(off)):
        log.warnings.append(
            Caution(
                "lowest_unused",
                "No code is 0, the lowest level. If the coders' scale began at 1, as a survey's does by "
                f"default, give --scale 1..{scale.levels}.",
            )
        )


def warn_of_gaps(codes: pd.DataFrame, scale: Scale, log: Log) -> None:
    """A survey numbers a deleted option too, so that three options can arrive as 1, 2 and 4."""
    for name, given in codes.groupby("indicator")["code"]:
        used, counts = np.unique(given.dropna(), return_counts=True)
        if counts.sum() < ENOUGH_TO_EXPECT_EVERY_LEVEL or len(used) < 3 or (used % 1).any():
            continue
        common = counts >= 5
        steps = np.diff(used)
        for code in used[:-1][(steps > 1) & (steps.min() == 1) & common[:-1] & common[1:]].tolist():
            log.warnings.append(
                Caution(
                    "code_skipped",
                    f"No code is {code + 1:g} for {name}, though the codes on both sides are common. If a "
                    f"survey's recodes skip it, renumber them: {scale} is read as equal steps.",
                )
            )


def _report(faulty: pd.DataFrame, problem: str, log: Log) -> None:
    """One message for each faulty code or, where they are many, one for all."""
    many = faulty["code"].nunique() > MOST_CODES_NAMED
    for code, place in zip(faulty["code"], faulty["place"], strict=True):
        log.fault(
            f"{place} ({code:g})" if many else place, f"{'the code' if many else format(code, 'g')} {problem}"
        )


def _stand_ins(seen: set[float], scale: Scale) -> list[float]:
    """Codes such as 99, which lie off the scale and apart from all others."""
    return [
        code
        for code in seen & USUAL_MISSING_CODES
        if not scale.smallest <= code <= scale.largest and (code - 1 not in seen or code > 10)
    ]


def _remedy(real: pd.DataFrame, off: pd.DataFrame, scale: Scale) -> str:
    low, high = np.floor(real["code"].min()), np.ceil(real["code"].max())
    shifted = f"{scale.smallest + 1:g}..{scale.largest + 1:g}"
    if high == scale.largest + 1 and low > scale.smallest:
        return f"No code is {scale.smallest:g}, so the scale looks shifted. If so, give --scale {shifted}."
    theirs = real["code"][real["coder"].isin(off["coder"])]
    if high == scale.largest + 1 and theirs.min() > scale.smallest and len(off) > 1:
        coders = listed(sorted(set(off["coder"])))
        return (
            f"There is no {scale.smallest:g} from {coders}, who may have coded {shifted} while others did "
            "not. Correct those codes: --scale holds for all coders alike."
        )
    return (
        f"Correct it, or declare the coders' range, as in --scale={low:g}..{high:g}, or declare a missing "
        "code with --missing."
    )


def continuous_indicators(codes: pd.DataFrame, settings: Settings, log: Log) -> list[str]:
    """Indicators that may hold fractions. Any other fraction is a problem."""
    continuous, counts = [], codes["indicator"].value_counts()
    for name, odd in codes[codes["code"] % 1 > 0].groupby("indicator"):
        pooled = _by_coders_called(odd, SUMMARY_WORDS | {"pooled"}).all()
        plain = pooled or _plainly_continuous(odd["code"], counts[str(name)])
        if settings.continuous or (settings.scale.declared and plain):
            continuous.append(str(name))
        else:
            remedy = "If the codes are means, give" if plain else "Correct it, or give"
            _report(odd, f"is a fraction, but the codes are whole levels. {remedy} --continuous.", log)
    if continuous:
        log.notes.append(f"Codes hold fractions, and were read as continuous: {listed(continuous)}.")
    return continuous


def _plainly_continuous(fractions: "pd.Series[float]", count: int) -> bool:
    share = len(fractions) / count
    many = len(fractions) >= 3 and share >= 0.25
    return share > 0.5 or many or (fractions.nunique() >= 5 and share >= 0.05)


def without_duplicates(codes: pd.DataFrame, absent_columns: Mapping[str, str], log: Log) -> pd.DataFrame:
    """A rating that another file or sheet repeats exactly is a copy. Any other duplicate is a problem."""
    key = ["indicator", "unit", "whose", "declared_repeat", "occasion"]
    whose = codes["coder"].cat.codes.mask(codes["adjudicated"], -1)
    codes = codes.assign(whose=whose).sort_values([*key, "code", "file"], ignore_index=True)
    again = codes.duplicated(key) & ~codes["declared_repeat"]
    same_file = codes["file"] == codes["file"].shift()
    copies = again & codes.duplicated([*key, "code"]) & ~same_file
    duplicates = np.flatnonzero(again & ~copies)
    for file, repeated in (again & same_file).groupby(codes["file"]):
        if file in absent_columns and repeated.mean() > 0.25:
            log.problems.append(absent_columns[str(file)])
            duplicates = duplicates[:MOST_CODES_NAMED]
    pairs = zip(codes.iloc[duplicates - 1].itertuples(), codes.iloc[duplicates].itertuples(), strict=True)
    log.problems += [_duplicate(*pair) for pair in pairs]
    if copies.any():
        log.warnings.append(
            f"{copies.sum():,} codes stand in more than one file or sheet, and were counted once."
        )
    return without(codes.drop(columns="whose"), copies, "another file holds the same code", log)


def _duplicate(earlier: Any, row: Any) -> str:
    first, second = ("cannot rate" if np.isnan(code) else f"{code:g}" for code in (earlier.code, row.code))
    codes = (
        f"a duplicate, {first} both times"
        if first == second
        else f"a conflicting duplicate, {first} and {second}"
    )
    return (
        f"{earlier.place} and {row.place}: {row.coder} has two codes of {row.indicator} for {row.unit_id} "
        f"({codes}). Keep one. If both are meant, number them in a column `occasion`; if they are two "
        "coders', name the coders."
    )


def check_twins(codes: pd.DataFrame, by_title: Collection[str], log: Log) -> None:
    """Two coders who never differ are more likely one file that was saved twice."""
    own = codes[~codes["adjudicated"]]
    table = np.column_stack([own["indicator"].cat.codes, own["unit"], own["code"]])
    seen: dict[bytes, str] = {}
    for name, rows in own.groupby("coder").indices.items():
        coder, given = str(name), table[rows]
        twin = seen.setdefault(given.tobytes(), coder)
        if twin != coder and len(given) >= ENOUGH_TO_EXPECT_EVERY_LEVEL and len(np.unique(given[:, 2])) > 2:
            message = Caution(
                "twins",
                f"Two coders gave the same {len(given):,} codes: {{names}}. If one is a copy of the other, "
                "remove it: it would inflate their agreement.",
                names=[twin, coder],
            )
            if twin in by_title or coder in by_title:
                log.problems.append(f'{message} If they are two coders, name them in a column "coder".')
            else:
                log.warnings.append(message)


def warn_of_lookalikes(codes: pd.DataFrame, log: Log) -> None:
    """`Jose` from one coder and `José` from the others are two units, and that coder's codes go unused."""
    coders = codes.groupby("unit_id")["coder"].nunique()
    if codes["coder"].nunique() < 2 or coders.min() > 1:
        return
    alike = defaultdict(list)
    for unit_id in coders.index:
        alike[skeleton(unit_id)].append(unit_id)
    pairs = sorted(
        " and ".join(sorted(f'"{unit_id}"' for unit_id in ids))
        for ids in alike.values()
        if len(ids) > 1 and coders[ids].min() == 1
    )
    if pairs:
        log.warnings.append(
            f"These were read as different units. If a pair is one unit, spell it alike: {listed(pairs)}."
        )
