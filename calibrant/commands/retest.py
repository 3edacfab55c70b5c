"""`calibrant retest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import calibrant
from calibrant.commands.options import (
    Force,
    Json,
    OutFolder,
    Reading,
    Repeated,
    Rubric,
    Seed,
    argument,
    option,
)
from calibrant.commands.terminal import Lines, finish, progress, where_reports_are
from instrument.prose import counted

if TYPE_CHECKING:
    from calibration.retest.results import Retest

BASELINE_HELP = "The folder to trust. Without it, backends meet each other."
SIMULATE_HELP = "Add made-up errors to the transcripts in DIR, or to the baseline's."
RATE_HELP = "A word error rate to simulate, such as 0.15 or 15%. Repeatable. [default: 5%, 10%, 20%, 40%]"


def command(
    folder: Annotated[Path, argument("DIR", "Holds a folder of transcripts for each backend.")],
    *,
    baseline: Annotated[str | None, option("--baseline NAME", BASELINE_HELP)] = None,
    rubric: Rubric = "dialogue",
    simulate: Annotated[bool, option("--simulate", SIMULATE_HELP)] = False,
    error_rate: Annotated[Repeated, option("--error-rate RATE", RATE_HELP)] = None,
    seed: Seed = 0,
    reading: Reading,
    out: OutFolder = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Measure how far transcription error moves scores."""
    with progress() as report:
        result = calibrant.retest(
            folder,
            baseline=baseline,
            rubric=rubric,
            simulate=simulate,
            error_rates=error_rate,
            seed=seed,
            out=out,
            force=force,
            progress=report,
            **reading,
        )
    finish(result, _lines(result, out), as_json=as_json)


def _lines(result: "Retest", out: Path | None) -> Lines:
    from calibrant.reports.retest import backend_summary

    yield (
        f"{'SIMULATION with made-up errors: ' if result.simulation else ''}"
        f"{counted(result.recordings, 'recording')} against {result.baseline or 'the other backends'}, "
        f"scored by {result.rubric}"
    )
    yield from (backend_summary(name, backend) for name, backend in result.backends.items())
    yield from ("", *result.advice, where_reports_are(out))
