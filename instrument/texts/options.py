"""The user's choices about how texts are read."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self, TypeAlias, TypedDict

from instrument.files.errors import InputError
from instrument.files.tables import TableSource, read_table
from instrument.transcripts.formats import check_format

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


class TextOptions(TypedDict, total=False):
    """How to read texts. Every function that reads them takes these."""

    groups: "GroupSource | None"
    skip_bad: bool
    aliases: Mapping[str, str] | None
    leave_out: Collection[str] | None
    pseudonyms: bool
    transcript_format: str | None


@dataclass(frozen=True)
class ReadingOptions:
    """Plain data, so that it can be sent to workers. Speakers' names are held as `name_key` gives them."""

    groups: Mapping[str, str] = field(default_factory=dict)
    skip_bad: bool = False
    aliases: Mapping[str, str] = field(default_factory=dict)
    leave_out: frozenset[str] = frozenset()
    pseudonyms: bool = False
    transcript_format: str | None = None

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
    ) -> Self:
        check_format(transcript_format)
        names = [leave_out] if isinstance(leave_out, str) else leave_out or ()
        return cls(
            {} if groups is None else read_groups(groups),
            skip_bad,
            {name_key(theirs): ours.strip() for theirs, ours in (aliases or {}).items()},
            frozenset(map(name_key, names)),
            pseudonyms,
            transcript_format,
        )


def name_key(name: str) -> str:
    """Names are matched whatever their case and spacing."""
    return " ".join(composed(name).casefold().split())


def composed(text: str) -> str:
    """macOS stores the `é` of a file name as two characters, and a spreadsheet stores it as one."""
    return unicodedata.normalize("NFC", text)


def read_groups(source: GroupSource) -> dict[str, str]:
    """The group of each conversation or text."""
    if isinstance(source, Mapping):
        return {composed(str(member)): str(group) for member, group in source.items()}
    table = read_table(source, columns=_GROUP_COLUMNS, required=_GROUP_COLUMNS)
    groups: dict[str, str] = {}
    problems = []
    for row in table:
        member, group = composed(row["conversation"]), row["group_id"]
        if not member or not group:
            problems.append(f"{row.place('group_id' if member else 'conversation')} is empty. Fill it in.")
        elif groups.setdefault(member, group) != group:
            problems.append(
                f'{row.place("group_id")}: "{member}" is put in "{group}", but above in "{groups[member]}". '
                "Give it one group."
            )
    if problems or not groups:
        raise InputError(problems or f"{table.name} has no rows below its header. List the conversations.")
    return groups
