"""`alpha` and `agreement` on whatever a user might pass: properties first, then forms and bad input."""

import json
import math
import warnings

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from calibrant import InputError, agreement, alpha
from calibrant.api.reliability import SmallSampleWarning

pytestmark = [
    pytest.mark.filterwarnings("error::RuntimeWarning"),
    pytest.mark.filterwarnings("ignore::calibrant.api.reliability.SmallSampleWarning"),
]

LEVELS = st.sampled_from(["nominal", "ordinal", "interval", "ratio"])
CODES = st.sampled_from([0, 1, 2, 4, math.nan])
TABLE = [[0, 0, 1], [1, 1, None], [2, 1, 2], [2, 2, 2], [0, None, 0], [1, 2, 1]]


def tables(codes=CODES, coders=(1, 5)):
    return st.integers(*coders).flatmap(
        lambda width: st.lists(st.lists(codes, min_size=width, max_size=width), min_size=1, max_size=14)
    )


def quietly(function, *arguments, **options):
    """A peer's answer, or NaN where it has none."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return function(*arguments, **options)
        except ValueError:
            return math.nan


def same(ours, theirs):
    return ours.estimate is None if math.isnan(theirs) else ours.estimate == pytest.approx(theirs, abs=1e-9)


@given(tables(CODES | st.integers(0, 400).map(lambda n: n / 8)), LEVELS)
def test_alpha_equals_the_krippendorff_package(table, level):
    assert same(
        alpha(table, level), quietly(krippendorff.alpha, np.array(table).T, level_of_measurement=level)
    )


@given(tables(st.sampled_from([0, 1, 2, 4]), (2, 2)), st.sampled_from([None, "linear", "quadratic"]))
def test_cohens_kappa_equals_scikit_learn(table, weights):
    peer = quietly(cohen_kappa_score, *np.array(table).T, weights=weights, labels=range(5))
    assert same(agreement(table, range(5))[f"cohen_kappa_{weights}".removesuffix("_None")], peer)


@given(tables(), st.randoms(use_true_random=False), st.sampled_from(["jackknife", "bootstrap"]))
def test_the_order_of_units_changes_no_digit(table, random, interval):
    rows = list(enumerate(table))
    found = []
    for _ in range(2):
        groups = [f"g{number // 2}" for number, _ in rows]
        found.append(agreement([row for _, row in rows], range(5), groups, interval=interval, resamples=100))
        random.shuffle(rows)
    assert found[0].to_dict() == found[1].to_dict()


@given(tables(), st.randoms(use_true_random=False))
def test_the_order_of_coders_and_empty_rows_or_columns_change_nothing(table, random):
    padded = np.pad(np.array(table, float), (0, 1), constant_values=np.nan)
    columns = random.sample(range(padded.shape[1]), padded.shape[1])
    before, after = agreement(table, range(5)), agreement(padded[:, columns], range(5))
    for name in before:
        assert after[name].estimate == pytest.approx(before[name].estimate, abs=1e-9), name
        assert after[name].se == pytest.approx(before[name].se, abs=1e-9), name


@given(tables())
def test_a_value_is_finite_and_in_its_interval_or_has_a_reason(table):
    found = agreement(table, range(5))
    json.dumps(found.to_dict(), allow_nan=False)
    for name, value in found.items():
        assert (value.ci is None) == bool(value.reason), name
        if value.ci:
            assert value.ci[0] <= value.estimate <= value.ci[1] and value.ci[0] < value.ci[1], name


@pytest.mark.parametrize(
    "ratings",
    [
        np.array(TABLE, float),
        np.ma.masked_equal([[9 if code is None else code for code in row] for row in TABLE], 9),
        pd.DataFrame(TABLE),
        pd.DataFrame(TABLE, dtype="Int64"),
        pd.DataFrame(TABLE).astype("string"),
        pd.Series(TABLE),
        tuple(map(tuple, TABLE)),
    ],
    ids=["array", "masked", "frame", "nullable", "strings", "series of rows", "tuples"],
)
def test_every_form_of_table_gives_the_same(ratings):
    assert agreement(ratings, [0, 1, 2]).to_dict() == agreement(TABLE, [0, 1, 2]).to_dict()


def test_words_follow_their_declared_order():
    labels = ["None", "some", "much"]
    words = [[None if code is None else labels[code] for code in row] for row in TABLE]
    frame = pd.DataFrame(words).astype(pd.CategoricalDtype(labels, ordered=True))
    assert alpha(words, categories=labels) == alpha(frame) == alpha(TABLE)
    assert alpha(words, "nominal").estimate == pytest.approx(alpha(TABLE, "nominal").estimate)
    assert agreement(words, labels)["alpha_ratio"].estimate is None


def test_groups_may_be_any_labels():
    wanted = alpha(TABLE, groups=[0, 0, 1, 1, 2, 2])
    assert wanted.se != alpha(TABLE).se
    for groups in (list("aabbcc"), pd.Series(list("aabbcc")), [("w", n // 2) for n in range(6)]):
        assert alpha(TABLE, groups=groups) == wanted


def test_weights_stand_for_the_units_that_were_not_sampled():
    copies = [3, 1, 1, 2, 1, 1]
    whole = [row for row, count in zip(TABLE, copies, strict=True) for _ in range(count)]
    for name in ("percent_agreement", "fleiss_kappa", "gwet_ac2_quadratic"):
        assert agreement(TABLE, weights=copies)[name].estimate == pytest.approx(
            agreement(whole)[name].estimate
        )


def test_continuous_codes_have_no_kappa():
    found = agreement([[0.1, 0.2], [1.5, 1.1], [2.2, 2.9]])
    assert "continuous" in found["fleiss_kappa"].reason and found["alpha_interval"].estimate > 0.8


def test_a_frame_has_a_row_a_statistic():
    frame = agreement(TABLE).to_frame().set_index("statistic")
    assert frame.loc["percent_agreement", "estimate"] == pytest.approx(4 / 6)
    assert "two coders" in frame.loc["cohen_kappa", "reason"]


@pytest.mark.parametrize(
    ("ratings", "options", "message"),
    [
        (TABLE * 5, {"groups": [0, 1, 2] * 10}, "only 3 groups"),
        (TABLE * 5, {"interval": "bootstrap"}, "bootstrap intervals run too narrow"),
        ([*TABLE * 20, [4, 4, 2]], {}, r"rare codes.*: code 4 \(1 unit\)"),
    ],
)
def test_small_samples_are_warned_of(ratings, options, message):
    with pytest.warns(SmallSampleWarning, match=message):
        alpha(ratings, **options)


@pytest.mark.parametrize(
    ("ratings", "options", "message"),
    [
        ([1, 2, 3], {}, "not a table"),
        ("codes.csv", {}, "not a table"),
        ([], {}, "not a table"),
        ([[1, 2], [1]], {}, r"ratings\[1\] has 1 entries, not 2"),
        (np.array([[1, np.inf]]), {}, r"ratings\[0\]\[1\] is inf"),
        ([[1, math.inf]], {}, r"ratings\[0\]\[1\] is inf"),
        (np.array([[1, 99], [7, 1]]), {"categories": [0, 1]}, r"(?s)\[0\]\[1\] is 99.*\[1\]\[0\] is 7"),
        ([["lo", "hj"]], {"categories": ["lo", "hi"]}, "'hj', which is not among the categories"),
        (TABLE, {"categories": [0, 1, 1, 2]}, "each point of the scale once"),
        (TABLE, {"categories": 5}, "each point of the scale once"),
        (TABLE, {"groups": [1, 2]}, "groups has 2 entries, and ratings has 6 rows"),
        (TABLE, {"groups": [1, 1, None, 2, 2, 2]}, r"groups\[2\] is missing"),
        (TABLE, {"weights": [1, 1, 0, 1, 1, 1]}, "weights must hold a number above 0"),
        (TABLE, {"level": "likert"}, "Choose one of nominal, ordinal, interval, ratio"),
        (TABLE, {"interval": "bca", "resamples": 5, "seed": -1}, "3 problems"),
        (pd.DataFrame({"unit_id": [1, 1], "coder": [1, 2], "code": [3, 3]}), {}, "one rating a row"),
    ],
)
def test_bad_input_is_named(ratings, options, message):
    with pytest.raises(InputError, match=message):
        alpha(ratings, **options)


@pytest.mark.parametrize("header", ["item", "Unnamed: 0", "Text ID", "subject"])
def test_a_column_of_ids_is_not_taken_for_a_coder(header):
    with pytest.raises(InputError, match="not a coder"):
        alpha(pd.DataFrame({header: range(4), "coder1": [1, 2, 2, 3], "coder2": [1, 2, 3, 3]}))


def test_a_table_with_coders_in_rows_is_queried():
    with pytest.warns(SmallSampleWarning) as caught:
        alpha([[1, 2, 3, 3, 2, 1], [1, 2, 3, 2, 2, 1]], groups=iter("ab"))
    assert "2 units and 6 coders" in str(caught[0].message)


def test_an_intraclass_correlation_above_one_is_disowned():
    with pytest.warns(SmallSampleWarning):
        found = agreement([[2, 0], [0, 2], [2, 1]])
    # MSR = 1/6, MSC = 1/6 and MSE = 13/6, so the ratio is -2 / -0.5.
    assert (found["icc_2_k"].estimate, found["icc_2_k"].ci) == (pytest.approx(4), None)
    assert "Do not cite it" in " ".join(found.notes)
