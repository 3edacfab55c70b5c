import re

import pandas as pd
import pytest

import calibrant

VTT = """WEBVTT

1
00:01:05.000 --> 00:01:09.000
Bo: Good morning. He said you're right. It is stupid & I think so.

2
00:01:10.000 --> 00:01:12.000
Ana: Lunch is at noon.
"""


@pytest.fixture
def session(tmp_path):
    (tmp_path / "s.vtt").write_text(VTT, encoding="utf-8")
    return tmp_path / "s.vtt"


def test_each_hit_has_its_rule_sentence_turn_and_time(session, small_rubric):
    insult = small_rubric.indicators["contempt"].markers[0].model_copy(update={"note": "Name-calling."})
    found = calibrant.extract_evidence(
        session, rubric=small_rubric.with_indicator("contempt", markers=[insult])
    )
    hit = found.hits[0]
    assert (hit.text, hit.rule, hit.sentence, hit.turn, hit.time) == (
        "stupid",
        "Name-calling.",
        "It is stupid & I think so.",
        0,
        65.0,
    )
    assert {(skipped.text, skipped.skipped) for skipped in found.skipped} == {("you're right", "reported")}
    assert [(turn.speaker, turn.turn, turn.text) for turn in found.silent_turns] == [
        ("Ana", 1, "Lunch is at noon.")
    ]


def test_the_command_renders_one_result_in_each_format(cli, session, fixtures):
    arguments = "evidence", session, "--rubric", fixtures / "rubrics/small.toml", "--indicator", "concession"
    assert [hit["skipped"] for hit in cli(*arguments, "--json").json()["skipped"]] == ["reported"]
    assert "s/Bo, turn 0 at 1:05" in cli(*arguments, "--all").out
    assert "Concession: 0 clear turns" in cli(*arguments).out
    assert [line.split(",")[5] for line in cli(*arguments, "--format", "csv").out.splitlines()] == [
        "status",
        "reported",
        "no match",
    ]
    assert (
        '<mark class="skipped" title="concession, grant: reported">you&#39;re right</mark>'
        in cli(*arguments, "--format", "html").out
    )


def test_a_hit_in_unpunctuated_speech_is_shown_with_bounded_context(small_rubric):
    text = " ".join(f"w{n}" for n in range(5000))
    (hit,) = calibrant.extract_evidence({"a": f"{text} stupid {text}"}, rubric=small_rubric).hits
    assert hit.sentence.startswith("… w4") and hit.sentence.endswith(" …") and len(hit.sentence) < 420


def test_faint_hits_are_folded_away_but_still_listed(small_rubric):
    (insult,) = small_rubric.indicators["contempt"].markers
    rubric = small_rubric.with_indicator("contempt", markers=[insult.model_copy(update={"weight": 0.05})])
    page = calibrant.report(calibrant.extract_evidence({"a": "Stupid."}, rubric=rubric)).html
    assert '<mark class="faint" title="contempt, insult: +0.05">Stupid</mark>' in page
    assert "<summary>1 faint match</summary>" in page


def test_participants_text_stays_text_in_the_page(browser, small_rubric):
    text = 'Stupid <script>document.title="x"</script><img src=x> & "more"'
    page = browser.new_page()
    page.set_content(
        calibrant.report(calibrant.extract_evidence({"<b>a</b>": text}, rubric=small_rubric)).html
    )
    assert page.locator(".speech").first.inner_text() == text
    assert page.locator(".clear mark").all_text_contents() == ["Stupid"]
    assert page.locator(".transcript .speech").all_text_contents() == [text]
    assert page.locator("script, img, b").count() == 0


TALK = [
    ("Ana", "The bus lane has cost my shop a third of its trade."),
    ("Ben", "The meeting is at six, I think."),
    ("Ana", "What made you support it in the first place? Could you tell me more about that?"),
    ("Ben", "You're right, I was wrong about the shops."),
    ("Ana", 'He said "you are right" and left.'),
]


@pytest.fixture
def talk():
    return pd.DataFrame(TALK, columns=["speaker", "text"]).assign(conversation="c")


def test_clear_turns_are_those_that_show_it_and_their_points_add_up(talk):
    evidence = calibrant.extract_evidence(talk, indicators=["curiosity", "concession", "personal_disclosure"])
    found = {(turn.indicator, turn.turn): turn for turn in evidence.clear_turns}
    assert {key for key in found if key[0] != "personal_disclosure"} == {("curiosity", 2), ("concession", 3)}
    assert ("personal_disclosure", 1) not in found
    assert found["concession", 3].after == TALK[2][1]
    by_turn = calibrant.score(talk, unit="turn").to_frame().set_index(["indicator", "turn"]).raw
    assert [turn.points for turn in found.values()] == pytest.approx(list(by_turn[list(found)]), abs=1e-3)


def test_the_page_links_a_level_to_its_turns_and_filters_by_speaker(browser, talk):
    page = browser.new_page()
    page.set_content(calibrant.report(calibrant.extract_evidence(talk, indicators="concession")).html)
    heading = page.locator(page.locator("td a").get_attribute("href"))
    assert re.match(r"Concession: Ben, level \d .* The score, [\d.]+, reaches", heading.inner_text())
    page.get_by_label("Ana").check()
    assert not heading.is_visible()


def test_a_speaker_with_one_clear_instance_is_never_absent(talk):
    filler = pd.DataFrame([("Ben", "The next item is the budget for the hall. " * 20), ("Ana", "Yes.")] * 200)
    long = pd.concat([talk, filler.set_axis(["speaker", "text"], axis=1).assign(conversation="c")])
    levels = calibrant.score(long).to_frame().set_index(["speaker", "indicator"]).level
    assert levels["Ben", "concession"] >= 1
