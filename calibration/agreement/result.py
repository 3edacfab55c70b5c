"""What a study of reliability finds, and its tables."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass

from calibration.agreement.between import CoderAgreement
from calibration.agreement.coders import CoderPair, CoderProfile
from calibration.agreement.confusions import ConfusedCodes, DisputedUnit
from calibration.agreement.rows import Row, estimate_columns, flat
from calibration.agreement.subgroups import Breakdown
from calibration.agreement.tool import ToolAgreement
from calibration.agreement.verdict import PassMarks
from coders.reference.model import ReferenceSet
from instrument.files.errors import InputError
from instrument.results import Frame, Result, frame
from reliability.resampling import Interval


@dataclass(frozen=True)
class IndicatorReliability(CoderAgreement):
    """The coders' agreement, and what lies behind it. `tool` is None when the tool was not judged."""

    per_coder: tuple[CoderProfile, ...]
    coder_pairs: tuple[CoderPair, ...]
    confused_codes: tuple[ConfusedCodes, ...]
    disputed_units: tuple[DisputedUnit, ...]
    tool: ToolAgreement | None
    may_report: str | None
    next_steps: tuple[str, ...]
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

    @property
    def tools(self) -> dict[str, ToolAgreement]:
        return {name: each.tool for name, each in self.indicators.items() if each.tool}

    def to_frame(self, table: str = "agreement") -> Frame:
        """One of the tables that `out=` saves as CSV, such as `agreement`, `coders` or `tool`."""
        return frame(self.rows(table))

    def rows(self, table: str) -> list[Row]:
        """The rows of one of `TABLES`, for all indicators, each with the same columns."""
        if table not in TABLES:
            raise InputError(f"There is no table {table!r}. Choose from: {', '.join(TABLES)}.")
        rows = [
            {"indicator": name, **row}
            for name, each in self.indicators.items()
            for row in TABLES[table](each)
        ]
        blank = dict.fromkeys(column for row in rows for column in row)
        return [blank | row for row in rows]

    def __repr__(self) -> str:
        alphas = ", ".join(f"{name} {each.alpha}" for name, each in self.indicators.items())
        return f"<Reliability: alpha for {alphas}>"


def _agreement(indicator: IndicatorReliability) -> Iterator[Row]:
    counts = {"units": indicator.units, "groups": indicator.groups, "coders": indicator.coders}
    for name, value in indicator.agreement.items():
        yield {"statistic": name, "headline": name == indicator.headline, **estimate_columns(value), **counts}


def _disputed_units(indicator: IndicatorReliability) -> Iterator[Row]:
    for unit in indicator.disputed_units:
        for coder, code in unit.codes.items():
            yield {"unit_id": unit.unit_id, "spread": unit.spread, "coder": coder, "code": code}


def _tool(indicator: IndicatorReliability) -> Iterator[Row]:
    if tool := indicator.tool:
        scorers = {
            "tool": tool.statistics,
            "tool_beyond_word_count": tool.beyond_word_count,
            "second_coder": tool.second_coder,
        }
        for scorer, statistics in (scorers | {n: b.statistics for n, b in tool.baselines.items()}).items():
            for name, value in statistics.items():
                yield {"scorer": scorer, "statistic": name, **estimate_columns(value), "units": tool.units}


def _alt_test(indicator: IndicatorReliability) -> Iterator[Row]:
    if tool := indicator.tool:
        yield {"scorer": "tool", **asdict(tool.alt_test)}
        yield from ({"scorer": name, **asdict(rival.alt_test)} for name, rival in tool.baselines.items())


def _verdicts(indicator: IndicatorReliability) -> Iterator[Row]:
    if tool := indicator.tool:
        for criterion in tool.criteria:
            judged = {"criterion": criterion.name, "mark": criterion.mark, "outcome": criterion.outcome}
            yield {"verdict": tool.verdict, **judged, **estimate_columns(criterion.value)}


def _confusion(indicator: IndicatorReliability) -> Iterator[Row]:
    for coded, row in enumerate(indicator.tool.confusion if indicator.tool else ()):
        yield from ({"coded_level": coded, "tool_level": level, "ratings": n} for level, n in enumerate(row))


def _speakers(indicator: IndicatorReliability) -> Iterator[Row]:
    if indicator.tool and indicator.tool.speakers:
        rows = indicator.tool.speakers.table.to_dict("records")
        yield from ({str(column): value for column, value in row.items()} for row in rows)


def _subgroups(indicator: IndicatorReliability) -> Iterator[Row]:
    for by in indicator.by:
        explained = flat(by.variance_explained, "variance_explained_") if by.variance_explained else {}
        yield from ({"column": by.column, **flat(subgroup), **explained} for subgroup in by.subgroups)


TABLES: dict[str, Callable[[IndicatorReliability], Iterator[Row]]] = {
    "agreement": _agreement,
    "prevalence": lambda indicator: map(flat, indicator.prevalence),
    "categories": lambda indicator: map(flat, indicator.by_category),
    "coders": lambda indicator: map(flat, indicator.per_coder),
    "coder_pairs": lambda indicator: map(flat, indicator.coder_pairs),
    "confused_codes": lambda indicator: map(flat, indicator.confused_codes),
    "disputed_units": _disputed_units,
    "tool": _tool,
    "alt_test": _alt_test,
    "verdicts": _verdicts,
    "confusion": _confusion,
    "speakers": _speakers,
    "subgroups": _subgroups,
}
