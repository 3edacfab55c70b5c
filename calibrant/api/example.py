"""The example study."""

import os
from dataclasses import dataclass
from pathlib import Path

from instrument.files.inputs import recording_inputs
from instrument.files.output import write_folder
from instrument.results import Result

__all__ = ["write_example"]

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel holds the study inside the package; a checkout keeps it among the fixtures.
_HOMES = (_PACKAGE / "example_study", _PACKAGE.parent / "fixtures" / "example")


@dataclass(frozen=True)
class Example(Result):
    folder: Path
    files: tuple[str, ...]


@recording_inputs()
def write_example(folder: str | os.PathLike[str], *, force: bool = False) -> Example:
    """Write out a small study to try things on. It is model-written and model-labelled."""
    home = next(home for home in _HOMES if home.is_dir())
    files = {
        path.relative_to(home).as_posix(): path.read_bytes() for path in home.rglob("*") if path.is_file()
    }
    write_folder(Path(folder), files, force=force)
    return Example(Path(folder), tuple(sorted(files)))
