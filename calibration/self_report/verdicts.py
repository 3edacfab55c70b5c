"""Verdicts on the pairs that were declared beforehand, with Holm's correction over all of them."""

from collections.abc import Sequence
from dataclasses import replace

from calibration.self_report.result import Correlation, Settings, Verdict
from reliability.bounds import CORRELATION
from reliability.questionnaires import equivalence_p_value
from reliability.significance import holm, p_value

SIGNIFICANCE = 0.05
FEWEST_GROUPS = 5


def with_verdicts(
    correlations: Sequence[Correlation], settings: Settings, *, by_model: bool
) -> tuple[Correlation, ...]:
    declared = [found for found in correlations if found.role != "exploratory"]
    p_values = [_p_value(found, settings) for found in declared]
    # A declared pair that could not be tested still counts among the tests.
    adjusted = holm([1.0 if p is None else p for p in p_values])
    judged = {}
    for found, p, p_holm in zip(declared, p_values, adjusted, strict=True):
        tested = replace(found, p_value=p, p_holm=None if p is None else p_holm)
        verdict, explanation = _verdict(tested, settings)
        if by_model:
            verdict, explanation = "inconclusive", "A model wrote these answers, so they are no evidence."
        judged[found.indicator, found.measure] = replace(tested, verdict=verdict, explanation=explanation)
    return tuple(judged.get((found.indicator, found.measure), found) for found in correlations)


def _p_value(found: Correlation, settings: Settings) -> float | None:
    if found.role == "convergent":
        return p_value(found.tested, groups=found.varying_groups, bounds=CORRELATION)
    return equivalence_p_value(found.tested, margin=settings.max_discriminant, groups=found.varying_groups)


def _verdict(found: Correlation, settings: Settings) -> tuple[Verdict, str]:
    value, limits = found.tested.estimate, found.tested.ci
    if value is None or limits is None or found.p_holm is None:
        return (
            "inconclusive",
            f"It could not be tested: {found.tested.reason or 'the correlation has no spread'}.",
        )
    if found.varying_groups < FEWEST_GROUPS:
        return (
            "inconclusive",
            f"A verdict takes at least {FEWEST_GROUPS} groups that differ in score and in answer, and there "
            f"are {found.varying_groups}.",
        )
    significant = found.p_holm < SIGNIFICANCE
    if found.role == "discriminant":
        return _discriminant(limits, significant, settings.max_discriminant)
    sign, bar = -1 if found.direction == "negative" else 1, settings.min_convergent
    if not significant:
        if max(sign * limit for limit in limits) < bar:
            return (
                "not supported",
                f"No relation is shown, and the interval rules out one as large as {bar:g}.",
            )
        return (
            "inconclusive",
            f"The data fit both no relation and one as large as {bar:g}. More groups are needed.",
        )
    if sign * value < 0:
        return "contradicted", "The relation runs against the declared direction."
    given_words = (found.spearman_given_baseline_and_words or found.spearman_given_words).ci
    if given_words is None or min(sign * limit for limit in given_words) <= 0:
        return "may be length", "There is a relation, but it is not shown once word count is held constant."
    if sign * value < bar:
        return (
            "weak",
            f"There is a relation in the declared direction, but at {value:.3f} it falls short of {bar:g} in "
            "size.",
        )
    least = min(sign * limit for limit in limits)
    doubt = f" Its interval allows one as small as {least:.2f}." if least < bar else ""
    return (
        "supported",
        f"The estimate reaches {bar:g}, and a relation remains when word count is held constant.{doubt}",
    )


def _discriminant(limits: tuple[float, float], significant: bool, margin: float) -> tuple[Verdict, str]:
    """Finding no relation shows nothing: the relation must be shown to be small."""
    if significant:
        return "supported", f"Any relation is shown to be smaller than {margin:g}."
    if limits[0] > margin or limits[1] < -margin:
        return "contradicted", f"The relation is larger than {margin:g}."
    return "inconclusive", f"A relation as large as {margin:g} cannot be ruled out."
