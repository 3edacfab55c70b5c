"""The test-retest report and its exhibits."""

from functools import partial
from typing import TYPE_CHECKING

from calibrant.exhibit import Cell, Chart, Table, brief, named, share
from calibrant.formatting import label, percent
from calibrant.reports.page import Report, Sheet, render
from calibrant.reports.plots import BLUE, GREY, ORANGE, PURPLE, RED, Point, Series, interval_plot, panels
from calibrant.reports.sharing import numbered, shareable_warnings
from calibration.retest.agreement import GROUP_ICC, SURVIVING_ICC, VERDICTS, Agreement
from calibration.retest.alignment import FLAGS
from calibration.retest.markers import Quotation
from calibration.retest.study import Retest
from calibration.retest.summary import BackendRetest
from reliability.estimate import Estimate
from reliability.resampling import FEWEST_GROUPS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CAUSES = {"words": (BLUE, "o"), "punctuation": (ORANGE, "s"), "attribution": (PURPLE, "^")}
WORD_ERRORS = ("substitutions", "deletions", "insertions")
ESTIMATES = "ICC | QWK | Levels that flip | Bias | Lower limit | Upper limit | Smallest change"


def build(result: Retest) -> Report:
    charts = {"agreement": agreement_chart(result), "movement": movement(result), "causes": causes(result)}
    sheets: dict[str, Sheet] = {"agreement": result.to_frame(), **_sheets(result)}
    names = (each.recording for backend in result.backends.values() for each in backend.recordings)
    page = partial(render, "retest.html", result, charts=charts, fewest_groups=FEWEST_GROUPS)
    full = page(warnings=result.warnings, stand_ins={})
    public = {"warnings": shareable_warnings(result.warnings), "stand_ins": numbered("Recording", names)}
    files = {f"{name}.csv": sheet for name, sheet in sheets.items()}
    return Report(full, page(shareable=True, **public), charts, sheets, files)


def backend_summary(name: str, backend: BackendRetest) -> Table:
    flagged = ", ".join(f"{r.recording} ({r.flag.replace('_', ' ')})" for r in backend.recordings if r.flag)
    caption = f"{name}: word error rate {percent(backend.wer, 1)}"
    if backend.misattributed:
        caption += f"\nWords given to the wrong speaker: {percent(backend.misattributed.estimate, 1)}"
    rows = (
        (named(indicator), each.icc, share(each.flip_rate), brief(each.smallest_change), _verdict(each))
        for indicator, each in backend.indicators.items()
    )
    headings = "Indicator | ICC | Levels that flip | Smallest change | Verdict"
    return Table(headings, rows, caption + f"\nFlagged: {flagged}" * bool(flagged))


def word_errors(result: Retest) -> Table:
    rows = []
    for number, (name, backend) in enumerate(result.backends.items(), 1):
        counts, words = backend.word_errors, backend.word_errors["baseline_words"]
        kinds = (counts[kind] / words if words else None for kind in WORD_ERRORS)
        rates = Estimate(backend.wer, backend.wer_ci), backend.wer_without_flagged, *kinds
        rows.append((f"{number}. {name}", *(share(rate, 1) for rate in rates), len(backend.flagged)))
    headings = "Backend | Word error rate | Without flagged | Substituted | Deleted | Inserted | Flagged"
    return Table(headings, rows)


def agreement(result: Retest, indicator: str) -> Table:
    each = {name: backend.indicators[indicator] for name, backend in result.backends.items()}
    return Table(f"Backend | Units | {ESTIMATES}", ((n, a.units, *_estimates(a)) for n, a in each.items()))


def flagged(backend: BackendRetest, stand_ins: dict[str, str]) -> Table:
    rows = []
    for r in backend.recordings:
        if r.flag:
            words, wer = "" if r.words is None else r.words, "" if r.wer is None else share(r.wer)
            why = f"{label(r.flag)}: {FLAGS[r.flag]}"
            rows.append((stand_ins.get(r.recording, r.recording), why, words, r.baseline_words, wer))
    return Table("Recording | Why it is flagged | Words | Words expected | Word error rate", rows)


