"""A release's CITATION.cff. A release cannot be corrected, so the file is checked against its schema."""

import difflib
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from instrument.files.errors import InputError
from instrument.rubric.model import Rubric

#: No family name holds these.
_ORGANISATION = re.compile(
    r"\b(universi\w+|college|institut\w*|school|department|cent(er|re)|lab|laboratory|foundation|society"
    r"|association|council|project|group|team|inc|ltd|llc|gmbh|of|for|the)\b",
    re.IGNORECASE,
)


def citation(rubric: Rubric, *, authors: Sequence[str], title: str | None, licence: str | None) -> str:
    """An author is `Family, Given` or an organisation. Braces keep any name whole, as in BibTeX."""
    from check_jsonschema.builtin_schemas import get_builtin_schema
    from jsonschema import Draft7Validator

    schema = get_builtin_schema("vendor.citation-file-format")
    known = {name.casefold(): name for name in schema["definitions"]["license-enum"]["enum"]}
    problems = list(_author_problems(authors))
    if licence and licence.casefold() not in known:
        near = [
            name
            for key, name in known.items()
            if re.fullmatch(rf"{re.escape(licence.casefold())}-[\d.]+", key)
        ]
        near = near[-1:] or difflib.get_close_matches(licence, known.values(), n=1) or ["CC-BY-4.0"]
        problems.append(
            f"--licence {licence!r} is not an SPDX name that CITATION.cff knows, such as {near[0]}."
        )
    fields: dict[str, Any] = {
        "cff-version": "1.2.0",
        "message": f"Cite this rubric with its signature, {rubric.signature}.",
        "type": "dataset",
        "title": title or f"{rubric.name}: a Calibrant rubric",
        "version": rubric.version,
        "abstract": rubric.description,
        "license": known.get((licence or "").casefold()),
        "identifiers": [{"type": "other", "value": rubric.signature}],
        "authors": list(map(_author, authors)),
    }
    fields = {key: value for key, value in fields.items() if value}
    invalid = (
        f"CITATION.cff would be invalid: {e.message}" for e in Draft7Validator(schema).iter_errors(fields)
    )
    if problems := problems or list(invalid):
        raise InputError(problems)
    return "".join(_lines(fields))


def _author(written: str) -> dict[str, str]:
    written = written.strip()
    family, _, given = (part.strip() for part in written.partition(","))
    if written.startswith("{") or not given or _ORGANISATION.search(written):
        return {"name": written.strip("{}, ")}
    return {"family-names": family, "given-names": given}


def _author_problems(authors: Sequence[str]) -> Iterator[str]:
    if not authors or not all(author.partition(",")[0].strip(" {}") for author in authors):
        yield 'A release needs an author. Give --author "Family, Given" for each.'
    read = list(map(_author, authors))
    for number, author in enumerate(authors):
        if not author.startswith("{") and (";" in author or re.search(r",.*( and | & ).*,", author)):
            yield f'--author {author!r} names several. Give --author "Family, Given" for each.'
        if read[number] in read[:number]:
            yield f"--author {author!r} is given twice. Give each once."


def _lines(fields: dict[str, Any]) -> Iterator[str]:
    for key, value in fields.items():
        if isinstance(value, str):
            yield f"{key}: {_scalar(key, value)}\n"
            continue
        yield f"{key}:\n"
        for entry in value:
            yield "  - " + "    ".join(f"{name}: {_scalar(name, text)}\n" for name, text in entry.items())


def _scalar(key: str, text: str) -> str:
    """A JSON string is also a YAML string."""
    return text if key in ("cff-version", "type") else json.dumps(text, ensure_ascii=False)
