"""What leaves the tool for a journal: the paper, the bundle and the citation."""

import json
import re
import shutil
import subprocess

import docx
import pandas as pd
import pytest
from ruamel.yaml import YAML
from sklearn.metrics import cohen_kappa_score

import calibrant
from calibrant.paper.document import interval, p_value
from instrument.files.inputs import content_digest

NAMES = re.compile(r"Odile|Marta|w05_|bus_lane|model_[abc]|library")


@pytest.fixture(scope="module")
def runs(example, tmp_path_factory):
    folder, texts = tmp_path_factory.mktemp("runs"), example / "transcripts"
    codes = calibrant.read_reference(example / "coded.csv", transcripts=texts)
    calibrant.calibrate(codes, out=folder / "fit")
    calibrant.reliability(codes, out=folder / "reliability")
    calibrant.compare_scorers(
        codes, {"50%_new & #1": "dialogue", "old": "dialogue@1.0.0"}, out=folder / "compare"
    )
    calibrant.analyze_cohort(
        texts, by="speaker", indicators="curiosity", reference=codes, out=folder / "cohort"
    )
    return folder


@pytest.fixture(scope="module")
def paper(runs):
    return calibrant.write_paper(
        [runs / n for n in ("reliability", "fit", "compare", "cohort")], out=runs / "paper"
    )


def test_numbers_in_apa_style():
    assert interval({"estimate": 0.456, "ci": [-0.004, 1.0]}) == ".46 [.00, 1.00]"
    assert interval({"estimate": -0.5, "ci": None}, bounded=False) == "−0.50"
    assert (interval({"estimate": None}), p_value(0.0004), p_value(0.0312)) == ("—", "< .001", ".031")


def test_a_derived_rubric_of_another_name_still_says_that_a_model_drafted_it(example, tmp_path):
    ours = calibrant.load_rubric("dialogue@1.0.0").revised(name="ours")
    texts = example / "transcripts"
    calibrant.reliability(example / "coded.csv", transcripts=texts, rubric=ours, out=tmp_path / "run")
    written = (
        calibrant.write_paper([tmp_path / "run"], out=tmp_path / "paper").folder / "paper.tex"
    ).read_text("utf-8")
    assert "ours@" in written
    assert "drafted by a language model" in written


def test_word_has_the_figures_and_claims_no_more_than_the_verdicts(paper, runs):
    document = docx.Document(paper.folder / "paper.docx")
    prose = "\n".join(paragraph.text for paragraph in document.paragraphs)
    cells = [cell.text for table in document.tables for row in table.rows for cell in row.cells]
    fit = json.loads((runs / "fit/fit.json").read_text(encoding="utf-8"))
    qwk = fit["indicators"]["curiosity"]["held_out"]["after"]["qwk"]
    assert "{:.2f} [{:.2f}, {:.2f}]".format(qwk["estimate"], *qwk["ci"]).replace("0.", ".") in cells
    for words in (
        "47 units in 15 groups",
        "model-labelled",
        "pass mark of .667",
        "word count",
        "exploratory",
    ):
        assert words in prose
    assert "met every pass mark" not in prose
    assert "(Krippendorff, 2018)" in prose
    assert "Krippendorff, K. (2018). Content analysis" in prose
    assert not NAMES.search(
        " ".join([prose, *cells, (paper.folder / "paper.tex").read_text(encoding="utf-8")])
    )


def test_every_citation_has_its_reference(paper):
    tex, bib = ((paper.folder / name).read_text(encoding="utf-8") for name in ("paper.tex", "references.bib"))
    assert set(re.findall(r"\\citep\{(.+?)\}", tex)) == set(re.findall(r"^@\w+\{(.+),", bib, re.MULTILINE))
    assert r"50\%\_new \& \#1" in tex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_the_latex_compiles(paper):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper"]
    assert subprocess.run(command, cwd=paper.folder, capture_output=True, check=False).returncode == 0


