"""`calibrant retest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import calibrant
from calibrant.commands.options import FOLDER, RUBRIC, Given, Json, OptionSet, Reading, Seed, argument
from calibrant.commands.terminal import Lines, finish, progress, where_reports_are
from instrument.prose import counted

if TYPE_CHECKING:
    from calibration.retest.study import Retest

RATE_HELP = "A word error rate to simulate, such as 0.15 or 15%. Repeatable. [default: 5%, 10%, 20%, 40%]"
SETTINGS = OptionSet(
    **RUBRIC,
    baseline=(str, "--baseline NAME", "The folder to trust. Without it, backends meet each other."),
    simulate=(bool, "--simulate", "Add made-up errors to the transcripts in DIR, or to the baseline's."),
    error_rates=(list[str], "--error-rate RATE", RATE_HELP),
    **FOLDER,
)


def command(
    folder: Annotated[Path, argument("DIR", "Holds a folder of transcripts for each backend.")],
    settings: Annotated[Given, SETTINGS],
    reading: Reading,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Measure how far transcription error moves scores."""
    with progress() as report:
        result = calibrant.retest(folder, seed=seed, progress=report, **settings, **reading)
    finish(result, _lines(result, settings.get("out")), as_json=as_json)


def _lines(result: "Retest", out: Path | None) -> Lines:
    from calibrant.reports.retest import backend_summary

    yield (
        f"{'SIMULATION with made-up errors: ' if result.simulation else ''}"
        f"{counted(result.recordings, 'recording')} against {result.baseline or 'the other backends'}, "
        f"scored by {result.rubric}"
    )
    yield from (backend_summary(name, backend) for name, backend in result.backends.items())
    yield from ("", *result.advice, where_reports_are(out))
