"""Looking at rubrics, and making one's own."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from calibrant.api.score import TextOptions
from instrument.checking import RubricCheck, check
from instrument.comparison import RubricDiff, compare
from instrument.dictionaries import imported
from instrument.files.errors import InputError
from instrument.files.inputs import recording_inputs
from instrument.files.output import update_file, write_file
from instrument.rubric import catalog
from instrument.rubric.catalog import RubricSource, load_rubric, read_rubric
from instrument.rubric.editing import Part, bumped, draft_text, drafted, refuse_reserved
from instrument.rubric.model import Rubric
from instrument.rubric.summaries import RubricDescription, RubricList, RubricSummary, describe
from instrument.texts import ReadingLog, TextSource, read_texts

__all__ = [
    "Rubric",
    "bump_rubric",
    "check_rubric",
    "describe_rubric",
    "diff_rubrics",
    "list_rubrics",
    "new_rubric",
]

PathLike = str | os.PathLike[str]


def list_rubrics(*, registry: PathLike | None = None) -> RubricList:
    """The built-in rubrics, then the releases in a registry folder."""
    folder, warnings = catalog.registry_folder(registry), list[str]()
    if registry and not folder.is_dir():
        raise InputError(f"--registry {folder}: there is no such folder. Check the name.")
    built_in = [f"{name}@{v}" for name, v in catalog.built_in_releases()]
    summaries = [RubricSummary.of(load_rubric(cited), None) for cited in built_in]
    for name, version in catalog.published(folder):
        try:
            rubric = load_rubric(f"{name}@{version}", registry=folder)
            summaries.append(RubricSummary.of(rubric, folder / name / version))
        except InputError as error:
            warnings += error.problems
    return RubricList(tuple(summaries), tuple(warnings))


def describe_rubric(rubric: RubricSource = "dialogue", *, indicator: str | None = None) -> RubricDescription:
    """Each indicator's definition, anchors, cuts, markers, minimal pairs and limits."""
    return describe(load_rubric(rubric), indicator)


@recording_inputs()
def new_rubric(
    name: str,
    *,
    base: RubricSource = "dialogue",
    indicators: Sequence[str] = (),
    out: PathLike | None = None,
    force: bool = False,
) -> RubricSummary:
    """Write a draft, by default `NAME.toml`, that scores as `base` does, or has other `indicators`.

    It states only what differs from its nearest built-in ancestor, if it has one.
    """
    rubric = drafted(name, load_rubric(base), list(indicators))
    path = Path(out or f"{name}.toml")
    write_file(path, draft_text(rubric), force=force)
    return RubricSummary.of(rubric, path)


@recording_inputs()
def import_dictionary(
    path: PathLike,
    *,
    name: str | None = None,
    in_context: bool = False,
    out: PathLike | None = None,
    force: bool = False,
) -> RubricSummary:
    """Write a rubric, by default `NAME.toml`, whose scores are a dictionary's percentages of all words.

    `path` is LIWC's `.dic` or `.dicx`, quanteda's YAML, or a table of words, categories and weights. With
    `in_context`, words that are negated, quoted or reported do not count. The result's `left_out` has the
    entries that cannot be honoured.
    """
    rubric, left_out = imported(Path(path), name=name, in_context=in_context)
    refuse_reserved(rubric.name)
    write_file(
        target := Path(out or f"{rubric.name}.toml"), catalog.rubric_text(rubric, signed=False), force=force
    )
    return replace(RubricSummary.of(rubric, target), left_out=tuple(left_out))


def check_rubric(rubric: RubricSource) -> RubricCheck:
    """Raise `InputError` unless the rubric is well formed, true to its version, and keeps its pairs."""
    return check(load_rubric(rubric))


@recording_inputs()
def bump_rubric(
    path: PathLike,
    *,
    part: Part = "minor",
    name: str | None = None,
    out: PathLike | None = None,
    force: bool = False,
) -> RubricSummary:
    """Give a rubric file its next version and sign it, in place unless `out` is given.

    Only its name, version, signature and ancestry change.
    """
    if not Path(path).exists() and str(path).partition("@")[0] in catalog.built_in_names():
        raise InputError(f"{path} is built in. Make a copy to edit: calibrant rubric new NAME --from {path}")
    source = catalog.rubric_file(path)
    target = Path(out or source)
    in_place = target.resolve() == source.resolve()
    if in_place and (
        (source.parent / catalog.RELEASE_FILE).exists() or source.resolve().parent == catalog.BUILT_IN
    ):
        raise InputError(
            f"{source} is released, and a release never changes. Give --out FILE for the new version."
        )
    rubric, text = bumped(source, part=part, name=name)
    if in_place:
        update_file(target, text)
    else:
        write_file(target, text, force=force)
    return RubricSummary.of(rubric, target)


def diff_rubrics(
    old: RubricSource, new: RubricSource, *, texts: "TextSource | None" = None, **options: Unpack[TextOptions]
) -> RubricDiff:
    """Each changed phrase, weight, cut and setting. With `texts`, also who changes level.

    A file may hold edits that have no new version yet.
    """
    log = ReadingLog()
    conversations = None if texts is None else read_texts(texts, log=log, **options)
    return replace(
        compare(_as_it_stands(old), _as_it_stands(new), conversations), warnings=tuple(log.warnings)
    )


def _as_it_stands(source: RubricSource) -> Rubric:
    if isinstance(source, Rubric) or source in catalog.built_in_names() or not Path(source).is_file():
        return load_rubric(source)
    return read_rubric(Path(source))[0]
