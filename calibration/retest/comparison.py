"""Comparing the transcripts of each recording."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

from calibration.retest.alignment import WordErrors, align, flag_of
from calibration.retest.lending import carry_speakers, match_speakers, with_baseline_punctuation
from calibration.retest.markers import Change, Score, marker_changes, score_versions
from calibration.retest.script import Script
from instrument.conversation import Conversation
from instrument.results import Progress, no_progress
from instrument.rubric.model import Rubric

#: Each backend's transcripts, by recording.
Transcripts = Mapping[str, Mapping[str, Conversation]]
#: From the baseline to the backend, changing one thing at a time.
STAGES = ("baseline", "words", "punctuation", "attribution")


@dataclass(frozen=True)
class Comparison:
    """One backend's transcript of one recording. `attribution` is words misattributed, and words aligned."""

    compared_with: str
    errors: WordErrors
    scores: Mapping[str, list[Score]]  # by stage
    attribution: tuple[int, int] | None
    changes: list[Change]
    baseline_markers: Counter[tuple[str, str]]


@dataclass(frozen=True)
class Recording:
    """A backend with no transcript of the recording has no comparison."""

    name: str
    group: str
    typical: str
    words: int
    units: int
    lacks_speakers: bool
    comparisons: Mapping[str, Comparison]


def compare_recordings(
    transcripts: Transcripts, rubric: Rubric, *, baseline: str | None, progress: Progress = no_progress
) -> Iterator[Recording]:
    names = sorted(transcripts[baseline] if baseline else set().union(*transcripts.values()))
    # Services with diarisation switched off may still call everyone Speaker 0.
    diarised = {
        b for b, own in transcripts.items() if any(len(set(t.speakers) - {None}) > 1 for t in own.values())
    }
    for done, name in enumerate(names):
        progress("Comparing recordings", done, len(names))
        versions = {backend: own[name] for backend, own in transcripts.items() if name in own}
        if recording := _compared(name, versions, rubric, baseline, diarised):
            yield recording


def _compared(
    name: str,
    transcripts: Mapping[str, Conversation],
    rubric: Rubric,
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
    # Words with no speaker are a unit only when most words have none.
    unscored = {*recording.left_out, None} if frame.has_speakers else recording.left_out
    speakers = [speaker for speaker in dict.fromkeys(frame.speakers) if speaker not in unscored]
    scripts[source] = frame
    # Without a baseline, the most typical transcript is itself compared with the next.
    standards = {
        b: frame if b == source else _on_speakers_of(frame, scripts[b], b in labelled) for b in ranked[:2]
    }
    scored = dict(
        zip(standards, score_versions([*standards.values()], recording, speakers, rubric), strict=True)
    )

    def compare(backend: str, other: str) -> Comparison:
        standard, script = standards[other], scripts[backend]
        alignment, attribution = align(standard, script), None
        # Speakers that the standard took from this backend cannot test it.
        lent = backend == source and other not in labelled
        carried = script if lent else carry_speakers(standard, script, alignment)
        versions = [with_baseline_punctuation(standard, carried, alignment), carried]
        if backend in labelled and not lent and standard.has_speakers:
            renamed, wrong, aligned = match_speakers(standard, script, alignment)
            versions, attribution = [*versions, renamed], (wrong, aligned)
        scores, hits = zip(scored[other], *score_versions(versions, recording, speakers, rubric), strict=True)
        return Comparison(
            compared_with=other,
            errors=WordErrors.between(standard, script),
            scores=dict(zip(STAGES, (*scores[:3], scores[-1]), strict=True)),
            attribution=attribution,
            changes=list(marker_changes(name, standard, carried, alignment, hits)),
            baseline_markers=Counter(hit[:2] for hit in hits[0]),
        )

    return Recording(
        name,
        group=recording.group_id,
        typical=ranked[0],
        words=len(scripts[ranked[0]].spoken),
        units=len(speakers),
        lacks_speakers=not frame.has_speakers and not any(t.is_text for t in transcripts.values()),
        comparisons={
            b: compare(b, others[0]) for b in scripts if (others := [o for o in standards if o != b])
        },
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
