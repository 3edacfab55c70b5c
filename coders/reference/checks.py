"""Checks that need all the codes at once: the scale, stray fractions, duplicates."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from coders.reference.log import Log
from coders.reference.names import NO_PERSON_WORDS, RESOLVED_WORDS, SUMMARY_WORDS, squashed
from coders.reference.options import Settings
from coders.reference.scale import Scale
from instrument.names import skeleton
from instrument.prose import Caution, listed

Positions = NDArray[np.intp]
Mask = NDArray[np.bool_]
USUAL_MISSING_CODES = frozenset({-999, -99, -9, -1, 9, 77, 88, 98, 99, 999, 9999})
MOST_CODES_NAMED = 8
#: With this many codes, a level that nobody used is worth a warning.
ENOUGH_TO_EXPECT_EVERY_LEVEL = 30


@dataclass(frozen=True, eq=False)
class Entries:
    """Every code that was read. The first three columns are positions in the lists of `Names`."""

    indicator: Positions
    unit: Positions
    coder: Positions
    occasion: Positions
    code: NDArray[np.float64]
    adjudicated: Mask
    declared_repeat: Mask
    file: Positions
    batch: NDArray[np.object_]
    note: NDArray[np.object_]
    place: NDArray[np.object_]

    def where(self, chosen: Mask | Positions) -> Self:
        return type(self)(*(getattr(self, column.name)[chosen] for column in fields(self)))

    def without(self, dropped: Mask, reason: str, log: Log) -> Self:
        log.exclude_all(reason, self.place[dropped].tolist())
        return self.where(~dropped) if dropped.any() else self


@dataclass(frozen=True)
class Names:
    indicators: Sequence[str]
    units: Sequence[str]
    coders: Sequence[str]
    files: Sequence[str] = ()


def same_as_previous(*columns: NDArray[np.generic]) -> Mask:
    same = np.zeros(len(columns[0]), dtype=bool)
    same[1:] = np.logical_and.reduce([column[1:] == column[:-1] for column in columns])
    return same


def set_summaries_apart(entries: Entries, names: Names, log: Log) -> Entries:
    """A "coder" called mean or consensus is made from the real coders' codes, and would flatter them."""
    kinds = [squashed(coder) for coder in names.coders]
    summary = np.array([kind in SUMMARY_WORDS for kind in kinds])[entries.coder]
    resolved = np.array([kind in RESOLVED_WORDS for kind in kinds])[entries.coder]
    if not (summary.any() or resolved.any()):
        return entries
    cell = entries.indicator * len(names.units) + entries.unit
    independent = ~(summary | resolved | entries.adjudicated)
    resolved &= np.isin(entries.indicator, entries.indicator[independent])
    if resolved.any():
        coders = [names.coders[coder] for coder in np.unique(entries.coder[resolved])]
        log.notes.append(f"The codes of {listed(coders)} were read as adjudicated, not as a coder's own.")
    entries.adjudicated[resolved] = True
    return entries.without(
        summary & np.isin(cell, cell[independent]), "it summarises other coders' codes", log
    )


def warn_of_unlikely_coders(names: Names, log: Log) -> None:
    unlikely = [c for c in names.coders if re.split(r"[\W\d_]", c.casefold())[0] in NO_PERSON_WORDS]
    if unlikely and len(names.coders) > 1:
        log.warnings.append(
            Caution(
                "unlikely_coder",
                "Counted as an independent coder: {names}. If that is an answer key or a "
                "program, remove its codes, or the coders' agreement will be wrong.",
                names=sorted(unlikely),
            )
        )


def check_scale(entries: Entries, names: Names, scale: Scale, log: Log) -> None:
    codes = entries.code
    off = (codes < scale.smallest) | (codes > scale.largest)
    stand_ins = _stand_ins(codes[~np.isnan(codes)], scale)
    real = ~np.isnan(codes) & ~np.isin(codes, stand_ins)
    for code in sorted(stand_ins):
        remedy = f"If it stands for no code, give --missing={code:g}. Otherwise correct it."
        _report(entries, codes == code, f"is off the scale {scale}. {remedy}", log)
    if (off & real).any():
        remedy = _remedy(entries, names, scale, real, off & real)
        _report(entries, off & real, f"is off the scale {scale}. {remedy}", log)
    lowest_unused = real.sum() >= ENOUGH_TO_EXPECT_EVERY_LEVEL and codes[real].min() >= 1
    if not scale.declared and not off.any() and lowest_unused:
        log.warnings.append(
            Caution(
                "lowest_unused",
                "No code is 0, the lowest level. If the coders' scale began at 1, as a survey's does by "
                f"default, give --scale 1..{scale.levels}.",
            )
        )


