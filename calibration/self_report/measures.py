"""From items and their key to measures."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from calibration.self_report.answers import Answer, Answers
from calibration.self_report.result import Item, Measure
from coders.reference.cells import yes_or_no
from coders.reference.log import Log
from coders.reference.names import squashed
from instrument.files.errors import InputError
from instrument.files.numbers import parse_number
from instrument.files.tables import Row, TableSource, read_table
from instrument.names import tidy
from instrument.prose import listed
from reliability.arrays import Floats, Integers
from reliability.association import pearson
from reliability.averages import mean
from reliability.questionnaires import cronbach_alpha
from reliability.ranks import spearman

_COLUMNS = {
    "scale": ("measure", "subscale", "construct"),
    "item": ("variable", "question", "column"),
    "reverse": ("reversed", "reverse_keyed", "reverse_scored", "reverse_coded"),
    "min": ("minimum", "lowest", "low"),
    "max": ("maximum", "highest", "high"),
}
_STAND_INS = (-9999, -999, -99, -9, 77, 88, 98, 99, 999, 9999)
#: A usual missing code is suspect when it lies this many times the other answers' range beyond them.
_SUSPECT_GAP = 1.25
_ENOUGH_TO_SHOW_RANGE = 15
_LONGEST_RATING_SCALE = 7
_POST = re.compile(r"^post(?=[\W_])|(?<=[\W_])post$", re.IGNORECASE)


@dataclass(frozen=True)
class KeyedItem:
    scale: str
    name: str
    reversed: bool
    lowest: float
    highest: float
    place: str


Scales = Mapping[str, Sequence[KeyedItem]]


def read_key(source: TableSource) -> list[KeyedItem]:
    # `reverse` is required, so that a column under another name cannot leave items silently unreversed.
    table = read_table(source, columns=_COLUMNS, required=_COLUMNS)
    items: dict[tuple[str, str], KeyedItem] = {}
    problems: list[str] = []
    for row in table:
        try:
            item = _item(row)
        except InputError as error:
            problems += error.problems
            continue
        if items.setdefault((squashed(item.scale), item.name.casefold()), item) is not item:
            problems.append(f"{row.place()}: {item.name} is in {item.scale} twice. Keep one row.")
    if problems or not items:
        raise InputError(problems or f"{table.name} lists no items. Give a row for each item of each scale.")
    return [items[key] for key in sorted(items)]


def scales_of(
    key: Iterable[KeyedItem], answered: Collection[str], times: Collection[str]
) -> dict[str, list[KeyedItem]]:
    """Each scale's items, named as the answers name them. A scale taken at two times is two scales."""
    names = {name.casefold(): name for name in answered}
    endings = ["", *(f"_{time}" for time in sorted({*times, "pre", "post"}))]
    keyed: dict[str, list[KeyedItem]] = {}
    for item in key:
        keyed.setdefault(squashed(item.scale), []).append(item)
    scales, problems = {}, []
    for items in keyed.values():
        taken = [end for end in endings if any(item.name.casefold() + end in names for item in items)]
        for ending in taken or [""]:
            name = items[0].scale + ending
            absent = [item for item in items if item.name.casefold() + ending not in names]
            problems += [
                f'{item.place}: the self-report has no answers to "{item.name}{ending}". It has '
                f"{listed(sorted(answered), 12)}. Correct the name, or give --label if the answers are words."
                for item in absent
            ]
            if name.casefold() in names.keys() - {item.name.casefold() + ending for item in items}:
                problems.append(
                    f'{items[0].place}: the self-report has a measure "{name}" already. Rename the scale.'
                )
            if not absent:
                scales[name] = [replace(item, name=names[item.name.casefold() + ending]) for item in items]
        if len({(item.lowest, item.highest) for item in items}) > 1:
            problems.append(
                f"{items[0].place}: the items of {items[0].scale} differ in range, so have no common mean. "
                "Give them one."
            )
    if problems:
        raise InputError(problems)
    return scales


def _item(row: Row) -> KeyedItem:
    lowest, highest = parse_number(row["min"]), parse_number(row["max"])
    is_reversed = row["reverse"].casefold() in ("r", "reverse", "reversed") or yes_or_no(row["reverse"])
    if not row["scale"] or not row["item"]:
        raise InputError(f"{row.place()}: the scale or the item is blank. Fill it in.")
    if is_reversed is None:
        raise InputError(
            f'{row.place("reverse")}: "{row["reverse"]}" is neither yes nor no. Write one of those.'
        )
    if lowest is None or highest is None or lowest >= highest:
        raise InputError(
            f'{row.place("min")}: "{row["min"]}" to "{row["max"]}" is no range. Give the lowest and the '
            "highest answer that the item allows, such as 1 and 7."
        )
    return KeyedItem(tidy(row["scale"]), tidy(row["item"]), is_reversed, lowest, highest, row.place())


