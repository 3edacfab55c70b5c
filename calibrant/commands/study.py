"""`calibrant study ...`. What each subcommand prints is in `study_lines`."""

import sys
from pathlib import Path
from typing import Annotated

import calibrant
from calibrant.commands import options
from calibrant.commands import study_lines as lines
from calibrant.commands.options import CODES, FORCE, Given, Json, OptionSet, Seed, argument, option
from calibrant.commands.terminal import Lines, finish, progress

Study = Annotated[Path, argument("STUDY", "The study's folder.")]
GoBack = Annotated[bool, option("--force", "Go back to a file that has been corrected since.")]
SEAL = (float, "--seal SHARE", "The share of groups to seal as a test set.", 0.2)
NAMES = (bool, "--names", 'Show speakers\' names, and not "Speaker A".')
PAGE = OptionSet(out=(Path, "--out FILE", "Write the report to this HTML file."), **FORCE)
PLAN = OptionSet(
    width=(float, "--width W", "The 95% interval's full width: 0.2 is ±0.1.", 0.2),
    agreement=(float, "--agreement QWK", "The agreement that you expect.", 0.6),
    speakers=(int, "--speakers N", "Units in a conversation; 1 for texts.", 4),
    icc=(float, "--icc R", "How alike one conversation's speakers are.", 0.3),
    zeros=(float, "--zeros SHARE", "For a rare behaviour: units at 0."),
    seal=SEAL,
)
SAMPLE = OptionSet(
    conversations=(int, "--conversations N", "How many to draw. Default: all."),
    **options.RUBRIC,
    indicators=(list[str], "--indicator NAME", "Code only these. Repeatable."),
    segments=(int, "--segments N", "3 rates each speaker's thirds apart.", 1),
    seal=SEAL,
    strata=(Path, "--strata FILE", "A table of conversations to stratify by."),
    by=(list[str], "--by COLUMN", "Its columns to use. Repeatable."),
    enrich=(list[str], "--enrich NAME", "A rare indicator. Repeatable."),
    oversample=(float, "--oversample TIMES", "How strongly to enrich.", 3.0),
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
    finish(result, lines.status(result), as_json=as_json)


def plan(settings: Annotated[Given, PLAN], as_json: Json = False) -> None:
    """Say how many conversations a wanted interval width needs."""
    result = calibrant.plan_study(**settings)
    finish(result, lines.plan(result), as_json=as_json)


def sample(
    study: Annotated[Path, argument("STUDY", "A new folder for the study.")],
    transcripts: Annotated[list[Path], argument("TRANSCRIPTS...", "What to draw from.")],
    settings: Annotated[Given, SAMPLE],
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Start a study: draw conversations and seal a test share."""
    with progress() as report:
        result = calibrant.sample_study(study, transcripts, seed=seed, progress=report, **settings)
    finish(result, _with_advice(lines.sample(result), study), as_json=as_json)


def gold(
    study: Study,
    files: Annotated[list[Path], argument("FILE...", "The settled codes, in any layout.")],
    settings: Annotated[Given, GOLD],
    as_json: Json = False,
) -> None:
    """Add settled codes, to train coders and to watch for drift."""
    result = calibrant.add_gold(study, files, **settings)
    finish(result, _with_advice(lines.gold(result), study), as_json=as_json)


def assign(
    study: Study,
    coders: Annotated[list[str], argument("CODER...", "The coders' names.")],
    settings: Annotated[Given, ASSIGN],
    as_json: Json = False,
) -> None:
    """Share the sample among rotating pairs of coders."""
    result = calibrant.assign_coders(study, coders, **settings)
    finish(result, _with_advice(lines.assignment(result), study), as_json=as_json)


def packets(study: Study, settings: Annotated[Given, PACKETS], as_json: Json = False) -> None:
    """Write each coder's blind packet: a page and a workbook."""
    with progress() as report:
        result = calibrant.write_packets(study, progress=report, **settings)
    finish(result, lines.packets(result, study, settings.get("out")), as_json=as_json)


def import_(
    study: Study,
    files: Annotated[list[Path], argument("FILE...", "Returned packets or other coded files.")],
    settings: Annotated[Given, IMPORT],
    force: GoBack = False,
    as_json: Json = False,
) -> None:
    """Record returned codes. Earlier ones are never lost."""
    with progress() as report:
        result = calibrant.import_codes(study, files, force=force, progress=report, **settings)
    finish(result, _with_advice(lines.imported(result), study), as_json=as_json)


def qualify(
    study: Study,
    coder: Annotated[str, argument("CODER", "The trainee.")],
    settings: Annotated[Given, QUALIFY],
    as_json: Json = False,
) -> None:
    """Score a trainee against the gold, with feedback on each miss."""
    result = calibrant.qualify_coder(study, coder, **settings)
    finish(result, _with_advice(lines.qualification(result, settings.get("out")), study), as_json=as_json)


def drift(study: Study, settings: Annotated[Given, PAGE], as_json: Json = False) -> None:
    """Chart each coder's drift by batch."""
    result = calibrant.coder_drift(study, **settings)
    finish(result, lines.drift(result, settings.get("out")), as_json=as_json)


def codebook(
    study: Study,
    rubric: Annotated[str, argument("RUBRIC", "A rubric with the new definitions and anchors.")],
    as_json: Json = False,
) -> None:
    """Revise the codebook for work that is assigned from now on."""
    result = calibrant.revise_codebook(study, rubric)
    finish(result, _with_advice(lines.codebook(result), study), as_json=as_json)


def adjudicate(study: Study, settings: Annotated[Given, ADJUDICATE], as_json: Json = False) -> None:
    """Queue the disagreements in a workbook to fill in."""
    result = calibrant.queue_disagreements(study, **settings)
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


def freeze(study: Study, settings: Annotated[Given, FREEZE], as_json: Json = False) -> None:
    """Freeze a reference set, which calibrate takes directly."""
    result = calibrant.freeze_study(study, **settings)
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
