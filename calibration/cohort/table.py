"""A cohort's scores as one table, in an order that does not depend on the input's."""

from collections.abc import Iterable, Sequence, Set
from typing import Any

import pandas as pd

from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.prose import Caution, listed_in_quotes
from instrument.results import Progress
from instrument.rubric.model import Rubric
from instrument.scores import COLUMNS
from instrument.scoring import batches, score_batch
from instrument.transcripts.speakers import is_facilitator
from instrument.units import THIRDS, unit_id_of


def scored_rows(
    conversations: Sequence[Conversation], rubric: Rubric, progress: Progress
) -> list[tuple[Any, ...]]:
    """Whole sessions, and also the thirds of those that the source did not divide itself."""
    rows: list[tuple[Any, ...]] = []
    done = 0
    for batch in batches(conversations):
        rows += score_batch(batch, rubric).rows()
        undivided = [c for c in batch if not c.is_text and not c.segment]
        rows += score_batch(undivided, rubric, segments=len(THIRDS)).rows()
        done += len(batch)
        progress("Sessions scored", done, len(conversations))
    return rows


def cohort_table(rows: Iterable[tuple[Any, ...]]) -> tuple[pd.DataFrame, list[str]]:
    """Adds `participant`: a unit's id without its segment. Units that are nobody's words are left out."""
    table = pd.DataFrame(list(rows), columns=list(COLUMNS))
    if table.empty:
        raise InputError("There are no scores to analyse. Give transcripts, or saved scores that have rows.")
    table = table.astype({"raw": float, "confidence": float, "level": int, "words": int})
    twice = table[table.duplicated(["unit_id", "indicator"])]["unit_id"].unique()
    if len(twice):
        raise InputError(
            f"These are in the scores twice: {listed_in_quotes(sorted(twice))}. Keep one score for each."
        )
    groups = table.groupby("conversation")["group_id"].nunique()
    if split := list(groups.index[groups > 1]):
        raise InputError(
            f"The scores put {listed_in_quotes(split)} in more than one group. Give each conversation one "
            "group_id."
        )
    keys = table[["unit_id", "conversation", "speaker", "segment"]].fillna("").itertuples(index=False)
    table["participant"] = [
        unit_id_of(conversation, speaker) if conversation else unit_id.removesuffix(f"/{segment}")
        for unit_id, conversation, speaker, segment in keys
    ]
    warnings: list[str] = []
    for left_out, what in (
        (table["conversation"].notna() & table["speaker"].isna(), "speech with no speaker"),
        (table["words"] == 0, "units with no words but fillers"),
    ):
        if left_out.all():
            raise InputError(
                f"There is nothing to analyse but {what}. A cohort needs labelled speakers, or texts."
            )
        if left_out.any():
            warnings.append(
                Caution(
                    "units_left_out",
                    f"Left out {what}: {{names}}.",
                    names=sorted(table.loc[left_out, "unit_id"]),
                )
            )
            table = table[~left_out.loc[table.index]]
    return table.sort_values("unit_id", kind="stable").reset_index(drop=True), warnings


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
