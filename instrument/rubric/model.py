"""A whole rubric, the checks that span its tables, and its digest."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from instrument.files.errors import InputError
from instrument.rubric.base import Number, Origin, Prose, Role, Sentences, Share, Table, Word
from instrument.rubric.dialogue_rules import DialogueRules, Signal
from instrument.rubric.scorecard_rules import Scorecard
from instrument.rubric.stress_rules import StressRules
from instrument.rubric.templates import Expander, TemplateError
from instrument.rubric.wording import Language, Marker
from instrument.units import Unit, are_turns

NAME_PATTERN = r"^[a-z0-9][a-z0-9._-]*$"
VERSION_PATTERN = r"^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)$"

#: One turn, or several of which the last is scored and the one before it is another speaker's.
Passage = str | Annotated[tuple[str, ...], Field(min_length=1)]

DIGEST_LENGTH = 12
MOST_PHRASES = 1_000_000


class MinimalPair(Table):
    """Two passages that every version of the rubric must keep in this order."""

    higher: Passage
    lower: Passage
    note: str = ""


class Indicator(Table):
    definition: Prose
    anchors: Sentences
    limits: Sentences = ()
    lower_is_better: Annotated[bool, Role.PROSE] = False
    cuts: tuple[Number, ...]
    cuts_origin: Origin = "authored"
    #: The kind of unit that `cuts` were fitted on, if that is known. After a fit of points to turns, they
    #: were only moved, so as to keep the share of speakers at each level.
    cuts_fitted_on: Annotated[Literal["speaker", "text", "turn"] | None, Role.PROSE] = None
    #: The cuts for single turns. Without them, a turn is scored as a short text.
    turn_cuts: tuple[Number, ...] | None = None
    confidence_cap: Share = 1.0
    markers: Annotated[tuple[Marker, ...], Role.UNORDERED]
    pairs: Annotated[tuple[MinimalPair, ...], Role.PROSE] = ()
    scorecard: Scorecard | None = None

    def cuts_for(self, units: Sequence[Unit]) -> tuple[float, ...]:
        return self.turn_cuts if self.turn_cuts and are_turns(units) else self.cuts


class Rubric(Table):
    """Make a changed copy with `revised`, which checks it again."""

    format: Annotated[Literal[1], Role.PROSE]
    name: Annotated[Prose, Field(pattern=NAME_PATTERN, max_length=64)]
    version: Annotated[Prose, Field(pattern=VERSION_PATTERN)]
    parent: Annotated[str | None, Role.PROSE] = None
    description: Prose = ""
    credit: Prose = ""
    engine: Literal["dialogue", "stress"]
    engine_revision: Literal[1]
    levels: Annotated[Sentences, Field(min_length=2)]
    caveats: Sentences = ()
    provenance: Annotated[dict[str, Any], Role.PROSE] = {}
    indicators: Annotated[dict[str, Indicator], Field(min_length=1)]
    dialogue: DialogueRules | None = None
    stress: StressRules | None = None
    # Lists reach the digest through the phrases that use them.
    lists: Annotated[dict[Word, tuple[str, ...]], Role.PROSE] = {}
    language: Language = Language()

    @cached_property
    def expander(self) -> Expander:
        return Expander(self.lists)

    @cached_property
    def digest(self) -> str:
        """A hash of exactly what can change a score.

        Raises `InputError` for faulty phrase templates, since this is where all are first expanded.
        """
        reducer = _Reducer(self.expander)
        essence = reducer.reduce(self, "")
        if reducer.problems:
            raise InputError(reducer.problems)
        return _hashed(essence)[:DIGEST_LENGTH]

    @property
    def signature(self) -> str:
        return f"{self.name}@{self.version}+{self.digest}"

    @property
    def markers(self) -> list[tuple[str, Marker]]:
        """Each marker with its indicator's name, in the order that hits number them."""
        return [(name, marker) for name, indicator in self.indicators.items() for marker in indicator.markers]

    @property
    def scorecards(self) -> dict[str, Scorecard]:
        """By indicator, for those that have one."""
        return {name: own.scorecard for name, own in self.indicators.items() if own.scorecard}

    @property
    def signals(self) -> tuple[Signal, ...]:
        """The rules whose hits come from turn structure."""
        return self.dialogue.signals if self.dialogue else ()

    @cached_property
    def marker_order(self) -> str:
        """What the digest leaves out but hits depend on: which marker has which name and number."""
        return self.model_dump_json(include={"indicators": {"__all__": {"markers"}}, "lists": True})

    @property
    def lineage(self) -> list[str]:
        """The signatures of its ancestors, oldest first."""
        recorded = self.provenance.get("lineage")
        earlier = map(str, recorded) if isinstance(recorded, list) else ()
        return list(dict.fromkeys([*earlier, *filter(None, [self.parent])]))

    def chosen_indicators(self, names: Collection[str]) -> tuple[str, ...]:
        """Those named, in the rubric's order. Without `names`, all of them."""
        if unknown := [name for name in names if name not in self.indicators]:
            known = ", ".join(self.indicators)
            raise InputError(f"{self} has no indicator {name!r}. Choose from: {known}." for name in unknown)
        return tuple(name for name in self.indicators if not names or name in names)

    def revised(self, **changes: Any) -> Self:
        """A copy with other values for some fields."""
        return self.model_validate({name: getattr(self, name) for name in type(self).model_fields} | changes)

    def with_indicator(self, name: str, **changes: Any) -> Self:
        """A copy in which one indicator has other values for some fields."""
        changed = Indicator.model_validate(dict(self.indicators[name]) | changes)
        return self.revised(indicators=self.indicators | {name: changed})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rubric) and self.model_dump() == other.model_dump()

    def __hash__(self) -> int:
        return hash(self.signature)

    def __repr__(self) -> str:
        return f"<Rubric {self.signature}>"

    def __str__(self) -> str:
        return self.signature

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        problems = [
            *_name_problems("levels", self.levels),
            *_name_problems("indicators", self.indicators),
            *self._indicator_problems(),
            *self._engine_problems(),
            *self._stress_problems(),
        ]
        if problems:
            raise ValueError("\n".join(problems))
        return self

    def _indicator_problems(self) -> Iterator[str]:
        levels = len(self.levels)
        for name, indicator in self.indicators.items():
            place = f"indicators.{name}"
            for key in ("cuts", "turn_cuts") if indicator.turn_cuts is not None else ("cuts",):
                cuts = list(getattr(indicator, key))
                if len(cuts) != levels - 1:
                    yield f"{place}.{key}: {levels} levels need {levels - 1} cuts, but there are {len(cuts)}"
                if cuts != sorted(cuts):
                    yield f"{place}.{key}: {cuts} descend; put them in rising order"
            if len(indicator.anchors) != levels:
                yield f"{place}.anchors: {levels} levels need one each; found {len(indicator.anchors)}"
            if card := indicator.scorecard:
                yield from (f"{place}.scorecard.{problem}" for problem in card.problems(self.language))
                if card.engine_share != 1 and self.engine != "stress":
                    yield f"{place}.scorecard.engine_share: only the stress engine reads it; remove it"
            signals = [signal for signal in self.signals if signal.indicator == name]
            names = Counter([marker.name for marker in indicator.markers] + [s.name for s in signals])
            for repeated in (marker for marker, count in names.items() if count > 1):
                yield f"{place}.markers: two are named {repeated!r}; rename one"

    def _engine_problems(self) -> Iterator[str]:
        if getattr(self, self.engine, None) is None:
            yield f"the {self.engine} engine needs a [{self.engine}] table; copy it from the built-in rubric"
        for signal in self.signals:
            if signal.indicator not in self.indicators:
                yield (
                    f"dialogue: the signal {signal.name!r} adds to {signal.indicator!r}, which is not an "
                    "indicator here; name one that is, or remove the signal's table"
                )

    def _stress_problems(self) -> Iterator[str]:
        if self.stress is None:
            return
        if self.engine != "stress":
            yield f"stress: the {self.engine} engine does not read this table; remove it"
        elif len(self.indicators) > 1:
            yield f"indicators: the stress engine scores one, but there are {len(self.indicators)}; keep one"
        else:
            [(name, indicator)] = self.indicators.items()
            yield from self.stress.problems(name, indicator.markers, indicator.cuts)


