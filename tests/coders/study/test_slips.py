"""What happens when a lead makes the usual slips, or pastes a suggested command."""

import json
import shlex

import pytest

import calibrant
from instrument.files.errors import InputError


def test_gold_stays_out_of_the_groups_that_were_given_at_the_draw(world):
    groups = {f"talk{n:02}": f"w{n}" for n in range(6)} | {"key00": "w1", "key01": "elsewhere"}
    world.start(6, groups=groups)
    added = world.add_gold(3)
    assert {gold.text.id: gold.text.group_id for gold in world.open().gold} == {
        "key01": "elsewhere",
        "key02": "key02",
    }
    assert any("in the sample: key00" in warning for warning in added.warnings)


def test_gold_takes_the_alias_that_its_warning_suggests(world, cli):
    world.start(4)
    talk = world.write(
        "old.txt", "Ana Ruiz: Thanks.", "Bo: Well.", "Ana Ruiz: Yes.", "Bo: No.", "Ana: Thanks."
    )
    codes = world.write("g.csv", "conversation,speaker,warmth,scorn", "old,Ana Ruiz,2,0")
    done = cli(
        "study",
        "gold",
        world.study,
        codes,
        "--transcripts",
        talk,
        "--alias",
        "Ana=Ana Ruiz",
        "--leave-out",
        "Bo",
    )
    assert done.status == 0, done.err
    assert [unit.unit_id for unit in world.open().passages["old"][0].units] == ["old/Ana Ruiz"]


@pytest.mark.parametrize(("leave_out", "warned"), [((), True), ("facilitator", False)])
def test_a_facilitator_who_would_be_rated_is_pointed_out(world, leave_out, warned):
    talk = world.write("a.txt", "Facilitator: Welcome.", "Bo: Thanks.", "Facilitator: Go on.", "Bo: No.")
    sample = world.start_with(talk, leave_out=leave_out)
    assert any('--leave-out "Facilitator"' in warning for warning in sample.warnings) == warned


def test_strata_match_conversations_whatever_their_case(world):
    strata = world.write("s.csv", "Session ID,arm", *(f"TALK{n:02}.txt,{'ab'[n % 2]}" for n in range(6)))
    assert [(s.name, s.population) for s in world.start(6, strata=strata).strata] == [("a", 3), ("b", 3)]


def test_a_pasted_placeholder_never_enters_the_record(world):
    world.start(4)
    with pytest.raises(InputError, match="CODER only stands for a name"):
        calibrant.assign_coders(world.study, ["ana", "CODER"])
    with pytest.raises(InputError, match="NAME only stands for a name"):
        calibrant.resolve_disagreements(world.study, "queue.xlsx", by="NAME")


def test_an_error_suggests_a_command_on_this_study(world):
    world.study = world.folder / "mon étude"
    world.start(4)
    with pytest.raises(InputError) as caught:
        calibrant.write_packets(world.study)
    assert shlex.split(caught.value.problems[0].partition("run: ")[2])[2:4] == ["assign", str(world.study)]


@pytest.mark.parametrize(("first_try", "suggested"), [(None, "gold"), (1, "assign")])
def test_another_try_is_suggested_only_while_there_is_gold_for_it(world, first_try, suggested):
    world.start(4)
    world.add_gold(2, training=1)
    calibrant.assign_coders(world.study, "dee", training=True, conversations=first_try)
    calibrant.import_codes(
        world.study, world.returned("dee", code=lambda *_: "cannot rate" if _[1] == "scorn" else 1)
    )
    assert not calibrant.qualify_coder(world.study, "dee").passed
    [retry] = calibrant.study_status(world.study).alternatives
    assert shlex.split(retry.command)[2] == suggested


def test_a_conversation_that_is_spelled_otherwise_is_named_and_not_guessed(assigned):
    rows = ("talk00,Ida_control,ana,1,1", "Talk 1,Ida_control,ana,2,2")
    imported = calibrant.import_codes(
        assigned.study, assigned.write("a.csv", "conversation,speaker,coder,warmth,scorn", *rows)
    )
    assert imported.coders[0].added == 2
    assert "the sample has only 'talk01'" in " ".join(imported.warnings)


def test_a_packet_is_described_in_one_line(assigned):
    calibrant.write_packets(assigned.study, coders="ANA")
    imported = calibrant.import_codes(assigned.study, assigned.filled_workbook("ana", "batch-1"))
    assert imported.notes == ("back from ana batch-1.xlsx: ana's packet batch-1, with 72 of 72 codes.",)


def test_an_unfinished_copy_that_arrives_late_is_pointed_out_and_can_be_undone(assigned):
    final = assigned.returned("ana")
    calibrant.import_codes(assigned.study, final)
    before = {slot: code.code for slot, code in assigned.open().standing.items()}
    rows = json.loads(final.read_text(encoding="utf-8"))[:10]
    rows[0]["code"] = (rows[0]["code"] + 1) % 5
    late = calibrant.import_codes(assigned.study, assigned.write("draft.json", json.dumps(rows)))
    assert any("lacks some codes that are on record (62)" in warning for warning in late.warnings)
    calibrant.import_codes(assigned.study, final, force=True)
    assert {slot: code.code for slot, code in assigned.open().standing.items()} == before