def warn_of_gaps(entries: Entries, names: Names, scale: Scale, log: Log) -> None:
    """A survey numbers a deleted option too, so that three options can arrive as 1, 2 and 4."""
    for position, name in sorted(enumerate(names.indicators), key=lambda numbered: numbered[1]):
        codes = entries.code[(entries.indicator == position) & ~np.isnan(entries.code)]
        used, counts = np.unique(codes, return_counts=True)
        if len(codes) < ENOUGH_TO_EXPECT_EVERY_LEVEL or len(used) < 3 or (used % 1).any():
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


def _report(entries: Entries, faulty: Mask, problem: str, log: Log) -> None:
    """One message for each faulty code or, where they are many, one for all."""
    codes = entries.code[faulty].tolist()
    many = len(set(codes)) > MOST_CODES_NAMED
    for code, place in zip(codes, entries.place[faulty], strict=True):
        log.fault(
            f"{place} ({code:g})" if many else place, f"{'the code' if many else format(code, 'g')} {problem}"
        )


def _stand_ins(codes: NDArray[np.float64], scale: Scale) -> list[float]:
    """Codes such as 99, which lie off the scale and apart from all others."""
    seen = set(np.unique(codes).tolist())
    return [
        code
        for code in seen & USUAL_MISSING_CODES
        if not scale.smallest <= code <= scale.largest and (code - 1 not in seen or code > 10)
    ]


def _remedy(entries: Entries, names: Names, scale: Scale, real: Mask, here: Mask) -> str:
    low, high = np.floor(entries.code[real].min()), np.ceil(entries.code[real].max())
    shifted = f"{scale.smallest + 1:g}..{scale.largest + 1:g}"
    if high == scale.largest + 1 and low > scale.smallest:
        return f"No code is {scale.smallest:g}, so the scale looks shifted. If so, give --scale {shifted}."
    theirs = real & np.isin(entries.coder, entries.coder[here])
    if high == scale.largest + 1 and entries.code[theirs].min() > scale.smallest and here.sum() > 1:
        coders = listed([names.coders[coder] for coder in np.unique(entries.coder[here])])
        return (
            f"There is no {scale.smallest:g} from {coders}, who may have coded {shifted} while others did "
            "not. Correct those codes: --scale holds for all coders alike."
        )
    return (
        f"Correct it, or declare the coders' range, as in --scale={low:g}..{high:g}, or declare a missing "
        "code with --missing."
    )


def continuous_indicators(entries: Entries, names: Names, settings: Settings, log: Log) -> frozenset[str]:
    """Indicators that may hold fractions. Any other fraction is a problem."""
    fractional = ~np.isnan(entries.code) & (entries.code != np.round(entries.code))
    pooled = np.array([squashed(coder) in SUMMARY_WORDS | {"pooled"} for coder in names.coders])[
        entries.coder
    ]
    found = []
    for position, name in enumerate(names.indicators):
        own = entries.indicator == position
        odd = own & fractional
        if not odd.any():
            continue
        plain = _plainly_continuous(entries.code[odd], int(own.sum())) or pooled[odd].all()
        if settings.continuous or (settings.scale.declared and plain):
            found.append(name)
            continue
        remedy = (
            "If the codes are means, give --continuous." if plain else "Correct it, or give --continuous."
        )
        _report(entries, odd, f"is a fraction, but the codes are whole levels. {remedy}", log)
    if found:
        log.notes.append(f"Codes hold fractions, and were read as continuous: {listed(found)}.")
    return frozenset(found)


def _plainly_continuous(fractions: NDArray[np.float64], count: int) -> bool:
    share = len(fractions) / count
    many = len(fractions) >= 3 and share >= 0.25
    return share > 0.5 or many or (len(np.unique(fractions)) >= 5 and share >= 0.05)


