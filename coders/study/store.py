"""The study folder: reading it, and changing it safely.

Every change writes exactly one file or one new folder, in a single rename, under the study's lock.
So a kill or a full disk leaves the study as it was, and there is never a journal to replay.
"""

import os
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd
from filelock import FileLock, Timeout

from coders.reference.model import ReferenceSet
from coders.reference.options import ReferenceOptions
from coders.reference.reading import TextNeed, read_codes
from coders.study import model
from coders.study.arguments import Folder, refuse
from coders.study.codebook import Codebook
from coders.study.draws import opaque_id
from coders.study.model import Answer, Case, Drawn, Item, Passage, Resolution, Slot
from coders.study.records import RESTORE, digest_of, read_document, read_records, write_records
from instrument.files.errors import InputError
from instrument.joining import Units
from instrument.names import loose, tidy
from instrument.rubric import Rubric, read_rubric
from instrument.units import Unit

DESIGN, RUBRIC, PACKETS, FROZEN, LOCK = "study.json", "rubric.toml", "packets", "frozen", ".lock"
#: For each field of a study, its file and its kind of record. Each comes before those that it refers to.
FILES: dict[str, tuple[str, type]] = {
    "resolutions": ("resolutions.jsonl", Resolution),
    "attempts": ("qualifications.jsonl", model.Attempt),
    "history": ("codes.jsonl", Answer),
    "items": ("assignments.jsonl", Item),
    "gold": ("gold.jsonl", model.Gold),
    "codebooks": ("codebooks.jsonl", Codebook),
    "top_ups": ("top-up.jsonl", model.TopUp),
    "first_sample": ("sample.jsonl", Drawn),
    "first_texts": ("texts.jsonl", model.Text),
}
UNDRAWN = "undrawn.jsonl"
CODE_FIELDS = [field.name for field in fields(model.Code)]
CASE = ["unit_id", "indicator"]
SECONDS_TO_WAIT = 60
#: What stands for a person in a suggested command. Pasted unchanged, it must not enter the record.
PLACEHOLDERS = ("CODER", "NAME")
NEW_GOLD = ("gold", "GOLD_FILE", "--transcripts", "GOLD_TRANSCRIPTS")


