"""From the comparisons of single recordings to the figures of a backend, or of a pair of backends."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, pairwise
from statistics import fmean

import numpy as np
import pandas as pd

from calibration.retest.agreement import Agreement, absolute_icc, agreement_of, flip_rate
from calibration.retest.alignment import flags_of
from calibration.retest.comparison import STAGES, Recording
from calibration.retest.markers import MarkerChange, Score, commonest
from reliability.averages import mean, ratio
from reliability.bounds import SHARE, Bounds
from reliability.estimate import Estimate
from reliability.resampling import resample_sums

ERROR_COUNTS = ("baseline_words", "substitutions", "deletions", "insertions")


@dataclass(frozen=True)
class Movement:
    """The mean change in a raw score from one cause, with its sign and without."""

    bias: Estimate
    size: Estimate


@dataclass(frozen=True)
class IndicatorRetest(Agreement):
    """Flagged recordings are included, except in `without_flagged`.

    `movement` has `words`, `punctuation` and, for a backend with its own speakers, `attribution`. For such a
    backend, `with_baseline_speakers` is the agreement that it would have without attribution errors.
    """

    baseline_mean: float | None
    baseline_sd: float | None
    movement: Mapping[str, Movement]
    without_flagged: Agreement
    with_baseline_speakers: Agreement | None


@dataclass(frozen=True)
class RecordingRetest:
    """`movement` is the mean absolute change in raw scores, over the baseline's mean standard deviation."""

    recording: str
    compared_with: str
    baseline_words: int
    words: int | None
    wer: float | None
    movement: float | None
    flag: str | None


@dataclass(frozen=True)
class BackendRetest:
    """`misattributed` is the share of aligned words given to the wrong speaker, where it names speakers."""

    wer: float | None
    wer_ci: tuple[float, float] | None
    wer_without_flagged: float | None
    word_errors: Mapping[str, int]
    misattributed: Estimate | None
    flagged: tuple[str, ...]
    indicators: Mapping[str, IndicatorRetest]
    markers_lost: tuple[MarkerChange, ...]
    markers_gained: tuple[MarkerChange, ...]
    recordings: tuple[RecordingRetest, ...]


@dataclass(frozen=True)
class BackendPair:
    """Two backends against each other on one indicator, flagged recordings included."""

    first: str
    second: str
    indicator: str
    units: int
    icc: Estimate
    flip_rate: Estimate


def scores_at(stage: str, backend: str, recordings: Sequence[Recording]) -> pd.DataFrame:
    """A row for each unit and indicator, in the same order at every stage and for every backend."""
    rows = ((r.name, r.group, *score) for r in recordings for score in r.comparisons[backend].scores[stage])
    table = pd.DataFrame(rows, columns=["recording", "group", *Score._fields])
    return table.astype({"raw": float, "level": int, "shows": bool, "at_stake": float})


def summarise_backend(
    backend: str, recordings: Sequence[Recording], indicators: Sequence[str], *, baseline_is_true: bool
) -> BackendRetest:
    own = {r.name: r.comparisons[backend] for r in recordings if backend in r.comparisons}
    # A transcript that only this backend has can be neither compared nor missing.
    expected = [r for r in recordings if r.name in own or backend != r.typical]
    flags = flags_of([own[r.name].errors if r.name in own else None for r in expected])
    flagged = tuple(r.name for r, flag in zip(expected, flags, strict=True) if flag)
    whole = [r for r in expected if r.name in own]
    sound = [r for r in whole if r.name not in flagged]
    attributed = [r for r in whole if own[r.name].attribution]
    stages = {stage: scores_at(stage, backend, whole) for stage in STAGES[: None if attributed else -1]}
    by_indicator = {name: _indicator(name, stages, flagged, baseline_is_true) for name in indicators}

    def error_rate(among: Sequence[Recording]) -> Estimate:
        errors, groups = [own[r.name].errors for r in among], [r.group for r in among]
        return ratio([e.errors for e in errors], [e.baseline_words for e in errors], groups=groups)

    misattributed = None
    if attributed:
        counts, groups = (
            np.array([own[r.name].attribution for r in attributed]),
            [r.group for r in attributed],
        )
        sums = resample_sums(counts.T, groups=groups)
        misattributed = sums.estimate(lambda s: s[0] / s[1], reason="no words are aligned", bounds=SHARE)
    first, *_, last = stages.values()
    moved = (last["raw"] - first["raw"]).abs().groupby(first["recording"]).mean()
    # One scale for all indicators: on its own scale, a single hit of a rare one would swamp the rest.
    spread = fmean(indicator.baseline_sd or 0.0 for indicator in by_indicator.values())
    movement = (moved / spread).to_dict() if spread > 1e-12 else {}

    def entry(r: Recording, flag: str | None) -> RecordingRetest:
        if not (c := own.get(r.name)):
            return RecordingRetest(r.name, r.typical, r.words, None, None, None, flag)
        words = c.errors.baseline_words, c.errors.backend_words
        return RecordingRetest(r.name, c.compared_with, *words, c.errors.rate, movement.get(r.name), flag)

    changes = [change for r in sound for change in own[r.name].changes]
    markers = sum((own[r.name].baseline_markers for r in sound), Counter[tuple[str, str]]())
    wer = error_rate(whole)
    return BackendRetest(
        wer=wer.estimate,
        wer_ci=wer.ci,
        wer_without_flagged=error_rate(sound).estimate,
        word_errors={name: sum(getattr(c.errors, name) for c in own.values()) for name in ERROR_COUNTS},
        misattributed=misattributed,
        flagged=flagged,
        indicators=by_indicator,
        markers_lost=tuple(commonest([change for change in changes if change.lost], markers)),
        markers_gained=tuple(commonest([change for change in changes if not change.lost], markers)),
        recordings=tuple(map(entry, expected, flags)),
    )


def compare_pairs(
    backends: Sequence[str], recordings: Sequence[Recording], indicators: Sequence[str]
) -> Iterator[BackendPair]:
    for names in combinations(backends, 2):
        shared = [recording for recording in recordings if set(names) <= recording.comparisons.keys()]
        sides = [scores_at("attribution", name, shared) for name in names]
        for indicator in indicators:
            a, b = (side[side["indicator"] == indicator] for side in sides)
            yield BackendPair(*names, indicator, len(a), absolute_icc(a, b), flip_rate(a, b))


def _indicator(
    name: str, stages: Mapping[str, pd.DataFrame], flagged: Sequence[str], baseline_is_true: bool
) -> IndicatorRetest:
    stages = {stage: table[table["indicator"] == name] for stage, table in stages.items()}
    first, *_, last = stages.values()
    agreement, sound = (
        partial(agreement_of, baseline_is_true=baseline_is_true),
        ~first["recording"].isin(flagged),
    )
    movement, groups = {}, first["group"].tolist()
    for before, cause in pairwise(stages):
        step = stages[cause]["raw"] - stages[before]["raw"]
        sums = resample_sums([step.abs(), np.ones(len(step))], groups=groups)
        size = sums.estimate(lambda s: s[0] / s[1], reason="there are no units", bounds=Bounds(lower=0.0))
        movement[cause] = Movement(mean(step, groups=groups), size)
    return IndicatorRetest(
        **vars(agreement(first, last)),
        baseline_mean=float(first["raw"].mean()) if len(first) else None,
        baseline_sd=float(first["raw"].std()) if len(first) > 1 else None,
        movement=movement,
        without_flagged=agreement(first[sound], last[sound]),
        with_baseline_speakers=agreement(first, stages["punctuation"]) if "attribution" in stages else None,
    )
