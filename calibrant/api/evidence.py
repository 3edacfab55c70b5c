"""Showing why a score is what it is."""

from collections.abc import Collection
from typing import Unpack

from calibrant.api.score import TextOptions
from instrument.evidence import ExtractedEvidence, extract
from instrument.rubric.catalog import RubricSource, load_rubric
from instrument.texts import ReadingLog, TextSource, read_texts
from instrument.units import UnitKind

__all__ = ["ExtractedEvidence", "extract_evidence"]


def extract_evidence(
    texts: TextSource,
    *,
    rubric: RubricSource = "dialogue",
    indicators: Collection[str] = (),
    unit: UnitKind = "speaker",
    segments: int = 1,
    **options: Unpack[TextOptions],
) -> ExtractedEvidence:
    """Each hit with its rule, sentence, turn and time; the skipped hits; and the turns where nothing matched.

    `texts` and `unit` are as for `score`. `indicators` narrows the result to some of the rubric's.
    `calibrant.report` turns the result into a transcript with highlights.
    """
    loaded, log = load_rubric(rubric), ReadingLog()
    conversations = list(read_texts(texts, log=log, unit=unit, **options))
    names = [indicators] if isinstance(indicators, str) else indicators
    return extract(conversations, loaded, indicators=names, segments=segments, warnings=log.warnings)
