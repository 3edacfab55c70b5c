import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import calibrant
from calibrant import InputError, calibrate
from instrument.results import to_json


@pytest.fixture(scope="module")
def numbers(codes):
    means = codes.groupby("unit_id").code.mean()
    return (40 * means - 100 + np.random.default_rng(0).normal(0, 25, len(means))).round(2).rename("warmth")


def test_another_scorer_is_cut_and_judged_without_text(codes, numbers, toy, tmp_path):
    result = calibrate(codes.drop(columns="text"), rubric=toy, scores=numbers.reset_index(), out=tmp_path)
    found = result.indicators["warmth"]
    expected = spearmanr(numbers, codes.groupby("unit_id").code.mean())[0]
    assert found.held_out.after["spearman"].estimate == pytest.approx(expected)
    assert found.cuts.after == calibrant.fit_cuts(codes.unit_id.map(numbers), codes.code).cuts
    assert (found.decision, found.cuts.before, found.held_out.before["qwk"].estimate) == ("refit", (), None)
    assert result.rubric is toy
    assert "outside scorer" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_every_layout_gives_the_same_result(codes, numbers, toy):
    wide = numbers.reset_index()
    long = wide.rename(columns={"warmth": "Score"}).assign(indicator="Warmth")
    layouts = (wide, long, wide.rename(columns={"warmth": "LIWC tone", "unit_id": "ID"})[::-1])
    assert len({to_json(calibrate(codes, rubric=toy, scores=layout)) for layout in layouts}) == 1


def test_our_own_scores_give_the_figures_of_an_ordinary_run(codes, toy):
    scores = calibrant.score(codes[["unit_id", "text"]].drop_duplicates(), rubric=toy).to_frame()
    outside, own = (
        calibrate(codes, rubric=toy, scores=given).indicators["warmth"] for given in (scores, None)
    )
    assert (outside.cuts, to_json(outside.held_out)) == (own.cuts, to_json(own.held_out))


@pytest.mark.parametrize(
    ("unit", "coded", "options"),
    [("speaker", "coded.csv", {}), ("turn", "coded-turns.csv", {"map": {"move:Asking": "curiosity"}})],
)
def test_our_own_scores_are_read_from_json_as_from_csv(cli, example, tmp_path, unit, coded, options):
    texts, fits = example / "transcripts", []
    for name in ("scores.csv", "scores.json"):
        cli("score", texts, "--unit", unit, "--out", tmp_path / name)
        fits.append(calibrate(example / coded, transcripts=texts, scores=str(tmp_path / name), **options))
    assert to_json(fits[0].indicators) == to_json(fits[1].indicators)


def test_other_json_is_refused_as_json(codes, numbers, toy, tmp_path):
    numbers.reset_index().to_json(tmp_path / "model.json", orient="records")
    with pytest.raises(InputError, match=r"model\.json is JSON.*CSV or Excel"):
        calibrate(codes, rubric=toy, scores=tmp_path / "model.json")


def test_scores_on_the_coders_scale_are_first_taken_as_they_stand(codes, toy):
    ratings = codes.groupby("unit_id").code.first().rename("warmth").reset_index()
    assert calibrate(codes, rubric=toy, scores=ratings).indicators["warmth"].cuts.before == (
        0.5,
        1.5,
        2.5,
        3.5,
    )


def test_unmatched_units_and_a_reversed_scorer_are_reported(codes, numbers, toy):
    scores = pd.concat([-numbers[2:], pd.Series({"stranger": 1.0}, name="warmth")]).rename_axis("unit_id")
    result = calibrate(codes, rubric=toy, scores=scores.reset_index())
    assert (result.indicators["warmth"].units, result.indicators["warmth"].decision) == (118, "kept")
    for hint in ("unit000, unit001", "stranger", "Scores fall as codes rise"):
        assert any(hint in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"unit_id": ["unit000"], "warmth": ["high"]}, "row 1.*'high' is not a number"),
        ({"unit_id": ["unit000", "unit000"], "warmth": [1, 2]}, "earlier row"),
        ({"unit_id": ["unit000", "unit001"], "warmth": ["1,234", "980"]}, "1,234"),
        ({"unit_id": ["x"], "warmth": [1]}, "no score for any coded unit"),
        ({"unit_id": ["unit000"], "a": [1], "b": [2]}, "plainly the score"),
        ({"who": ["unit000"], "warmth": [1]}, "Add a column unit_id"),
    ],
)
def test_a_bad_scores_file_is_explained(codes, toy, table, message):
    with pytest.raises(InputError, match=message):
        calibrate(codes, rubric=toy, scores=pd.DataFrame(table))
