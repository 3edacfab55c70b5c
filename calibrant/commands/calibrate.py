"""`calibrate`, also `calibrant calibrate`."""

from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import calibrant
from calibrant.commands import mark_options as marks
from calibrant.commands import options, terminal
from calibrant.commands import reference_options as codes
from calibrant.formatting import estimate, number
from instrument.prose import counted

if TYPE_CHECKING:
    from calibration.fit.result import Calibration


class Fit(StrEnum):
    cuts = "cuts"
    weights = "weights"
    phrases = "phrases"


class Objective(StrEnum):
    match = "match"
    qwk = "qwk"
    mae = "mae"


def command(
    reference: codes.Reference,
    transcripts: codes.Transcripts = None,
    rubric: options.Rubric = "dialogue",
    out: Annotated[
        Path | None, Option("--out", metavar="DIR", help="Write the rubric and the report to this folder.")
    ] = None,
    fit: Annotated[Fit, Option("--fit", help="What to fit. Each includes those before it.")] = Fit.cuts,
    objective: Annotated[
        Objective, Option("--objective", help="Match the coders' distribution, or optimise QWK or error.")
    ] = Objective.match,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="For the new rubric. [default: dialogue-local]")
    ] = None,
    scores: Annotated[
        Path | None, Option("--scores", metavar="FILE", help="Evaluate and cut another scorer's numbers.")
    ] = None,
    accept: Annotated[
        Path | None, Option("--accept", metavar="FILE", help="Use only the proposals accepted in this file.")
    ] = None,
    vocabulary: Annotated[
        Path | None, Option("--vocabulary", metavar="FILE", help="More words that learned phrases may use.")
    ] = None,
    most_phrases: Annotated[
        int, Option("--most-phrases", metavar="N", help="The most phrases to add to an indicator.")
    ] = 200,
    use_sealed: Annotated[
        bool, Option("--use-sealed", help="Evaluate on the sealed share. Every use is logged.")
    ] = False,
    scale: codes.Scale = None,
    continuous: codes.Continuous = False,
    map_: codes.Map = None,
    missing: codes.Missing = None,
    column: codes.Column = None,
    label: codes.Labels = None,
    repeats: codes.Repeats = None,
    loops: codes.Loops = None,
    coded_by: codes.CodedBy = None,
    groups: options.Groups = None,
    min_alpha: marks.MinAlpha = None,
    min_qwk: marks.MinQwk = None,
    max_degradation: marks.MaxDegradation = None,
    max_smd: marks.MaxSmd = None,
    epsilon: marks.Epsilon = None,
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Fit a rubric to coders' ratings, and report how far to trust it."""
    chosen = marks.given_marks(
        min_alpha=min_alpha,
        min_qwk=min_qwk,
        max_degradation=max_degradation,
        max_smd=max_smd,
        epsilon=epsilon,
    )
    with terminal.progress() as progress:
        result = calibrant.calibrate(
            reference,
            rubric=rubric,
            fit=fit.value,
            objective=objective.value,
            name=name,
            scores=scores,
            accept=accept,
            vocabulary=vocabulary,
            most_phrases=most_phrases,
            use_sealed=use_sealed,
            pass_marks=calibrant.PassMarks(**chosen),
            seed=seed,
            out=out,
            force=force,
            progress=progress,
            transcripts=transcripts,
            groups=groups,
            scale=scale,
            continuous=continuous,
            map=map_,
            missing=missing,
            column=column,
            label=label,
            repeats=repeats,
            loops=loops,
            coded_by=coded_by,
        )
    terminal.warn(result.warnings)
    if as_json:
        terminal.print_json(result)
        return
    _print_figures(result)
    _print_decisions(result)
    _print_sealed(result)
    if result.parent.stress and not result.scores:
        terminal.say(f"\n{result.parent.stress.notice}")
    _print_outcome(result, out)


def _print_figures(result: "Calibration") -> None:
    used, account = result.evaluated, result.reference.account
    terminal.say(
        f"{'Outside scores' if result.scores else result.parent.signature} "
        f"against {counted(used.ratings, 'rating')} "
        f"of {counted(used.units, 'unit')} in {counted(used.groups, 'group')}"
        + (f"; {account.excluded:,} excluded" if account.excluded else "")
        + "\n"
    )
    terminal.print_table(
        ["Indicator", "Alpha", "Old QWK", "Fit QWK", "Decision", "QWK in use", "Verdict"],
        (
            [
                name,
                number(found.between.alpha.estimate),
                number(found.held_out.before["qwk"].estimate),
                number(found.held_out.after["qwk"].estimate),
                found.decision,
                estimate(found.adopted.statistics["qwk"]),
                found.verdict,
            ]
            for name, found in result.indicators.items()
        ),
    )


def _print_decisions(result: "Calibration") -> None:
    terminal.say(
        "\nAlpha is between coders. The fit's QWK is held out. The verdict is on the rubric in use.\n"
    )
    for name, found in result.indicators.items():
        sentences = [f"The fit is {'adopted' if found.decision == 'refit' else 'not adopted'}.", found.reason]
        if found.decision == "refit":
            sentences.append(f"New cuts: {', '.join(f'{cut:g}' for cut in found.cuts.after)}.")
            changes = Counter(marker.change for marker in found.markers if marker.change != "unchanged")
            if changes:
                sentences.append(
                    f"Markers: {', '.join(f'{n} {what}' for what, n in sorted(changes.items()))}."
                )
            sentences += found.notes
        if found.between.outcome == "not met":
            sentences.append(found.between.reading)
        terminal.say(f"{name}: {' '.join(sentences)}")


def _print_sealed(result: "Calibration") -> None:
    if not result.sealed:
        return
    share = f"The sealed share ({counted(result.sealed.units, 'unit')})"
    if not result.sealed.test:
        terminal.say(f"\n{share} was left out. When the rubric is final, add --use-sealed.")
        return
    terminal.say(f"\n{share}, use {len(result.sealed.uses) or 'not logged'}")
    terminal.print_table(
        ["Indicator", "Units", "QWK", "Spearman", "Verdict"],
        (
            [name, tool.units, *(estimate(tool.statistics[key]) for key in ("qwk", "spearman")), tool.verdict]
            for name, tool in result.sealed.test.items()
        ),
    )


def _print_outcome(result: "Calibration", out: Path | None) -> None:
    if result.scores:
        terminal.say("\nThe cuts are for the outside scores, so the rubric is unchanged.")
    elif result.rubric is result.parent:
        terminal.say(f"\nNo fit was adopted: keep using {result.parent.signature}.")
    else:
        terminal.say(f"\nAdopted {result.rubric.signature}.")
        if out:
            terminal.say(f'Score with it: calibrant score TEXTS --rubric "{out / "rubric.toml"}"')
            terminal.say(f'Release it: calibrant rubric publish "{out}"')
    if out and result.settings.fit == "phrases" and result.settings.accepted is None:
        terminal.say(f"Review {out / 'proposals.csv'}, then run again with --accept and that file.")
    terminal.say_reports(out, "Nothing was written. Add --out DIR for the rubric and the report.")
