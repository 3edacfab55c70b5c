"""What a budget of conversations and hours can show, by simulating studies under the real rules."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from calibration.agreement.between import coders_outcome
from calibration.agreement.planning import MOST_SPEAKERS, level_cuts
from calibration.agreement.verdict import DEFAULT_MARKS, Criterion, criteria_of, verdict_of
from coders.study.arguments import out_of_range, refuse
from coders.study.probabilities import sealed_count
from instrument.files.errors import InputError
from instrument.results import Frame, Result, frame
from instrument.rubric.verdicts import PASSED
from instrument.units import UnitKind
from reliability.alpha import alpha
from reliability.arrays import Floats, Integers
from reliability.association import smd
from reliability.paired import level_agreement
from reliability.ratings import Ratings
from reliability.resampling import FEWEST_GROUPS, JACKKNIFE

STUDIES, CODERS = 100, 2
#: Coders who agree poorly, well enough, and very well.
AGREEMENTS = (0.6, 0.75, 0.85)
#: Of the hours, for training and adjudication.
OVERHEAD = 0.2
#: A conversation's turns are far less alike than its speakers, and few of them show any one behaviour.
TURNS_ICC, TURNS_WITHOUT = 0.05, 0.85
#: More turns than this add little, since the conversations then set the limit.
MOST_TURNS, MOST_CONVERSATIONS = 5000, 1000
ENOUGH_CHANCE = 0.8


@dataclass(frozen=True)
class Outlook:
    """For a tool as good as coders who agree at `agreement`. `passed` is "provisionally met" or better."""

    unit: UnitKind
    conversations: int
    units: int
    agreement: float
    width: float | None
    met: float
    passed: float
    inconclusive: float


@dataclass(frozen=True)
class Budget(Result):
    """`advised` is the kind of unit to code, and `command` draws that sample."""

    advised: UnitKind
    reason: str
    command: str
    outlooks: tuple[Outlook, ...]
    assumptions: dict[str, float | None]
    warnings: tuple[str, ...] = ()

    def to_frame(self) -> Frame:
        return frame(self.outlooks)


class _Design(NamedTuple):
    unit: UnitKind
    conversations: int
    units: int
    icc: float
    cuts: Floats


def plan_budget(
    conversations: int,
    hours: float,
    *,
    agreement: float | None = None,
    speakers: int = 4,
    icc: float = 0.3,
    zeros: float | None = None,
    minutes: float = 45,
    turns_per_hour: float = 150,
    turns_each: int = 200,
) -> Budget:
    """What so many conversations and coder-hours can show, and whether to code speakers or turns.

    Args:
        hours: Of all the coders together. Two code each unit, and a fifth goes on training and adjudication.
        agreement: The QWK or kappa that you expect between coders. By default, 0.6, 0.75 and 0.85 are tried.
        speakers: This, `icc` and `zeros` are as for `plan_study`.
        minutes: What it takes one coder to read a conversation and rate its speakers.
        turns_per_hour: How many turns one coder codes.
        turns_each: How many turns a conversation has.
    """
    refuse(
        out_of_range(FEWEST_GROUPS, conversations=conversations),
        out_of_range(1, hours=hours, minutes=minutes, turns_per_hour=turns_per_hour, turns_each=turns_each),
        out_of_range(0.05, 0.95, agreement=agreement),
        out_of_range(1, MOST_SPEAKERS, speakers=speakers),
        out_of_range(0, 1, icc=icc),
        out_of_range(0.01, 0.98, zeros=zeros),
    )
    coding, available = hours * (1 - OVERHEAD) / CODERS, min(conversations, MOST_CONVERSATIONS)
    read = min(available, int(coding * 60 / minutes))
    turns = min(available * turns_each, int(coding * turns_per_hour), MOST_TURNS)
    rare = special.ndtri(np.array([max(zeros or 0, TURNS_WITHOUT)]))
    designs = [_Design("speaker", read, read * speakers, icc, level_cuts(zeros))]
    designs += [_Design("turn", min(available, turns), turns, TURNS_ICC, rare)] * (speakers > 1)
    if not (designs := [design for design in designs if design.conversations >= FEWEST_GROUPS]):
        raise InputError(
            f"{hours:g} hours do not cover the {FEWEST_GROUPS} conversations that a verdict needs."
        )
    outlooks = [_outlook(design, a) for design in designs for a in ([agreement] if agreement else AGREEMENTS)]
    chances = {
        one.unit: 1 - one.inconclusive for one in outlooks if one.agreement == (agreement or AGREEMENTS[1])
    }
    # Where they are enough, ratings of speakers test the very score that is reported.
    best = max(designs, key=lambda design: min(chances[design.unit], ENOUGH_CHANCE))
    size = (
        f"--unit turn --turns {best.units}"
        if best.unit == "turn"
        else f"--conversations {best.conversations}"
    )
    compared = " and ".join(f"{chance:.0%} from {unit}s" for unit, chance in chances.items())
    return Budget(
        advised=best.unit,
        reason=f"If coders and tool agree at {agreement or AGREEMENTS[1]:g}, the chance of a verdict is "
        f"{compared}.",
        command=f"calibrant study sample STUDY TRANSCRIPTS {size}",
        outlooks=tuple(outlooks),
        assumptions={"conversations": conversations, "hours": hours, "speakers": speakers, "icc": icc}
        | {"zeros": zeros, "minutes": minutes, "turns_per_hour": turns_per_hour, "turns_each": turns_each},
    )


def criteria_from(level: Floats | Integers, codes: Ratings) -> tuple[Criterion, ...]:
    """The pass marks' figures for a scorer's levels, as `judge` finds them."""
    figures = level_agreement(level, codes, JACKKNIFE)
    figures["smd"] = smd(level[codes.unit], codes.value, **codes.rating_design(JACKKNIFE))
    between = alpha(codes, "ordinal", interval=JACKKNIFE)
    outcome, _ = coders_outcome(between, DEFAULT_MARKS.min_alpha, codes)
    return criteria_of(between, outcome, figures, DEFAULT_MARKS, groups=codes.group_count)


def _outlook(design: _Design, agreement: float) -> Outlook:
    """Sealed conversations take no part in the verdict."""
    large = design._replace(conversations=20_000, units=60_000)

    def surplus(correlation: float) -> float:
        first, second, _ = _rated(large, correlation, np.random.default_rng(0))[1].T
        return float(np.corrcoef(first, second)[0, 1]) - agreement

    correlation = optimize.brentq(surplus, 0, 1, xtol=1e-3)
    open_groups = design.conversations - sealed_count(design.conversations, None)
    unsealed = design._replace(
        conversations=open_groups, units=design.units * open_groups // design.conversations
    )
    verdicts, widths, random = Counter[str](), [], np.random.default_rng(0)
    for _ in range(STUDIES):
        group, levels = _rated(unsealed, correlation, random)
        criteria = criteria_from(levels[:, CODERS], Ratings.from_table(levels[:, :CODERS], groups=group))
        verdicts[verdict_of(criteria, doubts=())[0]] += 1
        widths += [ci[1] - ci[0]] if (ci := criteria[1].value.ci) else []
    shares = (
        sum(verdicts[name] for name in names) / STUDIES for names in (["met"], PASSED, ["inconclusive"])
    )
    return Outlook(*design[:3], agreement, float(np.median(widths)) if widths else None, *shares)


def _rated(design: _Design, correlation: float, random: np.random.Generator) -> tuple[Integers, Integers]:
    """Each unit's conversation, and its level by two coders and the tool, who see one trait through noise."""
    group = np.arange(design.units) % design.conversations
    shared, own = random.normal(size=(design.conversations, 4))[group], random.normal(size=(design.units, 4))
    normal = np.sqrt(design.icc) * shared + np.sqrt(1 - design.icc) * own
    impressions = np.sqrt(correlation) * normal[:, :1] + np.sqrt(1 - correlation) * normal[:, 1:]
    return group, np.searchsorted(design.cuts, impressions)
