"""Which column of a table holds the speech, the speaker and the conversation."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from instrument.files.errors import InputError
from instrument.files.grid import Grid, header_key, header_letters
from instrument.files.numbers import parse_number
from instrument.files.tables import Row, Table, choose_table, known_headers, table_of
from instrument.prose import listed_in_quotes, quoted
from instrument.transcripts.markup import seconds

#: `--column`: each role with the header that has it.
Given = Sequence[tuple[str, str]]
TEXT_COLUMNS = {
    "text": ("content", "utterance", "transcript", "transcription", "speech", "message", "dialogue"),
    "speaker": ("spkr", "speaker_name", "speaker_label", "speaker_id", "spk", "talker"),
    # These may name the author of a text that stands alone, so they mean a speaker only in a transcript.
    "person": ("name", "participant", "who", "role", "character"),
    "conversation_id": ("conversation", "conv_id", "dialogue_id", "meeting_id", "transcript_id"),
    "unit_id": ("unit", "text_id", "post_id"),
    "id": (),
    "group_id": (),
    "segment": (),
    "turn": ("turn_number", "turn_index"),
    "start": ("start_time", "onset_time", "onset", "st_time", "begin", "begin_time", "start_s", "start_ms"),
    "end": ("end_time", "offset_time", "offset", "en_time", "stop", "stop_time", "end_s", "end_ms"),
    "time": ("timestamp", "timecode"),
}
ROLES = ("conversation", "turn", "speaker", "text", "group_id", "unit_id", "segment", "start", "end")
#: `--column conversation=none` says that a table is one conversation.
NO_COLUMN = "none"
KNOWN_HEADERS = known_headers(TEXT_COLUMNS)
SAMPLE_ROWS = 200
_TEXT_WORD = re.compile("|".join(("text", "sentence", *TEXT_COLUMNS["text"])))
_SPEAKER_WORD = re.compile("speaker|sprecher|spreker|locuteur|locutor|hablante|falante|parlante")
# A column's values decide whether it divides the turns. These headers only say into what, where they cannot.
_WHOLE = re.compile("conversation|session|meeting|interview(?!e)|recording")
_PART = re.compile(
    r"(?<![a-z])(?:round|phase|part|section|topic|question|page|third|half|code|task)(?![a-z])"
)


def headers_of(given: Given) -> frozenset[str]:
    """The headers by which a table of texts is known."""
    return KNOWN_HEADERS | {header_letters(header) for role, header in given if role in ROLES}


def has_table_header(text: str, given: Given = ()) -> bool:
    """Whether one of the first lines heads two of the columns that a table of texts or turns has."""
    headers = headers_of(given)
    return any(
        sum(
            cell in headers
            or bool(len(cell) < 20 and (_TEXT_WORD.search(cell) or _SPEAKER_WORD.fullmatch(cell)))
            for cell in cells
        )
        > 1
        and not cells.isdisjoint(headers)
        for cells in _header_lines(text)
    )


def has_text_header(text: str) -> bool:
    return any(_TEXT_WORD.fullmatch(cell) for cells in _header_lines(text) for cell in cells)


def _header_lines(text: str) -> Iterator[set[str]]:
    for line in text[:1000].split("\n")[:10]:
        if ":" not in line and not line.rstrip().endswith((".", "?", "!")):
            yield {header_letters(cell) for cell in re.split(r"[,;\t|]", line)}


def text_table(grids: Iterable[Grid], given: Given = ()) -> Table:
    """The sheet that holds texts."""
    named = {f"given {role}": (header,) for role, header in given if role in ROLES}
    tables = [with_roles(table_of(grid, columns=TEXT_COLUMNS | named), given) for grid in grids]
    try:
        return choose_table(tables, ["text"])
    except InputError as error:
        remedy = "Name the one that holds the speech with --column text=HEADER."
        raise InputError(str(error).replace("Rename one, or add it.", remedy)) from None


def applicable(table: Table, given: Given) -> dict[str, str]:
    """A run's `--column` serves its other files too, so only the pairs that fit this table count."""
    return {
        role: header
        for role, header in given
        if role in ROLES and (table.position(header) is not None or header.casefold() == NO_COLUMN)
    }


def with_roles(table: Table, given: Given) -> Table:
    """The same rows. A role goes to the column given, else to its usual header, else to the one that fits."""
    chosen = {
        role.replace("conversation", "conversation_id"): table.position(header)
        for role, header in applicable(table, given).items()
    }
    usual = {role: headers for role, headers in TEXT_COLUMNS.items() if role not in chosen}
    table = Table(table.grid, table.header_row, table.header, usual)
    table.columns = {role: at for role, at in table.columns.items() if at not in chosen.values()}
    table.columns |= {role: at for role, at in chosen.items() if at is not None}
    speakers = [at for at in _free(table) if _SPEAKER_WORD.match(header_key(table.header[at]))]
    if "speaker" in usual and "speaker" not in table and len(speakers) == 1:
        table.columns["speaker"] = speakers[0]
    if "text" not in table and (speech := _speech_column(table)) is not None:
        table.columns["text"] = speech
    return table


def is_turn_table(table: Table) -> bool:
    """With a speaker, or with times and no ids, as Whisper writes it."""
    is_timed = "start" in table and ("person" in table or ("end" in table and "id" not in table))
    return "speaker" in table or (is_timed and "unit_id" not in table)


