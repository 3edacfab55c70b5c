"""Checking a rubric beyond its format: its minimal pairs, and what a careful author would mend."""

from collections.abc import Iterator
from dataclasses import dataclass

from instrument.files.errors import InputError
from instrument.results import Result
from instrument.rubric.catalog import published_signature
from instrument.rubric.model import Rubric
from instrument.scoring import broken_pairs


@dataclass(frozen=True)
class RubricCheck(Result):
    rubric: str
    markers: int
    phrases: int
    pairs_in_order: int
    warnings: tuple[str, ...]


def check(rubric: Rubric) -> RubricCheck:
    """Raises `InputError` when a minimal pair is out of order."""
    if broken := broken_pairs(rubric):
        raise InputError(
            f"{rubric.signature}, {name}: {pair.higher!r} must score above {pair.lower!r}, but does not. "
            "Mend the markers, or the pair if it is wrong."
            for name, pair in broken
        )
    return RubricCheck(
        rubric=rubric.signature,
        markers=len(rubric.markers),
        phrases=sum(len(rubric.expander.phrases(marker.phrases)) for _, marker in rubric.markers),
        pairs_in_order=sum(len(indicator.pairs) for indicator in rubric.indicators.values()),
        warnings=tuple(_doubts(rubric)),
    )


def _doubts(rubric: Rubric) -> Iterator[str]:
    if (published := published_signature(rubric)) not in (None, rubric.signature):
        yield f"{published} is already published with other scores. Use `calibrant rubric bump` on this one."
    for name, indicator in rubric.indicators.items():
        if not indicator.pairs:
            yield f"{name} has no minimal pairs, so nothing stops a fit from changing what it measures."
        if indicator.cuts[0] <= (indicator.scorecard.base if indicator.scorecard else 0):
            yield f"{name}: the first cut is {indicator.cuts[0]:g}, so text with no hits is above level 0."
        if (clear := indicator.scorecard and indicator.scorecard.clear) and indicator.cuts[0] > clear:
            yield f"{name}: the first cut is above {clear:g}, so a clear instance can stay at level 0."
        if not indicator.scorecard and not any(marker.weight > 0 for marker in indicator.markers):
            yield f"{name} has no marker with a positive weight."
        if unexplained := [marker.name for marker in indicator.markers if not marker.note]:
            yield f"{name}: readers of evidence will find no note for {', '.join(unexplained)}."
        if slow := [m.name for m in indicator.markers if any(not pattern.anchors for pattern in m.patterns)]:
            yield f"{name}: a pattern of {', '.join(slow)} has no anchors, so it is tried on every sentence."
