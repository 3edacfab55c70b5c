"""Worked examples for each rule. Invented markers keep the sums independent of the built-in wording."""

import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from instrument.conversation import Conversation
from instrument.rubric import Marker
from instrument.scoring import combine, scan, score_conversations


@pytest.fixture(scope="session")
def toy(published):
    """The published rules over markers given as `word=weight` or `word=(weight, category)`."""

    def build(**words):
        specs = {word: spec if isinstance(spec, tuple) else (spec, word) for word, spec in words.items()}
        markers = [Marker(name=w, phrases=(w,), weight=s[0], category=s[1]) for w, s in specs.items()]
        return published.with_indicator("stress", markers=tuple(markers))

    return build


def with_rules(rubric, **changes):
    return rubric.revised(stress=rubric.stress.model_dump() | changes)


@pytest.mark.parametrize(
    ("weights", "lexical"),
    [
        ((10,), 6),  # 5.5
        ((30,), 17),  # 16.5, which rounding to even would make 16
        ((9,), 5),  # 4.95
        ((8,), 4),  # 4.4
        ((10, 10), 11),  # rounded once: 6 + 6 would be 12
        ((49,), 27),  # 26.95
        ((50,), 28),  # 27.5
        ((53,), 28),  # 29.15, over the bound
        ((0.1, 8.2, 1.7), 6),  # exactly 10, though the floats add up to less
        ((9.999999999999998,), 5),
        ((9.999999999999998, 2e-15), 6),
        ((1e-300, 10), 6),
    ],
)
def test_lexical_is_rounded_once_with_halves_up(toy, result, weights, lexical):
    words = dict(zip(("aa", "bb", "cc"), weights, strict=False))
    assert result("aa bb cc", toy(**words))["lexical"] == lexical


@given(st.lists(st.floats(0.001, 12) | st.integers(1, 120).map(lambda n: n / 10), min_size=1, max_size=4))
def test_lexical_agrees_with_fractions_for_any_weights(toy, weights):
    words = [f"w{n}" for n in range(4)]
    scanned = scan([Conversation.of_text("t", " ".join(words))], toy(**dict.fromkeys(words, 1)))
    exact = sum(Fraction(str(weight)) for weight in weights) * Fraction(55, 100)
    raw = combine(scanned, toy(**dict(zip(words, weights, strict=False)))).raw
    assert raw[0, 0] == math.floor(exact + Fraction(1, 2))


def test_only_the_strongest_signal_of_a_category_counts_but_all_are_kept(toy, result):
    found = result("aa bb aa bb", toy(aa=(10, "x"), bb=(20, "x")))
    assert found["lexical"] == 11
    assert [(s["phrase"], s["category"], s["weight"], s["counted"]) for s in found["signals"]] == [
        ("aa", "x", 10, False),
        ("bb", "x", 20, True),
    ]
    assert len(found["evidence"]) == 4


def test_signals_without_a_category_each_count(toy, result):
    assert result("aa bb", toy(aa=(10, None), bb=(10, None)))["lexical"] == 11


def test_negative_signals_go_to_calming_whole_and_once_each(toy, result):
    rubric = toy(aa=(-7, "x"), bb=(-6, "x"), cc=(-8, "x"), dd=(40, "x"))
    assert result("aa, aa", rubric)["calming"] == -7
    assert result("aa bb", rubric)["calming"] == -13
    found = result("aa bb cc dd", rubric)
    assert (found["calming"], found["components_before_bounds"]["calming"], found["raw"]) == (-15, -21, 7)
    assert result("aa", rubric)["preliminary"] == 0


def test_a_frame_adds_its_strongest_marker_once_and_shows_all_its_evidence(toy, result):
    found = result("aa bb aa cc", toy(aa=(4, "Being judged"), bb=(9, "Public blame"), cc=(3, "Humiliation")))
    assert (found["social_evaluative"], found["lexical"]) == (12, 0)
    frames = [
        (f["name"], f["adjustment"], [e["text"] for e in f["evidence"]]) for f in found["context_frames"]
    ]
    assert frames == [("social evaluation", 9, ["aa", "bb", "aa"]), ("humiliation", 3, ["cc"])]


def test_a_boost_is_added_once_for_its_category(toy, result):
    found = result("aa bb cc", toy(aa=(2, "Shame language"), bb=(2, "Shame language"), cc=(2, "Moral shock")))
    assert found["social_evaluative"] == 6 + 6
    assert [boost["source"] for boost in found["boosts"]] == ["Shame language", "Moral shock"]


