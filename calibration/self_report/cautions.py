"""What a reader of the correlations should know. Nothing here names a participant."""

from collections.abc import Iterator, Mapping, Sequence

from calibration.self_report.result import Correlation, Joining, Measure
from instrument.prose import Caution, listed

FEW_GROUPS = 15
USUAL_ALPHA = 0.7
MOST_UNJOINED = 0.2
MODEL_WRITTEN = "A model wrote these answers. They are no evidence that the rubric is valid."
NAMES_RECUR = (
    "Some names recur in several groups. If they are the same people, the intervals are too narrow: put "
    "their sessions together with --groups."
)
CAVEATS = (
    "Self-report is evidence beside the coders', and never moves a cut point. How people see themselves can "
    "differ widely from how they come across.",
    "A correlation describes a set of people. It does not license a judgement of any one of them.",
)


def cautions(
    joining: Joining,
    measures: Mapping[str, Measure],
    correlations: Sequence[Correlation],
    silent: Sequence[str],
) -> Iterator[str]:
    """`silent` lists the indicators that nearly every unit scores the same on."""
    if joining.groups < FEW_GROUPS:
        yield Caution(
            "few_groups",
            f"There are only {joining.groups} groups, so intervals are wide and themselves uncertain.",
        )
    everyone = joining.units + joining.answers_without_text + joining.texts_without_answers
    if joining.units < (1 - MOST_UNJOINED) * everyone:
        yield Caution(
            "many_unjoined",
            f"Only {joining.units:,} of {everyone:,} could be joined, and they may differ from the rest.",
        )
    if constant := [name for name, measure in measures.items() if measure.sd == 0]:
        yield Caution(
            "constant_answers",
            f"Everyone has the same answer to {listed(constant)}, so no correlation is defined.",
        )
    if silent:
        yield Caution(
            "constant_scores",
            f"Nearly all units have the same score for {listed(silent)}, so a few decide the result.",
        )
    for name, measure in measures.items():
        yield from _of_scale(name, measure)
    if any(abs(found.disattenuated.estimate or 0) > 1 for found in correlations):
        yield Caution(
            "above_one",
            "A disattenuated correlation exceeds 1, so a reliability is too low or the sample too small.",
        )


def _of_scale(name: str, measure: Measure) -> Iterator[str]:
    alpha = measure.alpha.estimate if measure.alpha else None
    if alpha is not None and alpha < USUAL_ALPHA:
        yield Caution(
            "low_alpha", f"Cronbach's alpha of {name} is {alpha:.2f}, below the usual {USUAL_ALPHA}."
        )
    if contrary := [item.name for item in measure.items if (item.item_rest.estimate or 0) < 0]:
        yield Caution(
            "contrary_items",
            f"These items run against the rest of {name}: {listed(contrary)}. Check `reverse` in the key.",
        )
