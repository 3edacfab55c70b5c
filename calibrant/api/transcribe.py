"""Transcribing recordings on this computer."""

from collections.abc import Sequence
from pathlib import Path

from instrument.files.inputs import recording_inputs
from instrument.results import Progress, no_progress
from instrument.speech.backends import parse_choice
from instrument.speech.recordings import find_recordings
from instrument.speech.transcribing import Transcription, transcribe_recordings


@recording_inputs()
def transcribe(
    recordings: str | Path | Sequence[str | Path],
    *,
    backends: str | Sequence[str],
    out: str | Path,
    tracks: bool = False,
    language: str = "en",
    cache: str | Path | None = None,
    force: bool = False,
    progress: Progress = no_progress,
) -> Transcription:
    """Turn audio or video into a folder of transcripts for each backend, as `retest` reads them.

    Needs the extra `asr`. No sound leaves the computer; a named model is downloaded once. Calling it again
    with the same arguments resumes an interrupted run.

    Args:
        recordings: Files and folders. A Zoom folder with a track for each participant is one recording.
        backends: `whisper`, `wav2vec2` or `pocketsphinx`, each with an optional model name or folder, as
            in `whisper=openai/whisper-base`.
        out: Gets `BACKEND/RECORDING.json` for each backend and recording.
        tracks: Take every folder of sound files as one recording, and each file's name as its speaker.
        language: The language spoken, for Whisper.
        cache: The folder that remembers transcribed sound; by default `.cache` in `out`.
        force: Replace transcripts that exist.
        progress: Called with the task, the steps done and the steps in all.

    Raises:
        InputError: A file cannot be decoded, a library or model is missing, or output would be replaced.
    """
    paths = [recordings] if isinstance(recordings, str | Path) else recordings
    names = [backends] if isinstance(backends, str) else backends
    return transcribe_recordings(
        find_recordings([Path(path) for path in paths], tracks=tracks),
        [parse_choice(name) for name in names],
        out=Path(out),
        cache=Path(out, ".cache") if cache is None else Path(cache),
        language=language,
        force=force,
        progress=progress,
    )
