"""A paper's words for self-report, speech-to-text backends and a cohort."""

from calibrant.formatting import label
from calibrant.paper.agreement import BARS, BRACKETS, who_coded
from calibrant.paper.document import Json, PaperFigure, PaperTable, Part, estimate, interval, number, p_value
from calibrant.reports.plots import Point, Series, interval_plot
from calibration.retest.agreement import GROUP_ICC, MOST_FLIPS, SURVIVING_ICC
from instrument.prose import counted

#: Sides that are these would name people or sessions.
_NAMING = ("speaker", "conversation", "group_id", "participant_id")


def self_report(run: Json) -> Part:
    part, settings, joined = Part("Self-Report", [run["rubric"]]), run["settings"], run["joining"]
    declared = [pair for pair in run["correlations"] if pair["role"] != "exploratory"]
    part.methods = [
        f"Scores were correlated with self-report for {counted(joined['units'], 'unit')} in "
        f"{counted(joined['groups'], 'group')}, by Spearman's ρ with jackknife intervals over whole groups "
        "[@efron1993]."
        + " The answers were a model's, and are no evidence of what people would say."
        * (run["answered_by"] == "model")
        + (
            f" We declared {counted(len(declared), 'pair')} of an indicator and a measure as tests, with "
            "a correction for their number [@holm1979]. A convergent pair had to reach a correlation of "
            f"{settings['min_convergent']:g} in its direction, and a discriminant one to stay within "
            f"±{settings['max_discriminant']:g}."
            if declared
            else " No pair was declared as a test, so all correlations are exploratory."
        )
    ]
    rows, points = [], []
    for pair in declared or run["correlations"]:
        adjusted = pair["spearman_given_baseline"] if declared else None
        figure, measure = adjusted or pair["spearman"], pair["measure"] + " (given baseline)" * bool(adjusted)
        outcome = (pair["role"], p_value(pair["p_holm"]), pair["verdict"]) if declared else ()
        rows.append((label(pair["indicator"]), measure, f"{pair['units']:,}", interval(figure), *outcome))
        if declared:
            points.append(
                Point(f"{label(pair['indicator'])} and {measure}", Series("Declared"), estimate(figure))
            )
            part.results.append(
                f"For {label(pair['indicator']).lower()} and {measure}, a {pair['role']} pair, ρ was "
                f"{interval(figure)}: {pair['verdict']}."
            )
    part.results = part.results or [
        "The correlations are exploratory, and are not corrected for their number."
    ]
    headings = "Indicator", "Measure", "Units", "ρ", *(("Test", "Holm's p", "Verdict") if declared else ())
    part.tables = [PaperTable("Correlations With Self-Report", headings, rows, BRACKETS)]
    if points:
        chart = interval_plot(points, BARS, axis="Spearman's correlation", marks={"": [0]})
        part.figures = [PaperFigure("Declared Correlations With Self-Report", chart)]
    return part


def retest(run: Json) -> Part:
    part = Part("Transcription", [run["rubric"]])
    against = (
        f"the transcripts called {run['baseline']}" if run["baseline"] else "the most typical of the others"
    )
    source = (
        "transcripts with simulated errors, which only imitate a recogniser's,"
        if run["simulation"]
        else "each speech-to-text backend"
    )
    part.methods = [
        f"For {counted(run['units'], 'unit')} in {counted(run['recordings'], 'recording')}, scores from "
        f"{source} were compared with those from {against}. We report the intraclass correlation of the "
        "scores [@shrout1979] and the share of units whose level changed, with jackknife intervals "
        "[@efron1993]."
    ]
    part.methods.append(
        f"The verdict is “survives” if the ICC's whole interval is at least {number(SURVIVING_ICC)} and at "
        f"most {MOST_FLIPS:.0%} of levels change, and “raw only” if more change. It is “groups only”, or fit "
        f"for group means, at {number(GROUP_ICC)}, “fails” wholly below that, and otherwise “uncertain”."
    )
    rows, points = [], []
    for backend, own in run["backends"].items():
        by_verdict: dict[str, list[str]] = {}
        for name, found in own["indicators"].items():
            by_verdict.setdefault(found["verdict"], []).append(label(name).lower())
            changed = interval(found["flip_rate"], 0, bounded=False, times=100)
            rows.append(
                (
                    backend,
                    label(name),
                    f"{found['units']:,}",
                    interval(found["icc"]),
                    changed,
                    found["verdict"],
                )
            )
            points.append(Point(backend, Series("ICC"), estimate(found["icc"]), label(name)))
        errors = "" if own["wer"] is None else f", with a word error rate of {own['wer']:.0%}"
        verdicts = "; ".join(f"“{verdict}” for {', '.join(names)}" for verdict, names in by_verdict.items())
        part.results.append(f"For {backend}{errors}, the verdict was {verdicts}.")
    headings = "Backend", "Indicator", "Units", "ICC", "Changed level, %", "Verdict"
    part.tables = [PaperTable("Stability of Scores Across Transcripts", headings, rows, BRACKETS)]
    part.figures = [
        PaperFigure(
            "Intraclass Correlations Across Transcripts",
            interval_plot(points, BARS, axis="ICC", covering=(0, 1)),
        )
    ]
    return part


