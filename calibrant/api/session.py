"""A page for one conversation, or for two."""

from collections.abc import Sequence
from typing import Unpack

from instrument.files.errors import InputError
from instrument.portrait import Session, portrait
from instrument.prose import listed
from instrument.rubric.catalog import RubricSource, load_rubric
from instrument.rubric.verdicts import verdicts_of
from instrument.texts.log import ReadingLog
from instrument.texts.options import TextOptions
from instrument.texts.reading import TextSource, read_texts

__all__ = ["Session", "compare_conversations", "describe_conversation"]


def describe_conversation(
    transcript: TextSource, *, rubric: RubricSource = "dialogue", **options: Unpack[TextOptions]
) -> Session:
    """Who spoke and answered whom, and where each behaviour showed. `calibrant.report` makes its page."""
    return _session([transcript], rubric, options)


def compare_conversations(
    first: TextSource,
    second: TextSource,
    *,
    rubric: RubricSource = "dialogue",
    **options: Unpack[TextOptions],
) -> Session:
    """As `describe_conversation`, for two side by side."""
    return _session([first, second], rubric, options)


def _session(sources: Sequence[TextSource], source: RubricSource, options: TextOptions) -> Session:
    rubric, log = load_rubric(source), ReadingLog()
    # Read together, so that an alias need only fit one, and pseudonyms hold across both.
    talks = list(read_texts(sources[0] if len(sources) == 1 else sources, log=log, **options))  # type: ignore[arg-type]
    if len(talks) != len(sources) or any(talk.is_text for talk in talks):
        raise InputError(
            f"Give one conversation a file. These hold {len(talks):,} conversations or texts: "
            f"{listed([talk.id for talk in talks])}. For many, use calibrant cohort."
        )
    portraits, warnings = zip(*(portrait(talk, rubric) for talk in talks), strict=True)
    judged = [
        f"{one.indicator.replace('_', ' ')} on {one.unit}s, {one.verdict}"
        + " against a model's codes" * (one.coded_by == "model")
        for one in verdicts_of(rubric)
    ]
    validation = "This rubric has not been validated against trained coders of conversations like this one."
    if judged:
        validation = (
            f"This rubric was judged against coders: {'; '.join(judged)}. Nothing else was validated."
        )
    said = (*log.warnings, *(text for own in warnings for text in own))
    return Session(rubric.signature, tuple(rubric.indicators), portraits, validation, said)
