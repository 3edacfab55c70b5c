"""From a file of any kind to a transcript, or to the table that it turns out to be."""

import dataclasses
import re
from pathlib import Path

from instrument.files.decoding import HEAD_BYTES, ZIP_START, EmptyFileError, decode, open_input, read_bytes
from instrument.files.errors import InputError
from instrument.files.frames import DATA_FILE_STARTS
from instrument.files.grids import TABLE_SUFFIXES, TableSource, grids_of_bytes, read_grids
from instrument.files.inputs import MEGABYTE
from instrument.files.json_documents import parse_json
from instrument.files.tables import Table
from instrument.transcripts.annotations import CHAT_BULLET
from instrument.transcripts.captions import parse_captions
from instrument.transcripts.columns import Given, has_table_header, has_text_header, headers_of, text_table
from instrument.transcripts.formats import (
    ANNOTATION_PARSERS,
    CAPTION_FORMATS,
    CAPTIONS,
    JSON,
    JSON_PARSERS,
    PROSE,
    SAMPLE_CHARACTERS,
    TABLE,
    check_format,
    detect_kind,
)
from instrument.transcripts.prose import PROSE_FORMATS, parse_prose
from instrument.transcripts.recognisers import json_format
from instrument.transcripts.transcript import Segments, Transcript
from instrument.transcripts.word_documents import is_word_document, word_text

#: A larger file that looks like a table is streamed, not read whole.
STREAMED_BYTES = 5 * MEGABYTE


def read_content(path: Path, transcript_format: str | None = None, given: Given = ()) -> Transcript | Table:
    check_format(transcript_format)
    name = str(path)
    if transcript_format in (None, TABLE) and _is_large_table(path, given):
        return read_text_table(path, given)
    data = read_bytes(path)
    if data.startswith(ZIP_START) and is_word_document(data, name):
        text, notes = word_text(data, name, given)
        data = text.encode()
    elif data.startswith((ZIP_START, *DATA_FILE_STARTS)):
        return text_table(grids_of_bytes(data, name), given)
    else:
        if re.search(rb"@(?:UTF8|Begin|Participants)", data[:HEAD_BYTES].replace(b"\0", b"")):
            data = data.replace(b"\x15", CHAT_BULLET.encode())
        text, notes = decode(data, name)
    text = text.replace("\xa0", " ")
    try:
        layout, segments = _parse(text, path.suffix.lower(), transcript_format, given)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if layout == TABLE:
        return text_table(grids_of_bytes(data, name, headers=headers_of(given)), given)
    if segments is None:
        layout, segments = _parse_json(text, layout, name)
    if transcript_format and not any(segments.texts):
        raise InputError(f"{name} holds no speech when read as {layout}. Leave the format to be detected.")
    return _finished(segments, transcript_format or layout, name, notes)


def read_text_table(source: TableSource, given: Given = ()) -> Table:
    return text_table(read_grids(source, headers=headers_of(given)), given)


def _is_large_table(path: Path, given: Given) -> bool:
    if not path.is_file() or path.stat().st_size < STREAMED_BYTES:
        return False
    with open_input(path) as stream:
        head = stream.read(HEAD_BYTES).replace(b"\0", b"").decode("ascii", "ignore")
    return path.suffix.lower() in TABLE_SUFFIXES or has_table_header(head, given)


def _parse(text: str, suffix: str, wanted: str | None, given: Given) -> tuple[str, Segments | None]:
    """The format, and the speech unless it is a table or JSON."""
    kind = wanted or detect_kind(text, given)
    if kind in ANNOTATION_PARSERS:
        return kind, ANNOTATION_PARSERS[kind](text)
    if kind in (CAPTIONS, *CAPTION_FORMATS):
        return parse_captions(text, wanted)
    if kind not in (PROSE, *PROSE_FORMATS):
        return kind, None
    # Any text can be read as prose, so without labels the extension decides:
    # a table that lacks its columns is an error.
    if not wanted and suffix in TABLE_SUFFIXES and not _opens_with_turns(text[:SAMPLE_CHARACTERS]):
        return TABLE, None
    if not wanted and suffix == ".json" and "{" in text[:200]:
        return JSON, None
    return parse_prose(text, wanted)


def _opens_with_turns(head: str) -> bool:
    opens = re.match(r"\s*(?:#|[^\n,;\t|]+:)", head) and not has_text_header(head)
    return bool(opens) and len(set(parse_prose(head, "descript")[1].speakers) - {None}) > 1


def _parse_json(text: str, wanted: str, name: str) -> tuple[str, Segments]:
    document = parse_json(text, name)
    layout = json_format(document) if wanted == JSON else wanted
    if layout is None:
        raise InputError(
            f"{name} is JSON, but not a transcript in any of these forms: {', '.join(JSON_PARSERS)}. "
            'Convert it to a list of {"speaker": ..., "text": ...} objects.'
        )
    try:
        return layout, JSON_PARSERS[layout](document)
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else "a value is of the wrong kind"
        raise InputError(f"{name} is not laid out as {layout} JSON is: {fault}. Export it again.") from error


def _finished(segments: Segments, layout: str, name: str, notes: tuple[str, ...]) -> Transcript:
    transcript = segments.joined(layout)
    if not transcript.texts:
        raise EmptyFileError(f"{name} holds no speech. Check that it was transcribed and exported in full.")
    warnings = (*notes, *(f"{Path(name).name}: {warning}" for warning in transcript.warnings))
    return dataclasses.replace(transcript, warnings=warnings)
