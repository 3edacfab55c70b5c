"""Scoring texts and transcripts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Unpack

from instrument.conversation import Conversation
from instrument.results import Progress, no_progress
from instrument.rubric.catalog import RubricSource, load_rubric
from instrument.rubric.verdicts import cautions
from instrument.scores import Scores
from instrument.scoring import score_batches, score_conversations
from instrument.texts import ReadingLog, TextSource, read_texts
from instrument.texts.options import TextOptions
from instrument.units import UnitKind, unit_noun

__all__ = ["Scores", "TextOptions", "load_rubric", "score", "score_text", "stream_scores"]


def score(
    texts: TextSource,
    *,
    rubric: RubricSource = "dialogue",
    unit: UnitKind = "speaker",
    segments: int = 1,
    evidence: bool = True,
    jobs: int = 1,
    progress: Progress = no_progress,
    **options: Unpack[TextOptions],
) -> Scores:
    """Score each speaker in each conversation, or each text, on every indicator of a rubric.

    `texts` is a transcript, a table, a folder, a list of those, a DataFrame, or a mapping from id to text.
    `unit="turn"` scores each turn, in the context of what the other speaker last said.
    `segments=3` scores opening, middle and closing thirds. `evidence=False` is several times faster.
    `jobs` spreads the work through joblib, whose `parallel_config` can send it to a Dask cluster.
    """
    batches = stream_scores(
        texts,
        rubric=rubric,
        unit=unit,
        segments=segments,
        evidence=evidence,
        jobs=jobs,
        progress=progress,
        **options,
    )
    return Scores.joined(list(batches))


def stream_scores(
    texts: TextSource,
    *,
    rubric: RubricSource = "dialogue",
    unit: UnitKind = "speaker",
    segments: int = 1,
    evidence: bool = False,
    jobs: int = 1,
    progress: Progress = no_progress,
    **options: Unpack[TextOptions],
) -> Iterator[Scores]:
    """As `score`, but a batch at a time, for corpora that do not fit in memory.

    The last batch carries the warnings from reading. A bad file raises `InputError` only at the end.
    """
    loaded, log = load_rubric(rubric), ReadingLog()
    conversations = read_texts(texts, log=log, unit=unit, **options)
    batches = score_batches(conversations, loaded, segments=segments, evidence=evidence, jobs=jobs)
    held, units = next(batches), 0
    for batch in batches:
        units += len(held.units)
        progress("Units scored", units, None)
        yield held
        held = batch
    known = cautions(loaded, unit_noun(held.units), loaded.indicators) if held.units else ()
    yield replace(held, warnings=(*held.warnings, *log.warnings, *known))


def score_text(text: str, *, rubric: RubricSource = "dialogue") -> Scores:
    """Score one text, given as a string, with its evidence."""
    loaded = load_rubric(rubric)
    scores = score_conversations([Conversation.of_text("text", text)], loaded, evidence=True)
    return replace(scores, warnings=(*scores.warnings, *cautions(loaded, "text", loaded.indicators)))
