"""The study folder: reading it, and changing it safely.

Every change writes exactly one file or one new folder, in a single rename, under the study's lock.
So a kill or a full disk leaves the study as it was, and there is never a journal to replay.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout

from coders.study.codebook import Codebook
from coders.study.command_lines import command_line
from coders.study.draws import opaque_id
from coders.study.model import (
    Answer,
    Attempt,
    Code,
    Design,
    Drawn,
    Gold,
    GoldCode,
    Item,
    Resolution,
    Slot,
    Text,
    codes_in,
    grouped,
)
from coders.study.passages import Passage, passages_of
from coders.study.records import RESTORE, digest_of, read_document, read_records
from instrument.files.errors import InputError
from instrument.names import loose, tidy
from instrument.rubric import Rubric, read_rubric
from instrument.units import Unit

DESIGN = "study.json"
RUBRIC = "rubric.toml"
CODEBOOKS = "codebooks.jsonl"
SAMPLE = "sample.jsonl"
TEXTS = "texts.jsonl"
GOLD = "gold.jsonl"
ASSIGNMENTS = "assignments.jsonl"
CODES = "codes.jsonl"
QUALIFICATIONS = "qualifications.jsonl"
RESOLUTIONS = "resolutions.jsonl"
PACKETS = "packets"
FROZEN = "frozen"
LOCK = ".lock"
SECONDS_TO_WAIT = 60


@dataclass(frozen=True, eq=False)
class Study:
    path: Path
    design: Design
    codebooks: tuple[Codebook, ...]
    sample: tuple[Drawn, ...]
    texts: tuple[Text, ...]
    gold: tuple[Gold, ...]
    items: tuple[Item, ...]
    history: tuple[Answer, ...]
    attempts: tuple[Attempt, ...]
    resolutions: tuple[Resolution, ...]

    @property
    def codebook(self) -> Codebook:
        """The one in force."""
        return self.codebooks[-1]

    def command(self, name: str, *words: object) -> str:
        """A study command on this study, ready to paste."""
        return command_line("study", name, self.path, *words)

    def codebook_of(self, item: Item) -> Codebook:
        return next(book for book in self.codebooks if book.version == item.codebook)

    @property
    def salt(self) -> str:
        """Seeds each draw. It depends on texts that no one coder holds, so ids cannot be worked back."""
        return f"{self.design.seed}:{self.design.texts_digest}:{self.design.sample_digest}"

    @property
    def imports(self) -> int:
        return self.history[-1].imported if self.history else 0

    @cached_property
    def rubric(self) -> Rubric:
        return read_rubric(self.path / RUBRIC)[0]

    @cached_property
    def drawn(self) -> dict[str, Drawn]:
        return {drawn.id: drawn for drawn in self.sample}

    @cached_property
    def passages(self) -> dict[str, list[Passage]]:
        """Those of each sampled or gold conversation."""
        texts = (*self.texts, *(gold.text for gold in self.gold))
        return {text.id: passages_of(text, self.design.segments) for text in texts}

    @cached_property
    def passage_of(self) -> dict[str, Passage]:
        return {
            unit.unit_id: part for parts in self.passages.values() for part in parts for unit in part.units
        }

    @cached_property
    def units(self) -> dict[str, Unit]:
        return {
            unit.unit_id: unit for parts in self.passages.values() for part in parts for unit in part.units
        }

    @cached_property
    def sampled_units(self) -> dict[str, Drawn]:
        sources = ((unit_id, passage.source) for unit_id, passage in self.passage_of.items())
        return {unit_id: self.drawn[source] for unit_id, source in sources if source in self.drawn}

    @cached_property
    def gold_codes(self) -> dict[tuple[str, str], GoldCode]:
        return {(code.unit_id, code.indicator): code for gold in self.gold for code in gold.codes}

    @cached_property
    def resolved(self) -> dict[tuple[str, str], Resolution]:
        """The latest resolution of each unit and indicator."""
        return {(resolution.unit_id, resolution.indicator): resolution for resolution in self.resolutions}

    @cached_property
    def codes(self) -> dict[Slot, Code]:
        """The independent codes: each coder's latest, less corrections made after an adjudication."""
        closed = {(r.unit_id, r.indicator): r.after_import for r in reversed(self.resolutions)}
        counting: list[Answer] = []
        coded: set[Slot] = set()
        for answer in self.history:
            in_time = answer.imported <= closed.get((answer.unit_id, answer.indicator), answer.imported)
            if in_time or answer.slot not in coded:
                counting.append(answer)
                (coded.discard if answer.blank else coded.add)(answer.slot)
        return codes_in(counting)

    @cached_property
    def sample_codes(self) -> list[Code]:
        """Independent codes and their repeats. Gold was not drawn with the sample, so it is left out."""
        return [
            code
            for slot, code in sorted(self.codes.items())
            if slot.unit_id in self.sampled_units and slot._replace(occasion=1) in self.codes
        ]

    @cached_property
    def answers(self) -> dict[Slot, Answer]:
        """The last line of the record for each slot, whether or not it counts."""
        return {answer.slot: answer for answer in self.history}

    @cached_property
    def packets(self) -> dict[tuple[str, str], list[Item]]:
        """The items of each coder and round."""
        return grouped(self.items, lambda item: item.packet)

    @cached_property
    def packet_ids(self) -> dict[tuple[str, str], str]:
        """Two studies of the same transcripts can share their items' ids, but not these."""
        return {
            key: opaque_id(self.salt, self.design.rubric, items[0].codebook, [item.id for item in items])
            for key, items in self.packets.items()
        }

    @cached_property
    def _items_by_slot(self) -> dict[tuple[str, str, int], Item]:
        return {item.slot("")[:3]: item for item in self.items}

    def item_of(self, slot: Slot) -> Item | None:
        """None for a code that nobody was asked for."""
        return self._items_by_slot.get(slot[:3])

    @cached_property
    def coders(self) -> list[str]:
        return sorted({item.coder for item in self.items} | {slot.coder for slot in self.codes})

    def known_name(self, name: str) -> str:
        """The study's spelling of a coder's name, since `Ana` and `ana` are one person."""
        return next((known for known in self.coders if loose(known) == loose(name)), tidy(name))

    def is_coded(self, item: Item) -> bool:
        return all(item.slot(indicator) in self.codes for indicator in self.codebook.indicators)

    @cached_property
    def departed(self) -> set[str]:
        return {item.takes_over_from for item in self.items if item.takes_over_from}

    @cached_property
    def awaited(self) -> list[Item]:
        """Items, training aside, that still lack a code from a coder who has not left."""
        active = (item for item in self.items if item.role != "training" and item.coder not in self.departed)
        return [item for item in active if not self.is_coded(item)]

    @cached_property
    def unassigned(self) -> list[str]:
        """Sampled conversations that no coder has been given, and none has coded."""
        begun = {item.unit_id for item in self.items}
        # Codes that came from elsewhere stand for an assignment only in a study that makes none.
        if all(item.role == "training" for item in self.items):
            begun |= {slot.unit_id for slot in self.codes}
        sources = {self.passage_of[unit_id].source for unit_id in begun}
        return [drawn.id for drawn in self.sample if drawn.id not in sources]


