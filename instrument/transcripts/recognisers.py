"""The JSON of speech recognisers. Most hold the same speech several times over, and one copy is read."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from instrument.transcripts.markup import seconds
from instrument.transcripts.transcript import Segments

Json = Any
MILLISECOND = 0.001


class _Piece(NamedTuple):
    speaker: str | None
    text: str
    start: float | None = None
    end: float | None = None


def json_format(document: Json) -> str | None:
    if isinstance(document, list):
        return "whisper" if all(isinstance(item, dict) and "text" in item for item in document) else None
    if not isinstance(document, dict):
        return None
    results = document.get("results")
    if isinstance(results, dict):
        is_aws = {"transcripts", "items", "channel_labels"} & results.keys()
        return "aws" if is_aws else "deepgram" if {"channels", "utterances"} & results.keys() else None
    if "monologues" in document:
        return "rev-json"
    if document.get("segments") is not None or "turns" in document:
        return "whisper"
    if "utterances" in document or "audio_url" in document or {"words", "text"} <= document.keys():
        return "whisper" if "task" in document else "assemblyai"
    return "whisper" if isinstance(document.get("text"), str) else None


def parse_whisper(document: Json) -> Segments:
    """Whisper, WhisperX, and any list of objects with a `text` and perhaps a `speaker`."""
    if isinstance(document, dict):
        items = document.get("segments") or document.get("turns") or [{"text": document.get("text")}]
    else:
        items = document
    segments = _segments(_piece(item, item["text"]) for item in items)
    disputed = sum(
        word.get("speaker") not in (None, item.get("speaker"))
        for item in items
        for word in item.get("words") or ()
    )
    if disputed:
        segments.warnings.append(
            f"Words marked with another speaker were left with their segment's: {disputed:,}."
        )
    return segments


def parse_assemblyai(document: Json) -> Segments:
    words = document.get("words") or []
    items = document.get("utterances") or (words if any(w.get("speaker") is not None for w in words) else [])
    if not items:
        whole = document.get("text") or " ".join(word["text"] for word in words)
        times = {"start": words[0].get("start"), "end": words[-1].get("end")} if words else {}
        items = [{"text": whole, **times}]
    return _segments(_piece(item, item["text"], MILLISECOND) for item in items)


def parse_deepgram(document: Json) -> Segments:
    results = document["results"]
    channels = [_deepgram_channel(channel["alternatives"][0]) for channel in results.get("channels") or ()]
    channels = channels or [[_piece(item, item["transcript"]) for item in results["utterances"]]]
    voices = [{piece.speaker for piece in channel} for channel in channels]
    # Each channel numbers its speakers from 0, so one number may stand for two people.
    if sum(map(len, voices)) > len(set().union(*voices)):
        channels = [
            [p._replace(speaker=f"ch_{number}" + (f" {p.speaker}" if len(own) > 1 else "")) for p in channel]
            for number, (channel, own) in enumerate(zip(channels, voices, strict=True))
        ]
    return _segments(_interleaved(channels))


def parse_aws(document: Json) -> Segments:
    results = document["results"]
    channels = (results.get("channel_labels") or {}).get("channels")
    if channels:
        words = [_aws_words(channel["items"], _always(channel["channel_label"])) for channel in channels]
        return _segments(_interleaved(words))
    if results.get("items"):
        return _segments(_aws_words(results["items"], _aws_speakers(results.get("speaker_labels") or {})))
    parts = results.get("audio_segments") or results["transcripts"]
    return _segments(_Piece(p.get("speaker_label"), p["transcript"], *_aws_times(p)) for p in parts)


def parse_rev_json(document: Json) -> Segments:
    table = document.get("speakers") or []
    entries = table.items() if isinstance(table, dict) else enumerate(table)
    names = {
        str(entry.get("id", key) if isinstance(entry, dict) else key): _rev_name(entry)
        for key, entry in entries
    }
    return _segments(_rev_monologue(monologue, names) for monologue in document["monologues"])


def _rev_monologue(monologue: Json, names: dict[str, str | None]) -> _Piece:
    keys = ("speaker", "speakerId", "speaker_id")
    number = next((str(monologue[key]) for key in keys if monologue.get(key) is not None), None)
    speaker = _rev_name(monologue.get("speaker_info")) or names.get(number or "") or number
    parts = monologue.get("elements") or monologue.get("spans") or []
    values = [part["value"] for part in parts]
    # Spaces are elements of their own, or part of the values; a list of bare words has neither.
    spaced = any(value != value.strip() for value in values)
    text = "".join(value if spaced or not _opens_word(value) else f" {value}" for value in values)
    starts = [_time(part["ts"]) for part in parts if part.get("ts") is not None]
    ends = [_time(end) for part in parts if (end := part.get("end_ts", part.get("endTs"))) is not None]
    return _Piece(speaker, text, starts[0] if starts else None, ends[-1] if ends else None)


def _rev_name(entry: Json) -> str | None:
    name = entry.get("display_name") or entry.get("name") if isinstance(entry, dict) else entry
    return str(name) if name else None


def _opens_word(value: str) -> bool:
    return any(map(str.isalnum, value))


def _deepgram_channel(alternative: Json) -> list[_Piece]:
    words = alternative.get("words") or []
    pieces = [_piece(word, word.get("punctuated_word") or word["word"]) for word in words]
    return pieces or ([_Piece(None, alternative["transcript"])] if alternative.get("transcript") else [])


def _aws_words(items: Json, speaker_of: Callable[[Json], str | None]) -> list[_Piece]:
    words: list[_Piece] = []
    for item in items:
        content = item["alternatives"][0]["content"]
        if item.get("type") == "punctuation" and words:
            words[-1] = words[-1]._replace(text=words[-1].text + content)
        else:
            words.append(_Piece(speaker_of(item), content, *_aws_times(item)))
    return words


def _aws_speakers(labels: Json) -> Callable[[Json], str | None]:
    """Older output names speakers only in a second list, which is matched to the words by time."""
    segments = labels.get("segments") or []
    by_start = {
        _time(item["start_time"]): item.get("speaker_label", segment.get("speaker_label"))
        for segment in segments
        for item in segment.get("items") or ()
    }
    spans = sorted(
        (float(segment["start_time"]), float(segment["end_time"]), segment["speaker_label"])
        for segment in segments
        if not segment.get("items")
    )

    def speaker_of(item: Json) -> str | None:
        start = _time(item.get("start_time"))
        speaker: str | None = item.get("speaker_label") or by_start.get(start)
        if speaker is None and start is not None and (after := bisect_right(spans, (start, math.inf))):
            return spans[after - 1][2] if start < spans[after - 1][1] else None
        return speaker

    return speaker_of


def _aws_times(item: Json) -> tuple[float | None, float | None]:
    return _time(item.get("start_time")), _time(item.get("end_time"))


def _always(speaker: str) -> Callable[[Json], str]:
    return lambda item: speaker


def _interleaved(channels: list[list[_Piece]]) -> list[_Piece]:
    pieces = [piece for channel in channels for piece in channel]
    return sorted(pieces, key=lambda piece: piece.start or 0.0) if len(channels) > 1 else pieces


def _piece(item: Json, text: str | None, unit: float = 1.0) -> _Piece:
    speaker = None if item.get("speaker") is None else str(item["speaker"])
    return _Piece(speaker, text or "", _time(item.get("start"), unit), _time(item.get("end"), unit))


def _time(value: Json, unit: float = 1.0) -> float | None:
    if isinstance(value, str) and ":" in value:
        return seconds(value)
    time = math.nan if value is None or value == "" else float(value) * unit
    return round(time, 6) if math.isfinite(time) else None


def _segments(pieces: Iterable[_Piece]) -> Segments:
    segments = Segments()
    for piece in pieces:
        if not isinstance(piece.text, str):
            raise TypeError(f"{piece.text!r:.40} is not text")
        segments.add(*piece)
    return segments
