"""One indicator's fit, judged: before against after, the decision, and the verdict on what was adopted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from calibration.agreement.advice import Advice
from calibration.agreement.between import CoderAgreement
from calibration.agreement.tool import ToolAgreement, judge
from calibration.agreement.verdict import PassMarks, Verdict
from calibration.fit.crossfit import CrossFit
from calibration.fit.cuts import unreachable_levels
from calibration.fit.markers import MarkerFit, marker_fits
from calibration.fit.settings import Fit, Settings
from calibration.fit.stability import CutStability, cut_stability
from calibration.scorers.scored import Scored
from coders.reference.model import ReferenceSet
from instrument.results import UNEXPORTED, Result
from instrument.scores import levels_of
from reliability.arrays import Floats, Integers
from reliability.averages import mean
from reliability.estimate import Estimate
from reliability.paired import level_lead, rank_lead
from reliability.ranks import auc_difference
from reliability.ratings import Ratings
from reliability.resampling import FEWEST_GROUPS, JACKKNIFE, resample_sums

Decision = Literal["refit", "kept"]
Statistics = Mapping[str, Estimate]
ONE_GROUP = "there is only one group, so nothing can be held out"
NO_CUTS = "the scorer had no cuts"
#: The fits whose gain must have its whole interval above 0.
_NEED_CLEAR_GAIN = ("phrases",)


def decide(
    gain: Estimate, own: Estimate | None, *, groups: int, fit: Fit = "cuts", measure: str = "QWK"
) -> tuple[Decision, str]:
    """`gain` is the paired out-of-fold gain in QWK, and `own` the fit's QWK.

    Cuts and weights seldom learn noise that beats chance, so for them any gain will do. The fit must beat
    chance because a few stray hits put an old rubric just below 0, where even a constant gains.
    """
    if groups < FEWEST_GROUPS:
        return "kept", (
            f"Adopting a fit takes at least {FEWEST_GROUPS} groups, and there "
            f"{'is only one' if groups == 1 else f'are only {groups}'}."
        )
    if gain.estimate is None or gain.ci is None:
        return "kept", f"The held-out gain in {measure} cannot be judged: {gain.reason}."
    least = gain.ci[0] if fit in _NEED_CLEAR_GAIN else gain.estimate
    # Two digits would show 0.003 as 0.00, and the decision would look arbitrary.
    digits = 3 if 0 < abs(least) < 0.005 else 2
    figures = (f"{value:+z.{digits}f}" for value in (gain.estimate, *gain.ci))
    found = "The held-out gain in {} is {} [{}, {}]".format(measure, *figures)
    if gain.estimate <= 0:
        return "kept", f"{found}, so the fit did no better."
    if least <= 0:
        return "kept", f"{found}, and its interval does not lie above 0."
    if not (own and own.ci and own.ci[0] > 0):
        return "kept", f"{found}, but the fit is not shown to beat chance: its own {measure} is {own}."
    return "refit", f"{found}."


def adoption_rule(fit: Fit, measure: str = "QWK") -> str:
    """What `decide` asks, for a methods text."""
    gain = f"its paired out-of-fold gain in {measure}"
    gained = (
        f"the 95% interval of {gain} lay above zero" if fit in _NEED_CLEAR_GAIN else f"{gain} was positive"
    )
    return (
        f"A fit was adopted only where there were at least {FEWEST_GROUPS} groups, {gained}, and the 95% "
        "interval of its own agreement lay above zero."
    )


@dataclass(frozen=True)
class Cuts:
    """`after` is the candidate's, whatever the decision; so are `stability` and `unreachable_levels`."""

    before: tuple[float, ...]
    after: tuple[float, ...]
    stability: tuple[CutStability, ...]
    unreachable_levels: tuple[int, ...]


@dataclass(frozen=True)
class HeldOut:
    """The parent, the candidate predicted out of fold, and the paired gain from one to the other."""

    folds: int
    before: Statistics
    after: Statistics
    gain: Statistics