def open_study(path: Path) -> Study:
    """Needs no lock: files only grow, and each is read before those that it refers to."""
    _require_study(path)
    design = read_document(path / DESIGN, Design)
    study = Study(
        resolutions=read_records(path / RESOLUTIONS, Resolution),
        attempts=read_records(path / QUALIFICATIONS, Attempt),
        history=read_records(path / CODES, Answer),
        items=read_records(path / ASSIGNMENTS, Item),
        gold=read_records(path / GOLD, Gold),
        codebooks=read_records(path / CODEBOOKS, Codebook),
        sample=read_records(path / SAMPLE, Drawn),
        texts=read_records(path / TEXTS, Text),
        design=design,
        path=path,
    )
    if problems := [f"{path / name} {fault}. {RESTORE}" for name, fault in _damage(study)]:
        raise InputError(problems)
    return study


@contextmanager
def changing(path: Path) -> Iterator[Study]:
    """The study as it stands, with every other writer held off until the block ends."""
    _require_study(path)
    with locked(path / LOCK):
        yield open_study(path)


@contextmanager
def locked(lock_file: Path) -> Iterator[None]:
    """The system frees the lock when its holder dies, so a killed command leaves none behind."""
    try:
        with FileLock(lock_file, timeout=SECONDS_TO_WAIT):
            yield
    except Timeout:
        raise InputError(
            f"Another command is still changing {lock_file.parent}. Try again when it ends."
        ) from None


def _require_study(path: Path) -> None:
    if not (path / DESIGN).is_file():
        fault = f"has no {DESIGN}" if path.exists() else "does not exist"
        raise InputError(
            f"{path} is not a study: it {fault}. Name the study's folder first, or start one with: "
            "calibrant study sample STUDY TRANSCRIPTS --conversations N"
        )


def _damage(study: Study) -> Iterator[tuple[str, str]]:
    changed = "is missing, or has changed since the sample was drawn"
    if digest_of(study.sample) != study.design.sample_digest:
        yield SAMPLE, changed
    elif digest_of(study.texts) != study.design.texts_digest:
        yield TEXTS, changed
    elif not study.codebooks or {item.codebook for item in study.items} - {
        b.version for b in study.codebooks
    }:
        yield CODEBOOKS, "lacks a codebook that the study uses"
    else:
        named: dict[str, Sequence[Item | Code | Resolution]] = {
            ASSIGNMENTS: study.items,
            CODES: study.history,
            RESOLUTIONS: study.resolutions,
        }
        for name, records in named.items():
            if strangers := sorted({record.unit_id for record in records} - study.units.keys()):
                yield name, f"names the unit {strangers[0]!r}, which is in neither {TEXTS} nor {GOLD}"
        numbers = {code.imported for code in study.history}
        if numbers != set(range(1, study.imports + 1)) or any(
            record.after_import > study.imports for record in study.resolutions
        ):
            yield CODES, "has lost the codes of an import"
