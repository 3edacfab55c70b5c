"""A study of single turns, coded yes or no and by category. A turn is warm if it begins with "Thanks"."""

import json
from collections import Counter

import numpy as np
import openpyxl
import pytest

import calibrant
from calibrant import InputError
from coders.study.probabilities import across_speakers, draw_sample
from instrument.units import Unit

MOVES = (
    "indicator,category,definition",
    "move,,What the turn does",
    "move,Report,Tells news",
    "move,Jibe,Mocks",
)
PHONE = {"viewport": {"width": 390, "height": 664}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def turns(world):
    world.start(
        20,
        unit="turn",
        turns=120,
        enrich="scorn",
        indicators=["warmth", "scorn"],
        codebook=world.write("moves.csv", *MOVES),
    )
    return world


def truth(world, unit_id, indicator):
    conversation, number = unit_id.split("#")
    scored = calibrant.parse_transcript(
        world.folder / conversation.rstrip("0123456789") / f"{conversation}.txt"
    )
    said = scored.conversation.texts[int(number)]
    return {
        "warmth": int("Thanks" in said),
        "scorn": int("nonsense" in said),
        "move": "Jibe" if "nonsense" in said else "Report",
    }[indicator]


def returned(world, coder, change=lambda item, name, code: code):
    rows = [
        {
            "unit_id": item.id,
            "coder": coder,
            "indicator": name,
            "code": change(item, name, truth(world, item.unit_id, name)),
        }
        for item in world.items(coder)
        for name in ("warmth", "scorn", "move")
    ]
    return world.write(f"{coder}.json", json.dumps(rows))


def test_every_turn_has_its_stated_chance_and_every_speaker_a_share():
    units = [Unit(f"c{n // 12}#{n}", f"c{n // 12}", f"c{n // 12}", "AB"[n % 2], None, n) for n in range(48)]
    groups, drawn, runs = {unit.unit_id: unit.group_id for unit in units}, Counter(), 600
    for seed in range(runs):
        sample, _ = draw_sample(groups, 16, seed=seed, pick=across_speakers(units, seed))
        drawn.update(one.id for one in sample)
        assert {one.probability for one in sample} == {1 / 3}
        assert set(Counter(one.group_id for one in sample).values()) == {4}
    assert all(abs(drawn[name] / runs - 1 / 3) < 4 * np.sqrt(2 / 9 / runs) for name in groups)


def test_from_the_draw_to_a_verdict_with_enrichment_weighted_back(turns):
    calibrant.assign_coders(turns.study, ["ana", "ben"], repeats=0.1, gold=0)
    slip = next(
        item
        for item in turns.items("ben")
        if item.role == "sample" and not truth(turns, item.unit_id, "scorn")
    )
    wrong = {"warmth": None, "scorn": 1, "move": "jibe"}
    files = [
        returned(turns, "ana"),
        returned(turns, "ben", lambda i, n, code: wrong[n] or code if i == slip else code),
    ]
    calibrant.import_codes(turns.study, files)
    queue = calibrant.queue_disagreements(turns.study)
    assert [(case.unit_id, case.codes) for case in queue.disagreements] == [
        (slip.unit_id, {"ana": 0, "ben": 1}),
        (slip.unit_id, {"ana": "Report", "ben": "Jibe"}),
    ]
    book = openpyxl.load_workbook(queue.file)
    for row, code in zip(book["Queue"].iter_rows(min_row=2), ("no", "report"), strict=True):
        row[4].value, row[5].value = code, "Read it again."
    book.save(filled := turns.folder / "filled.xlsx")
    assert {one.code for one in calibrant.resolve_disagreements(turns.study, filled, by="lee").recorded} == {
        0,
        "Report",
    }
    calibrant.freeze_study(turns.study, coded_by="people")
    reference = calibrant.read_reference(turns.study, rubric=turns.rubric)
    assert reference.scales["move"].labels == ("Jibe", "Report")
    ana = reference.of("scorn").query("coder == 'ana'")
    everywhere = sum(code for (_, name), code in turns.truth.items() if name == "scorn") / 240
    assert ana["code"].mean() > 1.5 * everywhere
    assert np.average(ana["code"], weights=reference.unit_weight[ana["unit"]]) == pytest.approx(everywhere)
    fitted = calibrant.calibrate(turns.study, rubric=turns.rubric, map={"warmth": "warmth"})
    assert fitted.to_dict()["indicators"]["warmth"]["held_out"]["after"]["kappa"]["estimate"] == 1
    assert not calibrant.coder_drift(turns.study, out=turns.folder / "drift.html").flags


def test_a_workbook_takes_yes_no_and_categories(turns):
    calibrant.assign_coders(turns.study, ["ana", "ben"], turns=5, repeats=0, gold=0)
    calibrant.write_packets(turns.study, form="xlsx")
    book = openpyxl.load_workbook(turns.packet("ana", "batch-1", "xlsx"))
    assert [rule.formula1 for rule in book["Codes"].data_validations.dataValidation][1:] == [
        '"0,1,cannot rate"',
        '"Report,Jibe,cannot rate"',
    ]
    for row in book["Codes"].iter_rows(min_row=2):
        assert "CODE THIS" in row[1].value
        row[2].value, row[3].value, row[4].value = "Yes", 0, "jibe "
    book.save(filled := turns.folder / "ana.xlsx")
    calibrant.import_codes(turns.study, filled)
    assert Counter(answer.code for answer in turns.open().history) == {1: 5, 0: 5, "Jibe": 5}
    book["Codes"]["E2"] = "Joke"
    book.save(filled)
    with pytest.raises(InputError, match=r'"Joke" is no code of move\. Give one of Report, Jibe'):
        calibrant.import_codes(turns.study, filled)


def test_codes_of_other_turns_than_the_studys_are_refused(turns):
    conversation, number = turns.open().sample[0].id.split("#")
    header = "conversation,turn,speaker,text,coder,warmth"
    with pytest.raises(
        InputError, match=f'turn {number} of {conversation} is "Other words", but the study has'
    ):
        calibrant.import_codes(
            turns.study, turns.write("a.csv", header, f"{conversation},{number},Ida,Other words,ana,1")
        )
    with pytest.raises(InputError, match=f"{conversation} has no turn 99"):
        calibrant.import_codes(
            turns.study, turns.write("b.csv", "conversation,turn,coder,warmth", f"{conversation},99,ana,1")
        )


def test_gold_is_turns_that_were_not_drawn_and_always_saying_no_does_not_qualify(turns):
    ids = [f"talk{c:02}#{t}" for c in range(20) for t in range(12)]
    rows = (f"{name.replace('#', ',')},expert,{truth(turns, name, 'warmth')}" for name in ids)
    gold = turns.write("gold.csv", "conversation,turn,coder,warmth", *rows)
    assert calibrant.add_gold(turns.study, gold, transcripts=turns.folder / "talk", training=1).units == 120
    calibrant.assign_coders(turns.study, ["ana", "ben"], training=True)
    calibrant.import_codes(
        turns.study,
        [returned(turns, "ana"), returned(turns, "ben", lambda i, n, code: 0 if n == "warmth" else code)],
    )
    ana, ben = (
        calibrant.qualify_coder(turns.study, who, exact=0.3, out=turns.folder / f"{who}.html")
        for who in ("ana", "ben")
    )
    assert (ana.passed, ben.passed, ben.indicators["warmth"].kappa.estimate) == (
        True,
        False,
        pytest.approx(0),
    )


def test_a_turn_takes_one_key_a_code_and_the_page_moves_on(turns, open_page):
    calibrant.assign_coders(turns.study, ["ana", "ben"], repeats=0, gold=0)
    calibrant.write_packets(turns.study, form="html", coders="ana")
    page, items = open_page(turns.packet("ana", "batch-1", "html")), turns.items("ana")
    shown = page.locator(".turn p").all_text_contents()
    assert page.locator(".turn.rated p").all_text_contents() == shown[-1:]
    assert len(shown) == min(int(items[0].unit_id.split("#")[1]), 3) + 1
    for key in ("1", "0", "1", "Backspace", "2", "r", "1"):
        page.keyboard.press(key)
    assert "unit 3 of 120" in page.text_content("#place")
    with page.expect_download() as caught:
        page.keyboard.press("d")
    caught.value.save_as(file := turns.folder / "ana.json")
    calibrant.import_codes(turns.study, file)
    standing = turns.open().standing
    given = [[standing[item.slot(name)].code for name in ("warmth", "scorn", "move")] for item in items[:2]]
    assert given == [[1, 0, "Jibe"], [0, 0, "Report"]]


def test_on_a_phone_the_turn_and_its_buttons_are_in_view(turns, open_page):
    calibrant.assign_coders(turns.study, ["ana", "ben"], repeats=0, gold=0)
    calibrant.write_packets(turns.study, form="html", coders="ana")
    page = open_page(turns.packet("ana", "batch-1", "html"), **PHONE)
    pane, turn, button = (page.locator(part).bounding_box() for part in ("#reading", ".rated", "#rest-no"))
    assert pane["y"] <= turn["y"] <= turn["y"] + turn["height"] <= pane["y"] + pane["height"] + 1
    assert button["y"] + button["height"] < 664


def test_a_study_is_topped_up_once_and_its_weights_still_add_up(world):
    world.start(30, conversations=10, enrich="scorn")
    first = {one.id for one in world.open().sample}
    with pytest.raises(InputError, match="The transcripts lack talk"):
        calibrant.top_up_study(world.study, world.transcripts("later", 10))
    both = [world.folder / "talk", world.folder / "later"]
    result = calibrant.top_up_study(world.study, both, conversations=12)
    assert len(result.conversations) == 22
    assert first < {one.id for one in result.conversations}
    assert sum(1 / one.probability for one in result.conversations) == pytest.approx(40)
    assert (
        calibrant.assign_coders(world.study, ["ana", "ben"], repeats=0, gold=0).pairs[0].conversations == 22
    )
    calibrant.import_codes(world.study, [world.returned("ana"), world.returned("ben")])
    calibrant.freeze_study(world.study, coded_by="people")
    assert calibrant.read_reference(world.study, rubric=world.rubric).unit_weight.sum() == pytest.approx(120)
    with pytest.raises(InputError, match="topped up already"):
        calibrant.top_up_study(world.study, both)


def test_a_study_of_turns_is_topped_up_with_turns(turns):
    result = calibrant.top_up_study(turns.study, turns.folder / "talk", turns=60)
    assert (result.units, sum(1 / one.probability for one in result.conversations)) == (
        180,
        pytest.approx(240),
    )


def test_a_share_too_small_to_say_anything_is_not_sealed(world):
    assert world.start(24).sealed_groups == 0
    assert calibrant.sample_study(world.folder / "large", world.transcripts("many", 50)).sealed_groups == 10


def test_a_budget_says_what_to_code(cli):
    budget = cli("study", "plan", "--conversations", 24, "--hours", 40, "--agreement", 0.75, "--json").json()
    # 40 hours, less a fifth, for two coders: 16 each. That is 21 conversations of 45 minutes, or 2,400 turns.
    assert [(one["unit"], one["conversations"], one["units"]) for one in budget["outlooks"]] == [
        ("speaker", 21, 84),
        ("turn", 24, 2400),
    ]
    assert budget["advised"] == "turn"
    assert "--turns 2400" in budget["command"]
