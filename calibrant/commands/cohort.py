"""`calibrant cohort`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import calibrant
from calibrant import formatting
from calibrant.commands import options, reference_options, terminal, text_options

if TYPE_CHECKING:
    from calibration.cohort.results import Cohort

MOST_COMPARISONS_SHOWN = 40


def command(
    texts: Annotated[
        list[Path], Argument(metavar="TEXTS...", help="Transcripts, tables, folders, or saved scores.")
    ],
    sessions: Annotated[
        Path | None, Option("--sessions", metavar="FILE", help="A table with a row per conversation.")
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(
            "--by",
            metavar="COLUMN",
            help="Compare by this column of --sessions, or by conversation. Repeatable.",
        ),
    ] = None,
    rubric: Annotated[
        str | None,
        Option("--rubric", metavar="RUBRIC", help="[default: dialogue, or that of the saved scores]"),
    ] = None,
    indicator: Annotated[
        list[str] | None,
        Option("--indicator", metavar="NAME", help="Only these; the first is the headline. Repeatable."),
    ] = None,
    at_least: Annotated[
        int, Option("--at-least", metavar="LEVEL", help="A behaviour has appeared from this level.")
    ] = 1,
    moments: Annotated[
        int, Option("--moments", min=0, metavar="N", help="Quotations for each indicator.")
    ] = 3,
    keep_facilitators: Annotated[
        bool,
        Option(
            "--keep-facilitators", help="Count speakers labelled facilitator, moderator, interviewer or host."
        ),
    ] = False,
    reference: Annotated[
        Path | None,
        Option(
            "--reference", metavar="PATH", help="A coded probability sample, to correct for the tool's error."
        ),
    ] = None,
    scale: reference_options.Scale = None,
    continuous: reference_options.Continuous = False,
    mapped: reference_options.Map = None,
    missing: reference_options.Missing = None,
    column: reference_options.Column = None,
    label: reference_options.Labels = None,
    loops: reference_options.Loops = None,
    coded_by: reference_options.CodedBy = None,
    groups: options.Groups = None,
    alias: text_options.Alias = None,
    leave_out: text_options.LeaveOut = None,
    pseudonyms: text_options.Pseudonyms = False,
    transcript_format: text_options.TranscriptFormat = None,
    skip_bad: text_options.SkipBad = False,
    out: options.OutFolder = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Describe a cohort: distributions, comparisons, and opening against closing thirds."""
    with terminal.progress() as progress:
        cohort = calibrant.analyze_cohort(
            texts,
            sessions=sessions,
            by=by or (),
            rubric=rubric,
            indicators=indicator or (),
            at_least=at_least,
            moments=moments,
            keep_facilitators=keep_facilitators,
            reference=reference,
            reference_options={
                "scale": scale,
                "continuous": continuous,
                "map": mapped,
                "missing": missing,
                "column": column,
                "label": label,
                "loops": loops,
                "coded_by": coded_by,
            },
            out=out,
            force=force,
            progress=progress,
            groups=groups,
            skip_bad=skip_bad,
            aliases=text_options.parse_aliases(alias),
            leave_out=leave_out or (),
            pseudonyms=pseudonyms,
            transcript_format=transcript_format,
        )
    terminal.warn(cohort.warnings)
    if as_json:
        terminal.print_json(cohort)
        return
    terminal.say(cohort.headline)
    for moment in next(iter(cohort.indicators.values())).moments:
        terminal.say(
            f"  “{moment.sentence}”"
            + (f" ({moment.speaker}, {moment.conversation})" if moment.speaker else "")
        )
    _print_indicators(cohort)
    _print_comparisons(cohort)
    terminal.say(
        "\n".join(["", f"Scored by {cohort.rubric}. Brackets hold 95% intervals.", *cohort.caveats[1:]])
    )
    terminal.say_reports(out)


def _print_indicators(cohort: "Cohort") -> None:
    rows = []
    for name, summary in cohort.indicators.items():
        thirds = summary.thirds
        for kind in ("tool", "corrected") if cohort.correction else ("tool",):
            row = [
                name if kind == "tool" else "  corrected",
                formatting.estimate(getattr(summary.overall.mean_level, kind)),
            ]
            shares = (
                summary.overall.appeared,
                *((thirds.opening.appeared, thirds.closing.appeared) if thirds else ()),
            )
            row += [formatting.percent_estimate(getattr(share, kind)) for share in shares]
            row += [formatting.estimate(getattr(thirds.change, kind).scaled(100), 0)] if thirds else []
            if set(row[1:]) != {formatting.UNDEFINED}:
                rows.append(["not coded" if cell == formatting.UNDEFINED else cell for cell in row])
    header = ["Indicator", "Mean level", "Appeared", "Opening", "Closing", "Change, points"][
        : max(map(len, rows))
    ]
    terminal.say()
    terminal.print_table(header, (row + [""] * (len(header) - len(row)) for row in rows))


def _print_comparisons(cohort: "Cohort") -> None:
    rows = [
        [
            name,
            f"{c.by}: {c.first} minus {c.second}",
            formatting.estimate(c.effect_size),
            formatting.p_value(c.p_holm),
        ]
        for name, summary in cohort.indicators.items()
        for c in summary.comparisons
    ]
    if rows:
        terminal.say()
        terminal.print_table(
            ["Indicator", "Comparison", "Hedges' g", "Holm's p"], rows[:MOST_COMPARISONS_SHOWN]
        )
    if len(rows) > MOST_COMPARISONS_SHOWN:
        terminal.say(f"The report and --json have all {len(rows):,} comparisons.")
