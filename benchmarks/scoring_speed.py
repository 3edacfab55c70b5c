"""Speed and memory of `calibrant score`, beside a loop with one regular expression per pattern.

    python benchmarks/scoring_speed.py TURNS.csv [--memory]

TURNS.csv has the columns conversation_id, speaker and text. Times are CPU seconds, also given in
passes: the time of one `re.findall(r"\\w+")` over the same turns in the same run. Needs Linux.
"""

import argparse
import csv
import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import calibrant
from instrument.conversation import Conversation
from instrument.rubric import Marker, Rubric, built_in_versions, load_rubric
from instrument.scanner.tokens import Pause
from instrument.scoring import scan

COPIES = 10
MOST_PASSES = {"1.0.0": 4}
MOST_PASSES_FITTED = 7
MOST_MEGABYTES = 500
MOST_SECONDS_FOR_ONE_TEXT = 1
LOOP_TURNS = 4000
ENTRIES = 20_000
Row = dict[str, str]


def run_score(*arguments: object) -> tuple[float, float]:
    """CPU seconds and peak megabytes of the whole command."""
    command = [sys.executable, "-m", "calibrant", "score", *map(str, arguments), "--format", "csv"]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"Failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def write_transcripts(rows: list[Row], folder: Path, copies: int) -> None:
    folder.mkdir()
    for name, grouped in itertools.groupby(rows, key=lambda row: row["conversation_id"]):
        turns = list(grouped)
        numbers = {speaker: n for n, speaker in enumerate(dict.fromkeys(row["speaker"] for row in turns))}
        for copy in range(copies):
            lines = (f"Speaker {numbers[row['speaker']]}: {row['text']} {copy}\n" for row in turns)
            (folder / f"{name}_{copy}.txt").write_text("".join(lines), encoding="utf-8")


def seconds_per_pass(texts: list[str]) -> float:
    word, times = re.compile(r"\w+"), []
    for _ in range(7):
        start = time.process_time()
        _ = [word.findall(text) for text in texts]
        times.append(time.process_time() - start)
    return min(times)


def compare_with_loop(rubric: Rubric, texts: list[str]) -> bool:
    """Both sides get plain words and plain phrases, so that only the matching differs."""
    tokens = scan([Conversation.of_text(str(n), text) for n, text in enumerate(texts)], rubric).tokens
    clauses = itertools.pairwise(np.flatnonzero(tokens.pause >= Pause.COMMA).tolist())
    lines = [" ".join(tokens.plain(start, end)) for start, end in clauses]
    phrases = {
        f"{indicator}.{marker.name}": [
            p for p in rubric.expander.phrases(marker.phrases) if re.fullmatch("[a-z ]+", p)
        ]
        for indicator, marker in rubric.markers
    }
    phrases = {name: found for name, found in phrases.items() if found}
    markers = [Marker(name=name, weight=1.0, phrases=tuple(found)) for name, found in phrases.items()]
    plain = rubric.with_indicator("contempt", markers=markers)
    for name in rubric.scorecards:
        plain = plain.with_indicator(name, scorecard=None)
    plain = plain.revised(language={})

    start = time.process_time()
    scanned = scan([Conversation.of_text(str(n), line) for n, line in enumerate(lines)], plain)
    ours_seconds = time.process_time() - start
    columns = (
        scanned.hits.marker,
        scanned.tokens.turn[scanned.hits.start],
        *scanned.tokens.offsets(scanned.hits.spans),
    )
    ours = {
        (scanned.markers[marker][1], *place)
        for marker, *place in zip(*(c.tolist() for c in columns), strict=True)
    }
    ours = {hit for hit in ours if hit[0] in phrases}

    start, looped = time.process_time(), set()
    for name, found in phrases.items():
        pattern = re.compile(rf"(?<!\S)(?=({'|'.join(sorted(found, key=len, reverse=True))})(?!\S))")
        for number, line in enumerate(lines):
            reached = 0
            for match in pattern.finditer(line):
                if match.start(1) >= reached:  # overlapping matches of one marker are one hit
                    looped.add((name, number, *match.span(1)))
                reached = max(reached, match.end(1))
    ratio = (time.process_time() - start) / ours_seconds
    print(
        f"{rubric.signature}: {len(looped):,} hits from the loop, {len(ours ^ looped)} differ; scanner "
        f"{ratio:.0f}x faster"
    )
    return ours == looped


