"""`calibrant study ...`. What each subcommand prints is in `study_lines`."""

import sys
from pathlib import Path
from typing import Annotated

import calibrant
from calibrant.commands import study_lines as lines
from calibrant.commands.options import (
    CODED_TEXTS,
    CODES,
    READING,
    Force,
    Given,
    Json,
    Repeated,
    Rubric,
    Seed,
    argument,
    option,
)
from calibrant.commands.terminal import Lines, finish, progress

Study = Annotated[Path, argument("STUDY", "The study's folder.")]
Seal = Annotated[float, option("--seal SHARE", "The share of groups to seal as a test set.")]
ShowNames = Annotated[bool, option("--names", 'Show speakers\' names, and not "Speaker A".')]
OutPage = Annotated[Path | None, option("--out FILE", "Write the report to this HTML file.")]
GoBack = Annotated[bool, option("--force", "Go back to a file that has been corrected since.")]
LATEST_HELP = "The file is the coder's last word: it settles conflicts, and its blanks count."


def status(study: Study = Path(), as_json: Json = False) -> None:
    """Say what is done, and which command comes next."""
    result = calibrant.study_status(study)
    finish(result, lines.status(result), as_json=as_json)


def plan(
    width: Annotated[float, option("--width W", "The 95% interval's full width: 0.2 is ±0.1.")] = 0.2,
    agreement: Annotated[float, option("--agreement QWK", "The agreement that you expect.")] = 0.6,
    speakers: Annotated[int, option("--speakers N", "Units in a conversation; 1 for texts.")] = 4,
    icc: Annotated[float, option("--icc R", "How alike one conversation's speakers are.")] = 0.3,
    zeros: Annotated[float | None, option("--zeros SHARE", "For a rare behaviour: units at 0.")] = None,
    seal: Seal = 0.2,
    as_json: Json = False,
) -> None:
    """Say how many conversations a wanted interval width needs."""
    result = calibrant.plan_study(
        width, agreement=agreement, speakers=speakers, icc=icc, zeros=zeros, seal=seal
    )
    finish(result, lines.plan(result), as_json=as_json)


def sample(
    study: Annotated[Path, argument("STUDY", "A new folder for the study.")],
    transcripts: Annotated[list[Path], argument("TRANSCRIPTS...", "What to draw from.")],
    *,
    conversations: Annotated[
        int | None, option("--conversations N", "How many to draw. Default: all.")
    ] = None,
    rubric: Rubric = "dialogue",
    indicator: Annotated[Repeated, option("--indicator NAME", "Code only these. Repeatable.")] = None,
    segments: Annotated[int, option("--segments N", "3 rates each speaker's thirds apart.")] = 1,
    seal: Seal = 0.2,
    strata: Annotated[
        Path | None, option("--strata FILE", "A table of conversations to stratify by.")
    ] = None,
    by: Annotated[Repeated, option("--by COLUMN", "Its columns to use. Repeatable.")] = None,
    enrich: Annotated[Repeated, option("--enrich NAME", "A rare indicator. Repeatable.")] = None,
    oversample: Annotated[float, option("--oversample TIMES", "How strongly to enrich.")] = 3.0,
    seed: Seed = 0,
    reading: Annotated[Given, READING.without("pseudonyms")],
    as_json: Json = False,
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
            progress=report,
            **reading,
        )
    finish(result, _with_advice(lines.sample(result), study), as_json=as_json)


def gold(
    study: Study,
    files: Annotated[list[Path], argument("FILE...", "The settled codes, in any layout.")],
    *,
    training: Annotated[
        float, option("--training SHARE", "The share for trainees; the rest is hidden.")
    ] = 0.5,
    reading: Annotated[Given, CODED_TEXTS.without("pseudonyms", "continuous", "repeats", "coded_by")],
    as_json: Json = False,
) -> None:
    """Add settled codes, to train coders and to watch for drift."""
    result = calibrant.add_gold(study, files, training=training, **reading)
    finish(result, _with_advice(lines.gold(result), study), as_json=as_json)


