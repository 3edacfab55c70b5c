import pytest

import calibrant
from instrument.conversation import Conversation
from instrument.transcripts.speakers import is_facilitator

ASKS, TELLS = "What makes you say that about the bus lane?", "The bus comes at nine."


def sessions(leader):
    """The participants ask only in the opening third, and the leader only in the closing one."""
    texts = [TELLS, ASKS, ASKS, TELLS, TELLS, TELLS, ASKS, TELLS, TELLS]
    return [Conversation(f"w{n}", f"w{n}", [leader, f"Ana {n}", f"Ben {n}"] * 3, texts) for n in range(6)]


def summary(cohort):
    return cohort.participants, cohort.indicators["curiosity"].thirds.change.tool.estimate


@pytest.mark.parametrize("options", [{}, {"pseudonyms": True}])
def test_a_facilitator_is_left_out_and_that_is_said(options):
    cohort = calibrant.analyze_cohort(sessions("Facilitator"), **options)
    assert summary(cohort) == (12, -1)
    assert any(
        "is no participant" in warning and "--keep-facilitators" in warning for warning in cohort.warnings
    )


def test_an_alias_may_say_who_led():
    assert summary(calibrant.analyze_cohort(sessions("Maria"), aliases={"Maria": "Moderator"})) == (12, -1)


def test_saved_scores_leave_them_out_too_unless_they_are_kept(cli, tmp_path):
    calibrant.score(sessions("Host"), segments=3).to_frame().to_csv(tmp_path / "scores.csv", index=False)
    assert summary(calibrant.analyze_cohort(tmp_path / "scores.csv")) == (12, -1)
    kept = calibrant.analyze_cohort(tmp_path / "scores.csv", keep_facilitators=True)
    assert summary(kept) == (18, pytest.approx((1 - 2) / 3))
    assert (
        cli("cohort", tmp_path / "scores.csv", "--keep-facilitators", "--json").json()["participants"] == 18
    )


def test_facilitators_alone_name_the_option():
    with pytest.raises(calibrant.InputError, match="--keep-facilitators"):
        calibrant.analyze_cohort(Conversation("w", "w", ["Host", "Co-host"], [ASKS, TELLS]))


@pytest.mark.parametrize(
    ("leads", "labels"),
    [
        (
            True,
            "FACILITATOR|The facilitator|Facilitator 2|Moderator_1|Co-facilitator|Cofacilitator|Interviewer",
        ),
        (
            True,
            "Maria (facilitator)|Facilitator Maria|Host|host2|Co-Host|Maria (Host, me)|Maria - Host|Host: Jo",
        ),
        (False, "Interviewee|Anna Host|Host family mother|Hostetler|Ghost|Moderate voter|Participant 1"),
    ],
)
def test_which_labels_are_roles(leads, labels):
    assert [label for label in labels.split("|") if is_facilitator(label) != leads] == []