@dataclass(frozen=True, eq=False, repr=False)
class IndicatorFit(Result):
    """`verdict` and `adopted` describe what the written rubric does, held out; `reason` explains `decision`.

    `may_report` is a sentence for a paper, and the first of `next_steps` is what would help most.
    `level_shares` gives the share of ratings at each level for the `coders`, `before` and `after`.
    """

    units: int
    groups: int
    coders: int | None
    ratings: int
    #: What the coders' `agreement` rests on, and the key of its alpha to report.
    double_coded_units: int
    double_coded_groups: int
    headline: str
    decision: Decision
    reason: str
    verdict: Verdict
    may_report: str
    next_steps: tuple[str, ...]
    agreement: Statistics
    cuts: Cuts
    held_out: HeldOut
    level_shares: Mapping[str, tuple[float, ...]]
    adopted: ToolAgreement
    markers: tuple[MarkerFit, ...]
    notes: tuple[str, ...]
    between: CoderAgreement = field(metadata=UNEXPORTED)
    #: `before` and `after`, where each exists.
    tools: Mapping[str, ToolAgreement] = field(metadata=UNEXPORTED)
    fit: CrossFit = field(metadata=UNEXPORTED)

    @property
    def in_use(self) -> Scored:
        """The scores from now on. An outside scorer that had no cuts has only the candidate's."""
        return self.fit.candidate if self.decision == "refit" or not self.cuts.before else self.fit.parent

    def __repr__(self) -> str:
        return (
            f"<{self.fit.coded.name}: {self.decision}, {self.verdict}, QWK {self.adopted.statistics['qwk']}>"
        )


def held_out_figures(
    fit: CrossFit, between: CoderAgreement, marks: PassMarks
) -> tuple[dict[str, ToolAgreement], dict[str, Statistics]]:
    """For `before` and `after`, where each exists. The figures also have the `gain`."""
    scored = _before_and_after(fit)
    tools = {when: judge(scores, fit.coded, between, marks=marks) for when, scores in scored.items()}
    figures: dict[str, Statistics] = {
        when: {**tools[when].statistics, **_spread(scored[when].level, fit.coded.levels)} for when in scored
    }
    return tools, figures | {"gain": _gain(fit)}


def _before_and_after(fit: CrossFit) -> dict[str, Scored]:
    return ({"before": fit.parent} if fit.parent.cuts else {}) | (
        {"after": fit.held_out} if fit.by_fold else {}
    )


def evaluate(
    fit: CrossFit, between: CoderAgreement, reference: ReferenceSet, settings: Settings, *, marks: PassMarks
) -> IndicatorFit:
    coded, codes, scored = fit.coded, fit.coded.levels, _before_and_after(fit)
    tools, figures = held_out_figures(fit, between, marks)
    gain, own = figures["gain"], figures.get("after", {}).get("qwk")
    decision, reason = decide(
        gain["qwk"], own, groups=codes.group_count, fit=settings.fit, measure=coded.measure
    )
    adopted = tools.get("after" if decision == "refit" or not fit.parent.cuts else "before")
    adopted = adopted or judge(replace(fit.candidate, seen=True), coded, between, marks=marks)
    stronger = "--fit phrases" if fit.parent.hits is not None and settings.fit != "phrases" else None
    seen = fit.parent.seen or not tools
    advice = Advice(coded, between, adopted, reference, marks, seen, adopted is tools.get("after"), stronger)
    names = (*adopted.statistics, "mae", "sd_ratio")
    before = figures.get("before") or dict.fromkeys(names, Estimate.undefined(NO_CUTS)) | {
        name: adopted.statistics[name] for name in ("spearman", "auc") if name in names
    }
    after = figures.get("after") or dict.fromkeys(names, Estimate.undefined(ONE_GROUP))
    unreachable = unreachable_levels(fit.candidate.cuts, lowest=min(0.0, fit.candidate.raw.min()))
    levels = {"coders": np.floor(codes.value + 0.5).astype(np.intp)}
    levels |= {when: scores.level[codes.unit] for when, scores in scored.items()}
    return IndicatorFit(
        units=codes.units,
        groups=codes.group_count,
        coders=coded.coder_count,
        ratings=len(codes.value),
        double_coded_units=between.double_coded_units,
        double_coded_groups=between.double_coded_groups,
        headline=between.headline,
        decision=decision,
        reason=reason,
        verdict=adopted.verdict,
        may_report=advice.may_report(),
        next_steps=advice.next_steps(),
        agreement=between.agreement,
        cuts=Cuts(fit.parent.cuts, fit.candidate.cuts, cut_stability(fit, seed=settings.seed), unreachable),
        held_out=HeldOut(len(fit.by_fold), before, after, gain),
        level_shares={who: _shares(given, codes, coded.scale.levels) for who, given in levels.items()},
        adopted=adopted,
        markers=marker_fits(fit, fit.candidate),
        notes=tuple(_notes(fit, unreachable, _shares(levels["coders"], codes, coded.scale.levels))),
        between=between,
        tools=tools,
        fit=fit,
    )


