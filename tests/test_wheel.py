import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("calibrant", "calibration", "coders", "instrument", "reliability")


def test_the_wheel_holds_every_file_and_runs_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        packed = set(wheel.namelist())
    files = (path for package in PACKAGES for path in (ROOT / package).rglob("*") if path.is_file())
    assert {path.relative_to(ROOT).as_posix() for path in files if path.suffix != ".pyc"} <= packed

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=environment,
            check=True,
            capture_output=True,
            text=True,
        ).stdout

    assert python("-c", "import instrument; print(instrument.__file__)").startswith(str(tmp_path))
    python("-m", "calibrant", "example", "study")
    python(
        "-m",
        "calibrant",
        "calibrate",
        "--reference",
        "study/coded.csv",
        "--transcripts",
        "study/transcripts",
        "--out",
        "run",
    )
    assert "model-written" in (tmp_path / "run/report.html").read_text(encoding="utf-8")