def test_every_component_stops_at_its_bound(toy, result):
    rubric = toy(aa=99, bb=(99, "Workload"), cc=(99, "Humiliation"), dd=(99, "Doom"), ee=(-99, "Nuance"))
    found = result("aa bb cc dd ee", rubric)
    assert list(found["components"].values()) == [28, 25, 25, 20, -15]
    assert found["raw"] == 83


def test_the_sum_stops_at_its_bound(toy, result):
    rubric = toy(aa=400)
    rubric = with_rules(rubric, bounds=rubric.stress.bounds.model_dump() | {"lexical": 150})
    assert (result("aa", rubric)["lexical"], result("aa", rubric)["raw"]) == (150, 100)


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ("Late!", []),
        ("Late! Again!", []),
        ("Late!!", ["!!"]),
        ("The BBC and the UN", []),
        ("It is LATE", ["LATE"]),
        ("😀 ÉTÉS", ["ÉTÉS"]),
        ("VERY LATE!!!", ["VERY", "LATE", "!!!"]),
        ("!!", ["!!"]),
    ],
)
def test_emphasis_adds_five_once(result, text, runs):
    found = result(text)
    assert found["outrage"] == (5 if runs else 0)
    assert [text[e["start"] : e["end"]] for e in found["evidence"]] == runs


def test_a_run_does_not_cross_from_one_text_to_the_next(published):
    texts = [Conversation.of_text(str(n), text) for n, text in enumerate(["AB", "CD!", "!", "", "EFGH"])]
    assert score_conversations(texts, published).raw[:, 0].tolist() == [0, 0, 0, 0, 5]


@pytest.mark.parametrize("category", ["Casualties", "Violence", "Danger", "Medical emergency"])
@pytest.mark.parametrize(
    ("text", "preliminary", "raw"),
    [("aa ee", 0, 0), ("aa", 1, 41), ("aa bb cc", 40, 41), ("aa bb cc dd", 41, 41), ("bb cc", 39, 39)],
)
def test_the_floor_lifts_one_to_forty_and_leaves_zero(toy, result, category, text, preliminary, raw):
    rubric = toy(aa=(1, category), bb=(25, "Humiliation"), cc=(14, "Doom"), dd=2, ee=-1)
    found = result(text, rubric)
    assert (found["preliminary"], found["raw"]) == (preliminary, raw)
    assert found["floor_applied"] == (raw != preliminary)


def test_only_a_high_guarding_frame_lifts(toy, result):
    rubric = toy(aa=(2, "Public harm"), bb=(2, "Military force"), cc=(2, "Workload"), dd=(2, "Overload"))

    def rated(text):
        found = result(text, rubric)
        return {frame["name"]: frame["strength"] for frame in found["semantic_frames"]}, found[
            "floor_applied"
        ]

    assert rated("bb") == ({"public harm": "low", "violence": "low"}, False)
    assert rated("aa") == ({"public harm": "moderate"}, False)
    assert rated("aa bb") == ({"public harm": "high", "violence": "low"}, True)
    assert rated("cc dd") == ({"overload": "high"}, False)


@pytest.mark.parametrize(
    ("raw", "level", "label"),
    [
        (20, 0, "Calm / neutral"),
        (21, 1, "Mild activation"),
        (40, 1, "Mild activation"),
        (41, 2, "Emotional load"),
        (60, 2, "Emotional load"),
        (61, 3, "High stress load"),
        (80, 3, "High stress load"),
        (81, 4, "Rage-bait / doom-bait"),
    ],
)
def test_labels_change_at_the_published_bounds(toy, result, raw, level, label):
    rubric = toy(aa=(raw, "Workload"))
    found = result(
        "aa", with_rules(rubric, bounds=rubric.stress.bounds.model_dump() | {"context_threat": 100})
    )
    assert (found["raw"], found["level"], found["label"]) == (raw, level, label)


@pytest.mark.parametrize(("points", "label"), [(7, "low"), (8, "moderate"), (14, "moderate"), (15, "high")])
def test_outrage_has_its_own_label(toy, result, points, label):
    assert result("aa", toy(aa=(points, "Doom")))["outrage_label"] == label


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("", "low"),
        ("s1 s1 s1", "low"),
        ("word " * 19, "low"),
        ("word " * 20, "medium"),
        ("s1 f1", "medium"),
        ("s1 s2 s3 f1 f2", "medium"),
        ("s1 s2 s3 s4 s5 f1", "medium"),
        ("s1 s2 s3 s4 f1 f2", "high"),
    ],
)
def test_confidence_is_a_label(toy, result, text, label):
    found = result(text, toy(s1=1, s2=1, s3=1, s4=1, s5=1, f1=(1, "Doom"), f2=(-1, "Nuance")))
    assert (found["confidence_label"], found["confidence"]) == (label, None)


