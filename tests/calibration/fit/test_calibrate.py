import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score

from calibrant import InputError, calibrate, fit_cuts, load_rubric, read_reference
from calibration.fit.evaluation import decide
from calibration.fit.folds import grouped_folds
from calibration.fit.overlap import overlap
from calibration.fit.provenance import parent_of, repeated_fits
from instrument.results import to_json
from instrument.rubric import rubric_text
from reliability.estimate import Estimate


def kappa(levels, codes, weights=None):
    return cohen_kappa_score(levels, codes, weights="quadratic", labels=range(5), sample_weight=weights)


@pytest.fixture(scope="module")
def fitted(codes, toy):
    return calibrate(codes, rubric=toy)


def test_held_out_figures_equal_a_cross_validation_done_by_hand(fitted, codes, toy, scored):
    units, scores = fitted.held_out_scores().set_index("unit_id"), scored(codes, toy)
    table = codes.assign(raw=codes.unit_id.map(scores.raw), fold=codes.unit_id.map(units.fold), level=0)
    for fold in table.fold.unique():
        training, left_out = table[table.fold != fold], table.fold == fold
        cuts = fit_cuts(training.raw, training.code).cuts
        table.loc[left_out, "level"] = np.searchsorted(cuts, table.raw[left_out], side="right")
    held_out = fitted.indicators["warmth"].held_out
    assert (table.groupby("group_id").fold.nunique() == 1).all()
    assert held_out.after["qwk"].estimate == pytest.approx(kappa(table.level, table.code))
    assert held_out.before["qwk"].estimate == pytest.approx(
        kappa(codes.unit_id.map(scores.level), codes.code)
    )
    assert held_out.after["sd_ratio"].estimate == pytest.approx(table.level.std() / table.code.std())
    assert held_out.after["mae"].estimate == pytest.approx((table.level - table.code).abs().mean())
    means = table.groupby("unit_id")[["raw", "code"]].mean()
    assert held_out.after["spearman"].estimate == pytest.approx(spearmanr(means.raw, means.code)[0])


def test_an_adopted_fit_is_the_next_version_and_changes_only_what_was_coded(fitted, toy):
    found, rubric = fitted.indicators["warmth"], fitted.rubric
    assert (found.decision, rubric.name, rubric.version, rubric.parent) == (
        "refit",
        "toy",
        "2.4.0",
        toy.signature,
    )
    assert rubric.indicators["warmth"].cuts == found.cuts.after != toy.indicators["warmth"].cuts
    assert rubric.indicators["warmth"].markers == toy.indicators["warmth"].markers
    assert rubric.indicators["other"] == toy.indicators["other"]
    assert rubric.provenance["reference"] == fitted.reference.digest
    assert found.adopted.statistics["qwk"] == found.held_out.after["qwk"]
    assert all(s.low <= cut <= s.high for cut, s in zip(found.cuts.after, found.cuts.stability, strict=True))


def test_noise_leaves_the_parent_unchanged_and_the_verdict_describes_it(study, toy):
    result = calibrate(study(signal=0), rubric=toy)
    found = result.indicators["warmth"]
    assert (found.decision, found.verdict) == ("kept", "not met")
    assert result.rubric is toy
    assert result.candidate.name == "toy-candidate"
    assert found.adopted.statistics["qwk"] == found.held_out.before["qwk"]


@pytest.mark.parametrize(
    ("gain", "own", "groups", "decision"),
    [
        (Estimate(0.1, (-0.1, 0.3)), (0.01, 0.6), 5, "refit"),
        (Estimate(0.0, (-0.1, 0.1)), (0.4, 0.6), 50, "kept"),
        (Estimate(0.1, (0.05, 0.2)), (0.0, 0.6), 50, "kept"),
        (Estimate(0.1, (0.05, 0.2)), (0.4, 0.6), 4, "kept"),
        (Estimate(0.1, None), (0.4, 0.6), 9, "kept"),
    ],
)
def test_cuts_are_adopted_if_they_gain_and_beat_chance(gain, own, groups, decision):
    assert decide(gain, Estimate(0.5, own), groups=groups)[0] == decision


def test_only_phrases_need_a_gain_beyond_doubt():
    gain, own = Estimate(0.05, (-0.02, 0.12)), Estimate(0.5, (0.3, 0.7))
    assert [decide(gain, own, groups=20, fit=fit)[0] for fit in ("weights", "phrases")] == ["refit", "kept"]


