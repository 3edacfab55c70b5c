"""Exhibits that the reliability and calibration reports share. None of them names a coder."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from calibrant.exhibit import Cell, Chart, Confusion, Table, brief, named, share, strong, verdict
from calibrant.formatting import estimate, label, number, percent
from calibrant.reports.plots import BLUE, GREY, INK, Series, panels
from calibration.agreement.between import CoderAgreement
from calibration.agreement.speakers import FEWEST_TURNS
from calibration.agreement.tool import ToolAgreement
from calibration.agreement.verdict import MARGIN, PassMarks
from coders.reference.model import ReferenceSet
from instrument.prose import counted
from reliability.alt_test import AltTest
from reliability.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_CATEGORIES_SHOWN = 14
SECOND_CODER, WORD_COUNT = Series("A second coder", INK, "D"), Series("Word count", GREY, "v")
PROVISIONAL_RULE = (
    f"For “provisionally met”, every estimate had to, with its 90% interval within {MARGIN:g} of the mark "
    "(for the mean difference, within twice the mark)."
)
CODER_STATISTICS = {
    "alpha_nominal": "Krippendorff’s alpha, nominal",
    "alpha_ordinal": "Krippendorff’s alpha, ordinal",
    "alpha_interval": "Krippendorff’s alpha, interval",
    "alpha_ratio": "Krippendorff’s alpha, ratio",
    "percent_agreement": "Exact agreement",
    "adjacent_agreement": "Agreement within one step",
    "positive_agreement": "Positive agreement: one coder’s yes is another’s",
    "negative_agreement": "Negative agreement: one coder’s no is another’s",
    "cohen_kappa": "Cohen’s kappa",
    "cohen_kappa_linear": "Cohen’s kappa, linear weights",
    "cohen_kappa_quadratic": "Cohen’s kappa, quadratic weights",
    "fleiss_kappa": "Fleiss’ kappa",
    "gwet_ac1": "Gwet’s AC1",
    "gwet_ac2_quadratic": "Gwet’s AC2, quadratic weights",
    "icc_1_1": "ICC(1,1): one coder, absolute agreement, coders differ by unit",
    "icc_2_1": "ICC(2,1): one coder, absolute agreement, same coders throughout",
    "icc_3_1": "ICC(3,1): one coder, consistency, ignoring severity",
    "icc_1_k": "ICC(1,k): mean of the coders, absolute agreement, coders differ by unit",
    "icc_2_k": "ICC(2,k): mean of the coders, absolute agreement, same coders throughout",
    "icc_3_k": "ICC(3,k): mean of the coders, consistency, ignoring severity",
}
TOOL_STATISTICS = {
    "qwk": "QWK with one coder",
    "auc": "AUC of the raw score",
    "precision": "Precision: the tool’s yes is a coder’s",
    "recall": "Recall: a coder’s yes is the tool’s",
    "f1": "F1",
    "pearson": "Pearson’s r with one coder",
    "spearman": "Spearman’s ρ, raw score with mean code",
    "smd": "Standardised mean difference",
    "exact_agreement": "Exact agreement",
    "adjacent_agreement": "Agreement within one level",
    "qwk_double_coded": "QWK on the units coded twice or more",
    "degradation": "Degradation: QWK less a second coder’s",
    "disattenuated": "Disattenuated correlation",
    "prmse": "PRMSE: share of true-score variance explained",
    "alpha_as_coder": "Alpha, as one more coder",
}


def measure(tools: Iterable[ToolAgreement]) -> str:
    """What these tools' agreement with a coder is called. On yes/no codes, QWK is Cohen's kappa."""
    return " or ".join(sorted({"kappa" if "kappa" in tool.statistics else "QWK" for tool in tools})) or "QWK"


def between_coders(indicators: Mapping[str, CoderAgreement], marks: PassMarks) -> Table:
    rows, all_twice = [], all(each.double_coded_units == each.units for each in indicators.values())
    for name, each in indicators.items():
        twice = each.double_coded_units, each.double_coded_groups
        counts = *twice, each.coders or "unnamed", *(() if all_twice else (each.units, each.groups))
        level, same = each.headline.removeprefix("alpha_"), brief(share(each.agreement["percent_agreement"]))
        rows.append((named(name), each.alpha, verdict(each.outcome), level, same, *counts))
    alpha = f"Alpha [95%] | Alpha ≥ {marks.min_alpha:g} | Level"
    return Table(
        f"Indicator | {alpha} | Exact | Units | Groups | Coders | All units | All groups",
        rows,
        "Between coders",
        rests_on="Alpha rests on the units that were coded twice or more, and their groups."
        * (not all_twice),
    )


def categories(between: CoderAgreement, caption: str = "Each category against the others") -> Table:
    rows = (
        (c.category, share(c.share, 1), c.alpha, share(c.positive_agreement), share(c.negative_agreement))
        for c in between.by_category
    )
    return Table(
        "Category | Share | Alpha | Positive agreement | Negative agreement",
        rows if len(between.by_category) > 2 else (),
        caption,
        specific="Positive agreement is how often another coder gave the category when one did, and negative "
        "agreement how often another did not when one did not.",
    )


def coder_confusion(between: CoderAgreement) -> Table:
    names = [each.category for each in between.by_category]
    rows = [(name, *map(round, row)) for name, row in zip(names, between.confusion, strict=True)]
    return Confusion(
        ["One coder ↓ Another →", *names],
        rows if len(names) <= MOST_CATEGORIES_SHOWN else (),
        "Which categories coders give to the same unit",
        counts="Each rating counts once, shared among the other ratings of its unit.",
    )


def scales(reference: ReferenceSet) -> str:
    """`a scale from 1 to 7`, or each indicator's where they differ."""
    named = defaultdict(list)
    for name, scale in reference.scales.items():
        rated = f"a scale from {scale.smallest:g} to {scale.largest:g}"
        kind = f"{len(scale.labels)} categories" if scale.nominal else "yes or no" if scale.yes_no else rated
        named[kind].append(label(name).lower())
    return " and ".join(kind + f" ({', '.join(names)})" * (len(named) > 1) for kind, names in named.items())


