"""What the study's subcommands print."""

from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from calibrant.commands.terminal import Lines
from calibrant.exhibit import Cell, Table
from calibrant.formatting import number
from instrument.prose import counted

if TYPE_CHECKING:
    from coders.study.adjudication import Queue
    from coders.study.assigning import Assignment
    from coders.study.drift import Drift
    from coders.study.freezing import Frozen
    from coders.study.gold import GoldAdded
    from coders.study.importing import History, Import
    from coders.study.packets.writing import Packets
    from coders.study.planning import Plan
    from coders.study.qualification import Qualification
    from coders.study.resolving import Resolved
    from coders.study.starting import CodebookChange, Sample
    from coders.study.status import Status

MOST_CORRECTIONS_SHOWN = 20
NO_FLAGS = (
    "No coder is flagged. Where intervals are wide, that says only that there are too few codes to tell."
)


def status(result: "Status") -> Lines:
    yield f"Rubric {result.rubric}, codebook {result.codebook}"
    yield Table("Step | State | ", ((step.name, step.state, step.detail) for step in result.steps))
    unfinished = (packet for packet in result.packets if packet.finished < packet.units)
    yield Table("Coder | Packet | Units | Finished", map(astuple, unfinished))
    yield from advice(result)


def advice(result: "Status") -> Lines:
    yield _step(result.next.why, result.next.command)
    yield from (_step(step.why, step.command, lead="Or") for step in result.alternatives)


def plan(result: "Plan") -> Lines:
    needed, given = result.needed, result.assumptions
    yield (
        f"Code {counted(needed.conversations, 'conversation')} ({counted(needed.units, 'unit')}), of which "
        f"{needed.sealed_conversations:,} will be sealed. The rest give a QWK of about "
        f"{number(given['agreement'])} a 95% interval {number(needed.width)} wide "
        f"(±{number(needed.width / 2)})."
    )
    sizes = sorted([needed, *result.others], key=lambda size: size.conversations)
    rows = ((s.conversations, s.units, s.width, s.sealed_conversations, s.sealed_width or "") for s in sizes)
    yield Table("Conversations | Units | Width | Sealed | Width on the sealed", rows)
    if given["zeros"] is None:
        yield "\nThis assumes that all five levels occur. For a rare behaviour, add --zeros 0.85, say."
    size = f"--conversations {needed.conversations} --seal {given['seal']:g}"
    yield _step("Draw the sample.", f"calibrant study sample STUDY TRANSCRIPTS {size}")


def sample(result: "Sample") -> Lines:
    yield (
        f"Drew {len(result.conversations):,} of {counted(result.population, 'conversation')} with seed "
        f"{result.seed}: {counted(result.units, 'unit')} in {counted(result.groups, 'group')}, "
        f"with {counted(result.sealed_groups, 'group')} sealed."
    )
    if len(result.strata) > 1:
        rows = ((s.name, s.population, s.drawn, Cell(s.probability, digits=3)) for s in result.strata)
        yield Table("Stratum | Population | Drawn | Probability", rows)
        size = number(result.effective_size, 1)
        yield f"\nWeighted, they count as {size} conversations drawn with equal chances."


def gold(result: "GoldAdded") -> Lines:
    yield from result.notes
    added = (
        f"Added {counted(result.codes, 'gold code')} of {counted(result.units, 'unit')}: "
        f"{counted(result.training, 'conversation')} for training, and {result.hidden:,} to hide in batches."
    )
    yield added if result.codes else "The study has this gold already."


def assignment(result: "Assignment") -> Lines:
    yield Table(
        "Coder | Packet | Passages | Units | Of them repeats | Of them gold | Words to read",
        ((w.coder, w.packet, w.passages, w.units, w.repeats, w.gold, w.words) for w in result.workloads),
    )
    if counts := sorted(pair.conversations for pair in result.pairs):
        fewest = f"{counts[0]} to " if counts[0] < counts[-1] else ""
        most = counted(counts[-1], "conversation")
        yield f"\n{counted(len(counts), 'pair')} of coders, with {fewest}{most} each."