def measure_memory(rows: list[Row], scratch: Path) -> bool:
    with (scratch / "posts.csv").open("w", encoding="utf-8", newline="") as stream:
        texts = itertools.islice(itertools.cycle(row["text"] for row in rows), 1_000_000)
        csv.writer(stream).writerows(
            itertools.chain([("unit_id", "text")], ((f"p{n}", f"{t} {n}") for n, t in enumerate(texts)))
        )
    write_transcripts(rows, scratch / "large", 10 * COPIES)
    holds = True
    for label, *arguments in (
        ("a million posts, dialogue", scratch / "posts.csv"),
        ("a million posts, stress", scratch / "posts.csv", "--rubric", "stress"),
        (f"{10 * COPIES} copies of the corpus", scratch / "large"),
    ):
        seconds, megabytes = run_score(*arguments)
        print(f"{label}: {seconds:.0f} s, {megabytes:.0f} MB (at most {MOST_MEGABYTES})")
        holds &= megabytes <= MOST_MEGABYTES
    return holds


def large_dictionary(texts: list[str], scratch: Path) -> Path:
    """Words, stems and phrases in 20 categories. Nearly every word of the corpus is in one."""
    words = sorted({word for text in texts for word in re.findall("[a-z]{2,}", text.lower())})
    phrases = [f"{first} {second}" for first, second in itertools.pairwise(words)][::20]
    entries = [*words, *phrases, *(f"{word}x*" for word in words), *(f"{word}q*" for word in words)][:ENTRIES]
    lines = ["%", *(f"{n}\tc{n}" for n in range(20)), "%", *(f"{e}\t{n % 20}" for n, e in enumerate(entries))]
    (scratch / "large.dic").write_text("\n".join(lines), encoding="utf-8")
    calibrant.import_dictionary(scratch / "large.dic", out=scratch / "large.toml", force=True)
    return scratch / "large.toml"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("turns", type=Path)
    parser.add_argument(
        "--memory", action="store_true", help="also score a million posts and ten times the corpus"
    )
    options = parser.parse_args()
    with options.turns.open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream))
    texts, holds = [row["text"] for row in rows], True
    with tempfile.TemporaryDirectory() as scratch:
        # Before this process grows: a child's peak memory starts from its parent's.
        holds = not options.memory or measure_memory(rows, Path(scratch))
        for name in ("dialogue", "stress"):
            seconds = min(run_score("--text", "You are right.", "--rubric", name)[0] for _ in range(5))
            print(f"one text, {name}: {seconds:.2f} s (at most {MOST_SECONDS_FOR_ONE_TEXT})")
            holds &= seconds <= MOST_SECONDS_FOR_ONE_TEXT
        write_transcripts(rows, Path(scratch) / "corpus", COPIES)
        one_pass = COPIES * seconds_per_pass(texts)
        for version in built_in_versions("dialogue"):
            cited, limit = f"dialogue@{version}", MOST_PASSES.get(version, MOST_PASSES_FITTED)
            seconds = min(run_score(Path(scratch) / "corpus", "--rubric", cited)[0] for _ in range(3))
            print(f"{cited}: {seconds:.1f} s, {seconds / one_pass:.1f} passes (at most {limit})")
            holds &= seconds / one_pass <= limit
            holds &= compare_with_loop(load_rubric(cited), texts[:: max(1, len(texts) // LOOP_TURNS)])
        seconds = min(
            run_score(Path(scratch) / "corpus", "--rubric", large_dictionary(texts, Path(scratch)))[0]
            for _ in range(2)
        )
        print(
            f"{ENTRIES:,} entries: {seconds:.1f} s, {seconds / one_pass:.1f} passes (at most "
            f"{MOST_PASSES_FITTED})"
        )
        holds &= seconds / one_pass <= MOST_PASSES_FITTED
    return int(not holds)


if __name__ == "__main__":
    sys.exit(main())
