"""REDCap exports, raw or labelled, and the choices in a data dictionary."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from coders.reference.names import names_a_coder, squashed, usual_role
from coders.reference.options import Settings
from coders.reference.sheets import Sheet, sheet_below, top_rows
from instrument.files.grids import Grid
from instrument.files.numbers import parse_number

KIND = "a REDCap export"
_TITLE_ROWS = 5
_EVENT = ("redcapeventname", "eventname")
_INSTANCE = ("redcaprepeatinstance", "repeatinstance")
_COMPLETE = re.compile(r".+_complete|Complete\?")
_OWN = re.compile(
    r"redcap_(?!data_access_group).*|.+_timestamp|.+___\w+|.+ \(choice=.*\)"
    r"|Event Name|Repeat Instrument|Repeat Instance|Survey Identifier|Survey Timestamp"
)
_DOUBLE_ENTRY = re.compile(r"(.+)--(\d)")


def redcap_sheet(grid: Grid, stem: str, settings: Settings) -> Sheet | None:
    """None for any other table."""
    number, names = next((row for row in top_rows(grid)[:_TITLE_ROWS] if _is_header(row[1])), (0, []))
    if not names:
        return None
    header = [
        names[0],
        *("" if _OWN.fullmatch(name) or _COMPLETE.fullmatch(name) else name for name in names[1:]),
    ]
    sheet = sheet_below(grid, number, header, stem)
    event, instance = (
        next((at for at, n in enumerate(names) if squashed(n) in keys), None) for keys in (_EVENT, _INSTANCE)
    )
    cells, fields = sheet.cells.copy(), [at for at, name in enumerate(header) if at and name]
    codes = [at for at in fields if settings.names_an_indicator(header[at])]
    instances = pd.Series("", cells.index) if instance is None else cells[instance]
    is_repeat = instances != ""
    is_parent = ~is_repeat & bool(is_repeat.any())
    is_coded = (cells[codes] != "").any(axis=1) if codes else ~is_parent
    if event is not None or instance is not None:
        # A repeat never inherits a code.
        _inherit(cells, [at for at in fields if at not in codes], event, is_repeat)
    sheet = replace(
        sheet,
        kind=KIND,
        cells=cells,
        fallbacks={"unit_id": 0},
        left_out=dict.fromkeys(
            cells.index[is_parent & ~is_coded], "the row holds a record's details, not its codes"
        ),
        needs_coder=not instances[is_coded].isin(["", "1"]).all(),
        warnings=_incomplete(sheet.name, names, cells, codes or fields),
    )
    sheet = _with_double_entry(sheet)
    return (
        _with_events(sheet, event, set(cells[event][is_coded]))
        if event is not None and cells[event][is_coded].nunique() > 1
        else sheet
    )


def dictionary_choices(grid: Grid) -> dict[str, dict[str, float]] | None:
    """Each field's codes by label, from `0, Never | 1, Rarely`. None if this is no data dictionary."""
    number, names = top_rows(grid)[0]
    keys = [squashed(name) for name in names]
    choices = next((at for at, key in enumerate(keys) if "choices" in key and "calculations" in key), None)
    if keys[0] not in ("variablefieldname", "fieldname") or choices is None:
        return None
    titles = [0, *(at for at, key in enumerate(keys) if key == "fieldlabel")]
    by_field: dict[str, dict[str, float]] = {}
    for cells in sheet_below(grid, number, names, "").cells.itertuples(index=False):
        pairs = (choice.partition(",") for choice in cells[choices].split("|"))
        labels = {
            squashed(label): code for text, _, label in pairs if (code := parse_number(text)) is not None
        }
        by_field |= {squashed(cells[at]): labels for at in titles}
    return by_field


def _is_header(cells: Sequence[str]) -> bool:
    """A plain table may have a value such as `not_complete`, but in a row with numbers."""
    marked = any(cell.startswith("redcap_") or _COMPLETE.fullmatch(cell) for cell in cells[1:])
    return marked and all(parse_number(cell) is None for cell in cells)


def _inherit(
    cells: pd.DataFrame, columns: Sequence[int], event: int | None, is_repeat: "pd.Series[bool]"
) -> None:
    """Fill in what a record states once, in a parent row or at one event."""
    for at in (at for at in columns if (cells[at][is_repeat] == "").all()):
        # Without repeats, a number at one event is an answer given then.
        stated = cells[at].where(
            (cells[at] != "") & (cells[at].map(parse_number).isna() | bool(is_repeat.any()))
        )
        for key in [[0]] if event is None else [[0, event], [0]]:
            own = stated.groupby([cells[part] for part in key])
            once = own.transform("first").where(own.transform("nunique") == 1, "")
            cells[at] = cells[at].mask(cells[at] == "", once)


def _incomplete(name: str, names: Sequence[str], cells: pd.DataFrame, codes: Sequence[int]) -> list[str]:
    """A form's status follows its fields. It starts as Incomplete, and many coders never change it."""
    count, first = 0, 0
    for status in (at for at, title in enumerate(names) if _COMPLETE.fullmatch(title)):
        filled = (cells[[at for at in codes if first <= at < status]] != "").any(axis=1)
        count, first = count + (filled & cells[status].isin(["0", "Incomplete"])).sum(), status
    message = f"{name}: forms marked Incomplete hold answers, which were read ({count:,})."
    return [f"{message} Delete any that are drafts."] if count else []


def _with_double_entry(sheet: Sheet) -> Sheet:
    record, entry = sheet.cells[0].str.extract(_DOUBLE_ENTRY).astype(object).T.to_numpy()
    if pd.isna(entry).all():
        return sheet
    sheet.cells[0] = sheet.cells[0].where(pd.isna(entry), record)
    if "coder" in map(usual_role, sheet.header):
        return sheet
    warning = (
        f"{sheet.name}: records ending in --1 and --2 were read as two coders' codes of one unit. If two "
        "people typed in the same coder's sheet, their agreement measures only the typing."
    )
    coders = pd.Series(["reconciled" if pd.isna(n) else f"entry {n}" for n in entry], sheet.cells.index)
    fallbacks = {**sheet.fallbacks, "coder": len(sheet.header)}
    return replace(
        sheet.with_column("double entry", coders), fallbacks=fallbacks, warnings=[*sheet.warnings, warning]
    )


def _with_events(sheet: Sheet, event: int, coded: set[str]) -> Sheet:
    """A record that is coded at several events is a unit at each, unless the events are the coders."""
    if all(map(names_a_coder, coded)):
        header = ["event" if at == event else title for at, title in enumerate(sheet.header)]
        return replace(sheet, header=header, fallbacks={**sheet.fallbacks, "coder": event})
    if "conversation" not in map(usual_role, sheet.header):
        fallbacks = {**sheet.fallbacks, "group_id": len(sheet.header)}
        sheet = replace(sheet.with_column("REDCap record", sheet.cells[0]), fallbacks=fallbacks)
    sheet.cells[0] = sheet.cells[0] + "/" + sheet.cells[event]
    return sheet
