import shutil

import pandas as pd
import pytest

import calibrant
from calibrant import InputError
from coders.study.seal import log_sealed_use, sealed_uses
from instrument.conversation import Conversation


def code_all(world, code=None):
    calibrant.assign_coders(world.study, ["ana", "ben"], repeats=0.2, gold=0.2)
    calibrant.import_codes(world.study, [world.returned(coder, code=code) for coder in ("ana", "ben")])


def read(world, path=None):
    return calibrant.read_reference(path or world.study, rubric=world.rubric, text="required")


def test_the_frozen_set_carries_the_design_and_stands_alone(world):
    sample = world.start(30, conversations=12, enrich="scorn", seal=0.25)
    world.add_gold(training=0)
    code_all(world)
    frozen = calibrant.freeze_study(world.study, coded_by="people")
    copy = shutil.copytree(world.study / frozen.folder, world.folder / "elsewhere")
    for folder in ("talk", "key", "study"):
        shutil.rmtree(world.folder / folder)
    reference, drawn = read(world, copy), {found.id: found for found in sample.conversations}
    assert (reference.digest, reference.codebook_version, reference.coded_by) == (
        frozen.digest,
        sample.codebook,
        "people",
    )
    assert {unit.conversation for unit in reference.units} == set(drawn)
    assert reference.inclusion_probability.tolist() == [
        drawn[u.conversation].probability for u in reference.units
    ]
    assert reference.sealed.tolist() == [drawn[unit.conversation].sealed for unit in reference.units]
    assert (len(reference.ratings), len(reference.of_kind("repeat"))) == (12 * 3 * 2 * 2, 3 * 3 * 2 * 2)
    assert all(
        world.truth[row.unit_id, row.indicator] == row.code for row in reference.to_frame().itertuples()
    )
    assert reference.warnings == ()


SHAPES = {
    "texts": ({"007": "=Thanks,\r\nthanks", "b/1": "Nonsense; “really”"}, {}),
    "thirds": (
        Conversation("a/b", "g", ["Ida", "Al", "Mo"] * 3, [f"-Thanks {'so ' * n}much" for n in range(9)]),
        {"segments": 3},
    ),
    "left out": (
        Conversation(
            "c",
            "c",
            ["Host", "Ida", None, "Mo"],
            ["Hi?", "Thanks.", "Noise", "No."],
            left_out=frozenset(["Host"]),
        ),
        {},
    ),
    "unlabelled": (Conversation("diary", "diary", [None, None], ["Thanks all.", "Nonsense."]), {}),
    "divided": (
        pd.DataFrame(
            {
                "conversation_id": "c",
                "segment": ["pre", "pre", "post"],
                "speaker": ["Ida", "Mo", "Ida"],
                "text": ["Thanks.", "No.", "Hm."],
            }
        ),
        {},
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_kind_of_unit_scores_the_same_once_frozen(world, shape):
    texts, options = SHAPES[shape]
    world.start_with(texts, **options)
    code_all(world, lambda *_: 1)
    calibrant.freeze_study(world.study, coded_by="people")
    reference = read(world)
    assert {unit.unit_id for unit in reference.units} == set(world.open().sampled_units)
    before, after = (
        calibrant.score(t, rubric=world.rubric, **options) for t in (texts, reference.conversations)
    )
    assert (
        after.raw[reference.rows_in(after.units)].tolist()
        == before.raw[reference.rows_in(before.units)].tolist()
    )


def test_a_set_never_changes_and_a_correction_makes_the_next(world):
    world.start()
    code_all(world)
    first = calibrant.freeze_study(world.study, coded_by="people")
    files = world.snapshot(world.study / first.folder)
    assert not calibrant.freeze_study(world.study, coded_by="people").is_new
    calibrant.import_codes(world.study, world.returned("ana", code=lambda *_: 4))
    assert "changed since" in calibrant.study_status(world.study).steps[-1].detail
    second = calibrant.freeze_study(world.study, coded_by="people")
    assert (second.folder, read(world).digest) == ("frozen/2", second.digest)
    assert second.digest != first.digest
    assert world.snapshot(world.study / first.folder) == files
    (world.study / first.folder / "codes.csv").write_bytes(files["codes.csv"] + b"x")
    assert "was changed after" in calibrant.study_status(world.study).warnings[0]


def test_who_coded_must_be_said_and_a_model_stays_a_model(assigned):
    calibrant.import_codes(assigned.study, assigned.returned("ana"), coded_by="model")
    calibrant.import_codes(assigned.study, assigned.returned("ben"))
    with pytest.raises(InputError, match=r"who coded \(ben\)"):
        calibrant.freeze_study(assigned.study)
    frozen = calibrant.freeze_study(assigned.study, coded_by="people")
    assert (frozen.coded_by, frozen.coders) == ("model", {"ana": "model", "ben": "people"})


def test_a_partial_set_is_a_smaller_sample(world):
    world.start(20, conversations=10, seal=0)
    calibrant.assign_coders(world.study, ["ana", "ben"], conversations=4)
    calibrant.import_codes(world.study, world.returned("ana"))
    with pytest.raises(
        InputError, match="12 units are awaited from ben, and 6 conversations are not assigned"
    ):
        calibrant.freeze_study(world.study, coded_by="people")
    assert not calibrant.freeze_study(world.study, coded_by="people", partial=True).complete
    assert set(read(world).inclusion_probability) == {4 / 20}


def test_freezing_again_does_not_reset_the_log_of_the_seal(world):
    world.start()
    code_all(world)
    calibrant.freeze_study(world.study, coded_by="people")
    log_sealed_use(world.study / "frozen" / "1", reference="a", rubric="r", candidate="c")
    calibrant.freeze_study(world.study, coded_by="model")
    log_sealed_use(world.study / "frozen" / "2" / "reference.json", reference="b", rubric="r", candidate="d")
    assert [(use.number, use.reference) for use in sealed_uses(world.study)] == [(1, "a"), (2, "b")]


def test_a_notice_on_the_transcripts_reaches_the_frozen_set(world):
    (world.transcripts("talk", 2) / ".notice").write_text("These talks are made up.", encoding="utf-8")
    world.start(2)
    code_all(world)
    calibrant.freeze_study(world.study, coded_by="people")
    assert "These talks are made up." in read(world).warnings
