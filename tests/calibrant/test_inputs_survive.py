"""`--force` never replaces a file that the same run reads, whichever option named it."""

import shutil
from pathlib import Path

import pytest

import calibrant

CODES = "--reference coded.csv --transcripts talk"
ANSWERS = "talk --self-report self_report.csv"


@pytest.fixture
def here(example, tmp_path, monkeypatch):
    shutil.copytree(example, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    Path("transcripts").rename("talk")
    names = sorted(file.stem for file in Path("talk").glob("w*"))
    rows = "".join(f"{name},{number % 6}\n" for number, name in enumerate(names))
    Path("groups.csv").write_text(f"conversation,group_id\n{rows}", encoding="utf-8")
    calibrant.new_rubric("mine", base="dialogue@1.0.0")
    Path("out").mkdir()


@pytest.mark.parametrize(
    ("command", "source", "place"),
    [
        ("score talk --groups {} --out {}", "groups.csv", "a.csv"),
        ("score talk --rubric {} --format csv --out {}", "mine.toml", "a.toml"),
        ("score --text Hello --rubric {} --format csv --out {}", "mine.toml", "a.toml"),
        ("evidence talk --groups {} --out {}", "groups.csv", "a.csv"),
        ("evidence talk --rubric {} --format csv --out {}", "mine.toml", "a.toml"),
        ("cohort talk --groups {} --out out", "groups.csv", "out/estimates.csv"),
        ("cohort talk --sessions {} --out out", "sessions.csv", "out/estimates.csv"),
        ("retest talk --simulate --error-rate 0.1 --groups {} --out out", "groups.csv", "out/recordings.csv"),
        (f"calibrate {CODES} --groups {{}} --out out", "groups.csv", "out/held_out.csv"),
        (f"calibrate {CODES} --rubric out --out out", "mine.toml", "out/rubric.toml"),
        ("reliability --reference {} --out out", "coded.csv", "out/tables/agreement.csv"),
        (f"validate {ANSWERS} --key {{}} --out out", "self_report_key.csv", "out/curves.csv"),
        ("rubric new other --from {} --indicator thanks --out {}", "mine.toml", "a.toml"),
    ],
)
def test_no_command_replaces_what_it_read(cli, here, command, source, place):
    Path(place).parent.mkdir(exist_ok=True)
    shutil.copy(source, place)
    done = cli(*command.replace("{}", place).split(), "--force")
    assert (done.status, "is one of the inputs" in done.err) == (2, True), done.err
    assert Path(place).read_bytes() == Path(source).read_bytes()


def test_a_study_given_as_the_reference_keeps_its_own_rubric(fixtures, tmp_path):
    stored = shutil.copytree(fixtures / "stored" / "0.1.0", tmp_path / "stored")
    with pytest.raises(calibrant.InputError, match=r"rubric\.toml is one of the inputs"):
        calibrant.calibrate(stored / "study", rubric=stored / "rubric.toml", out=stored / "study", force=True)


def test_in_python_each_call_has_inputs_of_its_own(here):
    shutil.copy("groups.csv", "out/estimates.csv")
    with pytest.raises(calibrant.InputError, match="one of the inputs"):
        calibrant.analyze_cohort("talk", groups="out/estimates.csv", out="out", force=True)
    calibrant.analyze_cohort("talk", groups="groups.csv", out="out", force=True)
    assert "ci_low" in Path("out/estimates.csv").read_text(encoding="utf-8")
