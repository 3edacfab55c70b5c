"""From a cohort's table of scores to its result, with what a reader must know before printing it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from calibration.cohort import claims, estimates
from calibration.cohort.estimates import (
    CLOSING,
    OPENING,
    Comparison,
    Distribution,
    Outcome,
    Thirds,
    by_speaker,
)
from calibration.cohort.result import Cohort, IndicatorSummary
from calibration.cohort.sample import Correction
from calibration.cohort.table import kind_of
from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.prose import Caution, listed_in_quotes
from instrument.rubric.model import Rubric
from reliability.resampling import FEW_GROUPS
from reliability.significance import holm

#: For saved scores whose rubric is not at hand.
LOW_CONFIDENCE = 0.5
#: A recogniser numbers the speakers of each recording afresh.
_ANONYMOUS = re.compile(r"(speaker|spk)[\s_-]*(\d+|[a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Question:
    """What was asked of a cohort. The first of the `indicators` is the headline."""

    indicators: Sequence[str]
    by: Sequence[str]
    regress: Sequence[str]
    at_least: int
    moments: int
    group_name: str


def analyse(
    table: pd.DataFrame,
    rubric: Rubric | None,
    conversations: Sequence[Conversation],
    asked: Question,
    correction: Correction | None,
    warnings: Sequence[str],
) -> Cohort:
    """`rubric` and `conversations` may be missing when the scores were saved."""
    levels, kind = _levels(int(table["level"].max()), rubric, asked.at_least), kind_of(table)
    unscored = [name for name in (rubric.indicators if rubric else ()) if name not in asked.indicators]
    table = table[table["indicator"].isin(asked.indicators)]
    if kind == "turn":
        # A turn counts in its speaker's whole session, and again in their third.
        table = pd.concat([table.assign(segment=None), table.dropna(subset="segment")], ignore_index=True)
    table = table.assign(
        group=pd.factorize(table["group_id"], sort=True)[0],
        whose=table.groupby(["participant", "segment"], dropna=False).ngroup(),
        appeared=table["level"] >= asked.at_least,
        unsure=_unsure(table, rubric) if kind != "turn" else float("nan"),
    )
    summaries, outcomes = {}, []
    for name in asked.indicators:
        by_share = kind == "turn" or (correction is not None and name in correction.yes_no)
        rows = table[table["indicator"] == name]
        summary, speakers, shown = _summary(rows, len(levels), asked, "appeared" if by_share else "level")
        quoted = claims.moments(name, shown[shown["appeared"]], conversations, rubric, asked.moments)
        summaries[name] = replace(summary, moments=quoted)
        outcomes.append(speakers)
    everyone, columns = pd.concat(outcomes), list(dict.fromkeys([*asked.by, *asked.regress]))
    rubrics = tuple(sorted(table["rubric"].unique()))
    naming = table.columns.intersection(["conversation", "speaker", "group_id", "participant", "person"])
    names = {name for column in naming for name in table[column].dropna().unique()}
    cohort = Cohort(
        rubric=" and ".join(rubrics),
        rubrics=rubrics,
        levels=levels,
        at_least=asked.at_least,
        unit="segment" if everyone["segment"].notna().any() else kind,
        group_name=asked.group_name,
        groups=table["group"].nunique(),
        conversations=table["conversation"].nunique(),
        participants=table.get("person", table["participant"]).nunique(),
        indicators=_holm_adjusted(summaries),
        correction=correction,
        caveats=(claims.SELF_SELECTION, *_caveats(rubric, asked.indicators, unscored)),
        warnings=(*dict.fromkeys(warnings), *_table_cautions(table), *_summary_cautions(summaries, table)),
        outcomes=_exported(everyone, columns),
        names=frozenset(names | {name for c in conversations for name in c.speakers if name}),
        sizes={c: dict(everyone.drop_duplicates("whose")[f"by {c}"].value_counts()) for c in columns},
    )
    return claims.worded(cohort)


def _summary(
    rows: pd.DataFrame, levels: int, asked: Question, outcome: Outcome
) -> tuple[IndicatorSummary, pd.DataFrame, pd.DataFrame]:
    """One indicator's summary, its speakers with their corrected outcome, and the units to quote from."""
    # Whole sessions where there are any, else the segments.
    units = rows[rows["segment"].isna()] if rows["segment"].isna().any() else rows
    speakers, subgroups, compared = by_speaker(units, levels), {}, list[Comparison]()
    for column in asked.by:
        subgroups[column] = dict[str, Distribution]()
        if len(known := units.dropna(subset=f"by {column}")):
            known = by_speaker(known, levels, known[f"by {column}"])
            value, known = known[f"by {column}"], known.select_dtypes("number")  # text is slow to slice
            subgroups[column] = {str(v): Distribution.of(side, levels) for v, side in known.groupby(value)}
            compared += estimates.comparisons(known, column, value, outcome, of_turns=kind_of(rows) == "turn")
    complete = speakers.dropna(subset=[f"by {column}" for column in asked.regress])
    terms, corrected = estimates.regress(complete, asked.regress, outcome)
    ends = rows[rows["segment"].isin([OPENING, CLOSING])]
    paired, thirds = ends[ends.groupby("participant")["segment"].transform("nunique") == 2], None
    if len(paired):
        thirds = Thirds.of(
            by_speaker(paired, levels, paired["segment"]), speakers=rows["participant"].nunique()
        )
    summary = IndicatorSummary(
        moments=(),
        outcome=outcome,
        overall=Distribution.of(speakers, levels),
        low_confidence_share=estimates.low_confidence_share(units),
        thirds=thirds,
        subgroups=subgroups,
        comparisons=tuple(compared),
        regression=terms,
    )
    speakers = speakers.assign(
        outcome=outcome, tool=speakers[outcome], corrected=pd.Series(corrected, complete.index, float)
    )
    return summary, speakers, paired[paired["segment"] == CLOSING] if thirds and not asked.by else units


