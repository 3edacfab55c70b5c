"""What differs between two rubrics: each phrase, weight, cut and setting."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from instrument.results import plain
from instrument.rubric.base import Role, Table
from instrument.rubric.model import Rubric

_NOT_COMPARED = {"name", "version", "parent", "provenance"}


@dataclass(frozen=True)
class Change:
    """`place` is a path such as `indicators.contempt.markers[insult].weight`."""

    place: str
    change: Literal["added", "removed", "changed"]
    old: Any
    new: Any
    can_change_scores: bool


def changes(old: Rubric, new: Rubric) -> tuple[Change, ...]:
    listed: list[Change] = []
    for name, field in Rubric.model_fields.items():
        if name == "lists":
            for key in dict.fromkeys([*old.lists, *new.lists]):
                listed += _items(old.lists.get(key, ()), new.lists.get(key, ()), f"lists.{key}", True)
        elif name not in _NOT_COMPARED:
            listed += _compare(getattr(old, name), getattr(new, name), name, Role.PROSE not in field.metadata)
    if old.digest == new.digest:  # as when a marker is renamed, or a template respelled
        return tuple(replace(change, can_change_scores=False) for change in listed)
    return tuple(listed)


def _compare(old: Any, new: Any, place: str, scoring: bool) -> Iterator[Change]:
    if old == new:
        return
    if old is None or new is None:
        yield Change(place, "added" if old is None else "removed", _shown(old), _shown(new), scoring)
    elif isinstance(old, Table):
        for name, field in type(old).model_fields.items():
            before, after, inner = getattr(old, name), getattr(new, name), f"{place}.{name}"
            counts = scoring and Role.PROSE not in field.metadata
            if name == "markers":
                before, after = ({marker.name: marker for marker in side} for side in (before, after))
                for key in before | after:
                    yield from _compare(before.get(key), after.get(key), f"{inner}[{key}]", counts)
            elif name == "pairs" or {Role.PHRASES, Role.UNORDERED} & {
                r for r in field.metadata if isinstance(r, Role)
            }:
                yield from _items(before, after, inner, counts)
            else:
                yield from _compare(before, after, inner, counts)
    elif isinstance(old, Mapping):
        for key in dict.fromkeys([*old, *new]):
            yield from _compare(old.get(key), new.get(key), f"{place}.{key}", scoring)
    elif isinstance(old, tuple) and len(old) == len(new):
        for number, (before, after) in enumerate(zip(old, new, strict=True), start=1):
            yield from _compare(before, after, f"{place}[{number}]", scoring)
    else:
        yield Change(place, "changed", _shown(old), _shown(new), scoring)


def _items(old: tuple[Any, ...], new: tuple[Any, ...], place: str, scoring: bool) -> Iterator[Change]:
    yield from (Change(place, "removed", _shown(item), None, scoring) for item in old if item not in new)
    yield from (Change(place, "added", None, _shown(item), scoring) for item in new if item not in old)


def _shown(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_shown(item) for item in value]
    return plain(value.model_dump(exclude_defaults=True) if isinstance(value, Table) else value)
