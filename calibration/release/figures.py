"""Comparing a fit's published figures with those that come out now."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from calibration.fit.evaluation import IndicatorFit
from instrument.results import plain

_COMPARED = (
    *("units", "groups", "coders", "ratings", "decision", "verdict"),
    *("agreement", "cuts", "held_out", "level_shares", "adopted"),
)
#: Sentences, which a later Calibrant may word otherwise.
_PROSE = {"reason", "explanation", "notes", "description", "mark"}
#: What is inferred from the estimates, by rules that improve.
_INFERRED = {"ci", "se", "decision", "verdict", "criteria", "alt_test", "stability", "unreachable_levels"}
#: Another machine's arithmetic may differ in the last digits.
TOLERANCE = 1e-6


class Difference(NamedTuple):
    """`place` leads from an indicator's name to the figure."""

    place: tuple[str, ...]
    published: Any
    repeated: Any

    @property
    def is_estimate(self) -> bool:
        """Or a count or a cut. Whether a figure is defined at all is a matter of method."""
        numbers = all(isinstance(value, int | float) for value in (self.published, self.repeated))
        return numbers and not _INFERRED.intersection(self.place[1:])

    def __str__(self) -> str:
        was, now = (f"{v:.6g}" if isinstance(v, float) else f"{v!r:.60}" for v in self[1:])
        return f"{'.'.join(self.place)} was published as {was}, but comes out as {now}."


def differences(name: str, published: Mapping[str, Any], repeated: IndicatorFit) -> Iterator[Difference]:
    """The adopted figures are those that follow from the published decision, whatever it would be now."""
    adopted = repeated.tools.get("after" if published["decision"] == "refit" else "before", repeated.adopted)
    figures = repeated.to_dict() | {"adopted": plain(adopted)}
    return between({key: published[key] for key in _COMPARED}, figures, (name,))


def between(published: Any, repeated: Any, place: tuple[str, ...]) -> Iterator[Difference]:
    if isinstance(published, dict) and isinstance(repeated, dict):
        for key in sorted(published.keys() - _PROSE):
            yield from between(published[key], repeated.get(key), (*place, key))
    elif isinstance(published, list) and isinstance(repeated, list) and len(published) == len(repeated):
        for theirs, ours in zip(published, repeated, strict=True):
            yield from between(theirs, ours, place)
    elif isinstance(published, float) and isinstance(repeated, float):
        if not math.isclose(published, repeated, abs_tol=TOLERANCE):
            yield Difference(place, published, repeated)
    elif published != repeated:
        yield Difference(place, published, repeated)
