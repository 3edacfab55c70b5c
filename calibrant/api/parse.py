"""Reading one transcript."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from instrument.texts import ReadingOptions
from instrument.texts.options import Pairs
from instrument.texts.parsed import ParsedTranscript, parse_file


def parse_transcript(
    path: str | Path,
    *,
    aliases: Mapping[str, str] | None = None,
    leave_out: Iterable[str] = (),
    pseudonyms: bool = False,
    transcript_format: str | None = None,
    column: Pairs | None = None,
    conversation: str | None = None,
) -> ParsedTranscript:
    """Read a transcript into turns, as scoring does, and say what might spoil its scores.

    Args:
        path: A transcript in any supported format, which is detected from the content.
        aliases: New names for speakers, as `{"Ana's iPad": "Ana"}`. Names match whatever their case.
        leave_out: Speakers who get no score. Their turns stay, since others answer them.
        pseudonyms: Call speakers `P1`, `P2` and so on, in the order in which they first speak.
        transcript_format: A format's name, such as `"otter"`, to use in place of the detected one.
        column: What a table's column holds, as `{"text": "Said"}`.
        conversation: Which conversation to read, from a table that holds several.

    Returns:
        The `format`, the `turns` with their times, a summary of the `speakers`, and `warnings`.

    Raises:
        InputError: The file is missing, empty, binary, truncated or without speech.
    """
    options = ReadingOptions.of(
        aliases=aliases,
        leave_out=leave_out,
        pseudonyms=pseudonyms,
        transcript_format=transcript_format,
        column=column,
    )
    return parse_file(Path(path), options, conversation)
