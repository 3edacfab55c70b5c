import numpy as np
import pytest

from reliability.association import pearson
from reliability.partial import partial_pearson
from reliability.questionnaires import cronbach_alpha, equivalence_p_value


def test_cronbachs_alpha_by_hand():
    # The items' variances are 1 and 1, and the total (3, 3, 6) has variance 3: 2 * (1 - 2/3).
    assert cronbach_alpha(np.array([[1.0, 2], [2, 1], [3, 3]])).estimate == pytest.approx(2 / 3)


@pytest.mark.parametrize("items", [np.ones((4, 2)), np.arange(4.0)[:, None], np.empty((0, 3))])
def test_alpha_is_undefined_without_variation_or_a_second_item(items):
    found = cronbach_alpha(items)
    assert found.estimate is None
    assert found.reason


def test_equivalence_is_shown_just_when_the_interval_is_within_the_margin():
    a, b = np.random.default_rng(0).normal(size=(2, 80))
    found = pearson(a, b)
    assert equivalence_p_value(found, margin=max(map(abs, found.ci)), groups=80) == pytest.approx(0.05)


def test_a_constant_control_changes_nothing_and_a_perfect_one_leaves_nothing():
    a, b = np.random.default_rng(1).normal(size=(2, 30))
    assert partial_pearson(a, b, np.ones(30)).estimate == pytest.approx(np.corrcoef(a, b)[0, 1])
    assert partial_pearson(a, b, 2 * a + 1).estimate is None
