"""What every built-in dialogue rubric promises, and the pinned scores of each release."""

import csv
import re

import pytest

from instrument.rubric import built_in_versions, load_rubric
from instrument.scoring import broken_pairs, score_conversations
from instrument.texts import read_texts

SIGNATURES = {
    "1.0.0": "dialogue@1.0.0+36c6721b7fb2",
    "1.1.0": "dialogue@1.1.0+4128005c1f49",
    "2.0.0": "dialogue@2.0.0+681e61581f73",
}
STARTING_CUTS = {
    "receptiveness": (0.35, 0.90, 1.80, 3.00),
    "perspective_taking": (0.25, 0.70, 1.40, 2.40),
    "contempt": (0.15, 0.50, 1.10, 2.00),
    "curiosity": (0.30, 0.80, 1.60, 2.80),
    "concession": (0.20, 0.55, 1.20, 2.20),
    "personal_disclosure": (0.40, 1.00, 2.00, 3.40),
}
SIDES_AND_TOPICS = re.compile(
    r"\b(democrat|republican|liberal|conservativ|progressiv|socialis|communis|capitalis|fascis|leftis|tory|tories"
    r"|labour|feminis|christian|muslim|jew|atheis|immigra|refugee|police|cop\b|protest|union|landlord|tenant"
    r"|black|white|gay|trans\b|abortion|gun|climate|vaccin|tax|campus|victim|accuser|racis|snowflake|trump)"
)


@pytest.fixture(params=built_in_versions("dialogue"))
def rubric(request):
    return load_rubric(f"dialogue@{request.param}")


def test_a_released_version_never_changes(rubric):
    assert rubric.signature == SIGNATURES[rubric.version]


def test_scores_of_the_example_study_are_pinned(rubric, fixtures, example):
    with (fixtures / f"golden/dialogue-{rubric.version}.csv").open(encoding="utf-8", newline="") as file:
        pinned = {row["unit_id"]: row for row in csv.DictReader(file)}
    scores = score_conversations(read_texts(example / "transcripts"), rubric)
    assert [unit.unit_id for unit in scores.units] == list(pinned)
    for position, row in enumerate(pinned.values()):
        assert scores.words[position] == int(row["words"])
        raw = [float(row[name]) for name in scores.indicators]
        assert scores.raw[position].tolist() == pytest.approx(raw, abs=1e-6), row["unit_id"]
        assert " ".join(map(str, scores.level[position])) == row["levels"], row["unit_id"]


def test_minimal_pairs_are_in_order(rubric):
    assert all(len(indicator.pairs) >= 3 for indicator in rubric.indicators.values())
    assert broken_pairs(rubric) == []


def test_no_marker_names_a_side_or_a_topic(rubric):
    templates = [t for _, marker in rubric.markers for t in (*marker.phrases, *marker.then, *marker.unless)]
    assert SIDES_AND_TOPICS.findall("\n".join(rubric.expander.phrases(templates))) == []


def test_every_marker_is_explained_and_weighs_at_most_two(rubric):
    assert [m.name for _, m in rubric.markers if not (m.note and 0 < abs(m.weight) <= 2)] == []


def test_the_codebook_would_not_teach_coders_the_lexicon(rubric):
    for name, indicator in rubric.indicators.items():
        codebook = " ".join([indicator.definition, *indicator.anchors]).lower()
        phrases = rubric.expander.phrases(t for marker in indicator.markers for t in marker.phrases)
        assert [p for p in phrases if p.count(" ") >= 2 and f" {p} " in codebook] == [], name


def test_only_receptiveness_has_left_the_starting_cuts():
    first, second = load_rubric("dialogue@1.0.0"), load_rubric("dialogue@1.1.0")
    assert {name: indicator.cuts for name, indicator in first.indicators.items()} == STARTING_CUTS
    moved = [name for name, indicator in second.indicators.items() if indicator.cuts != STARTING_CUTS[name]]
    fitted = [name for name, indicator in second.indicators.items() if indicator.cuts_origin == "fitted"]
    assert moved == fitted == ["receptiveness"]
    assert second.parent == first.signature
    assert [entry["indicators"] for entry in second.provenance["fitted_on"]] == [["receptiveness"]]
