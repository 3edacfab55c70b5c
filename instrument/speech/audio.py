"""Decoding audio and video to 16 kHz mono, a little at a time, and cutting it into pieces of speech.

Models take about half a minute at a time, and Whisper invents sentences when it is given silence.
"""

import importlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from instrument.files.errors import InputError

RATE = 16_000
#: Sound that ends, or restarts, this much later than it should has a hole in it.
TOLERANCE_SECONDS = 2.0
CONVERT = "Check that it plays, or export it again as WAV, MP3, M4A or MP4."

Samples = NDArray[np.float32]

LONGEST_SECONDS = 28
FRAME = RATE // 50  # 20 ms; the lengths below count frames
LONGEST = LONGEST_SECONDS * RATE // FRAME
MARGIN = 12
SHORTEST_SPEECH = 6
SPEECH_BAND_HZ = (150, 4000)
INAUDIBLE_DB = -80.0
ABOVE_BACKGROUND_DB = 8.0
#: Syllables make speech rise and fall by more than this. Hiss, hum and tones are steadier.
SYLLABLE_DB = 7.0


def require(module: str, purpose: str) -> Any:
    """Import a library of the `asr` extra."""
    try:
        return importlib.import_module(module)
    except (ImportError, OSError) as error:
        raise InputError(
            f"{purpose} needs the library {module}, which could not be loaded ({error}). "
            """Install the speech extra: in Calibrant's folder, run pip install ".[asr]"."""
        ) from error


@dataclass
class Sound:
    """A file that is known to hold decodable sound. Reading it adds to `warnings`."""

    path: Path
    channels: int
    declared_seconds: float | None
    warnings: list[str]
    decoded_seconds: float = 0.0

    def blocks(self) -> Iterator[Samples]:
        """The samples, from the start."""
        self.decoded_seconds = 0.0
        with _open(self.path) as container:
            for block in _resampled(self._frames(container)):
                self.decoded_seconds += len(block) / RATE
                yield block
        if self.declared_seconds and self.decoded_seconds < 0.95 * self.declared_seconds - TOLERANCE_SECONDS:
            self.warnings.append(
                f"{self.path.name} should last {self.declared_seconds:.0f} s, but its sound ends at "
                f"{self.decoded_seconds:.0f} s. It may have been copied incompletely."
            )

    def _frames(self, container: Any) -> Iterator[Any]:
        av = _av()
        damage = f"{self.path.name} is damaged in places. What could not be decoded is left out."
        try:
            for packet in container.demux(container.streams.audio[0]):
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    if damage not in self.warnings:
                        self.warnings.append(damage)
        except av.FFmpegError:
            self.warnings.append(f"{self.path.name} cannot be read beyond {self.decoded_seconds:.0f} s.")


def open_sound(path: Path) -> Sound:
    """Decode a first frame, so that a bad file is reported before any long work starts."""
    av = _av()
    try:
        with _open(path) as container:
            streams = container.streams.audio
            if not streams:
                raise InputError(
                    f"{path}: there is no sound track. Export the recording again with its sound."
                )
            if streams[0].codec_context is None:
                raise InputError(f"{path}: there is no decoder for its kind of sound. {CONVERT}")
            warnings = (
                [f"{path.name} has {len(streams)} sound tracks, and only the first is transcribed."]
                if len(streams) > 1
                else []
            )
            sound = Sound(path, streams[0].channels, _declared_seconds(container), warnings)
            if next(sound._frames(container), None) is None:
                raise InputError(f"{path}: no sound could be decoded. {CONVERT}")
            return sound
    except av.FFmpegError as error:
        raise InputError(f"{path}: cannot be decoded ({error.strerror}). {CONVERT}") from error


def _av() -> Any:
    return require("av", "Reading audio and video")


def _open(path: Path) -> Any:
    # A playlist saved under a media name could otherwise make the decoder fetch from the network.
    return _av().open(str(path.resolve()), options={"protocol_whitelist": "file"}, metadata_errors="replace")


def _declared_seconds(container: Any) -> float | None:
    stream = container.streams.audio[0]
    if stream.duration:
        return float(stream.duration * stream.time_base)
    return container.duration / 1e6 if container.duration else None


def _resampled(frames: Iterator[Any]) -> Iterator[Samples]:
    """Recorders write nothing while a microphone is muted: such holes become silence, to keep the time."""
    resampler, layout, due = None, None, None
    for frame in frames:
        if layout != (current := (frame.format.name, frame.layout.name, frame.sample_rate)):
            yield from _converted(resampler, None)
            resampler, layout = _av().AudioResampler(format="flt", rate=RATE), current
        if frame.time is not None:
            if due is not None and frame.time - due > TOLERANCE_SECONDS:
                yield from _silence(frame.time - due)
            due = frame.time + frame.samples / frame.sample_rate
        frame.pts = None
        yield from _converted(resampler, frame)
    yield from _converted(resampler, None)


