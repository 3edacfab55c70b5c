"""Publishing a rubric version, and checking one that was published."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack, cast

from calibrant.api.reference import ReferenceOptions, ReferenceSet, ReferenceSource, read_reference, scorable
from calibrant.reports.validation_card import validation_card
from calibration.release.bundle import SCORES_FILE, bundle_files, repeated_from_bundle
from calibration.release.citation import citation
from calibration.release.contents import FIT_FILE, gather, public_fit
from calibration.release.figures import differences
from calibration.release.folder import (
    Release,
    published_fit,
    verified,
    write_release,
    write_with_manifest,
)
from calibration.release.repeating import reading_options, reproduced, run_again
from instrument.files.errors import InputError
from instrument.files.inputs import recording_inputs
from instrument.results import Progress, no_progress
from instrument.rubric import Rubric, load_rubric
from instrument.rubric.catalog import RUBRIC_FILE, built_in_names, registry_folder
from instrument.rubric.editing import SEED_WORDS
from instrument.rubric.toml_file import complete_text

__all__ = ["Release", "publish_rubric", "verify_release", "write_bundle"]

PathLike = str | os.PathLike[str]
UNVALIDATED = "No calibration goes with it, so its card says 'not validated'."


def publish_rubric(
    source: PathLike,
    *,
    authors: Sequence[str],
    title: str | None = None,
    licence: str | None = None,
    statements: Mapping[str, str] | None = None,
    attach: Sequence[PathLike] = (),
    republish_words: bool = False,
    registry: PathLike | None = None,
) -> Release:
    """Write an immutable release to `REGISTRY/NAME/VERSION`, with no participant text or coder names.

    `source` is a folder that `calibrate` wrote, or a rubric file. Each author is `Family, Given` or an
    organisation, and `licence` is an SPDX name. `statements` answers, by topic, what the validation card
    asks and only you know. `attach` takes folders that `validate` wrote. A rubric that holds an imported
    dictionary needs `republish_words`.
    """
    authors = [authors] if isinstance(authors, str) else authors
    rubric, fit, files = gather(Path(source), [Path(folder) for folder in attach])
    _guard_dictionary(rubric, republish_words)
    files[RUBRIC_FILE] = complete_text(rubric)
    files["README.md"] = validation_card(rubric, fit, statements or {}, has_self_report=bool(attach))
    files["CITATION.cff"] = citation(rubric, authors=authors, title=title, licence=licence)
    release = write_release(registry_folder(registry), rubric, files)
    return replace(release, warnings=(*release.warnings, *[UNVALIDATED] * (not fit)))


def _guard_dictionary(rubric: Rubric, allowed: bool) -> None:
    if not allowed and any(marker.words and marker.name != SEED_WORDS for _, marker in rubric.markers):
        raise InputError(
            f"{rubric.signature} holds the words of an imported dictionary, which may be licensed, as LIWC's "
            "are. This would republish them. If their licence allows that, add --republish-words."
        )


@recording_inputs()
def write_bundle(
    run: PathLike,
    reference: "ReferenceSource",
    *,
    out: PathLike,
    republish_words: bool = False,
    force: bool = False,
    progress: Progress = no_progress,
    **options: Unpack[ReferenceOptions],
) -> Release:
    """Write what a repository needs to repeat a calibration's figures, without speech, names or notes.

    `run` is a folder that `calibrate` wrote, and `reference` the codes that it was given.
    """
    folder = Path(run)
    if not (folder / FIT_FILE).is_file() or not (folder / RUBRIC_FILE).is_file():
        raise InputError(
            f"{run} has no {FIT_FILE} and {RUBRIC_FILE}. Give the folder of a rubric's calibration."
        )
    rubric = load_rubric(folder)
    if (fit := public_fit(folder, rubric)) is None:
        raise InputError(f"{folder / FIT_FILE} does not evaluate {rubric.signature}. Calibrate that rubric.")
    _guard_dictionary(rubric, republish_words)
    again = run_again(rubric, fit, _codes(reference, rubric, fit, options), progress)
    if changed := [
        d for name, own in fit["indicators"].items() for d in differences(name, own, again.indicators[name])
    ]:
        raise InputError(f"The run cannot be repeated, so calibrate again first. {changed[0]}")
    return write_with_manifest(Path(out), rubric, bundle_files(rubric, fit, again), force=force)


def _codes(
    source: "ReferenceSource", rubric: Rubric, fit: Mapping[str, Any], given: ReferenceOptions
) -> ReferenceSet:
    """Read as they were for the fit, unless the options say otherwise."""
    recorded = {} if isinstance(source, ReferenceSet) else reading_options(fit)
    reading = cast(ReferenceOptions, recorded | {key: value for key, value in given.items() if value})
    return scorable(read_reference(source, rubric=rubric, text="required", **reading), rubric)


def verify_release(
    release: PathLike,
    *,
    reference: "ReferenceSource | None" = None,
    registry: PathLike | None = None,
    progress: Progress = no_progress,
    **options: Unpack[ReferenceOptions],
) -> Release:
    """Check a release's digests and, given its `reference` set, repeat its fit and compare the figures.

    `release` is a folder, or `name@version` in the registry. A bundle needs no `reference`.
    Raises `InputError` for whatever differs, except what a newer version's methods explain: that is
    listed in `changed`.
    """
    folder = _release_folder(release, registry)
    checked = verified(folder)
    if reference is None:
        return repeated_from_bundle(checked) if SCORES_FILE in checked.files else checked
    rubric, fit = load_rubric(folder), published_fit(folder)
    return reproduced(checked, rubric, fit, _codes(reference, rubric, fit, options), progress)


def _release_folder(release: PathLike, registry: PathLike | None) -> Path:
    if Path(release).exists():
        return Path(release)
    rubric = load_rubric(str(release), registry=registry)
    if rubric.name in built_in_names():
        raise InputError(f"{rubric.signature} is built in, so it has no release folder to verify.")
    return registry_folder(registry) / rubric.name / rubric.version
