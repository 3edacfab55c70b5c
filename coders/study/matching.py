"""Matching what a coded file says to the study's own items, units and coders."""

import difflib
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from coders.reference.model import ReferenceSet
from coders.reference.names import squashed, take_name, words
from coders.study.draws import looks_opaque
from coders.study.model import CANNOT_RATE, Answer, CodedBy, Item, Slot
from coders.study.returned import Download
from coders.study.store import Study
from instrument.files.errors import InputError
from instrument.joining import UnitName, Units
from instrument.names import loose, name_lookup, skeleton
from instrument.prose import counted, listed
from instrument.units import Unit

#: In a mapping of coders' names, this stands for the only coder of a file.
SOLE_CODER = ""
#: A row of a reference set's `codes` with its `Unit`, or a `Remark`, which has the same attributes.
_Row: TypeAlias = Any


@dataclass
class Matched:
    """One file's answers, with the cell that each came from."""

    name: str
    coded_by: CodedBy
    has_revisions: bool = False
    answers: dict[Slot, Answer] = field(default_factory=dict)
    places: dict[Slot, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    #: For a packet without revisions, a blank for each of its codes that is on record but not in this file.
    omitted: dict[Slot, Answer] = field(default_factory=dict)

    @property
    def codes(self) -> dict[Slot, Answer]:
        return {slot: answer for slot, answer in self.answers.items() if not answer.blank}

    def add(self, answer: Answer, place: str) -> None:
        if self.answers.setdefault(answer.slot, answer).said != answer.said:
            raise InputError(
                f"{self.places[answer.slot]} and {place} give two codes for one thing. Keep one."
            )
        self.places[answer.slot] = place


class _Coder(NamedTuple):
    """An unknown name is often a slip, and one person counted twice inflates agreement."""

    name: str
    vouched: bool


def whole_level_problems(reference: ReferenceSet) -> list[str]:
    between = reference.codes[reference.codes["level"].round(9) % 1 > 0]
    return [
        f"{place}: {code:g} falls between two levels. A study keeps whole levels only: correct it, or give "
        "this file straight to --reference."
        for place, code in zip(between["place"], between["code"], strict=True)
    ]


class Matcher:
    """`renames` maps coders' names in the files to the study's."""

    def __init__(self, study: Study, renames: Mapping[str, str]) -> None:
        self.study = study
        self.renames = {loose(theirs): ours for theirs, ours in renames.items()}
        self.by_id = {item.id: item for item in study.items}
        self.units, self.sources = Units(study.units.values(), complete=False), name_lookup(study.passages)
        self.lookalikes = {skeleton(name): name for name in study.drawn}

    def match(self, reference: ReferenceSet, file: str) -> Matched:
        items = [self.by_id.get(unit.unit_id.lower()) for unit in reference.units]
        for item, packet_id in zip(items, reference.attributes.get("packet_id", ()), strict=False):
            if item and packet_id:
                self._require_packet(item, packet_id.lower(), file)
        matched = Matched(
            file, reference.coded_by, notes=list(reference.notes), warnings=list(reference.warnings)
        )
        problems = whole_level_problems(reference)
        own = reference.of_kind("rating", "repeat", "unrated").sort_values("kind", kind="stable")
        coders = self._coders(set(own["coder"]), file, matched.notes)
        left_out: dict[str, list[str]] = defaultdict(list)
        rows: Iterable[_Row] = own.assign(
            unit=pd.Series(reference.units)[own["unit"]].to_numpy()
        ).itertuples()
        for row in rows:
            try:
                slot = self._slot(row, coders[row.coder], matched)
                if isinstance(slot, str):
                    left_out[slot].append(row.unit.unit_id)
                else:
                    matched.add(self._answer(slot, row, matched), row.place)
            except InputError as error:
                problems += error.problems
        matched.warnings += _left_out_warnings(
            file, left_out, has_adjudicated=len(own) < len(reference.codes)
        )
        if not matched.codes and not problems:
            problems = [f"{file} holds no code for this study's units. Check that it is the right file."]
            problems += matched.warnings
        if problems:
            raise InputError(dict.fromkeys(problems))
        if self.study.items and (extra := sum(not self.study.item_of(slot) for slot in matched.codes)):
            matched.notes.append(f"{file}: {extra:,} codes were not assigned to their coders, and count too.")
        self._add_remarks(reference, matched)
        self._describe_packet(items, matched)
        return matched

    def match_download(self, rows: Download, file: str, coded_by: CodedBy) -> Matched:
        matched, codebook = Matched(file, coded_by, has_revisions=True), self.study.codebook
        coders = self._coders({row.coder for row in rows}, file, [])
        choices = {str(level): level for level in range(len(codebook.levels))} | dict.fromkeys(
            ["", CANNOT_RATE]
        )
        for number, row in enumerate(rows, 1):
            item, place = self.by_id.get(row.unit_id), f"{file}, record {number}"
            item = self._require_packet(item, row.packet_id, file)
            self._require_coder(item, coders[row.coder], file)
            if row.indicator not in codebook.indicators or row.code not in choices:
                raise InputError(
                    f'{place}: "{row.code}" for {row.indicator} is no code of this study. Ask the coder to '
                    "download it again."
                )
            answer = Answer(
                *item.slot(row.indicator),
                choices[row.code],
                row.notes.strip(),
                item.batch,
                coded_by,
                self.study.imports + 1,
                file,
                blank=not row.code,
                revision=row.revision,
                note_revision=row.notes_revision,
            )
            matched.add(answer, place)
        self._describe_packet([self.by_id[row.unit_id] for row in rows], matched)
        return matched

    def _require_packet(self, item: Item | None, packet_id: str, file: str) -> Item:
        if item is None or self.study.packet_ids[item.packet] != packet_id:
            raise InputError(f"{file} is a packet of another study than {self.study.path}. Import it there.")
        return item

    def _require_coder(self, item: Item, coder: _Coder, file: str) -> None:
        if coder.name != item.coder and coder.name in self.study.coders:
            raise InputError(
                f"{file} is marked as {coder.name}'s, but it is {item.coder}'s packet. Each coder fills "
                "in their own. To pass work on, use study assign --take-over."
            )

    def _add_remarks(self, reference: ReferenceSet, matched: Matched) -> None:
        """Notes that stand beside no code. One that has no place in the study is shown, and stops nothing."""
        kept = {(slot.unit_id, answer.note) for slot, answer in matched.answers.items()}
        for row in reference.remarks:
            try:
                slot = self._slot(row, self._coder(row.coder, matched.name), matched)
            except InputError:
                slot = ""
            if isinstance(slot, str) or not slot.coder:
                matched.warnings.append(
                    f'{row.place} has no code, and no unit or coder of the study: "{row.note}"'
                )
            elif (slot.unit_id, row.note) not in kept and slot not in matched.answers:
                kept.add((slot.unit_id, row.note))
                matched.add(replace(self._answer(slot, row, matched), blank=True), row.place)

    def _describe_packet(self, items: Iterable[Item | None], matched: Matched) -> None:
        """A packet's layout is the study's own, so all there is to say is whose it is, and how full."""
        packet, *others = {item.packet if item else None for item in items}
        if packet is None or others:
            return
        study, codes = self.study, matched.codes
        asked = [item.slot(name) for item in study.packets[packet] for name in study.codebook.indicators]
        given = f"{len(codes):,} of {len(asked):,} codes"
        matched.notes = [f"{matched.name}: {packet[0]}'s packet {packet[1]}, with {given}."]
        matched.omitted = {
            slot: replace(known, code=None, blank=True, imported=study.imports + 1, file=matched.name)
            for slot in asked
            if slot not in codes and (known := study.answers.get(slot)) and not known.blank
        }

    def _answer(self, slot: Slot, row: _Row, matched: Matched) -> Answer:
        item = self.study.item_of(slot)
        batch = item.batch if item else int(row.batch) if row.batch.isdecimal() else None
        code = None if math.isnan(row.level) else round(row.level)
        return Answer(*slot, code, row.note, batch, matched.coded_by, self.study.imports + 1, matched.name)

    def _slot(self, row: _Row, coder: _Coder, matched: Matched) -> Slot | str:
        """What a code answers, or why it has no place in the study."""
        if row.indicator not in self.study.codebook.indicators:
            return f"the study does not code {row.indicator}"
        if item := self.by_id.get(row.unit.unit_id.lower()):
            self._require_coder(item, coder, matched.name)
            return item.slot(row.indicator)
        if (unit_id := self._unit_id(row.unit, row.place, matched.name)) is None:
            # Never joined unasked: `talk1` may be another conversation than `talk01`, and not drawn.
            if meant := self.lookalikes.get(skeleton(row.unit.conversation or row.unit.unit_id)):
                return f"the sample has only {meant!r} (if that is meant, spell it so)"
            return "their units are not in the sample"
        if self.study.items and not coder.vouched and matched.coded_by != "model":
            raise InputError(
                f"{matched.name}: the study has no coder {coder.name!r}; it has "
                f'{listed(self.study.coders, 12)}. Say who it is with --coder "{coder.name}=NAME", which may '
                "name someone new."
            )
        if row.occasion > 2:
            return "a study keeps only one repeat"
        slot = Slot(coder.name, unit_id, row.occasion, row.indicator)
        if unit_id not in self.study.sampled_units and not self.study.item_of(slot):
            return "their units are gold that was not assigned to that coder"
        return slot

    def _unit_id(self, unit: Unit, place: str, file: str) -> str | None:
        """None for a unit of a conversation that the study does not hold."""
        given = UnitName(unit.unit_id, unit.conversation or "", unit.speaker or "", unit.segment or "")
        if known := self.units.join({given: place}).get(given):
            return known.unit_id
        name = loose(unit.conversation or unit.unit_id)
        if source := self.sources.only(unit.conversation or unit.unit_id):
            own = [unit.unit_id for part in self.study.passages[source] for unit in part.units]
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

    def _coders(self, names: Iterable[str], file: str, notes: list[str]) -> dict[str, _Coder]:
        written = sorted(names)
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
            return _Coder(self.study.known_name(given), vouched=True)
        name = self.study.known_name(written)
        if name not in self.study.coders and words(name) <= words(file):
            # A file's name is all that says whose it is, as in `coding_ana_final2.xlsx`.
            name = take_name(file, {squashed(coder): coder for coder in self.study.coders})[0] or name
        return _Coder(name, vouched=name in self.study.coders)


def _left_out_warnings(
    file: str, left_out: Mapping[str, list[str]], *, has_adjudicated: bool
) -> Iterator[str]:
    for reason, units in left_out.items():
        codes = counted(len(units), "code was", "codes were")
        yield f"{file}: {codes} left out, since {reason}: {listed(sorted(set(units)))}."
    if has_adjudicated:
        yield f"{file}: its adjudicated codes were left out. Record them with study resolve."
