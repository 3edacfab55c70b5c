import csv
import io
import json

import pytest

OWN = {
    "StartDate": "startDate", "Status": "status", "IPAddress": "ipAddress", "Progress": "progress",
    "Finished": "finished", "ResponseId": "_recordId", "RecipientEmail": "recipientEmail",
    "LocationLatitude": "locationLatitude",
}  # fmt: skip


def qualtrics(questions, responses, separator=",", own_texts=None):
    """Each response is its status, whether it was finished, and its answers."""
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
    writer.writerow([*OWN, *questions])
    writer.writerow([*(own_texts or OWN), *questions.values()])
    writer.writerow(json.dumps({"ImportId": name}) for name in [*OWN.values(), *questions])
    for number, (status, finished, *answers) in enumerate(responses, 1):
        writer.writerow(
            ["2025-03-04", status, "192.0.2.1", 100, finished, f"R_{number}", "a@example.org", 1, *answers]
        )
    return stream.getvalue()


ONE_UNIT = {
    "Q1": "Your coder ID", "conversation": "conversation", "speaker": "speaker",
    "Q2_1": "Rate the speaker - Curiosity", "Q2_2": "Rate the speaker - Contempt", "Q2_9_TEXT": "Curiosity "
    "- why?",
}  # fmt: skip
LOOP = {f"{n}_Q1_1": "Rate the speaker - Curiosity" for n in (1, 2)}


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8"), ("\t", "utf-16")])
def test_qualtrics_without_previews_unfinished_responses_or_private_columns(desk, separator, encoding):
    responses = [
        (0, 1, "c1", "w01", "Ana", 3, 0, "asks"),
        (4, "True", "c2", "w01", "Ana", "2 - Mixed", "Minimal", ""),
        ("Survey Preview", 1, "c1", "w01", "Ana", 4, 4, ""),
        (0, "False", "c3", "w01", "Ana", 4, "", ""),
    ]
    german = ["Startdatum", "Antworttyp", "IP", "Fortschritt", "Beendet", "Antwort-ID", "E-Mail", "Breite"]
    reference = desk.read(desk.write(qualtrics(ONE_UNIT, responses, separator, german), encoding=encoding))
    assert desk.listed(reference) == {
        "w01/Ana c1 curiosity 3", "w01/Ana c1 contempt 0", "w01/Ana c2 curiosity 2", "w01/Ana c2 contempt 1",
    }  # fmt: skip
    assert desk.excluded(reference) == {"it is a survey preview": 2, "the response is unfinished": 2}
    assert reference.attributes == {}


def test_qualtrics_is_known_by_its_import_ids_alone(desk):
    text = 'unit_id,coder,Q1\nUnit,Name,Curiosity\n"{""ImportId"":""u""}","{""ImportId"":""c""}","{""ImportId"":""QID1""}"\nu1,a,2\n'  # noqa: E501
    assert desk.codes(text) == {"u1 a curiosity 2"}
    assert (
        desk.codes(text, column=["contempt=Q1"])
        == desk.codes(text, map=["Q1=contempt"])
        == {"u1 a contempt 2"}
    )


def test_legacy_qualtrics_keeps_its_first_respondent(desk):
    text = (
        "\ufeffV1,V2,V5,V7,V10,unit_id,Q1_1,\n"
        "ResponseID,ResponseSet,EmailAddress,Status,Finished,unit_id,Rate-Curiosity,\n"
        "R_1,Default,a@example.org,0,1,u1,3,\nR_2,Default,b@example.org,0,1,u1,2,\n"
    )
    assert desk.codes(text) == {"u1 R_1 curiosity 3", "u1 R_2 curiosity 2"}


def test_a_qualtrics_workbook_has_two_header_rows(desk):
    rows = [
        ["StartDate", "ResponseId", "unit_id", "Q1"],
        ["Start Date", "Response ID", "unit_id", "Curiosity"],
        ["x", "R_1", "u1", 2],
    ]
    assert desk.codes(desk.workbook({"Sheet0": rows})) == {"u1 R_1 curiosity 2"}


def test_a_qualtrics_loop_needs_its_map(desk):
    text = qualtrics(LOOP, [(0, 1, 3, 0), (0, 1, 2, 999)])
    loops = desk.write("iteration,conversation,speaker\n2,w01,Ben\n1,w01,Ana\n", "loops.csv")
    assert "--loops" in desk.refusal(text, text="required")
    assert "--loops" in desk.read(text, missing=999).warnings[0]
    assert 'row 5, column "2_Q1_1": 999' in desk.refusal(text, loops=loops)
    assert desk.codes(text, loops=loops, missing=999) == {
        "w01/Ana R_1 curiosity 3", "w01/Ben R_1 curiosity 0", "w01/Ana R_2 curiosity 2",
    }  # fmt: skip
    assert "iteration 2" in desk.refusal(text, loops=desk.write("iteration,unit_id\n1,u1\n", "short.csv"))


