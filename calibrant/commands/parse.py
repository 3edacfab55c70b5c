"""`calibrant parse`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import calibrant
from calibrant.commands.options import READING, Given, Json, argument, option
from calibrant.commands.terminal import Lines, finish
from calibrant.exhibit import Table, share
from calibrant.formatting import clock
from instrument.prose import counted

if TYPE_CHECKING:
    from instrument.texts.parsed import ParsedTranscript

NO_SPEAKER = "(no speaker)"


def command(
    file: Annotated[Path, argument("FILE", "A transcript, in any supported format.")],
    *,
    turns: Annotated[bool, option("--turns", "Print every turn too.")] = False,
    conversation: Annotated[
        str | None, option("--conversation ID", "Which one, of a table with several.")
    ] = None,
    reading: Annotated[Given, READING.without("groups", "skip_bad")],
    as_json: Json = False,
) -> None:
    """Show how a transcript is read: speakers, turns, words and airtime."""
    parsed = calibrant.parse_transcript(file, conversation=conversation, **reading)
    finish(parsed, _lines(parsed, every_turn=turns), as_json=as_json)


def _lines(parsed: "ParsedTranscript", *, every_turn: bool) -> Lines:
    named = sum(summary.speaker is not None for summary in parsed.speakers)
    words = sum(summary.words for summary in parsed.speakers)
    counts = [counted(named, "speaker"), counted(len(parsed.turns), "turn"), counted(words, "word")]
    yield f"{parsed.conversation.id} ({parsed.format}): {', '.join(counts)}"
    rows = []
    for each in parsed.speakers:
        name = (each.speaker or NO_SPEAKER) + " (left out)" * each.left_out
        airtime = "unknown" if each.airtime is None else clock(each.airtime)
        rows.append((name, each.turns, each.words, share(each.word_share), airtime))
    yield Table("Speaker | Turns | Words | Share of words | Airtime", rows)
    for turn in parsed.turns if every_turn else ():
        time = "" if turn.start is None else f"[{clock(turn.start)}] "
        yield f"\n{time}{turn.speaker or NO_SPEAKER}: {turn.text}"