def test_safety_sets_a_flag_in_place_of_the_suggestion_and_never_changes_the_number(toy, result):
    rubric = toy(aa=10, bb=(50, "Self-harm wording"))
    plain, flagged = result("aa", rubric), result("aa bb", rubric)
    assert plain["raw"] == flagged["raw"] == 6
    assert (plain["safety_flag"], plain["safety_message"]) == (False, None)
    assert (flagged["safety_flag"], flagged["suggestion"], flagged["confidence_label"]) == (True, None, "low")
    assert [place["text"] for place in flagged["safety_evidence"]] == ["bb"]


@pytest.mark.parametrize(("text", "leading"), [("", "calming"), ("aa", "lexical"), ("aa bb", "outrage")])
def test_the_suggestion_follows_the_largest_component(toy, result, text, leading):
    rubric = toy(aa=10, bb=(9, "Doom"))
    assert result(text, rubric)["suggestion"] == rubric.stress.suggestions[leading]


def test_a_modifier_counts_only_beside_something_positive(toy, result):
    rubric = toy(aa=10, bb=(2, "Doom"), calm=-1, very=10, rent=10)
    rubric = with_rules(rubric, modifiers={"categories": ("very", "rent")})
    assert [result(text, rubric)["lexical"] for text in ("very rent calm", "aa very", "bb rent")] == [
        0,
        11,
        6,
    ]
    assert result("very rent", rubric)["evidence"] == []


def test_a_speakers_turns_score_as_one_text(toy):
    talk = Conversation(
        "c",
        "c",
        ["Ana", "Bo", "Host", "Ana"],
        ["aa", "aa", "bb NOW!!", "aa bb!!"],
        left_out=frozenset(["Host"]),
    )
    scores = score_conversations([talk], toy(aa=10, bb=20), evidence=True)
    assert scores.raw[:, 0].tolist() == [17 + 5, 6]
    assert [(e.turn, e.text) for e in scores.evidence[0]] == [(0, "aa"), (3, "aa"), (3, "bb"), (3, "!!")]


def test_one_scan_serves_other_weights_and_fewer_markers(toy):
    scanned = scan(
        [Conversation.of_text("t", "aa bb cc")], toy(aa=(10, "x"), bb=(20, "x"), cc=(4, "Violence"))
    )
    assert combine(scanned, toy(aa=(30, "x"), bb=(20, "x"))).raw[0, 0] == 17
    assert combine(scanned, toy(bb=(-2, "x"), aa=(10, "x"), cc=(0, "Violence"))).raw[0, 0] == 4
    assert combine(scanned, toy()).raw[0, 0] == 0
    assert combine(scanned, toy(aa=1)).details is None
    with pytest.raises(ValueError, match="not scanned"):
        combine(scanned, toy(dd=1))


def test_no_texts_and_no_markers_are_no_error(toy, published, result):
    assert score_conversations([], published, evidence=True).raw.shape == (0, 1)
    assert result("aa", toy())["raw"] == 0


def test_names_and_order_of_markers_change_neither_digest_nor_score(published, result):
    markers = published.indicators["stress"].markers[::-1]
    renamed = tuple(marker.model_copy(update={"name": f"m{n}"}) for n, marker in enumerate(markers))
    other, text = published.with_indicator("stress", markers=renamed), "Shocking civilian deaths, stay calm"
    assert other.digest == published.digest
    assert result(text, other)["components"] == result(text)["components"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"floor": {"value": 40, "level": 2}}, "would not reach level 2; lower that cut to 40"),
        ({"floor": {"value": 41, "level": 5}}, "there is no level 5"),
        ({"floor": {"value": 101, "level": 2}}, "above the highest score"),
        ({"outrage_label": {"moderate": 9, "high": 8}}, "is above `high`"),
        ({"modifiers": {"categories": ("Doom",)}}, "'Doom' is listed twice"),
        ({"safety": {"categories": ("Fear language",), "message": ""}}, "may not change the number"),
        ({"suggestions": {"lexical": ""}}, "lacks context_threat"),
        ({"frames": ({"name": "f", "component": "calming", "categories": ("Doom",)},)}, "wrong sign"),
    ],
)
def test_rules_that_contradict_each_other_are_refused(published, changes, message):
    with pytest.raises(ValueError, match=message):
        with_rules(published, **changes)


def test_a_stress_rubric_has_one_indicator_and_its_own_table(published):
    with pytest.raises(ValueError, match="scores one"):
        published.revised(indicators=dict.fromkeys("ab", published.indicators["stress"]))
    with pytest.raises(ValueError, match=r"needs a \[stress\] table"):
        published.revised(stress=None)
