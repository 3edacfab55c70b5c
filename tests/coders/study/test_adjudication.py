import openpyxl
import pytest

import calibrant
from calibrant import InputError

WIDE = "conversation,speaker,coder,warmth,scorn"
IDA, OMAR = "talk00/Ida_control", "talk00/Omar_treated"


@pytest.fixture
def disputed(assigned):
    rows = [
        "talk00,Ida_control,ana,0,1", "talk00,Ida_control,ben,3,2",
        "talk00,Omar_treated,ana,cannot rate,2", "talk00,Omar_treated,ben,1,2",
    ]  # fmt: skip
    calibrant.import_codes(assigned.study, assigned.write("codes.csv", WIDE, *rows))
    return assigned


def resolve(world, resolution=2, **options):
    queue = calibrant.queue_disagreements(world.study, out=world.folder / "queue.xlsx", force=True).file
    return calibrant.resolve_disagreements(
        world.study, world.filled_queue(queue, resolution), by="lee", **options
    )


def test_the_queue_holds_large_gaps_and_cannot_rate(disputed):
    queue = calibrant.queue_disagreements(disputed.study)
    assert [(d.unit_id, d.indicator, d.codes, d.gap) for d in queue.disagreements] == [
        (IDA, "warmth", {"ana": 0, "ben": 3}, 3),
        (OMAR, "warmth", {"ana": None, "ben": 1}, None),
    ]
    assert queue.smaller == 1
    book = openpyxl.load_workbook(queue.file)
    assert book["Queue"]["D2"].value == "ana: 0; ben: 3"
    assert "talk00" not in str([list(sheet.values) for sheet in book])
    assert len(calibrant.queue_disagreements(disputed.study, gap=1).disagreements) == 3


def test_resolutions_keep_the_reason_and_the_originals(disputed):
    before = disputed.open().standing
    result = resolve(disputed)
    assert (len(result.recorded), result.queued) == (2, 0)
    found = disputed.open().resolved[IDA, "warmth"]
    assert (found.code, found.reason, found.by, found.originals) == (
        2,
        "Read it again.",
        "lee",
        {"ana": 0, "ben": 3},
    )
    assert disputed.open().standing == before
    snapshot = disputed.snapshot()
    assert (
        calibrant.resolve_disagreements(disputed.study, disputed.folder / "queue 2.xlsx", by="lee").unchanged
        == 2
    )
    assert disputed.snapshot() == snapshot


def test_a_changed_resolution_keeps_the_earlier_one(disputed):
    resolve(disputed)
    changed = disputed.filled_queue(disputed.folder / "queue.xlsx", 1)
    assert calibrant.resolve_disagreements(disputed.study, changed, by="lee").changed == 2
    assert not calibrant.resolve_disagreements(
        disputed.study, disputed.folder / "queue 2.xlsx", by="lee"
    ).recorded
    assert [found.code for found in disputed.open().resolutions] == [2, 2, 1, 1]


def test_reliability_keeps_the_independent_codes(disputed):
    resolve(disputed)
    late = calibrant.import_codes(
        disputed.study, disputed.write("late.csv", WIDE, "talk00,Ida_control,ana,3,")
    )
    assert "not independent" in late.warnings[-1]
    frozen = calibrant.freeze_study(disputed.study, coded_by="people", partial=True)
    reference = calibrant.read_reference(disputed.study / frozen.folder, rubric=disputed.rubric)
    assert reference.of("warmth").code.tolist() == [0, 3, 1]
    assert reference.of_kind("adjudicated").code.tolist() == [2, 2]
    assert reference.of_kind("adjudicated").note.tolist() == ["Read it again."] * 2


def test_a_queue_that_is_out_of_date_resolves_nothing_unseen(disputed):
    file = disputed.filled_queue(calibrant.queue_disagreements(disputed.study).file)
    calibrant.import_codes(disputed.study, disputed.write("fix.csv", WIDE, "talk00,Ida_control,ben,4,"))
    result = calibrant.resolve_disagreements(disputed.study, file, by="lee")
    assert [found.unit_id for found in result.recorded] == [OMAR]
    assert "row 2 was passed over" in result.warnings[0]


def test_bad_rows_are_named_together(disputed):
    rows = [
        f"{IDA},warmth,7,Sure",
        f"{OMAR},warmth,2,",
        "nobody,warmth,2,Sure",
        f"{IDA},scorn,2/3,Sure",
        f"{IDA},scorn,,",
    ]
    with pytest.raises(InputError) as refused:
        calibrant.resolve_disagreements(
            disputed.study, disputed.write("q.csv", "unit_id,indicator,resolution,reason", *rows), by="lee"
        )
    assert [problem.split("row ")[1][0] for problem in refused.value.problems] == ["2", "3", "4", "5"]
    assert disputed.open().resolutions == ()
