"""Choosing the sheets that hold codes, and saying what is wrong with those that only seem to."""

from collections.abc import Sequence

from coders.reference.layout import Layout, holds_codes
from coders.reference.layout_finder import layout_of
from coders.reference.log import Log
from coders.reference.names import squashed
from coders.reference.options import COLUMN_LISTS, Settings
from coders.reference.sheets import Sheet
from coders.reference.titles import nobodys
from instrument.files.errors import InputError
from instrument.files.numbers import parse_number
from instrument.prose import listed


def check_columns(sheets: Sequence[Sheet], settings: Settings) -> None:
    def exists(header: str) -> bool:
        return any(sheet.positions_of(header) for sheet in sheets)

    problems = [
        f'--column {role}={header}: there is no column "{part.strip()}". {sheets[0].list_columns()}'
        for role, header in (settings.columns if sheets else ())
        for part in (header.split(",") if role in COLUMN_LISTS and not exists(header) else [header])
        if not exists(part)
    ]
    if problems:
        raise InputError(problems)


def coded_layouts(sheets: Sequence[Sheet], settings: Settings, log: Log) -> list[Layout]:
    """The sheets that hold codes. Others may stand beside them: instructions, a codebook, lists for menus."""
    usable, skipped = [], []
    for sheet in sheets:
        try:
            layout = layout_of(sheet, settings, alone=len(sheets) == 1)
        except InputError as error:
            log.problems += error.problems
            continue
        if layout.sheet.needs_coder and "coder" not in layout.roles:
            log.problems.append(
                f"{sheet.name}: a form is repeated, and no column says who filled it in. An instance number "
                f"is not a coder. Name the column with --column coder=HEADER. {sheet.list_columns()}"
            )
        elif layout.codes and (layout.has_units or _rows_are_units(layout)):
            usable.append(layout)
        elif _has_orphan_codes(layout, settings):
            log.problems.append(_why_unusable(layout, settings))
        else:
            skipped.append(layout)
    if any(layout.has_units for layout in usable):
        skipped += [layout for layout in usable if not layout.has_units]
        usable = [layout for layout in usable if layout.has_units]
    log.problems += _renamed_columns(usable, settings)
    for find, why in (
        (_side_tables, "no column of it is named as an indicator"),
        (nobodys, "its name is no coder's. If it is a coder's sheet, rename it"),
    ):
        aside = {layout.sheet.name for layout in find(usable, settings)}
        log.warnings += [f"{name} was not read, since {why}." for name in sorted(aside)]
        usable = [layout for layout in usable if layout.sheet.name not in aside]
    if not usable and not log.problems:
        log.problems += [_why_unusable(layout, settings) for layout in skipped] or ["No file holds codes."]
    log.stop_on_problems()
    files = {layout.sheet.stem for layout in usable}
    for layout in skipped:
        said = log.notes if layout.sheet.stem in files else log.warnings
        said.append(f"{layout.sheet.name} was not read, since it holds no codes of units.")
    return usable


def _renamed_columns(layouts: Sequence[Layout], settings: Settings) -> list[str]:
    """A coder who changed a header of the common form would otherwise lose those codes."""
    if settings.mapped or settings.takes_any_indicator:
        return []
    forms = [layout for layout in layouts if layout.lacks_coder]
    usual = {
        (len(layout.sheet.header), column.position): column.indicator
        for layout in forms
        for column in layout.codes
        if column.indicator in settings.known.values()
    }
    problems = []
    for layout in forms:
        sheet, own = layout.sheet, {column.indicator for column in layout.codes}
        foreign = [
            c.position for c in layout.codes if c.indicator and c.indicator not in settings.known.values()
        ]
        for at in (*layout.others, *foreign):
            name, title = usual.get((len(sheet.header), at)), sheet.header[at]
            if name and name not in own and holds_codes(sheet, at, settings):
                problems.append(
                    f'{sheet.name} has "{title}" where other sheets have {name}. If they are the same, give '
                    f'--map "{title}={name}"; if not, --column "ignore={title}".'
                )
    return problems


def _side_tables(layouts: Sequence[Layout], settings: Settings) -> list[Layout]:
    """Small numbers under unknown headers are not codes where another sheet of the file has known ones."""

    def is_foreign(layout: Layout) -> bool:
        return all(c.indicator and squashed(c.indicator) not in settings.known for c in layout.codes)

    coded = {layout.sheet.stem for layout in layouts if not is_foreign(layout)}
    return [
        x for x in layouts if is_foreign(x) and x.sheet.stem in coded and not settings.takes_any_indicator
    ]


def _rows_are_units(layout: Layout) -> bool:
    """Coders side by side need no ids. Rows of different files are never paired by their order."""
    return "coder" not in layout.roles and len({column.coder for column in layout.codes} - {None}) > 1


def _has_orphan_codes(layout: Layout, settings: Settings) -> bool:
    named = [column.position for column in layout.codes if column.indicator in settings.known.values()]
    numbers = sum(parse_number(cell) is not None for at in named for cell in layout.sheet.values(at))
    return numbers > 5 * len(named) and "level" not in map(str.casefold, layout.sheet.header)


def _why_unusable(layout: Layout, settings: Settings) -> str:
    sheet = layout.sheet
    if not any(sheet.header):
        return f"{sheet.name} holds no codes in a layout that Calibrant reads."
    if not layout.has_units:
        turned = (
            " If each row is a coder and each column a unit, transpose it." if "coder" in layout.roles else ""
        )
        return (
            f'{sheet.name} has no column that names the unit: "unit_id", or "conversation" and "speaker". '
            f"{sheet.list_columns()} Rename one, or give --column unit_id=HEADER.{turned}"
        )
    if "indicator" in layout.roles:
        return (
            f'{sheet.name} has no "code" column. {sheet.list_columns()} Rename one, or give --column '
            "code=HEADER."
        )
    indicators = list(settings.rubric.indicators)
    return (
        f'{sheet.name} has no column of codes: neither "indicator" and "code", nor one named as an indicator '
        f"({listed(indicators, 12)}). {sheet.list_columns()} Give --column code=HEADER, or --map "
        f"HEADER={indicators[0]}."
    )
