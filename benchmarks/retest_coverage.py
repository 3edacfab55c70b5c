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
import pandas as pd

from calibration.retest.agreement import Agreement, agreement_of
from calibration.retest.alignment import flags_of
from calibration.retest.comparison import Transcripts, compare_recordings
from calibration.retest.reading import backend_folders, read_backends
from calibration.retest.simulation import simulated_backends
from calibration.retest.summary import scores_at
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


def populations(
    transcripts: Transcripts, baseline: str
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame, list[Integers]]]:
    """For each backend and indicator: both tables of scores, and each recording's rows in them."""
    rubric = load_rubric("dialogue")
    recordings = list(compare_recordings(transcripts, rubric, baseline=baseline))
    for backend in sorted(transcripts.keys() - {baseline}):
        flags = flags_of([recording.comparisons[backend].errors for recording in recordings])
        sound = [r for r, flag in zip(recordings, flags, strict=True) if not flag]
        stages = [scores_at(stage, backend, sound) for stage in ("baseline", "attribution")]
        for name in rubric.indicators:
            before, after = (scores[scores["indicator"] == name] for scores in stages)
            yield before, after, list(before.groupby("recording").indices.values())


def study(baseline: pd.DataFrame, backend: pd.DataFrame, rows: list[Integers]) -> Agreement:
    groups = [str(number) for number, own in enumerate(rows) for _ in own]
    sides = (side.iloc[np.concatenate(rows)].assign(group=groups) for side in (baseline, backend))
    return agreement_of(*sides, baseline_is_true=True)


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
