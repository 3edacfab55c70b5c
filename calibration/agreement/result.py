"""What a study of reliability finds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from calibration.agreement.between import CoderAgreement
from calibration.agreement.coders import CoderPair, CoderProfile
from calibration.agreement.confusions import ConfusedCodes, DisputedUnit
from calibration.agreement.subgroups import Breakdown
from calibration.agreement.tool import ToolAgreement
from calibration.agreement.verdict import PassMarks
from coders.reference.model import ReferenceSet
from instrument.results import Result
from reliability.resampling import Interval

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class IndicatorReliability(CoderAgreement):
    """The coders' agreement, and what lies behind it. `tool` is None when the tool was not judged."""

    per_coder: tuple[CoderProfile, ...]
    coder_pairs: tuple[CoderPair, ...]
    confused_codes: tuple[ConfusedCodes, ...]
    disputed_units: tuple[DisputedUnit, ...]
    tool: ToolAgreement | None
    by: tuple[Breakdown, ...]

    @property
    def flagged(self) -> tuple[CoderProfile, ...]:
        """The coders who need retraining, those who cost alpha most first."""
        flagged = (profile for profile in self.per_coder if profile.flags)
        return tuple(sorted(flagged, key=lambda profile: -(profile.alpha_without or 0.0)))


@dataclass(frozen=True, repr=False)
class Reliability(Result):
    """`rubric` is the signature of the rubric that gave the levels, and was judged if there was text."""

    rubric: str
    reference: ReferenceSet
    pass_marks: PassMarks
    interval: Interval
    indicators: Mapping[str, IndicatorReliability]
    notes: tuple[str, ...]
    caveats: tuple[str, ...]
    warnings: tuple[str, ...]

    def to_frame(self, table: str = "agreement") -> "pd.DataFrame":
        """One of the tables that `out=` saves as CSV, such as `agreement`, `coders` or `tool`."""
        import pandas as pd

        from calibration.agreement.rows import table_rows

        return pd.DataFrame(table_rows(self, table))

    def __repr__(self) -> str:
        alphas = ", ".join(f"{name} {found.alpha}" for name, found in self.indicators.items())
        return f"<Reliability: alpha for {alphas}>"
