"""A whole study of reliability: the coders, then the tool, for each indicator of a reference set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from calibration.agreement.between import CoderAgreement, between_coders
from calibration.agreement.coded import CodedIndicator, coded_indicator, unratable_notes
from calibration.agreement.coders import coder_pairs, coder_profiles
from calibration.agreement.confusions import confused_codes, disputed_units
from calibration.agreement.result import IndicatorReliability, Reliability
from calibration.agreement.subgroups import breakdown, subgroup_labels
from calibration.agreement.tool import ToolAgreement, ToolScores, tool_against_coders
from calibration.agreement.verdict import PassMarks
from calibration.fit.overlap import fitted_entries, overlap, overlap_warnings, unit_turns
from coders.reference.model import ReferenceSet
from instrument.files.errors import InputError
from instrument.prose import Caution, reworded
from instrument.results import Progress
from instrument.rubric.model import Rubric
from instrument.scores import Scores
from instrument.scoring import score_conversations
from reliability.resampling import Interval


def assess(
    reference: ReferenceSet,
    rubric: Rubric,
    *,
    by: Sequence[str],
    judge_tool: bool,
    marks: PassMarks,
    interval: Interval,
    progress: Progress,
) -> Reliability:
    """The tool is judged on the indicators that the rubric has, where there is text, outside the seal."""
    known = [name for name in rubric.indicators if name in reference.indicators]
    coded = [coded_indicator(reference, name) for name in dict.fromkeys([*known, *reference.indicators])]
    _require_overlap(coded)
    labels = subgroup_labels(reference, by)
    wanted = judge_tool and reference.conversations is not None
    judged = known if wanted else []
    if judged:
        progress("Scoring the texts", 0, None)
    may_overlap = any(name in entry["indicators"] for entry in fitted_entries(rubric) for name in judged)
    study = _Study(
        reference=reference,
        scores=_tool_scores(reference, rubric, judged),
        fitted=frozenset(overlap(rubric, reference) if may_overlap else ()),
        turns=unit_turns(reference),
        labels=labels,
        marks=marks,
        interval=interval,
    )
    indicators = {}
    for done, indicator in enumerate(coded):
        progress("Measuring agreement", done, len(coded))
        indicators[indicator.name] = study.of(indicator)
    return Reliability(
        rubric=rubric.signature,
        reference=reference,
        pass_marks=marks,
        interval=interval,
        indicators=indicators,
        notes=tuple(_scope_notes(reference, rubric, judged) if judge_tool else ()),
        caveats=tuple(rubric.caveats) if judged else (),
        warnings=(
            *reference.warnings,
            *(overlap_warnings(rubric, reference) if study.fitted else ()),
            *_merged_warnings(indicators),
        ),
    )


@dataclass(frozen=True)
class _Study:
    """What the indicators share. `scores`, `turns` and `labels` follow the reference set's units."""

    reference: ReferenceSet
    scores: Mapping[str, ToolScores]
    fitted: frozenset[str]
    turns: Sequence[Sequence[str]]
    labels: Mapping[str, Sequence[str]]
    marks: PassMarks
    interval: Interval

    def of(self, coded: CodedIndicator) -> IndicatorReliability:
        reference, marks, interval = self.reference, self.marks, self.interval
        between = between_coders(coded, marks=marks, interval=interval)
        unsealed = coded.keep_units(~reference.sealed[coded.rows])
        compared, tool, level = unsealed.ratable(), None, None
        if coded.name in self.scores and compared.codes.units:
            scores = ToolScores(*(np.asarray(column)[compared.rows] for column in self.scores[coded.name]))
            tool, level = self._tool(unsealed, scores, between), np.asarray(scores.level, dtype=float)
        return IndicatorReliability(
            **vars(between),
            per_coder=coder_profiles(
                coded, reference.of(coded.name, "repeat"), marks=marks, interval=interval
            ),
            coder_pairs=coder_pairs(coded, interval=interval),
            confused_codes=confused_codes(coded),
            disputed_units=disputed_units(coded, sealed=reference.sealed, turns=self.turns),
            tool=tool,
            by=tuple(
                breakdown(compared if tool else coded, column, labels, level, marks=marks, interval=interval)
                for column, labels in self.labels.items()
            ),
        )

    def _tool(self, unsealed: CodedIndicator, scores: ToolScores, between: CoderAgreement) -> ToolAgreement:
        marks, interval = self.marks, self.interval
        if unsealed.codes.units < between.units:
            between = between_coders(unsealed, marks=marks, interval=interval)
        fitted = unsealed.name in self.fitted
        return tool_against_coders(
            unsealed.ratable(), scores, between, marks=marks, interval=interval, fitted_on_these=fitted
        )


def _require_overlap(coded: Sequence[CodedIndicator]) -> None:
    if any((indicator.codes.counts > 1).any() for indicator in coded):
        return
    coders = {coder for indicator in coded for coder in indicator.codes.coders.tolist()}
    cause = "there is only one coder" if len(coders) == 1 else "the coders share no unit"
    raise InputError(
        f"Agreement is undefined, because no unit has two ratings: {cause}. Have a second coder rate some "
        "of the same units, and check that all coders use the same ids. To compare the tool with single or "
        "pooled codes, use calibrate."
    )


def _tool_scores(reference: ReferenceSet, rubric: Rubric, names: Sequence[str]) -> dict[str, ToolScores]:
    if not names:
        return {}
    conversations = reference.conversations or ()
    scores = Scores.joined(
        [score_conversations(conversations, rubric, segments=n) for n in reference.segments]
    )
    rows, columns = reference.rows_in(scores.units), {name: scores.indicators.index(name) for name in names}
    return {
        name: ToolScores(scores.raw[rows, column], scores.level[rows, column], scores.words[rows])
        for name, column in columns.items()
    }


def _scope_notes(reference: ReferenceSet, rubric: Rubric, judged: Sequence[str]) -> Iterator[str]:
    if reference.conversations is None:
        yield Caution(
            "no_text", "There is no text, so the tool was not judged. To judge it, give --transcripts."
        )
    elif unknown := [name for name in reference.indicators if name not in judged]:
        yield Caution(
            "not_in_rubric",
            f"The tool was not judged on {', '.join(unknown)}, which {rubric.name}@{rubric.version} lacks. "
            "To pair an indicator with one of the rubric's, give --map THEIRS=OURS.",
        )
    if judged:
        yield from unratable_notes(reference)
    if judged and reference.sealed.any():
        yield Caution(
            "sealed",
            f"The tool was not judged on the {int(reference.sealed.sum()):,} sealed units, which are kept "
            "for one final test with calibrate --use-sealed. The coders' agreement includes them.",
        )


def _merged_warnings(indicators: Mapping[str, IndicatorReliability]) -> Iterator[str]:
    """A warning that several indicators share is given once."""
    for warning in dict.fromkeys(warning for found in indicators.values() for warning in found.warnings):
        names = [name for name, found in indicators.items() if warning in found.warnings]
        lead = "" if len(names) == len(indicators) else f"{', '.join(names)}: "
        yield reworded(warning, lead.__add__)
