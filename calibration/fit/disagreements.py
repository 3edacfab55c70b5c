"""The units on which the adopted rubric and the coders are furthest apart, with the evidence."""

from dataclasses import dataclass, replace

import numpy as np

from calibration.fit.evaluation import IndicatorFit
from calibration.fit.scanned import alone
from coders.reference.model import ReferenceSet
from instrument.evidence import MarkedTurn, extract
from instrument.rubric.model import Rubric
from instrument.units import units_of

#: A smaller gap than this, in levels, is no disagreement worth reading.
LEAST_GAP = 1.0


@dataclass(frozen=True)
class Disagreement:
    """`codes` are as the coders gave them, and `mean_level` is their mean on the rubric's levels."""

    unit_id: str
    codes: tuple[float, ...]
    mean_level: float
    raw: float
    level: int
    turns: tuple[MarkedTurn, ...]


def worst_disagreements(
    fitted: IndicatorFit, reference: ReferenceSet, rubric: Rubric, *, each_way: int
) -> list[Disagreement]:
    """Those that the tool puts too high, then those that it puts too low."""
    coded, raw, level = fitted.fit.coded, fitted.in_use.raw, fitted.in_use.level
    gap = (level - coded.levels.means).round(9)
    chosen = [
        unit
        for sign in (1, -1)
        for unit in np.lexsort((-sign * raw, -coded.codes.counts, -sign * gap))[:each_way].tolist()
        if sign * gap[unit] >= LEAST_GAP
    ]
    turns = _turns({coded.unit_ids[unit] for unit in chosen}, reference, rubric, fitted)
    return [
        Disagreement(
            unit_id=coded.unit_ids[unit],
            codes=tuple(sorted(coded.codes.value[coded.codes.unit == unit].tolist())),
            mean_level=float(coded.levels.means[unit]),
            raw=float(raw[unit]),
            level=int(level[unit]),
            turns=tuple(turn for turn in turns if turn.unit_id == coded.unit_ids[unit]),
        )
        for unit in chosen
    ]


def _turns(
    unit_ids: set[str], reference: ReferenceSet, rubric: Rubric, fitted: IndicatorFit
) -> list[MarkedTurn]:
    """The rubric's hits had no part in an outside score, so its turns are shown without them."""
    name, scanned = fitted.fit.coded.name, fitted.in_use.rubric is not None
    # Without the other indicators' markers, it is far quicker to compile.
    rubric = alone(rubric, name) if scanned else rubric
    turns: dict[tuple[str, int], MarkedTurn] = {}
    for count in reference.segments:
        holding = [
            c for c in reference.conversations or () if any(u.unit_id in unit_ids for u in units_of(c, count))
        ]
        if holding:
            for turn in extract(holding, rubric, indicators=[name] if scanned else [], segments=count).turns:
                turns[turn.unit_id, turn.turn] = turn if scanned else replace(turn, hits=())
    return list(turns.values())
