import hashlib
import json
import shutil
from functools import reduce
from operator import getitem

import pandas as pd
import pytest

import calibrant
from instrument.rubric import rubric_text

AUTHOR = "--author", "Example, Ada"


@pytest.fixture(scope="module")
def data(example):
    return "--reference", example / "coded.csv", "--transcripts", example / "transcripts"


@pytest.fixture(scope="module")
def run(example, tmp_path_factory):
    """Cuts far too high, so that the fit is sure to be adopted."""
    folder, parent = tmp_path_factory.mktemp("run"), calibrant.load_rubric("dialogue@1.0.0")
    deaf = parent.with_indicator("curiosity", cuts=(7.0, 8.0, 9.0, 10.0))
    deaf = deaf.revised(name="ours", parent=parent.signature)
    calibrant.calibrate(example / "coded.csv", transcripts=example / "transcripts", rubric=deaf, out=folder)
    return folder


@pytest.fixture
def release(cli, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CALIBRANT_REGISTRY", raising=False)
    published = cli(
        "rubric", "publish", run, *AUTHOR, "--state", "raters=Three model coders.", "--json"
    ).json()
    return tmp_path / published["folder"]


def test_the_card_claims_no_stricter_rule_than_cuts_were_adopted_by(release):
    assert "its paired out-of-fold gain in QWK was positive" in (release / "README.md").read_text("utf-8")


def test_a_release_holds_its_evidence_with_digests(release, run):
    assert release.parts[-3:] == ("releases", "ours", "1.1.0")
    manifest = json.loads((release / "release.json").read_text("utf-8"))
    assert set(manifest["files"]) == {"rubric.toml", "README.md", "CITATION.cff", "fit.json", "report.html"}
    assert all(
        hashlib.sha256((release / n).read_bytes()).hexdigest() == d for n, d in manifest["files"].items()
    )
    first = calibrant.load_rubric("dialogue@1.0.0").signature
    assert manifest["lineage"] == [first, calibrant.load_rubric(run).parent]
    derived, whole = ((folder / "rubric.toml").read_text("utf-8").count("\n") for folder in (run, release))
    assert derived < whole / 10
    assert calibrant.load_rubric("ours@1.1.0") == calibrant.load_rubric(run)
    assert 'family-names: "Example"\n    given-names: "Ada"' in (release / "CITATION.cff").read_text("utf-8")


def test_the_card_covers_grras_and_says_what_is_unknown(release):
    card = (release / "README.md").read_text("utf-8")
    assert all(f"\n{item}. **" in card for item in range(1, 16))
    for words in (
        "Three model coders.",
        "Not stated: how the sample was drawn",
        "no evidence of validity",
        "846 ratings",
    ):
        assert words in card


def test_a_release_holds_no_participant_text_or_names(release, example):
    published = " ".join(path.read_text("utf-8") for path in release.iterdir())
    codes = pd.read_csv(example / "coded.csv")
    turns = [
        turn
        for path in (example / "transcripts").glob("*.txt")
        for turn in calibrant.parse_transcript(path).turns
    ]
    private = {
        *codes["conversation"],
        *codes["coder"],
        *(turn.text[:40] for turn in turns if len(turn.text) > 40),
    }
    assert [text for text in private if text in published] == []


def test_a_version_is_never_reused_for_other_content(cli, release, run, tmp_path):
    before = {path.name: path.read_bytes() for path in release.iterdir()}
    assert cli("rubric", "publish", run, *AUTHOR, "--state", "raters=Three model coders.").status == 0
    other = calibrant.load_rubric(run).with_indicator("contempt", cuts=(1.0, 2.0, 3.0, 4.0))
    (tmp_path / "other.toml").write_text(rubric_text(other), encoding="utf-8")
    refused = cli("rubric", "publish", "other.toml", *AUTHOR)
    assert (refused.status, "never changes" in refused.err) == (2, True)
    assert "never changes" in cli("rubric", "bump", release).err
    assert {path.name: path.read_bytes() for path in release.iterdir()} == before


def test_verify_finds_changed_and_missing_files_but_allows_windows_line_ends(cli, release):
    card = release / "README.md"
    card.write_bytes(card.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("rubric", "verify", "ours@1.1.0", "--json").json()["reproduced"] is None
    card.write_text("Validated.", encoding="utf-8")
    (release / "report.html").unlink()
    refused = cli("rubric", "verify", release)
    assert (
        refused.status,
        "README.md has changed" in refused.err,
        "report.html is missing" in refused.err,
    ) == (2, True, True)


def test_verify_reproduces_the_fit_only_from_the_same_data(cli, release, data, tmp_path):
    assert cli("rubric", "verify", release, *data, "--json").json()["reproduced"] is True
    pd.read_csv(data[1]).iloc[1:].to_csv(tmp_path / "fewer.csv", index=False)
    assert "was calibrated on" in cli("rubric", "verify", release, "--reference", "fewer.csv", *data[2:]).err


def test_verify_catches_a_figure_that_was_improved_before_publishing(cli, run, data, tmp_path):
    shutil.copytree(run, tmp_path / "run")
    fit = json.loads((run / "fit.json").read_text("utf-8"))
    fit["indicators"]["curiosity"]["held_out"]["after"]["qwk"]["estimate"] = 0.99
    fit["indicators"]["contempt"]["adopted"]["statistics"]["qwk"]["estimate"] = 0.98  # as the card shows it
    (tmp_path / "run/fit.json").write_text(json.dumps(fit), encoding="utf-8")
    folder = calibrant.publish_rubric(tmp_path / "run", authors=["A lab"], registry=tmp_path).folder
    refused = cli("rubric", "verify", folder, *data).err
    assert "curiosity.held_out.after.qwk.estimate was published as 0.99" in refused
    assert "contempt.adopted.statistics.qwk.estimate was published as 0.98" in refused


@pytest.mark.parametrize(
    ("fit", "place", "value", "passes"),
    [
        ("cuts", "held_out.after.qwk.ci", [0.1, 0.2], True),
        ("cuts", "verdict", "met", True),
        ("cuts", "agreement.alpha_ordinal.estimate", 0.99, False),
        ("cuts", "held_out.after.qwk.estimate", 0.99, False),
        ("weights", "held_out.after.qwk.estimate", 0.99, True),
        ("weights", "held_out.before.qwk.estimate", 0.99, False),
    ],
)
def test_only_an_earlier_version_excuses_a_difference_and_never_in_an_estimate_that_it_shares(
    fixtures, tmp_path, fit, place, value, passes
):
    stored, run = fixtures / "stored/0.1.0", tmp_path / "run"
    calibrant.calibrate(stored / "study", rubric=stored / "rubric.toml", fit=fit, out=run)
    figures = json.loads((run / "fit.json").read_text("utf-8"))
    *path, last = place.split(".")
    reduce(getitem, path, figures["indicators"]["gratitude"])[last] = value

    def verify(methods):
        (run / "fit.json").write_text(json.dumps(figures | {"methods": methods}), encoding="utf-8")
        folder = calibrant.publish_rubric(run, authors=["A lab"], registry=tmp_path / str(methods)).folder
        return calibrant.verify_release(folder, reference=stored / "study")

    named = f"gratitude.{place} was published as"
    with pytest.raises(calibrant.InputError, match=named):
        verify(figures["methods"] if passes else 1)
    if passes:
        assert all(change.startswith(named) for change in verify(1).changed or [""])


def test_a_sealed_set_on_its_own_scale_is_counted_fairly_and_reproduced(run, example, tmp_path):
    codes = pd.read_csv(example / "coded.csv").query("indicator == 'curiosity'").drop(columns="coded_by")
    codes = codes.assign(indicator="asks", code=7 - codes["code"], sealed=codes["conversation"] > "w13")
    codes.to_csv(tmp_path / "codes.csv", index=False)
    data = {"reference": tmp_path / "codes.csv", "transcripts": example / "transcripts"}
    reading = {"scale": "7..3", "map": {"asks": "curiosity"}, "coded_by": "model"}
    calibrant.calibrate(**data, **reading, rubric=run, use_sealed=True, out=tmp_path / "run")
    folder = calibrant.publish_rubric(tmp_path / "run", authors=["A lab"], registry=tmp_path).folder
    open_units = len(codes[~codes["sealed"]].groupby(["conversation", "speaker"]))
    assert f"| {open_units} | 12 |" in (folder / "README.md").read_text("utf-8")
    found = calibrant.verify_release(folder, **data)
    assert (found.reproduced, "sealed share were not repeated" in found.warnings[0]) == (True, True)


def test_a_rubric_without_a_calibration_is_published_as_not_validated(fixtures, run, tmp_path):
    for source in (fixtures / "rubrics/small.toml", run / "candidate.toml"):
        release = calibrant.publish_rubric(source, authors=["A lab"], registry=tmp_path)
        assert "**Not validated.**" in (release.folder / "README.md").read_text("utf-8")


def test_self_report_is_attached_only_if_made_with_this_rubric(run, example, tmp_path):
    for name, rubric in (("other", "dialogue"), ("same", run)):
        calibrant.validate(
            example / "transcripts",
            self_report=example / "self_report.csv",
            key=example / "self_report_key.csv",
            rubric=rubric,
            out=tmp_path / name,
        )
    with pytest.raises(calibrant.InputError, match="was made with dialogue@"):
        calibrant.publish_rubric(run, authors=["A lab"], attach=[tmp_path / "other"], registry=tmp_path)
    release = calibrant.publish_rubric(run, authors=["A lab"], attach=[tmp_path / "same"], registry=tmp_path)
    assert "w01" not in (release.folder / "self-report-1/validation.json").read_text("utf-8")


def test_bad_input_writes_nothing(cli, run, tmp_path):
    (tmp_path / "built_in.toml").write_text(rubric_text(calibrant.load_rubric()), encoding="utf-8")
    for arguments, cause in (
        ([run], "needs an author"),
        ([run, "--author", "Example, Ada; Sample, Ben"], "names several"),
        ([run, *AUTHOR, "--licence", "Creative Commons"], "not an SPDX name"),
        ([run, *AUTHOR, "--state", "weather=fine"], "no such topic"),
        ([tmp_path / "built_in.toml", *AUTHOR], "already published"),
    ):
        assert cause in cli("rubric", "publish", *arguments, "--registry", tmp_path / "registry").err
    assert not (tmp_path / "registry").exists()
