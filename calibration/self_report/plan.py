"""What the user declared beforehand: the pairs to test, baselines, and known reliabilities."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from calibration.self_report.measures import baselines_by_name
from calibration.self_report.result import Role, Settings
from coders.reference.names import squashed
from coders.reference.options import Pairs, pairs_of
from instrument.files.errors import InputError
from instrument.files.numbers import parse_number
from instrument.prose import listed


class Declared(NamedTuple):
    role: Role
    direction: Literal["positive", "negative"] | None


@dataclass(frozen=True)
class Request:
    """The options as given."""

    convergent: Pairs | None
    discriminant: Pairs | None
    baseline: Pairs | None
    reliability: Pairs | None


@dataclass(frozen=True)
class Plan:
    #: By indicator and measure.
    declared: Mapping[tuple[str, str], Declared]
    baselines: Mapping[str, str]
    indicator_reliability: Mapping[str, float]
    measure_reliability: Mapping[str, float]


def check_settings(settings: Settings) -> None:
    problems = [
        f"--{name.replace('_', '-')} {getattr(settings, name)} must be above 0 and below 1."
        for name in ("min_convergent", "max_discriminant")
        if not 0 < getattr(settings, name) < 1
    ]
    if not 0 < settings.min_answered <= 1:
        problems.append(
            f"--min-answered {settings.min_answered} must be a share of the items, above 0 and up to 1."
        )
    if settings.seed < 0:
        problems.append(f"--seed {settings.seed} must be 0 or more.")
    if problems:
        raise InputError(problems)


def plan_of(request: Request, indicators: Collection[str], measures: Collection[str]) -> Plan:
    problems: list[str] = []

    def named(written: str, names: Collection[str], what: str, option: str) -> str:
        found = (
            [written] if written in names else [name for name in names if squashed(name) == squashed(written)]
        )
        if len(found) != 1:
            problems.append(
                f'{option}: there is no {what} "{written}". Choose from {listed(sorted(names), 20)}.'
            )
        return found[0] if found else written

    declared: dict[tuple[str, str], Declared] = {}
    roles: Mapping[Role, Pairs | None] = {
        "convergent": request.convergent,
        "discriminant": request.discriminant,
    }
    for role, given in roles.items():
        for indicator, measure in pairs_of(given, f"--{role}", "INDICATOR=MEASURE"):
            direction: Literal["positive", "negative"] = (
                "negative" if measure.startswith(("-", "−")) else "positive"
            )
            found = Declared(role, direction if role == "convergent" else None)
            pair = (
                named(indicator, indicators, "indicator", f"--{role}"),
                named(measure.lstrip("-−+"), measures, "measure", f"--{role}"),
            )
            if declared.setdefault(pair, found) != found:
                problems.append(f"{pair[0]}={pair[1]} is declared in two ways. Keep one.")
    baselines = baselines_by_name(measures)
    for sides in pairs_of(request.baseline, "--baseline", "AFTER=BEFORE"):
        after, before = (named(side, measures, "measure", "--baseline") for side in sides)
        baselines[after] = before
        if after == before:
            problems.append(
                f"--baseline: {after} cannot be its own baseline. Name the earlier measure on the right."
            )
    known: dict[str, float] = {}
    for name, text in pairs_of(request.reliability, "--reliability", "NAME=0.85"):
        value = parse_number(text) or 0.0
        known[named(name, {*indicators, *measures}, "measure or indicator", "--reliability")] = value
        if not 0 < value <= 1:
            problems.append(f"--reliability {name}={text}: give a number above 0, up to 1.")
    if problems:
        raise InputError(problems)
    # A name that both have means the measure, so that one figure never corrects twice.
    of_measures = {name: value for name, value in known.items() if name in measures}
    return Plan(declared, baselines, {n: v for n, v in known.items() if n not in of_measures}, of_measures)