def packets(result: "Packets", study: Path, out: Path | None) -> Lines:
    from coders.study.command_lines import command_line

    yield f"In {out or study / 'packets'}:"
    yield Table("Coder | Units | Files", ((p.coder, p.units, "  ".join(p.files)) for p in result.packets))
    importing = command_line("study", "import", study, "RETURNED_FILE")
    yield _step("Send each coder theirs, and import what comes back.", importing)


def imported(result: "Import") -> Lines:
    from coders.study.model import BLANK, code_text

    yield from result.notes
    yield Table("Coder | New codes | Corrected | Unchanged | Units awaited", map(astuple, result.coders))
    rows = (
        (c.coder, c.unit_id, c.indicator, code_text(c.before), BLANK if c.withdrawn else code_text(c.after))
        for c in result.corrections[:MOST_CORRECTIONS_SHOWN]
    )
    caption = f"{counted(len(result.corrections), 'correction')}; `study history` keeps the earlier codes."
    yield Table("Coder | Unit | Indicator | Was | Now", rows, caption)
    if (unshown := len(result.corrections) - MOST_CORRECTIONS_SHOWN) > 0:
        yield f"and {unshown:,} more, which `study history` lists."
    yield (
        f"\nRecorded as import {result.number}."
        if result.number
        else "\nNothing was new: the study is unchanged."
    )


def qualification(result: "Qualification", out: Path | None) -> Lines:
    from calibrant.reports.qualification import marks

    yield f"{result.coder} {'passed' if result.passed else 'did not pass'} attempt {result.attempt}."
    yield marks(result)
    misses = counted(len(result.misses), "miss", "misses")
    yield (
        f"\nFeedback on {misses} is in {out}." if out else f"\nFor feedback on {misses}, add --out FILE.html."
    )


def drift(result: "Drift", out: Path | None) -> Lines:
    from calibrant.reports.drift import summary

    yield from (summary(result), "")
    yield from [flag.message for flag in result.flags] or [NO_FLAGS]
    yield f"The charts are in {out}." if out else "For charts by batch and indicator, add --out drift.html."


def codebook(result: "CodebookChange") -> Lines:
    if result.reworded:
        yield f"The codebook is now {result.codebook}. Reworded: {', '.join(result.reworded)}."
    else:
        yield f"The wording is the same, so the codebook stays {result.codebook}."


def queue(result: "Queue", study: Path) -> Lines:
    from coders.study.command_lines import command_line

    queued = f"Queued {counted(len(result.disagreements), 'disagreement')} in {result.file}."
    yield queued if result.file else "There is nothing to queue."
    if result.smaller:
        yield f"Under {result.gap} levels apart, and not queued: {result.smaller:,}. --gap 1 adds them."
    if result.file:
        resolving = command_line("study", "resolve", study, result.file, "--by", "NAME")
        yield _step("Fill in the queue, then record it.", resolving)


def resolved(result: "Resolved") -> Lines:
    yield (
        f"Resolutions: {len(result.recorded) - result.changed:,} new, {result.changed:,} changed, "
        f"{result.unchanged:,} on record already, {result.blank:,} left blank. "
        f"Still queued: {result.queued:,}."
    )


def frozen(result: "Frozen", study: Path) -> Lines:
    yield f"{'Froze' if result.is_new else 'Nothing has changed since'} {study / result.folder}."
    who = "people" if result.coded_by == "people" else "a model"
    yield f"Digest {result.digest}, codebook {result.codebook_version}, coded by {who}."
    yield (
        f"{counted(result.ratings, 'independent code')} of {counted(result.units, 'unit')} "
        f"({result.sealed_units:,} sealed), with {result.repeats:,} repeated and {result.adjudicated:,} "
        "adjudicated."
    )


def write_history(result: "History", stream: TextIO) -> None:
    from coders.study.importing import HistoryRow
    from coders.study.model import code_text
    from instrument.files.csv_output import write_csv

    rows = []
    for row in result.codes:
        in_words = {column: "yes" if getattr(row, column) else "no" for column in ("counts", "blank")}
        rows.append((vars(row) | in_words | {"code": "" if row.blank else code_text(row.code)}).values())
    write_csv(stream, list(HistoryRow.__dataclass_fields__), rows)


def _step(why: str, command: str, lead: str = "Next") -> str:
    return f"\n{lead}: {why}\n  {command}"
