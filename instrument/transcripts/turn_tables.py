"""Tables with a row for each turn, of one conversation or of several."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from instrument.files.errors import InputError
from instrument.files.grid import header_letters
from instrument.files.numbers import parse_number
from instrument.files.tables import Row, Table
from instrument.transcripts.columns import speaker_column
from instrument.transcripts.markup import seconds
from instrument.transcripts.transcript import Segments

_CLOCK = re.compile(r"\[?\d+:\d+(?::\d+)?(?:[.,:]\d+)?\]?")
#: A word that lasts longer than this many seconds was timed in milliseconds.
LONGEST_WORD = 40


class TableConversation(NamedTuple):
    """`id` is empty where the table has no column for it."""

    id: str
    segment: str
    group_id: str
    segments: Segments


def read_turn_table(table: Table, *, numbered: bool = False) -> Iterator[TableConversation]:
    """Each conversation as soon as its last row is read, so that only those under way are held.

    If they are `numbered`, rows keep the numbers of any `turn` column.
    """
    last_rows = _last_rows(table)
    under_way: dict[tuple[str, str], list[Row]] = {}
    for row in table:
        key = _key(row)
        under_way.setdefault(key, []).append(row)
        if row.number == last_rows[key]:
            rows = under_way.pop(key)
            yield TableConversation(*key, _group(rows), _segments(table, rows, numbered))


def _last_rows(table: Table) -> dict[tuple[str, str], int]:
    last_rows, problems = {}, []
    for row in table:
        key = _key(row)
        last_rows[key] = row.number
        if "conversation_id" in table and not key[0] and row["text"]:
            problems.append(
                f"{row.place('conversation_id')} is empty. Say which conversation the turn is in."
            )
    if problems:
        raise InputError(problems)
    return last_rows


def _key(row: Row) -> tuple[str, str]:
    # In a table of one conversation, a number under `segment` counts the rows of a recogniser's output.
    is_count = "conversation_id" not in row.table and row["segment"].isdigit()
    has_parts = not is_count or row.table.position("segment") != row.table.columns["segment"]
    return row["conversation_id"], row["segment"] if has_parts else ""


def _group(rows: list[Row]) -> str:
    first_rows = {row["group_id"]: row for row in reversed(rows) if row["group_id"]}
    if len(first_rows) > 1:
        first, second, *_ = sorted(first_rows.values(), key=lambda row: row.number)
        raise InputError(
            f'{second.place("group_id")}: "{second["group_id"]}", but row {first.number} puts the same '
            f'conversation in "{first["group_id"]}". Give a conversation one group.'
        )
    return next(iter(first_rows), "")


def _segments(table: Table, rows: list[Row], numbered: bool) -> Segments:
    segments = Segments()
    speaker = speaker_column(table)
    if "turn" in table:
        rows = _each_once(rows, speaker, segments)
        if (ordered := _in_turn_order(rows)) != rows:
            rows = ordered
            segments.warnings.append("The rows were put in the order of the turn column.")
        segments.numbers = _turn_numbers(rows, speaker) if numbered else []
    segments.speakers = [" ".join(row[speaker].split()) or None for row in rows]
    segments.texts = [row.raw("text") for row in rows]
    segments.starts = _times(table, rows, "start" if "start" in table else "time", segments)
    segments.ends = _times(table, rows, "end", segments)
    spans = [b - a for a, b in zip(segments.starts, segments.ends, strict=False) if a is not None and b]
    if spans and not any(span % 1 for span in spans) and sum(spans) > LONGEST_WORD * _words(segments):
        segments.starts = [time and time / 1000 for time in segments.starts]
        segments.ends = [time and time / 1000 for time in segments.ends]
    if table.sheet is not None:
        changed = [row.place("text") for row in rows if row.problem("text")]
        segments.warn_of(changed, "Speech that the spreadsheet holds as a date, a time or a formula")
    return segments


def _words(segments: Segments) -> int:
    return sum(len(text.split()) for text in segments.texts)


def _each_once(rows: list[Row], speaker: str, segments: Segments) -> list[Row]:
    """A table of codes repeats a turn for each coder. A turn cut into rows may really say a thing twice."""
    firsts: dict[tuple[str, str, str], Row] = {}
    for row in rows:
        firsts.setdefault((row["turn"], row[speaker], row["text"]), row)
    if len(firsts) == len(rows) or len(firsts) > len({turn for turn, _, _ in firsts if turn}):
        return rows
    segments.warnings.append("Rows that repeat a turn's number, speaker and speech were read once.")
    return list(firsts.values())


def _turn_numbers(rows: list[Row], speaker: str) -> list[int]:
    """Only rows of one speaker that follow each other may share a number."""
    numbers: list[int] = []
    firsts: dict[int, Row] = {}
    problems = []
    for row in rows:
        number = parse_number(row["turn"])
        if number is None or number % 1 or not 0 <= number < 1e15:
            problems.append(f'{row.place("turn")}: "{row["turn"]}" is no whole number. Number every turn.')
            continue
        first = firsts.setdefault(int(number), row)
        if first is not row and (numbers[-1] != number or first[speaker] != row[speaker]):
            problems.append(
                f"{row.place('turn')}: row {first.number} is turn {row['turn']} too. Give each turn of a "
                "conversation its own number, or name the column that does with --column turn=HEADER."
            )
        numbers.append(int(number))
    if problems:
        raise InputError(problems)
    return numbers


def _in_turn_order(rows: list[Row]) -> list[Row]:
    """Sorted if every turn has a number of its own. Numbers that restart or repeat say nothing sure."""
    by_number = {number: row for row in rows if (number := parse_number(row["turn"])) is not None}
    return [by_number[number] for number in sorted(by_number)] if len(by_number) == len(rows) else rows


def _times(table: Table, rows: list[Row], column: str, segments: Segments) -> list[float | None]:
    if column not in table:
        return []
    per_second = 1000 if header_letters(table.header[table.columns[column]]).endswith("ms") else 1
    cells = [row[column] for row in rows]
    times = [_time(cell, per_second) for cell in cells]
    unread = [cell for cell, time in zip(cells, times, strict=True) if cell and time is None]
    segments.warn_of(unread, "Times that are neither seconds nor h:mm:ss, and were left out")
    return times


def _time(cell: str, per_second: int) -> float | None:
    if _CLOCK.fullmatch(cell):
        return seconds(cell)
    number = parse_number(cell)
    return None if number is None else number / per_second
