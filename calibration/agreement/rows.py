"""Records as rows, for CSV files and DataFrames."""

from dataclasses import fields
from typing import Any

from reliability.estimate import Estimate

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


def flat(record: Any, prefix: str = "") -> Row:
    """A record's numbers and words. An estimate takes three columns, and parts that are None take none."""
    row: Row = {}
    for field in fields(record):
        name, value = prefix + field.name, getattr(record, field.name)
        if isinstance(value, Estimate):
            row |= value.columns(name)
        elif hasattr(value, "__dataclass_fields__"):
            row |= flat(value, f"{name}_")
        elif value is not None:
            row[name] = "; ".join(value) if isinstance(value, tuple) else value
    return row
