"""What is done in a study, and the command to run next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from coders.reference.frozen import frozen_set
from coders.study.adjudication import Queue, queue_file, queue_of
from coders.study.arguments import Folder
from coders.study.batches import training_items
from coders.study.freezing import Summary, contents_digest, frozen_sets, stated_kinds
from coders.study.model import Item
from coders.study.seal import sealed_uses
from coders.study.store import FROZEN, NEW_GOLD, PACKETS, RUBRIC, Study, command_line, open_study
from instrument.files.errors import InputError
from instrument.prose import listed
from instrument.results import Frame, Result, frame


@dataclass(frozen=True)
class Step:
    """`state` is done, begun, to do, or optional."""

    name: str
    state: str
    detail: str


@dataclass(frozen=True)
class PacketProgress:
    coder: str
    packet: str
    units: int
    finished: int


@dataclass(frozen=True)
class Next:
    """Words in capitals in `command` are for the user to fill in."""

    why: str
    command: str


@dataclass(frozen=True)
class Status(Result):
    rubric: str
    codebook: str
    steps: tuple[Step, ...]
    packets: tuple[PacketProgress, ...]
    next: Next
    alternatives: tuple[Next, ...]
    warnings: tuple[str, ...]

    def to_frame(self) -> Frame:
        return frame(self.steps)


def study_status(study: Folder) -> Status:
    """What is done, what each coder still owes, and the command to run next."""
    opened = open_study(study)
    queue, sets = queue_of(opened), frozen_sets(opened)
    current = sets[-1] if sets and sets[-1].contents == contents_digest(opened) else None
    packets = tuple(
        PacketProgress(*key, len(own), len(set(own) - opened.uncoded)) for key, own in opened.packets.items()
    )
    steps = (*_steps(opened, queue), _freezing(opened, sets, is_current=bool(current)))
    first, *others = _advice(opened, queue, current)
    versions = opened.design.rubric, opened.codebook.version
    return Status(*versions, steps, packets, first, tuple(others), tuple(_edited_sets(opened, sets)))


def _coders(study: Study) -> list[str]:
    """Those at work on the sample."""
    return sorted({item.coder for item in study.items if item.role != "training"} - study.departed)


def _unscored(study: Study) -> dict[str, int]:
    """Each trainee whose latest training packet has not been scored, with its number."""
    scored = {(attempt.coder, attempt.batch) for attempt in study.attempts}
    latest = {item.coder: item.batch for item in study.items if item.role == "training"}
    return {coder: number for coder, number in latest.items() if (coder, number) not in scored}


def _failed(study: Study) -> list[str]:
    return sorted({attempt.coder for attempt in study.attempts} - {*study.qualified, *_unscored(study)})


def _steps(study: Study, queue: Queue) -> Iterator[Step]:
    population = sum(stratum.population for stratum in study.strata)
    sealed = len({drawn.group_id for drawn in study.sample if drawn.sealed})
    drawn = (
        f"{len(study.sample):,} of {population:,} {study.noun}s"
        + f", {len(study.sampled_units):,} units" * (not study.of_turns)
    )
    yield Step("sample", "done", f"{drawn}; sealed groups: {sealed}" + "; topped up" * len(study.top_ups))
    training = sum(gold.training for gold in study.gold)
    detail = f"conversations: {training} for training, {len(study.gold) - training} hidden"
    yield Step("gold", "done", detail) if study.gold else Step("gold", "optional", "none added")
    failed, unscored = _failed(study), list(_unscored(study))
    outcomes = {"qualified": study.qualified, "not passed": failed, "in training": unscored}
    detail = "; ".join(f"{outcome}: {listed(names)}" for outcome, names in outcomes.items() if names)
    state = "begun" if unscored or failed else "done" if study.qualified else "optional"
    yield Step("qualify", state, detail or "no trainees")
    given, coders = len(study.sample) - len(study.unassigned), listed(_coders(study))
    detail = f"{given:,} of {len(study.sample):,} {study.noun}s" + (coders and f", to {coders}")
    yield Step("assign", _state(given, len(study.unassigned)), detail)
    left = len(study.awaited) + len(study.unassigned)
    detail = f"{len(study.sample_codes):,} codes of the sample; units awaited: {len(study.awaited):,}"
    yield Step("import", _state(len(study.sample_codes), left), detail)
    queued = len(queue.disagreements)
    detail = f"{queue.resolved:,} resolved, {queued:,} queued, {queue.smaller:,} too small to queue"
    yield Step("adjudicate", _state(queue.resolved, queued + left), detail)


def _state(begun: int, left: int) -> str:
    return "done" if not left else "begun" if begun else "to do"


def _freezing(study: Study, sets: Sequence[Summary], *, is_current: bool) -> Step:
    if not sets:
        return Step("freeze", "to do", "no reference set yet")
    last = sets[-1]
    who = "people" if last.coded_by == "people" else "a model"
    uses = f"; uses of the sealed share: {len(sealed_uses(study.path))}" if last.sealed_units else ""
    fault = "; the codes have changed since" if not is_current else "" if last.complete else "; partial"
    detail = f"set {last.number}, digest {last.digest}, coded by {who}{uses}{fault}"
    return Step("freeze", "begun" if fault else "done", detail)


def _advice(study: Study, queue: Queue, frozen: Summary | None) -> Iterator[Next]:
    """The next step first, then others that make sense now."""
    owed = [item for item in study.uncoded if item.coder not in study.departed]
    training = {item.coder for item in owed if item.role == "training"}
    # Once the real coding has begun, a trainee who never finished holds nothing up.
    unfinished = study.awaited if _coders(study) or len(study.sample_codes) else owed
    if ready := next((coder for coder in _unscored(study) if coder not in training), None):
        report = study.path / "reports" / f"{ready}-feedback-{_unscored(study)[ready]}.html"
        yield Next(f"Score {ready}'s training packet.", study.command("qualify", ready, "--out", report))
    elif not unfinished and study.unassigned:
        yield from _assigning(study)
    elif unfinished or not frozen:
        yield from _collecting(study, unfinished) if unfinished else _finishing(study, queue)
        if study.sample_codes["batch"].nunique() > 1:
            yield Next("Check the coders for drift.", study.command("drift"))
    else:
        inputs = ("--reference", study.path / FROZEN / str(frozen.number), "--rubric", study.path / RUBRIC)
        yield Next("The reference set is ready.", command_line("calibrate", *inputs, "--out", "calibration"))
        agreement = command_line("reliability", *inputs, "--out", "reliability")
        yield Next("Report how far the coders agree.", agreement)


def _assigning(study: Study) -> Iterator[Next]:
    if not study.items and any(gold.training for gold in study.gold):
        why = "Give each new coder a training packet."
        yield Next(why, study.command("assign", "CODER", "CODER", "--training"))
    coders, failed = _coders(study) or study.qualified, _failed(study)
    why = "Share out the sample. To watch for drift, add --batches 3, say."
    yield Next(why, study.command("assign", *coders, *["CODER"] * (2 - len(coders))))
    if failed and all(training_items(study, coder, None) for coder in failed):
        yield Next("Give another try, on new gold.", study.command("assign", *failed, "--training"))
    elif failed:
        why = f"Add new training gold, so that {listed(failed)} can try again."
        yield Next(why, study.command(*NEW_GOLD, "--training", 1))
    if not study.gold and not study.items:
        yield Next("Before that, add gold, to train coders and to watch for drift.", study.command(*NEW_GOLD))


def _collecting(study: Study, unfinished: Sequence[Item]) -> Iterator[Next]:
    written = {file.stem for file in (study.path / PACKETS).glob("*/*")}
    unwritten = {item.packet for item in unfinished if "-".join(item.packet) not in written}
    if any(study.uncoded.issuperset(study.packets[packet]) for packet in unwritten):
        yield Next("Write the packets, and send each coder theirs.", study.command("packets"))
    waiting = listed(sorted({item.coder for item in unfinished}))
    yield Next(f"Import the codes of {waiting} as they come back.", study.command("import", "RETURNED_FILE"))


def _finishing(study: Study, queue: Queue) -> Iterator[Next]:
    if queue.disagreements and (file := min(study.path.glob(queue_file(study, "*")), default=None)):
        yield Next("Fill in the queue, then record it.", study.command("resolve", file, "--by", "NAME"))
    elif queue.disagreements:
        yield Next(f"Queue the disagreements ({len(queue.disagreements):,}).", study.command("adjudicate"))
    if "unstated" in stated_kinds(study).values():
        why = "Freeze the reference set. If a model gave the codes, write model in place of people."
        yield Next(why, study.command("freeze", "--coded-by", "people"))
    else:
        yield Next("Freeze the reference set.", study.command("freeze"))


def _edited_sets(study: Study, sets: Sequence[Summary]) -> Iterator[str]:
    for summary in sets:
        try:
            frozen_set(study.path / FROZEN / str(summary.number))
        except InputError as error:
            yield from error.problems
