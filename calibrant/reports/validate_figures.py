"""Figures of the self-report report. They show summaries only, never one person's answer."""

import math
import textwrap
from collections.abc import Sequence

from matplotlib.axes import Axes

from calibrant.formatting import label
from calibrant.reports.figures import BLUE, GREY, INK, ORANGE, PAGE_WIDTH, PALE, Figure, new_figure, styled
from calibration.self_report.result import Correlation, Validation

PANELS_IN_A_ROW = 3
#: A taller figure would not fit a printed page. The tables hold every measure.
MOST_MEASURES = 20


@styled
def intervals_figure(result: Validation) -> Figure:
    """A panel per indicator and a row per measure, declared measures first if not all fit."""
    kept = list(dict.fromkeys([*(found.measure for found in result.declared), *result.measures]))[
        :MOST_MEASURES
    ]
    measures = [name for name in result.measures if name in kept]
    indicators = list(dict.fromkeys(found.indicator for found in result.correlations))
    figure, panels = _panels(len(indicators), 0.65 + 0.19 * len(measures), shared=True)
    limits = [
        abs(limit)
        for found in result.correlations
        for limit in found.spearman.ci or (found.spearman.estimate or 0,)
    ]
    reach = max(0.5, *limits) * 1.05
    for indicator, axes in zip(indicators, panels, strict=True):
        axes.axvline(0, color=GREY, linewidth=0.6)
        for found in result.correlations:
            if found.indicator == indicator and found.measure in measures:
                _draw_interval(axes, measures.index(found.measure), found)
        axes.set_yticks(range(len(measures)), [_short(name) for name in measures])
        axes.set(xlim=(-reach, reach), ylim=(len(measures) - 0.4, -0.6), title=label(indicator))
        axes.tick_params(axis="y", length=0, labelsize=8)
        axes.spines["left"].set_visible(False)
    figure.supxlabel("Spearman's correlation", fontsize=9)
    return figure


@styled
def curves_figure(correlations: Sequence[Correlation], levels: Sequence[str]) -> Figure:
    figure, panels = _panels(len(correlations), 2.2, shared=False)
    for found, axes in zip(correlations, panels, strict=True):
        shown = [point for point in found.curve.points if point.expected is not None]
        for point in shown:
            if point.middle:
                axes.vlines(point.level, *point.middle, color=PALE, linewidth=11)
            if point.mean.ci:
                axes.vlines(point.level, *point.mean.ci, color=INK, linewidth=1)
        positions = [point.level for point in shown]
        axes.plot(
            positions, [point.mean.estimate or 0 for point in shown], "o", color=INK, markersize=3.5, zorder=3
        )
        axes.plot(positions, [point.expected or 0 for point in shown], color=BLUE, linewidth=1.8)
        axes.set_xticks(
            range(len(levels)), [f"{p.level}\n({p.units:,})" for p in found.curve.points], fontsize=8
        )
        axes.set(
            xlim=(-0.5, len(levels) - 0.5),
            xlabel=f"{label(found.indicator)} level",
            ylabel=_short(found.measure),
        )
        if not shown:
            axes.set_yticks([])
            axes.text(0.5, 0.5, "Too few units", color=GREY, ha="center", transform=axes.transAxes)
    return figure


def _panels(count: int, height: float, *, shared: bool) -> tuple[Figure, list[Axes]]:
    columns, rows = min(count, PANELS_IN_A_ROW), math.ceil(count / PANELS_IN_A_ROW)
    figure = new_figure(min(PAGE_WIDTH, 2.0 + 2.2 * columns), height * rows + 0.2)
    panels = list(figure.subplots(rows, columns, sharey=shared, squeeze=False).flat)
    for spare in panels[count:]:
        spare.remove()
    return figure, panels[:count]


def _draw_interval(axes: Axes, row: int, found: Correlation) -> None:
    colour = GREY if found.role == "exploratory" else BLUE
    if found.spearman.estimate is None:
        axes.text(0, row, " undefined", color=GREY, fontsize=7, style="italic", va="center")
        return
    if found.spearman.ci:
        axes.hlines(row, *found.spearman.ci, color=colour, linewidth=1.1 if colour == GREY else 2)
    axes.plot(found.spearman.estimate, row, "o" if colour == GREY else "s", color=colour, markersize=4)
    if found.spearman_given_words.estimate is not None:
        axes.plot(
            found.spearman_given_words.estimate, row, "|", color=ORANGE, markersize=8, markeredgewidth=1.3
        )


def _short(name: str) -> str:
    return textwrap.wrap(name, 27)[0] + "…" if len(name) > 28 else name
