"""Reading what coders send back, through the one reader of coded files."""

from collections import Counter
from collections.abc import Set
from pathlib import Path
from typing import Any

from coders.reference.model import ReferenceSet
from coders.reference.options import ReferenceOptions
from coders.reference.reading import read_codes
from coders.reference.sources import paths_of
from coders.study.adjudication import case_id
from coders.study.downloads import Download, read_download
from coders.study.resolving import is_queue
from coders.study.store import Study
from instrument.files.errors import InputError
from instrument.files.folders import list_files
from instrument.files.grids import is_frame
from instrument.results import Progress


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
            read.append((name, read_download(path) or _read(study, path, cases, options)))
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(problems)
    return read


def _read(study: Study, path: Path, cases: Set[str], options: ReferenceOptions) -> ReferenceSet:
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