def without_flagged(backend: BackendRetest) -> Table:
    rows = ((named(name), a.icc, *_estimates(a.without_flagged)) for name, a in backend.indicators.items())
    return Table(f"Indicator | ICC with them | {ESTIMATES}", rows, "Without these recordings")


def attribution(backend: BackendRetest) -> Table:
    rows = []
    for name, own in backend.indicators.items():
        if corrected := own.with_baseline_speakers:
            flips, moved = map(share, (own.flip_rate, corrected.flip_rate)), own.movement["attribution"]
            rows.append((named(name), own.icc, corrected.icc, *flips, moved.bias, moved.size))
    headings = "ICC, own speakers | ICC, speakers corrected | Flips, own speakers | Flips, speakers corrected"
    return Table(f"Indicator | {headings} | Bias from attribution | Movement from attribution", rows)


def markers(result: Retest, backend: BackendRetest, *, quoted: bool) -> Table:
    rows = []
    for lost, changes in ((True, backend.markers_lost[:3]), (False, backend.markers_gained[:2])):
        for m in changes:
            count = f"Lost {m.count:,} of {m.in_baseline:,}" if lost else f"Gained {m.count:,}"
            change = Cell(count, detail=f"{m.by_punctuation:,} by punctuation" if m.by_punctuation else "")
            wordings = _wording(m.examples[0].baseline, lost), _wording(m.examples[0].backend, not lost)
            title = Cell(label(m.marker), detail=label(m.indicator))
            rows.append((title, change, *wordings) if quoted else (title, change))
    standard = "Baseline's wording" if result.baseline else "The other's wording"
    return Table(["Marker", "Change", standard, "Backend's wording"], rows)


def pairs(result: Retest, indicator: str) -> Table:
    cells = {
        frozenset((pair.first, pair.second)): Cell(pair.icc, brief=True, why=str(pair.icc))
        for pair in result.pairs
        if pair.indicator == indicator
    }
    rows = [
        (f"{number}. {first}", *(cells.get(frozenset((first, second)), "") for second in result.backends))
        for number, first in enumerate(result.backends, 1)
    ]
    return Table([label(indicator), *(str(number + 1) for number in range(len(rows)))], rows)


def verdicts(result: Retest) -> Table:
    rows = (
        (name, *(_verdict(each, each.without_flagged) for each in backend.indicators.values()))
        for name, backend in result.backends.items()
    )
    meanings = {name.replace(" ", "_"): f"{label(name)}: {meaning}." for name, meaning in VERDICTS.items()}
    return Table(["Backend", *map(label, result.indicators)], rows, **meanings)


def agreement_chart(result: Retest) -> Chart:
    points = (
        Point(name, Series("", GREY if each.showing < FEWEST_GROUPS else BLUE), each.icc, label(indicator))
        for name, backend in result.backends.items()
        for indicator, each in backend.indicators.items()
    )
    caption = (
        f"Agreement of raw scores with {standard(result)}, with 95% intervals. Grey points rest on too few "
        f"recordings that show the behaviour. The lines mark {GROUP_ICC:.2f} and {SURVIVING_ICC:.2f}."
    )
    marks = dict.fromkeys(map(label, result.indicators), (GROUP_ICC, SURVIVING_ICC))
    axis = "ICC for absolute agreement"
    return interval_plot(points, caption, axis=axis, marks=marks, covering=(0.5, 1), same_scale=False)


def causes(result: Retest) -> Chart:
    points = (
        Point(name, Series(label(cause), *CAUSES[cause]), moved.size, label(indicator))
        for name, backend in result.backends.items()
        for indicator, each in backend.indicators.items()
        for cause, moved in each.movement.items()
    )
    caption = "Movement by cause, with 95% intervals. Each indicator has its own scale."
    return interval_plot(points, caption, axis="Mean absolute change in the raw score", same_scale=False)