def test_qualtrics_recodes_start_at_one(desk):
    text = qualtrics(LOOP, [(0, 1, 1, 5)])
    assert "--scale 1..5" in desk.refusal(text)
    assert desk.read(text, scale="1..5").ratings.level.tolist() == [0, 4]


def test_recodes_with_a_gap_are_pointed_out(desk):
    text = qualtrics(LOOP, [(0, 1, 1, 2), (0, 1, 4, 2)] * 8)
    assert any("No code is 3" in warning for warning in desk.read(text, scale="1..4").warnings)


REDCAP = """
    study_no,redcap_repeat_instrument,redcap_repeat_instance,redcap_survey_identifier,conversation,speaker,site,intake_complete,coding_timestamp,rater,curiosity,flags___1,coding_complete
    1,,,,w01,Ana,north,2,,,,,
    1,coding,1,,,,,,[not completed],c2,3,1,2
    1,coding,2,,,,,,2025-01-01,c1,2,0,0
"""


def test_redcap_repeats_take_their_unit_from_the_parent_row(desk):
    reference = desk.read(REDCAP, scale="0..4")
    assert desk.listed(reference) == {"w01/Ana c2 curiosity 3", "w01/Ana c1 curiosity 2"}
    assert reference.attributes["site"] == ("north",)
    assert desk.excluded(reference) == {"the row holds a record's details, not its codes": 1}
    assert "Incomplete" in reference.warnings[0]


def test_a_redcap_instance_is_not_a_coder(desk):
    text = REDCAP.replace("rater", "who")
    assert "An instance number is not a coder" in desk.refusal(text)
    assert desk.read(text, column=["coder=who"]).coders == ("c1", "c2")


def test_redcap_labels_with_a_dictionary_decimal_commas_and_missing_codes(desk):
    desk.write("Record ID,Coder,Curiosity,Complete?,Contempt,Complete?\n7,a,Never,Complete,UNK,Complete\n"
               '8,a,Rarely,Complete,"1,54",Unverified\n', "in/data.csv")  # fmt: skip
    desk.write('Variable / Field Name,Field Label,"Choices, Calculations, OR Slider Labels"\n'
               'cur,Curiosity,"0, Never | 1, Rarely"\n', "in/dictionary.csv")  # fmt: skip
    codes = desk.codes(desk.folder / "in", missing=["UNK"], continuous=True)
    assert codes == {"7 a curiosity 0", "8 a curiosity 1", "8 a contempt 1.54"}


def test_redcap_events_are_units_of_one_group(desk):
    text = "id,redcap_event_name,coder,curiosity,coding_complete\n1,pre_arm_1,a,1,2\n1,post_arm_1,a,3,2\n"
    reference = desk.read(text)
    assert desk.listed(reference) == {"1/pre_arm_1 a curiosity 1", "1/post_arm_1 a curiosity 3"}
    assert reference.groups == ("1",)


def test_redcap_double_entry(desk):
    reference = desk.read("record_id,curiosity,coding_complete\n5--1,1,2\n5--2,3,2\n5,2,2\n")
    assert desk.listed(reference) == {"5 entry 1 curiosity 1", "5 entry 2 curiosity 3"}
    assert reference.of_kind("adjudicated").code.tolist() == [2]


def test_a_title_above_an_export_and_a_total_below_change_nothing(desk):
    survey = qualtrics(LOOP, [(0, 1, 3, 0)])
    assert desk.codes("Round 2\n\n" + survey) == {"loop 1 R_1 curiosity 3", "loop 2 R_1 curiosity 0"}
    records = "Round 2\n" + REDCAP.lstrip("\n") + "Total,,,,,,,,,,5,,\n"
    assert desk.codes(records) == {"w01/Ana c2 curiosity 3", "w01/Ana c1 curiosity 2"}


@pytest.mark.parametrize("status", ["Survey Preview Spam", "EX Spam", 40, 9, 256])
def test_every_kind_of_spam_is_left_out(desk, status):
    assert desk.read(qualtrics(LOOP, [(32, 1, 3, 0), (status, 1, 4, 4)])).coders == ("R_1",)


def test_a_question_outside_the_loop_is_no_code_of_its_units(desk):
    questions = {"Q0": "Practice: rate this speaker - Contempt", **LOOP}
    assert desk.read(qualtrics(questions, [(0, 1, 2, 3, 0)])).indicators == ("curiosity",)


def test_any_incomplete_form_with_codes_is_pointed_out(desk):
    text = "record_id,coder,curiosity,first_complete,contempt,second_complete\n1,a,1,0,2,2\n"
    assert "Incomplete" in desk.read(text).warnings[0]
