"""Taking recordings through backends, into a folder of transcripts for each. An interrupted run resumes."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from instrument.files.decoding import open_input
from instrument.files.errors import InputError
from instrument.files.output import check_folder, write_file
from instrument.results import Frame, Progress, Result, frame, to_json
from instrument.speech import backends
from instrument.speech.audio import LONGEST_SECONDS, Samples, Sound, open_sound, speech_pieces
from instrument.speech.backends import Choice
from instrument.speech.recordings import Recording

CACHE_FILE = "pieces-1.sqlite"

FORMAT_VERSION = 1
#: Models do better with more context, but a participant's track must be cut wherever another may have spoken.
PAUSE_SECONDS = 3.0
TRACK_PAUSE_SECONDS = 0.8
CUTTING = {
    "longest_piece_seconds": LONGEST_SECONDS,
    "pause_seconds": PAUSE_SECONDS,
    "track_pause_seconds": TRACK_PAUSE_SECONDS,
}
TRACK_LENGTH_TOLERANCE_SECONDS = 5.0

Document = dict[str, Any]
Recognise = Callable[[Samples], str]


@dataclass(frozen=True)
class BackendRecord(Result):
    """All that decides a backend's words, besides the sound."""

    backend: str
    model: str
    model_digest: str
    settings: Mapping[str, object]
    libraries: Mapping[str, str]


@dataclass(frozen=True)
class TranscriptFile(Result):
    """One recording through one backend. `file` is relative to the output folder."""

    backend: str
    recording: str
    file: str
    seconds: float
    speakers: tuple[str, ...]
    words: int


@dataclass(frozen=True)
class Transcription(Result):
    """The transcripts in the output folder, and the backends that made them, by folder name."""

    backends: Mapping[str, BackendRecord]
    transcripts: tuple[TranscriptFile, ...]
    warnings: tuple[str, ...]

    def to_frame(self) -> Frame:
        return frame([transcript.to_dict() for transcript in self.transcripts])


def transcribe_recordings(
    recordings: Sequence[Recording],
    choices: Sequence[Choice],
    *,
    out: Path,
    cache: Path,
    language: str,
    force: bool,
    progress: Progress,
) -> Transcription:
    """Check every file and model first, then write each transcript as soon as it is whole."""
    if not choices:
        raise InputError(f"Name at least one backend: {', '.join(backends.DEFAULT_MODELS)}.")
    counts = Counter(choice.folder.casefold() for choice in choices)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise InputError(
            f"Two backends would write to the folder {name}. Leave one out, or rename its model's folder."
            for name in repeated
        )
    check_folder(out, (), force=force)
    sources, records = _opened(recordings, progress), _records(choices, language, progress)
    taken = [
        f"{path} exists, and was not made from this sound with this model and these settings. "
        "Use --force to replace it, or choose another --out."
        for folder, record in records.items()
        for source in sources
        if not force and (path := out / source.file_in(folder)).exists() and not source.kept(path, record)
    ]
    if taken:
        raise InputError(taken)
    files, warnings = [], list[str]()
    with _open_cache(cache) as pieces:
        for choice in choices:
            folder, recognise = choice.folder, None
            for number, source in enumerate(sources, 1):
                path = out / source.file_in(folder)
                if force or not (document := source.kept(path, records[folder])):
                    recognise = recognise or _cached(backends.load(choice, language=language), pieces)
                    task = f"{folder}, {source.name} ({number} of {len(sources)}), seconds of sound"
                    document = source.transcribed(recognise, records[folder], partial(progress, task))
                    write_file(path, to_json(document), force=force)
                files.append(source.summary(folder, document))
                warnings += document["transcription"]["warnings"]
                if not document["segments"]:
                    warnings.append(f"{folder} found no speech in {source.name}.")
    return Transcription(records, tuple(files), tuple(dict.fromkeys(warnings)))


