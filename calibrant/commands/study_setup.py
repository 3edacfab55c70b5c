"""The subcommands that set a study up."""

from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import calibrant
from calibrant.commands import options, reference_options, text_options
from calibrant.commands.study_common import ShowNames, StudyFolder, finish, show_advice, show_step
from calibrant.commands.terminal import print_table, progress, say
from calibrant.formatting import number
from instrument.prose import counted

if TYPE_CHECKING:
    from coders.study.assigning import Assignment
    from coders.study.gold import GoldAdded
    from coders.study.packets.writing import Packets
    from coders.study.planning import Plan
    from coders.study.starting import CodebookChange, Sample
    from coders.study.status import Status

Seal = Annotated[float, Option(metavar="SHARE", help="The share of groups to seal as a test set.")]


def status(study: StudyFolder = Path(), as_json: options.Json = False) -> None:
    """Say what is done, and which command comes next."""
    finish(calibrant.study_status(study), _show_status, as_json=as_json)


def _show_status(result: "Status") -> None:
    say(f"Rubric {result.rubric}, codebook {result.codebook}\n")
    print_table(["Step", "State", ""], ((step.name, step.state, step.detail) for step in result.steps))
    if unfinished := [packet for packet in result.packets if packet.finished < packet.units]:
        say()
        print_table(["Coder", "Packet", "Units", "Finished"], map(astuple, unfinished))
    show_advice(result)


def plan(
    width: Annotated[float, Option(metavar="W", help="The 95% interval's full width: 0.2 is ±0.1.")] = 0.2,
    agreement: Annotated[float, Option(metavar="QWK", help="The agreement that you expect.")] = 0.6,
    speakers: Annotated[int, Option(metavar="N", help="Units in a conversation; 1 for texts.")] = 4,
    icc: Annotated[float, Option(metavar="R", help="How alike one conversation's speakers are.")] = 0.3,
    zeros: Annotated[float | None, Option(metavar="SHARE", help="For a rare behaviour: units at 0.")] = None,
    seal: Seal = 0.2,
    as_json: options.Json = False,
) -> None:
    """Say how many conversations a wanted interval width needs."""
    result = calibrant.plan_study(
        width, agreement=agreement, speakers=speakers, icc=icc, zeros=zeros, seal=seal
    )
    finish(result, _show_plan, as_json=as_json)


def _show_plan(result: "Plan") -> None:
    needed, given = result.needed, result.assumptions
    say(
        f"Code {counted(needed.conversations, 'conversation')} ({counted(needed.units, 'unit')}), of which "
        f"{needed.sealed_conversations:,} will be sealed. The rest give a QWK of about "
        f"{number(given['agreement'])} a 95% interval {number(needed.width)} wide "
        f"(±{number(needed.width / 2)}).\n"
    )
    rows = sorted([needed, *result.others], key=lambda row: row.conversations)
    print_table(
        ["Conversations", "Units", "Width", "Sealed", "Width on the sealed"],
        (
            (
                f"{r.conversations:,}",
                f"{r.units:,}",
                number(r.width),
                r.sealed_conversations,
                r.sealed_width and number(r.sealed_width),
            )
            for r in rows
        ),
    )
    if given["zeros"] is None:
        say("\nThis assumes that all five levels occur. For a rare behaviour, add --zeros 0.85, say.")
    draw = (
        f"calibrant study sample STUDY TRANSCRIPTS --conversations {needed.conversations} --seal "
        f"{given['seal']:g}"
    )
    show_step("Next", "Draw the sample.", draw)


