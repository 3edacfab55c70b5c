"""The one reader of coded files."""

import gc
import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

from coders.reference.assembling import assemble
from coders.reference.choosing import check_columns, coded_layouts
from coders.reference.collecting import Collector, SheetReader
from coders.reference.frozen import FrozenSet, frozen_set
from coders.reference.layout import Layout
from coders.reference.log import Log
from coders.reference.model import ReferenceSet
from coders.reference.options import ReferenceOptions, Settings
from coders.reference.sheets import BARE, Sheet
from coders.reference.sources import SourceReader, paths_of, short_name
from coders.reference.titles import with_titles
from instrument.files.errors import InputError
from instrument.files.frames import FRAME_NAME, is_frame
from instrument.prose import listed

if TYPE_CHECKING:
    from instrument.rubric import Rubric

TextNeed = Literal["optional", "required"]


@contextmanager
def _without_collecting_garbage() -> Iterator[None]:
    """A large file makes a million small objects and no cycles. Searching them would add a fifth."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_without_collecting_garbage()
def read_codes(
    sources: Any, rubric: "Rubric", *, text: TextNeed = "optional", **options: Unpack[ReferenceOptions]
) -> ReferenceSet:
    """Read a path, several paths or a DataFrame. `calibrant.read_reference` describes the options."""
    if isinstance(options.get("transcripts"), list | tuple) and not options["transcripts"]:
        options["transcripts"] = None
    paths = [] if is_frame(sources) else paths_of(sources)
    name = listed([short_name(path) for path in paths]) if paths else FRAME_NAME
    if frozen := _frozen(paths):
        sources, options["scale"] = frozen.codes, options.get("scale") or frozen.scale
        if options.get("transcripts") is None:
            options["transcripts"] = frozen.transcripts
    settings, log = Settings.of(rubric, options, needs_text=text == "required"), Log()
    reader = SourceReader(settings, options.get("loops"), log)
    parts = [(reader.sheets(sources), False)]
    if options.get("repeats") is not None:
        parts.append((reader.sheets(options["repeats"]), True))
    check_columns([sheet for sheets, _ in parts for sheet in sheets], settings)
    collector = Collector(settings, log, reader.choices)
    for sheets, repeats in parts:
        _collect(coded_layouts(sheets, settings, log), collector, repeats=repeats)
    log.notes += reader.grid_notes()
    reference = assemble(collector, options, source=name)
    return _with_uncoded_noted(reference) if frozen is None else _as_frozen(reference, frozen)


def _with_uncoded_noted(reference: ReferenceSet) -> ReferenceSet:
    """Not for a frozen set, whose study left those units out by design."""
    if not (uncoded := reference.text_without_codes):
        return reference
    note = f"Units of the transcripts that nobody coded ({len(uncoded):,}): {listed(uncoded)}."
    return replace(reference, notes=(*reference.notes, note))


def _as_frozen(reference: ReferenceSet, frozen: FrozenSet) -> ReferenceSet:
    # A frozen set is cited whole: the same codes of other texts, or by another codebook, are another set.
    whole = json.dumps([reference.digest, reference.codebook_version, frozen.text_digests])
    digest = hashlib.sha256(whole.encode()).hexdigest()[: len(reference.digest)]
    return replace(reference, digest=digest, frozen_path=frozen.folder)


def _frozen(paths: Sequence[Path]) -> FrozenSet | None:
    sets = [frozen for path in paths if (frozen := frozen_set(path))]
    if sets and len(paths) > 1:
        raise InputError(
            f"{sets[0].folder} is a frozen reference set. Give it alone, with no other --reference."
        )
    return sets[0] if sets else None


def _collect(layouts: Sequence[Layout], collector: Collector, *, repeats: bool) -> None:
    settings, log = collector.settings, collector.log
    for plain, layout in zip(layouts, with_titles(layouts, settings), strict=True):
        sheet, first = layout.sheet, layout.codes[0]
        named = [f'coder "{first.coder}"'] * plain.lacks_coder
        named += [f'indicator "{first.indicator}"'] * plain.lacks_indicator
        taken = f"; {' and '.join(named)}, which no column gives" if named else ""
        log.notes += [*sheet.notes, f"{sheet.name}: {plain.described()}{taken}."]
        log.warnings += [*sheet.warnings, *layout.warnings]
        if not layout.has_units:
            log.warnings.append(_unnamed_rows(sheet))
        if absent := _absent_columns(plain, layout, settings):
            collector.absent_columns[sheet.name] = absent
        if plain.lacks_coder:
            collector.coders_by_title.add(first.coder or "")
        any_name = plain.lacks_indicator and not settings.needs_text and not settings.mapped
        try:
            SheetReader(collector, layout, repeats=repeats, any_name=any_name).read()
        except InputError as error:
            log.problems += error.problems


def _absent_columns(plain: Layout, titled: Layout, settings: Settings) -> str | None:
    """What to say first if the sheet turns out to be full of duplicates."""
    roles, sheet = titled.roles, plain.sheet
    absent = [
        *(role for role in ("conversation", "speaker") if role not in roles and "unit_id" not in roles),
        *["coder"] * plain.lacks_coder,
        *["indicator"] * (plain.lacks_indicator and titled.codes[0].indicator not in settings.known.values()),
    ]
    if not absent:
        return None
    quoted = " or ".join(f'"{role}"' for role in absent)
    return (
        f"{sheet.name} has no {quoted} column, so its rows cannot be told apart. {sheet.list_columns()} "
        f"Add it, or give --column {absent[0]}=HEADER."
    )


def _unnamed_rows(sheet: Sheet) -> str:
    turned = " If its rows are the coders, transpose it." if sheet.kind == BARE else ""
    return f"{sheet.name} names no units, so each row was read as a unit and a group of its own.{turned}"
