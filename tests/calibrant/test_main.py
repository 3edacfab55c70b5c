import os
import subprocess
import sys

import pytest

import calibrant
from calibrant.commands.main import COMMANDS

PROGRAM = [sys.executable, "-m", "calibrant"]
HEAVY = {"numpy", "pandas", "scipy", "sklearn", "matplotlib", "pydantic", "rich", "jinja2"}


def loaded_by(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *PROGRAM[1:], *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_loads_no_heavy_library():
    assert loaded_by("--help") & HEAVY == set()


def test_scoring_loads_only_what_it_needs(example):
    assert loaded_by("score", example / "transcripts", "--format", "csv") & HEAVY == {"numpy", "pydantic"}


@pytest.mark.parametrize(
    "command",
    [
        "reliability --reference coded.csv --transcripts transcripts",
        "calibrate --reference coded.csv --transcripts transcripts",
        "validate transcripts --self-report self_report.csv --key self_report_key.csv",
        "retest transcripts --simulate --error-rate 0.1",
        "cohort transcripts",
    ],
)
def test_the_terminal_needs_no_matplotlib(example, monkeypatch, command):
    monkeypatch.chdir(example)
    assert "matplotlib" not in loaded_by(*command.split())


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(cli, name):
    assert name in cli("--help").out
    assert f"Usage: calibrant {name}" in cli(name, "--help").out


def test_a_mistaken_option_is_bad_input(cli):
    assert cli("score", "--rubirc", "stress").status == 2


def test_ctrl_c_ends_quietly(cli, monkeypatch, tmp_path):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(calibrant, "write_example", interrupted)
    stopped = cli("example", tmp_path)
    assert (stopped.status, stopped.err.strip()) == (130, "")


@pytest.mark.parametrize("options", [["--json"], []])
def test_a_closed_pipe_ends_quietly(example, options):
    child = subprocess.Popen(
        [*PROGRAM, "score", example / "transcripts", *options], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    child.stdout.close()
    complaints = [line for line in child.stderr.read().splitlines() if not line.startswith(b"Warning")]
    child.wait()
    assert complaints == [b'15 files read as "Speaker: text" lines.']


def test_output_is_the_same_in_an_ascii_locale(tmp_path):
    (tmp_path / "talk.txt").write_text("Zoë: You’re right.\n李: Fine.\n", encoding="utf-8")
    command = [*PROGRAM, "evidence", tmp_path / "talk.txt"]
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    shown = subprocess.run(command, capture_output=True, check=True, env=ascii_only).stdout
    assert "talk/Zoë".encode() in shown
    assert shown == subprocess.run(command, capture_output=True, check=True).stdout


def test_the_example_is_written_whole_and_its_reports_say_what_it_is(cli, example, tmp_path):
    assert cli("example", tmp_path / "study").status == 0
    assert (tmp_path / "study/coded.csv").read_bytes() == (example / "coded.csv").read_bytes()
    assert cli("example", tmp_path / "study").status == 2
    page = calibrant.report(calibrant.extract_evidence(tmp_path / "study/transcripts")).html
    assert "model-written and model-labelled, and no evidence of validity" in page
