"""Publishing a rubric version, and checking one that was published."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack, cast

from calibrant.api.reference import ReferenceOptions, ReferenceSet, ReferenceSource, read_reference
from calibrant.reports.validation_card import validation_card
from calibration.release.contents import citation, citation_problems, gather
from calibration.release.folder import (
    Release,
    published_fit,
    verified,
    write_release,
)
from calibration.release.repeating import reading_options, reproduced
from instrument.files.errors import InputError
from instrument.results import Progress, no_progress
from instrument.rubric import load_rubric
from instrument.rubric.catalog import RUBRIC_FILE, built_in_names, registry_folder
from instrument.rubric.toml_file import complete_text

__all__ = ["Release", "publish_rubric", "verify_release"]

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
    registry: PathLike | None = None,
) -> Release:
    """Write an immutable release to `REGISTRY/NAME/VERSION`, with no participant text or coder names.

    `source` is a folder that `calibrate` wrote, or a rubric file. Each author is `Family, Given` or an
    organisation, and `licence` is an SPDX name. `statements` answers, by topic, what the validation card
    asks and only you know. `attach` takes folders that `validate` wrote.
    """
    authors = [authors] if isinstance(authors, str) else authors
    if problems := list(citation_problems(authors, licence)):
        raise InputError(problems)
    rubric, fit, files = gather(Path(source), [Path(folder) for folder in attach])
    files[RUBRIC_FILE] = complete_text(rubric)
    files["README.md"] = validation_card(rubric, fit, statements or {}, has_self_report=bool(attach))
    files["CITATION.cff"] = citation(rubric, authors=authors, title=title, licence=licence)
    release = write_release(registry_folder(registry), rubric, files)
    return release if fit else replace(release, warnings=(*release.warnings, UNVALIDATED))


def verify_release(
    release: PathLike,
    *,
    reference: "ReferenceSource | None" = None,
    registry: PathLike | None = None,
    progress: Progress = no_progress,
    **options: Unpack[ReferenceOptions],
) -> Release:
    """Check a release's digests and, given its `reference` set, repeat its fit and compare the figures.

    `release` is a folder, or `name@version` in the registry. Raises `InputError` for whatever differs,
    except what a newer version's methods explain: that is listed in `changed`.
    """
    folder = _release_folder(release, registry)
    checked = verified(folder)
    if reference is None:
        return checked
    rubric, fit = load_rubric(folder), published_fit(folder)
    recorded = {} if isinstance(reference, ReferenceSet) else reading_options(fit)
    reading = cast(ReferenceOptions, recorded | {key: value for key, value in options.items() if value})
    codes = read_reference(reference, rubric=rubric, text="required", **reading)
    return reproduced(checked, rubric, fit, codes, progress)


def _release_folder(release: PathLike, registry: PathLike | None) -> Path:
    if Path(release).exists():
        return Path(release)
    rubric = load_rubric(str(release), registry=registry)
    if rubric.name in built_in_names():
        raise InputError(f"{rubric.signature} is built in, so it has no release folder to verify.")
    return registry_folder(registry) / rubric.name / rubric.version
