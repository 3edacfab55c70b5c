"""The cohort report and its exhibits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from calibrant.exhibit import Cell, Chart, Table, named, share
from calibrant.formatting import label
from calibrant.reports.page import Report, render
from calibrant.reports.plots import BLUE, GREY, Point, Series, interval_plot, name_rows, panels
from calibrant.reports.sharing import shareable_warnings, subgroup_stand_ins
from calibration.cohort.analysis import Cohort, IndicatorSummary
from reliability.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_COMPARISONS_DRAWN = 36
NOT_CODED = "Where no corrected figure is shown, no such unit was coded."
OPENING, CLOSING = Series("Opening third", GREY), Series("Closing third", BLUE, "s")


def build(cohort: Cohort) -> Report:
    common = {"levels": levels(cohort), **_thirds_chart(cohort)}
    public = _without_names(cohort)
    charts, shared = (common | _comparisons_chart(version) for version in (cohort, public))
    estimates = cohort.to_frame()
    return Report(
        render("cohort.html", cohort, charts=charts),
        render("cohort.html", public, shareable=True, charts=shared),
        charts,
        {"estimates": estimates},
        {"estimates.csv": estimates},
    )


def distributions(cohort: Cohort, by: str | None = None) -> Table:
    """Of the whole cohort, or of each subgroup."""
    rows = []
    for name, summary in cohort.indicators.items():
        for side, part in summary.subgroups[by].items() if by else [("", summary.overall)]:
            sizes = part.units, part.groups, Cell(part.mean_words, digits=0)
            rows += _rows(name, side, *sizes, part.mean_raw, (part.mean_level, Cell), (part.appeared, share))
    headings = "Indicator | Side | Units | Groups | Mean words | Mean raw score | Mean level | Appeared"
    return Table(headings, rows, f"Each side, by {by}" if by else "")


def thirds(cohort: Cohort) -> Table:
    rows = []
    for name, summary in cohort.indicators.items():
        if paired := summary.thirds:
            shares = (paired.opening.appeared, share), (paired.closing.appeared, share)
            rows += _rows(name, *shares, (paired.change, _points), paired.raw_change, paired.effect_size)
    headings = "Indicator | Opening | Closing | Change, points | Change in raw score | Hedges' g"
    return Table(headings, rows, not_coded=NOT_CODED if cohort.correction else "")


def comparisons(cohort: Cohort, by: str, most: int | None = None) -> Table:
    every = [(name, c) for name, each in cohort.indicators.items() for c in each.comparisons if c.by == by]
    rows = []
    for name, c in every[:most]:
        differences = c.raw_difference, c.effect_size, (c.level_difference, Cell)
        rows += _rows(name, f"{c.first} minus {c.second}", *differences, Cell(c.p_holm, "p"))
    some = f"The report and --json have all {len(every):,} comparisons." if every[:most] != every else ""
    headings = "Indicator | Comparison | Raw score | Hedges' g | Level | Holm's p"
    return Table(headings, rows, f"Differences by {by}", some=some)


def _rows(name: str, *values: Any) -> list[Sequence[Any]]:
    """A row as the tool measured it and, where a coded sample allows, another of corrected figures.

    A value that can be corrected is a pair: a `Measured`, and the function that makes its cell.
    """
    measured, corrected = [named(name)], [Cell("", detail="corrected")]
    for value in values:
        both, cell = value if isinstance(value, tuple) else (None, Cell)
        measured.append(cell(both.tool) if both else value)
        known = both and both.corrected and both.corrected.estimate is not None
        corrected.append(cell(both.corrected) if both and known else Cell(""))
    return [measured, corrected] if any(cell.value for cell in corrected) else [measured]


def _points(change: Estimate) -> Cell:
    return Cell(change.scaled(100), digits=0)


def levels(cohort: Cohort) -> Chart:
    overall = [summary.overall.level_shares for summary in cohort.indicators.values()]
    shares = np.array([[part.estimate for part in row] for row in overall], float)

    def draw(figure: "Figure") -> None:
        from matplotlib import colormaps

        (axes,) = panels(figure, 1, 0.4 + 0.32 * len(shares))
        shades = np.linspace(0.12, 0.95, len(cohort.levels))
        for level, (name, shade) in enumerate(zip(cohort.levels, shades, strict=True)):
            left, title = shares[:, :level].sum(axis=1), name if name == str(level) else f"{level} {name}"
            colour, ink = colormaps["Blues"](shade), "white" if shade > 0.6 else None
            bars = axes.barh(range(len(shares)), shares[:, level], left=left, color=colour, label=title)
            texts = [f"{part:.0%}" if part >= 0.06 else "" for part in shares[:, level]]
            axes.bar_label(bars, texts, label_type="center", color=ink, fontsize=8)
        name_rows(axes, [label(name) for name in cohort.indicators])
        axes.set_xlim(0, 1)
        axes.xaxis.set_major_formatter("{x:.0%}")
        figure.legend(loc="outside upper right", ncols=min(len(cohort.levels), 5), fontsize=8)

    return Chart(draw, "Share of units at each level.")


def _thirds_chart(cohort: Cohort) -> dict[str, Chart]:
    points = [
        Point(label(name), series, third.appeared.tool)
        for name, summary in cohort.indicators.items()
        if summary.thirds
        for series, third in ((OPENING, summary.thirds.opening), (CLOSING, summary.thirds.closing))
    ]
    caption = (
        "Shares as the tool measured them, with 95% intervals. Judge a change by its own interval in the "
        "table, not by overlap."
    )
    axis = "Participants for whom the behaviour appeared"
    if not points:
        return {}
    return {"thirds": interval_plot(points, caption, axis=axis, covering=(0, 1), shares=True)}


def _comparisons_chart(cohort: Cohort) -> dict[str, Chart]:
    points = [
        Point(f"{label(name)}: {c.first[:24]} minus {c.second[:24]}", Series(""), c.effect_size)
        for name, summary in cohort.indicators.items()
        for c in summary.comparisons
    ]
    if not 0 < len(points) <= MOST_COMPARISONS_DRAWN:
        return {}
    caption = "Differences in raw score, in pooled standard deviations, with 95% intervals."
    return {"comparisons": interval_plot(points, caption, axis="Hedges' g", marks={"": [0]})}


def _without_names(cohort: Cohort) -> Cohort:
    sizes: dict[str, dict[str, int]] = {}
    for summary in cohort.indicators.values():
        for by, values in summary.subgroups.items():
            sizes[by] = {value: part.units for value, part in values.items()} | sizes.get(by, {})
    labels = {by: subgroup_stand_ins(by, units, cohort.names) for by, units in sizes.items()}

    def public(summary: IndicatorSummary) -> IndicatorSummary:
        subgroups = {
            by: {labels[by][value]: part for value, part in values.items()}
            for by, values in summary.subgroups.items()
        }
        comparisons = (
            replace(c, first=labels[c.by][c.first], second=labels[c.by].get(c.second, c.second))
            for c in summary.comparisons
        )
        return replace(summary, moments=(), subgroups=subgroups, comparisons=tuple(comparisons))

    indicators = {name: public(summary) for name, summary in cohort.indicators.items()}
    return replace(cohort, indicators=indicators, warnings=shareable_warnings(cohort.warnings))
