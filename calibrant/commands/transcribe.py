"""`calibrant transcribe`."""

from pathlib import Path
from typing import Annotated

import calibrant
from calibrant.commands.options import FORCE, Given, Json, OptionSet, argument, option
from calibrant.commands.terminal import finish, progress
from calibrant.exhibit import Cell, Table
from instrument.prose import counted

BACKEND_HELP = (
    "whisper (openai/whisper-tiny), wav2vec2 (facebook/wav2vec2-base-960h) or pocketsphinx. "
    "MODEL is another model's name or folder. A named model is downloaded once. Repeatable."
)
SETTINGS = OptionSet(
    tracks=(bool, "--tracks", "Each folder is one recording, and each file in it one speaker."),
    language=(str, "--language CODE", "The language spoken.", "en"),
    cache=(Path, "--cache DIR", "Keep the cache here, not in the output's .cache."),
    **FORCE,
)


def command(
    recordings: Annotated[list[Path], argument("PATH...", "Audio or video files, or folders.")],
    backend: Annotated[list[str], option("--backend NAME[=MODEL]", BACKEND_HELP)],
    out: Annotated[Path, option("--out DIR", "Gets a folder of transcripts per backend.")],
    settings: Annotated[Given, SETTINGS],
    as_json: Json = False,
) -> None:
    """Transcribe recordings on this computer. Run it again to resume."""
    with progress() as report:
        result = calibrant.transcribe(recordings, backends=backend, out=out, progress=report, **settings)
    rows = (
        (
            file.backend,
            file.recording,
            Cell(file.seconds / 60, digits=1),
            file.words,
            ", ".join(file.speakers),
        )
        for file in result.transcripts
    )
    table = Table("Backend | Recording | Minutes | Words | Speakers", rows)
    total = f"\n{out} holds {counted(len(result.transcripts), 'transcript')} from this run."
    finish(result, [table, total], as_json=as_json)
