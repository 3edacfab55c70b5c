"""`calibrant example`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import calibrant
from calibrant.commands import options, terminal
from instrument.files.names import quoted


def command(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to write it.")],
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Write out the example study."""
    written = calibrant.write_example(folder, force=force)
    if as_json:
        terminal.print_json(written)
        return
    codes, transcripts = (quoted(folder / name) for name in ("coded.csv", "transcripts"))
    terminal.say(f"Wrote the example study to {folder}. It is model-written and model-labelled. Try:")
    terminal.say(f"  calibrate --reference {codes} --transcripts {transcripts} --out run")
