"""`calibrant paper`."""

from pathlib import Path
from typing import Annotated

import calibrant
from calibrant.commands.options import Force, Json, argument, option
from calibrant.commands.terminal import finish
from instrument.prose import counted


def command(
    runs: Annotated[list[Path], argument("RUN...", "Folders that other commands wrote with --out.")],
    out: Annotated[Path, option("--out DIR", "The folder to write.")],
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write the methods and results, with tables and figures, in Word and LaTeX."""
    paper = calibrant.write_paper(runs, out=out, force=force)
    contents = f"{counted(paper.tables, 'table')} and {counted(paper.figures, 'figure')}"
    finish(paper, [f"Wrote {out / 'paper.docx'} and paper.tex, with {contents}."], as_json=as_json)