@dataclass(frozen=True, eq=False)
class Study:
    path: Path
    design: model.Design
    codebooks: tuple[Codebook, ...]
    first_sample: tuple[Drawn, ...]
    first_texts: tuple[model.Text, ...]
    #: One at most.
    top_ups: tuple[model.TopUp, ...]
    gold: tuple[model.Gold, ...]
    items: tuple[Item, ...]
    history: tuple[Answer, ...]
    attempts: tuple[model.Attempt, ...]
    resolutions: tuple[Resolution, ...]

    def add(self, field: str, records: Sequence[Any]) -> Self:
        """Write more records of one kind, and give the study as it then stands."""
        grown: Any = (*getattr(self, field), *records)
        if records:
            write_records(self.path / FILES[field][0], grown)
        return replace(self, **{field: grown})

    def command(self, name: object, *words: object) -> str:
        """A study command on this study, ready to paste."""
        return command_line("study", name, self.path, *words)

    @property
    def salt(self) -> str:
        """Seeds each draw. It depends on texts that no one coder holds, so ids cannot be worked back."""
        return f"{self.design.seed}:{self.design.texts_digest}:{self.design.sample_digest}"

    @property
    def sample(self) -> tuple[Drawn, ...]:
        return self.top_ups[0].sample if self.top_ups else self.first_sample

    @property
    def strata(self) -> tuple[model.Stratum, ...]:
        return (self.top_ups[0] if self.top_ups else self.design).strata

    @property
    def texts(self) -> tuple[model.Text, ...]:
        return self.first_texts + (self.top_ups[0].texts if self.top_ups else ())

    @property
    def known_as(self) -> dict[str, str]:
        return self.design.known_as | (self.top_ups[0].known_as if self.top_ups else {})

    @property
    def of_turns(self) -> bool:
        return self.design.unit == "turn"

    @property
    def noun(self) -> str:
        """What is drawn and assigned."""
        return "turn" if self.of_turns else "conversation"

    def read_codes(self, source: Any, options: ReferenceOptions, text: TextNeed = "optional") -> ReferenceSet:
        return read_codes(source, self.rubric, text=text, expected=self.codebook.scales, **options)

    @cached_property
    def rubric(self) -> Rubric:
        return read_rubric(self.path / RUBRIC)[0]

    @property
    def codebook(self) -> Codebook:
        """The one in force."""
        return self.codebooks[-1]

    @cached_property
    def passages(self) -> dict[str, list[Passage]]:
        """Those of each sampled or gold conversation, or turn."""
        drawn = {one.id for one in self.sample}
        wanted = [(text, drawn) for text in self.texts]
        wanted += [(gold.text, {code.unit_id for code in gold.codes}) for gold in self.gold]
        parts = (part for text, turns in wanted for part in text.passages(self.design.segments, turns))
        return model.grouped(parts, lambda part: part.source)

    def gold_sources(self, *, training: bool) -> set[str]:
        codes = (code for gold in self.gold if gold.training == training for code in gold.codes)
        return {self.passage_of[code.unit_id].source for code in codes}

    @cached_property
    def passage_of(self) -> dict[str, Passage]:
        return {u.unit_id: part for parts in self.passages.values() for part in parts for u in part.units}

    @cached_property
    def units(self) -> dict[str, Unit]:
        return {u.unit_id: u for parts in self.passages.values() for part in parts for u in part.units}

    @cached_property
    def named_units(self) -> Units:
        return Units(self.units.values(), complete=False)

    @cached_property
    def sampled_units(self) -> dict[str, Drawn]:
        return {u.unit_id: one for one in self.sample for part in self.passages[one.id] for u in part.units}

    @cached_property
    def gold_codes(self) -> dict[Case, model.GoldCode]:
        return {(code.unit_id, code.indicator): code for gold in self.gold for code in gold.codes}

    @cached_property
    def item_by_id(self) -> dict[str, Item]:
        return {item.id: item for item in self.items}

    @cached_property
    def packets(self) -> dict[tuple[str, str], list[Item]]:
        """The items of each coder and round."""
        return model.grouped(self.items, lambda item: item.packet)

    @cached_property
    def packet_ids(self) -> dict[tuple[str, str], str]:
        """Two studies of the same transcripts can share their items' ids, but not these."""
        return {
            key: opaque_id(self.salt, self.design.rubric, items[0].codebook, [item.id for item in items])
            for key, items in self.packets.items()
        }

    @cached_property
    def asked(self) -> dict[Slot, Item]:
        """Every code that a coder was asked for."""
        names = self.codebook.indicators
        return {item.slot(name): item for item in self.items for name in names}

    @property
    def imports(self) -> int:
        return self.history[-1].imported if self.history else 0

    @cached_property
    def answers(self) -> dict[Slot, Answer]:
        """The last line of the record for each slot, whether or not it counts."""
        return {answer.slot: answer for answer in self.history}

    @cached_property
    def standing(self) -> dict[Slot, Answer]:
        """The lines that count: each slot's latest code, less corrections made after an adjudication."""
        closed = {resolution.case: resolution.after_import for resolution in reversed(self.resolutions)}
        codes: dict[Slot, Answer] = {}
        for answer in self.history:
            known = codes.get(answer.slot)
            if known and answer.imported > closed.get((answer.unit_id, answer.indicator), answer.imported):
                continue
            if answer.blank:
                codes.pop(answer.slot, None)
            elif not known or (known.code, known.note) != (answer.code, answer.note):
                codes[answer.slot] = answer
        return codes

    def row_of(self, answer: Answer) -> dict[str, Any]:
        """A line of the record, with the `role` and `codebook` that it was asked under, and its group."""
        item = self.asked.get(answer.slot)
        return vars(answer) | {
            "role": item.role if item else "repeat" if answer.occasion > 1 else "sample",
            "codebook": item.codebook if item else self.codebook.version,
            "group_id": self.units[answer.unit_id].group_id,
        }

    @cached_property
    def codes(self) -> pd.DataFrame:
        """The `row_of` each code that counts, in order of slots. A repeat counts only beside a first code."""
        slots = sorted(s for s in self.standing if s.occasion == 1 or s._replace(occasion=1) in self.standing)
        rows = [self.row_of(self.standing[slot]) for slot in slots]
        return pd.DataFrame(rows, columns=[*CODE_FIELDS, "role", "codebook", "group_id"], dtype=object)

    @property
    def sample_codes(self) -> pd.DataFrame:
        """Gold was not drawn with the sample, so it is left out."""
        return self.codes[self.codes["role"].isin(["sample", "repeat"])]

    @property
    def first_codes(self) -> pd.DataFrame:
        """The independent codes of the sample, on which agreement is measured."""
        return self.codes[self.codes["role"] == "sample"]

    @cached_property
    def resolved(self) -> dict[Case, Resolution]:
        """The latest resolution of each unit and indicator."""
        return {resolution.case: resolution for resolution in self.resolutions}

    @cached_property
    def coders(self) -> list[str]:
        return sorted({item.coder for item in self.items} | {slot.coder for slot in self.standing})

    def known_name(self, name: str) -> str:
        """The study's spelling of a coder's name, since `Ana` and `ana` are one person."""
        return next((known for known in self.coders if loose(known) == loose(name)), tidy(name))

    @cached_property
    def departed(self) -> set[str]:
        return {item.takes_over_from for item in self.items if item.takes_over_from}

    @cached_property
    def qualified(self) -> list[str]:
        latest = {attempt.coder: attempt for attempt in self.attempts}
        return sorted(coder for coder, attempt in latest.items() if set(attempt.passed.values()) == {True})

    @cached_property
    def uncoded(self) -> set[Item]:
        return {item for slot, item in self.asked.items() if slot not in self.standing}

    @cached_property
    def awaited(self) -> list[Item]:
        """Items, training aside, that still lack a code from a coder who has not left."""
        active = (item for item in self.items if item.role != "training" and item.coder not in self.departed)
        return [item for item in active if item in self.uncoded]

    @cached_property
    def unassigned(self) -> list[str]:
        """Sampled conversations or turns that no coder has been given, and none has coded."""
        # Codes that came from elsewhere stand for an assignment only in a study that makes none.
        assigned = {item.unit_id for item in self.items if item.role != "training"}
        sources = {self.passage_of[unit].source for unit in assigned or {s.unit_id for s in self.standing}}
        return [drawn.id for drawn in self.sample if drawn.id not in sources]


