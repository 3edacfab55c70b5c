"""`calibrant session`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import calibrant
from calibrant.commands.options import Force, Json, Reading, Rubric, argument, option
from calibrant.commands.terminal import Lines, finish

if TYPE_CHECKING:
    from instrument.portrait import Session


def command(
    file: Annotated[Path, argument("FILE", "A transcript.")],
    other: Annotated[Path | None, argument("[FILE]", "Another, to set beside it.")] = None,
    *,
    rubric: Rubric = "dialogue",
    reading: Reading,
    out: Annotated[Path | None, option("--out PAGE", "Write the page to this .html file.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Describe a conversation for its facilitator, or two side by side."""
    if other:
        session = calibrant.compare_conversations(file, other, rubric=rubric, **reading)
    else:
        session = calibrant.describe_conversation(file, rubric=rubric, **reading)
    if out:
        calibrant.report(session).save(out, force=force)
    finish(session, _lines(session, out), as_json=as_json)


def _lines(session: "Session", out: Path | None) -> Lines:
    from calibrant.reports import session as exhibits

    for one in session.conversations:
        yield from (f"{one.name}: {exhibits.summary(one)}", exhibits.talk(one), exhibits.thirds(one), "")
    yield session.validation
    yield f"Page: {out}" if out else "For the timeline and each person's moments, add --out page.html."
