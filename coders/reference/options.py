"""The options for reading codes: as callers give them, and checked."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, cast

from coders.reference.cells import codebook_labels
from coders.reference.model import CodedBy
from coders.reference.names import ROLES, squashed, take_name
from coders.reference.scale import NOMINAL, Scale
from instrument.files.errors import InputError
from instrument.files.numbers import parse_number
from instrument.names import loose
from instrument.texts.options import Pairs, TextOptions, pairs_of

if TYPE_CHECKING:
    from instrument.rubric import Rubric

MissingCodes = str | float | Sequence[str | float]
ScaleSource = Pairs | tuple[float, float]

#: What `--column` can say of several columns at once.
COLUMN_LISTS = ("coders", "indicators", "ignore")
#: `act:Probing` names a category. With a space, `Q1: Curiosity` is a header.
_CATEGORY = re.compile(r"(.+?):(\S.*)")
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
    coders_in_rows: bool
    anonymous_coders: bool
    adjudicated: str | Sequence[str] | None
    independent: str | Sequence[str] | None


@dataclass(frozen=True)
class Settings:
    """Checked options, with what the reader needs of the rubric."""

    rubric: "Rubric"
    needs_text: bool
    #: The scale of an indicator that has none of its own in `scales`, which go by the names as given.
    scale: Scale
    scales: Mapping[str, Scale]
    #: The scales of a study's codebook, which hold for those of its indicators that a file has.
    expected: Mapping[str, Scale]
    continuous: bool
    #: The indicator for each name that stands for one, by squashed name.
    known: Mapping[str, str]
    #: `--map`, as given.
    mapped: Mapping[str, str]
    #: Those that make a yes/no indicator: the nominal one, its category and the new name.
    recodes: tuple[tuple[str, str, str], ...]
    missing: tuple[str, ...]
    #: `--column`: each role or indicator with a header.
    columns: tuple[tuple[str, str], ...]
    labels: Mapping[str, float]
    coded_by: CodedBy | None
    coders_in_rows: bool
    anonymous_coders: bool
    #: Coders' names, as `loose` gives them.
    adjudicated: frozenset[str]
    independent: frozenset[str]

    @classmethod
    def of(
        cls, rubric: "Rubric", options: ReferenceOptions, *, needs_text: bool, expected: Pairs = ()
    ) -> Self:
        if unknown := sorted(set(options) - set(ReferenceOptions.__annotations__)):
            raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
        codebook = stated_scales(expected, levels=len(rubric.levels))
        own = {squashed(name): name for name in (*rubric.indicators, *codebook)}
        scales = stated_scales(options.get("scale"), levels=len(rubric.levels))
        scale = scales.pop("", Scale.of(None, levels=len(rubric.levels)))
        mapped = _mapped(
            options.get("map"), own, needs_text=needs_text, has_scale=scale.declared or bool(scales)
        )
        recodes = [
            (m[1], m[2], ours) for theirs, ours in mapped.items() if (m := _CATEGORY.fullmatch(theirs))
        ]
        known = {} if needs_text else {squashed(name): name for name in scales}
        known |= own | {squashed(ours): ours for ours in mapped.values()}
        known |= {
            squashed(theirs): ours for theirs, ours in mapped.items() if not _CATEGORY.fullmatch(theirs)
        }
        known |= {squashed(theirs): theirs for theirs, _, _ in recodes}
        return cls(
            rubric=rubric,
            needs_text=needs_text,
            scale=scale,
            scales=scales | {theirs: Scale.of(NOMINAL, levels=0) for theirs, _, _ in recodes},
            expected=codebook,
            continuous=bool(options.get("continuous")),
            known=known,
            mapped=mapped,
            recodes=tuple(recodes),
            missing=_several(options.get("missing")),
            columns=column_roles(options.get("column"), known=[*ROLES, *COLUMN_LISTS, *known.values()]),
            labels=_labels(options.get("label")),
            coded_by=_coded_by(options.get("coded_by")),
            coders_in_rows=bool(options.get("coders_in_rows")),
            anonymous_coders=bool(options.get("anonymous_coders")),
            adjudicated=frozenset(map(loose, _several(options.get("adjudicated")))),
            independent=frozenset(map(loose, _several(options.get("independent")))),
        )

    @property
    def takes_any_indicator(self) -> bool:
        return self.scale.declared and not self.needs_text and not self.mapped

    @property
    def has_categories(self) -> bool:
        return any(scale.nominal for scale in (self.scale, *self.scales.values(), *self.expected.values()))

    @cached_property
    def spellings(self) -> dict[str, str]:
        """Each known name as `--map` or the rubric spells it, by its squashed form."""
        given = {squashed(theirs): theirs for theirs in reversed(list(self.mapped))}
        return {key: given.get(key, ours) for key, ours in self.known.items() if key}

    def names_an_indicator(self, text: str) -> bool:
        return take_name(text, self.known)[0] is not None

    def own_scale(self, *names: str) -> Scale | None:
        """The scale that `--scale NAME=...` gives one of these names."""
        keys = set(map(squashed, names))
        stated = reversed([*self.expected.items(), *self.scales.items()])
        return next((scale for name, scale in stated if squashed(name) in keys), None)

    def missing_for(self, *names: str) -> tuple[str, ...]:
        """The missing codes of one variable: those given plainly, and those given as NAME=CODE for it."""
        keys = {"", *map(squashed, names)}
        pairs = (code.rpartition("=") for code in self.missing)
        return tuple(code for name, _, code in pairs if squashed(name) in keys)

    def labels_for(self, indicator: str | None, scale: Scale | None = None) -> dict[str, float]:
        """The code that each word stands for: by the codebook, unless `--label` says otherwise."""
        entry = self.rubric.indicators.get(indicator or "")
        by_codebook = codebook_labels(self.rubric.levels, entry.anchors if entry else (), scale or self.scale)
        return {**by_codebook, **self.labels}


def text_options(options: ReferenceOptions) -> TextOptions:
    """Those that were given and concern only transcripts. `groups` and `column` apply to codes too."""
    names = TextOptions.__annotations__.keys() - {"groups", "column"}
    return cast(TextOptions, {name: value for name, value in options.items() if name in names and value})


def column_roles(given: Pairs | None, *, known: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """`--column ROLE=HEADER`. The sides may be swapped, as they are in `--map`."""
    roles = {squashed(role): role for role in known}
    roles |= {"unit": "unit_id", "group": "group_id", "conversationid": "conversation"}
    pairs = []
    for left, right in pairs_of(given, "--column", "speaker=Name"):
        swapped = squashed(left) not in roles and squashed(right) in roles
        role, header = (right, left) if swapped else (left, right)
        pairs.append((roles.get(squashed(role), role), header))
    return tuple(pairs)


def who_coded(text: str) -> CodedBy | None:
    return _WHO.get(squashed(text))


def _several(given: MissingCodes | None) -> tuple[str, ...]:
    return tuple(
        map(str, [given] if isinstance(given, str | int | float) else () if given is None else given)
    )


def stated_scales(given: ScaleSource | None, *, levels: int) -> dict[str, Scale]:
    """By name. That for all other indicators has the empty name."""

    def text(scale: Any) -> str:
        return scale if isinstance(scale, str) else "..".join(map(str, scale))

    if isinstance(given, Mapping):
        texts = [f"{name}={text(scale)}" for name, scale in given.items()]
    elif given and (isinstance(given, str) or not isinstance(given[0], str)):
        texts = [text(given)]
    else:
        texts = list(map(str, given or ()))
    scales: dict[str, Scale] = {}
    for name, _, written in (one.rpartition("=") for one in texts):
        if scales.setdefault(name.strip(), scale := Scale.of(written, levels=levels)) != scale:
            raise InputError(
                f"--scale is both {scales[name.strip()]} and {scale}. Give one, or name the indicator of "
                "each, as in --scale curiosity=1..7."
            )
    return scales


def _labels(given: Pairs | None) -> dict[str, float]:
    """`--label WORDS=CODE`, by squashed words."""
    labels = {}
    for label, code in pairs_of(given, "--label", "Often=3"):
        if (number := parse_number(code)) is None:
            raise InputError(f"--label {label}={code}: {code!r} is not a number. Write it as in Often=3.")
        labels[squashed(label) or label] = number
    return labels


def _coded_by(given: str | None) -> CodedBy | None:
    if given is not None and who_coded(given) is None:
        raise InputError(f"--coded-by {given!r} is not known. Give people or model.")
    return who_coded(given or "")


def _mapped(
    given: Pairs | None, own: Mapping[str, str], *, needs_text: bool, has_scale: bool
) -> dict[str, str]:
    mapped: dict[str, str] = {}
    problems = []
    for theirs, written in pairs_of(given, "--map", "openness=receptiveness"):
        ours = own.get(squashed(written), written)
        if squashed(written) not in own and (needs_text or not (has_scale or _CATEGORY.fullmatch(theirs))):
            problems.append(
                f"--map {theirs}={written}: the rubric has no indicator {written!r}. "
                f"Put one of these on the right: {', '.join(own.values())}."
            )
        if mapped.setdefault(theirs, ours) != ours:
            problems.append(f"--map gives {theirs!r} two meanings, {mapped[theirs]} and {ours}. Keep one.")
    if problems:
        raise InputError(problems)
    return mapped
