"""`calibrant mcp`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from calibrant.commands.options import argument
from instrument.files.errors import InputError


def command(
    folders: Annotated[
        list[Path] | None, argument("[FOLDER]...", "All that it may read. Default: this one.")
    ] = None,
) -> None:
    """Serve Calibrant to an assistant, over standard input and output."""
    if not find_spec("mcp"):
        raise InputError('The server needs the extra mcp. Install it: pip install "calibrant[mcp]"')
    from calibrant.server import build_server

    build_server(folders or [Path.cwd()]).run()
