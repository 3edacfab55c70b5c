"""Scoring conversations with any rubric: `scan` once, then `combine`."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np

from instrument.conversation import Conversation
from instrument.engines import dialogue, stress
from instrument.engines.adjusted_stress import adjusted
from instrument.files.errors import InputError
from instrument.rubric.model import MinimalPair, Passage, Rubric
from instrument.scanner.hits import Scan
from instrument.scanner.scanner import Scanner
from instrument.scores import Scores, levels_of
from instrument.tally import Tally, evidence_by_unit
from instrument.units import NO_UNIT

#: Large enough to spread the cost of each array operation, small enough to stay in the processor's cache.
BATCH_CHARACTERS = 1_000_000
BATCH_CONVERSATIONS = 5_000
SCANNERS_KEPT = 3
SCORED_SPEAKER, OTHER_SPEAKER = "scored", "other"
_local = threading.local()
BATCHES_IN_FLIGHT_PER_JOB = 4


def scan(conversations: Sequence[Conversation], rubric: Rubric, *, segments: int = 1) -> Scan:
    """Text to hits."""
    scanners: dict[object, Scanner] = vars(_local).setdefault("scanners", {})
    key = rubric.digest, rubric.marker_order
    scanners[key] = scanners.pop(key) if key in scanners else Scanner(rubric)
    if len(scanners) > SCANNERS_KEPT:
        del scanners[next(iter(scanners))]
    return scanners[key].scan(conversations, segments=segments)


def combine(scanned: Scan, rubric: Rubric, *, explain: bool = False) -> Tally:
    """Hits to `raw`. The rubric may have other weights than the scanned one, and fewer markers."""
    if rubric.engine == "dialogue":
        return dialogue.combine(scanned, rubric, explain=explain)
    tally = stress.combine(scanned, rubric, explain=explain)
    return adjusted(scanned, rubric, tally, explain=explain) if rubric.scorecards else tally


def score_batch(
    conversations: Sequence[Conversation], rubric: Rubric, *, segments: int = 1, evidence: bool = False
) -> Scores:
    scanned = scan(conversations, rubric, segments=segments)
    tally = combine(scanned, rubric, explain=evidence)
    units = scanned.layout.units
    levels = [
        levels_of(raw, indicator.cuts_for(units))
        for raw, indicator in zip(tally.raw.T, rubric.indicators.values(), strict=True)
    ]
    return Scores(
        rubric=rubric.signature,
        indicators=tuple(rubric.indicators),
        units=units,
        words=scanned.words,
        raw=tally.raw,
        level=np.column_stack(levels),
        confidence=tally.confidence,
        evidence=evidence_by_unit(scanned, tally) if evidence else None,
        details=None if tally.details is None else tuple(tally.details),
        caveats=rubric.caveats,
        warnings=_safety_warnings(scanned, tally, rubric),
    )


def _safety_warnings(scanned: Scan, tally: Tally, rubric: Rubric) -> tuple[str, ...]:
    """A table of scores has no column for the safety flag, and nobody should miss it."""
    if rubric.stress is None:
        return ()
    is_safety = np.array([rubric.stress.is_safety(marker) for _, marker in rubric.markers], dtype=bool)
    hits = tally.hits.take(is_safety[tally.hits.marker] & (tally.hits.skipped == 0))
    units = [scanned.layout.units[n].unit_id for n in np.unique(scanned.unit_at(hits.start)) if n != NO_UNIT]
    return (f"Self-harm language in: {', '.join(units)}. Follow your study's protocol.",) if units else ()


def score_conversations(
    conversations: Iterable[Conversation], rubric: Rubric, *, segments: int = 1, evidence: bool = False
) -> Scores:
    """Units come in the order of the conversations, then of each speaker's first turn."""
    return Scores.joined(
        [score_batch(b, rubric, segments=segments, evidence=evidence) for b in batches(conversations)]
    )


def batches(conversations: Iterable[Conversation]) -> Iterator[list[Conversation]]:
    """At least one batch, and never part of a conversation."""
    batch: list[Conversation] = []
    characters = 0
    for conversation in conversations:
        if characters >= BATCH_CHARACTERS or len(batch) >= BATCH_CONVERSATIONS:
            yield batch
            batch, characters = [], 0
        batch.append(conversation)
        characters += sum(map(len, conversation.texts))
    yield batch


def passage_conversation(passage: Passage, name: str) -> Conversation:
    """Two speakers take turns, and only the one who speaks last is scored."""
    texts = (passage,) if isinstance(passage, str) else passage
    speakers = [(SCORED_SPEAKER, OTHER_SPEAKER)[back % 2] for back in reversed(range(len(texts)))]
    return Conversation(name, name, speakers, texts, left_out=frozenset([OTHER_SPEAKER]))


def pair_conversations(pairs: Sequence[MinimalPair]) -> list[Conversation]:
    """Scanned together, these give units 2n and 2n + 1 for the higher and lower side of pair n."""
    passages = (passage for pair in pairs for passage in (pair.higher, pair.lower))
    return [passage_conversation(passage, str(number)) for number, passage in enumerate(passages)]


def broken_pairs(rubric: Rubric) -> list[tuple[str, MinimalPair]]:
    """The minimal pairs that the rubric does not keep in order, each with its indicator."""
    broken = []
    for column, (name, indicator) in enumerate(rubric.indicators.items()):
        raw = score_conversations(pair_conversations(indicator.pairs), rubric).raw[:, column]
        broken += [
            (name, pair)
            for pair, holds in zip(indicator.pairs, raw[::2] > raw[1::2], strict=True)
            if not holds
        ]
    return broken


def score_batches(
    conversations: Iterable[Conversation], rubric: Rubric, *, segments: int, evidence: bool, jobs: int
) -> Iterator[Scores]:
    """Batches are the same for any number of jobs, and so is the output."""
    if segments < 1 or jobs < 1:
        raise InputError(f"segments is {segments} and jobs is {jobs}. Give 1 or more for each.")
    work, waiting = (
        partial(score_batch, rubric=rubric, segments=segments, evidence=evidence),
        batches(conversations),
    )
    if jobs == 1:
        yield from map(work, waiting)
        return
    from joblib import Parallel, delayed

    with Parallel(n_jobs=jobs) as parallel:
        # Joblib would read ahead without limit, and in another thread.
        while window := list(islice(waiting, jobs * BATCHES_IN_FLIGHT_PER_JOB)):
            yield from parallel(map(delayed(work), window))
