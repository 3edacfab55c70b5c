"""`calibrant parse`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import calibrant
from calibrant.commands import options, terminal, text_options
from calibrant.formatting import clock, percent
from instrument.prose import counted

if TYPE_CHECKING:
    from instrument.texts.parsed import ParsedTranscript, SpeakerSummary

NO_SPEAKER = "(no speaker)"


def command(
    file: Annotated[Path, Argument(metavar="FILE", help="A transcript, in any supported format.")],
    turns: Annotated[bool, Option("--turns", help="Print every turn too.")] = False,
    conversation: Annotated[
        str | None, Option("--conversation", metavar="ID", help="Which one, of a table that holds several.")
    ] = None,
    alias: text_options.Alias = None,
    leave_out: text_options.LeaveOut = None,
    pseudonyms: text_options.Pseudonyms = False,
    transcript_format: text_options.TranscriptFormat = None,
    json: options.Json = False,
) -> None:
    """Show how a transcript is read: speakers, turns, words and airtime."""
    parsed = calibrant.parse_transcript(
        file,
        aliases=text_options.parse_aliases(alias),
        leave_out=leave_out or (),
        pseudonyms=pseudonyms,
        transcript_format=transcript_format,
        conversation=conversation,
    )
    if json:
        terminal.print_json(parsed)
    else:
        _show(parsed, turns)
    terminal.warn(parsed.warnings)


def _show(parsed: "ParsedTranscript", every_turn: bool) -> None:
    named = sum(summary.speaker is not None for summary in parsed.speakers)
    words = sum(summary.words for summary in parsed.speakers)
    counts = [counted(named, "speaker"), counted(len(parsed.turns), "turn"), counted(words, "word")]
    terminal.say(f"{parsed.conversation.id} ({parsed.format}): {', '.join(counts)}\n")
    terminal.print_table(
        ["Speaker", "Turns", "Words", "Share of words", "Airtime"], map(_row, parsed.speakers)
    )
    for turn in parsed.turns if every_turn else ():
        time = "" if turn.start is None else f"[{clock(turn.start)}] "
        terminal.say(f"\n{time}{turn.speaker or NO_SPEAKER}: {turn.text}")


def _row(summary: "SpeakerSummary") -> list[str]:
    return [
        (summary.speaker or NO_SPEAKER) + (" (left out)" if summary.left_out else ""),
        f"{summary.turns:,}",
        f"{summary.words:,}",
        percent(summary.word_share),
        "unknown" if summary.airtime is None else clock(summary.airtime),
    ]
