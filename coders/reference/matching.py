"""Finding the unit that a row means, among the units of transcripts and texts."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from coders.reference.names import loose, tidy
from instrument.conversation import Conversation, Unit, segment_names, text_unit_id, unit_id_of
from instrument.segments import segments_of

_FILE_ENDING = re.compile(r"\.(txt|vtt|srt|docx|json|csv|tsv|md|xlsx)$", re.IGNORECASE)
_Key = tuple[str, ...]


class UnitIndex:
    """Names match exactly or, where that leaves no doubt, without case and leading zeros."""

    def __init__(self, units: Iterable[Unit]) -> None:
        self.units = list(units)
        self._exact: dict[_Key, list[Unit]] = defaultdict(list)
        self._loose: dict[_Key, list[Unit]] = defaultdict(list)
        for unit in self.units:
            for key in dict.fromkeys(_keys(unit)):
                self._exact[tuple(map(tidy, key))].append(unit)
                self._loose[tuple(map(loose, key))].append(unit)

    def find(
        self, *, name: str = "", conversation: str = "", speaker: str = "", segment: str = ""
    ) -> list[Unit]:
        """The units meant by a conversation and speaker, or by a `name`: a text's id or a speaker."""
        keys: list[_Key] = [
            ("id", text_unit_id(name, segment)),
            ("speaker", name, segment),
            ("whole", name, segment),
        ]
        if not name:
            keys = [
                ("both", title, speaker, segment)
                for title in (conversation, _FILE_ENDING.sub("", conversation))
            ]
        for key in keys:
            if found := self._exact.get(key) or self._loose.get(tuple(map(loose, key))):
                return found
        return []

    def nearest(self, unit_id: str) -> str | None:
        ids = [unit.unit_id for unit in self.units[:20_000]]
        return next(iter(difflib.get_close_matches(unit_id, ids, n=1, cutoff=0.75)), None)


def units_of(conversation: Conversation, segments: int) -> list[Unit]:
    """The units that scoring this conversation in so many segments gives."""
    name, group, given = conversation.id, conversation.group_id, conversation.segment
    if conversation.is_text:
        return [Unit(text_unit_id(name, given), group, None, None, given)]
    parts = [given] * len(conversation.texts) if given else segments_of(conversation, segments)
    return [
        Unit(unit_id_of(name, speaker, part), group, name, speaker, part)
        for speaker, part in dict.fromkeys(zip(conversation.speakers, parts, strict=True))
        if speaker not in conversation.left_out
    ]


def divisions(segments: Iterable[str]) -> dict[str, tuple[int, str]]:
    """For each segment as written, into how many parts its conversation goes, and the part's own name."""
    written = set(segments)
    numbers = {text: int(text) for text in written if text.isdecimal() and len(text) < 4 and int(text)}
    count = max([2, *numbers.values()])
    return {
        text: (count, segment_names(count)[numbers[text] - 1])
        if text in numbers
        else (3 if text else 1, text)
        for text in written
    }


def _keys(unit: Unit) -> Iterator[_Key]:
    yield "id", unit.unit_id
    if unit.conversation is not None:
        yield "both", unit.conversation, unit.speaker or "", unit.segment or ""
        yield "speaker", unit.speaker or "", unit.segment or ""
        yield "whole", unit.conversation, unit.segment or ""
