from collections import Counter, defaultdict

import pytest

import calibrant
from calibrant import InputError


def teams(world):
    found = defaultdict(set)
    for item in world.items():
        if item.role == "sample":
            found[item.unit_id.split("/")[0]].add(item.coder)
    return found


@pytest.mark.parametrize(("coders", "count"), [("abc", 12), ("abcd", 20), ("abcde", 23), ("abcdefg", 9)])
def test_pairs_rotate_evenly(world, coders, count):
    world.start(count)
    calibrant.assign_coders(world.study, list(coders), batches=2)
    pairs = Counter(frozenset(team) for team in teams(world).values())
    possible = len(coders) * (len(coders) - 1) // 2
    assert {len(pair) for pair in pairs} == {2}
    assert len(pairs) == min(possible, count)
    assert set(pairs.values()) <= {count // possible, count // possible + 1}
    loads = Counter(coder for team in teams(world).values() for coder in team)
    assert max(loads.values()) - min(loads.values()) <= 1


def test_overlap_is_the_share_that_gets_a_team(world):
    world.start(20)
    calibrant.assign_coders(world.study, "ana,ben,cy,dee", overlap=0.25, per_unit=3)
    assert Counter(map(len, teams(world).values())) == {1: 15, 3: 5}


def test_each_coder_has_their_own_order(assigned):
    ana, ben = ([item.unit_id for item in assigned.items(coder)] for coder in ("ana", "ben"))
    assert sorted(ana) == sorted(ben)
    assert sorted(ana) != ana != ben


def test_repeats_and_gold_are_whole_passages_under_new_ids(world):
    world.start(18)
    world.add_gold(8, training=0.25)
    calibrant.assign_coders(world.study, ["ana", "ben"], batches=3, repeats=0.2, gold=0.1)
    items = world.items("ana")
    assert len({item.id for item in world.items()}) == len(world.items())
    assert set(Counter((item.batch, item.page) for item in items).values()) == {3}
    first = {item.unit_id: item.batch for item in items if item.role == "sample"}
    repeats = [item for item in items if item.role == "repeat"]
    assert len(repeats) == 4 * 3  # a fifth of 18 passages, rounded up
    assert all(first[item.unit_id] < item.batch for item in repeats)
    hidden = {gold.text.id for gold in world.open().gold if not gold.training}
    gold = [item for item in items if item.role == "gold"]
    assert {item.batch for item in gold} == {1, 2, 3}
    assert {item.unit_id.split("/")[0] for item in gold} <= hidden
    assert len({item.unit_id for item in gold}) == len(gold)


def test_a_repeat_within_one_batch_comes_much_later(world):
    world.start(12)
    calibrant.assign_coders(world.study, ["ana", "ben"], repeats=0.25)
    pages = {(item.unit_id, item.role): item.page for item in world.items("ana")}
    gaps = [page - pages[unit, "sample"] for (unit, role), page in pages.items() if role == "repeat"]
    assert len(gaps) == 9
    assert min(gaps) >= 4


def test_a_pilot_then_a_revised_codebook_then_the_rest(world):
    world.start()
    assert calibrant.assign_coders(world.study, ["ana", "ben"], conversations=4).unassigned == 8
    revised = world.write(
        "revised.toml", world.rubric.read_text(encoding="utf-8").replace("A trace.", "Once.")
    )
    change = calibrant.revise_codebook(world.study, revised)
    assert change.reworded == ("warmth",)
    calibrant.assign_coders(world.study, ["ANA", "cy"])
    assert {(i.coder, i.batch, i.codebook) for i in world.items()} == {
        ("ana", 1, change.previous),
        ("ben", 1, change.previous),
        ("ana", 2, change.codebook),
        ("cy", 2, change.codebook),
    }
    calibrant.write_packets(world.study, form="html")
    assert "A trace." in world.packet("ana", "batch-1", "html").read_text(encoding="utf-8")
    assert "A trace." not in world.packet("ana", "batch-2", "html").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="assigned already"):
        calibrant.assign_coders(world.study, ["ana", "ben"])


def test_the_work_of_a_coder_who_leaves_is_passed_on(assigned):
    half = assigned.returned("ben", code=lambda item, _: 1 if item.page <= 6 else None)
    calibrant.import_codes(assigned.study, [half, assigned.returned("ana")])
    calibrant.assign_coders(assigned.study, ["ana", "cy"], take_over="ben", repeats=0)
    assert {i.unit_id for i in assigned.items("cy")} == {
        i.unit_id for i in assigned.items("ben") if i.page > 6
    }
    assert {item.coder for item in assigned.open().awaited} == {"cy"}


def test_gold_from_the_sample_is_refused(world):
    world.start()
    file = world.write("gold.csv", "conversation,speaker,coder,warmth", "talk00,Ida_control,expert,1")
    with pytest.raises(InputError, match="shown the answers"):
        calibrant.add_gold(world.study, file, transcripts=world.folder / "talk")


def test_gold_takes_the_majority_and_is_added_once(world):
    world.start()
    rows = ["key00,Ida_control,x,1,0", "key00,Ida_control,y,1,1", "key00,Ida_control,z,3,2"]
    file = world.write("gold.csv", "conversation,speaker,coder,warmth,scorn", *rows)
    added = calibrant.add_gold(world.study, file, transcripts=world.transcripts("key", 1))
    assert {key: gold.code for key, gold in world.open().gold_codes.items()} == {
        ("key00/Ida_control", "warmth"): 1
    }
    assert any("no majority" in warning for warning in added.warnings)
    assert calibrant.add_gold(world.study, file, transcripts=world.folder / "key").codes == 0


def test_bad_requests_are_named_together(world):
    world.start()
    with pytest.raises(InputError) as refused:
        calibrant.assign_coders(world.study, ["../ana", "Ben", "ben"], overlap=25, batches=0)
    assert len(refused.value.problems) == 4
    assert world.items() == []


def test_a_speaker_who_is_left_out_is_not_rated_in_gold_either(world):
    world.start(leave_out="Wen_control")
    world.add_gold(training=0)
    calibrant.assign_coders(world.study, ["ana", "ben"])
    assert "gold" in {item.role for item in world.items()}
    assert {item.unit_id.split("/")[1] for item in world.items()} == {"Ida_control", "Omar_treated"}
