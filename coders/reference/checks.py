"""Checks that need all the codes at once: the scale, stray fractions, duplicates."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from coders.reference.log import Log
from coders.reference.names import names_bookkeeping
from coders.reference.options import Settings
from coders.reference.scale import Scale
from instrument.names import skeleton
from instrument.prose import Caution, listed

USUAL_MISSING_CODES = frozenset({-999, -99, -9, -1, 9, 77, 88, 98, 99, 999, 9999})
MOST_CODES_NAMED = 8
#: With this many codes, a level that nobody used is worth a warning.
ENOUGH_TO_EXPECT_EVERY_LEVEL = 30


def check_scales(codes: pd.DataFrame, scales: Mapping[str, Scale], settings: Settings, log: Log) -> list[str]:
    """Returns the indicators whose codes are continuous."""
    codes, continuous = codes.dropna(subset="code"), []
    for scale in (scale for scale in dict.fromkeys(scales.values()) if not scale.nominal):
        shared = codes[codes["indicator"].isin([name for name in scales if scales[name] == scale])]
        _check_range(shared, scale, log)
        for name, own in shared.groupby("indicator"):
            continuous += [str(name)] * _is_continuous(own, scale, settings, log)
            _warn_of_gaps(str(name), own["code"], scale, log)
        if scale == settings.scale and settings.takes_any_indicator:
            _check_alike(shared[~shared["indicator"].isin(list(settings.known.values()))], shared, scale, log)
    if continuous:
        log.notes.append(f"Codes hold fractions, and were read as continuous: {listed(continuous)}.")
    return continuous


def _check_range(codes: pd.DataFrame, scale: Scale, log: Log) -> None:
    seen = set(codes["code"].unique().tolist())
    # Codes such as 99 lie off the scale and apart from all others.
    stand_ins = [
        c
        for c in sorted(seen & USUAL_MISSING_CODES)
        if not scale.smallest <= c <= scale.largest and (c - 1 not in seen or c > 10)
    ]
    for code in stand_ins:
        remedy = f"If it stands for no code, give --missing={code:g}. Otherwise correct it."
        _report(codes[codes["code"] == code], f"is off the scale {scale}. {remedy}", log)
    real = codes[~codes["code"].isin(stand_ins)]
    if len(off := real[~real["code"].between(scale.smallest, scale.largest)]):
        _report(off, f"is off the scale {scale}. {_remedy(real, off, scale)}", log)
    elif scale.declared or stand_ins or len(real) < ENOUGH_TO_EXPECT_EVERY_LEVEL:
        return
    elif min(seen) >= 1:
        began = (
            f"If the coders' scale began at 1, as a survey's does by default, give --scale 1..{scale.levels}."
        )
        log.warnings.append(Caution("lowest_unused", f"No code is 0, the lowest level. {began}"))
    elif seen == {0, 1} and scale.span > 1:
        meant = f"They were read as the lowest levels of {scale}. If they mean no and yes, give --scale 0..1."
        log.warnings.append(Caution("perhaps_yes_no", f"Every code is 0 or 1. {meant}"))


def _check_alike(taken: pd.DataFrame, codes: pd.DataFrame, scale: Scale, log: Log) -> None:
    """One `--scale` takes in every column of small numbers, though some may be counts, or yes and no."""
    used = taken.groupby("indicator")["code"].agg(["min", "max", "count"])
    if 3 * (codes["code"].max() - codes["code"].min()) >= 2 * scale.span:
        narrow = used[
            (3 * (used["max"] - used["min"]) < scale.span) & (used["count"] >= ENOUGH_TO_EXPECT_EVERY_LEVEL)
        ]
        log.problems += [
            f"The codes of {name} run only from {low:g} to {high:g}, unlike others on --scale {scale}. Give "
            f'it a scale of its own, as in --scale "{name}={low:g}..{max(high, low + 1):g}" or '
            f'"{name}={scale}", or give --column "ignore={name}".'
            for name, low, high, _ in narrow.itertuples()
        ]


def _warn_of_gaps(name: str, given: "pd.Series[float]", scale: Scale, log: Log) -> None:
    """A survey numbers a deleted option too, so that three options can arrive as 1, 2 and 4."""
    used, counts = np.unique(given, return_counts=True)
    if len(given) < ENOUGH_TO_EXPECT_EVERY_LEVEL or len(used) < 3 or (used % 1).any():
        return
    common, steps = counts >= 5, np.diff(used)
    log.warnings += [
        Caution(
            "code_skipped",
            f"No code is {code + 1:g} for {name}, though the codes on both sides are common. If a "
            f"survey's recodes skip it, renumber them: {scale} is read as equal steps.",
        )
        for code in used[:-1][(steps > 1) & (steps.min() == 1) & common[:-1] & common[1:]].tolist()
    ]


def _report(faulty: pd.DataFrame, problem: str, log: Log) -> None:
    """One message for each faulty code or, where they are many, one for all."""
    many = faulty["code"].nunique() > MOST_CODES_NAMED
    for code, place in zip(faulty["code"], faulty["place"], strict=True):
        log.fault(
            f"{place} ({code:g})" if many else place, f"{'the code' if many else format(code, 'g')} {problem}"
        )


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


def _is_continuous(codes: pd.DataFrame, scale: Scale, settings: Settings, log: Log) -> bool:
    """Whether an indicator may hold fractions. Any other fraction is a problem."""
    odd = codes[codes["code"] % 1 > 0]
    if odd.empty or settings.continuous:
        return not odd.empty
    share, cells = len(odd) / len(codes), set(odd["cell"])
    pairs = [re.fullmatch(r"(\d+),(\d+)", cell) for cell in cells]
    if all(pair and int(pair[1]) < int(pair[2]) <= scale.largest for pair in pairs):
        _report(
            odd,
            "may be a fraction, or two answers with a comma between. For fractions, give --continuous.",
            log,
        )
        return False
    pooled = all(names_bookkeeping(name) or name == "pooled" for name in set(odd["coder"]))
    plain = pooled or share > 0.5 or (len(odd) >= 3 and share >= 0.25) or (len(cells) >= 5 and share >= 0.05)
    if not (plain and scale.declared):
        remedy = "If the codes are means, give" if plain else "Correct it, or give"
        _report(odd, f"is a fraction, but the codes are whole levels. {remedy} --continuous.", log)
    return plain and scale.declared


def without_duplicates(codes: pd.DataFrame, log: Log) -> pd.DataFrame:
    """A rating that another file or sheet repeats exactly is a copy. Any other duplicate is a problem."""
    key = ["indicator", "unit", "whose", "declared_repeat", "occasion"]
    codes = codes.assign(whose=codes["coder"].mask(codes["adjudicated"], ""))
    codes = codes.sort_values([*key, "code"], kind="stable", ignore_index=True)
    again = codes.duplicated(key) & ~codes["declared_repeat"]
    same_file = codes["file"] == codes["file"].shift()
    copies = again & codes.duplicated([*key, "code"]) & ~same_file
    duplicates = np.flatnonzero(again & ~copies)
    for file, repeated in (again & same_file).groupby(codes["file"]):
        if file in log.if_duplicates and repeated.mean() > 0.25:
            log.problems.append(log.if_duplicates[str(file)])
            duplicates = duplicates[:MOST_CODES_NAMED]
    log.problems += map(
        _duplicate, codes.iloc[duplicates - 1].itertuples(), codes.iloc[duplicates].itertuples()
    )
    return log.without(codes, copies, "another file holds the same code")


def _duplicate(earlier: Any, row: Any) -> str:
    same = earlier.code == row.code or earlier.cell == row.cell
    codes = (
        f"a duplicate, {row.cell} both times"
        if same
        else f"a conflicting duplicate, {earlier.cell} and {row.cell}"
    )
    return (
        f"{earlier.place} and {row.place}: {row.coder} has two codes of {row.indicator} for {row.unit_id} "
        f"({codes}). Keep one. If both are meant, number them in a column `occasion`, or give the later "
        "file as --repeats; if they are two coders', name the coders."
    )


def check_twins(codes: pd.DataFrame, log: Log) -> None:
    """Two coders who never differ are more likely one file that was saved twice."""
    own = codes[~codes["adjudicated"]]
    table = np.column_stack([pd.factorize(own["indicator"])[0], own["unit"], own["code"]])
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
            if (
                own["file"].iloc[rows[0]] != own["file"][own["coder"] == twin].iloc[0]
                and own["coder_guessed"][own["coder"].isin([twin, coder])].any()
            ):
                log.problems.append(f'{message} If they are two coders, name them in a column "coder".')
            else:
                log.warnings.append(message)


def warn_of_lookalikes(codes: pd.DataFrame, log: Log) -> None:
    """`Jose` from one coder and `José` from the others are two units, and that coder's codes go unused."""
    coders = codes.groupby("unit_id")["coder"].nunique()
    if codes["coder"].nunique() < 2 or coders.min() > 1:
        return
    forms = pd.Series([" ".join(skeleton(unit_id)) for unit_id in coders.index], coders.index)
    alike = coders[forms.duplicated(keep=False)].groupby(forms)
    if pairs := sorted(" and ".join(f'"{one}"' for one in own.index) for _, own in alike if own.min() == 1):
        log.warnings.append(
            f"These were read as different units. If a pair is one unit, spell it alike: {listed(pairs)}."
        )
