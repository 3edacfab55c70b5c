"""The JSON of speech recognisers. Most hold the same speech several times over, and one copy is read."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable
from typing import Any

from instrument.transcripts.markup import seconds
from instrument.transcripts.transcript import Piece, Segments, interleaved

Json = Any
MILLISECOND = 0.001
#: The keys under which recognisers put a speaker, a start and an end.
_KEYS = (
    (
        "speaker",
        "speaker_name",
        "speaker_id",
        "speaker_label",
        "speaker_tag",
        "speakerName",
        "speakerId",
        "speakerLabel",
        "speakerTag",
    ),
    ("start", "start_time", "start_offset", "startTime", "startOffset"),
    ("end", "end_time", "end_offset", "endTime", "endOffset"),
)


def json_format(document: Json) -> str | None:
    if isinstance(document, list):
        return "whisper" if all(isinstance(item, dict) and "text" in item for item in document) else None
    if not isinstance(document, dict):
        return None
    results = _unwrapped(document).get("results")
    if isinstance(results, list):
        return (
            "google" if any(isinstance(item, dict) and "alternatives" in item for item in results) else None
        )
    words = document.get("words")
    if "transcripts" in document or (
        words
        and isinstance(words, list)
        and isinstance(words[0], dict)
        and {"type", "speaker_id"} & words[0].keys()
    ):
        return "elevenlabs"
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
    segments = _segments(_piece(item, _segment_text(item)) for item in items)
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


def _segment_text(item: Json) -> str:
    """ElevenLabs' editor exports segments of words alone."""
    text: str = (
        item["text"]
        if "text" in item or "words" not in item
        else " ".join(word["text"] for word in item["words"])
    )
    return text


def parse_elevenlabs(document: Json) -> Segments:
    channels = [
        [_piece(word, word["text"]) for word in part["words"] if word.get("type") != "spacing"]
        for part in document.get("transcripts") or [document]
    ]
    return _of_channels(channels)


def parse_google(document: Json) -> Segments:
    channels: dict[int, list[Piece]] = {}
    for result in _unwrapped(document)["results"]:
        best = (result.get("alternatives") or [{}])[0]
        words = [_piece(word, word["word"]) for word in best.get("words") or ()]
        pieces = channels.setdefault(result.get("channelTag", result.get("channel_tag", 0)), [])
        if not any(word.speaker not in (None, "", "0") for word in words):
            times = (
                (words[0].start, words[-1].end)
                if words
                else (_time(result.get("resultEndTime")),) * 2
                if result.get("channelTag")
                else ()
            )
            pieces.append(Piece(None, best.get("transcript", ""), *times))
            continue
        # With speakers, the last result may hold every word again.
        if not best.get("transcript", "").strip():
            channels = {0: (pieces := [])}
        elif pieces and (pieces[0].speaker is None or words[0] == pieces[0]):
            pieces[:] = [piece for piece in pieces if (piece.start or 0) < (words[0].start or 0)]
        pieces += words
    return _of_channels([pieces for _, pieces in sorted(channels.items()) if pieces])


def _unwrapped(document: Json) -> Json:
    """A long job's results come inside its `response`."""
    return document["response"] if isinstance(document.get("response"), dict) else document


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
    return _of_channels(channels or [[_piece(item, item["transcript"]) for item in results["utterances"]]])


def _of_channels(channels: list[list[Piece]]) -> Segments:
    voices = [{piece.speaker for piece in channel} for channel in channels]
    # Each channel numbers its speakers from 0, so one number may stand for two people.
    if sum(map(len, voices)) > len(set().union(*voices)):
        channels = [
            [p._replace(speaker=f"ch_{number}" + (f" {p.speaker}" if len(own) > 1 else "")) for p in channel]
            for number, (channel, own) in enumerate(zip(channels, voices, strict=True))
        ]
    return _segments(interleaved(channels))


