"""What fitting costs: `fit_cuts` as the data grow, and whole runs of `calibrate`.

    python benchmarks/fit_speed.py [CORPORA]

CORPORA holds receptiveness_ratings/, offmychest/ and sad_stress/, each with its coded.csv. Without it,
only made-up data are fitted. Times are CPU seconds. Needs Linux.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize

import calibrant

Floats = NDArray[np.float64]
MOST_MEGABYTES = 1000
#: Each corpus with its options and the most seconds allowed.
RUNS = (
    ("receptiveness_ratings", "--scale 1..7", 10),
    ("offmychest", "--scale 0..1 --map Information_disclosure=personal_disclosure --fit phrases", 60),
    ("sad_stress", "--scale 0..10 --map avg_severity=stress --rubric stress@0.4.1 --fit phrases", 60),
)


def qwk_at(cuts: Floats, raw: Floats, codes: Floats) -> float:
    levels = np.searchsorted(np.sort(cuts), raw, side="right")
    chance = levels.var() + codes.var() + (levels.mean() - codes.mean()) ** 2
    return float(1 - np.mean((levels - codes) ** 2) / chance)


def exact(raw: Floats, codes: Floats) -> Floats:
    return np.array(calibrant.fit_cuts(raw, codes, objective="qwk").cuts)


def nelder_mead(raw: Floats, codes: Floats) -> Floats:
    start = np.quantile(raw, [0.2, 0.4, 0.6, 0.8])
    return np.asarray(minimize(lambda cuts: -qwk_at(cuts, raw, codes), start, method="Nelder-Mead").x)


def timed(search: Callable[[], Floats]) -> tuple[float, Floats]:
    start = time.process_time()
    cuts = search()
    return time.process_time() - start, cuts


def measure_cuts() -> bool:
    """The exact optimum beside the usual search, which it must never lose to."""
    rng, holds = np.random.default_rng(0), True
    exact(np.arange(5.0), np.arange(5.0))
    for units in (1_000, 10_000, 100_000):
        trait = rng.normal(size=units)
        raw = np.maximum(0, 1.5 + trait + rng.normal(size=units))
        codes = np.clip(np.round(2 + trait + rng.normal(0, 0.6, units)), 0, 4)
        (ours, best), (theirs, found) = (timed(partial(f, raw, codes)) for f in (exact, nelder_mead))
        lead = qwk_at(best, raw, codes) - qwk_at(found, raw, codes)
        print(f"{units:>7,} units: {ours * 1000:.0f} ms, {theirs / ours:.0f}x Nelder-Mead, QWK {lead:+.4f}")
        holds &= lead >= -1e-12
    return holds


def measure_run(corpus: Path, options: str, most_seconds: int) -> bool:
    with tempfile.TemporaryDirectory() as out:
        arguments = ["calibrate", "--reference", str(corpus / "coded.csv"), "--out", out, *options.split()]
        child = subprocess.Popen(
            [sys.executable, "-m", "calibrant", *arguments],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(child.pid, 0)
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"{corpus.name}: {'FAILED, ' * bool(status)}{seconds:.1f} s of {most_seconds}, {megabytes:.0f} MB")
    return not status and seconds < most_seconds and megabytes < MOST_MEGABYTES


def measure_turns(count: int, fit: str) -> bool:
    """Two coders say whether each of so many turns, of about 20 words, is a probing question."""
    rng, turn = np.random.default_rng(0), np.arange(count)
    words = re.findall(r"\w+", "the bus was late and we did not know why it had to be so on that day")
    asks = rng.random(len(turn)) < 0.15
    said = [" ".join(rng.choice(words, 20)) + (". Why do you think that?" if a else ".") for a in asks]
    turns = pd.DataFrame({"conversation": turn // 500, "turn": turn % 500, "speaker": turn % 4, "text": said})
    acts = (np.where(asks ^ (rng.random(len(turn)) < 0.05), "Probing", "Other") for _ in "ab")
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder) / f"{count:,} coded turns, {fit}"
        corpus.mkdir()
        coded = pd.concat(turns.assign(coder=coder, act=act) for coder, act in zip("ab", acts, strict=True))
        coded.to_csv(corpus / "coded.csv", index=False)
        return measure_run(corpus, f"--map act:Probing=curiosity --fit {fit}", 60)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="?")
    corpora = parser.parse_args().corpora
    runs = [measure_run(corpora / name, *rest) for name, *rest in RUNS] if corpora else []
    return (
        0
        if all([measure_cuts(), measure_turns(100_000, "cuts"), measure_turns(10_000, "phrases"), *runs])
        else 1
    )


if __name__ == "__main__":
    sys.exit(main())
