"""What a column or row is goes by its numbers, whatever it is called."""

import numpy as np
import pandas as pd
import pytest

KEYS = {"conversation": np.repeat([f"w{n}" for n in range(12)], 3), "speaker": ["P1", "P2", "P3"] * 12}
RNG = np.random.default_rng(3)
A, B, C = np.clip(np.round(RNG.normal(2, 1, (36, 1)) + RNG.normal(0, 0.7, (36, 3))), 0, 4).astype(int).T
SETTLED = np.where(np.arange(36) % 2, A, B)


def wide(**columns):
    return pd.DataFrame(KEYS | {f"curiosity_{name}": codes for name, codes in columns.items()})


def by_indicator(**columns):
    return pd.DataFrame(KEYS | {"indicator": "curiosity"} | columns)


def long(**columns):
    return by_indicator(**columns).melt([*KEYS, "indicator"], var_name="coder", value_name="code")


LAYOUTS = pytest.mark.parametrize("layout", [wide, by_indicator, long])


@LAYOUTS
@pytest.mark.parametrize("name", ["Max", "SD", "Min", "N", "Page", "Means", "Total"])
def test_a_coder_with_a_statistics_name_counts(desk, layout, name):
    table = layout(Ana=A, Ben=B, **{name: C}, average=((A + B + C) / 3).round(2))
    reference = desk.read(table)
    assert (set(reference.coders), reference.account.excluded) == ({"Ana", "Ben", name}, 36)


@LAYOUTS
@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("Max", np.maximum(A, B)),
        ("SD", (abs(A - B) / 2**0.5).round(2)),
        ("gap", abs(A - B)),
        ("Abweichung", A - B),
        ("same", (A == B).astype(int)),
        ("both", (A + B) / 2),
        ("week", np.arange(36) // 12),
    ],
)
def test_what_was_worked_out_is_no_coder_and_is_named(desk, layout, name, numbers):
    reference = desk.read(layout(Ana=A, Ben=B, **{name: numbers}))
    assert reference.coders == ("Ana", "Ben")
    assert any(name in note for note in reference.notes)


@LAYOUTS
@pytest.mark.parametrize("name", ["Final code", "Consensus rating", "Resolution", "final decision"])
def test_a_resolution_is_kept_apart(desk, layout, name):
    reference = desk.read(layout(Ana=A, Ben=B, **{name: SETTLED}))
    assert set(reference.ratings.coder) == {"Ana", "Ben"}
    assert len(reference.of_kind("adjudicated")) == 36


@LAYOUTS
@pytest.mark.parametrize("codes", [SETTLED, np.where(A == B, np.nan, SETTLED)], ids=["all", "disputed only"])
def test_a_resolution_under_any_other_name_stops_the_run(desk, layout, codes):
    table = layout(Ana=A, Ben=B, Lead=codes)
    assert "--adjudicated Lead" in desk.refusal(table)
    assert set(desk.read(table, adjudicated="lead").ratings.coder) == {"Ana", "Ben"}
    assert set(desk.read(table, independent=["Lead"]).ratings.coder) == {"Ana", "Ben", "Lead"}


def test_two_close_coders_beside_a_poor_one_are_not_suspected(desk):
    close = np.where(np.arange(36) == 0, (A + 1) % 5, A)
    assert len(desk.read(wide(Ana=A, Ben=close, Cy=(A + 1 + np.arange(36) % 3) % 5)).coders) == 3


@pytest.mark.parametrize("second", ["ana_recheck", "recoded ana"])
def test_a_coders_second_file_is_no_further_coder(desk, second):
    for name, codes in (("ana", A), ("ben", B), (second, C)):
        desk.write(pd.DataFrame(KEYS | {"curiosity": codes}).to_csv(index=False), f"in/{name}.csv")
    assert "--repeats" in desk.refusal(desk.folder / "in")


@pytest.mark.parametrize("name", ["Total", "Mean", "Max"])
def test_a_speaker_with_a_statistics_name_counts(desk, name):
    assert len(desk.read(wide(Ana=A, Ben=B).replace("P3", name)).units) == 36


@pytest.mark.parametrize("how", ["sum", "mean"])
def test_a_total_for_each_conversation_is_no_speaker(desk, how):
    table = wide(Ana=A, Ben=B)
    totals = table.groupby("conversation", as_index=False).agg(
        speaker=("speaker", lambda _: "Total"), **{name: (name, how) for name in table.columns[2:]}
    )
    reference = desk.read(pd.concat([table, totals.round(2)]))
    assert (len(reference.units), desk.excluded(reference)) == (36, {"the row is a total or a mean": 24})


def test_a_speaker_called_max_who_happens_to_equal_the_other_counts(desk):
    assert len(desk.read("conversation,speaker,curiosity_a,curiosity_b\nw,Ana,2,2\nw,Max,2,2\n").units) == 2


def test_our_own_report_is_not_read_as_codes(desk, cli):
    desk.write(wide(Ana=A, Ben=B).to_csv(index=False), "in/codes.csv")
    first = cli(
        "reliability", "--reference", desk.folder / "in", "--out", desk.folder / "in/report", "--json"
    )
    assert cli("reliability", "--reference", desk.folder / "in", "--json").json() == first.json()
    assert "report of Calibrant's" in desk.refusal(desk.folder / "in/report")


def test_a_numbered_coder_who_is_called_in_only_where_others_differ_is_a_coder(desk):
    rng = np.random.default_rng(0)
    one, two = rng.integers(0, 5, (2, 300))
    third = np.where(one == two, np.nan, np.where(rng.random(300) < 0.5, one, two))
    table = pd.DataFrame({"unit_id": range(300), "indicator": "curiosity", "rater1": one, "rater2": two})
    assert len(desk.read(table.assign(rater3=third)).coders) == 3
