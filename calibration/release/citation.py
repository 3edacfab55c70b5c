"""CITATION.cff, which GitHub and Zenodo read."""

import json
import re
from collections.abc import Iterator, Sequence

from instrument.rubric.model import Rubric


def citation_problems(authors: Sequence[str], licence: str | None) -> Iterator[str]:
    """A release cannot be corrected, so what would garble its citation is refused beforehand."""
    if not authors or not all(author.partition(",")[0].strip() for author in authors):
        yield 'A release needs an author. Give --author "Family, Given" for each.'
    for author in authors:
        if ";" in author or re.search(r",.*( and | & ).*,", author):
            yield f'--author {author!r} names several. Give --author "Family, Given" for each.'
    if licence and not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.+-]*", licence):
        yield f"--licence {licence!r} is not an SPDX name, which CITATION.cff needs. Write it as CC-BY-4.0."


def citation(rubric: Rubric, *, authors: Sequence[str], title: str | None, licence: str | None) -> str:
    """An author is `Family, Given`, or the name of an organisation."""
    lines = [
        "cff-version: 1.2.0",
        f"message: {_quoted(f'Cite this rubric with its signature, {rubric.signature}.')}",
        "type: dataset",
        f"title: {_quoted(title or f'{rubric.name}: a Calibrant rubric')}",
        f"version: {_quoted(rubric.version)}",
        *([f"abstract: {_quoted(rubric.description)}"] if rubric.description else []),
        *([f"license: {_quoted(licence)}"] if licence else []),
        "identifiers:",
        "  - type: other",
        f"    value: {_quoted(rubric.signature)}",
        "authors:",
    ]
    for author in authors:
        family, _, given = (part.strip() for part in author.partition(","))
        person = [f"  - family-names: {_quoted(family)}", f"    given-names: {_quoted(given)}"]
        lines += person if given else [f"  - name: {_quoted(family)}"]
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    """A JSON string is also a YAML string."""
    return json.dumps(text, ensure_ascii=False)
