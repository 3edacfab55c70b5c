"""The self-report report and its exhibits. Charts show summaries only, never one person's answer."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from calibrant.exhibit import Cell, Chart, Table, brief, named, share, verdict
from calibrant.formatting import estimate, label
from calibrant.reports import plots
from calibrant.reports.page import PAGE_FILE, Report, Sheet, render
from calibrant.reports.plots import BLUE, GREY, INK, ORANGE, PALE, TICK, Point, Series
from calibration.self_report.result import Correlation, Validation
from instrument.prose import counted
from instrument.results import to_json

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_EXPLORATORY_SHOWN = 12
MOST_EXPLORATORY_CURVES = 6
#: A taller chart would not fit a printed page. The tables hold every measure.
MOST_MEASURES = 20
DECLARED, EXPLORATORY = Series("Declared", BLUE, "s"), Series("Exploratory", GREY)
GIVEN_BASELINE = Series("Declared, given the baseline", BLUE, "D")
GIVEN_WORDS = Series("With word count held constant", ORANGE, TICK)


def build(result: Validation) -> Report:
    charts = {"correlations": correlations(result)}
    if shown := _with_curves(result):
        charts["curves"] = curves(shown, result.levels)
    unjoined = [(who.name, who.reason, who.place) for who in result.joining.unjoined_answers]
    unjoined += [(name, "no answers", "") for name in result.joining.unjoined_texts]
    sheets: dict[str, Sheet] = {
        "correlations": result.to_frame(),
        "curves": _curve_points(result),
        "unjoined": Table("name | reason | place", unjoined),
    }
    public = result.without_names()
    shareable = render("validate.html", public, shareable=True, charts=charts)
    files: dict[str, str | Sheet] = {f"{name}.csv": sheet for name, sheet in sheets.items()}
    files |= {f"public/{PAGE_FILE}": shareable, "public/validation.json": to_json(public)}
    return Report(render("validate.html", result, charts=charts), shareable, charts, sheets, files)


def declared(result: Validation) -> Table:
    rows = []
    for pair in result.declared:
        measure = pair.measure + " (given baseline)" * bool(pair.spearman_given_baseline)
        role = pair.role + ", inverse" * (pair.direction == "negative")
        outcome = verdict(pair.verdict or ""), pair.tested, Cell(pair.p_holm, "p")
        rows.append((named(pair.indicator), measure, role, *outcome))
    return Table(
        "Indicator | Measure | Declared | Verdict | Spearman | Holm p",
        rows,
        "Declared beforehand, with Holm's correction",
        verdicts="\n".join(f"{label(c.indicator)} and {c.measure}: {c.explanation}" for c in result.declared),
    )


def exploratory(result: Validation) -> Table:
    pairs, caption = [pair for pair in result.correlations if pair.role == "exploratory"], "Exploratory"
    if len(pairs) > MOST_EXPLORATORY_SHOWN:
        every, pairs = len(pairs), _largest_first(pairs)[:MOST_EXPLORATORY_SHOWN]
        caption += f": the {len(pairs)} largest of {every:,}, which read high for being chosen"
    rows = ((named(c.indicator), c.measure, c.units, c.spearman, c.spearman_given_words) for c in pairs)
    return Table("Indicator | Measure | Units | Spearman | Given word count", rows, caption)


def expected_answers(result: Validation) -> Table:
    rows = []
    for pair in _with_curves(result):
        expected = ("–" if point.expected is None else point.expected for point in pair.curve.points)
        errors = brief(pair.curve.error), brief(pair.curve.error_of_mean), share(pair.curve.gain)
        rows.append((named(pair.indicator), pair.measure, *expected, *errors))
    return Table(
        ["Indicator", "Measure", *map(str, range(len(result.levels))), "Error", "Error of the mean", "Gain"],
        rows,
        "The expected answer at each level, and its error out of fold",
        columns="Error is the root mean square, in the measure's points, for groups that the curve was not "
        "fitted on. Gain is the share of squared error saved against giving everyone the mean. At or below "
        "zero, the level tells nothing about a new person's answer.",
    )


def given_baseline(result: Validation, name: str) -> Table:
    measure, rows = result.measures[name], []
    for c in (pair for pair in result.correlations if pair.measure == name and pair.spearman_given_baseline):
        adjusted = c.spearman_given_baseline, c.spearman_given_baseline_and_words, c.pearson_given_baseline
        rows.append((named(c.indicator), c.spearman, *adjusted))
    headings = "Indicator | Spearman | Given baseline | Given baseline and words | Pearson, given baseline"
    change = f" Mean change {estimate(measure.mean_change)}" if measure.mean_change else ""
    return Table(headings, rows, f"{name}, given {measure.baseline}.{change}")


def measures(result: Validation) -> Table:
    rows = (
        (n, m.units, m.mean, m.sd, m.spearman_with_words, m.alpha or "") for n, m in result.measures.items()
    )
    return Table("Measure | Units | Mean | SD | Spearman with word count | Cronbach's alpha", rows)


def items(result: Validation, name: str) -> Table:
    scale = result.measures[name]
    return Table(
        "Item | With the other items",
        ((item.name + " (reversed)" * item.reversed, item.item_rest) for item in scale.items),
        name,
        complete=f"Alpha uses the {counted(scale.complete_units or 0, 'unit')} with every item.",
        too_few=f"{scale.too_few_answers:,} answered too few for a score." if scale.too_few_answers else "",
    )


def every_pair(result: Validation, indicator: str) -> Table:
    corrected, rows = any(pair.corrected_for for pair in result.correlations), []
    for c in (pair for pair in result.correlations if pair.indicator == indicator):
        values = c.spearman, c.spearman_given_words, c.pearson, c.pearson_given_words
        rows.append((Cell(c.measure, strong=bool(c.verdict)), *values, c.disattenuated if corrected else ""))
    headings = "Measure | Spearman | given words | Pearson | given words | disattenuated"
    return Table(headings, rows, label(indicator))


def unjoined_answers(result: Validation) -> Table:
    rows = ((who.name, who.reason, who.place) for who in result.joining.unjoined_answers)
    return Table("Respondent | Reason | Place", rows)


def correlations(result: Validation) -> Chart:
    """Declared measures are kept first, if not all fit."""
    ranked = list(dict.fromkeys([*(pair.measure for pair in result.declared), *result.measures]))
    points = []
    for pair in (pair for pair in result.correlations if pair.measure in ranked[:MOST_MEASURES]):
        panel = label(pair.indicator)
        if pair.role != "exploratory" and pair.spearman_given_baseline:
            points.append(Point(pair.measure, GIVEN_BASELINE, pair.tested, panel))
            given_words = pair.spearman_given_baseline_and_words or pair.tested
        else:
            series = EXPLORATORY if pair.role == "exploratory" else DECLARED
            points.append(Point(pair.measure, series, pair.spearman, panel))
            given_words = pair.spearman_given_words
        points.append(Point(pair.measure, GIVEN_WORDS, given_words, panel))
    caption = "Each indicator's raw score against each measure, with 95% intervals."
    if len(result.measures) > MOST_MEASURES:
        caption += f" Only {MOST_MEASURES} measures are drawn; the tables have them all."
    marks = {point.panel: [0] for point in points}
    axis = "Spearman's correlation"
    return plots.interval_plot(points, caption, axis=axis, marks=marks, covering=(-0.5, 0.5))


def curves(pairs: Sequence[Correlation], levels: Sequence[str]) -> Chart:
    def draw(figure: "Figure") -> None:
        for pair, axes in zip(pairs, plots.panels(figure, len(pairs), 2.1), strict=True):
            shown = [point for point in pair.curve.points if point.expected is not None]
            for point in shown:
                if point.middle:
                    axes.vlines(point.level, *point.middle, color=PALE, linewidth=11)
                if point.mean.ci:
                    axes.vlines(point.level, *point.mean.ci, color=INK, linewidth=1)
                axes.plot(point.level, point.mean.estimate or 0, "o", color=INK, markersize=3.5, zorder=3)
            axes.plot([p.level for p in shown], [p.expected or 0 for p in shown], color=BLUE, linewidth=1.8)
            axes.set_xticks(range(len(levels)), [f"{p.level}\n({p.units:,})" for p in pair.curve.points])
            axes.tick_params(axis="x", labelsize=8)
            axes.set(xlabel=f"{label(pair.indicator)} level", ylabel=plots.shortened(pair.measure, 28))
            axes.set_xlim(-0.5, len(levels) - 0.5)
            if not shown:
                axes.set_yticks([])
                axes.text(0.5, 0.5, "Too few units", color=GREY, ha="center", transform=axes.transAxes)

    return Chart(
        draw,
        "The blue line is the monotone curve. Dots are the mean answers, with 95% intervals, and pale bars "
        "hold the middle 80% of people. Units are in brackets; a level with fewer than five is not drawn.",
    )


def _with_curves(result: Validation) -> Sequence[Correlation]:
    defined = [pair for pair in result.correlations if pair.spearman.estimate is not None]
    return result.declared or _largest_first(defined)[:MOST_EXPLORATORY_CURVES]


def _largest_first(pairs: Sequence[Correlation]) -> list[Correlation]:
    return sorted(pairs, key=lambda pair: -abs(pair.spearman.estimate or 0))


def _curve_points(result: Validation) -> Table:
    rows = (
        (
            *(pair.indicator, pair.measure, point.level, point.units, point.expected, point.mean.estimate),
            *(point.middle or (None, None)),
            *(pair.curve.error.estimate, pair.curve.error_of_mean.estimate),
        )
        for pair in result.correlations
        for point in pair.curve.points
    )
    columns = "indicator measure level units expected mean percentile_10 percentile_90 error error_of_mean"
    return Table(columns.split(), rows)
