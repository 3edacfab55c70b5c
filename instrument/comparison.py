"""Two rubrics side by side: what changed, and who changes level because of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal

import numpy as np

from instrument.conversation import Conversation
from instrument.results import Frame, Result, frame, plain
from instrument.rubric.base import Role, Table
from instrument.rubric.model import Rubric
from instrument.rubric.scorecard_rules import Scorecard
from instrument.scores import Scores
from instrument.scoring import batches, score_batch

_NOT_COMPARED = {"name", "version", "parent", "provenance"}
_NO_ROWS: dict[str, Any] = {"measures": {}, "runs": {}}


@dataclass(frozen=True)
class Change:
    """`place` is a path such as `indicators.contempt.markers[insult].weight`."""

    place: str
    change: Literal["added", "removed", "changed"]
    old: Any
    new: Any
    can_change_scores: bool


@dataclass(frozen=True)
class Move:
    unit_id: str
    old_level: int
    new_level: int
    old_raw: float
    new_raw: float


@dataclass(frozen=True)
class Crosswalk:
    """`counts[old][new]` is the number of units at those two levels."""

    units: int
    counts: tuple[tuple[int, ...], ...]
    moved: tuple[Move, ...]


@dataclass(frozen=True)
class RubricDiff(Result):
    """`crosswalk` has an entry for each indicator that both rubrics have, when texts were given."""

    old: str
    new: str
    same_scores: bool
    changes: tuple[Change, ...]
    crosswalk: dict[str, Crosswalk] | None
    warnings: tuple[str, ...] = ()

    def to_frame(self) -> Frame:
        return frame(map(asdict, self.changes), columns=[field.name for field in fields(Change)])


def compare(old: Rubric, new: Rubric, conversations: Iterable[Conversation] | None = None) -> RubricDiff:
    crosswalk = None
    if conversations is not None:
        scored = [(score_batch(batch, old), score_batch(batch, new)) for batch in batches(conversations)]
        sides = [Scores.joined(side) for side in zip(*scored, strict=True)]
        shape = len(old.levels), len(new.levels)
        crosswalk = {
            name: _crosswalk(sides, name, shape) for name in old.indicators if name in new.indicators
        }
    return RubricDiff(old.signature, new.signature, old.digest == new.digest, _changes(old, new), crosswalk)


def _crosswalk(sides: Sequence[Scores], indicator: str, shape: tuple[int, int]) -> Crosswalk:
    before, after = (side.level[:, side.indicators.index(indicator)] for side in sides)
    old_raw, new_raw = (side.raw[:, side.indicators.index(indicator)] for side in sides)
    counts = np.zeros(shape, dtype=int)
    np.add.at(counts, (before, after), 1)
    moved = (
        Move(sides[0].units[n].unit_id, int(before[n]), int(after[n]), float(old_raw[n]), float(new_raw[n]))
        for n in np.flatnonzero(before != after)
    )
    return Crosswalk(len(before), tuple(map(tuple, counts.tolist())), tuple(moved))


def _changes(old: Rubric, new: Rubric) -> tuple[Change, ...]:
    listed = _fields(old, new, "", scoring=True)
    if old.digest == new.digest:  # as when a marker is renamed, or a template respelled
        return tuple(replace(change, can_change_scores=False) for change in listed)
    return tuple(listed)


def _fields(old: Table, new: Table, place: str, scoring: bool) -> Iterator[Change]:
    for name, field in type(old).model_fields.items():
        before, after, inner = getattr(old, name), getattr(new, name), f"{place}.{name}".removeprefix(".")
        counts = scoring and Role.PROSE not in field.metadata
        if inner == "lists":  # which change scores through the phrases that use them
            for key in before | after:
                yield from _items(before.get(key, ()), after.get(key, ()), f"lists.{key}", scoring=True)
        elif name == "markers":
            before, after = ({marker.name: marker for marker in side} for side in (before, after))
            for key in before | after:
                yield from _compare(before.get(key), after.get(key), f"{inner}[{key}]", counts)
        elif name == "scorecard" and (before is None) != (after is None):  # row by row, not as one change
            empty = (before or after).model_construct(**dict.fromkeys(Scorecard.model_fields) | _NO_ROWS)
            yield from _fields(before or empty, after or empty, inner, counts)
        elif name == "pairs" or Role.PHRASES in field.metadata or Role.UNORDERED in field.metadata:
            yield from _items(before, after, inner, counts)
        elif inner not in _NOT_COMPARED:
            yield from _compare(before, after, inner, counts)


def _compare(old: Any, new: Any, place: str, scoring: bool) -> Iterator[Change]:
    if old == new:
        return
    if old is None or new is None:
        yield Change(place, "added" if old is None else "removed", _shown(old), _shown(new), scoring)
    elif isinstance(old, Table):
        yield from _fields(old, new, place, scoring)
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
