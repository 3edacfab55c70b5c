"""The MCP server, through the SDK's own client."""

import asyncio
import json
import shutil
import sys

import pytest
from mcp import Client, StdioServerParameters

from calibrant.server import MOST_CHARACTERS, build_server

TALK, OTHER = "transcripts/w05_library_hours.txt", "transcripts/w01_bus_lane.txt"
CODES = {"reference": "coded.csv", "transcripts": "transcripts"}


@pytest.fixture
def home(example, tmp_path):
    return shutil.copytree(example, tmp_path / "home")


def call(server, name, **arguments):
    async def ask():
        async with Client(server) as client:
            return await client.call_tool(name, arguments)

    return asyncio.run(ask())


def test_over_standard_input_it_gives_what_the_command_prints(cli, home):
    (home / "short.txt").write_text("Ana: Why so?\nBen: You're right.\nAna: Fine.\n", encoding="utf-8")
    server = StdioServerParameters(command=sys.executable, args=["-m", "calibrant", "mcp"], cwd=home)
    found = call(server, "score_conversation", path="short.txt").structured_content
    assert found.pop("validation")["verdicts"] == "not validated against coders"
    assert found == cli("score", home / "short.txt", "--json").json()


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("parse_transcript", {"path": TALK}, "Odile"),
        ("score_conversation", {"path": "transcripts", "unit": "turn"}, "shortened"),
        ("extract_evidence", {"path": "transcripts"}, "You're right"),
        ("compare_conversations", {"first": TALK, "second": OTHER}, "evenness"),
        ("analyze_cohort", {"path": "transcripts", "sessions": "sessions.csv", "by": "format"}, "by format"),
        ("explain_indicator", {"indicator": "curiosity"}, "anchors"),
        ("measure_reliability", CODES, "may_report"),
        ("calibrate", CODES | {"out": "run"}, "next_steps"),
    ],
)
def test_results_are_structured_and_short(home, name, arguments, expected):
    found = call(build_server([home]), name, **arguments).structured_content
    assert expected in (text := json.dumps(found))
    assert len(text) <= MOST_CHARACTERS
    assert name == "parse_transcript" or (found["caveats"] and "+" in found["validation"]["signature"])


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("parse_transcript", {"path": "../private.txt"}, "outside the folders"),
        ("parse_transcript", {"path": "links/talk.txt"}, "outside the folders"),
        ("score_conversation", {"path": "links"}, "outside the folders"),
        ("score_conversation", {"path": TALK, "rubric": "../private.txt"}, "outside the folders"),
        ("calibrate", CODES | {"out": "../run"}, "outside the folders"),
        ("calibrate", CODES | {"out": "transcripts"}, "replaces nothing"),
        ("transcribe", {"path": TALK, "backend": "whisper", "out": "transcripts"}, "replaces nothing"),
        ("parse_transcript", {"path": "absent.txt"}, "does not exist"),
        ("explain_indicator", {"indicator": "wit"}, "no indicator 'wit'"),
    ],
)
def test_bad_input_is_a_tool_error(home, name, arguments, message):
    (home.parent / "private.txt").write_text("Ana: Secret.\nBen: Yes.\n", encoding="utf-8")
    (home / "links").mkdir()
    (home / "links/talk.txt").symlink_to(home.parent / "private.txt")
    answer = call(build_server([home]), name, **arguments)
    assert answer.is_error
    assert message in answer.content[0].text
