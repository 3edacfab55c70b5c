import pytest

from instrument.files.errors import InputError
from instrument.speech.backends import parse_choice
from instrument.speech.recordings import find_recordings


def found(folder, *names, tracks=False):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return {r.name: [t.speaker for t in r.tracks] for r in find_recordings([folder], tracks=tracks)}


def test_each_media_file_is_a_recording(tmp_path):
    names = ("a.WAV", "week 2/b.c.mp4", "a.txt", "._a.wav")
    assert found(tmp_path, *names) == {"a": [None], "b.c": [None]}


def test_a_zoom_meeting_is_its_tracks_and_not_its_mix(tmp_path):
    tracks = [f"Week 1/Audio Record/audio{name}1234567890.m4a" for name in ("AnaSilva1", "Guest22", "Zoë3")]
    assert found(tmp_path, "Week 1/audio1234567890.m4a", "Week 1/video1234567890.mp4", *tracks) == {
        "Week 1": ["AnaSilva", "Guest2", "Zoë"]
    }


def test_zoom_tracks_are_known_by_their_names(tmp_path):
    old = ("old/audio_only_16778240_Ana Silva.m4a", "old/audio_only_16779264_Ben.m4a")
    many = [f"new/audio{name}{number}1234567890.m4a" for number, name in enumerate("ABCDEFGHIJK", 1)]
    assert found(tmp_path, *old, *many) == {"new": list("ABCDEFGHIJK"), "old": ["Ana Silva", "Ben"]}


def test_any_folder_is_tracks_on_request(tmp_path):
    assert found(tmp_path, "w1/Ana.wav", "w1/Ben.mp3", "w2/Ana.wav", tracks=True) == {
        "w1": ["Ana", "Ben"],
        "w2": ["Ana"],
    }


def test_problems_come_together(tmp_path):
    for name in ("a.wav", "A.mp3"):
        (tmp_path / name).touch()
    (tmp_path / "none").mkdir()
    with pytest.raises(InputError) as raised:
        find_recordings([tmp_path, tmp_path / "none", tmp_path / "gone.wav"], tracks=False)
    assert len(raised.value.problems) == 3
    assert all(part in str(raised.value) for part in ("no audio or video", "no such file", "of one name"))


@pytest.mark.parametrize(
    ("text", "folder"),
    [
        ("whisper", "whisper-tiny"),
        ("Whisper=openai/whisper-base", "whisper-base"),
        ("wav2vec2=facebook/mms-1b-all", "wav2vec2-mms-1b-all"),
        ("pocketsphinx", "pocketsphinx"),
    ],
)
def test_folders_are_named_after_models(text, folder):
    assert parse_choice(text).folder == folder
