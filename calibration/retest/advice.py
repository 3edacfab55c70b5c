"""The study's conclusions, in sentences."""

from collections.abc import Iterator, Mapping, Sequence

from calibration.retest.results import BackendRetest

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
        if (names := [name for name, found in backend.indicators.items() if found.verdict == verdict])
    )


def _missing(backend: BackendRetest) -> str:
    count = sum(found.flag == "missing" for found in backend.recordings)
    return (
        f" It has no transcript of {count} of {len(backend.recordings)} recordings, which these verdicts "
        "leave out."
        if count
        else ""
    )


def _failures(backend: BackendRetest) -> str:
    flags = [found.flag for found in backend.recordings if found.flag != "missing"]
    if not (failed := len(flags) - flags.count(None)):
        return ""
    changed = [
        f"{_listed([name])} ({found.without_flagged.verdict})"
        for name, found in backend.indicators.items()
        if found.without_flagged.verdict != found.verdict
    ]
    effect = f"changes the verdict on {', '.join(changed)}" if changed else "changes no verdict"
    return (
        f" It failed outright on {failed} of {len(flags)} recordings, so check "
        f"each transcript's length and language. Leaving failures out {effect}."
    )


def _listed(names: Sequence[str]) -> str:
    *others, last = (name.replace("_", " ") for name in names)
    return f"{', '.join(others)} and {last}" if others else last
