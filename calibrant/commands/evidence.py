"""`calibrant evidence`."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import calibrant
from calibrant import formatting
from calibrant.commands import options, terminal, text_options
from calibrant.commands.output import TERMINAL, chosen_format, destination
from instrument.prose import counted

if TYPE_CHECKING:
    from instrument.evidence import ExtractedEvidence, MarkedTurn

SILENT_TURN_WIDTH = 70


def command(
    texts: Annotated[list[Path], Argument(metavar="TEXTS...", help="Transcripts, tables or folders.")],
    rubric: options.Rubric = "dialogue",
    indicator: Annotated[
        list[str] | None, Option("--indicator", metavar="NAME", help="Show only this indicator. Repeatable.")
    ] = None,
    segments: options.Segments = 1,
    groups: options.Groups = None,
    alias: text_options.Alias = None,
    leave_out: text_options.LeaveOut = None,
    pseudonyms: text_options.Pseudonyms = False,
    transcript_format: text_options.TranscriptFormat = None,
    skip_bad: text_options.SkipBad = False,
    format_: Annotated[
        str | None, Option("--format", metavar="FORMAT", help="table, csv, json or html.")
    ] = None,
    out: options.OutFile = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Show the words behind the scores, and what was skipped."""
    from instrument.evidence import COLUMNS
    from instrument.files.csv_output import write_csv
    from instrument.results import to_json

    kind = chosen_format(format_, as_json=as_json, out=out, formats=("csv", "json", "html"))
    evidence = calibrant.extract_evidence(
        texts,
        rubric=rubric,
        indicators=indicator or (),
        segments=segments,
        groups=groups,
        skip_bad=skip_bad,
        aliases=text_options.parse_aliases(alias),
        leave_out=leave_out or (),
        pseudonyms=pseudonyms,
        transcript_format=transcript_format,
    )
    terminal.warn(evidence.warnings)
    if kind == TERMINAL:
        _print(evidence)
        return
    with destination(out, kind=kind, force=force) as stream:
        if kind == "csv":
            write_csv(stream, COLUMNS, evidence.rows())
            terminal.note(evidence.caveats[:1])
        else:
            stream.write(to_json(evidence) if kind == "json" else calibrant.report(evidence).html)


def _print(evidence: "ExtractedEvidence") -> None:
    for turn in (turn for turn in evidence.turns if turn.scored):
        if not turn.hits:
            text = " ".join(turn.text.split())
            shown = text if len(text) <= SILENT_TURN_WIDTH else text[:SILENT_TURN_WIDTH] + "…"
            terminal.say(f"{_heading(turn)}: nothing matched in “{shown}”\n")
            continue
        terminal.say(_heading(turn))
        for sentence, hits in groupby(turn.hits, key=lambda hit: hit.sentence):
            terminal.say(f"  {' '.join(sentence.split())}")
            for hit in hits:
                effect = f"skipped ({hit.skipped})" if hit.skipped else f"{hit.weight:+g}"
                terminal.say(f"    {effect} {hit.indicator}, {hit.marker}: “{' '.join(hit.text.split())}”")
        terminal.say()
    terminal.say("Rules")
    rules = {(hit.indicator, hit.marker): hit.rule for hit in (*evidence.hits, *evidence.skipped)}
    for (indicator, marker), rule in sorted(rules.items()):
        terminal.say(f"  {indicator}, {marker}: {rule}")
    terminal.say(
        f"\n{counted(len(evidence.hits), 'hit')}, {len(evidence.skipped):,} skipped and "
        f"{counted(len(evidence.silent_turns), 'turn')} with no match, by {evidence.rubric}."
    )
    terminal.say("\n".join(evidence.caveats[:1]))


def _heading(turn: "MarkedTurn") -> str:
    time = "" if turn.time is None else f" at {formatting.clock(turn.time)}"
    return f"{turn.unit_id}, turn {turn.turn}{time}" if turn.conversation else turn.unit_id
