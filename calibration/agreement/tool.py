"""The tool against the coders of one indicator, beside a constant scorer and word count."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from calibration.agreement.between import CoderAgreement, headline_level, informative_groups
from calibration.agreement.coded import CodedIndicator
from calibration.agreement.verdict import (
    DEFAULT_MARKS,
    Criterion,
    PassMarks,
    Verdict,
    criteria_of,
    verdict_of,
)
from calibration.scorers.baselines import constant_scorer, nearest_levels, word_count_scorer
from calibration.scorers.scored import Scored
from instrument.prose import Caution
from instrument.results import Result
from reliability.alpha import Level, alpha
from reliability.alt_test import AltTest, alt_test
from reliability.arrays import Integers, sum_by
from reliability.association import pearson, qwk, qwk_difference, smd
from reliability.averages import share
from reliability.estimate import Estimate
from reliability.kappa import pairwise_agreement
from reliability.ranks import partial_spearman, spearman, spearman_difference
from reliability.ratings import Ratings
from reliability.resampling import FEWEST_GROUPS, JACKKNIFE, Interval
from reliability.scorer import against_one_coder, prmse


@dataclass(frozen=True)
class Baseline:
    """A scorer that reads nothing, measured as the tool is."""

    statistics: Mapping[str, Estimate]
    alt_test: AltTest


@dataclass(frozen=True)
class ToolAgreement(Result):
    """Levels are compared with single coders' codes, and `raw` with each unit's mean code.

    `second_coder` holds the coders' own figures on the levels, from the units coded twice or more.
    `baselines` holds `word_count` and `constant`. `beyond_word_count` holds the tool's paired lead in
    `qwk` and `spearman`, and its `partial_spearman` with length held fixed. `confusion` counts ratings,
    with a row for each coded level (rounded) and a column for each of the tool's.
    """

    units: int
    groups: int
    double_coded_units: int
    verdict: Verdict
    explanation: str
    criteria: tuple[Criterion, ...]
    statistics: Mapping[str, Estimate]
    alpha_level: Level
    second_coder: Mapping[str, Estimate]
    alt_test: AltTest
    baselines: Mapping[str, Baseline]
    beyond_word_count: Mapping[str, Estimate]
    confusion: tuple[tuple[int, ...], ...]
    notes: tuple[str, ...]


def judge(
    tool: Scored,
    coded: CodedIndicator,
    between: CoderAgreement,
    *,
    marks: PassMarks = DEFAULT_MARKS,
    interval: Interval = JACKKNIFE,
) -> ToolAgreement:
    """`between` has these units and the unratable ones. A model's codes or `seen` texts bar "met"."""
    codes = coded.levels
    # Mid-ranks would put the tool's whole levels apart from codes that map to fractions.
    alpha_level = headline_level(coded) if _same_points(coded) else "interval"
    rivals = {
        "word_count": word_count_scorer(tool.words, codes, coded.scale.levels),
        "constant": constant_scorer(tool.words, codes),
    }

    def measured(scorer: Scored) -> Baseline:
        test = alt_test(scorer.level.astype(float), codes, epsilon=marks.epsilon)
        return Baseline(_statistics(scorer, codes, alpha_level, interval), test)

    own, baselines = measured(tool), {name: measured(rival) for name, rival in rivals.items()}
    beyond = _lead(tool, rivals["word_count"], codes, interval)
    criteria = criteria_of(between.alpha, own.statistics, marks)
    verdict, explanation = verdict_of(criteria, doubts=tuple(_doubts(coded, tool.seen)))
    return ToolAgreement(
        units=codes.units,
        groups=codes.group_count,
        double_coded_units=int((codes.counts > 1).sum()),
        verdict=verdict,
        explanation=explanation,
        criteria=criteria,
        statistics=own.statistics,
        alpha_level=alpha_level,
        second_coder=_second_coder(codes, alpha_level, interval),
        alt_test=own.alt_test,
        baselines=baselines,
        beyond_word_count=beyond,
        confusion=_confusion(tool.level, codes, coded.scale.levels),
        notes=tuple(_notes(coded, tool, own, baselines, beyond)),
    )


def _same_points(coded: CodedIndicator) -> bool:
    return len(coded.categories or ()) == coded.scale.levels


def _second_coder(codes: Ratings, alpha_level: Level, interval: Interval) -> dict[str, Estimate]:
    if not (codes.counts > 1).any():
        return {}
    # Each rating counts once, as it does for the tool.
    by_rating = replace(codes, value=nearest_levels(codes), weights=codes.weights * codes.counts)
    exact, adjacent = pairwise_agreement(by_rating, interval=interval).values()
    return {
        "exact_agreement": exact,
        "adjacent_agreement": adjacent,
        "alpha": alpha(codes, alpha_level, interval=interval),
    }


