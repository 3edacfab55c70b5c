import pandas as pd
import pytest

import calibrant

TEXTS = {f"t{number}": "I am worried. " * (number % 4) + "The bus came." for number in range(20)}


def validated(answers):
    return calibrant.validate(TEXTS, self_report=pd.DataFrame({"unit_id": list(TEXTS), "worry": answers}))


@pytest.mark.parametrize(("last", "is_queried"), [(55.5, True), (7, False)])
def test_an_answer_far_from_the_others_is_queried(last, is_queried):
    warnings = " ".join(validated([*([1, 2, 3, 4, 5] * 4)[:-1], last]).warnings)
    assert (f"the answer {last}, far from the others (1 to 5)" in warnings) == is_queried


@pytest.mark.parametrize("last", [-1, 8, 9, 55])
def test_an_answer_off_a_scale_that_the_others_fill_stops_the_run(last):
    with pytest.raises(calibrant.InputError, match=f"--missing={last}"):
        validated([*([1, 2, 3, 4, 5] * 4)[:-1], last])


@pytest.mark.parametrize("answers", [[*range(10)] * 2, [-2, -1, 0, 1, 2] * 4], ids=["count", "bipolar"])
def test_a_longer_scale_is_no_stray(answers):
    assert "far from" not in " ".join(validated(answers).warnings)


def test_answers_in_words_are_not_dropped_unseen():
    answers = pd.DataFrame({"unit_id": list(TEXTS), "worry": range(20), "calm": ["Agree", "Disagree"] * 10})
    warnings = " ".join(calibrant.validate(TEXTS, self_report=answers).warnings)
    assert '"calm" holds words (Agree, Disagree)' in warnings


def test_a_missing_code_is_noticed_on_a_wide_scale():
    with pytest.raises(calibrant.InputError, match="--missing=-99"):
        validated([*range(0, 95, 5), -99])


def test_the_public_copy_keeps_the_doubt_about_recurring_people():
    turns = pd.DataFrame(
        {"conversation": list("aabb"), "speaker": ["Ana", "Bo", "Ana", "Cy"], "text": "Hello."}
    )
    answers = turns.drop(columns="text").assign(worry=[1, 2, 3, 4])
    public = " ".join(calibrant.validate(turns, self_report=answers).without_names().warnings)
    assert "too narrow" in public
    assert "Ana" not in public
    assert "recur" not in " ".join(
        calibrant.validate(turns, self_report=answers.assign(group_id="g")).warnings
    )