def movement(result: Retest) -> Chart:
    """Backends are numbered as in the report's first table, since their names would overlap."""
    recordings = [recording for backend in result.backends.values() for recording in backend.recordings]
    measured = [r for r in recordings if r.wer is not None and r.movement is not None]

    def draw(figure: "Figure") -> None:
        each, whole = panels(figure, 2, 2.9)
        for flag, name, colour, marker in ((False, "Not flagged", BLUE, "."), (True, "Flagged", RED, "x")):
            if points := [(r.wer, r.movement) for r in measured if bool(r.flag) == flag]:
                opacity = 1 if flag else 0.35
                each.plot(*zip(*points, strict=True), marker, color=colour, alpha=opacity, label=name)
                each.legend(loc="upper left", handletextpad=0.1)
        for number, backend in enumerate(result.backends.values(), 1):
            moved = [r.movement for r in backend.recordings if r.movement is not None]
            if moved and backend.wer is not None:
                place, offset = (backend.wer, sum(moved) / len(moved)), (0, 4 if number % 2 else -10)
                whole.plot(*place, "o", color=BLUE, markersize=3.5)
                whole.annotate(str(number), place, offset, textcoords="offset points", size=7, ha="center")
        for axes, title in ((each, "Each transcript"), (whole, "Each backend, by its number")):
            axes.set(title=title, xlabel="Word error rate", ylim=(0, 1.1 * max(axes.get_ylim()[1], 0.01)))
            axes.xaxis.set_major_formatter("{x:.0%}")
            axes.locator_params("x", nbins=6, steps=[1, 2, 5, 10])
        each.set(xlim=(0, None), ylabel="Movement, in standard deviations")

    return Chart(
        draw,
        "Movement against word error rate. Movement is the mean absolute change in raw scores, over speakers "
        "and indicators, divided by the indicators' mean standard deviation.",
    )


def standard(result: Retest) -> str:
    return "the baseline" if result.baseline else "the other transcript"


def _estimates(a: Agreement) -> tuple[Estimate | Cell, ...]:
    return a.icc, a.qwk, share(a.flip_rate), a.bias, a.lower_limit, a.upper_limit, a.smallest_change


def _verdict(main: Agreement, unflagged: Agreement | None = None) -> Cell:
    other = f"{unflagged.verdict} without flagged" if unflagged and unflagged.verdict != main.verdict else ""
    return Cell(main.verdict, "verdict", detail=other, why=main.explanation)


def _wording(quoted: Quotation, has_marker: bool) -> Cell:
    words, start = quoted.text or "[nothing]", len(quoted.before) + 1
    span = (start, start + len(words), "counts" if has_marker else "skipped", "")
    return Cell(f"{quoted.before} {words} {quoted.after}", marked=[span])


def _sheets(result: Retest) -> dict[str, Table]:
    recordings, movement, markers = [], [], []
    for name, backend in result.backends.items():
        recordings += [{"backend": name, **vars(recording)} for recording in backend.recordings]
        for indicator, each in backend.indicators.items():
            movement += [(name, indicator, cause, m.bias, m.size) for cause, m in each.movement.items()]
        for change, changed in (("lost", backend.markers_lost), ("gained", backend.markers_gained)):
            for m in changed:
                marker = name, change, m.indicator, m.marker, m.count, m.by_punctuation, m.in_baseline
                markers += [
                    (*marker, e.recording, e.cause, str(e.baseline), str(e.backend)) for e in m.examples
                ]
    counts = "backend | change | indicator | marker | count | by_punctuation | in_baseline"
    return {
        "recordings": Table.of_records(recordings),
        "movement": Table("backend | indicator | cause | bias | size", movement),
        "markers": Table(f"{counts} | recording | cause | baseline_wording | backend_wording", markers),
        "pairs": Table.of_records(list(map(vars, result.pairs))),
    }
