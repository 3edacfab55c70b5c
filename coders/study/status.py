"""What is done in a study, and the command to run next."""

from collections.abc import Iterator
from dataclasses import dataclass

from coders.reference.frozen import frozen_set
from coders.study import store
from coders.study.adjudication import queue, queue_file
from coders.study.assignment import training_items
from coders.study.command_lines import NEW_GOLD, command_line
from coders.study.freezing import contents_digest, frozen_sets, unstated_coders
from coders.study.seal import sealed_uses
from coders.study.store import Study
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


def status_of(study: Study) -> Status:
    view = _View(study)
    first, *others = view.advice()
    return Status(
        study.design.rubric,
        study.codebook.version,
        tuple(view.steps()),
        view.packets,
        first,
        tuple(others),
        tuple(view.warnings()),
    )


class _View:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.packets = tuple(
            PacketProgress(*key, len(own), sum(map(study.is_coded, own)))
            for key, own in study.packets.items()
        )
        self.open = [p for p in self.packets if p.finished < p.units and p.coder not in study.departed]
        self.latest = {attempt.coder: attempt for attempt in study.attempts}
        self.trained = {item.coder: item.batch for item in study.items if item.role == "training"}
        self.unscored = [
            c for c, n in self.trained.items() if c not in self.latest or self.latest[c].batch != n
        ]
        self.qualified = sorted(c for c, attempt in self.latest.items() if all(attempt.passed.values()))
        self.failed = sorted(self.latest.keys() - self.qualified - set(self.unscored))
        self.coders = sorted({item.coder for item in study.items if item.role != "training"} - study.departed)
        self.queue = queue(study)
        self.frozen = frozen_sets(study)
        self.is_frozen = bool(self.frozen) and self.frozen[-1].contents == contents_digest(study)

    def steps(self) -> Iterator[Step]:
        study = self.study
        population = sum(stratum.population for stratum in study.design.strata)
        sealed = len({drawn.group_id for drawn in study.sample if drawn.sealed})
        drawn = f"{len(study.sample):,} of {population:,} conversations, {len(study.sampled_units):,} units"
        yield Step("sample", "done", f"{drawn}; sealed groups: {sealed}")
        training = sum(gold.training for gold in study.gold)
        detail = f"conversations: {training} for training, {len(study.gold) - training} hidden"
        yield Step("gold", "done", detail) if study.gold else Step("gold", "optional", "none added")
        outcomes = {"qualified": self.qualified, "not passed": self.failed, "in training": self.unscored}
        detail = "; ".join(f"{outcome}: {listed(names)}" for outcome, names in outcomes.items() if names)
        state = "begun" if self.unscored or self.failed else "done" if self.qualified else "optional"
        yield Step("qualify", state, detail or "no trainees")
        given = len(study.sample) - len(study.unassigned)
        detail = f"{given:,} of {len(study.sample):,} conversations" + (
            f", to {listed(self.coders)}" if self.coders else ""
        )
        yield Step("assign", _state(given, len(study.unassigned)), detail)
        detail = f"{len(study.sample_codes):,} codes of the sample; units awaited: {len(study.awaited):,}"
        yield Step(
            "import", _state(len(study.sample_codes), len(study.awaited) + len(study.unassigned)), detail
        )
        queued, unfinished = len(self.queue.disagreements), bool(study.awaited or study.unassigned)
        detail = (
            f"{self.queue.resolved:,} resolved, {queued:,} queued, {self.queue.smaller:,} too small to queue"
        )
        yield Step("adjudicate", _state(self.queue.resolved, queued + unfinished), detail)
        if not self.frozen:
            yield Step("freeze", "to do", "no reference set yet")
            return
        last = self.frozen[-1]
        detail = (
            f"set {last.number}, digest {last.digest}, coded by "
            f"{'people' if last.coded_by == 'people' else 'a model'}"
        )
        detail += f"; uses of the sealed share: {len(sealed_uses(study.path))}" if last.sealed_units else ""
        fault = (
            "; the codes have changed since" if not self.is_frozen else "" if last.complete else "; partial"
        )
        yield Step("freeze", "begun" if fault else "done", detail + fault)

    def advice(self) -> Iterator[Next]:
        """The next step first, then others that make sense now."""
        study = self.study
        # Once the real coding has begun, a trainee who never finished holds nothing up.
        blocking = [
            p for p in self.open if p.packet.startswith("batch") or not (self.coders or study.sample_codes)
        ]
        ready = [
            coder
            for coder in self.unscored
            if all(p.coder != coder or p.packet.startswith("batch") for p in self.open)
        ]
        if ready:
            report = study.path / "reports" / f"{ready[0]}-feedback-{self.trained[ready[0]]}.html"
            yield self._next(f"Score {ready[0]}'s training packet.", "qualify", ready[0], "--out", report)
        elif blocking:
            yield from self._collecting(blocking)
        elif study.unassigned:
            yield from self._assigning()
        elif not self.is_frozen:
            yield from self._finishing()
            yield from self._watching()
        else:
            reference = ("--reference", study.path / store.FROZEN / str(self.frozen[-1].number))
            rubric = ("--rubric", study.path / store.RUBRIC)
            yield Next(
                "The reference set is ready.",
                command_line("calibrate", *reference, *rubric, "--out", "calibration"),
            )
            yield Next(
                "Report how far the coders agree.",
                command_line("reliability", *reference, *rubric, "--out", "reliability"),
            )

    def _collecting(self, packets: list[PacketProgress]) -> Iterator[Next]:
        written = {file.stem for file in (self.study.path / store.PACKETS).glob("*/*")}
        if any(not p.finished and f"{p.coder}-{p.packet}" not in written for p in packets):
            yield self._next("Write the packets, and send each coder theirs.", "packets")
        waiting = listed(sorted({packet.coder for packet in packets}))
        yield self._next(f"Import the codes of {waiting} as they come back.", "import", "RETURNED_FILE")
        yield from self._watching()

    def _watching(self) -> Iterator[Next]:
        if len({code.batch for code in self.study.sample_codes}) > 1:
            yield self._next("Check the coders for drift.", "drift")

    def _assigning(self) -> Iterator[Next]:
        study = self.study
        if not study.items and any(gold.training for gold in study.gold):
            yield self._next(
                "Give each new coder a training packet.", "assign", "CODER", "CODER", "--training"
            )
        coders = self.coders or self.qualified
        why = "Share out the sample. To watch for drift, add --batches 3, say."
        yield self._next(why, "assign", *coders, *["CODER"] * (2 - len(coders)))
        if self.failed and all(training_items(study, coder, None) for coder in self.failed):
            yield self._next("Give another try, on new gold.", "assign", *self.failed, "--training")
        elif self.failed:
            why = f"Add new training gold, so that {listed(self.failed)} can try again."
            yield self._next(why, "gold", *NEW_GOLD, "--training", 1)
        if not study.gold and not study.items:
            why = "Before that, add gold, to train coders and to watch for drift."
            yield self._next(why, "gold", *NEW_GOLD)

    def _finishing(self) -> Iterator[Next]:
        if self.queue.disagreements:
            if file := min(self.study.path.glob(queue_file(self.study, "*")), default=None):
                yield self._next("Fill in the queue, then record it.", "resolve", file, "--by", "NAME")
            else:
                yield self._next(
                    f"Queue the disagreements ({len(self.queue.disagreements):,}).", "adjudicate"
                )
        if unstated_coders(self.study):
            why = "Freeze the reference set. If a model gave the codes, write model in place of people."
            yield self._next(why, "freeze", "--coded-by", "people")
        else:
            yield self._next("Freeze the reference set.", "freeze")

    def _next(self, why: str, command: str, *words: object) -> Next:
        return Next(why, self.study.command(command, *words))

    def warnings(self) -> Iterator[str]:
        for summary in self.frozen:
            try:
                frozen_set(self.study.path / store.FROZEN / str(summary.number))
            except InputError as error:
                yield from error.problems


def _state(begun: int, left: int) -> str:
    return "done" if not left else "begun" if begun else "to do"
