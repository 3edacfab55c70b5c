"""Remembering the words of each piece of sound, so that an interrupted run resumes."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from instrument.files.errors import InputError
from instrument.speech.audio import Samples

FILE_NAME = "pieces-1.sqlite"


class PieceCache:
    """Keyed by the samples, the model and its settings: names and dates of files play no part."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, key: str) -> str | None:
        row = self._connection.execute("SELECT text FROM pieces WHERE key = ?", (key,)).fetchone()
        return None if row is None else str(row[0])

    def put(self, key: str, text: str) -> None:
        with self._connection:
            self._connection.execute("INSERT OR REPLACE INTO pieces VALUES (?, ?)", (key, text))


def piece_key(samples: Samples, recipe: Mapping[str, object]) -> str:
    return hashlib.sha256(json.dumps(recipe, sort_keys=True).encode("utf-8") + samples.tobytes()).hexdigest()


@contextmanager
def open_cache(folder: Path) -> Iterator[PieceCache]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(folder / FILE_NAME, timeout=60)) as connection:
            connection.execute("CREATE TABLE IF NOT EXISTS pieces (key TEXT PRIMARY KEY, text TEXT NOT NULL)")
            yield PieceCache(connection)
    except sqlite3.Error as error:
        raise InputError(
            f"{folder / FILE_NAME}: the cache cannot be used ({error}). "
            "Delete it, or choose another with --cache."
        ) from error
