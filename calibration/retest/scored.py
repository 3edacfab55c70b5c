"""Scoring versions of one recording on the baseline's units."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.retest.script import Script
from instrument.conversation import Conversation
from instrument.rubric.model import Rubric
from instrument.scores import Evidence, levels_of
from instrument.scoring import score_conversations
from reliability.arrays import Floats


class Hit(NamedTuple):
    """A marker that was found, on the words from `start` up to `stop`."""

    indicator: str
    marker: str
    speaker: str | None
    start: int
    stop: int


class Scored(NamedTuple):
    """The arrays have a row for each of the baseline's speakers, and a column for each indicator.

    `at_stake` is the part of `raw` that rests on the strongest hit, which one misheard word can take away.
    """

    raw: Floats
    level: NDArray[np.intp]
    at_stake: Floats
    hits: tuple[Hit, ...]


def scored_speakers(script: Script, recording: Conversation) -> tuple[str | None, ...]:
    """Words with no speaker are a unit only when most words have none."""
    speakers = dict.fromkeys(script.speakers)
    if script.has_speakers:
        speakers.pop(None, None)
    return tuple(speaker for speaker in speakers if speaker not in recording.left_out)


def score_versions(
    scripts: Sequence[Script], recording: Conversation, speakers: Sequence[str | None], rubric: Rubric
) -> list[Scored]:
    """A speaker whose every word was lost scores 0: leaving them out would hide the loss."""
    versions = [
        replace(script.conversation(recording), id=str(number), group_id=str(number), segment=None)
        for number, script in enumerate(scripts)
        if len(script)
    ]
    scores = score_conversations(versions, rubric, evidence=True)
    raw = np.zeros((len(scripts), len(speakers), len(rubric.indicators)))
    at_stake = np.zeros_like(raw)
    hits: list[list[Hit]] = [[] for _ in scripts]
    for unit, values, evidence in zip(scores.units, scores.raw, scores.evidence or (), strict=True):
        if unit.speaker in speakers:
            number, row = int(unit.group_id), speakers.index(unit.speaker)
            raw[number, row] = values
            at_stake[number, row] = values * [_strongest_share(evidence, name) for name in scores.indicators]
            hits[number] += [
                Hit(e.indicator, e.marker, unit.speaker, *scripts[number].span(e.turn, e.start, e.end))
                for e in evidence
                if e.skipped
                in (None, "capped")  # a cap moves on to the next hit, which is no change of wording
            ]
    cuts = [indicator.cuts for indicator in rubric.indicators.values()]
    level = np.stack([levels_of(raw[..., column], cut) for column, cut in enumerate(cuts)], axis=-1)
    return [Scored(*version) for version in zip(raw, level, at_stake, map(tuple, hits), strict=True)]


def _strongest_share(evidence: Sequence[Evidence], indicator: str) -> float:
    weights = [e.weight for e in evidence if e.indicator == indicator and e.weight > 0 and not e.skipped]
    return max(weights) / sum(weights) if weights else 0.0