def check_ranges(answers: Answers, scales: Scales, log: Log) -> None:
    keyed = {item.name: item for items in scales.values() for item in items}
    for name, given in answers.by_measure.items():
        if item := keyed.get(name):
            source = f"the key's range {item.lowest:g}..{item.highest:g}"
            faulty = [answer for answer in given if not item.lowest <= answer.value <= item.highest]
        else:
            usual = [answer.value for answer in given if answer.value not in _STAND_INS] or [0.0]
            lowest, highest = min(usual), max(usual)
            reach, source = _SUSPECT_GAP * (highest - lowest), f"the other answers, {lowest:g} to {highest:g}"
            # No scale that starts at zero or above reaches -99, however wide it is.
            floor = max(lowest - reach, -98) if lowest >= 0 else lowest - reach
            faulty = [a for a in given if reach and not floor <= a.value <= highest + reach]
            if not faulty and (points := _rating_scale([answer.value for answer in given])):
                source = f"the other answers, {points[0]} to {points[-1]}"
                faulty = [answer for answer in given if answer.value not in points]
            log.warnings += () if faulty else _strays(name, given)
        for answer in faulty:
            log.fault(
                answer.place,
                f"{answer.value:g} lies outside {source}. If it stands for no answer, give "
                f"--missing={answer.value:g}. Otherwise correct it, or give the true range in a key.",
            )


def _rating_scale(values: Sequence[float]) -> range | None:
    """The short scale, such as 1 to 5, that the answers fill, if the only others are such as -1 or 8."""
    usual = [value for value in values if 0 <= value <= _LONGEST_RATING_SCALE]
    if len(usual) < max(_ENOUGH_TO_SHOW_RANGE, 0.7 * len(values)) or any(value % 1 for value in values):
        return None
    points, others = range(int(min(usual)), int(max(usual)) + 1), set(values) - set(usual)
    # A count or a longer scale would run on without a gap.
    stand_apart = (
        len(others) <= 2 and points[-1] + 1 not in others and not (points[0] == 0 and {-1, -2} <= others)
    )
    return points if stand_apart and len(points) > 2 and set(points) == set(usual) else None


def _strays(name: str, given: Sequence[Answer]) -> Iterator[str]:
    """A slip such as 55 for 5, or 9 for no answer on a scale of 1 to 5, would sway Pearson's correlation."""
    values = sorted({answer.value for answer in given})
    if len(given) < _ENOUGH_TO_SHOW_RANGE or len(values) < 4:
        return
    for stray, rest in ((values[0], values[1:]), (values[-1], values[:-1])):
        if min(abs(stray - rest[0]), abs(stray - rest[-1])) >= rest[-1] - rest[0]:
            yield (
                f"{name} has the answer {stray:g}, far from the others ({rest[0]:g} to {rest[-1]:g}), and it "
                f"was used. Check it, and if it stands for no answer, give --missing={stray:g}."
            )


def item_table(values: Mapping[str, Floats], items: Sequence[KeyedItem]) -> Floats:
    """A row per unit and a column per item, with reversed items turned."""
    return np.column_stack(
        [
            item.lowest + item.highest - values[item.name] if item.reversed else values[item.name]
            for item in items
        ]
    )


def scale_scores(table: Floats, *, min_answered: float) -> Floats:
    """The mean of the items answered, or NaN where too small a share was."""
    answered = np.isfinite(table).sum(axis=1)
    enough = (answered > 0) & (answered >= min_answered * table.shape[1] - 1e-9)
    # Rounded, so that equal means tie whatever the order of their items.
    means: Floats = np.round(np.nansum(table, axis=1) / np.where(enough, answered, np.nan), 10)
    return means


def described(values: Floats, words: Floats, groups: Integers) -> Measure:
    has = np.isfinite(values)
    return Measure(
        units=int(has.sum()),
        mean=mean(values[has], groups=groups[has]),
        sd=float(values[has].std(ddof=1)) if has.sum() > 1 else None,
        spearman_with_words=spearman(words[has], values[has], groups=groups[has]),
    )


def with_items(measure: Measure, table: Floats, items: Sequence[KeyedItem], groups: Integers) -> Measure:
    """Alpha and the items' correlations use the respondents who answered every item."""
    complete = np.isfinite(table).all(axis=1)
    full, own = table[complete], groups[complete]
    return replace(
        measure,
        items=tuple(
            Item(item.name, item.reversed, pearson(answers, full.sum(axis=1) - answers, groups=own))
            for item, answers in zip(items, full.T, strict=True)
        ),
        alpha=cronbach_alpha(full, groups=own),
        complete_units=len(full),
        too_few_answers=int(np.isfinite(table).any(axis=1).sum()) - measure.units,
    )


def with_baseline(measure: Measure, name: str, change: Floats, groups: Integers) -> Measure:
    has = np.isfinite(change)
    return replace(measure, baseline=name, mean_change=mean(change[has], groups=groups[has]))


def baselines_by_name(measures: Collection[str]) -> dict[str, str]:
    """`trust_post` has the baseline `trust_pre`, and `post_trust` has `pre_trust`."""
    names = {name.casefold(): name for name in measures}
    earlier = {name: _POST.sub("pre", name).casefold() for name in measures if _POST.search(name)}
    return {name: names[before] for name, before in earlier.items() if before in names}
