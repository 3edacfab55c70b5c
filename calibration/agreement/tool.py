"""The tool against the coders of one indicator, beside a constant scorer and word count."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from calibration.agreement.between import CoderAgreement, headline_level, informative_groups
from calibration.agreement.coded import CodedIndicator
from calibration.agreement.speakers import SpeakerAgreement, by_speaker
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
from instrument.units import are_turns
from reliability.alpha import Level, alpha
from reliability.alt_test import AltTest, alt_test
from reliability.arrays import Integers, sum_by
from reliability.association import smd
from reliability.averages import share
from reliability.categories import detection, precision_recall_curve, specific_agreement
from reliability.estimate import Estimate
from reliability.kappa import pairwise_agreement
from reliability.paired import level_agreement, level_lead, rank_agreement, rank_lead
from reliability.ranks import auc, partial_spearman
from reliability.ratings import Ratings
from reliability.resampling import FEWEST_GROUPS, JACKKNIFE, Interval
from reliability.scorer import prmse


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
    Yes/no codes add `kappa`, `auc`, `precision`, `recall` and `f1` to the statistics, and have the `curve` of
    recall and precision at other cuts. Codes of turns have `speakers`.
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
    curve: tuple[tuple[float, float], ...]
    speakers: SpeakerAgreement | None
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
    codes, yes_no = coded.levels, coded.scale.yes_no
    # Mid-ranks would put the tool's whole levels apart from codes that map to fractions.
    alpha_level = headline_level(coded) if _same_points(coded) else "interval"
    rivals = {
        "word_count": word_count_scorer(tool.words, codes, coded.scale.levels),
        "constant": constant_scorer(tool.words, codes),
    }

    def measured(scorer: Scored) -> Baseline:
        test = alt_test(scorer.level.astype(float), codes, epsilon=marks.epsilon)
        statistics = _statistics(scorer, codes, alpha_level, interval)
        return Baseline(
            statistics | (_detection(scorer, codes, statistics, interval) if yes_no else {}), test
        )

    own, baselines = measured(tool), {name: measured(rival) for name, rival in rivals.items()}
    beyond = _lead(tool, rivals["word_count"], codes, interval)
    criteria = criteria_of(between.alpha, between.outcome, own.statistics, marks, groups=codes.group_count)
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
        second_coder=_second_coder(codes, alpha_level, interval, yes_no=yes_no),
        alt_test=own.alt_test,
        baselines=baselines,
        beyond_word_count=beyond,
        confusion=_confusion(tool.level, codes, coded.scale.levels),
        curve=precision_recall_curve(tool.raw[codes.unit], codes.value, codes.weights[codes.unit])
        if yes_no
        else (),
        speakers=by_speaker(tool.level, coded, interval) if are_turns(coded.units) else None,
        notes=tuple(_notes(coded, tool, own, baselines, beyond)),
    )


def _same_points(coded: CodedIndicator) -> bool:
    return len(coded.categories or ()) == coded.scale.levels


def _second_coder(
    codes: Ratings, alpha_level: Level, interval: Interval, *, yes_no: bool
) -> dict[str, Estimate]:
    if not (codes.counts > 1).any():
        return {}
    # Each rating counts once, as it does for the tool.
    by_rating = replace(codes, value=nearest_levels(codes), weights=codes.weights * codes.counts)
    exact, adjacent = pairwise_agreement(by_rating, interval=interval).values()
    figures = {"exact_agreement": exact, "adjacent_agreement": adjacent}
    if yes_no:
        # Each coder is in turn the scorer and the reference, so the three are one figure.
        positive = specific_agreement(codes, interval=interval).positive_agreement
        figures |= dict.fromkeys(("precision", "recall", "f1"), positive)
    return figures | {"alpha": alpha(codes, alpha_level, interval=interval)}


def _detection(
    scorer: Scored, codes: Ratings, statistics: Mapping[str, Estimate], interval: Interval
) -> dict[str, Estimate]:
    design = codes.rating_design(interval)
    return {
        "kappa": statistics["qwk"],
        "auc": auc(scorer.raw[codes.unit], codes.value > 0, **design),
        "share_of_yes": share(codes.value > 0, **design),
        **detection(scorer.level[codes.unit], codes.value, **design),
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
        **level_agreement(by_unit, codes, interval),
        **rank_agreement(scorer.raw, codes, interval),
        "smd": smd(level, codes.value, **by_rating),
        "exact_agreement": share(miss == 0, **by_rating),
        "adjacent_agreement": share(miss <= 1, **by_rating),
        "prmse": prmse(by_unit, codes, interval=interval),
        "alpha_as_coder": alpha(
            joined.keep_units(pairable) if pairable.any() else joined, alpha_level, interval=interval
        ),
    }


def _lead(tool: Scored, length: Scored, codes: Ratings, interval: Interval) -> dict[str, Estimate]:
    partial = partial_spearman(tool.raw, codes.means.round(10), length.raw, **codes.design(interval))
    return {
        **level_lead(tool.level, length.level, codes, interval),
        **rank_lead(tool.raw, length.raw, codes, interval),
        "partial_spearman": partial,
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
