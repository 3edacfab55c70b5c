"""A cohort's sessions, saved scores and coded samples, as users bring them."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import calibrant
from reliability.averages import cohort_mean
from reliability.correction import Coded, Sampled, corrected_mean


def saved(*rows):
    """Rows of conversation, speaker, segment and level, as `score` saves them."""
    table = pd.DataFrame(rows, columns=["conversation", "speaker", "segment", "level"])
    ids = [f"{row[0]}/{row[1]}" + (f"/{row[2]}" if row[2] else "") for row in rows]
    return table.assign(
        unit_id=ids,
        group_id=table.conversation,
        indicator="thanks",
        raw=table.level,
        words=90,
        rubric="ours@1",
    )


WHOLE = saved(("007", "Ana", None, 4), ("007", "Bo", None, 4), ("W2", "Cy", None, 4), ("W2", "Di", None, 1))


def test_the_interval_of_a_mean_level_stays_on_the_scale():
    found = calibrant.analyze_cohort(WHOLE).indicators["thanks"].overall.mean_level.tool
    assert found.estimate == 3.25
    assert 0 <= found.ci[0] < found.ci[1] <= 4


def test_sessions_are_found_as_people_and_spreadsheets_spell_them():
    scores = pd.concat([WHOLE, saved(("w3", "Ed", None, 0), ("w4", "Fa", None, 0))])
    sessions = pd.DataFrame({"Session": [7, "w2.txt", "w3", "w4"], "site": ["North", "north", "south", None]})
    cohort = calibrant.analyze_cohort(scores, sessions=sessions, by="site")
    assert {name: found.units for name, found in cohort.indicators["thanks"].subgroups["site"].items()} == {
        "North": 4,
        "south": 1,
    }
    assert 'Without a value for site, so in no comparison by it: "w4".' in cohort.warnings


def test_a_conversation_is_never_split_between_groups():
    people = WHOLE[["conversation", "speaker"]]
    with pytest.raises(calibrant.InputError, match="more than one group_id"):
        calibrant.analyze_cohort(WHOLE, sessions=people.assign(group_id=["treated", "control"] * 2))
    with pytest.raises(calibrant.InputError, match="more than one group"):
        calibrant.analyze_cohort(WHOLE.assign(group_id=WHOLE.speaker))
    with pytest.raises(calibrant.InputError, match='no "group_id" column'):
        calibrant.analyze_cohort(WHOLE.drop(columns="group_id"))
    assert calibrant.analyze_cohort(WHOLE, sessions=people.iloc[[0, 2]].assign(group_id="may")).groups == 1


def test_someone_who_comes_twice_is_one_participant():
    seats = [("w1", "Ana"), ("w1", "Bo"), ("w2", "Ana")]
    scores = saved(*((*seat, third, 1) for seat in seats for third in ("opening", "closing")))
    warnings = " ".join(calibrant.analyze_cohort(scores).warnings)
    assert 'count as another participant: "Ana"' in warnings
    assert 'Every unit has the same score for "thanks"' in warnings
    people = pd.DataFrame(seats, columns=["conversation", "speaker"]).assign(participant_id=["a", "b", "a"])
    headline = calibrant.analyze_cohort(scores, sessions=people).headline
    assert "2 participants who spoke in both the opening and the closing third (3 times in all)" in headline
    assert "90 words each" in headline


def test_short_texts_are_of_low_confidence_for_stress():
    cohort = calibrant.analyze_cohort({"a": "Fine.", "b": "The bus came at noon. " * 40}, rubric="stress")
    assert cohort.indicators["stress"].low_confidence_share == 0.5


@pytest.mark.parametrize(
    ("column", "value"), [("raw", None), ("level", "high"), ("level", 1e9), ("words", -1)]
)
def test_a_damaged_score_is_named(tmp_path, column, value):
    document = calibrant.score({"a": "Thank you."}).to_dict()
    unit = document["units"][0]
    (unit if column == "words" else unit["indicators"]["curiosity"])[column] = value
    (tmp_path / "scores.json").write_text(json.dumps(document), encoding="utf-8")
    with pytest.raises(calibrant.InputError, match=f'scores.json, unit 1, .*"{column}"'):
        calibrant.analyze_cohort(tmp_path / "scores.json")


def test_an_edited_row_is_noticed():
    cohort = calibrant.analyze_cohort(WHOLE.assign(indicator=["Thanks", "thanks", "thanks", "thanks"]))
    assert "unequal numbers of scores (Thanks 1, thanks 3)" in " ".join(cohort.warnings)


def test_a_thousand_words_are_not_read_as_one():
    with pytest.raises(calibrant.InputError, match="could mean 1000"):
        calibrant.analyze_cohort(WHOLE.assign(words="1,000"))


def test_a_sample_without_errors_does_not_prove_the_tool_right():
    tool, groups = (np.arange(1000) % 100 == 50) * 1.0, np.arange(1000)
    human = np.where(groups < 20, tool, np.nan)
    found = corrected_mean(Sampled.of(Coded(tool, human, np.full(1000, 0.02), groups, groups, groups)))
    # The tool could miss 15% of units, and 20 coded ones would still show none of them 4% of the time.
    assert 0.85**20 > 0.025
    assert (found.estimate, found.ci[1] > 0.01 + 0.15) == (approx(0.01), True)


def test_a_frozen_enriched_study_of_thirds_corrects_the_headline(example, tmp_path):
    texts, study = example / "transcripts", tmp_path / "study"
    options = {"indicators": ["concession"], "enrich": ["concession"], "segments": 3, "seal": 0.3}
    calibrant.sample_study(study, texts, conversations=8, **options)
    calibrant.assign_coders(study, ["a", "b"], repeats=0, gold=0)
    scores = calibrant.score(texts, segments=3).to_frame().query("indicator == 'concession'")
    codes = scores[["conversation", "speaker", "segment", "indicator"]]
    codes = codes.assign(code=2 * (codes.segment == "closing"))
    calibrant.import_codes(study, pd.concat([codes.assign(coder=name) for name in "ab"]), coded_by="model")
    calibrant.freeze_study(study)
    cohort = calibrant.analyze_cohort(texts, reference=study, indicators="concession")

    # Whatever the tool saw, the coders found it in every closing third and in no opening one.
    change = cohort.indicators["concession"].thirds.change
    assert (change.corrected.estimate, change.tool.estimate < 0.5) == (approx(1), True)
    assert pd.read_csv(study / "frozen/1/codes.csv").inclusion_probability.nunique() == 2
    assert "Corrected against a model-labelled sample" in cohort.headline
    assert "sealed units too" in " ".join(cohort.warnings)


def test_a_fit_on_the_sample_is_noticed_in_a_file_without_text_and_in_an_ancestor(example):
    texts, codes = (
        example / "transcripts",
        pd.read_csv(example / "coded.csv").query("indicator == 'curiosity'"),
    )
    early = codes.conversation < "w08"
    first = calibrant.calibrate(codes[early], transcripts=texts).candidate
    second = calibrant.calibrate(codes[~early], transcripts=texts, rubric=first).candidate

    def cohort(rubric, rows):
        reference = rows.assign(inclusion_probability=0.5, code=rows.code + 1)
        options = {"reference": reference, "reference_options": {"scale": "1..5"}, "indicators": "curiosity"}
        found = calibrant.analyze_cohort(texts, rubric=rubric, **options)
        assert "These shares are not corrected" in found.headline
        return found.correction.out_of_fold, "or an ancestor was fitted" in " ".join(found.warnings)

    assert cohort(first, codes[~early]) == ((), False)
    assert cohort(first, codes[early]) == (("curiosity",), False)
    assert cohort(second, codes[early]) == ((), True)
    assert cohort(second, codes) == (("curiosity",), True)


def test_workshops_come_from_the_sessions_and_are_checked_against_the_sample(example):
    texts = example / "transcripts"
    names = sorted(path.stem for path in texts.glob("*.txt"))
    workshops = {name: f"g{number // 3}" for number, name in enumerate(names)}
    codes = pd.read_csv(example / "coded.csv").assign(group_id=lambda rows: rows.conversation.map(workshops))
    options = {"reference": codes, "indicators": "curiosity", "moments": 0}
    assert "keeps apart" in " ".join(calibrant.analyze_cohort(texts, **options).warnings)
    sessions = pd.DataFrame(workshops.items(), columns=["Session", "Workshop"])
    cohort = calibrant.analyze_cohort(texts, sessions=sessions, **options)
    assert cohort.headline.startswith("Across 5 workshops (15 conversations)")
    assert "keeps apart" not in " ".join(cohort.warnings)


def test_the_interval_of_a_rare_behaviours_mean_covers():
    rng, groups = np.random.default_rng(0), np.arange(60) // 3
    draws = (rng.exponential(2, 60) * (rng.random(60) < 0.1) for _ in range(300))
    intervals = [found for values in draws if (found := cohort_mean(values, groups).ci)]
    assert np.mean([low <= 2 * 0.1 <= high for low, high in intervals]) >= 0.93
