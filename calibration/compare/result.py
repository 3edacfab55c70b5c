"""What a comparison of scorers finds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from calibration.agreement.subgroups import Breakdown
from calibration.agreement.verdict import PassMarks, Verdict
from instrument.results import UNEXPORTED, Frame, Result, frame
from reliability.alt_test import AltTest
from reliability.estimate import Estimate

WORD_COUNT, BAG_OF_WORDS = "word count", "bag of words"


@dataclass(frozen=True)
class Figures:
    """`qwk` is of out-of-fold levels with single coders, and is kappa for yes/no codes, which have an `auc`.

    `spearman` is of scores with mean codes. `degradation` is the QWK less a second coder's on the same units.
    `repeat_alpha` is the agreement between the `repeats` whose mean was judged.
    """

    qwk: Estimate
    spearman: Estimate
    auc: Estimate | None
    degradation: Estimate
    alt_test: AltTest
    verdict: Verdict
    subgroups: tuple[Breakdown, ...]
    repeats: int = 1
    repeat_alpha: Estimate | None = None


@dataclass(frozen=True)
class Apart:
    """A unit that two scorers rank far apart. `a` and `b` are its percentiles by each."""

    unit_id: str
    a: float
    b: float
    code: float
    text: str = field(metadata=UNEXPORTED)


@dataclass(frozen=True)
class Pair:
    """Differences are `a` less `b`. `p` is that of Spearman's, after Holm's correction over the pairs."""

    a: str
    b: str
    qwk_difference: Estimate
    spearman_difference: Estimate
    p: float | None
    #: The one that ranks the units better, if the data can tell.
    better: str | None
    furthest_apart: tuple[Apart, ...]


@dataclass(frozen=True)
class Compared:
    """One indicator. `lacking` counts the coded units that each scorer has no score for."""

    units: int
    groups: int
    measure: str
    lacking: Mapping[str, int]
    alpha: Estimate
    coder_qwk: Estimate
    scorers: Mapping[str, Figures]
    baselines: Mapping[str, Figures]
    pairs: tuple[Pair, ...]
    against_baselines: tuple[Pair, ...]
    conclusion: str


@dataclass(frozen=True, eq=False, repr=False)
class ScorerComparison(Result):
    """`sources` says what each scorer is, and `reference` describes the codes."""

    sources: Mapping[str, str]
    indicators: Mapping[str, Compared]
    reference: Mapping[str, Any]
    pass_marks: PassMarks
    seed: int
    warnings: tuple[str, ...]
    format: int = 1

    def to_frame(self) -> Frame:
        rows = (
            (indicator, scorer, statistic, figure.estimate, *(figure.ci or (None, None)))
            for indicator, own in self.indicators.items()
            for scorer, figures in {**own.scorers, **own.baselines}.items()
            for statistic in ("qwk", "spearman", "auc", "degradation", "repeat_alpha")
            if (figure := getattr(figures, statistic)) is not None
        )
        return frame(rows, ("indicator", "scorer", "statistic", "estimate", "low", "high"))

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {own.conclusion}" for name, own in self.indicators.items())
