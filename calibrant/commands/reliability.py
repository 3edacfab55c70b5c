"""`calibrant reliability`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Option

import calibrant
from calibrant import formatting
from calibrant.commands import mark_options as marks
from calibrant.commands import options, terminal
from calibrant.commands import reference_options as codes

if TYPE_CHECKING:
    from calibration.agreement.result import Reliability

MOST_FLAGGED_SHOWN = 8
MODEL_LABELLED = "These codes are model-labelled, and no evidence of how people would code."


class Method(StrEnum):
    jackknife = "jackknife"
    bootstrap = "bootstrap"


def command(
    reference: codes.Reference,
    transcripts: codes.Transcripts = None,
    rubric: options.Rubric = "dialogue",
    out: options.OutFolder = None,
    by: Annotated[
        list[str] | None, Option("--by", metavar="COLUMN", help="Compare the subgroups in it. Repeatable.")
    ] = None,
    coders_only: Annotated[bool, Option("--coders-only", help="Do not judge the tool.")] = False,
    scale: codes.Scale = None,
    continuous: codes.Continuous = False,
    map_: codes.Map = None,
    missing: codes.Missing = None,
    column: codes.Column = None,
    label: codes.Labels = None,
    repeats: codes.Repeats = None,
    loops: codes.Loops = None,
    coded_by: codes.CodedBy = None,
    groups: options.Groups = None,
    min_alpha: marks.MinAlpha = None,
    min_qwk: marks.MinQwk = None,
    max_degradation: marks.MaxDegradation = None,
    max_smd: marks.MaxSmd = None,
    max_subgroup_gap: marks.MaxSubgroupGap = None,
    epsilon: marks.Epsilon = None,
    interval: Annotated[Method, Option("--interval", help="How to find 95% intervals.")] = Method.jackknife,
    resamples: Annotated[int, Option("--resamples", metavar="N", help="For the bootstrap.")] = 2000,
    seed: options.Seed = 0,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Measure agreement between coders, then between coders and the tool."""
    chosen = marks.given_marks(
        min_alpha=min_alpha,
        min_qwk=min_qwk,
        max_degradation=max_degradation,
        max_smd=max_smd,
        max_subgroup_gap=max_subgroup_gap,
        epsilon=epsilon,
    )
    with terminal.progress() as progress:
        result = calibrant.reliability(
            reference,
            rubric=rubric,
            by=by,
            coders_only=coders_only,
            pass_marks=calibrant.PassMarks(**chosen),
            interval=interval.value,
            resamples=resamples,
            seed=seed,
            out=out,
            force=force,
            progress=progress,
            transcripts=transcripts,
            groups=groups,
            scale=scale,
            continuous=continuous,
            map=map_,
            missing=missing,
            column=column,
            label=label,
            repeats=repeats,
            loops=loops,
            coded_by=coded_by,
        )
    terminal.warn(result.warnings)
    if as_json:
        terminal.print_json(result)
        return
    _print_coders(result)
    _print_tool(result)
    _print_subgroups(result)
    by_model = [MODEL_LABELLED] if result.reference.coded_by == "model" else []
    terminal.say("\n".join(["", *result.reference.notes, *result.notes, *by_model]))
    terminal.say_reports(out, "For every statistic and a report, add --out DIR.")


def _print_coders(result: "Reliability") -> None:
    mark = f"Alpha ≥ {result.pass_marks.min_alpha:g}"
    terminal.say("Between coders")
    terminal.print_table(
        ["Indicator", "Units", "Groups", "Coders", "Level", "Alpha [95%]", "Exact", mark],
        (
            [
                name,
                *(f"{count:,}" for count in (found.units, found.groups, found.coders)),
                found.headline.removeprefix("alpha_"),
                formatting.estimate(found.alpha),
                formatting.percent(found.agreement["percent_agreement"].estimate),
                found.outcome,
            ]
            for name, found in result.indicators.items()
        ),
    )
    for name, found in result.indicators.items():
        lines = [found.reading] if found.alpha.ci is None else []
        lines += [found.paradox] if found.paradox else []
        lines += [
            f"Retrain {p.coder}, who {', and '.join(p.flags)}." for p in found.flagged[:MOST_FLAGGED_SHOWN]
        ]
        if len(found.flagged) > MOST_FLAGGED_SHOWN:
            lines.append(
                f"{len(found.flagged) - MOST_FLAGGED_SHOWN:,} more coders are flagged in the report."
            )
        if lines:
            terminal.say("\n".join([f"\n{name}:", *(f"- {line}" for line in lines)]))


def _print_tool(result: "Reliability") -> None:
    judged = {name: found.tool for name, found in result.indicators.items() if found.tool}
    if not judged:
        return
    terminal.say(f"\nQWK with one coder, for {result.rubric}")
    terminal.print_table(
        ["Indicator", "Tool [95%]", "Less a second coder's", "Word count", "Constant", "Verdict"],
        (
            [
                name,
                formatting.estimate(tool.statistics["qwk"]),
                formatting.number(tool.statistics["degradation"].estimate),
                *(formatting.number(rival.statistics["qwk"].estimate) for rival in tool.baselines.values()),
                tool.verdict,
            ]
            for name, tool in judged.items()
        ),
    )


def _print_subgroups(result: "Reliability") -> None:
    rows = [
        [name, f"{by.column} = {part.value}", f"{part.units:,}", formatting.estimate(part.alpha)]
        + ([formatting.estimate(part.gap), part.outcome] if part.gap else ["", ""])
        for name, found in result.indicators.items()
        for by in found.by
        for part in by.subgroups
    ]
    if rows:
        mark = f"Within ±{result.pass_marks.max_subgroup_gap:g}"
        terminal.say("\nSubgroups")
        terminal.print_table(["Indicator", "Subgroup", "Units", "Coders' alpha", "Tool's gap", mark], rows)
