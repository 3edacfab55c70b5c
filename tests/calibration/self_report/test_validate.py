"""Expected values come from SciPy, scikit-learn and worked calculations."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.isotonic import IsotonicRegression

import calibrant
from calibrant.reports.validate import build

PEOPLE = 60
SIGNS = ("I am so worried.", "I feel anxious.", "This is overwhelming.", "I am terrified.", "I can't cope.")
KEY = "scale,item,reverse,min,max\ncalm,q1,no,1,5\ncalm,q2,yes,1,5\ncalm,q3,no,1,5\ncalm,q4,,1,5\n"


@pytest.fixture(scope="module")
def texts():
    draw = np.random.default_rng(0)
    bodies = [
        " ".join([*SIGNS[: draw.integers(6)], *["The bus came at noon."] * draw.integers(1, 9)])
        for _ in range(PEOPLE)
    ]
    ids = [f"p{n:02}" for n in range(PEOPLE)]
    return pd.DataFrame({"unit_id": ids, "group_id": [f"g{n // 3}" for n in range(PEOPLE)], "text": bodies})


@pytest.fixture(scope="module")
def scores(texts):
    return calibrant.score(texts, rubric="stress").to_frame()


@pytest.fixture(scope="module")
def answers(scores):
    draw = np.random.default_rng(1)
    signal = stats.zscore(scores.raw)
    before = draw.normal(size=PEOPLE)
    return pd.DataFrame(
        {
            "unit_id": scores.unit_id,
            "worry": signal + draw.normal(0, 0.6, PEOPLE),
            "height": draw.normal(size=PEOPLE),
            "mood_pre": before,
            "mood_post": before - 0.5 * signal + draw.normal(0, 0.3, PEOPLE),
        }
    )


@pytest.fixture
def run(texts):
    return lambda answers, **options: calibrant.validate(
        texts, self_report=answers, rubric="stress", **options
    )


def pair(result, measure):
    return next(found for found in result.correlations if found.measure == measure)


def residual_correlation(a, b, *controls):
    design = np.column_stack([np.ones(len(a)), *controls])
    return stats.pearsonr(*(y - design @ np.linalg.lstsq(design, y)[0] for y in (a, b)))[0]


def test_correlations_equal_scipy_and_regression_residuals(run, scores, answers):
    found = pair(run(answers), "worry")
    columns = scores.raw, answers.worry, scores.words
    assert (found.units, found.groups, found.role, found.verdict) == (60, 20, "exploratory", None)
    assert found.spearman.estimate == pytest.approx(stats.spearmanr(*columns[:2])[0])
    assert found.pearson.estimate == pytest.approx(stats.pearsonr(*columns[:2])[0])
    assert found.pearson_given_words.estimate == pytest.approx(residual_correlation(*columns))
    assert found.spearman_given_words.estimate == pytest.approx(
        residual_correlation(*map(stats.rankdata, columns))
    )


def test_intervals_leave_out_whole_groups(run, scores, answers):
    kept = [scores.group_id != group for group in scores.group_id.unique()]
    replicates = [residual_correlation(scores.raw[k], answers.worry[k], scores.words[k]) for k in kept]
    assert pair(run(answers), "worry").pearson_given_words.se == pytest.approx(
        np.sqrt(19 * np.var(replicates))
    )


def test_groups_in_the_self_report_join_those_of_the_texts(run, answers):
    assert run(answers.assign(group_id=[f"site{n // 6}" for n in range(PEOPLE)])).joining.groups == 10


def test_long_wide_and_shuffled_files_give_the_same_result(run, texts, answers):
    long = answers.melt("unit_id", var_name="Measure", value_name="Score").sample(frac=1, random_state=0)
    shuffled = calibrant.validate(texts[::-1], self_report=long, rubric="stress")
    assert shuffled.without_names().to_dict() == run(answers).without_names().to_dict()


def test_a_later_answer_is_adjusted_for_its_baseline(run, scores, answers):
    result = run(answers, convergent=["stress=-mood_post"])
    found, columns = pair(result, "mood_post"), (scores.raw, answers.mood_post, answers.mood_pre)
    ranks = [stats.rankdata(column) for column in (*columns, scores.words)]
    assert found.pearson_given_baseline.estimate == pytest.approx(residual_correlation(*columns))
    assert found.tested.estimate == pytest.approx(residual_correlation(*ranks[:3]))
    assert found.spearman_given_baseline_and_words.estimate == pytest.approx(residual_correlation(*ranks))
    assert result.measures["mood_post"].mean_change.estimate == pytest.approx(
        (columns[1] - columns[2]).mean()
    )
    assert found.verdict == "supported"
    assert run(answers, baseline={"worry": "height"}).measures["worry"].baseline == "height"


def test_a_time_column_makes_measures_and_scales_for_each_time(run, answers, tmp_path):
    (tmp_path / "key.csv").write_text("scale,item,reverse,min,max\nfeeling,mood,yes,-9,9\n", encoding="utf-8")
    stacked = pd.concat(
        pd.DataFrame({"unit_id": answers.unit_id, "time": time, "mood": answers[column]})
        for time, column in (("Before", "mood_pre"), ("after", "mood_post"))
    )
    assert pair(run(stacked), "mood_post") == pair(run(answers), "mood_post")
    scale = run(stacked, key=tmp_path / "key.csv").measures["feeling_post"]
    assert (scale.baseline, scale.mean.estimate) == ("feeling_pre", pytest.approx(-answers.mood_post.mean()))


def test_scales_reverse_items_tolerate_a_gap_and_correct_for_alpha(run, scores, tmp_path):
    draw = np.random.default_rng(2)
    trait = stats.zscore(scores.raw.to_numpy())[:, None] + draw.normal(size=(PEOPLE, 1))
    items = pd.DataFrame(
        np.clip(np.round(3 + trait + draw.normal(size=(PEOPLE, 4))), 1, 5), columns=["q1", "q2", "q3", "q4"]
    )
    items.loc[0, "q1"] = items.loc[1, ["q1", "q3"]] = np.nan
    given = items.assign(q2=6 - items.q2, unit_id=scores.unit_id)
    (tmp_path / "key.csv").write_text(KEY, encoding="utf-8")
    result = run(given, key=tmp_path / "key.csv", reliability={"stress": 0.8})
    complete, means = items.dropna(), items.mean(axis=1).drop(1)
    alpha = 4 / 3 * (1 - complete.var().sum() / complete.sum(axis=1).var())
    linear = stats.pearsonr(scores.raw.drop(1), means)[0]
    scale = result.measures["calm"]
    assert (list(result.measures), scale.units, scale.complete_units, scale.too_few_answers) == (
        ["calm"],
        59,
        58,
        1,
    )
    assert scale.alpha.estimate == pytest.approx(alpha)
    assert pair(result, "calm").disattenuated.estimate == pytest.approx(linear / np.sqrt(alpha * 0.8))
    assert run(given, key=tmp_path / "key.csv", min_answered=1).measures["calm"].units == 58
    (tmp_path / "key.csv").write_text(KEY.replace("yes", "no"), encoding="utf-8")
    unreversed = run(given, key=tmp_path / "key.csv")
    assert any("q2" in caution and "reverse" in caution for caution in unreversed.cautions)
    assert pair(unreversed, "calm").disattenuated.estimate is None


def test_verdicts_and_holms_correction(run, answers):
    result = run(answers, convergent=["stress=worry", "stress=mood_post"], discriminant="stress=height")
    verdicts = {found.measure: found.verdict for found in result.declared}
    assert verdicts == {"worry": "supported", "mood_post": "contradicted", "height": "inconclusive"}
    first, second, third = sorted(result.declared, key=lambda found: found.p_value)
    assert first.p_holm == pytest.approx(3 * first.p_value)
    assert second.p_holm == pytest.approx(max(first.p_holm, 2 * second.p_value))
    assert third.p_holm == pytest.approx(third.p_value)


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({"convergent": "stress=worry", "min_convergent": 0.95}, "weak"),
        ({"convergent": "stress=height", "min_convergent": 0.7}, "not supported"),
        ({"convergent": "stress=height", "min_convergent": 0.01}, "inconclusive"),
        ({"discriminant": "stress=worry"}, "contradicted"),
        ({"discriminant": "stress=height", "max_discriminant": 0.7}, "supported"),
    ],
)
def test_each_verdict(run, answers, options, verdict):
    assert run(answers, **options).declared[0].verdict == verdict


def test_a_relation_that_is_only_length_is_not_supported():
    draw = np.random.default_rng(3)
    length = draw.integers(1, 6, 200)
    bodies = [" ".join([*SIGNS[: n + draw.integers(-1, 2)], *["The bus came."] * 4 * n]) for n in length]
    texts = pd.DataFrame({"unit_id": range(200), "text": bodies})
    answers = pd.DataFrame({"unit_id": range(200), "talk": length + draw.normal(0, 1, 200)})
    result = calibrant.validate(texts, self_report=answers, rubric="stress", convergent="stress=talk")
    assert result.declared[0].verdict == "may be length"


def test_a_models_answers_never_support_anything(run, answers):
    result = run(answers.assign(answered_by="model"), convergent="stress=worry")
    assert (result.answered_by, result.declared[0].verdict) == ("model", "inconclusive")


def test_the_curve_is_isotonic_and_its_error_is_out_of_fold(texts, scores, answers):
    # With ten groups, the ten folds are the groups.
    group = np.arange(PEOPLE) // 6
    result = calibrant.validate(
        texts.assign(group_id=group), self_report=answers, rubric="stress", convergent="stress=worry"
    )
    curve, level, worry = pair(result, "worry").curve, scores.level.to_numpy(), answers.worry.to_numpy()

    def fitted(rows):
        return IsotonicRegression(out_of_bounds="clip").fit(level[rows], worry[rows])

    shown = [point for point in curve.points if point.expected is not None]
    assert [point.expected for point in shown] == pytest.approx(
        fitted(group >= 0).predict([p.level for p in shown])
    )
    errors = np.concatenate(
        [worry[group == g] - fitted(group != g).predict(level[group == g]) for g in range(10)]
    )
    assert curve.error.estimate == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert pair(result, "height").curve.gain.estimate < 0.05 < curve.gain.estimate


def test_constant_and_tiny_measures_are_undefined_with_a_reason(run, answers):
    result = run(answers.assign(same=3, rare=answers.worry[:2]), convergent="stress=same")
    assert pair(result, "same").spearman.reason == "everyone has the same answer to same"
    assert pair(result, "same").verdict == "inconclusive"
    assert "at least 5 units" in pair(result, "rare").pearson.reason
    assert "undefined" in build(result).html


@pytest.mark.parametrize(
    ("content", "options", "hint"),
    [
        ("unit_id,worry\np00,1\nP00,2\n", {}, "duplicate participant"),
        ("unit_id,worry\np00,1\np01,2\np02,2/3\n", {}, 'row 4, column "worry": "2/3"'),
        ("unit_id,worry\np00,1\np01,7\np02,99\n", {}, "--missing=99"),
        ("unit_id,worry\nx,1\n", {}, "No respondent"),
        ("unit_id,worry\n,1\n", {}, "no respondent"),
        ("who,worry\np00,1\n", {}, "--column"),
        ("unit_id,worry\np00,Agree\n", {}, "--label"),
        ("unit_id,worry\np00,1\n", {"convergent": "stress=joy"}, 'no measure "joy"'),
        (
            "unit_id,worry\np00,1\n",
            {"convergent": "stress=worry", "discriminant": "stress=worry"},
            "two ways",
        ),
        ("unit_id,worry\np00,1\n", {"reliability": "worry=85"}, "up to 1"),
        ("unit_id,worry\np00,1\n", {"min_answered": 80}, "--min-answered"),
        ("unit_id,q1,q2,q3\np00,1,1,1\n", {"key": KEY}, 'no answers to "q4"'),
        ("unit_id,q1,q2,q3,q4\np00,1,1,1,6\n", {"key": KEY}, "range 1..5"),
        ("unit_id,q1\np00,1\n", {"key": "scale,item,min,max\ncalm,q1,1,5\n"}, '"reverse"'),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(run, tmp_path, content, options, hint):
    (tmp_path / "answers.csv").write_text(content, encoding="utf-8")
    if "key" in options:
        (tmp_path / "key.csv").write_text(options["key"], encoding="utf-8")
        options = {"key": tmp_path / "key.csv"}
    with pytest.raises(calibrant.InputError) as raised:
        run(tmp_path / "answers.csv", out=tmp_path / "out", **options)
    assert hint in str(raised.value)
    assert not (tmp_path / "out").exists()


def test_a_qualtrics_questionnaire_with_answers_in_words(run, tmp_path):
    ids = ",".join(
        f'"{{""ImportId"":""{name}""}}"' for name in ("progress", "finished", "_recordId", "QID1", "QID2")
    )
    rows = "100,1,R_1,p00,Agree\n100,1,R_2,p01,Disagree\n40,0,R_3,p02,Agree\n"
    path = tmp_path / "survey.csv"
    path.write_text(
        f"Progress,Finished,ResponseId,Q1,Q2\nProgress,Finished,Response ID,Your code,I worry\n{ids}\n{rows}",
        encoding="utf-8",
    )
    result = run(path, column={"unit_id": "Q1"}, label={"agree": 4, "disagree": 2})
    assert {name: (found.units, found.mean.estimate) for name, found in result.measures.items()} == {
        "Q2": (2, 3)
    }


def test_a_name_that_fits_several_speakers_is_refused():
    turns = pd.DataFrame({"conversation_id": ["a", "b"], "speaker": "Ana", "text": "Why?"})
    with pytest.raises(calibrant.InputError, match="could be a/Ana, b/Ana"):
        calibrant.validate(turns, self_report=pd.DataFrame({"speaker": ["Ana"], "trust": [1]}))


def test_the_command_lists_the_unjoined_and_its_public_copy_names_nobody(cli, example, tmp_path):
    answers = pd.read_csv(example / "self_report.csv", dtype=str).rename(
        columns={"tiredness": "<i>tired</i>"}
    )
    answers.loc[0, "conversation"], answers.loc[1, "speaker"] = "w99_gone", "<b>Nobody</b>"
    answers.to_csv(tmp_path / "secret_name.csv", index=False)
    arguments = ["validate", example / "transcripts", "--self-report", tmp_path / "secret_name.csv"]
    arguments += [
        "--key",
        example / "self_report_key.csv",
        "--convergent",
        "contempt=-warmth_post",
        "--out",
        tmp_path / "out",
    ]
    result = cli(*arguments, "--json").json()
    assert [who["reason"] for who in result["joining"]["unjoined_answers"]] == [
        "no such speaker in that session",
        "unknown session",
    ]
    assert result == json.loads((tmp_path / "out/validation.json").read_text(encoding="utf-8"))
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("&lt;b&gt;Nobody", "&lt;i&gt;tired", "<svg", "A model wrote"))
    assert "<i>tired" not in page
    for name in ("report.html", "validation.json"):
        public = (tmp_path / "out/public" / name).read_text(encoding="utf-8")
        assert not [
            word
            for word in ("secret_name", "Nobody", "w99_gone", "w01_bus_lane", "Marta", "Colin")
            if word in public
        ]
    assert cli(*arguments).status == 2
    assert "warmth_post (given baseline)" in cli(*arguments[:-2]).out


@pytest.mark.parametrize("role", ["convergent", "discriminant"])
@pytest.mark.parametrize("showing", [1, 4])
def test_a_few_speakers_cannot_carry_a_verdict(texts, role, showing):
    worried = (np.arange(PEOPLE) % 3 == 0) & (np.arange(PEOPLE) < 3 * showing)
    said = texts.assign(text=np.where(worried, " ".join(SIGNS), "The bus came at noon."))
    answers = pd.DataFrame({"unit_id": texts.unit_id, "worry": 3 * worried + np.arange(PEOPLE) % 2})
    result = calibrant.validate(said, self_report=answers, rubric="stress", **{role: ["stress=worry"]})
    found = pair(result, "worry")
    assert (found.groups, found.varying_groups, found.verdict) == (20, showing, "inconclusive")
