"""Writing a release's folder once, checking it against its manifest, and repeating its calibration."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from calibration.agreement.verdict import PassMarks
from calibration.fit.provenance import parent_of
from calibration.fit.run import run_calibration
from calibration.fit.settings import Settings
from calibration.release.contents import FIT_FILE
from coders.reference.model import ReferenceSet
from instrument.files.errors import InputError
from instrument.files.inputs import content_digest
from instrument.files.json_documents import read_json
from instrument.files.output import write_folder
from instrument.results import Progress, Result, to_json
from instrument.rubric.catalog import RELEASE_FILE, RUBRIC_FILE, load_rubric
from instrument.rubric.model import Rubric

FORMAT = 1

_COMPARED = (
    *("units", "groups", "coders", "ratings", "decision", "verdict"),
    *("agreement", "cuts", "held_out", "level_shares", "adopted"),
)
#: Sentences, which a later Calibrant may word otherwise.
_PROSE = {"reason", "explanation", "notes", "description", "mark"}
#: Another machine's arithmetic may differ in the last digits.
TOLERANCE = 1e-6


@dataclass(frozen=True)
class Release(Result):
    """`files` holds each file's SHA-256. `reproduced` is None unless the fit was repeated from the data."""

    rubric: str
    folder: Path
    lineage: tuple[str, ...]
    files: dict[str, str]
    reproduced: bool | None = None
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
    manifest = {
        "format": FORMAT,
        "rubric": rubric.signature,
        "lineage": rubric.lineage,
        "calibrant": version("calibrant"),
        "files": digests,
    }
    write_folder(folder, {**files, RELEASE_FILE: to_json(manifest)}, force=False)
    return Release(rubric.signature, folder, tuple(rubric.lineage), digests)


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
    return Release(signature, folder, tuple(manifest["lineage"]), manifest["files"], warnings=warnings)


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
    kinds = {"format": int, "rubric": str, "lineage": list, "files": dict}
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


def reading_options(fit: dict[str, Any]) -> dict[str, Any]:
    """How the codes were read, as far as a release records it."""
    reference = fit["reference"]
    if "read_with" in reference:
        return {**reference["read_with"], "coded_by": reference["coded_by"]}
    # A release of Calibrant 0.1.0 has one scale.
    return {
        "scale": tuple(reference["scale"]),
        "map": {theirs: ours for ours, theirs in reference["mapped_from"].items()} or None,
        "continuous": bool(reference["continuous"]),
        "coded_by": reference["coded_by"],
    }


def reproduce(rubric: Rubric, fit: dict[str, Any], reference: ReferenceSet, progress: Progress) -> None:
    """Raises `InputError` unless the same rubric and figures come out. The sealed share is not used."""
    if reference.digest != fit["reference"]["digest"]:
        raise InputError(
            f"These data have the digest {reference.digest}, but {rubric.signature} was calibrated on "
            f"{fit['reference']['digest']}. Give the same codes, transcripts, --groups and reading options."
        )
    again = run_calibration(
        reference,
        rubric if fit["started_from"] == rubric.signature else parent_of(rubric),
        Settings.from_dict(fit["settings"]),
        name=rubric.name,
        marks=PassMarks(**fit["pass_marks"]),
        outside=None,
        progress=progress,
    )
    problems = (
        [] if again.rubric.digest == rubric.digest else [f"The fit now gives {again.rubric}, not {rubric}."]
    )
    figures = again.to_dict()["indicators"]
    for name, published in fit["indicators"].items():
        problems += _differences({key: published[key] for key in _COMPARED}, figures.get(name), name)
    if problems:
        raise InputError([*problems, "Try the version of Calibrant that release.json names."])


def _differences(published: Any, repeated: Any, place: str) -> Iterator[str]:
    if isinstance(published, dict) and isinstance(repeated, dict):
        for key in sorted(published.keys() - _PROSE):
            yield from _differences(published[key], repeated.get(key), f"{place}.{key}")
    elif isinstance(published, list) and isinstance(repeated, list) and len(published) == len(repeated):
        for theirs, ours in zip(published, repeated, strict=True):
            yield from _differences(theirs, ours, place)
    elif isinstance(published, float) and isinstance(repeated, float):
        if not math.isclose(published, repeated, abs_tol=TOLERANCE):
            yield f"{place} was published as {published:.6g}, but comes out as {repeated:.6g}."
    elif published != repeated:
        yield f"{place} was published as {published!r:.60}, but comes out as {repeated!r:.60}."