class _Source:
    """A recording that can be decoded. `tracks` describes its files as the transcript records them."""

    def __init__(self, recording: Recording, sounds: Sequence[Sound]) -> None:
        self.name, self.sounds = recording.name, sounds
        self.tracks: list[dict[str, str | None]] = []
        for (path, speaker), sound in zip(recording.tracks, sounds, strict=True):
            with open_input(path) as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
            # From three channels on, the way of mixing decides who is heard.
            mix = {"mix": "mean"} if sound.channels > 2 else {}
            self.tracks.append({"speaker": speaker, "sha256": digest, **mix})

    def file_in(self, folder: str) -> str:
        return f"{folder}/{self.name}.json"

    def kept(self, path: Path, record: BackendRecord) -> Document | None:
        """A transcript that an earlier run made in the same way, with any corrections to it."""
        try:
            document: Document = json.loads(path.read_bytes())
            made, wanted = document["transcription"], (record.model_digest, record.settings, self.tracks)
            same = (made["model_digest"], made["settings"], made["tracks"]) == wanted
            return document if same and self.summary("", document) and "warnings" in made else None
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return None

    def transcribed(
        self, recognise: Recognise, record: BackendRecord, progress: Callable[[int, int | None], None]
    ) -> Document:
        """Whisper's own layout, which other tools read too, with a record of how it was made."""
        pause = TRACK_PAUSE_SECONDS if len(self.sounds) > 1 else PAUSE_SECONDS
        total = round(sum(sound.declared_seconds or 0 for sound in self.sounds)) or None
        segments: list[Document] = []
        lengths: list[float] = []
        for sound, track in zip(self.sounds, self.tracks, strict=True):
            speaker = {"speaker": track["speaker"]} if track["speaker"] else {}
            for piece in speech_pieces(sound.blocks(), pause_seconds=pause):
                progress(round(sum(lengths) + piece.start), total)
                if any(map(str.isalnum, text := recognise(piece.samples))):
                    times = {"start": round(piece.start, 2), "end": round(piece.end, 2)}
                    segments.append({**times, **speaker, "text": text})
            lengths.append(sound.decoded_seconds)
        segments.sort(key=lambda segment: (segment["start"], segment["end"]))
        warnings = list(dict.fromkeys(self._warnings(min(lengths), max(lengths))))
        made = {"tracks": self.tracks, "seconds": round(max(lengths), 2), "warnings": warnings}
        return {
            "format_version": FORMAT_VERSION,
            "transcription": record.to_dict() | made,
            "segments": segments,
        }

    def _warnings(self, shortest: float, longest: float) -> Iterator[str]:
        for sound in self.sounds:
            yield from sound.warnings
        if longest - shortest > TRACK_LENGTH_TOLERANCE_SECONDS:
            yield (
                f"The tracks of {self.name} last from {shortest:.0f} to {longest:.0f} s. They are taken to "
                "start together; if they do not, turns are out of order."
            )
        for speaker, count in Counter(track["speaker"] for track in self.tracks).items():
            if count > 1:
                yield f"{count} tracks of {self.name} are named {speaker}, and count as one speaker."

    def summary(self, folder: str, document: Document) -> TranscriptFile:
        segments, seconds = document["segments"], document["transcription"]["seconds"]
        speakers = sorted({segment["speaker"] for segment in segments if segment.get("speaker")})
        words = sum(len(segment["text"].split()) for segment in segments)
        return TranscriptFile(folder, self.name, self.file_in(folder), seconds, tuple(speakers), words)


def _opened(recordings: Sequence[Recording], progress: Progress) -> list[_Source]:
    sources, problems = [], list[str]()
    for done, recording in enumerate(recordings):
        progress("Checking recordings", done, len(recordings))
        sounds = []
        for track in recording.tracks:
            try:
                sounds.append(open_sound(track.path))
            except InputError as error:
                problems += error.problems
        if not problems:
            sources.append(_Source(recording, sounds))
    if problems:
        raise InputError(dict.fromkeys(problems))
    return sources


def _records(choices: Sequence[Choice], language: str, progress: Progress) -> dict[str, BackendRecord]:
    """Models are loaded here to be checked, and again to be used, so that only one is in memory at a time."""
    records, problems = {}, list[str]()
    for done, choice in enumerate(choices):
        progress(f"Loading or downloading {choice.model_name}", done, len(choices))
        try:
            digest, settings, libraries = backends.load(choice, language=language)[1:]
        except InputError as error:
            problems += error.problems
        else:
            records[choice.folder] = BackendRecord(
                choice.backend, choice.model_name, digest, {**settings, **CUTTING}, libraries
            )
    if problems:
        raise InputError(problems)
    return records


def _cached(recogniser: backends.Recogniser, pieces: sqlite3.Connection) -> Recognise:
    """Keyed by the samples, the model and its settings: names and dates of files play no part."""
    recipe = {"model": recogniser.model_digest, **recogniser.settings, **recogniser.libraries}

    def recognise(samples: Samples) -> str:
        key = hashlib.sha256(
            json.dumps(recipe, sort_keys=True).encode("utf-8") + samples.tobytes()
        ).hexdigest()
        if row := pieces.execute("SELECT text FROM pieces WHERE key = ?", (key,)).fetchone():
            return str(row[0])
        text = recogniser.recognise(samples)
        with pieces:
            pieces.execute("INSERT OR REPLACE INTO pieces VALUES (?, ?)", (key, text))
        return text

    return recognise


@contextmanager
def _open_cache(folder: Path) -> Iterator[sqlite3.Connection]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(folder / CACHE_FILE, timeout=60)) as connection:
            connection.execute("CREATE TABLE IF NOT EXISTS pieces (key TEXT PRIMARY KEY, text TEXT NOT NULL)")
            yield connection
    except sqlite3.Error as error:
        raise InputError(
            f"{folder / CACHE_FILE}: the cache cannot be used ({error}). "
            "Delete it, or choose another with --cache."
        ) from error
