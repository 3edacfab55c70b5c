"""The report of a comparison of scorers."""

from collections.abc import Sequence
from dataclasses import replace
from textwrap import shorten

from calibrant.exhibit import Cell, Chart, Table, share, verdict
from calibrant.formatting import label
from calibrant.reports import plots
from calibrant.reports.page import Report, Sheet, render
from calibrant.reports.plots import GREEN, GREY, Point, Series
from calibrant.reports.sharing import shareable_warnings
from calibration.compare.result import Compared, Pair, ScorerComparison
from instrument.prose import counted

SECOND_CODER = "a second coder"
SCORER, BASELINE, CODER = Series("Scorer"), Series("Baseline", GREY, "s"), Series("Coder", GREEN, "D")
EXCERPT = 300


def build(result: ScorerComparison) -> Report:
    charts = {"agreement": agreement(result)}
    differences = [
        (name, pair.a, pair.b, pair.qwk_difference, pair.spearman_difference, pair.p)
        for name, own in result.indicators.items()
        for pair in (*own.pairs, *own.against_baselines)
    ]
    sheets: dict[str, Sheet] = {
        "scorers": result.to_frame(),
        "pairs": Table("indicator | a | b | qwk_difference | spearman_difference | p", differences),
    }
    public = replace(result, warnings=tuple(shareable_warnings(result.warnings)))
    shareable = render("comparison.html", public, shareable=True, charts=charts)
    files: dict[str, str | Sheet] = {f"{name}.csv": sheet for name, sheet in sheets.items()}
    return Report(render("comparison.html", result, charts=charts), shareable, charts, sheets, files)


def scorers(name: str, own: Compared) -> Table:
    rows: list[Sequence[object]] = []
    for scorer, found in {**own.scorers, **own.baselines}.items():
        test = {None: "", True: "passed", False: "failed"}[found.alt_test.passed]
        outcome = verdict(found.verdict) if scorer in own.scorers else ""
        rows.append(
            (scorer, found.qwk, found.spearman, found.auc or "", test, found.repeat_alpha or "", outcome)
        )
    if own.coder_qwk.estimate is not None:
        rows.append((SECOND_CODER, own.coder_qwk, "", "", "", "", ""))
    return Table(
        ["Scorer", label(own.measure), "Spearman", "AUC", "Alt-test", "Alpha of repeats", "Verdict"],
        rows,
        f"{label(name)}, on {counted(own.units, 'unit')} in {counted(own.groups, 'group')}",
        held_out="Every scorer's cuts, and the bag of words, were fitted without the group that they score. "
        "A second coder's figure is on the units coded twice or more.",
    )


def pairs(own: Compared, *, baselines: bool = False) -> Table:
    rows = (
        (
            f"{p.a} less {p.b}",
            p.qwk_difference,
            p.spearman_difference,
            Cell(p.p, "p"),
            p.better or "cannot tell",
        )
        for p in (own.against_baselines if baselines else own.pairs)
    )
    title = "Against the baselines" if baselines else "Paired differences"
    return Table(["Pair", label(own.measure), "Spearman", "Holm's p", "Ranks better"], rows, title)


def subgroups(own: Compared) -> Table:
    rows = (
        (scorer, f"{split.column}: {part.value}", part.units, part.qwk, part.gap, verdict(part.outcome or ""))
        for scorer, found in own.scorers.items()
        for split in found.subgroups
        for part in split.subgroups
    )
    return Table(
        ["Scorer", "Subgroup", "Units", label(own.measure), "Gap", "Within the mark"],
        rows,
        "Subgroups",
        gap="A gap is how much higher the scorer puts a subgroup than the coders do, in standard deviations.",
    )


def furthest_apart(pair: Pair) -> Table:
    rows = (
        (unit.unit_id, shorten(unit.text, EXCERPT, placeholder=" …"), share(unit.a), share(unit.b), unit.code)
        for unit in pair.furthest_apart
    )
    return Table(
        ["Unit", "Text", f"Rank by {pair.a}", f"Rank by {pair.b}", "Mean code"],
        rows,
        f"Where {pair.a} and {pair.b} differ most",
    )


def agreement(result: ScorerComparison) -> Chart:
    points = []
    for name, own in result.indicators.items():
        for series, group in ((SCORER, own.scorers), (BASELINE, own.baselines)):
            points += [Point(scorer, series, found.qwk, label(name)) for scorer, found in group.items()]
        if own.coder_qwk.estimate is not None:
            points.append(Point(SECOND_CODER, CODER, own.coder_qwk, label(name)))
    measure = " or ".join(dict.fromkeys(own.measure for own in result.indicators.values()))
    caption = "Agreement with one coder on held-out groups, with 95% intervals."
    return plots.interval_plot(points, caption, axis=label(measure), covering=(0, 1))
