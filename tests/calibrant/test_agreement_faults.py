"""Faults that users report of other agreement tools, each with its right answer."""

import itertools
import tracemalloc

import pytest
from pytest import approx

from calibrant import InputError, agreement, alpha
from calibrant.api.reliability import SmallSampleWarning

pytestmark = pytest.mark.filterwarnings("ignore::calibrant.api.reliability.SmallSampleWarning")


def long_form(path, table, copies=1):
    rows = [
        f"u{unit},c{coder},curiosity,{code}\n"
        for unit, row in enumerate(table)
        for coder, code in enumerate(row)
        if code is not None
    ]
    path.write_text("unit_id,coder,indicator,code\n" + "".join(rows * copies), encoding="utf-8")
    return path


def test_a_gap_is_not_a_category():
    assert alpha([[1, 1, None], [2, None, 2], [None, 3, 3], [1, 1, 1]], "nominal").estimate == 1


@pytest.mark.parametrize("gap", ["N/A", "", " ", "NA", float("nan")])
def test_spreadsheet_blanks_are_gaps(gap):
    assert alpha([[1, 1, gap], [2, gap, 2], [gap, 3, 3], [1, 1, 1]], "nominal").estimate == 1


def test_an_unknown_placeholder_is_named():
    with pytest.raises(InputError, match=r"ratings\[0\]\[2\] is 'skip'"):
        alpha([[1, 1, "skip"], [2, "skip", 2]], "nominal")


def test_fleiss_kappa_takes_unequal_numbers_of_coders():
    found = agreement([[0, 0, 0], [0, 1, None], [1, 1, 1], [1, 1, None]], [0, 1])
    assert found["fleiss_kappa"].estimate == approx(7 / 15)


def test_every_rating_the_same():
    found = agreement([[2, 2]] * 3, [1, 2, 3])
    for name in ("cohen_kappa", "fleiss_kappa", "alpha_nominal", "alpha_ordinal", "icc_2_1"):
        assert found[name].estimate is None and found[name].reason
    assert found["percent_agreement"].estimate == found["gwet_ac1"].estimate == 1


def test_the_only_variation_is_in_a_unit_rated_once():
    found = alpha([[0, 0], [0, 0], [1, None]], "nominal")
    assert found.estimate is None and "all the same" in found.reason


def test_nothing_to_compare(cli, tmp_path):
    table = [[1, None], [None, 2], [3, None]]
    assert {(value.estimate, value.reason) for value in agreement(table).values()} == {
        (None, "no unit has two ratings")
    }
    done = cli("reliability", "--reference", long_form(tmp_path / "c.csv", table), "--out", tmp_path / "out")
    assert done.status == 2 and "no unit has two ratings" in done.err
    assert not (tmp_path / "out").exists()


def test_one_disagreement_gives_alpha_zero_with_a_note_on_prevalence():
    found = agreement([[0, 0]] * 9 + [[0, 1]], [0, 1])
    assert found["alpha_nominal"].estimate == found["cohen_kappa"].estimate == 0
    assert found["percent_agreement"].estimate == approx(0.9)
    assert found["gwet_ac1"].estimate == approx(161 / 181)
    assert "prevalence: 95% of the codes are 0" in found.notes[0]
    # No replicate moves alpha, which must not be read as certainty.
    assert found["alpha_nominal"].ci is None and "no interval" in found["alpha_nominal"].reason


def test_consistency_is_not_absolute_agreement(cli, tmp_path):
    table = [[1, 3], [2, 4], [3, 5], [4, 6], [5, 7]]
    found = agreement(table)
    assert [found[f"icc_{model}_1"].estimate for model in (1, 2, 3)] == approx([3 / 7, 5 / 9, 1])
    cli(
        "reliability",
        "--reference",
        long_form(tmp_path / "c.csv", table),
        "--scale",
        "1..7",
        "--out",
        tmp_path,
    )
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "ICC(2,1): one coder, absolute agreement" in page and "ICC(3,1): one coder, consistency" in page


