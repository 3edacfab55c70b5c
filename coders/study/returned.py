"""Reading what coders send back: the coding page's downloads, and any other coded file.

A download has a row for each unit and indicator, with each answer's revision. One of format 1 has no
revisions, and is read as any other table of codes.
"""

from collections import Counter
from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, PositiveInt, TypeAdapter, ValidationError

from coders.reference.model import ReferenceSet
from coders.reference.options import ReferenceOptions
from coders.reference.reading import read_codes
from coders.reference.sources import is_json, paths_of
from coders.study.adjudication import case_id
from coders.study.resolving import is_queue
from coders.study.store import Study
from instrument.files.errors import InputError
from instrument.files.folders import list_files
from instrument.files.grid import cell_text
from instrument.files.grids import is_frame
from instrument.files.json_documents import read_json
from instrument.results import Progress

PACKET_FORMAT = 2


@dataclass(frozen=True)
class DownloadRow:
    """`code` is a level, "cannot rate", or empty. The notes are the unit's, and stand in each of its rows."""

    unit_id: str
    coder: str
    indicator: str
    code: Annotated[str, BeforeValidator(cell_text)]
    notes: str
    packet_id: str
    revision: dict[str, PositiveInt]
    notes_revision: dict[str, PositiveInt]


Download = list[DownloadRow]


def read_returned(
    study: Study, files: Any, options: ReferenceOptions, progress: Progress
) -> list[tuple[str, ReferenceSet | Download]]:
    """Each file's name and codes. They are read one by one, so that a file may lie beside its correction."""
    if is_frame(files):
        return [("the DataFrame", read_codes(files, study.rubric, **options))]
    paths = list_files(paths_of(files))
    names = Counter(path.name for path in paths)
    cases = {case_id(study, unit_id) for unit_id in study.sampled_units}
    read: list[tuple[str, ReferenceSet | Download]] = []
    problems: list[str] = []
    for done, path in enumerate(paths):
        progress("Reading files", done, len(paths))
        # With `ana/codes.csv` beside `ben/codes.csv`, it is the folder that names the coder.
        name = f"{path.parent.name}/{path.name}" if names[path.name] > 1 else path.name
        try:
            read.append((name, _read_download(path) or _read_coded(study, path, cases, options)))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(problems)
    return read


def _read_download(path: Path) -> Download | None:
    """None for any other file. It is told by its content, as mail programs rename files."""
    try:
        rows = read_json(path) if is_json(path) else []
        version = rows[0]["packet_format"]
    except (InputError, LookupError, TypeError):
        return None
    if version == 1:
        return None
    if isinstance(version, int) and version > PACKET_FORMAT:
        raise InputError(
            f"{path} has packet format {version}, which this Calibrant does not read. Upgrade it."
        )
    try:
        return TypeAdapter(Download).validate_python(rows)
    except ValidationError as error:
        record, *field = (first := error.errors()[0])["loc"]
        raise InputError(
            f"{path}, record {int(record) + 1}, {' '.join(map(str, field))}: {first['msg']}. Ask the coder "
            "to download it again."
        ) from None


def _read_coded(study: Study, path: Path, cases: Set[str], options: ReferenceOptions) -> ReferenceSet:
    if path.suffix.lower() in (".html", ".htm"):
        raise InputError(
            f"{path} is a coding page, and its codes are in the coder's browser. Ask them to open it there, "
            "press D, and send the .json file that it downloads."
        )
    try:
        reference = read_codes(path, study.rubric, **options)
    except InputError:
        _refuse_queue(study, path)
        raise
    if any(unit.unit_id in cases for unit in reference.units):
        _refuse_queue(study, path)
    return reference


def _refuse_queue(study: Study, path: Path) -> None:
    if is_queue(path):
        resolving = study.command("resolve", path, "--by", "NAME")
        raise InputError(
            f"{path} is a queue of disagreements, not a coder's file. Record it with: {resolving}"
        )