def alpha_basis(between: CoderAgreement) -> str:
    return f"{counted(between.double_coded_units, 'unit')} in {counted(between.double_coded_groups, 'group')}"


def coder_statistics(between: CoderAgreement) -> Table:
    """The headline comes first. Those that are undefined are in a note, by reason."""
    rows = [(strong(f"{CODER_STATISTICS[between.headline]} (headline)"), strong(between.alpha))]
    undefined = defaultdict(list)
    for name, value in between.agreement.items():
        if value.estimate is None:
            undefined[value.reason].append(CODER_STATISTICS[name].partition(":")[0])
        elif name != between.headline:
            rows.append((Cell(CODER_STATISTICS[name]), _statistic(name, value)))
    return Table(
        "Statistic | Estimate",
        rows if between.double_coded_units else (),
        "Agreement between coders",
        undefined="\n".join(f"Undefined: {'; '.join(names)} ({why})." for why, names in undefined.items()),
        confirmed="The krippendorff package gives the same headline alpha." * bool(between.confirmed),
    )


def tool_statistics(tool: ToolAgreement) -> Table:
    # The coders' figure stands beside the tool's only where both are of the same units.
    all_twice, coder_qwk = tool.double_coded_units == tool.units, tool.statistics["coder_qwk"]
    coders = {}
    if tool.second_coder:
        coders = {"qwk_double_coded": coder_qwk, "alpha_as_coder": tool.second_coder["alpha"]}
    if all_twice:
        coders |= {"qwk": coder_qwk, "pearson": coder_qwk, **tool.second_coder}
    called = measure([tool])
    needless = {"qwk_double_coded"} if all_twice else set()
    needless |= {"adjacent_agreement", "pearson", "spearman"} if called == "kappa" else set()
    rivals = tool.baselines["word_count"], tool.baselines["constant"]
    scorers = tool.statistics, coders, *(rival.statistics for rival in rivals)
    titles = TOOL_STATISTICS | {"alpha_as_coder": f"Alpha, as one more coder ({tool.alpha_level})"}
    rows = [
        (label(title.replace("QWK", called)), *(_statistic(name, scorer.get(name, "")) for scorer in scorers))
        for name, title in titles.items()
        if name in tool.statistics and name not in needless
    ]
    own, *others = map(_alt_test, (tool.alt_test, *(rival.alt_test for rival in rivals)))
    alt, lead = tool.alt_test, {name: estimate(value) for name, value in tool.beyond_word_count.items()}
    covered = f"The alt-test covers {counted(alt.coders, 'coder')}, with ε = {alt.epsilon}."
    return Table(
        "Statistic | Tool | Coders alone | Word count | Constant",
        [*rows, ("Alt-test (winning rate; advantage)", own, "", *others)],
        "The tool beside a second coder and two scorers that read nothing",
        sample=f"{counted(tool.units, 'unit')} in {counted(tool.groups, 'group')}; "
        f"{tool.double_coded_units:,} coded twice or more.",
        lead=f"The tool’s lead over word count is {lead['qwk']} in {called} and {lead['spearman']} in "
        f"Spearman’s ρ; with length held fixed, its ρ is {lead['partial_spearman']}.",
        baselines="Word count is cut into levels out of fold. The constant is the commonest level.",
        alt_test=f"No alt-test: {alt.reason}." if alt.passed is None else covered,
    )


