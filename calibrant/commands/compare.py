"""`calibrant compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import calibrant
from calibrant.commands.options import (
    FORCE,
    MARKS,
    CodedTexts,
    Given,
    Json,
    OptionSet,
    Reference,
    Seed,
    option,
)
from calibrant.commands.terminal import Lines, finish, progress, where_reports_are
from instrument.files.errors import InputError

if TYPE_CHECKING:
    from calibration.compare.result import ScorerComparison

SETTINGS = OptionSet(
    by=(list[str], "--by COLUMN", "A column of the codes that names subgroups. Repeatable."),
    out=(Path, "--out DIR", "Write the report and the tables to this folder."),
    **FORCE,
)
SCORER = "A rubric, a dictionary or a table of scores. Repeatable; one name twice gives repeats."


def command(
    reference: Reference,
    scorer: Annotated[list[str], option("--scorer NAME=SOURCE", SCORER)],
    settings: Annotated[Given, SETTINGS],
    reading: CodedTexts,
    marks: Annotated[Given, MARKS],
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Say which of several scorers follows the coders best."""
    scorers: dict[str, Any] = {}
    for name, _, source in (given.partition("=") for given in scorer):
        if not source:
            raise InputError(f"--scorer {name} needs a name and a source, as in --scorer ours=dialogue.")
        scorers.setdefault(name.strip(), []).append(source)
    settings["pass_marks"] = calibrant.PassMarks(**marks)
    with progress() as report:
        result = calibrant.compare_scorers(
            reference, scorers, seed=seed, progress=report, **settings, **reading
        )
    finish(result, _lines(result, settings.get("out")), as_json=as_json)


def _lines(result: "ScorerComparison", out: Path | None) -> Lines:
    from calibrant.reports import comparison as exhibits

    for name, own in result.indicators.items():
        yield from (f"{name}: {own.conclusion}", exhibits.scorers(name, own), exhibits.pairs(own), "")
    yield where_reports_are(out, "For subgroups, a figure and the units where scorers differ, add --out DIR.")
