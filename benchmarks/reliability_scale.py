"""The whole `calibrant reliability` command on 50,000 units and 2,000 coders in long form.

    python benchmarks/reliability_scale.py

Each unit has three ratings and is its own group, which is the most work for the jackknife. The report,
the tables and the JSON are all written. In the last run each unit has a text from the example study, so the
tool is judged too. Needs Linux.
"""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from instrument.texts import read_texts

UNITS, CODERS, RATINGS_PER_UNIT = 50_000, 2_000, 3
MOST_SECONDS, MOST_MEGABYTES = 10, 500
EXAMPLE = Path(__file__).parents[1] / "fixtures" / "example" / "transcripts"


def write_codes(path: Path, *, continuous: bool, with_text: bool) -> None:
    rng = np.random.default_rng(0)
    coder = (
        rng.integers(CODERS, size=(UNITS, 1)) + rng.integers(1, 500, (UNITS, RATINGS_PER_UNIT)).cumsum(1)
    ) % CODERS
    latent = (
        rng.normal(2, 1, (UNITS, 1)) + rng.normal(0, 0.2, CODERS)[coder] + rng.normal(0, 0.6, coder.shape)
    )
    codes = np.clip(latent, 0, 4).round(6 if continuous else 0)
    turns = [text for conversation in read_texts(EXAMPLE) for text in conversation.texts]
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["unit_id", "coder", "indicator", "code", *["text"] * with_text])
        for (unit, seat), code in np.ndenumerate(codes):
            text = [f"{turns[unit % len(turns)]} {unit}"] * with_text
            writer.writerow([f"u{unit}", f"c{coder[unit, seat]}", "curiosity", f"{code:.7g}", *text])


def holds(folder: Path, kind: str) -> bool:
    write_codes(folder / f"{kind}.csv", continuous=kind == "continuous", with_text=kind == "text")
    arguments = ["--reference", f"{kind}.csv", "--scale", "0..4", "--out", kind, "--json"]
    child = subprocess.Popen(
        [sys.executable, "-m", "calibrant", "reliability", *arguments], cwd=folder, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"{kind}: {seconds:.1f} of {MOST_SECONDS} CPU seconds, {megabytes:.0f} of {MOST_MEGABYTES} MB")
    return not status and seconds < MOST_SECONDS and megabytes < MOST_MEGABYTES


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        outcomes = [holds(Path(scratch), kind) for kind in ("whole", "continuous", "text")]
    sys.exit(not all(outcomes))
