"""Repeating a release's calibration from its codes and texts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from calibration.agreement.verdict import PassMarks
from calibration.fit.provenance import parent_of
from calibration.fit.result import METHODS, Calibration
from calibration.fit.run import run_calibration
from calibration.fit.settings import Settings
from calibration.release.figures import Difference, differences
from calibration.release.folder import Release
from coders.reference.model import ReferenceSet
from instrument.files.errors import InputError
from instrument.prose import counted
from instrument.results import Progress
from instrument.rubric.model import Rubric

SEALED_UNCHECKED = "The figures for the sealed share were not repeated, since that would be another look."
_HEADLINES = ((), ("decision",), ("verdict",), ("held_out", "after", "qwk", "estimate"))


def reading_options(fit: Mapping[str, Any]) -> dict[str, Any]:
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


def reproduced(
    release: Release, rubric: Rubric, fit: Mapping[str, Any], reference: ReferenceSet, progress: Progress
) -> Release:
    """Raises `InputError` unless the same rubric and figures come out. The sealed share is not used."""
    again = run_again(rubric, fit, reference, progress)
    found = [
        difference
        for name, published in fit["indicators"].items()
        for difference in differences(name, published, again.indicators[name])
    ]
    if again.rubric.digest != rubric.digest:
        found.insert(0, Difference(("rubric",), rubric.signature, again.rubric.signature))
    stretched = {
        name for name, scale in again.reference.scales.items() if scale.yes_no and "methods" not in fit
    }
    return concluded(release, fit, found, stretched=stretched)


def run_again(
    rubric: Rubric, fit: Mapping[str, Any], reference: ReferenceSet, progress: Progress
) -> Calibration:
    if reference.digest != fit["reference"]["digest"]:
        raise InputError(
            f"These data have the digest {reference.digest}, but {rubric.signature} was calibrated on "
            f"{fit['reference']['digest']}. Give the same codes, transcripts, --groups and reading options."
        )
    return run_calibration(
        reference,
        rubric if fit["started_from"] == rubric.signature else parent_of(rubric),
        Settings.from_dict(fit["settings"]),
        name=rubric.name,
        marks=PassMarks(**fit["pass_marks"]),
        outside=None,
        progress=progress,
    )


def concluded(
    release: Release, fit: Mapping[str, Any], found: Sequence[Difference], *, stretched: set[str]
) -> Release:
    """Under the same methods nothing may differ. Under newer ones, all may but the scores and estimates.

    `stretched` are the yes/no indicators that the release spread over all the levels.
    """
    same_methods = (release.calibrant, fit.get("methods")) == (version("calibrant"), METHODS)
    if wrong := [d for d in found if same_methods or (d.is_estimate and not _refitted(d, fit, stretched))]:
        raise InputError(map(str, wrong))
    unchecked = [SEALED_UNCHECKED] if fit["sealed"] and fit["sealed"]["test"] else []
    warnings = (*release.warnings, *unchecked, *_changes(found))
    return replace(release, reproduced=True, changed=tuple(map(str, found)), warnings=warnings)


def _refitted(difference: Difference, fit: Mapping[str, Any], stretched: set[str]) -> bool:
    """Whether the figure rests on a way of fitting that has been replaced."""
    name, part, *rest = difference.place
    if name in stretched:
        return part in ("cuts", "held_out", "level_shares", "adopted")
    adopted = part == "adopted" and fit["indicators"][name]["decision"] == "refit"
    return fit["settings"]["fit"] != "cuts" and (adopted or not {"after", "gain"}.isdisjoint(rest))


def _changes(found: Sequence[Difference]) -> Iterator[str]:
    if found:
        yield (
            "This was made by another version of Calibrant. The newer methods change "
            f"{counted(len(found), 'figure')}; --json lists them under `changed`."
        )
    if refitted := sorted({difference.place[0] for difference in found if difference.is_estimate}):
        yield (
            "The way of fitting has changed, so the fit's own figures were not repeated "
            f"({', '.join(refitted)}). Only the version that made them can do that."
        )
    for difference in found:
        if difference.place[1:] in _HEADLINES:
            yield f"Changed by the newer version: {difference}"
