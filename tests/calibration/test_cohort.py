"""With fixtures/rubrics/small.toml, "Fair point." is a concession of 1.0: a rate of 4/3, which is level 3."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import calibrant
from reliability.contrasts import difference, hedges_g
from reliability.correction import Coded, Sampled, corrected_mean

YES, NO = "Fair point.", "Lunch time."


def session(name, ana, bo):
    """Six turns of equal length, so each speaker has one turn in each third."""
    texts = [YES if grants else NO for pair in zip(ana, bo, strict=True) for grants in pair]
    return pd.DataFrame({"conversation_id": name, "speaker": ["Ana", "Bo"] * 3, "text": texts})


@pytest.fixture
def turns():
    return pd.concat(
        [
            session("w1", (0, 0, 1), (0, 0, 1)),
            session("w2", (1, 0, 1), (0, 0, 0)),
            session("w3", (0, 0, 1), (0, 0, 0)),
            session("w4", (0, 0, 0), (0, 0, 0)),
        ]
    )


@pytest.fixture
def analyse(small_rubric):
    return lambda source, **options: calibrant.analyze_cohort(
        source, rubric=small_rubric, indicators=["concession"], **options
    )


SESSIONS = pd.DataFrame(
    {"conversation": ["w1", "w2", "w3", "w4"], "site": ["north", "north", "south", "south"]}
)


def test_the_headline_pairs_thirds_and_keeps_its_caveat(analyse, turns):
    cohort = analyse(turns)
    for words in (
        "Across 4 conversations and 8 participants",
        "50% of closing thirds against 12% of opening",
        "2 words each",
    ):
        assert words in cohort.headline
    assert cohort.headline.endswith("does not show that the programme caused a change.")
    # With equal clusters, the jackknife interval is the t interval of the conversations' mean changes.
    change, by_conversation = cohort.indicators["concession"].thirds.change.tool, [1, 0, 0.5, 0]
    assert change.ci == approx(tuple(stats.ttest_1samp(by_conversation, 0).confidence_interval()))
    assert [moment.sentence for moment in cohort.indicators["concession"].moments] == [YES]


def test_a_speaker_silent_in_one_third_is_not_paired(analyse, turns):
    late = session("w5", (0, 0, 0), (0, 0, 1)).assign(speaker=["Ana", "Bo", "Ana", "Bo", "Ana", "Cy"])
    thirds = analyse(pd.concat([turns, late])).indicators["concession"].thirds
    assert (thirds.participants, thirds.unpaired, thirds.closing.appeared.tool.estimate) == (
        9,
        2,
        approx(4 / 9),
    )


def test_distributions_and_comparisons(analyse, turns):
    summary = analyse(turns, sessions=SESSIONS, by=["site"]).indicators["concession"]
    assert [share.estimate for share in summary.overall.level_shares] == approx([4 / 8, 0, 0, 3 / 8, 1 / 8])
    (comparison,) = summary.comparisons
    assert (comparison.first, comparison.second) == ("south", "north")
    assert comparison.raw_difference.estimate == approx((1 - 4) / 4 * 4 / 3)
    t = stats.ttest_ind([1, 0, 0, 0], [1, 1, 2, 0]).statistic
    assert comparison.effect_size.estimate == approx(t * np.sqrt(1 / 4 + 1 / 4) * (1 - 3 / 23))


def test_one_session_against_another_has_no_interval(analyse, turns):
    found = analyse(turns, by=["conversation"]).indicators["concession"].comparisons[0].raw_difference
    assert (found.estimate, found.ci) == (approx(0, abs=1e-9), None)
    assert "two groups" in found.reason


def test_one_group_gives_the_change_in_words_no_interval(analyse):
    page = calibrant.report(analyse(session("w1", (0, 0, 1), (0, 0, 1)))).html
    assert "a change of 0 [no interval] words each" in page


def test_a_constant_score_has_no_effect_size():
    first, groups = np.arange(8) < 4, np.arange(8) // 2
    assert hedges_g(np.full(8, 0.1), first, groups).estimate is None
    assert difference(np.zeros(8), first, groups).ci is None


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_saved_scores_give_the_same_figures(cli, analyse, turns, fixtures, tmp_path, suffix):
    turns.to_csv(tmp_path / "turns.csv", index=False)
    saved = [tmp_path / f"{segments}.{suffix}" for segments in (1, 3)]
    for path in saved:
        cli(
            "score",
            tmp_path / "turns.csv",
            "--rubric",
            fixtures / "rubrics/small.toml",
            "--segments",
            path.stem,
            "--out",
            path,
        )
    assert analyse(saved).to_dict() == analyse(turns, moments=0).to_dict()
    with pytest.raises(calibrant.InputError, match="in the scores twice"):
        analyse([saved[0], pd.read_csv(saved[0]) if suffix == "csv" else calibrant.score(turns)])


def test_warnings(small_rubric, turns):
    early = turns["conversation_id"] < "w3"
    scores = [calibrant.score(turns[early], rubric=small_rubric), calibrant.score(turns[~early])]
    sessions = SESSIONS.replace("w4", "w9")
    warnings = " ".join(calibrant.analyze_cohort(scores, sessions=sessions, by=["site"]).warnings)
    for words in (
        "span 2 rubric versions",
        "few groups (4)",
        "Confidence is low",
        'columns: "w4"',
        'without scores: "w9"',
    ):
        assert words in warnings


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sessions": SESSIONS, "by": ["town"]}, "Choose from: conversation, site"),
        ({"sessions": SESSIONS.assign(conversation=["w1", "w2", "w1", "w4"])}, "w1 is listed twice"),
        ({"sessions": SESSIONS.assign(conversation=list("abcd"))}, "names none of the sessions"),
        ({"at_least": 5}, "Give 1 to 4"),
    ],
)
def test_bad_input(analyse, turns, options, message):
    with pytest.raises(calibrant.InputError, match=message):
        analyse(turns, **options)


def test_the_correction_weights_errors_by_inclusion_probability(analyse, turns):
    # The tool gave 3, 3 in w1 and 0, 0 in w4, and has a mean level of 13/8.
    coded = pd.DataFrame(
        {"conversation": ["w1", "w1", "w4", "w4"], "speaker": ["Ana", "Bo"] * 2, "code": [2, 2, 1, 0]}
    )
    coded = coded.assign(coder="c1", indicator="concession")
    with pytest.raises(calibrant.InputError, match="convenience sample"):
        analyse(turns, reference=coded)
    cohort = analyse(turns, reference=coded.assign(inclusion_probability=[1, 1, 0.25, 0.25]))
    overall = cohort.indicators["concession"].overall
    assert overall.mean_level.tool.estimate == approx(13 / 8)
    # Only w4 was left to chance. Its codes lie half as far from their weighted mean as its scores do (-0.6
    # and -1.2), so the other three are predicted halfway between the tool and its mean. Nothing tunes w4.
    predicted = (13 / 2 + 6 * 13 / 16) / 8
    assert overall.mean_level.corrected.estimate == approx(predicted + (2 * (2 - 3 / 2 - 13 / 16) + 4) / 10)
    assert overall.appeared.corrected.estimate == approx((4 / 2 + 6 / 4) / 8 + (2 * (1 - 3 / 4) + 4) / 10)
    assert cohort.indicators["concession"].thirds.change.corrected.estimate is None


def test_one_coded_group_gives_no_interval():
    groups = np.array([0, 0, 1, 1])
    human = np.array([1, 0, np.nan, np.nan])
    sample = Sampled.of(Coded(np.zeros(4), human, np.full(4, 0.5), groups, groups, np.arange(4)))
    assert (corrected_mean(sample).estimate, corrected_mean(sample).ci) == (0.5, None)


@pytest.mark.parametrize("name", ["12 coded, useless tool", "10% of turns, weak tool, enriched"])
def test_corrected_intervals_cover_and_a_poor_tool_does_no_harm(fixtures, name):
    benchmark = runpy.run_path(str(fixtures.parent / "benchmarks/cohort_correction.py"))
    found = benchmark["simulate"](benchmark["STUDIES"][f"24 sessions, {name}"], 200)
    assert min(found["mean"], found["difference"], found["slope"]) >= 0.91
    assert max(found["mean error"], found["difference error"]) < 1.05


def test_a_rubric_fitted_on_the_sample_is_corrected_out_of_fold(example):
    reference = calibrant.read_reference(example / "coded.csv", transcripts=example / "transcripts")
    fit = calibrant.calibrate(reference)
    cohort = calibrant.analyze_cohort(example / "transcripts", rubric=fit.candidate, reference=reference)
    assert set(cohort.correction.out_of_fold) == set(fit.indicators)
    # With everyone coded, the corrected mean is the coders' mean.
    codes = pd.read_csv(example / "coded.csv").query("indicator == 'curiosity'")
    mean = codes.groupby(["conversation", "speaker"])["code"].mean().mean()
    assert cohort.indicators["curiosity"].overall.mean_level.corrected.estimate == approx(mean)


def test_the_command_writes_a_report(cli, example, tmp_path):
    arguments = (
        "cohort",
        example / "transcripts",
        "--sessions",
        example / "sessions.csv",
        "--by",
        "format",
        "--out",
        tmp_path,
    )
    document = cli(*arguments, "--json").json()
    assert json.loads((tmp_path / "cohort.json").read_text("utf-8")) == document
    assert document["headline"] in (tmp_path / "report.html").read_text("utf-8").replace("&#39;", "'")
    assert set(pd.read_csv(tmp_path / "estimates.csv")["indicator"]) == set(document["indicators"])
    assert cli(*arguments).status == 2
    assert document["headline"] in cli(*arguments, "--force").out


def test_a_census_corrects_comparisons_and_slopes_to_the_coders_own(example, tmp_path):
    sessions = pd.read_csv(example / "sessions.csv")
    options = {
        "sessions": sessions,
        "by": "format",
        "regress": ["format", "wave"],
        "indicators": "concession",
    }
    reference = calibrant.read_reference(example / "coded.csv", transcripts=example / "transcripts")
    cohort = calibrant.analyze_cohort(example / "transcripts", reference=reference, out=tmp_path, **options)
    outcomes = pd.read_csv(tmp_path / "outcomes.csv").query("outcome == 'level'")
    means = outcomes.groupby("format")["corrected"].mean()
    assert f"{abs(means['structured'] - means['open']):.2f}" in cohort.headline
    assert "corrected against" in cohort.headline
    assert "workshop" not in cohort.headline
    terms = pd.get_dummies(outcomes[["format", "wave"]], drop_first=True).assign(intercept=1).astype(float)
    slopes = np.linalg.lstsq(terms, outcomes["corrected"])[0][:2]
    found = cohort.indicators["concession"].regression
    assert [abs(term.slope.corrected.estimate) for term in found] == approx(abs(slopes))


def test_coded_turns_give_each_speaker_a_corrected_rate(example):
    codes = pd.read_csv(example / "coded-turns.csv")
    cohort = calibrant.analyze_cohort(
        example / "transcripts",
        reference=codes,
        reference_options={"map": {"move:Asking": "curiosity"}},
        indicators="curiosity",
    )
    rates = (codes["move"] == "Asking").groupby([codes["conversation"], codes["speaker"]]).mean()
    assert cohort.indicators["curiosity"].overall.appeared.corrected.estimate == approx(rates.mean())


def test_scores_and_cohorts_repeat_a_fitted_rubrics_verdict(example):
    fit = calibrant.calibrate(example / "coded.csv", transcripts=example / "transcripts")
    said = f"curiosity: {fit.indicators['curiosity'].verdict}"
    assert said in " ".join(calibrant.score(example / "transcripts", rubric=fit.rubric).warnings)
    assert said in " ".join(calibrant.analyze_cohort(example / "transcripts", rubric=fit.rubric).warnings)
