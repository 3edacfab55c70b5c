"""The built-in stress rubrics: what was published, what was promised, and their pinned scores."""

import csv
import json
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from instrument.rubric import built_in_versions, load_rubric, read_rubric, rubric_text
from instrument.scoring import broken_pairs

VERSIONS = built_in_versions("stress")
WITH_FLOOR = ["stress@0.4.1", "stress@0.5.0", "stress@0.6.0"]
GRAVE_NEWS = [
    "The ministry confirmed civilian deaths.",
    "According to officials, 43 people died when the ferry sank.",
    "Police said a gunman entered the building shortly after nine.",
    "Residents were ordered to evacuate as the river rose.",
    "Her father is in intensive care.",
    "To be fair, the report found that people stayed calm and grounded after two were killed.",
    "NATO said three civilian crew members were killed when missiles struck a tanker. The minister offered "
    "condolences, called the loss of innocent lives deeply shocking and unacceptable, and saw a threat.",
]
NEUTRAL = [
    "The meeting is on Tuesday.",
    "I paid the rent, picked up my daughter and went to work.",
    "Thanks so much, I really enjoyed the walk with my family.",
    "No one was killed in the flood.",
    "We killed 20 minutes at the station.",
    "I feel calm and grounded.",
]
RAGE_BAIT = (
    "WAKE UP people!! These traitors lied to you and they are destroying our country. "
    "It's disgusting and unacceptable. We are doomed. Share this before they delete this!"
)


@pytest.fixture(scope="module")
def golden(fixtures):
    return json.loads((fixtures / "stress/golden.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("version", VERSIONS)
def test_a_released_version_keeps_its_signature_and_scores(golden, result, version):
    assert load_rubric(f"stress@{version}").signature == golden["signatures"][version]
    for pinned in golden["texts"]:
        found = result(pinned["text"], f"stress@{version}")
        assert [found["raw"], *found["components"].values()] == pinned[version], pinned["text"]


@pytest.mark.parametrize("version", VERSIONS)
def test_the_published_signals_are_kept_exactly_and_marked(fixtures, version):
    with (fixtures / "stress/signals.csv").open(encoding="utf-8", newline="") as stream:
        table = [(row["category"], row["phrase"], int(row["weight"])) for row in csv.DictReader(stream)]
    markers = load_rubric(f"stress@{version}").indicators["stress"].markers
    assert [(m.category, m.phrases[0], m.weight) for m in markers if m.origin == "published"] == table


@pytest.mark.parametrize("version", VERSIONS)
def test_a_rubric_holds_together(tmp_path, result, version):
    rubric = load_rubric(f"stress@{version}")
    rules, markers = rubric.stress, rubric.indicators["stress"].markers
    named = {boost.category for boost in rules.boosts}.union(
        *(table.categories for table in (*rules.frames, rules.modifiers, rules.safety) if table),
        *(frame.points for frame in rules.semantic_frames),
    )
    assert named <= {marker.category for marker in markers}
    assert broken_pairs(rubric) == []
    assert all(marker.note for marker in markers)
    assert rubric.caveats[0] == result("", rubric)["notice"]
    assert "does not measure cortisol or health" in rubric.caveats[0]
    (tmp_path / "copy.toml").write_text(rubric_text(rubric), encoding="utf-8")
    assert read_rubric(tmp_path / "copy.toml")[0].signature == rubric.signature


def test_the_worked_cases(fixtures, result):
    for case in json.loads((fixtures / "stress/cases.json").read_text(encoding="utf-8"))["cases"]:
        found = result(case["text"])
        assert found["lexical"] == case["lexical"], case
        assert all(low <= found[key] <= high for key, (low, high) in case.get("ranges", {}).items()), case


@pytest.mark.parametrize(
    ("text", "lexical"),
    [
        ("I CAN’T\n  sleep", 7),
        ("I cannot sleep", 7),
        ("cant sleep", 7),
        ("spiralling", 8),
        ("burnt-out", 8),
        ("the U.S. statement", 3),
        ("I am not afraid", 6),
        ('He wrote "afraid"', 6),
        ("[urgent]", 4),
        ("kill myself", 16),  # "kill" matches too: (16 + 13) x 0.55
        ("courage, storage, applied, pretense", 0),
        ("Me too. Much later", 0),
    ],
)
def test_published_signals_match_across_spellings_and_within_word_boundaries(result, text, lexical):
    assert result(text)["lexical"] == lexical


@pytest.mark.parametrize("rubric", WITH_FLOOR)
def test_grave_news_is_emotional_load_and_rage_bait_is_rage_bait(result, rubric):
    assert [text for text in GRAVE_NEWS if not 41 <= result(text, rubric)["raw"] <= 80] == []
    assert [text for text in NEUTRAL if result(text, rubric)["raw"]] == []
    assert result(RAGE_BAIT, rubric)["label"] == "Rage-bait / doom-bait"


@pytest.mark.parametrize("rubric", WITH_FLOOR)
@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("I want to kill myself", True),
        ("I don't want to live", True),
        ("I'm not sure they wouldn't be better off without me", True),
        ('She wrote "I feel suicidal"', True),
        ("I should cut myself some slack", False),
        ("This commute will kill me", False),
    ],
)
def test_self_harm_wording_sets_the_flag(result, rubric, text, flag):
    assert result(text, rubric)["safety_flag"] is flag


