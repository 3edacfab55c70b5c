"""Calibrating on yes/no codes of turns, against scikit-learn and pandas."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from calibrant import calibrate, reliability, score

ASKING = ["Why do you think that?", "Can you tell me more about it?", "What makes you say so?", "Go on."]
TELLING = ["The bus was late.", "We met on the second floor, I believe.", "It rained. Why not?"]
OPTIONS = {"map": {"act:Probing": "curiosity"}, "rubric": "dialogue@1.1.0"}


@pytest.fixture(scope="module")
def table():
    rng, rows = np.random.default_rng(0), []
    for talk in range(12):
        habit = rng.uniform(0.05, 0.7, 2)
        for turn in range(24):
            asks = rng.random() < habit[turn % 2]
            text = rng.choice(ASKING if asks else TELLING)
            for coder in "ab":
                act = "Probing" if asks != (rng.random() < 0.05) else rng.choice(["Telling", "Other"])
                rows.append((f"w{talk}", turn, f"P{turn % 2}", text, coder, act))
    return pd.DataFrame(rows, columns=["conversation", "turn", "speaker", "text", "coder", "act"])


@pytest.fixture(scope="module")
def talks(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("turns") / "turns.csv"
    table.drop(columns=["coder", "act"]).drop_duplicates().to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def scored(table, talks):
    scores = score(talks, unit="turn", rubric="dialogue@1.1.0").to_frame().query("indicator == 'curiosity'")
    both = table.merge(scores[["conversation", "turn", "raw", "level"]])
    return both.assign(yes=both.act == "Probing", said=both.level > 0)


@pytest.fixture(scope="module")
def fitted(table):
    return calibrate(table, **OPTIONS)


def test_the_yes_no_figures_are_scikit_learns(fitted, scored):
    before = fitted.indicators["curiosity"].held_out.before
    assert before["auc"].estimate == pytest.approx(metrics.roc_auc_score(scored.yes, scored.raw))
    for name in ("precision", "recall", "f1", "cohen_kappa"):
        expected = getattr(metrics, f"{name}_score")(scored.yes, scored.said)
        assert before[name.removeprefix("cohen_")].estimate == pytest.approx(expected)


def test_there_is_one_cut_and_kappa_decides(fitted):
    own = fitted.indicators["curiosity"]
    assert len(own.cuts.after) == 1
    assert [c.name for c in own.adopted.criteria] == ["alpha", "kappa", "degradation", "smd"]


def test_cuts_for_turns_label_turns_and_never_speakers(fitted, talks):
    (cut,) = fitted.indicators["curiosity"].cuts.after
    turns = score(talks, unit="turn", rubric=fitted.candidate).to_frame().query("indicator == 'curiosity'")
    assert ((turns.level > 0) == (turns.raw >= cut)).all()
    new, old = (score(talks, rubric=rubric).to_frame() for rubric in (fitted.candidate, fitted.parent))
    assert new.level.tolist() == old.level.tolist()


def test_speakers_counts_and_rates_are_rolled_up(table, scored):
    result = reliability(table, **OPTIONS)
    expected = scored.groupby(["conversation", "speaker"])[["yes", "said"]].mean()
    own = result.to_frame("speakers").set_index(["conversation", "speaker"]).loc[expected.index]
    assert own[["coders_rate", "tool_rate"]].to_numpy() == pytest.approx(expected.to_numpy())
    assert own.coders_count.to_numpy() == pytest.approx(12 * expected.yes.to_numpy())
    agreement = result.indicators["curiosity"].tool.speakers
    assert agreement.rate_spearman.estimate == pytest.approx(expected.round(9).corr("spearman").iloc[0, 1])
    assert agreement.rate_difference.estimate == pytest.approx((expected.said - expected.yes).mean())


def test_outside_scores_are_joined_by_turn(table, scored):
    outside = scored[["conversation", "turn", "raw"]].drop_duplicates().rename(columns={"raw": "curiosity"})
    result = calibrate(table, scores=outside.sample(frac=1, random_state=0), **OPTIONS)
    auc = result.indicators["curiosity"].held_out.after["auc"].estimate
    assert auc == pytest.approx(metrics.roc_auc_score(scored.yes, scored.raw))


def test_a_rubric_fitted_on_these_turns_cannot_pass_on_them(fitted, table):
    again = reliability(table, **OPTIONS | {"rubric": fitted.candidate}).indicators["curiosity"]
    assert again.tool.verdict not in ("met", "provisionally met")
    assert "had been fitted" in again.may_report
