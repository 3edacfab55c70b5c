"""From the comparisons of single recordings to the figures of a backend, or of a pair of backends."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

import numpy as np

from calibration.retest.agreement import Column, absolute_icc, agreement_of, flip_rate
from calibration.retest.comparison import Comparison, Recording
from calibration.retest.flags import flags_of
from calibration.retest.markers import Stages, commonest
from calibration.retest.results import (
    Agreement,
    BackendPair,
    BackendRetest,
    IndicatorRetest,
    Movement,
    RecordingRetest,
)
from reliability.arrays import Floats
from reliability.averages import mean, ratio
from reliability.bounds import SHARE, Bounds
from reliability.estimate import Estimate
from reliability.resampling import resample_sums

ERROR_COUNTS = ("baseline_words", "substitutions", "deletions", "insertions")


@dataclass(frozen=True)
class Sample:
    """Some recordings that a backend transcribed."""

    backend: str
    recordings: Sequence[Recording]

    @property
    def comparisons(self) -> list[Comparison]:
        return [recording.comparisons[self.backend] for recording in self.recordings]

    @property
    def unit_groups(self) -> list[str]:
        return [recording.group for recording in self.recordings for _ in range(recording.units)]

    def column(self, stage: str, position: int) -> Column:
        scores = [getattr(comparison.stages, stage) for comparison in self.comparisons]
        raw = np.concatenate([np.zeros(0), *(score.raw[:, position] for score in scores)])
        level = np.concatenate([np.zeros(0, np.intp), *(score.level[:, position] for score in scores)])
        at_stake = np.concatenate([np.zeros(0), *(score.at_stake[:, position] for score in scores)])
        return Column(raw, level, at_stake)

    def error_rate(self) -> Estimate:
        errors = [comparison.errors for comparison in self.comparisons]
        groups = [recording.group for recording in self.recordings]
        return ratio([e.errors for e in errors], [e.baseline_words for e in errors], groups=groups)

    def misattributed(self) -> Estimate | None:
        own = [
            (r.group, c.attribution)
            for r, c in zip(self.recordings, self.comparisons, strict=True)
            if c.attribution
        ]
        if not own:
            return None
        sums = resample_sums(np.array([counts for _, counts in own]).T, groups=[group for group, _ in own])
        return sums.estimate(lambda s: s[0] / s[1], reason="no words are aligned", bounds=SHARE)


def summarise_backend(
    backend: str, recordings: Sequence[Recording], indicators: Sequence[str], *, baseline_is_true: bool
) -> BackendRetest:
    # A transcript that only this backend has can be neither compared nor missing.
    recordings = [r for r in recordings if backend in r.comparisons or backend != r.typical]
    flags = flags_of(
        [r.comparisons[backend].errors if backend in r.comparisons else None for r in recordings]
    )
    whole = Sample(backend, [recording for recording in recordings if backend in recording.comparisons])
    sound = Sample(
        backend, [recording for recording, flag in zip(recordings, flags, strict=True) if not flag]
    )
    by_indicator = {
        name: _indicator(whole, sound, column, baseline_is_true) for column, name in enumerate(indicators)
    }
    # One scale for all indicators: on its own scale, a single hit of a rare one would swamp the rest.
    spread = fmean(indicator.baseline_sd or 0.0 for indicator in by_indicator.values())
    changes = [change for comparison in sound.comparisons for change in comparison.changes]
    markers = sum(
        (comparison.baseline_markers for comparison in sound.comparisons), Counter[tuple[str, str]]()
    )
    error_rate = whole.error_rate()
    return BackendRetest(
        wer=error_rate.estimate,
        wer_ci=error_rate.ci,
        wer_without_flagged=sound.error_rate().estimate,
        word_errors={name: sum(getattr(c.errors, name) for c in whole.comparisons) for name in ERROR_COUNTS},
        misattributed=whole.misattributed(),
        flagged=tuple(recording.name for recording, flag in zip(recordings, flags, strict=True) if flag),
        indicators=by_indicator,
        markers_lost=commonest(changes, markers, lost=True),
        markers_gained=commonest(changes, markers, lost=False),
        recordings=tuple(
            _recording(backend, r, flag, spread) for r, flag in zip(recordings, flags, strict=True)
        ),
    )


def compare_pairs(
    backends: Sequence[str], recordings: Sequence[Recording], indicators: Sequence[str]
) -> Iterator[BackendPair]:
    for names in combinations(backends, 2):
        shared = [recording for recording in recordings if set(names) <= recording.comparisons.keys()]
        samples = [Sample(name, shared) for name in names]
        groups = samples[0].unit_groups
        for position, indicator in enumerate(indicators):
            a, b = (sample.column("attribution", position) for sample in samples)
            yield BackendPair(
                *names, indicator, len(groups), absolute_icc(a, b, groups), flip_rate(a, b, groups)
            )


def _indicator(whole: Sample, sound: Sample, position: int, baseline_is_true: bool) -> IndicatorRetest:
    def agreement(sample: Sample, stage: str) -> Agreement:
        columns = sample.column("baseline", position), sample.column(stage, position)
        return agreement_of(*columns, sample.unit_groups, baseline_is_true=baseline_is_true)

    own_speakers = any(comparison.attribution for comparison in whole.comparisons)
    stages = Stages._fields if own_speakers else Stages._fields[:-1]
    raw = [whole.column(stage, position).raw for stage in stages]
    return IndicatorRetest(
        **vars(agreement(whole, "attribution")),
        baseline_mean=float(raw[0].mean()) if len(raw[0]) else None,
        baseline_sd=float(raw[0].std(ddof=1)) if len(raw[0]) > 1 else None,
        movement={
            stage: _movement(step, whole.unit_groups)
            for stage, step in zip(stages[1:], np.diff(raw, axis=0), strict=True)
        },
        without_flagged=agreement(sound, "attribution"),
        with_baseline_speakers=agreement(whole, "punctuation") if own_speakers else None,
    )


def _movement(step: Floats, groups: Sequence[str]) -> Movement:
    sums = resample_sums([np.abs(step), np.ones(len(step))], groups=groups)
    size = sums.estimate(lambda s: s[0] / s[1], reason="there are no units", bounds=Bounds(lower=0.0))
    return Movement(mean(step, groups=groups), size)


def _recording(backend: str, recording: Recording, flag: str | None, spread: float) -> RecordingRetest:
    if backend not in recording.comparisons:
        return RecordingRetest(recording.name, recording.typical, recording.words, None, None, None, flag)
    comparison = recording.comparisons[backend]
    moved = np.abs(comparison.stages.attribution.raw - comparison.stages.baseline.raw)
    return RecordingRetest(
        recording=recording.name,
        compared_with=recording.compared_with[backend],
        baseline_words=comparison.errors.baseline_words,
        words=comparison.errors.backend_words,
        wer=comparison.errors.rate,
        movement=float(moved.mean()) / spread if moved.size and spread > 1e-12 else None,
        flag=flag,
    )
