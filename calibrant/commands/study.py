"""`calibrant study ...`"""

import sys
from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import calibrant
from calibrant.commands import options
from calibrant.commands.options import (
    CODES,
    FORCE,
    SEAL,
    Given,
    Json,
    OptionSet,
    Seed,
    UnitKind,
    argument,
    option,
)
from calibrant.commands.study_plan import plan
from calibrant.commands.terminal import Lines, finish, next_step, progress, show
from calibrant.exhibit import Cell, Table
from calibrant.formatting import number
from instrument.prose import counted

MOST_CORRECTIONS_SHOWN = 20
NO_FLAGS = (
    "No coder is flagged. Where intervals are wide, that says only that there are too few codes to tell."
)
Study = Annotated[Path, argument("STUDY", "The study's folder.")]
GoBack = Annotated[bool, option("--force", "Go back to a file that has been corrected since.")]
NAMES = (bool, "--names", 'Show speakers\' names, and not "Speaker A".')
PAGE = OptionSet(out=(Path, "--out FILE", "Write the report to this HTML file."), **FORCE)
SAMPLE = OptionSet(
    conversations=(int, "--conversations N", "How many to draw. Default: all."),
    unit=(UnitKind, "--unit UNIT", "speaker, or turn to draw single turns.", "speaker"),
    turns=(int, "--turns N", "How many turns to draw. Default: 1,000."),
    **options.RUBRIC,
    indicators=(list[str], "--indicator NAME", "Code only these. Repeatable."),
    scale=(list[str], "--scale [NAME=]SCALE", "yes/no, nominal, or the rubric's range. Repeatable."),
    codebook=(Path, "--codebook FILE", "Your own codes: a table of indicator, category and definition."),
    segments=(int, "--segments N", "3 rates each speaker's thirds apart.", 1),
    seal=SEAL,
    strata=(Path, "--strata FILE", "A table of conversations to stratify by."),
    by=(list[str], "--by COLUMN", "Its columns to use. Repeatable."),
    enrich=(list[str], "--enrich NAME", "A rare indicator. Repeatable."),
    oversample=(float, "--oversample TIMES", "How strongly to enrich.", 3.0),
    **options.READING.without("pseudonyms"),
)
TOP_UP = OptionSet(
    conversations=(int, "--conversations N", "How many more to draw. Default: all that are left."),
    turns=(int, "--turns N", "The same, in a study of turns."),
    **options.READING.without("pseudonyms"),
)
GOLD = OptionSet(
    training=(float, "--training SHARE", "The share for trainees; the rest is hidden.", 0.5),
    **options.CODED_TEXTS.without("pseudonyms", "continuous", "repeats", "coded_by"),
)
ASSIGN = OptionSet(
    per_unit=(int, "--per-unit N", "Coders in a team.", 2),
    overlap=(float, "--overlap SHARE", "Conversations for a team; the rest get one coder.", 1.0),
    batches=(int, "--batches N", "Packets to cut each coder's work into.", 1),
    conversations=(int, "--conversations N", "Assign only this many now."),
    turns=(int, "--turns N", "The same, in a study of turns."),
    repeats=(float, "--repeats SHARE", "Hidden repeats, as a share of passages.", 0.05),
    gold=(float, "--gold SHARE", "Hidden gold, as a share of passages.", 0.1),
    training=(bool, "--training", "Assign training gold instead."),
    take_over=(str, "--take-over CODER", "Pass on this coder's unfinished work."),
)
PACKETS = OptionSet(
    form=(str, "--form FORM", "html, xlsx or both.", "both"),
    coders=(list[str], "--coder NAME", "Only this coder's. Repeatable."),
    batch=(int, "--batch N", "Only this batch, finished or not."),
    names=NAMES,
    out=(Path, "--out DIR", "Where to write. Default: STUDY/packets."),
    **FORCE,
)
IMPORT = OptionSet(
    coder=(list[str], "--coder NAME", "Whose file it is, or THEIRS=OURS."),
    **CODES.without("continuous", "repeats"),
    **options.READING.only("column"),
    latest=(bool, "--latest", "The file is the coder's last word: it settles conflicts, and blanks count."),
)
QUALIFY = OptionSet(
    exact=(float, "--exact SHARE", "Codes that must equal the gold.", 0.6),
    adjacent=(float, "--adjacent SHARE", "Codes that must lie within one level.", 0.9),
    most_large_misses=(int, "--most-large-misses N", "Codes that may lie further off."),
    kappa=(float, "--kappa K", "For yes/no codes and categories: the least kappa.", 0.6),
    **PAGE,
)
ADJUDICATE = OptionSet(
    gap=(int, "--gap N", "Queue codes this far apart. Default: 2."),
    names=NAMES,
    out=(Path, "--out FILE", "The workbook. Default: in STUDY/packets."),
    **FORCE,
)
FREEZE = OptionSet(
    **CODES.only("coded_by"),
    models=(list[str], "--model CODER", "A coder who is a model. Repeatable."),
    partial=(bool, "--partial", "Freeze although codes are still awaited."),
)


