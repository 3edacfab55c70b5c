"""The records that a study keeps. Once written, none is ever changed or removed."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal, NamedTuple, Self, TypeVar

from coders.study.arguments import refuse
from coders.study.records import digest_of
from instrument.conversation import Conversation
from instrument.results import UNEXPORTED
from instrument.rubric import Rubric
from instrument.transcripts.transcript import Segments
from instrument.units import Unit, segments_of, units_of

CANNOT_RATE, BLANK = "cannot rate", "blank"
Role = Literal["sample", "repeat", "gold", "training"]
CodedBy = Literal["people", "model", "unstated"]
#: A unit's id and an indicator.
Case = tuple[str, str]
#: Each turn's speaker and words.
Turns = tuple[tuple[str | None, str], ...]
Key = TypeVar("Key")
Member = TypeVar("Member")


@dataclass(frozen=True)
class Stratum:
    name: str
    population: int
    drawn: int
    probability: float


@dataclass(frozen=True)
class Design:
    """How the sample was drawn. The digests show up any later edit of the sample or its texts."""

    seed: int
    segments: int
    rubric: str
    stratified_by: tuple[str, ...]
    enriched_for: tuple[str, ...]
    strata: tuple[Stratum, ...]
    #: What the transcripts' folders say of their origin, which reports on the frozen set repeat.
    notices: tuple[str, ...]
    sample_digest: str
    texts_digest: str
    #: The groups of conversations that were not drawn, so that gold can be kept out of the sample's groups.
    undrawn_groups: dict[str, str] = field(default_factory=dict)
    #: Each name that was aliased or left out, with the speaker that it stands for. Packets mask them.
    known_as: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Entry:
    name: str
    definition: str
    anchors: tuple[str, ...]


@dataclass(frozen=True)
class Codebook:
    """What coders are told: the rubric's definitions and anchors, and none of its markers.

    `version` is the rubric's name and version with a digest of the wording, so any edit shows.
    """

    version: str
    levels: tuple[str, ...]
    entries: tuple[Entry, ...]

    @classmethod
    def of(cls, rubric: Rubric, indicators: Sequence[str] = ()) -> Self:
        refuse(unknown_indicators(indicators, rubric))
        chosen = {name: one for name, one in rubric.indicators.items() if name in (indicators or [name])}
        wording = cls("", rubric.levels, tuple(Entry(n, i.definition, i.anchors) for n, i in chosen.items()))
        return replace(wording, version=f"{rubric.name}@{rubric.version}/{digest_of([wording])[:8]}")

    @property
    def indicators(self) -> tuple[str, ...]:
        return tuple(entry.name for entry in self.entries)

    def entry(self, indicator: str) -> Entry:
        return self.entries[self.indicators.index(indicator)]


@dataclass(frozen=True)
class Drawn:
    """A sampled conversation, or a text that stands alone."""

    id: str
    group_id: str
    stratum: str
    probability: float
    sealed: bool


@dataclass(frozen=True)
class Part:
    """A whole conversation, or one segment of it where the source had divided it already."""

    segment: str | None
    left_out: tuple[str, ...]
    turns: Turns

    @classmethod
    def of(cls, source: Conversation) -> Self:
        # As every reader joins them, so that thirds fall where they will when a frozen set is read.
        said = source if source.is_text else Segments(list(source.speakers), list(source.texts)).joined("")
        turns = tuple(zip(said.speakers, said.texts, strict=True))
        return cls(source.segment, tuple(sorted(source.left_out)), turns)


@dataclass(frozen=True)
class Passage:
    """What a coder reads in one go: a conversation, a third of one, or a text. It is not stored."""

    source: str
    segment: str | None
    is_text: bool
    turns: Turns
    units: tuple[Unit, ...]

    @property
    def key(self) -> tuple[str, str | None]:
        return self.source, self.segment


@dataclass(frozen=True)
class Text:
    """The study's own copy of a conversation, which later changes to the transcripts cannot reach."""

    id: str
    group_id: str
    is_text: bool
    parts: tuple[Part, ...]

    @classmethod
    def all_of(cls, conversations: Iterable[Conversation]) -> Iterator[Self]:
        for name, parts in grouped(conversations, lambda part: part.id).items():
            parts.sort(key=lambda part: part.segment or "")
            yield cls(name, parts[0].group_id, parts[0].is_text, tuple(map(Part.of, parts)))

    @property
    def speakers(self) -> set[str]:
        return {speaker for part in self.parts for speaker, _ in part.turns if speaker}

    def conversation(self, part: Part) -> Conversation:
        speakers, texts = [speaker for speaker, _ in part.turns], [text for _, text in part.turns]
        whole = Conversation(self.id, self.group_id, speakers, texts, is_text=self.is_text)
        return replace(whole, left_out=frozenset(part.left_out), segment=part.segment)

    def passages(self, segments: int) -> Iterator[Passage]:
        for part in self.parts:
            talk = self.conversation(part)
            # Stray lines without a label are nobody in particular, so nobody is asked to rate them.
            units = [unit for unit in units_of(talk, segments) if unit.speaker or not any(talk.speakers)]
            segment_of = segments_of(talk, segments)
            for segment in dict.fromkeys(segment_of):
                turns = tuple(t for t, own in zip(part.turns, segment_of, strict=True) if own == segment)
                if rated := tuple(unit for unit in units if unit.segment == segment):
                    yield Passage(self.id, segment, self.is_text, turns, rated)

    def units(self, segments: int) -> list[Unit]:
        return [unit for passage in self.passages(segments) for unit in passage.units]


