"""The units that rows name: one for all the spellings of a name, with facts that agree."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coders.reference.cells import yes_or_no
from coders.reference.log import Log
from coders.reference.rows import OTHER, each
from instrument.files.numbers import is_missing, parse_number
from instrument.names import loose, one_spelling, tidy
from instrument.prose import listed
from instrument.units import Unit, text_unit_id, turn_unit_id, unit_id_of

_FACTS = {
    "text": "text",
    "speaker": "speaker",
    "group_id": "group",
    "inclusion_probability": "inclusion probability",
}


def units_of_rows(
    rows: pd.DataFrame, cells: pd.DataFrame, log: Log, *, texts_stand_alone: bool
) -> tuple[pd.DataFrame, "pd.Series[int]"]:
    """A table of the distinct units, and each row's position in it.

    Only a text has a `text_id`. `group_id` is empty unless one is given.
    """
    rows = rows.copy()
    for role in ("conversation", "speaker", "segment", "group_id"):
        rows[role] = spelled_alike(role.removesuffix("_id"), rows[role], log)
    for role, (read, problem) in _DESIGN.items():
        rows[role] = checked(rows, role, read, problem, log)
    is_turn, is_speaker = rows["turn"] != "", (rows["conversation"] != "") & (rows["speaker"] != "")
    if is_turn.any() and not is_turn.all():
        files = listed([rows["file"][is_turn].iloc[0], rows["file"][~is_turn].iloc[0]])
        log.problems.append(f"{files}: some codes are of turns, and others are not. Give one kind at a time.")
    is_text = (rows["unit_id"] != "") & (~is_speaker | (texts_stand_alone & (rows["text"] != "")))
    # A table of scores has the segment in its own column, and in the id too.
    ids = rows["unit_id"].where(is_text, ""), rows["segment"]
    rows["text_id"] = each(lambda name, part: name.removesuffix(f"/{part}") if part else name, *ids)
    rows["text_id"] = _names(rows, cells, log)
    rows["speaker"] = rows["speaker"].mask(is_text, "")
    key = [rows["text_id"], rows["conversation"].mask(is_text, ""), rows["turn"]]
    key += [rows[role].mask(is_turn, "") for role in ("speaker", "segment")]
    position = rows.groupby(key, sort=False).ngroup()
    units = _facts(rows, position, log).assign(sealed=rows["sealed"].astype(bool).groupby(position).any())
    units["group_id"] = _shared_groups(units, log)
    units["unit"] = pd.Series(list(map(unit_of, units.itertuples())), dtype=object)
    return units, position


def _facts(rows: pd.DataFrame, position: "pd.Series[int]", log: Log) -> pd.DataFrame:
    """What each unit's rows say of it, which must not differ."""
    others = [column for column in rows.columns if column.startswith(OTHER)]
    facts = rows[["text_id", "conversation", "segment", "turn", "place", *_FACTS, *others]]
    units = facts.mask(facts == "").groupby(position).first().astype(object).fillna("")
    for column in (*_FACTS, *others):
        known, given = units[column].to_numpy()[position], rows[column].to_numpy()
        differs = [
            at
            for at in np.flatnonzero((given != known) & (given != ""))
            if tidy(given[at]) != tidy(known[at])
        ]
        if differs and column in others:
            # Such a column is about ratings, not units.
            del units[column]
            continue
        for at in differs[:50]:
            unit = units.iloc[position.iloc[at]]
            log.problems.append(
                f"{rows['place'].iloc[at]}: the {_FACTS[column]} of {unit_of(unit).unit_id} is "
                f'"{tidy(given[at])[:40]}", but it is "{tidy(known[at])[:40]}" in another row (the unit is '
                f"first at {unit.place}). Make them the same, or give each unit its own id."
            )
    return units


def unit_of(row: Any) -> Unit:
    name, conversation, speaker, segment, turn = (
        row.text_id,
        row.conversation,
        row.speaker,
        row.segment,
        row.turn,
    )
    group = row.group_id or conversation or name
    if name:
        return Unit(text_unit_id(name, segment), group, None, None, segment or None)
    unit_id = turn_unit_id(conversation, int(turn)) if turn else unit_id_of(conversation, speaker, segment)
    return Unit(unit_id, group, conversation, speaker or None, segment or None, int(turn) if turn else None)


def spelled_alike(what: str, names: Iterable[str], log: Log) -> NDArray[Any]:
    usual = one_spelling(set(names))
    if changed := sorted(f'"{name}" as "{form}"' for name, form in usual.items() if name != form):
        log.notes.append(f"Spellings of one {what} were read alike: {listed(changed)}.")
    return each(usual.get, names)


def checked(
    rows: pd.DataFrame, role: str, read: Callable[[str], object], problem: str, log: Log
) -> "pd.Series[Any]":
    """`read` gives None for a cell that is at fault."""
    values = pd.Series(each(read, rows[role]), rows.index, object)
    for place, cell in rows.loc[values.isna(), ["place", role]].itertuples(index=False):
        log.fault(place, f'"{cell}" {problem}')
    return values.fillna("")


def _turn(cell: str) -> str | None:
    number = parse_number(cell)
    return str(int(number)) if number is not None and number >= 0 and not number % 1 else None if cell else ""


def _probability(cell: str) -> str | None:
    number = parse_number(cell)
    return "" if is_missing(cell) else repr(number) if number is not None and 0 < number <= 1 else None


_DESIGN: dict[str, tuple[Callable[[str], object], str]] = {
    "turn": (_turn, "is no turn's number. Give a whole number, as in the transcript."),
    "inclusion_probability": (_probability, "is no inclusion probability. Give one above 0, up to 1."),
    "sealed": (yes_or_no, "is neither yes nor no. Say whether the unit is sealed."),
}


def _names(rows: pd.DataFrame, cells: pd.DataFrame, log: Log) -> Any:
    """Ids such as `aB3` can differ in case alone: so if their texts differ, or one coder rated both."""
    names = rows["text_id"]
    if len(set(map(loose, set(names)))) == names.nunique():
        return names
    named = rows[["text_id", "text"]].assign(form=each(loose, names), text=each(tidy, rows["text"]))
    rated = named.iloc[cells["row"]].assign(coder=each(loose, cells["coder"]))[
        (cells["cell"] != "").to_numpy()
    ]
    texts = named[named["text"] != ""].groupby("form")["text"].nunique()
    if (rated.groupby(["form", "coder"])["text_id"].nunique() > 1).any() or (texts > 1).any():
        return names
    return spelled_alike("unit", names, log)


def _shared_groups(units: pd.DataFrame, log: Log) -> "pd.Series[str]":
    """A conversation's speakers are never apart in a split."""
    source, given = (
        units["conversation"].where(units["conversation"] != "", units["text_id"]),
        units["group_id"],
    )
    shared = given.mask(given == "").groupby(source).transform("first").fillna("")
    clashes = units.assign(source=source, shared=shared)[(given != "") & (given != shared)].drop_duplicates(
        "source"
    )
    log.problems += [
        f'{unit.place}: {unit.source} is in the group "{unit.group_id}", and elsewhere in "{unit.shared}". A '
        "conversation has one group. If the column means something else, such as a condition, rename it or "
        "give --column ignore=HEADER."
        for unit in clashes.itertuples()
    ]
    if (shared != "").any() and (lone := sorted(set(source[shared == ""]))):
        log.warnings.append(f"These have no group_id, so each is a group of its own: {listed(lone)}.")
    return shared
