"""How well the built-in rubrics agree with people's labels on public corpora.

    python benchmarks/validity.py CORPORA [--rubric dialogue|stress] [--development]

CORPORA holds a folder for each corpus, as docs/validation.md describes. The output is that page's tables.
Whoever is writing a rubric uses --development, and scores the set-aside part only at the end.
The page says how often that part has been scored: keep the count true.
"""

import argparse
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from calibrant import formatting
from instrument.conversation import Conversation
from instrument.rubric import built_in_versions, load_rubric
from instrument.scores import Scores
from instrument.scoring import score_conversations
from reliability.estimate import Estimate
from reliability.ranks import auc, auc_difference, spearman, spearman_difference

SET_ASIDE_PERCENT = 40
SPEARMAN, AUC = "Spearman", "AUC"
#: Shorter contributions say little about a speaker's level.
LEAST_MEETING_WORDS = 300


class Comparison(NamedTuple):
    indicator: str
    file: str
    label: str
    measure: str
    #: No text of it was read or fitted on, so all of it is set aside.
    whole: bool = False
    #: Lower codes mean more of the behaviour, and a mean below 0 counts as present.
    negative: bool = False


COMPARISONS = {
    "dialogue": (
        Comparison("receptiveness", "receptiveness_ratings/coded_pooled.csv", "receptive", SPEARMAN),
        Comparison("receptiveness", "receptiveness_ratings/coded.csv", "receptiveness", SPEARMAN, whole=True),
        Comparison("receptiveness", "receptiveness_dialogues/coded.csv", "partn_rcptv", SPEARMAN, whole=True),
        Comparison("contempt", "unhealthy_comments/coded.csv", "condescending", AUC),
        Comparison("contempt", "unhealthy_comments/coded.csv", "hostile", AUC),
        Comparison("contempt", "unhealthy_comments/coded.csv", "dismissive", AUC),
        Comparison("contempt", "convabuse/coded.csv", "is_abuse", AUC, negative=True),
        Comparison("curiosity", "epitome/coded.csv", "explorations", SPEARMAN),
        Comparison("personal_disclosure", "offmychest/coded.csv", "Information_disclosure", AUC),
        Comparison("personal_disclosure", "offmychest/coded.csv", "Emotional_disclosure", AUC),
    ),
    "stress": (
        Comparison("stress", "sad_stress/coded.csv", "avg_severity", SPEARMAN),
        Comparison("stress", "sad_stress/coded.csv", "is_stressor", AUC),
        Comparison("stress", "covid_worry/self_report.csv", "anxiety", SPEARMAN),
        Comparison("stress", "covid_worry/self_report.csv", "worry", SPEARMAN),
    ),
}


def is_set_aside(group_id: str) -> bool:
    """The same groups on every machine. Nobody who writes a rubric reads these."""
    return int(hashlib.sha256(group_id.encode("utf-8")).hexdigest(), 16) % 100 < SET_ASIDE_PERCENT


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, dtype=str, encoding="utf-8")


def labelled_units(corpora: Path, comparison: Comparison) -> pd.DataFrame:
    """A row a unit, with its text, group, mean code and part."""
    ratings = read(corpora / comparison.file)
    if "measure" in ratings:
        ratings = ratings.rename(columns={"measure": "indicator", "value": "code"})
        ratings = ratings.merge(read((corpora / comparison.file).with_name("texts.csv")), on="unit_id")
    ratings = ratings[ratings.indicator == comparison.label].astype({"code": float})
    units = ratings.groupby("unit_id").agg(
        text=("text", "first"), group=("group_id", "first"), code=("code", "mean")
    )
    if comparison.measure == AUC:
        units["code"] = units.code < 0 if comparison.negative else units.code >= 0.5
    return units.assign(set_aside=units.group.map(is_set_aside) | comparison.whole)


def association(values: ArrayLike, units: pd.DataFrame, measure: str) -> Estimate:
    return (auc if measure == AUC else spearman)(values, units.code, groups=units.group)


