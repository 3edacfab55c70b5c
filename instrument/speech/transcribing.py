"""Taking recordings through backends, into a folder of transcripts for each. An interrupted run resumes."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from instrument.files.decoding import open_input
from instrument.files.errors import InputError
from instrument.files.output import check_folder, write_file
from instrument.results import Frame, Progress, Result, frame, to_json
from instrument.speech import backends
from instrument.speech.audio import LONGEST_SECONDS, Samples, Sound, open_sound, speech_pieces
from instrument.speech.backends import Choice, Recogniser
from instrument.speech.recordings import Recording

CACHE_FILE = "pieces-1.sqlite"

FORMAT_VERSION = 1
#: Models do better with more context, but a participant's track must be cut wherever another may have spoken.
PAUSE_SECONDS = 3.0
TRACK_PAUSE_SECONDS = 0.8
TRACK_LENGTH_TOLERANCE_SECONDS = 5.0

Document = dict[str, Any]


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


class _PieceCache:
    """Keyed by the samples, the model and its settings: names and dates of files play no part."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, key: str) -> str | None:
        row = self._connection.execute("SELECT text FROM pieces WHERE key = ?", (key,)).fetchone()
        return None if row is None else str(row[0])

    def put(self, key: str, text: str) -> None:
        with self._connection:
            self._connection.execute("INSERT OR REPLACE INTO pieces VALUES (?, ?)", (key, text))


def _piece_key(samples: Samples, recipe: Mapping[str, object]) -> str:
    return hashlib.sha256(json.dumps(recipe, sort_keys=True).encode("utf-8") + samples.tobytes()).hexdigest()


@contextmanager
def _open_cache(folder: Path) -> Iterator[_PieceCache]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(folder / CACHE_FILE, timeout=60)) as connection:
            connection.execute("CREATE TABLE IF NOT EXISTS pieces (key TEXT PRIMARY KEY, text TEXT NOT NULL)")
            yield _PieceCache(connection)
    except sqlite3.Error as error:
        raise InputError(
            f"{folder / CACHE_FILE}: the cache cannot be used ({error}). "
            "Delete it, or choose another with --cache."
        ) from error


class Source(NamedTuple):
    """A recording that can be decoded, and its tracks as the transcript records them."""

    recording: Recording
    sounds: tuple[Sound, ...]
    fingerprints: list[dict[str, str | None]]


@dataclass
class _Run:
    out: Path
    force: bool
    cache: _PieceCache
    progress: Progress
    files: list[TranscriptFile] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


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
    _check_folders(choices)
    check_folder(out, (), force=force)
    sources = _opened(recordings, progress)
    records = _records(choices, language, progress)
    if not force:
        _check_nothing_replaced(out, records, sources)
    with _open_cache(cache) as pieces:
        run = _Run(out, force, pieces, progress)
        for choice in choices:
            _run_backend(run, choice, language, records[choice.folder], sources)
    return Transcription(records, tuple(run.files), tuple(dict.fromkeys(run.warnings)))


def _check_folders(choices: Sequence[Choice]) -> None:
    if not choices:
        raise InputError(f"Name at least one backend: {', '.join(backends.DEFAULT_MODELS)}.")
    counts = Counter(choice.folder.casefold() for choice in choices)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise InputError(
            f"Two backends would write to the folder {name}. Leave one out, or rename its model's folder."
            for name in repeated
        )


def _opened(recordings: Sequence[Recording], progress: Progress) -> list[Source]:
    problems: list[str] = []
    sources = []
    for done, recording in enumerate(recordings):
        progress("Checking recordings", done, len(recordings))
        sounds, fingerprints = [], []
        for path, speaker in recording.tracks:
            try:
                sounds.append(open_sound(path))
            except InputError as error:
                problems += error.problems
                continue
            with open_input(path) as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
            # From three channels on, the way of mixing decides who is heard.
            mix = {"mix": "mean"} if sounds[-1].channels > 2 else {}
            fingerprints.append({"speaker": speaker, "sha256": digest, **mix})
        sources.append(Source(recording, tuple(sounds), fingerprints))
    if problems:
        raise InputError(dict.fromkeys(problems))
    return sources


def _records(choices: Sequence[Choice], language: str, progress: Progress) -> dict[str, BackendRecord]:
    """Models are loaded here to be checked, and again to be used, so that only one is in memory at a time."""
    problems: list[str] = []
    records = {}
    cutting = {
        "longest_piece_seconds": LONGEST_SECONDS,
        "pause_seconds": PAUSE_SECONDS,
        "track_pause_seconds": TRACK_PAUSE_SECONDS,
    }
    for done, choice in enumerate(choices):
        progress(f"Loading or downloading {choice.model_name}", done, len(choices))
        try:
            records[choice.folder] = _record(choice, backends.load(choice, language=language), cutting)
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(problems)
    return records


