"""Agreement within subgroups, and whether the tool errs differently for some of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from calibration.agreement.between import headline_level
from calibration.agreement.coded import CodedIndicator
from calibration.agreement.verdict import Outcome, PassMarks, outcome_of
from coders.reference.model import ReferenceSet
from instrument.files.errors import InputError
from instrument.files.tables import header_key
from reliability.alpha import alpha
from reliability.arrays import Flags, Floats
from reliability.association import qwk
from reliability.averages import mean
from reliability.estimate import Estimate
from reliability.resampling import Interval
from reliability.subgroups import Fairness, fairness, standardised_gap

MOST_SUBGROUPS = 50
BLANK = "(blank)"
_UNIT_FIELDS = ("group_id", "conversation", "speaker", "segment")


@dataclass(frozen=True)
class Subgroup:
    """`alpha` is between coders. The rest is of the tool, and None when there is no tool to judge.

    `error` is the tool's level less the code, on average. `gap` is the same in z-scores over the whole
    sample, so a bias that every subgroup shares drops out. `outcome` is that of `gap` against its mark.
    """

    value: str
    units: int
    groups: int
    alpha: Estimate
    qwk: Estimate | None = None
    error: Estimate | None = None
    gap: Estimate | None = None
    outcome: Outcome | None = None


@dataclass(frozen=True)
class Breakdown:
    """`variance_explained` is the share of the tool's errors that the subgroups account for."""

    column: str
    subgroups: tuple[Subgroup, ...]
    variance_explained: Fairness | None


def subgroup_labels(reference: ReferenceSet, by: Sequence[str]) -> dict[str, Sequence[str]]:
    """For each column asked for, every unit's value."""
    known: dict[str, Sequence[str]] = {
        name: values
        for name in (_UNIT_FIELDS if by else ())
        if any(values := [getattr(unit, name) or "" for unit in reference.units])
    } | dict(reference.attributes)
    named, labels, problems = {header_key(name): name for name in known}, {}, []
    for column in by:
        if (name := named.get(header_key(column))) is None:
            problems.append(
                f'--by: the codes have no column "{column}" that holds one value for each unit. '
                f"Choose from: {', '.join(known)}."
            )
        elif (count := len(set(known[name]))) > MOST_SUBGROUPS:
            problems.append(
                f'--by: "{column}" has {count:,} values. Put them into {MOST_SUBGROUPS} subgroups or fewer.'
            )
        else:
            labels[name] = known[name]
    if problems:
        raise InputError(problems)
    return labels


def breakdown(
    coded: CodedIndicator,
    column: str,
    labels: Sequence[str],
    level: Floats | None,
    *,
    marks: PassMarks,
    interval: Interval,
) -> Breakdown:
    """`labels` has an entry for each unit of the reference set, and `level` for each of the indicator."""
    values, number = np.unique([labels[row] or BLANK for row in coded.rows], return_inverse=True)
    subgroups = tuple(
        _subgroup(coded, str(value), number == position, level, marks, interval)
        for position, value in enumerate(values)
    )
    if level is None or len(values) < 2:
        return Breakdown(column, subgroups, None)
    codes = coded.levels
    explained = fairness(level[codes.unit], codes.value, number[codes.unit], codes.weights[codes.unit])
    return Breakdown(column, subgroups, explained)


def _subgroup(
    coded: CodedIndicator,
    value: str,
    inside: Flags,
    level: Floats | None,
    marks: PassMarks,
    interval: Interval,
) -> Subgroup:
    everyone, own = coded.levels, coded.levels.keep_units(inside)
    of_coders = (value, own.units, own.group_count, alpha(own, headline_level(coded), interval=interval))
    if level is None:
        return Subgroup(*of_coders)
    scores, design = level[inside][own.unit], own.rating_design(interval)
    gap = standardised_gap(
        level[everyone.unit], everyone.value, inside[everyone.unit], **everyone.rating_design(interval)
    )
    if inside.all():
        gap = Estimate.undefined("there is no other subgroup to compare with")
    outcome = outcome_of(gap, -marks.max_subgroup_gap, marks.max_subgroup_gap)
    return Subgroup(
        *of_coders, qwk(scores, own.value, **design), mean(scores - own.value, **design), gap, outcome
    )
