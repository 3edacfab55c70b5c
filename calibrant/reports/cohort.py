"""The cohort report and its exhibits."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from calibrant.exhibit import Cell, Chart, Table, named, share
from calibrant.formatting import label
from calibrant.reports.page import Report, render
from calibrant.reports.plots import BLUE, GREY, Point, Series, interval_plot, name_rows, panels
from calibrant.reports.sharing import shareable_warnings, subgroup_stand_ins
from calibration.cohort.claims import worded
from calibration.cohort.estimates import Measured
from calibration.cohort.result import Cohort, IndicatorSummary
from reliability.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_COMPARISONS_DRAWN = 36
NOT_CODED = (
    "A row that is marked “tool alone” is not corrected. Where it is the only row, no such unit was coded."
)
OF_TURNS = "Each speaker counts once. Their rate is the share of their turns in which the behaviour appeared."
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
        {"estimates": estimates, "outcomes": cohort.outcomes},
        {"estimates.csv": estimates, "outcomes.csv": cohort.outcomes},
    )


class _Both(NamedTuple):
    """A column's cell for the tool alone, and for the corrected figure."""

    tool: Any = ""
    corrected: Any = ""

    @classmethod
    def of(cls, figure: Measured, cell: Callable[[Estimate], Cell] = Cell) -> "_Both":
        return cls(cell(figure.tool), cell(figure.best) if figure.is_corrected else "")


def _rows(cohort: Cohort, name: str, labels: Sequence[Any], *columns: _Both) -> list[Sequence[Any]]:
    """The corrected figures lead, where there are any, and the tool's own follow in a row that says so."""
    tool, corrected = zip(*columns, strict=True)
    if not any(corrected):
        return [[replace(named(name), detail="tool alone" if cohort.correction else ""), *labels, *tool]]
    return [
        [replace(named(name), detail="corrected"), *labels, *corrected],
        [Cell("", detail="tool alone"), *[""] * len(labels), *tool],
    ]


def _table(
    cohort: Cohort, headings: str, rows: list[Sequence[Any]], caption: str = "", **notes: str
) -> Table:
    of_turns = cohort.unit == "turn"
    notes |= {"not_coded": NOT_CODED * bool(cohort.correction), "of_turns": OF_TURNS * of_turns}
    return Table(headings.replace("Appeared", "Rate" if of_turns else "Appeared"), rows, caption, **notes)


def distributions(cohort: Cohort, by: str | None = None) -> Table:
    """Of the whole cohort, or of each subgroup."""
    rows = []
    for name, summary in cohort.indicators.items():
        for side, part in summary.subgroups[by].items() if by else [("", summary.overall)]:
            sizes = side, part.units, part.groups, Cell(part.mean_words, digits=0)
            figures = _Both(part.mean_raw), _Both.of(part.mean_level), _Both.of(part.appeared, share)
            rows += _rows(cohort, name, sizes, *figures)
    units = "Speakers" if cohort.unit == "turn" else "Units"
    headings = f"Indicator | Side | {units} | Groups | Mean words | Mean raw score | Mean level | Appeared"
    return _table(cohort, headings, rows, f"Each side, by {by}" if by else "")


def thirds(cohort: Cohort) -> Table:
    rows = []
    for name, summary in cohort.indicators.items():
        if paired := summary.thirds:
            shares = (_Both.of(third.appeared, share) for third in (paired.opening, paired.closing))
            changes = _Both.of(paired.change, _points), _Both(paired.raw_change), _Both(paired.effect_size)
            rows += _rows(cohort, name, (), *shares, *changes)
    return _table(
        cohort, "Indicator | Opening | Closing | Change, points | Change in raw score | Hedges' g", rows
    )


def comparisons(cohort: Cohort, by: str, most: int | None = None) -> Table:
    """Beside a corrected difference, the tool's own gets no effect size and no test."""
    every = [(name, c) for name, each in cohort.indicators.items() for c in each.comparisons if c.by == by]
    rows = []
    for name, c in every[:most]:
        outcome = cohort.indicators[name].outcome
        if c.measured(outcome).is_corrected:
            tests = _Both("", c.corrected_effect_size or ""), _Both("", Cell(c.corrected_p_holm, "p"))
        else:
            tests = _Both(c.effect_size), _Both(Cell(c.p_holm, "p"))
        level = _Both.of(c.level_difference) if outcome == "level" else _Both()
        appeared = _Both.of(c.appeared_difference, _points) if outcome == "appeared" else _Both()
        raw = _Both(c.raw_difference if cohort.unit != "turn" else "")
        rows += _rows(cohort, name, [f"{c.first} minus {c.second}"], raw, level, appeared, *tests)
    some = f"The report and --json have all {len(every):,} comparisons." if every[:most] != every else ""
    headings = "Indicator | Comparison | Raw score | Level | Appeared, points | Hedges' g | Holm's p"
    return _table(cohort, headings, rows, f"Differences by {by}", some=some)


