"""Real decoders and models on real sound: `make test-asr`. Speech is synthesised by espeak-ng."""

import json
import shutil
import subprocess
import wave

import jiwer
import numpy as np
import pytest

import calibrant
from instrument.speech import backends
from instrument.speech.audio import RATE, open_sound

pytestmark = pytest.mark.asr

FIRST = "I understand your point, and I think that we agree about the problem."
SECOND = "Can you tell me more about what happened to your family?"
THREE = [part for name in backends.DEFAULT_MODELS for part in ("--backend", name)]
FOLDERS = {"whisper-tiny", "wav2vec2-base-960h", "pocketsphinx"}


@pytest.fixture(scope="module")
def spoken(tmp_path_factory):
    if not shutil.which("espeak-ng"):
        pytest.fail("Install espeak-ng, which speaks the test sentences.")
    path = tmp_path_factory.mktemp("speech") / "speech.wav"

    def speak(text):
        subprocess.run(["espeak-ng", "-v", "en-us", "-s", "145", "-w", path, text], check=True)
        return samples_of(path)

    return {text: speak(text) for text in (FIRST, SECOND)}


def samples_of(path):
    return np.concatenate(list(open_sound(path).blocks()))


def save(path, *parts):
    """A number among the parts is seconds of silence."""
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = np.concatenate([np.zeros(part * RATE) if isinstance(part, int) else part for part in parts])
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples * 32767).astype("<i2").tobytes())
    return path


def encode(path, codec, samples, *, video=False, hole_at=None):
    import av

    with av.open(str(path), "w") as container:
        picture = container.add_stream("mpeg4", rate=1, width=32, height=32) if video else None
        sound = container.add_stream(codec, rate=48_000, layout="stereo") if codec else None
        if picture:
            container.mux(picture.encode(av.VideoFrame(32, 32, "yuv420p")) + picture.encode())
        if sound:
            frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
            frame.sample_rate, frame.pts = RATE, 0
            for packet in sound.encode(frame) + sound.encode():
                if hole_at and packet.pts * packet.time_base > hole_at:
                    packet.pts = packet.dts = packet.pts + round(10 / packet.time_base)
                container.mux(packet)
    return path


def segments(path):
    return json.loads(path.read_bytes())["segments"]


def error_rate(said, heard):
    return jiwer.wer(*(jiwer.RemovePunctuation()(text.lower()) for text in (said, heard)))


def test_pytorch_is_a_cpu_build():
    import torch

    assert torch.version.cuda is None


def test_three_backends_from_zoom_tracks_to_a_report(spoken, tmp_path, cli):
    tracks, out = tmp_path / "week1/Audio Record", tmp_path / "out"
    save(tracks / "audioAna11234567890.wav", 1, spoken[FIRST], 8)
    save(tracks / "audioBen21234567890.wav", 8, spoken[SECOND], 1)
    result = cli("transcribe", tmp_path / "week1", *THREE, "--out", out, "--json").json()
    assert result["backends"].keys() == FOLDERS
    # PocketSphinx's model has never heard a synthetic voice, and is held only to beating chance.
    for folder, worst in (("whisper-tiny", 0.2), ("wav2vec2-base-960h", 0.4), ("pocketsphinx", 0.9)):
        found = segments(out / folder / "week1.json")
        assert [segment["speaker"] for segment in found] == ["Ana", "Ben"]
        assert [segment["start"] for segment in found] == pytest.approx([1, 8], abs=0.4)
        assert error_rate(f"{FIRST} {SECOND}", " ".join(segment["text"] for segment in found)) <= worst
    (out / "script").mkdir()
    (out / "script/week1.txt").write_text(f"Ana: {FIRST}\nBen: {SECOND}\n", encoding="utf-8")
    study = cli("retest", out, "--baseline", "script", "--out", tmp_path / "report", "--json").json()
    assert study["backends"].keys() == FOLDERS
    assert study["backends"]["whisper-tiny"]["misattributed"]["estimate"] == 0
    assert "Advice" in (tmp_path / "report/report.html").read_text(encoding="utf-8")


def test_meeting_clips_from_sound_to_report(shared, tmp_path, cli):
    clips, out = shared / "asr/ami_audio", tmp_path / "out"
    assert cli("transcribe", clips, *THREE, "--out", out).status == 0
    shutil.copytree(clips, out / "human", ignore=shutil.ignore_patterns("*.wav", "*.md"))
    study = cli("retest", out, "--baseline", "human", "--out", tmp_path / "report", "--json").json()
    rates = {name: backend["wer"] for name, backend in study["backends"].items()}
    assert study["recordings"] == 4
    assert rates["whisper-tiny"] < 0.45
    assert rates["whisper-tiny"] < min(rates["wav2vec2-base-960h"], rates["pocketsphinx"])
    assert max(rates.values()) < 0.9


