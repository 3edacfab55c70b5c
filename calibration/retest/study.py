"""A whole test-retest study, from each backend's transcripts to the advice."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from calibration.retest.comparison import Recording, Transcripts, compare_recordings
from calibration.retest.simulation import Simulation
from calibration.retest.summary import BackendPair, BackendRetest, compare_pairs, summarise_backend
from instrument.files.errors import InputError
from instrument.prose import Caution, with_and
from instrument.results import Frame, Progress, Result, frame
from instrument.rubric.model import Rubric
from reliability.resampling import FEWEST_GROUPS

ESTIMATES = ("icc", "qwk", "flip_rate", "bias", "lower_limit", "upper_limit", "smallest_change")
#: What to do, and what happened. A simulation's verdicts often differ from a real backend's, so they are
#: told and not recommended.
_CLAUSES = {
    "survives": ("use {}", "{} held up"),
    "raw only": ("use the raw scores, not the levels, of {}", "only the raw scores of {} held up"),
    "groups only": ("compare only group means of {}", "only group means of {} held up"),
    "fails": ("do not use {}", "{} broke down"),
    "uncertain": ("this study cannot tell about {}", "the result is unclear for {}"),
}


@dataclass(frozen=True, repr=False)
class Retest(Result):
    """Each backend against the baseline or, with none, against the most typical of the other backends.

    `backends` has the lowest error rate first. `pairs` is filled only without a baseline, and `simulation`
    only when the errors were made up.
    """

    rubric: str
    baseline: str | None
    simulation: Simulation | None
    recordings: int
    units: int
    indicators: tuple[str, ...]
    backends: Mapping[str, BackendRetest]
    pairs: tuple[BackendPair, ...]
    advice: tuple[str, ...]
    warnings: tuple[str, ...]

    def to_frame(self) -> Frame:
        """A row for each backend and indicator, with flagged recordings and without."""
        rows = []
        for name, backend in self.backends.items():
            for indicator, each in backend.indicators.items():
                both = (
                    ("included", backend.wer, each),
                    ("left out", backend.wer_without_flagged, each.without_flagged),
                )
                for flagged, wer, figures in both:
                    row = {
                        "backend": name,
                        "indicator": indicator,
                        "flagged": flagged,
                        "wer": wer,
                        "units": figures.units,
                    }
                    for figure in ESTIMATES:
                        row |= getattr(figures, figure).columns(figure)
                    rows.append(row | {"verdict": figures.verdict})
        return frame(rows).assign(simulated=self.simulation is not None, rubric=self.rubric)

    def __repr__(self) -> str:
        return f"<Retest of {len(self.backends)} backends on {self.recordings} recordings by {self.rubric}>"


def run_retest(
    transcripts: Transcripts,
    rubric: Rubric,
    *,
    baseline: str | None,
    simulation: Simulation | None,
    warnings: Sequence[str],
    progress: Progress,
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
        advice=tuple(_advice(backends, has_baseline=baseline is not None, simulated=simulation is not None)),
        warnings=(*warnings, *_cautions(transcripts, recordings, backends, baseline)),
    )


def _cautions(
    transcripts: Transcripts,
    recordings: Sequence[Recording],
    backends: Mapping[str, BackendRetest],
    baseline: str | None,
) -> Iterator[str]:
    usable = {recording.name for recording in recordings if baseline or recording.comparisons}
    if unused := sorted(set().union(*transcripts.values()) - usable):
        lack = f"no words in {baseline}" if baseline else "nothing to be compared with"
        yield Caution(
            "recordings_left_out", f"These recordings have {lack}, and are left out: {{names}}.", names=unused
        )
    if whole := [recording.name for recording in recordings if recording.lacks_speakers]:
        said = "With no speakers to carry over, each of these recordings is one unit: {names}."
        yield Caution("no_speakers", said, names=whole)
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


def _advice(backends: Mapping[str, BackendRetest], *, has_baseline: bool, simulated: bool) -> Iterator[str]:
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
    for name, backend in backends.items():
        clauses = (
            (outcome if simulated else advice).format(_listed(names))
            for verdict, (advice, outcome) in _CLAUSES.items()
            if (
                names := [
                    indicator for indicator, each in backend.indicators.items() if each.verdict == verdict
                ]
            )
        )
        yield " ".join([f"With {name}, {'; '.join(clauses)}.", *_failures(backend)])
    if any(each.verdict != "fails" for backend in backends.values() for each in backend.indicators.values()):
        yield (
            "Use one backend, with the same settings, for all the sessions that you compare, and read no "
            "change in one speaker's score as real unless it exceeds that backend's smallest change. "
            "An indicator that survives transcription is repeatable, which does not make it valid."
        )


def _failures(backend: BackendRetest) -> Iterator[str]:
    flags = [entry.flag for entry in backend.recordings]
    if missing := flags.count("missing"):
        yield f"It has no transcript of {missing} of {len(flags)} recordings, which these verdicts leave out."
    if failed := len(backend.flagged) - missing:
        changed = ", ".join(
            f"{_listed([name])} ({each.without_flagged.verdict})"
            for name, each in backend.indicators.items()
            if each.without_flagged.verdict != each.verdict
        )
        effect = f"changes the verdict on {changed}" if changed else "changes no verdict"
        yield (
            f"It failed outright on {failed} of {len(flags) - missing} recordings, so check each "
            f"transcript's length and language. Leaving failures out {effect}."
        )


def _listed(names: Sequence[str]) -> str:
    return with_and([name.replace("_", " ") for name in names])
