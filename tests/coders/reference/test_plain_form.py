import json
import random
from dataclasses import asdict

import pandas as pd
import pytest

from calibrant.api.reference import read_reference
from coders.reference.frozen import file_digest
from instrument.files.errors import InputError
from instrument.rubric import load_rubric
from instrument.scoring import score_conversations

HEAD = "unit_id,coder,indicator,code\n"
SPEAKERS = "conversation,speaker,coder,indicator,code\n"


def column(*codes, indicator="curiosity"):
    return HEAD + "".join(f"u{n:02},a,{indicator},{code}\n" for n, code in enumerate(codes))


@pytest.fixture
def transcripts(desk):
    desk.write("Ana: Why do you say so?\nBen: It costs less.\nAna: I see that.\nBen: Good to hear.\n"
               "Ana: Thanks for that.\nBen: Thank you too.\n", "talks/w01.txt")  # fmt: skip
    desk.write("Ana: What happened next?\nZoë: We left.\nAna: Oh.\nZoë: Yes.\n", "talks/w02.txt")
    return desk.folder / "talks"


def test_every_sample_layout_gives_the_ratings_of_the_long_file(desk, fixtures):
    folder = fixtures / "coded"
    rows = pd.read_csv(folder / "long.csv", keep_default_na=False).itertuples()
    expected = {f"{r.conversation}/{r.speaker} {r.coder} {r.indicator} {r.code}" for r in rows}
    digests = set()
    for name in json.loads((folder / "expected.json").read_text(encoding="utf-8"))["read"]:
        reference = desk.read(folder / name)
        if name == "label_studio.json":
            assert desk.listed(reference) == {line.replace(" c", " ", 1) for line in expected}
        else:
            assert desk.listed(reference) == expected, name
            digests.add(reference.digest)
    assert len(digests) == 1


def test_faulty_samples_are_refused_by_name(desk, fixtures):
    folder = fixtures / "coded"
    for name, (hint,) in json.loads((folder / "expected.json").read_text(encoding="utf-8"))[
        "refused"
    ].items():
        assert hint in desk.refusal(folder / name)


def test_row_order_changes_nothing_and_a_code_changes_the_digest(desk, fixtures):
    header, *rows = (fixtures / "coded/long.csv").read_text(encoding="utf-8").splitlines()
    first = desk.read("\n".join([header, *rows]))
    random.Random(0).shuffle(rows)
    second = desk.read("\n".join([header, *rows]))
    assert first.to_dict() == second.to_dict()
    assert first.to_frame().equals(second.to_frame())
    rows[0] = rows[0][:-1] + str((int(rows[0][-1]) + 1) % 5)
    assert desk.read("\n".join([header, *rows])).digest != first.digest


def test_results_hold_no_folder_of_this_machine(desk):
    path = desk.write(HEAD + "Zoë,a,curiosity,1\nZoë,a,warmth,1\n", encoding="cp1252")
    assert desk.folder.name not in json.dumps(desk.read(path, map=["curiosity=curiosity"]).to_dict())


@pytest.mark.parametrize(
    ("scale", "codes", "levels"),
    [
        ("1..7", (1, 4, 7), [0, 2, 4]),
        ("1..-3", (1, 0, -3), [0, 1, 4]),
        ("-2..2", (-2, 1), [0, 3]),
        ((0, 2), (0, 1, 2), [0, 2, 4]),
        ((0, 1), (0, 1), [0, 1]),
    ],
)
def test_a_scale_maps_linearly_and_keeps_the_codes(desk, scale, codes, levels):
    ratings = desk.read(column(*codes), scale=scale).ratings
    assert (ratings.code.tolist(), ratings.level.tolist()) == (list(codes), levels)


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        ({"scale": "1-7"}, "1..7"),
        ({"scale": "3..3"}, "two different numbers"),
        ({"map": ["curiosity"]}, "two sides"),
        ({"map": ["curiosity=joy"]}, "no indicator 'joy'"),
        ({"map": ["warmth=contempt"]}, 'no indicator "warmth"'),
        ({"column": ["coder=Who"]}, 'no column "Who"'),
        ({"label": ["Often=lots"]}, "not a number"),
        ({"coded_by": "robots"}, "people or model"),
    ],
)
def test_faulty_options_are_explained(desk, options, hint):
    assert hint in desk.refusal(column(1, 2), **options)


