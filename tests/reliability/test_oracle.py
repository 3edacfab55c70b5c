"""Values confirmed by independent programs."""

import json
from pathlib import Path

import numpy as np
import pytest

from reliability.agreement import agreement
from reliability.ratings import Ratings

FILES = sorted((Path(__file__).parents[2] / "fixtures/oracle").glob("*.json"))
CASES = [case for file in FILES for case in json.loads(file.read_text(encoding="utf-8"))["cases"]]


def test_the_cases_are_there():
    assert len(CASES) == 34


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_every_statistic(case):
    found = agreement(Ratings.from_table(np.array(case["ratings"], float)), case["categories"])
    wanted = case.get("icc_listwise", {}) | case.get("full_precision", case["expected"])
    for name, value in wanted.items():
        if not name.endswith("_se"):
            assert found[name].estimate == pytest.approx(value, abs=1e-9), name
    for name in case.get("undefined", []):
        if not name.endswith("_se"):
            assert found[name].estimate is None and found[name].reason, name


# Large-sample formulas do not hold for a table with a handful of positive codes.
LARGE = [c for c in CASES if "extra" in c and len(c["ratings"]) >= 60 and "skewed" not in c["features"]]


@pytest.mark.parametrize("case", LARGE, ids=lambda case: case["name"])
def test_jackknife_errors_are_near_the_large_sample_ones(case):
    found = agreement(Ratings.from_table(np.array(case["ratings"], float)), case["categories"])
    names = [name for name in case["extra"] if name.startswith(("cohen", "alpha"))]
    assert names
    for name in names:
        assert found[name.removesuffix("_se")].se == pytest.approx(case["extra"][name], rel=0.15), name
