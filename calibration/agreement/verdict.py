"""Pass marks, and the verdicts that intervals allow."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from numbers import Real
from typing import Literal, NamedTuple

from instrument.files.errors import InputError
from instrument.results import UNEXPORTED
from reliability.bounds import CORRELATION, UNBOUNDED, Bounds
from reliability.estimate import Estimate
from reliability.resampling import ninety_per_cent

Outcome = Literal["met", "provisionally met", "not met", "inconclusive"]
Verdict = Literal["met", "provisionally met", "not met", "inconclusive", "coders too unreliable to judge"]
#: How far below its mark a coefficient is clearly poor.
MARGIN = 0.1
PROVISIONAL = (
    "Every estimate meets its pass mark, and the 90% intervals rule out a clearly poor tool. They do not "
    "rule out one that falls a little short: a tool that lies just on a mark gets this verdict about half "
    "the time."
)


@dataclass(frozen=True, kw_only=True)
class PassMarks:
    """What counts as good enough. Set these before looking at any result.

    Attributes:
        min_alpha: The least headline alpha at which the coders are a usable reference.
        min_qwk: The least quadratic weighted kappa of the tool with one coder. For yes/no codes, that is
            kappa.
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


class Mark(NamedTuple):
    """The values that pass. One that misses them by more than `margin` is clearly poor."""

    lowest: float
    highest: float = math.inf
    margin: float = MARGIN
    bounds: Bounds = CORRELATION

    def outcome(self, value: Estimate, groups: int) -> Outcome:
        """Provisional where the estimate passes, and its 90% interval holds nothing clearly poor."""
        outcome = outcome_of(value, self.lowest, self.highest)
        if outcome == "inconclusive" and value.ci and self.lead(value) >= 0:
            low, high = ninety_per_cent(value, groups, self.bounds)
            if self.lowest - self.margin <= low and high <= self.highest + self.margin:
                return "provisionally met"
        return outcome

    def lead(self, value: Estimate) -> float:
        """How far the estimate is from failing. Below 0, it fails."""
        if value.estimate is None:
            return -math.inf
        return min(value.estimate - self.lowest, self.highest - value.estimate)

    def __str__(self) -> str:
        return f"within ±{self.highest:g}" if self.highest < math.inf else f"at least {self.lowest:zg}"


@dataclass(frozen=True)
class Criterion:
    """One pass mark. It is met when the whole interval satisfies it, and not met when none of it does."""

    name: str
    description: str
    mark: str
    value: Estimate
    outcome: Outcome
    limits: Mark = field(metadata=UNEXPORTED)


def outcome_of(value: Estimate, lowest: float, highest: float = math.inf) -> Outcome:
    if value.ci is None:
        return "inconclusive"
    low, high = value.ci
    if lowest <= low and high <= highest:
        return "met"
    return "not met" if high < lowest or low > highest else "inconclusive"


def criteria_of(
    alpha: Estimate, coders: Outcome, tool: Mapping[str, Estimate], marks: PassMarks, *, groups: int
) -> tuple[Criterion, ...]:
    """The coders' own mark comes first, with the outcome that they were given."""
    key, measure = ("kappa", "kappa") if "kappa" in tool else ("qwk", "QWK")
    reach, own = marks.max_smd, Mark(marks.min_alpha)
    of_tool = {
        key: (f"the tool's {measure} with one coder", Mark(marks.min_qwk)),
        "degradation": (
            f"the tool's {measure} less a second coder's",
            Mark(-marks.max_degradation, bounds=UNBOUNDED),
        ),
        "smd": ("the tool's standardised mean difference", Mark(-reach, reach, reach, UNBOUNDED)),
    }
    return (
        Criterion("alpha", "the coders' alpha", str(own), alpha, coders, own),
        *(
            Criterion(name, description, str(mark), tool[name], mark.outcome(tool[name], groups), mark)
            for name, (description, mark) in of_tool.items()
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
        noisy = " The coders are not known to be reliable either, and noise in their codes lowers agreement."
        return "not met", _sentence(failed) + (noisy if coders.outcome == "inconclusive" else "")
    if unsettled := [criterion for criterion in criteria if criterion.outcome == "inconclusive"]:
        return "inconclusive", " ".join([*_unsettled(unsettled), *doubts])
    firm = all(criterion.outcome == "met" for criterion in criteria)
    if doubts:
        return "inconclusive", " ".join(
            [f"Every {'interval' if firm else 'estimate'} meets its pass mark.", *doubts]
        )
    return ("met", "Every interval meets its pass mark.") if firm else ("provisionally met", PROVISIONAL)


def _unsettled(criteria: Sequence[Criterion]) -> Iterator[str]:
    if spanning := [criterion for criterion in criteria if criterion.value.ci]:
        yield _sentence(spanning)
    for reason in dict.fromkeys(c.value.reason for c in criteria if not c.value.ci):
        names = " or ".join(c.description for c in criteria if not c.value.ci and c.value.reason == reason)
        yield f"Nothing can be said of {names} ({reason})."


def _sentence(criteria: Sequence[Criterion]) -> str:
    text = "; ".join(
        f"{criterion.description} is {criterion.value}, and must be {criterion.mark}"
        for criterion in criteria
    )
    return f"{text[0].upper()}{text[1:]}."
