"""Comparing the transcripts of one recording."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

from calibration.retest.alignment import WordErrors, align
from calibration.retest.flags import flag_of
from calibration.retest.lending import carry_speakers, match_speakers, with_baseline_punctuation
from calibration.retest.markers import Change, Scored, Stages, marker_changes, score_versions, scored_speakers
from calibration.retest.script import Script
from instrument.conversation import Conversation
from instrument.rubric.model import Rubric


@dataclass(frozen=True)
class Comparison:
    """One backend's transcript of one recording. `attribution` is words misattributed, and words aligned."""

    errors: WordErrors
    stages: Stages
    attribution: tuple[int, int] | None
    changes: tuple[Change, ...]
    baseline_markers: Counter[tuple[str, str]]


@dataclass(frozen=True)
class Recording:
    """A backend with no transcript of the recording has no comparison."""

    name: str
    group: str
    typical: str
    words: int
    units: int
    has_speakers: bool
    compared_with: Mapping[str, str]
    comparisons: Mapping[str, Comparison]


def compare_recording(
    name: str,
    transcripts: Mapping[str, Conversation],
    rubric: Rubric,
    *,
    baseline: str | None,
    diarised: Collection[str],
) -> Recording | None:
    """None if there is nothing to compare with. Backends in `diarised` are scored with their own speakers."""
    scripts = {backend: Script.of(transcript) for backend, transcript in transcripts.items()}
    labelled = [backend for backend, script in scripts.items() if backend in diarised and script.has_speakers]
    ranked = [baseline] if baseline else _most_typical_first(scripts)
    ranked = [backend for backend in ranked if backend in scripts and len(scripts[backend])]
    if not ranked:
        return None
    source = baseline or _source_of_speakers(ranked, labelled, scripts)
    recording, frame = transcripts[source], scripts[source]
    if not frame.has_speakers:
        frame = replace(frame, speakers=[None] * len(frame))
    # Without a baseline, the most typical transcript is itself compared with the next.
    standards = {
        backend: frame if backend == source else _on_speakers_of(frame, scripts[backend], backend in labelled)
        for backend in ranked[:2]
    }
    against = {b: other for b in scripts for other in [o for o in standards if o != b][:1]}
    scorer = _Scorer(name, recording, scored_speakers(frame, recording), rubric)
    scores = dict(zip(standards, scorer.score(*standards.values()), strict=True))
    comparisons = {
        backend: scorer.compare(
            standards[other],
            scores[other],
            frame if backend == source else scripts[backend],
            own_speakers=backend in labelled,
            lent_speakers=backend == source and other not in labelled,
        )
        for backend, other in against.items()
    }
    return Recording(
        name,
        group=recording.group_id,
        typical=ranked[0],
        words=len(scripts[ranked[0]].spoken),
        units=len(scorer.speakers),
        has_speakers=frame.has_speakers,
        compared_with=against,
        comparisons=comparisons,
    )


class _Scorer(NamedTuple):
    name: str
    recording: Conversation
    speakers: tuple[str | None, ...]
    rubric: Rubric

    def score(self, *scripts: Script) -> list[Scored]:
        return score_versions(scripts, self.recording, self.speakers, self.rubric)

    def compare(
        self, baseline: Script, before: Scored, backend: Script, *, own_speakers: bool, lent_speakers: bool
    ) -> Comparison:
        """With `lent_speakers`, the baseline's speakers came from this backend, so they cannot test it."""
        alignment = align(baseline, backend)
        carried = backend if lent_speakers else carry_speakers(baseline, backend, alignment)
        versions = [with_baseline_punctuation(baseline, carried, alignment), carried]
        attribution = None
        if own_speakers and not lent_speakers and baseline.has_speakers:
            renamed, wrong, aligned = match_speakers(baseline, backend, alignment)
            versions, attribution = [*versions, renamed], (wrong, aligned)
        scores = self.score(*versions)
        stages = Stages(before, words=scores[0], punctuation=scores[1], attribution=scores[-1])
        changes = marker_changes(self.name, baseline, carried, alignment, stages)
        return Comparison(
            errors=WordErrors.between(baseline, backend),
            stages=Stages(*(stage._replace(hits=()) for stage in stages)),
            attribution=attribution,
            changes=tuple(changes),
            baseline_markers=Counter((hit.indicator, hit.marker) for hit in before.hits),
        )


def _on_speakers_of(frame: Script, script: Script, own_speakers: bool) -> Script:
    alignment = align(frame, script)
    if own_speakers and frame.has_speakers:
        return match_speakers(frame, script, alignment)[0]
    return carry_speakers(frame, script, alignment)


def _most_typical_first(scripts: Mapping[str, Script]) -> list[str]:
    """By the sum of word distances to the others, then the longer first."""
    distance = dict.fromkeys(scripts, 0.0)
    for first, second in combinations(scripts, 2):
        errors = WordErrors.between(scripts[first], scripts[second])
        for backend in (first, second):
            distance[backend] += errors.errors / max(errors.baseline_words, errors.backend_words, 1)
    return sorted(scripts, key=lambda backend: (distance[backend], -len(scripts[backend]), backend))


def _source_of_speakers(ranked: list[str], labelled: list[str], scripts: Mapping[str, Script]) -> str:
    """The most typical transcript that names speakers and has not failed, or else the most typical."""
    for backend in ranked:
        if backend in labelled and not flag_of(WordErrors.between(scripts[ranked[0]], scripts[backend])):
            return backend
    return ranked[0]