def parse_aws(document: Json) -> Segments:
    results = document["results"]
    channels = (results.get("channel_labels") or {}).get("channels")
    if channels:
        words = [_aws_words(channel["items"], _always(channel["channel_label"])) for channel in channels]
        return _segments(interleaved(words))
    if results.get("items"):
        return _segments(_aws_words(results["items"], _aws_speakers(results.get("speaker_labels") or {})))
    parts = results.get("audio_segments") or results["transcripts"]
    return _segments(_piece(part, part["transcript"]) for part in parts)


def parse_rev_json(document: Json) -> Segments:
    table = document.get("speakers") or []
    entries = table.items() if isinstance(table, dict) else enumerate(table)
    names = {
        str(entry.get("id", key) if isinstance(entry, dict) else key): _rev_name(entry)
        for key, entry in entries
    }
    return _segments(_rev_monologue(monologue, names) for monologue in document["monologues"])


def _rev_monologue(monologue: Json, names: dict[str, str | None]) -> Piece:
    keys = ("speaker", "speakerId", "speaker_id")
    number = next((_label(monologue[key]) for key in keys if monologue.get(key) is not None), None)
    speaker = _rev_name(monologue.get("speaker_info")) or names.get(number or "") or number
    parts = monologue.get("elements") or monologue.get("spans") or []
    values = [part["value"] for part in parts]
    # Spaces are elements of their own, or part of the values; a list of bare words has neither.
    spaced = any(value != value.strip() for value in values)
    text = "".join(value if spaced or not _opens_word(value) else f" {value}" for value in values)
    starts = [_time(part["ts"]) for part in parts if part.get("ts") is not None]
    ends = [_time(end) for part in parts if (end := part.get("end_ts", part.get("endTs"))) is not None]
    return Piece(speaker, text, starts[0] if starts else None, ends[-1] if ends else None)


def _rev_name(entry: Json) -> str | None:
    name = entry.get("display_name") or entry.get("name") if isinstance(entry, dict) else entry
    return str(name) if name else None


def _opens_word(value: str) -> bool:
    return any(map(str.isalnum, value))


def _deepgram_channel(alternative: Json) -> list[Piece]:
    words = alternative.get("words") or []
    pieces = [_piece(word, word.get("punctuated_word") or word["word"]) for word in words]
    return pieces or ([Piece(None, alternative["transcript"])] if alternative.get("transcript") else [])


def _aws_words(items: Json, speaker_of: Callable[[Json], str | None]) -> list[Piece]:
    words: list[Piece] = []
    for item in items:
        content = item["alternatives"][0]["content"]
        if item.get("type") == "punctuation" and words:
            words[-1] = words[-1]._replace(text=words[-1].text + content)
        else:
            words.append(_piece(item, content)._replace(speaker=speaker_of(item)))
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


def _always(speaker: str) -> Callable[[Json], str]:
    return lambda item: speaker


def _piece(item: Json, text: str | None, unit: float = 1.0) -> Piece:
    speaker, start, end = (next((item[k] for k in keys if item.get(k) is not None), None) for keys in _KEYS)
    speaker = _rev_name(speaker) if isinstance(speaker, dict) else speaker
    return Piece(_label(speaker), text or "", _time(start, unit), _time(end, unit))


def _label(speaker: Json) -> str | None:
    """Speaker 0 is `0.0` once pandas has saved the file."""
    return None if speaker is None else f"{speaker:g}" if isinstance(speaker, float) else str(speaker)


def _time(value: Json, unit: float = 1.0) -> float | None:
    if isinstance(value, dict):
        value = float(value.get("seconds", 0)) + value.get("nanos", 0) / 1e9
    elif isinstance(value, str):
        value = seconds(value) if ":" in value else value.removesuffix("s")
    time = math.nan if value is None or value == "" else float(value) * unit
    return round(time, 6) if math.isfinite(time) else None


def _segments(pieces: Iterable[Piece]) -> Segments:
    segments = Segments()
    for piece in pieces:
        if not isinstance(piece.text, str):
            raise TypeError(f"{piece.text!r:.40} is not text")
        segments.add(*piece)
    return segments
