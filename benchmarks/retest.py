"""The tables of docs/retest-results.md, measured on PriMock57.

    python benchmarks/retest.py PRIMOCK57 [--update docs/retest-results.md]

PRIMOCK57 has a folder of transcripts for each system, and the human ones in `reference`. Needs Linux.
"""

import argparse
import re
import resource
import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.stats import spearmanr
from transcription_styles import STYLES

import calibrant
from calibrant.formatting import estimate, label, number, percent
from instrument.scoring import score_conversations
from instrument.texts import read_texts

#: An indicator is reported in full if at least this share of the consultations show it.
COMMON = 0.5
SEEDS = (0, 1, 2)


def table(header, rows):
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines)


def average(backends, indicators, statistic):
    return fmean(
        getattr(b.indicators[name].without_flagged, statistic).estimate
        for b in backends
        for name in indicators
    )


def run_table(result, seconds, megabytes):
    sample = next(iter(result.backends.values())).indicators
    showing = ", ".join(f"{label(name).lower()} {found.showing}" for name, found in sample.items())
    return table(
        ["The run", "Value"],
        [
            ["Rubric", f"`{result.rubric}`"],
            ["Recordings that show each behaviour", showing],
            ["CPU seconds", f"{seconds:.0f}"],
            ["Peak memory, MB", f"{megabytes:.0f}"],
        ],
    )


def backend_tables(result, indicators):
    def by_backend(title, cell):
        rows = [[name, *(cell(b.indicators[i]) for i in indicators)] for name, b in result.backends.items()]
        return table([title, *map(label, indicators)], rows)

    yield table(
        ["System", "Word error rate", "Without flagged", "Flagged"],
        [
            [
                name,
                percent(backend.wer, 1),
                percent(backend.wer_without_flagged, 1),
                ", ".join(label(r.flag).lower() for r in backend.recordings if r.flag) or "none",
            ]
            for name, backend in result.backends.items()
        ],
    )
    yield by_backend("ICC", lambda found: estimate(found.icc))
    yield by_backend(
        "Flips; smallest change; verdict",
        lambda found: (
            f"{percent(found.flip_rate.estimate)}; {number(found.smallest_change.estimate)}; {found.verdict}"
        ),
    )
    yield by_backend(
        "Words / punctuation",
        lambda found: " / ".join(number(m.size.estimate) for m in found.movement.values()),
    )


def rare_table(result, indicators):
    rows = []
    for name in indicators:
        found = [backend.indicators[name].icc.estimate for backend in result.backends.values()]
        rows.append(
            [label(name), *map(number, np.quantile([v for v in found if v is not None], [0, 0.5, 1]))]
        )
    return table(["Rare behaviour", "Lowest ICC", "Median", "Highest"], rows)


def style_table(folder, indicators):
    rubric, conversations = calibrant.load_rubric("dialogue"), list(read_texts(folder / "reference"))
    before = score_conversations(conversations, rubric)
    columns = [before.indicators.index(name) for name in indicators]
    rows = []
    for name, style in STYLES.items():
        restyled = [replace(found, texts=list(map(style, found.texts))) for found in conversations]
        flips = np.mean(score_conversations(restyled, rubric).level != before.level, axis=0)
        rows.append([name, *map(percent, flips[columns])])
    return table(["Style", *map(label, indicators)], rows)


def simulation_tables(folder, result, indicators):
    """Each system beside simulations at its own error rate. Flagged recordings are left out."""
    rates = {name: round(backend.wer_without_flagged, 3) for name, backend in result.backends.items()}
    runs = [
        calibrant.retest(folder / "reference", simulate=True, error_rates=list(rates.values()), seed=seed)
        for seed in SEEDS
    ]
    pairs = {
        name: ([result.backends[name]], [run.backends[f"simulated-{100 * rate:g}%"] for run in runs])
        for name, rate in rates.items()
    }

    def beside(real, simulated, names):
        shown = (("icc", number), ("flip_rate", percent), ("bias", number))
        return [
            " / ".join(show(average(b, names, statistic)) for b in (real, simulated))
            for statistic, show in shown
        ]

    columns = ["ICC", "Flips", "Bias"]
    yield table(
        ["Real / simulated, by system", *columns], [[n, *beside(*p, indicators)] for n, p in pairs.items()]
    )
    real, simulated = ([b for pair in pairs.values() for b in pair[side]] for side in (0, 1))
    rows = []
    for name in indicators:
        order = spearmanr(
            [[average(side, [name], "icc") for side in pair] for pair in pairs.values()]
        ).statistic
        same = fmean(
            run.indicators[name].verdict == system.indicators[name].without_flagged.verdict
            for (system,), simulations in pairs.values()
            for run in simulations
        )
        rows.append([label(name), *beside(real, simulated, [name]), number(order), percent(same)])
    yield table(["Real / simulated, by indicator", *columns, "Rank correlation", "Same verdict"], rows)


def update(page, tables):
    """Replace each of the page's tables, known by its first heading."""
    text = page.read_text(encoding="utf-8")
    for new in tables:
        start = re.escape(new[: new.index("|", 1) + 1])
        text, count = re.subn(rf"^{start}.*\n(\|.*\n)*", lambda _, new=new: new, text, flags=re.MULTILINE)
        if count != 1:
            raise SystemExit(f"{page} should have one table that starts {new.splitlines()[0]}")
    page.write_text(text, encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--update", type=Path, metavar="PAGE")
    arguments = parser.parse_args()
    result = calibrant.retest(arguments.folder, baseline="reference")
    calibrant.report(result)
    seconds, megabytes = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    sample = next(iter(result.backends.values())).indicators
    common = [name for name, found in sample.items() if found.showing >= COMMON * found.groups]
    tables = [
        run_table(result, seconds, megabytes),
        *backend_tables(result, common),
        rare_table(result, [name for name in sample if name not in common]),
        style_table(arguments.folder, common),
        *simulation_tables(arguments.folder, result, common),
    ]
    print("\n".join(tables))
    if arguments.update:
        update(arguments.update, tables)


if __name__ == "__main__":
    main()
