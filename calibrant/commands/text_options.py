"""Options of the commands that read transcripts."""

from typing import Annotated

from typer import Option

from instrument.files.errors import InputError

Alias = Annotated[
    list[str] | None,
    Option(
        "--alias", metavar="OLD=NEW", help="Rename a speaker, or join two names of one person. Repeatable."
    ),
]
LeaveOut = Annotated[
    list[str] | None,
    Option(
        "--leave-out", metavar="NAME", help="Give no score to a speaker, such as the facilitator. Repeatable."
    ),
]
Pseudonyms = Annotated[
    bool, Option("--pseudonyms", help="Call speakers P1, P2, ... Names inside the speech are not changed.")
]
TranscriptFormat = Annotated[
    str | None,
    Option(
        "--transcript-format", metavar="FORMAT", help="Read files in this format instead of detecting it."
    ),
]
SkipBad = Annotated[bool, Option("--skip-bad", help="Leave out files that cannot be read, and list them.")]


def parse_aliases(given: list[str] | None) -> dict[str, str]:
    aliases: dict[str, str] = {}
    problems = []
    for alias in given or ():
        old, _, new = (part.strip() for part in alias.rpartition("="))
        if not old or not new:
            problems.append(f'--alias "{alias}" needs two names. Write it as --alias "OLD=NEW".')
        elif aliases.setdefault(old, new) != new:
            problems.append(f'--alias makes "{old}" both "{aliases[old]}" and "{new}". Give one.')
    if problems:
        raise InputError(problems)
    return aliases
