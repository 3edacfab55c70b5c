"""A whole test-retest study, from each backend's transcripts to the advice."""

from collections.abc import Iterator, Mapping, Sequence

from calibration.retest.comparison import Recording, compare_recording
from calibration.retest.results import BackendRetest, Retest, Simulation
from calibration.retest.summary import compare_pairs, summarise_backend
from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.prose import Caution
from instrument.results import Progress, no_progress
from instrument.rubric.model import Rubric
from reliability.resampling import FEWEST_GROUPS

#: Each backend's transcripts, by recording.
Transcripts = Mapping[str, Mapping[str, Conversation]]
_ADVICE = {
    "survives": "use {}",
    "raw only": "use the raw scores, not the levels, of {}",
    "groups only": "compare only group means of {}",
    "fails": "do not use {}",
    "uncertain": "this study cannot tell about {}",
}
#: A simulation's verdicts often differ from a real backend's, so they are told and not recommended.
_OUTCOMES = {
    "survives": "{} held up",
    "raw only": "only the raw scores of {} held up",
    "groups only": "only group means of {} held up",
    "fails": "{} broke down",
    "uncertain": "the result is unclear for {}",
}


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
    compared = [backend for backend in transcripts if backend != baseline]
    indicators = tuple(rubric.indicators)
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
    diarised = {backend for backend, own in transcripts.items() if _tells_speakers_apart(own)}
    for done, name in enumerate(names):
        progress("Comparing recordings", done, len(names))
        versions = {backend: own[name] for backend, own in transcripts.items() if name in own}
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
    texts = {name for own in transcripts.values() for name, transcript in own.items() if transcript.is_text}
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
        if missing := [own.recording for own in backend.recordings if own.flag == "missing"]:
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


def advise(backends: Mapping[str, BackendRetest], *, has_baseline: bool, simulated: bool) -> Iterator[str]:
    if simulated:
        yield (
            "This is a simulation. It shows which indicators are the more sensitive, not how a real backend "
            "will do. Before choosing one, retest it on some of your own recordings."
        )
    elif not has_baseline:
        yield (
            "With no baseline, these verdicts say only that backends agree with each other. They can share "
            "errors, above all when they run the same model."
        )
    wording = _OUTCOMES if simulated else _ADVICE
    for name, backend in backends.items():
        yield f"With {name}, {_verdicts(backend, wording)}.{_missing(backend)}{_failures(backend)}"
    if any(
        indicator.verdict != "fails"
        for backend in backends.values()
        for indicator in backend.indicators.values()
    ):
        yield (
            "Use one backend, with the same settings, for all the sessions that you compare, and read no "
            "change in one speaker's score as real unless it exceeds that backend's smallest change. "
            "An indicator that survives transcription is repeatable, which does not make it valid."
        )


def _verdicts(backend: BackendRetest, wording: Mapping[str, str]) -> str:
    return "; ".join(
        clause.format(_listed(names))
        for verdict, clause in wording.items()
        if (names := [name for name, indicator in backend.indicators.items() if indicator.verdict == verdict])
    )


def _missing(backend: BackendRetest) -> str:
    count = sum(recording.flag == "missing" for recording in backend.recordings)
    return (
        f" It has no transcript of {count} of {len(backend.recordings)} recordings, which these verdicts "
        "leave out."
        if count
        else ""
    )


def _failures(backend: BackendRetest) -> str:
    flags = [entry.flag for entry in backend.recordings if entry.flag != "missing"]
    if not (failed := len(flags) - flags.count(None)):
        return ""
    changed = [
        f"{_listed([name])} ({entry.without_flagged.verdict})"
        for name, entry in backend.indicators.items()
        if entry.without_flagged.verdict != entry.verdict
    ]
    effect = f"changes the verdict on {', '.join(changed)}" if changed else "changes no verdict"
    return (
        f" It failed outright on {failed} of {len(flags)} recordings, so check "
        f"each transcript's length and language. Leaving failures out {effect}."
    )


def _listed(names: Sequence[str]) -> str:
    *others, last = (name.replace("_", " ") for name in names)
    return f"{', '.join(others)} and {last}" if others else last
