"""A paper's words for coders' agreement, a calibration and a comparison of scorers."""

from collections.abc import Iterator, Mapping

from calibrant.formatting import label
from calibrant.paper.document import (
    Json,
    PaperFigure,
    PaperTable,
    Part,
    estimate,
    interval,
    number,
    p_value,
)
from calibrant.reports.plots import GREEN, GREY, Point, Series, interval_plot
from calibration.agreement.verdict import MARGIN
from instrument.prose import counted, with_and

TOOL, CODER, BASELINE = Series("Tool"), Series("A second coder", GREEN, "D"), Series("Baseline", GREY, "s")
BARS = "Bars are 95% confidence intervals."
BRACKETS = "Brackets hold 95% confidence intervals, and a dash marks a figure that is undefined."
QWK = "QWK is quadratic weighted kappa with one coder, which is Cohen's kappa for yes/no codes."
_MEANINGS = {
    "met": "These scores met every pass mark.",
    "provisionally met": "These scores provisionally met the pass marks: the sample rules out a clearly poor "
    "tool, but not a small shortfall.",
    "inconclusive": "That does not show that these scores can stand in for coders, so they are exploratory.",
    "not met": "These scores missed the pass marks, and cannot stand in for coders.",
    "coders too unreliable to judge": "Here the coders agreed too little for any scores to be validated.",
}
_FITTED = {
    "cuts": "The cut points that turn scores into levels were fitted to the codes",
    "weights": "The markers' weights, and then the cut points, were fitted to the codes",
    "phrases": "Points for markers, short runs of words and uptake of the previous turn, and then the cut "
    "points, were fitted to the codes by penalised regression",
}


def reliability(run: Json) -> Part:
    tools = {name: own["tool"] for name, own in run["indicators"].items() if own.get("tool")}
    part = Part("Agreement", [run["rubric"]] * bool(tools))
    part.methods = [_coding(run["reference"], run["pass_marks"], run["interval"]["method"])]
    part.methods += [_judging(run["pass_marks"])] * bool(tools)
    return _with_agreement(part, run, tools)


def calibration(run: Json) -> Part:
    indicators, settings = run["indicators"], run["settings"]
    part = Part("Calibration", [] if run.get("scores") else [run["rubric"]["signature"]])
    folds = max(own["held_out"]["folds"] for own in indicators.values())
    start = (
        "The scores came from another tool."
        if run.get("scores")
        else f"We started from {run['started_from']}."
    )
    fitting = (
        f"{start} {_FITTED[settings['fit']]}. The fit was judged by {folds}-fold cross-validation of whole "
        "groups, with all tuning inside the folds. It was adopted for an indicator only if it raised "
        "held-out agreement and beat chance."
    )
    if "accepted" in settings:
        fitting += (
            " The proposed words were reviewed with all the data in view, which the folds cannot repeat."
        )
    part.methods = [
        _coding(run["reference"], run["pass_marks"], "jackknife"),
        fitting,
        _judging(run["pass_marks"]),
    ]
    refitted = [label(name).lower() for name, own in indicators.items() if own["decision"] == "refit"]
    part.results = [f"The fit was adopted for {with_and(refitted) or 'no indicator'}."]
    _with_agreement(part, run, {name: own["adopted"] for name, own in indicators.items()})
    rows = [
        (
            label(name),
            *(interval(own["held_out"][when]["qwk"]) for when in ("before", "after", "gain")),
            "yes" if own["decision"] == "refit" else "no",
        )
        for name, own in indicators.items()
    ]
    note = f"{QWK} The fit's figure is from groups that it had not seen. {BRACKETS}"
    part.tables.append(
        PaperTable(
            "Agreement Before and After the Fit",
            ("Indicator", "QWK before", "QWK after", "Gain", "Adopted"),
            rows,
            note,
        )
    )
    if (sealed := run["sealed"]) and sealed["test"]:
        part.methods.append(
            f"A sealed share of {_sample(sealed)} took no part in the fit. It was evaluated "
            f"{counted(max(len(sealed['uses']), 1), 'time')}."
        )
        part.tables.append(_tool_table(sealed["test"], "Agreement in the Sealed Share"))
    return part


