"""Remembering which texts a rubric was fitted on, without keeping them.

A unit is remembered by a hash of its longest turn, so neither ids, speakers' names, punctuation nor the
other texts of its group need recur for it to be recognised.
"""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from coders.reference.model import ReferenceSet
from instrument.prose import Caution
from instrument.rubric.model import Rubric
from instrument.units import are_turns, turn_unit_ids

HASH_LENGTH = 10
#: Shorter texts ("thank you") recur by chance.
DISTINCTIVE_WORDS = 8
TURNS_COMPARED = 10
_WORD = re.compile(r"[^\W_]+")


class Fingerprint(NamedTuple):
    words: int
    hash: str


class Overlap(NamedTuple):
    """`groups` of the `of` groups coded for an indicator hold text that the rubric was fitted on."""

    groups: int
    of: int


def unit_turns(reference: ReferenceSet) -> list[list[str]]:
    """The texts of each unit's turns. Without text, each list is empty."""
    turns: dict[str, list[str]] = {}
    for count in reference.segments:
        own = defaultdict(list)
        for conversation in reference.conversations or ():
            for unit_id, text in zip(turn_unit_ids(conversation, count), conversation.texts, strict=True):
                own[unit_id].append(text)
        turns |= own
    return [turns.get(unit.unit_id, []) for unit in reference.units]


def unit_fingerprints(reference: ReferenceSet) -> list[Fingerprint]:
    """That of each unit's longest turn."""
    return [prints[0] for prints in _fingerprints(reference)]


def _fingerprints(reference: ReferenceSet) -> list[list[Fingerprint]]:
    """Of each unit's turns, the longest first. A turn goes by its speaker's, so that a rubric need not list
    thousands."""
    if not are_turns(reference.units):
        return [sorted(map(_fingerprint, turns or [""]), reverse=True) for turns in unit_turns(reference)]
    spoken = defaultdict(list)
    for conversation in reference.conversations or ():
        for speaker, text in zip(conversation.speakers, conversation.texts, strict=True):
            spoken[conversation.id, speaker].append(text)
    longest = {
        key: sorted(map(_fingerprint, sorted(texts, key=len)[-TURNS_COMPARED:]), reverse=True)
        for key, texts in spoken.items()
    }
    return [
        longest.get((unit.conversation or "", unit.speaker), [_fingerprint("")]) for unit in reference.units
    ]


def fitted_on(reference: ReferenceSet, units: Iterable[int], indicators: Iterable[str]) -> dict[str, Any]:
    """An entry for a rubric's `provenance.fitted_on`: one string of hashes for each group."""
    prints, groups = unit_fingerprints(reference), defaultdict(set)
    for unit in units:
        groups[reference.units[unit].group_id].add(prints[unit].hash)
    return {
        "indicators": sorted(indicators),
        "groups": sorted({" ".join(sorted(hashes)) for hashes in groups.values()}),
    }


def fitted_entries(rubric: Rubric) -> list[Mapping[str, Any]]:
    """What the rubric and its ancestors were fitted on. Odd entries, edited by hand, are skipped."""
    entries = rubric.provenance.get("fitted_on")
    return [
        entry
        for entry in (entries if isinstance(entries, list) else ())
        if isinstance(entry, Mapping)
        and all(isinstance(entry.get(k), list) for k in ("indicators", "groups"))
    ]


def overlap(rubric: Rubric, reference: ReferenceSet) -> dict[str, Overlap]:
    """The coded indicators whose cuts or markers were fitted on some of the reference set's texts."""
    entries = [
        e for e in fitted_entries(rubric) if any(name in e["indicators"] for name in reference.indicators)
    ]
    if not entries or reference.conversations is None:
        return {}
    prints = _fingerprints(reference)
    overlaps = {}
    for name in reference.indicators:
        groups = (group for entry in entries if name in entry["indicators"] for group in entry["groups"])
        known = {short for group in groups for short in str(group).split()}
        units = np.unique(reference.of(name).unit)
        longest = np.array([max((p.words for p in prints[u] if p.hash in known), default=0) for u in units])
        # Short texts count only when so many recur that chance cannot explain it.
        least = 1 if 2 * np.count_nonzero(longest) > len(units) else DISTINCTIVE_WORDS
        group = reference.unit_group[units]
        if shared := len(np.unique(group[longest >= least])):
            overlaps[name] = Overlap(shared, len(np.unique(group)))
    return overlaps


def overlap_warnings(rubric: Rubric, overlaps: Mapping[str, Overlap]) -> list[str]:
    names = defaultdict(list)
    for name, shared in overlaps.items():
        names[shared].append(name)
    return [
        Caution(
            "fitted_on_these",
            f"{rubric.name}@{rubric.version} was fitted on texts that overlap these data: {shared.groups:,} "
            f"of {shared.of:,} groups coded for {', '.join(indicators)}. Its agreement with the coders here "
            "is not held out and reads too high. Evaluate it on other texts.",
        )
        for shared, indicators in names.items()
    ]


def _fingerprint(text: str) -> Fingerprint:
    words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return Fingerprint(len(words), hashlib.sha256("".join(words).encode()).hexdigest()[:HASH_LENGTH])
