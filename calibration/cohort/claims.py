"""The sentence that a programme can print, and the moments quoted after it."""

from collections.abc import Mapping

import pandas as pd

from calibration.cohort.results import Distribution, Moment, Thirds
from instrument.conversation import THIRDS, Conversation
from instrument.evidence import extract
from instrument.rubric.model import Rubric
from reliability.estimate import Estimate

SELF_SELECTION = (
    "Participants chose to take part, so this describes how they spoke and does not show that the "
    "programme caused a change."
)
#: Shorter sentences ("Fair point.") say little when quoted alone.
QUOTABLE_WORDS = 8


def thirds_sentence(indicator: str, thirds: Thirds, threshold: str) -> str:
    opening, closing = thirds.opening, thirds.closing
    after, before, change = closing.appeared.corrected, opening.appeared.corrected, thirds.change.corrected
    corrected = ""
    if after and before and change and change.estimate is not None:
        corrected = (
            f" Corrected against a coded sample, the shares are {_share(after)} and {_share(before)} "
            f"({_change(change)})."
        )
    return (
        f"Across {_workshops(thirds.groups, thirds.conversations)} and "
        f"{_counted(thirds.participants, 'participant')} who spoke in both the opening and the closing "
        f"third, {_behaviour(indicator, threshold)} in {_share(closing.appeared.tool)} of closing thirds "
        f"against {_share(opening.appeared.tool)} of opening thirds "
        f"({_change(thirds.change.tool)}).{corrected} They spoke {closing.words / thirds.participants:,.0f} "
        f"words each in the closing third and {opening.words / thirds.participants:,.0f} in the opening "
        f"third, on average; more talk alone makes a behaviour appear. {SELF_SELECTION}"
    )


def overall_sentence(indicator: str, found: Distribution, threshold: str, *, noun: str) -> str:
    """For scores without thirds."""
    corrected = found.appeared.corrected
    correction = (
        f" Corrected against a coded sample, the share is {_share(corrected)} "
        f"({_interval(corrected, '.0f')})."
        if corrected and corrected.estimate is not None
        else ""
    )
    return (
        f"Across {_counted(found.units, noun)} in {_counted(found.groups, 'group')}, "
        f"{_behaviour(indicator, threshold)} in {_share(found.appeared.tool)} "
        f"({_interval(found.appeared.tool, '.0f')}), with {found.mean_words:,.0f} words each on "
        f"average.{correction} {SELF_SELECTION}"
    )


def moments(
    indicator: str,
    shown: pd.DataFrame,
    conversations: Mapping[str, list[Conversation]],
    rubric: Rubric,
    count: int,
) -> tuple[Moment, ...]:
    """The strongest hit of each of the highest-scoring units in `shown`, from different conversations."""
    shown = shown.assign(source=shown["conversation"].fillna(shown["participant"]))
    chosen = shown.sort_values("raw", ascending=False, kind="stable").drop_duplicates("source").head(count)
    found = []
    for unit_id, source, segment in (
        chosen[["unit_id", "source", "segment"]].fillna("").itertuples(index=False)
    ):
        evidence = extract(
            conversations[source], rubric, indicators=[indicator], segments=len(THIRDS) if segment else 1
        )
        hits = [hit for hit in evidence.hits if hit.unit_id == unit_id and hit.weight > 0]
        if hit := max(
            hits, key=lambda h: (len(h.sentence.split()) >= QUOTABLE_WORDS, h.weight), default=None
        ):
            found.append(
                Moment(hit.conversation, hit.speaker, hit.turn, hit.time, hit.marker, hit.text, hit.sentence)
            )
    return tuple(found)


def _behaviour(indicator: str, threshold: str) -> str:
    return f"wording that signals {indicator.replace('_', ' ')} appeared{threshold}"


def _workshops(groups: int, conversations: int) -> str:
    inside = f" ({_counted(conversations, 'conversation')})" if conversations > groups else ""
    return _counted(groups, "workshop") + inside


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _share(share: Estimate) -> str:
    return f"{share.estimate:z.0%}"


def _change(change: Estimate) -> str:
    return (
        f"a difference of {change.scaled(100).estimate:+z.0f} points, {_interval(change, '+z.0f', unit='')}"
    )


def _interval(share: Estimate, form: str, unit: str = "%") -> str:
    limits = share.scaled(100).ci
    return (
        f"95% interval {limits[0]:{form}}{unit} to {limits[1]:{form}}{unit}" if limits else str(share.reason)
    )
