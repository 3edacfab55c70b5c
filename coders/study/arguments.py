"""Taking and checking the arguments of a study's steps, so that every problem is told at once."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from instrument.files.errors import InputError

Folder = str | os.PathLike[str]
Names = str | Sequence[str]
Given = TypeVar("Given")
Made = TypeVar("Made")


def as_names(given: Names) -> tuple[str, ...]:
    """One name, several, or several with commas between them."""
    parts = (part for text in ([given] if isinstance(given, str) else given) for part in text.split(","))
    return tuple(part.strip() for part in parts if part.strip())


def other_names(options: Mapping[str, Any]) -> dict[str, str]:
    """Each name that the reading options alias or leave out, with the speaker that it stands for."""
    leave_out, aliases = options.get("leave_out") or (), options.get("aliases") or {}
    left_out = {name: name for name in ([leave_out] if isinstance(leave_out, str) else leave_out)}
    return dict(sorted((left_out | {old: new.strip() for old, new in aliases.items()}).items()))


def out_of_range(low: float, high: float = math.inf, **options: float | None) -> Iterator[str]:
    for name, value in options.items():
        if value is not None and not low <= value <= high:
            wanted = f"a number from {low:g} to {high:g}" if high < math.inf else f"{low:g} or more"
            hint = ", not a percentage" if high <= 1 < value else ""
            yield f"--{name.replace('_', '-')} is {value:g}. Give {wanted}{hint}."


def wrong_count(noun: str, **counts: int | None) -> Iterator[str]:
    for name, count in counts.items():
        if count is not None and name != f"{noun}s":
            yield f"This is a study of {noun}s. Give --{noun}s in place of --{name}."


def refuse(*problems: Iterable[str]) -> None:
    if all_of_them := dict.fromkeys(problem for some in problems for problem in some):
        raise InputError(all_of_them)


def each(make: Callable[[Given], Made], things: Iterable[Given]) -> list[Made]:
    """Like `map`, but bad input is refused only once all has been tried."""
    made, problems = [], []
    for thing in things:
        try:
            made.append(make(thing))
        except InputError as error:
            problems.append(error.problems)
    refuse(*problems)
    return made
