"""Pass marks, and verdicts drawn from intervals and never from point estimates."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Literal

from instrument.files.errors import InputError
from reliability.estimate import Estimate

Outcome = Literal["met", "not met", "inconclusive"]
Verdict = Literal["met", "not met", "inconclusive", "coders too unreliable to judge"]


@dataclass(frozen=True, kw_only=True)
class PassMarks:
    """What counts as good enough. Set these before looking at any result.

    Attributes:
        min_alpha: The least headline alpha at which the coders are a usable reference.
        min_qwk: The least quadratic weighted kappa of the tool with one coder.
        max_degradation: How far the tool's QWK may fall below that between two coders.
        max_smd: The largest standardised mean difference between tool and coders, either way.
        max_subgroup_gap: The largest standardised gap for a subgroup, either way.
        epsilon: In the alt-test, the lead that a coder is allowed: 0.2 for experts, 0.15 for
            trained coders and 0.1 for a crowd.
    """

    min_alpha: float = 0.667
    min_qwk: float = 0.70
    max_degradation: float = 0.10
    max_smd: float = 0.15
    max_subgroup_gap: float = 0.10
    epsilon: float = 0.15

    def __post_init__(self) -> None:
        problems = [
            f"The pass mark {name} (--{name.replace('_', '-')}) is {value!r}. Give a number from 0 to 1."
            for name, value in asdict(self).items()
            if not (isinstance(value, Real) and 0 <= float(value) <= 1)
        ]
        if problems:
            raise InputError(problems)


DEFAULT_MARKS = PassMarks()


@dataclass(frozen=True)
class Criterion:
    """One pass mark. It is met when the whole interval satisfies it, and not met when none of it does."""

    name: str
    description: str
    mark: str
    value: Estimate
    outcome: Outcome


def outcome_of(value: Estimate, lowest: float, highest: float = math.inf) -> Outcome:
    if value.ci is None:
        return "inconclusive"
    low, high = value.ci
    if lowest <= low and high <= highest:
        return "met"
    return "not met" if high < lowest or low > highest else "inconclusive"


def criteria_of(alpha: Estimate, tool: Mapping[str, Estimate], marks: PassMarks) -> tuple[Criterion, ...]:
    """The coders' own mark comes first."""

    def at_least(name: str, description: str, value: Estimate, mark: float) -> Criterion:
        return Criterion(name, description, f"at least {mark:zg}", value, outcome_of(value, mark))

    smd, reach = tool["smd"], marks.max_smd
    return (
        at_least("alpha", "the coders' alpha", alpha, marks.min_alpha),
        at_least("qwk", "the tool's QWK with one coder", tool["qwk"], marks.min_qwk),
        at_least(
            "degradation", "the tool's QWK less a second coder's", tool["degradation"], -marks.max_degradation
        ),
        Criterion(
            "smd",
            "the tool's standardised mean difference",
            f"within ±{reach:g}",
            smd,
            outcome_of(smd, -reach, reach),
        ),
    )


def verdict_of(criteria: Sequence[Criterion], *, doubts: Sequence[str]) -> tuple[Verdict, str]:
    """The verdict and its grounds. `doubts` say why even good figures would not validate the tool."""
    coders, *tool = criteria
    if coders.outcome == "not met":
        return (
            "coders too unreliable to judge",
            f"{_sentence([coders])} Codes this noisy can neither pass nor fail the tool.",
        )
    if failed := [criterion for criterion in tool if criterion.outcome == "not met"]:
        noisy = " The coders are not known to be reliable either, and noise in their codes lowers QWK."
        return "not met", _sentence(failed) + (noisy if coders.outcome == "inconclusive" else "")
    if unsettled := [criterion for criterion in criteria if criterion.outcome == "inconclusive"]:
        return "inconclusive", " ".join([*_unsettled(unsettled), *doubts])
    if doubts:
        return "inconclusive", " ".join(["Every interval meets its pass mark.", *doubts])
    return "met", "Every interval meets its pass mark."


def _unsettled(criteria: Sequence[Criterion]) -> Iterator[str]:
    if spanning := [criterion for criterion in criteria if criterion.value.ci]:
        yield f"{_sentence(spanning)} Coding more groups would narrow the intervals."
    for reason in dict.fromkeys(c.value.reason for c in criteria if not c.value.ci):
        names = " or ".join(c.description for c in criteria if not c.value.ci and c.value.reason == reason)
        yield f"Nothing can be said of {names} ({reason})."


def _sentence(criteria: Sequence[Criterion]) -> str:
    text = "; ".join(
        f"{criterion.description} is {criterion.value}, and must be {criterion.mark}"
        for criterion in criteria
    )
    return f"{text[0].upper()}{text[1:]}."
