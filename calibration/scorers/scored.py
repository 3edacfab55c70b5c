"""What every scorer gives, and so all that judging and fitting need to know of it."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

from scipy import sparse

from calibration.agreement.coded import CodedIndicator
from instrument.rubric.model import Indicator, Rubric
from instrument.scores import levels_of
from reliability.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Scored:
    """One indicator's scores. The arrays have an entry for each coded unit."""

    raw: Floats
    level: Integers
    words: Integers
    #: Empty where no one set of cuts gave the levels.
    cuts: tuple[float, ...] = ()
    #: Whether the scorer was fitted on some of these texts.
    seen: bool = False
    #: For a rubric: itself, and how often each marker, and then any fitted run, counted in each unit.
    rubric: Rubric | None = None
    hits: sparse.csc_array | None = None

    def cut_at(self, cuts: tuple[float, ...]) -> Self:
        return replace(self, level=levels_of(self.raw, cuts), cuts=cuts)


class Scorer(Protocol):
    def scored(self, coded: CodedIndicator) -> Scored: ...


def cuts_against(indicator: Indicator, coded: CodedIndicator) -> tuple[float, ...]:
    """Those for this kind of unit. Against yes/no codes only the first counts: yes is level 1 or more."""
    return indicator.cuts_for(coded.units)[: coded.scale.levels - 1]