def _holm_adjusted(summaries: Mapping[str, IndicatorSummary]) -> dict[str, IndicatorSummary]:
    """Over all of the comparisons. Among the corrected ones, those that could not be corrected count too."""
    every = [c for summary in summaries.values() for c in summary.comparisons]
    alone = iter(holm([c.p_holm for c in every]))
    best = iter(holm([c.p_holm if c.corrected_p_holm is None else c.corrected_p_holm for c in every]))

    def adjusted(c: Comparison) -> Comparison:
        p = next(best)
        return replace(c, p_holm=next(alone), corrected_p_holm=None if c.corrected_p_holm is None else p)

    return {
        name: replace(s, comparisons=tuple(map(adjusted, s.comparisons))) for name, s in summaries.items()
    }


def _exported(speakers: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """For other programs. A column of the user's that has the name of one of ours gains `by_`."""
    ours = ["group_id", "conversation", "speaker", "segment", "indicator", "outcome", "tool", "corrected"]
    counts = ["words", "turns"] if kind_of(speakers) == "turn" else ["words"]
    table = speakers[["participant", *ours, *counts]].astype(dict.fromkeys(counts, int))
    theirs: dict[str, Any] = {f"by_{c}" if c in table else c: speakers[f"by {c}"] for c in columns}
    return table.assign(**theirs).reset_index(drop=True)


def _caveats(rubric: Rubric | None, asked: Sequence[str], others: Sequence[str]) -> list[str]:
    """The rubric's, less those that speak only of other indicators."""

    def speaks_of(names: Sequence[str], caveat: str) -> bool:
        return any(re.search(rf"\b{name.replace('_', '.')}\b", caveat, re.IGNORECASE) for name in names)

    return [c for c in (rubric.caveats if rubric else ()) if speaks_of(asked, c) or not speaks_of(others, c)]


def _levels(highest: int, rubric: Rubric | None, at_least: int) -> tuple[str, ...]:
    """Without the rubric, levels have only their numbers, up to the highest that was given."""
    levels = rubric.levels if rubric else tuple(map(str, range(max(highest, 1) + 1)))
    if highest >= len(levels):
        raise InputError(f"The scores reach level {highest}, which {rubric} lacks. Give their own --rubric.")
    if not 0 < at_least < len(levels):
        raise InputError(
            f"--at-least {at_least} is not among the levels above the lowest. Give 1 to {len(levels) - 1}."
        )
    return levels


def chosen_indicators(
    table: pd.DataFrame, rubric: Rubric | None, asked: Sequence[str], coded: Sequence[str]
) -> list[str]:
    """Those asked for. Else all, in the rubric's order, but with the `coded` ones first."""
    scored = set(table["indicator"])
    known = [name for name in (rubric.indicators if rubric else ()) if name in scored]
    known += sorted(scored - set(known))
    if unknown := [name for name in asked if name not in scored]:
        raise InputError(
            f"The scores have no indicator {name!r}. Choose from: {', '.join(known)}." for name in unknown
        )
    return list(asked) or sorted(known, key=lambda name: name not in coded)


def _unsure(table: pd.DataFrame, rubric: Rubric | None) -> "pd.Series[float]":
    """1 for a unit that the tool is unsure of, else 0. NaN where that is not known."""
    if rubric and rubric.stress and table["confidence"].isna().all():
        # This engine gives no number, and is unsure only of short texts.
        return (table["words"] < rubric.stress.confidence_label.medium_words).astype(float)
    low = rubric.dialogue.confidence.low if rubric and rubric.dialogue else LOW_CONFIDENCE
    return (table["confidence"] < low).astype(float).where(table["confidence"].notna())


def _table_cautions(table: pd.DataFrame) -> Iterator[str]:
    if len(rubrics := sorted(table["rubric"].unique())) > 1:
        yield Caution(
            "several_rubrics",
            f"The scores span {len(rubrics)} rubric versions or digests ({listed_in_quotes(rubrics)}), so a "
            "difference may be the rubric's. Score all sessions again with one.",
        )
    spread = table.groupby("indicator")["raw"].agg(["nunique", "size"])
    if constant := list(spread.index[(spread["nunique"] == 1) & (spread["size"] > 1)]):
        yield Caution(
            "constant_scores",
            f"Every unit has the same score for {listed_in_quotes(constant)}, so no effect size is defined.",
        )
    if spread["size"].nunique() > 1:
        counts = ", ".join(f"{name} {size:,}" for name, size in spread["size"].items())
        yield Caution(
            "unequal_counts",
            f"The indicators have unequal numbers of scores ({counts}). Check for lost or edited rows.",
        )
    if (groups := table["group"].nunique()) < FEW_GROUPS:
        yield Caution("few_groups", f"There are few groups ({groups}), so the intervals are rough, and wide.")
    yield from _recurring_people(table) if "person" in table else _recurring_names(table)
    whole = set(table.loc[table["segment"].isna(), "participant"])
    if whole and (divided := sorted(set(table["participant"]) - whole)):
        yield Caution(
            "only_segments",
            "Scored only in segments, so in no distribution or comparison of whole sessions: {names}.",
            names=divided,
        )


def _recurring_people(table: pd.DataFrame) -> Iterator[str]:
    spread = table.groupby("person")[["participant", "group"]].nunique()
    if recurring := sorted(spread.index[spread["participant"] > 1]):
        apart = bool((spread["group"] > 1).any())
        yield Caution(
            "people_recur",
            "In shares and means, counted once for each time that they took part: {names}."
            + (" Give their sessions one group_id, or the intervals are too narrow." if apart else ""),
            names=recurring,
        )


def _recurring_names(table: pd.DataFrame) -> Iterator[str]:
    sessions = table.groupby("speaker")["conversation"].nunique()
    if names := [name for name in sessions.index[sessions > 1] if not _ANONYMOUS.fullmatch(name)]:
        yield Caution(
            "names_recur",
            "These names recur in several conversations, and each time count as another participant: "
            "{names}. If they are the same people, give --sessions a participant_id, and their "
            "conversations one group_id. Leave out a facilitator with --leave-out.",
            names=names,
        )


def _summary_cautions(summaries: Mapping[str, IndicatorSummary], table: pd.DataFrame) -> Iterator[str]:
    of_units = {name: s.low_confidence_share for name, s in summaries.items()}
    of_thirds = {name: s.thirds.low_confidence_share for name, s in summaries.items() if s.thirds}
    for what, shares in (("units", of_units), ("opening and closing thirds", of_thirds)):
        if thin := [f"{name} ({f'{s:.0%}' if s >= 0.01 else 'under 1%'})" for name, s in shares.items() if s]:
            said = f"Confidence is low for some {what}, from few words or hits; read the evidence"
            yield Caution("low_confidence", f"{said}: {', '.join(thin)}.")
    first = next(iter(summaries.values()))
    for by, values in first.subgroups.items():
        if len(values) < 2:
            yield Caution("one_subgroup", f"{by} has fewer than two values, so there is nothing to compare.")
        elif few := [value for value, subgroup in values.items() if subgroup.groups < FEW_GROUPS]:
            yield Caution(
                "small_subgroups",
                f"Comparisons by {by} rest on fewer than {FEW_GROUPS} groups for {{names}}.",
                names=few,
            )
    if first.thirds and (limits := first.thirds.words_change.ci) and limits[0] * limits[1] > 0:
        yield Caution(
            "talk_changed",
            f"Participants spoke {'more' if limits[0] > 0 else 'less'} in closing than in opening thirds, "
            "which alone moves the shares. Compare the raw scores too.",
        )
    if table["conversation"].notna().any() and not first.thirds:
        yield Caution(
            "no_thirds",
            "No speaker has a score in both an opening and a closing third, so those are not compared. "
            "Saved scores have thirds only if they were made with --segments 3.",
        )
