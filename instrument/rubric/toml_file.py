"""Rubrics as TOML: reading with clear errors, and writing with the signature."""

import difflib
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from instrument.files.decoding import read_text
from instrument.files.errors import InputError
from instrument.rubric.base import Table
from instrument.rubric.model import Rubric

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

#: A complete rubric is of format 1.
DERIVED_FORMAT = 2
LINE_LENGTH = 110
_PATTERN_REMEDIES = {
    "name": "use lower-case letters, digits and hyphens, such as 'my-rubric'",
    "version": "write three numbers, such as '1.0.0'",
}
_SLIPS = {
    r"(^|[=\[,])\s*[“”„‘]": 'Use straight quotation marks ("), as a plain-text editor types them.',
    r"=\s*-?\d+,\d+$": "Write decimals with a point, as in 1.5.",
    "\xa0": "It holds a no-break space, as pasted text often does. Type its spaces again.",
}
_ANY_SLIP = "Correct it, or the end of the line before it."


def read_tables(path: Path) -> dict[str, Any]:
    text = read_text(path).text
    try:
        tables = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}. {_syntax_remedy(text, str(error))}") from None
    if isinstance(stated := tables.get("format"), int) and stated > DERIVED_FORMAT:
        raise InputError(f"{path}: rubric format {stated} is newer than this Calibrant reads. Upgrade it.")
    return tables


def rubric_from(document: dict[str, Any], *, source: str) -> Rubric:
    """Check a complete rubric's data. `source` names it in messages."""
    try:
        rubric = Rubric.model_validate(document)
        _ = rubric.digest
    except ValidationError as error:
        problems = [line for details in error.errors() for line in _explain(details, document)]
        raise InputError(f"{source}: {problem}." for problem in problems) from None
    except InputError as error:
        raise InputError(f"{source}: {problem}." for problem in error.problems) from None
    return rubric


def complete_text(rubric: Rubric, *, signed: bool = True) -> str:
    """A file that needs no other. Its layout is fixed, because a release records its hash."""
    import tomli_w

    return tomli_w.dumps(
        _in_order(rubric, rubric.model_dump(exclude_defaults=True), signed), multiline_strings=True
    )


def derived_text(rubric: Rubric, stated: dict[str, Any], *, signed: bool) -> str:
    """A list goes on one line if it fits. A fit's hashes always do, since nobody reads them."""
    import tomlkit
    from tomlkit.items import Array

    def break_long_lists(table: Any) -> None:
        for key, value in table.items():
            if isinstance(value, Array):
                value.multiline(key != "groups" and len(f"{key} = {value.as_string()}") > LINE_LENGTH)
            elif isinstance(value, dict | list):
                for inner in value if isinstance(value, list) else [value]:
                    break_long_lists(inner)

    document = tomlkit.item(_in_order(rubric, stated | {"format": DERIVED_FORMAT}, signed))
    break_long_lists(document)
    return tomlkit.dumps(document)


def _in_order(rubric: Rubric, tables: dict[str, Any], signed: bool) -> dict[str, Any]:
    identity = {key: tables.pop(key) for key in ("format", "name", "version")}
    if "provenance" in tables:
        tables["provenance"] = tables.pop("provenance")  # last, as it is long and seldom read
    return identity | ({"signature": rubric.signature} if signed else {}) | tables


def _syntax_remedy(text: str, error: str) -> str:
    """Quote the line, and name the slips that word processors and other locales cause."""
    if not (place := re.search(r"at line (\d+)", error)):
        return "Look for a bracket or quotation mark that is never closed."
    line = text.split("\n")[int(place[1]) - 1].strip()
    remedy = next((remedy for slip, remedy in _SLIPS.items() if re.search(slip, line)), _ANY_SLIP)
    return f"The line is {line:.100}. {remedy}"


def _explain(details: "ErrorDetails", document: dict[str, Any]) -> Iterator[str]:
    place, key = _place(details["loc"], document), str(details["loc"][-1]) if details["loc"] else ""
    lead = f"{place}: " if place else ""
    match details["type"]:
        case "value_error":
            yield from (lead + line for line in str(details["ctx"]["error"]).split("\n"))
        case "missing":
            yield f"{place} is missing; add it"
        case "extra_forbidden":
            near = difflib.get_close_matches(key, sorted(_known_keys(Table)), n=1)
            meant = f"did you mean {near[0]!r}?" if near and near[0] != key else "it does not belong here."
            yield f"{lead}unknown key; {meant} Correct or remove it"
        case "string_pattern_mismatch":
            yield f"{lead}{details['input']!r} will not do; {_PATTERN_REMEDIES[key]}"
        case "float_type" | "int_type" if isinstance(details["input"], str):
            yield f"{lead}found {details['input']!r:.60}, but it should be a number, with no quotation marks"
        case _:
            wanted = details["msg"].replace("Input should", "it should").replace("valid tuple", "list in [ ]")
            yield f"{lead}found {details['input']!r:.60}, but {wanted[0].lower()}{wanted[1:]}"


def _place(location: tuple[int | str, ...], document: Any) -> str:
    """`indicators.contempt.markers[insult].weight`: list items go by name where they have one."""
    place = ""
    for step in location:
        try:
            document = document[step]
        except (LookupError, TypeError):
            document = None
        if isinstance(step, int):
            place += f"[{document.get('name', step + 1) if isinstance(document, dict) else step + 1}]"
        else:
            place += f".{step}"
    return place.lstrip(".")


def _known_keys(table: type[Table]) -> set[str]:
    return set(table.model_fields).union(*map(_known_keys, table.__subclasses__()))
