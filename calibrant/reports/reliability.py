"""The reliability report and its exhibits."""

from collections import Counter
from dataclasses import replace
from functools import partial

from calibrant.exhibit import Cell, Chart, Table, brief, named, share, verdict
from calibrant.formatting import label, percent
from calibrant.reports import advice, agreement
from calibrant.reports.page import Report, render
from calibrant.reports.plots import BLUE, INK, Point, Series, interval_plot
from calibrant.reports.sharing import numbered, shareable_warnings, subgroup_stand_ins
from calibration.agreement.result import TABLES, IndicatorReliability, Reliability
from calibration.agreement.subgroups import BLANK, Breakdown, subgroup_labels
from calibration.agreement.verdict import PassMarks
from instrument.prose import counted, listed
from reliability.agreement import NO_ORDER
from reliability.per_coder import FEWEST_UNITS

MOST_CODERS_SHOWN = 25
MOST_FLAGGED_SHOWN = 8
MOST_UNITS_SHOWN = 8
MOST_CODES_SHOWN = 21


def build(result: Reliability) -> Report:
    charts = {"agreement": overview(result)}
    if curves := agreement.precision_recall(result.tools):
        charts["precision_recall"] = curves
    sheets = {name: Table.of_records(result.rows(name)) for name in TABLES}
    page = partial(render, "reliability.html", charts=charts, agreement=agreement, advice=advice)
    return Report(
        page(result),
        page(_without_names(result), shareable=True),
        charts,
        {name: sheet for name, sheet in sheets.items() if sheet},
        {f"tables/{name}.csv": sheet for name, sheet in sheets.items()},
    )


def overview(result: Reliability) -> Chart:
    measure = agreement.measure(result.tools.values())
    between, against = "Between coders: alpha", f"Against one coder: {measure}"
    points = []
    for name, indicator in result.indicators.items():
        points.append(Point(label(name), Series("", INK), indicator.alpha, between))
        if tool := indicator.tool:
            scorers = {
                agreement.SECOND_CODER: tool.statistics["coder_qwk"],
                Series("Tool", BLUE, "s"): tool.statistics["qwk"],
                agreement.WORD_COUNT: tool.baselines["word_count"].statistics["qwk"],
            }
            points += [Point(label(name), series, qwk, against) for series, qwk in scorers.items()]
    caption = (
        "Estimates with 95% intervals. The dashed line is the pass mark, which is met only when the whole "
        "interval lies beyond it."
    )
    if any(point.panel == against for point in points):
        caption += " The second coder’s figure is on the units coded twice or more."
    marks = {between: [result.pass_marks.min_alpha], against: [result.pass_marks.min_qwk]}
    return interval_plot(points, caption, marks=marks, covering=(0, 1))


def tool_summary(result: Reliability) -> Table:
    rows = []
    for name, indicator in result.indicators.items():
        if tool := indicator.tool:
            qwks = (tool.baselines[rival].statistics["qwk"] for rival in ("word_count", "constant"))
            beside = map(brief, (tool.statistics["degradation"], *qwks))
            rows.append((named(name), verdict(tool.verdict), tool.statistics["qwk"], *beside))
    headings = "Indicator | Verdict | Tool [95%] | Less a second coder’s | Word count | Constant"
    return Table(
        headings,
        rows,
        f"{label(agreement.measure(result.tools.values()))} with one coder, for {result.rubric}",
    )


def whom_to_retrain(indicator: IndicatorReliability) -> list[str]:
    shown, more = indicator.flagged[:MOST_FLAGGED_SHOWN], len(indicator.flagged) - MOST_FLAGGED_SHOWN
    sentences = [f"Retrain {profile.coder}, who {', and '.join(profile.flags)}." for profile in shown]
    return sentences + [f"The table “coders” flags {more:,} more."] * (more > 0)


def prevalence(indicator: IndicatorReliability) -> Table:
    codes = indicator.prevalence if len(indicator.prevalence) <= MOST_CODES_SHOWN else ()
    rows = ((str(code.code), code.ratings, share(code.share, 1)) for code in codes)
    return Table("Code | Ratings | Share", rows, "Prevalence")


def confused_codes(indicator: IndicatorReliability) -> Table:
    return Table(
        "Codes | Share of disagreements | Rate",
        ((f"{c.low} and {c.high}", share(c.share), share(c.rate)) for c in indicator.confused_codes),
        "The codes most confused",
        rate="The rate is how often, when one coder gave either code, another gave the other.",
    )