def cohort(run: Json) -> Part:
    part, correction = Part("Cohort", run["rubrics"]), run["correction"]
    part.methods = [
        f"We scored {counted(run['participants'], 'participant')} in "
        f"{counted(run['conversations'], 'conversation')}. Intervals are from the jackknife over "
        f"{counted(run['groups'], 'group')} [@efron1993], and comparisons were corrected for their number "
        "[@holm1979]. "
        + (
            f"Estimates were corrected for the tool's error with a coded probability sample of "
            f"{counted(correction['units'], 'unit')} in {counted(correction['groups'], 'group')} "
            "[@egami2023], in which the tool counts as far as it predicts the codes [@angelopoulos2023]. "
            f"{who_coded(correction['coded_by'])}"
            if correction
            else "The figures are the tool's own, and were not corrected against coders."
        )
    ]
    means, contrasts, points = [], [], []
    for name, own in run["indicators"].items():
        outcome = own.get("outcome", "level")
        scale = {"digits": 0, "times": 100} if outcome == "appeared" else {}
        level, appeared = (_best(own["overall"][key]) for key in ("mean_level", "appeared"))
        shares = interval(appeared[0], 0, bounded=False, times=100)
        means.append(
            (
                label(name),
                f"{own['overall']['units']:,}",
                interval(level[0], bounded=False),
                shares,
                appeared[1],
            )
        )
        safe = [one for one in own["comparisons"] if one["by"] not in _NAMING]
        part.results.append(
            own["sentence"] if len(safe) == len(own["comparisons"]) else own.get("overall_sentence", "")
        )
        found = [
            (
                f"{one['by']}: {one['first']} − {one['second']}",
                one[f"{outcome}_difference"],
                one["p_holm"],
                one.get("corrected_p_holm"),
            )
            for one in safe
        ]
        for term in (term for term in own.get("regression", ()) if term["column"] not in _NAMING):
            sides = f": {term['value']} − {term['against']}" if term["value"] else ""
            found.append(
                (f"{term['column']}{sides} (regression)", term["slope"], term["p"], term["corrected_p"])
            )
        for title, measured, plain_p, corrected_p in found:
            figure, corrected = _best(measured)
            p = corrected_p if corrected == "yes" else plain_p
            contrasts.append(
                (label(name), title, interval(figure, bounded=False, **scale), p_value(p), corrected)
            )
            points.append(Point(title, Series("Difference"), estimate(figure), label(name)))
    headings = "Indicator", "Units", "Mean level", "Appeared, %", "Corrected"
    part.tables = [PaperTable("The Cohort's Scores", headings, means, BRACKETS)]
    if contrasts:
        note = (
            "Differences are in levels or, for turns and yes/no codes, in percentage points. A "
            f"regression's p is not adjusted. {BRACKETS}"
        )
        part.tables.append(
            PaperTable(
                "Differences Between Subgroups",
                ("Indicator", "Contrast", "Difference", "p", "Corrected"),
                contrasts,
                note,
            )
        )
        chart = interval_plot(points, BARS, axis="Difference", marks={point.panel: [0] for point in points})
        part.figures = [PaperFigure("Differences Between Subgroups", chart)]
    return part


def _best(measured: Json) -> tuple[Json, str]:
    """The corrected figure if there is one, and whether there is."""
    corrected = measured.get("corrected")
    return (corrected, "yes") if corrected and corrected["estimate"] is not None else (measured["tool"], "no")
