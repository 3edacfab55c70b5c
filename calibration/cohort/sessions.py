"""Joining a table of session metadata to a cohort's scores."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from instrument.files.errors import InputError
from instrument.files.numbers import is_missing
from instrument.files.tables import Table, TableSource, read_table
from instrument.names import Lookup, one_spelling, tidy
from instrument.prose import Caution, listed_in_quotes

#: The session itself, unless another column names that.
_WORKSHOP = ("workshop_id", "workshop")
HEADERS = {
    "conversation": (
        "conversation_id",
        "session_id",
        "session",
        "transcript",
        "file",
        "unit_id",
        "id",
        *_WORKSHOP,
    ),
    "speaker": (),
    "participant_id": (),
    "group_id": _WORKSHOP,
}
#: What `--by` can name without a table.
OWN_COLUMNS = ("conversation", "speaker", "group_id", "rubric")
#: A session, and a speaker if the table has a row for each.
Key = tuple[str, str]


def by_column(name: str) -> str:
    return f"by {name}"


def with_sessions(
    scores: pd.DataFrame, source: "TableSource | None", by: Sequence[str]
) -> tuple[pd.DataFrame, list[str]]:
    """The scores with a `by_column` for each of `by`, and the table's groups and participants."""
    table = None if source is None else read_table(source, columns=HEADERS, required=["conversation"])
    positions = {name: position for name in by if table and (position := table.position(name)) is not None}
    if unknown := [name for name in by if name not in positions and name not in OWN_COLUMNS]:
        choices = ", ".join(dict.fromkeys(filter(None, (*(table.header if table else ()), *OWN_COLUMNS))))
        remedy = f"Choose from: {choices}" + ("." if table else ", or give a table with --sessions.")
        raise InputError(f"--by {name}: there is no such column. {remedy}" for name in unknown)
    warnings: list[str] = []
    if table is not None:
        scores, warnings = _joined(scores, table, positions)
    return scores.assign(**{by_column(name): scores[name] for name in by if name not in positions}), warnings


def _joined(
    scores: pd.DataFrame, table: Table, positions: Mapping[str, int]
) -> tuple[pd.DataFrame, list[str]]:
    sessions = scores["conversation"].fillna(scores["participant"])
    speakers = scores["speaker"].fillna("") if "speaker" in table else [""] * len(scores)
    keys: list[Key] = list(zip(sessions, speakers, strict=True))
    rows = _rows(table, set(keys))
    warnings = [*table.notes, *_unmatched(table, set(keys), set(rows))]

    def column(position: int) -> "pd.Series[str]":
        values = _values(rows, position)
        return pd.Series([values.get(key) for key in keys], index=scores.index, dtype="string")

    added = {by_column(name): column(position) for name, position in positions.items()}
    for name, position in positions.items():
        if blank := (rows.keys() & set(keys)) - _values(rows, position).keys():
            warnings.append(
                Caution(
                    "no_subgroup",
                    f"Without a value for {name}, so in no comparison by it: {{names}}.",
                    names=sorted(map(_shown, blank)),
                )
            )
    if "group_id" in table:
        added["group_id"] = sessions.map(_groups(table, rows)).fillna(scores["group_id"])
    if "participant_id" in table:
        # Without a speaker, the id can only be that of a text's author.
        person = column(table.columns["participant_id"]).where(
            scores["conversation"].isna() | ("speaker" in table)
        )
        if person.notna().any():
            added["person"] = person.fillna(scores["participant"])
    return scores.assign(**added), warnings


def _rows(table: Table, scored: set[Key]) -> dict[Key, list[str]]:
    """Each row's cells, under the scores' own spelling of its key where they have it."""
    lookup = Lookup((key, key) for key in sorted(scored))
    rows: dict[Key, list[str]] = {}
    problems = []
    for row in table:
        written = tidy(row["conversation"]), tidy(row["speaker"])
        key, cells = lookup.only(*written) or written, [tidy(cell) for cell in row.cells]
        if not key[0]:
            problems.append(f"{row.place('conversation')} is empty. Name the session, or remove the row.")
        elif rows.setdefault(key, cells) != cells:
            problems.append(
                f"{row.place()}: {_shown(key)} is listed twice, with different values. Keep one row."
            )
    if problems:
        raise InputError(problems)
    return rows


def _values(rows: Mapping[Key, list[str]], position: int) -> dict[Key, str]:
    """`Online` and `online` are one value."""
    given = {key: cells[position] for key, cells in rows.items() if not is_missing(cells[position])}
    usual = one_spelling(given.values())
    return {key: usual[value] for key, value in given.items()}


def _groups(table: Table, rows: Mapping[Key, list[str]]) -> dict[str, str]:
    """Each session's group. Its speakers answer each other, so intervals never take them apart."""
    values = _values(rows, table.columns["group_id"])
    groups = {session: group for (session, _), group in values.items()}
    if split := sorted({session for (session, _), group in values.items() if groups[session] != group}):
        raise InputError(
            f"{table.name}: the speakers of {listed_in_quotes(split)} have more than one group_id. A group "
            "holds whole conversations, such as those of one workshop. If the column is something to "
            "compare by, rename it."
        )
    return groups


def _unmatched(table: Table, scored: set[Key], known: set[Key]) -> Iterator[str]:
    if not scored & known:
        raise InputError(
            f"{table.name} names none of the sessions scored. It has {_listed(known) or 'no rows'}; the "
            f"scores have {_listed(scored)}. A transcript's id is its file name less the extension."
        )
    if scored - known:
        yield f"Not in {table.name}, so in no comparison by its columns: {_listed(scored - known)}."
    if known - scored:
        yield f"In {table.name}, but without scores: {_listed(known - scored)}."


def _listed(keys: set[Key]) -> str:
    return listed_in_quotes(sorted(map(_shown, keys)))


def _shown(key: Key) -> str:
    return "/".join(filter(None, key))
