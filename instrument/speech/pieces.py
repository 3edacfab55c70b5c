"""Cutting a stream of sound at its pauses, and leaving out what holds no speech.

Models take about half a minute at a time, and Whisper invents sentences when it is given silence.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from instrument.speech.audio import RATE, Samples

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
