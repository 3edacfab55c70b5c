"""Printing: results go to standard output, warnings and progress to standard error."""

import re
import shutil
import sys
import textwrap
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from calibrant.exhibit import Cell, Table
from instrument.results import Progress, to_json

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


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)


def note(notes: Iterable[str]) -> None:
    for text in notes:
        print(f"Note: {text}", file=sys.stderr)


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
    """Users' text is never read as markup. Where the width is short, intervals go under their estimates."""
    import rich.table
    from rich import box
    from rich.console import Console
    from rich.text import Text

    console = Console(width=None if sys.stdout.isatty() else PIPED_WIDTH, color_system=None)
    headings, rows = table.shown()
    for joint in (" ", "\n"):
        texts = [[_cell_text(cell, joint) for cell in row] for row in rows]
        if sum(2 + max(map(len, column)) for column in zip(*texts, strict=True)) <= console.width:
            break
    drawn = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading, numeric in zip(headings, table.numeric(rows), strict=True):
        drawn.add_column(Text(_printable(heading)), justify="right" if numeric else "left", overflow="fold")
    for row in texts:
        drawn.add_row(*(Text(_printable(text)) for text in row))
    console.print(drawn)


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
