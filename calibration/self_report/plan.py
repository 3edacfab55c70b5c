"""The pairs that were declared beforehand, and the verdict on each."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from calibration.self_report.measures import baselines_by_name
from calibration.self_report.result import Correlation, Direction, Role, Settings, Verdict
from coders.reference.names import squashed
from instrument.files.errors import InputError
from instrument.files.numbers import parse_number
from instrument.prose import listed
from instrument.texts.options import Pairs, pairs_of
from reliability.bounds import CORRELATION
from reliability.questionnaires import equivalence_p_value
from reliability.resampling import FEWEST_GROUPS
from reliability.significance import holm, p_value

SIGNIFICANCE = 0.05
_BY_MODEL: tuple[Verdict, str] = "inconclusive", "A model wrote these answers, so they are no evidence."


@dataclass(frozen=True)
class Plan:
    #: By indicator and measure.
    declared: Mapping[tuple[str, str], tuple[Role, Direction | None]]
    baselines: Mapping[str, str]
    indicator_reliability: Mapping[str, float]
    measure_reliability: Mapping[str, float]


def check_settings(settings: Settings) -> None:
    problems = [
        f"--{name.replace('_', '-')} {getattr(settings, name)} must be above 0 and below 1."
        for name in ("min_convergent", "max_discriminant")
        if not 0 < getattr(settings, name) < 1
    ]
    if not 0 < settings.min_answered <= 1:
        problems.append(
            f"--min-answered {settings.min_answered} must be a share of the items, above 0 and up to 1."
        )
    if settings.seed < 0:
        problems.append(f"--seed {settings.seed} must be 0 or more.")
    if problems:
        raise InputError(problems)


def plan_of(
    indicators: Collection[str],
    measures: Collection[str],
    *,
    convergent: Pairs | None,
    discriminant: Pairs | None,
    baseline: Pairs | None,
    reliability: Pairs | None,
) -> Plan:
    problems: list[str] = []

    def named(written: str, names: Collection[str], what: str, option: str) -> str:
        matches = (
            [written] if written in names else [name for name in names if squashed(name) == squashed(written)]
        )
        if len(matches) != 1:
            problems.append(
                f'{option}: there is no {what} "{written}". Choose from {listed(sorted(names), 20)}.'
            )
        return matches[0] if matches else written

    declared: dict[tuple[str, str], tuple[Role, Direction | None]] = {}
    roles: Mapping[Role, Pairs | None] = {"convergent": convergent, "discriminant": discriminant}
    for role, given in roles.items():
        for indicator, measure in pairs_of(given, f"--{role}", "INDICATOR=MEASURE"):
            direction: Direction = "negative" if measure.startswith(("-", "−")) else "positive"
            declaration = role, direction if role == "convergent" else None
            pair = (
                named(indicator, indicators, "indicator", f"--{role}"),
                named(measure.lstrip("-−+"), measures, "measure", f"--{role}"),
            )
            if declared.setdefault(pair, declaration) != declaration:
                problems.append(f"{pair[0]}={pair[1]} is declared in two ways. Keep one.")
    baselines = baselines_by_name(measures)
    for sides in pairs_of(baseline, "--baseline", "AFTER=BEFORE"):
        after, before = (named(side, measures, "measure", "--baseline") for side in sides)
        baselines[after] = before
        if after == before:
            problems.append(
                f"--baseline: {after} cannot be its own baseline. Name the earlier measure on the right."
            )
    known: dict[str, float] = {}
    for name, text in pairs_of(reliability, "--reliability", "NAME=0.85"):
        value = parse_number(text) or 0.0
        known[named(name, {*indicators, *measures}, "measure or indicator", "--reliability")] = value
        if not 0 < value <= 1:
            problems.append(f"--reliability {name}={text}: give a number above 0, up to 1.")
    if problems:
        raise InputError(problems)
    # A name that both have means the measure, so that one figure never corrects twice.
    of_measures = {name: value for name, value in known.items() if name in measures}
    return Plan(declared, baselines, {n: v for n, v in known.items() if n not in of_measures}, of_measures)


def with_verdicts(
    correlations: Sequence[Correlation], settings: Settings, *, by_model: bool
) -> tuple[Correlation, ...]:
    declared = {at: _p_value(c, settings) for at, c in enumerate(correlations) if c.role != "exploratory"}
    # A declared pair that could not be tested still counts among the tests.
    adjusted, judged = holm([1.0 if p is None else p for p in declared.values()]), list(correlations)
    for (at, p), p_holm in zip(declared.items(), adjusted, strict=True):
        tested = replace(judged[at], p_value=p, p_holm=None if p is None else p_holm)
        verdict, explanation = _BY_MODEL if by_model else _verdict(tested, settings)
        judged[at] = replace(tested, verdict=verdict, explanation=explanation)
    return tuple(judged)


def _p_value(correlation: Correlation, settings: Settings) -> float | None:
    if correlation.role == "convergent":
        return p_value(correlation.tested, groups=correlation.varying_groups, bounds=CORRELATION)
    return equivalence_p_value(
        correlation.tested, margin=settings.max_discriminant, groups=correlation.varying_groups
    )


def _verdict(correlation: Correlation, settings: Settings) -> tuple[Verdict, str]:
    value, limits, groups = correlation.tested.estimate, correlation.tested.ci, correlation.varying_groups
    if value is None or limits is None or correlation.p_holm is None:
        reason = correlation.tested.reason or "the correlation has no spread"
        return "inconclusive", f"It could not be tested: {reason}."
    if groups < FEWEST_GROUPS:
        needed = f"at least {FEWEST_GROUPS} groups that differ in score and in answer"
        return "inconclusive", f"A verdict takes {needed}, and there are {groups}."
    significant = correlation.p_holm < SIGNIFICANCE
    if correlation.role == "discriminant":
        return _discriminant(limits, significant, settings.max_discriminant)
    sign, bar = -1 if correlation.direction == "negative" else 1, settings.min_convergent
    least, most = sorted(sign * limit for limit in limits)
    if not significant and most < bar:
        return "not supported", f"No relation is shown, and the interval rules out one as large as {bar:g}."
    if not significant:
        return (
            "inconclusive",
            f"The data fit both no relation and one as large as {bar:g}. More groups are needed.",
        )
    if sign * value < 0:
        return "contradicted", "The relation runs against the declared direction."
    given_words = (correlation.spearman_given_baseline_and_words or correlation.spearman_given_words).ci
    if given_words is None or min(sign * limit for limit in given_words) <= 0:
        return "may be length", "There is a relation, but it is not shown once word count is held constant."
    if sign * value < bar:
        short = f"at {value:.3f} it falls short of {bar:g} in size"
        return "weak", f"There is a relation in the declared direction, but {short}."
    said = f"The estimate reaches {bar:g}, and a relation remains when word count is held constant."
    return "supported", f"{said} Its interval allows one as small as {least:.2f}." if least < bar else said


def _discriminant(limits: tuple[float, float], significant: bool, margin: float) -> tuple[Verdict, str]:
    """Finding no relation shows nothing: the relation must be shown to be small."""
    if significant:
        return "supported", f"Any relation is shown to be smaller than {margin:g}."
    if limits[0] > margin or limits[1] < -margin:
        return "contradicted", f"The relation is larger than {margin:g}."
    return "inconclusive", f"A relation as large as {margin:g} cannot be ruled out."
