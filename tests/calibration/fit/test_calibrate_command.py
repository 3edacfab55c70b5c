import json
import re

import pytest

import calibrant

HOSTILE = '<script>document.title="x"</script><!--/private--> =SUM(1) secretword. '


@pytest.fixture(scope="module")
def coded(codes, tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "privatefile.csv"
    codes.assign(text=HOSTILE + codes.text).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def run(coded, toy):
    calibrant.calibrate(coded, rubric=toy, fit="phrases", name="ours", out=coded.parent / "run")
    return coded.parent / "run"


def test_json_is_what_the_folder_holds(cli, coded, toy_file, tmp_path):
    done = cli("calibrate", "--reference", coded, "--rubric", toy_file, "--out", tmp_path, "--json")
    assert done.out == (tmp_path / "fit.json").read_text(encoding="utf-8")
    fit, rubric = done.json(), calibrant.load_rubric(tmp_path)
    found = fit["indicators"]["warmth"]
    assert fit["rubric"] == {
        "name": "toy",
        "version": "2.4.0",
        "parent": rubric.parent,
        "signature": rubric.signature,
    }
    assert (found["units"], found["groups"], found["coders"]) == (120, 12, 2)
    assert found["cuts"]["after"] == list(rubric.indicators["warmth"].cuts)
    assert found["held_out"]["after"]["qwk"].keys() == {"estimate", "ci", "se", "reason"}
    assert "secretword" not in done.out


def test_the_proposals_file_goes_back_in(cli, coded, toy_file, run):
    arguments = ("--rubric", toy_file, "--fit", "phrases", "--accept", run / "proposals.csv")
    done = cli("calibrate", "--reference", coded, *arguments)
    assert done.status == 0
    assert re.search(r"warmth .* refit", done.out)
    assert " added" in done.out
    assert "reviewed with all the data" in done.err


def test_the_shareable_report_has_the_figures_but_no_text_or_names(run):
    full, shareable = (
        (run / name).read_text(encoding="utf-8") for name in ("report.html", "report-shareable.html")
    )
    for private in ("secretword", "unit0", "privatefile"):
        assert private in full
        assert private not in shareable
    assert "Rater0Q" not in shareable
    qwk = json.loads((run / "fit.json").read_text(encoding="utf-8"))["indicators"]["warmth"]["held_out"][
        "after"
    ]["qwk"]
    assert (
        f"QWK {qwk['estimate']:.2f} [{qwk['ci'][0]:.2f}, {qwk['ci'][1]:.2f}] on held-out groups" in shareable
    )
    assert shareable.count("<svg") == full.count("<svg") == 2


def test_the_report_in_a_browser(run, browser):
    page, requests = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((run / "report.html").as_uri())
    assert len(requests) == 1
    assert page.locator("script").count() == 0
    assert "<script>document.title" in page.locator("blockquote").first.inner_text()
    assert page.locator("blockquote mark").count() > 0
    assert page.locator("h2").first.inner_text() == "What changed"
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_example_study_says_that_a_model_coded_it(example):
    result = calibrant.calibrate(
        example / "coded.csv", transcripts=example / "transcripts", rubric="dialogue@1.0.0"
    )
    assert len(result.indicators) == 6
    assert "met" not in {found.verdict for found in result.indicators.values()}
    assert "no evidence of validity" in result.warnings[-1]
    assert "no evidence of validity" in result.candidate.caveats[-1]
    for name, found in result.indicators.items():
        source = result.candidate if found.decision == "refit" else result.parent
        assert result.rubric.indicators[name] == source.indicators[name]


def test_unreliable_raters_are_made_plain(shared):
    result = calibrant.calibrate(
        shared / "corpora/receptiveness_ratings/coded.csv", scale="1..7", rubric="dialogue@1.0.0"
    )
    opening = calibrant.report(result).html.partition("<nav>")[0]
    assert "the coders are too unreliable" in opening
    assert "alpha is 0.31" in opening


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["--name", "dialogue"], "reserved"),
        (["--name", "My Rubric"], "lower-case"),
        (["--scale", "1..3"], "privatefile.csv, row"),
        (["--most-phrases", "5"], "--fit phrases"),
        (["--fit", "weights", "--scores", "x.csv"], "only cuts"),
        (["--scores", "absent.csv"], "absent.csv"),
        (["--min-qwk", "7"], "--min-qwk"),
    ],
)
def test_bad_input_writes_nothing(cli, coded, toy_file, tmp_path, arguments, hint):
    done = cli("calibrate", "--reference", coded, "--rubric", toy_file, "--out", tmp_path / "run", *arguments)
    assert (done.status, done.out) == (2, "")
    assert hint in done.err
    assert not list(tmp_path.iterdir())


def test_earlier_output_and_inputs_are_never_lost(cli, coded, toy_file, run):
    before = (run / "rubric.toml").read_bytes()
    assert "--force" in cli("calibrate", "--reference", coded, "--rubric", toy_file, "--out", run).err
    done = cli("calibrate", "--reference", coded, "--rubric", run / "rubric.toml", "--out", run, "--force")
    assert (done.status, (run / "rubric.toml").read_bytes()) == (2, before)
