"""`calibrant score`."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import calibrant
from calibrant import formatting
from calibrant.commands import options, terminal, text_options
from calibrant.commands.output import TERMINAL, chosen_format, destination
from instrument.files.errors import InputError

if TYPE_CHECKING:
    from instrument.rubric import Rubric
    from instrument.scores import Scores

MOST_UNITS_SHOWN = 200
STANDARD_INPUT = Path("-")


def command(
    texts: Annotated[
        list[Path] | None,
        Argument(
            metavar="[TEXTS]...",
            help="Transcripts, tables or folders. With none, one text is read from standard input.",
        ),
    ] = None,
    text: Annotated[
        str | None, Option("--text", metavar="TEXT", help="Score and explain this one text.")
    ] = None,
    rubric: options.Rubric = "dialogue",
    segments: options.Segments = 1,
    groups: options.Groups = None,
    alias: text_options.Alias = None,
    leave_out: text_options.LeaveOut = None,
    pseudonyms: text_options.Pseudonyms = False,
    transcript_format: text_options.TranscriptFormat = None,
    skip_bad: text_options.SkipBad = False,
    jobs: options.Jobs = 1,
    format_: Annotated[str | None, Option("--format", metavar="FORMAT", help="table, csv or json.")] = None,
    out: options.OutFile = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Score transcripts or texts with a rubric."""
    from instrument.score_output import write_scores_csv, write_scores_json

    kind = chosen_format(format_, as_json=as_json, out=out, formats=("csv", "json"))
    paths = [] if texts == [STANDARD_INPUT] else texts or []
    if paths and text is not None:
        raise InputError("Give files or --text, not both.")
    loaded = calibrant.load_rubric(rubric)
    warnings: list[str] = []
    with terminal.progress() as progress:
        batches: Iterable[Scores] = (
            calibrant.stream_scores(
                paths,
                rubric=loaded,
                segments=segments,
                evidence=kind == "json",
                jobs=jobs,
                progress=progress,
                groups=groups,
                skip_bad=skip_bad,
                aliases=text_options.parse_aliases(alias),
                leave_out=leave_out or (),
                pseudonyms=pseudonyms,
                transcript_format=transcript_format,
            )
            if paths
            else [calibrant.score_text(_one_text(text), rubric=loaded)]
        )
        batches = _noting_warnings(batches, warnings)
        if kind != TERMINAL:
            with destination(out, kind=kind, force=force) as stream:
                (write_scores_json if kind == "json" else write_scores_csv)(stream, batches)
        elif paths:
            _print_levels(batches, loaded)
        else:
            from calibrant.commands.explain import explain

            explain(next(batches), loaded)
    terminal.warn(warnings)
    if kind == "csv":
        terminal.note(loaded.caveats[:1])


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


def _print_levels(batches: Iterable["Scores"], rubric: "Rubric") -> None:
    rows: list[list[str]] = []
    units = 0
    for batch in batches:
        units += len(batch.units)
        for number, unit in enumerate(batch.units[: MOST_UNITS_SHOWN - len(rows)]):
            values = zip(batch.raw[number], batch.level[number], batch.confidence[number], strict=True)
            rows.append([unit.unit_id, f"{batch.words[number]:,}", *(_cell(*v, rubric) for v in values)])
    terminal.print_table(["Unit", "Words", *map(formatting.label, rubric.indicators)], rows)
    if units > len(rows):
        terminal.say(f"\nThese are the first {len(rows)} of {units:,} units. Use --out scores.csv for all.")
    levels = ", ".join(f"{level} {name}" for level, name in enumerate(rubric.levels))
    terminal.say(f"\nLevel (raw score) by {rubric.signature}: {levels}.")
    if lower := [name for name, indicator in rubric.indicators.items() if indicator.lower_is_better]:
        terminal.say(f"Lower is better for {', '.join(lower)}.")
    if any(cell.endswith("*") for row in rows for cell in row[2:]):
        terminal.say(
            "* Low confidence, from few words or hits: read the evidence first (calibrant evidence)."
        )
    terminal.say("\n" + "\n".join(f"- {caveat}" for caveat in rubric.caveats))


def _cell(raw: float, level: int, confidence: float, rubric: "Rubric") -> str:
    if rubric.dialogue is None:
        return f"{level} ({raw:g}) {rubric.levels[level]}"
    return f"{level} ({formatting.number(raw)})" + ("*" if rubric.dialogue.is_thin(confidence) else "")
