"""One transcript as it will be scored: its turns, and who said how much."""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from instrument.conversation import Conversation, Turn
from instrument.files.errors import InputError
from instrument.files.folders import folder_notices
from instrument.files.tables import Table
from instrument.prose import listed_in_quotes
from instrument.results import UNEXPORTED, Frame, Result, frame
from instrument.texts.log import ReadingLog
from instrument.texts.options import ReadingOptions, composed
from instrument.texts.reading import conversations_in, no_texts
from instrument.transcripts.columns import is_turn_table
from instrument.transcripts.formats import TABLE
from instrument.transcripts.reading import read_content

# Punctuation that stands alone is no word.
_WORD = re.compile(r"\w\S*")


@dataclass(frozen=True)
class SpeakerSummary:
    """`speaker` is None for unlabelled speech. `airtime` is in seconds, and None without times."""

    speaker: str | None
    turns: int
    words: int
    word_share: float
    airtime: float | None
    left_out: bool


@dataclass(frozen=True)
class ParsedTranscript(Result):
    """The turns of one conversation, a summary of each speaker, and what might spoil a score."""

    format: str
    speakers: tuple[SpeakerSummary, ...]
    turns: tuple[Turn, ...]
    warnings: tuple[str, ...]
    conversation: Conversation = field(repr=False, metadata=UNEXPORTED)

    def to_frame(self) -> Frame:
        """A row for each turn: `speaker`, `text`, `start` and `end`."""
        return frame(map(dataclasses.asdict, self.turns))


def parse_file(path: Path, options: ReadingOptions, conversation_id: str | None = None) -> ParsedTranscript:
    log = ReadingLog(notices=folder_notices(path))
    content = read_content(path, options.transcript_format, options.columns)
    if isinstance(content, Table) and not is_turn_table(content) and options.transcript_format is None:
        log.warnings.append(
            f'{path} has no "speaker" column, so scoring takes each row as a text of its own. '
            "To score it as it is shown here, give --transcript-format table."
        )
        options = dataclasses.replace(options, transcript_format=TABLE)
    conversations = list(conversations_in(content, path, options, log))
    if not conversations:
        raise no_texts(str(path))
    conversation = _choose(conversations, conversation_id, path)
    log.keep_to(conversation.id)
    log.finish(options)
    log.shorten_paths(str(path), quotations=not options.pseudonyms)
    turns = conversation.turns
    return ParsedTranscript(
        TABLE if isinstance(content, Table) else content.format,
        _summarise(turns, conversation.left_out),
        turns,
        tuple(log.warnings),
        conversation,
    )


def _choose(conversations: list[Conversation], wanted: str | None, path: Path) -> Conversation:
    chosen = [c for c in conversations if wanted is None or c.id == composed(wanted)]
    if len({conversation.id for conversation in chosen}) != 1:
        ids = listed_in_quotes(conversation.id for conversation in conversations)
        raise InputError(f"{path} holds the conversations {ids}. Choose one of them with --conversation.")
    if len(chosen) == 1:
        return chosen[0]
    turns = [dataclasses.astuple(turn) for segment in chosen for turn in segment.turns]
    left_out = frozenset[str]().union(*(segment.left_out for segment in chosen))
    speakers, texts, starts, ends = zip(*turns, strict=True)
    return Conversation(chosen[0].id, chosen[0].group_id, speakers, texts, starts, ends, left_out)


def _summarise(turns: Sequence[Turn], left_out: frozenset[str]) -> tuple[SpeakerSummary, ...]:
    counts = Counter(turn.speaker for turn in turns)
    words, airtime = Counter[str | None](), defaultdict[str | None, list[float]](list)
    for turn, duration in zip(turns, _durations(turns), strict=True):
        words[turn.speaker] += len(_WORD.findall(turn.text))
        if duration is not None:
            airtime[turn.speaker].append(duration)
    total = words.total() or 1
    return tuple(
        SpeakerSummary(
            speaker,
            turns=count,
            words=words[speaker],
            word_share=words[speaker] / total,
            airtime=round(sum(airtime[speaker]), 3) if speaker in airtime else None,
            left_out=speaker in left_out,
        )
        for speaker, count in counts.items()
    )


def _durations(turns: Sequence[Turn]) -> list[float | None]:
    """A turn without an end lasts until the next. With only a time now and then, nothing can be said."""
    if any(turn.start is None for turn in turns):
        return [None] * len(turns)
    nexts = [*(turn.start for turn in turns[1:]), None]
    ends = [following if turn.end is None else turn.end for turn, following in zip(turns, nexts, strict=True)]
    return [
        None if end is None else max(0.0, end - (t.start or 0.0)) for t, end in zip(turns, ends, strict=True)
    ]
