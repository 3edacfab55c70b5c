"""How often retest's 95% intervals flatter a backend, in studies of a few recordings.

    python benchmarks/retest_coverage.py FOLDER --baseline NAME
    python benchmarks/retest_coverage.py TRANSCRIPTS

Studies are drawn with replacement from the recordings given, whose own figures then count as the truth.
Flagged recordings are left out. Without a baseline, the backends are simulated at 5% and 20% errors.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from calibration.retest.agreement import Column, agreement_of
from calibration.retest.flags import flags_of
from calibration.retest.reading import backend_folders, read_backends
from calibration.retest.results import Agreement
from calibration.retest.simulation import simulated_backends
from calibration.retest.study import Transcripts, compare_recordings
from calibration.retest.summary import Sample
from instrument.results import no_progress
from instrument.rubric import load_rubric
from instrument.texts import ReadingOptions, read_texts
from reliability.arrays import Integers
from reliability.resampling import FEWEST_GROUPS

SIZES, RATES, STUDIES = (8, 15, 30), (0.05, 0.2), 2400
#: Each figure's field in the result, and whether higher is better.
FIGURES = {
    "ICC": ("icc", True),
    "QWK": ("qwk", True),
    "Flips": ("flip_rate", False),
    "Smallest change": ("smallest_change", False),
}


def transcripts_of(folder: Path, baseline: str | None) -> tuple[Transcripts, str]:
    if baseline:
        return read_backends(*backend_folders(folder, baseline), ReadingOptions(), no_progress)[0], baseline
    original = {conversation.id: conversation for conversation in read_texts(folder)}
    return {"original": original, **simulated_backends(original, RATES, seed=0)}, "original"


def populations(transcripts: Transcripts, baseline: str) -> Iterator[tuple[Column, Column, list[Integers]]]:
    """For each backend and indicator: both columns of scores, and each recording's rows in them."""
    rubric = load_rubric("dialogue")
    recordings = list(compare_recordings(transcripts, rubric, baseline=baseline))
    for backend in sorted(transcripts.keys() - {baseline}):
        flags = flags_of([recording.comparisons[backend].errors for recording in recordings])
        sound = Sample(backend, [r for r, flag in zip(recordings, flags, strict=True) if not flag])
        rows = np.split(
            np.arange(len(sound.unit_groups)), np.cumsum([r.units for r in sound.recordings])[:-1]
        )
        for position in range(len(rubric.indicators)):
            yield sound.column("baseline", position), sound.column("attribution", position), rows


def study(baseline: Column, backend: Column, rows: list[Integers]) -> Agreement:
    groups = [str(number) for number, own in enumerate(rows) for _ in own]
    columns = (Column(*(part[np.concatenate(rows)] for part in column)) for column in (baseline, backend))
    return agreement_of(*columns, groups, baseline_is_true=True)


def flattery(found: Agreement, truth: Agreement) -> Iterator[tuple[str, bool]]:
    """For each figure with an interval: is even its worse end better than the truth?"""
    for figure, (name, higher) in FIGURES.items():
        limits, true = getattr(found, name).ci, getattr(truth, name).estimate
        if limits and true is not None:
            yield figure, limits[0] > true if higher else limits[1] < true


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--baseline")
    arguments = parser.parse_args()
    every = list(populations(*transcripts_of(arguments.folder, arguments.baseline)))
    rng = np.random.default_rng(0)
    print(f"| Recordings | {' | '.join(FIGURES)} |\n|---|{'--:|' * len(FIGURES)}")
    for size in SIZES:
        misses = defaultdict(list)
        for baseline, backend, rows in every:
            truth = study(baseline, backend, rows)
            for drawn in rng.integers(len(rows), size=(STUDIES // len(every), size)):
                found = study(baseline, backend, [rows[number] for number in drawn])
                # With fewer, the report itself says not to trust the intervals.
                for figure, missed in flattery(found, truth) if found.showing >= FEWEST_GROUPS else ():
                    misses[figure].append(missed)
        print(f"| {size} | {' | '.join(f'{np.mean(misses[figure]):.1%}' for figure in FIGURES)} |")


if __name__ == "__main__":
    main()