def status(study: Study = Path(), as_json: Json = False) -> None:
    """Say what is done, and which command comes next."""
    result = calibrant.study_status(study)
    told: Lines = [
        f"Rubric {result.rubric}, codebook {result.codebook}",
        Table("Step | State | ", map(astuple, result.steps)),
        Table(
            "Coder | Packet | Units | Finished", (astuple(p) for p in result.packets if p.finished < p.units)
        ),
    ]
    finish(result, [*told, *_advice(result)], as_json=as_json)


def sample(
    study: Annotated[Path, argument("STUDY", "A new folder for the study.")],
    transcripts: Annotated[list[Path], argument("TRANSCRIPTS...", "What to draw from.")],
    settings: Annotated[Given, SAMPLE],
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Start a study: draw conversations or turns, and seal a test share."""
    with progress() as report:
        result = calibrant.sample_study(study, transcripts, seed=seed, progress=report, **settings)
    _finish_with_advice(study, result, _sample_lines(result), as_json)


def top_up(
    study: Study,
    transcripts: Annotated[list[Path], argument("TRANSCRIPTS...", "Those of the first draw, and any new.")],
    settings: Annotated[Given, TOP_UP],
    as_json: Json = False,
) -> None:
    """Add to the sample, once, as a planned second look."""
    with progress() as report:
        result = calibrant.top_up_study(study, transcripts, progress=report, **settings)
    _finish_with_advice(study, result, _sample_lines(result), as_json)


def _sample_lines(result: "calibrant.Sample") -> Lines:
    noun = _noun(result.unit)
    yield (
        f"The sample is {len(result.conversations):,} of {counted(result.population, noun)}, drawn with seed "
        f"{result.seed}: {counted(result.units, 'unit')} in {counted(result.groups, 'group')}, "
        f"with {counted(result.sealed_groups, 'group')} sealed."
    )
    if len(result.strata) > 1:
        rows = ((s.name, s.population, s.drawn, Cell(s.probability, digits=3)) for s in result.strata)
        yield Table("Stratum | Population | Drawn | Probability", rows)
        yield (
            f"\nWeighted, they count as {number(result.effective_size, 1)} {noun}s drawn with equal chances."
        )


def _noun(unit: str) -> str:
    return "turn" if unit == "turn" else "conversation"


def gold(
    study: Study,
    files: Annotated[list[Path], argument("FILE...", "The settled codes, in any layout.")],
    settings: Annotated[Given, GOLD],
    as_json: Json = False,
) -> None:
    """Add settled codes, to train coders and to watch for drift."""
    result = calibrant.add_gold(study, files, **settings)
    added = (
        f"Added {counted(result.codes, 'gold code')} of {counted(result.units, 'unit')}: "
        f"{counted(result.training, 'conversation')} for training, and {result.hidden:,} to hide in batches."
    )
    told = [*result.notes, added if result.codes else "The study has this gold already."]
    _finish_with_advice(study, result, told, as_json)


def assign(
    study: Study,
    coders: Annotated[list[str], argument("CODER...", "The coders' names.")],
    settings: Annotated[Given, ASSIGN],
    as_json: Json = False,
) -> None:
    """Share the sample among rotating pairs of coders."""
    result = calibrant.assign_coders(study, coders, **settings)
    headings = "Coder | Packet | Passages | Units | Of them repeats | Of them gold | Words to read"
    told: list[str | Table] = [Table(headings, map(astuple, result.workloads))]
    if counts := sorted(pair.conversations for pair in result.pairs):
        each = (f"{counts[0]} to " if counts[0] < counts[-1] else "") + counted(
            counts[-1], _noun(result.unit)
        )
        told.append(f"\n{counted(len(counts), 'pair')} of coders, with {each} each.")
    _finish_with_advice(study, result, told, as_json)


def packets(study: Study, settings: Annotated[Given, PACKETS], as_json: Json = False) -> None:
    """Write each coder's blind packet: a page and a workbook."""
    from coders.study.store import command_line

    with progress() as report:
        result = calibrant.write_packets(study, progress=report, **settings)
    importing = command_line("study", "import", study, "RETURNED_FILE")
    told: Lines = [
        f"In {settings.get('out', study / 'packets')}:",
        Table("Coder | Units | Files", ((p.coder, p.units, "  ".join(p.files)) for p in result.packets)),
        next_step("Send each coder theirs, and import what comes back.", importing),
    ]
    finish(result, told, as_json=as_json)


def import_(
    study: Study,
    files: Annotated[list[Path], argument("FILE...", "Returned packets or other coded files.")],
    settings: Annotated[Given, IMPORT],
    force: GoBack = False,
    as_json: Json = False,
) -> None:
    """Record returned codes. Earlier ones are never lost."""
    from coders.study.model import BLANK, code_text

    with progress() as report:
        result = calibrant.import_codes(study, files, force=force, progress=report, **settings)
    rows = (
        (c.coder, c.unit_id, c.indicator, code_text(c.before), BLANK if c.withdrawn else code_text(c.after))
        for c in result.corrections[:MOST_CORRECTIONS_SHOWN]
    )
    shown = f", of which the first {MOST_CORRECTIONS_SHOWN}" * (
        len(result.corrections) > MOST_CORRECTIONS_SHOWN
    )
    caption = f"{counted(len(result.corrections), 'correction')}{shown}; `study history` keeps every code."
    told: Lines = [
        *result.notes,
        Table("Coder | New codes | Corrected | Unchanged | Units awaited", map(astuple, result.coders)),
        Table("Coder | Unit | Indicator | Was | Now", rows, caption),
        f"\nRecorded as import {result.number}."
        if result.number
        else "\nNothing was new: the study is unchanged.",
    ]
    _finish_with_advice(study, result, told, as_json)


def qualify(
    study: Study,
    coder: Annotated[str, argument("CODER", "The trainee.")],
    settings: Annotated[Given, QUALIFY],
    as_json: Json = False,
) -> None:
    """Score a trainee against the gold, with feedback on each miss."""
    from calibrant.reports.qualification import marks

    result = calibrant.qualify_coder(study, coder, **settings)
    misses, out = counted(len(result.misses), "miss", "misses"), settings.get("out")
    told: Lines = [
        f"{result.coder} {'passed' if result.passed else 'did not pass'} attempt {result.attempt}.",
        marks(result),
        f"\nFeedback on {misses} is in {out}."
        if out
        else f"\nFor feedback on {misses}, add --out FILE.html.",
    ]
    _finish_with_advice(study, result, told, as_json)


def drift(study: Study, settings: Annotated[Given, PAGE], as_json: Json = False) -> None:
    """Chart each coder's drift by batch."""
    from calibrant.reports.drift import summary

    result, out = calibrant.coder_drift(study, **settings), settings.get("out")
    flags = [flag.message for flag in result.flags] or [NO_FLAGS]
    charts = (
        f"The charts are in {out}." if out else "For charts by batch and indicator, add --out drift.html."
    )
    finish(result, [summary(result), "", *flags, charts], as_json=as_json)


def codebook(
    study: Study,
    rubric: Annotated[str, argument("RUBRIC", "A rubric, or a table of categories, newly worded.")],
    as_json: Json = False,
) -> None:
    """Revise the codebook for work that is assigned from now on."""
    result = calibrant.revise_codebook(study, rubric)
    changed = f"The codebook is now {result.codebook}. Reworded: {', '.join(result.reworded)}."
    same = f"The wording is the same, so the codebook stays {result.codebook}."
    _finish_with_advice(study, result, [changed if result.reworded else same], as_json)


def adjudicate(study: Study, settings: Annotated[Given, ADJUDICATE], as_json: Json = False) -> None:
    """Queue the disagreements in a workbook to fill in."""
    from coders.study.store import command_line

    result = calibrant.queue_disagreements(study, **settings)
    smaller = f"Under {result.gap} levels apart, and not queued: {result.smaller:,}. --gap 1 adds them."
    told = [smaller] if result.smaller else []
    if result.file:
        queued = f"Queued {counted(len(result.disagreements), 'disagreement')} in {result.file}."
        resolving = command_line("study", "resolve", study, result.file, "--by", "NAME")
        finish(
            result,
            [queued, *told, next_step("Fill in the queue, then record it.", resolving)],
            as_json=as_json,
        )
    else:
        _finish_with_advice(study, result, ["There is nothing to queue.", *told], as_json)


def resolve(
    study: Study,
    file: Annotated[Path, argument("FILE", "The filled-in queue.")],
    by: Annotated[str, option("--by NAME", "Who adjudicated.")],
    force: GoBack = False,
    as_json: Json = False,
) -> None:
    """Record resolutions and their reasons, keeping the originals."""
    result = calibrant.resolve_disagreements(study, file, by=by, force=force)
    told = (
        f"Resolutions: {len(result.recorded) - result.changed:,} new, {result.changed:,} changed, "
        f"{result.unchanged:,} on record already, {result.blank:,} left blank. Still queued: "
        f"{result.queued:,}."
    )
    _finish_with_advice(study, result, [told], as_json)


def freeze(study: Study, settings: Annotated[Given, FREEZE], as_json: Json = False) -> None:
    """Freeze a reference set, which calibrate takes directly."""
    result = calibrant.freeze_study(study, **settings)
    who = "people" if result.coded_by == "people" else "a model"
    told = [
        f"{'Froze' if result.is_new else 'Nothing has changed since'} {study / result.folder}.",
        f"Digest {result.digest}, codebook {result.codebook_version}, coded by {who}.",
        f"{counted(result.ratings, 'independent code')} of {counted(result.units, 'unit')} "
        f"({result.sealed_units:,} sealed), with {result.repeats:,} repeated and {result.adjudicated:,} "
        "adjudicated.",
    ]
    _finish_with_advice(study, result, told, as_json)


def history(study: Study, as_json: Json = False) -> None:
    """Print every code on record as CSV, corrected ones too."""
    result = calibrant.code_history(study)
    finish(result, (), as_json=as_json)
    if not as_json:
        result.write_csv(sys.stdout)


def _finish_with_advice(study: Path, result: object, told: Lines, as_json: bool) -> None:
    finish(result, told, as_json=as_json)
    if not as_json:
        show(_advice(calibrant.study_status(study)))


def _advice(status: "calibrant.Status") -> Lines:
    yield next_step(status.next.why, status.next.command)
    yield from (next_step(step.why, step.command, lead="Or") for step in status.alternatives)


HELP = "Run a coding study, from transcripts to a frozen reference set."
#: In the order that a study takes them.
SUBCOMMANDS = (
    *(status, plan, sample, gold, assign, packets, import_),
    *(qualify, drift, codebook, adjudicate, resolve, freeze, top_up, history),
)
