"""Each coder's drift, charted by batch."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from calibrant.formatting import label
from calibrant.reports.figures import BLUE, GREEN, GREY, ORANGE, PALE, Figure, new_figure, styled
from calibrant.reports.page import Report, render
from coders.study.drift import SMALLEST_FLAGGED, Drift, Series

#: Each comparison's name, colour, mark, and sideways shift, which keeps its intervals clear of the others'.
LOOKS = {
    "gold": ("Hidden gold", ORANGE, "D", -0.1),
    "others": ("Other coders", BLUE, "o", 0.0),
    "self": ("Own first codes", GREEN, "s", 0.1),
}
PANELS_ACROSS = 3


def build(result: Drift) -> Report:
    by_coder: dict[str, list[Series]] = {}
    for series in result.series:
        by_coder.setdefault(series.coder, []).append(series)
    points = [point for series in result.series for point in series.batches]
    # One scale for all charts, so that coders can be compared by eye.
    reach = max(1.0, *(abs(point.bias.estimate or 0) + 0.2 for point in points))
    span = min(point.batch for point in points), max(point.batch for point in points)
    figures = {coder: _chart(own, reach, span) for coder, own in by_coder.items()}
    names = {against: look[0] for against, look in LOOKS.items()}
    html = render(
        "drift.html", result=result, by_coder=by_coder, figures=figures, names=names, band=SMALLEST_FLAGGED
    )
    return Report(html, figures, {"batches": result.to_frame()})


@styled
def _chart(series: Sequence[Series], reach: float, span: tuple[int, int]) -> Figure:
    indicators = [name for name in dict.fromkeys(found.indicator for found in series) if name]
    rows = math.ceil(len(indicators) / PANELS_ACROSS)
    figure = new_figure(height=2.3 + 1.35 * rows)
    grid = figure.add_gridspec(rows + 1, PANELS_ACROSS, height_ratios=[1.6, *[1] * rows])
    whole = figure.add_subplot(grid[0, :])
    _panel(whole, [found for found in series if found.indicator is None], reach, span)
    whole.set(title="All indicators", xlabel="Batch", ylabel="Levels above or below")
    figure.legend(*whole.get_legend_handles_labels(), loc="outside upper right", ncols=len(LOOKS))
    for at, name in enumerate(indicators):
        axes = figure.add_subplot(grid[1 + at // PANELS_ACROSS, at % PANELS_ACROSS])
        _panel(axes, [found for found in series if found.indicator == name], reach, span)
        axes.set_title(label(name))
    return figure


def _panel(axes: Axes, series: Sequence[Series], reach: float, span: tuple[int, int]) -> None:
    axes.axhspan(-SMALLEST_FLAGGED, SMALLEST_FLAGGED, color=PALE, alpha=0.5, linewidth=0)
    axes.axhline(0, color=GREY, linewidth=0.6)
    for found in series:
        name, colour, mark, shift = LOOKS[found.against]
        batches = [point.batch + shift for point in found.batches]
        biases = [point.bias.estimate or 0.0 for point in found.batches]
        axes.plot(batches, biases, color=colour, marker=mark, markersize=4, linewidth=1.2, label=name)
        for batch, point in zip(batches, found.batches, strict=True):
            if point.bias.ci:
                axes.plot([batch, batch], point.bias.ci, color=colour, linewidth=0.8, alpha=0.6)
    axes.set(xlim=(span[0] - 0.4, span[1] + 0.4), ylim=(-reach, reach))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