def test_a_stored_releases_fit_makes_a_paper(fixtures, tmp_path):
    stored = next((fixtures / "stored").rglob("fit.json")).parent
    assert calibrant.write_paper(stored, out=tmp_path).tables >= 3


def test_a_folder_without_results_is_refused(tmp_path):
    with pytest.raises(calibrant.InputError, match="holds no result"):
        calibrant.write_paper(tmp_path, out=tmp_path / "paper")


@pytest.fixture
def bundle(runs, example, tmp_path):
    inputs = {"transcripts": example / "transcripts", "out": tmp_path / "bundle"}
    return calibrant.write_bundle(runs / "fit", example / "coded.csv", **inputs).folder


def test_a_bundle_names_nobody_and_gives_the_figures_to_other_software(bundle):
    assert not any(
        NAMES.search(p.read_text(encoding="utf-8")) for p in bundle.iterdir() if p.name != "rubric.toml"
    )
    rows = (
        pd.read_csv(bundle / "codes.csv")
        .merge(pd.read_csv(bundle / "scores.csv"))
        .query("indicator == 'curiosity'")
    )
    fit = json.loads((bundle / "fit.json").read_text(encoding="utf-8"))["indicators"]["curiosity"]
    kappa = cohen_kappa_score(
        rows.code.astype(int), rows.level_held_out, weights="quadratic", labels=range(5)
    )
    assert fit["held_out"]["after"]["qwk"]["estimate"] == pytest.approx(kappa)
    verified = calibrant.verify_release(bundle)
    assert verified.reproduced
    assert "would need the text" in verified.warnings[0]


def test_a_figure_that_the_bundles_data_do_not_give_is_caught(bundle):
    fit, manifest = (
        json.loads((bundle / n).read_text(encoding="utf-8")) for n in ("fit.json", "release.json")
    )
    fit["indicators"]["contempt"]["held_out"]["after"]["qwk"]["estimate"] += 0.05
    (bundle / "fit.json").write_bytes(content := json.dumps(fit).encode())
    manifest["files"]["fit.json"] = content_digest(content)
    (bundle / "release.json").write_text(json.dumps(manifest), encoding="utf-8")
    with pytest.raises(calibrant.InputError, match=r"contempt\.held_out\.after\.qwk"):
        calibrant.verify_release(bundle)


def test_a_bundle_of_learned_points_for_turns(example, tmp_path):
    reading = {"transcripts": example / "transcripts"}
    codes, mapped = example / "coded-turns.csv", {"move:Conceding": "concession"}
    calibrant.calibrate(codes, fit="phrases", map=mapped, out=tmp_path / "run", **reading)
    bundle = calibrant.write_bundle(tmp_path / "run", codes, out=tmp_path / "bundle", **reading)
    assert calibrant.verify_release(bundle.folder).reproduced


def test_a_citation_is_valid_and_a_release_names_no_coder(runs, tmp_path):
    authors = ["University of California, Berkeley", "de la Cruz, Ana", "{Smith, Kline}"]
    folder = calibrant.publish_rubric(runs / "fit", authors=authors, licence="mit", registry=tmp_path).folder
    cited = YAML().load(folder / "CITATION.cff")
    assert cited["license"] == "MIT"
    people = {"family-names": "de la Cruz", "given-names": "Ana"}
    assert cited["authors"] == [{"name": authors[0]}, people, {"name": "Smith, Kline"}]
    assert not any(re.search("model_[abc]", path.read_text(encoding="utf-8")) for path in folder.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [({"licence": "CC-BY"}, "such as CC-BY-4.0"), ({"authors": ["Oke, Jo", "Oke,Jo"]}, "given twice")],
)
def test_an_invalid_citation_is_never_published(runs, tmp_path, options, message):
    with pytest.raises(calibrant.InputError, match=message):
        calibrant.publish_rubric(runs / "fit", **{"authors": ["Oke, Jo"]} | options, registry=tmp_path)
    assert not any(tmp_path.iterdir())
