"""The one reader of coded files."""

import gc
import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

from coders.reference.assembling import checked_codes, reference_set, remarks_of, with_circumstances
from coders.reference.choosing import coded_layouts
from coders.reference.codes import read_cells, scales_of, with_indicators
from coders.reference.frozen import FrozenSet, frozen_set
from coders.reference.joining import join_texts
from coders.reference.layout import Layout
from coders.reference.log import Log
from coders.reference.model import ReferenceSet
from coders.reference.options import ReferenceOptions, Settings
from coders.reference.rows import long_form
from coders.reference.sheets import Sheet
from coders.reference.sources import SourceReader, paths_of, short_name
from coders.reference.titles import with_titles
from coders.reference.units import units_of_rows
from instrument.files.errors import InputError
from instrument.files.frames import FRAME_NAME, is_frame
from instrument.prose import listed
from instrument.texts import ReadingLog
from instrument.texts.options import Pairs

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
    sources: Any,
    rubric: "Rubric",
    *,
    text: TextNeed = "optional",
    expected: Pairs = (),
    **options: Unpack[ReferenceOptions],
) -> ReferenceSet:
    """Read a path, several paths or a DataFrame. `calibrant.read_reference` describes the options.

    `expected` gives the scales of a study's codebook.
    """
    if isinstance(options.get("transcripts"), list | tuple) and not options["transcripts"]:
        options["transcripts"] = None
    paths = [] if is_frame(sources) else paths_of(sources)
    name = listed([short_name(path) for path in paths]) if paths else FRAME_NAME
    if frozen := _frozen(paths):
        sources = frozen.codes
        if isinstance(frozen.scale, dict):
            expected = frozen.scale
        else:
            options["scale"] = options.get("scale") or frozen.scale
        if options.get("transcripts") is None:
            options["transcripts"] = frozen.transcripts
    settings, log = Settings.of(rubric, options, needs_text=text == "required", expected=expected), Log()
    reader = SourceReader(settings, options.get("loops"), log)
    parts = [reader.sheets(given) for given in (sources, options.get("repeats")) if given is not None]
    has_transcripts = options.get("transcripts") is not None
    reading = ReadingLog(matched_columns=_matched_columns([*chain(*parts)], options, settings), quiet=True)
    layouts = [
        (layout, bool(repeats))
        for repeats, sheets in enumerate(parts)
        for layout in with_titles(coded_layouts(sheets, settings, log), settings, log)
    ]
    log.notes += reader.grid_notes()
    log.if_duplicates = {x.sheet.name: absent for x, _ in layouts if (absent := _absent_columns(x, settings))}
    rows, cells = long_form(layouts, settings, log)
    del parts, layouts  # they hold every cell a second time
    cells = with_indicators(cells, settings, log, name)
    cells, scales = read_cells(cells, scales_of(cells, settings, log), reader.choices, settings)
    units, rows["unit"] = units_of_rows(rows, cells, log, texts_stand_alone=not has_transcripts)
    cells = with_circumstances(cells, rows, units, log)
    codes, scales = checked_codes(cells, scales, settings, log, trusted=frozen is not None)
    if codes.empty:
        reasons = "".join(f" Some were left out because {exclusion.reason}." for exclusion in log.exclusions)
        raise InputError(
            f"{name} holds no codes.{reasons} Check that it is the file that the coders filled in."
        )
    units["is_coded"] = units.index.isin(codes["unit"])
    texts = join_texts(units, options, reading, log, needs_text=settings.needs_text, source=name)
    reference = reference_set(
        codes, units, texts, scales, rows, remarks_of(cells, units), settings, log, name
    )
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


def _matched_columns(sheets: Sequence[Sheet], options: ReferenceOptions, settings: Settings) -> set[str]:
    """The headers of `--column` that the coded files have. Any other may yet be the transcripts'."""
    matched, problems = set(), []
    for role, header in settings.columns if sheets else ():
        parts = [header] if any(sheet.positions_of(header) for sheet in sheets) else header.split(",")
        absent = [part.strip() for part in parts if not any(sheet.positions_of(part) for sheet in sheets)]
        if not absent:
            matched |= {header, role}  # the two may have been swapped
        elif options.get("transcripts") is None:
            problems.append(
                f'--column {role}={header}: there is no column "{absent[0]}". {sheets[0].list_columns()}'
            )
    if problems:
        raise InputError(problems)
    return matched


def _absent_columns(layout: Layout, settings: Settings) -> str | None:
    """What to say first if the sheet turns out to be full of duplicates."""
    roles, sheet = layout.roles, layout.sheet
    absent = [
        *(role for role in ("conversation", "speaker") if not roles.keys() & {role, "unit_id", "turn"}),
        *({"coder"} & layout.titled),
        *({"indicator"} & layout.titled if layout.codes[0].indicator not in settings.known.values() else ()),
    ]
    if not absent:
        return None
    quoted = " or ".join(f'"{role}"' for role in absent)
    nameless = " If nobody knows who gave which rating, give --anonymous-coders." * ("coder" in absent)
    return (
        f"{sheet.name} has no {quoted} column, so its rows cannot be told apart. {sheet.list_columns()} "
        f"Add it, or give --column {absent[0]}=HEADER.{nameless}"
    )
