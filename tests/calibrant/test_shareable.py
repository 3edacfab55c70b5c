"""Every name and every private word in this study holds "zq", which no report has of its own."""

import random
import re
from pathlib import Path

import pandas as pd
import pytest

import calibrant

LINES = [
    "That's a fair point about zqharbour, and I agree with you there.",
    "What makes you say that about my zqdivorce?",
    "I understand what you mean about zqsister, thank you.",
    "You are an idiot about zqdebts.",
    "It was on the list for zqtuesday.",
]
CODES = "--reference zqcodes.csv --transcripts talk --groups zqgroups.csv"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Untidy enough for warnings that name people, sessions and files."""
    root, draw, codes, answers = tmp_path_factory.mktemp("study"), random.Random(1), [], []
    for name in ("talk", "asr/human", "asr/machine"):
        (root / name).mkdir(parents=True)
    for number in range(12):
        name, people = f"zqtalk{number}", ["Zqana", f"Zqben{number}", "Facilitator (Zqmaria)"]
        text = "".join(f"{who}: {draw.choice(LINES)}\n" for who in people * 6)
        text += "Zqanna: Yes.\n" * (number == 0)
        heard = "" if number == 1 else text.replace("fair", "fare").replace("idiot", "idiom")
        for place, content in (("talk", text), ("asr/human", text), ("asr/machine", heard))[
            : 3 - (number == 2)
        ]:
            (root / place / f"{name}.txt").write_text(content, encoding="utf-8")
        for who in people[:2]:
            answers.append((name, who, draw.randrange(7)))
            true = draw.randrange(3)
            for coder, code in (("zqcora", true), ("zqdan", true), ("gold zqkey", 4), ("mean", 2)):
                codes.append((name, who, coder, code, "zqnote", "Zqana" if number % 2 else "online"))
    columns = ["conversation", "speaker", "coder", "concession", "note", "lead"]
    table = pd.DataFrame([*codes, ("zqlost", "Zqeve", "zqcora", 1, "", "")], columns=columns)
    table.to_csv(root / "zqcodes.csv", index=False)
    pd.DataFrame([*answers, ("zqlost", "Zqeve", 1)], columns=["conversation", "speaker", "trust"]).to_csv(
        root / "zqanswers.csv", index=False
    )
    sessions = pd.DataFrame({"conversation": [f"zqtalk{n}" for n in range(11)]})
    sessions.assign(group_id=[f"zqsite{n % 6}" for n in range(11)]).to_csv(root / "zqgroups.csv", index=False)
    sessions.assign(lead=(["Zqana", "online"] * 6)[:11]).to_csv(root / "zqsessions.csv", index=False)
    return root


@pytest.mark.parametrize(
    ("command", "kept"),
    [
        (
            "cohort talk --sessions zqsessions.csv --by lead --by conversation --indicator concession",
            ["online", "conversation 1", "is no participant", "recur in several conversations"],
        ),
        (
            "cohort talk --groups zqgroups.csv --by group_id --by speaker --indicator contempt",
            ["few groups (7)"],
        ),
        (
            f"reliability {CODES} --by lead --by speaker --by group_id",
            ["online", "Coder 2", "Counted as an independent coder"],
        ),
        (f"calibrate {CODES} --fit phrases", ["Counted as an independent coder", "other warning"]),
        ("retest asr --baseline human", ["Recording ", "lacks these recordings"]),
        ("validate talk --self-report zqanswers.csv", ["only 12 groups"]),
    ],
)
def test_the_shareable_report_names_nobody_and_keeps_the_cautions(
    cli, folder, tmp_path, monkeypatch, command, kept
):
    monkeypatch.chdir(folder)
    done = cli(*command.split(), "--out", tmp_path)
    assert (done.status, "report-shareable.html" in done.out) == (0, True), done.err
    full, shareable = (
        re.sub(r'base64,[^"]+|id="\w+"|#\w+', "", (tmp_path / name).read_text(encoding="utf-8"))
        for name in ("report.html", "report-shareable.html")
    )
    assert "zq" in full.lower()
    assert re.findall(r"(?i).{0,40}zq.{0,40}", shareable) == []
    assert [words for words in kept if words not in shareable] == []
    intervals = [set(re.findall(r'<span class="ci">([^<]+)', page)) for page in (full, shareable)]
    assert intervals[0] == intervals[1] != set()


@pytest.fixture
def label_studio(tmp_path):
    rows = [
        (
            n,
            10 * n + at,
            who,
            f"Thank you, {'fair point, ' * (n % 3)}number {n}.",
            min(n % 3 + (at == 2 and n < 9), 4),
        )
        for n in range(30)
        for at, who in enumerate(["zoe.zq@lab.example", "Al.zq@lab.example", "kim+zq@uni.example"])
    ]
    table = pd.DataFrame(rows, columns=["id", "annotation_id", "annotator", "text", "concession"])
    table.to_csv(tmp_path / "export.csv", index=False)
    return tmp_path / "export.csv"


@pytest.mark.parametrize("command", ["reliability", "calibrate"])
def test_no_coders_address_reaches_a_result(cli, label_studio, tmp_path, command):
    done = cli(command, "--reference", label_studio, "--out", tmp_path / "out")
    written = "".join(file.read_text(encoding="utf-8") for file in (tmp_path / "out").rglob("*.*"))
    assert done.status == 0
    assert re.findall(r"\S*zq@\S*", done.out + done.err + written) == []
    assert "Two coders gave the same 30 codes" in written
    assert '"Coder 1", "Coder 3"' in done.err


def test_coders_are_numbered_in_the_order_of_their_addresses(label_studio):
    sums = calibrant.read_reference(label_studio).to_frame().groupby("coder").code.sum()
    # Kim, second in the alphabet, gave one more to each of nine units.
    assert sums.to_dict() == {"Coder 1": 30, "Coder 2": 39, "Coder 3": 30}


def test_a_study_matches_coders_by_address_but_charts_them_by_number(label_studio, tmp_path):
    table, study = pd.read_csv(label_studio), tmp_path / "study"
    calibrant.sample_study(study, dict(zip(table.id.astype(str), table.text, strict=True)), seal=0)
    table.assign(batch=1 + table.id // 15).to_csv(label_studio, index=False)
    calibrant.import_codes(study, label_studio, coder={"al.zq@lab.example": "al"})
    drift = calibrant.coder_drift(study, out=tmp_path / "drift.html")
    assert {series.coder for series in drift.series} == {"al", "Coder 1", "Coder 2"}
    assert "zq@" not in Path(tmp_path / "drift.html").read_text(encoding="utf-8")
