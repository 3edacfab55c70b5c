"""The calibration report's sentences: plain verdicts, and a methods paragraph to paste."""

from collections.abc import Iterator
from importlib.metadata import version

from calibrant.formatting import estimate, label
from calibrant.reports.agreement import PROVISIONAL_RULE, alpha_basis, measure
from calibration.agreement.advice import with_interval
from calibration.fit.evaluation import IndicatorFit, adoption_rule
from calibration.fit.points import LEAST_GROUPS
from calibration.fit.result import Calibration
from instrument.prose import counted
from instrument.units import are_turns

HEADLINES = {
    "met": "Validated on these data: the tool meets every pass mark.",
    "provisionally met": "Provisionally validated: every estimate meets its pass mark.",
    "not met": "Not validated: the tool falls short of the coders.",
    "inconclusive": "Not validated: these data cannot settle it.",
    "coders too unreliable to judge": "Not validated: the coders are too unreliable to judge the tool.",
}
_OBJECTIVES = {
    "match": "by matching the distribution of the coders’ ratings",
    "qwk": "by exact maximisation of quadratic weighted kappa",
    "mae": "by minimising mean absolute error",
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
        f"{'With the fit, the' if adopted else 'The'} tool agrees with one coder at "
        f"{indicator.fit.coded.measure} {estimate(qwk)}{' on held-out groups' if adopted else ''}"
        + (f"; {', and '.join(rivals)}." if rivals else ".")
    )


def changed(result: Calibration) -> str:
    """What became of the rubric."""
    refit = [label(name).lower() for name, each in result.indicators.items() if each.decision == "refit"]
    if result.scores:
        return "The cuts are for the outside scores, so the rubric is unchanged."
    if not refit:
        return f"No fit was adopted: keep using {result.parent.signature}."
    fitted = {"cuts": "cuts", "weights": "weights and cuts", "phrases": "words and cuts"}[result.settings.fit]
    turns = are_turns(result.reference.units)
    return (
        f"Adopted {result.rubric.signature}, with new {fitted} for {', '.join(refit)}."
        + " The new cuts are for turns, and never label speakers." * turns
    )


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
            "Marker weights were re-estimated by ridge regression on each unit’s mean rating (logistic for "
            "yes/no codes), shrunk towards their earlier values, keeping their signs and the order of the "
            "rubric’s minimal pairs."
        )
    if settings.fit == "phrases":
        yield (
            "The same regression gave points to measures of uptake and to short runs of words. Up to "
            f"{settings.most_phrases} new runs an indicator were kept, those that moved the scores most, "
            f"each found in at least {LEAST_GROUPS} groups. Markers that pointed the wrong way could be "
            "retired."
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
    marks, called = result.pass_marks, measure(result.tools.values())
    spelt = "Cohen’s kappa" if called == "kappa" else "quadratic weighted kappa (QWK)"
    yield (
        f"{adoption_rule(settings.fit, spelt)} Intervals come from a jackknife that deletes one group at a "
        "time, holding the out-of-fold predictions fixed."
    )
    yield (
        f"The pass marks were an alpha of {marks.min_alpha:g} between coders, and for the tool a {called} of "
        f"{marks.min_qwk:g}, at most {marks.max_degradation:g} below a second coder’s, with a standardised "
        f"mean difference within ±{marks.max_smd:g}. For “met”, every 95% interval had to satisfy its mark. "
        f"{PROVISIONAL_RULE}"
    )


def _findings(result: Calibration) -> Iterator[str]:
    for name, indicator in result.indicators.items():
        before, after = indicator.held_out.before["qwk"], indicator.held_out.after["qwk"]
        level = indicator.between.headline.removeprefix("alpha_")
        yield (
            f"For {label(name).lower()}, Krippendorff’s {level} alpha between coders was "
            f"{with_interval(indicator.between.alpha)}, on {alpha_basis(indicator.between)}; "
            f"{indicator.fit.coded.measure} with single coders was {with_interval(before)} before and "
            f"{with_interval(after)} out of fold, and the fit was "
            f"{'adopted' if indicator.decision == 'refit' else 'not adopted'} (verdict on the pass marks: "
            f"{indicator.verdict})."
        )
        if (own := indicator.adopted.speakers) and own.speakers:
            yield (
                f"Across {counted(own.speakers, 'speaker')}, the tool’s and the coders’ rates had a "
                f"concordance of {with_interval(own.rate_concordance)}."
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
        yield (
            f"On the sealed share, {measure([tool])} for {label(name).lower()} was "
            f"{with_interval(tool.statistics['qwk'])}."
        )
    if result.sealed.uses:
        yield f"The sealed share has been evaluated {counted(len(result.sealed.uses), 'time')}."
