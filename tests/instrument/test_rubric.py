import pytest

from instrument.files.errors import InputError
from instrument.rubric import built_in_names, built_in_versions, load_rubric, rubric_text
from instrument.rubric.templates import Expander, TemplateError
from instrument.scoring import broken_pairs


@pytest.fixture
def edited(fixtures, tmp_path):
    def load(*replacements, text=None):
        text = text or (fixtures / "rubrics/small.toml").read_text(encoding="utf-8")
        for old, new in replacements:
            assert old in text
            text = text.replace(old, new, 1)
        (tmp_path / "rubric.toml").write_text(text, encoding="utf-8")
        return load_rubric(tmp_path / "rubric.toml")

    return load


@pytest.mark.parametrize(
    ("template", "phrases"),
    [
        ("I (think|feel)", ["i feel", "i think"]),
        (
            "a [very] good point[s]",
            ["a good point", "a good points", "a very good point", "a very good points"],
        ),
        ("my {kin}", ["my dad", "my mom", "my mum"]),
        ("(a|b (c|d))", ["a", "b c", "b d"]),
        ("yes|no", ["no", "yes"]),
    ],
)
def test_templates_expand(template, phrases):
    assert Expander({"kin": ["m(u|o)m", "dad"]}).phrases([template]) == phrases


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("(a|b", "never closed"),
        ("a]", "no partner"),
        ("{nope}", "no list 'nope'"),
        ("[a]", "no word at all"),
        ("{loop}", "include itself"),
        ("(a|b|c|d) " * 30, "over 20,000"),
    ],
)
def test_faulty_templates_name_their_cause(template, cause):
    with pytest.raises(TemplateError, match=cause):
        Expander({"loop": ["x {loop}"]}).phrases([template])


@pytest.mark.parametrize(
    "change",
    [
        ("For tests only.", "Another caveat."),
        ('definition = "For tests."', 'definition = "Reworded."'),
        ('name = "insult"', 'name = "name_calling"\nnote = "New."'),
        ('version = "1.0.0"', 'version = "2.0.0"'),
        ('["idiot[s]", "stupid"]', '["Stupid", "idiots", "idiot"]'),
        ('["um", "umm",', '["umm", "um",'),
        ("[lists]", '[lists]\nunused = ["x"]'),
        ("weight = 1.0", "weight = 1"),
        ("within = 0\n", ""),
    ],
)
def test_digest_ignores_what_cannot_change_a_score(edited, small_rubric, change):
    assert edited(change).digest == small_rubric.digest


def test_digest_ignores_the_order_of_markers(small_rubric):
    backwards = small_rubric.indicators["curiosity"].markers[::-1]
    assert small_rubric.with_indicator("curiosity", markers=backwards).digest == small_rubric.digest


@pytest.mark.parametrize(
    "change",
    [
        ("weight = 1.5", "weight = 1.51"),
        ("0.35, 0.9", "0.36, 0.9"),
        ('"stupid"', '"silly"'),
        ("(fair|good) point", "good point"),
        ("damping = 0.6", "damping = 0.5"),
        ('"umm", ', ""),
        ("confidence_cap = 0.65", "confidence_cap = 0.6"),
        ("bracketed_marks = true", "bracketed_marks = false"),
        ('"never", ', ""),
        ("weight = 1.6", "weight = 1.7"),
    ],
)
def test_digest_follows_what_can_change_a_score(edited, small_rubric, change):
    assert edited(change).digest != small_rubric.digest


def test_a_written_rubric_reads_back_the_same(edited, small_rubric):
    again = edited(text=rubric_text(small_rubric))
    assert again == small_rubric
    assert again.signature == f"small@1.0.0+{small_rubric.digest}"


def test_an_edit_needs_a_new_version(edited, small_rubric):
    text, heavier = rubric_text(small_rubric), ("weight = 1.5", "weight = 2.0")
    with pytest.raises(InputError, match=r"edited without a new version.*calibrant rubric bump"):
        edited(heavier, text=text)
    assert edited(heavier, ('version = "1.0.0"', 'version = "1.1.0"'), text=text).version == "1.1.0"


def test_built_in_names_are_reserved(edited):
    with pytest.raises(InputError, match=r"reserved.*--name dialogue-local"):
        edited(('name = "small"', 'name = "dialogue"'))
    assert edited(text=rubric_text(load_rubric("dialogue@1.0.0"))) == load_rubric("dialogue@1.0.0")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("format = 1", "format = "), r"not valid TOML.*line 1"),
        (("format = 1", "format = 3"), "newer than this Calibrant"),
        (
            ("weight = 1.5", "wieght = 1.5"),
            r"markers\[restating\].wieght: unknown key; did you mean 'weight'",
        ),
        (("weight = 1.5", 'weight = "heavy"'), r"markers\[restating\].weight: found 'heavy'"),
        (("weight = 1.5", "weight = nan"), "finite"),
        (("0.35, 0.9", "0.95, 0.9"), "receptiveness.cuts.*rising order"),
        (("0.35, 0.9", "0.9"), "5 levels need 4 cuts"),
        (('version = "1.0.0"', 'version = "1.0"'), "three numbers"),
        (('name = "small"', 'name = "../x"'), "lower-case letters"),
        (('"stupid"', '"(stupid"'), r"markers\[insult\].phrases.*never closed"),
        ((r"i was \d+", "i was ("), r"markers\[own_past\].*no regular expression"),
        (('name = "withdrawn"', 'name = "grant"'), "two are named 'grant'"),
        (('indicator = "curiosity"', 'indicator = "asking"'), "'asking', which is not an indicator"),
    ],
)
def test_a_malformed_rubric_names_the_place_and_cause(edited, change, message):
    with pytest.raises(InputError, match=f"rubric.toml: .*{message}"):
        edited(change)


def test_problems_are_reported_together(edited):
    with pytest.raises(InputError) as caught:
        edited(("damping = 0.6", "damping = 6"), ("least_words = 75", "least_words = 0"))
    assert len(caught.value.problems) == 2


def test_a_rubric_saved_by_notepad_is_the_same(small_rubric, tmp_path):
    (tmp_path / "r.toml").write_bytes(rubric_text(small_rubric).replace("\n", "\r\n").encode("utf-16"))
    assert load_rubric(tmp_path / "r.toml") == small_rubric


def test_rubrics_are_found_by_name_version_and_signature(small_rubric, tmp_path):
    assert load_rubric("dialogue").version == built_in_versions("dialogue")[-1]
    (tmp_path / "small/1.0.0").mkdir(parents=True)
    (tmp_path / "small/1.0.0/rubric.toml").write_text(rubric_text(small_rubric), encoding="utf-8")
    assert load_rubric(small_rubric.signature, registry=tmp_path) == small_rubric
    with pytest.raises(InputError, match="was asked for"):
        load_rubric("small@1.0.0+000000000000", registry=tmp_path)
    with pytest.raises(InputError, match=r"dialogue@1\.0\.0"):
        load_rubric("dialog")


@pytest.mark.parametrize("cited", [f"{n}@{v}" for n in built_in_names() for v in built_in_versions(n)])
def test_built_in_rubrics_keep_their_minimal_pairs(cited):
    rubric = load_rubric(cited)
    assert f"{rubric.name}@{rubric.version}" == cited
    assert all(indicator.pairs for indicator in rubric.indicators.values())
    assert broken_pairs(rubric) == []
