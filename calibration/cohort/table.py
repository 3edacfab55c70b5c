"""A cohort as one table: its scores, less those of non-participants, with what is known of each session."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, Literal

import pandas as pd

from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.files.numbers import is_missing
from instrument.files.tables import Table, TableSource, read_table
from instrument.names import Lookup, name_lookup, one_spelling, tidy
from instrument.prose import Caution, listed_in_quotes
from instrument.results import Progress
from instrument.rubric.model import Rubric
from instrument.scores import COLUMNS
from instrument.scoring import batches, score_batch
from instrument.texts.options import TextOptions, read_groups
from instrument.transcripts.speakers import is_facilitator
from instrument.units import THIRDS, UnitKind, unit_id_of

#: The session itself, unless another column names that.
_WORKSHOP = ("workshop_id", "workshop")
_SESSION = ("conversation_id", "session_id", "session", "transcript", "file", "unit_id", "id", *_WORKSHOP)
HEADERS = {"conversation": _SESSION, "speaker": (), "participant_id": (), "group_id": _WORKSHOP}
#: What `--by` can name without a table.
OWN_COLUMNS = ("conversation", "speaker", "group_id", "rubric")


def scored(
    conversations: Sequence[Conversation], rubric: Rubric, unit: UnitKind, progress: Progress
) -> list[pd.DataFrame]:
    """Whole sessions, and also the thirds of those that the source did not divide itself. Or else turns."""
    tables, done = [], 0
    for batch in batches(conversations):
        if unit != "turn":
            tables.append(score_batch(batch, rubric).to_frame())
        divided = [c for c in batch if unit == "turn" or not (c.is_text or c.segment)]
        tables.append(score_batch(divided, rubric, segments=len(THIRDS)).to_frame())
        done += len(batch)
        progress("Sessions scored", done, len(conversations))
    return tables


def kind_of(table: pd.DataFrame) -> Literal["speaker", "turn", "text"]:
    return (
        "turn"
        if table["turn"].notna().any()
        else "speaker"
        if table["conversation"].notna().any()
        else "text"
    )


def cohort_table(scores: Iterable[pd.DataFrame], warnings: list[str]) -> pd.DataFrame:
    """In an order that does not depend on the input's. Units that are nobody's words are left out.

    Adds `participant`, the id of a unit's speaker or text, and `session`, its conversation or its text's id.
    """
    table = pd.concat(scores, ignore_index=True).reindex(columns=[*COLUMNS, "turn"]).infer_objects()
    if table.empty:
        raise InputError("There are no scores to analyse. Give transcripts, or saved scores that have rows.")
    table = table.astype({"raw": float, "confidence": float, "level": int, "words": int})
    if table["turn"].isna().nunique() > 1:
        raise InputError("Some of the scores are of turns and some are not. Give only one kind.")
    if twice := sorted(table.loc[table.duplicated(["unit_id", "indicator"]), "unit_id"]):
        raise InputError(
            f"These are in the scores twice: {listed_in_quotes(twice)}. Keep one score for each."
        )
    if split := _with_several(table["group_id"], table["conversation"]):
        raise InputError(
            f"The scores put {split} in more than one group. Give each conversation one group_id."
        )
    keys = table[["unit_id", "conversation", "speaker", "segment"]].fillna("").itertuples(index=False)
    table["participant"] = [
        unit_id_of(conversation, speaker) if conversation else unit_id.removesuffix(f"/{segment}")
        for unit_id, conversation, speaker, segment in keys
    ]
    table["session"] = table["conversation"].fillna(table["participant"])
    unlabelled = table["conversation"].notna() & table["speaker"].isna()
    wordless = (table["words"] == 0) & table["turn"].isna()
    for left_out, what in (
        (unlabelled, "speech with no speaker"),
        (wordless, "units with no words but fillers"),
    ):
        if left_out[table.index].all():
            raise InputError(
                f"There is nothing to analyse but {what}. A cohort needs labelled speakers, or texts."
            )
        if names := sorted(table.loc[left_out, "unit_id"]):
            warnings.append(Caution("units_left_out", f"Left out {what}: {{names}}.", names=names))
        table = table.loc[~left_out]
    return table.sort_values("unit_id", kind="stable", ignore_index=True)


def with_reading_options(saved: pd.DataFrame, options: TextOptions) -> pd.DataFrame:
    """Apply those that make sense for saved scores."""
    if unusable := [n for n in ("aliases", "pseudonyms", "transcript_format", "skip_bad") if options.get(n)]:
        raise InputError(f"Saved scores take no {' or '.join(unusable)}. Give that when scoring instead.")
    speakers, asked = name_lookup(saved["speaker"].dropna().unique()), options.get("leave_out") or ()
    if absent := sorted(name for name in asked if not speakers.find(name)):
        raise InputError(f"--leave-out: the scores have no speaker {', '.join(absent)}. Check the spelling.")
    if (groups := options.get("groups")) is not None:
        if (listed := saved["session"].map(read_groups(groups).of)).isna().all():
            raise InputError("--groups names none of the sessions scored. Name each as the scores do.")
        saved = saved.assign(group_id=listed.fillna(saved["group_id"]))
    if (left_out := saved["speaker"].isin([one for name in asked for one in speakers.find(name)])).all():
        raise InputError("--leave-out names every speaker, so there is nothing to analyse.")
    return saved[~left_out]


def without_facilitators(
    table: pd.DataFrame, disguised: Set[tuple[str, str]], warnings: list[str]
) -> pd.DataFrame:
    """`disguised` holds the conversation and pseudonym of those whose label was a role."""
    speakers = pd.MultiIndex.from_frame(table[["conversation", "speaker"]].fillna(""))
    leads = speakers.isin([key for key in speakers.unique() if key in disguised or is_facilitator(key[1])])
    if leads.all():
        raise InputError(
            "Every speaker is labelled as a facilitator. To describe them, add --keep-facilitators."
        )
    if leads.any():
        said = (
            "Left out, as a facilitator, moderator, interviewer or host is no participant: {names}. To count "
            "them, add --keep-facilitators."
        )
        warnings.append(Caution("facilitators", said, names=sorted(set(table.loc[leads, "speaker"]))))
    return table[~leads]


def read_sessions(source: "TableSource | None") -> Table | None:
    return None if source is None else read_table(source, columns=HEADERS, required=["conversation"])


def group_name_of(scores: pd.DataFrame, sessions: Table | None) -> str:
    """Groups are workshops only where the user's table calls them so."""
    if (
        sessions
        and "group_id" in sessions
        and "workshop" in sessions.header[sessions.columns["group_id"]].lower()
    ):
        return "workshop"
    return "conversation" if scores["conversation"].nunique() == scores["group_id"].nunique() else "group"


