"""Folds that keep each group whole."""

from collections.abc import Sequence

import numpy as np

from calibration.fit.overlap import DISTINCTIVE_WORDS, Fingerprint
from reliability.arrays import Integers


def grouped_folds(groups: Integers, *, folds: int, seed: int) -> Integers:
    """Each unit's fold. It depends on the sorted groups and the seed, never on the order of units.

    With fewer groups than folds, each group is a fold.
    """
    from sklearn.model_selection import GroupKFold

    distinct, position = np.unique(groups, return_inverse=True)
    fold = np.zeros(len(distinct), dtype=np.intp)
    if len(distinct) > 1:
        splitter = GroupKFold(min(folds, len(distinct)), shuffle=True, random_state=seed % 2**32)
        for number, (_, held_out) in enumerate(splitter.split(distinct, groups=distinct)):
            fold[held_out] = number
    return fold[position]


def linked_groups(groups: Integers, texts: Sequence[Fingerprint], *, at_least: int) -> Integers:
    """Join groups that hold the same text, so that no fit is judged on a copy of what it learned from.

    Groups stay as they are if fewer than `at_least` would be left, as when all read out one script.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first_group: dict[str, int] = {}
    partners = [
        first_group.setdefault(text.hash, group) if text.words >= DISTINCTIVE_WORDS else group
        for group, text in zip(groups.tolist(), texts, strict=True)
    ]
    size = int(groups.max()) + 1
    links = coo_array((np.ones(len(groups)), (groups, np.array(partners))), shape=(size, size))
    linked = connected_components(links, directed=False)[1][groups].astype(np.intp)
    return linked if len(np.unique(linked)) >= at_least else groups