def without_duplicates(
    entries: Entries, names: Names, absent_columns: Mapping[str, str], log: Log
) -> Entries:
    """A rating that another file or sheet repeats exactly is a copy. Any other duplicate is a problem."""
    coder = np.where(entries.adjudicated, -1, entries.coder)
    keys = (entries.indicator, entries.unit, coder, entries.declared_repeat, entries.occasion)
    order = np.lexsort((entries.file, entries.code, *reversed(keys)))
    entries = entries.where(order)
    again = same_as_previous(*(key[order] for key in keys)) & ~entries.declared_repeat
    equal, same_file = (
        same_as_previous(np.nan_to_num(entries.code, nan=np.inf)),
        same_as_previous(entries.file),
    )
    copies = again & equal & ~same_file
    duplicates = np.flatnonzero(again & ~copies)
    for file, count in sorted(Counter(entries.file[again & same_file].tolist()).items()):
        if names.files[file] in absent_columns and 4 * count > (entries.file == file).sum():
            log.problems.append(absent_columns[names.files[file]])
            duplicates = duplicates[:MOST_CODES_NAMED]
    log.problems += [_duplicate(entries, names, at) for at in duplicates.tolist()]
    if copies.any():
        log.warnings.append(
            f"{int(copies.sum()):,} codes stand in more than one file or sheet, and were counted once."
        )
    return entries.without(copies, "another file holds the same code", log)


def _duplicate(entries: Entries, names: Names, at: int) -> str:
    first, second = ("cannot rate" if np.isnan(c) else f"{c:g}" for c in entries.code[at - 1 : at + 1])
    codes = (
        f"a duplicate, {first} both times"
        if first == second
        else f"a conflicting duplicate, {first} and {second}"
    )
    return (
        f"{entries.place[at - 1]} and {entries.place[at]}: {names.coders[entries.coder[at]]} has two codes "
        f"of {names.indicators[entries.indicator[at]]} for {names.units[entries.unit[at]]} ({codes}). Keep "
        "one. If both are meant, number them in a column `occasion`; if they are two coders', name the "
        "coders."
    )


def check_twins(entries: Entries, names: Names, by_title: Collection[str], log: Log) -> None:
    """Two coders who never differ are more likely one file that was saved twice."""
    own = np.flatnonzero(~entries.adjudicated)
    own = own[np.lexsort((entries.unit[own], entries.indicator[own], entries.coder[own]))]
    starts = np.flatnonzero(~same_as_previous(entries.coder[own])).tolist()
    table = np.column_stack((entries.indicator, entries.unit, entries.code))[own]
    seen: dict[bytes, str] = {}
    for start, end in pairwise([*starts, len(table)]):
        coder, codes = names.coders[entries.coder[own[start]]], table[start:end]
        twin = seen.setdefault(codes.tobytes(), coder)
        if twin != coder and len(codes) >= ENOUGH_TO_EXPECT_EVERY_LEVEL and len(np.unique(codes[:, 2])) > 2:
            message = Caution(
                "twins",
                f"Two coders gave the same {end - start:,} codes: {{names}}. If one is a copy of the other, "
                "remove it: it would inflate their agreement.",
                names=[twin, coder],
            )
            if twin in by_title or coder in by_title:
                log.problems.append(f'{message} If they are two coders, name them in a column "coder".')
            else:
                log.warnings.append(message)


def warn_of_lookalikes(entries: Entries, names: Names, log: Log) -> None:
    """`Jose` from one coder and `José` from the others are two units, and that coder's codes go unused."""
    some_coder = np.zeros(len(names.units), dtype=np.intp)
    some_coder[entries.unit] = entries.coder
    shared = np.zeros(len(names.units), dtype=bool)
    shared[entries.unit[entries.coder != some_coder[entries.unit]]] = True
    if len(names.coders) < 2 or shared[entries.unit].all():
        return
    alike = defaultdict(list)
    for unit, name in enumerate(names.units):
        alike[skeleton(name)].append(unit)
    found = sorted(
        " and ".join(sorted(f'"{names.units[unit]}"' for unit in units))
        for units in alike.values()
        if len(units) > 1 and not shared[units].all()
    )
    if found:
        log.warnings.append(
            f"These were read as different units. If a pair is one unit, spell it alike: {listed(found)}."
        )
