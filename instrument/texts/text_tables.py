"""Tables with a row for each text that stands alone."""

from collections.abc import Iterator
from hashlib import blake2b
from operator import itemgetter

from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.files.grid import SuspectCell
from instrument.files.tables import Table
from instrument.prose import listed_in_quotes
from instrument.texts.options import Groups

MOST_PROBLEMS = 1000


def read_text_rows(table: Table, stem: str, groups: Groups, warnings: list[str]) -> Iterator[Conversation]:
    """Texts exactly as given. Without an id column they are numbered: `posts-1`, `posts-2`."""
    id_column = next((column for column in ("unit_id", "id") if column in table), None)
    group_column = "group_id" if "group_id" in table else "conversation_id"
    # Digests, not texts, so that a million rows need little memory.
    digests: dict[str | tuple[str, str], int] = {}
    problems: list[str] = []
    empty, changed, ungrouped = [], [], []
    # Cells are taken by position, since this loop runs for every post. The one past the end is blank.
    wanted = ("text", id_column or "", group_column, "segment")
    pick, has_groups = itemgetter(*(table.columns.get(name, -1) for name in wanted)), group_column in table
    for count, (number, cells) in enumerate(table.numbered_cells(), 1):
        text, unit, group, segment = pick([*cells, ""])
        unit, group, segment = (
            unit.strip() if id_column else f"{stem}-{count}",
            group.strip(),
            segment.strip(),
        )
        if id_column:
            key, digest = (unit, segment) if segment else unit, _digest(text, group)
            earlier = digests.get(key)
            if (not unit or earlier not in (None, digest)) and len(problems) < MOST_PROBLEMS:
                problems.append(_describe(table.place(number, id_column), unit))
            if not unit or earlier is not None:
                continue
            digests[key] = digest
        if not text or text.isspace():
            empty.append(unit)
        if has_groups and not group:
            ungrouped.append(unit)
        if isinstance(text, SuspectCell):
            changed.append(unit)
        group = (groups.of(unit) if groups else None) or group or unit
        yield Conversation(unit, group, (None,), (str(text),), is_text=True, segment=segment or None)
    if problems:
        raise InputError(problems)
    for units, what in (
        (empty, "Texts that are empty"),
        (ungrouped, "Texts without a group, each taken as a group of its own"),
        (changed, "Texts that the spreadsheet holds as a date, a time or a formula"),
    ):
        warnings += [f"{table.name}: {what}: {listed_in_quotes(units)}."] if units else []


def _digest(text: str, group: str) -> int:
    return int.from_bytes(blake2b(f"{group}\0{text}".encode(errors="surrogatepass"), digest_size=7).digest())


def _describe(place: str, unit: str) -> str:
    if not unit:
        return f"{place} is empty. Give every text an id, or remove the column."
    return f'{place}: "{unit}" stands above with another text or group. Give each text an id of its own.'
