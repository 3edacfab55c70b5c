"""What the study's subcommands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Option

import calibrant
from calibrant.commands.terminal import print_json, say, warn

if TYPE_CHECKING:
    from coders.study.status import Status

Outcome = TypeVar("Outcome", bound=Any)
StudyFolder = Annotated[Path, Argument(metavar="STUDY", help="The study's folder.", show_default=False)]
ShowNames = Annotated[bool, Option("--names", help='Show speakers\' names, and not "Speaker A".')]


def finish(
    result: Outcome, show: Callable[[Outcome], None], *, as_json: bool, study: Path | None = None
) -> None:
    """Print a result, and then the study's next step."""
    warn(result.warnings)
    if as_json:
        print_json(result)
        return
    show(result)
    if study is not None:
        show_advice(calibrant.study_status(study))


def show_advice(status: "Status") -> None:
    show_step("Next", status.next.why, status.next.command)
    for step in status.alternatives:
        show_step("Or", step.why, step.command)


def show_step(lead: str, why: str, command: str) -> None:
    say(f"\n{lead}: {why}")
    # Never wrapped, so that it can be pasted.
    print(f"  {command}")
