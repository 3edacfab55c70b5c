import pickle

import pandas as pd
import pytest

from instrument.files.errors import InputError
from instrument.files.inputs import recording_inputs
from instrument.files.output import write_folder
from instrument.texts import ReadingLog, ReadingOptions, list_sources, read_source, read_texts
from instrument.transcripts.speakers import near_duplicates

TALK = "Ana: Hi.\nBen: Hello.\n"


@pytest.fixture
def read(tmp_path):
    def call(files, **options):
        with recording_inputs():
            write_folder(tmp_path / "in", files, force=True)
        log = ReadingLog()
        return list(read_texts(tmp_path / "in", log=log, **options)), log

    return call


def keys(conversations):
    return [(conversation.id, conversation.group_id, *conversation.texts) for conversation in conversations]


def test_texts_are_kept_exactly_and_repeats_count_once(read):
    texts, log = read(
        {"t.csv": 'unit_id,group_id,text\n01,g," Ana:  hi\r\n"\n2,g,NA\n01,g," Ana:  hi\r\n"\n'}
    )
    assert keys(texts) == [("01", "g", " Ana:  hi\r\n"), ("2", "g", "NA")]
    assert all(text.is_text for text in texts)
    assert log.warnings == []


def test_every_conflicting_or_missing_id_is_named(read):
    with pytest.raises(InputError, match=r'(?s)row 3.*"u".*row 4.*empty'):
        read({"t.csv": "unit_id,text\nu,a\nu,b\n,c\n"})


def test_texts_without_ids_are_numbered_and_empty_ones_reported(read):
    texts, log = read({"posts.csv": "text,age\na,1\n,2\n"})
    assert keys(texts) == [("posts-1", "posts-1", "a"), ("posts-2", "posts-2", "")]
    assert 'empty: "posts-2"' in log.warnings[0]


def test_a_segment_is_part_of_the_key(read):
    texts, _ = read({"t.csv": "unit_id,segment,text\nu,opening,a\nu,closing,b\n"})
    assert [(text.id, text.segment) for text in texts] == [("u", "opening"), ("u", "closing")]


def test_interleaved_conversations(read):
    rows = "conversation_id,speaker,text,group_id\nc1,A,a,g\nc2,A,x,\nc1,A,b,g\nc1,B,c,g\nc2,B,y,\n"
    assert keys(read({"t.csv": rows})[0]) == [("c1", "g", "a b", "c"), ("c2", "c2", "x", "y")]


def test_a_turn_without_a_conversation_is_an_error(read):
    with pytest.raises(InputError, match="row 3"):
        read({"t.csv": "conversation_id,speaker,text\nc1,A,a\n,B,b\n"})


def test_a_large_table_is_streamed(read, monkeypatch):
    monkeypatch.setattr("instrument.transcripts.reading.STREAMED_BYTES", 0)
    monkeypatch.setattr("instrument.files.decoding.MOST_BYTES", 0)
    assert keys(read({"t.txt": "unit_id\ttext\nu\ta\n".encode("utf-16")})[0]) == [("u", "u", "a")]


def test_groups_from_a_file(read, tmp_path):
    (tmp_path / "g.csv").write_text("Conversation;Group\nw1;g\nJosé;g\nw9;h\n", encoding="utf-8")
    found, log = read(dict.fromkeys(["w1.txt", "Jose\u0301.txt", "w3.txt"], TALK), groups=tmp_path / "g.csv")
    assert [key[:2] for key in keys(found)] == [("José", "g"), ("w1", "g"), ("w3", "w3")]
    assert ['"w3"' in log.warnings[0], '"w9"' in log.warnings[1]] == [True, True]


def test_groups_that_match_nothing_are_an_error(read):
    with pytest.raises(InputError, match="as its file is named"):
        read({"w1.txt": TALK}, groups={"w2.txt": "g"})


def test_two_files_of_one_name_are_an_error(read):
    with pytest.raises(InputError, match=r'w1\.md and .*w1\.txt both hold "w1"'):
        read({"w1.txt": TALK, "w1.md": TALK})


def test_bad_files_stop_the_run_or_are_listed(read):
    files = {"a.txt": b"\0\1\2", "b.txt": TALK, "c.txt": "", "d.csv": 'unit_id,text\nu,a\nv,"b\n'}
    with pytest.raises(InputError, match=r"(?s)a\.txt.*c\.txt.*d\.csv.*--skip-bad"):
        read(files)
    found, log = read(files, skip_bad=True)
    assert [conversation.id for conversation in found] == ["b"]
    assert [name[-5:] for name in log.skipped] == ["a.txt", "c.txt", "d.csv"]
    assert len(log.warnings) == 3


def test_skipping_everything_is_an_error(read):
    with pytest.raises(InputError, match="No file could be read"):
        read({"a.txt": ""}, skip_bad=True)


