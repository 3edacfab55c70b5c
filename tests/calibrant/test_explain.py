import pytest


def explained(cli, text, rubric="stress@0.4.1"):
    finished = cli("score", "--rubric", rubric, "--text", text)
    assert finished.status == 0, finished.err
    return finished.out


def test_stress_is_explained_component_by_component(cli):
    out = explained(cli, "Afraid, terrified and overwhelmed, but calm!!")
    for line in (
        "Stress language: 17 of 100, Calm / neutral",  # 15 + 4 + 5 - 7
        "does not measure cortisol or health",
        "Lexical: 15 (0 to 28)",
        'Not added, as its category counts once: "Afraid" [Fear language], weight 10',
        '+14 "terrified" [Fear language] Names fear or panic.',
        "28 x 0.55 = 15.4",
        "+4 boost for Fear language",
        "Social evaluative: 0 (0 to 25)",
        '+5 boost for emphasis "!!"',
        "Calming: -7 (-15 to 0)",
        "Confidence: medium",
        "Suggestion: ",
    ):
        assert line in out


@pytest.mark.parametrize(
    ("text", "rubric", "line"),
    [
        (
            "The ministry confirmed civilian deaths.",
            "0.4.1",
            "Floor: lifted 28 to 41 (rated high: public harm)",
        ),
        ("The ministry confirmed civilian deaths.", "0.0.0", "Floor: this rubric has none"),
        ("The bus is late.", "0.4.1", "Floor: not applied, as no frame that guards it is rated high"),
        ("Panic, rage, spiraling, overwhelmed", "0.4.1", "Lexical: 28 (0 to 28; 31 before the bound)"),
        ("I am not worried.", "0.5.0", 'Skipped as negated: "worried"'),
    ],
)
def test_bounds_floor_and_skipped_hits_are_accounted_for(cli, text, rubric, line):
    assert line in explained(cli, text, f"stress@{rubric}")


def test_the_safety_flag_comes_first_and_replaces_the_suggestion(cli):
    out = explained(cli, "I don't want to live.")
    assert out.index('Safety flag: "don\'t want to live"') < out.index("Lexical")
    assert "Suggestion" not in out


def test_dialogue_is_explained_indicator_by_indicator(cli):
    out = explained(cli, "I would never say you're right. You are an idiot.", "dialogue@1.0.0")
    blocks = {block.split(":")[0]: block for block in out.split("\n\n")}
    assert 'Skipped as negated: "you\'re right"' in blocks["Concession"]
    assert "idiot" in blocks["Contempt (lower is better)"]
    assert "Nothing matched." in blocks["Curiosity"]
    assert "read the evidence before the score" in out
