"""A whole study of reliability: the coders, then the tool, for each indicator of a reference set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from calibration.agreement.advice import Advice
from calibration.agreement.between import between_coders
from calibration.agreement.coded import CodedIndicator, coded_indicator, unratable_notes
from calibration.agreement.coders import coder_pairs, coder_profiles
from calibration.agreement.confusions import confused_codes, disputed_units
from calibration.agreement.result import IndicatorReliability, Reliability
from calibration.agreement.subgroups import breakdown, subgroup_labels
from calibration.agreement.tool import judge
from calibration.agreement.verdict import PassMarks
from calibration.fit.overlap import overlap_warnings, unit_turns
from calibration.scorers.rubric import RubricScorer
from calibration.scorers.scored import Scorer
from coders.reference.model import ReferenceSet
from instrument.files.errors import InputError
from instrument.prose import Caution, reworded
from instrument.results import Progress
from instrument.rubric.model import Rubric
from instrument.rubric.verdicts import misfit_cuts
from instrument.units import unit_noun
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
    judged = [name for name in known if wanted and not reference.scales[name].nominal]
    if judged:
        progress("Scoring the texts", 0, None)
    scorer = RubricScorer(rubric, reference) if judged else None
    study = _Study(
        reference=reference,
        scorers=dict.fromkeys(judged, scorer) if scorer else {},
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
            *(overlap_warnings(rubric, scorer.overlap) if scorer else ()),
            *(misfit_cuts(rubric, unit_noun(reference.units), reference.indicators) if scorer else ()),
            *_merged_warnings(indicators),
        ),
    )


@dataclass(frozen=True)
class _Study:
    """What the indicators share. `turns` and `labels` follow the reference set's units."""

    reference: ReferenceSet
    scorers: Mapping[str, Scorer]
    turns: Sequence[Sequence[str]]
    labels: Mapping[str, Sequence[str]]
    marks: PassMarks
    interval: Interval

    def of(self, coded: CodedIndicator) -> IndicatorReliability:
        reference, marks, interval = self.reference, self.marks, self.interval
        between = between_coders(coded, marks=marks, interval=interval)
        unsealed = coded.keep_units(~reference.sealed[coded.rows])
        compared, tool, level, advice = unsealed.ratable(), None, None, None
        if coded.name in self.scorers and compared.codes.units:
            scored, same = self.scorers[coded.name].scored(compared), unsealed.codes.units == between.units
            theirs = between if same else between_coders(unsealed, marks=marks, interval=interval)
            tool, level = (
                judge(scored, compared, theirs, marks=marks, interval=interval),
                scored.level.astype(float),
            )
            advice = Advice(
                compared, theirs, tool, reference, marks, scored.seen, stronger_fit="--fit phrases"
            )
        return IndicatorReliability(
            **vars(between),
            per_coder=coder_profiles(
                coded, reference.of(coded.name, "repeat"), marks=marks, interval=interval
            ),
            coder_pairs=coder_pairs(coded, interval=interval),
            confused_codes=confused_codes(coded),
            disputed_units=disputed_units(coded, sealed=reference.sealed, turns=self.turns),
            tool=tool,
            may_report=advice.may_report() if advice else None,
            next_steps=advice.next_steps() if advice else (),
            by=tuple(
                breakdown(compared if tool else coded, column, labels, level, marks=marks, interval=interval)
                for column, labels in self.labels.items()
            ),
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


def _scope_notes(reference: ReferenceSet, rubric: Rubric, judged: Sequence[str]) -> Iterator[str]:
    if reference.conversations is None:
        yield Caution(
            "no_text", "There is no text, so the tool was not judged. To judge it, give --transcripts."
        )
    elif unknown := [name for name in reference.indicators if name not in judged]:
        yield Caution(
            "not_in_rubric",
            f"The tool was not judged on {', '.join(unknown)}, which {rubric.name}@{rubric.version} does "
            "not score. To pair an indicator with one of the rubric's, give --map THEIRS=OURS, or for one "
            "category of a nominal code, --map THEIRS:CATEGORY=OURS.",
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
    for warning in dict.fromkeys(
        warning for indicator in indicators.values() for warning in indicator.warnings
    ):
        names = [name for name, indicator in indicators.items() if warning in indicator.warnings]
        lead = "" if len(names) == len(indicators) else f"{', '.join(names)}: "
        yield reworded(warning, lead.__add__)
