"""Scoring the versions of a recording, and finding the markers that one lost or gained."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from calibration.retest.alignment import Alignment
from calibration.retest.script import Script
from instrument.conversation import Conversation
from instrument.rubric.model import Rubric
from instrument.rubric.scorecard_rules import MEASURE, RUN
from instrument.scores import Evidence, levels_of
from instrument.scoring import score_conversations

#: Transcribers order overlapping speech differently. A marker that moved this many words is not lost.
DRIFT = 10
CONTEXT = 3
LONGEST_CONTEXT = 10
MOST_MARKERS = 10
MOST_EXAMPLES = 3


@dataclass(frozen=True)
class Quotation:
    """The words in a marker's place, and those around them."""

    before: str
    text: str
    after: str

    def __str__(self) -> str:
        return " ".join(filter(None, (self.before, self.text, self.after)))


@dataclass(frozen=True)
class Wording:
    """One place where a marker was lost or gained, as each transcript has it."""

    recording: str
    baseline: Quotation
    backend: Quotation
    cause: Literal["words", "punctuation"]


@dataclass(frozen=True)
class MarkerChange:
    """How often a marker was lost, or gained, in the recordings that are not flagged."""

    indicator: str
    marker: str
    count: int
    by_punctuation: int
    in_baseline: int
    examples: tuple[Wording, ...]


class Hit(NamedTuple):
    """A marker that was found, on the words from `start` up to `stop`."""

    indicator: str
    marker: str
    speaker: str | None
    start: int
    stop: int


class Score(NamedTuple):
    """`at_stake` is the part of `raw` that rests on the strongest hit, which one misheard word can take."""

    indicator: str
    raw: float
    level: int
    shows: bool
    at_stake: float


def _score(name: str, raw: float, evidence: Sequence[Evidence], rubric: Rubric) -> Score:
    level, card = int(levels_of(raw, rubric.indicators[name].cuts)), rubric.scorecards.get(name)
    weights = [e.weight for e in evidence if e.indicator == name and e.weight > 0 and not e.skipped]
    # A scorecard gives faint points to nearly all speech, so those do not show the behaviour.
    shows = raw != 0 and (card is None or level > 0)
    if not (shows and weights):
        return Score(name, raw, level, shows, 0.0)
    # Where the strongest turn decides the score, faint hits elsewhere do not share the risk.
    at_stake = min(raw, max(weights)) if card and card.clear else raw * max(weights) / sum(weights)
    return Score(name, raw, level, shows, at_stake)


def score_versions(
    scripts: Sequence[Script], recording: Conversation, speakers: Sequence[str | None], rubric: Rubric
) -> Iterator[tuple[list[Score], list[Hit]]]:
    """A speaker whose every word was lost scores 0: leaving them out would hide the loss."""
    versions = (
        replace(s.conversation(recording), id=str(n), group_id=str(n))
        for n, s in enumerate(scripts)
        if len(s)
    )
    scored = score_conversations(versions, rubric, evidence=True)
    outcomes = zip(scored.units, scored.raw.tolist(), scored.evidence or (), strict=True)
    heard = {(int(unit.group_id), unit.speaker): (values, evidence) for unit, values, evidence in outcomes}
    for number, script in enumerate(scripts):
        scores, hits = list[Score](), list[Hit]()
        for speaker in speakers:
            values, evidence = heard.get((number, speaker), ([0.0] * len(rubric.indicators), ()))
            scores += [
                _score(n, raw, evidence, rubric) for n, raw in zip(rubric.indicators, values, strict=True)
            ]
            # A cap moves on to the next hit, which is no change of wording. Nearly any misheard word would
            # change a scorecard's runs, so only markers are followed.
            hits += [
                Hit(e.indicator, e.marker, speaker, *script.span(e.turn, e.start, e.end))
                for e in evidence
                if e.skipped in (None, "capped") and not e.marker.startswith((RUN, MEASURE))
            ]
        yield scores, hits


class Change(NamedTuple):
    """`kind` is the change without its context, by which the commonest are chosen as examples."""

    marker: tuple[str, str]
    lost: bool
    kind: tuple[str, str]
    wording: Wording


def marker_changes(
    recording: str, baseline: Script, backend: Script, alignment: Alignment, hits: Sequence[Sequence[Hit]]
) -> Iterator[Change]:
    """`hits` are those of the baseline, of the backend's words in its punctuation, and of the backend."""

    def change(
        hit: Hit, ours: tuple[int, int], theirs: tuple[int, int], *, lost: bool, by_words: bool
    ) -> Change:
        quotations = _quoted(baseline, *ours), _quoted(backend, *theirs)
        kind = " ".join(baseline.keys[slice(*ours)]), " ".join(backend.keys[slice(*theirs)])
        return Change(
            hit[:2], lost, kind, Wording(recording, *quotations, "words" if by_words else "punctuation")
        )

    places, before = alignment.places, hits[0]
    # The backend's hits, on the baseline's words.
    halfway, after = (
        [h._replace(start=max(places[h.start], 0), stop=max(places[h.stop - 1], 0) + 1) for h in own]
        for own in hits[1:3]
    )
    lost, gained = _unpaired(before, after)
    lost_to_words, gained_by_punctuation = _unpaired(before, halfway)[0], _unpaired(after, halfway)[0]
    for at in sorted(lost):
        hit = before[at]
        theirs = bisect_left(places, hit.start), bisect_left(places, hit.stop)
        yield change(hit, (hit.start, hit.stop), theirs, lost=True, by_words=at in lost_to_words)
    for at in sorted(gained):
        hit, ours = hits[2][at], (after[at].start, after[at].stop)
        if set(alignment.kinds[hit.start : hit.stop]) == {"insert"}:
            ours = (places[hit.start] + 1,) * 2
        yield change(hit, ours, (hit.start, hit.stop), lost=False, by_words=at not in gained_by_punctuation)


def commonest(changes: Sequence[Change], in_baseline: Counter[tuple[str, str]]) -> Iterator[MarkerChange]:
    """Examples are of the commonest kinds, and first of those in which the marker's own words changed."""
    for marker, count in Counter(sorted(change.marker for change in changes)).most_common(MOST_MARKERS):
        own = [change for change in changes if change.marker == marker]
        kinds, first = Counter(c.kind for c in own), {c.kind: c.wording for c in reversed(own)}
        chosen = sorted(kinds, key=lambda kind: (kind[0] == kind[1], -kinds[kind]))[:MOST_EXAMPLES]
        by_punctuation = sum(change.wording.cause == "punctuation" for change in own)
        yield MarkerChange(
            *marker, count, by_punctuation, in_baseline[marker], tuple(first[k] for k in chosen)
        )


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
