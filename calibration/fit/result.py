"""The result of a calibration."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from calibration.agreement.tool import ToolAgreement
from calibration.agreement.verdict import PassMarks
from calibration.fit import proposals
from calibration.fit.evaluation import IndicatorFit
from calibration.fit.overlap import Overlap
from calibration.fit.settings import Settings
from coders.reference.model import ReferenceSet
from coders.study.seal import SealedUse
from instrument.results import UNEXPORTED, Frame, Result, frame, plain
from instrument.rubric.model import Rubric
from instrument.rubric.verdicts import PASSED

FORMAT = 1
#: Raise it when a method changes a figure, so that `verify` knows a stored fit from an altered one.
METHODS = 2
UNIT_COLUMNS = (
    *("unit_id", "group_id", "indicator", "ratings", "mean_level", "weight", "fold"),
    *("raw_before", "level_before", "raw_after", "level_after"),
)


class Evaluated(NamedTuple):
    """What the figures rest on, which leaves out sealed units and those without a score."""

    ratings: int
    units: int
    groups: int
    coders: int | None


@dataclass(frozen=True)
class Sealed:
    """`test` is empty unless this run asked for it. `uses` lists every logged look, this one included."""

    units: int
    groups: int
    test: Mapping[str, ToolAgreement]
    uses: tuple[SealedUse, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Result):
    """`rubric` is what was adopted: the `parent` itself if every indicator was kept.

    `candidate` holds every fit, whatever the decision. `scores` is the digest of an outside scorer's
    numbers, if those were evaluated. `overlap` says where the parent had been fitted on these texts.
    """

    rubric: Rubric = field(metadata=UNEXPORTED)
    candidate: Rubric = field(metadata=UNEXPORTED)
    parent: Rubric = field(metadata=UNEXPORTED)
    settings: Settings
    pass_marks: PassMarks
    scores: str | None
    reference: ReferenceSet
    indicators: Mapping[str, IndicatorFit]
    not_coded: tuple[str, ...]
    sealed: Sealed | None
    overlap: Mapping[str, Overlap] = field(metadata=UNEXPORTED)
    #: Warnings about the fit. They never quote a text or name a coder or a unit.
    cautions: tuple[str, ...] = field(metadata=UNEXPORTED)
    #: Warnings about the files, which may.
    file_warnings: tuple[str, ...] = field(metadata=UNEXPORTED)

    @property
    def warnings(self) -> tuple[str, ...]:
        return (*self.file_warnings, *self.cautions)

    @property
    def evaluated(self) -> Evaluated:
        coded = [indicator.fit.coded for indicator in self.indicators.values()]
        units = np.unique(np.concatenate([each.rows for each in coded]))
        return Evaluated(
            ratings=sum(indicator.ratings for indicator in self.indicators.values()),
            units=len(units),
            groups=len(np.unique(self.reference.unit_group[units])),
            coders=None
            if self.reference.anonymous
            else len(np.unique(np.concatenate([each.codes.coders for each in coded]))),
        )

    @property
    def tools(self) -> dict[str, ToolAgreement]:
        """Each indicator's agreement, as adopted."""
        return {name: indicator.adopted for name, indicator in self.indicators.items()}

    @property
    def is_fit_to_release(self) -> bool:
        """Whether there is a new rubric, and all that changed in it passed."""
        refit = [each.verdict for each in self.indicators.values() if each.decision == "refit"]
        return not self.scores and bool(refit) and set(refit) <= set(PASSED)

    @property
    def caveats(self) -> tuple[str, ...]:
        """The adopted rubric's own, which say nothing of an outside scorer."""
        return () if self.scores else self.rubric.caveats

    def to_dict(self) -> dict[str, Any]:
        """As `fit.json` holds it."""
        return {
            "format": FORMAT,
            "methods": METHODS,
            "rubric": _identity(self.rubric),
            "candidate": _identity(self.candidate),
            "started_from": self.parent.signature,
            **super().to_dict(),
            "overlap": plain({name: shared._asdict() for name, shared in self.overlap.items()}),
            "caveats": list(self.caveats),
            "warnings": list(self.warnings),
        }

    def to_frame(self) -> Frame:
        """A row per indicator."""
        return frame([_summary(name, indicator) for name, indicator in self.indicators.items()])

    def held_out_scores(self) -> Frame:
        """A row per coded unit and indicator. `after` comes from the fit that left out the unit's fold."""
        return frame(self.unit_rows(), UNIT_COLUMNS)

    def speakers(self) -> Frame:
        """For codes of turns: each speaker's count and rate, by the coders and by the tool as adopted."""
        tables = {n: own.table for n, fit in self.indicators.items() if (own := fit.adopted.speakers)}
        return (
            pd.concat(tables, names=["indicator"]).reset_index(0).reset_index(drop=True)
            if tables
            else frame(())
        )

    def proposals(self) -> Frame:
        """The phrases to add and the markers to retire. Edit `accept`, and pass it back as `accept=`."""
        return frame(self.proposal_rows(), proposals.COLUMNS)

    def proposal_rows(self) -> Iterator[tuple[Any, ...]]:
        for indicator in self.indicators.values() if self.settings.fit == "phrases" else ():
            yield from proposals.proposal_rows(indicator.fit)

    def unit_rows(self) -> Iterator[tuple[Any, ...]]:
        for name, indicator in self.indicators.items():
            fit, codes, blank = indicator.fit, indicator.fit.coded.levels, [None] * indicator.units
            before = fit.parent.raw.tolist(), fit.parent.level.tolist() if fit.parent.cuts else blank
            after = (
                (fit.held_out.raw.tolist(), fit.held_out.level.tolist()) if fit.by_fold else (blank, blank)
            )
            about = (codes.counts.astype(int), codes.means.round(9), codes.weights, fit.fold + 1)
            for row, *values in zip(
                fit.coded.rows, *(c.tolist() for c in about), *before, *after, strict=True
            ):
                yield (*self.reference.units[row][:2], name, *values)

    def __repr__(self) -> str:
        decisions = ", ".join(f"{name} {indicator.decision}" for name, indicator in self.indicators.items())
        return f"<Calibration of {self.parent.signature}: {decisions}>"


def _identity(rubric: Rubric) -> dict[str, str | None]:
    return {key: getattr(rubric, key) for key in ("name", "version", "parent", "signature")}


def _summary(name: str, indicator: IndicatorFit) -> dict[str, Any]:
    return {
        "indicator": name,
        **{key: getattr(indicator, key) for key in ("units", "groups", "coders", "decision", "verdict")},
        "alpha": indicator.between.alpha.estimate,
        "qwk_before": indicator.held_out.before["qwk"].estimate,
        "qwk_after": indicator.held_out.after["qwk"].estimate,
        **indicator.held_out.gain["qwk"].columns("gain"),
        "spearman_before": indicator.held_out.before["spearman"].estimate,
        "spearman_after": indicator.held_out.after["spearman"].estimate,
    }
