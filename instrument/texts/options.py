"""The user's choices about how texts are read."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeAlias, TypedDict, get_args

from instrument.files.errors import InputError
from instrument.files.tables import TableSource, read_table
from instrument.names import Lookup, loose, name_lookup, one_spelling
from instrument.prose import listed_in_quotes
from instrument.transcripts.formats import check_format
from instrument.units import UnitKind

Pairs = str | Sequence[str] | Mapping[str, Any]
GroupSource: TypeAlias = "TableSource | Mapping[str, str]"
_GROUP_COLUMNS = {
    "conversation": (
        "conversation_id",
        "unit_id",
        "transcript",
        "file",
        "id",
        "session",
        "session_id",
        "meeting",
        "meeting_id",
        "interview",
        "interview_id",
        "recording",
        "file_name",
    ),
    "group_id": ("group", "cluster", "cluster_id", "workshop", "workshop_id"),
}


class Groups(dict[str, str]):
    """The group of each conversation or text, under its name in the user's table."""

    @cached_property
    def _members(self) -> Lookup[str]:
        return name_lookup(self)

    def listed_as(self, name: str) -> list[str]:
        return [name] if name in self else self._members.find(name) if self else []

    def of(self, name: str) -> str | None:
        if len(groups := {self[member] for member in self.listed_as(name)}) > 1:
            raise InputError(
                f'The groups list "{name}" as {listed_in_quotes(self.listed_as(name))}, in different groups. '
                "Give it one group."
            )
        return groups.pop() if groups else None


class TextOptions(TypedDict, total=False):
    """How to read texts. Every function that reads them takes these."""

    groups: "GroupSource | None"
    skip_bad: bool
    aliases: Mapping[str, str] | None
    leave_out: Collection[str] | None
    pseudonyms: bool
    transcript_format: str | None
    column: Pairs | None


@dataclass(frozen=True)
class ReadingOptions:
    """Plain data, so that it can be sent to workers. Speakers' names are held as `loose` gives them."""

    groups: Groups = field(default_factory=Groups)
    skip_bad: bool = False
    aliases: Mapping[str, str] = field(default_factory=dict)
    leave_out: frozenset[str] = frozenset()
    pseudonyms: bool = False
    transcript_format: str | None = None
    #: `--column`: each role with the header that has it.
    columns: tuple[tuple[str, str], ...] = ()
    unit: UnitKind = "speaker"

    @classmethod
    def of(
        cls,
        *,
        groups: "GroupSource | None" = None,
        skip_bad: bool = False,
        aliases: Mapping[str, str] | None = None,
        leave_out: Iterable[str] | None = (),
        pseudonyms: bool = False,
        transcript_format: str | None = None,
        column: Pairs | None = None,
        unit: UnitKind = "speaker",
    ) -> Self:
        if unit not in get_args(UnitKind):
            raise InputError(f"--unit {unit!r} is not known. Give speaker or turn.")
        check_format(transcript_format)
        names = [leave_out] if isinstance(leave_out, str) else leave_out or ()
        return cls(
            read_groups(groups),
            skip_bad,
            {loose(theirs): ours.strip() for theirs, ours in (aliases or {}).items()},
            frozenset(map(loose, names)),
            pseudonyms,
            transcript_format,
            tuple(pairs_of(column, "--column", "speaker=Name")),
            unit,
        )


def pairs_of(given: Pairs | None, option: str, example: str) -> list[tuple[str, str]]:
    """`["a=b"]` or `{"a": "b"}` as pairs."""
    if isinstance(given, Mapping):
        return [(str(left), str(right)) for left, right in given.items()]
    texts = [given] if isinstance(given, str) else list(given or ())
    pairs = [(left.strip(), right.strip()) for left, _, right in (text.partition("=") for text in texts)]
    if faulty := [text for text, pair in zip(texts, pairs, strict=True) if not all(pair)]:
        raise InputError(f"{option} {text!r} needs two sides, such as {option} {example}." for text in faulty)
    return pairs


def composed(text: str) -> str:
    """macOS stores the `é` of a file name as two characters, and a spreadsheet stores it as one."""
    return unicodedata.normalize("NFC", text)


def read_groups(source: "GroupSource | None") -> Groups:
    """`Site0` and `site0` are one group."""
    given = {} if source is None else source if isinstance(source, Mapping) else _listed_groups(source)
    usual = one_spelling(map(str, given.values()))
    return Groups({composed(str(member)): usual[str(group)] for member, group in given.items()})


def _listed_groups(source: TableSource) -> dict[str, str]:
    table = read_table(source, columns=_GROUP_COLUMNS, required=_GROUP_COLUMNS)
    groups: dict[str, str] = {}
    problems = []
    for row in table:
        member, group = composed(row["conversation"]), row["group_id"]
        if not member or not group:
            problems.append(f"{row.place('group_id' if member else 'conversation')} is empty. Fill it in.")
        elif loose(groups.setdefault(member, group)) != loose(group):
            problems.append(
                f'{row.place("group_id")}: "{member}" is put in "{group}", but above in "{groups[member]}". '
                "Give it one group."
            )
    if problems or not groups:
        raise InputError(problems or f"{table.name} has no rows below its header. List the conversations.")
    return groups
