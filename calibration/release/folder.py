"""Writing a release's folder once, and checking it against its manifest."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from calibration.release.contents import FIT_FILE
from instrument.files.errors import InputError
from instrument.files.inputs import content_digest
from instrument.files.json_documents import read_json
from instrument.files.output import write_folder
from instrument.results import Result, to_json
from instrument.rubric.catalog import RELEASE_FILE, RUBRIC_FILE, load_rubric
from instrument.rubric.model import Rubric

FORMAT = 1


@dataclass(frozen=True)
class Release(Result):
    """`files` holds each file's SHA-256. `reproduced` is None unless the fit was repeated from the data.

    `calibrant` is the version that wrote it, and `changed` lists what newer methods give otherwise.
    """

    rubric: str
    folder: Path
    lineage: tuple[str, ...]
    files: dict[str, str]
    calibrant: str
    reproduced: bool | None = None
    changed: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def write_release(registry: Path, rubric: Rubric, files: Mapping[str, str]) -> Release:
    """Publishing the same content again changes nothing. Other content under the same version is refused."""
    folder = registry / rubric.name / rubric.version
    digests = {name: content_digest(files[name].encode()) for name in sorted(files)}
    if folder.exists():
        existing = verified(folder)
        if existing.files != digests:
            raise InputError(_taken(existing, rubric, digests))
        return existing
    return write_with_manifest(folder, rubric, files, force=False)


def write_with_manifest(folder: Path, rubric: Rubric, files: Mapping[str, str], *, force: bool) -> Release:
    digests = {name: content_digest(files[name].encode()) for name in sorted(files)}
    manifest = {
        "format": FORMAT,
        "rubric": rubric.signature,
        "lineage": rubric.lineage,
        "calibrant": version("calibrant"),
        "files": digests,
    }
    write_folder(folder, {**files, RELEASE_FILE: to_json(manifest)}, force=force)
    return Release(rubric.signature, folder, tuple(rubric.lineage), digests, version("calibrant"))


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
    signature = load_rubric(folder / RUBRIC_FILE).signature  # which must be the manifest's
    strays = sorted(n for n in present.keys() - {RELEASE_FILE, *manifest["files"]} if not n.startswith("."))
    warnings = (f"Not part of the release: {', '.join(strays)}.",) if strays else ()
    lineage = tuple(manifest["lineage"])
    return Release(signature, folder, lineage, manifest["files"], manifest["calibrant"], warnings=warnings)


def _taken(existing: Release, rubric: Rubric, digests: Mapping[str, str]) -> str:
    different = sorted({name for name, _ in digests.items() ^ existing.files.items()})
    remedy = (
        "The scores are the same. To publish other evidence or credits, make a new version with `calibrant "
        "rubric bump FILE --part patch --out NEW`, and calibrate that."
        if existing.rubric == rubric.signature
        else "Calibrate with another --name, or give this one a new version with `calibrant rubric bump`."
    )
    return (
        f"{existing.folder} already holds {existing.rubric}, and a release never changes. What would differ: "
        f"{', '.join(different)}. {remedy}"
    )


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
    kinds = {"format": int, "rubric": str, "lineage": list, "calibrant": str, "files": dict}
    if not isinstance(manifest, dict) or not all(
        isinstance(manifest.get(k), kind) for k, kind in kinds.items()
    ):
        raise InputError(f"{path} is not as it was published. Restore it from the original release.")
    return manifest


def published_fit(folder: Path) -> dict[str, Any]:
    if not (folder / FIT_FILE).is_file():
        raise InputError(f"{folder} was published without a calibration, so there is none to reproduce.")
    fit: dict[str, Any] = read_json(folder / FIT_FILE)
    return fit
