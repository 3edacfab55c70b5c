"""The files of linguists' tools: CHAT, ELAN and Praat. Libraries parse them, and are imported on demand."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

from instrument.files.errors import InputError
from instrument.transcripts.transcript import Piece, Segments, interleaved

#: Stands in for the control character around CHAT's times, which makes a file look binary.
CHAT_BULLET = "\f"
#: A stretch of speech: its start, its end and its words.
Span = tuple[float | None, float | None, str]
#: A tier's name, its speaker and its spans.
Tier = tuple[str, str, list[Span]]
# What CHAT keeps of things that are heard but are not words: events, unintelligible speech and terminators.
_CHAT_CODE = re.compile(r"(?<!\S)(?:&=\S+|xxx|yyy|www)(?!\S)|(?<!\S)\+[/\".,+^<!]*(?=[.?])")
# Aligners and annotators put these beside the speech: `Ana - phones`, `gesture@Ben`.
_LAYER = re.compile(
    r"[\W_]*(?<![a-z])(?:(words?)|phones?|phonemes?|syllables?|comments?|notes?|gestures?|gaze|translation)"
    r"(?![a-z])[\W_]*",
    re.IGNORECASE,
)


def parse_chat(text: str) -> Segments:
    """What was audible, so that repeated and retraced words count as they do in any verbatim transcript."""
    from rustling.chat import CHAT

    segments = Segments()
    with _parsing("CHAT"):
        utterances = CHAT.from_strs(
            [text.replace(CHAT_BULLET, "\x15")], parallel=False, strict=False, mor_tier=None, gra_tier=None
        ).utterances()
    for utterance in utterances:
        speech = _CHAT_CODE.sub("", utterance.audible or "")
        if utterance.participant and re.search(r"\w", speech):
            segments.add(utterance.participant, speech, *(time / 1000 for time in utterance.time_marks or ()))
    return segments


def parse_elan(text: str) -> Segments:
    """A dependent tier holds glosses or codes, unless its parent only marks out the utterances."""
    from rustling.elan import ELAN

    with _parsing("ELAN"):
        tiers = ELAN.from_strs([text], parallel=False).tiers()[0]
    spans = {
        name: [
            (_seconds(one.start_time), _seconds(one.end_time), one.value or "") for one in tier.annotations
        ]
        for name, tier in tiers.items()
    }
    spoken = []
    for name, tier in tiers.items():
        if tier.parent_id is None:
            is_blank = not any(re.fullmatch(r"\D+|.*\s.*", words, re.DOTALL) for _, _, words in spans[name])
            speech = (
                max(tier.child_ids, key=lambda child: _has_phrases(spans[child]))
                if is_blank and tier.child_ids
                else name
            )
            spoken.append((speech, tier.participant or name, spans[speech]))
    return _in_time_order(spoken, [name for name in tiers if spans[name]])


def parse_textgrid(text: str) -> Segments:
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    with _parsing("TextGrid", PraatioException):
        tiers = parseTextgridStr(text.strip() + "\n")["tiers"]
        spoken: list[Tier] = [
            (tier["name"], tier["name"], [(float(a), float(b), words) for a, b, words in tier["entries"]])
            for tier in tiers
            if tier["class"] == "IntervalTier"
        ]
    return _in_time_order(spoken, [tier["name"] for tier in tiers])


def _in_time_order(tiers: list[Tier], every_tier: Iterable[str]) -> Segments:
    """One tier for each speaker: the one with the most words, other than layers such as phones."""
    chosen: dict[str, Tier] = {}
    for name, speaker, spans in sorted(tiers, key=lambda tier: (not _has_phrases(tier[2]), -_words(tier[2]))):
        layer = _LAYER.search(name)
        if _words(spans) and (not layer or layer[1]):
            speaker = _LAYER.sub("", speaker)
            if speaker or not chosen:
                chosen.setdefault(speaker, (name, speaker, spans))
    segments = Segments()
    by_speaker = [
        [Piece(speaker, words, a, b) for a, b, words in spans] for _, speaker, spans in chosen.values()
    ]
    are_words = not any(_has_phrases(spans) for _, _, spans in chosen.values())
    for piece in (
        interleaved(by_speaker) if are_words else sorted(chain(*by_speaker), key=lambda p: p.start or 0)
    ):
        segments.add(*piece)
    read = {name for name, _, _ in chosen.values()}
    segments.warn_of([name for name in every_tier if name not in read], "Tiers left out as not being speech")
    return segments


def _has_phrases(spans: list[Span]) -> bool:
    return any(" " in words.strip() for _, _, words in spans)


def _words(spans: list[Span]) -> int:
    return sum(len(words.split()) for _, _, words in spans)


def _seconds(milliseconds: int | None) -> float | None:
    return None if milliseconds is None else milliseconds / 1000


@contextmanager
def _parsing(kind: str, own_error: type[Exception] = ValueError) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, own_error) as error:
        raise InputError(f"it cannot be read as {kind} ({str(error)[:200]}). Save it again.") from error
