"""A conversation's page."""

import pytest
from scipy.stats import entropy

import calibrant

TALK = """Ana: The bus lane hurts my <b>shop</b> badly.
Ben: What made you think that?
Ana: Trade fell.
Cy: It did.
Ana: Yes.
Ben: You're right, I was wrong about that.
"""


@pytest.fixture
def talk(tmp_path):
    (tmp_path / "talk.txt").write_text(TALK, encoding="utf-8")
    return tmp_path / "talk.txt"


def test_the_structure_equals_a_count_by_hand(cli, talk):
    [found] = cli("session", talk, "--json").json()["conversations"]
    people = {one["name"]: one for one in found["participants"]}
    assert {name: (one["words"], one["turns"]) for name, one in people.items()} == {
        "Ben": (12, 2),
        "Ana": (10, 3),
        "Cy": (2, 1),
    }
    assert found["evenness"] == pytest.approx(entropy([12, 10, 2], base=3))
    assert (people["Ana"]["followed"], people["Ben"]["followed"]) == ({"Ben": 1, "Cy": 1}, {"Ana": 2})
    assert (found["opening"]["words"], found["opening"]["clear_turns"]["concession"]) == (7, 0)
    assert found["closing"]["clear_turns"]["concession"] == 1
    assert [moment["turn"] for moment in people["Ben"]["moments"]] == [1, 5]


def test_two_side_by_side_on_a_phone(cli, browser, talk, example, tmp_path):
    other = next((example / "transcripts").glob("w01*"))
    assert cli("session", talk, other, "--out", tmp_path / "page.html").status == 0
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto((tmp_path / "page.html").as_uri())
    text = page.inner_text("body")
    assert "<b>shop</b>" in text
    assert "has not been validated" in text
    assert page.locator("figure").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_monologue_has_no_evenness(tmp_path):
    (tmp_path / "one.txt").write_text("Just me talking here.\n", encoding="utf-8")
    session = calibrant.describe_conversation(tmp_path / "one.txt")
    assert session.conversations[0].evenness is None
    assert "1 person spoke 4 words" in calibrant.report(session).html


def test_many_conversations_are_sent_to_cohort(example):
    with pytest.raises(calibrant.InputError, match="calibrant cohort"):
        calibrant.describe_conversation(example / "transcripts")