def test_fractions_need_a_scale_and_plain_means_or_the_option(desk):
    means, stray = column(1.25, 2.5, 3, 3.75), column(*[1, 2, 3] * 5, 2.5)
    assert desk.read(means, scale="0..4").continuous == sorted({"curiosity"})
    assert "--continuous" in desk.refusal(means)
    assert 'row 17, column "code": 2.5 is a fraction' in desk.refusal(stray, scale="0..4")
    assert 2.5 in desk.read(stray, continuous=True).ratings.code.tolist()


def test_map_renames_and_leaves_other_indicators_unchecked(desk):
    text = HEAD + "u1,a,Openness,3\nu1,a,age,41\nu1,a,contempt,0\n"
    reference = desk.read(text, map={"openness": "receptiveness"})
    assert desk.listed(reference) == {"u1 a receptiveness 3", "u1 a contempt 0"}
    assert reference.mapped_from == {"receptiveness": "openness"}
    assert any("Left out" in note and "age" in note for note in reference.notes)
    assert '--map "Openness=NAME"' in desk.refusal(text)


def test_a_scale_admits_any_indicator_unless_the_tool_must_score_it(desk):
    text = "unit_id,text,coder,indicator,code\nu1,Hello,a,warmth,6\n"
    assert desk.codes(text, scale="1..7") == {"u1 a warmth 6"}
    assert "--map" in desk.refusal(text, scale="1..7", text="required")


def test_every_row_is_accounted_for(desk):
    text = """
        unit_id,coder,indicator,code,occasion,adjudicated
        u1,a,curiosity,1,1,no
        u1,a,curiosity,2,2,no
        u1,b,curiosity,3,,
        u1,a,curiosity,2,,yes
        u2,a,curiosity,,,
        u2,b,curiosity,Cannot rate,,
        u2,b,other,1,,
    """
    reference = desk.read(text, map=["curiosity=curiosity"])
    account = asdict(reference.account)
    assert account.pop("exclusions")[0]["places"] == ('coded.csv, row 8, column "code"',)
    assert account == {
        "cells": 7,
        "used": 2,
        "repeats": 1,
        "adjudicated": 1,
        "missing": 1,
        "cannot_rate": 1,
        "excluded": 1,
    }
    assert desk.listed(reference) == {"u1 a curiosity 1", "u1 b curiosity 3"}
    assert desk.listed(reference, "repeat") == {"u1 a curiosity 2"}
    assert desk.listed(reference, "adjudicated") == {"u1 a curiosity 2"}
    assert desk.listed(reference, "unrated") == {"u2 b curiosity nan"}


@pytest.mark.parametrize("second", [1, 2])
def test_an_undeclared_duplicate_names_both_rows(desk, second):
    message = desk.refusal(HEAD + f"u1,a,curiosity,1\nu1,A,Curiosity,{second}\n")
    assert all(part in message for part in ("row 2", "row 3", "u1", "duplicate"))


def test_a_file_of_repeats_never_adds_independent_ratings(desk):
    repeats = desk.write(HEAD + "u00,a,curiosity,0\nu09,a,curiosity,4\n", "again.csv")
    reference = desk.read(column(3, 2), repeats=repeats)
    assert desk.listed(reference) == {"u00 a curiosity 3", "u01 a curiosity 2"}
    assert desk.listed(reference, "repeat") == {"u00 a curiosity 0"}
    assert desk.excluded(reference) == {"it repeats a rating that is not there": 1}


def test_a_consensus_or_a_mean_is_no_coder(desk):
    reference = desk.read(
        HEAD + "u1,a,curiosity,1\nu1,b,curiosity,2\nu1,Consensus,curiosity,2\nu1,mean,curiosity,1.5\n"
    )
    assert desk.listed(reference) == {"u1 a curiosity 1", "u1 b curiosity 2"}
    assert (reference.account.adjudicated, reference.account.excluded) == (1, 1)


