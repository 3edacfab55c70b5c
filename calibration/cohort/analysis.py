"""From a cohort's table of scores to its result, with what a reader must know before printing it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from calibration.cohort import claims
from calibration.cohort.estimates import (
    CLOSING,
    OPENING,
    Comparison,
    Distribution,
    Measured,
    Thirds,
    comparisons,
    low_confidence_share,
)
from calibration.cohort.sample import Correction
from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.prose import Caution, listed_in_quotes
from instrument.results import UNEXPORTED, Frame, Result, frame
from instrument.rubric.model import Rubric
from reliability.estimate import Estimate
from reliability.resampling import FEW_GROUPS
from reliability.significance import holm

#: For saved scores whose rubric is not at hand.
LOW_CONFIDENCE = 0.5
#: A recogniser numbers the speakers of each recording afresh.
_ANONYMOUS = re.compile(r"(speaker|spk)[\s_-]*(\d+|[a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class IndicatorSummary:
    """`sentence` can be printed as it is, caveat included. `thirds` is None without paired thirds."""

    sentence: str
    moments: tuple[claims.Moment, ...]
    overall: Distribution
    low_confidence_share: float | None
    thirds: Thirds | None
    subgroups: dict[str, dict[str, Distribution]]
    comparisons: tuple[Comparison, ...]

    def parts(self) -> Iterator[tuple[str, object]]:
        """Each record that holds estimates, with its name."""
        yield "all", self.overall
        for by, values in self.subgroups.items():
            yield from ((f"{by}: {value}", subgroup) for value, subgroup in values.items())
        yield from ((f"{c.by}: {c.first} minus {c.second}", c) for c in self.comparisons)
        if paired := self.thirds:
            yield from (
                (OPENING, paired.opening),
                (CLOSING, paired.closing),
                ("closing minus opening", paired),
            )


@dataclass(frozen=True, repr=False)
class Cohort(Result):
    """`headline` is the sentence of the first indicator, which was chosen before any figure was seen."""

    headline: str
    rubric: str
    rubrics: tuple[str, ...]
    levels: tuple[str, ...]
    at_least: int
    groups: int
    conversations: int
    participants: int
    indicators: dict[str, IndicatorSummary]
    correction: Correction | None
    caveats: tuple[str, ...]
    warnings: tuple[str, ...]
    #: Of people, conversations and groups, for the shareable report to hide.
    names: frozenset[str] = field(metadata=UNEXPORTED)

    def to_frame(self) -> Frame:
        """A row per estimate."""
        rows = (
            (name, part, statistic, corrected, e.estimate, *(e.ci or (None, None)), e.reason, self.rubric)
            for name, summary in self.indicators.items()
            for part, record in summary.parts()
            for statistic, corrected, e in _estimates(record)
            if e
        )
        columns = "indicator part statistic corrected estimate ci_low ci_high reason rubric"
        return frame(rows, columns.split())

    def __repr__(self) -> str:
        return f"<Cohort of {self.participants:,} in {self.groups:,} groups, by {self.rubric}>"


def _estimates(record: object) -> Iterator[tuple[str, bool, Estimate | None]]:
    for name, value in vars(record).items():
        if isinstance(value, Measured):
            yield from ((name, False, value.tool), (name, True, value.corrected))
        elif isinstance(value, Estimate):
            yield name, False, value
        elif name == "level_shares":
            yield from ((f"share_at_level_{level}", False, share) for level, share in enumerate(value))


def analyse(
    table: pd.DataFrame,
    rubric: Rubric | None,
    conversations: Sequence[Conversation],
    *,
    indicators: Sequence[str],
    by: Sequence[str],
    at_least: int,
    moments: int,
    correction: Correction | None,
    warnings: Sequence[str],
) -> Cohort:
    """`rubric` and `conversations` may be missing when the scores were saved."""
    levels = _levels(int(table["level"].max()), rubric, at_least)
    table = table.assign(
        group=pd.factorize(table["group_id"], sort=True)[0],
        appeared=table["level"] >= at_least,
        unsure=_unsure(table, rubric),
    )
    coders = "model-labelled" if correction and correction.coded_by == "model" else "coded"
    sample = f"a {coders} sample" if correction else None

    def summary(name: str, rows: pd.DataFrame) -> IndicatorSummary:
        # Whole sessions where there are any, else the segments.
        units = rows[rows["segment"].isna()] if rows["segment"].isna().any() else rows
        ends = rows[rows["segment"].isin([OPENING, CLOSING])]
        paired = ends[ends.duplicated("participant", keep=False)]
        overall, behaviour = Distribution.of(units, len(levels)), claims.behaviour(name, levels[at_least])
        if thirds := Thirds.of(paired, speakers=rows["participant"].nunique()) if len(paired) else None:
            sentence, shown = (
                claims.thirds_sentence(thirds, behaviour, sample),
                paired[paired["segment"] == CLOSING],
            )
        else:
            noun = next((c for c in ("segment", "speaker") if units[c].notna().any()), "text")
            sentence, shown = claims.overall_sentence(overall, noun, behaviour, sample), units
        shown, subgroups, compared = shown[shown["appeared"]], {}, list[Comparison]()
        for column in by:
            value = units[f"by {column}"].dropna()
            known = units.select_dtypes(["number", "bool"]).loc[value.index]  # text is slow to slice
            subgroups[column] = {
                str(v): Distribution.of(side, len(levels)) for v, side in known.groupby(value)
            }
            compared += comparisons(known, column, value)
        quoted = (
            claims.moments(name, shown, conversations, rubric, moments) if rubric and conversations else ()
        )
        return IndicatorSummary(
            sentence, quoted, overall, low_confidence_share(units), thirds, subgroups, tuple(compared)
        )

    chosen = _indicators(set(table["indicator"]), rubric, indicators)
    summaries = {name: summary(name, table[table["indicator"] == name]) for name in chosen}
    adjusted = iter(holm([c.p_holm for each in summaries.values() for c in each.comparisons]))
    for name, each in summaries.items():
        summaries[name] = replace(
            each, comparisons=tuple(replace(c, p_holm=next(adjusted)) for c in each.comparisons)
        )
    rubrics = tuple(sorted(table["rubric"].unique()))
    naming = table.columns.intersection(["conversation", "speaker", "group_id", "participant", "person"])
    names = {name for column in naming for name in table[column].dropna().unique()}
    return Cohort(
        headline=summaries[chosen[0]].sentence,
        rubric=" and ".join(rubrics),
        rubrics=rubrics,
        levels=levels,
        at_least=at_least,
        groups=table["group"].nunique(),
        conversations=table["conversation"].nunique(),
        participants=table.get("person", table["participant"]).nunique(),
        indicators=summaries,
        correction=correction,
        caveats=(claims.SELF_SELECTION, *(rubric.caveats if rubric else ())),
        warnings=(*dict.fromkeys(warnings), *_table_cautions(table), *_summary_cautions(summaries, table)),
        names=frozenset(names | {name for c in conversations for name in c.speakers if name}),
    )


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


def _indicators(scored: set[str], rubric: Rubric | None, asked: Sequence[str]) -> list[str]:
    known = [name for name in (rubric.indicators if rubric else ()) if name in scored]
    known += sorted(scored - set(known))
    if unknown := [name for name in asked if name not in scored]:
        raise InputError(
            f"The scores have no indicator {name!r}. Choose from: {', '.join(known)}." for name in unknown
        )
    return list(dict.fromkeys(asked)) or known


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
    # A few strong instances make most of a rare behaviour's mean, and a sample may have missed them.
    showing = table["group"].where(table["level"] > 0).groupby(table["indicator"]).nunique()
    if (groups := table["group"].nunique()) < FEW_GROUPS:
        yield Caution("few_groups", f"There are few groups ({groups}), so the intervals are rough, and wide.")
    elif rare := list(showing.index[showing < FEW_GROUPS]):
        yield Caution(
            "rare_behaviour",
            f"Fewer than {FEW_GROUPS} groups get above the lowest level of {listed_in_quotes(rare)}, so the "
            "interval of the mean raw score may stop too low. Report the share in which it appeared.",
        )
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
