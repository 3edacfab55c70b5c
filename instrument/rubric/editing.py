"""Starting a rubric of one's own, and giving an edited one its next version."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from instrument.files.decoding import read_text
from instrument.files.errors import InputError
from instrument.rubric.catalog import (
    built_in_ancestor,
    built_in_names,
    published_signature,
    read_rubric,
    rubric_text,
    version_key,
)
from instrument.rubric.model import Indicator, Rubric
from instrument.rubric.toml_file import DERIVED_FORMAT, LINE_LENGTH, rubric_from

Part = Literal["major", "minor", "patch"]
SEED_WORDS = "seed words"
FIRST_VERSION = "1.0.0"
_DRAFT_GUIDE = """\
# This file states only what differs from the rubric that it extends. To see all of it, with the wording
# of every marker: calibrant rubric show FILE --all
#
# To drop something, list it beside `extends`:
#   remove = ["indicators.NAME", "indicators.NAME.markers[MARKER]"]
# To change or add a marker, name it at the end of the file. "..." stands for the inherited entries:
#   [[indicators.NAME.markers]]
#   name = "MARKER"
#   weight = 1.5
#   phrases = ["...", "one more phrase"]
# Any other key, such as `cuts` under [indicators.NAME], replaces the inherited one.
"""


def next_version(version: str, part: Part = "minor") -> str:
    major, minor, patch = version_key(version)
    versions = {
        "major": (major + 1, 0, 0),
        "minor": (major, minor + 1, 0),
        "patch": (major, minor, patch + 1),
    }
    if part not in versions:
        raise InputError(f"A version has no part {part!r}. Choose major, minor or patch.")
    return ".".join(map(str, versions[part]))


def refuse_reserved(name: str) -> None:
    if name in built_in_names():
        raise InputError(f"The name {name!r} is reserved for a built-in rubric. Try --name {name}-local.")


def drafted(name: str, base: Rubric, new_indicators: list[str]) -> Rubric:
    """A copy of `base` under another name. New indicators replace its own, each with a marker to copy."""
    refuse_reserved(name)
    lineage = {"lineage": [*base.lineage, base.signature]}
    fields: dict[str, object] = base.model_dump(exclude_defaults=True) | {
        "name": name,
        "version": FIRST_VERSION,
        "parent": base.signature,
        "provenance": base.provenance | lineage,
    }
    if new_indicators:
        if base.dialogue is None:
            raise InputError(
                f"The {base.engine} engine has one indicator. Start from dialogue to name your own."
            )
        fields |= {"description": "", "credit": "", "caveats": base.caveats[:1], "provenance": lineage}
        fields["dialogue"] = base.dialogue.model_dump(exclude={"follow_up", "reciprocation"})
        fields["indicators"] = {indicator: _blank_indicator(base) for indicator in new_indicators}
    return rubric_from(fields, source="The new rubric")


def draft_text(rubric: Rubric) -> str:
    """A derived draft opens with how to edit it, and with the cuts and markers that it may inherit."""
    text, ancestor = rubric_text(rubric, signed=False), built_in_ancestor(rubric)
    if ancestor is None or not text.startswith(f"format = {DERIVED_FORMAT}"):
        return text
    guide = [_DRAFT_GUIDE]
    for name, indicator in ancestor.indicators.items():
        if name in rubric.indicators:
            markers = ", ".join(f"{marker.name}={marker.weight:g}" for marker in indicator.markers)
            summary = f"{name} inherits the cuts {list(indicator.cuts)} and the markers {markers}"
            lines = textwrap.fill(summary, LINE_LENGTH, initial_indent="# ", subsequent_indent="#   ")
            guide.append(f"#\n{lines}\n")
    return "".join([*guide, "\n", text])


def bumped(path: Path, *, part: Part, name: str | None) -> tuple[Rubric, str]:
    """The rubric in a file under its next version, and the file's new text, with comments and layout kept."""
    import tomlkit

    rubric, recorded = read_rubric(path)
    refuse_reserved(name or rubric.name)
    # A draft's version was never fixed, so its parent stays, unless it has been published.
    parent = recorded or published_signature(rubric) or rubric.parent
    identity = {"name": name or rubric.name, "version": next_version(rubric.version, part)}
    identity |= {"parent": parent} if parent else {}
    revised = rubric_from(rubric.model_dump(exclude_defaults=True) | identity, source=str(path))
    document = tomlkit.parse(read_text(path).text)
    document.update(identity | {"signature": revised.signature})
    if rubric.lineage:
        lineage = list(dict.fromkeys([*rubric.lineage, parent]))
        document.setdefault("provenance", {})["lineage"] = lineage
    return revised, tomlkit.dumps(document)


def new_construct(indicator: str, words: Sequence[str], base: Rubric) -> Rubric:
    """A rubric of one indicator that knows only these words, for a fit to start from."""
    name = re.sub(r"[^a-z0-9]+", "-", indicator.lower()).strip("-")[:40] or "construct"
    draft = drafted(f"{name}-rubric", base, [indicator]).revised(version="0.0.0", parent=None, provenance={})
    seeds = [{"name": SEED_WORDS, "weight": 1.0, "words": words}] if words else []
    cuts = tuple(level / 2 for level in range(1, len(base.levels)))
    return draft.with_indicator(indicator, markers=seeds, pairs=(), cuts=cuts, scorecard={"full_words": 12})


def placeholders(rubric: Rubric) -> Iterator[str]:
    """The places where a draft's own text still stands."""
    blank = Indicator.model_validate(_blank_indicator(rubric))
    for name, own in rubric.indicators.items():
        unchanged = {
            "definition": own.definition == blank.definition,
            "anchors": bool(set(own.anchors) & set(blank.anchors)),
            "markers": any(
                m.phrases == blank.markers[0].phrases or m.note == blank.markers[0].note for m in own.markers
            ),
            "pairs": blank.pairs[0] in own.pairs,
        }
        yield from (f"indicators.{name}.{key}" for key, stands in unchanged.items() if stands)


def _blank_indicator(base: Rubric) -> dict[str, object]:
    marker = {
        "name": "example",
        "weight": 1.0,
        "note": "Say what it looks for.",
        "phrases": ["replace (this|these)"],
    }
    return {
        "definition": "Say what behaviour this measures.",
        "anchors": [f"Describe a speaker at the level {level}." for level in base.levels],
        "cuts": next(iter(base.indicators.values())).cuts,
        "markers": [marker],
        "pairs": [{"higher": "Replace this passage.", "lower": "And this one."}],
    }