def _statistics(
    scorer: Scored, codes: Ratings, alpha_level: Level, interval: Interval
) -> dict[str, Estimate]:
    by_unit = scorer.level.astype(float)
    level, by_rating = by_unit[codes.unit], codes.rating_design(interval)
    miss, pairable = np.abs(level - nearest_levels(codes)), codes.counts > 1
    # On the units that the coders' own alpha uses, if there are any, so that the two can be compared.
    joined = codes.with_coder(by_unit)
    return {
        "qwk": qwk(level, codes.value, **by_rating),
        "pearson": pearson(level, codes.value, **by_rating),
        "spearman": spearman(scorer.raw, codes.means.round(10), **codes.design(interval)),
        "smd": smd(level, codes.value, **by_rating),
        "exact_agreement": share(miss == 0, **by_rating),
        "adjacent_agreement": share(miss <= 1, **by_rating),
        **against_one_coder(by_unit, codes, interval=interval)._asdict(),
        "prmse": prmse(by_unit, codes, interval=interval),
        "alpha_as_coder": alpha(
            joined.keep_units(pairable) if pairable.any() else joined, alpha_level, interval=interval
        ),
    }


def _lead(tool: Scored, length: Scored, codes: Ratings, interval: Interval) -> dict[str, Estimate]:
    unit, means, by_unit = codes.unit, codes.means.round(10), codes.design(interval)
    return {
        "qwk": qwk_difference(
            tool.level[unit], length.level[unit], codes.value, **codes.rating_design(interval)
        ),
        "spearman": spearman_difference(tool.raw, length.raw, means, **by_unit),
        "partial_spearman": partial_spearman(tool.raw, means, length.raw, **by_unit),
    }


def _confusion(level: Integers, codes: Ratings, levels: int) -> tuple[tuple[int, ...], ...]:
    cells = (nearest_levels(codes) * levels + level[codes.unit]).astype(np.intp)
    return tuple(map(tuple, sum_by(cells, None, levels**2).reshape(levels, levels).astype(int).tolist()))


def _doubts(coded: CodedIndicator, fitted_on_these: bool) -> Iterator[str]:
    if fitted_on_these:
        yield "The rubric was fitted on some of these texts, so its figures read too high to validate it."
    if coded.coded_by == "model":
        yield "The codes are a model's, and only people's codes can validate the tool."
    if coded.codes.group_count < FEWEST_GROUPS:
        yield f"It takes at least {FEWEST_GROUPS} groups to validate the tool."
    elif informative_groups(coded.codes) < FEWEST_GROUPS:
        yield f"All but a few codes are the same: a pass takes others in {FEWEST_GROUPS} groups or more."


def _notes(
    coded: CodedIndicator,
    tool: Scored,
    own: Baseline,
    baselines: Mapping[str, Baseline],
    beyond: Mapping[str, Estimate],
) -> Iterator[str]:
    if not np.ptp(tool.level):
        yield Caution("one_level", f"The tool gave every unit level {tool.level[0]:g}.")
    if (lead := beyond["spearman"]).ci and lead.ci[0] <= 0:
        finding = (
            "ranks the units better than the tool"
            if lead.ci[1] < 0
            else "may rank the units as well as the tool"
        )
        yield Caution(
            "word_count_rivals",
            f"Word count alone {finding}: the tool's lead in Spearman's correlation is {lead}.",
        )
    if own.alt_test.passed and any(baseline.alt_test.passed for baseline in baselines.values()):
        yield Caution(
            "alt_test_empty",
            "A scorer that reads nothing passes the alt-test too, so the tool's pass shows nothing.",
        )
    if 0 < own.alt_test.coders < 3:
        yield Caution(
            "alt_test_few_coders",
            "The alt-test rests on fewer than the three coders that its authors ask for.",
        )
    if max(own.statistics[name].estimate or 0.0 for name in ("prmse", "disattenuated")) > 1:
        yield Caution(
            "above_one",
            "PRMSE or the disattenuated correlation is above 1, a sign of too little double coding.",
        )
    if not (coded.codes.counts > 1).any() and coded.categories is None:
        yield Caution(
            "pooled_codes",
            "If these codes are means of several coders, they are easier to agree with than one coder.",
        )
    if not _same_points(coded):
        yield Caution(
            "rescaled",
            f"Codes on {coded.scale} were mapped linearly onto levels 0 to {coded.scale.levels - 1}. "
            "Exact and adjacent agreement and the confusion table round them to the nearest level.",
        )
