"""Those who lead a conversation are not among its participants."""

from collections.abc import Set

import pandas as pd

from instrument.files.errors import InputError
from instrument.prose import Caution
from instrument.transcripts.speakers import is_facilitator


def without_facilitators(
    table: pd.DataFrame, disguised: Set[tuple[str, str]]
) -> tuple[pd.DataFrame, list[str]]:
    """`disguised` holds the conversation and pseudonym of those whose label was a role."""
    speakers = pd.MultiIndex.from_frame(table[["conversation", "speaker"]].fillna(""))
    leads = speakers.isin([key for key in speakers.unique() if key in disguised or is_facilitator(key[1])])
    if leads.all():
        raise InputError(
            "Every speaker is labelled as a facilitator. To describe them, add --keep-facilitators."
        )
    if not leads.any():
        return table, []
    said = Caution(
        "facilitators",
        "Left out, as a facilitator, moderator, interviewer or host is no participant: {names}. To count "
        "them, add --keep-facilitators.",
        names=sorted(table.loc[leads, "speaker"]),
    )
    return table[~leads].reset_index(drop=True), [said]