def comparison(run: Json) -> Part:
    part = Part("Comparison of Scorers", [])
    scorers = "; ".join(f"{name} ({source})" for name, source in run["sources"].items())
    part.methods = [
        _coding(run["reference"], run["pass_marks"], "jackknife"),
        f"We compared these scorers on the same units: {scorers}. Each one's cut points were fitted in the "
        "same folds of whole groups, and judged by quadratic weighted kappa [@cohen1968] on the groups held "
        "out. Where there was text, the baselines were word count and a ridge regression on words and word "
        "pairs, trained in those folds. Differences in Spearman's correlation with the mean code were tested "
        "in pairs, with a correction for the pairs of each indicator [@holm1979].",
    ]
    rows, pairs, points = [], [], []
    for name, own in run["indicators"].items():
        part.results.append(f"{label(name)} was compared on {_sample(own)}. {own['conclusion']}")
        for series, group in ((Series("Scorer"), own["scorers"]), (BASELINE, own["baselines"])):
            rows += [
                (label(name), key, interval(f["qwk"]), interval(f["spearman"])) for key, f in group.items()
            ]
            points += [Point(key, series, estimate(f["qwk"]), label(name)) for key, f in group.items()]
        rows.append((label(name), "a second coder", interval(own["coder_qwk"]), ""))
        points.append(Point("a second coder", CODER, estimate(own["coder_qwk"]), label(name)))
        pairs += [
            (
                label(name),
                f"{p['a']} − {p['b']}",
                interval(p["qwk_difference"]),
                interval(p["spearman_difference"]),
                p_value(p["p"]),
            )
            for p in own["pairs"]
        ]
    part.results += [text for text in run["warnings"] if text.startswith(("Fitted on", "Units of"))]
    part.tables = [
        PaperTable(
            "Each Scorer Against the Coders",
            ("Indicator", "Scorer", "QWK", "Spearman's ρ"),
            rows,
            f"{QWK} {BRACKETS}",
        )
    ]
    if pairs:
        part.tables.append(
            PaperTable(
                "Paired Differences Between Scorers",
                ("Indicator", "Pair", "QWK", "Spearman's ρ", "Holm's p"),
                pairs,
                BRACKETS,
            )
        )
    part.figures = [_figure(points, "Each Scorer's Agreement With One Coder", "QWK")]
    return part


def who_coded(coded_by: str | None) -> str:
    return {
        "people": "The coders were people.",
        "model": "The codes are model-labelled, so they are no evidence of how people would code.",
    }.get(coded_by or "", "[Say who the coders were, and how they were trained.]")


def _coding(reference: Json, marks: Json, method: str) -> str:
    coders = f", by {counted(reference['coders'], 'coder')}" if reference["coders"] else ""
    weights = (
        " Estimates were weighted by the inverse of each unit's chance of being sampled."
        * reference["weighted"]
    )
    return (
        f"The coded sample held {_sample(reference)}{coders}. A unit is one speaker, turn or text, and a "
        "group holds units that are not independent, such as those of one conversation. "
        f"{who_coded(reference['coded_by'])} Agreement between coders is Krippendorff's α "
        "[@krippendorff2018] on the units coded twice or more, with a pass mark of "
        f"{number(marks['min_alpha'], 3)}. Confidence intervals are from the {method} over whole groups "
        f"[@efron1993].{weights}"
    )


def _judging(marks: Json) -> str:
    return (
        "The tool's levels were compared with single coders' codes by quadratic weighted kappa (QWK) "
        "[@cohen1968], beside a second coder and a baseline that uses only word count. The pass marks were a "
        f"QWK of at least {number(marks['min_qwk'])}, no more than {number(marks['max_degradation'])} under "
        f"a second coder's, and a standardised mean difference within ±{marks['max_smd']:g}, criteria of the "
        "kind used in automated scoring [@williamson2012]. A mark counted as met only if the whole interval "
        "cleared it. The verdict was “provisionally met” if the estimates cleared the marks and the "
        "intervals ruled out a clearly poor tool, such as one with a QWK under "
        f"{number(marks['min_qwk'] - MARGIN)}."
    )


