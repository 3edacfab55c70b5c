import json

import openpyxl
import pandas as pd
import pytest

import calibrant
from calibrant import InputError

WIDE = "conversation,speaker,coder,warmth,scorn"


def codes(world):
    return {
        (s.coder, s.unit_id, s.indicator): code.code
        for s, code in world.open().standing.items()
        if s.occasion == 1
    }


def test_both_packets_give_the_true_codes(assigned):
    calibrant.write_packets(assigned.study)
    result = calibrant.import_codes(
        assigned.study, [assigned.filled_workbook("ana", "batch-1"), assigned.returned("ben")]
    )
    assert codes(assigned) == {
        (coder, *key): code for key, code in assigned.truth.items() for coder in ("ana", "ben")
    }
    assert [(count.added, count.awaited) for count in result.coders] == [(72, 0), (72, 0)]
    assert any("agree on all 72" in warning for warning in result.warnings)


def test_importing_twice_changes_nothing(assigned):
    calibrant.write_packets(assigned.study)
    calibrant.import_codes(assigned.study, assigned.returned("ana"))
    before = assigned.snapshot()
    for again in (assigned.returned("ana", name="copy.json"), assigned.filled_workbook("ana", "batch-1")):
        assert calibrant.import_codes(assigned.study, again).number is None
    assert assigned.snapshot() == before


def test_a_correction_keeps_the_earlier_code_and_the_old_file_cannot_undo_it(assigned):
    old = assigned.write("old.csv", WIDE, "talk00,Ida_control,ana,1,2")
    new = assigned.write("new.csv", WIDE, "talk00,Ida_control,ana,3,")
    calibrant.import_codes(assigned.study, old)
    [correction] = calibrant.import_codes(assigned.study, [old, new]).corrections
    assert (correction.indicator, correction.before, correction.after) == ("warmth", 1, 3)
    history = [(r.indicator, r.code, r.file, r.counts) for r in calibrant.code_history(assigned.study).codes]
    assert history == [
        ("scorn", 2, "old.csv", True),
        ("warmth", 1, "old.csv", False),
        ("warmth", 3, "new.csv", True),
    ]
    again = calibrant.import_codes(assigned.study, old)
    assert again.number is None
    assert "old.csv was passed over" in again.warnings[-1]
    calibrant.import_codes(assigned.study, old, force=True)
    assert codes(assigned)["ana", "talk00/Ida_control", "warmth"] == 1


def test_two_new_files_that_conflict_are_refused(assigned):
    files = [assigned.write(f"v{code}.csv", WIDE, f"talk00,Ida_control,ana,{code},0") for code in (1, 2)]
    with pytest.raises(InputError, match=r"v1\.csv, row 2.*v2\.csv, row 2.*older file first"):
        calibrant.import_codes(assigned.study, files)
    assert codes(assigned) == {}


@pytest.mark.parametrize(
    ("name", "lines", "options"),
    [
        (
            "long.csv",
            ["Session;Participant;Rater;Dimension;Score", "TALK00.txt;ida_control;Ana;Warmth;3 - Clear"],
            {},
        ),
        ("columns.csv", ["conversation,speaker,warmth_ana,warmth_ben", "talk00,Ida_control,3,"], {}),
        ("coding_ana_final2.csv", ["conversation,speaker,warmth", "talk00,Ida_control,3"], {}),
        ("sheet.csv", ["conversation,speaker,warmth", "talk00,Ida_control,3"], {"coder": "ana"}),
        (
            "survey.csv",
            [WIDE, "talk00,Ida_control,AB,4,99"],
            {"coder": "ab=ana", "scale": "1..5", "missing": 99},
        ),
        ("ids.csv", ["unit_id,coder,warmth", "talk00/Ida_control,ana,3"], {}),
    ],
)
def test_other_layouts_go_through_the_one_reader(assigned, name, lines, options):
    calibrant.import_codes(assigned.study, assigned.write(name, *lines), **options)
    assert codes(assigned) == {("ana", "talk00/Ida_control", "warmth"): 3}