def sample(
    study: Annotated[Path, Argument(metavar="STUDY", help="A new folder for the study.")],
    transcripts: Annotated[list[Path], Argument(metavar="TRANSCRIPTS...", help="What to draw from.")],
    conversations: Annotated[int | None, Option(metavar="N", help="How many to draw. Default: all.")] = None,
    rubric: options.Rubric = "dialogue",
    indicator: Annotated[
        list[str] | None, Option(metavar="NAME", help="Code only these. Repeatable.")
    ] = None,
    segments: Annotated[int, Option(metavar="N", help="3 rates each speaker's thirds apart.")] = 1,
    seal: Seal = 0.2,
    strata: Annotated[
        Path | None, Option(metavar="FILE", help="A table of conversations to stratify by.")
    ] = None,
    by: Annotated[list[str] | None, Option(metavar="COLUMN", help="Its columns to use. Repeatable.")] = None,
    enrich: Annotated[list[str] | None, Option(metavar="NAME", help="A rare indicator. Repeatable.")] = None,
    oversample: Annotated[float, Option(metavar="TIMES", help="How strongly to enrich.")] = 3.0,
    seed: options.Seed = 0,
    groups: options.Groups = None,
    alias: text_options.Alias = None,
    leave_out: text_options.LeaveOut = None,
    skip_bad: text_options.SkipBad = False,
    transcript_format: text_options.TranscriptFormat = None,
    as_json: options.Json = False,
) -> None:
    """Start a study: draw conversations and seal a test share."""
    with progress() as report:
        result = calibrant.sample_study(
            study,
            transcripts,
            conversations=conversations,
            rubric=rubric,
            indicators=indicator or (),
            segments=segments,
            seal=seal,
            strata=strata,
            by=by or (),
            enrich=enrich or (),
            oversample=oversample,
            seed=seed,
            groups=groups,
            aliases=text_options.parse_aliases(alias),
            leave_out=leave_out or (),
            skip_bad=skip_bad,
            transcript_format=transcript_format,
            progress=report,
        )
    finish(result, _show_sample, as_json=as_json, study=study)


def _show_sample(result: "Sample") -> None:
    say(
        f"Drew {len(result.conversations):,} of {counted(result.population, 'conversation')} with seed "
        f"{result.seed}: {counted(result.units, 'unit')} in {counted(result.groups, 'group')}, "
        f"with {counted(result.sealed_groups, 'group')} sealed."
    )
    if len(result.strata) > 1:
        say()
        rows = ((s.name, s.population, s.drawn, number(s.probability, 3)) for s in result.strata)
        print_table(["Stratum", "Population", "Drawn", "Probability"], rows)
        say(
            f"\nWeighted, they count as {number(result.effective_size, 1)} conversations drawn with "
            "equal chances."
        )


def gold(
    study: StudyFolder,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="The settled codes, in any layout.")],
    transcripts: reference_options.Transcripts = None,
    training: Annotated[
        float, Option(metavar="SHARE", help="The share for trainees; the rest is hidden.")
    ] = 0.5,
    groups: options.Groups = None,
    alias: text_options.Alias = None,
    leave_out: text_options.LeaveOut = None,
    scale: reference_options.Scale = None,
    map_: reference_options.Map = None,
    missing: reference_options.Missing = None,
    column: reference_options.Column = None,
    label: reference_options.Labels = None,
    loops: reference_options.Loops = None,
    as_json: options.Json = False,
) -> None:
    """Add settled codes, to train coders and to watch for drift."""
    result = calibrant.add_gold(
        study,
        files,
        training=training,
        transcripts=transcripts,
        groups=groups,
        aliases=text_options.parse_aliases(alias),
        leave_out=leave_out or (),
        scale=scale,
        map=map_,
        missing=missing,
        column=column,
        label=label,
        loops=loops,
    )
    finish(result, _show_gold, as_json=as_json, study=study)


def _show_gold(result: "GoldAdded") -> None:
    for note in result.notes:
        say(note)
    if not result.codes:
        say("The study has this gold already.")
        return
    say(
        f"Added {counted(result.codes, 'gold code')} of {counted(result.units, 'unit')}: "
        f"{counted(result.training, 'conversation')} for training, and {result.hidden:,} to hide in batches."
    )


