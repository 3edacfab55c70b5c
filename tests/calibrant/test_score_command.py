import csv
import io
import json
import subprocess
import sys

import pytest

import calibrant
from instrument import scoring

TALK = "Bo: My brother drives the night bus.\nAna: You're right. Does your brother drive buses?\nBo: Fine.\n"


@pytest.fixture
def small(fixtures):
    return "--rubric", fixtures / "rubrics/small.toml"


@pytest.fixture
def talk(tmp_path):
    (tmp_path / "w01.txt").write_text(TALK, encoding="utf-8")
    return tmp_path / "w01.txt"


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_csv_has_a_row_per_unit_and_indicator(cli, talk, small, small_rubric):
    table = rows(cli("score", talk, *small, "--format", "csv").out)
    assert len(table) == 12
    assert table[9] == {
        "unit_id": "w01/Ana",
        "group_id": "w01",
        "conversation": "w01",
        "speaker": "Ana",
        "segment": "",
        "indicator": "curiosity",
        "raw": "2.4",
        "level": "3",
        "confidence": "0.35",
        "words": "7",
        "rubric": small_rubric.signature,
    }


def test_json_equals_the_python_result_and_offsets_point_into_turns(cli, talk, small):
    document = cli("score", talk, *small, "--json").json()
    assert document == calibrant.score(talk, rubric=small[1]).to_dict()
    assert document["units"][1]["indicators"]["concession"]["evidence"] == [
        {"marker": "grant", "turn": 1, "start": 0, "end": 12, "text": "You're right", "weight": 1.0}
    ]


def test_the_terminal_marks_low_confidence_and_gives_the_caveats(cli, talk, small):
    shown = cli("score", talk, *small).out
    assert "3 (2.40)*" in shown
    assert "read the evidence first" in shown
    assert "For tests only." in shown


def test_thirds(cli, example):
    table = rows(cli("score", example / "transcripts", "--segments", "3", "--format", "csv").out)
    whole = rows(cli("score", example / "transcripts", "--format", "csv").out)
    assert {row["segment"] for row in table} == {"opening", "middle", "closing"}
    assert sum(int(row["words"]) for row in table) == sum(int(row["words"]) for row in whole)


def test_cells_that_look_like_formulas_stay_text(cli, tmp_path, small):
    (tmp_path / "t.csv").write_text("unit_id,text\n=1+1,=cmd() you're right\n", encoding="utf-8")
    assert rows(cli("score", tmp_path / "t.csv", *small, "--format", "csv").out)[0]["unit_id"] == "'=1+1"
    assert rows(cli("evidence", tmp_path / "t.csv", *small, "--format", "csv").out)[0]["sentence"].startswith(
        "'=cmd"
    )


def test_one_bad_file_stops_the_run_unless_it_is_skipped(cli, talk, monkeypatch):
    monkeypatch.setattr(scoring, "BATCH_CONVERSATIONS", 1)
    (talk.parent / "w02.txt").write_text(TALK, encoding="utf-8")
    (talk.parent / "z.txt").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    stopped = cli("score", talk.parent, "--format", "csv")
    assert (stopped.status, stopped.out, "z.txt" in stopped.err) == (2, "", True)
    skipped = cli("score", talk.parent, "--format", "csv", "--skip-bad")
    assert (skipped.status, len(rows(skipped.out)), "z.txt" in skipped.err) == (0, 24, True)


def test_output_replaces_nothing_without_force(cli, talk, tmp_path):
    out = tmp_path / "out" / "scores.json"
    assert cli("score", talk, "--out", out).status == 0
    assert len(json.loads(out.read_text("utf-8"))["units"]) == 2
    assert "--force" in cli("score", talk, "--out", out).err
    assert cli("score", talk, "--out", out, "--force").status == 0
    assert "both csv and json" in cli("score", talk, "--json", "--format", "csv").err


def test_jobs_change_no_byte(cli, example, monkeypatch):
    monkeypatch.setattr(scoring, "BATCH_CONVERSATIONS", 4)
    assert (
        cli("score", example / "transcripts", "--json", "--jobs", "2").out
        == cli("score", example / "transcripts", "--json").out
    )


def test_the_same_call_runs_on_a_dask_cluster(example, monkeypatch):
    from distributed import Client
    from joblib import parallel_config

    monkeypatch.setattr(scoring, "BATCH_CONVERSATIONS", 4)
    cluster = Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, parallel_config(backend="dask"):
        spread = calibrant.score(example / "transcripts", jobs=2)
        assert any(cluster.run(lambda dask_worker: dask_worker.state.executed_count).values())
    assert spread.to_dict() == calibrant.score(example / "transcripts").to_dict()


def test_standard_input_is_one_text(small):
    command = [sys.executable, "-m", "calibrant", "score", "--json", *small]
    done = subprocess.run(command, input="Zoë,\r\nyou’re right.".encode(), capture_output=True, check=True)
    assert json.loads(done.stdout)["units"][0]["indicators"]["concession"]["evidence"][0]["start"] == 6
