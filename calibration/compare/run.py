"""Judging each scorer on the same units and folds, and each against each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product

import numpy as np
from scipy.stats import rankdata

from calibration.agreement.between import between_coders
from calibration.agreement.coded import CodedIndicator, coded_indicator
from calibration.agreement.subgroups import breakdown
from calibration.agreement.tool import judge
from calibration.agreement.verdict import PassMarks
from calibration.compare.result import BAG_OF_WORDS, WORD_COUNT, Apart, Compared, Figures, Pair
from calibration.compare.sources import Values, texts_of
from calibration.fit.crossfit import Cutter
from calibration.fit.folds import grouped_folds, linked_groups
from calibration.fit.overlap import Fingerprint, unit_fingerprints
from calibration.fit.settings import CUT_FOLDS
from calibration.scorers.baselines import bag_of_words, word_count_scorer
from calibration.scorers.scored import Scored
from coders.reference.model import ReferenceSet
from instrument.files.errors import InputError
from instrument.prose import listed
from instrument.scores import levels_of
from reliability.alpha import alpha
from reliability.arrays import Floats, Integers
from reliability.paired import level_lead, rank_lead
from reliability.ratings import Ratings
from reliability.resampling import FEWEST_GROUPS, JACKKNIFE
from reliability.significance import holm, p_value

FURTHEST_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Comparer:
    """`runs` has each scorer's values, several where it was repeated. `labels` name the subgroups."""

    reference: ReferenceSet
    runs: Mapping[str, Sequence[Values]]
    labels: Mapping[str, Sequence[str]]
    marks: PassMarks
    seed: int

    def compare(self, name: str) -> Compared:
        everything = coded_indicator(self.reference, name)
        runs = {
            scorer: np.column_stack([run.raw[name] for run in own])
            for scorer, own in self.runs.items()
            if all(name in run.raw for run in own)
        }
        lacks = {scorer: np.isnan(table[everything.rows]).any(axis=1) for scorer, table in runs.items()}
        shared = everything.keep_units(~np.any(list(lacks.values()), axis=0))
        if (coded := shared.ratable()).codes.group_count < 2:
            raise InputError(f"Units of {name} that every scorer has lie in under two groups. It takes more.")
        between, codes = between_coders(shared, marks=self.marks), coded.levels
        texts = [self._texts[row] for row in coded.rows]
        words, fold = np.array([len(text.split()) for text in texts]), self._folds(coded)
        raws = {scorer: table[coded.rows].mean(axis=1) for scorer, table in runs.items()}
        if words.any():
            raws[WORD_COUNT] = word_count_scorer(words, codes, coded.scale.levels).raw
            raws[BAG_OF_WORDS] = bag_of_words(texts, codes, fold)
        scored, figures = dict[str, Scored](), dict[str, Figures]()
        for scorer, raw in raws.items():
            seen = any(name in run.seen for run in self.runs.get(scorer, ()))
            scored[scorer] = own = Scored(raw, _held_out_levels(raw, coded, fold), words, seen=seen)
            found = judge(own, coded, between, marks=self.marks)
            statistics = found.statistics
            figures[scorer] = Figures(
                qwk=statistics["qwk"],
                spearman=statistics["spearman"],
                auc=statistics.get("auc"),
                degradation=statistics["degradation"],
                alt_test=found.alt_test,
                verdict=found.verdict,
                subgroups=tuple(
                    breakdown(
                        coded, column, labels, own.level.astype(float), marks=self.marks, interval=JACKKNIFE
                    )
                    for column, labels in self.labels.items()
                ),
            )
            if scorer in runs and (count := runs[scorer].shape[1]) > 1:
                repeats = Ratings.from_table(runs[scorer][coded.rows], groups=codes.groups)
                agreement = alpha(repeats, "interval", interval=JACKKNIFE)
                figures[scorer] = replace(figures[scorer], repeats=count, repeat_alpha=agreement)
        baselines = [scorer for scorer in raws if scorer not in runs]
        pairs = _pairs(list(combinations(runs, 2)), scored, coded, texts)
        beside = _pairs(list(product(runs, baselines)), scored, coded, None)
        return Compared(
            units=codes.units,
            groups=codes.group_count,
            measure=coded.measure,
            lacking={scorer: int(flags.sum()) for scorer, flags in lacks.items()},
            alpha=between.alpha,
            coder_qwk=statistics["coder_qwk"],
            scorers={scorer: figures[scorer] for scorer in runs},
            baselines={scorer: figures[scorer] for scorer in baselines},
            pairs=pairs,
            against_baselines=beside,
            conclusion=" ".join(_conclusions(pairs, beside)),
        )

    @cached_property
    def _texts(self) -> list[str]:
        return texts_of(self.reference)

    @cached_property
    def _prints(self) -> Sequence[Fingerprint]:
        return unit_fingerprints(self.reference)

    def _folds(self, coded: CodedIndicator) -> Integers:
        groups = np.asarray(coded.codes.groups, dtype=np.intp)
        linked = linked_groups(groups, [self._prints[row] for row in coded.rows], at_least=FEWEST_GROUPS)
        return grouped_folds(linked, folds=CUT_FOLDS, seed=self.seed)


