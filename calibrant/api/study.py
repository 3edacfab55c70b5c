"""Setting up a coding study: plan, sample, gold, assignments and packets."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from coders.reference.options import ReferenceOptions
from coders.reference.reading import read_codes
from coders.study import assigning, gold, starting, status, store
from coders.study.assignment import Rota
from instrument.files.inputs import recording_inputs
from instrument.results import Progress, no_progress
from instrument.rubric.catalog import RubricSource, load_rubric
from instrument.texts import ReadingLog, read_texts
from instrument.texts.options import read_groups

if TYPE_CHECKING:
    from coders.study.packets.writing import Packets
    from coders.study.planning import Plan

Folder = str | os.PathLike[str]
Names = str | Sequence[str]


def plan_study(
    width: float = 0.2,
    *,
    agreement: float = 0.6,
    speakers: int = 4,
    icc: float = 0.3,
    zeros: float | None = None,
    seal: float = 0.2,
) -> "Plan":
    """How many conversations to code for a 95% interval of QWK that is `width` wide, end to end.

    Args:
        width: 0.2 means about 0.1 either side of the estimate.
        agreement: The QWK that you expect. Lower agreement needs more conversations.
        speakers: Units in each conversation; 1 for texts that stand alone.
        icc: How alike one conversation's speakers are, from 0 to 1.
        zeros: For a rare behaviour, the share of units at level 0.
        seal: The share to be sealed, which comes on top of what the interval needs.
    """
    from coders.study.planning import plan

    return plan(width=width, agreement=agreement, speakers=speakers, icc=icc, zeros=zeros, seal=seal)


def sample_study(
    study: Folder,
    transcripts: Any,
    *,
    conversations: int | None = None,
    rubric: RubricSource = "dialogue",
    indicators: Names = (),
    segments: int = 1,
    seal: float = 0.2,
    strata: Any = None,
    by: Names = (),
    enrich: Names = (),
    oversample: float = 3.0,
    seed: int = 0,
    groups: Any = None,
    aliases: Mapping[str, str] | None = None,
    leave_out: Names = (),
    skip_bad: bool = False,
    transcript_format: str | None = None,
    progress: Progress = no_progress,
) -> starting.Sample:
    """Start a study in a new folder, which keeps its own copy of the conversations that are drawn.

    Args:
        study: The folder to make.
        transcripts: What to draw from: anything that `score` reads. `groups`, `aliases`, `leave_out`,
            `skip_bad` and `transcript_format` are as they are there.
        conversations: How many conversations, or texts, to draw. By default, all.
        rubric: The rubric whose codebook the coders get.
        indicators: Those to code. By default, all.
        segments: 3 makes each speaker's third of a session a unit.
        seal: The share of the groups that `calibrate` may never fit on.
        strata: A table with a row for each conversation. The draw is stratified by the columns `by`,
            or by all its other columns.
        enrich: Rare indicators. The fifth of the conversations that score highest on each is drawn
            `oversample` times as often as the rest, and the recorded probabilities make up for it.
    """
    path, loaded = Path(study), load_rubric(rubric)
    options = starting.SampleOptions(
        conversations,
        seed,
        seal,
        segments,
        as_names(indicators),
        strata,
        as_names(by),
        as_names(enrich),
        oversample,
        read_groups(groups),
        _known_as(aliases, leave_out),
    )
    starting.check_new_study(path, loaded, options)
    log, population = ReadingLog(), []
    for conversation in read_texts(
        transcripts,
        groups=options.groups,
        aliases=aliases,
        leave_out=[leave_out] if isinstance(leave_out, str) else leave_out,
        skip_bad=skip_bad,
        transcript_format=transcript_format,
        log=log,
    ):
        population.append(conversation)
        progress("Reading conversations", len(population), None)
    return starting.start_study(path, population, loaded, options, log)


def add_gold(
    study: Folder,
    reference: Any,
    *,
    training: float = 0.5,
    **options: Unpack[ReferenceOptions],
) -> gold.GoldAdded:
    """Add conversations from outside the sample whose codes are settled.

    The share `training` is kept for trainees, and the rest is hidden in batches. Where the file has several
    coders, the adjudicated code counts, or else the majority's. Its notes become the trainees' feedback.
    `reference` and the options are those of `read_reference`.
    """
    with store.changing(Path(study)) as opened:
        codes = read_codes(reference, opened.rubric, text="required", **options)
        known_as = _known_as(options.get("aliases"), options.get("leave_out") or ())
        return gold.add_gold(opened, codes, training=training, known_as=known_as)


def revise_codebook(study: Folder, rubric: RubricSource) -> starting.CodebookChange:
    """Take the definitions and anchors of `rubric` for all work that is assigned from now on."""
    with store.changing(Path(study)) as opened:
        return starting.revise_codebook(opened, load_rubric(rubric))


def assign_coders(
    study: Folder,
    coders: Names,
    *,
    per_unit: int = 2,
    overlap: float = 1.0,
    batches: int = 1,
    conversations: int | None = None,
    repeats: float = 0.05,
    gold: float = 0.1,
    training: bool = False,
    take_over: str | None = None,
) -> assigning.Assignment:
    """Share out the conversations that nobody has yet, among evenly rotating teams of coders.

    Args:
        per_unit: The size of a team.
        overlap: The share of conversations that go to a team. The rest go to one coder each.
        batches: How many packets to cut each coder's work into.
        conversations: Assign only this many now, as for a pilot.
        repeats: Passages shown again unannounced, as a share of each coder's.
        gold: Hidden gold passages, as a share of each packet's, while the study has any.
        training: Give each coder a packet of training gold instead.
        take_over: A coder who has left. `coders` get that coder's unfinished conversations instead.
    """
    rota = Rota(
        as_names(coders), per_unit, overlap, batches, repeats, gold, conversations, training, take_over
    )
    with store.changing(Path(study)) as opened:
        return assigning.assign(opened, rota)


@recording_inputs()
def write_packets(
    study: Folder,
    *,
    out: Folder | None = None,
    form: str = "both",
    coders: Names = (),
    batch: int | None = None,
    names: bool = False,
    force: bool = False,
    progress: Progress = no_progress,
) -> "Packets":
    """Write every unfinished packet, by default in the study's folder `packets`.

    Args:
        form: "html" for the offline page, "xlsx" for the workbook, or "both".
        coders: Only these coders' packets.
        batch: Only this batch's, finished or not.
        names: Show speakers' names, and not "Speaker A".
        force: Replace pages that differ. A workbook is never replaced, since it may hold codes.
    """
    from coders.study.packets import writing

    with store.changing(Path(study)) as opened:
        folder = opened.path / store.PACKETS if out is None else Path(out)
        return writing.write_packets(
            opened,
            folder,
            form=form,
            coders=as_names(coders),
            batch=batch,
            names=names,
            force=force,
            progress=progress,
        )


def study_status(study: Folder) -> status.Status:
    """What is done, what each coder still owes, and the command to run next."""
    return status.status_of(store.open_study(Path(study)))


def _known_as(aliases: Mapping[str, str] | None, leave_out: Collection[str]) -> dict[str, str]:
    left_out = {name: name for name in ([leave_out] if isinstance(leave_out, str) else leave_out)}
    return dict(sorted((left_out | {old: new.strip() for old, new in (aliases or {}).items()}).items()))


def as_names(given: Names) -> tuple[str, ...]:
    """One name, several, or several with commas between them."""
    parts = (part for text in ([given] if isinstance(given, str) else given) for part in text.split(","))
    return tuple(part.strip() for part in parts if part.strip())
