"""Each coder's drift, charted by batch."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from calibrant.exhibit import Chart, Table, share
from calibrant.formatting import label
from calibrant.reports.page import Report, render
from calibrant.reports.plots import BLUE, GREEN, GREY, ORANGE, PAGE_WIDTH, PALE, PANELS_ACROSS
from coders.study.drift import Drift, Series

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: Each comparison's name, colour, mark, and sideways shift, which keeps its intervals clear of the others'.
LOOKS = {
    "gold": ("Hidden gold", ORANGE, "D", -0.1),
    "others": ("Other coders", BLUE, "o", 0.0),
    "self": ("Own first codes", GREEN, "s", 0.1),
}


def build(result: Drift) -> Report:
    charts = {coder: by_batch(result, coder) for coder in dict.fromkeys(each.coder for each in result.series)}
    return Report(render("drift.html", result, charts=charts), None, charts, {"batches": result.to_frame()})


def summary(result: Drift) -> Table:
    overall = (series for series in result.series if series.indicator is None)
    return Table(
        "Coder | Against | Codes | Groups | Same code | Bias, in levels | Change, first batch to last",
        (
            (s.coder, LOOKS[s.against][0], s.codes, s.groups, share(s.exact), s.bias, s.change)
            for s in overall
        ),
    )


def by_batch(result: Drift, coder: str) -> Chart:
    own = [series for series in result.series if series.coder == coder]
    indicators = list(dict.fromkeys(series.indicator for series in own if series.indicator))
    # One scale for all charts, so that coders can be compared by eye.
    points = [point for series in result.series for point in series.batches]
    reach = max(4 * result.smallest_flagged, *(abs(p.bias.estimate or 0) * 1.2 for p in points))
    batches = [point.batch for point in points]

    def draw(figure: "Figure") -> None:
        down = math.ceil(len(indicators) / PANELS_ACROSS)
        figure.set_size_inches(PAGE_WIDTH, 2.3 + 1.35 * down)
        grid = figure.add_gridspec(down + 1, PANELS_ACROSS, height_ratios=[1.6, *[1] * down])
        for at, name in enumerate([None, *indicators]):
            axes = figure.add_subplot(grid[PANELS_ACROSS + at - 1] if name else grid[0, :])
            shown = [series for series in own if series.indicator == name]
            ordered = any(series.bias.estimate is not None for series in shown)
            _draw_series(axes, shown, "bias" if ordered else "exact")
            if ordered:
                band = result.smallest_flagged
                axes.axhspan(-band, band, color=PALE, alpha=0.5, linewidth=0, zorder=0)
                axes.axhline(0, color=GREY, linewidth=0.6)
            axes.set(
                xlim=(min(batches) - 0.4, max(batches) + 0.4), ylim=(-reach, reach) if ordered else (0, 1.02)
            )
            axes.set_title(label(name or "All indicators") + ": share of equal codes" * (not ordered))
            if not name:
                axes.set(xlabel="Batch", ylabel="Levels above or below" * ordered)
        figure.legend(
            *figure.axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=len(LOOKS)
        )

    return Chart(
        draw,
        f"{coder}’s mean difference in each batch. Upright lines are 95% intervals, cut off at the frame; "
        "a point without one rests on one group, or on differences that are all alike.",
    )


def _draw_series(axes: "Axes", series: Sequence[Series], figure: str) -> None:
    axes.locator_params("x", integer=True, min_n_ticks=1)
    for each in series:
        name, colour, mark, shift = LOOKS[each.against]
        batches = [point.batch + shift for point in each.batches]
        values = [getattr(point, figure) for point in each.batches]
        heights = [math.nan if value.estimate is None else value.estimate for value in values]
        axes.plot(batches, heights, color=colour, marker=mark, markersize=4, linewidth=1.2, label=name)
        for batch, value in zip(batches, values, strict=True):
            if value.ci:
                axes.plot([batch, batch], value.ci, color=colour, linewidth=0.8, alpha=0.6)
