"""Describing a cohort, in claims that survive review."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, Unpack, cast

import pandas as pd

from calibrant.api.reference import ReferenceOptions, ReferenceSet, ReferenceSource, read_reference
from calibrant.reports.folder import check_output, write_output
from calibration.cohort.analysis import Cohort, analyse
from calibration.cohort.sample import with_sample
from calibration.cohort.table import (
    cohort_table,
    scored_rows,
    with_reading_options,
    with_sessions,
    without_facilitators,
)
from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.files.folders import list_files
from instrument.files.inputs import recording_inputs
from instrument.files.tables import TableSource
from instrument.results import Progress, no_progress
from instrument.rubric.catalog import RubricSource, load_rubric
from instrument.rubric.model import Rubric
from instrument.score_files import holds_scores, read_scores
from instrument.scores import Scores
from instrument.texts import ReadingLog, TextSource, read_texts
from instrument.texts.options import TextOptions, pairs_of
from instrument.units import THIRDS, units_of

__all__ = ["Cohort", "analyze_cohort"]


@recording_inputs()
def analyze_cohort(
    texts: "TextSource | Scores | Sequence[Scores]",
    *,
    sessions: "TableSource | None" = None,
    by: Sequence[str] = (),
    rubric: RubricSource | None = None,
    indicators: Sequence[str] = (),
    at_least: int = 1,
    moments: int = 3,
    keep_facilitators: bool = False,
    reference: "ReferenceSource | None" = None,
    reference_options: ReferenceOptions | None = None,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
    progress: Progress = no_progress,
    **options: Unpack[TextOptions],
) -> Cohort:
    """Distributions, comparisons, and opening against closing thirds, with intervals clustered by group.

    `texts` holds transcripts, as for `score`, or saved scores. `sessions` is a table with a row per
    conversation, whose columns `by` can name. A behaviour has appeared when it reaches the level `at_least`.
    `reference` is a coded probability sample of this cohort, which corrects the estimates for the tool's
    error, and `reference_options` say how to read it, as for `read_reference`. Speakers labelled as a
    facilitator, moderator, interviewer or host are left out, unless `keep_facilitators`. `out` is a folder
    for the reports, `cohort.json` and the estimates as CSV.
    """
    if not (isinstance(moments, Integral) and isinstance(at_least, Integral) and moments >= 0):
        raise InputError(f"moments is {moments!r} and at_least is {at_least!r}. Give whole numbers, from 0.")
    check_output(Cohort, out, force=force)
    log, conversations, correction = ReadingLog(), list[Conversation](), None
    shared = pairs_of((reference_options or {}).get("column"), "--column", "speaker=Name")
    log.matched_columns = {header for _, header in shared}
    warnings: list[str] = []
    if (saved := _saved_rows(texts)) is not None:
        table = with_reading_options(cohort_table(saved, warnings), options)
        loaded = _rubric_of(set(table["rubric"]), rubric)
    else:
        loaded = load_rubric(rubric or "dialogue")
        conversations = list(read_texts(cast("TextSource", texts), log=log, **options))
        table = cohort_table(scored_rows(conversations, loaded, progress), warnings)
    if not keep_facilitators:
        table = without_facilitators(table, log.disguised_facilitators, warnings)
    by = [by] if isinstance(by, str) else list(dict.fromkeys(by))
    table = with_sessions(table, sessions, by, warnings)
    if reference is not None:
        if loaded is None or table["rubric"].nunique() > 1:
            raise InputError(
                "A correction needs scores from one rubric, and that rubric: give it with --rubric."
            )
        sample = _sample(reference, loaded, conversations, reference_options or {})
        table, correction = with_sample(table, sample, loaded, warnings, at_least=at_least)
    cohort = analyse(
        table,
        loaded,
        conversations,
        indicators=[indicators] if isinstance(indicators, str) else indicators,
        by=by,
        at_least=at_least,
        moments=moments,
        correction=correction,
        warnings=[*log.warnings, *warnings],
    )
    write_output(cohort, out, force=force)
    return cohort


def _sample(
    source: "ReferenceSource",
    rubric: Rubric,
    conversations: Sequence[Conversation],
    options: ReferenceOptions,
) -> ReferenceSet:
    """With its text, which shows whether the rubric was fitted on it. A frozen set brings its own."""
    sample = read_reference(source, rubric=rubric, **options)
    if conversations and not sample.frozen_path and not isinstance(source, ReferenceSet):
        with_text: ReferenceOptions = {"transcripts": conversations, **options}
        return read_reference(source, rubric=rubric, **with_text)
    if conversations and sample.conversations is None:
        segments = {len(THIRDS) if unit.segment else 1 for unit in sample.units}
        known = {unit.unit_id for one in conversations for n in segments for unit in units_of(one, n)}
        if known.issuperset(unit.unit_id for unit in sample.units):
            return replace(sample, conversations=tuple(conversations), segments=tuple(sorted(segments)))
    return sample


def _saved_rows(texts: object) -> list[tuple[Any, ...]] | None:
    """None when the source holds texts."""
    parts = list(texts) if isinstance(texts, list | tuple) else [texts]
    if any(isinstance(part, Mapping | Conversation) for part in parts):
        return None
    paths = [Path(part) for part in parts if isinstance(part, str | os.PathLike)]
    tables: list[TableSource] = [
        *(list_files(paths) if paths else ()),
        *(p for p in parts if isinstance(p, pd.DataFrame)),
    ]
    scored, saved = [part for part in parts if isinstance(part, Scores)], []
    for table in tables:
        with suppress(InputError):  # reading it as text will say what is wrong
            saved += [table] * holds_scores(table)
    if not scored and not saved:
        return None
    if len(saved) < len(tables):
        raise InputError("Some of the inputs are saved scores and some are not. Give only one kind.")
    return [
        *(row for part in scored for row in part.rows()),
        *(row for table in saved for row in read_scores(table)),
    ]


def _rubric_of(signatures: set[str], given: RubricSource | None) -> Rubric | None:
    """The rubric behind saved scores, if it can be found."""
    if given is None:
        with suppress(InputError):
            return load_rubric(max(signatures))
        return None
    rubric = load_rubric(given)
    if rubric.signature not in signatures:
        raise InputError(
            f"The scores are from {', '.join(sorted(signatures))}, not {rubric}. Give that rubric."
        )
    return rubric
