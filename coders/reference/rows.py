"""Any layout as two plain tables of text: its rows, by role, and the cells that may hold a code."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coders.reference.cells import CellRules
from coders.reference.layout import CodeColumn, Layout
from coders.reference.log import Log
from coders.reference.names import ROLES, UNIT_ROLES, words
from coders.reference.options import Settings
from coders.reference.sheets import BARE, Sheet
from coders.reference.totals import total_rows
from instrument.names import tidy
from instrument.units import THIRDS

_NAMING = ("conversation", "speaker", "segment", "unit_id", "coder", "indicator")
_PRIVATE = frozenset({"email", "mail", "ip", "ipaddress", "latitude", "longitude"})
#: Begins the name of a column that has no role.
OTHER = "other: "


def each(function: Callable[..., Any], *columns: Iterable[Any]) -> NDArray[Any]:
    """A function of each row, called once for each distinct one."""
    values = (column.tolist() if isinstance(column, pd.Series) else column for column in columns)
    return np.fromiter(map(lru_cache(None, typed=True)(function), *values), dtype=object)


def long_form(
    layouts: Sequence[tuple[Layout, bool]], settings: Settings, log: Log
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each layout comes with whether it holds repeats. A cell's `row` is a position in the table of rows."""
    all_rows, all_cells, count = [], [], 0
    for layout, repeats in layouts:
        rows = _rows(layout, log)
        cells = pd.concat([_cells(layout, rows, column) for column in layout.codes], ignore_index=True)
        if layout.by_row:
            rows = rows.loc[cells["row"]].assign(unit_id=cells["header"].to_numpy()).reset_index(drop=True)
            cells["row"] = rows.index
        rows, cells = _of_units(rows, cells.sort_values("row", kind="stable"), layout, settings, log)
        all_cells.append(cells.assign(row=rows.index.get_indexer(pd.Index(cells["row"])) + count))
        all_rows.append(rows.assign(file=layout.sheet.name, declared_repeat=repeats))
        count += len(rows)
    rows, cells = pd.concat(all_rows, ignore_index=True), pd.concat(all_cells, ignore_index=True)
    return rows.fillna("").assign(**{role: "" for role in ROLES if role not in rows}), cells


def _rows(layout: Layout, log: Log) -> pd.DataFrame:
    sheet, roles = layout.sheet, layout.roles
    others = {OTHER + sheet.header[at]: at for at in layout.others if not words(sheet.header[at]) & _PRIVATE}
    columns = {name: _meant(sheet, name, at) for name, at in {**roles, **others}.items() if name != "code"}
    columns["place"] = [sheet.place(number, None) for number in sheet.cells.index]
    rows = pd.DataFrame(columns, sheet.cells.index, dtype=object)
    _fill_merged(rows, layout, log)
    naming = [role for role in (*UNIT_ROLES, "turn") if role in roles]
    if layout.by_row:
        rows["coder"] = rows.get("coder", rows["place"])
    elif len(naming) == 1:
        rows = rows.rename(columns={naming[0]: "unit_id"})
    elif not naming and "text" in roles:
        rows["unit_id"] = each(_name_of_text, rows["text"])
    elif not naming:
        rows["unit_id"] = [f"row {number}" for number in rows.index]
        turned = " If its rows are the coders, give --coders-in-rows." * (sheet.kind == BARE)
        log.warnings.append(
            f"{sheet.name} names no units, so each row was read as a unit and a group of its own.{turned}"
        )
    return rows.assign(left_out=[sheet.left_out.get(number, "") for number in rows.index])


def _meant(sheet: Sheet, role: str, at: int) -> Any:
    """A column with SPSS's labels for its numbers, names tidied, and thirds under their names."""
    labels = dict(sheet.value_labels.get(at, {}))
    if role == "segment":
        labels |= {cell: cell.casefold() for cell in set(sheet.cells[at]) if cell.casefold() in THIRDS}
        labels |= dict(zip("123", THIRDS, strict=True)) if "third" in words(sheet.header[at]) else {}
    clean = str if role in ("text", "note") else tidy
    return each(lambda cell: clean(labels.get(cell) or cell), sheet.cells[at])


