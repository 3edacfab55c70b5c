import shutil
import tomllib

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


def test_a_draft_is_short_and_its_guide_can_be_followed(cli, tmp_path):
    cli("rubric", "new", "mine")
    draft, base = tmp_path / "mine.toml", calibrant.load_rubric()
    text = draft.read_text("utf-8")
    assert text.count("\n") < 100
    assert all(f"{marker.name}=" in text for _, marker in base.markers)
    assert calibrant.load_rubric(draft).digest == base.digest
    example = [line.removeprefix("#   ") for line in text.splitlines()[6:10]]
    edit = "\n".join(example).replace("NAME", "concession").replace("MARKER", "grant")
    draft.write_text(f"{text}\n{edit}\n", "utf-8")
    bumped = calibrant.bump_rubric(draft)
    assert draft.read_text("utf-8").startswith("# This file states only")
    assert calibrant.load_rubric(draft).signature == bumped.signature
    assert [(c.place, c.new) for c in calibrant.diff_rubrics(base, draft).changes] == [
        ("indicators.concession.markers[grant].weight", 1.5),
        ("indicators.concession.markers[grant].phrases", "one more phrase"),
    ]


def test_a_derived_rubric_is_published_complete():
    calibrant.new_rubric("mine")
    path = calibrant.publish_rubric("mine.toml", authors=["A lab"]).folder / "rubric.toml"
    tables = tomllib.loads(path.read_text("utf-8"))
    del tables["signature"]
    assert calibrant.Rubric.model_validate(tables) == calibrant.load_rubric("mine.toml")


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


@pytest.fixture
def gratitude(fixtures, tmp_path):
    """Write the smallest rubric, which is a draft, with one slip."""

    def write(old="", new=""):
        text = (fixtures / "rubrics/gratitude.toml").read_text("utf-8")
        (tmp_path / "my rubric.toml").write_text(text.replace(old, new, 1), encoding="utf-8")
        return "my rubric.toml"

    return write


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"thank you"', '"thank*"', "there are no wildcards"),
        ('"thank you"', "“thank you”", 'The line is phrases = [“thank you”, "[many] thanks"]. Use straight'),
        ("weight = 1.0", "weight = 1,5", "The line is weight = 1,5. Write decimals with a point"),
        ("weight = 1.0", "weight =\xa01.0", "no-break space"),
        ("weight = 1.0", 'weight = "1.0"', "a number, with no quotation marks"),
        ("low = 0.5", "low = [", "never closed"),
        ('"Some"', '"absent"', "levels: 'Absent' and 'absent' cannot be told apart"),
        ("[0.5, 3.0]", "[0, 3.0]", "text with no hits is above level 0"),
    ],
)
def test_check_names_the_slips_of_hand_editing(cli, gratitude, old, new, message):
    assert message in cli("rubric", "check", gratitude(old, new)).err


def test_indicators_need_distinct_names(cli):
    refused = cli(
        "rubric", "new", "x", "--indicator", "Small talk", "--indicator", "small_talk", "--indicator", ""
    )
    assert ("cannot be told apart" in refused.err, "has no name" in refused.err) == (True, True)


def test_ancestry_survives_copying_and_bumping(cli, gratitude):
    first = calibrant.load_rubric(gratitude()).signature
    calibrant.new_rubric("warm", base=gratitude(), indicators=["warmth"])
    signed = [calibrant.bump_rubric("warm.toml").signature for _ in range(3)]
    assert calibrant.load_rubric("warm.toml").lineage == [first, *signed[:2]]


def test_a_draft_that_was_published_is_the_parent_of_its_edit(cli, gratitude):
    published = calibrant.publish_rubric(gratitude(), authors=["A lab"]).rubric
    edited = gratitude("weight = 1.0", "weight = 2.0")
    assert f"{published} is already published" in cli("rubric", "check", edited).err
    assert calibrant.bump_rubric(edited).parent == published
    assert "gratitude@1.0.0" in cli("rubric", "show", "gratitude").err


def test_an_edited_copy_of_a_built_in_rubric_names_its_parent_in_full(tmp_path):
    original = calibrant.load_rubric("dialogue@1.0.0")
    edited = original.with_indicator("contempt", cuts=(1.0, 2.0, 3.0, 4.0))
    (tmp_path / "copy.toml").write_text(rubric_text(edited, signed=False), encoding="utf-8")
    assert calibrant.bump_rubric("copy.toml", name="mine").parent == original.signature


def test_an_edited_release_does_not_score_even_without_its_signature(cli, gratitude):
    path = calibrant.publish_rubric(gratitude(), authors=["A lab"]).folder / "rubric.toml"
    shutil.copy(gratitude("weight = 1.0", "weight = 2.0"), path)
    refused = cli("score", "--text", "Thanks.", "--rubric", "gratitude@1.0.0")
    assert (refused.status, "A release never changes" in refused.err) == (2, True)


def test_mistaken_names_get_a_remedy(cli, gratitude):
    assert (
        'rubric check "my copy.toml"'
        in cli("rubric", "new", "x", "--from", gratitude(), "--out", "my copy.toml").out
    )
    assert "Choose from: receptiveness" in cli("rubric", "show", "contmpt").err
    assert "rubric new NAME --from stress" in cli("rubric", "bump", "stress").err
    assert "is built in" in cli("rubric", "verify", "dialogue@1.0.0").err
    assert "no such folder" in cli("rubric", "list", "--registry", "relaeses").err


def test_swapping_two_markers_names_changes_no_score(gratitude):
    def with_markers(*rows):
        markers = [{"name": name, "weight": weight, "phrases": [phrase]} for name, weight, phrase in rows]
        return calibrant.load_rubric(gratitude()).with_indicator("gratitude", markers=markers)

    old = with_markers(("a", 1.0, "thanks"), ("b", 2.0, "cheers"))
    new = with_markers(("a", 2.0, "cheers"), ("b", 1.0, "thanks"))
    # A weight of 1 in at least 50 words is 2 per 100.
    assert [calibrant.score_text("Thanks.", rubric=rubric).raw.item() for rubric in (old, new)] == [2, 2]
    assert {change.can_change_scores for change in calibrant.diff_rubrics(old, new).changes} == {False}
