"""Agreement between coders, and between coders and the tool."""

import os
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, Unpack

from calibration.agreement.from_table import Agreement, table_agreement, table_alpha
from calibration.agreement.table import interval_of, read_ratings
from calibration.agreement.verdict import DEFAULT_MARKS, PassMarks
from instrument.files.errors import InputError
from instrument.files.inputs import recording_inputs
from instrument.results import Progress, no_progress
from reliability.alpha import LEVELS, Level
from reliability.estimate import Estimate

if TYPE_CHECKING:
    from calibrant.api.reference import ReferenceOptions, ReferenceSource
    from calibration.agreement.result import Reliability
    from instrument.rubric.catalog import RubricSource

__all__ = ["PassMarks", "SmallSampleWarning", "agreement", "alpha", "reliability"]

IntervalMethod = Literal["jackknife", "bootstrap"]


class SmallSampleWarning(UserWarning):
    """The groups are few, or a category is rare, so the interval may not hold its 95%."""


def alpha(
    ratings: Any,
    level: Level = "ordinal",
    groups: Any = None,
    interval: IntervalMethod = "jackknife",
    resamples: int = 2000,
    seed: int = 0,
    *,
    categories: Iterable[float | str] | None = None,
    weights: Any = None,
) -> Estimate:
    """Krippendorff's alpha, with a 95% interval.

    Args:
        ratings: Lists, an array or a DataFrame, with a row for each unit and a column for each coder.
            None, NaN, a blank or "N/A" is a gap. The orientation is never guessed from the shape.
        level: "nominal", "ordinal", "interval" or "ratio".
        groups: A label for each row. Units that share a conversation or a workshop must share a group,
            or the interval will be too narrow.
        interval: "jackknife" leaves out one group at a time; "bootstrap" resamples whole groups.
        resamples: How many the bootstrap draws.
        seed: For the bootstrap.
        categories: The scale in order. Labels in words need it at every level but nominal, and with it
            any other code is an error.
        weights: For each row, the inverse of its inclusion probability.

    Returns:
        An estimate. When alpha is undefined, as when every rating is the same, `estimate` is None and
        `reason` says why.

    Raises:
        InputError: For a table, group or option that cannot be used.

    Example:
        >>> ratings = [[1, 2], [2, 2], [2, 3], [4, 4], [1, 1], [3, 3]] * 10
        >>> round(alpha(ratings).estimate, 2)
        0.82
    """
    if level not in LEVELS:
        raise InputError(f"level is {level!r}. Choose one of {', '.join(LEVELS)}.")
    method = interval_of(interval, resamples, seed)
    table = read_ratings(
        ratings, categories=categories, groups=groups, weights=weights, ordered=level != "nominal"
    )
    found, cautions = table_alpha(table, level, method)
    _warn(cautions if found.estimate is not None else ())
    return found


def agreement(
    ratings: Any,
    categories: Iterable[float | str] | None = None,
    groups: Any = None,
    *,
    interval: IntervalMethod = "jackknife",
    resamples: int = 2000,
    seed: int = 0,
    weights: Any = None,
) -> Agreement:
    """Every statistic of agreement between coders, each with a 95% interval.

    Args:
        ratings: As for `alpha`: a row for each unit and a column for each coder.
        categories: The whole scale in order, used or not, as numbers or words. Without it, whole codes
            are taken to run from the lowest to the highest found, and other numbers to be continuous.
        groups: A label for each row. This and the other options are as for `alpha`.

    Returns:
        A mapping from name to estimate, with `to_frame()` and `notes`. The names are `alpha_nominal`,
        `alpha_ordinal`, `alpha_interval`, `alpha_ratio`, `percent_agreement`, `adjacent_agreement`,
        `cohen_kappa`, `cohen_kappa_linear`, `cohen_kappa_quadratic`, `fleiss_kappa`, `gwet_ac1`,
        `gwet_ac2_quadratic`, and `icc_1_1` to `icc_3_k`. One that does not apply is undefined, with the
        reason. Of the intraclass correlations, model 1 lets coders differ by unit, model 2 measures
        absolute agreement and model 3 consistency; `_1` is for one coder and `_k` for their mean.

    Raises:
        InputError: For a code off the scale, or a table, group or option that cannot be used.

    Example:
        >>> ratings = [["low", "low"], ["low", "mid"], ["mid", "mid"], ["high", "high"]] * 10
        >>> agreement(ratings, categories=["low", "mid", "high"])["percent_agreement"].estimate
        0.75
    """
    method = interval_of(interval, resamples, seed)
    table = read_ratings(ratings, categories=categories, groups=groups, weights=weights, ordered=True)
    found = table_agreement(table, method)
    _warn(found.warnings)
    return found


@recording_inputs()
def reliability(
    reference: "ReferenceSource",
    *,
    rubric: "RubricSource" = "dialogue",
    by: str | Sequence[str] | None = None,
    coders_only: bool = False,
    pass_marks: PassMarks = DEFAULT_MARKS,
    interval: IntervalMethod = "jackknife",
    resamples: int = 2000,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    force: bool = False,
    progress: Progress = no_progress,
    **options: "Unpack[ReferenceOptions]",
) -> "Reliability":
    """How well the coders agree, who needs retraining and, given the text, how well the tool does.

    Args:
        reference: Coded files, a folder, a frozen set or a DataFrame, as for `read_reference`.
        rubric: The rubric to judge. Its levels are the scale, unless `scale` is given.
        by: Columns of the coded file whose values split the units into subgroups.
        coders_only: Leave the tool out, although there is text.
        pass_marks: What counts as good enough. Set them before looking at any result.
        interval: "jackknife" leaves out one group at a time; "bootstrap" resamples whole groups.
        resamples: How many the bootstrap draws.
        seed: For the bootstrap.
        out: A folder for `report.html`, `reliability.json` and a CSV file for each table.
        force: Replace files that are already in `out`.
        progress: Called during long work.
        **options: How to read the codes, as for `read_reference`: `transcripts`, `scale`, `map` and others.

    Returns:
        A result whose `indicators[name]` has `agreement`, `per_coder` and, when the tool was judged,
        `tool` with its `verdict`. The tool is never judged on sealed units.

    Raises:
        InputError: When the codes cannot be read, or no unit has two ratings.
    """
    # `alpha` and `agreement` need none of the readers or the scorer.
    from calibrant.api.reference import read_reference
    from calibrant.reports.folder import check_output, write_output
    from calibration.agreement.assess import assess
    from calibration.agreement.result import Reliability
    from instrument.rubric.catalog import load_rubric

    method = interval_of(interval, resamples, seed)
    check_output(Reliability, out, force=force)
    loaded = load_rubric(rubric)
    progress("Reading the codes", 0, None)
    result = assess(
        read_reference(reference, rubric=loaded, text="optional", **options),
        loaded,
        by=[by] if isinstance(by, str) else list(by or ()),
        judge_tool=not coders_only,
        marks=pass_marks,
        interval=method,
        progress=progress,
    )
    write_output(result, out, force=force)
    return result


def _warn(cautions: Iterable[str]) -> None:
    for caution in cautions:
        warnings.warn(caution, SmallSampleWarning, stacklevel=3)