def test_rows_are_units_for_the_estimate_and_the_interval():
    found = alpha([[1, 1, 2], [2, 2, 2], [3, 3, 3], [1, 1, 1]], "nominal")
    # Without each of the four units in turn, alpha is 1, 1 - 8/23, 1 - 8/20 and 1 - 8/26.
    left_out = [1, 15 / 23, 12 / 20, 18 / 26]
    centre = sum(left_out) / 4
    assert found.estimate == approx(36 / 47)
    assert found.se == approx((3 / 4 * sum((value - centre) ** 2 for value in left_out)) ** 0.5)


def test_ratings_are_not_read_as_counts():
    assert agreement([[1, 2, 3], [3, 2, 1], [2, 2, 2]])["fleiss_kappa"].estimate == approx(-1 / 8)


def test_duplicate_rows_are_refused(cli, tmp_path):
    table = [[0, 0], [1, 1], [0, 1]]
    done = cli("reliability", "--reference", long_form(tmp_path / "twice.csv", table, copies=2))
    assert done.status == 2 and "u0" in done.err and "c0" in done.err
    found = agreement([["x", "x"], ["y", "y"], ["x", "y"]], ["x", "y"])
    assert (found["cohen_kappa"].estimate, found["alpha_nominal"].estimate) == approx((0.4, 4 / 9))


def test_an_unused_middle_category_keeps_its_distance():
    table = [[0, 1], [1, 1], [1, 4], [4, 4], [0, 0]]
    for categories in (range(5), None):
        assert agreement(table, categories)["cohen_kappa_quadratic"].estimate == approx(9 / 14)


def test_labels_are_never_sorted_as_text():
    pairs = [(0, 0), (0, 1), (1, 1), (1, 2), (2, 2)]
    for labels in (["low", "medium", "high"], ["8", "9", "10"]):
        table = [[labels[a], labels[b]] for a, b in pairs]
        assert agreement(table, labels)["cohen_kappa_linear"].estimate == approx(6 / 11)
    for function in (agreement, alpha):
        with pytest.raises(InputError, match="order cannot be guessed"):
            function([["low", "low"], ["medium", "high"]])


def test_the_ordinal_distance_is_of_mid_ranks():
    assert alpha([[1, 2], [2, 2], [2, 3], [4, 4], [1, 1], [2, 2]]).estimate == approx(2237 / 2952)


def test_the_ratio_distance_at_zero():
    assert alpha([[0, 0], [0, 1], [1, 1], [2, 2], [2, 1]], "ratio").estimate == approx(37 / 67)


def test_weights_are_in_the_chance_term():
    assert alpha(list(itertools.product([1, 2, 3], repeat=2)), "interval").estimate == approx(1 / 18)


def test_complete_data_with_three_coders():
    assert alpha([[1, 1, 2], [2, 2, 2], [1, 1, 1]], "nominal").estimate == approx(0.6)


def test_a_single_unit_gives_zero_and_a_warning():
    with pytest.warns(SmallSampleWarning, match="one unit says nothing about reliability"):
        found = alpha([[1, 1, 1, 2]], "nominal")
    assert found.estimate == 0 and found.ci is None


def test_the_interval_narrows_as_units_are_added():
    few, many = (alpha([[0, 0], [1, 1], [0, 1], [1, 1], [0, 0]] * copies, "nominal") for copies in (4, 16))
    assert (few.estimate, many.estimate) == approx((0.61, 0.6025))
    assert (few.se, many.se) == approx((0.1807, 0.0897), abs=5e-5)


@pytest.mark.parametrize("level", ["interval", "ordinal", "nominal", "ratio"])
def test_continuous_scores_take_little_memory(level):
    table = [[i, i + 0.5] for i in range(200)]
    assert alpha(table, "interval").estimate == approx(0.99996259, abs=5e-9)
    tracemalloc.start()
    alpha(table, level)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # One table of every value against every other would take 1.28 MB.
    assert peak < 1_000_000
