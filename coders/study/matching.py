"""Matching what a coded file says to the study's own items, units and coders."""

import difflib
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple

from coders.reference.model import ReferenceSet
from coders.reference.names import loose, skeleton, squashed, take_name, words
from coders.study.assigning import known_name
from coders.study.draws import looks_opaque
from coders.study.model import Code, CodedBy, Item, Slot
from coders.study.store import Study
from instrument.conversation import Unit
from instrument.files.errors import InputError
from instrument.prose import listed

#: In a mapping of coders' names, this stands for the only coder of a file.
SOLE_CODER = ""


@dataclass
class Matched:
    """One file's codes, with the cell that each came from."""

    codes: dict[Slot, Code] = field(default_factory=dict)
    places: dict[Slot, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    #: For a packet, how many of its codes are on record but not in this file.
    omitted: int = 0

    @property
    def file(self) -> str:
        return next(iter(self.codes.values())).file

    def add(self, code: Code, place: str) -> None:
        if self.codes.setdefault(code.slot, code).code != code.code:
            raise InputError(f"{self.places[code.slot]} and {place} give two codes for one thing. Keep one.")
        self.places[code.slot] = place


class _Row(NamedTuple):
    unit: Unit
    coder: str
    indicator: str
    occasion: int
    code: int | None
    note: str
    batch: str
    place: str


class _Coder(NamedTuple):
    """An unknown name is often a slip, and one person counted twice inflates agreement."""

    name: str
    vouched: bool


def whole_level_problems(reference: ReferenceSet) -> list[str]:
    return [
        f"{place}: {code:g} falls between two levels. A study keeps whole levels only: correct it, or give "
        "this file straight to --reference."
        for ratings in (reference.ratings, reference.repeats, reference.adjudicated)
        for place, code, level in zip(ratings.place, ratings.code, ratings.level, strict=True)
        if abs(level - round(level)) > 1e-9
    ]


class Matcher:
    """`renames` maps coders' names in the files to the study's."""

    def __init__(self, study: Study, renames: Mapping[str, str]) -> None:
        self.study = study
        self.renames = {loose(theirs): ours for theirs, ours in renames.items()}
        self.by_id = {item.id: item for item in study.items}
        self.by_slot = {item.slot("")[:3]: item for item in study.items}
        self.packets: dict[tuple[str, str], list[Item]] = defaultdict(list)
        for item in study.items:
            self.packets[item.coder, item.round].append(item)
        self.by_key = {_key(unit): unit_id for unit_id, unit in study.units.items()}
        self.sources = {loose(name): name for name in study.passages}
        self.lookalikes = {skeleton(name): name for name in study.drawn}
        self.coders = sorted({item.coder for item in study.items} | {slot.coder for slot in study.codes})

    def match(self, reference: ReferenceSet, file: str) -> Matched:
        matched = Matched(notes=list(reference.notes), warnings=list(reference.warnings))
        problems = whole_level_problems(reference)
        coders = self._coders(reference, file, matched.notes)
        left_out: dict[str, list[str]] = defaultdict(list)
        for row in _rows(reference):
            try:
                slot = self._slot(row, coders[row.coder], file, reference.coded_by)
                if isinstance(slot, str):
                    left_out[slot].append(row.unit.unit_id)
                else:
                    matched.add(self._code(slot, row, file, reference.coded_by), row.place)
            except InputError as error:
                problems += error.problems
        matched.warnings += _left_out_warnings(
            file, left_out, has_adjudicated=len(reference.adjudicated) + len(reference.unratable) > 0
        )
        if not matched.codes and not problems:
            problems = [f"{file} holds no code for this study's units. Check that it is the right file."]
            problems += matched.warnings
        if problems:
            raise InputError(dict.fromkeys(problems))
        if self.study.items and (extra := sum(slot[:3] not in self.by_slot for slot in matched.codes)):
            matched.notes.append(f"{file}: {extra:,} codes were not assigned to their coders, and count too.")
        self._describe_packet(reference, file, matched)
        return matched

    def _describe_packet(self, reference: ReferenceSet, file: str, matched: Matched) -> None:
        """A packet's layout is the study's own, so all there is to say is whose it is, and how full."""
        items = (self.by_id.get(unit.unit_id.lower()) for unit in reference.units)
        packet, *others = {(item.coder, item.round) if item else None for item in items}
        if packet is None or others:
            return
        asked = [item.slot(name) for item in self.packets[packet] for name in self.study.codebook.indicators]
        given = f"{len(matched.codes):,} of {len(asked):,} codes"
        matched.notes = [f"{file}: {packet[0]}'s packet {packet[1]}, with {given}."]
        matched.omitted = sum(slot in self.study.codes and slot not in matched.codes for slot in asked)

    def _code(self, slot: Slot, row: _Row, file: str, coded_by: CodedBy) -> Code:
        item = self.by_slot.get(slot[:3])
        batch = item.batch if item else int(row.batch) if row.batch.isdecimal() else None
        return Code(*slot, row.code, row.note, batch, coded_by, self.study.imports + 1, file)

    def _slot(self, row: _Row, coder: _Coder, file: str, coded_by: CodedBy) -> Slot | str:
        """What a code answers, or why it has no place in the study."""
        if row.indicator not in self.study.codebook.indicators:
            return f"the study does not code {row.indicator}"
        if item := self.by_id.get(row.unit.unit_id.lower()):
            if coder.name != item.coder and coder.name in self.coders:
                raise InputError(
                    f"{file} is marked as {coder.name}'s, but it is {item.coder}'s packet. Each coder fills "
                    "in their own. To pass work on, use study assign --take-over."
                )
            return item.slot(row.indicator)
        if (unit_id := self._unit_id(row.unit, row.place, file)) is None:
            # Never joined unasked: `talk1` may be another conversation than `talk01`, and not drawn.
            if meant := self.lookalikes.get(skeleton(row.unit.conversation or row.unit.unit_id)):
                return f"the sample has only {meant!r} (if that is meant, spell it so)"
            return "their units are not in the sample"
        if self.study.items and not coder.vouched and coded_by != "model":
            raise InputError(
                f"{file}: the study has no coder {coder.name!r}; it has {listed(self.coders, 12)}. "
                "Say who it "
                f'is with --coder "{coder.name}=NAME", which may name someone new.'
            )
        if row.occasion > 2:
            return "a study keeps only one repeat"
        slot = Slot(coder.name, unit_id, row.occasion, row.indicator)
        if unit_id not in self.study.sampled_units and slot[:3] not in self.by_slot:
            return "their units are gold that was not assigned to that coder"
        return slot

    def _unit_id(self, unit: Unit, place: str, file: str) -> str | None:
        """None for a unit of a conversation that the study does not hold."""
        if unit.unit_id in self.study.units:
            return unit.unit_id
        name, speaker, segment = _key(unit)
        name = name if name in self.sources else loose(PurePath(name).stem) if unit.conversation else name
        if found := self.by_key.get((name, speaker, segment)):
            return found
        if name in self.sources:
            own = [unit.unit_id for part in self.study.passages[self.sources[name]] for unit in part.units]
            raise InputError(
                f"{place}: the study has no unit {unit.unit_id!r}. That conversation has {listed(own, 12)}. "
                "Correct the name, or delete the row."
            )
        if looks_opaque(name):
            near = difflib.get_close_matches(name, self.by_id, n=1, cutoff=0.85)
            if near:
                raise InputError(f"{place}: the id {name!r} was altered. Change it back to {near[0]!r}.")
            raise InputError(f"{file} is a packet of another study than {self.study.path}. Import it there.")
        return None

    def _coders(self, reference: ReferenceSet, file: str, notes: list[str]) -> dict[str, _Coder]:
        written = sorted({row.coder for row in _rows(reference)})
        if SOLE_CODER in self.renames and len(written) > 1:
            raise InputError(
                f"{file} has several coders: {listed(written)}. Rename one with --coder THEIRS=OURS."
            )
        coders = {name: self._coder(name, file) for name in written}
        notes += [
            f'{file}: "{name}" was read as the coder {c.name}.'
            for name, c in coders.items()
            if c.name != name
        ]
        return coders

    def _coder(self, written: str, file: str) -> _Coder:
        if given := self.renames.get(loose(written), self.renames.get(SOLE_CODER)):
            return _Coder(known_name(self.study, given), vouched=True)
        name = known_name(self.study, written)
        if name not in self.coders and words(name) <= words(file):
            # A file's name is all that says whose it is, as in `coding_ana_final2.xlsx`.
            name = take_name(file, {squashed(coder): coder for coder in self.coders})[0] or name
        return _Coder(name, vouched=name in self.coders)


def _left_out_warnings(
    file: str, left_out: Mapping[str, list[str]], *, has_adjudicated: bool
) -> Iterator[str]:
    for reason, units in left_out.items():
        codes = "1 code was" if len(units) == 1 else f"{len(units):,} codes were"
        yield f"{file}: {codes} left out, since {reason}: {listed(sorted(set(units)))}."
    if has_adjudicated:
        yield f"{file}: its adjudicated codes were left out. Record them with study resolve."


def _rows(reference: ReferenceSet) -> Iterator[_Row]:
    for ratings in (reference.ratings, reference.repeats, reference.unrated):
        for at, level in enumerate(ratings.level.tolist()):
            yield _Row(
                reference.units[ratings.unit[at]],
                reference.coders[ratings.coder[at]],
                reference.indicators[ratings.indicator[at]],
                int(ratings.occasion[at]),
                None if math.isnan(level) else round(level),
                ratings.note[at],
                ratings.batch[at],
                str(ratings.place[at]),
            )


def _key(unit: Unit) -> tuple[str, str, str]:
    if unit.conversation is None:
        return loose(unit.unit_id), "", ""
    return loose(unit.conversation), loose(unit.speaker or ""), loose(unit.segment or "")
