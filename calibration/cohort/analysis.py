"""From a cohort's table of scores to its result."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from calibration.cohort import claims, estimates
from calibration.cohort.results import Cohort, Correction, IndicatorSummary
from calibration.cohort.sessions import by_column
from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.rubric.model import Rubric
from instrument.texts.log import listed
from reliability.significance import holm

FEW_GROUPS = 10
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
    table = table.assign(group=pd.factorize(table["group_id"], sort=True)[0])
    levels = _levels(table, question)
    summaries = {
        name: _summary(name, table[table["indicator"] == name], question, levels)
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
        warnings=(*warnings, *_table_warnings(table, rubrics), *_summary_warnings(summaries)),
    )


def _levels(table: pd.DataFrame, question: Question) -> tuple[str, ...]:
    highest = int(table["level"].max())
    levels = (
        question.rubric.levels
        if question.rubric
        else tuple(map(str, range(max(highest, question.at_least) + 1)))
    )
    if highest >= len(levels):
        raise InputError(
            f"The scores reach level {highest}, which {question.rubric} lacks. Give their own --rubric."
        )
    if not 0 < question.at_least < len(levels):
        raise InputError(
            f"--at-least {question.at_least} is no level above the lowest. Give 1 to {len(levels) - 1}."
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


def _summary(name: str, rows: pd.DataFrame, question: Question, levels: tuple[str, ...]) -> IndicatorSummary:
    at_least, rubric = question.at_least, question.rubric
    # Whole sessions where there are any, else the segments.
    units = rows[rows["segment"].isna()] if rows["segment"].isna().any() else rows
    overall = estimates.distribution(units, levels=len(levels), at_least=at_least)
    thirds = estimates.thirds(rows[rows["segment"].notna()], at_least=at_least)
    threshold = "" if at_least == 1 else f" at the level {levels[at_least]} or above"
    if thirds:
        paired = estimates.paired_thirds(rows)
        sentence, quotable = (
            claims.thirds_sentence(name, thirds, threshold),
            paired[paired["segment"] == estimates.CLOSING],
        )
    else:
        noun = (
            "segment"
            if units["segment"].notna().any()
            else "speaker"
            if units["speaker"].notna().any()
            else "text"
        )
        sentence, quotable = claims.overall_sentence(name, overall, threshold, noun=noun), units
    by_id = defaultdict(list)
    for conversation in question.conversations:
        by_id[conversation.id].append(conversation)
    quotable = quotable[quotable["level"] >= at_least]
    described = {by: units[units[by_column(by)].notna()] for by in question.by}
    low = rubric.dialogue.confidence.low if rubric and rubric.dialogue else LOW_CONFIDENCE
    return IndicatorSummary(
        sentence=sentence,
        moments=claims.moments(name, quotable, by_id, rubric, question.moments) if rubric and by_id else (),
        overall=overall,
        low_confidence_share=float((units["confidence"] < low).mean())
        if units["confidence"].notna().any()
        else None,
        thirds=thirds,
        subgroups={
            by: {
                str(value): estimates.distribution(part, levels=len(levels), at_least=at_least)
                for value, part in known.groupby(by_column(by))
            }
            for by, known in described.items()
        },
        comparisons=tuple(
            c
            for by, known in described.items()
            for c in estimates.comparisons(known, by, known[by_column(by)])
        ),
    )


def _table_warnings(table: pd.DataFrame, rubrics: tuple[str, ...]) -> Iterator[str]:
    if len(rubrics) > 1:
        yield (
            f"The scores span {len(rubrics)} rubric versions or digests ({listed(rubrics)}), so a difference "
            "may be the rubric's. Score all sessions again with one."
        )
    if (groups := table["group"].nunique()) < FEW_GROUPS:
        yield f"There are few groups ({groups}), so the intervals are rough, and wide."
    if "person" in table:
        spread = table.groupby("person")[["participant", "group"]].nunique()
        if recurring := sorted(spread.index[spread["participant"] > 1]):
            apart = bool((spread["group"] > 1).any())
            yield f"Counted once for each time that they took part: {listed(recurring)}." + apart * (
                " Give their sessions one group_id, or the intervals are too narrow."
            )


def _summary_warnings(summaries: dict[str, IndicatorSummary]) -> Iterator[str]:
    if thin := [
        f"{name} ({s.low_confidence_share:.0%})" for name, s in summaries.items() if s.low_confidence_share
    ]:
        yield (
            f"Confidence is low for some units, from few words or hits; read the evidence: {', '.join(thin)}."
        )
    first = next(iter(summaries.values()))
    for by, values in first.subgroups.items():
        if len(values) < 2:
            yield f"{by} has fewer than two values, so there is nothing to compare."
        elif few := [value for value, found in values.items() if found.groups < FEW_GROUPS]:
            yield f"Comparisons by {by} rest on fewer than {FEW_GROUPS} groups for {listed(few)}."
    if first.thirds and (limits := first.thirds.words_change.ci) and limits[0] * limits[1] > 0:
        yield (
            f"Participants spoke {'more' if limits[0] > 0 else 'less'} in closing than in opening thirds, "
            "which alone moves the shares. Compare the raw scores too."
        )
