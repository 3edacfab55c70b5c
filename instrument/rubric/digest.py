"""The digest: a hash of what can change a score, and of nothing else."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from instrument.files.errors import InputError
from instrument.rubric.base import Role, Table
from instrument.rubric.templates import Expander, TemplateError

DIGEST_LENGTH = 12
MOST_PHRASES = 1_000_000


def digest_of(rubric: Table, expander: Expander) -> str:
    """Raises `InputError` for faulty phrase templates, since this is where all are first expanded."""
    reducer = _Reducer(expander)
    essence = reducer.reduce(rubric, "")
    if reducer.problems:
        raise InputError(reducer.problems)
    return hashlib.sha256(_canonical(essence).encode()).hexdigest()[:DIGEST_LENGTH]


class _Reducer:
    def __init__(self, expander: Expander) -> None:
        self.expander = expander
        self.problems: list[str] = []
        self.phrase_count = 0

    def reduce(self, value: Any, place: str) -> Any:
        if isinstance(value, Table):
            return self._table(value, place)
        if isinstance(value, Mapping):
            return {key: self.reduce(item, f"{place}.{key}") for key, item in value.items()}
        if isinstance(value, tuple):
            return [
                self.reduce(item, f"{place}[{getattr(item, 'name', n + 1)}]") for n, item in enumerate(value)
            ]
        return float(value) + 0.0 if isinstance(value, float) else value

    def _table(self, table: Table, place: str) -> dict[str, Any]:
        essence = {}
        for name, field in type(table).model_fields.items():
            value, inner = getattr(table, name), f"{place}.{name}".lstrip(".")
            # Defaults are left out, so that a later format can add a field and keep old digests.
            if Role.PROSE in field.metadata or value == field.default:
                continue
            if Role.PHRASES in field.metadata:
                essence[name] = self._phrases(value, inner)
            elif Role.UNORDERED in field.metadata:
                essence[name] = sorted(map(_hashed, self.reduce(value, inner)))
            else:
                essence[name] = self.reduce(value, inner)
        return essence

    def _phrases(self, templates: tuple[str, ...], place: str) -> list[str]:
        try:
            phrases = self.expander.phrases(templates)
        except TemplateError as error:
            self.problems.append(f"{place}: {error}")
            return []
        self.phrase_count += len(phrases)
        if self.phrase_count > MOST_PHRASES:
            raise InputError(
                f"{place}: the rubric stands for over {MOST_PHRASES:,} phrases; shorten its lists"
            )
        return phrases


def _hashed(item: Any) -> str:
    return item if isinstance(item, str) else hashlib.sha256(_canonical(item).encode()).hexdigest()


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))
