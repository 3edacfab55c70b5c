"""The cohort report."""

from dataclasses import replace

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from calibrant.formatting import label
from calibrant.reports.figures import BLUE, GREY, Figure, new_figure, styled
from calibrant.reports.page import Report, render
from calibrant.reports.sharing import shareable_warnings, subgroup_stand_ins
from calibration.cohort.results import Cohort, IndicatorSummary
from reliability.estimate import Estimate

MOST_COMPARISONS_DRAWN = 36


def build(cohort: Cohort) -> Report:
    figures = {"levels": _levels(cohort)}
    if any(summary.thirds for summary in cohort.indicators.values()):
        figures["thirds"] = _thirds(cohort)
    public = _without_names(cohort)
    own, shared = (figures | _comparison_figure(version) for version in (cohort, public))
    return Report(
        render("cohort.html", cohort=cohort, figures=own),
        own,
        {"estimates": cohort.to_frame()},
        render("cohort.html", shareable=True, cohort=public, figures=shared),
    )


def _without_names(cohort: Cohort) -> Cohort:
    sizes: dict[str, dict[str, int]] = {}
    for summary in cohort.indicators.values():
        for by, values in summary.subgroups.items():
            sizes[by] = {value: found.units for value, found in values.items()} | sizes.get(by, {})
    labels = {by: subgroup_stand_ins(by, units, cohort.names) for by, units in sizes.items()}

    def public(summary: IndicatorSummary) -> IndicatorSummary:
        subgroups = {
            by: {labels[by][value]: found for value, found in values.items()}
            for by, values in summary.subgroups.items()
        }
        comparisons = (
            replace(c, first=labels[c.by][c.first], second=labels[c.by].get(c.second, c.second))
            for c in summary.comparisons
        )
        return replace(summary, moments=(), subgroups=subgroups, comparisons=tuple(comparisons))

    indicators = {name: public(summary) for name, summary in cohort.indicators.items()}
    return replace(cohort, indicators=indicators, warnings=shareable_warnings(cohort.warnings))


def _comparison_figure(cohort: Cohort) -> dict[str, Figure]:
    comparisons = [
        (f"{label(name)}: {c.first[:24]} minus {c.second[:24]}", c.effect_size)
        for name, summary in cohort.indicators.items()
        for c in summary.comparisons
    ]
    return (
        {"comparisons": _comparisons(comparisons)} if 0 < len(comparisons) <= MOST_COMPARISONS_DRAWN else {}
    )


@styled
def _levels(cohort: Cohort) -> Figure:
    figure = new_figure(height=0.9 + 0.32 * len(cohort.indicators))
    axes = figure.subplots()
    shares = np.array(
        [[s.estimate for s in found.overall.level_shares] for found in cohort.indicators.values()], float
    )
    for level, (name, shade) in enumerate(
        zip(cohort.levels, np.linspace(0.12, 0.95, len(cohort.levels)), strict=True)
    ):
        left, colour = shares[:, :level].sum(axis=1), colormaps["Blues"](shade)
        bars = axes.barh(
            range(len(shares)),
            shares[:, level],
            left=left,
            color=colour,
            label=name if name == str(level) else f"{level} {name}",
        )
        texts = [f"{share:.0%}" if share >= 0.06 else "" for share in shares[:, level]]
        axes.bar_label(bars, texts, label_type="center", color="white" if shade > 0.6 else None, fontsize=8)
    _name_rows(axes, [label(name) for name in cohort.indicators])
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper right", ncols=min(len(cohort.levels), 5), fontsize=8)
    return figure


@styled
def _thirds(cohort: Cohort) -> Figure:
    paired = {name: summary.thirds for name, summary in cohort.indicators.items() if summary.thirds}
    figure = new_figure(height=1.1 + 0.4 * len(paired))
    axes = figure.subplots()
    _dots(
        axes,
        [t.opening.appeared.tool for t in paired.values()],
        shift=-0.15,
        colour=GREY,
        marker="o",
        name="Opening third",
    )
    _dots(
        axes,
        [t.closing.appeared.tool for t in paired.values()],
        shift=0.15,
        colour=BLUE,
        marker="s",
        name="Closing third",
    )
    _name_rows(axes, [label(name) for name in paired])
    axes.set(xlim=(-0.02, 1.02), xlabel="Participants for whom the behaviour appeared")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper right", ncols=2)
    return figure


@styled
def _comparisons(comparisons: list[tuple[str, Estimate]]) -> Figure:
    figure = new_figure(height=0.8 + 0.26 * len(comparisons))
    axes = figure.subplots()
    axes.axvline(0, color=GREY, linewidth=0.8)
    _dots(axes, [size for _, size in comparisons], shift=0, colour=BLUE, marker="o", name=None)
    _name_rows(axes, [name for name, _ in comparisons])
    axes.set_xlabel("Hedges' g")
    return figure


def _dots(
    axes: Axes, estimates: list[Estimate], *, shift: float, colour: str, marker: str, name: str | None
) -> None:
    rows = np.arange(len(estimates)) + shift
    low, high = np.array([found.ci or (np.nan, np.nan) for found in estimates]).T
    axes.hlines(rows, low, high, color=colour, linewidth=1.2)
    axes.plot(
        np.array([found.estimate for found in estimates], float),
        rows,
        marker,
        color=colour,
        markersize=5,
        label=name,
    )
    axes.grid(axis="x")


def _name_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
