"""The base of every table in a rubric, and the field types that tell the digest what a field is."""

from enum import Enum, auto
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints


class Role(Enum):
    PROSE = auto()  # cannot change a score
    UNORDERED = auto()  # the order of its items cannot change a score
    PHRASES = auto()  # templates, which count as the phrases that they stand for


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


Prose = Annotated[str, Role.PROSE]
Sentences = Annotated[tuple[str, ...], Role.PROSE]
Origin = Annotated[Literal["published", "authored", "fitted"], Role.PROSE]
Phrases = Annotated[tuple[str, ...], Role.PHRASES]
Word = Annotated[str, StringConstraints(to_lower=True, min_length=1)]
Words = Annotated[tuple[Word, ...], Role.UNORDERED]
Number = Annotated[float, Field(strict=True)]
Weight = Annotated[Number, Field(ge=-1e6, le=1e6)]
Share = Annotated[Number, Field(ge=0, le=1)]
Count = Annotated[int, Field(strict=True, ge=0, le=1_000_000)]
PositiveCount = Annotated[int, Field(strict=True, ge=1, le=1_000_000)]