@dataclass(frozen=True)
class GoldCode:
    unit_id: str
    indicator: str
    code: int
    note: str


@dataclass(frozen=True)
class Gold:
    """A conversation with settled codes. It serves for training or as a hidden check, never both."""

    text: Text
    training: bool
    coded_by: CodedBy
    codes: tuple[GoldCode, ...]
    known_as: dict[str, str] = field(default_factory=dict)


class Slot(NamedTuple):
    """What one code answers. `occasion` is 2 for a hidden repeat."""

    coder: str
    unit_id: str
    occasion: int
    indicator: str


@dataclass(frozen=True)
class Item:
    """One showing of a unit to a coder. Its `id` is all that a packet says about it.

    Items stand in the order that the coder sees them. `page` counts the packet's passages.
    """

    id: str
    coder: str
    batch: int
    page: int
    unit_id: str
    role: Role
    codebook: str
    takes_over_from: str | None = None

    @property
    def round(self) -> str:
        return f"{'training' if self.role == 'training' else 'batch'}-{self.batch}"

    @property
    def packet(self) -> tuple[str, str]:
        return self.coder, self.round

    def slot(self, indicator: str) -> Slot:
        return Slot(self.coder, self.unit_id, 2 if self.role == "repeat" else 1, indicator)


@dataclass(frozen=True)
class Code:
    """`code` is None for "cannot rate". `imported` numbers the import that brought it."""

    coder: str
    unit_id: str
    occasion: int
    indicator: str
    code: int | None
    note: str
    batch: int | None
    coded_by: CodedBy
    imported: int
    file: str


@dataclass(frozen=True)
class Answer(Code):
    """A line of the record. A `blank` one gives no code: it withdraws one, or holds only a note.

    The revisions gather those of every download so far, as `merging` explains.
    """

    FORMAT: ClassVar[int] = 2

    blank: bool = False
    revision: Mapping[str, int] = field(default_factory=dict)
    note_revision: Mapping[str, int] = field(default_factory=dict)
    #: The cell that it came from, known only while it is being imported.
    place: str = field(default="", compare=False, metadata=UNEXPORTED)

    @property
    def slot(self) -> Slot:
        return Slot(self.coder, self.unit_id, self.occasion, self.indicator)

    @property
    def said(self) -> str:
        return BLANK if self.blank else code_text(self.code)

    def with_code_of(self, other: "Answer") -> Self:
        return replace(self, code=other.code, blank=other.blank, revision=other.revision)


@dataclass(frozen=True)
class Resolution:
    """`after_import` is the last import before it: later codes of that unit are not independent.

    Two are equal if they decide the same, whoever recorded them and when.
    """

    unit_id: str
    indicator: str
    code: int | None
    reason: str
    by: str = field(compare=False)
    originals: dict[str, int | None]
    after_import: int = field(compare=False)

    @property
    def case(self) -> Case:
        return self.unit_id, self.indicator


@dataclass(frozen=True)
class Attempt:
    """A trainee's result on one training packet, from the codes up to `after_import`."""

    coder: str
    batch: int
    after_import: int
    bars: dict[str, float | None]
    passed: dict[str, bool]


def grouped(members: Iterable[Member], key: Callable[[Member], Key]) -> dict[Key, list[Member]]:
    """The groups and their members keep the order in which they came."""
    groups = defaultdict(list)
    for member in members:
        groups[key(member)].append(member)
    return dict(groups)


def code_text(code: int | None) -> str:
    return CANNOT_RATE if code is None else str(code)


def unknown_indicators(names: Iterable[str], rubric: Rubric) -> Iterator[str]:
    for name in names:
        if name not in rubric.indicators:
            near = difflib.get_close_matches(name.lower(), rubric.indicators, n=1)
            advice = f"Did you mean {near[0]!r}?" if near else f"Choose from {', '.join(rubric.indicators)}."
            yield f"The rubric has no indicator {name!r}. {advice}"