def _name_problems(place: str, names: Iterable[str]) -> Iterator[str]:
    """Coded files may spell these names with any capitals and spacing, so they must differ in more."""
    seen: dict[str, str] = {}
    for name in names:
        key = "".join(name.casefold().replace("_", " ").split())
        if not key:
            yield f"{place}: one has no name; give it one"
        elif key in seen:
            yield f"{place}: {seen[key]!r} and {name!r} cannot be told apart; rename one"
        seen[key] = name


class _Reducer:
    def __init__(self, expander: Expander) -> None:
        self.expander = expander
        self.problems: list[str] = []
        self.phrase_count = 0

    def reduce(self, value: Any, place: str) -> Any:
        if isinstance(value, Table):
            return self._table(value, place)
        if isinstance(value, Mapping):
            return {key: self.reduce(item, f"{place}.{key}") for key, item in value.items()}
        if isinstance(value, tuple):
            return [
                self.reduce(item, f"{place}[{getattr(item, 'name', n + 1)}]") for n, item in enumerate(value)
            ]
        return float(value) + 0.0 if isinstance(value, float) else value

    def _table(self, table: Table, place: str) -> dict[str, Any]:
        essence = {}
        for name, field in type(table).model_fields.items():
            value, inner = getattr(table, name), f"{place}.{name}".lstrip(".")
            # Defaults are left out, so that a later format can add a field and keep old digests.
            if Role.PROSE in field.metadata or value == field.default:
                continue
            if Role.PHRASES in field.metadata:
                essence[name] = self._phrases(value, inner)
            elif Role.UNORDERED in field.metadata:
                essence[name] = sorted(map(_hashed, self.reduce(value, inner)))
            else:
                essence[name] = self.reduce(value, inner)
        return essence

    def _phrases(self, templates: tuple[str, ...], place: str) -> list[str]:
        try:
            phrases = self.expander.phrases(templates)
        except TemplateError as error:
            self.problems.append(f"{place}: {error}")
            return []
        self.phrase_count += len(phrases)
        if self.phrase_count > MOST_PHRASES:
            raise InputError(
                f"{place}: the rubric stands for over {MOST_PHRASES:,} phrases; shorten its lists"
            )
        return phrases


def _hashed(item: Any) -> str:
    """A word stands for itself."""
    if isinstance(item, str):
        return item
    return hashlib.sha256(json.dumps(item, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
