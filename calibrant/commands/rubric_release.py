"""`calibrant rubric publish` and `verify`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import calibrant
from calibrant.commands import options, terminal
from calibrant.commands import reference_options as codes
from instrument.files.errors import InputError


def publish(
    source: Annotated[
        Path, Argument(metavar="SOURCE", help="A folder that calibrate wrote, or a rubric file.")
    ],
    author: Annotated[
        list[str] | None,
        Option("--author", metavar="NAME", help='"Family, Given", or an organisation. Repeatable.'),
    ] = None,
    title: Annotated[str | None, Option("--title", metavar="TEXT", help="For the citation.")] = None,
    licence: Annotated[
        str | None, Option("--licence", "--license", metavar="SPDX", help="Such as CC-BY-4.0.")
    ] = None,
    state: Annotated[
        list[str] | None,
        Option(
            "--state",
            metavar="TOPIC=TEXT",
            help="For the validation card: subjects, raters, background, sample_size, sampling, process, "
            "independence or relevance. Repeatable.",
        ),
    ] = None,
    attach: Annotated[
        list[Path] | None, Option("--attach", metavar="DIR", help="A folder that validate wrote. Repeatable.")
    ] = None,
    registry: options.Registry = None,
    as_json: options.Json = False,
) -> None:
    """Write a release that others can cite and reproduce."""
    if malformed := [item for item in state or () if "=" not in item]:
        raise InputError(
            f'--state {item}: write it as TOPIC=TEXT, such as raters="Two fellows".' for item in malformed
        )
    release = calibrant.publish_rubric(
        source,
        authors=author or (),
        title=title,
        licence=licence,
        statements=dict(item.split("=", 1) for item in state or ()),
        attach=attach or (),
        registry=registry,
    )
    terminal.warn(release.warnings)
    if as_json:
        terminal.print_json(release)
    else:
        terminal.say(f"{release.rubric} is published in {release.folder}: {', '.join(release.files)}.")
        terminal.say(f"Read {release.folder / 'README.md'}, its validation card, before you share it.")


def verify(
    release: Annotated[str, Argument(metavar="RELEASE", help="A release's folder, or name@version.")],
    reference: Annotated[
        list[Path] | None, Option("--reference", metavar="PATH", help="The codes, to reproduce the fit.")
    ] = None,
    transcripts: codes.Transcripts = None,
    groups: options.Groups = None,
    missing: codes.Missing = None,
    column: codes.Column = None,
    label: codes.Labels = None,
    repeats: codes.Repeats = None,
    loops: codes.Loops = None,
    coded_by: codes.CodedBy = None,
    registry: options.Registry = None,
    as_json: options.Json = False,
) -> None:
    """Check a release's digests and, given the data, reproduce its fit."""
    with terminal.progress() as progress:
        found = calibrant.verify_release(
            release,
            reference=reference or None,
            registry=registry,
            progress=progress,
            transcripts=transcripts,
            groups=groups,
            missing=missing,
            column=column,
            label=label,
            repeats=repeats,
            loops=loops,
            coded_by=coded_by,
        )
    terminal.warn(found.warnings)
    if as_json:
        terminal.print_json(found)
        return
    terminal.say(f"{found.rubric}: all {len(found.files)} files match their digests.")
    terminal.say(
        "The fit and its figures were reproduced."
        if found.reproduced
        else "Give --reference to reproduce the fit."
    )
