import numpy as np
import pandas as pd
import pytest

from calibrant import InputError, calibrate, load_rubric, read_reference
from calibrant.reports.calibration_prose import methods
from calibration.fit.candidates import Screen
from calibration.fit.provenance import parent_of, repeated_fits
from calibration.fit.settings import Settings
from instrument.conversation import Conversation
from instrument.results import to_json
from instrument.rubric import read_rubric, rubric_text
from instrument.scoring import broken_pairs


def weights_of(rubric, indicator="warmth"):
    return {marker.name: marker.weight for marker in rubric.indicators[indicator].markers}


def learned(rubric, indicator="warmth"):
    return " | ".join(rubric.scorecards[indicator].runs)


@pytest.fixture(scope="module")
def many(study):
    return study(groups=20)


@pytest.fixture(scope="module")
def phrases(many, toy):
    return calibrate(many, rubric=toy, fit="phrases")


def test_weights_move_the_right_way_and_keep_their_signs(many, toy):
    result = calibrate(many, rubric=toy, fit="weights")
    before, after = weights_of(toy), weights_of(result.candidate)
    assert after.keys() == before.keys()
    assert all(after[name] * before[name] > 0 for name in before)
    assert after["weak"] / after["thanks"] > before["weak"] / before["thanks"]
    assert after["misfire"] < 0.5
    assert after["unseen"] == before["unseen"]
    assert result.indicators["warmth"].held_out.gain["spearman"].estimate > 0


def test_the_methods_paragraph_names_the_regression_and_the_rule_that_were_used(many, toy, phrases):
    of_weights, of_phrases = methods(calibrate(many, rubric=toy, fit="weights")), methods(phrases)
    assert "gain in quadratic weighted kappa (QWK) was positive" in of_weights
    assert "gain in quadratic weighted kappa (QWK) lay above zero" in of_phrases
    assert "ridge regression" in of_phrases
    assert "lasso" not in of_phrases


def test_a_marker_seen_in_few_groups_keeps_its_weight(many, toy):
    cold = (many.groupby("unit_id").code.transform("mean") < 1) & (many.group_id < "g04")
    codes = many.assign(text=many.text.mask(cold, "Bless you. " * 3 + many.text))
    assert weights_of(calibrate(codes, rubric=toy, fit="weights").candidate)["unseen"] == 0.7


def test_general_wording_is_learned_but_no_party_or_name(phrases):
    assert "appreciate" in learned(phrases.rubric)
    assert "democrats" not in learned(phrases.rubric)
    assert "hope" not in learned(phrases.rubric)
    assert weights_of(phrases.rubric).get("misfire", 0) < weights_of(phrases.parent)["misfire"] / 2


def test_a_vocabulary_admits_more_words_and_the_count_is_capped(many, toy):
    result = calibrate(many, rubric=toy, fit="phrases", vocabulary=["Democrats"], most_phrases=2)
    assert "democrats" in learned(result.candidate)
    assert len(result.candidate.scorecards["warmth"].runs) == 2


def test_a_phrase_from_few_groups_is_never_learned(many, toy):
    telling = (many.groupby("unit_id").code.transform("mean") >= 3) & (many.group_id < "g04")
    result = calibrate(
        many.assign(text=many.text.mask(telling, "Wonderful. " + many.text)), rubric=toy, fit="phrases"
    )
    assert "wonderful" not in learned(result.candidate)


def test_the_written_rubric_scores_exactly_as_the_fit_did(phrases, many, scored, tmp_path):
    (tmp_path / "r.toml").write_text(rubric_text(phrases.rubric), encoding="utf-8")
    written = read_rubric(tmp_path / "r.toml")[0]
    fit = phrases.indicators["warmth"].fit
    assert scored(many, written).raw.tolist() == fit.candidate.raw.tolist()
    assert parent_of(written).signature == phrases.parent.signature
    again = repeated_fits(written, read_reference(many, rubric=written))["warmth"].held_out
    assert again.raw.tolist() == fit.held_out.raw.tolist()


def test_a_folds_own_codes_cannot_change_its_scores(phrases, many, toy):
    units = phrases.held_out_scores()
    own = units.fold == 1
    flipped = many.assign(code=many.code.mask(many.unit_id.isin(units.unit_id[own]), 4 - many.code))
    again = calibrate(flipped, rubric=toy, fit="phrases").held_out_scores()
    columns = ["raw_after", "level_after"]
    assert again[own][columns].equals(units[own][columns])
    assert not again[~own][columns].equals(units[~own][columns])


def test_marker_figures_equal_a_count_by_hand(phrases, many):
    units = many.groupby("unit_id").agg(text=("text", "first"), code=("code", "mean"))
    rows = {row.name: row for row in phrases.indicators["warmth"].markers}
    count = units.text.str.count("Good point")
    assert (rows["weak"].hits, rows["weak"].units) == (count.sum(), (count > 0).sum())
    assert rows["weak"].precision == pytest.approx((units.code[count > 0] > units.code.mean()).mean())
    assert sum(abs(row.earns) for row in rows.values() if row.change != "retired") == pytest.approx(1)


@pytest.mark.parametrize("fit", ["weights", "phrases"])
def test_minimal_pairs_hold_against_the_data(many, toy, fit, phrases):
    pairs = [
        {"higher": "Whatever.", "lower": "Good point."},
        {"higher": "Bless you.", "lower": "I appreciate. I appreciate."},
    ]
    guarded = toy.with_indicator("warmth", pairs=pairs)
    free = (phrases if fit == "phrases" else calibrate(many, rubric=toy, fit=fit)).candidate
    assert broken_pairs(free.with_indicator("warmth", pairs=pairs))
    result = calibrate(many, rubric=guarded, fit=fit)
    assert broken_pairs(result.candidate) == []
    assert weights_of(result.candidate) != weights_of(toy)
    for scorer in result.indicators["warmth"].fit.by_fold:
        assert broken_pairs(scorer.rubric) == []


