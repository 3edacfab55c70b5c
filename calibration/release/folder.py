"""Writing a release's folder once, and checking it against its manifest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from instrument.files.digests import content_digest
from instrument.files.errors import InputError
from instrument.files.json_documents import read_json
from instrument.files.output import write_folder
from instrument.results import Result, to_json
from instrument.rubric.catalog import RELEASE_FILE, RUBRIC_FILE, load_rubric
from instrument.rubric.model import Rubric

FORMAT = 1


@dataclass(frozen=True)
class Release(Result):
    """`files` holds each file's SHA-256. `reproduced` is None unless the fit was repeated from the data."""

    rubric: str
    folder: Path
    lineage: tuple[str, ...]
    files: dict[str, str]
    reproduced: bool | None = None
    warnings: tuple[str, ...] = ()


def write_release(
    registry: Path, rubric: Rubric, lineage: Sequence[str], files: Mapping[str, str]
) -> Release:
    """Publishing the same content again changes nothing. Other content under the same version is refused."""
    folder = registry / rubric.name / rubric.version
    digests = {name: content_digest(files[name].encode()) for name in sorted(files)}
    if folder.exists():
        existing = verified(folder)
        if existing.files != digests:
            different = sorted(
                n for n in {*digests, *existing.files} if digests.get(n) != existing.files.get(n)
            )
            raise InputError(
                f"{folder} already holds {existing.rubric}, and a release never changes. What would differ: "
                f"{', '.join(different)}. Give this one a new version: calibrate with another --name, or use "
                "`calibrant rubric bump`."
            )
        return existing
    manifest = {
        "format": FORMAT,
        "rubric": rubric.signature,
        "lineage": lineage,
        "calibrant": version("calibrant"),
        "files": digests,
    }
    write_folder(folder, {**files, RELEASE_FILE: to_json(manifest)}, force=False)
    return Release(rubric.signature, folder, tuple(lineage), digests)


def verified(folder: Path) -> Release:
    """Raises `InputError` for each file that is missing or changed."""
    manifest = _manifest(folder)
    present = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    problems = [
        f"{folder / name} {'has changed since it was published' if name in present else 'is missing'}. "
        "Restore it from the original release."
        for name, digest in manifest["files"].items()
        if name not in present or content_digest(present[name].read_bytes()) != digest
    ]
    if problems:
        raise InputError(problems)
    if (signature := load_rubric(folder / RUBRIC_FILE).signature) != manifest["rubric"]:
        raise InputError(f"{folder} should hold {manifest['rubric']}, but holds {signature}. Restore it.")
    strays = sorted(n for n in present.keys() - {RELEASE_FILE, *manifest["files"]} if not n.startswith("."))
    warnings = (f"Not part of the release: {', '.join(strays)}.",) if strays else ()
    return Release(signature, folder, tuple(manifest["lineage"]), manifest["files"], warnings=warnings)


def _manifest(folder: Path) -> dict[str, Any]:
    path = folder / RELEASE_FILE
    if not path.is_file():
        raise InputError(
            f"{folder} is not a release: it has no {RELEASE_FILE}. Give its folder, or name@version."
        )
    manifest = read_json(path)
    if isinstance(manifest, dict) and manifest.get("format", FORMAT) != FORMAT:
        raise InputError(
            f"{path} has format {manifest['format']}, which this Calibrant does not read. Upgrade it."
        )
    kinds = {"format": int, "rubric": str, "lineage": list, "files": dict}
    if not isinstance(manifest, dict) or not all(
        isinstance(manifest.get(k), kind) for k, kind in kinds.items()
    ):
        raise InputError(f"{path} is not as it was published. Restore it from the original release.")
    return manifest
