"""Repeating a release's calibration from the data."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from calibration.agreement.verdict import PassMarks
from calibration.fit.provenance import parent_of
from calibration.fit.run import run_calibration
from calibration.fit.settings import Settings
from calibration.release.contents import FIT_FILE
from coders.reference.model import ReferenceSet
from instrument.files.errors import InputError
from instrument.files.json_documents import read_json
from instrument.results import Progress
from instrument.rubric.model import Rubric

_COMPARED = (
    *("units", "groups", "coders", "ratings", "decision", "verdict"),
    *("agreement", "cuts", "held_out", "level_shares", "adopted"),
)
#: Sentences, which a later Calibrant may word otherwise.
_PROSE = {"reason", "explanation", "notes", "description", "mark"}
#: Another machine's arithmetic may differ in the last digits.
TOLERANCE = 1e-6


def published_fit(folder: Path) -> dict[str, Any]:
    if not (folder / FIT_FILE).is_file():
        raise InputError(f"{folder} was published without a calibration, so there is none to reproduce.")
    fit: dict[str, Any] = read_json(folder / FIT_FILE)
    return fit


def reading_options(fit: dict[str, Any]) -> dict[str, Any]:
    """How the codes were read, as far as a release records it."""
    reference = fit["reference"]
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
