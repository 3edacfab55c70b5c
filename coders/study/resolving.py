"""Recording the adjudicator's filled-in queue."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from coders.reference.cells import CellRules, NoCode, codebook_labels
from coders.reference.names import squashed
from coders.reference.scale import Scale
from coders.study import store
from coders.study.adjudication import case_id, codes_text, first_codes, queue
from coders.study.command_lines import PLACEHOLDERS
from coders.study.model import Resolution
from coders.study.records import append_records
from coders.study.store import Study
from instrument.files.errors import InputError
from instrument.files.tables import Row, TableSource, read_table
from instrument.names import tidy
from instrument.results import Frame, Result, frame
from instrument.units import unit_id_of

COLUMNS = {
    "unit_id": ["unit"],
    "conversation": ["conversation_id"],
    "speaker": [],
    "segment": [],
    "indicator": [],
    "codes_given": [],
    "resolution": ["resolved", "adjudicated", "consensus", "final"],
    "reason": ["reasons", "why", "rationale"],
}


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


def resolve(study: Study, source: TableSource, *, by: str, force: bool) -> Resolved:
    if not by.strip():
        raise InputError("--by is empty. Name who adjudicated.")
    if by in PLACEHOLDERS:
        raise InputError(f"--by {by} only stands for a name. Write the adjudicator's own in its place.")
    reader = _Reader(study, tidy(by))
    resolutions = reader.read(source)
    news = [
        new
        for key, new in resolutions.items()
        if key not in study.resolved or _said(study.resolved[key]) != _said(new)
    ]
    if news and not force and set(map(_said, news)) <= set(map(_said, study.resolutions)):
        reader.warnings.append(
            "The file was passed over: its resolutions were changed since. --force goes back."
        )
        resolutions, news = {}, []
    append_records(study.path / store.RESOLUTIONS, study.resolutions, news)
    return Resolved(
        recorded=tuple(news),
        changed=sum((new.unit_id, new.indicator) in study.resolved for new in news),
        unchanged=len(resolutions) - len(news),
        blank=reader.blank,
        queued=len(queue(replace(study, resolutions=(*study.resolutions, *news))).disagreements),
        warnings=tuple(reader.warnings),
    )


def is_queue(source: TableSource) -> bool:
    try:
        read_table(source, columns=COLUMNS, required=["codes_given", "resolution"])
    except InputError:
        return False
    return True


def _said(resolution: Resolution) -> tuple[object, ...]:
    return (
        resolution.unit_id,
        resolution.indicator,
        resolution.code,
        resolution.reason,
        frozenset(resolution.originals.items()),
    )


class _Reader:
    def __init__(self, study: Study, by: str) -> None:
        self.study, self.by = study, by
        self.given = {key: {c.coder: c.code for c in codes} for key, codes in first_codes(study).items()}
        self.units = {name: unit for unit in study.sampled_units for name in (unit, case_id(study, unit))}
        self.indicators = {squashed(name): name for name in study.codebook.indicators}
        levels = study.codebook.levels
        self.rules = CellRules(codebook_labels(levels, (), Scale.of(None, levels=len(levels))))
        self.warnings: list[str] = []
        self.blank = 0

    def read(self, source: TableSource) -> dict[tuple[str, str], Resolution]:
        resolutions: dict[tuple[str, str], Resolution] = {}
        problems: list[str] = []
        for row in read_table(source, columns=COLUMNS, required=["indicator", "resolution", "reason"]):
            try:
                new = self._resolution(row)
            except InputError as error:
                problems += error.problems
                continue
            if new and resolutions.setdefault((new.unit_id, new.indicator), new) != new:
                problems.append(f"{row.place()}: an earlier row resolves the same code otherwise. Keep one.")
        if problems:
            raise InputError(problems)
        return dict(sorted(resolutions.items()))

    def _resolution(self, row: Row) -> Resolution | None:
        reading = row.problem("resolution") or self.rules.read(row["resolution"])
        if reading is NoCode.MISSING:
            self.blank += 1
            return None
        name = row["unit_id"] or unit_id_of(row["conversation"], row["speaker"], row["segment"])
        key = (
            self.units.get(name, self.units.get(name.lower(), "")),
            self.indicators.get(squashed(row["indicator"]), ""),
        )
        if problems := list(self._problems(row, reading, name, key)):
            raise InputError(problems)
        if row["codes_given"] and squashed(row["codes_given"]) != squashed(codes_text(self.given[key])):
            self.warnings.append(
                f"{row.place()} was passed over: the coders' codes have changed since the queue was written. "
                "It will be in the next queue if they still disagree."
            )
            return None
        code = int(reading) if isinstance(reading, float) else None
        return Resolution(*key, code, row["reason"], self.by, self.given[key], self.study.imports)

    def _problems(self, row: Row, reading: object, name: str, key: tuple[str, str]) -> Iterator[str]:
        top = len(self.study.codebook.levels) - 1
        if isinstance(reading, str) or (isinstance(reading, float) and reading not in range(top + 1)):
            fault = row.problem("resolution") or f"{row['resolution']!r} is not a level"
            yield f"{row.place('resolution')}: {fault.rstrip('.')}. Give one of 0 to {top}, or: cannot rate"
        if not row["reason"]:
            yield f"{row.place('reason')}: the resolution has no reason. A few words will do."
        if not key[0]:
            yield (
                f"{row.place()}: {name!r} is no unit of this study's sample. Check that the queue is "
                "this study's."
            )
        elif not key[1]:
            yield (
                f"{row.place('indicator')}: {row['indicator']!r} is not one of "
                f"{', '.join(self.indicators.values())}."
            )
        elif key not in self.given:
            yield (
                f"{row.place()}: nobody has coded {key[1]} for {name!r} yet. Import the coders' codes first."
            )
