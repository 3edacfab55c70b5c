"""The records that a study keeps. Once written, none is ever changed or removed."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple, Self, TypeVar

from instrument.conversation import Conversation
from instrument.results import UNEXPORTED
from instrument.transcripts.transcript import Segments
from instrument.units import Unit, UnitKind, are_turns, segments_of, units_of

CANNOT_RATE, BLANK = "cannot rate", "blank"
FEWEST_EARLIER_TURNS, MOST_EARLIER_TURNS = 3, 20
#: A level, 0 or 1 for no or yes, or the name of a category.
Value = int | str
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

    @property
    def reach(self) -> float:
        """For turns, the chance that their conversation was drawn."""
        return self.probability / (self.drawn / self.population)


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
    unit: UnitKind = "speaker"


@dataclass(frozen=True)
class Drawn:
    """A sampled conversation, turn, or text that stands alone."""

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
    #: Each turn's number, where turns are the units.
    numbers: tuple[int, ...] = ()

    @classmethod
    def of(cls, source: Conversation) -> Self:
        numbers = tuple(source.turn_numbers or ())
        # As every reader joins them, so that thirds fall where they will when a frozen set is read.
        whole = source.is_text or numbers
        said = source if whole else Segments(list(source.speakers), list(source.texts)).joined("")
        turns = tuple(zip(said.speakers, said.texts, strict=True))
        return cls(source.segment, tuple(sorted(source.left_out)), turns, numbers)

    def leading_to(self, at: int) -> Turns:
        """A turn after its context: the last few turns, and all that the other speaker last said."""
        earlier = self.turns[max(at - MOST_EARLIER_TURNS, 0) : at]
        runs = [len(list(run)) for _, run in groupby(who for who, _ in reversed(earlier))]
        goes_on = bool(earlier) and earlier[-1][0] == self.turns[at][0]
        return (*earlier[-max(FEWEST_EARLIER_TURNS, sum(runs[: 1 + goes_on])) :], self.turns[at])


@dataclass(frozen=True)
class Passage:
    """What a coder reads in one go: a conversation, a third of one, a text, or a turn after its context."""

    text_id: str
    segment: str | None
    is_text: bool
    turns: Turns
    units: tuple[Unit, ...]

    @property
    def is_turn(self) -> bool:
        return are_turns(self.units)

    @property
    def source(self) -> str:
        """What is drawn and assigned as one: the turn, or else the whole conversation or text."""
        return self.units[0].unit_id if self.is_turn else self.text_id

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

    @cached_property
    def speakers(self) -> set[str]:
        return {speaker for part in self.parts for speaker, _ in part.turns if speaker}

    @cached_property
    def said(self) -> dict[int, str]:
        """The words of each numbered turn."""
        return {n: turn[1] for part in self.parts for n, turn in zip(part.numbers, part.turns, strict=False)}

    def conversation(self, part: Part) -> Conversation:
        speakers, texts = [speaker for speaker, _ in part.turns], [text for _, text in part.turns]
        whole = Conversation(self.id, self.group_id, speakers, texts, is_text=self.is_text)
        numbers = part.numbers or None
        return replace(whole, left_out=frozenset(part.left_out), segment=part.segment, turn_numbers=numbers)

    def passages(self, segments: int, turns: Container[str] | None = None) -> Iterator[Passage]:
        """Where turns are the units, `turns` can name those that are wanted."""
        for part in self.parts:
            talk = self.conversation(part)
            units = _rated(talk, segments)
            if part.numbers:
                position: dict[int | None, int] = {number: at for at, number in enumerate(part.numbers)}
                for unit in (unit for unit in units if turns is None or unit.unit_id in turns):
                    yield Passage(self.id, part.segment, False, part.leading_to(position[unit.turn]), (unit,))
                continue
            segment_of = segments_of(talk, segments)
            for segment in dict.fromkeys(segment_of):
                said = tuple(t for t, own in zip(part.turns, segment_of, strict=True) if own == segment)
                if rated := tuple(unit for unit in units if unit.segment == segment):
                    yield Passage(self.id, segment, self.is_text, said, rated)

    def units(self, segments: int) -> list[Unit]:
        return [unit for part in self.parts for unit in _rated(self.conversation(part), segments)]


def _rated(talk: Conversation, segments: int) -> list[Unit]:
    """Stray lines without a label are nobody in particular, so nobody is asked to rate them."""
    labelled = any(talk.speakers)
    return [unit for unit in units_of(talk, segments) if unit.speaker or not labelled]


@dataclass(frozen=True)
class Undrawn:
    """One that a top-up may yet draw. Without a `stratum`, a conversation whose turns had no chance."""

    id: str
    stratum: str | None


@dataclass(frozen=True)
class TopUp:
    """The one addition to a sample. `strata` and `sample` cover both draws, and `texts` are the new ones."""

    strata: tuple[Stratum, ...]
    sample: tuple[Drawn, ...]
    texts: tuple[Text, ...]
    notices: tuple[str, ...]
    known_as: dict[str, str]


@dataclass(frozen=True)
class GoldCode:
    unit_id: str
    indicator: str
    code: Value
    note: str


@dataclass(frozen=True)
class Gold:
    """Settled codes of a conversation. They serve for training or as a hidden check, never both."""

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
    code: Value | None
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
    code: Value | None
    reason: str
    by: str = field(compare=False)
    originals: dict[str, Value | None]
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


def code_text(code: Value | None) -> str:
    return CANNOT_RATE if code is None else str(code)
