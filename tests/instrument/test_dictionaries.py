"""Imported dictionaries, against counts by hand."""

from fnmatch import fnmatch

import numpy as np
import pandas as pd
import pytest

import calibrant

DIC = "%\n1\tyes (Assent)\n2\tsure\n%\nagree*\t1\nagreeable\t2\nkind\t1\nkind of\t2\nnever\t1\t2\ndon't\t2\n"


@pytest.fixture
def score(tmp_path):
    def call(name, content, *texts, **options):
        (tmp_path / name).write_text(content, encoding="utf-8")
        made = calibrant.import_dictionary(tmp_path / name, out=tmp_path / "r.toml", force=True, **options)
        table = pd.DataFrame({"unit_id": [f"t{n}" for n in range(len(texts))], "text": texts})
        found = calibrant.score(table, rubric=made.location).to_frame()
        return {name: list(own.raw) for name, own in found.groupby("indicator")} | {"": made.left_out}

    return call


def test_liwc_counts_each_word_by_its_most_specific_entry(score):
    found = score(
        "a.dic", DIC, "Agreed, agreeable and never kind", "It's kind of, um, kind. Of course I don't"
    )
    assert found["yes"] == pytest.approx([100 * 3 / 5, 100 * 1 / 9])
    assert found["sure"] == pytest.approx([100 * 2 / 5, 100 * 2 / 9])


def test_negation_and_quotation_count_unless_asked(score):
    texts = "I do not agree", 'He wrote "we agree" there', "I agree"
    assert score("a.dic", DIC, *texts)["yes"] == [25, 20, 50]
    assert score("a.dic", DIC, *texts, in_context=True)["yes"] == [0, 0, 50]


def test_entries_that_cannot_be_honoured_are_named(score):
    odd = ":)\t1\nlike\t(02 134)125/464\n*ing\t1\nfine\t9\n"
    assert set(score("a.dic", DIC + odd, "fine")[""]) == {":)", "like (02 134)125/464", "*ing", "fine 9"}


def test_quanteda_keys_nest_and_do_not_take_words_from_each_other(score):
    found = score(
        "a.yml",
        "mood:\n  good: [agree*, agreed, no]\n  mild:\n  - agreeable\n  - not * bad\n",
        "agreeable agreed no one",
    )
    assert found == {"mood.good": [75], "mood.mild": [25], "": ("not * bad",)}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "word;category;weight\nbad*;tone;-2\nbadge;tone;0\ngood;tone;0,5\n"),
        ("a.dicx", "DicTerm,tone\nbad*,-2\nbadge,0\ngood,0.5\n"),
    ],
)
def test_weights_keep_their_sign(score, name, content):
    assert score(name, content, "badly good badge here")["tone"] == [100 * (-2 + 0.5) / 4]


def test_how_entries_and_categories_were_typed_makes_no_difference(score):
    found = score("a.csv", "word,category\nCafe\u0301,place\nहिन्दी,PLACE \n", "a café in हिन्दी")
    assert found == {"place": [50], "": ()}


def test_random_phrases_and_stems_equal_a_plain_search(score):
    rng, words = np.random.default_rng(0), ["aa", "ab", "abc", "b", "ba"]
    entries = ["a* b", "ab ab*", "b b* aa", "abc"]
    texts = [list(rng.choice(words, 30)) for _ in range(40)]

    def count(text):
        at = found = 0
        while at < len(text):
            fits = [
                len(parts)
                for parts in map(str.split, entries)
                if len(text) - at >= len(parts) and all(map(fnmatch, text[at:], parts))
            ]
            at, found = at + max(fits, default=1), found + bool(fits)
        return 100 * found / len(text)

    found = score("a.csv", "\n".join(["word", *entries]), *map(" ".join, texts))
    assert found["a"] == pytest.approx(list(map(count, texts)))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.dic", "agree\t1\n", "between two lines of %"),
        ("a.yml", "a:\n- *x\n", "not YAML"),
        ("a.csv", "word,category,weight\nx,a,2\ny,a,\n", "no weight"),
        ("a.csv", "word,category,weight\nx,a,lots\n", "no weight"),
        ("a.csv", "word,category,weight\nx,a,1\nx,a,2\n", "two weights"),
    ],
)
def test_bad_files_are_refused(score, name, content, message):
    with pytest.raises(calibrant.InputError, match=message):
        score(name, content, "x")


def test_publishing_its_words_takes_a_decision(score, tmp_path):
    score("a.dic", DIC, "x")
    options = {"authors": ["A Lab"], "registry": tmp_path / "releases"}
    with pytest.raises(calibrant.InputError, match="may be licensed"):
        calibrant.publish_rubric(tmp_path / "r.toml", **options)
    release = calibrant.publish_rubric(tmp_path / "r.toml", republish_words=True, **options)
    assert "turnwise" not in (release.folder / "README.md").read_text(encoding="utf-8")
