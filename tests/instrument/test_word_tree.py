"""Finding sequences of words, against a search that tries every place."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from instrument.scanner.word_tree import WordTree

SEQUENCES = st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=4), max_size=8)


@given(SEQUENCES, st.lists(st.integers(0, 3), max_size=30))
def test_every_occurrence_is_found_once(sequences, text):
    words = np.array([word for sequence in sequences for word in sequence], dtype=int)
    tree = WordTree(words, np.array([len(sequence) for sequence in sequences], dtype=int), 3)
    found = [
        (number, start)
        for starts, nodes in tree.walk(np.array(text, dtype=int), np.array([*text, 0]))
        for start, node in zip(starts, nodes, strict=True)
        for number in np.flatnonzero(tree.ending == node)
    ]
    assert sorted(found) == [
        (number, start)
        for number, sequence in enumerate(sequences)
        for start in range(len(text))
        if text[start : start + len(sequence)] == sequence
    ]
