import tracemalloc
from itertools import pairwise

import numpy as np
import pytest

from instrument.speech.audio import RATE, speech_pieces


def syllables(seconds, loudness=0.2):
    time = np.arange(round(seconds * RATE)) / RATE
    return loudness * np.sin(2 * np.pi * 400 * time) * (0.05 + np.sin(2 * np.pi * 2 * time) ** 2)


def silence(seconds):
    return np.zeros(round(seconds * RATE))


def cut(*parts, pause=3.0, block=4096):
    samples = np.concatenate(parts).astype(np.float32)
    blocks = (samples[start : start + block] for start in range(0, len(samples), block))
    return [(piece.start, piece.end) for piece in speech_pieces(blocks, pause_seconds=pause)]


@pytest.mark.parametrize(
    "sound",
    [
        silence(0),
        silence(70),
        np.random.default_rng(0).normal(0, 0.05, 70 * RATE),
        0.3 * np.sin(np.arange(70 * RATE) * 0.2),
        np.concatenate([silence(5), np.random.default_rng(0).normal(0, 0.05, 9 * RATE), silence(5)]),
        np.concatenate([silence(5), np.ones(40), silence(5)]),
    ],
    ids=["nothing", "silence", "hiss", "tone", "gated hiss", "click"],
)
def test_what_is_not_speech_reaches_no_model(sound):
    assert cut(sound) == []


@pytest.mark.parametrize("loudness", [0.5, 0.002])
def test_speech_is_found_at_its_time_however_quiet(loudness):
    found = cut(silence(40), syllables(4, loudness), silence(50), syllables(2, loudness))
    assert np.array(found) == pytest.approx(np.array([(40, 44), (94, 96)]), abs=0.3)


def test_long_speech_is_cut_at_its_pauses_and_none_is_lost():
    found = cut(*[syllables(19.5), silence(0.5)] * 4)
    assert [end % 20 for _, end in found[:-1]] == pytest.approx([19.75] * 3, abs=0.25)
    assert all(later[0] - earlier[1] < 0.5 for earlier, later in pairwise(found))


def test_speech_with_no_pause_still_fits_a_model():
    found = cut(syllables(100))
    assert max(end - start for start, end in found) <= 28
    assert sum(end - start for start, end in found) == pytest.approx(100, abs=0.1)


def test_cuts_do_not_depend_on_the_size_of_blocks():
    sound = [syllables(31), silence(1), syllables(24)]
    assert cut(*sound, block=333) == cut(*sound, block=10**6)


def test_a_short_pause_ends_a_piece_only_when_asked():
    sound = [syllables(2), silence(1.2), syllables(2)]
    assert (len(cut(*sound, pause=3)), len(cut(*sound, pause=0.8))) == (1, 2)


def test_memory_does_not_grow_with_length():
    second = syllables(1).astype(np.float32)
    tracemalloc.start()
    count = sum(1 for _ in speech_pieces((second.copy() for _ in range(1200)), pause_seconds=3))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count >= 1200 / 28
    assert peak < 1200 * second.nbytes / 3