def regression(cohort: Cohort) -> Table:
    rows = []
    for name, summary in cohort.indicators.items():
        for term in summary.regression:
            slope = (
                (_Both.of(term.slope), _Both())
                if summary.outcome == "level"
                else (_Both(), _Both.of(term.slope, _points))
            )
            p = (
                _Both("", Cell(term.corrected_p, "p"))
                if term.slope.is_corrected
                else _Both(Cell(term.p, "p"))
            )
            rows += _rows(cohort, name, [term.name], *slope, p)
    held = "Each slope holds the other terms equal. These p-values are not adjusted for their number."
    return _table(cohort, "Indicator | Term | Level | Appeared, points | p", rows, "Regression", held=held)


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

    return Chart(draw, f"Share of {cohort.unit}s at each level, as the tool measured it.")


def _thirds_chart(cohort: Cohort) -> dict[str, Chart]:
    points = [
        Point(
            _marked(cohort, label(name), paired.change),
            series,
            third.appeared.best if paired.change.is_corrected else third.appeared.tool,
        )
        for name, summary in cohort.indicators.items()
        if (paired := summary.thirds)
        for series, third in ((OPENING, paired.opening), (CLOSING, paired.closing))
    ]
    if not points:
        return {}
    caption = "Shares with 95% intervals. Judge a change by its own interval in the table, not by overlap."
    axis = (
        "Share of a speaker's turns"
        if cohort.unit == "turn"
        else "Participants for whom the behaviour appeared"
    )
    return {
        "thirds": interval_plot(
            points, caption, axis=axis, covering=(0,) if cohort.unit == "turn" else (0, 1), shares=True
        )
    }


def _comparisons_chart(cohort: Cohort) -> dict[str, Chart]:
    """Rates differ in points, and anything else in standard deviations."""
    of_turns, points = cohort.unit == "turn", []
    for name, summary in cohort.indicators.items():
        for c in summary.comparisons:
            gap, title = c.measured(summary.outcome), f"{label(name)}: {c.first[:24]} minus {c.second[:24]}"
            value = gap.best.scaled(100) if of_turns else c.corrected_effect_size or c.effect_size
            points.append(Point(_marked(cohort, title, gap), Series(""), value))
    if not 0 < len(points) <= MOST_COMPARISONS_DRAWN:
        return {}
    axis = "Difference in rate, points" if of_turns else "Hedges' g"
    return {
        "comparisons": interval_plot(points, "Differences, with 95% intervals.", axis=axis, marks={"": [0]})
    }


def _marked(cohort: Cohort, title: str, figure: Measured) -> str:
    return f"{title} ({'corrected' if figure.is_corrected else 'tool alone'})" if cohort.correction else title


def _without_names(cohort: Cohort) -> Cohort:
    labels = {by: subgroup_stand_ins(by, units, cohort.names) for by, units in cohort.sizes.items()}

    def public(summary: IndicatorSummary) -> IndicatorSummary:
        subgroups = {
            by: {labels[by][value]: part for value, part in values.items()}
            for by, values in summary.subgroups.items()
        }
        comparisons = (
            replace(c, first=labels[c.by][c.first], second=labels[c.by].get(c.second, c.second))
            for c in summary.comparisons
        )
        terms = (
            replace(t, value=labels[t.column][t.value], against=labels[t.column][t.against])
            if t.value and t.against
            else t
            for t in summary.regression
        )
        return replace(
            summary, moments=(), subgroups=subgroups, comparisons=tuple(comparisons), regression=tuple(terms)
        )

    indicators = {name: public(summary) for name, summary in cohort.indicators.items()}
    return worded(replace(cohort, indicators=indicators, warnings=shareable_warnings(cohort.warnings)))
