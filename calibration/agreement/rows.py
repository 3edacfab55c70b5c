"""A study of reliability as flat tables, for CSV files and DataFrames."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

from instrument.files.errors import InputError
from reliability.estimate import Estimate

if TYPE_CHECKING:
    from calibration.agreement.result import IndicatorReliability, Reliability

Row = dict[str, Any]


def estimate_columns(value: Estimate) -> Row:
    low, high = value.ci or (None, None)
    return {
        "estimate": value.estimate,
        "ci_low": low,
        "ci_high": high,
        "se": value.se,
        "reason": value.reason,
    }


def table_rows(result: "Reliability", table: str) -> list[Row]:
    """The rows of one of `TABLES`, for all indicators, each with the same columns."""
    if table not in TABLES:
        raise InputError(f"There is no table {table!r}. Choose from: {', '.join(TABLES)}.")
    rows = [
        {"indicator": name, **row}
        for name, found in result.indicators.items()
        for row in TABLES[table](found)
    ]
    blank = dict.fromkeys(column for row in rows for column in row)
    return [blank | row for row in rows]


def _flat(record: Any, prefix: str = "") -> Row:
    """A record's numbers and words. An estimate takes three columns, and parts that are None take none."""
    row: Row = {}
    for field in fields(record):
        name, value = prefix + field.name, getattr(record, field.name)
        if isinstance(value, Estimate):
            row[name] = value.estimate
            row[f"{name}_low"], row[f"{name}_high"] = value.ci or (None, None)
        elif hasattr(value, "__dataclass_fields__"):
            row |= _flat(value, f"{name}_")
        elif value is not None:
            row[name] = "; ".join(value) if isinstance(value, tuple) else value
    return row


def _agreement(found: "IndicatorReliability") -> Iterator[Row]:
    counts = {"units": found.units, "groups": found.groups, "coders": found.coders}
    for name, value in found.agreement.items():
        yield {"statistic": name, "headline": name == found.headline, **estimate_columns(value), **counts}


def _disputed_units(found: "IndicatorReliability") -> Iterator[Row]:
    for unit in found.disputed_units:
        for coder, code in unit.codes.items():
            yield {"unit_id": unit.unit_id, "spread": unit.spread, "coder": coder, "code": code}


def _tool(found: "IndicatorReliability") -> Iterator[Row]:
    if tool := found.tool:
        scorers = {
            "tool": tool.statistics,
            "tool_beyond_word_count": tool.beyond_word_count,
            "second_coder": tool.second_coder,
        }
        for scorer, statistics in (scorers | {n: b.statistics for n, b in tool.baselines.items()}).items():
            for name, value in statistics.items():
                yield {"scorer": scorer, "statistic": name, **estimate_columns(value), "units": tool.units}


def _alt_test(found: "IndicatorReliability") -> Iterator[Row]:
    if tool := found.tool:
        yield {"scorer": "tool", **asdict(tool.alt_test)}
        yield from ({"scorer": name, **asdict(rival.alt_test)} for name, rival in tool.baselines.items())


def _verdicts(found: "IndicatorReliability") -> Iterator[Row]:
    if tool := found.tool:
        for criterion in tool.criteria:
            judged = {"criterion": criterion.name, "mark": criterion.mark, "outcome": criterion.outcome}
            yield {"verdict": tool.verdict, **judged, **estimate_columns(criterion.value)}


def _confusion(found: "IndicatorReliability") -> Iterator[Row]:
    for coded, row in enumerate(found.tool.confusion if found.tool else ()):
        yield from ({"coded_level": coded, "tool_level": level, "ratings": n} for level, n in enumerate(row))


def _subgroups(found: "IndicatorReliability") -> Iterator[Row]:
    for by in found.by:
        explained = _flat(by.variance_explained, "variance_explained_") if by.variance_explained else {}
        yield from ({"column": by.column, **_flat(subgroup), **explained} for subgroup in by.subgroups)


TABLES: dict[str, Callable[["IndicatorReliability"], Iterator[Row]]] = {
    "agreement": _agreement,
    "prevalence": lambda found: map(_flat, found.prevalence),
    "coders": lambda found: map(_flat, found.per_coder),
    "coder_pairs": lambda found: map(_flat, found.coder_pairs),
    "confused_codes": lambda found: map(_flat, found.confused_codes),
    "disputed_units": _disputed_units,
    "tool": _tool,
    "alt_test": _alt_test,
    "verdicts": _verdicts,
    "confusion": _confusion,
    "subgroups": _subgroups,
}
