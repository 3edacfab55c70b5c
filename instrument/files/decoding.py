"""A whole file as text, however it was saved."""

import io
import zipfile
from pathlib import Path
from typing import NamedTuple

from instrument.files.encodings import detect_encoding
from instrument.files.errors import InputError
from instrument.files.inputs import record_input
from instrument.files.limits import MEGABYTE, MOST_BYTES

ZIP_START = b"PK\x03\x04"
DOS_END_OF_FILE = "\x1a"
#: What stands around text that was copied from a chat or a web page.
CODE_FENCE = "```"


class EmptyFileError(InputError):
    """The file holds nothing: no bytes, or a transcript without speech."""


class Decoded(NamedTuple):
    """Text with `\\n` line ends, and a note if its encoding had to be guessed."""

    text: str
    notes: tuple[str, ...]


def read_text(path: str | Path) -> Decoded:
    return decode(read_bytes(path), str(path))


def decode(data: bytes, name: str) -> Decoded:
    encoding = detect_encoding(io.BytesIO(data), name)
    # Files joined end to end keep their byte-order marks.
    text = data.decode(encoding.codec, encoding.errors).replace("\ufeff", "").rstrip(DOS_END_OF_FILE)
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if text.startswith(CODE_FENCE) and text.rstrip().endswith(CODE_FENCE):
        text = text.partition("\n")[2].rstrip().removesuffix(CODE_FENCE)
    if not text or text.isspace():
        raise empty_file(name)
    return Decoded(text, (encoding.note,) if encoding.note else ())


def read_bytes(path: str | Path) -> bytes:
    with open_input(path) as stream:
        pieces, size = [], 0
        while piece := stream.read(MEGABYTE):
            pieces.append(piece)
            size += len(piece)
            _check_size(size, str(path))
    return b"".join(pieces)


def open_input(path: str | Path) -> io.BufferedReader:
    """Every reader opens a user's file through this, so that the run's output cannot replace it."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it.")
    record_input(path)
    try:
        return path.open("rb")
    except FileNotFoundError:
        raise missing_file(path) from None
    except OSError as error:
        raise InputError(
            f"{path} cannot be read ({error.strerror}). Check its permissions, or close it elsewhere."
        ) from None


def open_archive(data: bytes, name: str) -> zipfile.ZipFile:
    """A Word or Excel file as the zip archive that it is."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise damaged_file(name) from None
    _check_size(sum(member.file_size for member in archive.infolist()), f"{name}, unpacked,")
    return archive


def missing_file(path: Path) -> InputError:
    return InputError(f"{path} does not exist. Check the name and the folder.")


def empty_file(name: str) -> EmptyFileError:
    return EmptyFileError(f"{name} is empty. Check that it was saved or downloaded in full.")


def damaged_file(name: str) -> InputError:
    return InputError(f"{name} is truncated or damaged, and cannot be opened. Copy or export it again.")


def _check_size(size: int, name: str) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{name} is larger than the limit of {MOST_BYTES // MEGABYTE} MB. "
            "Split it, or use a CSV table, which may have any size."
        )
