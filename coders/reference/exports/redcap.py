"""REDCap exports, raw or labelled, and the choices in a data dictionary."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from coders.reference.names import names_a_coder, squashed, usual_headers
from coders.reference.options import Settings
from coders.reference.sheets import Sheet, sheet_below, top_rows
from instrument.files.grid import NumberedRow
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
    rows = [(number, list(cells)) for number, cells in sheet.rows()]
    fields = [at for at, name in enumerate(header) if at and name]
    codes = [at for at in fields if settings.names_an_indicator(header[at])]
    # A repeat never inherits a code.
    parents = _inherit(rows, [at for at in fields if at not in codes], event, instance)
    coded = [
        (n, cells)
        for n, cells in rows
        if (any(cells[at].strip() for at in codes) if codes else n not in parents)
    ]
    sheet = replace(
        sheet,
        kind=KIND,
        rows=lambda: rows,
        fallbacks={"unit_id": 0},
        left_out=dict.fromkeys(
            parents - {n for n, _ in coded}, "the row holds a record's details, not its codes"
        ),
        needs_coder=instance is not None
        and any(cells[instance].strip() not in ("", "1") for _, cells in coded),
        warnings=_incomplete(sheet.name, names, coded, codes),
    )
    sheet = _with_double_entry(sheet, rows)
    if event is not None and len({cells[event] for _, cells in coded}) > 1:
        return _with_events(sheet, rows, event, {number for number, _ in coded})
    return sheet


def dictionary_choices(grid: Grid) -> dict[str, dict[str, float]] | None:
    """Each field's codes by label, from `0, Never | 1, Rarely`. None if this is no data dictionary."""
    number, names = top_rows(grid)[0]
    keys = [squashed(name) for name in names]
    choices = next((at for at, key in enumerate(keys) if "choices" in key and "calculations" in key), None)
    if keys[0] not in ("variablefieldname", "fieldname") or choices is None:
        return None
    titles = [0, *(at for at, key in enumerate(keys) if key == "fieldlabel")]
    by_field: dict[str, dict[str, float]] = {}
    for _, cells in sheet_below(grid, number, names, "").rows():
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
    rows: Sequence[NumberedRow], columns: Sequence[int], event: int | None, instance: int | None
) -> set[int]:
    """Fill in what a record states once, in a parent row or at one event. Returns the parent rows."""
    records: dict[str, list[NumberedRow]] = defaultdict(list)
    for row in rows if event is not None or instance is not None else ():
        records[row[1][0].strip()].append(row)
    repeats = {n for n, cells in rows if instance is not None and cells[instance].strip()}
    inherited = [at for at in columns if not any(cells[at].strip() for n, cells in rows if n in repeats)]
    for own in records.values():
        for at in inherited:
            for _, cells in own:
                near = [other for _, other in own if event is not None and other[event] == cells[event]]
                values = {other[at] for other in near if other[at].strip()} or {
                    c[at] for _, c in own if c[at].strip()
                }
                if len(values) == 1 and not cells[at].strip() and (repeats or not parse_number(min(values))):
                    cells[at] = min(values)
    return {n for n, _ in rows if repeats and n not in repeats}


def _incomplete(
    name: str, names: Sequence[str], rows: Sequence[NumberedRow], codes: Sequence[int]
) -> list[str]:
    """A form's status follows its fields. It starts as Incomplete, and many coders never change it."""
    status = next(
        (at for at in range(max(codes, default=0), len(names)) if _COMPLETE.fullmatch(names[at])), None
    )
    count = sum(status is not None and cells[status].strip() in ("0", "Incomplete") for _, cells in rows)
    message = (
        f"{name}: forms marked Incomplete hold codes, which were read ({count:,}). Delete any that are "
        "drafts."
    )
    return [message] if count else []


def _with_double_entry(sheet: Sheet, rows: Sequence[NumberedRow]) -> Sheet:
    entries = [_DOUBLE_ENTRY.fullmatch(cells[0].strip()) for _, cells in rows]
    if not any(entries):
        return sheet
    for (_, cells), entry in zip(rows, entries, strict=True):
        cells[0] = entry[1] if entry else cells[0]
        cells.append(f"entry {entry[2]}" if entry else "reconciled")
    width = len(sheet.header)
    if _has_column(sheet, "coder"):
        return replace(sheet, header=[*sheet.header, ""])
    warning = (
        f"{sheet.name}: records ending in --1 and --2 were read as two coders' codes of one unit. If two "
        "people typed in the same coder's sheet, their agreement measures only the typing."
    )
    return replace(
        sheet,
        header=[*sheet.header, "double entry"],
        place=lambda number, position: sheet.place(number, None if position == width else position),
        fallbacks={**sheet.fallbacks, "coder": width},
        warnings=[*sheet.warnings, warning],
    )


def _with_events(sheet: Sheet, rows: Sequence[NumberedRow], event: int, coded: set[int]) -> Sheet:
    """A record that is coded at several events is a unit at each, unless the events are the coders."""
    width = len(sheet.header)
    if all(names_a_coder(cells[event]) for number, cells in rows if number in coded):
        header = ["event" if at == event else title for at, title in enumerate(sheet.header)]
        return replace(sheet, header=header, fallbacks={**sheet.fallbacks, "coder": event})
    for _, cells in rows:
        cells.append(cells[0])
        cells[0] = f"{cells[0]}/{cells[event]}"
    if _has_column(sheet, "conversation"):
        return replace(sheet, header=[*sheet.header, ""])
    return replace(
        sheet,
        header=[*sheet.header, "REDCap record"],
        fallbacks={**sheet.fallbacks, "group_id": width},
    )


def _has_column(sheet: Sheet, role: str) -> bool:
    return not usual_headers(role).isdisjoint(map(squashed, sheet.header))
