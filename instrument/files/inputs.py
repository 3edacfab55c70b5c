"""Users' files as inputs: which ones a run has read, their digests, and the limits on their size."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

#: Each file by its device and inode, which links and other spellings of its path share.
_inputs: ContextVar[set[tuple[int, int]] | None] = ContextVar("inputs", default=None)
MEGABYTE = 1_000_000
#: A file that is read whole, and the unpacked size of a Word or Excel file. CSV is streamed and has no limit.
MOST_BYTES = 500 * MEGABYTE
MOST_CELL_CHARACTERS = 100 * MEGABYTE
MOST_JSON_DEPTH = 100


@contextmanager
def recording_inputs() -> Iterator[None]:
    """One run: a command, or a call of a public function. Within another run, it is part of that one."""
    outer = _inputs.get()
    token = _inputs.set(set() if outer is None else outer)
    try:
        yield
    finally:
        _inputs.reset(token)


def is_recording() -> bool:
    return _inputs.get() is not None


def record_input(path: Path) -> None:
    if (inputs := _inputs.get()) is not None:
        with suppress(OSError):  # its reader will say what is wrong
            inputs.add(_identity(path))


def is_input(path: Path) -> bool:
    return _identity(path) in (_inputs.get() or ())


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def content_digest(content: bytes) -> str:
    """SHA-256, the same whether or not git has changed the line endings."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