def test_aliases_leaving_out_and_pseudonyms(read):
    text = "Date: 3 May, with Ana\n\nHost: Go.\nAna: One.\nAna's iPad: Two.\nBen: Three.\n"
    options = {"aliases": {"ana's IPAD": "Ana"}, "leave_out": ["host", "Hots"], "pseudonyms": True}
    (talk,), log = read({"w.txt": text}, **options)
    assert (talk.speakers, talk.texts) == (["P1", "P2", "P3"], ["Go.", "One. Two.", "Three."])
    assert talk.left_out == {"P1"}
    assert 'No speaker is called "hots"' in log.warnings[-1]
    assert "with Ana" not in " ".join(log.warnings)


@pytest.mark.parametrize(
    "pair",
    [("Ana", "ANA"), ("Ana", "Ana Ruiz"), ("Ana Ruiz", "Ruiz, Ana (Guest)"), ("Zoë", "Zoe"), ("P1", "P01"),
     ("Interviewer", "Interviwer"), ("Ana", "Ana’s iPad")],
)  # fmt: skip
def test_near_duplicate_names(pair):
    assert near_duplicates(pair) == (pair,)


def test_names_that_only_look_alike():
    names = (
        "Speaker 1",
        "Speaker 2",
        "Speaker 12",
        "Grad C",
        "Grad D",
        "Interviewer",
        "Interviewee",
        "Ana",
        "Ann",
    )
    assert near_duplicates(names) == ()


def test_texts_from_python():
    frame = pd.DataFrame({"unit_id": [1], "text": ["b"]})
    assert keys(read_texts([{"u": "a"}, frame])) == [("u", "u", "a"), ("1", "1", "b")]
    with pytest.raises(InputError, match='"u" is NoneType'):
        list(read_texts({"u": None}))


def test_workers_give_what_one_process_gives(read, tmp_path):
    expected, expected_log = read({"a.txt": TALK, "b.txt": "", "c.txt": "Hm."}, skip_bad=True)
    options, log, found = pickle.loads(pickle.dumps(ReadingOptions.of(skip_bad=True))), ReadingLog(), []
    for source in list_sources(tmp_path / "in"):
        own = ReadingLog()
        found += read_source(source, options, own)
        log.merge(pickle.loads(pickle.dumps(own)))
    log.finish(options)
    assert (found, log) == (expected, expected_log)


def test_a_folders_notice_comes_first_and_once(read):
    _, log = read({"a.txt": "Hm.", "b.txt": TALK, ".notice": "Written\nby a model.\n"})
    assert log.warnings[0] == "Written by a model."
    assert len(log.warnings) == 2


def test_warnings_name_files_without_their_folders(read, tmp_path):
    files = {"a.txt": "Café.".encode("cp1252"), "b.csv": "Title\nunit_id,text\nu,\n", "c.txt": ""}
    warnings = read(files, skip_bad=True)[1].warnings
    assert len(warnings) == 5
    assert str(tmp_path) not in " ".join(warnings)


@pytest.mark.parametrize(("common", "rare"), [("Facilitator", "Facilitater"), ("Facilitater", "Facilitator")])
def test_the_suggested_alias_renames_the_rarer_name(read, common, rare):
    _, log = read({"a.txt": f"{common}: Hi.\nBen: Hello.\n{rare}: So.\nBen: Yes.\n{common}: Bye.\n"})
    assert f'--alias "{rare}={common}"' in log.warnings[0]


def test_groups_may_be_headed_session_and_workshop(read):
    texts, _ = read({"a.txt": TALK}, groups=pd.DataFrame({"Session": ["a"], "Workshop": ["north"]}))
    assert texts[0].group_id == "north"


def test_files_in_an_older_encoding_share_one_warning(read):
    _, log = read(dict.fromkeys(["a.txt", "b.txt"], "Zoé: Café?\nBen: Yes.\n".encode("cp1252")))
    assert len(log.warnings) == 1
    assert 'read as Windows-1252: "a.txt", "b.txt".' in log.warnings[0]


def test_like_files_share_a_note_and_like_warnings_are_gathered(read):
    files = {
        f"{n}.txt": f"Ana {name}  0:01\nHi.\n\nAna  0:02\nYo.\n"
        for n, name in enumerate(["Oke", "Ray", "Li"])
    }
    _, log = read(
        files | {"t.csv": "dyad,Speaker,Sentence,Move\nd1,A,Go on.,x\nd1,B,No.,y\nd2,A,Oh.,x\nd2,B,So.,y\n"}
    )
    assert log.notes == [
        "3 files read as Otter text.",
        't.csv read as a table of turns (speaker, text from "Sentence", conversation from "dyad"; '
        'not used: "Move").',
    ]
    (warning,) = log.warnings
    assert warning.startswith('0.txt: "Ana" and "Ana Oke" may be one person.')
    assert warning.endswith('Likewise in 2 more: "1.txt", "2.txt".')
