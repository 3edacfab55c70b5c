"""The units that rows name: one for all the spellings of a name, with facts that agree."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple, Self

from coders.reference.log import Log
from instrument.files.numbers import is_missing, parse_number
from instrument.names import loose, one_spelling, tidy
from instrument.prose import listed
from instrument.units import THIRDS, Unit, text_unit_id, unit_id_of

UNIT_FIELDS = (
    "unit_id", "conversation", "speaker", "segment", "group_id", "text", "inclusion_probability", "sealed",
)  # fmt: skip
_ANSWERS = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0", "x"), True),
    **dict.fromkeys(("no", "n", "false", "0", "0.0", ""), False),
}


def yes_or_no(text: str) -> bool | None:
    return _ANSWERS.get(text.strip().casefold())


class Mention(NamedTuple):
    """What a row says of its unit."""

    unit_id: str
    conversation: str
    speaker: str
    segment: str
    group_id: str
    text: str
    inclusion_probability: str
    sealed: str
    place: str

    @classmethod
    def of(cls, cells: Sequence[str], place: str) -> Self:
        unit_id, conversation, speaker, segment, group_id, text, probability, sealed = cells
        name = unit_id and tidy(unit_id)
        if segment := segment and tidy(segment):
            segment = segment.casefold() if segment.casefold() in THIRDS else segment
            # A table of scores has the segment in its own column, and in the id too.
            name = name.removesuffix(f"/{segment}")
        names = name, conversation and tidy(conversation), speaker and tidy(speaker), segment
        return cls(*names, group_id and tidy(group_id), text, probability.strip(), sealed.strip(), place)

    def named_by_text(self) -> Self:
        return self._replace(
            unit_id=hashlib.sha256(tidy(self.text).encode("utf-8", "replace")).hexdigest()[:12]
        )


@dataclass(slots=True, eq=False)
class CodedUnit:
    """`name` is the id of a text, and is empty for a speaker. `group_id` is empty until one is known."""

    name: str
    conversation: str
    speaker: str
    segment: str
    place: str
    group_id: str = ""
    text: str = ""
    inclusion_probability: float | None = None
    sealed: bool = False
    attributes: dict[str, str] = field(default_factory=dict)

    @property
    def unit_id(self) -> str:
        if self.name:
            return text_unit_id(self.name, self.segment)
        return unit_id_of(self.conversation, self.speaker, self.segment)

    @property
    def own_group(self) -> str:
        return self.group_id or self.conversation or self.name

    @property
    def unit(self) -> Unit:
        conversation = None if self.name else self.conversation
        return Unit(self.unit_id, self.own_group, conversation, self.speaker or None, self.segment or None)


class UnitBook:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.mentions: list[Mention] = []
        self._described: dict[int, tuple[Sequence[str], Sequence[str]]] = {}
        self._varying: set[str] = set()

    def add(self, mention: Mention) -> int:
        self.mentions.append(mention)
        return len(self.mentions) - 1

    def describe(self, mention: int, names: Sequence[str], values: Sequence[str]) -> None:
        """Keep a row's other cells. A column that differs within a unit is about ratings, not units."""
        _, known = self._described.setdefault(mention, (names, values))
        if known != values:
            pairs = [(old.strip(), new.strip()) for old, new in zip(known, values, strict=True)]
            self._varying.update(
                n for n, (old, new) in zip(names, pairs, strict=False) if old and new and old != new
            )
            self._described[mention] = names, tuple(old or new for old, new in pairs)

    def units(
        self, rated: Iterable[tuple[int, str]], *, texts_stand_alone: bool
    ) -> tuple[list[CodedUnit], list[int]]:
        """The distinct units, and each mention's position among them. `rated` pairs mentions with coders."""
        conversations, speakers, segments, groups = (
            noted_spellings(role.removesuffix("_id"), set(map(attrgetter(role), self.mentions)), self.log)
            for role in ("conversation", "speaker", "segment", "group_id")
        )
        names = self._names(rated)
        position: dict[tuple[str, ...], int] = {}
        units: list[CodedUnit] = []
        positions = []
        for number, mention in enumerate(self.mentions):
            is_speaker = mention.conversation and mention.speaker
            is_text = mention.unit_id and (not is_speaker or (texts_stand_alone and mention.text.strip()))
            conversation, segment = conversations[mention.conversation], segments[mention.segment]
            if is_text:
                key = names[mention.unit_id], "", "", segment
            else:
                key = "", conversation, speakers[mention.speaker], segment
            positions.append(at := position.setdefault(key, len(units)))
            if at == len(units):
                units.append(CodedUnit(*key, mention.place))
            unit = units[at]
            unit.conversation = unit.conversation or conversation
            self._merge(unit, mention, groups[mention.group_id])
            if number in self._described:
                self._merge_attributes(unit, number)
        for unit in units if self._varying else ():
            unit.attributes = {name: v for name, v in unit.attributes.items() if name not in self._varying}
        self._share_groups(units)
        return units, positions

    def _names(self, rated: Iterable[tuple[int, str]]) -> dict[str, str]:
        """Ids such as `aB3` can differ in case alone: so if their texts differ, or one coder rated both."""
        written = {mention.unit_id for mention in self.mentions}
        if len(set(map(loose, written))) == len(written):
            return {name: name for name in written}
        usual = one_spelling(written)
        spellings, texts = defaultdict(set), defaultdict(set)
        for number, coder in rated:
            mention = self.mentions[number]
            spellings[usual[mention.unit_id], loose(coder)].add(mention.unit_id)
            texts[usual[mention.unit_id]].update({tidy(mention.text)} - {""})
        if any(len(variants) > 1 for variants in (*spellings.values(), *texts.values())):
            return {name: name for name in written}
        return noted_spellings("unit", written, self.log)

    def _merge(self, unit: CodedUnit, mention: Mention, group_id: str) -> None:
        if mention.text.strip():
            if unit.text and tidy(unit.text) != tidy(mention.text):
                self._disagree(unit, mention, "text", unit.text, mention.text)
            unit.text = min(unit.text or mention.text, mention.text)
        if group_id:
            if unit.group_id not in ("", group_id):
                self._disagree(unit, mention, "group", unit.group_id, group_id)
            unit.group_id = group_id
        if mention.inclusion_probability and not is_missing(mention.inclusion_probability):
            probability = parse_number(mention.inclusion_probability)
            if probability is None or not 0 < probability <= 1:
                problem = (
                    f'"{mention.inclusion_probability}" is no inclusion probability. Give one above 0, up to '
                    "1."
                )
                self.log.fault(mention.place, problem)
            elif unit.inclusion_probability not in (None, probability):
                self._disagree(
                    unit, mention, "inclusion probability", f"{unit.inclusion_probability}", f"{probability}"
                )
            unit.inclusion_probability = probability
        if (sealed := bool(mention.sealed) and yes_or_no(mention.sealed)) is None:
            self.log.fault(
                mention.place, f'"{mention.sealed}" is neither yes nor no. Say whether the unit is sealed.'
            )
        unit.sealed |= bool(sealed)

    def _merge_attributes(self, unit: CodedUnit, mention: int) -> None:
        for name, value in zip(*self._described[mention], strict=False):
            if value.strip() and unit.attributes.setdefault(name, value.strip()) != value.strip():
                self._varying.add(name)

    def _disagree(self, unit: CodedUnit, mention: Mention, what: str, first: str, second: str) -> None:
        self.log.problems.append(
            f'{mention.place}: the {what} of {unit.unit_id} is "{tidy(second)[:40]}", but it is '
            f'"{tidy(first)[:40]}" '
            f"in another row (the unit is first at {unit.place}). Make them the same, or give each unit its "
            "own id."
        )

    def _share_groups(self, units: Sequence[CodedUnit]) -> None:
        """A conversation's speakers are never apart in a split."""
        groups: dict[str, str] = {}
        for unit in units:
            key = unit.conversation or unit.name
            if unit.group_id and groups.setdefault(key, unit.group_id) != unit.group_id:
                self.log.problems.append(
                    f'{unit.place}: {key} is in the group "{unit.group_id}", and elsewhere in '
                    f'"{groups[key]}". '
                    "A conversation has one group. If the column means something else, such as a condition, "
                    "rename it or give --column ignore=HEADER."
                )
        for unit in units:
            unit.group_id = groups.get(unit.conversation or unit.name, "")
        if groups and (lone := sorted({unit.own_group for unit in units if not unit.group_id})):
            self.log.warnings.append(
                f"These have no group_id, so each is a group of its own: {listed(lone)}."
            )


def noted_spellings(what: str, names: Iterable[str], log: Log) -> dict[str, str]:
    usual = one_spelling(names)
    if changed := sorted(f'"{name}" as "{form}"' for name, form in usual.items() if name != form):
        log.notes.append(f"Spellings of one {what} were read alike: {listed(changed)}.")
    return usual
