"""Decoding audio and video files to 16 kHz mono, a little at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from instrument.files.errors import InputError
from instrument.speech.extra import require

RATE = 16_000
#: Sound that ends, or restarts, this much later than it should has a hole in it.
TOLERANCE_SECONDS = 2.0
CONVERT = "Check that it plays, or export it again as WAV, MP3, M4A or MP4."

Samples = NDArray[np.float32]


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
