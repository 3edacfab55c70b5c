"""Calibrating a rubric against coders' ratings."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Unpack

from numpy.typing import ArrayLike

from calibrant.api.reference import ReferenceOptions, ReferenceSet, ReferenceSource, read_reference, scorable
from calibrant.reports.folder import check_output, write_output
from calibration.agreement.verdict import DEFAULT_MARKS, PassMarks
from calibration.fit import proposals
from calibration.fit.cuts import CutFit, Objective, fit_checked
from calibration.fit.provenance import name_problems
from calibration.fit.result import Calibration
from calibration.fit.run import run_calibration, with_sealed
from calibration.fit.settings import MOST_PHRASES, Fit, Settings
from calibration.scorers.table import read_outside
from coders.study.arguments import as_names
from instrument.files.errors import InputError
from instrument.files.inputs import recording_inputs
from instrument.files.tables import TableSource
from instrument.results import Progress, no_progress
from instrument.rubric.catalog import RubricSource, load_rubric
from instrument.rubric.editing import new_construct

__all__ = ["Calibration", "CutFit", "calibrate", "fit_cuts"]


@recording_inputs()
def calibrate(
    reference: ReferenceSource,
    *,
    rubric: RubricSource = "dialogue",
    fit: Fit = "cuts",
    objective: Objective = "match",
    name: str | None = None,
    new: str | None = None,
    seed_words: str | Sequence[str] = (),
    scores: "TableSource | None" = None,
    accept: "TableSource | None" = None,
    vocabulary: str | os.PathLike[str] | Iterable[str] | None = None,
    most_phrases: int = MOST_PHRASES,
    use_sealed: bool = False,
    pass_marks: PassMarks = DEFAULT_MARKS,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
    progress: Progress = no_progress,
    **options: Unpack[ReferenceOptions],
) -> Calibration:
    """Fit a rubric to coders' ratings, and judge the fit on groups that it has not seen.

    Adopting an indicator's fit takes five or more groups, a gain in held-out QWK, and a QWK whose whole 95%
    interval is positive. Each indicator's `may_report` and `next_steps` say what follows from its verdict.

    Args:
        reference: The codes. `read_reference` describes this and the other `options`.
        rubric: The rubric to start from.
        fit: "cuts"; "weights" for marker weights and then cuts; or "phrases", which fits a
            scorecard: points for markers, runs of words, and how a turn takes up the one before.
        objective: How cuts are placed. See `fit_cuts`.
        name: Of the new rubric. By default the parent's, with `-local` after a built-in name.
        new: An indicator that no rubric has. Its points are learned from nothing, as by "phrases".
        seed_words: Words, stems such as `advis*` and phrases that `new` starts from.
        scores: A table of another scorer's numbers, to evaluate and cut in place of the rubric's.
        accept: Reviewed proposals (`proposals.csv`, or `Calibration.proposals()`). Only the rows
            whose `accept` is yes reach the rubric.
        vocabulary: More words that learned phrases may use: a text file, or a list.
        most_phrases: The most phrases to add to one indicator.
        use_sealed: Evaluate the adopted rubric on the sealed share. Each use is logged beside the codes.
        pass_marks: What the verdicts are measured against.
        seed: For the folds and the resamples.
        out: A folder for the rubrics, `fit.json`, the reports and the tables.
        force: Replace files of the same names in `out`.
        progress: Called with the task, the steps done and the steps in all.

    Raises:
        InputError: For bad input. Nothing is written.
    """
    parent = load_rubric(rubric)
    seeds = as_names(seed_words)
    if new:
        parent, fit = new_construct(new, seeds, parent), "phrases"
        options = {**options, "map": options.get("map") or {new: new}}
    elif seeds:
        raise InputError("--seed-words start a new construct. Name it with --new NAME.")
    accepted = None if accept is None else proposals.read_accepted(accept, parent)
    settings = Settings(fit, objective, seed, most_phrases, proposals.read_vocabulary(vocabulary), accepted)
    problems = [*settings.problems(), *name_problems(name)]
    if scores is not None and (fit != "cuts" or name):
        problems.append("--scores fits only cuts and makes no new rubric. Leave out --fit and --name.")
    if problems:
        raise InputError(problems)
    codes = read_reference(
        reference, rubric=parent, text="required" if scores is None else "optional", **options
    )
    codes = scorable(codes, parent)
    if use_sealed and not codes.sealed.any():
        raise InputError("--use-sealed was given, but the reference set has no sealed units. Leave it out.")
    outside = None if scores is None else read_outside(scores, codes, parent)
    check_output(Calibration, out, force=force)
    result = run_calibration(
        codes, parent, settings, name=name, marks=pass_marks, outside=outside, progress=progress
    )
    result = with_sealed(
        result, evaluated=use_sealed, log_beside=_location(reference, codes), outside=outside
    )
    write_output(result, out, force=force)
    return result


def fit_cuts(
    raw: ArrayLike,
    codes: ArrayLike,
    levels: int = 5,
    objective: Objective = "match",
    *,
    weights: ArrayLike | None = None,
) -> CutFit:
    """Fit the cut points that turn raw scores into levels; `raw >= cut` reaches a level.

    The cuts are finite, never descend and never split tied scores. They describe these data only:
    `calibrate` also judges them on held-out groups.

    Args:
        raw: A score for each unit.
        codes: A code for each unit, or a row of codes with NaN for a gap. Codes run from 0 to
            `levels - 1` and may be fractions.
        levels: How many levels there are, which is one more than the cuts.
        objective: "match" gives each level the coders' share of it. "qwk" is the exact optimum of
            quadratic weighted kappa, and "mae" of mean absolute error. Those two overfit small
            samples more, and often leave levels empty.
        weights: How much each unit counts, such as the inverse of its inclusion probability.

    Example:
        >>> fit_cuts([0.0, 0.2, 1.1, 1.3, 2.9], [0, 0, 1, 1, 2], levels=3).cuts
        (0.7, 2.0)
    """
    return fit_checked(raw, codes, levels=levels, objective=objective, weights=weights)


def _location(source: ReferenceSource, codes: ReferenceSet) -> Path | None:
    """Where the codes lie, if they came from files."""
    sources = source if isinstance(source, list | tuple) else [source]
    paths = (Path(item) for item in sources if isinstance(item, str | os.PathLike))
    return codes.frozen_path or min(paths, default=None)
