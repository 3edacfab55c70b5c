"""Choosing the sheets that hold codes, and saying what is wrong with those that only seem to."""

import difflib
from collections.abc import Sequence

from coders.reference.layout import Layout, holds_codes, layout_of
from coders.reference.log import Log
from coders.reference.names import names_bookkeeping, squashed, tokens, words
from coders.reference.options import Settings
from coders.reference.sheets import Sheet
from instrument.files.errors import InputError
from instrument.files.numbers import parse_number
from instrument.prose import listed


def coded_layouts(sheets: Sequence[Sheet], settings: Settings, log: Log) -> list[Layout]:
    """The sheets that hold codes. Others may stand beside them: instructions, a codebook, lists for menus."""
    layouts = []
    for sheet in sheets:
        try:
            layouts.append(layout_of(sheet, settings, alone=len(sheets) == 1))
        except InputError as error:
            log.problems += error.problems
    usable = [layout for layout in layouts if layout.codes and layout.has_units]
    # Coders side by side need no ids. Rows of different files are never paired by their order.
    usable = usable or [x for x in layouts if "coder" not in x.roles and len({c.coder for c in x.codes}) > 1]
    names = {layout.sheet.name for layout in usable}
    skipped = [layout for layout in layouts if layout.sheet.name not in names]
    if not settings.mapped:
        _check_unread_codes(layouts, settings, log)
    log.problems += [
        _why_unusable(x, settings)
        for x in skipped
        if _has_orphan_codes(x, settings) or not (usable or log.problems)
    ]
    log.problems += [
        f"{layout.sheet.name}: a form is repeated, and no column says who filled it in. An instance number "
        f"is not a coder. Name the column with --column coder=HEADER. {layout.sheet.list_columns()}"
        for layout in usable
        if layout.sheet.needs_coder and "coder" not in layout.roles and not settings.anonymous_coders
    ]
    log.stop_on_problems()
    if not usable:
        raise InputError("No file holds codes.")
    files = {layout.sheet.stem for layout in usable}
    for layout in skipped:
        said = log.notes if layout.sheet.stem in files and not layout.has_units else log.warnings
        said.append(f"{layout.sheet.name} was not read, since it holds no codes of units.")
    return usable


def _check_unread_codes(layouts: Sequence[Layout], settings: Settings, log: Log) -> None:
    """A slip in a header, or one that a coder changed, would drop codes and change every figure."""
    known = settings.known
    forms = [layout for layout in layouts if layout.lacks("coder") and layout.has_units]
    usual = {
        (len(x.sheet.header), c.position): c.indicator
        for x in forms
        for c in x.codes
        if c.indicator in known.values()
    }
    for layout in (layout for layout in layouts if "code" not in layout.roles and layout.has_units):
        sheet, own = layout.sheet, {column.indicator for column in layout.codes}
        for at in layout.others:
            title, elsewhere = sheet.header[at], usual.get((len(sheet.header), at))
            if (
                settings.names_an_indicator(title)
                or names_bookkeeping(title)
                or not holds_codes(sheet, at, settings)
            ):
                continue
            slips = [
                (part, known[near])
                for part in (*tokens(title), title)
                for near in difflib.get_close_matches(squashed(part), known, 1, 0.85)
            ]
            if elsewhere and elsewhere not in own and layout.lacks("coder"):
                slips.append((title, elsewhere))
            short = [
                (title, name) for name in known.values() if words(title) <= words(name) and name not in own
            ]
            for part, name in (slips or short)[:1]:
                (log.problems if slips else log.warnings).append(
                    f'{sheet.name}: the column "{title}" seems to hold {name}. If so, give '
                    f'--map "{part}={name}"; if not, --column "ignore={title}".'
                )


def _has_orphan_codes(layout: Layout, settings: Settings) -> bool:
    named = [column.position for column in layout.codes if column.indicator in settings.known.values()]
    numbers = sum(parse_number(cell) is not None for at in named for cell in layout.sheet.values(at))
    return numbers > 5 * len(named) and "level" not in map(str.casefold, layout.sheet.header)


def _why_unusable(layout: Layout, settings: Settings) -> str:
    sheet, indicators = layout.sheet, list(settings.rubric.indicators)
    if not any(sheet.header):
        return f"{sheet.name} holds no codes in a layout that Calibrant reads."
    if not layout.has_units:
        return (
            f'{sheet.name} has no column that names the unit: "unit_id", or "conversation" with "speaker" or '
            f'"turn". {sheet.list_columns()} Rename one, or give --column unit_id=HEADER. If each row is a '
            "coder and each column a unit, give --coders-in-rows."
        )
    return (
        f'{sheet.name} has no column of codes: neither "code", nor one named as an indicator '
        f"({listed(indicators, 12)}). {sheet.list_columns()} Give --column code=HEADER, or --map "
        f"HEADER={indicators[0]}, or for an indicator of your own, its --scale."
    )
