"""`calibrant evidence`."""

from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import calibrant
from calibrant import formatting
from calibrant.commands import terminal
from calibrant.commands.options import (
    Force,
    Json,
    OutFile,
    Reading,
    Repeated,
    Rubric,
    Segments,
    Texts,
    Unit,
    option,
)
from calibrant.commands.terminal import TERMINAL, chosen_format, destination
from instrument.prose import counted

if TYPE_CHECKING:
    from instrument.evidence import ClearTurn, ExtractedEvidence, MarkedTurn

SILENT_TURN_WIDTH, STRONGEST_SHOWN = 70, 5


def command(
    texts: Texts,
    *,
    rubric: Rubric = "dialogue",
    indicator: Annotated[
        Repeated, option("--indicator NAME", "Show only this indicator. Repeatable.")
    ] = None,
    everything: Annotated[bool, option("--all", "Print every turn, with faint and skipped matches.")] = False,
    unit: Unit = "speaker",
    segments: Segments = 1,
    reading: Reading,
    format_: Annotated[str | None, option("--format FORMAT", "table, csv, json or html.")] = None,
    out: OutFile = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Show the turns behind the scores, with the words that earned their points."""
    from instrument.evidence import COLUMNS
    from instrument.files.csv_output import write_csv
    from instrument.results import to_json

    kind = chosen_format(format_, as_json=as_json, out=out, formats=("csv", "json", "html"))
    evidence = calibrant.extract_evidence(
        texts, rubric=rubric, indicators=indicator or (), unit=unit, segments=segments, **reading
    )
    terminal.warn(evidence.warnings)
    if kind == TERMINAL:
        terminal.show(_lines(evidence) if everything else _strongest(evidence))
        return
    with destination(out, kind=kind, force=force) as stream:
        if kind == "csv":
            write_csv(stream, COLUMNS, evidence.rows())
            terminal.warn(evidence.caveats[:1], "Note")
        else:
            stream.write(to_json(evidence) if kind == "json" else calibrant.report(evidence).html)


def _strongest(evidence: "ExtractedEvidence") -> terminal.Lines:
    from calibrant.reports.evidence import earnings

    for name in evidence.indicators:
        turns = [turn for turn in evidence.clear_turns if turn.indicator == name]
        cut_short = f", of which the strongest {STRONGEST_SHOWN}" * (len(turns) > STRONGEST_SHOWN)
        yield f"{formatting.label(name)}: {counted(len(turns), 'clear turn')}{cut_short}"
        for turn in turns[:STRONGEST_SHOWN]:
            sentences = dict.fromkeys(hit.sentence for hit in sorted(turn.hits[:3], key=lambda h: h.start))
            yield f"  {_heading(turn)}, {turn.points:.2f} points: {' '.join(' '.join(sentences).split())}"
            yield "    " + "; ".join(f"{points:+.2f} {what}" for points, what in earnings(turn))
        yield ""
    yield f"By {evidence.rubric}. For every clear turn add --out evidence.html, and for every match, --all."
    yield from evidence.caveats[:1]


def _lines(evidence: "ExtractedEvidence") -> terminal.Lines:
    from instrument.rubric.scorecard_rules import RUN

    for turn in (turn for turn in evidence.turns if turn.scored):
        if not turn.hits:
            text = " ".join(turn.text.split())
            shown = text if len(text) <= SILENT_TURN_WIDTH else text[:SILENT_TURN_WIDTH] + "…"
            yield f"{_heading(turn)}: nothing matched in “{shown}”\n"
            continue
        yield _heading(turn)
        for sentence, hits in groupby(turn.hits, key=lambda hit: hit.sentence):
            yield f"  {' '.join(sentence.split())}"
            for hit in hits:
                effect = f"skipped ({hit.skipped})" if hit.skipped else f"{hit.weight:+g}"
                yield f"    {effect} {hit.indicator}, {hit.marker}: “{' '.join(hit.text.split())}”"
        yield ""
    yield "Rules"
    rules = {
        (hit.indicator, hit.marker): hit.rule
        for hit in (*evidence.hits, *evidence.skipped)
        if not hit.marker.startswith(RUN)
    }
    yield from (f"  {indicator}, {marker}: {rule}" for (indicator, marker), rule in sorted(rules.items()))
    yield (
        f"\n{counted(len(evidence.hits), 'hit')}, {len(evidence.skipped):,} skipped and "
        f"{counted(len(evidence.silent_turns), 'turn')} with no match, by {evidence.rubric}."
    )
    yield from evidence.caveats[:1]


def _heading(turn: "MarkedTurn | ClearTurn") -> str:
    from instrument.units import turn_unit_id

    time = "" if turn.time is None else f" at {formatting.clock(turn.time)}"
    if turn.conversation and turn.unit_id == turn_unit_id(turn.conversation, turn.turn):
        return f"{turn.unit_id}, {turn.speaker or 'unlabelled'}{time}"
    return f"{turn.unit_id}, turn {turn.turn}{time}" if turn.conversation else turn.unit_id
