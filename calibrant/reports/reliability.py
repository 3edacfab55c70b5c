"""The reliability report."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from calibrant.formatting import label
from calibrant.reports.figures import BLUE, GREY, INK, PAGE_WIDTH, Figure, new_figure, styled
from calibrant.reports.page import Report, render
from calibrant.reports.sharing import numbered, shareable_warnings, subgroup_stand_ins
from calibration.agreement.coders import CoderPair, CoderProfile
from calibration.agreement.result import IndicatorReliability, Reliability
from calibration.agreement.rows import TABLES
from calibration.agreement.subgroups import BLANK, Breakdown, subgroup_labels
from reliability.estimate import Estimate
from reliability.per_coder import FEWEST_UNITS

MOST_CODERS_SHOWN = 25
LONGEST_LABEL = 30


def build(result: Reliability) -> Report:
    figures = {"agreement": _overview(result)}
    tables = {table: frame for table in TABLES if not (frame := result.to_frame(table)).empty}
    html, shareable = pages(result, figures["agreement"])
    return Report(html, figures, tables, shareable)


def pages(result: Reliability, overview: Figure | None = None) -> tuple[str, str]:
    """The full report and the shareable one, which need no DataFrames."""
    overview = overview or _overview(result)
    return _page(result, overview), _page(_without_names(result), overview, shareable=True)


def _page(result: Reliability, overview: Figure, *, shareable: bool = False) -> str:
    return render(
        "reliability.html",
        shareable=shareable,
        result=result,
        reference=result.reference,
        judged={name: found.tool for name, found in result.indicators.items() if found.tool},
        overview=overview,
        coders_shown=_coders_shown,
        matrix_of=_matrix,
        fewest_units=FEWEST_UNITS,
    )


def _without_names(result: Reliability) -> Reliability:
    reference = result.reference
    coders = numbered("Coder", reference.coders)

    def public(found: IndicatorReliability) -> IndicatorReliability:
        return replace(
            found,
            per_coder=tuple(replace(profile, coder=coders[profile.coder]) for profile in found.per_coder),
            coder_pairs=tuple(
                replace(p, first=coders[p.first], second=coders[p.second]) for p in found.coder_pairs
            ),
            disputed_units=(),
            by=tuple(_public_breakdown(by, result) for by in found.by),
        )

    return replace(
        result,
        reference=replace(reference, notes=(), account=replace(reference.account, exclusions=())),
        indicators={name: public(found) for name, found in result.indicators.items()},
        warnings=shareable_warnings(result.warnings),
    )


def _public_breakdown(by: Breakdown, result: Reliability) -> Breakdown:
    reference = result.reference
    # All of a unit's fields but its segment.
    names = {name for unit in reference.units for name in unit[:-1] if name}
    names |= {name for c in reference.conversations or () for name in set(c.speakers) if name}
    sizes = Counter(value or BLANK for value in subgroup_labels(reference, [by.column])[by.column])
    labels = subgroup_stand_ins(by.column, sizes, [*names, *reference.coders])
    return replace(by, subgroups=tuple(replace(part, value=labels[part.value]) for part in by.subgroups))


def _coders_shown(found: IndicatorReliability) -> list[CoderProfile]:
    """Everyone in a small team. Of a crowd, those flagged and then those with enough units to judge."""
    if len(found.per_coder) <= MOST_CODERS_SHOWN:
        return list(found.per_coder)
    busy = [
        profile for profile in found.per_coder if profile.shared_units >= FEWEST_UNITS and not profile.flags
    ]
    return [*found.flagged, *sorted(busy, key=lambda profile: -profile.shared_units)][:MOST_CODERS_SHOWN]


def _matrix(pairs: Iterable[CoderPair]) -> tuple[list[str], Mapping[tuple[str, str], CoderPair]]:
    """The coders who share enough units with another, and their pairs by row and column."""
    cells = {(pair.second, pair.first): pair for pair in pairs if pair.units >= FEWEST_UNITS}
    return sorted({coder for both in cells for coder in both}), cells


@styled
def _overview(result: Reliability) -> Figure:
    """The coders' alpha and, beside it, the QWK of each scorer, with the pass marks drawn in."""
    found, marks = list(result.indicators.values()), result.pass_marks
    judged = any(indicator.tool for indicator in found)
    figure = new_figure(PAGE_WIDTH + 1.8, height=1.0 + 0.3 * judged + (0.5 if judged else 0.3) * len(found))
    panels = figure.subplots(1, 1 + judged, sharey=True, sharex=True, squeeze=False)[0]
    _draw(panels[0], [indicator.alpha for indicator in found], color=INK, marker="o")
    _frame(panels[0], "Between coders: alpha", marks.min_alpha)
    if judged:
        tools = [indicator.tool for indicator in found]
        series = (
            ("Second coder", INK, "o", [t.statistics["coder_qwk"] if t else None for t in tools]),
            ("Tool", BLUE, "s", [t.statistics["qwk"] if t else None for t in tools]),
            (
                "Word count",
                GREY,
                "D",
                [t.baselines["word_count"].statistics["qwk"] if t else None for t in tools],
            ),
        )
        for place, (name, color, marker, values) in enumerate(series):
            _draw(panels[1], values, shift=0.22 * (place - 1), color=color, marker=marker, label=name)
        _frame(panels[1], "Against one coder: QWK", marks.min_qwk)
        figure.legend(loc="outside lower right", ncols=len(series))
    panels[0].set_yticks(range(len(found)), [label(name)[:LONGEST_LABEL] for name in result.indicators])
    panels[0].set(ylim=(len(found) - 0.5, -0.5), xlim=(min(panels[0].get_xlim()[0], -0.02), 1.02))
    return figure


def _draw(axes: Any, values: Iterable[Estimate | None], *, shift: float = 0.0, **style: Any) -> None:
    rows = [(row + shift, value) for row, value in enumerate(values) if value and value.estimate is not None]
    for row, value in rows:
        if value.ci:
            axes.plot(value.ci, (row, row), color=style["color"], linewidth=1.2)
    axes.plot([v.estimate for _, v in rows], [row for row, _ in rows], linestyle="", markersize=4.5, **style)


def _frame(axes: Any, title: str, mark: float) -> None:
    axes.axvline(mark, color=GREY, linestyle="--", linewidth=0.8)
    axes.set_title(title)
    axes.grid(axis="x")
    axes.set_axisbelow(True)
    axes.tick_params(axis="y", length=0)
