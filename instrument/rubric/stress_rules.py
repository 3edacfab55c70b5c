"""The rubric's `[stress]` tables: the numbers of the stress engine.

Rules name categories and never markers, because a marker's name is outside the digest.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from instrument.rubric.base import Count, Number, Origin, PositiveCount, Prose, Role, Table, Words
from instrument.rubric.wording import Marker

Component = Literal["lexical", "context_threat", "social_evaluative", "outrage", "calming"]
Raised = Literal["context_threat", "social_evaluative", "outrage"]
COMPONENTS: tuple[Component, ...] = get_args(Component)
Categories = Annotated[tuple[str, ...], Role.UNORDERED, Field(min_length=1)]


class Bounds(Table):
    """Each component lies between 0 and its bound, and so does their `total`."""

    lexical: Count
    context_threat: Count
    social_evaluative: Count
    outrage: Count
    calming: Annotated[int, Field(strict=True, ge=-1_000_000, le=0)]
    total: PositiveCount
    origin: Origin = "authored"


class Lexical(Table):
    """With `half_at`, a weighed sum x gives bound * x / (x + half_at), so each further signal adds less."""

    factor: Annotated[Number, Field(gt=0, le=1000)]
    strongest_per_category: bool
    half_at: PositiveCount | None = None
    origin: Origin = "authored"


class Length(Table):
    """What occurs once in every `words` words counts in full, and what is rarer by the root of its rate."""

    words: PositiveCount
    exempt: Annotated[tuple[str, ...], Role.UNORDERED] = ()
    origin: Origin = "authored"


class Denials(Table):
    """Markers of these categories add nothing. A match that starts inside one is skipped as negated."""

    categories: Categories
    origin: Origin = "authored"


class Modifiers(Table):
    """Signals of these categories count only beside another positive signal or frame: "very", "the rent"."""

    categories: Categories
    same_sentence: bool = False
    origin: Origin = "authored"


class Frame(Table):
    """Its adjustment is the weight of the strongest marker found in its categories."""

    name: Prose
    component: Raised | Literal["calming"]
    categories: Categories
    origin: Origin = "authored"


class Boost(Table):
    """Added once when any marker of the category is found."""

    category: str
    component: Raised
    points: Count
    origin: Origin = "authored"


class Emphasis(Table):
    """Added to outrage once, for a run of exclamation marks or of capitals.

    If there are `words`, capitals count only where they spell one of them, which an acronym does not.
    """

    points: Count
    exclamation_marks: PositiveCount
    capitals: PositiveCount
    words: Words = ()
    origin: Origin = "authored"


class Grades(Table):
    """The least values that are called moderate and high. Any less is low."""

    moderate: PositiveCount
    high: PositiveCount
    origin: Origin = "authored"

    def grade(self, value: int) -> str:
        return "high" if value >= self.high else "moderate" if value >= self.moderate else "low"

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.moderate > self.high:
            raise ValueError(f"`moderate` ({self.moderate}) is above `high` ({self.high}); lower it")
        return self


class SemanticFrame(Grades):
    """Each category found gives its points once. Weights play no part, so a re-fit leaves these alone."""

    name: Prose
    points: dict[str, PositiveCount]
    guards_floor: bool = False


class Floor(Table):
    """A high guarding frame lifts a positive result to `value`, which must reach `level`."""

    value: PositiveCount
    level: Annotated[PositiveCount, Role.PROSE]
    origin: Origin = "authored"


class ConfidenceLabel(Table):
    """A signal or a context frame is one match, however often it occurs."""

    high_matches: Count
    high_frames: Count
    medium_matches: Count
    medium_words: Count
    origin: Origin = "authored"


class Safety(Table):
    """Markers of these categories set the flag. Unless `scored`, they add nothing whatever their weight.

    Only the denials in `denied_by` reach them: "nobody would miss me" is no denial of self-harm.
    """

    categories: Categories
    scored: bool = False
    denied_by: Annotated[tuple[str, ...], Role.UNORDERED] = ()
    message: Prose
    origin: Origin = "authored"


class StressRules(Table):
    notice: Prose
    bounds: Bounds
    lexical: Lexical
    length: Length | None = None
    modifiers: Modifiers | None = None
    denials: Denials | None = None
    frames: Annotated[tuple[Frame, ...], Role.UNORDERED] = ()
    boosts: Annotated[tuple[Boost, ...], Role.UNORDERED] = ()
    emphasis: Emphasis | None = None
    semantic_frames: Annotated[tuple[SemanticFrame, ...], Role.UNORDERED] = ()
    floor: Floor | None = None
    outrage_label: Grades
    confidence_label: ConfidenceLabel
    safety: Safety | None = None
    # By the largest component. `calming` serves when none is positive.
    suggestions: Annotated[dict[Component, str], Role.PROSE]

    def frame_of(self, marker: Marker) -> Frame | None:
        return next((frame for frame in self.frames if marker.category in frame.categories), None)

    def is_safety(self, marker: Marker) -> bool:
        return self.safety is not None and marker.category in self.safety.categories

    def is_modifier(self, marker: Marker) -> bool:
        return self.modifiers is not None and marker.category in self.modifiers.categories

    @property
    def _unscored(self) -> tuple[str, ...]:
        flagging = self.safety.categories if self.safety and not self.safety.scored else ()
        return flagging + (self.denials.categories if self.denials else ())

    def weight_of(self, marker: Marker) -> float:
        return 0.0 if marker.category in self._unscored else marker.weight

    def is_denial(self, marker: Marker) -> bool:
        return self.denials is not None and marker.category in self.denials.categories

    def denies_safety(self, marker: Marker) -> bool:
        return self.safety is not None and marker.category in self.safety.denied_by

    def is_exempt(self, category: str | None) -> bool:
        """Whether it counts in full in a text of any length."""
        return self.length is None or category in self.length.exempt

    def is_signal(self, marker: Marker) -> bool:
        """Only signals may be re-weighted or retired by a fit: the floor and the flag rest on the rest."""
        return self.frame_of(marker) is None and not self.is_safety(marker) and not self.is_denial(marker)

    def problems(self, indicator: str, markers: Sequence[Marker], cuts: Sequence[float]) -> Iterator[str]:
        """Where these rules and the rubric's indicator contradict each other."""
        for marker in markers:
            frame = self.frame_of(marker)
            if frame and marker.weight and (marker.weight < 0) != (frame.component == "calming"):
                yield (
                    f"indicators.{indicator}.markers[{marker.name}].weight: {marker.weight:g} has the wrong "
                    f"sign for the frame {frame.name!r}, which goes to {frame.component}; reverse it"
                )
        if self.floor is None:
            return
        value, level = self.floor.value, self.floor.level
        if level > len(cuts):
            yield f"stress.floor.level: there is no level {level}; give one from 1 to {len(cuts)}"
        elif cuts[level - 1] > value:
            yield (
                f"indicators.{indicator}.cuts: cut {level} is {cuts[level - 1]:g}, so text at the floor of "
                f"{value} would not reach level {level}; lower that cut to {value} or less"
            )

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        problems = list(self._own_problems())
        if problems:
            raise ValueError("\n".join(problems))
        return self

    def _own_problems(self) -> Iterator[str]:
        owners = [owner for owner in (*self.frames, self.modifiers) if owner]
        claimed = Counter([*(category for owner in owners for category in owner.categories), *self._unscored])
        for category in (category for category, count in claimed.items() if count > 1):
            yield f"the category {category!r} is listed twice (frames, modifiers, denials, safety); keep one"
        counting = {boost.category for boost in self.boosts}.union(*(f.points for f in self.semantic_frames))
        for category in sorted(counting.intersection(self._unscored)):
            table = "denials" if self.denials and category in self.denials.categories else "safety"
            yield f"the {table} category {category!r} may not change the number; list it nowhere else"
        if self.floor and self.floor.value > self.bounds.total:
            yield f"the floor, {self.floor.value}, is above the highest score, {self.bounds.total}; lower it"
        if missing := [component for component in COMPONENTS if component not in self.suggestions]:
            yield f"`suggestions` lacks {', '.join(missing)}; give one for each component"