def speaker_column(table: Table) -> str:
    return "speaker" if "speaker" in table else "person"


def columns_used(table: Table) -> str:
    """`speaker, text from "Sentence"; not used: "Move"`."""
    headers = {
        role.removesuffix("_id"): table.header[at] for role, at in table.columns.items() if role != "person"
    }
    if is_turn_table(table) and "speaker" not in table and "person" in table:
        headers["speaker"] = table.header[table.columns["person"]]
    parts = [
        role if header_key(header).removesuffix("_id") == role else f'{role} from "{header}"'
        for role, header in headers.items()
    ]
    unused = [header for header in table.header if header and header not in headers.values()]
    return ", ".join(parts) + (f"; not used: {listed_in_quotes(unused)}" if unused else "")


def _free(table: Table) -> list[int]:
    return [at for at, header in enumerate(table.header) if header and at not in table.columns.values()]


def _speech_column(table: Table) -> int | None:
    """The only column of words that is headed like speech or, beside a speaker, that holds sentences."""
    rows = list(islice(table, SAMPLE_ROWS))
    # Codes may be phrases too, but they repeat.
    words = {at: len(re.findall(r"[^\W\d]\S*", " ".join({row[at] for row in rows}))) for at in _free(table)}
    prose = [at for at, count in words.items() if count > len({row[at] for row in rows})]
    headed = [at for at in prose if _TEXT_WORD.search(header_key(table.header[at]))]
    if not headed and is_turn_table(table):
        headed = [at for at in prose if 3 * words[at] > max(words.values())]
    return headed[0] if len(headed) == 1 else None


@dataclass
class _Blocks:
    """The runs of rows that share a value in one column, for as long as no value comes back."""

    speakers: dict[str, set[str]] = field(default_factory=dict)
    value: str | None = None
    #: For each new block, whether the times or the turns' numbers began again.
    restarts: list[bool] = field(default_factory=list)

    def take(self, value: str, speaker: str, restart: bool | None) -> bool:
        if value != self.value:
            if not value or value in self.speakers:
                return False
            self.restarts += [restart] if self.speakers and restart is not None else []
            self.value, self.speakers[value] = value, set()
        self.speakers[value].add(speaker)
        return True

    @property
    def hold_exchanges(self) -> bool:
        return 2 * sum(len(own) > 1 for own in self.speakers.values()) >= len(self.speakers) > 1


def dividing_column(table: Table) -> int | None:
    """The column that divides turns into conversations: each of its values heads one block of exchanges."""
    free = _free(table)
    blocks, values = {at: _Blocks() for at in free}, {at: set[str]() for at in free if _is(_WHOLE, table, at)}
    speaker, latest, count = speaker_column(table), None, 0
    for row in table if free else ():
        place, count = _place(row), count + 1
        restart = None if place is None or latest is None else place <= latest
        blocks = {at: own for at, own in blocks.items() if own.take(row[at], row[speaker], restart)}
        for at, seen in values.items():
            seen.add(row[at])
        latest = place
    blocks = {at: own for at, own in blocks.items() if own.hold_exchanges}
    # Rows of several sessions may be interleaved, or each have one speaker.
    wholes = [at for at, seen in values.items() if 1 < len(seen - {""}) < count]
    timed = "start" in table or "time" in table
    found = [
        at
        for at, own in blocks.items()
        if at in wholes or not (timed and own.restarts and not any(own.restarts))
    ]
    found += [at for at in wholes if at not in found]
    restarting = [at for at in found if at in blocks and blocks[at].restarts and all(blocks[at].restarts)]
    if not found:
        return None
    # Of a site and its sessions, or a session and its topics, the finest at which the count begins again.
    best = max(
        restarting or found, key=lambda at: (len(blocks[at].speakers) if at in blocks else 0, at in wholes)
    )
    alike = best in blocks and all(
        at in blocks and list(blocks[at].speakers.values()) == list(blocks[best].speakers.values())
        for at in found
    )
    if (restarting or alike or len(found) == 1) and (
        best in wholes or _names_conversations(table, best, blocks[best])
    ):
        return best
    headers = [table.header[at] for at in found]
    raise InputError(
        f"{table.name}: the turns fall into blocks by {listed_in_quotes(headers)}, which may or may not be "
        f"separate conversations. Give --column {quoted(f'conversation={table.header[best]}')} or the like "
        f"if they are, or --column conversation={NO_COLUMN} if the table is one conversation."
    )


def _names_conversations(table: Table, at: int, blocks: _Blocks) -> bool:
    """New people or a new count show it. Failing those, `d01` is an id, but `budget` may be a topic."""
    casts = list(blocks.speakers.values())
    if sum(map(len, casts)) == len(set().union(*casts)):
        return True
    if _is(_PART, table, at) or re.search("coder|rater|annotator", header_key(table.header[at])):
        return False
    return all(blocks.restarts or (re.search(r"\d", value) for value in blocks.speakers))


def _is(kind: re.Pattern[str], table: Table, at: int) -> bool:
    return bool(kind.search(header_key(table.header[at])))


def _place(row: Row) -> float | None:
    """How far into its conversation a row is, by its time or else its number."""
    cell = row["start"] or row["time"] or row["turn"]
    return seconds(cell) if ":" in cell else parse_number(cell)
