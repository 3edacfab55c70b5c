"""From scores and answers to a `Validation`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd

from calibration.self_report import measures as measuring
from calibration.self_report.answers import Answers
from calibration.self_report.correlations import correlate
from calibration.self_report.joining import join
from calibration.self_report.measures import Scales
from calibration.self_report.plan import Plan, with_verdicts
from calibration.self_report.result import Correlation, Joining, Measure, Settings, Validation
from coders.reference.log import Log
from instrument.prose import Caution, listed
from instrument.results import Progress
from instrument.rubric.model import Rubric
from instrument.scores import Scores

NEARLY_ALL = 0.9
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


def measure_names(answers: Answers, scales: Scales) -> list[str]:
    """The scales, and whatever else was answered that is no item of one."""
    items = {item.name for keyed in scales.values() for item in keyed}
    return sorted({*scales, *(name for name in answers.by_measure if name not in items)})


def validation_of(
    scores: Scores,
    rubric: Rubric,
    answers: Answers,
    *,
    scales: Scales,
    plan: Plan,
    settings: Settings,
    notices: Sequence[str],
    log: Log,
    progress: Progress,
) -> Validation:
    """`notices` are what the texts' folders say of their data, which even a public copy repeats."""
    joined = join(answers, scores.units, log)
    raw, level, words = (column[joined.rows] for column in (scores.raw, scores.level, scores.words))
    tables = {name: measuring.item_table(joined.values, items) for name, items in scales.items()}
    values = {
        name: measuring.scale_scores(tables[name], min_answered=settings.min_answered)
        if name in scales
        else joined.values[name]
        for name in measure_names(answers, scales)
    }
    measures = {}
    for name, own in values.items():
        measure = measuring.described(own, words.astype(float), joined.groups)
        if name in scales:
            measure = measuring.with_items(measure, tables[name], scales[name], joined.groups)
        if before := plan.baselines.get(name):
            own = own - values[before]
            measure = measuring.with_baseline(measure, before, own, joined.groups)
        measures[name] = measure
    correlations: list[Correlation] = []
    for (column, indicator), name in product(enumerate(scores.indicators), values):
        progress("Correlating", len(correlations), len(values) * len(scores.indicators))
        units = pd.DataFrame({"raw": raw[:, column], "level": level[:, column], "words": words})
        units = units.assign(group=joined.groups, answer=values[name])
        if before := plan.baselines.get(name):
            units["baseline"] = values[before]
        answered, known = units.dropna(subset="answer"), _reliabilities(indicator, name, measures[name], plan)
        correlations.append(
            correlate(indicator, name, answered, known, plan, levels=len(rubric.levels), seed=settings.seed)
        )
    commonest = (np.unique(own, return_counts=True)[1].max() for own in raw.T)
    silent = [
        name
        for name, count in zip(scores.indicators, commonest, strict=True)
        if count >= NEARLY_ALL * len(raw)
    ]
    by_model = "model" in answers.answered_by
    said = (
        *notices,
        *[MODEL_WRITTEN] * by_model,
        *[NAMES_RECUR] * joined.names_recur,
        *cautions(joined.account, measures, correlations, silent),
    )
    return Validation(
        rubric=rubric.signature,
        levels=rubric.levels,
        answered_by="model" if by_model else "people" if answers.answered_by == {"people"} else "unstated",
        joining=joined.account,
        measures=measures,
        correlations=with_verdicts(correlations, settings, by_model=by_model),
        settings=settings,
        cautions=said,
        caveats=(*CAVEATS, *rubric.caveats),
        notes=tuple(dict.fromkeys(log.notes)),
        warnings=(*said, *(warning for warning in dict.fromkeys(log.warnings) if warning not in said)),
    )


def _reliabilities(indicator: str, name: str, measure: Measure, plan: Plan) -> dict[str, float]:
    alpha = measure.alpha.estimate if measure.alpha else None
    known = {
        "indicator": plan.indicator_reliability.get(indicator),
        "measure": plan.measure_reliability.get(name, alpha),
    }
    return {side: value for side, value in known.items() if value is not None}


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
    if any(abs(correlation.disattenuated.estimate or 0) > 1 for correlation in correlations):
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
