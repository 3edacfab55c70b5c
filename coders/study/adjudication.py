"""The queue of disagreements, and its resolutions. They stand beside the coders' codes, and replace none."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from pathlib import Path
from typing import Any

from coders.reference.cells import CellRules, NoCode, Reading, codebook_labels
from coders.reference.names import squashed
from coders.reference.scale import Scale
from coders.study.arguments import Folder, each, out_of_range, refuse
from coders.study.draws import opaque_id, shuffled
from coders.study.model import Case, Resolution, Slot, Value, code_text, grouped
from coders.study.packets.content import Page
from coders.study.packets.masking import Masks
from coders.study.store import CASE, PACKETS, PLACEHOLDERS, Study, changing, open_study
from instrument.files.errors import InputError
from instrument.files.inputs import recording_inputs
from instrument.files.numbers import parse_number
from instrument.files.output import write_file
from instrument.files.tables import Row, TableSource, read_table
from instrument.joining import UnitName
from instrument.names import tidy
from instrument.results import UNEXPORTED, Frame, Result, frame

COLUMNS = {
    "unit_id": ["unit"],
    "conversation": ["conversation_id"],
    "speaker": [],
    "segment": [],
    "turn": [],
    "indicator": [],
    "codes_given": [],
    "resolution": ["resolved", "adjudicated", "consensus", "final"],
    "reason": ["reasons", "why", "rationale"],
}
_PASSED_OVER = "The file was passed over: its resolutions were changed since. --force goes back."


@dataclass(frozen=True)
class Disagreement:
    """`gap` is the distance between the codes in levels, or None if one coder alone could not rate."""

    unit_id: str
    indicator: str
    codes: dict[str, Value | None]
    gap: int | None
    notes: dict[str, str]


@dataclass(frozen=True)
class Queue(Result):
    """`smaller` counts unresolved disagreements under the `gap`. `file` is the workbook."""

    gap: int
    disagreements: tuple[Disagreement, ...]
    smaller: int
    resolved: int
    warnings: tuple[str, ...]
    file: Path | None = field(default=None, metadata=UNEXPORTED)

    def to_frame(self) -> Frame:
        rows = [(d.unit_id, d.indicator, _codes_text(d.codes), d.gap, None, None) for d in self.disagreements]
        return frame(rows, columns=["unit_id", "indicator", "codes_given", "gap", "resolution", "reason"])


@dataclass(frozen=True)
class Resolved(Result):
    """`recorded` holds the new and the changed resolutions. `queued` counts the disagreements that remain."""

    recorded: tuple[Resolution, ...]
    changed: int
    unchanged: int
    blank: int
    queued: int
    warnings: tuple[str, ...]

    def to_frame(self) -> Frame:
        return frame(self.recorded)


@recording_inputs()
def queue_disagreements(
    study: Folder,
    *,
    gap: int | None = None,
    out: Folder | None = None,
    names: bool = False,
    force: bool = False,
) -> Queue:
    """Write the unresolved disagreements to a workbook, for the adjudicator to fill in.

    Args:
        gap: Queue codes at least this many levels apart: by default 2, or 1 on a scale of under four
            levels. Yes against no, two categories, and a code against "cannot rate" are always queued.
        out: The .xlsx file. By default, a new one in the study's folder `packets`.
        names: Show speakers' names, and not "Speaker A".
    """
    opened = open_study(study)
    refuse(out_of_range(1, gap=gap))
    if out is not None and Path(out).suffix.lower() != ".xlsx":
        raise InputError(f"{out}: the queue is a workbook. End its name in .xlsx.")
    queue = queue_of(opened, gap)
    if not queue.disagreements:
        return queue
    path = opened.path / queue_file(opened, queue.gap) if out is None else Path(out)
    content = _workbook(opened, queue, None if names else Masks(opened))
    if not path.is_file() or path.read_bytes() != content:
        write_file(path, content, force=force)
    return replace(queue, file=path)


def resolve_disagreements(study: Folder, queue: Any, *, by: str, force: bool = False) -> Resolved:
    """Record each resolution and its reason. The coders' own codes stay as they are.

    Args:
        queue: The filled-in workbook, or any table of `unit_id`, `indicator`, `resolution` and `reason`.
        by: Who adjudicated.
        force: Go back to the resolutions of a file that has been changed since.
    """
    if not by.strip():
        raise InputError("--by is empty. Name who adjudicated.")
    if by in PLACEHOLDERS:
        raise InputError(f"--by {by} only stands for a name. Write the adjudicator's own in its place.")
    with changing(study) as before:
        reader = _Reader(before, tidy(by))
        each(reader.take, read_table(queue, columns=COLUMNS, required=["indicator", "resolution", "reason"]))
        news = [new for case, new in sorted(reader.resolutions.items()) if new != before.resolved.get(case)]
        unchanged = len(reader.resolutions) - len(news)
        if news and not force and all(new in before.resolutions for new in news):
            reader.warnings.append(_PASSED_OVER)
            news, unchanged = [], 0
        after = before.add("resolutions", news)
    changed, queued = sum(new.case in before.resolved for new in news), len(queue_of(after).disagreements)
    return Resolved(tuple(news), changed, unchanged, reader.blank, queued, tuple(reader.warnings))


def queue_of(study: Study, gap: int | None = None) -> Queue:
    """By default, codes two or more levels apart; on a scale of under four levels, any that differ."""
    gap = gap or (2 if len(study.codebook.levels) > 3 else 1)
    unresolved = []
    for case, given in _first_codes(study).items():
        # A resolution lapses when a further coder's code arrives, since the adjudicator has not seen it.
        is_resolved = case in study.resolved and study.resolved[case].originals == given
        if len(set(given.values())) > 1 and not is_resolved:
            pairs = combinations((code for code in given.values() if code is not None), 2)
            apart = max((study.codebook.distance(case[1], *pair) for pair in pairs), default=0)
            notes = {c: note for c in given if (note := study.standing[Slot(c, case[0], 1, case[1])].note)}
            unresolved.append(Disagreement(*case, given, apart or None, notes))
    always = study.codebook.scales
    queued = tuple(
        one
        for one in unresolved
        if one.indicator in always or None in one.codes.values() or (one.gap or 0) >= gap
    )
    pending = {item.unit_id for item in study.awaited} & {case.unit_id for case in queued}
    early = f"{len(pending)} queued units still await a code or repeat. Do not discuss them with coders yet."
    return Queue(gap, queued, len(unresolved) - len(queued), len(study.resolved), (early,) if pending else ())


def queue_file(study: Study, gap: int | str) -> str:
    """Within the study. Each state of the codes has its own name, so a queue in use is never written over."""
    return f"{PACKETS}/queue-{study.imports}-{len(study.resolutions)}-gap{gap}.xlsx"


def is_queue(source: TableSource) -> bool:
    try:
        read_table(source, columns=COLUMNS, required=["codes_given", "resolution"])
    except InputError:
        return False
    return True


def _first_codes(study: Study) -> dict[Case, dict[str, Value | None]]:
    """Each coder's independent code of each sampled unit, in the order of the units and the codebook."""
    given: dict[Case, dict[str, Value | None]] = defaultdict(dict)
    for unit_id, indicator, coder, code in study.first_codes[[*CASE, "coder", "code"]].to_numpy():
        given[unit_id, indicator][coder] = code
    return {c: given[c] for c in product(study.sampled_units, study.codebook.indicators) if c in given}


