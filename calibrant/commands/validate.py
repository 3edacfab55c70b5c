"""`calibrant validate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import calibrant
from calibrant.commands import options
from calibrant.commands.options import CODES, FOLDER, RUBRIC, Given, Json, OptionSet, Seed, option
from calibrant.commands.terminal import Lines, finish, progress, where_reports_are
from calibrant.formatting import estimate
from instrument.prose import counted

if TYPE_CHECKING:
    from calibration.self_report.result import Validation

CONVERGENT_HELP = "A pair that should go together; =-MEASURE if inversely. Repeatable."
SETTINGS = OptionSet(
    key=(Path, "--key FILE", "A table of scale, item, reverse, min and max."),
    **RUBRIC,
    convergent=(list[str], "--convergent INDICATOR=MEASURE", CONVERGENT_HELP),
    discriminant=(list[str], "--discriminant INDICATOR=MEASURE", "A pair that should not. Repeatable."),
    baseline=(list[str], "--baseline AFTER=BEFORE", "Adjust a measure for an earlier one. Repeatable."),
    reliability=(list[str], "--reliability NAME=VALUE", "A measure's or an indicator's. Repeatable."),
    min_answered=(float, "--min-answered SHARE", "Of a scale's items, for a score.", 0.75),
    min_convergent=(float, "--min-convergent RHO", "What a convergent pair should reach.", 0.3),
    max_discriminant=(float, "--max-discriminant RHO", "What a discriminant pair must stay within.", 0.2),
    **CODES.only("missing", "label"),
    **FOLDER,
)


def command(
    texts: options.Texts,
    answers: Annotated[list[Path], option("--self-report FILE", "Questionnaires, long or wide. Repeatable.")],
    settings: Annotated[Given, SETTINGS],
    reading: options.Reading,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Correlate scores with what the same people said of themselves."""
    with progress() as report:
        result = calibrant.validate(
            texts, self_report=answers, seed=seed, progress=report, **settings, **reading
        )
    finish(result, _lines(result, settings.get("out")), as_json=as_json)


def _lines(result: "Validation", out: Path | None) -> Lines:
    from calibrant.reports.validate import declared, exploratory

    joined = result.joining
    yield f"{counted(joined.units, 'unit')} in {counted(joined.groups, 'group')}, scored by {result.rubric}"
    for name, measure in result.measures.items():
        if measure.alpha:
            yield f"{name}: {counted(len(measure.items), 'item')}, Cronbach's alpha {estimate(measure.alpha)}"
    yield from (declared(result), exploratory(result), where_reports_are(out))
