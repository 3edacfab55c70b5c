"""Describing a cohort, in claims that survive review."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Unpack, cast

import pandas as pd

from calibrant.api.reference import ReferenceOptions, ReferenceSet, ReferenceSource, read_reference
from calibrant.reports.folder import check_output, write_output
from calibration.cohort.analysis import Question, analyse, chosen_indicators
from calibration.cohort.result import Cohort
from calibration.cohort.sample import with_sample
from calibration.cohort.table import (
    cohort_table,
    group_name_of,
    kind_of,
    read_sessions,
    scored,
    with_reading_options,
    with_sessions,
    without_facilitators,
)
from coders.reference.addresses import without_addresses
from coders.reference.reading import read_codes
from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.files.folders import list_files
from instrument.files.inputs import recording_inputs
from instrument.files.tables import TableSource
from instrument.prose import Caution
from instrument.results import Progress, no_progress
from instrument.rubric.catalog import RubricSource, load_rubric
from instrument.rubric.model import Rubric
from instrument.rubric.verdicts import cautions
from instrument.score_files import holds_scores, read_scores
from instrument.scores import Scores
from instrument.texts import ReadingLog, TextSource, read_texts
from instrument.texts.options import TextOptions, pairs_of
from instrument.units import THIRDS, UnitKind, are_turns, unit_noun, units_of

__all__ = ["Cohort", "analyze_cohort"]


@recording_inputs()
def analyze_cohort(
    texts: "TextSource | Scores | Sequence[Scores]",
    *,
    sessions: "TableSource | None" = None,
    by: Sequence[str] = (),
    regress: Sequence[str] = (),
    rubric: RubricSource | None = None,
    unit: UnitKind | None = None,
    indicators: Sequence[str] = (),
    at_least: int = 1,
    moments: int = 3,
    keep_facilitators: bool = False,
    group_name: str | None = None,
    reference: "ReferenceSource | None" = None,
    reference_options: ReferenceOptions | None = None,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
    progress: Progress = no_progress,
    **options: Unpack[TextOptions],
) -> Cohort:
    """Distributions, comparisons, and opening against closing thirds, with intervals clustered by group.

    `texts` holds transcripts, as for `score`, or saved scores. `sessions` is a table with a row per
    conversation, whose columns `by` and `regress` can name. A behaviour has appeared when it reaches the
    level `at_least`. With `unit="turn"`, which coded turns imply, each speaker has a rate: the share of
    their turns in which it did. `reference` is a coded probability sample of this cohort, which corrects the
    estimates for the tool's error, and `reference_options` say how to read it, as for `read_reference`.
    Speakers labelled as a facilitator, moderator, interviewer or host are left out, unless
    `keep_facilitators`. `group_name` is what sentences call a group, such as "workshop". `out` is a folder
    for the reports, `cohort.json`, and the estimates and outcomes as CSV.
    """
    if not (isinstance(moments, Integral) and isinstance(at_least, Integral) and moments >= 0):
        raise InputError(f"moments is {moments!r} and at_least is {at_least!r}. Give whole numbers, from 0.")
    check_output(Cohort, out, force=force)
    by, regress, indicators = (
        [n] if isinstance(n, str) else list(dict.fromkeys(n)) for n in (by, regress, indicators)
    )
    log, conversations, warnings = ReadingLog(), list[Conversation](), list[str]()
    how, correction = reference_options or {}, None
    log.matched_columns = {header for _, header in pairs_of(how.get("column"), "--column", "speaker=Name")}
    if (saved := _saved_scores(texts)) is not None:
        table = with_reading_options(cohort_table(saved, warnings), options)
        loaded = _rubric_of(set(table["rubric"]), rubric)
    else:
        loaded = load_rubric(rubric or "dialogue")
    if reference is not None and (loaded is None or (saved and table["rubric"].nunique() > 1)):
        raise InputError("A correction needs scores from one rubric, and that rubric: give it with --rubric.")
    sample = None if reference is None or loaded is None else read_reference(reference, rubric=loaded, **how)
    coded_turns = sample is not None and are_turns(sample.units)
    if loaded and saved is None:
        unit = unit or ("turn" if coded_turns else "speaker")
        conversations = list(read_texts(cast("TextSource", texts), log=log, unit=unit, **options))
        table = cohort_table(scored(conversations, loaded, unit, progress), warnings)
    _check_unit(kind_of(table), unit, sample)
    if not keep_facilitators:
        table = without_facilitators(table, log.disguised_facilitators, warnings)
    listed = read_sessions(sessions)
    table = with_sessions(
        table, listed, dict.fromkeys(regress, "--regress") | dict.fromkeys(by, "--by"), warnings
    )
    indicators = chosen_indicators(table, loaded, indicators, sample.indicators if sample else ())
    paired = set(sample.indicators if sample else ()) & set(table["indicator"].unique())
    if paired and paired.isdisjoint(indicators):
        warnings.append(Caution("not_coded", f"Nothing is corrected: {', '.join(indicators)} was not coded."))
    elif loaded and sample and reference is not None:
        sample = _with_text(sample, reference, loaded, conversations, how)
        table, correction = with_sample(
            table, sample, loaded, warnings, indicators=indicators, at_least=at_least
        )
    if loaded:
        warnings += cautions(loaded, kind_of(table), indicators)
    asked = Question(indicators, by, regress, at_least, moments, group_name or group_name_of(table, listed))
    cohort = analyse(table, loaded, conversations, asked, correction, [*log.warnings, *warnings])
    write_output(cohort, out, force=force)
    return cohort


def _check_unit(scored_as: str, asked: UnitKind | None, sample: ReferenceSet | None) -> None:
    of_turns = scored_as == "turn"
    if asked and (asked == "turn") != of_turns:
        raise InputError(f"--unit {asked}: the saved scores are of {scored_as}s. Score again with that unit.")
    if sample and are_turns(sample.units) != of_turns:
        wanted = "speaker" if of_turns else "turn"
        raise InputError(
            f"The codes are of {unit_noun(sample.units)}s, so they cannot correct scores of {scored_as}s. "
            f"Score with --unit {wanted}."
        )


def _with_text(
    sample: ReferenceSet,
    source: "ReferenceSource",
    rubric: Rubric,
    conversations: Sequence[Conversation],
    options: ReferenceOptions,
) -> ReferenceSet:
    """Its text shows whether the rubric was fitted on it. A frozen set brings its own."""
    if conversations and not sample.frozen_path and not isinstance(source, ReferenceSet):
        with_text: ReferenceOptions = {"transcripts": conversations, **options}
        return without_addresses(read_codes(source, rubric, **with_text))
    if conversations and sample.conversations is None:
        segments = {len(THIRDS) if unit.segment else 1 for unit in sample.units}
        known = {unit.unit_id for one in conversations for n in segments for unit in units_of(one, n)}
        if known.issuperset(unit.unit_id for unit in sample.units):
            return replace(sample, conversations=tuple(conversations), segments=tuple(sorted(segments)))
    return sample


def _saved_scores(texts: object) -> list[pd.DataFrame] | None:
    """None when the source holds texts."""
    parts = list(texts) if isinstance(texts, list | tuple) else [texts]
    if any(isinstance(part, Mapping | Conversation) for part in parts):
        return None
    paths = [Path(part) for part in parts if isinstance(part, str | os.PathLike)]
    tables: list[TableSource] = [
        *(list_files(paths) if paths else ()),
        *(p for p in parts if isinstance(p, pd.DataFrame)),
    ]
    held, saved = [part for part in parts if isinstance(part, Scores)], []
    for table in tables:
        with suppress(InputError):  # reading it as text will say what is wrong
            saved += [table] * holds_scores(table)
    if not held and not saved:
        return None
    if len(saved) < len(tables):
        raise InputError("Some of the inputs are saved scores and some are not. Give only one kind.")
    return [*(part.to_frame() for part in held), *map(read_scores, saved)]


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
