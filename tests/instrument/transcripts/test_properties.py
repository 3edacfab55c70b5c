"""No speech is dropped or doubled, and no file ends in anything but a transcript or a message."""

import contextlib
import csv
import io
import itertools
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from instrument.files.errors import InputError
from instrument.transcripts.formats import FORMATS

SAMPLES = sorted(
    path
    for path in (Path(__file__).parents[3] / "fixtures" / "transcripts").iterdir()
    if "expected" not in path.name
)
PIECES = [
    "we",
    "left",
    "at 7:30",
    "one thing:",
    "3:1",
    "https://a.org/b",
    "12",
    "[crosstalk]",
    '"so"',
    "café,",
    "no",
]
speech = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map(lambda words: " ".join(words) + ".")
talks = st.lists(
    st.tuples(st.sampled_from(["Ana Ruiz", "P07", "DR. OKE", "Zoë (Guest)"]), speech), min_size=2
)
reuses_file = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def each(layout, header=""):
    return lambda talk: header + "".join(layout.format(*turn, n=n % 60) for n, turn in enumerate(talk))


def as_csv(talk):
    stream = io.StringIO()
    csv.writer(stream).writerows([("speaker", "text"), *talk])
    return stream.getvalue()


WRITERS = {
    "plain": each("{}: {}\n"),
    "zoom": each("{n}\n00:00:{n:02}.000 --> 00:00:{n:02}.900\n{}: {}\n\n", "WEBVTT\n\n"),
    "teams vtt": each("00:00:{n:02}.000 --> 00:00:{n:02}.900\n<v {}>{}</v>\n\n", "WEBVTT\n\n"),
    "zoom captions": each("[{}] 10:00:{n:02}\n{}\n\n"),
    "teams": each("{}   0:{n:02}\n{}\n\n"),
    "otter": each("{}  0:{n:02}  \n{}\n\n"),
    "rev": each("{} (00:{n:02}):\n{}\n\n"),
    "rev ai": each("{}    00:00:{n:02}    {}\n"),
    "descript": each("[00:00:{n:02}] **{}:** {}\n\n", "# Title\n\n"),
    "whisperx": lambda talk: json.dumps({"segments": [{"speaker": s, "text": f" {t}"} for s, t in talk]}),
    "csv": as_csv,
}


@reuses_file
@given(talk=talks)
def test_every_layout_gives_back_what_was_said(turns, talk):
    runs = itertools.groupby(talk, key=lambda turn: turn[0])
    expected = [(speaker, " ".join(text for _, text in run)) for speaker, run in runs]
    assert {name: turns(write(talk)) for name, write in WRITERS.items()} == dict.fromkeys(WRITERS, expected)


@settings(reuses_file, max_examples=300)
@given(
    sample=st.sampled_from(SAMPLES),
    start=st.integers(0, 999),
    length=st.sampled_from([0, 1, 7, 40, 10**6]),
    inserted=st.sampled_from([b"", b"\n", b":", b'"', b"\n\n:", b"\xff", b"-->", b"**", b"null"]),
    wanted=st.none() | st.sampled_from(list(FORMATS)),
)
def test_a_damaged_file_gives_tidy_turns_or_a_message(read, sample, start, length, inserted, wanted):
    data = sample.read_bytes()
    cut = start * len(data) // 1000
    with contextlib.suppress(InputError):
        transcript = read(data[:cut] + inserted + data[cut + length :], transcript_format=wanted)
        assert all(text and text == " ".join(text.split()) for text in transcript.texts)
        assert all(first != second for first, second in itertools.pairwise(transcript.speakers))
        for column in (transcript.speakers, transcript.starts, transcript.ends):
            assert column is None or len(column) == len(transcript.texts)


@pytest.mark.parametrize("piece", ["word ", '" ', "a: ", "1:1", "[", "<v ", "*a "])
def test_one_huge_line_is_read_whole(turns, piece):
    line = piece * 100_000
    assert turns(f"Ana: {line}\nBen: Yes.") == [("Ana", line.strip()), ("Ben", "Yes.")]
