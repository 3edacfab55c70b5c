"""What every result has in common: plain data for JSON, and a table in notebooks."""

import dataclasses
import json
import math
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePath
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import pandas as pd

Frame: TypeAlias = "pd.DataFrame"

#: Field metadata that keeps working data (texts, arrays) out of `to_dict()`.
UNEXPORTED = MappingProxyType({"exported": False})

#: Long work calls this with what it is doing, the steps done and the steps in all (None if unknown).
Progress = Callable[[str, int, int | None], None]


def no_progress(task: str, done: int, total: int | None) -> None:
    """The default `Progress`: report nothing."""


class Result:
    """Base of the frozen dataclasses that public functions return."""

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, as `--json` prints it."""
        return _exported_fields(self)

    def _repr_html_(self) -> str | None:
        to_frame = getattr(self, "to_frame", None)
        return (
            to_frame().to_html(index=False, max_rows=30, na_rep="", float_format=_short) if to_frame else None
        )


def frame(rows: Iterable[Any], columns: Iterable[str] | None = None) -> Frame:
    """pandas takes a while to load, and most commands can do without it."""
    import pandas as pd

    return pd.DataFrame(list(rows), columns=None if columns is None else list(columns))


def plain(value: Any) -> Any:
    """Reduce results, arrays and paths to what strict JSON can hold. NaN becomes None."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, PurePath):
        return value.as_posix()
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if hasattr(value, "to_dict"):
        return plain(value.to_dict())
    if dataclasses.is_dataclass(value):
        return _exported_fields(value)
    return [plain(item) for item in value]


def to_json(value: Any) -> str:
    """One strict JSON document, ending in a newline."""
    return json.dumps(plain(value), indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _exported_fields(record: Any) -> dict[str, Any]:
    return {
        field.name: plain(getattr(record, field.name))
        for field in dataclasses.fields(record)
        if field.metadata.get("exported", True)
    }


def _short(number: float) -> str:
    return f"{number:.3f}"
