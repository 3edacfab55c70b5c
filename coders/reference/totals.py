"""Rows that sum up other rows. `Total` may be a speaker, so a row that names a whole unit must show it."""

import numpy as np
import pandas as pd

from coders.reference.names import UNIT_ROLES, names_bookkeeping
from coders.reference.scale import Scale

#: So many whole codes above 0 are not the sum or mean of other rows' by chance.
ENOUGH_TO_SHOW_A_TOTAL = 8


def total_rows(rows: pd.DataFrame, cells: pd.DataFrame, scale: Scale) -> set[int]:
    """`rows` say whether each `is_whole`, and `cells` hold each one's `number`."""
    names = rows.reindex(columns=[*UNIT_ROLES, "coder"], fill_value="")
    labels = {
        name
        for role in names
        for name in set(names[role])
        if name.replace(" ", "").isalpha() and names_bookkeeping(name)
    }
    is_labelled = names.isin(labels).any(axis=1)
    if rows["is_whole"].all() and not is_labelled.any():
        return set()
    is_complete = rows["is_whole"] & ((names["coder"] != "") | ("coder" not in rows or "turn" in rows))
    cells = cells.dropna(subset="number").join(names.drop(columns="coder"), on="row")
    cells["name"] = cells["speaker"].where(cells["speaker"] != "", cells["unit_id"])
    plain = cells[is_complete[cells["row"]].to_numpy() & ~cells["name"].isin(labels)]
    number = cells["number"]
    cells["impossible"] = ~number.between(
        min(scale.smallest, plain["number"].min()), max(scale.largest, plain["number"].max())
    ) | ((number % 1 > 0) & bool((plain["number"] % 1 == 0).all()))
    is_bare = ~rows["is_whole"] & (names[["speaker", "coder"]] == "").all(axis=1)
    totals = {
        *rows.index[is_labelled & ~is_complete],
        *cells["row"][cells["impossible"] & is_bare[cells["row"]].to_numpy()],
    }
    key = ["conversation", "written", "coder"]
    worked = plain.groupby(key)["number"].agg(["sum", "mean", "median", "count"])
    for label, own in (
        cells[cells["name"].isin(labels) & ~cells["row"].isin(totals)].join(worked, on=key).groupby("name")
    ):
        is_computed = any(np.allclose(own["number"], own[how], atol=0.051) for how in worked)
        telling = ((own["number"] > 0) & (own["count"] > 1)).sum() >= ENOUGH_TO_SHOW_A_TOTAL or (
            own["number"] % 1
        ).any()
        if own["impossible"].mean() > 0.5 or (is_computed and (telling or own["impossible"].any())):
            totals.update(rows.index[(names[["speaker", "unit_id"]] == label).any(axis=1)])
    return totals
