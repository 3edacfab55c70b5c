"""`calibrate`, also `calibrant calibrate`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import calibrant
from calibrant.commands.options import (
    FORCE,
    MARKS,
    RUBRIC,
    CodedTexts,
    Given,
    Json,
    OptionSet,
    Reference,
    Seed,
)
from calibrant.commands.terminal import Lines, finish, progress, where_reports_are
from instrument.prose import counted

if TYPE_CHECKING:
    from calibration.fit.evaluation import IndicatorFit
    from calibration.fit.result import Calibration

Fit, Objective = Literal["cuts", "weights", "phrases"], Literal["match", "qwk", "mae"]
SETTINGS = OptionSet(
    **RUBRIC,
    fit=(Fit, "--fit", "What to fit. Each includes those before it.", "cuts"),
    objective=(
        Objective,
        "--objective",
        "Match the coders' distribution, or optimise QWK or error.",
        "match",
    ),
    name=(str, "--name NAME", "For the new rubric. [default: dialogue-local]"),
    new=(str, "--new NAME", "Learn a rubric for an indicator that no rubric has."),
    seed_words=(list[str], "--seed-words WORDS", "Words to start it from, between commas."),
    scores=(Path, "--scores FILE", "Evaluate and cut another scorer's numbers."),
    accept=(Path, "--accept FILE", "Use only the proposals accepted in this file."),
    vocabulary=(Path, "--vocabulary FILE", "More words that learned phrases may use."),
    most_phrases=(int, "--most-phrases N", "The most phrases to add to an indicator.", 200),
    use_sealed=(bool, "--use-sealed", "Evaluate on the sealed share. Every use is logged."),
    out=(Path, "--out DIR", "Write the rubric and the report to this folder."),
    **FORCE,
)


def command(
    reference: Reference,
    settings: Annotated[Given, SETTINGS],
    reading: CodedTexts,
    marks: Annotated[Given, MARKS.without("max_subgroup_gap")],
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Fit a rubric to coders' ratings, and report how far to trust it."""
    settings["pass_marks"] = calibrant.PassMarks(**marks)
    with progress() as report:
        result = calibrant.calibrate(reference, seed=seed, progress=report, **settings, **reading)
    finish(result, _lines(result, settings.get("out")), as_json=as_json)


def _lines(result: "Calibration", out: Path | None) -> Lines:
    from calibrant.reports import advice, agreement
    from calibrant.reports import calibration as exhibits
    from calibrant.reports.calibration_prose import changed

    used, excluded = result.evaluated, result.reference.account.excluded
    yield (
        f"{'Outside scores' if result.scores else result.parent.signature} "
        f"against {counted(used.ratings, 'rating')} of {counted(used.units, 'unit')} "
        f"in {counted(used.groups, 'group')}" + (f"; {excluded:,} excluded" if excluded else "")
    )
    yield exhibits.verdicts(result)
    yield from advice.lines(result.indicators)
    yield from (agreement.detection(result.tools), agreement.speakers(result.tools), "")
    yield from (f"{name}: {' '.join(_decision(indicator))}" for name, indicator in result.indicators.items())
    if result.sealed and result.sealed.test:
        yield exhibits.sealed_test(result.sealed)
    elif result.sealed:
        size = counted(result.sealed.units, "unit")
        yield f"\nThe sealed share ({size}) was left out. When the rubric is final, add --use-sealed."
    if result.parent.stress and not result.scores:
        yield f"\n{result.parent.stress.notice}"
    yield f"\n{changed(result)}"
    if out and result.rubric is not result.parent:
        unit = " --unit turn" * (result.reference.units[0].turn is not None)
        yield f'Score with it: calibrant score TEXTS{unit} --rubric "{out / "rubric.toml"}"'
    if out and result.is_fit_to_release:
        yield f'Release it: calibrant rubric publish "{out}"'
    if out and result.settings.fit == "phrases" and result.settings.accepted is None:
        yield f"Review {out / 'proposals.csv'}, then run again with --accept and that file."
    yield where_reports_are(out, "Nothing was written. Add --out DIR for the rubric and the report.")


def _decision(indicator: "IndicatorFit") -> list[str]:
    adopted = indicator.decision == "refit"
    sentences = [f"The fit is {'adopted' if adopted else 'not adopted'}.", indicator.reason]
    if adopted:
        sentences.append(f"New cuts: {', '.join(f'{cut:g}' for cut in indicator.cuts.after)}.")
        if changes := Counter(marker.change for marker in indicator.markers if marker.change != "unchanged"):
            sentences.append(f"Markers: {', '.join(f'{n} {what}' for what, n in sorted(changes.items()))}.")
        sentences += indicator.notes
    return sentences
