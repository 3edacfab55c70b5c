"""The calibration report's sentences: plain verdicts, and a methods paragraph to paste."""

from collections.abc import Iterator
from importlib.metadata import version

from calibrant.formatting import estimate, label
from calibrant.reports.agreement import alpha_basis
from calibration.fit.evaluation import IndicatorFit
from calibration.fit.result import Calibration
from calibration.fit.search import LEAST_GROUPS
from instrument.prose import counted
from reliability.estimate import Estimate

HEADLINES = {
    "met": "Validated on these data: the tool meets every pass mark.",
    "not met": "Not validated: the tool falls short of the coders.",
    "inconclusive": "Not validated: these data cannot settle it.",
    "coders too unreliable to judge": "Not validated: the coders are too unreliable to judge the tool.",
}
ADVICE = {
    "met": "That holds for texts like these. Check it again on other kinds.",
    "not met": (
        "Read the disagreements below before relying on these scores, and do not use them in place of coders."
    ),
    "inconclusive": "Treat the scores as provisional.",
    "coders too unreliable to judge": (
        "Sharpen the codebook, train the coders and code again. Until then, treat the scores as provisional."
    ),
}
_OBJECTIVES = {
    "match": "by matching the distribution of the coders’ ratings",
    "qwk": "by exact maximisation of quadratic weighted kappa",
    "mae": "by minimising mean absolute error",
}
_MARKS = {
    "alpha": "coders’ alpha",
    "qwk": "QWK",
    "degradation": "gap to a second coder",
    "smd": "mean difference",
}
_CODERS = {"people": "human coder", "model": "coder", "unstated": "coder"}


def comparison(indicator: IndicatorFit) -> str:
    """The adopted tool beside a second coder and word count."""
    tool = indicator.adopted
    qwk, coder = tool.statistics["qwk"], tool.statistics["coder_qwk"]
    if qwk.estimate is None:
        return f"The tool’s agreement with the coders is undefined: {qwk.reason}."
    length = tool.baselines["word_count"].statistics["qwk"]
    rivals = [f"a second coder reaches {estimate(coder)}"] if coder.estimate is not None else []
    if indicator.fit.parent.words.any() and length.estimate is not None:
        rivals.append(f"word count alone reaches {estimate(length)}")
    adopted = indicator.decision == "refit"
    return (
        f"{'With the fit, the' if adopted else 'The'} tool agrees with one coder at QWK "
        f"{estimate(qwk)}{' on held-out groups' if adopted else ''}"
        + (f"; {', and '.join(rivals)}." if rivals else ".")
    )


def open_marks(indicator: IndicatorFit) -> str:
    """In brief, the pass marks that stand in the way."""
    sentences = []
    for outcome, lead in (("not met", "Pass marks missed"), ("inconclusive", "Unsettled")):
        if names := [_MARKS[c.name] for c in indicator.adopted.criteria if c.outcome == outcome]:
            sentences.append(f" {lead}: {', '.join(names)}.")
    return "".join(sentences)


def methods(result: Calibration) -> str:
    return " ".join([*_data(result), *_fitting(result), *_findings(result), *_limits(result)])


def _data(result: Calibration) -> Iterator[str]:
    reference, used = result.reference, result.evaluated
    scorer = "the scores of an outside scorer" if result.scores else f"the rubric {result.parent.signature}"
    yield (
        f"We used Calibrant {version('calibrant')} to compare {scorer} with "
        f"{counted(used.ratings, 'rating')} of {counted(used.units, 'unit')} in "
        f"{counted(used.groups, 'group')}, given by "
        f"{counted(used.coders, _CODERS[reference.coded_by])} "
        f"(reference set {reference.digest})."
    )
    if reference.coded_by == "model":
        yield "The ratings are model-labelled, wholly or in part, and are no evidence of validity."
    for scale in dict.fromkeys(reference.scales.values()):
        if not scale.yes_no and (scale.low, scale.high) != (0, scale.levels - 1):
            yield (
                f"Ratings from {scale.low:g} to {scale.high:g} were mapped linearly onto "
                f"levels 0 to {scale.levels - 1}."
            )
    if reference.inclusion_probability is not None:
        yield "Units were weighted by the inverse of their inclusion probability."
    if result.sealed:
        yield (
            f"A further, sealed share of {counted(result.sealed.groups, 'group')} was "
            "kept out of the fit and its evaluation."
        )


def _fitting(result: Calibration) -> Iterator[str]:
    settings = result.settings
    if settings.fit != "cuts":
        yield (
            "Marker weights were re-estimated by penalised least squares on each unit’s mean rating, shrunk "
            "towards their earlier values, keeping their signs and the order of the rubric’s minimal pairs."
        )
    if settings.fit == "phrases":
        yield (
            f"Up to {settings.most_phrases} phrases an indicator, each "
            f"found in at least {LEAST_GROUPS} groups, "
            "could be added under a lasso penalty, and markers that pointed the wrong way could be retired."
        )
    yield f"Cut points were fitted {_OBJECTIVES[settings.objective]}."
    folds = sorted({indicator.held_out.folds for indicator in result.indicators.values()} - {0})
    if folds:
        yield (
            "The fit was evaluated by "
            f"{' or '.join(f'{count}-fold' for count in folds)} cross-validation over "
            f"whole groups (seed {settings.seed})"
            + ("." if settings.fit == "cuts" else ", with selection and tuning repeated inside each fold.")
        )
    yield (
        "It was adopted only where there were at least five groups and the 95% interval of the paired "
        "out-of-fold gain in quadratic weighted kappa (QWK) lay above zero, as did that of its own QWK. "
        "Intervals come from a jackknife that deletes one group at a time, holding the out-of-fold "
        "predictions fixed."
    )


def _findings(result: Calibration) -> Iterator[str]:
    for name, indicator in result.indicators.items():
        before, after = indicator.held_out.before["qwk"], indicator.held_out.after["qwk"]
        level = indicator.between.headline.removeprefix("alpha_")
        yield (
            f"For {label(name).lower()}, Krippendorff’s {level} alpha between coders was "
            f"{_value(indicator.between.alpha)}, on {alpha_basis(indicator.between)}; QWK with single "
            f"coders was {_value(before)} before and {_value(after)} out of fold, and the fit was "
            f"{'adopted' if indicator.decision == 'refit' else 'not adopted'} (verdict on the pass marks: "
            f"{indicator.verdict})."
        )
    if not result.scores:
        kept = result.rubric is result.parent
        yield (
            "The rubric was kept unchanged."
            if kept
            else f"The resulting rubric is {result.rubric.signature}."
        )


def _limits(result: Calibration) -> Iterator[str]:
    if result.overlap:
        yield "The starting rubric had been fitted on some of these texts, so these figures are optimistic."
    if result.settings.accepted is not None:
        yield (
            "Proposed phrases were reviewed with all the data in view, "
            "which may make these figures optimistic."
        )
    if not result.sealed:
        return
    for name, tool in result.sealed.test.items():
        yield f"On the sealed share, QWK for {label(name).lower()} was {_value(tool.statistics['qwk'])}."
    if result.sealed.uses:
        yield f"The sealed share has been evaluated {counted(len(result.sealed.uses), 'time')}."


def _value(value: Estimate) -> str:
    if value.estimate is None:
        return "not available"
    return f"{value.estimate:z.2f}" + (
        f" (95% CI {value.ci[0]:z.2f} to {value.ci[1]:z.2f})" if value.ci else ""
    )
