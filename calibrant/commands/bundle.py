"""`calibrant bundle`."""

from pathlib import Path
from typing import Annotated

import calibrant
from calibrant.commands.options import (
    CODED_TEXTS,
    FORCE,
    REPUBLISH,
    Given,
    Json,
    OptionSet,
    Reference,
    argument,
    option,
)
from calibrant.commands.terminal import finish, progress

SETTINGS = OptionSet(
    **REPUBLISH,
    **FORCE,
    **CODED_TEXTS.without("scale", "continuous", "map"),
)


def command(
    run: Annotated[Path, argument("RUN", "A folder that calibrate wrote.")],
    reference: Reference,
    out: Annotated[Path, option("--out DIR", "The folder to write.")],
    settings: Annotated[Given, SETTINGS],
    as_json: Json = False,
) -> None:
    """Write what others need to repeat the figures, without speech or names."""
    with progress() as report:
        bundle = calibrant.write_bundle(run, reference, out=out, progress=report, **settings)
    finish(
        bundle, [f"Wrote {out}. Anyone can check it:", f'  calibrant rubric verify "{out}"'], as_json=as_json
    )