def tf_idf(train: pd.DataFrame, test: pd.DataFrame) -> ArrayLike:
    """An untuned bag-of-words model, for scale."""
    words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[?!]", min_df=2, sublinear_tf=True)
    predicted: ArrayLike = make_pipeline(words, Ridge(alpha=3)).fit(train.text, train.code).predict(test.text)
    return predicted


def row(corpora: Path, comparison: Comparison, rubrics: Sequence[str], *, development: bool) -> list[str]:
    every = labelled_units(corpora, comparison)
    units, others = every[every.set_aside != development], every[~every.set_aside]
    texts = [Conversation.of_text(str(unit_id), text) for unit_id, text in units.text.items()]
    scored = [score_conversations(texts, load_rubric(rubric)) for rubric in rubrics]
    raws = [scores.raw[:, scores.indicators.index(comparison.indicator)] for scores in scored]
    difference = auc_difference if comparison.measure == AUC else spearman_difference
    has_model = not (development or comparison.whole)
    return [
        formatting.label(comparison.indicator),
        f"`{comparison.file.partition('/')[0]}`, {comparison.label}",
        f"{len(units):,}",
        comparison.measure,
        *(formatting.estimate(association(raw, units, comparison.measure)) for raw in raws),
        formatting.estimate(difference(raws[-1], raws[0], units.code, groups=units.group)),
        formatting.estimate(association(scored[0].words, units, comparison.measure)),
        formatting.estimate(association(tf_idf(others, units), units, comparison.measure))
        if has_model
        else "",
        " → ".join(formatting.percent(float(np.mean(raw == 0))) for raw in raws),
    ]


def meeting_scores(corpora: Path, rubric: str) -> Scores:
    meetings = read(corpora / "meetings/turns.csv").groupby("conversation_id")
    talks = [Conversation(str(n), str(n), list(turns.speaker), list(turns.text)) for n, turns in meetings]
    return score_conversations(talks, load_rubric(rubric))


def meeting_rows(corpora: Path, rubrics: Sequence[str]) -> Iterator[list[str]]:
    """Unlabelled speech shows how often each indicator is silent, and how often contempt is a false alarm."""
    scored = [meeting_scores(corpora, rubric) for rubric in rubrics]
    for column, indicator in enumerate(scored[0].indicators):
        cells = [formatting.label(indicator), f"{np.sum(scored[0].words >= LEAST_MEETING_WORDS):,}"]
        for scores in scored:
            spoke = scores.words >= LEAST_MEETING_WORDS
            cells.append(formatting.percent(float(np.mean(scores.raw[spoke, column] == 0))))
            cells.append(" / ".join(map(str, np.bincount(scores.level[spoke, column], minlength=5))))
        yield cells


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def report(corpora: Path, name: str, *, development: bool) -> None:
    # Version 0.0.0 is a sketch kept for history.
    versions = [version for version in built_in_versions(name) if version != "0.0.0"]
    rubrics = [f"{name}@{version}" for version in versions]
    print(", ".join(load_rubric(rubric).signature for rubric in rubrics), end="\n\n")
    comparisons = [c for c in COMPARISONS[name] if not (c.whole and development)]
    print_table(
        [
            "Indicator",
            "Corpus, label",
            "Texts",
            "Measure",
            *versions,
            "Gain",
            "Word count",
            "TF-IDF",
            "Silent",
        ],
        [row(corpora, comparison, rubrics, development=development) for comparison in comparisons],
    )
    if name == "dialogue":
        by_version = [f"{version} {what}" for version in versions for what in ("silent", "at levels 0 to 4")]
        print_table(["Indicator", "Speakers", *by_version], list(meeting_rows(corpora, rubrics)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--rubric", choices=list(COMPARISONS), help="only this instrument")
    parser.add_argument("--development", action="store_true", help="use the part that may be read")
    options = parser.parse_args()
    for name in [options.rubric] if options.rubric else COMPARISONS:
        report(options.corpora, name, development=options.development)


if __name__ == "__main__":
    main()
