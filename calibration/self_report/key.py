"""The key that says which items make a scale, and which of them are reversed."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from coders.reference.names import squashed
from coders.reference.units import yes_or_no
from instrument.files.errors import InputError
from instrument.files.numbers import parse_number
from instrument.files.tables import Row, TableSource, read_table
from instrument.names import tidy
from instrument.prose import listed

_COLUMNS = {
    "scale": ("measure", "subscale", "construct"),
    "item": ("variable", "question", "column"),
    "reverse": ("reversed", "reverse_keyed", "reverse_scored", "reverse_coded"),
    "min": ("minimum", "lowest", "low"),
    "max": ("maximum", "highest", "high"),
}


@dataclass(frozen=True)
class KeyedItem:
    scale: str
    name: str
    reversed: bool
    lowest: float
    highest: float
    place: str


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
            name, absent = (
                items[0].scale + ending,
                [i for i in items if i.name.casefold() + ending not in names],
            )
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