@pytest.fixture
def disagreeing(assigned):
    """Ben's warmth is always two or three levels from Ana's, on all 36 units."""

    def off(item, name):
        return (assigned.true_code(item, name) + 2 * (name == "warmth")) % 5

    calibrant.import_codes(assigned.study, [assigned.returned("ana"), assigned.returned("ben", code=off)])
    return assigned


def test_codes_mended_towards_a_partner_are_pointed_out_until_undone(disagreeing):
    world, said = disagreeing, "36 of 36 corrections brought codes of ben closer"
    mended = calibrant.import_codes(world.study, world.returned("ben", name="agreed.json"))
    assert said in " ".join(mended.warnings)
    assert said in " ".join(calibrant.freeze_study(world.study, coded_by="model").warnings)
    calibrant.import_codes(world.study, world.folder / "ben-None.json", force=True)
    assert "closer" not in " ".join(calibrant.freeze_study(world.study, coded_by="model").warnings)


def test_a_queue_given_to_import_is_sent_to_resolve(disagreeing):
    filled = disagreeing.filled_queue(calibrant.queue_disagreements(disagreeing.study).file)
    with pytest.raises(InputError, match=r"is a queue of disagreements.*study resolve"):
        calibrant.import_codes(disagreeing.study, filled)


def test_a_resolution_of_cannot_rate_keeps_a_unit_from_the_tool_but_not_from_the_coders_alpha(world):
    """Both coders give the truth, but for three units where both are far from it and from each other."""
    world.start(seal=0)
    calibrant.assign_coders(world.study, ["ana", "ben"], repeats=0, gold=0)
    garbled = [unit for (unit, name), code in world.truth.items() if name == "warmth" and code < 2][:3]

    def giving(wrong):
        return lambda i, name: (
            wrong if name == "warmth" and i.unit_id in garbled else world.true_code(i, name)
        )

    calibrant.import_codes(
        world.study, [world.returned(c, code=giving(n)) for c, n in (("ana", 2), ("ben", 4))]
    )
    calibrant.freeze_study(world.study, coded_by="model")
    before = calibrant.reliability(world.study, rubric=world.rubric).indicators["warmth"]
    filled = world.filled_queue(calibrant.queue_disagreements(world.study).file, "cannot rate")
    calibrant.resolve_disagreements(world.study, filled, by="lee")
    assert calibrant.freeze_study(world.study, coded_by="model").adjudicated == 3

    fit = calibrant.calibrate(world.study, rubric=world.rubric)
    rows, warmth = fit.held_out_scores().query("indicator == 'warmth'"), fit.indicators["warmth"]
    assert (len(rows), set(rows.unit_id) & set(garbled), fit.indicators["scorn"].units) == (33, set(), 36)
    assert warmth.held_out.after["qwk"].estimate == pytest.approx(1)
    assert "3 codes" in " ".join(fit.warnings)
    after = calibrant.reliability(world.study, rubric=world.rubric).indicators["warmth"]
    assert (before.tool.units, after.tool.units, after.coders) == (36, 33, 2)
    assert before.alpha == after.alpha == warmth.between.alpha and after.alpha.estimate < 1
    cohort = calibrant.analyze_cohort(world.folder / "talk", rubric=world.rubric, reference=world.study)
    # This rubric's cuts are out of reach, so the corrected mean is that of the codes that count.
    rest = [code for (unit, name), code in world.truth.items() if name == "warmth" and unit not in garbled]
    assert cohort.indicators["warmth"].overall.mean_level.corrected.estimate == pytest.approx(sum(rest) / 33)


def test_gold_that_was_resolved_as_cannot_rate_is_no_gold(world):
    world.start()
    rows = [f"key00,{who},{c},1" for who in ("Ida_control", "Wen_control") for c in "ab"]
    file = world.write(
        "g.csv", "conversation,speaker,coder,warmth", *rows, "key00,Ida_control,consensus,cannot rate"
    )
    assert calibrant.add_gold(world.study, file, transcripts=world.transcripts("key", 1)).codes == 1


def test_drift_says_when_the_gold_is_too_little_to_test(world):
    world.start()
    world.add_gold(2, training=0)
    calibrant.assign_coders(world.study, ["ana", "ben"], batches=2, gold=0.2)
    calibrant.import_codes(world.study, [world.returned("ana"), world.returned("ben")])
    assert "too few to test" in " ".join(calibrant.coder_drift(world.study).warnings)
    with pytest.raises(InputError, match=r"End its name in \.html"):
        calibrant.coder_drift(world.study, out=world.folder / "drift")
