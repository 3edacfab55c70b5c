"""One sample of each format, however it was saved."""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[3] / "fixtures" / "transcripts"
SAMPLES = sorted(path.name.removesuffix(".expected.json") for path in FOLDER.glob("*.expected.json"))
SAVED = {
    "lf": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "no final newline": lambda text: text.rstrip().encode(),
    "leading blank lines": lambda text: f"\n\n{text}".encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-le"),
    "utf-16 big-endian": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
}


def expected(name):
    document = json.loads((FOLDER / f"{name}.expected.json").read_text(encoding="utf-8"))
    return [(turn["speaker"], turn["text"]) for turn in document]


def test_there_is_a_sample_of_each_format():
    assert len(SAMPLES) == 43


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_is_known_by_its_content(turns, name):
    assert turns((FOLDER / name).read_bytes()) == expected(name)


@pytest.mark.parametrize("name", [name for name in SAMPLES if not name.endswith((".docx", ".xlsx"))])
def test_how_a_sample_was_saved_changes_nothing(turns, name):
    text = (FOLDER / name).read_text(encoding="utf-8-sig")
    assert {how: turns(save(text)) for how, save in SAVED.items()} == dict.fromkeys(SAVED, expected(name))


@pytest.mark.parametrize("name", SAMPLES)
def test_the_detected_format_can_be_given(read, name):
    data = (FOLDER / name).read_bytes()
    assert read(data, transcript_format=read(data).format) == read(data)