def test_a_study_needs_no_assignments(world):
    world.start(2, seal=0)
    rows = [(unit, coder, name, code) for (unit, name), code in world.truth.items() for coder in ("x", "y")]
    calibrant.import_codes(world.study, pd.DataFrame(rows, columns=["unit_id", "coder", "indicator", "code"]))
    assert calibrant.freeze_study(world.study, coded_by="people").ratings == 24


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("talk00,Ida_control,anna,1,0", "no coder 'anna'"),
        ("talk00,Ada_control,ana,1,0", r"row 2.*no unit 'talk00/Ada_control'.*Ida_control"),
        ("talk00,Ida_control,ana,2/3,0", r'row 2, column "warmth".*2/3'),
        ("other,Ida_control,ana,1,0", "no code for this study"),
    ],
)
def test_one_bad_file_stops_the_whole_import(assigned, row, message):
    before = assigned.snapshot()
    with pytest.raises(InputError, match=message):
        calibrant.import_codes(
            assigned.study, [assigned.returned("ben"), assigned.write("bad.csv", WIDE, row)]
        )
    assert assigned.snapshot() == before


def test_a_bad_cell_in_a_workbook_is_named(assigned):
    calibrant.write_packets(assigned.study)
    book = openpyxl.load_workbook(path := assigned.filled_workbook("ana", "batch-1"))
    book["Codes"]["D4"] = "2?"
    book.save(path)
    with pytest.raises(InputError, match="sheet Codes, cell D4"):
        calibrant.import_codes(assigned.study, path)


def test_foreign_and_mislabelled_packets_are_refused(assigned):
    file = assigned.returned("ana")
    with pytest.raises(InputError, match="marked as ben's, but it is ana's packet"):
        calibrant.import_codes(assigned.study, file, coder="ben")
    calibrant.sample_study(
        assigned.folder / "other", assigned.folder / "talk", rubric=assigned.rubric, seed=1
    )
    with pytest.raises(InputError, match="packet of another study"):
        calibrant.import_codes(assigned.folder / "other", file)


def test_a_code_between_two_levels_is_refused(assigned):
    file = assigned.write("seven.csv", WIDE, "talk00,Ida_control,ana,2,1")
    with pytest.raises(InputError, match="2 falls between two levels"):
        calibrant.import_codes(assigned.study, file, scale="1..7")


def test_units_outside_the_sample_are_reported(assigned):
    file = assigned.write("all.csv", WIDE, "talk00,Ida_control,ana,1,0", "other,Sam,ana,1,0")
    assert "2 codes were left out, since their units are not in the sample: other/Sam" in " ".join(
        calibrant.import_codes(assigned.study, file).warnings
    )


def test_a_folder_may_name_the_coder(assigned):
    for coder, code in (("ana", 1), ("ben", 2)):
        (assigned.folder / "back" / coder).mkdir(parents=True)
        assigned.write(f"back/{coder}/codes.csv", "conversation,speaker,warmth", f"talk00,Ida_control,{code}")
    calibrant.import_codes(assigned.study, assigned.folder / "back")
    assert {key[0]: code for key, code in codes(assigned).items()} == {"ana": 1, "ben": 2}


def test_the_page_sent_back_in_place_of_its_download_is_explained(assigned):
    calibrant.write_packets(assigned.study, form="html")
    with pytest.raises(InputError, match="press D"):
        calibrant.import_codes(assigned.study, assigned.packet("ana", "batch-1", "html"))


def test_the_shared_layouts_give_the_known_alpha(world, fixtures):
    expected = json.loads((fixtures / "coded" / "expected.json").read_text(encoding="utf-8"))
    units = pd.read_csv(fixtures / "coded" / "long.csv")[["conversation", "speaker"]].drop_duplicates()
    rubric = (
        world.rubric.read_text(encoding="utf-8").replace("warmth", "curiosity").replace("scorn", "contempt")
    )
    rubric = world.write("coded.toml", rubric)
    for number, name in enumerate(["column_per_coder.csv", "file_per_coder", "label_studio.json"]):
        study = world.folder / f"study{number}"
        calibrant.sample_study(study, units.assign(text="Hello."), rubric=rubric, seal=0)
        calibrant.import_codes(study, fixtures / "coded" / name)
        calibrant.freeze_study(study, coded_by="people")
        found = calibrant.reliability(study, rubric=rubric).to_dict()["indicators"]
        alphas = {name: own["agreement"]["alpha_ordinal"]["estimate"] for name, own in found.items()}
        assert alphas == pytest.approx(expected["alpha_ordinal"])