def codebook(
    study: StudyFolder,
    rubric: Annotated[str, Argument(metavar="RUBRIC", help="A rubric with the new definitions and anchors.")],
    as_json: options.Json = False,
) -> None:
    """Revise the codebook for work that is assigned from now on."""
    finish(calibrant.revise_codebook(study, rubric), _show_codebook, as_json=as_json, study=study)


def _show_codebook(result: "CodebookChange") -> None:
    if result.reworded:
        say(f"The codebook is now {result.codebook}. Reworded: {', '.join(result.reworded)}.")
    else:
        say(f"The wording is the same, so the codebook stays {result.codebook}.")


def assign(
    study: StudyFolder,
    coders: Annotated[list[str], Argument(metavar="CODER...", help="The coders' names.")],
    per_unit: Annotated[int, Option(metavar="N", help="Coders in a team.")] = 2,
    overlap: Annotated[
        float, Option(metavar="SHARE", help="Conversations for a team; the rest get one coder.")
    ] = 1.0,
    batches: Annotated[int, Option(metavar="N", help="Packets to cut each coder's work into.")] = 1,
    conversations: Annotated[int | None, Option(metavar="N", help="Assign only this many now.")] = None,
    repeats: Annotated[float, Option(metavar="SHARE", help="Hidden repeats, as a share of passages.")] = 0.05,
    gold: Annotated[float, Option(metavar="SHARE", help="Hidden gold, as a share of passages.")] = 0.1,
    training: Annotated[bool, Option("--training", help="Assign training gold instead.")] = False,
    take_over: Annotated[
        str | None, Option(metavar="CODER", help="Pass on this coder's unfinished work.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Share the sample among rotating pairs of coders."""
    result = calibrant.assign_coders(
        study,
        coders,
        per_unit=per_unit,
        overlap=overlap,
        batches=batches,
        conversations=conversations,
        repeats=repeats,
        gold=gold,
        training=training,
        take_over=take_over,
    )
    finish(result, _show_assignment, as_json=as_json, study=study)


def _show_assignment(result: "Assignment") -> None:
    print_table(
        ["Coder", "Packet", "Passages", "Units", "Of them repeats", "Of them gold", "Words to read"],
        (
            (w.coder, w.packet, w.passages, w.units, w.repeats, w.gold, f"{w.words:,}")
            for w in result.workloads
        ),
    )
    if counts := sorted(pair.conversations for pair in result.pairs):
        shared = (
            counted(counts[-1], "conversation")
            if counts[0] == counts[-1]
            else f"{counts[0]} to {counts[-1]} conversations"
        )
        say(f"\n{counted(len(counts), 'pair')} of coders, with {shared} each.")


def packets(
    study: StudyFolder,
    form: Annotated[str, Option("--form", metavar="FORM", help="html, xlsx or both.")] = "both",
    coder: Annotated[list[str] | None, Option(metavar="NAME", help="Only this coder's. Repeatable.")] = None,
    batch: Annotated[int | None, Option(metavar="N", help="Only this batch, finished or not.")] = None,
    names: ShowNames = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where to write. Default: STUDY/packets.")] = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> None:
    """Write each coder's blind packet: a page and a workbook."""
    with progress() as report:
        result = calibrant.write_packets(
            study,
            out=out,
            form=form,
            coders=coder or (),
            batch=batch,
            names=names,
            force=force,
            progress=report,
        )

    def show(written: "Packets") -> None:
        say(f"In {out or study / 'packets'}:\n")
        print_table(
            ["Coder", "Units", "Files"], ((p.coder, p.units, "  ".join(p.files)) for p in written.packets)
        )
        why = "Send each coder theirs, and import what comes back."
        show_step("Next", why, command_line("study", "import", study, "RETURNED_FILE"))

    from coders.study.command_lines import command_line

    finish(result, show, as_json=as_json)
