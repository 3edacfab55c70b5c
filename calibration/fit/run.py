"""A whole calibration: every coded indicator fitted and judged, and the rubrics that result."""

import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from calibration.agreement.between import between_coders
from calibration.agreement.coded import coded_indicator, unratable_notes
from calibration.agreement.tool import ToolAgreement, judge
from calibration.agreement.verdict import PassMarks
from calibration.fit.crossfit import CrossFitter
from calibration.fit.evaluation import IndicatorFit, evaluate
from calibration.fit.overlap import overlap_warnings
from calibration.fit.provenance import LONGEST_NAME, default_name, fitted_rubric, with_verdicts
from calibration.fit.result import Calibration, Sealed
from calibration.fit.settings import Settings
from calibration.scorers.rubric import RubricScorer
from calibration.scorers.scored import Scorer
from calibration.scorers.table import TableScorer
from coders.reference.model import ReferenceSet
from coders.study.seal import log_sealed_use, sealed_uses
from instrument.files.errors import InputError
from instrument.prose import Caution
from instrument.results import Progress
from instrument.rubric.model import Rubric
from instrument.scoring import broken_pairs
from reliability.resampling import FEWEST_GROUPS


def run_calibration(
    reference: ReferenceSet,
    parent: Rubric,
    settings: Settings,
    *,
    name: str | None,
    marks: PassMarks,
    outside: TableScorer | None,
    progress: Progress,
) -> Calibration:
    """The sealed share is left untouched; `with_sealed` adds what is known of it."""
    usable = (outside.scorable() if outside else reference).share(sealed=False)
    order = [*parent.indicators, *reference.indicators]
    codes = {key: coded_indicator(usable, key) for key in reference.indicators if len(usable.of(key))}
    names = sorted((key for key in codes if codes[key].ratable().codes.units), key=order.index)
    if not names:
        raise InputError(
            'Every coded unit is sealed, or resolved as "cannot rate", so there is nothing to fit on. Seal '
            "only a share of the groups."
        )
    scorer = outside or RubricScorer(parent, usable)
    seen = scorer.overlap if isinstance(scorer, RubricScorer) else {}
    fitter = CrossFitter(usable, scorer, settings, progress)
    fits: dict[str, IndicatorFit] = {}
    for key in names:
        fit, between = fitter.fit(codes[key].ratable()), between_coders(codes[key], marks=marks)
        progress(f"Evaluating {key}", len(fits), len(names))
        fits[key] = evaluate(fit, between, usable, settings, marks=marks)
    rubric, candidate = (parent, parent) if outside else _rubrics(parent, fits, reference, settings, name)
    cautions = [*_design_cautions(reference, fits), *_fit_cautions(parent, settings, fits, outside)]
    return Calibration(
        rubric=rubric,
        candidate=candidate,
        parent=parent,
        settings=settings,
        pass_marks=marks,
        scores=outside.digest if outside else None,
        reference=reference,
        indicators=fits,
        not_coded=tuple(key for key in parent.indicators if key not in fits),
        sealed=None,
        overlap=seen,
        cautions=(*overlap_warnings(parent, seen), *cautions),
        file_warnings=(*reference.warnings, *(outside.warnings if outside else ())),
    )


def with_sealed(
    result: Calibration,
    *,
    evaluated: bool,
    log_beside: str | os.PathLike[str] | None,
    outside: TableScorer | None,
) -> Calibration:
    """Add the log of looks at the sealed share and, if asked, take another, which is logged first."""
    reference, sealed = result.reference, result.reference.sealed
    if not sealed.any():
        return result
    uses, test, cautions = sealed_uses(log_beside) if log_beside else (), {}, list(result.cautions)
    if evaluated:
        if log_beside:
            signatures = {"rubric": result.rubric.signature, "candidate": result.candidate.signature}
            uses = log_sealed_use(log_beside, reference=reference.digest, **signatures)
        else:
            cautions.append(
                "The codes did not come from a file, so looks at the sealed share cannot be counted."
            )
        cuts = {name: fit.in_use.cuts for name, fit in result.indicators.items()}
        share = (outside.scorable() if outside else reference).share(sealed=True)
        test = _sealed_test(
            share, outside or RubricScorer(result.rubric, share), cuts, marks=result.pass_marks
        )
    if len(uses) > 1:
        cautions.append(
            f"The sealed share has been evaluated {len(uses)} times. If "
            "anything was changed after a look, it "
            "is no longer an untouched test: report every use."
        )
    about = Sealed(int(sealed.sum()), len(np.unique(reference.unit_group[sealed])), test, uses)
    return replace(result, sealed=about, cautions=tuple(cautions))


