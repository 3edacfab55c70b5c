"""The whole `calibrant cohort` command on 1,000 hour-long sessions.

    python benchmarks/cohort_scale.py

A session is about 9,000 words from six speakers, in turns drawn from the example study. The report, the
tables and the JSON are all written. Needs Linux.
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from instrument.texts import read_texts

SESSIONS, WORDS_AN_HOUR, SPEAKERS = 1_000, 9_000, 6
MOST_SECONDS, MOST_MEGABYTES = 60, 1_000
EXAMPLE = Path(__file__).parents[1] / "fixtures" / "example" / "transcripts"


def write_cohort(folder: Path) -> None:
    turns = [text for conversation in read_texts(EXAMPLE) for text in conversation.texts]
    count = WORDS_AN_HOUR * len(turns) // sum(len(text.split()) for text in turns)
    rng, sessions = random.Random(0), ["conversation,format"]
    (folder / "transcripts").mkdir()
    for session in range(SESSIONS):
        lines = (f"Speaker {turn % SPEAKERS}: {rng.choice(turns)}\n" for turn in range(count))
        (folder / "transcripts" / f"s{session}.txt").write_text("".join(lines), encoding="utf-8")
        sessions.append(f"s{session},{rng.choice(['online', 'in person'])}")
    (folder / "sessions.csv").write_text("\n".join(sessions), encoding="utf-8")


def holds(folder: Path, by: str) -> bool:
    arguments = ["transcripts", "--sessions", "sessions.csv", "--by", by, "--out", by, "--json"]
    child = subprocess.Popen(
        [sys.executable, "-m", "calibrant", "cohort", *arguments], cwd=folder, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"--by {by}: {seconds:.1f} of {MOST_SECONDS} CPU seconds, {megabytes:.0f} of {MOST_MEGABYTES} MB")
    return not status and seconds < MOST_SECONDS and megabytes < MOST_MEGABYTES


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_cohort(Path(scratch))
        outcomes = [holds(Path(scratch), by) for by in ("format", "conversation")]
    sys.exit(not all(outcomes))
