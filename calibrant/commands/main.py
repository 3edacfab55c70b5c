"""The entry points, and how each kind of failure ends."""

import gc
import importlib
import io
import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

import typer
from typer.core import TyperCommand

from calibrant.commands.options import with_sets_spelt_out
from calibrant.commands.terminal import Inert, showing_notes
from instrument.files.errors import InputError
from instrument.files.inputs import recording_inputs

#: In the order of `--help`. Each is a module here with a `command` function or `SUBCOMMANDS` and `HELP`.
COMMANDS = (
    "example",
    "parse",
    "score",
    "evidence",
    "study",
    "reliability",
    "calibrate",
    "compare",
    "validate",
    "transcribe",
    "retest",
    "rubric",
    "cohort",
    "session",
    "paper",
    "bundle",
    "mcp",
)
BAD_INPUT = 2
INTERRUPTED = 130
PIPE_CLOSED = 141


def calibrant() -> None:
    _main(sys.argv[1:])


def calibrate() -> None:
    _main(["calibrate", *sys.argv[1:]])


def _main(arguments: Sequence[str]) -> None:
    # Our matrices are small, so more threads would only spin; and reading makes many objects but no cycles.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)
    sys.exit(run(arguments))


@recording_inputs()
def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its status."""
    with redirect_stdout(_for_text(sys.stdout)), redirect_stderr(_for_text(sys.stderr)), showing_notes():
        return _status_of(arguments)


def _status_of(arguments: Sequence[str]) -> int:
    try:
        try:
            build_app(arguments)(list(arguments), prog_name="calibrant")
        finally:
            sys.stdout.flush()
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output again on exit, which would print a second error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return BAD_INPUT
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"Error: {place}{error.strerror or error}", file=sys.stderr)
        return BAD_INPUT
    return 0


def build_app(arguments: Sequence[str]) -> typer.Typer:
    # Plain help, since importing Rich for it would double the time that `--help` takes.
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(_root)
    for name in [first for first in arguments[:1] if first in COMMANDS] or COMMANDS:
        module = importlib.import_module(f"calibrant.commands.{name}")
        if hasattr(module, "command"):
            _add(app, name, module.command)
            continue
        group = typer.Typer(help=module.HELP, no_args_is_help=True, rich_markup_mode=None)
        for function in module.SUBCOMMANDS:
            _add(group, function.__name__.rstrip("_").replace("_", "-"), function)
        app.add_typer(group, name=name)
    return app


def _add(app: typer.Typer, name: str, function: Callable[..., None]) -> None:
    app.command(name, cls=_Command)(with_sets_spelt_out(function))


class _Command(TyperCommand):
    """Refuses a second value for an option that takes one, where Typer would silently use the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        if problems := [
            f"{option.opts[0]} is given {times} times, but takes one value. Give it once."
            for option, times in Counter(given).items()
            if times > 1 and not (option.multiple or getattr(option, "is_flag", False))
        ]:
            raise InputError(problems)
        return super().parse_args(ctx, args)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"calibrant {version('calibrant')}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version."),
) -> None:
    """Validate and calibrate deterministic text instruments against human coders."""


def _for_text(stream: TextIO) -> TextIO:
    """Output has the same bytes in every locale, and none that a terminal obeys."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    return cast(TextIO, Inert(stream))
