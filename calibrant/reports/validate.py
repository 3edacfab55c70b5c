"""The self-report report."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from calibrant.reports.page import Report, render
from calibrant.reports.validate_figures import MOST_MEASURES, curves_figure, intervals_figure
from calibration.self_report.result import Correlation, Validation

MOST_EXPLORATORY_CURVES = 6
TONES = {
    "supported": "good",
    "weak": "caution",
    "may be length": "caution",
    "not supported": "bad",
    "contradicted": "bad",
    "inconclusive": "neutral",
}


def build(result: Validation) -> Report:
    curves = result.declared or _largest(result.correlations)
    figures = {"correlations": intervals_figure(result)}
    if curves:
        figures["curves"] = curves_figure(curves, result.levels)
    page = partial(
        render, "validate.html", figures=figures, curves=curves, tones=TONES, most_measures=MOST_MEASURES
    )
    unjoined = [
        *((who.name, who.reason, who.place) for who in result.joining.unjoined_answers),
        *((name, "no answers", "") for name in result.joining.unjoined_texts),
    ]
    tables = {
        "correlations": result.to_frame(),
        "curves": _curves(result.correlations),
        "unjoined": pd.DataFrame(unjoined, columns=["name", "reason", "place"]),
    }
    return Report(page(result=result), figures, tables, page(shareable=True, result=result.without_names()))


def _largest(correlations: Sequence[Correlation]) -> list[Correlation]:
    defined = [found for found in correlations if found.spearman.estimate is not None]
    return sorted(defined, key=lambda found: -abs(found.spearman.estimate or 0))[:MOST_EXPLORATORY_CURVES]


def _curves(correlations: Sequence[Correlation]) -> pd.DataFrame:
    rows = [
        (
            *(found.indicator, found.measure, point.level, point.units, point.expected, point.mean.estimate),
            *(point.middle or (None, None)),
            *(found.curve.error.estimate, found.curve.error_of_mean.estimate),
        )
        for found in correlations
        for point in found.curve.points
    ]
    columns = "indicator measure level units expected mean percentile_10 percentile_90 error error_of_mean"
    return pd.DataFrame(rows, columns=columns.split())
