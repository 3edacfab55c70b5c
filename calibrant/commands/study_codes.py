"""The subcommands that work on a study's codes."""

import sys
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import calibrant
from calibrant.commands import options, reference_options
from calibrant.commands.study_common import ShowNames, StudyFolder, finish, show_step
from calibrant.commands.terminal import print_table, progress, say
from calibrant.formatting import estimate, percent
from instrument.prose import counted

if TYPE_CHECKING:
    from coders.study.adjudication import Queue
    from coders.study.drift import Drift
    from coders.study.freezing import Frozen
    from coders.study.importing import History, Import
    from coders.study.qualification import Qualification
    from coders.study.resolving import Resolved

MOST_CORRECTIONS_SHOWN = 20
_YES_NO = {True: "yes", False: "no"}
NO_FLAGS = (
    "No coder is flagged. Where intervals are wide, that says only that there are too few codes to tell."
)
OutPage = Annotated[Path | None, Option("--out", metavar="FILE", help="Write the report to this HTML file.")]
GoBack = Annotated[bool, Option("--force", help="Go back to a file that has been corrected since.")]


def import_(
    study: StudyFolder,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Returned packets or other coded files.")],
    coder: Annotated[
        list[str] | None, Option(metavar="NAME", help="Whose file it is, or THEIRS=OURS.")
    ] = None,
    coded_by: reference_options.CodedBy = None,
    scale: reference_options.Scale = None,
    map_: reference_options.Map = None,
    missing: reference_options.Missing = None,
    column: reference_options.Column = None,
    label: reference_options.Labels = None,
    loops: reference_options.Loops = None,
    force: GoBack = False,
    latest: Annotated[
        bool,
        Option(
            "--latest", help="The file is the coder's last word: it settles conflicts, and its blanks count."
        ),
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Record returned codes. Earlier ones are never lost."""
    with progress() as report:
        result = calibrant.import_codes(
            study,
            files,
            coder=coder or (),
            force=force,
            latest=latest,
            progress=report,
            coded_by=coded_by,
            scale=scale,
            map=map_,
            missing=missing,
            column=column,
            label=label,
            loops=loops,
        )
    finish(result, _show_import, as_json=as_json, study=study)


def _show_import(result: "Import") -> None:
    from coders.study.model import BLANK, code_text

    for note in result.notes:
        say(note)
    if result.coders:
        say()
        header = ["Coder", "New codes", "Corrected", "Unchanged", "Units awaited"]
        print_table(header, map(astuple, result.coders))
    if result.corrections:
        say(f"\n{counted(len(result.corrections), 'correction')}; `study history` keeps the earlier codes.\n")
        shown = result.corrections[:MOST_CORRECTIONS_SHOWN]
        rows = (
            (
                c.coder,
                c.unit_id,
                c.indicator,
                code_text(c.before),
                BLANK if c.withdrawn else code_text(c.after),
            )
            for c in shown
        )
        print_table(["Coder", "Unit", "Indicator", "Was", "Now"], rows)
        if unshown := len(result.corrections) - len(shown):
            say(f"and {unshown:,} more, which `study history` lists.")
    say(
        f"\nRecorded as import {result.number}."
        if result.number
        else "\nNothing was new: the study is unchanged."
    )


def history(study: StudyFolder, as_json: options.Json = False) -> None:
    """Print every code on record as CSV, corrected ones too."""
    finish(calibrant.code_history(study), _show_history, as_json=as_json)


def _show_history(result: "History") -> None:
    from coders.study.importing import HistoryRow
    from coders.study.model import code_text
    from instrument.files.csv_output import write_csv

    rows = (
        vars(row)
        | {
            "code": "" if row.blank else code_text(row.code),
            "counts": _YES_NO[row.counts],
            "blank": _YES_NO[row.blank],
        }
        for row in result.codes
    )
    write_csv(sys.stdout, list(HistoryRow.__dataclass_fields__), (row.values() for row in rows))


def qualify(
    study: StudyFolder,
    coder: Annotated[str, Argument(metavar="CODER", help="The trainee.")],
    exact: Annotated[float, Option(metavar="SHARE", help="Codes that must equal the gold.")] = 0.6,
    adjacent: Annotated[float, Option(metavar="SHARE", help="Codes that must lie within one level.")] = 0.9,
    most_large_misses: Annotated[
        int | None, Option(metavar="N", help="Codes that may lie further off.")
    ] = None,
    out: OutPage = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Score a trainee against the gold, with feedback on each miss."""
    result = calibrant.qualify_coder(
        study,
        coder,
        exact=exact,
        adjacent=adjacent,
        most_large_misses=most_large_misses,
        out=out,
        force=force,
    )

    def show(scored: "Qualification") -> None:
        say(f"{scored.coder} {'passed' if scored.passed else 'did not pass'} attempt {scored.attempt}.\n")
        verdicts = {True: "passed", False: "not passed", None: "not tested"}
        print_table(
            ["Indicator", "Units", "Exact", "Within one", "Large misses", "Bias", ""],
            (
                (
                    name,
                    r.units,
                    percent(r.exact.estimate),
                    percent(r.adjacent.estimate),
                    r.large_misses,
                    estimate(r.bias),
                    verdicts[r.passed],
                )
                for name, r in scored.indicators.items()
            ),
        )
        misses = counted(len(scored.misses), "miss", "misses")
        say(
            f"\nFeedback on {misses} is in {out}."
            if out
            else f"\nFor feedback on {misses}, add --out FILE.html."
        )

    finish(result, show, as_json=as_json, study=study)


def drift(
    study: StudyFolder, out: OutPage = None, force: options.Force = False, as_json: options.Json = False
) -> None:
    """Chart each coder's drift by batch."""

    def show(result: "Drift") -> None:
        print_table(
            ["Coder", "Against", "Codes", "Exact", "Bias, in levels", "Change, first batch to last"],
            (
                (s.coder, s.against, s.codes, percent(s.exact.estimate), estimate(s.bias), estimate(s.change))
                for s in result.series
                if s.indicator is None
            ),
        )
        say()
        for message in [flag.message for flag in result.flags] or [NO_FLAGS]:
            say(message)
        say(
            f"The charts are in {out}." if out else "For charts by batch and indicator, add --out drift.html."
        )

    finish(calibrant.coder_drift(study, out=out, force=force), show, as_json=as_json)


def adjudicate(
    study: StudyFolder,
    gap: Annotated[int | None, Option(metavar="N", help="Queue codes this far apart. Default: 2.")] = None,
    names: ShowNames = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The workbook. Default: in STUDY/packets.")
    ] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Queue the disagreements in a workbook to fill in."""
    from coders.study.command_lines import command_line

    def show(queue: "Queue") -> None:
        queued = f"Queued {counted(len(queue.disagreements), 'disagreement')} in {queue.file}."
        say(queued if queue.file else "There is nothing to queue.")
        if queue.smaller:
            say(f"Under {queue.gap} levels apart, and not queued: {queue.smaller:,}. --gap 1 adds them.")
        if queue.file:
            resolving = command_line("study", "resolve", study, queue.file, "--by", "NAME")
            show_step("Next", "Fill in the queue, then record it.", resolving)

    result = calibrant.queue_disagreements(study, gap=gap, out=out, names=names, force=force)
    finish(result, show, as_json=as_json, study=None if result.file else study)


def resolve(
    study: StudyFolder,
    file: Annotated[Path, Argument(metavar="FILE", help="The filled-in queue.")],
    by: Annotated[str, Option(metavar="NAME", help="Who adjudicated.")],
    force: GoBack = False,
    as_json: options.Json = False,
) -> None:
    """Record resolutions and their reasons, keeping the originals."""
    finish(
        calibrant.resolve_disagreements(study, file, by=by, force=force),
        _show_resolved,
        as_json=as_json,
        study=study,
    )


def _show_resolved(result: "Resolved") -> None:
    say(
        f"Resolutions: {len(result.recorded) - result.changed:,} new, {result.changed:,} changed, "
        f"{result.unchanged:,} on record already, {result.blank:,} left blank. Still queued: "
        f"{result.queued:,}."
    )


def freeze(
    study: StudyFolder,
    coded_by: reference_options.CodedBy = None,
    model: Annotated[
        list[str] | None, Option(metavar="CODER", help="A coder who is a model. Repeatable.")
    ] = None,
    partial: Annotated[bool, Option("--partial", help="Freeze although codes are still awaited.")] = False,
    as_json: options.Json = False,
) -> None:
    """Freeze a reference set, which calibrate takes directly."""

    def show(frozen: "Frozen") -> None:
        say(f"{'Froze' if frozen.is_new else 'Nothing has changed since'} {study / frozen.folder}.")
        who = "people" if frozen.coded_by == "people" else "a model"
        say(f"Digest {frozen.digest}, codebook {frozen.codebook_version}, coded by {who}.")
        say(
            f"{counted(frozen.ratings, 'independent code')} of {counted(frozen.units, 'unit')} "
            f"({frozen.sealed_units:,} sealed), with {frozen.repeats:,} repeated and {frozen.adjudicated:,} "
            "adjudicated."
        )

    result = calibrant.freeze_study(study, coded_by=coded_by, models=model or (), partial=partial)
    finish(result, show, as_json=as_json, study=study)
