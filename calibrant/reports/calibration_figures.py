"""The figures of the calibration report."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from calibrant.formatting import label
from calibrant.reports.figures import BLUE, GREY, INK, ORANGE, PALE, Figure, new_figure, styled
from calibration.fit.evaluation import IndicatorFit
from calibration.fit.result import Calibration
from reliability.estimate import Estimate

#: More dots than this in one row would only swell the page.
MOST_DOTS = 120
OLD_CUT: dict[str, Any] = {"color": ORANGE, "linestyle": (0, (4, 2)), "linewidth": 1.2}
NEW_CUT: dict[str, Any] = {"color": BLUE, "linewidth": 1.2}
BAND: dict[str, Any] = {"color": BLUE, "alpha": 0.1, "linewidth": 0}


def draw_all(result: Calibration) -> dict[str, Figure]:
    by_level = {f"scores_{name}": scores_by_level(result, name) for name in result.indicators}
    return {"agreement": agreement(result), **by_level}


@styled
def agreement(result: Calibration) -> Figure:
    """Each scorer's QWK with one coder."""
    single = len(result.indicators) == 1
    figure = new_figure(height=1.9 if single else 1.0 + 0.62 * len(result.indicators))
    axes, ticks, lowest = figure.subplots(), dict[float, str](), 0.0
    for row, (name, found) in enumerate(result.indicators.items()):
        for place, (title, value, color, shape) in enumerate(_scorers(found)):
            height = row + (place - 1.5) * 0.19
            ticks |= {height: title} if single else {row: label(name)}
            point = [] if value.estimate is None else [value.estimate]
            axes.plot(point, [height] * len(point), shape, color=color, ms=5, label=None if row else title)
            if value.ci:
                axes.plot(value.ci, [height] * 2, color=color, linewidth=1.3)
            lowest = min([lowest, *point, *(value.ci or ())])
        if row:
            axes.axhline(row - 0.5, color=PALE, linewidth=0.6)
    mark = result.pass_marks.min_qwk
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.axvline(mark, color=GREY, linewidth=0.8, linestyle=":")
    axes.annotate(
        "pass mark", (mark, 1), xycoords=("data", "axes fraction"), ha="center", va="bottom", color=GREY
    )
    axes.set_yticks(list(ticks), list(ticks.values()))
    axes.set(xlim=(lowest - 0.03, 1), ylim=(len(result.indicators) - 0.5, -0.5), xlabel="QWK with one coder")
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    if not single:
        figure.legend(loc="outside upper center", ncols=4)
    return figure


def _scorers(found: IndicatorFit) -> list[tuple[str, Estimate, str, str]]:
    return [
        ("A second coder", found.adopted.statistics["coder_qwk"], INK, "D"),
        ("Before", found.held_out.before["qwk"], ORANGE, "s"),
        ("After, held out", found.held_out.after["qwk"], BLUE, "o"),
        ("Word count", found.adopted.baselines["word_count"].statistics["qwk"], GREY, "v"),
    ]


@styled
def scores_by_level(result: Calibration, name: str) -> Figure:
    """One panel if the fit left the raw scores alone, else one before and one after."""
    found, same_raw = result.indicators[name], result.settings.fit == "cuts"
    figure = new_figure(height=1.15 + 0.3 * len(result.parent.levels))
    panels = figure.subplots(1, 1 if same_raw else 2, sharey=True, squeeze=False)[0]
    before, after, fit = panels[0], panels[-1], found.fit
    coded = np.floor(fit.coded.levels.means + 0.5 + 1e-9)
    _distribution(
        before, fit.parent.raw, coded, (*found.cuts.before, *(found.cuts.after if same_raw else ()))
    )
    if not same_raw:
        _distribution(after, fit.candidate.raw, coded, found.cuts.after)
    for cut in found.cuts.before:
        before.axvline(cut, zorder=4, **OLD_CUT)
    for cut in found.cuts.after:
        after.axvline(cut, zorder=3, **NEW_CUT)
    for band in found.cuts.stability:
        after.axvspan(band.low, band.high, zorder=0, **BAND)
    names = [
        f"{level} {title} (n = {(coded == level).sum():,})"
        for level, title in enumerate(result.parent.levels)
    ]
    before.set_yticks(range(len(names)), names)
    before.set_ylim(-0.6, len(names) - 0.4)
    per_words = result.parent.dialogue.per_words if result.parent.dialogue and not result.scores else None
    measure = f"Weighted hits per {per_words} words" if per_words else "Score"
    for axes, when in zip(panels, [""] if same_raw else [", before", ", after"], strict=True):
        axes.set_xlabel(measure + when)
    keys: list[Line2D | Patch] = [Line2D([], [], label="Old cuts", **OLD_CUT)] if found.cuts.before else []
    keys += [Line2D([], [], label="Fitted cuts", **NEW_CUT), Patch(label="Their 95% range", **BAND)]
    figure.legend(handles=keys, loc="outside upper right", ncols=3)
    return figure


def _distribution(
    axes: Axes, raw: NDArray[np.float64], coded: NDArray[np.float64], cuts: Sequence[float]
) -> None:
    low, high = min(raw.min(), *cuts), max(np.quantile(raw, 0.99, method="higher"), *cuts)
    margin = (high - low or 1.0) / 40
    for level in np.unique(coded):
        own = np.sort(raw[coded == level])
        dots = own[np.linspace(0, len(own) - 1, min(len(own), MOST_DOTS)).astype(int)]
        # Multiples of the golden ratio scatter evenly, and the same way every time.
        jitter = ((np.arange(len(dots)) * 0.618 + 0.5) % 1 - 0.5) * 0.6
        axes.plot(np.minimum(dots, high + margin), level + jitter, ".", color=GREY, alpha=0.45, ms=4, mew=0)
        first, median, third = np.quantile(own, [0.25, 0.5, 0.75])
        axes.plot([first, third], [level] * 2, color=INK, linewidth=2, zorder=5, solid_capstyle="butt")
        axes.plot([median], [level], "o", color=INK, markerfacecolor="white", ms=5, zorder=6)
    axes.set_xlim(low - margin, high + 2 * margin)
    axes.tick_params(axis="y", length=0)
