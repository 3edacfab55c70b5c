"""What a run of transcription reports."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from instrument.results import Result

if TYPE_CHECKING:
    import pandas as pd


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

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame([transcript.to_dict() for transcript in self.transcripts])
