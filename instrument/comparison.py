"""Two rubrics side by side: what changed, and who changes level because of it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields

import numpy as np

from instrument.conversation import Conversation
from instrument.results import Frame, Result, frame
from instrument.rubric.diff import Change, changes
from instrument.rubric.model import Rubric
from instrument.scores import Scores
from instrument.scoring import batches, score_batch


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
    return RubricDiff(old.signature, new.signature, old.digest == new.digest, changes(old, new), crosswalk)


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
