"""`calibrant cohort`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import calibrant
from calibrant.commands.options import CODES, Force, Json, OutFolder, Reading, Repeated, argument, option
from calibrant.commands.terminal import Lines, finish, progress, where_reports_are

if TYPE_CHECKING:
    from calibration.cohort.results import Cohort
    from coders.reference.options import ReferenceOptions

MOST_COMPARISONS_SHOWN = 40
BY_HELP = "Compare by this column of --sessions, or by conversation. Repeatable."
INDICATOR_HELP = "Only these; the first is the headline. Repeatable."
FACILITATORS_HELP = "Count speakers labelled facilitator, moderator, interviewer or host."
REFERENCE_HELP = "A coded probability sample, to correct for the tool's error."


def command(
    texts: Annotated[list[Path], argument("TEXTS...", "Transcripts, tables, folders, or saved scores.")],
    *,
    sessions: Annotated[
        Path | None, option("--sessions FILE", "A table with a row per conversation.")
    ] = None,
    by: Annotated[Repeated, option("--by COLUMN", BY_HELP)] = None,
    rubric: Annotated[
        str | None, option("--rubric RUBRIC", "[default: dialogue, or the saved scores']")
    ] = None,
    indicator: Annotated[Repeated, option("--indicator NAME", INDICATOR_HELP)] = None,
    at_least: Annotated[int, option("--at-least LEVEL", "A behaviour has appeared from this level.")] = 1,
    moments: Annotated[int, option("--moments N", "Quotations for each indicator.", min=0)] = 3,
    keep_facilitators: Annotated[bool, option("--keep-facilitators", FACILITATORS_HELP)] = False,
    reference: Annotated[Path | None, option("--reference PATH", REFERENCE_HELP)] = None,
    codes: Annotated["ReferenceOptions", CODES.without("repeats")],
    reading: Reading,
    out: OutFolder = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Describe a cohort: distributions, comparisons, and opening against closing thirds."""
    with progress() as report:
        cohort = calibrant.analyze_cohort(
            texts,
            sessions=sessions,
            by=by or (),
            rubric=rubric,
            indicators=indicator or (),
            at_least=at_least,
            moments=moments,
            keep_facilitators=keep_facilitators,
            reference=reference,
            reference_options=codes,
            out=out,
            force=force,
            progress=report,
            **reading,
        )
    finish(cohort, _lines(cohort, out), as_json=as_json)


def _lines(cohort: "Cohort", out: Path | None) -> Lines:
    from calibrant.reports import cohort as exhibits

    first = next(iter(cohort.indicators.values()))
    yield cohort.headline
    for moment in first.moments:
        yield f"  “{moment.sentence}”" + (
            f" ({moment.speaker}, {moment.conversation})" if moment.speaker else ""
        )
    yield from (exhibits.distributions(cohort), exhibits.thirds(cohort))
    yield from (exhibits.comparisons(cohort, by, most=MOST_COMPARISONS_SHOWN) for by in first.subgroups)
    yield f"\nScored by {cohort.rubric}. Brackets hold 95% intervals."
    yield from (*cohort.caveats[1:], where_reports_are(out))
