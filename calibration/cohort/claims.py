"""The sentence that a programme can print, and the moments quoted after it."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from calibration.cohort.estimates import Distribution, Thirds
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


def thirds_sentence(thirds: Thirds, behaviour: str, sample: str | None) -> str:
    """`sample` says what corrects the figures, if anything does."""
    opening, closing = thirds.opening, thirds.closing
    after, before, change = closing.appeared.corrected, opening.appeared.corrected, thirds.change.corrected
    corrected = " These shares are not corrected, since such thirds were not coded." if sample else ""
    if after and before and change and change.estimate is not None:
        corrected = (
            f" Corrected against {sample}, the shares are {_share(after)} and {_share(before)} "
            f"({_change(change)}){_stray(after, before)}."
        )
    inside = f" ({thirds.conversations:,} conversations)" if thirds.conversations > thirds.groups else ""
    again = f" ({thirds.pairs:,} times in all)" if thirds.pairs > thirds.participants else ""
    return (
        f"Across {counted(thirds.groups, 'workshop')}{inside} and "
        f"{counted(thirds.participants, 'participant')} who spoke in both the opening and the closing "
        f"third{again}, {behaviour} in {_share(closing.appeared.tool)} of closing thirds "
        f"against {_share(opening.appeared.tool)} of opening thirds "
        f"({_change(thirds.change.tool)}).{corrected} They spoke {closing.words / thirds.pairs:,.0f} "
        f"words each in the closing third and {opening.words / thirds.pairs:,.0f} in the opening "
        f"third, on average; more talk alone makes a behaviour appear. {SELF_SELECTION}"
    )


def overall_sentence(overall: Distribution, noun: str, behaviour: str, sample: str | None) -> str:
    """For scores without thirds."""
    tool, share, corrected = overall.appeared.tool, overall.appeared.corrected, ""
    if share and share.estimate is not None:
        corrected = (
            f" Corrected against {sample}, the share is {_share(share)} ({_interval(share)}){_stray(share)}."
        )
    return (
        f"Across {counted(overall.units, noun)} in {counted(overall.groups, 'group')}, {behaviour} in "
        f"{_share(tool)} ({_interval(tool)}), with {overall.mean_words:,.0f} words each on "
        f"average.{corrected} {SELF_SELECTION}"
    )


def behaviour(indicator: str, level: str) -> str:
    """Levels are cut on rates, so wording can be present and yet fall short of the first."""
    named = f"level {level}" if level.isdecimal() else f"the level {level}"
    return f"wording that signals {indicator.replace('_', ' ')} appeared, at {named} or above,"


def _stray(*shares: Estimate) -> str:
    if all(0 <= (share.estimate or 0) <= 1 for share in shares):
        return ""
    return "; too little was coded to keep the correction within 0% to 100%"


def _share(share: Estimate) -> str:
    shown = f"{share.estimate:z.0%}"
    # "0%" would say never, and "100%" always.
    return (
        {"0%": "under 1%", "100%": "over 99%"}.get(shown, shown) if 0 < (share.estimate or 0) < 1 else shown
    )


def _change(change: Estimate) -> str:
    return f"a difference of {change.scaled(100).estimate:+z.0f} points, {_interval(change, '{:+z.0f}')}"


def _interval(share: Estimate, form: str = "{:z.0f}%") -> str:
    limits = share.scaled(100).ci
    return f"95% interval {' to '.join(map(form.format, limits))}" if limits else str(share.reason)


@dataclass(frozen=True)
class Moment:
    conversation: str | None
    speaker: str | None
    turn: int
    time: float | None
    marker: str
    text: str
    sentence: str


def moments(
    indicator: str, shown: pd.DataFrame, conversations: Sequence[Conversation], rubric: Rubric, count: int
) -> tuple[Moment, ...]:
    """The strongest hit of each of the highest-scoring units in `shown`, from different conversations."""
    best = shown.sort_values("raw", ascending=False, kind="stable").drop_duplicates("session")
    candidates = best[["unit_id", "session", "segment"]].head(CANDIDATES_PER_MOMENT * count).fillna("")
    quoted: dict[str, Moment] = {}
    for unit_id, session, segment in candidates.itertuples(index=False):
        parts = [conversation for conversation in conversations if conversation.id == session]
        hits = extract(parts, rubric, indicators=[indicator], segments=len(THIRDS) if segment else 1).hits
        if fresh := [h for h in hits if h.unit_id == unit_id and h.weight > 0 and h.sentence not in quoted]:
            h = max(fresh, key=lambda h: (len(h.sentence.split()) >= QUOTABLE_WORDS, h.weight))
            quoted[h.sentence] = Moment(
                h.conversation, h.speaker, h.turn, h.time, h.marker, h.text, h.sentence
            )
        if len(quoted) == count:
            break
    return tuple(quoted.values())