def test_whisper_invents_nothing_in_noise(tmp_path):
    chance = np.random.default_rng(0)
    knocks = chance.normal(0, 0.1, 5 * RATE) * np.repeat(chance.random(50) > 0.7, RATE // 10)
    sound = save(tmp_path / "noise.wav", 40, knocks, 5, 0.3 * np.sin(np.arange(RATE // 2) * 0.3), 5)
    assert calibrant.transcribe(sound, backends="whisper", out=tmp_path / "out").transcripts[0].words == 0


def test_pocketsphinx_does_not_depend_on_what_it_heard_before(spoken):
    recognise = backends.load(backends.parse_choice("pocketsphinx"), language="en").recognise
    fresh = recognise(spoken[SECOND])
    recognise(spoken[FIRST] * 0.05)
    assert recognise(spoken[SECOND]) == fresh


def test_a_model_is_the_same_from_a_folder(spoken, tmp_path):
    from transformers import AutoModelForSpeechSeq2Seq, AutoProcessor

    for part in (AutoModelForSpeechSeq2Seq, AutoProcessor):
        part.from_pretrained("openai/whisper-tiny").save_pretrained(tmp_path / "copy")
    sound = save(tmp_path / "a.wav", spoken[FIRST])
    result = calibrant.transcribe(
        sound, backends=["whisper", f"whisper={tmp_path / 'copy'}"], out=tmp_path / "out"
    )
    named, copied = result.backends["whisper-tiny"], result.backends["whisper-copy"]
    assert (copied.model, copied.model_digest) == ("copy", named.model_digest)
    assert error_rate(FIRST, segments(tmp_path / "out/whisper-copy/a.json")[0]["text"]) <= 0.2


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp3", "mp3"), ("a.m4a", "aac"), ("a.flac", "flac"), ("a.ogg", "libopus"), ("a.webm", "libopus")]
    + [(f"video.{ending}", "aac") for ending in ("mp4", "mov", "mkv")],
)
def test_usual_formats_decode_to_the_same_sound(name, codec, spoken, tmp_path):
    from scipy.signal import correlate

    original = spoken[FIRST]
    decoded = samples_of(encode(tmp_path / name, codec, original, video=name.startswith("video")))
    assert len(decoded) == pytest.approx(len(original), abs=0.1 * RATE)
    assert correlate(decoded, original).max() / np.linalg.norm(decoded) / np.linalg.norm(original) > 0.9


@pytest.mark.parametrize("channels", [2, 3, 4, 6, 8, 9, 16])
@pytest.mark.parametrize("rate", [RATE, 48_000])
def test_every_microphone_is_heard_alike(channels, rate, tmp_path):
    """Each has a tone of amplitude 0.5 for a second of its own, so the mean has 0.5 / channels throughout."""
    tone = 0.5 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)
    with wave.open(str(tmp_path / "room.wav"), "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        file.writeframes((np.kron(np.eye(channels), tone[:, None]) * 32767).astype("<i2").tobytes())
    seconds = samples_of(tmp_path / "room.wav").reshape(channels, RATE)
    assert np.sqrt(2) * seconds.std(axis=1) == pytest.approx([0.5 / channels] * channels, rel=0.01)


def test_a_surround_track_keeps_its_bass_channel(tmp_path):
    import av

    sound = np.zeros((6, RATE), dtype=np.float32)
    sound[3] = 0.6 * np.sin(2 * np.pi * 440 * np.arange(RATE) / RATE)
    with av.open(str(tmp_path / "room.flac"), "w") as container:
        stream = container.add_stream("flac", rate=RATE, layout="5.1")
        frame = av.AudioFrame.from_ndarray(sound, format="fltp", layout="5.1")
        frame.sample_rate, frame.pts = RATE, 0
        container.mux(stream.encode(frame) + stream.encode())
    assert np.abs(samples_of(tmp_path / "room.flac")).max() == pytest.approx(0.1, rel=0.01)


def test_a_hole_in_a_track_keeps_its_time(spoken, tmp_path):
    decoded = samples_of(encode(tmp_path / "a.webm", "libopus", spoken[FIRST], hole_at=2))
    assert (len(decoded) - len(spoken[FIRST])) / RATE == pytest.approx(10, abs=0.1)


def test_a_file_cut_short_is_read_with_a_warning(spoken, tmp_path):
    path = encode(tmp_path / "a.flac", "flac", np.tile(spoken[FIRST], 3))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 3])
    sound = open_sound(path)
    assert sum(map(len, sound.blocks())) > RATE
    assert "copied incompletely" in sound.warnings[-1]


def test_bad_files_are_reported_together(tmp_path, cli):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "notes.mp3").write_text("Not sound at all.", encoding="utf-8")
    encode(tmp_path / "mute.mp4", None, None, video=True)
    finished = cli("transcribe", tmp_path, "--backend", "whisper", "--out", tmp_path / "out")
    assert (finished.status, (tmp_path / "out").exists()) == (2, False)
    assert all(part in finished.err for part in ("3 problems", "empty.wav", "notes.mp3", "no sound track"))


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        (["whisper={folder}"], "whisper=FOLDER"),
        (["wav2vec2={folder}/gone"], "no such model folder"),
        (["pocketsphinx={folder}"], "not a PocketSphinx model"),
        (["whisper", "--language", "elvish"], "does not know the language"),
        (["pocketsphinx", "--language", "de"], "only English"),
    ],
)
def test_a_wrong_model_names_the_remedy(options, remedy, tmp_path, cli):
    options = [option.format(folder=tmp_path) for option in options]
    finished = cli(
        "transcribe", save(tmp_path / "a.wav", 1), "--out", tmp_path / "out", "--backend", *options
    )
    assert (finished.status, remedy in finished.err, (tmp_path / "out").exists()) == (2, True, False)