def _name_of_text(text: str) -> str:
    return text and hashlib.sha256(tidy(text).encode("utf-8", "replace")).hexdigest()[:12]


def _fill_merged(rows: pd.DataFrame, layout: Layout, log: Log) -> None:
    """A merged column that was saved as text has many blanks, and never says a name twice running."""

    def looks_merged(column: "pd.Series[str]") -> bool:
        blank = column == ""
        return (
            blank.sum() >= max(2, len(column) / 4)
            and not blank.iloc[0]
            and not (~blank & (column == column.shift())).any()
        )

    naming = [role for role in (*_NAMING, "turn") if role in rows]
    merged = [role for role in naming if role != "turn" and looks_merged(rows[role])]
    if "unit_id" in rows and "unit_id" not in merged:
        # Texts may stand among speakers, and have no conversation.
        merged = [role for role in merged if role not in _NAMING[:3]]
    if not {"conversation", "speaker"} & set(merged):
        merged = [role for role in merged if role != "segment"]
    if "turn" in rows:
        # A turn without a coder or an indicator is context.
        merged = [role for role in merged if role == "conversation"]
    for role in merged:
        named = (rows[naming] != "").any(axis=1)
        # A speaker's merged cell ends with its conversation's. Below it may stand a total or a comment.
        within = rows["conversation"] if role == "speaker" and "conversation" in rows else named
        rows.loc[named, role] = rows[role].where(rows[role] != "").groupby(within).ffill().fillna("")
        title = layout.sheet.header[layout.roles[role]]
        log.notes.append(
            f'{layout.sheet.name}: blanks under "{title}" were filled from above, as merged cells.'
        )


def _cells(layout: Layout, rows: pd.DataFrame, column: CodeColumn) -> pd.DataFrame:
    sheet, at = layout.sheet, column.position
    cells = {
        "cell": sheet.cells[at],
        "label": each(lambda cell: sheet.value_labels.get(at, {}).get(cell, ""), sheet.cells[at]),
        "place": [sheet.place(number, at) for number in rows.index],
        "header": sheet.header[at],
        "caption": sheet.captions.get(at, ""),
        "written": column.indicator or rows["indicator"],
        "coder": rows.get("coder", column.coder),
    }
    return pd.DataFrame(cells, dtype=object).assign(
        row=rows.index, any_name="indicator" in layout.titled, coder_guessed="coder" not in rows
    )


def _of_units(
    rows: pd.DataFrame, cells: pd.DataFrame, layout: Layout, settings: Settings, log: Log
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Without the rows that are about no unit, or that the tool which exported them marked."""
    keys = rows.reindex(columns=[*UNIT_ROLES, "turn"], fill_value="") != ""
    is_whole = keys["unit_id"] | (keys["conversation"] & keys["turn" if "turn" in rows else "speaker"])
    rules = CellRules(settings.labels_for(None))
    numbers = each(lambda cell: one if isinstance(one := rules.read(cell), float) else np.nan, cells["cell"])
    numbered = cells.assign(number=numbers.astype(float))
    totals = total_rows(rows.assign(is_whole=is_whole), numbered, settings.scale)
    reason = rows["left_out"].mask(
        rows.index.isin(totals) & (rows["left_out"] == ""), "the row is a total or a mean"
    )
    is_loose = (reason == "") & ~is_whole
    has_code = numbered["number"].notna() | ((cells["cell"] != "") & settings.has_categories)
    for row in rows[is_loose & rows.index.isin(cells["row"][has_code])].to_dict("records"):
        part = "turn" if "turn" in row else "speaker"
        blank = part if row.get("conversation") else "conversation" if "conversation" in row else "unit"
        log.fault(row["place"], f"the row has a code but no {blank}. Fill it in, or delete the row.")
    reason[is_loose] = "the row names no unit and holds no code"
    for why in set(reason) - {""}:
        cells = log.without(cells, cells["row"].isin(rows.index[reason == why]), why)
    return rows[reason == ""].drop(columns="left_out"), cells
