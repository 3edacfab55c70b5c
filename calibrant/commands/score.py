"""`calibrant score`."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import calibrant
from calibrant.commands import terminal
from calibrant.commands.options import Force, Json, OutFile, Reading, Rubric, Segments, Unit, argument, option
from calibrant.commands.terminal import TERMINAL, chosen_format, destination
from instrument.files.errors import InputError

if TYPE_CHECKING:
    from instrument.scores import Scores

MOST_UNITS_SHOWN = 200
STANDARD_INPUT = Path("-")
TEXTS_HELP = "Transcripts, tables or folders. With none, one text is read from standard input."


def command(
    texts: Annotated[list[Path] | None, argument("[TEXTS]...", TEXTS_HELP)] = None,
    *,
    text: Annotated[str | None, option("--text TEXT", "Score and explain this one text.")] = None,
    rubric: Rubric = "dialogue",
    unit: Unit = "speaker",
    segments: Segments = 1,
    reading: Reading,
    jobs: Annotated[int, option("--jobs N", "Processes to use. Output is the same.", min=1)] = 1,
    format_: Annotated[str | None, option("--format FORMAT", "table, csv or json.")] = None,
    out: OutFile = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Score transcripts or texts with a rubric."""
    from instrument.score_files import write_scores_csv, write_scores_json

    kind = chosen_format(format_, as_json=as_json, out=out, formats=("csv", "json"))
    paths = [] if texts == [STANDARD_INPUT] else texts or []
    if paths and text is not None:
        raise InputError("Give files or --text, not both.")
    loaded = calibrant.load_rubric(rubric)
    warnings: list[str] = []
    with terminal.progress() as progress:
        batches: Iterable[Scores]
        if paths:
            evidence = kind == "json"
            batches = calibrant.stream_scores(
                paths,
                rubric=loaded,
                unit=unit,
                segments=segments,
                evidence=evidence,
                jobs=jobs,
                progress=progress,
                **reading,
            )
        else:
            batches = [calibrant.score_text(_one_text(text), rubric=loaded)]
        batches = _noting_warnings(batches, warnings)
        if kind != TERMINAL:
            with destination(out, kind=kind, force=force) as stream:
                (write_scores_json if kind == "json" else write_scores_csv)(stream, batches)
        elif paths:
            terminal.show(_levels(batches, loaded))
        else:
            from calibrant.commands.explain import explanation

            terminal.show(explanation(next(batches), loaded))
    terminal.warn(warnings)
    if kind == "csv":
        terminal.warn(loaded.caveats[:1], "Note")


def _one_text(given: str | None) -> str:
    if given is None and sys.stdin.isatty():
        raise InputError('Nothing to score. Name a transcript, table or folder, or give --text "...".')
    text = _standard_input() if given is None else given
    if not text.strip():
        raise InputError("The text is empty. Give some words to score.")
    return text


def _standard_input() -> str:
    from instrument.files.decoding import decode

    content = sys.stdin.buffer.read()
    text = decode(content, "standard input").text
    # Offsets count in the text as given, and `decode` shortens Windows line ends.
    return text.replace("\n", "\r\n") if content.count(b"\r\n") == text.count("\n") else text


def _noting_warnings(batches: Iterable["Scores"], warnings: list[str]) -> Iterator["Scores"]:
    for batch in batches:
        warnings += batch.warnings
        yield batch


def _levels(batches: Iterable["Scores"], rubric: "calibrant.Rubric") -> terminal.Lines:
    from calibrant.reports.evidence import levels

    shown: list[tuple[str, Scores, int]] = []
    units = 0
    for batch in batches:
        units += len(batch.units)
        room = MOST_UNITS_SHOWN - len(shown)
        shown += [(unit.unit_id, batch, row) for row, unit in enumerate(batch.units[:room])]
    yield levels(shown, rubric, list(rubric.indicators))
    if units > len(shown):
        yield f"\nThese are the first {len(shown)} of {units:,} units. Use --out scores.csv for all."
    yield from ("", *rubric.caveats[:1])
