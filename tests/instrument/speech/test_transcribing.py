"""The run itself, with a stand-in for the decoder and the model. test_real_backends.py has the real ones."""

import json
import sys
from dataclasses import dataclass, field

import numpy as np
import pytest

import calibrant
from instrument.speech import backends, transcribing
from instrument.speech.audio import RATE

WORDS = {300: "first", 500: "second", 700: "third"}


@dataclass
class Tones:
    """A file of `300 0 500` holds a brief sound at 300 Hz, a rest, and one at 500 Hz, four seconds apart."""

    pitches: list
    declared_seconds: float
    decoded_seconds: float
    warnings: list = field(default_factory=list)
    channels: int = 1

    def blocks(self):
        time = np.arange(4 * RATE) / RATE
        for pitch in self.pitches:
            swell = np.sin(2 * np.pi * 2 * time) ** 2 * (time < 0.9)
            yield (0.3 * np.sin(2 * np.pi * pitch * time) * swell).astype(np.float32)


@pytest.fixture
def model(monkeypatch):
    class Model:
        heard, stop_at, digest = 0, None, "one"

    def recognise(samples):
        if Model.heard == Model.stop_at:
            raise KeyboardInterrupt
        Model.heard += 1
        return WORDS[round(np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples), -2)]

    def open_sound(path):
        pitches = [int(pitch) for pitch in path.read_text(encoding="utf-8").split()]
        return Tones(pitches, 4 * len(pitches), 4 * len(pitches))

    monkeypatch.setattr(transcribing, "open_sound", open_sound)
    monkeypatch.setattr(
        backends, "load", lambda *_, **__: backends.Recogniser(recognise, Model.digest, {}, {})
    )
    return Model


def record(path, pitches):
    path.parent.mkdir(exist_ok=True)
    path.write_text(pitches, encoding="utf-8")
    return path


def transcribe(source, out, **options):
    return calibrant.transcribe(source, backends="whisper", out=out, **options)


def test_tracks_interleave_into_one_transcript_that_we_can_read(model, tmp_path):
    record(tmp_path / "w1/Ana.wav", "300 0 700")
    record(tmp_path / "w1/Ben.wav", "0 500 0")
    result = transcribe(tmp_path / "w1", tmp_path / "out", tracks=True)
    turns = calibrant.parse_transcript(tmp_path / "out" / result.transcripts[0].file).turns
    assert [(turn.speaker, turn.text) for turn in turns] == [
        ("Ana", "first"),
        ("Ben", "second"),
        ("Ana", "third"),
    ]
    assert result.warnings == ()


def test_an_interrupted_run_resumes_within_a_recording(model, tmp_path):
    sound, model.stop_at = record(tmp_path / "a.wav", "300 500 700"), 2
    with pytest.raises(KeyboardInterrupt):
        transcribe(sound, tmp_path / "out")
    assert not list((tmp_path / "out").rglob("*.json"))
    model.stop_at = None
    transcribe(sound, tmp_path / "out")
    assert model.heard == 3
    transcribe(sound, tmp_path / "fresh")
    assert len({(tmp_path / out / "whisper-tiny/a.json").read_bytes() for out in ("out", "fresh")}) == 1


def test_the_cache_follows_content_and_model(model, tmp_path):
    transcribe(record(tmp_path / "a.wav", "300"), tmp_path / "out")
    transcribe(record(tmp_path / "renamed.wav", "300"), tmp_path / "out")
    assert model.heard == 1
    model.digest = "two"
    transcribe(tmp_path / "a.wav", tmp_path / "out", force=True)
    assert model.heard == 2


def test_corrections_are_kept_and_other_work_is_replaced_only_by_force(model, tmp_path, cli):
    command = (
        "transcribe",
        record(tmp_path / "a.wav", "300"),
        "--backend",
        "whisper",
        "--out",
        tmp_path / "out",
    )
    assert cli(*command, "--json").json()["backends"]["whisper-tiny"]["model"] == "openai/whisper-tiny"
    written = tmp_path / "out/whisper-tiny/a.json"
    written.write_bytes(written.read_bytes().replace(b"first", b"mended"))
    assert cli(*command).status == 0
    record(tmp_path / "a.wav", "500")
    refused = cli(*command)
    assert (refused.status, "--force" in refused.err, b"mended" in written.read_bytes()) == (2, True, True)
    assert cli(*command, "--force").status == 0
    assert json.loads(written.read_bytes())["segments"][0]["text"] == "second"


def test_silence_gives_an_empty_transcript_and_a_warning(model, tmp_path):
    result = transcribe(record(tmp_path / "a.wav", "0 0"), tmp_path / "out")
    assert (model.heard, result.transcripts[0].words) == (0, 0)
    assert result.warnings == ("whisper-tiny found no speech in a.",)


@pytest.mark.parametrize(
    ("backend", "remedy"), [("whisper", 'pip install ".[asr]"'), ("vosk", "Choose from")]
)
def test_a_missing_extra_or_backend_names_the_remedy(backend, remedy, cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    finished = cli(
        "transcribe", record(tmp_path / "a.wav", "1"), "--backend", backend, "--out", tmp_path / "out"
    )
    assert (finished.status, remedy in finished.err, (tmp_path / "out").exists()) == (2, True, False)


def test_a_transcript_that_does_not_say_how_many_channels_were_mixed_is_not_kept(
    model, tmp_path, monkeypatch
):
    transcribe(sound := record(tmp_path / "a.wav", "300"), tmp_path / "out")
    monkeypatch.setattr(transcribing, "open_sound", lambda _: Tones([300], 4, 4, channels=4))
    with pytest.raises(calibrant.InputError, match="--force"):
        transcribe(sound, tmp_path / "out")
