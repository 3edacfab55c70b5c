"""A whole test-retest study, from each backend's transcripts."""

from collections.abc import Iterator, Mapping, Sequence

from calibration.retest.advice import advise
from calibration.retest.agreement import FEWEST_GROUPS
from calibration.retest.comparison import Recording, compare_recording
from calibration.retest.results import BackendRetest, Retest, Simulation
from calibration.retest.summary import compare_pairs, summarise_backend
from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.prose import Caution
from instrument.results import Progress, no_progress
from instrument.rubric.model import Rubric

#: Each backend's transcripts, by recording.
Transcripts = Mapping[str, Mapping[str, Conversation]]


def run_retest(
    transcripts: Transcripts,
    rubric: Rubric,
    *,
    baseline: str | None,
    simulation: Simulation | None = None,
    warnings: Sequence[str] = (),
    progress: Progress = no_progress,
) -> Retest:
    recordings = list(compare_recordings(transcripts, rubric, baseline=baseline, progress=progress))
    if not any(recording.comparisons and recording.units for recording in recordings):
        raise InputError(
            "No recording has a speaker to score in two transcripts. Give a recording the same file name "
            "in every folder; only the ending may differ."
        )
    compared, indicators = (
        [backend for backend in transcripts if backend != baseline],
        tuple(rubric.indicators),
    )
    backends = {
        backend: summarise_backend(backend, recordings, indicators, baseline_is_true=baseline is not None)
        for backend in compared
    }
    backends = dict(sorted(backends.items(), key=lambda item: (item[1].wer is None, item[1].wer or 0.0)))
    return Retest(
        rubric=rubric.signature,
        baseline=baseline,
        simulation=simulation,
        recordings=len(recordings),
        units=sum(recording.units for recording in recordings),
        indicators=indicators,
        backends=backends,
        pairs=() if baseline else tuple(compare_pairs(compared, recordings, indicators)),
        advice=tuple(advise(backends, has_baseline=baseline is not None, simulated=simulation is not None)),
        warnings=(
            *warnings,
            *_left_out(transcripts, recordings, baseline),
            *_limits(transcripts, recordings, backends),
        ),
    )


def compare_recordings(
    transcripts: Transcripts, rubric: Rubric, *, baseline: str | None, progress: Progress = no_progress
) -> Iterator[Recording]:
    names = sorted(transcripts[baseline] if baseline else set().union(*transcripts.values()))
    diarised = {backend for backend, found in transcripts.items() if _tells_speakers_apart(found)}
    for done, name in enumerate(names):
        progress("Comparing recordings", done, len(names))
        versions = {backend: found[name] for backend, found in transcripts.items() if name in found}
        if recording := compare_recording(name, versions, rubric, baseline=baseline, diarised=diarised):
            yield recording


def _tells_speakers_apart(transcripts: Mapping[str, Conversation]) -> bool:
    """Services with diarisation switched off may still call everyone Speaker 0."""
    return any(len(set(transcript.speakers) - {None}) > 1 for transcript in transcripts.values())


def _left_out(
    transcripts: Transcripts, recordings: Sequence[Recording], baseline: str | None
) -> Iterator[str]:
    usable = {recording.name for recording in recordings if baseline or recording.comparisons}
    if unused := sorted(set().union(*transcripts.values()) - usable):
        lack = f"no words in {baseline}" if baseline else "nothing to be compared with"
        yield Caution(
            "recordings_left_out", f"These recordings have {lack}, and are left out: {{names}}.", names=unused
        )


def _limits(
    transcripts: Transcripts, recordings: Sequence[Recording], backends: Mapping[str, BackendRetest]
) -> Iterator[str]:
    texts = {
        name for found in transcripts.values() for name, transcript in found.items() if transcript.is_text
    }
    if whole := [r.name for r in recordings if not r.has_speakers and r.name not in texts]:
        yield Caution(
            "no_speakers",
            "With no speakers to carry over, each of these recordings is one unit: {names}.",
            names=whole,
        )
    if len({recording.group for recording in recordings}) < FEWEST_GROUPS:
        yield Caution(
            "few_groups", f"With fewer than {FEWEST_GROUPS} recordings or groups, every verdict is uncertain."
        )
    for name, backend in backends.items():
        if missing := [found.recording for found in backend.recordings if found.flag == "missing"]:
            yield Caution(
                "recordings_missing",
                f"{name} lacks these recordings, so its figures cannot include them: {{names}}.",
                names=missing,
            )
    if len(transcripts) == len(backends) == 2 and any(backend.flagged for backend in backends.values()):
        yield Caution(
            "two_backends",
            "With two backends and no baseline, a flag shows that one of them failed, but not which.",
        )
