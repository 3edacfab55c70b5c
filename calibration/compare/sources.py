"""What can be compared: a rubric, a dictionary, a table of scores or a function of the texts."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from calibration.fit.overlap import overlap, unit_turns
from calibration.scorers.table import read_outside
from coders.reference.model import ReferenceSet
from coders.reference.names import squashed
from coders.reference.sources import JSON_SUFFIXES
from instrument.dictionaries import SUFFIXES, imported
from instrument.files.errors import InputError
from instrument.files.grids import TABLE_SUFFIXES
from instrument.prose import listed
from instrument.rubric import load_rubric
from instrument.rubric.model import Rubric
from instrument.scores import Scores
from instrument.scoring import score_conversations
from reliability.arrays import Floats

Source: TypeAlias = str | os.PathLike[str] | Rubric | pd.DataFrame | Callable[[list[str]], Any]
_TABLES = TABLE_SUFFIXES | JSON_SUFFIXES | {".txt"}


@dataclass(frozen=True, eq=False)
class Opened:
    """`indicator` is the one of a rubric's that stands for whatever was coded."""

    what: Any
    title: str
    indicator: str | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Values:
    """By indicator, a number for each unit of the reference set, or NaN. `seen` were fitted on its texts."""

    raw: Mapping[str, Floats]
    seen: frozenset[str] = field(default_factory=frozenset)


def opened(source: Source) -> Opened:
    if isinstance(source, Rubric):
        return Opened(source, source.signature)
    if isinstance(source, pd.DataFrame) or callable(source):
        return Opened(source, "a function" if callable(source) else "a table of scores")
    text, indicator = os.fspath(source), None
    if "#" in text and not Path(text).exists():
        text, _, indicator = text.rpartition("#")
    if (suffix := Path(text).suffix.lower()) in _TABLES:
        return Opened(source, "a table of scores")
    rubric, left_out = imported(Path(text)) if suffix in SUFFIXES else (load_rubric(text), [])
    if indicator:
        rubric.chosen_indicators([indicator])
    warnings = (f"{text}: entries left out ({len(left_out):,}): {listed(left_out)}.",) if left_out else ()
    return Opened(rubric, rubric.signature + f", {indicator}" * bool(indicator), indicator, warnings)


def values_of(name: str, source: Opened, reference: ReferenceSet, rubric: Rubric) -> Values:
    if not isinstance(source.what, Rubric) and not callable(source.what):
        return Values(read_outside(source.what, reference, rubric).values)
    if not reference.conversations:
        raise InputError(f"The scorer {name} reads texts, but the codes have none. Give --transcripts.")
    found = (
        _by_rubric(source, reference) if isinstance(source.what, Rubric) else _called(name, source, reference)
    )
    if not found.raw:
        hint = " Say which of its own stands for it, as in NAME=SOURCE#CATEGORY." * (
            not callable(source.what)
        )
        raise InputError(f"The scorer {name} has no score for {listed(reference.indicators)}.{hint}")
    return found


def texts_of(reference: ReferenceSet) -> list[str]:
    return ["\n".join(turns) for turns in unit_turns(reference)]


def _by_rubric(source: Opened, reference: ReferenceSet) -> Values:
    rubric, talk = source.what, reference.conversations or ()
    scores = Scores.joined([score_conversations(talk, rubric, segments=n) for n in reference.segments])
    raw, own = scores.raw[reference.rows_in(scores.units)], {squashed(n): n for n in rubric.indicators}
    stands_for = {
        name: theirs
        for name in reference.indicators
        if (
            theirs := source.indicator
            or own.get(squashed(name))
            or own.get(squashed(reference.mapped_from.get(name, "")))
        )
    }
    fitted = overlap(rubric, reference)
    return Values(
        {name: raw[:, scores.indicators.index(theirs)] for name, theirs in stands_for.items()},
        frozenset(name for name, theirs in stands_for.items() if theirs in fitted),
    )


def _called(name: str, source: Opened, reference: ReferenceSet) -> Values:
    """It gives a number for each text or, for several indicators, a mapping or frame of them."""
    given, count = source.what(texts_of(reference)), len(reference.units)
    if not isinstance(given, Mapping | pd.DataFrame):
        if len(reference.indicators) > 1:
            raise InputError(f"Several indicators were coded, so {name} must return its scores by indicator.")
        given = {reference.indicators[0]: given}
    try:
        raw = {key: np.array(given[key], dtype=float) for key in reference.indicators if key in given}
    except (TypeError, ValueError):
        raise InputError(f"The scorer {name} returned something other than numbers.") from None
    if any(values.shape != (count,) or np.isinf(values).any() for values in raw.values()):
        raise InputError(
            f"The scorer {name} must return a finite number, or NaN, for each of {count:,} texts."
        )
    return Values(raw)
