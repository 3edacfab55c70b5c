"""The colours and the interval plot that all reports share. Only drawing a chart loads matplotlib."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from calibrant.exhibit import Chart
from reliability.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart for colour-blind readers and in grey print.
BLUE, ORANGE, GREEN, RED, PURPLE = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7"
INK, GREY, PALE = "#1d2733", "#6b7785", "#d9dee4"
PAGE_WIDTH = 7.2  # inches
PANELS_ACROSS = 3
#: The marker of a series that is drawn over another, without an interval.
TICK = "|"


class Series(NamedTuple):
    name: str
    colour: str = BLUE
    marker: str = "o"


class Point(NamedTuple):
    row: str
    series: Series
    value: Estimate
    panel: str = ""


def interval_plot(
    points: Iterable[Point],
    caption: str,
    *,
    axis: str = "",
    marks: Mapping[str, Sequence[float]] | None = None,
    covering: Sequence[float] = (0,),
    shares: bool = False,
    same_scale: bool = True,
) -> Chart:
    """Estimates with their intervals. Rows, panels and series come in the order of their first points.

    `marks` are the dashed lines in each panel, and the scale takes in at least the values in `covering`.
    """
    # Rows are told apart by a count too, since two may have the same name.
    cells: dict[tuple[str, tuple[str, int]], list[Point]] = defaultdict(list)
    seen = Counter[tuple[str, str, Series]]()
    for point in points:
        seen[key := (point.panel, point.row, point.series)] += 1
        cells[point.panel, (point.row, seen[key])].append(point)
    titles, rows = list(dict.fromkeys(title for title, _ in cells)), list(dict.fromkeys(r for _, r in cells))
    deepest = max(sum(point.series.marker != TICK for point in cell) for cell in cells.values())
    # One row has room to name its series, which reads better than a legend.
    series_named = len(cells) == 1 and deepest > 1
    names = [p.series.name for cell in cells.values() for p in cell] if series_named else [r[0] for r in rows]
    step, height = (1, 0.26) if series_named else (0.7 / deepest, 0.09 + 0.13 * deepest)

    def draw(figure: "Figure") -> None:
        grid = panels(figure, len(titles), 0.6 + height * len(names), sharex=same_scale, sharey=True)
        keys = {}
        for (title, row), cell in cells.items():
            middle = (len(names) - 1) / 2 if series_named else rows.index(row)
            apart = [point for point in cell if point.series.marker != TICK]
            for point in cell:
                shift = apart.index(point) - (len(apart) - 1) / 2 if point in apart else 0
                keys[point.series.name] = _draw_point(grid[titles.index(title)], point, middle + step * shift)
        for title, axes in zip(titles, grid, strict=True):
            for mark in (marks or {}).get(title, ()):
                axes.axvline(mark, color=GREY, linestyle="--", linewidth=0.8, zorder=1)
            for between in range(1, len(rows) if deepest > 2 else 0):
                axes.axhline(between - 0.5, color=PALE, linewidth=0.6)
            axes.update_datalim([(value, 0) for value in covering])
            axes.autoscale(axis="x")
            axes.grid(axis="x")
            axes.set(title=title, axisbelow=True, xlabel=axis if len(grid) == 1 else "")
            axes.tick_params(labelbottom=True)
            name_rows(axes, names, longest=28 if len(grid) > 1 else 80)
            if shares:
                axes.xaxis.set_major_formatter("{x:.0%}")
        if axis and len(grid) > 1:
            figure.supxlabel(axis, fontsize="medium")
        keys.pop("", None)
        if keys and not series_named:
            figure.legend(keys.values(), keys, loc="outside upper right", ncols=len(keys))

    return Chart(draw, caption)


def _draw_point(axes: "Axes", point: Point, y: float) -> Any:
    (_, colour, marker), value = point.series, point.value
    if marker != TICK and value.ci:
        axes.plot(value.ci, (y, y), color=colour, linewidth=1.2)
    elif marker != TICK and value.estimate is None:
        axes.text(
            0.5, y, "undefined", transform=axes.get_yaxis_transform(), color=colour, size=7, va="center"
        )
    x = math.nan if value.estimate is None else value.estimate
    return axes.plot(x, y, marker, color=colour, markersize=8 if marker == TICK else 4.5)[0]


def panels(figure: "Figure", count: int, height: float, **shared: Any) -> list["Axes"]:
    """Size the figure for so many panels, each `height` inches high."""
    down = math.ceil(count / PANELS_ACROSS)
    figure.set_size_inches(PAGE_WIDTH, 0.5 + height * down)
    grid = list(figure.subplots(down, min(count, PANELS_ACROSS), squeeze=False, **shared).flat)
    for spare in grid[count:]:
        spare.remove()
    return grid[:count]


def name_rows(axes: "Axes", names: Sequence[str], longest: int = 30) -> None:
    """The first row is at the top."""
    axes.set_yticks(range(len(names)), [shortened(name, longest) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def shortened(name: str, longest: int) -> str:
    return name if len(name) <= longest else name[: longest - 1] + "…"