@pytest.mark.parametrize(("coder", "doubted"), [("gold", True), ("GPT-4", True), ("Goldberg", False)])
def test_a_coder_who_may_be_an_answer_key_or_a_program_earns_a_warning(desk, coder, doubted):
    reference = desk.read(HEAD + f"u1,a,curiosity,1\nu1,{coder},curiosity,2\n")
    assert any(f'independent coder: "{coder}"' in warning for warning in reference.warnings) == doubted


def test_all_problems_come_at_once(desk):
    message = desk.refusal(HEAD + "u1,a,curiosity,2/3\nu2,a,curiosity,99\nu3,,curiosity,1\n,a,curiosity,1\n")
    assert message.startswith("4 problems")


def test_ids_that_differ_only_in_case_stay_apart_when_they_are_two_units(desk):
    assert len(desk.read(HEAD + "aB,x,curiosity,1\nAb,x,curiosity,2\n").units) == 2
    assert len(desk.read(HEAD + "aB,x,curiosity,1\nAb,y,curiosity,2\n").units) == 1


def test_the_design_of_a_sample_is_kept(desk):
    text = """
        conversation,speaker,group_id,coder,curiosity,inclusion_probability,sealed,coded_by,codebook_version,arm,seen
        w1,Ana,g1,a,1,0.25,yes,people,1.2,control,Monday
        w1,Ana,g1,b,1,0.25,yes,people,1.2,control,Friday
        w2,Ben,g1,a,1,0.5,no,people,1.2,treated,Monday
        w3,Cy,g2,a,1,1,no,people,1.2,,Monday
    """
    reference = desk.read(text)
    assert reference.unit_weight.tolist() == [4, 2, 1]
    assert reference.sealed.tolist() == [True, True, False]
    assert reference.unit_group.tolist() == [0, 0, 1]
    assert reference.attributes == {"arm": ("control", "treated", "")}
    assert (reference.coded_by, reference.codebook_version) == ("people", "1.2")
    assert "no inclusion probability" in desk.refusal(text.replace("0.5", ""))
    assert "no inclusion probability" in desk.refusal(text.replace("0.5", "50"))


def test_a_model_among_the_coders_is_never_hidden(desk):
    text = "unit_id,coder,curiosity,coded_by\nu1,a,1,people\nu1,b,1,model\n"
    assert desk.read(text).coded_by == "model"
    assert "a model gave codes" in desk.refusal(text, coded_by="people")
    assert desk.read(column(1)).coded_by == "unstated"
    assert desk.read(column(1), coded_by="model").coded_by == "model"


def test_a_unit_has_one_text_and_a_conversation_one_group(desk):
    assert "the text of u1" in desk.refusal("unit_id,text,coder,curiosity\nu1,Yes,a,1\nu1,No,b,1\n")
    assert "one group" in desk.refusal(
        "conversation,speaker,group_id,coder,curiosity\nw,A,g1,a,1\nw,B,g2,a,1\n"
    )


def test_transcripts_join_by_name_and_both_sides_list_the_unmatched(desk, transcripts):
    text = SPEAKERS + "W02.txt,zoe\u0308,a,curiosity,1\nw01,Ana,a,curiosity,3\nw01,Benn,a,curiosity,2\n"
    reference = desk.read(text, transcripts=transcripts, text="required")
    assert desk.listed(reference) == {"w01/Ana a curiosity 3", "w02/Zoë a curiosity 1"}
    assert reference.coded_without_text == ("w01/Benn",)
    assert reference.text_without_codes == ("w01/Ben", "w02/Ana")
    assert "is it w01/Ben?" in reference.warnings[0]
    scores = score_conversations(reference.conversations, load_rubric())
    assert tuple(scores.units[row] for row in reference.rows_in(scores.units)) == reference.units


def test_scoring_needs_text(desk, transcripts):
    assert "--transcripts" in desk.refusal(column(1), text="required")
    assert "w01/Ana" in desk.refusal(SPEAKERS + "x,Y,a,curiosity,1\n", transcripts=transcripts)
    assert "could be w01/Ana, w02/Ana" in desk.refusal(HEAD + "Ana,a,curiosity,1\n", transcripts=transcripts)
    assert desk.codes(HEAD + "Ben,a,curiosity,1\n", transcripts=transcripts) == {"w01/Ben a curiosity 1"}


