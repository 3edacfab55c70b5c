"""What a reader must know before printing a cohort's figures."""

import re
from collections.abc import Iterator, Mapping

import pandas as pd

from calibration.cohort.results import IndicatorSummary
from instrument.prose import Caution, listed_in_quotes
from reliability.resampling import FEW_GROUPS

#: A recogniser numbers the speakers of each recording afresh.
_ANONYMOUS = re.compile(r"(speaker|spk)[\s_-]*(\d+|[a-z])", re.IGNORECASE)


def table_warnings(table: pd.DataFrame, rubrics: tuple[str, ...]) -> Iterator[str]:
    if len(rubrics) > 1:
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
    else:
        yield from _rare_behaviours(table)
    yield from _recurring_people(table) if "person" in table else _recurring_names(table)
    whole = set(table.loc[table["segment"].isna(), "participant"])
    if whole and (divided := sorted(set(table["participant"]) - whole)):
        yield Caution(
            "only_segments",
            "Scored only in segments, so in no distribution or comparison of whole sessions: {names}.",
            names=divided,
        )


def summary_warnings(summaries: Mapping[str, IndicatorSummary], *, of_conversations: bool) -> Iterator[str]:
    yield from _low_confidence("units", {name: s.low_confidence_share for name, s in summaries.items()})
    yield from _low_confidence(
        "opening and closing thirds",
        {name: s.thirds.low_confidence_share for name, s in summaries.items() if s.thirds},
    )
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
    if of_conversations and not first.thirds:
        yield Caution(
            "no_thirds",
            "No speaker has a score in both an opening and a closing third, so those are not compared. "
            "Saved scores have thirds only if they were made with --segments 3.",
        )


def _rare_behaviours(table: pd.DataFrame) -> Iterator[str]:
    """A few strong instances make most of such a mean, and a sample that missed them cannot show it."""
    showing = table["group"].where(table["level"] > 0).groupby(table["indicator"]).nunique()
    if rare := list(showing.index[showing < FEW_GROUPS]):
        yield Caution(
            "rare_behaviour",
            f"Fewer than {FEW_GROUPS} groups get above the lowest level of {listed_in_quotes(rare)}, so the "
            "interval of the mean raw score may stop too low. Report the share in which it appeared.",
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


def _low_confidence(what: str, shares: Mapping[str, float | None]) -> Iterator[str]:
    if thin := [
        f"{name} ({f'{share:.0%}' if share >= 0.01 else 'under 1%'})"
        for name, share in shares.items()
        if share
    ]:
        yield Caution(
            "low_confidence",
            f"Confidence is low for some {what}, from few words or hits; read the evidence: "
            f"{', '.join(thin)}.",
        )
