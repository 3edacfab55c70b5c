"""`calibrant study plan`, which comes before there is a study."""

from dataclasses import astuple
from typing import Annotated

import calibrant
from calibrant.commands.options import SEAL, Given, Json, OptionSet
from calibrant.commands.terminal import Lines, finish, next_step
from calibrant.exhibit import Table, share
from calibrant.formatting import number
from instrument.files.errors import InputError
from instrument.prose import counted

PLAN = OptionSet(
    conversations=(int, "--conversations N", "With --hours: how many you have."),
    hours=(float, "--hours H", "All the coders' hours together."),
    minutes=(float, "--minutes M", "To read and rate one conversation. Default: 45."),
    turns_per_hour=(float, "--turns-per-hour N", "For one coder. Default: 150."),
    turns_each=(int, "--turns-each N", "Turns in a conversation. Default: 200."),
    width=(float, "--width W", "Without a budget: the 95% interval's full width. Default: 0.2."),
    agreement=(float, "--agreement QWK", "The agreement that you expect."),
    speakers=(int, "--speakers N", "Units in a conversation; 1 for texts.", 4),
    icc=(float, "--icc R", "How alike one conversation's speakers are.", 0.3),
    zeros=(float, "--zeros SHARE", "For a rare behaviour: units at 0."),
    seal=SEAL,
)


def plan(settings: Annotated[Given, PLAN], as_json: Json = False) -> None:
    """Say what a budget can show, or how many conversations a wanted interval needs."""
    if settings.keys() & {"conversations", "hours", "minutes", "turns_per_hour", "turns_each"}:
        if not {"conversations", "hours"} <= settings.keys() or settings.keys() & {"width", "seal"}:
            raise InputError("A budget takes both --conversations and --hours, and no --width or --seal.")
        budget = calibrant.plan_budget(**settings)
        return finish(budget, _budget_lines(budget), as_json=as_json)
    result = calibrant.plan_study(**settings)
    needed, given = result.needed, result.assumptions
    rows = ((*row[:-1], row[-1] or "") for row in sorted(map(astuple, [needed, *result.others])))
    told: list[str | Table] = [
        f"Code {counted(needed.conversations, 'conversation')} ({counted(needed.units, 'unit')}), of which "
        f"{needed.sealed_conversations:,} will be sealed. The rest give a QWK of about "
        f"{number(given['agreement'])} a 95% interval {number(needed.width)} wide "
        f"(±{number(needed.width / 2)}).",
        Table("Conversations | Units | Width | Sealed | Width on the sealed", rows),
    ]
    if given["zeros"] is None:
        told.append("\nThis assumes that all five levels occur. For a rare behaviour, add --zeros 0.85, say.")
    size = f"--conversations {needed.conversations}" + (
        "" if given["seal"] is None else f" --seal {given['seal']:g}"
    )
    told.append(next_step("Draw the sample.", f"calibrant study sample STUDY TRANSCRIPTS {size}"))
    return finish(result, told, as_json=as_json)


def _budget_lines(budget: "calibrant.Budget") -> Lines:
    from calibration.agreement.budget import STUDIES

    given = budget.assumptions
    yield f"Code {budget.advised}s. {budget.reason}"
    yield Table(
        "Code | Conversations | Units | Coders agree at | Interval's width | Met | At least provisionally "
        "| Inconclusive",
        ((f"{one.unit}s", *astuple(one)[1:5], *map(share, astuple(one)[5:])) for one in budget.outlooks),
        "What one indicator can show, if the tool is as good as a coder:",
    )
    yield (
        f"\nEach row is from {STUDIES} simulated studies. Two coders code each unit, at "
        f"{given['minutes']:g} minutes a conversation or {given['turns_per_hour']:g} turns an hour. "
        "Turns are coded yes or no, on which coders usually agree less than on speakers: a pilot will tell. "
        "A weaker tool will not pass, however much is coded."
    )
    yield next_step("Draw the sample.", budget.command)
