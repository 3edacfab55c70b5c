"""Comparing scorers, and learning a new construct, on texts whose truth was planted."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import calibrant

ADVICE = ["You should see a doctor.", "You should call them.", "Maybe you should wait."]
OTHER = [
    "I think I need to take the bus every day.",
    "It was a long day.",
    "We can talk later.",
    "They went back.",
]


@pytest.fixture(scope="module")
def units():
    rng = np.random.default_rng(0)
    truth = rng.integers(5, size=160)
    said = ([*rng.choice(ADVICE, n), *rng.choice(OTHER, 5 - n)] for n in truth)
    texts = [" ".join(rng.permutation(parts)) + f" Item {n}." for n, parts in enumerate(said)]
    ids = {"unit_id": [f"u{n}" for n in range(160)], "group_id": [f"g{n % 20}" for n in range(160)]}
    return pd.DataFrame({**ids, "text": texts, "truth": truth, "site": ["north", "south"] * 80})


@pytest.fixture(scope="module")
def codes(units):
    rng = np.random.default_rng(1)
    noisy = (
        units.assign(coder=who, code=(units.truth + rng.normal(0, 0.4, 160)).round().clip(0, 4))
        for who in "ab"
    )
    return pd.concat(noisy).drop(columns="truth").assign(indicator="curiosity")


def table(units, noise, seed):
    return units[["unit_id"]].assign(
        curiosity=units.truth + np.random.default_rng(seed).normal(0, noise, 160)
    )


def test_scorers_are_told_apart_only_where_the_data_can(units, codes, tmp_path):
    scorers = {"good": table(units, 0.5, 2), "alike": table(units, 0.5, 3), "noise": table(units, 99, 4)}
    result = calibrant.compare_scorers(codes, scorers, by="site", out=tmp_path)
    found, mean = result.indicators["curiosity"], codes.groupby("unit_id", sort=False).code.mean()
    for name, scores in scorers.items():
        assert found.scorers[name].spearman.estimate == pytest.approx(spearmanr(scores.curiosity, mean)[0])
    assert [pair.better for pair in found.pairs] == [None, "good", "alike"]
    assert "cannot tell “good” from “alike”" in found.conclusion
    assert found.baselines["bag of words"].spearman.estimate > 0.8
    assert [part.value for part in found.scorers["good"].subgroups[0].subgroups] == ["north", "south"]
    assert "Item " in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Item " not in (tmp_path / "report-shareable.html").read_text(encoding="utf-8")


def test_a_table_of_scores_is_known_by_any_ending_that_tables_have(units, codes, tmp_path):
    scores = table(units, 0.5, 2)
    scores.to_csv(tmp_path / "scores.tab", sep="\t", index=False)
    found = calibrant.compare_scorers(codes, {"file": tmp_path / "scores.tab"}).indicators["curiosity"]
    mean = codes.groupby("unit_id", sort=False).code.mean()
    assert found.scorers["file"].spearman.estimate == pytest.approx(spearmanr(scores.curiosity, mean)[0])


def test_units_that_one_scorer_lacks_are_left_out_for_all(units, codes):
    whole = table(units, 0.5, 2)
    result = calibrant.compare_scorers(codes, {"whole": whole, "part": whole[30:]})
    found = result.indicators["curiosity"]
    assert (found.units, dict(found.lacking)) == (130, {"whole": 0, "part": 30})
    assert found.pairs[0].spearman_difference.estimate == 0
    assert "part lacks 30" in " ".join(result.warnings)


def test_repeats_are_averaged_and_their_agreement_is_given(units, codes):
    runs = [table(units, 1.0, seed) for seed in (5, 6, 7)]
    found = calibrant.compare_scorers(codes, {"model": runs}).indicators["curiosity"].scorers["model"]
    mean = codes.groupby("unit_id", sort=False).code.mean()
    assert found.spearman.estimate == pytest.approx(spearmanr(sum(run.curiosity for run in runs), mean)[0])
    # The truth has a variance of 2, and each run adds 1.
    assert (found.repeats, found.repeat_alpha.estimate) == (3, pytest.approx(2 / 3, abs=0.08))


def test_a_function_and_a_dictionarys_category(codes, tmp_path):
    (tmp_path / "d.dic").write_text("%\n1\tmodal\n%\nshould\t1\n", encoding="utf-8")
    scorers = {
        "count": lambda texts: [text.count("should") for text in texts],
        "dic": f"{tmp_path}/d.dic#modal",
    }
    found = calibrant.compare_scorers(codes, scorers).indicators["curiosity"]
    assert min(own.qwk.estimate for own in found.scorers.values()) > 0.85
    with pytest.raises(calibrant.InputError, match="SOURCE#CATEGORY"):
        calibrant.compare_scorers(codes, {"dic": tmp_path / "d.dic"})
    with pytest.raises(calibrant.InputError, match="for each of 160 texts"):
        calibrant.compare_scorers(codes, {"short": lambda texts: [1, 2]})


def test_the_bag_of_words_learns_nothing_from_shuffled_codes(units, codes):
    shuffled = units.assign(
        coder="a", indicator="curiosity", code=np.random.default_rng(8).permutation(units.truth)
    )
    found = calibrant.compare_scorers(shuffled, {"ours": "dialogue"}).indicators["curiosity"]
    assert found.baselines["bag of words"].spearman.estimate < 0.15


def test_turns_with_a_category(cli, example):
    given = "--reference", example / "coded-turns.csv", "--transcripts", example / "transcripts"
    scorers = "--scorer", "new=dialogue", "--scorer", "old=dialogue@1.0.0"
    found = cli("compare", *given, "--map", "move:Asking=curiosity", *scorers, "--json").json()
    assert found["indicators"]["curiosity"]["scorers"]["new"]["auc"]["estimate"] > 0.9


@pytest.mark.parametrize("seed_words", [(), "doctor, wait*"])
def test_a_new_construct_from_codes_alone(codes, tmp_path, seed_words):
    advice, out = codes.assign(indicator="advice"), tmp_path / "run"
    with pytest.raises(calibrant.InputError, match='--new "advice"'):
        calibrant.calibrate(advice)
    result = calibrant.calibrate(advice, new="advice", seed_words=seed_words, out=out)
    assert result.indicators["advice"].held_out.after["qwk"].estimate > 0.8
    raw = [calibrant.score_text(text, rubric=result.rubric).raw[0, 0] for text in (ADVICE[0], OTHER[0])]
    assert raw[0] > raw[1]
    assert "The strongest points for advice" in (out / "report.html").read_text(encoding="utf-8")

    options = {"authors": ["A Lab"], "registry": tmp_path / "releases"}
    with pytest.raises(calibrant.InputError, match=r"advice\.definition still has the draft's placeholder"):
        calibrant.publish_rubric(out, **options)
    text = (out / "rubric.toml").read_text(encoding="utf-8")
    text = text.replace("Say what behaviour this measures", "Giving advice").replace(
        "Describe a speaker at", "At"
    )
    (out / "rubric.toml").write_text(text, encoding="utf-8")
    release = calibrant.publish_rubric(out, **options)
    assert not any("turnwise" in path.read_text(encoding="utf-8") for path in release.folder.iterdir())
    assert calibrant.verify_release(release.folder, reference=advice).reproduced
