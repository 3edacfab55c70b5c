"""Reading a file that a coder sent back, and matching it to the study's own items, units and coders.

A page's download has a row for each unit and indicator, with each answer's revision. One of format 1 has no
revisions, and is read as any other table of codes.
"""

import difflib
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, PositiveInt, TypeAdapter, ValidationError

from coders.reference.model import ReferenceSet
from coders.reference.names import squashed, take_name, words
from coders.reference.options import ReferenceOptions
from coders.reference.sources import is_json
from coders.study.adjudication import is_queue
from coders.study.arguments import each, refuse
from coders.study.codebook import Codebook
from coders.study.draws import looks_opaque
from coders.study.model import CANNOT_RATE, Answer, CodedBy, Item, Slot, Text, Value
from coders.study.store import Study
from instrument.files.errors import InputError
from instrument.files.grid import cell_text
from instrument.files.json_documents import read_json
from instrument.joining import UnitName
from instrument.names import Lookup, loose, name_lookup, skeleton
from instrument.prose import counted, listed
from instrument.units import Unit

PACKET_FORMAT = 2
#: In a mapping of coders' names, this stands for the only coder of a file.
SOLE_CODER = ""


@dataclass(frozen=True)
class DownloadRow:
    """`code` is a level, "cannot rate", or empty. The notes are the unit's, and stand in each of its rows."""

    unit_id: str
    coder: str
    indicator: str
    code: Annotated[str, BeforeValidator(cell_text)]
    notes: str
    packet_id: str
    revision: dict[str, PositiveInt]
    notes_revision: dict[str, PositiveInt]


