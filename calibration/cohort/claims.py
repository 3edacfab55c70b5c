"""The sentence that a programme can print, and the moments quoted after it."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from calibration.cohort.results import Correction, Distribution, Moment, Thirds
from instrument.conversation import Conversation
from instrument.evidence import extract
from instrument.prose import counted
from instrument.rubric.model import Rubric
from instrument.units import THIRDS
from reliability.estimate import Estimate

SELF_SELECTION = (
    "Participants chose to take part, so this describes how they spoke and does not show that the "
    "programme caused a change."
)
#: Shorter sentences ("Fair point.") say little when quoted alone.
QUOTABLE_WORDS = 8
#: Some units have only a sentence that is quoted already.
CANDIDATES_PER_MOMENT = 3


class Wording(NamedTuple):
    """What a sentence is about."""

    indicator: str
    levels: tuple[str, ...]
    at_least: int
    correction: Correction | None

    @property
    def behaviour(self) -> str:
        # Levels are cut on rates, so wording can be present and yet fall short of the first.
        name = self.levels[self.at_least]
        level = f"level {name}" if name.isdecimal() else f"the level {name}"
        return f"wording that signals {self.indicator.replace('_', ' ')} appeared, at {level} or above,"

    @property
    def corrected(self) -> str:
        by_model = self.correction and self.correction.coded_by == "model"
        return f"Corrected against a {'model-labelled' if by_model else 'coded'} sample"


def thirds_sentence(thirds: Thirds, wording: Wording) -> str:
    opening, closing = thirds.opening, thirds.closing
    after, before, change = closing.appeared.corrected, opening.appeared.corrected, thirds.change.corrected
    corrected = (
        " These shares are not corrected, since such thirds were not coded." if wording.correction else ""
    )
    if after and before and change and change.estimate is not None:
        corrected = (
            f" {wording.corrected}, the shares are {_share(after)} and {_share(before)} "
            f"({_change(change)}){_stray(after, before)}."
        )
    again = f" ({thirds.pairs:,} times in all)" if thirds.pairs > thirds.participants else ""
    return (
        f"Across {_workshops(thirds.groups, thirds.conversations)} and "
        f"{counted(thirds.participants, 'participant')} who spoke in both the opening and the closing "
        f"third{again}, {wording.behaviour} in {_share(closing.appeared.tool)} of closing thirds "
        f"against {_share(opening.appeared.tool)} of opening thirds "
        f"({_change(thirds.change.tool)}).{corrected} They spoke {closing.words / thirds.pairs:,.0f} "
        f"words each in the closing third and {opening.words / thirds.pairs:,.0f} in the opening "
        f"third, on average; more talk alone makes a behaviour appear. {SELF_SELECTION}"
    )


def overall_sentence(overall: Distribution, wording: Wording, *, noun: str) -> str:
    """For scores without thirds."""
    corrected = overall.appeared.corrected
    correction = (
        f" {wording.corrected}, the share is {_share(corrected)} "
        f"({_interval(corrected, 'z.0f')}){_stray(corrected)}."
        if corrected and corrected.estimate is not None
        else ""
    )
    return (
        f"Across {counted(overall.units, noun)} in {counted(overall.groups, 'group')}, "
        f"{wording.behaviour} in {_share(overall.appeared.tool)} "
        f"({_interval(overall.appeared.tool, 'z.0f')}), with {overall.mean_words:,.0f} words each on "
        f"average.{correction} {SELF_SELECTION}"
    )


def moments(
    indicator: str,
    shown: pd.DataFrame,
    conversations: Sequence[Conversation],
    rubric: Rubric,
    count: int,
) -> tuple[Moment, ...]:
    """The strongest hit of each of the highest-scoring units in `shown`, from different conversations."""
    shown = shown.assign(source=shown["conversation"].fillna(shown["participant"]))
    best = shown.sort_values("raw", ascending=False, kind="stable").drop_duplicates("source")
    candidates = best[["unit_id", "source", "segment"]].head(CANDIDATES_PER_MOMENT * count).fillna("")
    by_sentence: dict[str, Moment] = {}
    for unit_id, source, segment in candidates.itertuples(index=False):
        parts = [conversation for conversation in conversations if conversation.id == source]
        evidence = extract(parts, rubric, indicators=[indicator], segments=len(THIRDS) if segment else 1)
        hits = [
            h
            for h in evidence.hits
            if h.unit_id == unit_id and h.weight > 0 and h.sentence not in by_sentence
        ]
        if hit := max(
            hits, key=lambda h: (len(h.sentence.split()) >= QUOTABLE_WORDS, h.weight), default=None
        ):
            by_sentence[hit.sentence] = Moment(
                hit.conversation, hit.speaker, hit.turn, hit.time, hit.marker, hit.text, hit.sentence
            )
        if len(by_sentence) == count:
            break
    return tuple(by_sentence.values())


def _stray(*shares: Estimate) -> str:
    if all(0 <= (share.estimate or 0) <= 1 for share in shares):
        return ""
    return "; too little was coded to keep the correction within 0% to 100%"


def _workshops(groups: int, conversations: int) -> str:
    inside = f" ({counted(conversations, 'conversation')})" if conversations > groups else ""
    return counted(groups, "workshop") + inside


def _share(share: Estimate) -> str:
    shown = f"{share.estimate:z.0%}"
    # "0%" would say never, and "100%" always.
    return (
        {"0%": "under 1%", "100%": "over 99%"}.get(shown, shown) if 0 < (share.estimate or 0) < 1 else shown
    )


def _change(change: Estimate) -> str:
    return (
        f"a difference of {change.scaled(100).estimate:+z.0f} points, {_interval(change, '+z.0f', unit='')}"
    )


def _interval(share: Estimate, form: str, unit: str = "%") -> str:
    limits = share.scaled(100).ci
    return (
        f"95% interval {limits[0]:{form}}{unit} to {limits[1]:{form}}{unit}" if limits else str(share.reason)
    )