def test_the_conversation_shown_to_coders_is_not_scored_as_each_speaker(desk):
    shown = "word " * 20
    text = f"conversation,speaker,text,coder,curiosity\nw,A,{shown},a,1\nw,B,{shown},a,2\n"
    assert "--transcripts" in desk.refusal(text, text="required")


def test_groups_put_conversations_together(desk, transcripts):
    groups = desk.write("conversation,group_id\nw01,north\nw02,north\n", "groups.csv")
    text = SPEAKERS + "w01,Ana,a,curiosity,3\nw02,Ana,a,curiosity,1\n"
    assert desk.read(text).groups == ("w01", "w02")
    assert desk.read(text, groups=groups).groups == ("north",)
    assert {c.group_id for c in desk.read(text, groups=groups, transcripts=transcripts).conversations} == {
        "north"
    }


@pytest.mark.parametrize(("first", "last"), [("Opening", "closing"), ("1", "3")])
def test_segments_are_part_of_the_key(desk, transcripts, first, last):
    text = f"conversation,speaker,segment,coder,curiosity\nw01,Ana,{first},a,3\nw01,Ana,{last},a,0\n"
    reference = desk.read(text, transcripts=transcripts)
    assert desk.listed(reference) == {"w01/Ana/opening a curiosity 3", "w01/Ana/closing a curiosity 0"}
    scores = score_conversations(reference.conversations, load_rubric(), segments=reference.segments[0])
    assert scores.words[reference.rows_in(scores.units)].tolist() == [3, 5]


def test_a_frozen_set_is_read_from_its_study_and_refused_once_changed(desk):
    desk.write("{}", "study/study.json")
    assert "study freeze" in desk.refusal(desk.folder / "study")
    for number in (2, 10):
        codes = desk.write(SPEAKERS + f"w,A,a,curiosity,{number % 7}\n", f"study/frozen/{number}/codes.csv")
        desk.write("conversation_id,speaker,text\nw,A,Why?\n", f"study/frozen/{number}/turns.csv")
        manifest = {"format": 1, "codes": "codes.csv", "transcripts": "turns.csv", "scale": "1..7"}
        desk.write(
            manifest | {"files": {"codes.csv": file_digest(codes)}}, f"study/frozen/{number}/reference.json"
        )
    reference = desk.read(desk.folder / "study", text="required")
    assert (reference.frozen_path, reference.ratings.level.tolist()) == (codes.parent, [pytest.approx(4 / 3)])
    codes.write_text(SPEAKERS + "w,A,a,curiosity,4\n", encoding="utf-8")
    assert "was changed" in desk.refusal(codes.parent)


def test_a_data_frame_and_a_set_already_read_are_accepted(desk):
    frame = pd.DataFrame({"unit_id": [1, 2], "coder": "a", "curiosity": [3.0, None]})
    reference = read_reference(frame)
    assert desk.listed(reference) == {"1 a curiosity 3"}
    assert read_reference(reference, scale=None) is reference
    with pytest.raises(InputError, match="read already"):
        read_reference(reference, scale="1..7")


@pytest.mark.parametrize(
    "content", ["", HEAD, HEAD + "u1,a,curiosity,\n", "just some words\n", "[]", "{}", "[1, 2]"]
)
def test_a_file_without_codes_is_refused(desk, content):
    name = "coded.json" if content[:1] in ("[", "{") else "coded.csv"
    assert name in desk.refusal(content, name)


def test_public_corpora_have_their_published_counts(desk, shared):
    ratings = desk.read(shared / "corpora/receptiveness_ratings/coded.csv", scale="1..7", text="required")
    assert (len(ratings.ratings), len(ratings.units), len(ratings.groups), len(ratings.coders)) == (
        2644,
        543,
        20,
        1322,
    )
    folder = shared / "corpora/convabuse"
    abuse = desk.read(folder / "coded.csv", scale="1..-3", repeats=folder / "coded_repeats.csv")
    assert (len(abuse.ratings), len(abuse.of_kind("repeat")), len(abuse.units)) == (12411, 357, 4185)


def test_scoring_needs_a_code_that_a_coder_gave(desk):
    text = "unit_id,text,coder,curiosity\nu1,Hello,a,cannot rate\n"
    assert desk.read(text).account.cannot_rate == 1
    assert "cannot rate" in desk.refusal(text, text="required")
