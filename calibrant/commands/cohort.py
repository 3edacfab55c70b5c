"""`calibrant cohort`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import calibrant
from calibrant.commands.options import CODES, FOLDER, Given, Json, OptionSet, Reading, argument
from calibrant.commands.terminal import Lines, finish, progress, where_reports_are

if TYPE_CHECKING:
    from calibration.cohort.result import Cohort
    from coders.reference.options import ReferenceOptions

MOST_COMPARISONS_SHOWN = 40
FACILITATORS_HELP = "Count speakers labelled facilitator, moderator, interviewer or host."
SETTINGS = OptionSet(
    sessions=(Path, "--sessions FILE", "A table with a row per conversation."),
    by=(list[str], "--by COLUMN", "Compare by this column of --sessions, or by conversation. Repeatable."),
    regress=(list[str], "--regress COLUMN", "A term of a regression, from --sessions. Repeatable."),
    unit=(str, "--unit UNIT", "turn gives each speaker a rate. [default: speaker, or that of the codes]"),
    rubric=(str, "--rubric RUBRIC", "[default: dialogue, or that of the saved scores]"),
    indicators=(list[str], "--indicator NAME", "Only these; the first is the headline. Repeatable."),
    at_least=(int, "--at-least LEVEL", "A behaviour has appeared from this level.", 1),
    moments=(int, "--moments N", "Quotations for each indicator.", 3),
    keep_facilitators=(bool, "--keep-facilitators", FACILITATORS_HELP),
    group_name=(str, "--group-name WORD", "What sentences call a group, such as workshop."),
    reference=(Path, "--reference PATH", "A coded probability sample, to correct for the tool's error."),
    **FOLDER,
)


def command(
    texts: Annotated[list[Path], argument("TEXTS...", "Transcripts, tables, folders, or saved scores.")],
    settings: Annotated[Given, SETTINGS],
    codes: Annotated["ReferenceOptions", CODES.without("repeats")],
    reading: Reading,
    as_json: Json = False,
) -> None:
    """Describe a cohort: distributions, comparisons, and opening against closing thirds."""
    if "column" in reading and "reference" in settings:
        codes["column"] = reading["column"]
    with progress() as report:
        cohort = calibrant.analyze_cohort(
            texts, reference_options=codes, progress=report, **settings, **reading
        )
    finish(cohort, _lines(cohort, settings.get("out")), as_json=as_json)


def _lines(cohort: "Cohort", out: Path | None) -> Lines:
    from calibrant.reports import cohort as exhibits

    first = next(iter(cohort.indicators.values()))
    yield cohort.headline
    for moment in first.moments:
        yield f"  “{moment.sentence}”" + (
            f" ({moment.speaker}, {moment.conversation})" if moment.speaker else ""
        )
    yield from (exhibits.comparisons(cohort, by, most=MOST_COMPARISONS_SHOWN) for by in first.subgroups)
    yield from (exhibits.regression(cohort), exhibits.distributions(cohort), exhibits.thirds(cohort))
    yield f"\nScored by {cohort.rubric}. Brackets hold 95% intervals."
    yield where_reports_are(out)
