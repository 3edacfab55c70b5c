"""Another tool's dictionary as a rubric: LIWC's .dic and .dicx, quanteda's YAML, or a table."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import regex

from instrument.files.decoding import read_text
from instrument.files.errors import InputError
from instrument.files.numbers import parse_number
from instrument.files.tables import Table, read_table
from instrument.names import loose, tidy
from instrument.prose import listed
from instrument.rubric import load_rubric
from instrument.rubric.model import Rubric
from instrument.rubric.toml_file import rubric_from
from instrument.rubric.wording import Language
from instrument.scanner.entries import Entry, forms_of, spelled
from instrument.scanner.vocabulary import Vocabulary

SUFFIXES = (".dic", ".dicx", ".yml", ".yaml")
#: Percentages. They are only a start: `calibrate` fits them.
CUTS = (0.5, 1.0, 2.0, 4.0)
LEVELS = ("None", "Low", "Middling", "High", "Very high")
_COLUMNS = {
    "word": ["words", "term", "dicterm", "entry", "token", "phrase", "pattern", "feature"],
    "category": ["indicator", "key", "sentiment", "emotion"],
    "weight": ["value", "score"],
}
_LETTERS = r"[\p{L}\p{N}\p{M}]+"
_WORD = rf"{_LETTERS}(?:['’.-]{_LETTERS})*['’.]?\*?"
_PLAIN_ENTRY = regex.compile(rf"{_WORD}(?: {_WORD})*")


class Listed(NamedTuple):
    """Without a `category`, an entry that the file gives in a way that we cannot follow."""

    entry: str
    category: str | None
    weight: float = 1.0


def imported(path: Path, *, name: str | None = None, in_context: bool = False) -> tuple[Rubric, list[str]]:
    """The rubric, and the entries that it leaves out.

    With `in_context`, texts are read as the dialogue rubric reads them, and a word that is negated, quoted
    or reported does not count.
    """
    kind, dialogue = path.suffix.lower(), load_rubric("dialogue@1.1.0")
    rows = list(_liwc(path) if kind == ".dic" else _yaml(path) if kind in (".yml", ".yaml") else _table(path))
    spellings = {loose(row.category): tidy(row.category) for row in reversed(rows) if row.category}
    rows = [row._replace(category=spellings.get(loose(row.category or ""))) for row in rows]
    language = dialogue.language if in_context else Language()
    vocabulary, left_out = Vocabulary(language), list[str]()
    weights: dict[Entry, dict[str, float]] = defaultdict(dict)
    for written, category, weight in rows:
        entry = spelled(written, vocabulary) if _PLAIN_ENTRY.fullmatch(" ".join(written.split())) else ()
        if not (entry and category):
            left_out.append(written)
        elif weights[entry].setdefault(category, weight) != weight:
            raise InputError(f"{path} gives {written!r} two weights in {category}. Keep one.")
    if not weights:
        raise InputError(
            f"{path} has no entry that can be used. {listed(list(filter(None, left_out)))}".strip()
        )
    markers = _markers(weights, exclusive=kind in (".dic", ".dicx"))
    categories = dict.fromkeys(row.category for row in rows if row.category in markers)
    assert dialogue.dialogue is not None
    fields = {
        "format": 1,
        "name": name or re.sub(r"[^a-z0-9]+", "-", f"{path.stem.lower()}-dictionary").strip("-"),
        "version": "0.1.0",
        "description": f"The dictionary {path.name}, counted as percentages of all words.",
        "engine": "dialogue",
        "engine_revision": 1,
        "levels": LEVELS,
        "caveats": dialogue.caveats[:1],
        "provenance": {"dictionary": path.name},
        "dialogue": {
            "per_words": 100,
            "least_words": 1,
            "damping": 1.0,
            "signed": True,
            "confidence": dialogue.dialogue.confidence.model_dump(),
        },
        "language": language.model_dump(exclude_defaults=True),
        "lists": dialogue.lists if in_context else {},
        "indicators": {own: _indicator(own, markers[own]) for own in categories if own},
    }
    return rubric_from(fields, source=str(path)), list(dict.fromkeys(left_out))


def _indicator(category: str, markers: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        "definition": f"The percentage of words that the dictionary lists under {category}.",
        "anchors": [f"{level} use of these words." for level in ("Little or no", *LEVELS[1:])],
        "cuts": CUTS,
        "markers": markers,
    }


def _markers(
    weights: Mapping[Entry, dict[str, float]], *, exclusive: bool
) -> dict[str, list[dict[str, Any]]]:
    """One for each category and weight. A specific entry takes its words from the stems that also match.

    LIWC does that across categories, which is `exclusive`. Other tools do it within each.
    """
    words, not_words = (defaultdict[tuple[str, float], set[Entry]](set) for _ in range(2))
    for entry, own in weights.items():
        for key in own.items():
            words[key].add(entry)
        wider = {(form,) for word in entry for form in forms_of(word)} - {entry}
        for category, weight in (key for other in wider for key in weights.get(other, {}).items()):
            if own.get(category) != weight and (exclusive or category in own):
                not_words[category, weight].add(entry)
    markers = defaultdict(list)
    for (category, weight), entries in words.items():
        if weight:
            markers[category].append(
                {
                    "name": "words" if weight == 1 else f"words of weight {weight!r}",
                    "weight": weight,
                    "origin": "published",
                    "words": sorted(map(" ".join, entries)),
                    "not_words": sorted(map(" ".join, not_words[category, weight])),
                }
            )
    return markers


def _liwc(path: Path) -> Iterator[Listed]:
    parts = re.split(r"(?m)^\s*%[ \t]*$", "\n".join(read_text(path).text.splitlines()), maxsplit=2)
    if len(parts) != 3:
        raise InputError(f"{path} is no LIWC dictionary: its categories must stand between two lines of %.")
    # "31 posemo (Positive Emotions)"
    declared = re.findall(r"(?m)^\s*(\d+)\s+([^\t(\n]*[^\s(])", parts[1])
    names = {int(number): name for number, name in declared}
    for line in filter(None, map(str.strip, parts[2].split("\n"))):
        entry, tab, rest = line.partition("\t")
        if not tab and (spaced := re.fullmatch(r"(.+?)((?: +\d+)+)", line)):
            entry, rest = spaced.groups()
        for number in rest.split() or [""]:
            category = names.get(int(number)) if number.isdecimal() else None
            yield Listed(entry.strip() if category else " ".join(line.split()), category)


def _yaml(path: Path) -> Iterator[Listed]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    def under(value: Any, keys: tuple[str, ...]) -> Iterator[Listed]:
        if isinstance(value, dict):
            yield from (row for key, own in value.items() for row in under(own, (*keys, str(key))))
        elif isinstance(value, list):
            yield from (row for own in value for row in under(own, keys))
        elif value:
            yield Listed(value, ".".join(keys) or None)

    try:
        # The base loader keeps "no" and "1" as words.
        yield from under(YAML(typ="base").load(read_text(path).text), ())
    except YAMLError as error:
        raise InputError(f"{path} is not YAML. An entry that starts with * needs quotes. {error}") from None


def _table(path: Path) -> Iterator[Listed]:
    """A row for each word and category, or as in a .dicx, a column for each category."""
    table: Table = read_table(path, columns=_COLUMNS, required=["word"])
    wide = {name: place for place, name in enumerate(table.header) if place != table.columns["word"] and name}
    is_long = "category" in table and path.suffix.lower() != ".dicx"
    for row in table:
        if is_long and "weight" in table:
            cells = [(row["category"], row["weight"], "weight")]
        elif is_long:
            cells = [(row["category"], "1", "category")]
        else:
            cells = [(name, row[place], place) for name, place in wide.items() if row[place]]  # type: ignore[misc]
        for category, cell, column in cells if wide else [(path.stem, "1", "word")]:
            if (weight := 1.0 if cell.lower() == "x" else parse_number(cell)) is None:
                raise InputError(f"{row.place(column)}: {cell!r} is no weight. Give a number, or X for 1.")
            yield Listed(row["word"], category or None, weight)
