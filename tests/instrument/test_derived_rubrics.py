import hashlib
import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from instrument.files.errors import InputError
from instrument.rubric import built_in_names, built_in_versions, load_rubric, read_rubric, rubric_text
from instrument.rubric.catalog import BUILT_IN

FIRST = "dialogue@1.0.0+36c6721b7fb2"
HEAD = f'format = 2\nname = "ours"\nversion = "1.0.0"\nextends = "{FIRST}"\n'
MARKER = "[[indicators.concession.markers]]\n"
#: The digest leaves out the names of markers and lists, but users' derived files refer to them.
NAMES = {
    "dialogue@1.0.0": "35be46d94707",
    "dialogue@1.1.0": "a664af536317",
    "dialogue@2.0.0": "a664af536317",
    "stress@0.0.0": "0dacfd6a21fb",
    "stress@0.4.1": "0dacfd6a21fb",
    "stress@0.5.0": "86aee699c89f",
    "stress@0.6.0": "16fe151dda56",
}


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "ours.toml").write_text(text, encoding="utf-8")
        return load_rubric(tmp_path / "ours.toml")

    return load


def child_of(parent, /, **changes):
    lineage = {"lineage": [*parent.lineage, parent.signature]}
    return parent.revised(**{"name": "ours", "parent": parent.signature, "provenance": lineage} | changes)


def test_the_example_in_the_manual(load):
    page = (Path(__file__).parents[2] / "docs/rubrics.md").read_text("utf-8")
    ours, base = (
        load(re.search(r"```toml\n(format = 2.*?)```", page, re.DOTALL)[1]),
        load_rubric("dialogue@1.1.0"),
    )
    edit = {"weight": 2.0, "phrases": ("{own_error}", "i put my foot in it")}
    markers = [
        marker.model_copy(update=edit) if marker.name == "own_error" else marker
        for marker in base.indicators["concession"].markers
        if marker.name != "new_thought"
    ]
    wanted = base.with_indicator("concession", cuts=(0.3, 0.7, 1.4, 2.5), markers=markers)
    indicators = {name: value for name, value in wanted.indicators.items() if name != "contempt"}
    assert ours == wanted.revised(name="ours", version="1.0.0", parent=base.signature, indicators=indicators)


def test_new_markers_come_last_and_a_removed_one_can_be_stated_afresh(load):
    ours = load(
        f'{HEAD}remove = ["indicators.concession.markers[grant]", "language.stutters"]\n'
        f'{MARKER}name = "grant"\nweight = 3.0\nphrases = ["touché"]\n'
    )
    *inherited, grant = ours.indicators["concession"].markers
    assert tuple(inherited) == load_rubric(FIRST).indicators["concession"].markers[1:]
    assert (grant.phrases, grant.unless, grant.note, ours.language.stutters) == (("touché",), (), "", None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD.replace("36c6", "0000"), "not the signature of a built-in rubric.*" + re.escape(FIRST)),
        (HEAD.replace(FIRST, "theirs.toml"), "not the signature of a built-in rubric"),
        (HEAD.replace("format = 2", "format = 1"), "needs both"),
        (HEAD.replace("extends", "parent"), "needs both"),
        (HEAD.replace('name = "ours"', ""), "name is missing"),
        (HEAD + 'remove = ["indicators.contmpt"]', "nothing is inherited at 'indicators.contmpt'"),
        (HEAD + 'remove = "indicators.contempt"', "should be a list of places"),
        (HEAD + 'remove = ["levels"]', "levels is missing"),
        (HEAD + '[lists]\ninsults = ["...", "oaf"]', "lists.insults: there is no list to inherit"),
        (HEAD + f'{MARKER}name = "grnat"\nweight = 2.0', r"markers\[grnat\]: it can match nothing"),
        (HEAD + f'{MARKER}name = "grant"\nwieght = 2.0', "did you mean 'weight'"),
        (HEAD + f'{MARKER}name = "grant"\n' * 2, "two are named 'grant'"),
        (HEAD + f'{MARKER}weight = 2.0\nphrases = ["a"]', "name is missing"),
        (HEAD + "[indicators.concession]\nmarkers = 3", "concession.markers: found 3"),
        (HEAD + "[indicators.concession.markers.grant]\nweight = 2.0", "concession.markers: found"),
    ],
)
def test_a_slip_is_named(load, text, message):
    with pytest.raises(InputError, match=f"ours.toml.*{message}"):
        load(text)


@settings(max_examples=15, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_any_choice_of_markers_is_derived_and_reads_back(load, data):
    base = load_rubric(FIRST)
    old = base.indicators["curiosity"].markers
    pool = [
        *old,
        *(marker.model_copy(update={"weight": 0.0, "note": "", "unless": ()}) for marker in old),
        *(marker.model_copy(update={"name": f"new.{marker.name}"}) for marker in old),
    ]
    markers = data.draw(st.lists(st.sampled_from(pool), unique_by=lambda marker: marker.name))
    ours = child_of(base).with_indicator("curiosity", markers=markers)
    text = rubric_text(ours)
    assert tomllib.loads(text)["extends"] == FIRST
    assert load(text) == ours


def test_a_grandchild_extends_the_built_in_rubric_and_stays_short(load):
    child = child_of(load_rubric("stress@0.5.0")).with_indicator("stress", cuts=(5.0, 10.0, 20.0, 30.0))
    grandchild = child_of(child, version="2.0.0")
    fit = {"indicators": ["stress"], "groups": [f"{number:010}" for number in range(5000)]}
    grandchild = grandchild.revised(provenance=grandchild.provenance | {"fitted_on": [fit]})
    text = rubric_text(grandchild)
    assert (tomllib.loads(text)["extends"], text.count("\n") < 40) == (child.parent, True)
    assert load(text) == grandchild


def test_what_cannot_be_derived_is_written_complete(load, small_rubric):
    base = load_rubric(FIRST)
    for ours in (
        child_of(small_rubric),
        child_of(base, parent=FIRST.replace("36c6", "0000"), provenance={}),
        child_of(base, indicators=dict(reversed(base.indicators.items()))),
        child_of(base, caveats=["..."]),
    ):
        text = rubric_text(ours)
        assert tomllib.loads(text)["format"] == 1
        assert (load(text), list(load(text).indicators)) == (ours, list(ours.indicators))


@pytest.mark.parametrize("cited", [f"{n}@{v}" for n in built_in_names() for v in built_in_versions(n)])
def test_a_built_in_rubric_stays_as_derived_files_expect(load, cited):
    rubric, recorded = read_rubric(BUILT_IN / f"{cited.replace('@', '-')}.toml")
    assert recorded == rubric.signature
    names = [(indicator, marker.name) for indicator, marker in rubric.markers], sorted(rubric.lists)
    assert hashlib.sha256(repr(names).encode()).hexdigest()[:12] == NAMES[cited]
    assert load(rubric_text(rubric)) == rubric
