"""A unit for each turn, scored in its context."""

import pandas as pd
import pytest

import calibrant

RUBRIC = "dialogue@1.1.0"
ROWS = [
    (10, "Bo", "The night bus was cancelled again."),
    (11, "Bo", "It is a shame."),
    (12, "Ana", "Right."),
    (15, "Ana", "Why was the night bus cancelled?"),
]


def table(rows):
    return pd.DataFrame(rows, columns=["turn", "speaker", "text"]).assign(conversation="w1")


def turns(texts, **options):
    scores = calibrant.score(texts, rubric=RUBRIC, unit="turn", **options).to_frame()
    return scores[scores.indicator == "curiosity"]


def test_each_row_keeps_its_own_number():
    scores = turns(table([*ROWS, (16, "Bo", "")]))
    assert scores.turn.tolist() == [10, 11, 12, 15, 16]
    assert scores.unit_id.tolist() == ["w1#10", "w1#11", "w1#12", "w1#15", "w1#16"]
    assert scores.speaker.tolist() == ["Bo", "Bo", "Ana", "Ana", "Bo"]


def test_other_turns_are_numbered_as_parse_numbers_them(tmp_path):
    (tmp_path / "w1.txt").write_text("".join(f"{who}: {text}\n" for _, who, text in ROWS * 2))
    assert turns(tmp_path / "w1.txt").turn.tolist() == [0, 1, 2, 3]
    assert turns(tmp_path / "w1.txt", leave_out=["Bo"]).turn.tolist() == [1, 3]


def test_numbers_run_on_through_segments():
    rows = table(ROWS).drop(columns="turn").assign(segment=["opening", "closing", "closing", "closing"])
    assert turns(rows).turn.tolist() == [0, 1, 2]


def test_context_is_all_that_the_other_speaker_last_said():
    hits = calibrant.extract_evidence(table(ROWS), rubric=RUBRIC, unit="turn").hits
    assert [(hit.unit_id, hit.turn) for hit in hits if "follow" in hit.marker] == [("w1#15", 15)]


def test_a_turn_that_is_repeated_for_each_coder_is_read_once():
    twice = table([row for row in ROWS for _ in range(2)])
    assert turns(twice).equals(turns(table(ROWS)))
    assert calibrant.score(twice).words.tolist() == [10, 7]


def test_rows_of_one_speaker_may_share_a_number():
    assert turns(table([(1, "Bo", "Yes."), (1, "Bo", "Yes."), (1, "Bo", "No.")])).words.tolist() == [3]


@pytest.mark.parametrize("number, message", [(10, "row 1 is turn 10 too"), ("3a", "no whole number")])
def test_a_turn_needs_a_number_of_its_own(number, message):
    with pytest.raises(calibrant.InputError, match=message):
        turns(table([*ROWS, (number, "Cy", "Hello.")]))


def test_turn_cuts_never_label_speakers():
    parent = calibrant.load_rubric(RUBRIC)
    rubric = parent.revised(name="ours").with_indicator("curiosity", turn_cuts=(100, 200, 300, 400))
    assert calibrant.score(table(ROWS), rubric=parent, unit="turn").level.any()
    assert not calibrant.score(table(ROWS), rubric=rubric, unit="turn").level.any()
    speakers = (calibrant.score(table(ROWS), rubric=one).level.tolist() for one in (parent, rubric))
    assert next(speakers) == next(speakers)
