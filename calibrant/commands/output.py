"""For commands whose result is one document: which format, and to where."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from instrument.files.errors import InputError
from instrument.files.inputs import MEGABYTE

TERMINAL = "table"


def chosen_format(given: str | None, *, as_json: bool, out: Path | None, formats: Sequence[str]) -> str:
    """From `--format`, `--json` or the extension of `--out`, which must not contradict each other."""
    extension = out.suffix.lower().lstrip(".") if out else None
    if given and given.lower() not in (TERMINAL, *formats):
        raise InputError(f"--format {given} is unknown. Choose from: {', '.join((TERMINAL, *formats))}.")
    asked = {name.lower() for name in (given, "json" if as_json else None) if name}
    asked |= {extension} & {*formats} if extension else set()
    if len(asked) > 1:
        raise InputError(f"The options ask for both {' and '.join(sorted(asked))} output. Choose one.")
    if out and asked <= {TERMINAL}:
        raise InputError(f"--out {out}: end its name in {' or '.join('.' + name for name in formats)}.")
    return asked.pop() if asked else TERMINAL


@contextmanager
def destination(out: Path | None, *, kind: str, force: bool) -> Iterator[TextIO]:
    """A stream whose content reaches the file, or standard output, only if all goes well."""
    from tempfile import TemporaryFile

    from instrument.files.output import open_output

    if out:
        with open_output(out, force=force) as stream:
            if kind == "csv":
                stream.write("\N{BYTE ORDER MARK}")  # without it, Excel misreads accented names
            yield stream
        print(f"Wrote {out}", file=sys.stderr)
        return
    with TemporaryFile("w+", encoding="utf-8", errors="backslashreplace", newline="") as held:
        yield held
        held.seek(0)
        while lines := held.readlines(MEGABYTE):
            sys.stdout.write("".join(lines))