def _case_id(study: Study, unit_id: str) -> str:
    """The adjudicator is kept as blind as the coders."""
    return opaque_id(study.salt, "case", unit_id)


def _codes_text(codes: Mapping[str, Value | None]) -> str:
    return "; ".join(f"{coder}: {code_text(code)}" for coder, code in codes.items())


def _workbook(study: Study, queue: Queue, masks: Masks | None) -> bytes:
    from coders.study.packets.workbooks import queue_workbook

    by_passage = grouped(queue.disagreements, lambda case: study.passage_of[case.unit_id].key)
    pages, rows = [], []
    # In random order, which hides the sequence of sessions and of their thirds.
    for key in shuffled(by_passage, study.salt, "queue"):
        cases = by_passage[key]
        pages.append(Page.of(study, [(_case_id(study, c.unit_id), c.unit_id) for c in cases], masks))
        rows += [(case.indicator, _codes_text(case.codes), case.notes) for case in cases]
    return queue_workbook(study.codebook, pages, rows)


class _Reader:
    """Gathers the resolutions of a filled-in queue."""

    def __init__(self, study: Study, by: str) -> None:
        self.study, self.by, self.given = study, by, _first_codes(study)
        self.units = {_case_id(study, unit_id): unit_id for unit_id in study.sampled_units}
        self.indicators = {squashed(name): name for name in study.codebook.indicators}
        levels = study.codebook.levels
        self.rules = CellRules(codebook_labels(levels, (), Scale.of(None, levels=len(levels))))
        self.resolutions: dict[Case, Resolution] = {}
        self.warnings: list[str] = []
        self.blank = 0

    def take(self, row: Row) -> None:
        reading = row.problem("resolution") or self.rules.read(row["resolution"])
        if reading is NoCode.MISSING:
            self.blank += 1
            return
        turn = int(row["turn"]) if row["turn"].isdecimal() else None
        name = UnitName(row["unit_id"], row["conversation"], row["speaker"], row["segment"], turn)
        unit = self.study.named_units.join({name: row.place()}).get(name)
        unit_id = unit.unit_id if unit else self.units.get(name.name.lower(), "")
        case = unit_id, self.indicators.get(squashed(row["indicator"]), "")
        code = self._code(case[1], row["resolution"], reading) if case[1] else None
        refuse(self._problems(row, code is not None or reading is NoCode.CANNOT_RATE, str(name), case))
        if row["codes_given"] and squashed(row["codes_given"]) != squashed(_codes_text(self.given[case])):
            self.warnings.append(
                f"{row.place()} was passed over: the coders' codes have changed since the queue was written. "
                "It will be in the next queue if they still disagree."
            )
            return
        new = Resolution(*case, code, row["reason"], self.by, self.given[case], self.study.imports)
        if self.resolutions.setdefault(case, new) != new:
            raise InputError(f"{row.place()}: an earlier row resolves the same code otherwise. Keep one.")

    def _code(self, indicator: str, written: str, reading: Reading) -> Value | None:
        codebook = self.study.codebook
        if (code := codebook.value_of(indicator, written)) is None and isinstance(reading, float):
            is_named = codebook.kinds[indicator] != "levels" and parse_number(written) is None
            return None if is_named else codebook.value_of(indicator, f"{reading:g}")
        return code

    def _problems(self, row: Row, is_code: bool, name: str, case: Case) -> Iterator[str]:
        if row.problem("resolution") or (case[1] and not is_code):
            fault = row.problem("resolution") or f"{row['resolution']!r} is not a code"
            allowed = self.study.codebook.allowed(case[1]) if case[1] else "a code"
            yield f"{row.place('resolution')}: {fault.rstrip('.')}. Give {allowed}, or: cannot rate"
        if not row["reason"]:
            yield f"{row.place('reason')}: the resolution has no reason. A few words will do."
        place = row.place()
        if case[0] not in self.study.sampled_units:
            yield f"{place}: {name!r} is no unit of this study's sample. Check that it is the right queue."
        elif not case[1]:
            known = ", ".join(self.indicators.values())
            yield f"{row.place('indicator')}: {row['indicator']!r} is not one of {known}."
        elif case not in self.given:
            yield f"{place}: nobody has coded {case[1]} for {name!r} yet. Import the coders' codes first."