@dataclass
class Returned:
    """One file's answers. `renames` maps coders' names, as `loose` gives them, to the study's."""

    study: Study
    name: str
    renames: Mapping[str, str]
    coded_by: CodedBy
    has_revisions: bool = False
    answers: dict[Slot, Answer] = field(default_factory=dict)
    #: If the file is a packet, every code that it asks for.
    asked: list[Slot] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def coded(self) -> set[Slot]:
        return {slot for slot, answer in self.answers.items() if not answer.blank}

    def read(self, path: Path, options: ReferenceOptions) -> None:
        if path.suffix.lower() in (".html", ".htm"):
            raise InputError(
                f"{path} is a coding page, and its codes are in the coder's browser. Ask them to open it "
                "there, press D, and send the .json file that it downloads."
            )
        if rows := _read_download(path):
            self._take_download(rows)
            return
        try:
            self.take_table(self.study.read_codes(path, options))
        except InputError:
            if not is_queue(path):
                raise
            resolving = self.study.command("resolve", path, "--by", "NAME")
            raise InputError(
                f"{path} is a queue of disagreements, not a coder's file. Record it with: {resolving}"
            ) from None

    def take_table(self, reference: ReferenceSet) -> None:
        file, self.coded_by = self.name, reference.coded_by
        self.notes, self.warnings = list(reference.notes), list(reference.warnings)
        items = [self.study.item_by_id.get(unit.unit_id.lower()) for unit in reference.units]
        for item, packet_id in zip(items, reference.attributes.get("packet_id", ()), strict=False):
            if item and packet_id:
                self._require_packet(item, packet_id.lower())
        own = reference.of_kind("rating", "repeat", "unrated").sort_values("kind", kind="stable")
        coders, left_out = self._coders(own["coder"]), defaultdict(list)

        def take(row: Any) -> None:
            unit = reference.units[row.unit]
            if isinstance(slot := self._slot(row, unit, coders[row.coder]), str):
                left_out[slot].append(unit.unit_id)
            else:
                self._add(slot, value_of(row, reference, self.study.codebook), row.note, row.place, row.batch)

        refuse(self._other_words(reference))
        each(take, own.itertuples())
        for reason, units in left_out.items():
            codes, which = counted(len(units), "code was", "codes were"), listed(sorted(set(units)))
            self.warnings.append(f"{file}: {codes} left out, since {reason}: {which}.")
        if len(own) < len(reference.codes):
            self.warnings.append(f"{file}: its adjudicated codes were left out. Give them to study resolve.")
        if not self.answers:
            nothing = f"{file} holds no code for this study's units. Check that it is the right file."
            raise InputError([nothing, *self.warnings])
        if self.study.items and (extra := len(self.answers.keys() - self.study.asked.keys())):
            self.notes.append(f"{file}: {extra:,} codes were not assigned to their coders, and count too.")
        self._take_remarks(reference.remarks)
        self._describe_packet(items)

    def _take_download(self, rows: list[DownloadRow]) -> None:
        self.has_revisions, codebook = True, self.study.codebook
        coders = self._coders(row.coder for row in rows)
        known = {
            name: {"": None, CANNOT_RATE: None} | {str(code): code for code in codebook.choices(name)}
            for name in codebook.indicators
        }
        for number, row in enumerate(rows, 1):
            place = f"{self.name}, record {number}"
            item = self._require_packet(self.study.item_by_id.get(row.unit_id), row.packet_id)
            self._require_coder(item, coders[row.coder])
            if row.code not in (codes := known.get(row.indicator, {})):
                raise InputError(
                    f'{place}: "{row.code}" for {row.indicator} is no code of this study. Ask the coder to '
                    "download it again."
                )
            slot, code = item.slot(row.indicator), codes[row.code]
            revisions: Any = {"revision": row.revision, "note_revision": row.notes_revision}
            self._add(slot, code, row.notes.strip(), place, blank=not row.code, **revisions)
        self._describe_packet(self.study.item_by_id[row.unit_id] for row in rows)

    def _take_remarks(self, remarks: Iterable[Any]) -> None:
        """Notes that stand beside no code. One that has no place in the study is shown, and stops nothing."""
        kept = {(slot.unit_id, answer.note) for slot, answer in self.answers.items()}
        for row in remarks:
            try:
                slot = self._slot(row, row.unit, self._coder(row.coder))
            except InputError:
                slot = ""
            if isinstance(slot, str) or not slot.coder:
                self.warnings.append(
                    f'{row.place} has no code, and no unit or coder of the study: "{row.note}"'
                )
            elif (slot.unit_id, row.note) not in kept and slot not in self.answers:
                kept.add((slot.unit_id, row.note))
                self._add(slot, None, row.note, row.place, blank=True)

    def _describe_packet(self, items: Iterable[Item | None]) -> None:
        """A packet's layout is the study's own, so all there is to say is whose it is, and how full."""
        packet, *others = {item.packet if item else None for item in items}
        if packet and not others:
            self.asked = [slot for slot, item in self.study.asked.items() if item.packet == packet]
            given = f"{len(self.coded):,} of {len(self.asked):,} codes"
            self.notes = [f"{self.name}: {packet[0]}'s packet {packet[1]}, with {given}."]

    def _add(
        self, slot: Slot, code: Value | None, note: str, place: str, batch: str = "", **more: Any
    ) -> None:
        """`batch` is as the file gives it, and counts only for a code that nobody was asked for."""
        item, number = self.study.asked.get(slot), self.study.imports + 1
        in_batch = item.batch if item else int(batch) if batch.isdecimal() else None
        answer = Answer(*slot, code, note, in_batch, self.coded_by, number, self.name, place=place, **more)
        if (first := self.answers.setdefault(slot, answer)).said != answer.said:
            raise InputError(f"{first.place} and {place} give two codes for one thing. Keep one.")

    def _slot(self, row: Any, unit: Unit, coder: str) -> Slot | str:
        """What a code answers, or why it has no place in the study."""
        study = self.study
        if row.indicator not in study.codebook.indicators:
            return f"the study does not code {row.indicator}"
        if item := study.item_by_id.get(unit.unit_id.lower()):
            self._require_coder(item, coder)
            return item.slot(row.indicator)
        given = UnitName(
            unit.unit_id, unit.conversation or "", unit.speaker or "", unit.segment or "", unit.turn
        )
        if not (known := study.named_units.join({given: row.place}).get(given)):
            return self._why_unknown(unit, row.place)
        # An unknown name is often a slip, and one person counted twice inflates agreement.
        if study.items and coder not in (*study.coders, *self.renames.values()) and self.coded_by != "model":
            raise InputError(
                f"{self.name}: the study has no coder {coder!r}; it has {listed(study.coders, 12)}. Say who "
                f'it is with --coder "{coder}=NAME", which may name someone new.'
            )
        if row.occasion > 2:
            return "a study keeps only one repeat"
        slot = Slot(coder, known.unit_id, row.occasion, row.indicator)
        if known.unit_id not in study.sampled_units and slot not in study.asked:
            return "their units are gold that was not assigned to that coder"
        return slot

    def _why_unknown(self, unit: Unit, place: str) -> str:
        """A unit of a conversation that the study does not hold is left out. Any other is an error."""
        name = unit.conversation or unit.unit_id
        if (unit.turn is not None) != self.study.of_turns and not looks_opaque(loose(name)):
            return f"this is a study of {self.study.noun}s"
        if unit.turn is not None and (text := self._texts.only(name)) and unit.turn not in text.said:
            raise InputError(
                f"{place}: {text.id} has no turn {unit.turn}. Its turns run from {min(text.said)} to "
                f"{max(text.said)}, as `calibrant score --unit turn` numbers them."
            )
        if source := self._sources.only(name):
            own = [unit.unit_id for part in self.study.passages[source] for unit in part.units]
            raise InputError(
                f"{place}: the study has no unit {unit.unit_id!r}. That conversation has {listed(own, 12)}. "
                "Correct the name, or delete the row."
            )
        if looks_opaque(loose(name)):
            if near := difflib.get_close_matches(loose(name), self.study.item_by_id, n=1, cutoff=0.85):
                raise InputError(f"{place}: the id {name!r} was altered. Change it back to {near[0]!r}.")
            raise InputError(self._foreign)
        # Never joined unasked: `talk1` may be another conversation than `talk01`, and not drawn.
        if meant := self._lookalikes.get(skeleton(name)):
            return f"the sample has only {meant!r} (if that is meant, spell it so)"
        return "their units are not in the sample"

    def _other_words(self, reference: ReferenceSet) -> Iterator[str]:
        """A table that numbers the turns otherwise would put every code on the wrong one."""
        for talk in (reference.conversations or ()) if self.study.of_turns else ():
            said = text.said if (text := self._texts.only(talk.id)) else {}
            for number, theirs in zip(talk.turn_numbers or (), talk.texts, strict=False):
                if theirs and squashed(ours := said.get(number, theirs)) != squashed(theirs):
                    yield (
                        f'{self.name}: turn {number} of {talk.id} is "{theirs:.60}", but the study has '
                        f'"{ours:.60}". Number the turns as `calibrant score --unit turn` does.'
                    )
                    break

    @cached_property
    def _texts(self) -> Lookup[Text]:
        return Lookup(((text.id,), text) for text in self.study.texts)

    @cached_property
    def _sources(self) -> Lookup[str]:
        return name_lookup(self.study.passages)

    @cached_property
    def _lookalikes(self) -> dict[tuple[str, ...], str]:
        return {skeleton(drawn.id): drawn.id for drawn in self.study.sample}

    @property
    def _foreign(self) -> str:
        return f"{self.name} is a packet of another study than {self.study.path}. Import it there."

    def _require_packet(self, item: Item | None, packet_id: str) -> Item:
        if item is None or self.study.packet_ids[item.packet] != packet_id:
            raise InputError(self._foreign)
        return item

    def _require_coder(self, item: Item, coder: str) -> None:
        if coder != item.coder and coder in self.study.coders:
            raise InputError(
                f"{self.name} is marked as {coder}'s, but it is {item.coder}'s packet. Each coder fills "
                "in their own. To pass work on, use study assign --take-over."
            )

    def _coders(self, names: Iterable[str]) -> dict[str, str]:
        coders = {name: self._coder(name) for name in sorted(set(names))}
        if SOLE_CODER in self.renames and len(coders) > 1:
            names = listed(list(coders))
            raise InputError(f"{self.name} has several coders: {names}. Rename one with --coder THEIRS=OURS.")
        self.notes += [f'{self.name}: "{a}" was read as the coder {b}.' for a, b in coders.items() if a != b]
        return coders

    def _coder(self, written: str) -> str:
        if renamed := self.renames.get(loose(written), self.renames.get(SOLE_CODER)):
            return renamed
        name = self.study.known_name(written)
        if name not in self.study.coders and words(name) <= words(self.name):
            # A file's name is all that says whose it is, as in `coding_ana_final2.xlsx`.
            return take_name(self.name, {squashed(coder): coder for coder in self.study.coders})[0] or name
        return name


