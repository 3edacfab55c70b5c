"""From a file of any kind to a transcript, or to the table that it turns out to be."""

import dataclasses
from pathlib import Path

from instrument.files.decoding import HEAD_BYTES, ZIP_START, EmptyFileError, decode, open_input, read_bytes
from instrument.files.errors import InputError
from instrument.files.frames import DATA_FILE_STARTS
from instrument.files.grids import TABLE_SUFFIXES, TableSource, grids_of_bytes, read_grids
from instrument.files.inputs import MEGABYTE
from instrument.files.json_documents import parse_json
from instrument.files.tables import Table
from instrument.transcripts.columns import Given, has_table_header, headers_of, text_table
from instrument.transcripts.formats import (
    JSON,
    JSON_PARSERS,
    TABLE,
    TEXT_PARSERS,
    check_format,
    detect_format,
    is_labelled_prose,
)
from instrument.transcripts.recognisers import json_format
from instrument.transcripts.transcript import Segments, Transcript
from instrument.transcripts.word_documents import is_word_document, word_text

#: A larger file that looks like a table is streamed, not read whole.
STREAMED_BYTES = 5 * MEGABYTE


def read_content(path: Path, transcript_format: str | None = None, given: Given = ()) -> Transcript | Table:
    check_format(transcript_format)
    name = str(path)
    if transcript_format == TABLE or (transcript_format is None and _is_large_table(path)):
        return read_text_table(path, given)
    data = read_bytes(path)
    if data.startswith(ZIP_START) and is_word_document(data, name):
        text, notes = word_text(data, name), tuple[str, ...]()
        data = text.encode()
    elif data.startswith((ZIP_START, *DATA_FILE_STARTS)):
        return text_table(grids_of_bytes(data, name), given)
    else:
        text, notes = decode(data, name)
    text = text.replace("\xa0", " ")
    try:
        layout = transcript_format or _detect(text, path, given)
        segments = TEXT_PARSERS[layout](text) if layout in TEXT_PARSERS else None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if layout == TABLE:
        return text_table(grids_of_bytes(data, name, headers=headers_of(given)), given)
    if segments is None:
        layout, segments = _parse_json(text, layout, name)
    if transcript_format and not any(segments.texts):
        raise InputError(f"{name} holds no speech when read as {layout}. Leave the format to be detected.")
    return _finished(segments, layout, name, notes)


def read_text_table(source: TableSource, given: Given = ()) -> Table:
    return text_table(read_grids(source, headers=headers_of(given)), given)


def _is_large_table(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size < STREAMED_BYTES:
        return False
    with open_input(path) as stream:
        head = stream.read(HEAD_BYTES).replace(b"\0", b"").decode("ascii", "ignore")
    return path.suffix.lower() in TABLE_SUFFIXES or has_table_header(head)


def _detect(text: str, path: Path, given: Given) -> str:
    layout = detect_format(text, given)
    # Any text can be read as prose, so without labels the extension decides:
    # a table that lacks its columns is an error.
    suffix = path.suffix.lower()
    if layout in ("plain", "descript") and suffix in TABLE_SUFFIXES and not is_labelled_prose(text):
        return TABLE
    if layout == "plain" and suffix == ".json" and "{" in text[:200]:
        return JSON
    return "descript" if layout == "plain" and suffix == ".md" and "**" in text else layout


def _parse_json(text: str, wanted: str, name: str) -> tuple[str, Segments]:
    document = parse_json(text, name)
    layout = json_format(document) if wanted == JSON else wanted
    if layout is None:
        raise InputError(
            f"{name} is JSON, but not a transcript from Whisper, WhisperX, AWS, Deepgram, AssemblyAI or Rev. "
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
    if layout == "plain" and transcript.speakers == [None]:
        layout = "unlabelled"
    warnings = (*notes, *(f"{Path(name).name}: {warning}" for warning in transcript.warnings))
    return dataclasses.replace(transcript, format=layout, warnings=warnings)
