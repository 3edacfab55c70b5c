"""Files, folders and Python objects, read one source at a time."""

import dataclasses
import os
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Unpack

from instrument.conversation import Conversation
from instrument.files.errors import InputError
from instrument.files.folders import folder_notices, list_files
from instrument.files.frames import FRAME_NAME, is_frame
from instrument.files.tables import Table
from instrument.names import loose
from instrument.texts.log import ReadingLog
from instrument.texts.options import ReadingOptions, TextOptions, composed
from instrument.texts.text_tables import read_text_rows
from instrument.transcripts.columns import (
    applicable,
    columns_used,
    dividing_column,
    is_turn_table,
    with_roles,
)
from instrument.transcripts.formats import FORMATS, TABLE
from instrument.transcripts.reading import read_content, read_text_table
from instrument.transcripts.speakers import is_facilitator, speaker_warnings
from instrument.transcripts.transcript import Segments, Transcript
from instrument.transcripts.turn_tables import read_turn_table
from instrument.units import UnitKind

if TYPE_CHECKING:
    import pandas as pd

#: What is read in one go, and may be sent to a worker.
Source: TypeAlias = "Path | pd.DataFrame | Mapping[str, str] | Conversation"
TextSource: TypeAlias = "str | Source | Iterable[str | Source]"


def read_texts(
    sources: TextSource,
    *,
    log: ReadingLog | None = None,
    unit: UnitKind = "speaker",
    **given: Unpack[TextOptions],
) -> Iterator[Conversation]:
    """Stream the conversations and texts of files, folders, DataFrames and mappings from id to text.

    After a bad file nothing more is yielded, but the rest are still checked, and one `InputError` at the
    end names every problem. So use what was yielded only once the iterator is exhausted.
    """
    options = ReadingOptions.of(unit=unit, **given)
    log = ReadingLog() if log is None else log
    for source in list_sources(sources):
        for conversation in read_source(source, options, log):
            if not log.problems:
                yield conversation
    log.finish(options)


def list_sources(sources: TextSource) -> list[Source]:
    """Folders give way to their files. Nothing is read yet."""
    single = isinstance(sources, str | Mapping) or is_frame(sources) or not isinstance(sources, Iterable)
    given: list[object] = [sources] if single else list(sources)  # type: ignore[arg-type]
    if not given:
        raise InputError("No texts were given. Name a transcript, a table of texts, or a folder.")
    paths = [Path(item) for item in given if isinstance(item, str | os.PathLike)]
    listed: list[Source] = list(list_files(paths))
    for item in given:
        if is_frame(item) or isinstance(item, Mapping | Conversation):
            listed.append(item)
        elif not isinstance(item, str | os.PathLike):
            kind = type(item).__name__
            raise InputError(f"Texts must be paths, a DataFrame, or a mapping from id to text, not {kind}.")
    return listed


def read_source(source: Source, options: ReadingOptions, log: ReadingLog) -> Iterator[Conversation]:
    """Read one source. Its problems go to the log, whose `finish` raises them."""
    name, own, ids = _name(source), ReadingLog(), []
    try:
        conversations = _conversations(source, options, own)
        for conversation in _numbered(conversations) if options.unit == "turn" else conversations:
            ids.append(conversation.id)
            yield conversation
        if not ids:
            raise no_texts(name)
    except InputError as error:
        log.refuse(name, error, skip=options.skip_bad and isinstance(source, Path))
        return
    own.shorten_paths(name, quotations=not options.pseudonyms)
    if isinstance(source, Path):
        own.notices = folder_notices(source)
    if not isinstance(source, Conversation):
        own.ids.append((name, ids))
    log.merge(own)


def _numbered(conversations: Iterable[Conversation]) -> Iterator[Conversation]:
    """Turns without numbers of their own count from 0, through all the segments of a conversation."""
    earlier = Counter[str]()
    for conversation in conversations:
        first, count = earlier[conversation.id], len(conversation.texts)
        earlier[conversation.id] += count
        numbers = conversation.turn_numbers or range(first, first + count)
        yield dataclasses.replace(conversation, turn_numbers=numbers)


def no_texts(name: str) -> InputError:
    return InputError(f"{name} holds no texts. Check that it was saved or exported in full.")


def _conversations(source: Source, options: ReadingOptions, log: ReadingLog) -> Iterable[Conversation]:
    if isinstance(source, Conversation):
        return [_with_options(source, options, log)]
    if isinstance(source, Mapping):
        return (_with_options(text, options, log) for text in _texts(source))
    if isinstance(source, Path):
        content = read_content(source, options.transcript_format, options.columns)
    else:
        content = read_text_table(source, options.columns)
    if options.skip_bad and isinstance(content, Table):
        # A table is streamed, and must be known to be good before any of it is scored.
        deque(conversations_in(content, source, options, ReadingLog()), maxlen=0)
    return conversations_in(content, source, options, log)


def _texts(by_id: Mapping[str, str]) -> list[Conversation]:
    if wrong := [key for key, text in by_id.items() if not isinstance(text, str)]:
        raise InputError(
            f'The text of "{key}" is {type(by_id[key]).__name__}, not a string.' for key in wrong
        )
    return [Conversation.of_text(str(key), text) for key, text in by_id.items()]


