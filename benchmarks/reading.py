"""What reading costs: CPU time for transcripts, growth on hostile input, and memory for a million posts.

Run `python benchmarks/reading.py`. The texts are generated, so it needs no data.
"""

import random
import re
import tempfile
import time
import tracemalloc
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from instrument.files.errors import InputError
from instrument.texts import read_texts

WORDS = [
    "so",
    "I",
    "think",
    "that",
    "we",
    "could",
    "try",
    "the",
    "other",
    "design",
    "first,",
    "maybe",
    "not.",
]
FILES, TURNS, POSTS = 700, 580, 1_000_000
OPENINGS = ("Ana: ", "", "WEBVTT\n\n00:01.000 --> 00:02.000\n", "# T\n\n**Ana:** ", "Ana  0:01\n", "text\n")
PIECES = ("word ", '" ', " ", "\n", "1:", "a: ", "[", "<v ", "*a ", "&", "\nA1: b", "\nAna  0:01\nb\n")


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def read(path: Path) -> None:
    with suppress(InputError):
        deque(read_texts(path), maxlen=0)


def transcripts(folder: Path) -> None:
    draw = random.Random(0)
    texts = [" ".join(draw.choices(WORDS, k=draw.randint(1, 31))) for _ in range(TURNS)]
    for number in range(FILES):
        lines = (f"Speaker {draw.randrange(4)}: {text}\n" for text in texts)
        (folder / f"{number}.txt").write_text("".join(lines), encoding="utf-8")
    word = re.compile(r"\w+")
    one_pass = FILES * cpu_seconds(lambda: [word.findall(text) for text in texts], 20)
    took = cpu_seconds(partial(read, folder))
    print(f"{FILES} transcripts: {took:.2f} s, {took / one_pass:.2f} passes of a word pattern")


def growth(path: Path) -> None:
    """Four times the input takes four times as long if time is linear, and sixteen if it is quadratic."""
    ratios = {}
    for opening in OPENINGS:
        for piece in PIECES:
            times = []
            for count in (10_000, 40_000):
                path.write_text(f"{opening}{piece * count}.\n", encoding="utf-8")
                times.append(cpu_seconds(partial(read, path), 1))
            ratios[opening, piece] = times[1] / max(times[0], 0.01)
    worst = max(ratios, key=ratios.__getitem__)
    print(f"Four times the input: at worst {ratios[worst]:.1f} times as long, for {worst}")


def posts(path: Path) -> None:
    with path.open("w", encoding="utf-8") as stream:
        stream.write("unit_id,group_id,text\n")
        stream.writelines(f'post-{n},thread-{n // 20},"{" ".join(WORDS)} {n}"\n' for n in range(POSTS))
    took = cpu_seconds(partial(read, path), 1)
    tracemalloc.start()
    read(path)
    print(
        f"{POSTS:,} posts: {took:.1f} s, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB allocated at most"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        transcripts(Path(scratch))
        growth(Path(scratch) / "line.txt")
        posts(Path(scratch) / "posts.csv")