def _converted(resampler: Any, frame: Any) -> Iterator[Samples]:
    """The mean of the channels. FFmpeg's own mix is for loudspeakers, and drops what it takes for bass."""
    for converted in resampler.resample(frame) if resampler else ():
        channels = converted.to_ndarray().reshape(converted.samples, -1)
        yield np.nan_to_num(channels, posinf=0.0, neginf=0.0).mean(axis=1)


def _silence(seconds: float) -> Iterator[Samples]:
    count = round(seconds * RATE)
    for start in range(0, count, RATE):
        yield np.zeros(min(RATE, count - start), dtype=np.float32)


class Piece(NamedTuple):
    """A stretch of sound, and its start in seconds."""

    start: float
    samples: Samples

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / RATE


def speech_pieces(blocks: Iterable[Samples], *, pause_seconds: float) -> Iterator[Piece]:
    """Stretches of speech of at most `LONGEST_SECONDS`. A pause of `pause_seconds` always ends one."""
    pause = round(pause_seconds * RATE / FRAME)
    stream = iter(blocks)
    held, offset, ended = np.zeros(0, dtype=np.float32), 0, False
    while True:
        if not ended:
            held, ended = _refill(held, stream)
        loudness = _loudness(held[: LONGEST * FRAME])
        if not len(loudness):
            return
        start, stop, is_speech = _next_stretch(loudness, pause, is_last=ended)
        if is_speech:
            yield Piece((offset + start) * FRAME / RATE, held[start * FRAME : stop * FRAME])
        held, offset = held[stop * FRAME :], offset + stop


def _refill(held: Samples, stream: Iterator[Samples]) -> tuple[Samples, bool]:
    parts, count = [held], len(held)
    while count <= LONGEST * FRAME:
        if (block := next(stream, None)) is None:
            return np.concatenate(parts), True
        parts.append(block)
        count += len(block)
    return np.concatenate(parts), False


def _loudness(samples: Samples) -> NDArray[np.float64]:
    """Decibels below full scale in the band of speech, for each whole frame."""
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    low, high = (hertz * FRAME // RATE for hertz in SPEECH_BAND_HZ)
    spectrum = np.fft.rfft(frames * np.hanning(FRAME))[:, low:high] / FRAME
    power = 16 / 3 * (np.abs(spectrum) ** 2).sum(axis=1)  # both halves, and the window's loss
    return np.asarray(10 * np.log10(np.maximum(power, 1e-10)))


def _next_stretch(loudness: NDArray[np.float64], pause: int, *, is_last: bool) -> tuple[int, int, bool]:
    """The frames to consume next, and whether they hold speech."""
    count = len(loudness)
    threshold = max(float(np.percentile(loudness, 5)) + ABOVE_BACKGROUND_DB, INAUDIBLE_DB)
    loud = np.flatnonzero(loudness > threshold)
    if not len(loud):
        return 0, count if is_last else count - MARGIN, False
    start = max(0, int(loud[0]) - MARGIN)
    breaks = np.flatnonzero(np.diff(loud, append=count + (pause if is_last else 0)) >= pause)
    if len(breaks):
        loud = loud[: breaks[0] + 1]
        stop = min(count, int(loud[-1]) + 1 + MARGIN)
    elif start:
        return 0, start, False  # look again, with the speech at the front of the window
    else:
        stop = _quietest(loudness)
        loud = loud[loud < stop]
    return start, stop, len(loud) >= SHORTEST_SPEECH and _rises_and_falls(loudness[loud[0] : loud[-1] + 1])


def _quietest(loudness: NDArray[np.float64]) -> int:
    """The middle of the quietest quarter of a second in the second half."""
    half = len(loudness) // 2
    sums = np.convolve(loudness[half:], np.ones(MARGIN), mode="valid")
    return half + int(np.argmin(sums)) + MARGIN // 2


def _rises_and_falls(loudness: NDArray[np.float64]) -> bool:
    # A short word is one syllable, so it is let through. The end frames of any sound are partly silent.
    if len(loudness) < RATE // FRAME:
        return True
    smoothed = np.convolve(loudness[1:-1], np.ones(3) / 3, mode="valid")
    return bool(np.ptp(smoothed) >= SYLLABLE_DB)