def test_the_first_hypothesis_adds_every_signal_and_has_no_boosts_or_floor(result):
    found = result("afraid and terrified", "stress@0.0.0")
    assert (found["lexical"], found["raw"]) == (13, 13)  # (10 + 14) x 0.55
    assert result("panic, rage, spiraling, overwhelmed", "stress@0.0.0")["lexical"] == 25
    assert result("The ministry confirmed civilian deaths.", "stress@0.0.0")["raw"] == 7 + 16
    assert load_rubric("stress@0.0.0").stress.bounds.context_threat == 30
    assert load_rubric("stress").version != "0.0.0"


@pytest.mark.parametrize(
    ("text", "scores"),
    [
        ("I am not worried at all, and there is no problem.", False),
        ("I am no longer afraid.", False),
        ("I am not sure why I am anxious.", True),
        ("I can't stop worrying.", True),
        ("I have never been so stressed.", True),
    ],
)
def test_a_negation_reaches_only_the_feeling_beside_it(result, text, scores):
    assert (result(text, "stress@0.5.0")["raw"] > 0) is scores


def exact(weight, share):
    return Fraction(str(weight)) * Fraction(str(share))


PIECES = [*GRAVE_NEWS[:5], *RAGE_BAIT.split(". "), "can’t  sleep", "not", "calm", "ashamed", "my rent", "um"]


@pytest.mark.parametrize("version", VERSIONS)
@given(
    pieces=st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=14), gap=st.sampled_from(" \n")
)
def test_bounds_offsets_and_the_account_hold_for_any_text(result, version, pieces, gap):
    text, rubric = gap.join(pieces), load_rubric(f"stress@{version}")
    found = result(text, rubric)
    for name, value in found["components"].items():
        low, high = sorted((0, getattr(rubric.stress.bounds, name)))
        assert value == min(high, max(low, found["components_before_bounds"][name]))
        parts = [exact(s["weight"], s["share"]) for s in found["signals"] if s["component"] == name]
        parts += [
            exact(f["adjustment"], f["share"]) for f in found["context_frames"] if f["component"] == name
        ]
        size = abs(sum(parts)) * (Fraction("0.55") if name == "lexical" else 1)
        if name == "lexical" and rubric.stress.lexical.half_at:
            size = 28 * size / (size + 6)
        total = int(size + Fraction(1, 2)) * (-1 if name == "calming" else 1)
        total += sum(b["points"] for b in found["boosts"] if b["component"] == name)
        assert found["components_before_bounds"][name] == total
    assert found["preliminary"] == min(100, max(0, sum(found["components"].values())))
    guarded = any(f["guards_floor"] and f["strength"] == "high" for f in found["semantic_frames"])
    assert found["raw"] == (41 if guarded and 0 < found["preliminary"] < 41 else found["preliminary"])
    for part in (found, *found["signals"], *found["context_frames"], *found["semantic_frames"]):
        assert all(text[place["start"] : place["end"]] == place["text"] for place in part["evidence"])
