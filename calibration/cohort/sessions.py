"""Joining a table of session metadata to a cohort's scores."""

from collections.abc import Sequence

import pandas as pd

from instrument.files.errors import InputError
from instrument.files.numbers import is_missing
from instrument.files.tables import Table, TableSource, read_table
from instrument.texts.log import listed

HEADERS = {
    "conversation": ("conversation_id", "session_id", "session", "transcript", "unit_id", "id"),
    "speaker": (),
    "participant_id": (),
    "group_id": (),
}
#: What `--by` can name without a table.
OWN_COLUMNS = ("conversation", "group_id", "rubric")
Key = tuple[str, ...]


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
    added = {by_column(name): scores[name] for name in by if name not in positions}
    if table is None:
        return scores.assign(**added), []

    rows = _rows(table)
    sessions = scores["conversation"].fillna(scores["participant"])
    keys: list[Key] = (
        list(zip(sessions, scores["speaker"].fillna(""), strict=True))
        if "speaker" in table
        else list(zip(sessions))
    )
    warnings = [*table.notes, *_unmatched(table, set(keys), set(rows))]

    def column(position: int) -> "pd.Series[str]":
        values = {key: cells[position] for key, cells in rows.items() if not is_missing(cells[position])}
        return pd.Series([values.get(key) for key in keys], index=scores.index, dtype="string")

    added |= {by_column(name): column(position) for name, position in positions.items()}
    if "group_id" in table:
        added["group_id"] = column(table.columns["group_id"]).fillna(scores["group_id"])
    if "participant_id" in table and "speaker" in table:
        added["person"] = column(table.columns["participant_id"]).fillna(scores["participant"])
    return scores.assign(**added), warnings


def _rows(table: Table) -> dict[Key, list[str]]:
    rows: dict[Key, list[str]] = {}
    problems = []
    for row in table:
        key = (row["conversation"], row["speaker"]) if "speaker" in table else (row["conversation"],)
        cells = [" ".join(cell.split()) for cell in row.cells]
        if not row["conversation"]:
            problems.append(f"{row.place('conversation')} is empty. Name the session, or remove the row.")
        elif rows.setdefault(key, cells) != cells:
            problems.append(
                f"{row.place()}: {'/'.join(key)} is listed twice, with different values. Keep one row."
            )
    if problems:
        raise InputError(problems)
    return rows


def _unmatched(table: Table, scored: set[Key], known: set[Key]) -> list[str]:
    unlisted, unscored = (sorted("/".join(key) for key in side) for side in (scored - known, known - scored))
    if not scored & known:
        raise InputError(
            f"{table.name} names none of the sessions scored. It has {listed(unscored) or 'no rows'}; the "
            f"scores have {listed(unlisted)}. A transcript's id is its file name less the extension."
        )
    warnings = [f"Not in {table.name}, so in no comparison by its columns: {listed(unlisted)}."] * bool(
        unlisted
    )
    return warnings + [f"In {table.name}, but without scores: {listed(unscored)}."] * bool(unscored)
