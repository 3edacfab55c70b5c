from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import calibrant
from calibrant.commands import terminal
from calibrant.commands.options import Force, Groups, Json, OutFolder, Rubric, Seed
from calibrant.commands.reference_options import Labels, Missing
from calibrant.commands.text_options import Alias, LeaveOut, SkipBad, TranscriptFormat, parse_aliases
from calibrant.formatting import estimate
from instrument.prose import counted

if TYPE_CHECKING:
    from calibration.self_report.result import Validation

MOST_EXPLORATORY_SHOWN = 12
PAIR = "INDICATOR=MEASURE"
Texts = Annotated[list[Path], Argument(metavar="TEXTS...", help="Transcripts, tables of texts, or folders.")]
SelfReport = Annotated[
    list[Path], Option("--self-report", metavar="FILE", help="Questionnaires, long or wide. Repeatable.")
]
Key = Annotated[
    Path | None, Option("--key", metavar="FILE", help="A table of scale, item, reverse, min and max.")
]
Convergent = Annotated[
    list[str] | None,
    Option(
        "--convergent",
        metavar=PAIR,
        help="A pair that should go together; =-MEASURE if inversely. Repeatable.",
    ),
]
Discriminant = Annotated[
    list[str] | None, Option("--discriminant", metavar=PAIR, help="A pair that should not. Repeatable.")
]
Baseline = Annotated[
    list[str] | None,
    Option("--baseline", metavar="AFTER=BEFORE", help="Adjust a measure for an earlier one. Repeatable."),
]
Reliability = Annotated[
    list[str] | None,
    Option(
        "--reliability",
        metavar="NAME=VALUE",
        help="A measure's or an indicator's known reliability. Repeatable.",
    ),
]
MinAnswered = Annotated[
    float, Option("--min-answered", metavar="SHARE", help="Of a scale's items, for a score.")
]
MinConvergent = Annotated[
    float, Option("--min-convergent", metavar="RHO", help="What a convergent pair should reach.")
]
MaxDiscriminant = Annotated[
    float, Option("--max-discriminant", metavar="RHO", help="What a discriminant pair must stay within.")
]
Column = Annotated[
    list[str] | None,
    Option("--column", metavar="ROLE=HEADER", help="What a column holds, such as speaker=Who. Repeatable."),
]


def command(
    texts: Texts,
    self_report: SelfReport,
    key: Key = None,
    rubric: Rubric = "dialogue",
    convergent: Convergent = None,
    discriminant: Discriminant = None,
    baseline: Baseline = None,
    reliability: Reliability = None,
    min_answered: MinAnswered = 0.75,
    min_convergent: MinConvergent = 0.3,
    max_discriminant: MaxDiscriminant = 0.2,
    missing: Missing = None,
    column: Column = None,
    label: Labels = None,
    groups: Groups = None,
    alias: Alias = None,
    leave_out: LeaveOut = None,
    transcript_format: TranscriptFormat = None,
    skip_bad: SkipBad = False,
    seed: Seed = 0,
    out: OutFolder = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Correlate scores with what the same people said of themselves."""
    with terminal.progress() as progress:
        result = calibrant.validate(
            texts,
            self_report=self_report,
            key=key,
            rubric=rubric,
            convergent=convergent,
            discriminant=discriminant,
            baseline=baseline,
            reliability=reliability,
            min_answered=min_answered,
            min_convergent=min_convergent,
            max_discriminant=max_discriminant,
            missing=missing,
            column=column,
            label=label,
            groups=groups,
            aliases=parse_aliases(alias),
            leave_out=leave_out or (),
            transcript_format=transcript_format,
            skip_bad=skip_bad,
            seed=seed,
            out=out,
            force=force,
            progress=progress,
        )
    terminal.warn(result.warnings)
    if json:
        terminal.print_json(result)
        return
    _show(result)
    terminal.say_reports(out)


def _show(result: "Validation") -> None:
    joining = result.joining
    terminal.say(
        f"{counted(joining.units, 'unit')} in {counted(joining.groups, 'group')}, scored by {result.rubric}"
    )
    for name, measure in result.measures.items():
        if measure.alpha:
            terminal.say(
                f"{name}: {counted(len(measure.items), 'item')}, Cronbach's alpha {estimate(measure.alpha)}"
            )
    if result.declared:
        terminal.say("\nDeclared beforehand, with Holm's correction:")
        terminal.print_table(
            ("Indicator", "Measure", "Declared", "Spearman", "Verdict"),
            [
                (
                    c.indicator,
                    c.measure + " (given baseline)" * bool(c.spearman_given_baseline),
                    c.role,
                    estimate(c.tested),
                    c.verdict,
                )
                for c in result.declared
            ],
        )
    others = [found for found in result.correlations if found.role == "exploratory"]
    shown = others
    if len(others) > MOST_EXPLORATORY_SHOWN:
        shown = sorted(others, key=lambda found: -abs(found.spearman.estimate or 0))[:MOST_EXPLORATORY_SHOWN]
    if shown:
        chosen = f": the {len(shown)} largest of {len(others):,}, which read high for being chosen" * (
            shown is not others
        )
        terminal.say(f"\nExploratory{chosen}")
        terminal.print_table(
            ("Indicator", "Measure", "Units", "Spearman", "Given word count"),
            [
                (
                    c.indicator,
                    c.measure,
                    f"{c.units:,}",
                    estimate(c.spearman),
                    estimate(c.spearman_given_words),
                )
                for c in shown
            ],
        )
    for reason in dict.fromkeys(
        c.spearman.reason for c in result.correlations if c.spearman.estimate is None
    ):
        terminal.say(f"Undefined: {reason}.")
