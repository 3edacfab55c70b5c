"""2,000 bootstrap resamples of ordinal alpha, beside the `krippendorff` package in a loop.

    python benchmarks/interval_speed.py

Times are CPU seconds in one run. The loop is timed on 100 resamples and multiplied by 20.
"""

import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import krippendorff
import numpy as np

import calibrant

RESAMPLES, LOOPED = 2000, 100
#: Units, coders, and how many times faster than the loop the bootstrap must be.
TARGETS = ((500, 3, 20), (10_000, 5, 50))
#: Ten times the ratings may take at most this many times the memory.
MOST_GROWTH = 12


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def speed_holds(units: int, coders: int, target: int) -> bool:
    rng = np.random.default_rng(0)
    table = np.clip(np.round(rng.normal(2, 1, (units, 1)) + rng.normal(0, 0.6, (units, coders))), 0, 4)
    table[:, 1:][rng.random((units, coders - 1)) < 0.1] = np.nan
    draws = rng.integers(units, size=(LOOPED, units))
    peer = cpu_seconds(
        lambda: [krippendorff.alpha(table[d].T, level_of_measurement="ordinal") for d in draws]
    )
    peer *= RESAMPLES / LOOPED
    ours = np.median(
        [cpu_seconds(partial(calibrant.alpha, table, interval="bootstrap", seed=s)) for s in range(5)]
    )
    print(
        f"{units:,} x {coders}: {ours:.3f} s against {peer:.2f} s, {peer / ours:.0f} times (target {target})"
    )
    return bool(peer / ours >= target)


def memory_holds() -> bool:
    """On continuous scores, where every value is distinct."""
    tables = {units: np.arange(units)[:, None] + [0, 0.5] for units in (100, 10_000, 100_000)}
    peer = peak_megabytes(partial(krippendorff.alpha, tables[100].T, level_of_measurement="interval"))
    ours = {units: peak_megabytes(partial(calibrant.alpha, t, "interval")) for units, t in tables.items()}
    print(f"Interval alpha on continuous scores; the package takes {peer:.0f} MB for 100 units")
    print("; ".join(f"{units:,} units {megabytes:.2f} MB" for units, megabytes in ours.items()))
    return ours[100_000] <= MOST_GROWTH * ours[10_000]


if __name__ == "__main__":
    sys.exit(not all([*(speed_holds(*target) for target in TARGETS), memory_holds()]))
