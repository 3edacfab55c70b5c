"""Test-retest across speech-to-text backends."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from calibrant.reports.folder import check_output, write_output
from calibration.retest.reading import backend_folders, read_backends
from calibration.retest.simulation import Simulation, parse_rates, simulated_backends
from calibration.retest.study import Retest, run_retest
from instrument.files.errors import InputError
from instrument.files.inputs import recording_inputs
from instrument.results import Progress, no_progress
from instrument.rubric.catalog import RubricSource, load_rubric
from instrument.texts import ReadingOptions
from instrument.texts.options import TextOptions


@recording_inputs()
def retest(
    folder: str | Path,
    *,
    baseline: str | None = None,
    rubric: RubricSource = "dialogue",
    simulate: bool = False,
    error_rates: Sequence[float | str] | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    force: bool = False,
    progress: Progress = no_progress,
    **options: Unpack[TextOptions],
) -> Retest:
    """Measure how far transcription error moves scores, for each backend and indicator.

    Args:
        folder: Holds a folder of transcripts for each backend. A recording has the same name in each.
        baseline: The name of the folder to trust. Without it, backends are compared with each other.
        rubric: A built-in name, `name@version`, a rubric file or a loaded rubric.
        simulate: Add made-up errors to the transcripts in `folder`, or to the baseline's if one is named.
        error_rates: The word error rates to simulate, such as 0.15 or "15%". By default 5, 10, 20 and 40%.
        seed: Seeds the simulation.
        out: A folder for `report.html`, `retest.json` and the tables.
        force: Replace those files if they exist.
        progress: Called with the task, the steps done and the steps in all.
        **options: How to read the transcripts, as for `score`. Name speakers as the baseline does.

    Raises:
        InputError: A transcript cannot be read, there is nothing to compare, or output would be replaced.
    """
    if error_rates and not simulate:
        raise InputError("--error-rate is for a simulation. Add --simulate, or leave it out.")
    simulation = Simulation(parse_rates(error_rates), seed) if simulate else None
    loaded = load_rubric(rubric)
    check_output(Retest, out, force=force)
    folders, baseline = backend_folders(Path(folder), baseline, simulate=simulate)
    transcripts, warnings = read_backends(folders, baseline, ReadingOptions.of(**options), progress)
    if simulation:
        (originals,) = transcripts.values()
        transcripts |= simulated_backends(originals, simulation.error_rates, seed)
    result = run_retest(
        transcripts, loaded, baseline=baseline, simulation=simulation, warnings=warnings, progress=progress
    )
    write_output(result, out, force=force)
    return result
