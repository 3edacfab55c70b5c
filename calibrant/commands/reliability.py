"""`calibrant reliability`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import calibrant
from calibrant.commands import options
from calibrant.commands.options import FOLDER, MARKS, RUBRIC, Given, Json, OptionSet, Seed
from calibrant.commands.terminal import Lines, finish, progress, where_reports_are

if TYPE_CHECKING:
    from calibration.agreement.result import Reliability

SETTINGS = OptionSet(
    **RUBRIC,
    by=(list[str], "--by COLUMN", "Compare the subgroups in it. Repeatable."),
    coders_only=(bool, "--coders-only", "Do not judge the tool."),
    interval=(Literal["jackknife", "bootstrap"], "--interval", "How to find 95% intervals.", "jackknife"),
    resamples=(int, "--resamples N", "For the bootstrap.", 2000),
    **FOLDER,
)


def command(
    reference: options.Reference,
    settings: Annotated[Given, SETTINGS],
    reading: options.CodedTexts,
    marks: Annotated[Given, MARKS],
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Measure agreement between coders, then between coders and the tool."""
    settings["pass_marks"] = calibrant.PassMarks(**marks)
    with progress() as report:
        result = calibrant.reliability(reference, seed=seed, progress=report, **settings, **reading)
    finish(result, _lines(result, settings.get("out")), as_json=as_json)


def _lines(result: "Reliability", out: Path | None) -> Lines:
    from calibrant.reports import advice
    from calibrant.reports import reliability as exhibits
    from calibrant.reports.agreement import between_coders, categories, detection, speakers

    yield between_coders(result.indicators, result.pass_marks)
    for name, indicator in result.indicators.items():
        yield categories(indicator, f"Each category of {name}")
        remarks = [indicator.reading] if indicator.alpha.ci is None else []
        remarks += [indicator.paradox] if indicator.paradox else []
        if remarks := remarks + exhibits.whom_to_retrain(indicator):
            yield "\n".join([f"\n{name}:", *(f"- {remark}" for remark in remarks)])
    yield from (exhibits.tool_summary(result), detection(result.tools), speakers(result.tools))
    yield from advice.lines(result.indicators)
    for name, indicator in result.indicators.items():
        yield from (exhibits.subgroups(name, by, result.pass_marks) for by in indicator.by)
    yield from ("", *result.notes)
    if result.reference.coded_by == "model":
        yield "These codes are model-labelled, and no evidence of how people would code."
    yield where_reports_are(out, "For every statistic and a report, add --out DIR.")
