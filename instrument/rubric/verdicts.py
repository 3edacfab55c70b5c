"""What a reader of a rubric's scores should know of its calibration."""

from collections.abc import Collection, Iterator

from pydantic import BaseModel, TypeAdapter, ValidationError

from instrument.prose import Caution
from instrument.rubric.model import Rubric

PASSED = ("met", "provisionally met")


class Judged(BaseModel):
    """An entry of `provenance.verdicts`. It holds for the rubric with this `digest` alone."""

    indicator: str
    unit: str
    verdict: str
    coded_by: str
    digest: str


def verdicts_of(rubric: Rubric) -> list[Judged]:
    """An edit that can move a score ends them."""
    try:
        recorded = TypeAdapter(list[Judged]).validate_python(rubric.provenance.get("verdicts", []))
    except ValidationError:
        return []
    return [entry for entry in recorded if entry.digest == rubric.digest]


def cautions(rubric: Rubric, kind: str, names: Collection[str]) -> Iterator[str]:
    """For these indicators' scores of a `kind` of unit: speaker, turn or text."""
    title = f"{rubric.name}@{rubric.version}"
    recorded = [entry for entry in verdicts_of(rubric) if entry.indicator in names]
    own = [entry for entry in recorded if entry.unit == kind]
    if verdicts := {entry.indicator: entry.verdict for entry in own}:
        against = "model-labelled codes" if any(entry.coded_by == "model" for entry in own) else "coders"
        said = "; ".join(f"{name}: {verdict}" for name, verdict in verdicts.items())
        failed = not set(verdicts.values()) <= set(PASSED)
        advice = " Report scores that did not pass only with a coded sample's correction." * failed
        text = f"{title} was judged on {kind}s, against {against} ({said}).{advice}"
        yield Caution("verdict", text, verdicts=verdicts)
    if others := dict.fromkeys(entry.indicator for entry in recorded if entry.indicator not in verdicts):
        text = f"{title} was judged on another kind of unit ({', '.join(others)}), and not on {kind}s."
        yield Caution("judged_on_other_units", text)
    yield from misfit_cuts(rubric, kind, names)


def misfit_cuts(rubric: Rubric, kind: str, names: Collection[str]) -> Iterator[str]:
    """A warning, if some levels of this kind of unit come from cuts that were meant for another."""
    asked = {name: own for name, own in rubric.indicators.items() if name in names}
    if kind == "turn":
        misfits = [name for name, own in asked.items() if rubric.dialogue and not own.turn_cuts]
        why = "has no cuts for turns"
    else:
        misfits = [name for name, own in asked.items() if own.cuts_fitted_on not in (None, kind)]
        others = dict.fromkeys(f"{asked[name].cuts_fitted_on}s" for name in misfits)
        why = f"has cuts that were fitted on {' and '.join(others)}"
    if misfits:
        yield Caution(
            "misfit_cuts",
            f"{rubric.name}@{rubric.version} {why} ({', '.join(misfits)}), so the levels of {kind}s may lie "
            f"far too high or low. Use the raw scores, or calibrate it on coded {kind}s.",
        )
