"""The figures of the test-retest report."""

import math
from collections.abc import Iterator

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from calibrant.formatting import label
from calibrant.reports.figures import BLUE, GREY, INK, ORANGE, PALE, PURPLE, RED, Figure, new_figure, styled
from calibration.retest.agreement import FEWEST_GROUPS, GROUP_ICC, SURVIVING_ICC
from calibration.retest.results import Retest
from reliability.estimate import Estimate

PANELS_ACROSS = 3
CAUSES = {"words": (BLUE, "o"), "punctuation": (ORANGE, "s"), "attribution": (PURPLE, "^")}


@styled
def agreement_figure(result: Retest) -> Figure:
    figure = _panel_figure(result)
    for axes, indicator in _panels(figure, result):
        for mark in (GROUP_ICC, SURVIVING_ICC):
            axes.axvline(mark, color=PALE, linewidth=1)
        for row, name in enumerate(result.backends):
            found = result.backends[name].indicators[indicator]
            _point(axes, found.icc, row, GREY if found.showing < FEWEST_GROUPS else BLUE, "o")
        axes.set_xlim(min(axes.get_xlim()[0], 0.5), 1.03)
    figure.supxlabel("ICC for absolute agreement", fontsize="medium")
    return figure


@styled
def causes_figure(result: Retest) -> Figure:
    figure = _panel_figure(result)
    shown = set()
    for axes, indicator in _panels(figure, result):
        for row, name in enumerate(result.backends):
            for step, (cause, moved) in enumerate(
                result.backends[name].indicators[indicator].movement.items()
            ):
                _point(axes, moved.size, row + 0.26 * step - 0.13, *CAUSES[cause])
                shown.add(cause)
        axes.set_xlim(left=-0.04 * axes.get_xlim()[1])
    for cause, (colour, shape) in CAUSES.items():
        if cause in shown:
            figure.axes[0].plot([], [], shape, color=colour, markersize=4, label=label(cause))
    figure.legend(loc="outside upper right", ncols=len(shown))
    figure.supxlabel("Mean absolute change in the raw score", fontsize="medium")
    return figure


@styled
def movement_figure(result: Retest) -> Figure:
    """Backends are numbered as in the report's first table, since their names would overlap."""
    figure = new_figure(height=3.4)
    each, whole = figure.subplots(1, 2)
    found = [r for name in result.backends for r in result.backends[name].recordings]
    for flagged, name, colour, shape in ((False, "Not flagged", BLUE, "."), (True, "Flagged", RED, "x")):
        points = [
            (r.wer, r.movement) for r in found if bool(r.flag) == flagged and None not in (r.wer, r.movement)
        ]
        if points:
            each.plot(
                *zip(*points, strict=True), shape, color=colour, alpha=1 if flagged else 0.35, label=name
            )
            each.legend(loc="upper left", handletextpad=0.1)
    for number, name in enumerate(result.backends, 1):
        backend = result.backends[name]
        moved = [r.movement for r in backend.recordings if r.movement is not None]
        if moved and backend.wer is not None:
            place = backend.wer, sum(moved) / len(moved)
            whole.plot(*place, "o", color=BLUE, markersize=3.5)
            offset = (0, 4) if number % 2 else (0, -10)
            whole.annotate(
                str(number),
                place,
                xytext=offset,
                textcoords="offset points",
                fontsize=7,
                ha="center",
                color=INK,
            )
    for axes, title in ((each, "Each transcript"), (whole, "Each backend, by its number")):
        axes.set(title=title, xlabel="Word error rate")
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set_ylim(0, 1.1 * max(axes.get_ylim()[1], 0.01))
    each.set_xlim(left=0)
    whole.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    each.set_ylabel("Movement, in standard deviations")
    return figure


def _panel_figure(result: Retest) -> Figure:
    rows = math.ceil(len(result.indicators) / PANELS_ACROSS)
    return new_figure(height=0.6 + rows * (0.65 + 0.2 * len(result.backends)))


def _panels(figure: Figure, result: Retest) -> Iterator[tuple[Axes, str]]:
    count = len(result.indicators)
    across = min(count, PANELS_ACROSS)
    for position, indicator in enumerate(result.indicators):
        axes = figure.add_subplot(math.ceil(count / across), across, position + 1)
        axes.set(title=label(indicator), ylim=(len(result.backends) - 0.4, -0.6))
        axes.set_yticks(
            range(len(result.backends)),
            list(result.backends) if position % across == 0 else [""] * len(result.backends),
            fontsize=8,
        )
        axes.tick_params(axis="y", length=0)
        if all(backend.indicators[indicator].icc.estimate is None for backend in result.backends.values()):
            axes.text(0.5, 0.5, "scores do not vary", transform=axes.transAxes, ha="center", color=GREY)
        yield axes, indicator


def _point(axes: Axes, value: Estimate, row: float, colour: str, shape: str) -> None:
    if value.ci:
        axes.plot(value.ci, [row, row], color=colour, linewidth=1)
    if value.estimate is not None:
        axes.plot(value.estimate, row, shape, color=colour, markersize=3.5)
