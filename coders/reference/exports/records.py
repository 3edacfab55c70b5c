"""JSON values as the flat text of a row."""

from collections.abc import Mapping
from typing import Any

from instrument.files.grid import cell_text

#: A record, with its place in the file.
Placed = tuple[str, dict[str, str]]
#: The field of a record that says why it is left out.
LEFT_OUT = "_left_out"
_ANSWER_KEYS = ("rating", "number", "choices", "value")


def answer_text(value: Any) -> str:
    """One answer as a cell. Several become `2/3`, which the reader then refuses by name."""
    if isinstance(value, list):
        return "/".join(map(answer_text, value))
    if isinstance(value, Mapping):
        return next((answer_text(value[key]) for key in _ANSWER_KEYS if key in value), "")
    return cell_text(int(value) if isinstance(value, bool) else value)


def scalars(record: Any) -> dict[str, str]:
    """A mapping's plain values, without the nested ones."""
    items = record.items() if isinstance(record, Mapping) else ()
    return {str(key): answer_text(value) for key, value in items if not isinstance(value, list | Mapping)}


def mappings(value: Any) -> list[Mapping[str, Any]]:
    return [item for item in value if isinstance(item, Mapping)] if isinstance(value, list) else []