def _sealed_test(
    sealed: ReferenceSet, scorer: Scorer, cuts: Mapping[str, tuple[float, ...]], *, marks: PassMarks
) -> dict[str, ToolAgreement]:
    """The scorer, with these cuts, against the sealed units' codes."""
    everything = {name: coded_indicator(sealed, name) for name in cuts if len(sealed.of(name))}
    return {
        name: judge(
            scorer.scored(ratable).cut_at(cuts[name]),
            ratable,
            between_coders(coded, marks=marks),
            marks=marks,
        )
        for name, coded in everything.items()
        if (ratable := coded.ratable()).codes.units
    }


def _rubrics(
    parent: Rubric,
    fits: Mapping[str, IndicatorFit],
    reference: ReferenceSet,
    settings: Settings,
    name: str | None,
) -> tuple[Rubric, Rubric]:
    """What was adopted, and the candidate. If they differ, so do their names."""
    name = name or default_name(parent)
    adopted = {key: fit for key, fit in fits.items() if fit.decision == "refit"}
    rubric = parent
    if adopted:
        rubric = with_verdicts(
            fitted_rubric(parent, adopted, reference, settings, name=name), parent, fits, reference
        )
    if len(adopted) == len(fits):
        return rubric, rubric
    name = f"{name.removesuffix('-candidate')[:LONGEST_NAME]}-candidate"
    candidate = fitted_rubric(parent, fits, reference, settings, name=name)
    return rubric, with_verdicts(candidate, parent, adopted, reference)


def _design_cautions(reference: ReferenceSet, fits: Mapping[str, IndicatorFit]) -> Iterator[str]:
    if reference.coded_by == "model":
        yield Caution(
            "model_coded",
            "These codes are model-labelled, wholly or in part. The figures are no evidence of validity.",
        )
    yield from unratable_notes(reference)
    if single := [name for name, fit in fits.items() if not fit.between.double_coded_units]:
        yield Caution(
            "one_coder",
            f"No unit has codes from two coders ({', '.join(single)}), so "
            "nobody knows how reliable the codes "
            "are. The fit goes ahead, but it cannot validate the tool. Have a second coder rate some units.",
        )
    if few := [name for name, fit in fits.items() if fit.groups < FEWEST_GROUPS]:
        yield Caution(
            "few_groups",
            f"There are fewer than {FEWEST_GROUPS} groups "
            f"({', '.join(few)}), so no fit can be adopted and the "
            "intervals are rough. Code more conversations.",
        )
    if against := [name for name, fit in fits.items() if _runs_backwards(fit)]:
        yield Caution(
            "reversed_scale",
            f"Scores fall as codes rise ({', '.join(against)}), and cuts "
            "cannot mend that. If the codes run the "
            "other way, reverse them with --scale HI..LO.",
        )


def _runs_backwards(fit: IndicatorFit) -> bool:
    """Where a behaviour is rare, the interval alone often says so by chance."""
    rho = fit.held_out.before["spearman"]
    return bool(rho.ci and rho.ci[1] < 0 and (rho.estimate or 0.0) * math.sqrt(fit.units - 1) < -1.96)


def _fit_cautions(
    parent: Rubric, settings: Settings, fits: Mapping[str, IndicatorFit], outside: TableScorer | None
) -> Iterator[str]:
    if outside:
        yield Caution(
            "outside_scorer",
            "Only the cuts are held out. If the outside scorer was trained or tuned on these texts, its "
            "figures read too high.",
        )
    if settings.accepted is not None:
        yield Caution(
            "reviewed",
            "The proposals were reviewed with all the data in view, which "
            "no fold can repeat. Held-out figures "
            "count what was turned down, but give no credit for phrases that a fold did not find by itself. "
            "If the review went by precision or other figures, they read too high: confirm on a sealed share "
            "or new data.",
        )
    if settings.fit != "cuts" and (
        broken := sorted({name for name, _ in broken_pairs(parent) if name in fits})
    ):
        yield Caution(
            "pairs_broken",
            f"{parent.name}@{parent.version} already has minimal pairs out of order ({', '.join(broken)}). "
            "The fit protects only those that were in order.",
        )