def _record(choice: Choice, recogniser: Recogniser, cutting: dict[str, float]) -> BackendRecord:
    settings = {**recogniser.settings, **cutting}
    return BackendRecord(
        choice.backend, choice.model_name, recogniser.model_digest, settings, recogniser.libraries
    )


def _file_name(folder: str, source: Source) -> str:
    return f"{folder}/{source.recording.name}.json"


def _check_nothing_replaced(out: Path, records: dict[str, BackendRecord], sources: Sequence[Source]) -> None:
    problems = [
        f"{path} exists, and was not made from this sound with this model and these settings. "
        "Use --force to replace it, or choose another --out."
        for folder, record in records.items()
        for source in sources
        if (path := out / _file_name(folder, source)).exists() and _finished(path, record, source) is None
    ]
    if problems:
        raise InputError(problems)


def _finished(path: Path, record: BackendRecord, source: Source) -> Document | None:
    """A transcript that an earlier run made in the same way is kept, with any corrections to it."""
    try:
        document: Document = json.loads(path.read_bytes())
        made = document["transcription"]
        same = (made["model_digest"], made["settings"], made["tracks"]) == (
            record.model_digest,
            record.settings,
            source.fingerprints,
        )
        return document if same and _summary("", source, document) and "warnings" in made else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def _run_backend(
    run: _Run, choice: Choice, language: str, record: BackendRecord, sources: Sequence[Source]
) -> None:
    recogniser = None
    for number, source in enumerate(sources, 1):
        path = run.out / _file_name(choice.folder, source)
        document = None if run.force else _finished(path, record, source)
        if document is None:
            recogniser = recogniser or backends.load(choice, language=language)
            task = f"{choice.folder}, {source.recording.name} ({number} of {len(sources)})"
            document = _document(record, source, list(_segments(run, recogniser, source, task)))
            write_file(path, to_json(document), force=run.force)
        run.files.append(_summary(choice.folder, source, document))
        run.warnings += document["transcription"]["warnings"]
        if not document["segments"]:
            run.warnings.append(f"{choice.folder} found no speech in {source.recording.name}.")


def _segments(run: _Run, recogniser: Recogniser, source: Source, task: str) -> Iterator[Document]:
    recipe = {"model": recogniser.model_digest, **recogniser.settings, **recogniser.libraries}
    pause = TRACK_PAUSE_SECONDS if len(source.sounds) > 1 else PAUSE_SECONDS
    total = round(sum(sound.declared_seconds or 0 for sound in source.sounds)) or None
    earlier = 0.0
    for sound, track in zip(source.sounds, source.recording.tracks, strict=True):
        for piece in speech_pieces(sound.blocks(), pause_seconds=pause):
            run.progress(f"{task}, seconds of sound", round(earlier + piece.start), total)
            key = _piece_key(piece.samples, recipe)
            if (text := run.cache.get(key)) is None:
                run.cache.put(key, text := recogniser.recognise(piece.samples))
            if any(map(str.isalnum, text)):
                speaker = {"speaker": track.speaker} if track.speaker else {}
                yield {"start": round(piece.start, 2), "end": round(piece.end, 2), **speaker, "text": text}
        earlier += sound.decoded_seconds


def _document(record: BackendRecord, source: Source, segments: list[Document]) -> Document:
    """Whisper's own layout, which other tools read too, with a record of how it was made."""
    made = {
        **record.to_dict(),
        "tracks": source.fingerprints,
        "seconds": round(max(sound.decoded_seconds for sound in source.sounds), 2),
        "warnings": list(dict.fromkeys(_warnings(source))),
    }
    segments.sort(key=lambda segment: (segment["start"], segment["end"]))
    return {"format_version": FORMAT_VERSION, "transcription": made, "segments": segments}


def _warnings(source: Source) -> Iterator[str]:
    name = source.recording.name
    for sound in source.sounds:
        yield from sound.warnings
    lengths = [sound.decoded_seconds for sound in source.sounds]
    if max(lengths) - min(lengths) > TRACK_LENGTH_TOLERANCE_SECONDS:
        yield (
            f"The tracks of {name} last from {min(lengths):.0f} to {max(lengths):.0f} s. They are taken to "
            "start together; if they do not, turns are out of order."
        )
    for speaker, count in Counter(track.speaker for track in source.recording.tracks).items():
        if count > 1:
            yield f"{count} tracks of {name} are named {speaker}, and count as one speaker."


def _summary(folder: str, source: Source, document: Document) -> TranscriptFile:
    segments = document["segments"]
    return TranscriptFile(
        backend=folder,
        recording=source.recording.name,
        file=_file_name(folder, source),
        seconds=document["transcription"]["seconds"],
        speakers=tuple(sorted({segment["speaker"] for segment in segments if segment.get("speaker")})),
        words=sum(len(segment["text"].split()) for segment in segments),
    )
