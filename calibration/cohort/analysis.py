"""From a cohort's table of scores to its result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from calibration.cohort import cautions, claims, estimates
from calibration.cohort.results import Cohort, Correction, IndicatorSummary
from calibration.cohort.sessions import by_column
from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.rubric.model import Rubric
from reliability.significance import holm

#: For saved scores whose rubric is not at hand.
LOW_CONFIDENCE = 0.5


@dataclass(frozen=True)
class Question:
    """What is asked of a cohort. `rubric` and `conversations` may be missing when scores were saved."""

    rubric: Rubric | None
    conversations: Sequence[Conversation]
    indicators: Sequence[str]
    by: Sequence[str]
    at_least: int
    moments: int


def analyse(
    table: pd.DataFrame, question: Question, correction: Correction | None, warnings: Sequence[str]
) -> Cohort:
    table = table.assign(
        group=pd.factorize(table["group_id"], sort=True)[0], unsure=_low_confidence(table, question.rubric)
    )
    levels = _levels(table, question)
    summaries = {
        name: _summary(name, table[table["indicator"] == name], question, levels, correction)
        for name in _indicators(table, question)
    }
    adjusted = iter(holm([c.p_holm for summary in summaries.values() for c in summary.comparisons]))
    summaries = {
        name: replace(
            summary, comparisons=tuple(replace(c, p_holm=next(adjusted)) for c in summary.comparisons)
        )
        for name, summary in summaries.items()
    }
    rubrics = tuple(sorted(table["rubric"].unique()))
    return Cohort(
        headline=next(iter(summaries.values())).sentence,
        rubric=" and ".join(rubrics),
        rubrics=rubrics,
        levels=levels,
        at_least=question.at_least,
        groups=table["group"].nunique(),
        conversations=table["conversation"].nunique(),
        participants=table.get("person", table["participant"]).nunique(),
        indicators=summaries,
        correction=correction,
        caveats=(claims.SELF_SELECTION, *(question.rubric.caveats if question.rubric else ())),
        warnings=(
            *dict.fromkeys(warnings),
            *cautions.table_warnings(table, rubrics),
            *cautions.summary_warnings(summaries, of_conversations=bool(table["conversation"].notna().any())),
        ),
        names=_names(table, question.conversations),
    )


def _names(table: pd.DataFrame, conversations: Sequence[Conversation]) -> frozenset[str]:
    columns = table.columns.intersection(["conversation", "speaker", "group_id", "participant", "person"])
    scored = (name for column in columns for name in table[column].dropna().unique())
    return frozenset([*scored, *(name for c in conversations for name in set(c.speakers) if name)])


def _levels(table: pd.DataFrame, question: Question) -> tuple[str, ...]:
    """Without the rubric, levels have only their numbers, up to the highest that was given."""
    highest = int(table["level"].max())
    levels = question.rubric.levels if question.rubric else tuple(map(str, range(max(highest, 1) + 1)))
    if highest >= len(levels):
        raise InputError(
            f"The scores reach level {highest}, which {question.rubric} lacks. Give their own --rubric."
        )
    if not 0 < question.at_least < len(levels):
        raise InputError(
            f"--at-least {question.at_least} is not among the levels above the lowest. Give 1 to "
            f"{len(levels) - 1}."
        )
    return levels


def _indicators(table: pd.DataFrame, question: Question) -> list[str]:
    scored = set(table["indicator"])
    known = [name for name in (question.rubric.indicators if question.rubric else ()) if name in scored]
    known += sorted(scored - set(known))
    if unknown := [name for name in question.indicators if name not in scored]:
        raise InputError(
            f"The scores have no indicator {name!r}. Choose from: {', '.join(known)}." for name in unknown
        )
    return list(dict.fromkeys(question.indicators)) or known


def _summary(
    name: str, rows: pd.DataFrame, question: Question, levels: tuple[str, ...], correction: Correction | None
) -> IndicatorSummary:
    scale = estimates.Scale(len(levels), question.at_least)
    # Whole sessions where there are any, else the segments.
    units = rows[rows["segment"].isna()] if rows["segment"].isna().any() else rows
    overall, thirds = estimates.distribution(units, scale), estimates.thirds(rows, scale)
    wording = claims.Wording(name, levels, question.at_least, correction)
    if thirds:
        paired = estimates.paired_thirds(rows)
        sentence = claims.thirds_sentence(thirds, wording)
        quotable = paired[paired["segment"] == estimates.CLOSING]
    else:
        sentence, quotable = claims.overall_sentence(overall, wording, noun=_noun(units)), units
    quotable = quotable[quotable["level"] >= question.at_least]
    described = {by: units[units[by_column(by)].notna()] for by in question.by}
    return IndicatorSummary(
        sentence=sentence,
        moments=claims.moments(name, quotable, question.conversations, question.rubric, question.moments)
        if question.rubric and question.conversations
        else (),
        overall=overall,
        low_confidence_share=estimates.low_confidence_share(units),
        thirds=thirds,
        subgroups={
            by: estimates.distributions(known, known[by_column(by)], scale) for by, known in described.items()
        },
        comparisons=tuple(
            comparison
            for by, known in described.items()
            for comparison in estimates.comparisons(known, by, known[by_column(by)])
        ),
    )


def _noun(units: pd.DataFrame) -> str:
    if units["segment"].notna().any():
        return "segment"
    return "speaker" if units["speaker"].notna().any() else "text"


def _low_confidence(table: pd.DataFrame, rubric: Rubric | None) -> "pd.Series[float]":
    """1 for a unit that the tool is unsure of, else 0. NaN where that is not known."""
    if rubric and rubric.stress and table["confidence"].isna().all():
        # This engine gives no number, and is unsure only of short texts.
        return (table["words"] < rubric.stress.confidence_label.medium_words).astype(float)
    low = rubric.dialogue.confidence.low if rubric and rubric.dialogue else LOW_CONFIDENCE
    return (table["confidence"] < low).astype(float).where(table["confidence"].notna())
