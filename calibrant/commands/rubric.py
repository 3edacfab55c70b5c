"""`calibrant rubric ...`."""

from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

import calibrant
from calibrant.commands import options, rubric_release, terminal
from calibrant.commands.rubric_display import print_description, print_diff
from instrument.files.names import quoted
from instrument.prose import counted

app = Typer(help="Inspect, edit, compare and publish rubrics.", no_args_is_help=True, rich_markup_mode=None)

_ANY_RUBRIC = "dialogue, stress, name@version, or a rubric file."


@app.command("list")
def list_(registry: options.Registry = None, as_json: options.Json = False) -> None:
    """List the built-in and the published rubrics."""
    listed = calibrant.list_rubrics(registry=registry)
    terminal.warn(listed.warnings)
    if as_json:
        terminal.print_json(listed)
        return
    terminal.print_table(
        ["Rubric", "Indicators", "Markers", "Parent", "Where"],
        (
            [r.signature, len(r.indicators), r.markers, r.parent, r.location or "built in"]
            for r in listed.rubrics
        ),
    )


@app.command()
def show(
    rubric: Annotated[str, Argument(metavar="[RUBRIC]", help=_ANY_RUBRIC)] = "dialogue",
    indicator: Annotated[
        str | None, Option("--indicator", metavar="NAME", help="Show only this one.")
    ] = None,
    all_phrases: Annotated[bool, Option("--all", help="Show every phrase and word list.")] = False,
    as_json: options.Json = False,
) -> None:
    """Explain a rubric's indicators: definition, anchors, markers and limits."""
    if indicator is None and not Path(rubric).exists() and _names_an_indicator(rubric):
        rubric, indicator = "dialogue", rubric
    described = calibrant.describe_rubric(rubric, indicator=indicator)
    if as_json:
        terminal.print_json(described)
    else:
        print_description(described, all_phrases=all_phrases)


@app.command()
def new(
    name: Annotated[str, Argument(metavar="NAME", help="Lower-case letters, digits and hyphens.")],
    base: Annotated[str, Option("--from", metavar="RUBRIC", help="The rubric to copy.")] = "dialogue",
    indicator: Annotated[
        list[str] | None,
        Option(
            "--indicator",
            metavar="NAME",
            help="An indicator of your own, instead of the copied ones. Repeatable.",
        ),
    ] = None,
    out: Annotated[Path | None, Option("--out", metavar="FILE", help="[default: NAME.toml]")] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Start a rubric of your own."""
    made = calibrant.new_rubric(name, base=base, indicators=indicator or (), out=out, force=force)
    if as_json:
        terminal.print_json(made)
    else:
        terminal.say(f"Wrote the draft {made.location}. Edit it, then:")
        terminal.say(f"  calibrant rubric check {quoted(made.location)}")


@app.command()
def check(
    rubric: Annotated[str, Argument(metavar="RUBRIC", help=_ANY_RUBRIC)], as_json: options.Json = False
) -> None:
    """Check a rubric's format, version and minimal pairs."""
    checked = calibrant.check_rubric(rubric)
    terminal.warn(checked.warnings)
    if as_json:
        terminal.print_json(checked)
    else:
        terminal.say(
            f"{checked.rubric} is sound: {counted(checked.markers, 'marker')}, "
            f"{counted(checked.phrases, 'phrase')}, {counted(checked.pairs_in_order, 'minimal pair')} in "
            "order."
        )


@app.command()
def bump(
    path: Annotated[Path, Argument(metavar="FILE", help="The rubric file that you edited.")],
    part: Annotated[
        Literal["major", "minor", "patch"], Option("--part", help="Which number rises.")
    ] = "minor",
    name: Annotated[str | None, Option("--name", metavar="NAME", help="Also give it this name.")] = None,
    out: Annotated[Path | None, Option("--out", metavar="FILE", help="Write here, not in place.")] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Give an edited rubric its next version."""
    made = calibrant.bump_rubric(path, part=part, name=name, out=out, force=force)
    if as_json:
        terminal.print_json(made)
    else:
        terminal.say(f"{made.location} is now {made.signature}.")


@app.command()
def diff(
    old: Annotated[str, Argument(metavar="OLD", help=_ANY_RUBRIC)],
    new: Annotated[str, Argument(metavar="NEW", help="Likewise.")],
    texts: Annotated[
        list[Path] | None, Argument(metavar="[TEXTS]...", help="Show who in these changes level.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Name what changed between two rubrics, and who changes level."""
    found = calibrant.diff_rubrics(old, new, texts=texts or None)
    terminal.warn(found.warnings)
    if as_json:
        terminal.print_json(found)
    else:
        print_diff(found)


def _names_an_indicator(word: str) -> bool:
    """One of the default rubric's, even if misspelt, so that the error lists them."""
    return "@" not in word and bool(get_close_matches(word, calibrant.load_rubric().indicators, cutoff=0.85))


app.command()(rubric_release.publish)
app.command()(rubric_release.verify)
