from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import calibrant
from calibrant.commands import terminal
from calibrant.commands.options import Force, Json
from instrument.prose import counted

BACKEND_HELP = (
    "whisper (openai/whisper-tiny), wav2vec2 (facebook/wav2vec2-base-960h) or pocketsphinx. "
    "MODEL is another model's name or folder. A named model is downloaded once. Repeatable."
)


def command(
    recordings: Annotated[list[Path], Argument(metavar="PATH...", help="Audio or video files, or folders.")],
    backend: Annotated[list[str], Option("--backend", metavar="NAME[=MODEL]", help=BACKEND_HELP)],
    out: Annotated[Path, Option("--out", metavar="DIR", help="Gets a folder of transcripts per backend.")],
    tracks: Annotated[
        bool, Option("--tracks", help="Each folder is one recording, and each file in it one speaker.")
    ] = False,
    language: Annotated[str, Option("--language", metavar="CODE", help="The language spoken.")] = "en",
    cache: Annotated[
        Path | None, Option("--cache", metavar="DIR", help="Keep the cache here, not in the output's .cache.")
    ] = None,
    force: Force = False,
    json: Json = False,
) -> None:
    """Transcribe recordings on this computer. Run it again to resume."""
    with terminal.progress() as progress:
        result = calibrant.transcribe(
            recordings,
            backends=backend,
            out=out,
            tracks=tracks,
            language=language,
            cache=cache,
            force=force,
            progress=progress,
        )
    terminal.warn(result.warnings)
    if json:
        terminal.print_json(result)
        return
    terminal.print_table(
        ("Backend", "Recording", "Minutes", "Words", "Speakers"),
        [
            (
                file.backend,
                file.recording,
                f"{file.seconds / 60:.1f}",
                f"{file.words:,}",
                ", ".join(file.speakers),
            )
            for file in result.transcripts
        ],
    )
    terminal.say(f"\n{out} holds {counted(len(result.transcripts), 'transcript')} from this run.")
