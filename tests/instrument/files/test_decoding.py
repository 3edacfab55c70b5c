import pytest

from instrument.files import decoding
from instrument.files.decoding import decode, read_text
from instrument.files.errors import InputError
from instrument.files.json_documents import parse_json
from instrument.files.numbers import is_missing, number_problem, parse_number

WESTERN = "Zoë said “I don’t know…” to José – twice.\n"


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_unicode_needs_no_note(codec, line_end):
    text = f"{WESTERN}李 🙂\n"
    assert decode(text.replace("\n", line_end).encode(codec), "f") == (text, ())


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        (WESTERN, "cp1252"),
        ("Un café", "cp1252"),
        ("¿Qué? £5, 20° y ½. Straße, Ørsted, São João\n", "cp1252"),
        (WESTERN, "mac_roman"),
        ("Ana: That is a fair point about the buses, and I don’t mind saying so.\n", "mac_roman"),
        ("Ana: It would be naïve to think that José or anyone in São Paulo agrees.\n", "cp1252"),
        ("Michał said that Wałęsa was there\n", "cp1250"),
        ("Анна: Добрый день, как у вас дела сегодня? Мы давно не виделись.\n" * 3, "cp1251"),
    ],
)
def test_legacy_encodings_are_read_with_a_note(text, codec):
    decoded = decode(text.encode(codec), "folder/f.txt")
    assert decoded.text == text
    assert "f.txt is not UTF-8" in decoded.notes[0]
    assert (decoded.notes[0].code, decoded.notes[0].fields["file"]) == ("encoding", "f.txt")


def test_a_stray_byte_does_not_garble_the_rest():
    assert decode(WESTERN.encode() + b"caf\xe9 \n", "f").text == f"{WESTERN}café \n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (bytes(range(256)), "binary"),
        (b"text" * 5000 + b"\0\0", "binary"),
        (b"%PDF-1.7 text", "PDF"),
        (b"RIFF\0\0\0\0WAVEfmt ", "recording"),
        ("Zoë…".encode()[:-1], "truncated"),
        ("Ana: hi".encode("utf-16")[:-1], "truncated"),
    ],
    ids=range(8),
)
def test_what_is_not_text_is_named(data, cause):
    with pytest.raises(InputError, match=f"f.txt .*{cause}"):
        decode(data, "f.txt")


def test_missing_files_folders_and_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "MOST_BYTES", 3)
    (tmp_path / "big").write_bytes(b"four")
    for path, cause in (
        (tmp_path / "no", "does not exist"),
        (tmp_path, "a folder"),
        (tmp_path / "big", "limit"),
    ):
        with pytest.raises(InputError, match=cause):
            read_text(path)


def test_json_may_nest_a_hundred_levels():
    assert parse_json("[" * 100 + "]" * 100, "f")
    with pytest.raises(InputError, match="100 levels"):
        parse_json("[" * 101 + "]" * 101, "f")


def test_invalid_json_names_the_line():
    with pytest.raises(InputError, match="f, line 2"):
        parse_json('{"a": 1,\n oops}', "f")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (" 3 ", 3),
        ("3,0", 3),
        ("−2", -2),
        (".5", 0.5),
        ("1e-3", 0.001),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
    ]
    + [
        (text, None) for text in ("", "2-3", "2/3", "3?", "nan", "inf", "1e999", "1_0", "1,2,3", "2025-02-03")
    ],
)
def test_numbers(text, value):
    assert parse_number(text) == value


def test_ambiguous_and_missing_numbers():
    assert "1234 or 1.234" in number_problem("1,234")
    assert number_problem("0,234") is None
    assert [is_missing(text) for text in (" ", "N/A", "#NULL!", "None", "0")] == [
        True,
        True,
        True,
        False,
        False,
    ]