def _gain(fit: CrossFit) -> dict[str, Estimate]:
    """A scorer without cuts gives every unit one level, so the gain over it is the candidate's QWK."""
    codes, yes_no = fit.coded.levels, fit.coded.scale.yes_no
    if not fit.by_fold:
        return dict.fromkeys(("qwk", "spearman", *("kappa", "auc") * yes_no), Estimate.undefined(ONE_GROUP))
    new, old, unit, design = fit.held_out, fit.parent, codes.unit, codes.rating_design(JACKKNIFE)
    gain = level_lead(new.level, old.level, codes, JACKKNIFE) | rank_lead(new.raw, old.raw, codes, JACKKNIFE)
    if yes_no:
        gain |= {
            "kappa": gain["qwk"],
            "auc": auc_difference(new.raw[unit], old.raw[unit], codes.value > 0, **design),
        }
    return gain


def _spread(level: Integers, codes: Ratings) -> dict[str, Estimate]:
    tool, design = level[codes.unit].astype(float), codes.rating_design(JACKKNIFE)
    sums = resample_sums([np.ones(len(tool)), tool, tool**2, codes.value, codes.value**2], **design)

    def ratio(total: Floats) -> Floats:
        own, theirs = ((total[k + 1] / total[0] - (total[k] / total[0]) ** 2).round(12) for k in (1, 3))
        sd_ratio: Floats = np.sqrt(own / np.where(theirs > 0, theirs, np.nan))
        return sd_ratio

    return {
        "mae": mean(np.abs(tool - codes.value), **design),
        "sd_ratio": sums.estimate(ratio, reason="the codes do not vary"),
    }


def _shares(level: Integers, codes: Ratings, levels: int) -> tuple[float, ...]:
    weights = codes.weights[codes.unit]
    return tuple((np.bincount(level, weights, levels) / weights.sum()).tolist())


def _notes(fit: CrossFit, unreachable: tuple[int, ...], coded_shares: tuple[float, ...]) -> Iterator[str]:
    """What the candidate's cuts cannot do, and why."""
    raw, cuts = fit.candidate.raw, fit.candidate.cuts
    zeros, zero_level = np.average(raw == 0, weights=fit.coded.codes.weights), int(levels_of([0], cuts)[0])
    by_zeros = [k for k in unreachable if coded_shares[k] and zeros and sum(coded_shares[:k]) < zeros]
    unused = [k for k in unreachable if not coded_shares[k]]
    causes = (
        (by_zeros, f"{zeros:.0%} of units score exactly 0, and tied scores cannot be split"),
        (unused, "no coder's code lies there"),
        (sorted({*unreachable} - {*by_zeros, *unused}), "the fit put its two cuts at the same score"),
    )
    for levels, cause in causes:
        if levels:
            named = f"level{'s' * (len(levels) > 1)} {', '.join(map(str, levels))}"
            yield f"The fitted cuts never give {named}: {cause}."
    if zero_level and fit.candidate.rubric and fit.coded.name not in fit.candidate.rubric.scorecards:
        yield (
            "Under the fitted cuts, a unit with no evidence at all gets "
            f"level {zero_level}, because few codes "
            "in this sample lie lower. That may not hold for other kinds of text."
        )