def coders(indicator: IndicatorReliability, *, scale_reversed: bool) -> Table:
    """Everyone in a small team. Of a crowd, those flagged and then those with enough units to judge."""
    shown, count = list(indicator.per_coder), len(indicator.per_coder)
    nominal = indicator.agreement["alpha_ordinal"].reason == NO_ORDER
    if len(shown) > MOST_CODERS_SHOWN:
        busy = [profile for profile in shown if profile.shared_units >= FEWEST_UNITS and not profile.flags]
        shown = [*indicator.flagged, *sorted(busy, key=lambda p: -p.shared_units)][:MOST_CODERS_SHOWN]
    rows = []
    for p in shown:
        severity, *qwks = ("", "", "") if nominal else (p.severity, p.qwk, p.qwk_gap)
        figures = p.shared_units, severity, share(p.exact_agreement), *qwks, p.alpha_without
        repeats = (p.repeats.ratings, share(p.repeats.exact_agreement)) if p.repeats else ()
        rows.append((p.coder, verdict("retrain") if p.flags else "", *figures, *repeats))
    flagging = "A coder is flagged when a difference is both large enough to matter and beyond chance after "
    flagging += "Holm’s correction." if indicator.flagged else "Holm’s correction. None is."
    some = f"These are {len(shown)} of {counted(count, 'coder')}; the table “coders” has them all."
    return Table(
        "Coder | Flag | Shared units | Severity | Exact | QWK with another | Less the others’ QWK | "
        "Alpha without them | Repeats | Same code again",
        rows,
        severity="Severity is how many codes a coder rates above the others’ mean on the same units."
        * (not nominal),
        reversed="On this reversed scale, “above” means towards the higher levels." * scale_reversed,
        flags=flagging if count > 2 else "With two coders, nothing shows which is the odd one.",
        some=some if len(shown) < count else "",
        without="“Alpha without them” is for deciding whom to retrain: to drop a coder on seeing it would "
        "flatter the rest.",
    )


def coder_pairs(indicator: IndicatorReliability) -> Table:
    cells = {
        tuple(sorted((pair.first, pair.second))): Cell(
            pair.cohen_kappa if indicator.by_category else pair.qwk, brief=True, detail=f"n = {pair.units:,}"
        )
        for pair in indicator.coder_pairs
        if pair.units >= FEWEST_UNITS
    }
    names = sorted({coder for pair in cells for coder in pair})
    rows = [(row, *(cells.get((column, row), "") for column in names)) for row in names[1:]]
    some = "Of the busiest coders, those who share enough units with another."
    measure = "Kappa" if indicator.by_category else "QWK"
    caption = f"{measure} between each two coders, over the units that they share"
    return Table(
        ["", *names], rows * (len(names) > 2), caption, some=some * (len(names) < len(indicator.per_coder))
    )


def disputed_units(indicator: IndicatorReliability) -> Table:
    rows = []
    for unit in indicator.disputed_units[:MOST_UNITS_SHOWN]:
        codes = [
            f"{coder}:\N{NO-BREAK SPACE}{code if isinstance(code, str) else format(code, 'g')}"
            for coder, code in unit.codes.items()
        ]
        rows.append((Cell(unit.unit_id, detail=unit.excerpt or ""), listed(codes, most=10), unit.spread))
    return Table("Unit | Codes | Spread", rows, "The units that divide the coders most")


def subgroups(name: str, by: Breakdown, marks: PassMarks) -> Table:
    rows = []
    for part in by.subgroups:
        tool = (part.qwk, part.error, part.gap, verdict(part.outcome or "")) if part.gap else ()
        rows.append((part.value, part.units, part.groups, part.alpha, *tool))
    notes = {}
    if explained := by.variance_explained:
        notes["gap"] = (
            "The error is in levels. A positive gap, which is standardised, means that the tool places the "
            "subgroup higher among all units than the coders do."
        )
        squared, signed, given = (
            percent(r2, 1) for r2 in (explained.squared_error, explained.error, explained.error_given_code)
        )
        notes["variance_explained"] = (
            f"The subgroups explain {squared} of the variance in the tool’s squared error, {signed} in its "
            f"signed error, and {given} once the code is allowed for (adjusted R², so below zero means none)."
        )
    headings = [label(by.column), "Units", "Groups", "Coders’ alpha", "Tool’s QWK", "Mean error", "Gap"]
    return Table([*headings, f"Within ±{marks.max_subgroup_gap:g}"], rows, f"By {by.column}: {name}", **notes)


def _without_names(result: Reliability) -> Reliability:
    reference = result.reference
    stand_ins = numbered("Coder", reference.coders)

    def public(indicator: IndicatorReliability) -> IndicatorReliability:
        return replace(
            indicator,
            per_coder=tuple(replace(p, coder=stand_ins[p.coder]) for p in indicator.per_coder),
            coder_pairs=tuple(
                replace(p, first=stand_ins[p.first], second=stand_ins[p.second])
                for p in indicator.coder_pairs
            ),
            disputed_units=(),
            by=tuple(_public_breakdown(by, result) for by in indicator.by),
        )

    return replace(
        result,
        reference=replace(reference, notes=(), account=replace(reference.account, exclusions=())),
        indicators={name: public(indicator) for name, indicator in result.indicators.items()},
        warnings=shareable_warnings(result.warnings),
    )


def _public_breakdown(by: Breakdown, result: Reliability) -> Breakdown:
    reference = result.reference
    names = {
        name for u in reference.units for name in (u.unit_id, u.group_id, u.conversation, u.speaker) if name
    }
    names |= {name for c in reference.conversations or () for name in set(c.speakers) if name}
    sizes = Counter(value or BLANK for value in subgroup_labels(reference, [by.column])[by.column])
    labels = subgroup_stand_ins(by.column, sizes, [*names, *reference.coders])
    return replace(by, subgroups=tuple(replace(part, value=labels[part.value]) for part in by.subgroups))
