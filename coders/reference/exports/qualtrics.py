"""Qualtrics exports, current and legacy, with loop-and-merge blocks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from coders.reference.names import ROLES, squashed
from coders.reference.sheets import Sheet, sheet_below, top_rows
from instrument.files.errors import InputError
from instrument.files.grid import padded
from instrument.files.grids import Grid
from instrument.files.tables import read_table
from instrument.names import loose
from instrument.prose import listed

KIND = "a Qualtrics export"
_IMPORT_ID = re.compile(r"""["']ImportId["']\s*:\s*["']([^"']*)""")
_LEGACY_NAME = re.compile(r"V\d\d?")
#: Qualtrics' own columns, by name or import id. They hold no rating, and several identify a person.
_OWN = frozenset({
    "startdate", "enddate", "status", "ipaddress", "progress", "duration", "durationinseconds", "finished",
    "recordeddate", "responseid", "recordid", "responseset", "name", "emailaddress", "recipientlastname",
    "recipientfirstname", "recipientemail", "externalreference", "externaldatareference", "locationlatitude",
    "locationlongitude", "locationaccuracy", "distributionchannel", "userlanguage", "qrecaptchascore",
})  # fmt: skip
_NOT_A_RATING = re.compile(r"_TEXT$|_DO(_|$)|^DO-|_(First|Last) Click$|_Page Submit$|_Click Count$")
_LOOPED = (re.compile(r"A?(?P<loop>\d+)_(?P<name>\D.*)"), re.compile(r"(?P<name>.+)\((?P<loop>\d+)\)"))
#: A status is a sum of these flags, or their words: 40 is "EX Spam", and 9 "Survey Preview Spam".
_NOT_A_RESPONSE = (
    (1, "preview", "it is a survey preview"),
    (2, "test", "it is a test response"),
    (8, "spam", "Qualtrics marked it as spam"),
    (256, "synthetic", "it is a synthetic response"),
)
_SEVERAL = re.compile(r"\d+(,\d+)+")
_UNFINISHED = ("0", "false", "falsch", "faux", "falso", "onwaar")


def qualtrics_sheet(grid: Grid, stem: str, *, asked_for: Sequence[str]) -> Sheet | None:
    """None for any other table. Qualtrics' own columns are hidden, except those `asked_for` by name."""
    top = top_rows(grid)
    # Whatever stands more than two rows above the import ids is a title.
    marked = next((at for at, (_, cells) in enumerate(top) if any(map(_IMPORT_ID.search, cells))), 0)
    top = top[max(marked - 2, 0) :]
    names = top[0][1]
    rows = [padded(cells, len(names))[: len(names)] for _, cells in top[1:3]]
    ids_at = next((at for at, row in enumerate(rows) if any(map(_IMPORT_ID.search, row))), None)
    is_legacy = bool(rows) and names[0] == "V1" and squashed(rows[0][0]) == "responseid"
    is_plain = {"responseid", "startdate"} <= set(map(squashed, names))
    if ids_at is None and not is_legacy and not is_plain:
        return None
    # Workbooks have the question texts without the import ids, and SPSS files have neither.
    has_texts = is_legacy or (
        bool(rows) and any(squashed(text) in _OWN for text in rows[0]) and not grid.has_header
    )
    texts = rows[0] if ids_at == 1 or (ids_at is None and has_texts) else [""] * len(names)
    ids = [_import_id(cell) for cell in rows[ids_at]] if ids_at is not None else [""] * len(names)
    names = [
        text if is_legacy and _LEGACY_NAME.fullmatch(name) else name
        for name, text in zip(names, texts, strict=True)
    ]
    own = {
        key: at for at in range(len(names)) for key in (squashed(ids[at]), squashed(names[at])) if key in _OWN
    }
    response = own.get("responseid", own.get("recordid"))
    hidden = {
        at for at in own.values() if at != response and squashed(names[at]) not in map(squashed, asked_for)
    }
    header = ["" if at in hidden or _NOT_A_RATING.search(name) else name for at, name in enumerate(names)]
    sheet = sheet_below(grid, top[int(has_texts) if ids_at is None else ids_at + 1][0], header, stem)
    several = frozenset(
        at for at, name in enumerate(header) if name and _is_select_all(set(sheet.values(at)))
    )
    titles = listed([header[at] for at in sorted(several)])
    return replace(
        sheet,
        kind=KIND,
        not_codes=several,
        notes=[f"{grid.name}: questions that take several answers were not read: {titles}."] * bool(several),
        captions={
            **sheet.captions,
            **{at: text for at, text in enumerate(texts) if text and at not in own.values()},
        },
        fallbacks={} if response is None else {"coder": response},
        left_out={
            number: why for number, *cells in sheet.cells.itertuples() if (why := _why_left_out(cells, own))
        },
    )


def unlooped(sheet: Sheet, loops: Any, *, needs_map: bool) -> Sheet:
    """A row for each response and iteration, with the unit that the table `loops` gives the iteration."""
    looped = {
        at: m for at, name in enumerate(sheet.header) for form in _LOOPED if (m := form.fullmatch(name))
    }
    if not looped:
        return sheet
    iterations = sorted({match["loop"] for match in looped.values()}, key=int)
    titles, units = _units(sheet, iterations, loops, needs_map=needs_map)
    columns = {(match["loop"], match["name"]): at for at, match in looped.items()}
    questions = {match["name"]: at for at, match in reversed(looped.items())}
    plain = [at for at, name in enumerate(sheet.header) if name and at not in looped]
    sources = {loop: [*plain, *(columns.get((loop, name), -1) for name in questions)] for loop in iterations}
    parts = [
        sheet.cells.reindex(columns=sources[loop], fill_value="").set_axis(
            range(len(plain) + len(questions)), axis=1
        )
        for loop in iterations
    ]
    for loop, part in zip(iterations, parts, strict=True):
        part[list(range(part.shape[1], part.shape[1] + len(titles)))] = units[loop]
    origins = [(number, loop) for loop in iterations for number in sheet.cells.index]

    def place(row: int, position: int | None) -> str:
        number, loop = origins[row]
        if position is None or position >= len(sources[loop]) or sources[loop][position] < 0:
            return f"{sheet.place(number, None)}, loop {loop}"
        return sheet.place(number, sources[loop][position])

    first = [*plain, *questions.values()]
    ungrouped = (
        f"{sheet.name}: each iteration of the loop was read as a unit and a group of its own, so intervals "
        "are too narrow if units share a conversation. Name them with --loops FILE."
    )
    return replace(
        sheet,
        header=[*(sheet.header[at] for at in plain), *questions, *titles],
        cells=pd.concat(parts, ignore_index=True).astype(object),
        # A question outside the loop was answered once, and is about no iteration's unit.
        not_codes=frozenset(
            [
                *range(len(plain)),
                *(first.index(questions[looped[at]["name"]]) for at in sheet.not_codes if at in looped),
            ]
        ),
        place=place,
        captions={new: sheet.captions[at] for new, at in enumerate(first) if at in sheet.captions},
        value_labels={
            new: sheet.value_labels[at] for new, at in enumerate(first) if at in sheet.value_labels
        },
        fallbacks={role: plain.index(at) for role, at in sheet.fallbacks.items()},
        left_out={row: sheet.left_out[n] for row, (n, _) in enumerate(origins) if n in sheet.left_out},
        warnings=[ungrouped] if loops is None else [],
    )


def _units(
    sheet: Sheet, iterations: Sequence[str], loops: Any, *, needs_map: bool
) -> tuple[list[str], Mapping[str, list[str]]]:
    if loops is None and needs_map:
        raise InputError(
            f"{sheet.name} is a Qualtrics loop, which does not say what each iteration showed. Give --loops "
            "FILE: a table with the columns iteration, conversation and speaker (or iteration and unit_id)."
        )
    if loops is None:
        return ["unit_id"], {loop: [f"loop {loop}"] for loop in iterations}
    columns = {"iteration": ("loop", "loop_number"), **{role: ROLES[role] for role in ("unit_id", "speaker")}}
    table = read_table(loops, columns=columns, required=["iteration"])
    kept = [at for at in range(len(table.header)) if at != table.columns["iteration"]]
    units: dict[str, list[str]] = {}
    problems = []
    for row in table:
        cells = [row.cells[at] for at in kept]
        if units.setdefault(loose(row["iteration"]), cells) != cells:
            problems.append(f"{row.place()}: iteration {row['iteration']} has two units. Keep one.")
    problems += [
        f"{table.name} has no row for iteration {n} of {sheet.name}. Add it."
        for n in iterations
        if n not in units
    ]
    if problems:
        raise InputError(problems)
    return [table.header[at] for at in kept], units


def _import_id(cell: str) -> str:
    match = _IMPORT_ID.search(cell)
    return match[1] if match else ""


def _why_left_out(cells: Sequence[str], own: Mapping[str, int]) -> str | None:
    status, channel, finished = (
        squashed(cells[own[key]]) if key in own else ""
        for key in ("status", "distributionchannel", "finished")
    )
    flags = int(status) if status.isdecimal() else 0
    reasons = (
        why for flag, word, why in _NOT_A_RESPONSE if flags & flag or word in status or word == channel
    )
    return next(reasons, "the response is unfinished" if finished in _UNFINISHED else None)


def _is_select_all(answers: set[str]) -> bool:
    """Qualtrics writes fractions with a point, and the choices that were ticked in order with commas."""
    lists = [list(map(int, answer.split(","))) for answer in answers if _SEVERAL.fullmatch(answer)]
    return bool(lists) and all(ticked == sorted(set(ticked)) for ticked in lists)
