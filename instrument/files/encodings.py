"""Which encoding a run of bytes is in, or why it is not text."""

import codecs
import re
from collections.abc import Iterable
from typing import NamedTuple

from instrument.files.errors import InputError
from instrument.files.names import without_folder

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


class Encoding(NamedTuple):
    codec: str
    errors: str = "strict"
    note: str | None = None


def detect_encoding(head: bytes, chunks: Iterable[bytes], name: str) -> Encoding:
    """The encoding of a file, given its first bytes and then all of it in pieces."""
    wide = _wide_codec(head)
    if wide:
        _check_wide(wide, chunks, name)
        return Encoding(wide)
    _refuse_binary(head, name)
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    strays = characters = 0
    sample, lines = b"", 1
    for chunk in chunks:
        if b"\0" in chunk:
            raise _binary(name, lines + chunk.count(b"\n", 0, chunk.index(0)))
        lines += chunk.count(b"\n")
        text = decoder.decode(chunk)
        if text.isascii():
            continue
        found = len(text) - len(text.encode("utf-16-le", "ignore").decode("utf-16-le"))
        strays += found
        characters += len(text) - len(text.encode("ascii", "ignore")) - found
        if found and len(sample) < SAMPLE_BYTES:
            sample += b"\n".join(line for line in chunk.splitlines() if not line.isascii())
    unfinished = decoder.getstate()[0]
    if unfinished and not strays and (characters or len(unfinished) > 1):
        raise _cut_short(name)
    if not strays and not unfinished:
        return Encoding("utf-8-sig")
    if (characters >= strays and characters) or head.startswith(codecs.BOM_UTF8):
        note = (
            f"{name} mixes UTF-8 with other bytes, which were read as Windows-1252. Check accented letters."
        )
        return Encoding("utf-8-sig", STRAY_BYTES, without_folder(note, name))
    return _legacy_encoding(sample[:SAMPLE_BYTES], name)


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


def _check_wide(codec: str, chunks: Iterable[bytes], name: str) -> None:
    decoder = codecs.getincrementaldecoder(codec)()
    try:
        if any("\0" in decoder.decode(chunk) for chunk in chunks):
            raise _binary(name)
    except UnicodeError:
        raise _binary(name) from None
    if decoder.getstate()[0]:
        raise _cut_short(name)


def _refuse_binary(head: bytes, name: str) -> None:
    for start, kind in _OTHER_KINDS:
        if re.match(start, head, re.DOTALL):
            raise InputError(f"{name} is not a text file: it is {kind}.")
    if len(_CONTROL.findall(head)) > max(1, _MOST_CONTROL_SHARE * len(head)):
        raise _binary(name)


def _legacy_encoding(sample: bytes, name: str) -> Encoding:
    codec = _other_script(sample) or min(
        _LATIN, key=lambda latin: len(_ODDITY.findall(sample.decode(latin, "replace")))
    )
    note = (
        f"{name} is not UTF-8 and was read as {_LATIN.get(codec, codec)}. "
        "If accented letters look wrong, save it as UTF-8."
    )
    return Encoding(codec, STRAY_BYTES, without_folder(note, name))


def _other_script(sample: bytes) -> str | None:
    """Latin scripts have single accented letters among plain ones; others have long runs of high bytes."""
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    if sum(run for run in runs if run > 2) <= max(sum(runs) / 2, 6):
        return None
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=_NOT_LATIN).best()
    return best.encoding if best else None


def _binary(name: str, line: int = 1) -> InputError:
    place = f" in line {line:,}" if line > 1 else ""
    return InputError(
        f"{name} holds binary data{place}, not text. It may be damaged: export it again as text."
    )


def _cut_short(name: str) -> InputError:
    return InputError(f"{name} is truncated: it ends in the middle of a character. Copy or export it again.")


def _read_as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(STRAY_BYTES, _read_as_windows_1252)
