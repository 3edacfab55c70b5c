"""What an engine makes of a scan, and the evidence for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from instrument.rubric.model import Rubric
from instrument.rubric.wording import Marker
from instrument.scanner.context import Skip
from instrument.scanner.hits import Hits, Scan
from instrument.scores import Evidence
from instrument.units import NO_UNIT

#: Of the points of one piece of evidence.
SHOWN_DECIMALS = 4


class Rule(NamedTuple):
    """A marker, or a signal of the engine's own."""

    indicator: str
    name: str
    weight: float


@dataclass(frozen=True, eq=False)
class Tally:
    """`raw` and `confidence` have a row per unit and a column per indicator. `hits.marker` indexes `rules`.

    An engine that is asked to explain may add `details` for each unit, by indicator, and `other_evidence`
    that is no rule's hit, each with the number of its unit. Under a scorecard, a hit earns only its share of
    its rule's weight, and `turn_points` has the points of every turn, by indicator.
    """

    raw: NDArray[np.float64]
    confidence: NDArray[np.float64]
    rules: tuple[Rule, ...]
    hits: Hits
    details: Sequence[Mapping[str, Mapping[str, Any]]] | None = None
    other_evidence: Sequence[tuple[int, Evidence]] = ()
    shares: NDArray[np.float64] | None = None
    turn_points: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)


def scanned_markers(scan: Scan, rubric: Rubric) -> list[Marker | None]:
    """The rubric's own form of each marker in the scan, or None where it lacks one."""
    own = {(indicator, marker.name): marker for indicator, marker in rubric.markers}
    if unscanned := own.keys() - scan.markers:
        raise ValueError(f"These markers were not scanned: {sorted(unscanned)}")
    return [own.get(key) for key in scan.markers]


def evidence_by_unit(scan: Scan, tally: Tally) -> tuple[tuple[Evidence, ...], ...]:
    """Each unit's hits, skipped ones too, in the order of the text."""
    scored = scan.unit_at(tally.hits.start) != NO_UNIT
    hits = tally.hits.take(scored)
    shares = np.ones(len(hits.start)) if tally.shares is None else tally.shares[scored]
    turn, offsets = scan.tokens.turn[hits.start], scan.tokens.offsets(hits.spans)
    reasons = [reason.name.lower() if reason else None for reason in Skip]
    by_unit: list[list[Evidence]] = [[] for _ in scan.layout.units]
    columns = (scan.layout.unit[turn], turn, scan.layout.number[turn], hits.marker, *offsets, hits.skipped)
    for unit, batch_turn, number, rule, start, end, skipped, share in zip(
        *(c.tolist() for c in (*columns, shares)), strict=True
    ):
        indicator, name, weight = tally.rules[rule]
        weight = weight if share == 1 else round(weight * share, SHOWN_DECIMALS)
        text = scan.tokens.texts[batch_turn][start:end]
        by_unit[unit].append(Evidence(indicator, name, number, start, end, text, weight, reasons[skipped]))
    for unit, evidence in tally.other_evidence:
        by_unit[unit].append(evidence)
    return tuple(
        tuple(sorted(own, key=lambda e: (e.turn, e.start, e.end, e.indicator, e.marker))) for own in by_unit
    )
