"""Scoring the versions of a recording, and finding the markers that one lost or gained."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from calibration.retest.alignment import Alignment
from calibration.retest.results import MarkerChange, Quotation, Wording
from calibration.retest.script import Script
from instrument.conversation import Conversation
from instrument.rubric.model import Rubric
from instrument.scores import Evidence, levels_of
from instrument.scoring import score_conversations
from reliability.arrays import Floats

#: Transcribers order overlapping speech differently. A marker that moved this many words is not lost.
DRIFT = 10
CONTEXT = 3
LONGEST_CONTEXT = 10
MOST_MARKERS = 10
MOST_EXAMPLES = 3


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


class Stages(NamedTuple):
    """Scores from the baseline to the backend, changing one thing at a time."""

    baseline: Scored
    words: Scored
    punctuation: Scored
    attribution: Scored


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
            # A cap moves on to the next hit, which is no change of wording.
            hits[number] += [
                Hit(e.indicator, e.marker, unit.speaker, *scripts[number].span(e.turn, e.start, e.end))
                for e in evidence
                if e.skipped in (None, "capped")
            ]
    cuts = [indicator.cuts for indicator in rubric.indicators.values()]
    level = np.stack([levels_of(raw[..., column], cut) for column, cut in enumerate(cuts)], axis=-1)
    return [Scored(*version) for version in zip(raw, level, at_stake, map(tuple, hits), strict=True)]


def _strongest_share(evidence: Sequence[Evidence], indicator: str) -> float:
    weights = [e.weight for e in evidence if e.indicator == indicator and e.weight > 0 and not e.skipped]
    return max(weights) / sum(weights) if weights else 0.0


class Change(NamedTuple):
    """`kind` is the change without its context, by which the commonest are chosen as examples."""

    indicator: str
    marker: str
    lost: bool
    kind: tuple[str, str]
    wording: Wording


def marker_changes(
    recording: str, baseline: Script, backend: Script, alignment: Alignment, stages: Stages
) -> Iterator[Change]:
    """The markers that were lost, then those that were gained."""

    def change(
        hit: Hit, ours: tuple[int, int], theirs: tuple[int, int], *, lost: bool, by_words: bool
    ) -> Change:
        quotations = _quoted(baseline, *ours), _quoted(backend, *theirs)
        wording = Wording(recording, *quotations, "words" if by_words else "punctuation")
        kind = " ".join(baseline.keys[slice(*ours)]), " ".join(backend.keys[slice(*theirs)])
        return Change(hit.indicator, hit.marker, lost, kind, wording)

    places, before = alignment.places, stages.baseline.hits
    halfway = [_placed(hit, places) for hit in stages.words.hits]
    after = [_placed(hit, places) for hit in stages.punctuation.hits]
    lost, gained = _unpaired(before, after)
    lost_to_words, gained_by_punctuation = _unpaired(before, halfway)[0], _unpaired(after, halfway)[0]
    for position in sorted(lost):
        hit = before[position]
        theirs = bisect_left(places, hit.start), bisect_left(places, hit.stop)
        yield change(hit, (hit.start, hit.stop), theirs, lost=True, by_words=position in lost_to_words)
    for position in sorted(gained):
        hit = stages.punctuation.hits[position]
        ours = after[position].start, after[position].stop
        if set(alignment.kinds[hit.start : hit.stop]) == {"insert"}:
            ours = (places[hit.start] + 1,) * 2
        yield change(
            hit, ours, (hit.start, hit.stop), lost=False, by_words=position not in gained_by_punctuation
        )


def commonest(
    changes: Iterable[Change], in_baseline: Counter[tuple[str, str]], *, lost: bool
) -> tuple[MarkerChange, ...]:
    by_marker: dict[tuple[str, str], list[Change]] = defaultdict(list)
    for change in changes:
        if change.lost == lost:
            by_marker[change.indicator, change.marker].append(change)
    ranked = sorted(by_marker.items(), key=lambda item: (-len(item[1]), item[0]))
    return tuple(
        MarkerChange(
            *marker,
            count=len(own),
            by_punctuation=sum(change.wording.cause == "punctuation" for change in own),
            in_baseline=in_baseline[marker],
            examples=_examples(own),
        )
        for marker, own in ranked[:MOST_MARKERS]
    )


def _placed(hit: Hit, places: Sequence[int]) -> Hit:
    """A backend's hit, on the baseline's words."""
    return hit._replace(start=max(places[hit.start], 0), stop=max(places[hit.stop - 1], 0) + 1)


def _unpaired(first: Sequence[Hit], second: Sequence[Hit]) -> tuple[set[int], set[int]]:
    """The positions left over on each side when hits of one marker and speaker pair off, nearest first."""
    candidates = defaultdict(list)
    for position, hit in enumerate(second):
        candidates[hit[:3]].append(position)
    near = sorted(
        (abs(hit.start - second[other].start), position, other)
        for position, hit in enumerate(first)
        for other in candidates[hit[:3]]
        if max(hit.start - second[other].stop, second[other].start - hit.stop) <= DRIFT
    )
    left, right = set(range(len(first))), set(range(len(second)))
    for _, position, other in near:
        if position in left and other in right:
            left.remove(position)
            right.remove(other)
    return left, right


def _quoted(script: Script, start: int, stop: int) -> Quotation:
    """With the rest of a short sentence, since its last mark may be what changed."""
    ends = (end for end in range(stop, stop + LONGEST_CONTEXT) if script.ends_sentence(end - 1))
    end = max(next(ends, 0), stop + CONTEXT)
    marked = script.text(start, stop)
    if stop - start > 2 * LONGEST_CONTEXT:
        marked = (
            f"{script.text(start, start + LONGEST_CONTEXT)} … {script.text(stop - LONGEST_CONTEXT, stop)}"
        )
    parts = script.text(start - CONTEXT, start), marked, script.text(stop, end)
    return Quotation(*(" ".join(part.split()) for part in parts))


def _examples(changes: Sequence[Change]) -> tuple[Wording, ...]:
    """The commonest kinds, and first those in which the marker's own words changed."""
    first = {change.kind: change.wording for change in reversed(changes)}
    counts = Counter(change.kind for change in changes)
    kinds = sorted(counts, key=lambda kind: (kind[0] == kind[1], -counts[kind]))
    return tuple(first[kind] for kind in kinds[:MOST_EXAMPLES])