def with_sessions(
    scores: pd.DataFrame, table: Table | None, by: Mapping[str, str], warnings: list[str]
) -> pd.DataFrame:
    """Adds a column `by NAME` for each name, and the table's groups and, as `person`, participants.

    `by` has each name with the option that gave it.
    """
    positions = {name: position for name in by if table and (position := table.position(name)) is not None}
    if unknown := [name for name in by if name not in positions and name not in OWN_COLUMNS]:
        choices = ", ".join(dict.fromkeys(filter(None, (*(table.header if table else ()), *OWN_COLUMNS))))
        remedy = f"Choose from: {choices}" + ("." if table else ", or give a table with --sessions.")
        raise InputError(f"{by[name]} {name}: there is no such column. {remedy}" for name in unknown)
    if table is not None:
        scores = _joined(scores, table, positions, warnings)
    return scores.assign(**{f"by {name}": scores[name] for name in by if name not in positions})


def _joined(
    scores: pd.DataFrame, table: Table, positions: dict[str, int], warnings: list[str]
) -> pd.DataFrame:
    speakers = scores["speaker"].fillna("") if "speaker" in table else [""] * len(scores)
    keys = pd.MultiIndex.from_arrays([scores["session"], speakers])
    listed = _listed_sessions(table, set(keys))
    scored, known = set(keys), set(listed.index)
    if not scored & known:
        raise InputError(
            f"{table.name} names none of the sessions scored. It has "
            f"{listed_in_quotes(_names(known)) or 'no rows'}; the scores have "
            f"{listed_in_quotes(_names(scored))}. A transcript's id is its file name less the extension."
        )
    warnings += table.notes
    if unlisted := listed_in_quotes(_names(scored - known)):
        warnings.append(f"Not in {table.name}, so in no comparison by its columns: {unlisted}.")
    if unscored := listed_in_quotes(_names(known - scored)):
        warnings.append(f"In {table.name}, but without scores: {unscored}.")
    own = listed.reindex(keys).set_axis(scores.index)
    scores = scores.assign(**{f"by {name}": own[position] for name, position in positions.items()})
    for name, position in positions.items():
        if blank := _names(scored & set(listed.index[listed[position].isna()])):
            said = f"Without a value for {name}, so in no comparison by it: {{names}}."
            warnings.append(Caution("no_subgroup", said, names=blank))
    if "group_id" in table:
        # A session's speakers answer each other, so intervals never take them apart.
        groups = listed[table.columns["group_id"]].droplevel(1)
        if split := _with_several(groups, groups.index):
            raise InputError(
                f"{table.name}: the speakers of {split} have more than one group_id. A group holds whole "
                "conversations, such as those of one workshop. If the column is something to compare by, "
                "rename it."
            )
        scores["group_id"] = scores["session"].map(groups.dropna().to_dict()).fillna(scores["group_id"])
    if "participant_id" in table:
        # Without a speaker, the id can only be that of a text's author.
        person = own[table.columns["participant_id"]].where(
            scores["conversation"].isna() | ("speaker" in table)
        )
        if person.notna().any():
            scores["person"] = person.fillna(scores["participant"])
    return scores


def _listed_sessions(table: Table, scored: set[tuple[str, str]]) -> pd.DataFrame:
    """The cells by session and speaker, spelled as in the scores. `Online` and `online` are one value."""
    lookup, problems = Lookup((key, key) for key in sorted(scored)), []
    rows: dict[tuple[str, str], list[str]] = {}
    for row in table:
        written = tidy(row["conversation"]), tidy(row["speaker"])
        key, cells = lookup.only(*written) or written, [tidy(cell) for cell in row.cells]
        if not key[0]:
            problems.append(f"{row.place('conversation')} is empty. Name the session, or remove the row.")
        elif rows.setdefault(key, cells) != cells:
            problems.append(
                f"{row.place()}: {_names([key])[0]} is listed twice, with different values. Keep one row."
            )
    if problems:
        raise InputError(problems)
    index = pd.MultiIndex.from_tuples(list(rows), names=["session", "speaker"])
    listed = pd.DataFrame(list(rows.values()), index)
    for position, column in listed.items():
        listed[position] = column.map(one_spelling(cell for cell in column if not is_missing(cell)))
    return listed.astype("string")


def _with_several(values: "pd.Series[str]", sessions: Any) -> str:
    counts = values.groupby(sessions).nunique()
    return listed_in_quotes(counts.index[counts > 1])


def _names(keys: Iterable[tuple[str, str]]) -> list[str]:
    return sorted("/".join(filter(None, key)) for key in keys)