def test_a_constant_does_not_replace_a_rubric_whose_few_hits_all_miss():
    unit = np.arange(60)
    texts = [f"The bus came at {n}." + " You idiot." * (n % 10 == 1) for n in range(60)]
    codes = pd.DataFrame(
        {"unit_id": unit, "text": texts, "coder": "a", "indicator": "contempt", "code": 3 * (unit % 5 == 0)}
    )
    found = calibrate(codes, objective="qwk").indicators["contempt"]
    assert found.held_out.before["qwk"].estimate < found.held_out.after["qwk"].estimate == 0
    assert (found.decision, "not shown to beat chance" in found.reason) == ("kept", True)


def test_row_order_changes_no_byte(fitted, codes, toy):
    again = calibrate(codes.sample(frac=1, random_state=1), rubric=toy)
    assert to_json(again) == to_json(fitted)
    assert rubric_text(again.rubric) == rubric_text(fitted.rubric)


def test_folds_follow_the_seed_and_not_the_order():
    groups = np.repeat(np.arange(23), 3)
    folds, order = grouped_folds(groups, folds=5, seed=1), np.random.default_rng(0).permutation(69)
    assert sorted(np.bincount(folds) // 3) == [4, 4, 5, 5, 5]
    assert (grouped_folds(groups[order], folds=5, seed=1) == folds[order]).all()
    assert (grouped_folds(groups, folds=5, seed=2) != folds).any()


def test_copies_of_a_text_share_a_fold(codes, toy):
    once = codes.drop(columns="group_id")
    units = calibrate(
        pd.concat([once, once.assign(unit_id=once.unit_id + "b")]), rubric=toy
    ).held_out_scores()
    assert (units.groupby(units.unit_id.str[:7]).fold.nunique() == 1).all()


def test_inclusion_probabilities_weight_the_fit_and_its_figures(codes, toy, scored):
    high = codes.groupby("unit_id").code.transform("mean") > 2
    result = calibrate(codes.assign(inclusion_probability=np.where(high, 1, 0.2)), rubric=toy)
    found, weights = result.indicators["warmth"], np.where(high, 1, 5)
    raw = codes.unit_id.map(scored(codes, toy).raw)
    assert found.cuts.after == fit_cuts(raw.repeat(weights), codes.code.repeat(weights)).cuts
    assert found.cuts.after != fit_cuts(raw, codes.code).cuts
    levels = codes.unit_id.map(result.held_out_scores().set_index("unit_id").level_after)
    assert found.held_out.after["qwk"].estimate == pytest.approx(kappa(levels, codes.code, weights))


def test_one_coder_goes_on_with_a_warning(study, toy):
    result = calibrate(study(coders=1), rubric=toy)
    assert result.indicators["warmth"].decision == "refit"
    assert result.indicators["warmth"].verdict != "met"
    assert any("two coders" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("groups", "size", "fit"), [(1, 1, "cuts"), (1, 20, "phrases"), (2, 1, "phrases"), (4, 20, "cuts")]
)
def test_few_groups_keep_the_old_rubric(study, toy, fit, groups, size):
    result = calibrate(study(groups=groups, size=size), rubric=toy, fit=fit)
    found = result.indicators["warmth"]
    assert (found.decision, result.rubric) == ("kept", toy)
    assert "at least 5 groups" in found.reason
    assert groups > 1 or "one group" in found.held_out.after["qwk"].reason


@pytest.mark.parametrize("fit", ["cuts", "phrases"])
@pytest.mark.parametrize("change", [{"code": 0}, {"text": "Nothing here."}])
def test_codes_or_scores_that_never_vary_adopt_nothing(codes, toy, fit, change):
    assert calibrate(codes.assign(**change), rubric=toy, fit=fit).rubric is toy


def test_levels_lost_to_tied_zeros_are_named(codes, toy, scored):
    quiet = codes.groupby("unit_id").code.transform("mean") < 2.5
    codes = codes.assign(text=codes.text.mask(quiet, "Nothing."))
    found = calibrate(codes, rubric=toy).indicators["warmth"]
    assert found.cuts.unreachable_levels
    assert f"{(scored(codes, toy).raw == 0).mean():.0%} of units score exactly 0" in found.notes[0]


def test_overlap_survives_renaming_and_finds_single_texts(fitted, codes, study):
    fresh = study(seed=9)
    assert overlap(fitted.rubric, read_reference(fresh, rubric=fitted.rubric)) == {}
    fresh.loc[fresh.unit_id == "unit077", "text"] = codes.text[0].upper().replace(".", " ;")
    again = calibrate(
        fresh.assign(unit_id="x" + fresh.unit_id, group_id="y" + fresh.group_id), rubric=fitted.rubric
    )
    assert again.overlap == {"warmth": (1, 12)}
    assert "1 of 12 groups" in again.warnings[0]
    assert len(again.candidate.provenance["fitted_on"]) == 2
    assert overlap(fitted.rubric, read_reference(codes.assign(indicator="other"), rubric=fitted.rubric)) == {}


def test_the_fit_can_be_repeated_from_the_rubric_alone(fitted, codes, toy):
    reference = read_reference(codes, rubric=toy)
    assert parent_of(fitted.rubric).signature == toy.signature
    levels = repeated_fits(fitted.rubric, reference)["warmth"].held_out.level
    assert levels.tolist() == fitted.held_out_scores().level_after.tolist()
    assert repeated_fits(toy, reference) == {}
    with pytest.raises(InputError, match="edited since"):
        parent_of(fitted.rubric.with_indicator("other", cuts=(1.0, 2.0, 3.0, 5.0)))


def test_sealed_groups_reach_no_fit_and_each_look_is_logged(codes, toy, scored, tmp_path):
    sealed, path = codes.group_id >= "g09", tmp_path / "coded.csv"
    codes.assign(sealed=np.where(sealed, "yes", "no")).to_csv(path, index=False)
    untouched, without = calibrate(path, rubric=toy), calibrate(codes[~sealed], rubric=toy)
    assert to_json(untouched.indicators) == to_json(without.indicators)
    assert untouched.rubric.provenance["fitted_on"] == without.rubric.provenance["fitted_on"]
    assert (untouched.sealed.units, untouched.sealed.test, untouched.sealed.uses) == (30, {}, ())

    first = calibrate(path, rubric=toy, use_sealed=True)
    levels = codes.unit_id[sealed].map(scored(codes, first.rubric).level)
    assert first.sealed.test["warmth"].statistics["qwk"].estimate == pytest.approx(
        kappa(levels, codes.code[sealed])
    )
    calibrate(path, rubric=toy, use_sealed=True, objective="qwk")
    later = calibrate(path, rubric=toy, out=tmp_path / "run")
    assert [use.number for use in later.sealed.uses] == [1, 2]
    page = (tmp_path / "run/report.html").read_text(encoding="utf-8")
    assert "evaluated 2 times" in page
    assert "180 ratings of 90 units in 9 groups" in page
    assert "120 units" not in page
    assert all(use.rubric in page for use in later.sealed.uses)


def test_a_sealed_share_must_exist_and_leave_something(codes, toy):
    with pytest.raises(InputError, match="no sealed units"):
        calibrate(codes, rubric=toy, use_sealed=True)
    with pytest.raises(InputError, match="nothing to fit on"):
        calibrate(codes.assign(sealed="yes"), rubric=toy)


@pytest.mark.parametrize("objective", ["match", "qwk", "mae"])
def test_stress_bounds_are_whole_and_keep_the_floor(objective):
    """Coders call even the gravest news mild, which by itself would put the second cut above the floor."""
    stress = load_rubric("stress@0.4.1")
    texts = {"A quiet day.": 0, "I am afraid.": 0, "Twelve people were killed in the attack.": 1}
    rows = [
        (f"u{n}-{k}", text, "a", "stress", code)
        for n in range(8)
        for k, (text, code) in enumerate(texts.items())
    ]
    codes = pd.DataFrame(rows, columns=["unit_id", "text", "coder", "indicator", "code"])
    result = calibrate(codes, rubric=stress, objective=objective)
    cuts = result.candidate.indicators["stress"].cuts
    assert result.indicators["stress"].fit.parent.raw.max() >= 41
    assert cuts[1] <= 41
    assert all(cut == int(cut) for cut in cuts)
    assert result.candidate.stress == stress.stress
    assert result.candidate.name.startswith("stress-local")


def test_scanning_in_batches_changes_nothing(fitted, codes, toy, monkeypatch):
    monkeypatch.setattr("instrument.scoring.BATCH_CONVERSATIONS", 7)
    assert to_json(calibrate(codes, rubric=toy)) == to_json(fitted)