def detection(tools: Mapping[str, ToolAgreement], who: str = "Tool") -> Table:
    """For the indicators with yes/no codes."""
    rows, keys = [], ("auc", "precision", "recall", "f1", "kappa")
    for name, tool in ((name, tool) for name, tool in tools.items() if "kappa" in tool.statistics):
        scorers = {who: tool.statistics, "Word count": tool.baselines["word_count"].statistics}
        if tool.second_coder:
            scorers["A second coder"] = {**tool.second_coder, "kappa": tool.statistics["coder_qwk"]}
        rows += [
            (named(name) if scorer == who else "", scorer, *(figures.get(key, "") for key in keys))
            for scorer, figures in scorers.items()
        ]
    return Table(
        "Indicator | Scorer | AUC | Precision | Recall | F1 | Kappa",
        rows,
        "Against single coders’ yes and no",
        yes="The tool says yes at level 1 or more. A second coder’s figures are on the units coded twice or "
        "more.",
    )


def precision_recall(tools: Mapping[str, ToolAgreement]) -> Chart | None:
    curves = {name: tool for name, tool in tools.items() if tool.curve}

    def draw(figure: "Figure") -> None:
        grid = panels(figure, len(curves), 2.5, sharex=True, sharey=True)
        for axes, (name, tool) in zip(grid, curves.items(), strict=True):
            axes.plot(*zip(*tool.curve, strict=True), ".-", color=BLUE, lw=1.2, ms=3, label="At other cuts")
            axes.axhline(
                tool.statistics["share_of_yes"].estimate or 0.0, color=GREY, ls="--", lw=0.8, label="Chance"
            )
            for series, figures in (
                (Series("At its cut", BLUE, "s"), tool.statistics),
                (SECOND_CODER, tool.second_coder),
            ):
                if figures and figures["precision"].estimate is not None:
                    point = figures["recall"].estimate or 0.0, figures["precision"].estimate
                    axes.plot(*point, series.marker, color=series.colour, label=series.name)
            axes.set(title=label(name), xlabel="Recall", xlim=(0, 1.02), ylim=(0, 1.02))
        grid[0].set_ylabel("Precision")
        figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper right", ncols=4)

    caption = (
        "A lower cut finds more of the coders’ yeses (recall), and more of its own are wrong (precision)."
    )
    return Chart(draw, caption) if curves else None


def speakers(tools: Mapping[str, ToolAgreement]) -> Table:
    """For the indicators whose codes are of turns."""
    rows = [
        (
            *(named(name), own.speakers, own.rate_concordance, own.rate_spearman),
            *(share(own.rate_difference, 1), brief(own.count_spearman), brief(own.turns_spearman)),
        )
        for name, tool in tools.items()
        if (own := tool.speakers) and own.speakers
    ]
    return Table(
        "Indicator | Speakers | Rates: concordance | Rates: ρ | Tool’s rate less coders’ | Counts: ρ | "
        "Turns alone: ρ",
        rows,
        "From turns to speakers: how often each shows the behaviour, by the tool and by the coders",
        rates=f"Over the coded turns of speakers who have {FEWEST_TURNS} or more. A claim about people "
        "rests on the rates. Counts also agree because some people talk more, as the last column shows.",
    )


def pass_marks(tool: ToolAgreement, caption: str = "Pass marks") -> Table:
    rows = ((label(c.description), verdict(c.outcome), c.value, c.mark) for c in tool.criteria)
    return Table("Criterion | Outcome | Found | Must be", rows, caption)


def level_names(tool: ToolAgreement, levels: Sequence[str] = ()) -> list[str]:
    """Each with its number, unless the codes are yes and no."""
    if "kappa" in tool.statistics:
        return ["No", "Yes"]
    return [f"{at} {levels[at]}" if levels else str(at) for at in range(len(tool.confusion))]


def confusion(tool: ToolAgreement, caption: str, levels: Sequence[str] = ()) -> Table:
    rows = [(name, *row) for name, row in zip(level_names(tool, levels), tool.confusion, strict=True)]
    return Confusion(["Coder ↓ Tool →", *level_names(tool)], rows, caption)


def account(reference: ReferenceSet, *, some_sealed: bool = False) -> Table:
    cells = reference.account
    counts = {
        "Independent ratings" + ", sealed ones included" * some_sealed: cells.used,
        "Second ratings by the same coder, kept apart: agreement needs independent ones": cells.repeats,
        "Adjudicated codes, not used: agreement needs independent ones": cells.adjudicated,
        "Empty or missing": cells.missing,
        "“Cannot rate”": cells.cannot_rate,
    }
    rows = [row for row in counts.items() if row[1]]
    totals = ("Excluded", cells.excluded), (strong("In all"), strong(cells.cells))
    return Table("What became of the codes | Count", [*rows, *totals])


def exclusions(reference: ReferenceSet) -> Table:
    """It names files, so it is not for sharing."""
    rows = ((each.reason, "; ".join(each.places), each.count) for each in reference.account.exclusions)
    return Table("Why excluded | First places | Ratings", rows)


def _alt_test(test: AltTest) -> Cell:
    if test.passed is None:
        return Cell(None, why=test.reason or "")
    figures = f"({percent(test.winning_rate)}; {number(test.advantage)})"
    return Cell("passes" if test.passed else "fails", detail=figures)


def _statistic(name: str, value: Estimate | str) -> Cell:
    return Cell(value, "share", 0) if name.endswith("_agreement") else Cell(value)