def _held_out_levels(raw: Floats, coded: CodedIndicator, fold: Integers) -> Integers:
    cutter, level = Cutter(coded, "match", None), np.zeros(len(raw), dtype=np.intp)
    for number in np.unique(fold):
        level[fold == number] = levels_of(raw[fold == number], cutter.fit(raw, fold != number))
    return level


def _pairs(
    names: Sequence[tuple[str, str]],
    scored: Mapping[str, Scored],
    coded: CodedIndicator,
    texts: list[str] | None,
) -> tuple[Pair, ...]:
    codes, pairs = coded.levels, []
    leads = [rank_lead(scored[a].raw, scored[b].raw, codes, JACKKNIFE)["spearman"] for a, b in names]
    adjusted = holm([p_value(lead, groups=codes.group_count) for lead in leads])
    for (a, b), lead, p in zip(names, leads, adjusted, strict=True):
        # An interval that allows for a rare behaviour can be wider than its p-value says.
        is_clear = p is not None and p < 0.05 and lead.ci is not None and lead.ci[0] * lead.ci[1] > 0
        better = (
            (a if (lead.estimate or 0) > 0 else b)
            if is_clear and codes.group_count >= FEWEST_GROUPS
            else None
        )
        levels = level_lead(scored[a].level, scored[b].level, codes, JACKKNIFE)["qwk"]
        apart = () if texts is None else _furthest_apart(scored[a].raw, scored[b].raw, coded, texts)
        pairs.append(Pair(a, b, levels, lead, p, better, apart))
    return tuple(pairs)


def _furthest_apart(a: Floats, b: Floats, coded: CodedIndicator, texts: list[str]) -> tuple[Apart, ...]:
    first, second = ((rankdata(raw) - 0.5) / len(raw) for raw in (a, b))
    return tuple(
        Apart(coded.unit_ids[at], first[at], second[at], coded.codes.means[at], texts[at])
        for at in np.argsort(-np.abs(first - second), kind="stable")[:FURTHEST_SHOWN]
        if first[at] != second[at]
    )


def _conclusions(pairs: Sequence[Pair], beside: Sequence[Pair]) -> Iterator[str]:
    for better in dict.fromkeys(pair.better for pair in pairs if pair.better):
        worse = [pair.b if pair.a == better else pair.a for pair in pairs if pair.better == better]
        yield f"“{better}” ranks the units better than {_quoted(worse)}."
    if level := [f"“{pair.a}” from “{pair.b}”" for pair in pairs if not pair.better]:
        yield f"These data cannot tell {listed(level)}."
    if no_lead := [pair.a for pair in beside if pair.b == WORD_COUNT and pair.better != pair.a]:
        yield f"No lead over word count is shown for {_quoted(no_lead)}."
    if behind := [pair.a for pair in beside if pair.better == BAG_OF_WORDS]:
        yield f"A bag of words trained on these codes does better than {_quoted(behind)}."
    if not (pairs or no_lead or behind):
        yield "It ranks the units better than word count." if beside else "There is no other scorer."


def _quoted(names: Sequence[str]) -> str:
    return ", ".join(f"“{name}”" for name in names)
