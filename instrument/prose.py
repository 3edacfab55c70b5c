"""Notes, counts, files and lists of names, as messages word them."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePath
from typing import Any, Self


class Note(str):
    """What a result says beside its figures. Programs go by its `code` and `fields`, never by its words.

    `{names}` in the text stands for the field `names`, as a list.

    >>> Note("encoding", "a.txt was read as Windows-1252.", file="a.txt", encoding="Windows-1252").code
    'encoding'
    """

    code: str
    fields: dict[str, Any]
    template: str

    def __new__(cls, code: str, text: str, /, **fields: Any) -> Self:
        note = super().__new__(cls, text.replace("{names}", listed_in_quotes(fields.get("names", ()))))
        note.code, note.fields, note.template = code, fields, text
        return note

    def __getnewargs_ex__(self) -> tuple[tuple[str, str], dict[str, Any]]:
        return (self.code, self.template), self.fields


class Caution(Note):
    """A note that bears on the figures, so that a shareable report keeps it. Only `names` may name anyone."""

    @property
    def without_names(self) -> str:
        return self.template.replace(
            "{names}", f"{len(set(self.fields.get('names', ()))):,} (not named here)"
        )


def code_of(note: str) -> str | None:
    return note.code if isinstance(note, Note) else None


def reworded(note: str, change: Callable[[str], str]) -> str:
    """The same note, with its words and names changed."""
    if not isinstance(note, Note):
        return change(note)
    names = {"names": list(map(change, note.fields["names"]))} if "names" in note.fields else {}
    return type(note)(note.code, change(note.template), **note.fields | names)


def counted(count: int | None, noun: str, plural: str | None = None) -> str:
    """`1 unit`, `1,322 units`, or `an unknown number of coders`."""
    if count is None:
        return f"an unknown number of {plural or noun + 's'}"
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 6) -> str:
    """`a, b and 3 more`."""
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def with_and(names: Sequence[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def listed_in_quotes(names: Iterable[str]) -> str:
    """Each name once. Quotation marks show stray spaces, and commas within a name."""
    return listed([f'"{name}"' for name in dict.fromkeys(names)], most=5)


def quoted(argument: object) -> str:
    """An argument for a command that we suggest. Double quotes suit every shell."""
    return f'"{argument}"' if re.search(r"[\s()&';]", str(argument)) else str(argument)


def without_folder(warning: str, path: str) -> str:
    """Warnings end up in results and reports, which must not depend on where the files were."""
    return warning.replace(path, PurePath(path).name)
