"""What may be reported and what to do next, as the terminal and the reports show it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Protocol

from calibrant.formatting import label
from calibrant.reports.sharing import shareable_warnings

#: So many of each indicator's steps come first. The report has the rest further on.
LEADING = 2


class Advised(Protocol):
    @property
    def may_report(self) -> str | None: ...

    @property
    def next_steps(self) -> tuple[str, ...]: ...


def steps(
    indicators: Mapping[str, Advised], part: slice = slice(LEADING), *, shareable: bool = False
) -> list[tuple[str, str]]:
    """Each step after the indicators that it is for. One that several share is given once."""
    shared = defaultdict(list)
    for name, indicator in indicators.items():
        own = indicator.next_steps[part]
        for step in shareable_warnings(own) if shareable else own:
            shared[step].append(name)
    return [
        (label(", ".join(names)) + ": " if len(names) < len(indicators) else "", step)
        for step, names in shared.items()
    ]


def later_steps(indicators: Mapping[str, Advised], *, shareable: bool) -> list[tuple[str, str]]:
    return steps(indicators, slice(LEADING, None), shareable=shareable)


def lines(indicators: Mapping[str, Advised]) -> Iterator[str]:
    if sentences := [f"- {each.may_report}" for each in indicators.values() if each.may_report]:
        yield from ("\nWhat you may report:", *sentences, "\nWhat to do next:")
        yield from (f"- {names}{step}" for names, step in steps(indicators))