def _with_options(given: Conversation, options: ReadingOptions, log: ReadingLog) -> Conversation:
    grouped = dataclasses.replace(given, group_id=options.groups.of(given.id) or given.group_id)
    renamed = not given.is_text and (options.aliases or options.leave_out or options.pseudonyms)
    return _name_speakers(grouped, given.id, options, log, {}) if renamed else grouped


def conversations_in(
    content: Transcript | Table, source: Source, options: ReadingOptions, log: ReadingLog
) -> Iterator[Conversation]:
    """The conversations in what was read from a source. Unlike `read_source`, it raises its problems.

    A table may have been read for any columns: their roles are found afresh.
    """
    stem = composed(source.stem) if isinstance(source, Path) else "text"
    file = Path(_name(source)).name
    if isinstance(content, Transcript):
        log.read_as(FORMATS[content.format], file)
        log.warnings += content.warnings
        yield _name_speakers(_conversation(content, stem, options), _name(source), options, log, {})
        return
    content, given = with_roles(content, options.columns), applicable(content, options.columns)
    log.matched_columns.update(given.values())
    if is_turn_table(content) or options.transcript_format == TABLE:
        is_undivided = "conversation_id" not in content and "conversation" not in given
        if is_undivided and (column := dividing_column(content)) is not None:
            content.columns["conversation_id"] = column
        log.read_as(f"a table of turns ({columns_used(content)})", file)
        yield from _table_conversations(content, stem, options, log)
    else:
        log.read_as(f"a table with a text in each row and no speakers ({columns_used(content)})", file)
        yield from read_text_rows(content, stem, options.groups, log.warnings)
    log.warnings += content.notes


def _table_conversations(
    table: Table, stem: str, options: ReadingOptions, log: ReadingLog
) -> Iterator[Conversation]:
    pseudonyms: dict[str, dict[str, str]] = {}
    for identifier, segment, group, segments in read_turn_table(table, numbered=options.unit == "turn"):
        place = ", ".join(filter(None, [table.name, identifier and f"conversation {identifier}", segment]))
        transcript = segments.joined(TABLE)
        log.warn(place, transcript.warnings, composed(identifier))
        if not any(transcript.texts):
            log.warn(place, ["It holds no speech, and was left out."], composed(identifier))
            continue
        conversation = _conversation(transcript, composed(identifier) or stem, options, group, segment)
        own = pseudonyms.setdefault(identifier, {}) if segment else {}
        yield _name_speakers(conversation, place, options, log, own)


def _conversation(
    transcript: Transcript, identifier: str, options: ReadingOptions, group: str = "", segment: str = ""
) -> Conversation:
    return Conversation(
        identifier,
        options.groups.of(identifier) or group or identifier,
        transcript.speakers,
        transcript.texts,
        transcript.starts,
        transcript.ends,
        segment=segment or None,
        turn_numbers=transcript.numbers,
    )


def _name(source: Source) -> str:
    return str(source) if isinstance(source, Path) else FRAME_NAME if is_frame(source) else "the texts given"


def _name_speakers(
    conversation: Conversation,
    place: str,
    options: ReadingOptions,
    log: ReadingLog,
    pseudonyms: dict[str, str],
) -> Conversation:
    """Apply the options and warn of what is left. The segments of a conversation share `pseudonyms`."""
    if options.aliases or options.leave_out:
        conversation = _renamed(conversation, options, log)
    if options.pseudonyms:
        for name in filter(None, dict.fromkeys(conversation.speakers)):
            pseudonyms.setdefault(name, f"P{len(pseudonyms) + 1}")
    warnings = speaker_warnings(conversation.speakers, conversation.texts, pseudonyms)
    if conversation.left_out.issuperset(conversation.speakers):
        warnings.append("Every speaker is left out, so nothing in it is scored.")
    log.warn(place, warnings, conversation.id)
    if not options.pseudonyms:
        return conversation
    log.disguised_facilitators |= {
        (conversation.id, p) for name, p in pseudonyms.items() if is_facilitator(name)
    }
    return dataclasses.replace(
        conversation,
        speakers=[speaker and pseudonyms[speaker] for speaker in conversation.speakers],
        left_out=frozenset(pseudonyms[name] for name in conversation.left_out),
    )


def _renamed(conversation: Conversation, options: ReadingOptions, log: ReadingLog) -> Conversation:
    keys = {name: loose(name) for name in set(conversation.speakers) if name is not None}
    new = {name: options.aliases.get(key, name) for name, key in keys.items()}
    known_as = {name: {key, loose(new[name])} for name, key in keys.items()}
    log.matched_names |= set().union(*known_as.values()) & options.leave_out
    log.matched_names |= options.aliases.keys() & keys.values()
    # Two names that become one may now follow each other.
    turns = Segments(
        [speaker and new[speaker] for speaker in conversation.speakers],
        list(conversation.texts),
        list(conversation.starts or ()),
        list(conversation.ends or ()),
        numbers=list(conversation.turn_numbers or ()),
    ).joined("")
    left_out = conversation.left_out | {new[name] for name in keys if known_as[name] & options.leave_out}
    return dataclasses.replace(
        conversation,
        speakers=turns.speakers,
        texts=turns.texts,
        starts=turns.starts,
        ends=turns.ends,
        left_out=left_out,
    )