def assign(
    study: Study,
    coders: Annotated[list[str], argument("CODER...", "The coders' names.")],
    per_unit: Annotated[int, option("--per-unit N", "Coders in a team.")] = 2,
    overlap: Annotated[
        float, option("--overlap SHARE", "Conversations for a team; the rest get one coder.")
    ] = 1.0,
    batches: Annotated[int, option("--batches N", "Packets to cut each coder's work into.")] = 1,
    conversations: Annotated[int | None, option("--conversations N", "Assign only this many now.")] = None,
    repeats: Annotated[float, option("--repeats SHARE", "Hidden repeats, as a share of passages.")] = 0.05,
    gold: Annotated[float, option("--gold SHARE", "Hidden gold, as a share of passages.")] = 0.1,
    training: Annotated[bool, option("--training", "Assign training gold instead.")] = False,
    take_over: Annotated[str | None, option("--take-over CODER", "Pass on their unfinished work.")] = None,
    as_json: Json = False,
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
    finish(result, _with_advice(lines.assignment(result), study), as_json=as_json)


def packets(
    study: Study,
    form: Annotated[str, option("--form FORM", "html, xlsx or both.")] = "both",
    coder: Annotated[Repeated, option("--coder NAME", "Only this coder's. Repeatable.")] = None,
    batch: Annotated[int | None, option("--batch N", "Only this batch, finished or not.")] = None,
    names: ShowNames = False,
    out: Annotated[Path | None, option("--out DIR", "Where to write. Default: STUDY/packets.")] = None,
    force: Force = False,
    as_json: Json = False,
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
    finish(result, lines.packets(result, study, out), as_json=as_json)


def import_(
    study: Study,
    files: Annotated[list[Path], argument("FILE...", "Returned packets or other coded files.")],
    *,
    coder: Annotated[Repeated, option("--coder NAME", "Whose file it is, or THEIRS=OURS.")] = None,
    codes: Annotated[Given, CODES.without("continuous", "repeats")],
    force: GoBack = False,
    latest: Annotated[bool, option("--latest", LATEST_HELP)] = False,
    as_json: Json = False,
) -> None:
    """Record returned codes. Earlier ones are never lost."""
    with progress() as report:
        result = calibrant.import_codes(
            study, files, coder=coder or (), force=force, latest=latest, progress=report, **codes
        )
    finish(result, _with_advice(lines.imported(result), study), as_json=as_json)


def qualify(
    study: Study,
    coder: Annotated[str, argument("CODER", "The trainee.")],
    exact: Annotated[float, option("--exact SHARE", "Codes that must equal the gold.")] = 0.6,
    adjacent: Annotated[float, option("--adjacent SHARE", "Codes that must lie within one level.")] = 0.9,
    most_large_misses: Annotated[
        int | None, option("--most-large-misses N", "Codes that may lie further off.")
    ] = None,
    out: OutPage = None,
    force: Force = False,
    as_json: Json = False,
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
    finish(result, _with_advice(lines.qualification(result, out), study), as_json=as_json)


def drift(study: Study, out: OutPage = None, force: Force = False, as_json: Json = False) -> None:
    """Chart each coder's drift by batch."""
    result = calibrant.coder_drift(study, out=out, force=force)
    finish(result, lines.drift(result, out), as_json=as_json)


def codebook(
    study: Study,
    rubric: Annotated[str, argument("RUBRIC", "A rubric with the new definitions and anchors.")],
    as_json: Json = False,
) -> None:
    """Revise the codebook for work that is assigned from now on."""
    result = calibrant.revise_codebook(study, rubric)
    finish(result, _with_advice(lines.codebook(result), study), as_json=as_json)


def adjudicate(
    study: Study,
    gap: Annotated[int | None, option("--gap N", "Queue codes this far apart. Default: 2.")] = None,
    names: ShowNames = False,
    out: Annotated[Path | None, option("--out FILE", "The workbook. Default: in STUDY/packets.")] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Queue the disagreements in a workbook to fill in."""
    result = calibrant.queue_disagreements(study, gap=gap, out=out, names=names, force=force)
    told = lines.queue(result, study)
    finish(result, told if result.file else _with_advice(told, study), as_json=as_json)


def resolve(
    study: Study,
    file: Annotated[Path, argument("FILE", "The filled-in queue.")],
    by: Annotated[str, option("--by NAME", "Who adjudicated.")],
    force: GoBack = False,
    as_json: Json = False,
) -> None:
    """Record resolutions and their reasons, keeping the originals."""
    result = calibrant.resolve_disagreements(study, file, by=by, force=force)
    finish(result, _with_advice(lines.resolved(result), study), as_json=as_json)


def freeze(
    study: Study,
    *,
    codes: Annotated[Given, CODES.only("coded_by")],
    model: Annotated[Repeated, option("--model CODER", "A coder who is a model. Repeatable.")] = None,
    partial: Annotated[bool, option("--partial", "Freeze although codes are still awaited.")] = False,
    as_json: Json = False,
) -> None:
    """Freeze a reference set, which calibrate takes directly."""
    result = calibrant.freeze_study(study, models=model or (), partial=partial, **codes)
    finish(result, _with_advice(lines.frozen(result, study), study), as_json=as_json)


def history(study: Study, as_json: Json = False) -> None:
    """Print every code on record as CSV, corrected ones too."""
    result = calibrant.code_history(study)
    finish(result, (), as_json=as_json)
    if not as_json:
        lines.write_history(result, sys.stdout)


def _with_advice(told: Lines, study: Path) -> Lines:
    yield from told
    yield from lines.advice(calibrant.study_status(study))


HELP = "Run a coding study, from transcripts to a frozen reference set."
#: In the order that a study takes them.
SUBCOMMANDS = (
    *(status, plan, sample, gold, assign, packets, import_),
    *(qualify, drift, codebook, adjudicate, resolve, freeze, history),
)
