"""The scorecard's learner, on talk in which the right answer was planted."""

from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from calibration.fit.candidates import Screen
from calibration.fit.scanned import ScannedUnits
from calibration.fit.scorecard import ScorecardLearner
from calibration.fit.turn_features import Candidates
from instrument.conversation import Conversation
from instrument.rubric import load_rubric
from instrument.scoring import broken_pairs, scan, score_conversations

FILLER = ["it was a long day", "we can talk later", "that is the plan", "they went back", "I need to go"]
TOPICS = ["harbour", "ferry", "quarry", "orchard", "bakery", "tunnel", "meadow", "chapel"]


class Learner:
    def __init__(self, conversations, rubric, indicator, most_runs=300):
        units = scan(conversations, rubric).layout.units
        group = np.unique([unit.group_id for unit in units], return_inverse=True)[1]
        ids, screen = [unit.unit_id for unit in units], Screen.of(conversations, general_only=True, extra=())
        self.scanned = ScannedUnits.of(conversations, ids, rubric, indicator, group=group)
        self.learner = ScorecardLearner(
            self.scanned, self.scanned.parent, candidates=Candidates(screen), most_runs=most_runs, seed=0
        )

    def fit(self, codes, weight, **review):
        rubric = self.learner.fit(codes, weight, **review)
        return SimpleNamespace(rubric=rubric, raw=self.scanned.raw(rubric)[: len(codes)])


def planted(phrase, count=240):
    rng = np.random.default_rng(0)
    yes = rng.random(count) < 0.3
    said = [[*rng.choice(FILLER, 2), phrase if y else rng.choice(FILLER)] for y in yes]
    texts = [". ".join(rng.permutation(parts)) + "." for parts in said]
    return [Conversation.of_text(f"t{n}", text, f"g{n % 12}") for n, text in enumerate(texts)], yes * 1.0


def raw_of(rubric, indicator, *texts):
    scores = score_conversations([Conversation.of_text(text, text) for text in texts], rubric)
    return scores.raw[:, scores.indicators.index(indicator)]


@pytest.mark.parametrize("parent", ["small", "dialogue", "stress@0.4.1"])
def test_it_learns_general_words_and_no_name(small_rubric, parent):
    rubric = small_rubric if parent == "small" else load_rubric(parent)
    name = "stress" if rubric.stress else "concession"
    texts, yes = planted("you should ask Harding")
    training = np.arange(len(yes)) % 12 < 8
    learned = Learner(texts, rubric, name).fit(yes, training * 1.0)
    assert roc_auc_score(yes[~training], learned.raw[~training]) > 0.99
    assert learned.raw.tolist() == raw_of(learned.rubric, name, *(t.texts[0] for t in texts)).tolist()
    assert not any("harding" in row for row in learned.rubric.scorecards[name].runs)
    advice, other = raw_of(
        learned.rubric, name, "You should see a doctor.", "I think I need to take the bus."
    )
    assert advice > other
    assert name not in dict(broken_pairs(learned.rubric))


def test_targets_of_weight_zero_change_nothing(small_rubric):
    texts, yes = planted("you should ask")
    training, fitter = np.arange(len(yes)) % 12 < 8, Learner(texts, small_rubric, "concession")
    other = np.where(training, yes, 7 - yes)
    assert fitter.fit(yes, training * 1.0).rubric == fitter.fit(other, training * 1.0).rubric


def test_codes_that_oppose_a_minimal_pair_leave_it_in_order(small_rubric):
    texts, yes = planted("you're right, but none of that matters")
    learned = Learner(texts, small_rubric, "concession").fit(yes, np.ones(len(yes)))
    assert learned.rubric.scorecards and "concession" not in dict(broken_pairs(learned.rubric))


def test_a_marker_that_the_codes_never_show_still_counts(small_rubric):
    texts, yes = planted("you should ask")
    learned = Learner(texts, small_rubric, "contempt").fit(yes, np.ones(len(yes)))
    assert learned.rubric.indicators["contempt"].markers[0].weight == pytest.approx(1.5, abs=0.05)


def test_a_second_fit_starts_from_the_first(small_rubric):
    texts, yes = planted("you should ask")
    first = Learner(texts, small_rubric, "concession").fit(yes, np.ones(len(yes))).rubric
    texts, yes = planted("perhaps so")
    second = Learner(texts, first, "concession").fit(yes, np.ones(len(yes))).rubric
    old, new, neither = raw_of(second, "concession", "You should ask.", "Perhaps so.", "They went back.")
    assert min(old, new) > neither


def test_codes_that_do_not_vary_leave_the_parent(small_rubric):
    texts, yes = planted("you should ask")
    fitter = Learner(texts, small_rubric, "concession")
    assert fitter.fit(yes * 0, np.ones(len(yes))).rubric == fitter.scanned.parent


def test_runs_that_are_turned_down_stay_out(small_rubric):
    texts, yes = planted("you should ask")
    fitter = Learner(texts, small_rubric, "concession", most_runs=5)
    learned = fitter.fit(yes, np.ones(len(yes)), allows=lambda run: "should" not in run)
    rows = learned.rubric.scorecards["concession"].runs
    assert 0 < len(rows) <= 5 and not any("should" in row for row in rows)


@pytest.mark.parametrize("clear", [None, 1.0])
def test_it_learns_taking_up_from_codes_of_speakers(small_rubric, clear):
    rng, talks, codes = np.random.default_rng(1), [], []
    for number in range(90):
        codes.append(rng.integers(5))
        pairs = [rng.choice(TOPICS, 2, replace=False) for _ in range(4)]
        texts = [f"It is the {t}." for n, (a, b) in enumerate(pairs) for t in (a, a if n < codes[-1] else b)]
        talks.append(
            Conversation(f"c{number}", f"c{number}", ["Bo", "Ana"] * 4, texts, left_out=frozenset(["Bo"]))
        )
    parent = small_rubric.with_indicator("perspective_taking", scorecard={"full_words": 12, "clear": clear})
    training = np.arange(90) < 60
    learned = Learner(talks, parent, "perspective_taking").fit(np.array(codes, dtype=float), training * 1.0)
    assert np.corrcoef(learned.raw[~training], np.array(codes)[~training])[0, 1] > 0.9
