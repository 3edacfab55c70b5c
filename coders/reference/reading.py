"""The one reader of coded files."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, Unpack

from coders.reference.assembling import assemble
from coders.reference.collecting import Collector
from coders.reference.frozen import FrozenSet, frozen_set
from coders.reference.layout import Layout, positions_of
from coders.reference.layout_finder import layout_of
from coders.reference.log import Log
from coders.reference.model import ReferenceSet
from coders.reference.names import listed, squashed
from coders.reference.options import COLUMN_LISTS, ReferenceOptions, Settings
from coders.reference.sheets import BARE, Sheet
from coders.reference.sources import SourceReader, paths_of, short_name
from coders.reference.titles import lacks_coder, lacks_indicator, with_titles
from instrument.files.errors import InputError
from instrument.files.grids import is_frame
from instrument.files.numbers import parse_number

if TYPE_CHECKING:
    from instrument.rubric import Rubric

TextNeed = Literal["optional", "required"]


def read_codes(
    sources: Any, rubric: "Rubric", *, text: TextNeed = "optional", **options: Unpack[ReferenceOptions]
) -> ReferenceSet:
    """Read a path, several paths or a DataFrame. `calibrant.read_reference` describes the options."""
    if isinstance(options.get("transcripts"), list | tuple) and not options["transcripts"]:
        options["transcripts"] = None
    name = "the DataFrame" if is_frame(sources) else listed([short_name(path) for path in paths_of(sources)])
    if frozen := _frozen(sources):
        sources, options["scale"] = frozen.codes, options.get("scale") or frozen.scale
        if options.get("transcripts") is None:
            options["transcripts"] = frozen.transcripts
    settings, log = Settings.of(rubric, options, needs_text=text == "required"), Log()
    reader = SourceReader(settings, options.get("loops"), log)
    parts = [(reader.sheets(sources), False)]
    if options.get("repeats") is not None:
        parts.append((reader.sheets(options["repeats"]), True))
    _check_columns([sheet for sheets, _ in parts for sheet in sheets], settings)
    collector = Collector(settings, log, reader.choices)
    for sheets, repeats in parts:
        _collect(_layouts(sheets, settings, log), collector, repeats=repeats)
    log.notes += reader.grid_notes()
    reference = assemble(collector, options, source=name)
    if frozen is None:
        return reference
    # A frozen set is cited whole: the same codes of other texts, or by another codebook, are another set.
    whole = json.dumps([reference.digest, reference.codebook_version, frozen.text_digests])
    digest = hashlib.sha256(whole.encode()).hexdigest()[: len(reference.digest)]
    return replace(reference, digest=digest, frozen_path=frozen.folder)


def _frozen(sources: Any) -> FrozenSet | None:
    paths = [] if is_frame(sources) else paths_of(sources)
    found = [frozen for path in paths if (frozen := frozen_set(path))]
    if found and len(paths) > 1:
        raise InputError(
            f"{found[0].folder} is a frozen reference set. Give it alone, with no other --reference."
        )
    return found[0] if found else None


def _check_columns(sheets: Sequence[Sheet], settings: Settings) -> None:
    def exists(header: str) -> bool:
        return any(positions_of(sheet, header) for sheet in sheets)

    problems = [
        f'--column {role}={header}: there is no column "{part.strip()}". {_columns_of(sheets[0])}'
        for role, header in (settings.columns if sheets else ())
        for part in (header.split(",") if role in COLUMN_LISTS and not exists(header) else [header])
        if not exists(part)
    ]
    if problems:
        raise InputError(problems)


def _layouts(sheets: Sequence[Sheet], settings: Settings, log: Log) -> list[Layout]:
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
                f"is not a coder. Name the column with --column coder=HEADER. {_columns_of(sheet)}"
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
    usable = _without_side_tables(usable, settings, log)
    if not usable and not log.problems:
        log.problems += [_why_unusable(layout, settings) for layout in skipped] or ["No file holds codes."]
    log.stop_on_problems()
    files = {layout.sheet.stem for layout in usable}
    for layout in skipped:
        said = log.notes if layout.sheet.stem in files else log.warnings
        said.append(f"{layout.sheet.name} was not read, since it holds no codes of units.")
    return usable


def _without_side_tables(layouts: Sequence[Layout], settings: Settings, log: Log) -> list[Layout]:
    """Small numbers under unknown headers are not codes where another sheet of the file has known ones."""

    def is_foreign(layout: Layout) -> bool:
        return all(c.indicator and squashed(c.indicator) not in settings.known for c in layout.codes)

    coded = {layout.sheet.stem for layout in layouts if not is_foreign(layout)}
    aside = [
        x for x in layouts if is_foreign(x) and x.sheet.stem in coded and not settings.takes_any_indicator
    ]
    log.warnings += [
        f"{x.sheet.name} was not read, since no column of it is named as an indicator." for x in aside
    ]
    return [layout for layout in layouts if layout not in aside]


def _rows_are_units(layout: Layout) -> bool:
    """Coders side by side need no ids. Rows of different files are never paired by their order."""
    return "coder" not in layout.roles and len({column.coder for column in layout.codes} - {None}) > 1


def _has_orphan_codes(layout: Layout, settings: Settings) -> bool:
    named = [column.position for column in layout.codes if column.indicator in settings.known.values()]
    rows = islice(layout.sheet.rows(), 100)
    numbers = sum(parse_number(cells[at]) is not None for _, cells in rows for at in named)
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
            f"{_columns_of(sheet)} Rename one, or give --column unit_id=HEADER.{turned}"
        )
    if "indicator" in layout.roles:
        return (
            f'{sheet.name} has no "code" column. {_columns_of(sheet)} Rename one, or give --column '
            "code=HEADER."
        )
    indicators = list(settings.rubric.indicators)
    return (
        f'{sheet.name} has no column of codes: neither "indicator" and "code", nor one named as an indicator '
        f"({listed(indicators, 12)}). {_columns_of(sheet)} Give --column code=HEADER, or --map "
        f"HEADER={indicators[0]}."
    )


def _columns_of(sheet: Sheet) -> str:
    titles = [f'"{title[:40]}"' for title in sheet.header if title]
    return f"Its columns are {listed(titles, 20)}."


def _collect(layouts: Sequence[Layout], collector: Collector, *, repeats: bool) -> None:
    settings, log = collector.settings, collector.log
    for plain, layout in zip(layouts, with_titles(layouts, settings), strict=True):
        sheet, first = layout.sheet, layout.codes[0]
        named = [f'coder "{first.coder}"'] * lacks_coder(plain) + [
            f'indicator "{first.indicator}"'
        ] * lacks_indicator(plain)
        taken = f"; {' and '.join(named)}, which no column gives" if named else ""
        log.notes += [*sheet.notes, f"{sheet.name}: {plain.described()}{taken}."]
        log.warnings += [*sheet.warnings, *layout.warnings]
        if not layout.has_units:
            log.warnings.append(_unnamed_rows(sheet))
        any_name = lacks_indicator(plain) and not settings.needs_text and not settings.mapped
        try:
            collector.add(layout, repeats=repeats, any_name=any_name)
        except InputError as error:
            log.problems += error.problems


def _unnamed_rows(sheet: Sheet) -> str:
    turned = " If its rows are the coders, transpose it." if sheet.kind == BARE else ""
    return f"{sheet.name} names no units, so each row was read as a unit and a group of its own.{turned}"
