import json
import math
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score

import calibrant
from calibration.retest.agreement import absolute_icc, agreement_of
from calibration.retest.markers import score_versions
from calibration.retest.script import Script
from instrument.conversation import Conversation

# One marker of weight 1 and a divisor of 100, so that `raw` is the number of hits.
RUBRIC = """
format = 1
name = "manners"
version = "1.0.0"
description = "Counts thanks."
engine = "dialogue"
engine_revision = 1
levels = ["None", "Some", "Much"]
[dialogue]
per_words = 100
least_words = 100
damping = 0.6
[dialogue.confidence]
base = 0.3
words_share = 0.45
full_words = 400
hits_share = 0.25
full_hits = 3
short_words = 60
short_cap = 0.35
low = 0.5
[indicators.thanks]
definition = "Thanking."
anchors = ["None.", "Some.", "Much."]
cuts = [0.5, 2.5]
[[indicators.thanks.markers]]
name = "thank_you"
weight = 1
note = "Says thank you."
phrases = ["thank you"]
"""
OPENING = "We met by the river on a cold morning in March and walked to the bridge."
REPLY = "That was the day when the market closed early because of the storm."
CLOSING = "Later the ferry took everyone home across the bay."
THANKS = ("Thank you for lunch.", "Thank you for waiting.", "Thank you for listening.")
COUNTS = (1, 2, 3, 1, 2, 3)


def lines(count):
    return [("Ana", " ".join([OPENING, *THANKS[:count]])), ("Ben", REPLY), ("Ana", CLOSING)]


def write(study, backend, change=lambda text: text, *, labelled=False):
    (study / backend).mkdir(parents=True)
    for number, count in enumerate(COUNTS):
        text = "\n".join(f"{speaker}: {said}" if labelled else said for speaker, said in lines(count))
        (study / backend / f"r{number}.txt").write_text(change(text), encoding="utf-8")


@pytest.fixture
def study(tmp_path):
    (tmp_path / "rubric.toml").write_text(RUBRIC, encoding="utf-8")
    write(tmp_path / "study", "human", labelled=True)
    return tmp_path / "study"


def retest(study, **options):
    return calibrant.retest(study, **{"baseline": "human", "rubric": study.parent / "rubric.toml"} | options)


def column(raw, level=0, hit=0.0, group_size=1):
    """Each unit that scores has a hit worth `hit`."""
    groups = np.arange(len(raw)) // group_size
    shows = raw != 0
    return pd.DataFrame(
        {"group": groups, "raw": raw, "level": level, "shows": shows, "at_stake": hit * shows}
    )


def test_statistics_against_a_worked_example():
    # Judges 1 and 4 of Shrout and Fleiss (1979).
    first, second = np.array([9.0, 6, 8, 7, 10, 6]), np.array([8.0, 2, 8, 6, 9, 7])
    levels = [np.digitize(raw, [6.5, 8.5]) for raw in (first, second)]
    found = agreement_of(column(first, levels[0]), column(second, levels[1]), baseline_is_true=True)
    # The differences are -1, -4, 0, -1, -1, 1: mean -1, variance 14/5. The row sums have variance 226/15.
    rows, error, columns = 226 / 30, 7 / 5, 3.0
    assert found.icc.estimate == pytest.approx((rows - error) / (rows + error + 2 * (columns - error) / 6))
    assert found.qwk.estimate == pytest.approx(cohen_kappa_score(*levels, weights="quadratic"))
    assert (found.bias.estimate, found.flip_rate.estimate) == pytest.approx((-1, 3 / 6))
    reach = 1.96 * math.sqrt(14 / 5)
    assert (found.lower_limit.estimate, found.upper_limit.estimate) == pytest.approx((-1 - reach, -1 + reach))
    assert found.smallest_change.estimate == pytest.approx(reach * math.sqrt(2))
    peers = agreement_of(column(first, levels[0]), column(second, levels[1]), baseline_is_true=False)
    assert peers.smallest_change.estimate == pytest.approx(reach)


