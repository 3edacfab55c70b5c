"""Test-retest across speech-to-text backends."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from calibrant.reports.page import PAGE_FILE
from calibration.retest.reading import LAYOUT, RESULT_FILE, backend_folders, read_backends
from calibration.retest.results import Retest, Simulation
from calibration.retest.simulation import parse_rates, simulated_backends
from calibration.retest.study import run_retest
from instrument.files.errors import InputError
from instrument.files.inputs import recording_inputs
from instrument.files.output import check_folder, write_folder
from instrument.results import Progress, no_progress, to_json
from instrument.rubric.catalog import RubricSource, load_rubric
from instrument.texts import ReadingOptions
from instrument.texts.options import GroupSource


@recording_inputs()
def retest(
    folder: str | Path,
    *,
    baseline: str | None = None,
    rubric: RubricSource = "dialogue",
    simulate: bool = False,
    error_rates: Sequence[float | str] | None = None,
    seed: int = 0,
    groups: "GroupSource | None" = None,
    aliases: Mapping[str, str] | None = None,
    leave_out: Iterable[str] = (),
    out: str | Path | None = None,
    force: bool = False,
    progress: Progress = no_progress,
) -> Retest:
    """Measure how far transcription error moves scores, for each backend and indicator.

    Args:
        folder: Holds a folder of transcripts for each backend. A recording has the same name in each.
        baseline: The name of the folder to trust. Without it, backends are compared with each other.
        rubric: A built-in name, `name@version`, a rubric file or a loaded rubric.
        simulate: Add made-up errors to the transcripts in `folder`, or to the baseline's if one is named.
        error_rates: The word error rates to simulate, such as 0.15 or "15%". By default 5, 10, 20 and 40%.
        seed: Seeds the simulation.
        groups: Recordings that belong together, such as the sessions of a workshop, for the intervals.
        aliases: New names for speakers, or one name for two labels of one person.
        leave_out: Speakers who get no score, as the baseline names them.
        out: A folder for `report.html`, `retest.json` and the tables.
        force: Replace those files if they exist.
        progress: Called with the task, the steps done and the steps in all.

    Raises:
        InputError: A transcript cannot be read, there is nothing to compare, or output would be replaced.
    """
    if error_rates and not simulate:
        raise InputError("--error-rate is for a simulation. Add --simulate, or leave it out.")
    simulation = Simulation(parse_rates(error_rates), seed) if simulate else None
    loaded = load_rubric(rubric)
    if out is not None:
        check_folder(Path(out), (PAGE_FILE, RESULT_FILE), force=force)
    folders, baseline = _folders(Path(folder), baseline, simulate=simulate)
    options = ReadingOptions.of(groups=groups, aliases=aliases, leave_out=leave_out)
    transcripts, warnings = read_backends(folders, baseline, options, progress)
    if simulation:
        (originals,) = transcripts.values()
        transcripts |= simulated_backends(originals, simulation.error_rates, seed)
    result = run_retest(
        transcripts, loaded, baseline=baseline, simulation=simulation, warnings=warnings, progress=progress
    )
    if out is not None:
        write_folder(Path(out), _files(result, Path(out)), force=force)
    return result


def _folders(folder: Path, baseline: str | None, *, simulate: bool) -> tuple[dict[str, Path], str | None]:
    if simulate and baseline is None:
        return {"original": folder}, "original"
    folders, baseline = backend_folders(folder, baseline)
    if simulate and baseline:
        return {baseline: folders[baseline]}, baseline
    if simulate:
        raise InputError(
            f"{folder} holds no folders. To simulate errors in its own files, leave out --baseline."
        )
    if len(folders) < 2:
        raise InputError(
            f"{folder} needs at least two folders to compare. {LAYOUT} With one set, use --simulate."
        )
    return folders, baseline


def _files(result: Retest, out: Path) -> dict[str, str | bytes]:
    from calibrant.reports.retest import build

    report = build(result)
    files = report.files() | {RESULT_FILE: to_json(result)}
    # A table with no rows is written only to replace one that an earlier run left.
    empty = {f"{name}.csv" for name, table in report.tables.items() if table.empty}
    return {name: content for name, content in files.items() if name not in empty or (out / name).exists()}