def value_of(row: Any, reference: ReferenceSet, codebook: Codebook) -> Value | None:
    """That of a row of the reference set's codes. None is "cannot rate"."""
    scale, name = reference.scales[row.indicator], row.indicator
    if math.isnan(row.code):
        return None
    if scale.nominal or codebook.kinds[name] == "nominal":
        written = scale.labels[int(row.code)] if scale.nominal else f"{row.code:g}"
        if (value := codebook.value_of(name, written)) is None:
            raise InputError(f'{row.place}: "{written}" is no code of {name}. Give {codebook.allowed(name)}.')
        return value
    level: float = row.level / (scale.levels - 1) * (len(codebook.choices(name)) - 1)
    if round(level, 9) % 1 > 0:
        raise InputError(
            f"{row.place}: {row.code:g} falls between two levels. A study keeps whole levels only: correct "
            "it, or give this file straight to --reference."
        )
    return round(level)


def _read_download(path: Path) -> list[DownloadRow] | None:
    """None for any other file. It is told by its content, as mail programs rename files."""
    try:
        rows = read_json(path) if is_json(path) else []
        version = rows[0]["packet_format"]
    except (InputError, LookupError, TypeError):
        return None
    if version == 1:
        return None
    if isinstance(version, int) and version > PACKET_FORMAT:
        raise InputError(
            f"{path} has packet format {version}, which this Calibrant does not read. Upgrade it."
        )
    try:
        return TypeAdapter(list[DownloadRow]).validate_python(rows)
    except ValidationError as error:
        record, *field = (first := error.errors()[0])["loc"]
        raise InputError(
            f"{path}, record {int(record) + 1}, {' '.join(map(str, field))}: {first['msg']}. Ask the coder "
            "to download it again."
        ) from None