def _with_agreement(part: Part, run: Json, tools: Mapping[str, Json]) -> Part:
    rows = []
    for name, own in run["indicators"].items():
        # Calibrant 0.1.0 did not record which alpha a fit reported, or its groups.
        key = own.get("headline") or (
            "alpha_interval" if name in run["reference"]["continuous"] else "alpha_ordinal"
        )
        units = own.get("double_coded_units", tools.get(name, {}).get("double_coded_units"))
        sample = (number(count, 0, bounded=False) for count in (units, own.get("double_coded_groups")))
        rows.append((label(name), interval(own["agreement"].get(key)), key.removeprefix("alpha_"), *sample))
        if name not in tools:
            part.results.append(
                f"For {label(name).lower()}, α was {rows[-1][1]}: “{own['outcome']}” against its mark."
            )
    part.results += _by_verdict(tools, run["reference"]["coded_by"])
    if run.get("overlap") or any(
        "had been fitted" in (own.get("may_report") or "") for own in run["indicators"].values()
    ):
        part.results.append("The rubric had earlier been fitted on some of these texts, which flatters it.")
    note = f"Units and groups are those coded twice or more. {BRACKETS}"
    part.tables.append(
        PaperTable("Agreement Between Coders", ("Indicator", "α", "Level", "Units", "Groups"), rows, note)
    )
    if tools:
        part.tables.append(_tool_table(tools, "Agreement of the Tool With the Coders"))
        points = [
            Point(label(name), series, estimate(figure))
            for name, tool in tools.items()
            for series, figure in zip(
                (TOOL, CODER, BASELINE._replace(name="Word count")), _three(tool), strict=True
            )
        ]
        part.figures.append(
            _figure(
                points, "The Tool Beside a Second Coder and Word Count", "QWK", run["pass_marks"]["min_qwk"]
            )
        )
    return part


def _by_verdict(tools: Mapping[str, Json], coded_by: str | None) -> Iterator[str]:
    figures: dict[str, list[str]] = {}
    for name, tool in tools.items():
        figures.setdefault(tool["verdict"], []).append(
            f"{interval(tool['statistics']['qwk'])} for {label(name).lower()}"
        )
    against = "model-labelled codes" if coded_by == "model" else "single coders"
    for verdict, own in figures.items():
        yield f"Automatic scores agreed with {against} at a QWK of {with_and(own)}. {_MEANINGS[verdict]}"


def _three(tool: Json) -> tuple[Json, Json, Json]:
    own = tool["statistics"]
    return own["qwk"], own["coder_qwk"], tool["baselines"]["word_count"]["statistics"]["qwk"]


def _tool_table(tools: Mapping[str, Json], title: str) -> PaperTable:
    rows = [
        (
            label(name),
            f"{tool['units']:,} ({tool['groups']:,})",
            *map(interval, _three(tool)),
            tool["verdict"],
        )
        for name, tool in tools.items()
    ]
    headings = "Indicator", "Units (groups)", "Tool", "Second coder", "Word count", "Verdict"
    return PaperTable(title, headings, rows, f"Figures are QWK, for the rubric in use. {QWK} {BRACKETS}")


def _figure(points: list[Point], title: str, axis: str, mark: float | None = None) -> PaperFigure:
    caption = BARS + " The dashed line is the pass mark." * bool(mark)
    return PaperFigure(
        title,
        interval_plot(points, caption, axis=axis, marks={"": [mark]} if mark else None, covering=(0, 1)),
    )


def _sample(own: Json) -> str:
    return f"{counted(own['units'], 'unit')} in {counted(own['groups'], 'group')}"
