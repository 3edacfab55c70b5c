"""Printing: results go to standard output or a file, warnings and progress to standard error."""

import logging
import re
import shutil
import sys
import textwrap
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from calibrant.exhibit import Cell, Table
from instrument.files.errors import InputError
from instrument.files.inputs import MEGABYTE
from instrument.results import Progress, to_json

TERMINAL = "table"
QUIET_SECONDS = 2.0
SECONDS_BETWEEN_LOG_LINES = 5.0
PIPED_WIDTH = 160
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f](?<!\r(?=\n))")
#: What a command prints: prose and tables, in order.
Lines = Iterable[str | Table]


class Inert:
    """A stream that spells out control characters, so that no file's text can command a terminal."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        return self.stream.write(_printable(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def finish(result: object, lines: Lines, *, as_json: bool) -> None:
    """Print a result's warnings, and then its JSON or the lines that tell of it."""
    warn(getattr(result, "warnings", ()))
    if as_json:
        sys.stdout.write(to_json(result))
    else:
        show(lines)


def show(lines: Lines) -> None:
    """A blank line comes before each table but the first thing shown. No note is printed twice."""
    noted: set[str] = set()
    for position, line in enumerate(lines):
        if isinstance(line, str):
            _say(line)
        elif line:
            if heading := [""] * (position > 0) + [line.caption] * bool(line.caption):
                _say("\n".join(heading))
            _print_table(line)
            for text in (text for text in line.notes if text not in noted):
                _say(text)
                noted.add(text)


def where_reports_are(out: Path | None, otherwise: str = "Add --out DIR for the full report.") -> str:
    if out is None:
        return f"\n{otherwise}"
    shareable = out / "report-shareable.html"
    return f"\nReport: {out / 'report.html'}\nTo share, without names or quotations: {shareable}"


def next_step(why: str, command: str, lead: str = "Next") -> str:
    return f"\n{lead}: {why}\n  {command}"


def warn(texts: Iterable[str], lead: str = "Warning") -> None:
    for text in texts:
        print(f"{lead}: {text}", file=sys.stderr)


@contextmanager
def showing_notes() -> Iterator[None]:
    """Print how files were read, which the readers log, so that no command has to pass it on."""
    logger, handler = logging.getLogger("calibrant"), logging.StreamHandler(sys.stderr)
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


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


@contextmanager
def progress() -> Iterator[Progress]:
    """Show progress once work has taken a while: one changing line in a terminal, a few lines in a log."""
    # The changing line needs its carriage returns.
    stream = sys.stderr.stream if isinstance(sys.stderr, Inert) else sys.stderr
    live = stream.isatty()
    due = time.monotonic() + (QUIET_SECONDS if live else SECONDS_BETWEEN_LOG_LINES)
    shown = 0

    def show(task: str, done: int, total: int | None) -> None:
        nonlocal due, shown
        if time.monotonic() < due:
            return
        due = time.monotonic() + (0.1 if live else SECONDS_BETWEEN_LOG_LINES)
        line = f"{_printable(task)}: {done:,}" + (f" of {total:,}" if total else "")
        stream.write(f"\r{line:<{shown}}" if live else f"{line}\n")
        stream.flush()
        shown = len(line)

    try:
        yield show
    finally:
        if live and shown:
            stream.write(f"\r{'':<{shown}}\r")


def _print_table(table: Table) -> None:
    """Users' text is never read as markup."""
    import rich.table
    from rich import box
    from rich.console import Console
    from rich.text import Text

    console = Console(width=None if sys.stdout.isatty() else PIPED_WIDTH, color_system=None)
    headings, rows = table.shown()
    # Until it fits: first headings break at their spaces, and then intervals go under their estimates.
    for least_heading, joint, padding in ((console.width, " ", 1), (1, " ", 1), (1, "\n", 0)):
        texts = [[_printable(_cell_text(cell, joint)) for cell in row] for row in rows]
        widths = [_widest(column) for column in zip(*texts, strict=True)]
        titles = [
            textwrap.fill(_printable(heading), max(width, least_heading), break_long_words=False)
            for heading, width in zip(headings, widths, strict=True)
        ]
        if sum(map(_widest, zip(titles, *texts, strict=True))) + (1 + padding) * len(titles) <= console.width:
            break
    drawn = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, padding, 0, 0))
    for at, (title, numeric) in enumerate(zip(titles, table.numeric(rows), strict=True)):
        right = numeric and not all(row[at].detail for row in rows)
        drawn.add_column(Text(title), justify="right" if right else "left", overflow="fold")
    for row in texts:
        drawn.add_row(*map(Text, row))
    console.print(drawn)


def _widest(texts: Iterable[str]) -> int:
    return max(len(line) for text in texts for line in text.split("\n"))


def _cell_text(cell: Cell, joint: str) -> str:
    text = joint.join(filter(None, (cell.text, cell.interval, cell.detail)))
    return text if cell.text else f"  {text}".rstrip()


def _say(text: str) -> None:
    """Prose is wrapped in a terminal, and left whole in a pipe."""
    if sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, 100)
        text = "\n".join(_wrapped(line, width) for line in text.split("\n"))
    print(text)


def _wrapped(line: str, width: int) -> str:
    # A command must stay on one line to be pasted.
    if line.lstrip().startswith(("calibrant ", "calibrate ")):
        return line
    indent = " " * (len(line) - len(line.lstrip(" -")))
    return textwrap.fill(
        line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _printable(text: str) -> str:
    """As JSON spells them, so that JSON stays exact."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
