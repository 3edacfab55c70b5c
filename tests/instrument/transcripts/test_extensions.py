"""The content decides how a file is read, whatever its name says."""

import json
import zipfile

import pytest

from instrument.files.errors import InputError
from instrument.files.tables import Table
from instrument.transcripts.reading import read_content


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@pytest.mark.parametrize(
    "text", ["Ann: Well, yes.\nBob:\tNo, never.\n", "# Talk\n\n**Ann:** Well, yes.\n\n**Bob:** No, never.\n"]
)
def test_labelled_prose_under_a_tables_extension_is_a_transcript(tmp_path, suffix, text):
    path = tmp_path / f"talk{suffix}"
    path.write_text(text, encoding="utf-8")
    found = read_content(path)
    assert (found.speakers, found.texts) == (["Ann", "Bob"], ["Well, yes.", "No, never."])


def test_a_table_whose_texts_begin_with_names_stays_a_table(tmp_path):
    path = tmp_path / "posts.csv"
    path.write_text("Export: May\ntext\nAnn: yes\nBob: no\n", encoding="utf-8")
    assert isinstance(read_content(path), Table)
    path.write_text("body\nAnn: yes\nBob: no\n", encoding="utf-8")
    with pytest.raises(InputError, match='no "text" column'):
        read_content(path)


def test_a_zip_that_is_no_document_is_called_a_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "talk.docx", "w") as archive:
        archive.writestr("talk.txt", "Ann: Hi.")
    with pytest.raises(InputError, match=r"is a zip archive.*Unpack it"):
        read_content(tmp_path / "talk.docx")


def test_a_null_setting_does_not_decide_the_recogniser(turns):
    document = {"segments": None, "text": "Hi.", "words": [{"text": "Hi.", "start": 0, "speaker": "A"}]}
    assert turns(json.dumps(document)) == [("A", "Hi.")]


def test_doubled_carriage_returns_do_not_make_stray_quotes_swallow_rows(turns):
    text = 'speaker\ttext\nA\t"I will go\nB\tMm\nA\tand stay"\n'.replace("\n", "\r\r\n")
    assert turns(text) == [("A", '"I will go'), ("B", "Mm"), ("A", 'and stay"')]
