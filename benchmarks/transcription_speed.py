"""The table of docs/transcribing.md: each backend's speed, memory and accuracy. Needs Linux and the extra.

    python benchmarks/transcription_speed.py CLIPS [--hour]

CLIPS holds WAV files, each with a human transcript of the same name. With --hour, Whisper also gets an
hour-long track that holds a clip every five minutes, at changing volumes so that the cache cannot help.
"""

import argparse
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import wave
from pathlib import Path

import numpy as np

import calibrant
from instrument.speech.audio import RATE, open_sound
from instrument.speech.backends import DEFAULT_MODELS, parse_choice


def run(sound, backend, out):
    """CPU seconds and peak megabytes of the whole command, on one thread."""
    command = [sys.executable, "-m", "calibrant", "transcribe", sound, "--backend", backend, "--out", out]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | {"OMP_NUM_THREADS": "1"})
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{backend} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def write_hour(path, clips):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        for number, clip in enumerate(itertools.cycle(clips)):
            if file.getnframes() >= 3600 * RATE:
                return
            stretch = np.pad(clip, (0, max(0, 300 * RATE - len(clip))))
            file.writeframes((stretch * 32767 * 0.98**number).astype("<i2").tobytes())


def main(folder, scratch, *, hour):
    clips = [np.concatenate(list(open_sound(path).blocks())) for path in sorted(folder.glob("*.wav"))]
    seconds = sum(map(len, clips)) / RATE
    costs = {backend: run(folder, backend, scratch / "study") for backend in DEFAULT_MODELS}
    shutil.copytree(folder, scratch / "study/human", ignore=shutil.ignore_patterns("*.wav", "*.md"))
    result = calibrant.retest(scratch / "study", baseline="human")
    print("| Model | Sound | CPU seconds per second of sound | Peak memory | Word error rate |")
    print("|---|--:|--:|--:|--:|")
    for backend, (cpu, megabytes) in costs.items():
        name = parse_choice(backend).folder
        print(f"| {name} | {seconds / 60:.0f} min | {cpu / seconds:.2f} | {megabytes:,.0f} MB | ", end="")
        print(f"{result.backends[name].wer:.0%} |", flush=True)
    if hour:
        write_hour(scratch / "hour.wav", clips)
        cpu, megabytes = run(scratch / "hour.wav", "whisper", scratch / "hour")
        print(f"| whisper-tiny | 60 min, mostly silent | {cpu / 3600:.2f} | {megabytes:,.0f} MB | |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--hour", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.clips, Path(scratch), hour=arguments.hour)