@pytest.mark.parametrize(
    ("noise", "step", "verdict"),
    [
        (0.02, 2, "survives"),
        (0.15, 0.2, "raw only"),
        (0.52, 1, "groups only"),
        (0.82, 1, "uncertain"),
        (2, 1, "fails"),
    ],
)
def test_verdicts_follow_the_noise(noise, step, verdict):
    # The true ICC is 2 / (2 + noise²): about 1, 0.99, 0.88, 0.75 and 0.33.
    true, error = stats.zscore(np.random.default_rng(1).normal(size=(2, 400)), axis=1)
    columns = [column(raw, (raw // step).astype(int), group_size=2) for raw in (true, true + noise * error)]
    assert agreement_of(*columns, baseline_is_true=True).verdict == verdict


def test_a_behaviour_that_hardly_occurs_cannot_survive():
    rare = column(np.arange(50.0) * (np.arange(50) < 4))
    assert agreement_of(rare, rare, baseline_is_true=True).verdict == "uncertain"


def test_a_study_in_which_no_marker_happened_to_be_lost_is_not_certain():
    # Six of 15 speakers have one hit of 1, which a changed word count moves by a hair.
    true = (np.arange(15) < 6) * 1.0
    heard = true * (1 + 1e-6 * np.arange(15))
    found = agreement_of(column(true, hit=1), column(heard, hit=1), baseline_is_true=True)
    # One lost hit is 1 of a total sum of squares of 30 * 0.4 * 0.6, in the estimate and in its error.
    fall, t = 1 / 7.2, stats.t.ppf(0.975, 14)
    lowest = math.tanh(math.atanh(1 - fall) - t * fall / (1 - (1 - fall) ** 2))
    assert (found.icc.estimate, *found.icc.ci) == pytest.approx((1, lowest, 1), abs=1e-4)
    assert found.verdict == "uncertain"
    # It would raise the SD of the differences from nothing to the root of 1/14.
    reach = 1.96 * math.sqrt(1 / 14)
    assert (found.lower_limit.ci[0], found.upper_limit.ci[1]) == pytest.approx(
        (-reach * (1 + t), reach * (1 + t)), rel=1e-4
    )
    assert found.smallest_change.ci[1] == pytest.approx(reach * math.sqrt(2) * math.exp(t), rel=1e-4)


def test_the_lower_limit_seldom_exceeds_the_true_icc_when_losses_are_rare():
    # Hits come at a mean of 1 and 5% are lost: the covariance is 0.95, and the variances 1 and 0.95.
    true_icc = 2 * 0.95 / (1 + 0.95 + 0.05**2)
    rng = np.random.default_rng(0)
    flattered = 0
    for hits in rng.poisson(1, (200, 30)):
        sides = hits, rng.binomial(hits, 0.95) * rng.normal(1, 0.005, 30)
        flattered += absolute_icc(*(column(side, hit=1, group_size=2) for side in sides)).ci[0] > true_icc
    assert flattered <= 10


def test_what_is_at_stake_is_one_hit_and_not_the_whole_score(study):
    recording = Conversation("r", "r", *zip(*lines(3), strict=True))
    rubric = calibrant.load_rubric(study.parent / "rubric.toml")
    ((scores, _),) = score_versions([Script.of(recording)], recording, ["Ana", "Ben"], rubric)
    assert [(score.raw, score.at_stake) for score in scores] == [(3, 1), (0, 0)]


def test_a_scorecards_faint_points_neither_show_a_behaviour_nor_share_its_risk():
    ordinary = "You said that the bus is just late, and those on the route do not mind. " * 3
    turns = [("Ana", ordinary), ("Ben", ordinary), ("Ana", "Idiot."), ("Ben", "The bus is just late.")]
    recording = Conversation("r", "r", *zip(*turns, strict=True))
    rubric = calibrant.load_rubric("dialogue@2.0.0")
    ((scores, _),) = score_versions([Script.of(recording)], recording, ["Ana", "Ben"], rubric)
    ana, ben = (score for score in scores if score.indicator == "contempt")
    insult = next(m.weight for m in rubric.indicators["contempt"].markers if m.name == "name_calling")
    assert (ana.shows, ana.at_stake) == (True, pytest.approx(min(ana.raw, insult)))
    assert ben.raw > 0
    assert (ben.shows, ben.at_stake) == (False, 0)


def test_the_same_words_without_speakers_move_nothing(study):
    write(study, "perfect")
    backend = retest(study).backends["perfect"]
    found = backend.indicators["thanks"]
    assert (backend.wer, backend.flagged, backend.markers_lost, backend.misattributed) == (0, (), (), None)
    assert (found.units, found.groups, found.icc.estimate, found.flip_rate.estimate) == (12, 6, 1, 0)
    assert found.baseline_mean == sum(COUNTS) / 12


def test_movement_is_split_into_words_and_punctuation(study):
    write(
        study,
        "flawed",
        lambda t: t.replace("Thank you for lunch", "Tank you for lunch").replace(
            "you for wai", ". You for wai"
        ),
    )
    backend = retest(study).backends["flawed"]
    found = backend.indicators["thanks"]
    # Six speakers lose a hit to a misheard word, and the four who have a second lose it to a full stop.
    biases = {cause: moved.bias.estimate for cause, moved in found.movement.items()}
    assert biases == pytest.approx({"words": -6 / 12, "punctuation": -4 / 12})
    assert (found.bias.estimate, found.flip_rate.estimate) == pytest.approx((-10 / 12, 6 / 12))
    assert backend.wer == 6 / sum(len(said.split()) for count in COUNTS for _, said in lines(count))
    (lost,) = backend.markers_lost
    assert (lost.marker, lost.count, lost.by_punctuation, lost.in_baseline) == ("thank_you", 10, 4, 12)
    assert [(e.baseline.text, e.backend.text, e.cause) for e in lost.examples] == [
        ("Thank you", "Tank you", "words"),
        ("Thank you", "Thank . You", "punctuation"),
    ]


def test_a_gained_marker_shows_both_wordings(study):
    write(study, "polite", lambda text: text.replace("the storm", "thank you"))
    (gained,) = retest(study).backends["polite"].markers_gained
    assert (gained.count, gained.examples[0].baseline.text, gained.examples[0].backend.text) == (
        6,
        "the storm.",
        "thank you.",
    )


def test_attribution_errors_stand_apart(study):
    def muddle(text):
        text = text.replace("Ana:", "Speaker 2:").replace("Ben:", "Speaker 1:")
        return text.replace(" Thank you for listening.\nSpeaker 1:", "\nSpeaker 1: Thank you for listening.")

    write(study, "diarised", muddle, labelled=True)
    backend = retest(study).backends["diarised"]
    found = backend.indicators["thanks"]
    assert backend.misattributed.estimate == pytest.approx(8 / backend.word_errors["baseline_words"])
    sizes = {cause: moved.size.estimate for cause, moved in found.movement.items()}
    assert sizes == pytest.approx({"words": 0, "punctuation": 0, "attribution": 4 / 12})
    assert found.icc.estimate < found.with_baseline_speakers.icc.estimate == 1
    # With no baseline, neither is the one that is right.
    shares = [peer.misattributed.estimate for peer in retest(study, baseline=None).backends.values()]
    assert shares == [backend.misattributed.estimate] * 2


def test_failures_are_flagged_and_shown_both_ways(study):
    write(study, "shaky")
    (study / "shaky/r0.txt").unlink()
    (study / "shaky/r1.txt").write_bytes(b"")
    (study / "shaky/r2.txt").write_text(OPENING, encoding="utf-8")
    (study / "shaky/other.txt").write_text(OPENING, encoding="utf-8")
    result = retest(study)
    backend = result.backends["shaky"]
    assert [r.flag for r in backend.recordings] == ["missing", "empty", "truncated", None, None, None]
    found = backend.indicators["thanks"]
    assert (found.units, found.bias.estimate) == (10, pytest.approx(-5 / 10))
    assert (found.without_flagged.units, found.without_flagged.icc.estimate, backend.wer_without_flagged) == (
        6,
        1,
        0,
    )
    assert ['"other"' in result.warnings[0], '"r0"' in result.warnings[1]] == [True, True]


def test_without_a_baseline_backends_meet_each_other(study):
    write(study, "same")
    write(study, "deaf", lambda text: text.replace("Thank", "Tank"))
    (study / "same/r0.txt").write_text("Mae'r tywydd yn braf iawn heddiw. " * 6, encoding="utf-8")
    write(study, "twin")
    result = retest(study, baseline=None)
    assert {name: backend.flagged for name, backend in result.backends.items() if backend.flagged} == {
        "same": ("r0",)
    }
    assert all(
        r.compared_with != name for name, backend in result.backends.items() for r in backend.recordings
    )
    assert result.backends["human"].misattributed is None
    pairs = {(pair.first, pair.second): pair for pair in result.pairs}
    assert (len(pairs), pairs["human", "twin"].icc.estimate, pairs["human", "twin"].units) == (6, 1, 12)
    assert pairs["deaf", "twin"].flip_rate.estimate == 6 / 12


def test_with_no_speakers_anywhere_a_recording_is_one_unit(study):
    shutil.rmtree(study / "human")
    write(study, "a")
    write(study, "b")
    result = retest(study, baseline=None)
    assert (result.units, "one unit" in result.warnings[0]) == (6, True)


def test_groups_and_speakers_left_out(study):
    write(study, "perfect")
    result = retest(study, groups={f"r{n}": f"g{n // 2}" for n in range(6)}, leave_out=["ben"])
    found = result.backends["perfect"].indicators["thanks"]
    assert (found.units, found.groups) == (6, 3)


def test_an_alias_renames_a_speaker_in_every_folder(study):
    write(study, "perfect")
    result = retest(study, aliases={"ben": "Host"}, leave_out=["Host"])
    assert result.backends["perfect"].indicators["thanks"].units == 6


def test_tables_of_texts_with_the_stress_rubric(tmp_path):
    texts = [
        "I am overwhelmed and this is a DISASTER!!!",
        "A calm walk.",
        "!!!",
        "I can't sleep, I am terrified.",
    ]
    for backend in ("human", "copy"):
        (tmp_path / backend).mkdir()
        rows = "".join(f'd{number},"{text}"\n' for number, text in enumerate(texts))
        (tmp_path / backend / "diary.csv").write_text(f"unit_id,text\n{rows}", encoding="utf-8")
    found = (
        calibrant.retest(tmp_path, baseline="human", rubric="stress").backends["copy"].indicators["stress"]
    )
    scores = calibrant.score(tmp_path / "human", rubric="stress").raw
    assert (found.units, found.icc.estimate, found.baseline_mean) == (4, 1, pytest.approx(scores.mean()))


def test_the_baseline_scores_as_it_does_alone(example):
    result = calibrant.retest(example / "transcripts", simulate=True, error_rates=[0])
    means = [found.baseline_mean for found in result.backends["simulated-0%"].indicators.values()]
    assert means == pytest.approx(calibrant.score(example / "transcripts").raw.mean(axis=0))
    assert {found.bias.estimate for found in result.backends["simulated-0%"].indicators.values()} == {0}


def test_a_simulation_says_so_hits_its_rates_and_repeats(example, cli):
    command = ("retest", example / "transcripts", "--simulate", "--error-rate", "10%", "--error-rate", "0.3")
    first = cli(*command, "--json").json()
    assert "model-written" in first["warnings"][0]
    assert first["simulation"] == {"error_rates": [0.1, 0.3], "seed": 0}
    assert [backend["wer"] for backend in first["backends"].values()] == pytest.approx([0.1, 0.3], rel=0.15)
    assert first == cli(*command, "--json").json()
    assert first["backends"] != cli(*command, "--json", "--seed", 1).json()["backends"]
    assert "SIMULATION" in cli(*command).out
    assert not any(" use " in sentence for sentence in first["advice"] if sentence.startswith("With"))


def test_the_report_ends_with_advice_and_keeps_text_as_text(study, cli):
    write(study, "a&b", lambda text: text.replace("Thank you for lunch", "Tank <3 you for lunch"))
    command = (
        "retest",
        study,
        "--baseline",
        "human",
        "--rubric",
        study.parent / "rubric.toml",
        "--out",
        study / "out",
    )
    printed = cli(*command, "--json").json()
    page = (study / "out/report.html").read_text(encoding="utf-8")
    assert page.rpartition("<h2")[2].startswith(' id="advice"')
    assert ("a&amp;b" in page, "&lt;3" in page, "<3" in page) == (True, True, False)
    assert json.loads((study / "out/retest.json").read_bytes()) == printed
    assert cli(*command).status == 2
    assert cli(*command, "--force").status == 0
    assert (study / "out/report.html").read_text(encoding="utf-8") == page


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ([], "use --simulate"),
        (["--baseline", "humans"], "Choose the baseline from: human"),
        (["--error-rate", "0.1"], "Add --simulate"),
        (["--simulate", "--error-rate", "10"], "0.15 or 15%"),
    ],
)
def test_bad_options_name_the_remedy(options, remedy, study, cli):
    finished = cli("retest", study, *options)
    assert (finished.status, remedy in finished.err) == (2, True)


def test_bad_files_come_together(study, cli):
    write(study, "twice")
    shutil.copy(study / "twice/r0.txt", study / "twice/r0.md")
    (study / "human/r1.json").write_text('{"segments": [', encoding="utf-8")
    finished = cli("retest", study, "--baseline", "human", "--out", study.parent / "out")
    assert (finished.status, (study.parent / "out").exists()) == (2, False)
    assert all(part in finished.err for part in ("2 problems", "r1.json", "both hold"))


def test_folders_with_nothing_in_common_are_bad_input(study):
    (study / "other").mkdir()
    (study / "other/x.txt").write_text(OPENING, encoding="utf-8")
    with pytest.raises(calibrant.InputError, match="same file name"):
        retest(study)
