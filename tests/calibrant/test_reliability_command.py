import csv
import json
import re

import krippendorff
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import calibrant
from calibrant.reports.reliability import build

HOSTILE = "=<script>alert(1)</script>"


@pytest.fixture(scope="module")
def curiosity(example):
    codes = pd.read_csv(example / "coded.csv")
    return codes[codes.indicator == "curiosity"]


@pytest.fixture
def run(cli, example, tmp_path):
    def call(codes, *arguments):
        codes.to_csv(tmp_path / "codes.csv", index=False)
        given = ("--reference", tmp_path / "codes.csv", "--transcripts", example / "transcripts")
        return cli("reliability", *given, *arguments)

    return call


def tool_qwk(codes, example):
    both = codes.merge(
        calibrant.score(example / "transcripts").to_frame(), on=["conversation", "speaker", "indicator"]
    )
    assert len(both) == len(codes)
    return cohen_kappa_score(both.level, both.code, weights="quadratic", labels=range(5))


def test_the_figures_equal_other_programs(run, curiosity, example):
    found = run(curiosity, "--json").json()["indicators"]["curiosity"]
    table = curiosity.pivot(index="coder", columns=["conversation", "speaker"], values="code")
    assert (found["coders"], found["units"]) == table.shape
    wanted = krippendorff.alpha(table.to_numpy(float), level_of_measurement="ordinal")
    assert found["agreement"][found["headline"]]["estimate"] == pytest.approx(wanted)
    assert found["tool"]["statistics"]["qwk"]["estimate"] == pytest.approx(tool_qwk(curiosity, example))


def test_the_terminal_leads_with_alpha_and_sets_the_tool_beside_baselines(run, curiosity):
    done = run(curiosity, "--min-alpha", "0.8")
    assert done.status == 0
    assert re.search(r"(?s)Between coders.*Alpha ≥ 0.8.*curiosity.*Verdict.*Word count\s+Constant", done.out)


def test_without_text_or_on_request_only_the_coders_are_measured(cli, run, curiosity, example):
    found = cli("reliability", "--reference", example / "coded.csv", "--json").json()
    assert len(found["indicators"]) == 6 and not any(each["tool"] for each in found["indicators"].values())
    assert "--transcripts" in found["notes"][0]
    assert run(curiosity, "--coders-only", "--json").json()["indicators"]["curiosity"]["tool"] is None


def test_the_tool_is_not_judged_on_sealed_units(run, curiosity, example):
    sealed = curiosity.conversation < "w06"
    result = run(
        curiosity.assign(sealed=np.where(sealed, "yes", "no")), "--by", "conversation", "--json"
    ).json()
    found = result["indicators"]["curiosity"]
    assert (found["groups"], found["tool"]["groups"], len(found["by"][0]["subgroups"])) == (15, 10, 10)
    assert found["tool"]["statistics"]["qwk"]["estimate"] == pytest.approx(
        tool_qwk(curiosity[~sealed], example)
    )
    assert all(unit["unit_id"] >= "w06" for unit in found["disputed_units"])
    assert "sealed" in result["notes"][0]


@pytest.mark.parametrize("interval", ["jackknife", "bootstrap"])
def test_row_order_changes_no_byte(run, curiosity, interval):
    arguments = ("--interval", interval, "--resamples", 100, "--json")
    first, second = (
        run(codes, *arguments) for codes in (curiosity, curiosity.sample(frac=1, random_state=0))
    )
    assert first.json()["interval"]["method"] == interval and first.out == second.out


def test_the_folder_holds_the_report_and_its_tables_and_text_stays_text(run, curiosity, tmp_path):
    codes = curiosity.replace({"coder": {"model_a": HOSTILE}})
    codes = codes.assign(site=np.where(codes.conversation < "w08", HOSTILE, "south"))
    printed = run(codes, "--by", "Site", "--out", tmp_path / "out", "--json").json()
    assert json.loads((tmp_path / "out/reliability.json").read_text(encoding="utf-8")) == printed
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page and "<svg" in page
    assert "model-labelled" in page and "By site" in page and not re.search(r"\b(None|nan)\b(?! is\.)", page)
    tables = {
        path.stem: list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
        for path in (tmp_path / "out/tables").iterdir()
    }
    assert len(tables) == 11 and tables["coders"][0]["coder"] == f"'{HOSTILE}"
    (headline,) = (row for row in tables["agreement"] if row["statistic"] == "alpha_ordinal")
    assert (
        float(headline["ci_low"]) == printed["indicators"]["curiosity"]["agreement"]["alpha_ordinal"]["ci"][0]
    )


def test_output_is_replaced_only_by_force_and_leaves_no_stale_table(run, curiosity, tmp_path):
    out = ("--out", tmp_path / "out")
    assert run(curiosity, *out).status == 0
    refused = run(curiosity, *out)
    assert refused.status == 2 and "--force" in refused.err
    assert run(curiosity, *out, "--coders-only", "--force").status == 0
    assert "curiosity" not in (tmp_path / "out/tables/tool.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--by", "site"), 'no column "site"'),
        (("--by", "coder"), "one value for each unit"),
        (("--min-qwk", "70"), "from 0 to 1"),
        (("--interval", "bootstrap", "--resamples", "3"), "100 or more"),
    ],
)
def test_bad_options_write_nothing(run, curiosity, tmp_path, arguments, message):
    done = run(curiosity, *arguments, "--out", tmp_path / "out")
    assert done.status == 2 and message in done.err and not (tmp_path / "out").exists()


def test_indicators_with_nothing_to_measure_still_get_a_report(curiosity, example):
    alone = curiosity[curiosity.coder == "model_a"].assign(indicator="concession")
    one_unit = curiosity.head(3).assign(indicator="receptiveness")
    codes = pd.concat([curiosity, curiosity.assign(indicator="contempt", code=0), alone, one_unit])
    result = calibrant.reliability(codes, transcripts=example / "transcripts", by="conversation")
    assert (
        result.indicators["contempt"].alpha.estimate is result.indicators["concession"].alpha.estimate is None
    )
    assert any(warning.startswith("concession: No unit has two ratings") for warning in result.warnings)
    report = build(result)
    assert "Agreement between coders is undefined" in report.html
    assert set(report.tables["verdicts"].indicator) == set(codes.indicator)


def test_convabuse_names_whom_to_retrain(shared):
    folder = shared / "corpora/convabuse"
    result = calibrant.reliability(folder / "coded.csv", scale="1..-3", repeats=folder / "coded_repeats.csv")
    found = result.indicators["is_abuse"]
    table = pd.read_csv(folder / "coded.csv").pivot(index="coder", columns="unit_id", values="code")
    without = {
        c: krippendorff.alpha(table.drop(c).to_numpy(), level_of_measurement="ordinal") for c in table.index
    }
    assert {p.coder: p.alpha_without for p in found.per_coder} == pytest.approx(without)
    assert [p.coder for p in found.flagged[:2]] == sorted(without, key=without.get, reverse=True)[:2]
    assert sum(p.repeats.ratings for p in found.per_coder) == 357 and len(found.coder_pairs) == 28


def test_a_sparse_crowd_with_continuous_codes(shared):
    result = calibrant.reliability(shared / "corpora/receptiveness_ratings/coded.csv", scale="1..7")
    found = result.indicators["receptiveness"]
    assert (found.units, found.groups, found.coders, found.headline) == (543, 20, 1322, "alpha_interval")
    assert found.alpha.estimate == pytest.approx(0.31, abs=0.005) and not found.flagged
    assert found.tool.verdict == "coders too unreliable to judge"
