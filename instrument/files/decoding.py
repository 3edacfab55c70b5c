"""Opening a user's file, and reading it as text however it was saved."""

import codecs
import io
import re
import zipfile
from pathlib import Path, PurePath
from typing import BinaryIO, NamedTuple

from instrument.files.errors import InputError
from instrument.files.inputs import MEGABYTE, MOST_BYTES, record_input
from instrument.prose import Note

ZIP_START = b"PK\x03\x04"
DOS_END_OF_FILE = "\x1a"
#: What stands around text that was copied from a chat or a web page.
CODE_FENCE = "```"

HEAD_BYTES = 4096
SAMPLE_BYTES = 200_000
#: The error handler that reads a stray byte as Windows-1252.
STRAY_BYTES = "calibrant-windows-1252"

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_OTHER_KINDS = (
    (rb"%PDF-", "a PDF. Export it as text or as a Word document"),
    (rb"\{\\rtf", "an RTF document. Save it as plain text or as .docx"),
    (rb"\xd0\xcf\x11\xe0", "an old or password-protected Office file. Save it as plain .xlsx or .docx"),
    (rb"PK\x03\x04", "a zip archive or an Office file of another kind. Unpack it, or save it as text"),
    (rb"\x1f\x8b", "compressed with gzip. Unpack it first"),
    (
        rb"ID3[\x02-\x04]|RIFF....WAVE|OggS\x00|fLaC[\x00\x80]|\x00...ftyp",
        "a recording. Make a transcript of it first, with `calibrant transcribe`",
    ),
)
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19\x1c\x1d]")
_MOST_CONTROL_SHARE = 0.03
_LATIN = {"cp1252": "Windows-1252", "mac_roman": "Mac Roman", "cp1250": "Windows-1250", "cp850": "DOS 850"}
_NOT_LATIN = ["cp1251", "koi8_r", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "big5", "cp949", "cp874"]
# What a wrong Latin code page leaves: a capital or a symbol inside a word, or a letter that is hardly used.
_ODDITY = re.compile(
    r"(?<=[a-z])[À-ÖØ-ÞŠŽŒŸ]|(?<=[A-Za-z])[^\x00-\x7fÀ-ɏ’‘´–—…“”·\xa0\xad](?=[A-Za-zÀ-ÿ])"
    r"|[\ufffdƒˆ˜‡\u2500-\u259f]|(?<=[A-Za-z])‚"
)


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


class Encoding(NamedTuple):
    codec: str
    errors: str = "strict"
    note: str | None = None


def detect_encoding(stream: BinaryIO, name: str) -> Encoding:
    """Reads all of the stream, a piece at a time. Only what is not Unicode is left to a guess."""
    head = stream.read(HEAD_BYTES)
    stream.seek(0)
    if not (wide := _wide_codec(head)):
        _refuse_binary(head, name)
    decoder = codecs.getincrementaldecoder(wide or "utf-8")("strict" if wide else "surrogateescape")
    line, strays, letters, sample = 1, 0, 0, b""
    while piece := stream.read(MEGABYTE):
        try:
            text = decoder.decode(piece)
        except UnicodeError:
            raise _binary(name) from None
        if "\0" in text:
            raise _binary(name, line + text.count("\n", 0, text.index("\0")))
        line += text.count("\n")
        if text.isascii():
            continue
        undecoded = len(text) - len(text.encode("utf-8", "ignore").decode("utf-8"))
        strays += undecoded
        letters += len(text) - len(text.encode("ascii", "ignore")) - undecoded
        if undecoded and len(sample) < SAMPLE_BYTES:
            sample += b"\n".join(row for row in piece.splitlines() if not row.isascii())
    unfinished = decoder.getstate()[0]
    if unfinished and (wide or (not strays and (letters or len(unfinished) > 1))):
        raise InputError(
            f"{name} is truncated: it ends in the middle of a character. Copy or export it again."
        )
    if not strays and not unfinished:
        return Encoding(wide or "utf-8-sig")
    file = PurePath(name).name
    if letters >= max(strays, 1) or head.startswith(codecs.BOM_UTF8):
        note = (
            f"{file} mixes UTF-8 with other bytes, which were read as Windows-1252. Check accented letters."
        )
        return Encoding("utf-8-sig", STRAY_BYTES, note)
    codec = _code_page(sample[:SAMPLE_BYTES])
    label = _LATIN.get(codec, codec)
    note = f"{file} is not UTF-8 and was read as {label}. If accented letters look wrong, save it as UTF-8."
    return Encoding(codec, STRAY_BYTES, Note("encoding", note, file=file, encoding=label))


def _code_page(sample: bytes) -> str:
    """The library tells scripts apart, but misreads the few accents and curly quotes of an English text."""
    from charset_normalizer import from_bytes

    matches = from_bytes(sample, cp_isolation=["cp1252", "mac_roman", *_NOT_LATIN])
    if (best := matches.best()) and not any(_LATIN.keys() & match.could_be_from_charset for match in matches):
        return best.encoding
    return min(_LATIN, key=lambda codec: len(_ODDITY.findall(sample.decode(codec, "replace"))))


def _wide_codec(head: bytes) -> str | None:
    for mark, codec in _MARKS:
        if head.startswith(mark):
            return codec
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 16 and min(even, odd) <= max(even, odd) / 10:
        codec = "utf-16-be" if even > odd else "utf-16-le"
        if "".join(head.decode(codec, "ignore").split()).isprintable():
            return codec
    return None


def _refuse_binary(head: bytes, name: str) -> None:
    for start, kind in _OTHER_KINDS:
        if re.match(start, head, re.DOTALL):
            raise InputError(f"{name} is not a text file: it is {kind}.")
    if len(_CONTROL.findall(head)) > max(1, _MOST_CONTROL_SHARE * len(head)):
        raise _binary(name)


def _binary(name: str, line: int = 1) -> InputError:
    place = f" in line {line:,}" if line > 1 else ""
    return InputError(
        f"{name} holds binary data{place}, not text. It may be damaged: export it again as text."
    )


def _read_as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(STRAY_BYTES, _read_as_windows_1252)
