"""What coders are told: each indicator's definition and the codes to choose from, and none of the markers."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

from coders.reference.cells import CellRules, NoCode
from coders.reference.names import ROLES, squashed
from coders.reference.options import ScaleSource, stated_scales
from coders.reference.scale import YES_NO, Scale
from coders.study.arguments import refuse
from coders.study.model import Value, grouped
from coders.study.records import digest_of
from instrument.files.errors import InputError
from instrument.files.tables import Row, TableSource, read_table
from instrument.names import loose, tidy
from instrument.rubric import Rubric

Kind = Literal["levels", "yes/no", "nominal"]
NO_AND_YES = ("No", "Yes")
_PRESENCE = ("It does not show here.", "It shows here, however briefly.")
#: For categories. The page has other uses for the letters that are missing.
_KEYS = "1234567890abcefghilmpqsvwyz"
_COLUMNS = {"indicator": ["variable"], "category": ["code"], "definition": ["description", "meaning"]}


class Choice(NamedTuple):
    code: Value
    label: str
    anchor: str
    #: What gives it on the coding page.
    key: str

    @property
    def title(self) -> str:
        return self.label if self.code == self.label else f"{self.code}, {self.label}"


@dataclass(frozen=True)
class Entry:
    """`anchors` describe the rubric's levels, or no and yes, or the `categories`."""

    name: str
    definition: str
    anchors: tuple[str, ...]
    kind: Kind = "levels"
    categories: tuple[str, ...] = ()
    #: Whether the study's own table gave the wording, and not the rubric.
    from_table: bool = False


@dataclass(frozen=True)
class Codebook:
    """`version` is the rubric's name and version with a digest of the wording, so any edit shows."""

    version: str
    levels: tuple[str, ...]
    entries: tuple[Entry, ...]

    @classmethod
    def of(cls, rubric: Rubric, entries: Iterable[Entry]) -> Self:
        wording = cls("", rubric.levels, tuple(entries))
        return replace(wording, version=f"{rubric.name}@{rubric.version}/{digest_of([wording])[:8]}")

    @property
    def indicators(self) -> tuple[str, ...]:
        return tuple(entry.name for entry in self.entries)

    @property
    def kinds(self) -> dict[str, Kind]:
        return {entry.name: entry.kind for entry in self.entries}

    @property
    def scales(self) -> dict[str, str]:
        """Of the indicators that are not coded on the rubric's levels, as `--scale` would give them."""
        return {name: kind for name, kind in self.kinds.items() if kind != "levels"}

    def entry(self, indicator: str) -> Entry:
        return self.entries[self.indicators.index(indicator)]

    def choices(self, indicator: str) -> dict[Value, Choice]:
        entry = self.entry(indicator)
        labels = entry.categories or (NO_AND_YES if entry.kind == "yes/no" else self.levels)
        codes: Sequence[Value] = entry.categories or range(len(labels))
        keys = _KEYS if entry.categories else map(str, codes)
        return {one.code: one for one in map(Choice, codes, labels, entry.anchors, keys)}

    def value_of(self, indicator: str, written: str) -> Value | None:
        """The code that a cell gives by its number or its label, if it is one."""
        named = {loose(str(name)): one.code for one in self.choices(indicator).values() for name in one[:2]}
        return named.get(loose(written))

    def distance(self, indicator: str, one: Value, other: Value) -> int:
        """In levels. Categories are all equally far apart."""
        is_nominal = self.kinds[indicator] == "nominal"
        return int(one != other) if is_nominal else abs(int(one) - int(other))

    def allowed(self, indicator: str) -> str:
        """The codes, for a sentence."""
        entry = self.entry(indicator)
        if entry.kind == "nominal":
            return f"one of {', '.join(entry.categories)}"
        return "1 for yes or 0 for no" if entry.kind == "yes/no" else f"one of 0 to {len(self.levels) - 1}"


