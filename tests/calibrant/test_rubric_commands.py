import shutil

import pytest

import calibrant
from instrument.rubric import rubric_text


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CALIBRANT_REGISTRY", raising=False)


@pytest.fixture
def edited(small_rubric, tmp_path):
    text = rubric_text(small_rubric).replace('"stupid"', '"silly"').replace("0.15,", "0.25,")
    (tmp_path / "edited.toml").write_text("# my note\n" + text, encoding="utf-8")
    return tmp_path / "edited.toml"


def test_show_explains_an_indicator(cli):
    shown = cli("rubric", "show", "contempt")
    contempt = calibrant.load_rubric().indicators["contempt"]
    for text in (
        contempt.definition,
        *contempt.anchors,
        *contempt.limits,
        contempt.markers[0].note,
        "lower is better",
    ):
        assert text in shown.out
    assert list(cli("rubric", "show", "--indicator", "curiosity", "--json").json()["indicators"]) == [
        "curiosity"
    ]
    assert "Choose from: receptiveness" in cli("rubric", "show", "--indicator", "nope").err


def test_a_new_rubric_with_its_own_indicator_scores_at_once(cli, tmp_path):
    assert cli("rubric", "new", "thanks", "--indicator", "gratitude").status == 0
    assert cli("rubric", "check", "thanks.toml", "--json").json()["pairs_in_order"] == 1
    draft = tmp_path / "thanks.toml"
    draft.write_text(draft.read_text("utf-8").replace("replace (this|these)", "thank you"), "utf-8")
    assert calibrant.score_text("Thank you.", rubric=draft).raw.tolist() == [[pytest.approx(100 / 75)]]
    refused = cli("rubric", "check", "thanks.toml")
    assert (refused.status, "must score above" in refused.err) == (2, True)
    assert cli("rubric", "new", "thanks").status == 2
    assert "reserved" in cli("rubric", "new", "dialogue").err


def test_bump_mends_an_edited_file_and_keeps_its_comments(cli, edited, small_rubric):
    assert "calibrant rubric bump" in cli("score", "--text", "x", "--rubric", edited).err
    assert cli("rubric", "bump", edited).status == 0
    rubric = calibrant.load_rubric(edited)
    assert (rubric.version, rubric.parent) == ("1.1.0", small_rubric.signature)
    assert edited.read_text("utf-8").startswith("# my note\n")
    assert (
        cli("rubric", "bump", edited, "--part", "major", "--name", "mine", "--json").json()["signature"]
        == f"mine@2.0.0+{rubric.digest}"
    )


def test_diff_names_each_change_and_who_moves(cli, edited, fixtures, tmp_path):
    (tmp_path / "t.csv").write_text(
        "unit_id,text\na,That is stupid.\nb,That is silly.\nc,Fine.\n", encoding="utf-8"
    )
    arguments = "rubric", "diff", fixtures / "rubrics/small.toml", edited, "t.csv"
    diff = cli(*arguments, "--json").json()
    assert [(c["place"], c["old"], c["new"]) for c in diff["changes"]] == [
        ("indicators.contempt.cuts[1]", 0.15, 0.25),
        ("indicators.contempt.markers[insult].phrases", "stupid", None),
        ("indicators.contempt.markers[insult].phrases", None, "silly"),
    ]
    # One insult of 1.5 in 75 words is a rate of 2.0, which is level 4.
    contempt = diff["crosswalk"]["contempt"]
    assert [(m["unit_id"], m["old_level"], m["new_level"]) for m in contempt["moved"]] == [
        ("a", 4, 0),
        ("b", 0, 4),
    ]
    assert (contempt["counts"][0], contempt["counts"][4]) == ([1, 0, 0, 0, 1], [1, 0, 0, 0, 0])
    assert "contempt: 2 of 3 units change level" in cli(*arguments).out


def test_diff_tells_prose_from_scoring(small_rubric):
    reworded = small_rubric.with_indicator("contempt", definition="New.")
    diff = calibrant.diff_rubrics(small_rubric, reworded)
    assert diff.same_scores
    assert [(change.new, change.can_change_scores) for change in diff.changes] == [("New.", False)]


def test_list_shows_built_in_and_published_rubrics(cli, fixtures, small_rubric, tmp_path):
    (tmp_path / "releases/small/1.0.0").mkdir(parents=True)
    shutil.copy(fixtures / "rubrics/small.toml", tmp_path / "releases/small/1.0.0/rubric.toml")
    listed = {r["signature"]: r["location"] for r in cli("rubric", "list", "--json").json()["rubrics"]}
    assert listed[small_rubric.signature] == "releases/small/1.0.0"
    assert listed[calibrant.load_rubric("dialogue@1.0.0").signature] is None