def test_accepting_everything_changes_no_held_out_figure(phrases, many, toy):
    proposals = phrases.proposals()
    examples = proposals[proposals.phrase.str.contains("appreciate")].example_1.dropna()
    assert len(examples) and examples.str.contains("appreciate").all()
    again = calibrate(many, rubric=toy, fit="phrases", accept=proposals)
    assert to_json(again.indicators["warmth"].held_out) == to_json(phrases.indicators["warmth"].held_out)
    assert any("reviewed with all the data" in warning for warning in again.warnings)


def test_only_accepted_proposals_reach_the_rubric_or_any_fold(phrases, many, toy):
    by_hand = pd.DataFrame({"accept": ["Yes"], "indicator": ["warmth"], "phrase": ["Those Democrats"]})
    review = pd.concat([phrases.proposals().assign(accept="no"), by_hand])
    result = calibrate(many, rubric=toy, fit="phrases", accept=review)
    assert learned(result.candidate) == "those democrats"
    assert "misfire" in weights_of(result.candidate)
    in_folds = {
        run for s in result.indicators["warmth"].fit.by_fold for run in s.rubric.scorecards["warmth"].runs
    }
    assert not in_folds & set(learned(phrases.rubric).split(" | "))
    assert Settings.from_dict(result.candidate.provenance["settings"]).accepted == result.settings.accepted


def test_every_fault_in_a_review_is_named(many, toy):
    rows = [
        ("maybe", "warmth", "add", "x"),
        ("yes", "heat", "add", "x"),
        ("yes", "warmth", "retire", "gone"),
        ("yes", "warmth", "add", "(x"),
    ]
    with pytest.raises(InputError) as raised:
        calibrate(
            many,
            rubric=toy,
            fit="phrases",
            accept=pd.DataFrame(rows, columns=["accept", "indicator", "action", "phrase"]),
        )
    for problem, hint in zip(
        raised.value.problems, ["'maybe'", "'heat'", "'gone'", "never closed"], strict=True
    ):
        assert hint in problem


def test_a_second_fit_builds_on_the_first(phrases, study):
    result = calibrate(study(seed=4, groups=8), rubric=phrases.rubric, fit="phrases")
    assert result.candidate.version == "2.5.0"
    assert parent_of(result.candidate).signature == phrases.rubric.signature


def test_stress_learns_signals_and_leaves_frames_and_safety_alone(scored):
    rng, rows, stress = np.random.default_rng(0), [], load_rubric("stress@0.4.1")
    for number in range(150):
        said = rng.random(3) < 0.4
        cues = np.array(["The eviction came.", "We told Maria.", "So much pressure at work, a deadline."])[
            said
        ]
        rows.append(
            (f"u{number}", " ".join(["Today.", *cues]), "a", "stress", 2 * said[0] + said[1] + said[2])
        )
    codes = pd.DataFrame(rows, columns=["unit_id", "text", "coder", "indicator", "code"])
    result = calibrate(codes, rubric=stress, fit="phrases")
    markers = result.candidate.indicators["stress"].markers
    assert "eviction" in learned(result.candidate, "stress")
    assert "maria" not in learned(result.candidate, "stress")
    assert all(m in markers for m in stress.indicators["stress"].markers if not stress.stress.is_signal(m))
    fit = result.indicators["stress"].fit
    assert (
        scored(codes, result.candidate, "stress").raw[list(fit.coded.unit_ids)].tolist()
        == fit.candidate.raw.tolist()
    )
    assert result.indicators["stress"].held_out.after["spearman"].estimate > 0.75


@pytest.mark.parametrize(
    ("phrase", "allowed"),
    [
        ("you are right", True),
        ("worried", True),
        ("my wife", True),
        ("will you", True),
        ("i feel guilty", True),
        *((phrase, False) for phrase in ("guilty", "the accused", "believers")),
        *(
            (phrase, False)
            for phrase in ("the right", "wife", "police", "liberals", "women", "of the", "grant", "rights")
        ),
    ],
)
def test_the_screen(phrase, allowed):
    talk = Conversation("c", "c", ["Will", "Grant"], ["So will you, and will they?", "Ask him."])
    screen, words = Screen.of([talk], general_only=True, extra=()), phrase.split()
    assert (all(map(screen.allows_word, words)) and screen.allows_phrase(words)) == allowed


@pytest.mark.parametrize("engine", ["stress", "dialogue"])
def test_no_name_is_learned_however_it_is_written(engine):
    """Each name tells the code exactly. None has a capital in mid-sentence to give it away."""
    frames = [
        "Zebedee came round.",
        "A letter from McAllister.",
        "I saw okonkwo.",
        "I met harding.",
        "MBEKI rang.",
    ]
    indicator = "stress" if engine == "stress" else "personal_disclosure"
    rows = [
        (f"d{day}", f"{frames[day % 5] if day % 2 else 'Quiet.'} Day {day}.", "a", indicator, 3 * (day % 2))
        for day in range(100)
    ]
    codes = pd.DataFrame(rows, columns=["unit_id", "text", "coder", "indicator", "code"])
    found = learned(calibrate(codes, rubric=engine, fit="phrases").candidate, indicator)
    assert "quiet" in found or "i " in found
    assert not any(name in found for name in ("zebedee", "mcallister", "okonkwo", "harding", "mbeki"))