def new_codebook(
    rubric: Rubric, names: Sequence[str], scale: ScaleSource | None, table: "TableSource | None", usual: Kind
) -> Codebook:
    """The table's indicators and those named. With neither, all the rubric's."""
    own = {} if table is None else table_entries(table, rubric)
    scales = stated_scales(scale, levels=len(rubric.levels))
    refuse(
        unknown_indicators((name for name in [*names, *scales] if name and name not in own), rubric),
        (
            f"The codebook's table gives {name} its codes. Leave it out of --scale."
            for name in own & scales.keys()
        ),
    )
    named = {*names, *own} or set(rubric.indicators)
    kinds = {name: _kind(one, len(rubric.levels)) for name, one in scales.items()}
    entries = {
        name: rubric_entry(rubric, name, kinds.get(name, kinds.get("", usual)))
        for name in rubric.indicators
        if name in named or name in scales
    }
    return Codebook.of(rubric, (entries | own).values())


def rubric_entry(rubric: Rubric, name: str, kind: Kind) -> Entry:
    refuse(unknown_indicators([name], rubric))
    indicator = rubric.indicators[name]
    anchors = _PRESENCE if kind == "yes/no" and len(rubric.levels) > 2 else indicator.anchors
    return Entry(name, indicator.definition, anchors, kind, rubric.levels if kind == "nominal" else ())


def table_entries(source: TableSource, rubric: Rubric) -> dict[str, Entry]:
    """From a row for each category. One without a category defines the indicator itself."""
    table = read_table(source, columns=_COLUMNS, required=["indicator", "category"])
    known, entries, problems = {squashed(name): name for name in rubric.indicators}, {}, list[str]()
    for key, rows in grouped(table, lambda row: squashed(row["indicator"])).items():
        name = known.get(key, tidy(rows[0]["indicator"]))
        definition = " ".join(row["definition"] for row in rows if not row["category"])
        definition = definition or (rubric.indicators[name].definition if key in known else "")
        anchors = {tidy(row["category"]): row["definition"] for row in rows if row["category"]}
        answers = {loose(category): anchor for category, anchor in anchors.items()}
        if answers.keys() == {"no", "yes"}:
            entries[name] = Entry(name, definition, (answers["no"], answers["yes"]), "yes/no", (), True)
        else:
            entries[name] = Entry(name, definition, tuple(anchors.values()), "nominal", tuple(anchors), True)
        problems += _table_problems(name, [row for row in rows if row["category"]], rows[0].place())
    refuse(problems, [] if entries else [f"{table.name} has no rows. Give one for each category."])
    return entries


def unknown_indicators(names: Iterable[str], rubric: Rubric) -> Iterator[str]:
    for name in names:
        if name not in rubric.indicators:
            near = difflib.get_close_matches(name.lower(), rubric.indicators, n=1)
            advice = f"Did you mean {near[0]!r}?" if near else f"Choose from {', '.join(rubric.indicators)}."
            yield f"The rubric has no indicator {name!r}. {advice}" + (
                "" if near else " To code categories of your own, list them in a table for --codebook."
            )


def _kind(scale: Scale, levels: int) -> Kind:
    if scale.nominal:
        return "nominal"
    if str(scale) not in (YES_NO, f"0..{levels - 1}"):
        raise InputError(
            f"--scale {scale}: a study's codes are the rubric's levels (0..{levels - 1}), yes/no, or nominal."
        )
    return "yes/no" if scale.yes_no else "levels"


def _table_problems(name: str, rows: Sequence[Row], place: str) -> Iterator[str]:
    if not name:
        yield f"{place}: the row has no indicator. Fill it in."
    elif squashed(name) in map(squashed, ROLES):
        yield f"{place}: a table of codes has a column {name!r} of its own. Give the indicator another name."
    elif not 2 <= len(rows) <= len(_KEYS):
        yield f"{place}: {name} needs from 2 to {len(_KEYS)} categories, with a row for each."
    for first, *again in grouped(rows, lambda row: loose(row["category"])).values():
        if again:
            yield f"{again[0].place()}: {name} has the category {first['category']!r} already. Keep one."
        if isinstance(CellRules().read(first["category"]), NoCode):
            yield f"{first.place()}: {first['category']!r} would be read as no code. Give it another name."
