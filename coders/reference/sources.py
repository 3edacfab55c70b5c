"""Files, folders and DataFrames as sheets, whichever program wrote them."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from coders.reference.exports import annotation_tools as tools
from coders.reference.exports.qualtrics import qualtrics_sheet, unlooped
from coders.reference.exports.records import answer_text, mappings, sheet_of_records
from coders.reference.exports.redcap import dictionary_choices, redcap_sheet
from coders.reference.log import Log
from coders.reference.names import ROLES, squashed
from coders.reference.options import Settings
from coders.reference.sheets import Sheet, sheet_of, top_rows
from instrument.files.decoding import open_input, read_text
from instrument.files.errors import InputError
from instrument.files.folders import is_report, list_files
from instrument.files.grids import TABLE_SUFFIXES, Grid, is_frame, read_grids
from instrument.files.json_documents import parse_json
from instrument.prose import listed

JSON_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson"})
#: Passing over one of these would lose a coder, so it is opened, and refused with a remedy.
_UNREADABLE_TABLES = frozenset({".ods", ".xlsb", ".numbers"})
_NVIVO_PROJECTS = (".nvp", ".nvpx")
_NVIVO = (
    "{name} is NVivo output. A coding comparison holds kappas and percentages, from which no coder's "
    "ratings can be recovered. Give a table of each coder's code for each unit."
)


def short_name(path: Path) -> str:
    """Results name files without the folders above them, so that they are the same on every machine."""
    return Path(os.path.abspath(path)).name  # noqa: PTH100 (resolve() would follow links)


def paths_of(sources: Any) -> list[Path]:
    many = [sources] if isinstance(sources, str | os.PathLike) else sources
    if (
        not isinstance(many, Sequence)
        or not many
        or not all(isinstance(one, str | os.PathLike) for one in many)
    ):
        raise InputError("Give a path, a list of paths or a DataFrame.")
    return [Path(one) for one in many]


class SourceReader:
    """`choices` fills with the labels of any REDCap data dictionary among the files."""

    def __init__(self, settings: Settings, loops: Any, log: Log, *, unloop: bool = True) -> None:
        self.settings, self.loops, self.log, self.unloop = settings, loops, log, unloop
        self.choices: dict[str, dict[str, float]] = {}
        self.grids: list[tuple[Grid, str]] = []
        self._headers = {*map(squashed, chain(*ROLES.values())), *settings.known}

    def sheets(self, sources: Any) -> list[Sheet]:
        if is_frame(sources):
            return list(self._of_grid(read_grids(sources)[0], "codes"))
        sheets: list[Sheet] = []
        stored: dict[str, list[Mapping[str, Any]]] = defaultdict(list)
        for path, name in self._files(paths_of(sources)):
            try:
                sheets += self._of_file(path, name, stored)
            except InputError as error:
                self.log.problems += error.problems
        self.log.stop_on_problems()
        return [*sheets, *(tools.label_studio_sheet(name, name, records) for name, records in stored.items())]

    def grid_notes(self) -> list[str]:
        """Complete once the rows have been read."""
        return [
            note.replace(given, grid.file) if given in note or grid.file in note else f"{grid.file}: {note}"
            for grid, given in self.grids
            for note in grid.notes
        ]

    def _files(self, paths: Sequence[Path]) -> list[tuple[Path, str]]:
        if reports := [path for path in paths if is_report(path)]:
            raise InputError(
                f"{reports[0]} holds a report of Calibrant's, whose tables are no codes. Name the coded "
                "files themselves."
            )
        files = list_files(paths)
        named = [file for file in files if file in paths or self._is_table(file)]
        # Storage writes annotations without an ending, and ReCal's tables are often .txt.
        named = named or [file for file in files if file.suffix.lower() in ("", ".txt")]
        if not named:
            raise InputError(
                f"{paths[0]} holds no table or JSON file of codes. It has {listed([f.name for f in files])}."
            )
        if others := [file.name for file in files if file not in named]:
            self.log.notes.append(f"These files are no tables, and were not read: {listed(others)}.")
        whole = [Path(os.path.abspath(file)) for file in named]  # noqa: PTH100
        try:
            root = Path(os.path.commonpath([file.parent for file in whole]))
        except ValueError:
            return [(file, f"{number}/{file.name}") for number, file in enumerate(named, 1)]
        return [(file, full.relative_to(root).as_posix()) for file, full in zip(named, whole, strict=True)]

    def _is_table(self, file: Path) -> bool:
        """Excel saves "Unicode text" as .txt, and so do the authors of notes and transcripts."""
        if file.suffix.lower() != ".txt":
            return file.suffix.lower() in TABLE_SUFFIXES | JSON_SUFFIXES | _UNREADABLE_TABLES
        try:
            rows = top_rows(read_grids(file, headers=self._headers)[0])
        except InputError:
            return False
        return any(len(self._headers.intersection(map(squashed, cells))) > 1 for _, cells in rows)

    def _of_file(self, path: Path, name: str, stored: dict[str, list[Mapping[str, Any]]]) -> list[Sheet]:
        stem = name.removesuffix(path.suffix)
        if path.suffix.lower() in _NVIVO_PROJECTS:
            raise InputError(_NVIVO.format(name=name))
        if is_json(path):
            document = _json_or_lines(read_text(path).text, name)
            if isinstance(document, Mapping) and tools.is_label_studio(document):
                stored[short_name(path.parent) if path.suffix == "" else "annotations"].append(document)
                return []
            return [self._of_json(document, name, stem)]
        grids = [replace(grid, file=name) for grid in read_grids(path, headers=self._headers)]
        self.grids += [(grid, str(path)) for grid in grids]
        return [sheet for grid in grids for sheet in self._of_grid(grid, stem)]

    def _of_grid(self, grid: Grid, stem: str) -> Iterator[Sheet]:
        settings = self.settings
        for _, cells in top_rows(grid)[:5]:
            keys = set(map(squashed, cells))
            if {"kappa", "agreement"} <= keys and not keys.isdisjoint(
                ("node", "source", "aandb", "filesize")
            ):
                raise InputError(_NVIVO.format(name=grid.name))
        if (choices := dictionary_choices(grid)) is not None:
            self.choices |= choices
            self.log.notes.append(
                f"{grid.name} is a REDCap data dictionary. Its choices gave the labels' codes."
            )
        elif survey := qualtrics_sheet(grid, stem, asked_for=[header for _, header in settings.columns]):
            yield unlooped(survey, self.loops, needs_map=settings.needs_text) if self.unloop else survey
        elif redcap := redcap_sheet(grid, stem, settings):
            yield redcap
        else:
            yield _of_tool(sheet_of(grid, stem, settings))

    def _of_json(self, document: Any, name: str, stem: str) -> Sheet:
        if isinstance(document, Mapping):
            if document and all(isinstance(scores, Mapping) for scores in document.values()):
                return tools.alt_test_sheet(name, stem, document)
            lists = [value for value in document.values() if mappings(value)]
            document = lists[0] if len(lists) == 1 and "_input_hash" not in document else [document]
        records = mappings(document)
        if any(map(tools.is_label_studio, records)):
            return tools.label_studio_sheet(name, stem, records)
        if any("_input_hash" in record for record in records):
            return tools.prodigy_sheet(name, stem, records)
        placed = [(f"record {number}", record) for number, record in enumerate(records, 1)]
        if any(tools.is_argilla(list(record)) for record in records):
            return tools.argilla_sheet(name, stem, placed)
        flat = [
            (place, {key: answer_text(value) for key, value in record.items()}) for place, record in placed
        ]
        return _of_tool(sheet_of_records(name, flat, stem=stem, kind="JSON records"))


def _of_tool(sheet: Sheet) -> Sheet:
    if tools.is_argilla(sheet.header):
        records = [
            (f"row {n}", dict(zip(sheet.header, cells, strict=True)))
            for n, *cells in sheet.cells.itertuples()
        ]
        return tools.argilla_sheet(sheet.name, sheet.stem, records)
    return tools.potato_sheet(sheet) or tools.flat_label_studio_sheet(sheet) or sheet


def is_json(path: Path) -> bool:
    if path.suffix.lower() in JSON_SUFFIXES:
        return True
    if path.suffix.lower() in TABLE_SUFFIXES or not path.is_file():
        return False
    with open_input(path) as stream:
        return stream.read(200).lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"["))


def _json_or_lines(text: str, name: str) -> Any:
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if (
        len(lines) > 1
        and lines[0][1].startswith("{")
        and lines[0][1].endswith("}")
        and lines[1][1].startswith("{")
    ):
        return [parse_json(line, f"{name} (line {number})") for number, line in lines]
    return parse_json(text, name)
