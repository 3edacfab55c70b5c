"""A sheet's rows as they were meant: merged names filled down, and SPSS numbers turned into their labels."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from coders.reference.layout import Layout
from coders.reference.log import Log
from instrument.files.grid import NumberedRow

_NAMING = ("conversation", "speaker", "segment", "unit_id", "coder", "indicator")


def meant_rows(layout: Layout, log: Log) -> Iterator[NumberedRow]:
    """Each row has one blank cell added, which position -1 gives to every role that has no column."""
    sheet = layout.sheet
    naming = [layout.roles[role] for role in _NAMING if role in layout.roles]
    merged = [at for at in naming if _looks_merged([cells[at] for cells in sheet.sample])]
    if "unit_id" in layout.roles and layout.roles["unit_id"] not in merged:
        # Texts may stand among speakers, and have no conversation.
        merged = [at for at in merged if at not in map(layout.roles.get, _NAMING[:3])]
    if layout.roles.get("conversation") not in merged and layout.roles.get("speaker") not in merged:
        merged = [at for at in merged if at != layout.roles.get("segment")]
    for at in merged:
        log.notes.append(
            f'{sheet.name}: blanks under "{sheet.header[at]}" were filled from above, as merged cells.'
        )
    coded = {column.position for column in layout.codes}
    labelled = {at: labels for at, labels in sheet.value_labels.items() if at not in coded}
    if not merged and not labelled:
        return ((number, [*cells, ""]) for number, cells in sheet.rows())
    return _mended(layout, naming, merged, labelled)


def _mended(
    layout: Layout, naming: Sequence[int], merged: Sequence[int], labelled: Mapping[int, Mapping[str, str]]
) -> Iterator[NumberedRow]:
    sheet = layout.sheet
    conversation, speaker = (layout.roles.get(role, -1) for role in ("conversation", "speaker"))
    above: Sequence[str] = [""] * (len(sheet.header) + 1)
    for number, cells in sheet.rows():
        row = [*cells, ""]
        for at, labels in labelled.items():
            row[at] = labels.get(row[at], row[at])
        if merged and any(row[at].strip() for at in naming):
            # A speaker's merged cell ends with its conversation's. Below it may stand a total or a comment.
            is_new = row[conversation].strip() not in ("", above[conversation])
            for at in merged:
                row[at] = row[at].strip() or ("" if is_new and at == speaker else above[at])
            above = row
        yield number, row


def _looks_merged(column: Sequence[str]) -> bool:
    """A merged column that was saved as text has many blanks, and never says a name twice running."""
    blanks = column.count("")
    return (
        blanks > 1
        and 4 * blanks >= len(column)
        and bool(column[0])
        and not any(first and first == second for first, second in pairwise(column))
    )
