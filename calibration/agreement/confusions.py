"""The pairs of codes that coders confuse most, and the units that divide them most."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from calibration.agreement.coded import CodedIndicator
from instrument.results import UNEXPORTED
from reliability.agreement import positions_on
from reliability.alpha import matching_others
from reliability.arrays import Flags
from reliability.kappa import coincidences

MOST_CODE_PAIRS = 6
MOST_UNITS = 15
EXCERPT_LENGTH = 160


@dataclass(frozen=True)
class ConfusedCodes:
    """`share` is this pair's part of all disagreements.

    `rate` is how often, when one coder gave either of the two codes, another gave the other.
    """

    low: float | str
    high: float | str
    share: float
    rate: float


@dataclass(frozen=True)
class DisputedUnit:
    """`spread` is the standard deviation of the unit's codes, which are given by coder.

    For nominal codes, it is the share of pairs of coders who differ.
    """

    unit_id: str
    spread: float
    codes: Mapping[str, float | str]
    excerpt: str = field(metadata=UNEXPORTED)


def confused_codes(coded: CodedIndicator) -> tuple[ConfusedCodes, ...]:
    """The commonest first. None for continuous codes."""
    if coded.categories is None:
        return ()
    met = coincidences(positions_on(coded.codes, coded.categories), len(coded.categories))
    low, high = np.nonzero(np.triu(met, 1))
    together, given = met[low, high], met.sum(axis=1)
    return tuple(
        ConfusedCodes(
            coded.scale.shown(coded.categories[low[pair]]),
            coded.scale.shown(coded.categories[high[pair]]),
            float(together[pair] / together.sum()),
            float(2 * together[pair] / (given[low[pair]] + given[high[pair]])),
        )
        for pair in np.argsort(-together.round(9), kind="stable")[:MOST_CODE_PAIRS]
    )


def disputed_units(
    coded: CodedIndicator, *, sealed: Flags, turns: Sequence[Sequence[str]]
) -> tuple[DisputedUnit, ...]:
    """The widest spread first. `sealed` and `turns` have an entry for each unit of the reference set.

    Sealed units are never listed: whoever reads this may go on to revise the rubric.
    """
    codes = coded.codes
    squares = codes.total((codes.value - codes.means[codes.unit]) ** 2)
    others = np.maximum(codes.counts - 1, 1)
    spread = np.sqrt(squares / others)
    if coded.scale.nominal:
        matches = codes.total(matching_others(codes, codes.value.astype(np.intp)))
        spread = (codes.counts - 1 - matches / codes.counts) / others
    spread = spread.round(9) * ~sealed[coded.rows]
    disputed = []
    for unit in np.argsort(-spread, kind="stable")[: min(MOST_UNITS, np.count_nonzero(spread))]:
        own = codes.unit == unit
        names = [coded.coder_names[coder] for coder in codes.coder[own]]
        by_coder = dict(zip(names, map(coded.scale.shown, codes.value[own].tolist()), strict=True))
        excerpt = _excerpt(turns[coded.rows[unit]])
        disputed.append(DisputedUnit(coded.unit_ids[unit], float(spread[unit]), by_coder, excerpt))
    return tuple(disputed)


def _excerpt(turns: Sequence[str]) -> str:
    """The opening of a unit that is one text. No single turn stands for a speaker's many."""
    text = " ".join(turns[0].split()) if len(turns) == 1 else ""
    return text if len(text) <= EXCERPT_LENGTH else f"{text[:EXCERPT_LENGTH].rstrip()}…"
