"""JSON records as the rows of a sheet."""

from collections.abc import Mapping, Sequence
from typing import Any

from coders.reference.sheets import Sheet, cells_of
from instrument.files.grid import cell_text

#: A record, with its place in the file.
Placed = tuple[str, dict[str, str]]
#: The field of a record that says why it is left out.
LEFT_OUT = "_left_out"
_ANSWER_KEYS = ("rating", "number", "choices", "value")


def sheet_of_records(name: str, records: Sequence[Placed], *, stem: str, kind: str) -> Sheet:
    """Records, each with its place in the file, as rows. The field `LEFT_OUT` gives a reason to skip one."""
    header = [key for key in dict.fromkeys(key for _, record in records for key in record) if key != LEFT_OUT]
    rows = [(at, [record.get(key, "") for key in header]) for at, (_, record) in enumerate(records)]

    def place(number: int, position: int | None) -> str:
        return f"{name}, {records[number][0]}" + ("" if position is None else f', "{header[position]}"')

    left_out = {at: record[LEFT_OUT] for at, (_, record) in enumerate(records) if record.get(LEFT_OUT)}
    return Sheet(name, header, cells_of(rows, len(header)), place, kind=kind, stem=stem, left_out=left_out)


def answer_text(value: Any) -> str:
    """One answer as a cell. Several become `2/3`, which the reader then refuses by name."""
    if isinstance(value, list):
        return "/".join(map(answer_text, value))
    if isinstance(value, Mapping) and isinstance(paths := value.get("taxonomy"), list):
        return answer_text([path[-1] if isinstance(path, list) and path else path for path in paths])
    if isinstance(value, Mapping):
        return next((answer_text(value[key]) for key in _ANSWER_KEYS if key in value), "")
    return cell_text(value)


def scalars(record: Any) -> dict[str, str]:
    """A mapping's plain values, without the nested ones."""
    items = record.items() if isinstance(record, Mapping) else ()
    return {str(key): answer_text(value) for key, value in items if not isinstance(value, list | Mapping)}


def mappings(value: Any) -> list[Mapping[str, Any]]:
    return [item for item in value if isinstance(item, Mapping)] if isinstance(value, list) else []
