import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calibrant import InputError, fit_cuts
from calibration.fit.cuts import best_cuts, unreachable_levels


def qwk(levels, codes, weights):
    observed = np.average((levels - codes) ** 2, weights=weights)
    expected = np.average((levels[:, None] - codes) ** 2, weights=np.outer(weights, weights))
    return 1 - observed / expected


def negative_mae(levels, codes, weights):
    return -np.average(np.abs(levels - codes), weights=weights)


def noisy_sample(seed):
    rng = np.random.default_rng(seed)
    trait = rng.normal(size=24)
    raw = np.round(np.maximum(0, 1 + 1.5 * trait * rng.choice([1, 1, -1]) + rng.normal(size=24)))
    codes = np.round(np.clip(2 + trait + rng.normal(0, 0.7, 24), 0, 4) * 1.5) / 1.5
    return raw, codes, rng.uniform(0.2, 5, 24)


@pytest.mark.parametrize(("objective", "merit"), [("qwk", qwk), ("mae", negative_mae)])
@pytest.mark.parametrize("ceiling", [np.inf, 1.0])
@pytest.mark.parametrize("seed", range(6))
def test_the_fit_equals_brute_force(objective, merit, ceiling, seed):
    raw, codes, weights = noisy_sample(seed)
    options = itertools.combinations_with_replacement(sorted({*raw, 1.0, np.inf}), 4)
    best = max(merit(np.searchsorted(c, raw, "right"), codes, weights) for c in options if c[1] <= ceiling)
    ceilings = [ceiling, ceiling, np.inf, np.inf]
    cuts = best_cuts(raw, codes, weights, levels=5, objective=objective, ceilings=ceilings)
    assert merit(np.searchsorted(cuts, raw, "right"), codes, weights) == pytest.approx(best, abs=1e-10)
    assert cuts[1] <= ceiling


def test_matching_gives_each_level_the_coders_share():
    codes = [0] * 4 + [1] * 2 + [2] + [3] + [4] * 2
    fit = fit_cuts(range(1, 11), codes[::-1])
    assert fit.cuts == (4.5, 6.5, 7.5, 8.5)
    assert fit.shares == pytest.approx((0.4, 0.2, 0.1, 0.1, 0.2))


def test_a_fractional_code_counts_towards_its_nearest_level():
    assert fit_cuts([1, 2, 3, 4], [0.49, 0.5, 1.49, 1.5], levels=3).cuts == (1.5, 3.5)


def test_yes_or_no_codes_give_equal_cuts():
    fit = fit_cuts([0, 0.1, 0.2, 1.9, 2.0], [0, 0, 0, 4, 4])
    assert fit.cuts == (1, 1, 1, 1)
    assert fit.empty_levels == (1, 2, 3)


def test_tied_zeros_are_not_split():
    fit = fit_cuts([0] * 6 + [1, 2, 3, 4], [0, 0, 0, 0, 1, 1, 2, 2, 3, 4])
    assert fit.cuts == (0.5, 0.5, 2.5, 3.5)
    assert unreachable_levels(fit.cuts, lowest=0) == (1,)
    assert unreachable_levels((0, 0, 1, 2), lowest=0) == (0, 1)


@pytest.mark.parametrize("objective", ["match", "qwk", "mae"])
def test_a_weight_counts_as_copies(objective):
    raw, codes, _ = noisy_sample(3)
    copies = np.arange(24) % 4
    weighted = fit_cuts(raw, codes, objective=objective, weights=copies)
    assert weighted.cuts == fit_cuts(raw.repeat(copies), codes.repeat(copies), objective=objective).cuts


def test_codes_may_have_a_column_per_coder_and_gaps():
    table = pd.DataFrame({"a": [0, 1, None], "b": [0, None, 1]}, dtype="Int64")
    assert fit_cuts([1, 2, 3], table, levels=2).cuts == (1.5,)


@given(
    st.lists(st.tuples(st.floats(-1e300, 1e300), st.integers(0, 4)), min_size=1, max_size=12),
    st.sampled_from(["match", "qwk", "mae"]),
)
def test_cuts_are_finite_ordered_and_blind_to_row_order(rows, objective):
    cuts = fit_cuts(*zip(*rows, strict=True), objective=objective).cuts
    assert np.isfinite(cuts).all()
    assert list(cuts) == sorted(cuts)
    assert fit_cuts(*zip(*rows[::-1], strict=True), objective=objective).cuts == cuts


def test_neighbouring_floats_are_still_told_apart():
    raw = [1.0, np.nextafter(1.0, 2)]
    assert fit_cuts(raw, [0, 1], levels=2).shares == (0.5, 0.5)


@pytest.mark.parametrize(
    ("raw", "codes", "options", "message"),
    [
        ([1, 2], [0, 7], {}, "codes holds 7"),
        ([1, np.nan], [0, 1], {}, r"raw\[1\] is nan"),
        ([1, 2], [0], {}, "one row for each score"),
        ([], [], {}, "at least one"),
        ([1, 2], [None, None], {}, "nothing to fit"),
        (["a", 2], [0, 1], {}, "must hold numbers"),
        ([1, 2], [0, 1], {"objective": "best"}, "match, qwk, mae"),
        ([1, 2], [0, 1], {"weights": [1, -1]}, "0 or more"),
        ([1, 2], [0, 0], {"levels": 1}, "2 or more"),
    ],
)
def test_bad_input_is_named(raw, codes, options, message):
    with pytest.raises(InputError, match=message):
        fit_cuts(raw, codes, **options)
