from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import calibrant
from calibrant.commands import terminal
from calibrant.commands.options import Force, Groups, Json, OutFolder, Rubric, Seed
from calibrant.commands.text_options import Alias, LeaveOut, parse_aliases
from calibrant.formatting import estimate, number, percent, percent_estimate
from instrument.prose import counted

if TYPE_CHECKING:
    from calibration.retest.results import Retest

RATE_HELP = "A word error rate to simulate, such as 0.15 or 15%. Repeatable. [default: 5%, 10%, 20%, 40%]"


def command(
    folder: Annotated[Path, Argument(metavar="DIR", help="Holds a folder of transcripts for each backend.")],
    baseline: Annotated[
        str | None,
        Option(
            "--baseline", metavar="NAME", help="The folder to trust. Without it, backends meet each other."
        ),
    ] = None,
    rubric: Rubric = "dialogue",
    simulate: Annotated[
        bool, Option("--simulate", help="Add made-up errors to the transcripts in DIR, or to the baseline's.")
    ] = False,
    error_rate: Annotated[list[str] | None, Option("--error-rate", metavar="RATE", help=RATE_HELP)] = None,
    seed: Seed = 0,
    groups: Groups = None,
    alias: Alias = None,
    leave_out: LeaveOut = None,
    out: OutFolder = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Measure how far transcription error moves scores."""
    with terminal.progress() as progress:
        result = calibrant.retest(
            folder,
            baseline=baseline,
            rubric=rubric,
            simulate=simulate,
            error_rates=error_rate,
            seed=seed,
            groups=groups,
            aliases=parse_aliases(alias),
            leave_out=leave_out or (),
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


def _show(result: "Retest") -> None:
    terminal.say(
        f"{'SIMULATION with made-up errors: ' if result.simulation else ''}"
        f"{counted(result.recordings, 'recording')} against {result.baseline or 'the other backends'}, "
        f"scored by {result.rubric}"
    )
    for name, backend in result.backends.items():
        flagged = [f"{r.recording} ({r.flag.replace('_', ' ')})" for r in backend.recordings if r.flag]
        terminal.say(f"\n{name}: word error rate {percent(backend.wer, 1)}")
        if backend.misattributed:
            terminal.say(f"Words given to the wrong speaker: {percent(backend.misattributed.estimate, 1)}")
        if flagged:
            terminal.say(f"Flagged: {', '.join(flagged)}")
        terminal.print_table(
            ("Indicator", "ICC", "Levels that flip", "Smallest change", "Verdict"),
            [
                (
                    indicator,
                    estimate(found.icc),
                    percent_estimate(found.flip_rate),
                    number(found.smallest_change.estimate),
                    found.verdict,
                )
                for indicator, found in backend.indicators.items()
            ],
        )
    terminal.say("\n" + "\n".join(result.advice))