def open_study(folder: Folder) -> Study:
    """Needs no lock: files only grow, and each is read before those that it refers to."""
    path = _study_path(folder)
    design = read_document(path / DESIGN, model.Design)
    records: dict[str, Any] = {
        field: read_records(path / name, kind) for field, (name, kind) in FILES.items()
    }
    study = Study(path, design, **records)
    refuse(f"{path / FILES[field][0]} {fault}. {RESTORE}" for field, fault in _damage(study))
    return study


@contextmanager
def changing(folder: Folder) -> Iterator[Study]:
    """The study as it stands, with every other writer held off until the block ends."""
    with locked(_study_path(folder) / LOCK):
        yield open_study(folder)


@contextmanager
def locked(lock: Path) -> Iterator[None]:
    """The system frees the lock when its holder dies, so a killed command leaves none behind."""
    try:
        with FileLock(lock, timeout=SECONDS_TO_WAIT):
            yield
    except Timeout:
        raise InputError(
            f"Another command is still changing {lock.parent}. Try again when it ends."
        ) from None


def command_line(*words: object) -> str:
    """Quoted for this system's shell."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(["calibrant", *map(str, words)])


def _study_path(folder: Folder) -> Path:
    path = Path(folder)
    if not (path / DESIGN).is_file():
        fault = f"has no {DESIGN}" if path.exists() else "does not exist"
        raise InputError(
            f"{path} is not a study: it {fault}. Name the study's folder first, or start one with: "
            "calibrant study sample STUDY TRANSCRIPTS --conversations N"
        )
    return path


def _damage(study: Study) -> Iterator[tuple[str, str]]:
    for field, digest in (
        ("first_sample", study.design.sample_digest),
        ("first_texts", study.design.texts_digest),
    ):
        if digest_of(getattr(study, field)) != digest:
            yield field, "is missing, or has changed since the sample was drawn"
            return
    versions = {book.version for book in study.codebooks}
    if not versions or {item.codebook for item in study.items} - versions:
        yield "codebooks", "lacks a codebook that the study uses"
    for field in ("items", "history", "resolutions"):
        if strangers := {record.unit_id for record in getattr(study, field)} - study.units.keys():
            yield field, f"names the unit {min(strangers)!r}, which is in neither texts.jsonl nor gold.jsonl"
    last = max([study.imports, *(resolution.after_import for resolution in study.resolutions)])
    if {answer.imported for answer in study.history} != set(range(1, last + 1)):
        yield "history", "has lost the codes of an import"
