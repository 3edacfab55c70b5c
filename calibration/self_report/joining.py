"""Joining respondents to scored units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from calibration.self_report.answers import Answers
from calibration.self_report.result import Joining, Unjoined
from coders.reference.log import Log
from instrument.files.errors import InputError
from instrument.joining import UnitName, Units
from instrument.names import name_lookup
from instrument.prose import listed
from instrument.units import Unit
from reliability.arrays import Floats, Integers, codes_of


@dataclass(frozen=True)
class Joined:
    """Arrays have an entry for each joined unit, in the order of their ids. `rows` are their scores' rows."""

    rows: Integers
    groups: Integers
    #: NaN where there is no answer.
    values: Mapping[str, Floats]
    account: Joining
    #: Whether some speaker's name is in several groups.
    names_recur: bool


def join(answers: Answers, units: Sequence[Unit], log: Log) -> Joined:
    matched = Units(units, complete=True).join(dict(sorted(answers.places.items())))
    unjoined = _unjoined({who: at for who, at in answers.places.items() if who not in matched}, units)
    joined = sorted(set(matched.values()), key=lambda unit: unit.unit_id)
    if not joined:
        raise InputError(
            "No respondent is among the texts. The self-report names "
            f"{listed(sorted(map(str, answers.places)), 3)}; the texts have "
            f"{listed([unit.unit_id for unit in units], 3)}. Name each as the texts do."
        )
    position = {unit: number for number, unit in enumerate(joined)}
    values = {name: np.full(len(joined), np.nan) for name in answers.by_measure}
    for name, given in answers.by_measure.items():
        places: dict[Unit, str] = {}
        for answer in (answer for answer in given if answer.respondent in matched):
            unit = matched[answer.respondent]
            if unit in places:
                log.problems.append(
                    f"{places[unit]} and {answer.place}: {unit.unit_id} is a duplicate participant, with two "
                    f'answers to {name}. Keep one or, if they are from before and after, add a column "time".'
                )
            places[unit], values[name][position[unit]] = answer.place, answer.value
    log.stop_on_problems()
    stated = [(position[matched[who]], group) for who, group in answers.groups.items() if who in matched]
    groups = _groups(joined, stated)
    silent = sorted(unit.unit_id for unit in units if unit not in position)
    row = {unit: number for number, unit in enumerate(units)}
    account = Joining(
        len(joined), int(groups.max()) + 1, len(unjoined), len(silent), tuple(unjoined), tuple(silent)
    )
    spread = pd.Series(groups).groupby(pd.Series([unit.speaker for unit in joined])).nunique()
    recurring = list(spread.index[spread > 1])
    if unjoined:
        names = [f"{who.name} ({who.reason})" for who in unjoined]
        log.warnings.append(f"Respondents without text were left out ({len(names):,}): {listed(names)}.")
    if silent:
        log.warnings.append(f"Units without answers were left out ({len(silent):,}): {listed(silent)}.")
    if recurring:
        log.warnings.append(f"The names that recur in several groups are {listed(recurring)}.")
    return Joined(np.array([row[unit] for unit in joined]), groups, values, account, bool(recurring))


def _unjoined(places: Mapping[UnitName, str], units: Sequence[Unit]) -> list[Unjoined]:
    sessions = name_lookup(unit.conversation or "" for unit in units)

    def reason(who: UnitName) -> str:
        if who.name:
            return "no such text or speaker"
        return "no such speaker in that session" if sessions.find(who.conversation) else "unknown session"

    return [Unjoined(str(who), reason(who), place) for who, place in sorted(places.items())]


def _groups(units: Sequence[Unit], stated: Sequence[tuple[int, str]]) -> Integers:
    """Units are together if the texts or the self-report put them in one group."""
    own = codes_of([unit.group_id for unit in units])
    if not stated:
        return own
    members, names = zip(*stated, strict=True)
    others = codes_of(names) + own.max() + 1
    size = int(others.max()) + 1
    links = coo_array((np.ones(len(others)), (own[list(members)], others)), shape=(size, size))
    return codes_of(connected_components(links, directed=False)[1][own])
