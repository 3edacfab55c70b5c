"""The records that a study keeps. Once written, none is ever changed or removed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import ClassVar, Literal, NamedTuple, Self, TypeVar

from instrument.conversation import Conversation
from instrument.transcripts.transcript import Segments

CANNOT_RATE, BLANK = "cannot rate", "blank"
Role = Literal["sample", "repeat", "gold", "training"]
CodedBy = Literal["people", "model", "unstated"]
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
    turns: tuple[tuple[str | None, str], ...]

    @classmethod
    def of(cls, source: Conversation) -> Self:
        speakers, texts = source.speakers, source.texts
        if not source.is_text:
            # As every reader joins them, so that thirds fall where they will when a frozen set is read.
            joined = Segments(list(speakers), list(texts)).joined("")
            speakers, texts = joined.speakers, joined.texts
        return cls(source.segment, tuple(sorted(source.left_out)), tuple(zip(speakers, texts, strict=True)))


@dataclass(frozen=True)
class Text:
    """The study's own copy of a conversation, which later changes to the transcripts cannot reach."""

    id: str
    group_id: str
    is_text: bool
    parts: tuple[Part, ...]

    @classmethod
    def all_of(cls, conversations: Iterable[Conversation]) -> dict[str, Self]:
        texts = {}
        for name, parts in grouped(conversations, lambda part: part.id).items():
            parts.sort(key=lambda part: part.segment or "")
            texts[name] = cls(name, parts[0].group_id, parts[0].is_text, tuple(map(Part.of, parts)))
        return texts

    def conversations(self) -> list[Conversation]:
        return [
            Conversation(
                self.id,
                self.group_id,
                [speaker for speaker, _ in part.turns],
                [text for _, text in part.turns],
                left_out=frozenset(part.left_out),
                is_text=self.is_text,
                segment=part.segment,
            )
            for part in self.parts
        ]

    @property
    def has_units(self) -> bool:
        voices = ((part, {speaker for speaker, _ in part.turns}) for part in self.parts)
        return any((speakers - {None} or speakers) - set(part.left_out) for part, speakers in voices)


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

    def slot(self, indicator: str) -> "Slot":
        return Slot(self.coder, self.unit_id, 2 if self.role == "repeat" else 1, indicator)


class Slot(NamedTuple):
    """What one code answers. `occasion` is 2 for a hidden repeat."""

    coder: str
    unit_id: str
    occasion: int
    indicator: str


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

    @property
    def slot(self) -> Slot:
        return Slot(self.coder, self.unit_id, self.occasion, self.indicator)


@dataclass(frozen=True)
class Answer(Code):
    """A line of the record. A `blank` one gives no code: it withdraws one, or holds only a note.

    The revisions gather those of every download so far, as `merging` explains.
    """

    FORMAT: ClassVar[int] = 2

    blank: bool = False
    revision: Mapping[str, int] = field(default_factory=dict)
    note_revision: Mapping[str, int] = field(default_factory=dict)

    @property
    def said(self) -> str:
        return BLANK if self.blank else code_text(self.code)

    def with_code_of(self, other: "Answer") -> Self:
        return replace(self, code=other.code, blank=other.blank, revision=other.revision)

    def as_code(self) -> Code:
        return Code(*(getattr(self, own.name) for own in fields(Code)))


@dataclass(frozen=True)
class Resolution:
    """`after_import` is the last import before it: later codes of that unit are not independent."""

    unit_id: str
    indicator: str
    code: int | None
    reason: str
    by: str
    originals: dict[str, int | None]
    after_import: int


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


def codes_in(history: Iterable[Answer]) -> dict[Slot, Code]:
    """Each slot's last code, unless it was withdrawn. An answer that only repeats one changes nothing."""
    codes: dict[Slot, Code] = {}
    for answer in history:
        known = codes.get(answer.slot)
        if answer.blank:
            codes.pop(answer.slot, None)
        elif known is None or (known.code, known.note) != (answer.code, answer.note):
            codes[answer.slot] = answer.as_code()
    return codes


def code_text(code: int | None) -> str:
    return CANNOT_RATE if code is None else str(code)
