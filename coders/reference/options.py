"""The options for reading codes: as callers give them, and checked."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, cast

from coders.reference.cells import codebook_labels
from coders.reference.model import CodedBy
from coders.reference.names import ROLES, squashed, take_name
from coders.reference.scale import Scale, ScaleSource
from instrument.files.errors import InputError
from instrument.files.numbers import parse_number
from instrument.texts.options import Pairs, TextOptions, pairs_of

if TYPE_CHECKING:
    from instrument.rubric import Rubric

MissingCodes = str | float | Sequence[str | float]

#: What `--column` can say of several columns at once.
COLUMN_LISTS = ("coders", "indicators", "ignore")
_WHO: Mapping[str, CodedBy] = {
    **dict.fromkeys(("people", "person", "human", "humans"), "people"),
    **dict.fromkeys(("model", "models", "llm", "modellabelled", "modellabeled"), "model"),
    "unstated": "unstated",
}


class ReferenceOptions(TextOptions, total=False):
    """The keyword options of every function that reads a reference set. See `read_reference`."""

    transcripts: Any
    scale: ScaleSource | None
    continuous: bool
    map: Pairs | None
    missing: MissingCodes | None
    label: Pairs | None
    repeats: Any
    loops: str | os.PathLike[str] | None
    coded_by: str | None


@dataclass(frozen=True)
class Settings:
    """Checked options, with what the reader needs of the rubric."""

    rubric: "Rubric"
    needs_text: bool
    scale: Scale
    continuous: bool
    #: The rubric's indicator for each name that stands for one, by squashed name.
    known: Mapping[str, str]
    #: `--map`, as given.
    mapped: Mapping[str, str]
    missing: tuple[str, ...]
    #: `--column`: each role or indicator with a header.
    columns: tuple[tuple[str, str], ...]
    labels: Mapping[str, float]
    coded_by: CodedBy | None

    @classmethod
    def of(cls, rubric: "Rubric", options: ReferenceOptions, *, needs_text: bool) -> Self:
        if unknown := sorted(set(options) - set(ReferenceOptions.__annotations__)):
            raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
        own = {squashed(name): name for name in rubric.indicators}
        scale = Scale.of(options.get("scale"), levels=len(rubric.levels))
        mapped = _mapped(options.get("map"), own, any_name=scale.declared and not needs_text)
        known = own | {squashed(ours): ours for ours in mapped.values()}
        return cls(
            rubric=rubric,
            needs_text=needs_text,
            scale=scale,
            continuous=bool(options.get("continuous")),
            known=known | {squashed(theirs): ours for theirs, ours in mapped.items()},
            mapped=mapped,
            missing=missing_codes(options.get("missing")),
            columns=column_roles(options.get("column"), known=[*ROLES, *COLUMN_LISTS, *known.values()]),
            labels=labels_of(options.get("label")),
            coded_by=_coded_by(options.get("coded_by")),
        )

    @property
    def takes_any_indicator(self) -> bool:
        return self.scale.declared and not self.needs_text and not self.mapped

    @cached_property
    def spellings(self) -> dict[str, str]:
        """Each known name as `--map` or the rubric spells it, by its squashed form."""
        given = {squashed(theirs): theirs for theirs in reversed(list(self.mapped))}
        return {key: given.get(key, ours) for key, ours in self.known.items() if key}

    def names_an_indicator(self, text: str) -> bool:
        return take_name(text, self.known)[0] is not None

    def missing_for(self, *names: str) -> tuple[str, ...]:
        """The missing codes of one variable: those given plainly, and those given as NAME=CODE for it."""
        keys = {"", *map(squashed, names)}
        pairs = (code.rpartition("=") for code in self.missing)
        return tuple(code for name, _, code in pairs if squashed(name) in keys)

    def labels_for(self, indicator: str | None) -> dict[str, float]:
        """The code that each word stands for: by the codebook, unless `--label` says otherwise."""
        entry = self.rubric.indicators.get(indicator or "")
        by_codebook = codebook_labels(self.rubric.levels, entry.anchors if entry else (), self.scale)
        return {**by_codebook, **self.labels}


def text_options(options: ReferenceOptions) -> TextOptions:
    """Those that were given and concern the transcripts. `groups` applies to codes without them too."""
    names = TextOptions.__annotations__.keys() - {"groups", "column"}
    return cast(TextOptions, {name: value for name, value in options.items() if name in names and value})


def missing_codes(given: MissingCodes | None) -> tuple[str, ...]:
    if given is None:
        return ()
    return tuple(map(str, [given] if isinstance(given, str | int | float) else given))


def column_roles(given: Pairs | None, *, known: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """`--column ROLE=HEADER`. The sides may be swapped, as they are in `--map`."""
    roles = {squashed(role): role for role in known}
    if "unitid" in roles:
        roles |= {"unit": "unit_id", "group": "group_id"}
    pairs = []
    for left, right in pairs_of(given, "--column", "speaker=Name"):
        swapped = squashed(left) not in roles and squashed(right) in roles
        role, header = (right, left) if swapped else (left, right)
        pairs.append((roles.get(squashed(role), role), header))
    return tuple(pairs)


def labels_of(given: Pairs | None) -> dict[str, float]:
    """`--label WORDS=CODE`, by squashed words."""
    labels = {}
    for label, code in pairs_of(given, "--label", "Often=3"):
        if (number := parse_number(code)) is None:
            raise InputError(f"--label {label}={code}: {code!r} is not a number. Write it as in Often=3.")
        labels[squashed(label) or label] = number
    return labels


def who_coded(text: str) -> CodedBy | None:
    return _WHO.get(squashed(text))


def _coded_by(given: str | None) -> CodedBy | None:
    if given is None:
        return None
    if (who := who_coded(given)) is None:
        raise InputError(f"--coded-by {given!r} is not known. Give people or model.")
    return who


def _mapped(given: Pairs | None, own: Mapping[str, str], *, any_name: bool) -> dict[str, str]:
    mapped: dict[str, str] = {}
    problems = []
    for theirs, written in pairs_of(given, "--map", "openness=receptiveness"):
        ours = own.get(squashed(written), written)
        if squashed(written) not in own and not any_name:
            problems.append(
                f"--map {theirs}={written}: the rubric has no indicator {written!r}. "
                f"Put one of these on the right: {', '.join(own.values())}."
            )
        if mapped.setdefault(theirs, ours) != ours:
            problems.append(f"--map gives {theirs!r} two meanings, {mapped[theirs]} and {ours}. Keep one.")
    if problems:
        raise InputError(problems)
    return mapped
