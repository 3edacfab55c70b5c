"""`calibrant example`."""

from pathlib import Path
from typing import Annotated

import calibrant
from calibrant.commands.options import Force, Json, argument
from calibrant.commands.terminal import finish
from instrument.prose import quoted


def command(
    folder: Annotated[Path, argument("DIR", "Where to write it.")],
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write out the example study."""
    codes, transcripts = (quoted(folder / name) for name in ("coded.csv", "transcripts"))
    lines = [
        f"Wrote the example study to {folder}. It is model-written and model-labelled. Try:",
        f"  calibrate --reference {codes} --transcripts {transcripts} --out run",
    ]
    finish(calibrant.write_example(folder, force=force), lines, as_json=as_json)
