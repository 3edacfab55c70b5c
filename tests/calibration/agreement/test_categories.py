"""Agreement between coders on nominal and yes/no codes."""

import krippendorff
import numpy as np
import pandas as pd
import pytest

import calibrant


def coded(table, **columns):
    frame = pd.DataFrame(table, columns=[f"c{n}" for n in range(np.shape(table)[1])])
    frame = frame.assign(unit_id=[f"u{n}" for n in frame.index], group_id=frame.index // 5, **columns)
    return frame.melt(["unit_id", "group_id", *columns], var_name="coder", value_name="act")


@pytest.fixture(scope="module")
def acts():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=(200, 1))
    return np.where(rng.random((200, 4)) < [0.85, 0.85, 0.85, 0.3], truth, rng.integers(4, size=(200, 4)))


def test_nothing_depends_on_how_categories_are_numbered(acts):
    results = [
        calibrant.reliability(coded(np.array(names)[acts]), scale="nominal").indicators["act"]
        for names in (["ask", "tell", "joke", "other"], [7, 1, 30, 2])
    ]
    for own in results:
        assert own.headline == "alpha_nominal"
        assert own.alpha.estimate == pytest.approx(krippendorff.alpha(acts.T, level_of_measurement="nominal"))
        assert [profile.coder for profile in own.flagged] == ["c3"]
    words, numbers = ({k: v.estimate for k, v in own.agreement.items()} for own in results)
    assert words == pytest.approx(numbers)
    assert words["alpha_ordinal"] is words["icc_1_1"] is None
    without = krippendorff.alpha(acts[:, :3].T, level_of_measurement="nominal")
    assert results[0].per_coder[3].alpha_without == pytest.approx(without)
    ask = results[0].by_category[0]
    assert ask.alpha.estimate == pytest.approx(
        krippendorff.alpha((acts == 0).T * 1, level_of_measurement="nominal")
    )


def test_positive_and_negative_agreement_of_two_coders():
    # 6 yes-yes, 3 + 1 split, 20 no-no: 2a / (2a + b + c) and 2d / (2d + b + c).
    table = [[1, 1]] * 6 + [[1, 0]] * 3 + [[0, 1]] + [[0, 0]] * 20
    own = calibrant.reliability(coded(table), scale="0..1").indicators["act"]
    assert own.agreement["positive_agreement"].estimate == pytest.approx(12 / 16)
    assert own.agreement["negative_agreement"].estimate == pytest.approx(40 / 44)
    assert own.confusion == ((40, 4), (4, 12))


def test_alpha_comes_with_the_units_that_it_rests_on(acts, cli, tmp_path):
    codes = coded(acts[:, :2])
    codes[(codes.coder == "c0") | (codes.group_id < 7)].to_csv(tmp_path / "c.csv", index=False)
    out = cli(
        "reliability", "--reference", tmp_path / "c.csv", "--scale", "nominal", "--out", tmp_path / "r"
    ).out
    assert "35 7 2 200 40" in " ".join(out.split())
    assert "on 35 units in 7 groups" in (tmp_path / "r/report.html").read_text("utf-8")


def test_calibrate_asks_which_category(acts):
    with pytest.raises(calibrant.InputError, match='--map "curiosity:0=receptiveness"'):
        calibrant.calibrate(coded(acts, text="Why?").rename(columns={"act": "curiosity"}), scale="nominal")
