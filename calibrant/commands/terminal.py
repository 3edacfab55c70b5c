"""Printing: results go to standard output, warnings and progress to standard error."""

import re
import shutil
import sys
import textwrap
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from instrument.results import Progress, to_json

QUIET_SECONDS = 2.0
SECONDS_BETWEEN_LOG_LINES = 5.0
PIPED_WIDTH = 160
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f](?<!\r(?=\n))")
_NUMERIC = re.compile(r"[-+−]?[\d.,]+%?( \[.*\])?|undefined|")


class Inert:
    """A stream that spells out control characters, so that no file's text can command a terminal."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        return self.stream.write(_printable(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def print_json(result: object) -> None:
    sys.stdout.write(to_json(result))


def say(text: str = "") -> None:
    """Print prose, wrapped in a terminal and left whole in a pipe."""
    if sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, 100)
        text = "\n".join(_wrapped(line, width) for line in text.split("\n"))
    print(text)


def say_reports(out: Path | None, otherwise: str = "Add --out DIR for the full report.") -> None:
    if out is None:
        say(f"\n{otherwise}")
        return
    say(f"\nReport: {out / 'report.html'}")
    say(f"To share, without names or quotations: {out / 'report-shareable.html'}")


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)


def note(notes: Iterable[str]) -> None:
    for text in notes:
        print(f"Note: {text}", file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells are shown as they are: users' text is never read as markup. Numbers align right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [["" if cell is None else _printable(str(cell)) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, title in enumerate(header):
        numeric = all(_NUMERIC.fullmatch(row[position]) for row in cells)
        table.add_column(Text(title), justify="right" if numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*map(Text, row))
    Console(width=None if sys.stdout.isatty() else PIPED_WIDTH, color_system=None).print(table)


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
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
