"""The calibration report and its exhibits."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from calibrant.exhibit import Cell, Chart, Table, brief, exact, named, share, strong, verdict
from calibrant.formatting import label
from calibrant.reports import advice, agreement
from calibrant.reports import calibration_prose as prose
from calibrant.reports.evidence import marked
from calibrant.reports.page import Report, Sheet, render
from calibrant.reports.plots import BLUE, GREY, INK, ORANGE, Point, Series, interval_plot, panels
from calibrant.reports.sharing import shareable_warnings
from calibration.agreement.tool import ToolAgreement
from calibration.fit.disagreements import worst_disagreements
from calibration.fit.evaluation import IndicatorFit
from calibration.fit.proposals import COLUMNS as PROPOSAL_COLUMNS
from calibration.fit.result import UNIT_COLUMNS, Calibration, Sealed
from instrument.evidence import Hit, MarkedTurn, rule_notes
from instrument.prose import counted
from instrument.rubric import rubric_text
from instrument.rubric.scorecard_rules import RUN
from reliability.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SHARES = ("coders", "before", "after")
TURNS_SHOWN = 3
LONGEST_TURN = 1_200
#: More dots than this in one row would only swell the page.
MOST_DOTS = 120
OLD_CUT: dict[str, Any] = {"color": ORANGE, "linestyle": (0, (4, 2)), "linewidth": 1.2, "zorder": 4}

STRONGEST_POINTS, HEAVIEST_RULES = 20, 8


def build(result: Calibration) -> Report:
    charts = {"agreement": scorers(result)}
    charts |= {f"scores_{name}": scores_by_level(result, each) for name, each in result.indicators.items()}
    if curves := agreement.precision_recall(result.tools):
        charts["precision_recall"] = curves
    held_out = Table(UNIT_COLUMNS, result.unit_rows())
    sheets: dict[str, Sheet] = {"summary": result.to_frame(), "held_out": held_out}
    files: dict[str, str | Sheet] = {"held_out.csv": held_out}
    files |= {"rubric.toml": rubric_text(result.rubric), "candidate.toml": rubric_text(result.candidate)}
    if len(speakers := result.speakers()):
        sheets["speakers"] = files["speakers.csv"] = speakers
    if result.settings.fit == "phrases":
        sheets["proposals"] = Table(PROPOSAL_COLUMNS, result.proposal_rows())
        if result.settings.accepted is None:
            files["proposals.csv"] = sheets["proposals"]
    each_way = 3 if len(result.indicators) == 1 else 1
    worst = {
        name: worst_disagreements(indicator, result.reference, result.rubric, each_way=each_way)
        for name, indicator in result.indicators.items()
    }
    page = partial(
        render, "calibration.html", result, charts=charts, agreement=agreement, advice=advice, prose=prose
    )
    full = page(file_warnings=result.file_warnings, disagreements=worst)
    shareable = page(shareable=True, file_warnings=shareable_warnings(result.file_warnings))
    return Report(full, shareable, charts, sheets, files)


def verdicts(result: Calibration) -> Table:
    rows, measure = [], agreement.measure(result.tools.values())
    for name, each in result.indicators.items():
        fit = map(brief, (each.between.alpha, each.held_out.before["qwk"], each.held_out.after["qwk"]))
        in_use = each.adopted.statistics["qwk"], brief(_word_count(each.adopted)["qwk"])
        rows.append((named(name), verdict(each.verdict), *fit, each.decision, *in_use))
    bases = dict.fromkeys(agreement.alpha_basis(each.between) for each in result.indicators.values())
    return Table(
        f"Indicator | Verdict | Alpha | Old {measure} | Fit {measure} | Decision | {label(measure)} in use | "
        "Word count",
        rows,
        columns=f"The fit’s {measure} is held out, and the verdict is on the rubric in use. Alpha is between "
        f"coders, on {' or '.join(bases)}.",
    )


def coders(result: Calibration) -> Table:
    between = {name: indicator.between for name, indicator in result.indicators.items()}
    return agreement.between_coders(between, result.pass_marks)


def scorers(result: Calibration) -> Chart:
    points = []
    for name, each in result.indicators.items():
        qwks = {
            agreement.SECOND_CODER: each.adopted.statistics["coder_qwk"],
            Series("Before", ORANGE, "s"): each.held_out.before["qwk"],
            Series("After, held out"): each.held_out.after["qwk"],
            agreement.WORD_COUNT: _word_count(each.adopted)["qwk"],
        }
        points += [Point(label(name), series, qwk) for series, qwk in qwks.items()]
    caption = (
        "Agreement with one coder, with 95% intervals. The dashed line is the pass mark. The second coder’s "
        "figure uses only the units that were coded twice or more."
    )
    marks = {"": [result.pass_marks.min_qwk]}
    return interval_plot(
        points,
        caption,
        axis=f"{label(agreement.measure(result.tools.values()))} with one coder",
        marks=marks,
        covering=(0, 1),
    )


def leads(result: Calibration) -> Table:
    rows, measure = [], agreement.measure(result.tools.values())
    for name, indicator in result.indicators.items():
        tool, own = indicator.adopted, indicator.adopted.statistics
        spearman = own["spearman"], _word_count(tool)["spearman"]
        rows.append((named(name), own["qwk"], own["degradation"], tool.beyond_word_count["qwk"], *spearman))
    return Table(
        f"Indicator | Tool’s {measure} | Less a second coder’s | Less word count’s | Tool’s ρ | Word "
        "count’s ρ",
        rows,
        "The tool as adopted. Differences are paired on the same units.",
        columns=f"{label(measure)} compares the tool’s level with single coders’ codes. Spearman’s ρ "
        "compares its raw score with each unit’s mean code.",
    )


def before_and_after(result: Calibration, name: str) -> Table:
    indicator, held = result.indicators[name], result.indicators[name].held_out
    if indicator.fit.coded.scale.yes_no:
        titles = {"kappa": "Kappa", "auc": "AUC", "precision": "Precision", "recall": "Recall", "f1": "F1"}
    else:
        titles = {"qwk": "QWK", "spearman": "Spearman’s ρ", "mae": "Mean error, in levels"}
        titles |= {"smd": "Mean difference", "sd_ratio": "Spread"}
    ranking = held.gain["auc" if "auc" in titles else "spearman"]
    unchanged = Cell("", detail="cuts cannot change it")
    rows = [
        ("Before", *(held.before[key] for key in titles)),
        ("After, held out", *(held.after[key] for key in titles)),
        ("Paired gain", strong(held.gain["qwk"]), unchanged if result.settings.fit == "cuts" else ranking),
    ]
    caption = f"{label(name)}: the fit is {'adopted' if indicator.decision == 'refit' else 'not adopted'}"
    return Table(["", *titles.values()], rows, caption)


def cuts(result: Calibration, indicator: IndicatorFit) -> Table:
    fitted, rows = indicator.cuts, []
    for level, title in enumerate(agreement.level_names(indicator.adopted, result.parent.levels)):
        old, new = (exact(at[level - 1]) if level and at else "" for at in (fitted.before, fitted.after))
        band = fitted.stability[level - 1] if level and fitted.stability else None
        doubt = (f"{band.low:g}\xa0to\xa0{band.high:g}", share(band.units_between)) if band else ("", "")
        shares = (share(s[level]) if s else "" for s in map(indicator.level_shares.get, SHARES))
        flag = verdict("unreachable") if level in fitted.unreachable_levels else ""
        rows.append((title, flag, old, new, *doubt, *shares))
    headings = "Level |  | Old cut | Fitted cut | Its 95% range | Units in doubt | Share: coders"
    return Table(f"{headings} | Before | After", rows)


def sealed_test(sealed: Sealed) -> Table:
    rows = []
    for name, tool in sealed.test.items():
        own = tool.criteria[0].value, tool.statistics["qwk"], tool.statistics["spearman"]
        rows.append((named(name), verdict(tool.verdict), tool.units, *own, _word_count(tool)["qwk"]))
    measure = agreement.measure(sealed.test.values())
    headings = (
        f"Indicator | Verdict | Units | Coders’ alpha | Tool’s {measure} | Spearman’s ρ | Word "
        f"count’s {measure}"
    )
    size, use = counted(sealed.units, "unit"), len(sealed.uses) or "not logged"
    return Table(headings, rows, f"The tool as adopted, on the sealed share ({size}), use {use}")


def sealed_uses(sealed: Sealed) -> Table:
    now = sealed.uses[-1] if sealed.uses and sealed.test else None
    rows = ((f"{use.number}{' (this run)' * (use is now)}", use.rubric, use.reference) for use in sealed.uses)
    return Table("Use | Rubric evaluated | Reference set", rows, "Every logged use of the sealed share")


def markers(result: Calibration, name: str) -> Table:
    indicator, fitted = result.indicators[name], result.settings.fit != "cuts"
    notes, learns = rule_notes(result.candidate) | rule_notes(result.parent), result.settings.fit == "phrases"
    rows = []
    for m in (marker for marker in indicator.markers if marker.hits):
        title = Cell(m.name.removeprefix(RUN).replace("_", " "), detail=notes.get((name, m.name), ""))
        change = (m.change * (m.change != "unchanged"), exact(m.before)) if fitted else ("", "")
        shares = share(m.earns, 1), share(m.precision), share(m.chance)
        folds = f"{m.folds} of {indicator.held_out.folds}" if learns and m.folds is not None else ""
        rows.append((title, *change, exact(m.after), m.units, m.groups, *shares, folds))
    return Table(
        "Marker | Change | Weight before | Weight | Units | Groups | Earns | Precision | By chance | Folds",
        rows,
        "Markers of the fit" if fitted else "Markers",
        columns="“Earns” is a marker’s share of all the weight that hits added or removed, before caps and "
        "damping; signals from turn structure are not listed. Precision is the share of its units that the "
        "coders put above the mean code (below it, for a negative weight), and “by chance” is that share "
        "among all units.",
        flatters="These describe the units that were fitted on, so they flatter." * fitted,
        folds="“Folds” counts the folds that made the same change by themselves: distrust a phrase that few "
        "chose. A leading ^ means the start of a clause." * learns,
    )


def heaviest(hits: Iterable[Hit]) -> list[tuple[str, float]]:
    """The few rules that earned or lost the most, with their points."""
    points: dict[str, float] = defaultdict(float)
    for hit in hits:
        is_run = hit.marker.startswith(RUN)
        points[f"“{hit.text.lower()}”" if is_run else hit.marker.rpartition(": ")[2].replace("_", " ")] += (
            hit.weight
        )
    return sorted(points.items(), key=lambda rule: -abs(rule[1]))[:HEAVIEST_RULES]


def strongest_points(result: Calibration, name: str, *, examples: bool) -> Table:
    """Those that move the scores most, few enough for one page."""
    indicator = result.indicators[name]
    used = sorted((m for m in indicator.markers if m.hits and m.after), key=lambda m: -abs(m.earns or 0))
    rows = []
    for m in sorted(used[:STRONGEST_POINTS], key=lambda m: -(m.after or 0)):
        said = min(indicator.fit.examples.get(m.name) or [""], key=len) if examples else ""
        rows.append(
            (
                m.name.removeprefix(RUN).replace("_", " "),
                m.after,
                m.units,
                shorten(said, 110, placeholder=" …"),
            )
        )
    return Table(
        "Words | Points | Units | Example",
        rows,
        f"The strongest points for {label(name).lower()}",
        start="^ is the start of a clause, and ? means in a question.",
    )


def scores_by_level(result: Calibration, indicator: IndicatorFit) -> Chart:
    """One panel if the fit left the raw scores alone, else one before and one after."""
    fit, fitted, same_raw = indicator.fit, indicator.cuts, result.settings.fit == "cuts"
    coded = np.floor(fit.coded.levels.means + 0.5 + 1e-9)
    titles = agreement.level_names(indicator.adopted, result.parent.levels)
    names = [f"{title} (n = {(coded == at).sum():,})" for at, title in enumerate(titles)]
    per_words = result.parent.dialogue.per_words if result.parent.dialogue and not result.scores else None
    counts_hits = per_words and fit.coded.name not in result.candidate.scorecards
    measure = f"Weighted hits per {per_words} words" if counts_hits else "Score"

    def draw(figure: "Figure") -> None:
        both = panels(figure, 1 if same_raw else 2, 0.65 + 0.3 * len(names), sharey=True)
        before, after, keys = both[0], both[-1], dict[str, Any]()
        _draw_scores(before, fit.parent.raw, coded, (*fitted.before, *(fitted.after if same_raw else ())))
        if not same_raw:
            _draw_scores(after, fit.candidate.raw, coded, fitted.after)
        for cut in fitted.before:
            keys["Old cuts"] = before.axvline(cut, **OLD_CUT)
        for cut in fitted.after:
            keys["Fitted cuts"] = after.axvline(cut, color=BLUE, linewidth=1.2, zorder=3)
        for band in fitted.stability:
            keys["Their 95% range"] = after.axvspan(band.low, band.high, color=BLUE, alpha=0.1, lw=0)
        before.set_yticks(range(len(names)), names)
        before.set_ylim(-0.6, len(names) - 0.4)
        for axes, when in zip(both, [""] if same_raw else [", before", ", after"], strict=True):
            axes.set_xlabel(measure + when)
        figure.legend(keys.values(), keys, loc="outside upper right", ncols=3)

    caption = "Units by their mean code, rounded, with the median and the middle half in black."
    if indicator.units > 100:
        caption += " Large rows show an even sample, and the highest 1% of scores stand at the right edge."
    if not same_raw:
        caption += " The right panel shows the units that were fitted on, so it flatters the fit."
    return Chart(draw, caption)


def _word_count(tool: ToolAgreement) -> Mapping[str, Estimate]:
    return tool.baselines["word_count"].statistics


def _draw_scores(
    axes: "Axes", raw: NDArray[np.float64], coded: NDArray[np.float64], cuts: Sequence[float]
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


def telling_turns(turns: Sequence[MarkedTurn]) -> list[MarkedTurn]:
    """Those with the most evidence, or else the most words, in the order spoken."""
    weighed = sorted(turns, key=lambda t: (-sum(abs(hit.weight) for hit in t.hits), -len(t.text)))
    return sorted(weighed[:TURNS_SHOWN], key=lambda turn: turn.turn)


def excerpt(turn: MarkedTurn) -> str:
    """A long turn is cut down to the stretch that starts near its first hit."""
    first = min((hit.start for hit in turn.hits), default=0)
    start = max(0, min(first - LONGEST_TURN // 4, len(turn.text) - LONGEST_TURN))
    end = start + LONGEST_TURN
    hits = [replace(hit, start=hit.start - start, end=hit.end - start) for hit in turn.hits if hit.end <= end]
    return "… " * (start > 0) + marked(turn.text[start:end], hits) + " …" * (end < len(turn.text))
