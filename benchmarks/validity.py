"""How well the built-in rubrics agree with people's labels on public corpora.

    python benchmarks/validity.py CORPORA [--rubric dialogue|stress] [--development]

CORPORA holds a folder for each corpus, as docs/validation.md describes. The output is that page's tables.
Whoever is writing a rubric uses --development, and scores the set-aside part only at the end.
The page says how often that part has been scored: keep the count true.
"""

import argparse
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
from instrument.rubric.model import Rubric
from instrument.scores import Scores
from instrument.scoring import score_conversations
from instrument.units import turn_unit_id
from reliability.estimate import Estimate
from reliability.ranks import auc, auc_difference, spearman, spearman_difference
from training.corpora import Label, conversations_of, is_set_aside, labelled, read, turns_of

SPEARMAN, AUC = "Spearman", "AUC"
#: Shorter contributions say little about a speaker's level.
LEAST_MEETING_WORDS = 300


class Comparison(NamedTuple):
    indicator: str
    label: Label
    measure: str = AUC
    #: No text of it was read or fitted on, so all of it is set aside.
    whole: bool = False
    #: Lower codes mean more of the behaviour, and a mean below 0 counts as present.
    negative: bool = False


COMPARISONS = {
    "dialogue": (
        Comparison(
            "receptiveness", Label("receptiveness_ratings", "receptive", file="coded_pooled.csv"), SPEARMAN
        ),
        Comparison("receptiveness", Label("receptiveness_ratings", "receptiveness"), SPEARMAN),
        Comparison("receptiveness", Label("receptiveness_dialogues", "partn_rcptv"), SPEARMAN, whole=True),
        Comparison("perspective_taking", Label("swda", "dialogue_act", ("Summarize/Reformulate",))),
        Comparison("perspective_taking", Label("talkmoves", "teacher_tag", ("Revoicing", "Restating"))),
        Comparison("perspective_taking", Label("whow", "dialogue_act", ("Interpretation",))),
        Comparison("perspective_taking", Label("uptake", "uptake"), SPEARMAN),
        Comparison("contempt", Label("unhealthy_comments", "condescending")),
        Comparison("contempt", Label("unhealthy_comments", "hostile")),
        Comparison("contempt", Label("convabuse", "is_abuse"), negative=True),
        Comparison("curiosity", Label("swda", "dialogue_act", ("Open-Question", "Wh-Question"))),
        Comparison("curiosity", Label("talkmoves", "teacher_tag", ("Press for Reasoning",))),
        Comparison("curiosity", Label("whow", "dialogue_act", ("Probing",))),
        Comparison("curiosity", Label("epitome", "explorations")),
        Comparison("concession", Label("cmv_modes", "claim_agreement")),
        Comparison("concession", Label("cdp_bad_tone", "AgreeBut")),
        Comparison("personal_disclosure", Label("cdp_bad_tone", "Personal")),
        Comparison("personal_disclosure", Label("cmv_modes", "premise_ethos")),
        Comparison("personal_disclosure", Label("offmychest", "Information_disclosure")),
        Comparison("personal_disclosure", Label("offmychest", "Emotional_disclosure")),
    ),
    "stress": (
        Comparison("stress", Label("sad_stress", "avg_severity"), SPEARMAN),
        Comparison("stress", Label("sad_stress", "is_stressor")),
        Comparison("stress", Label("covid_worry", "anxiety", file="self_report.csv"), SPEARMAN),
        Comparison("stress", Label("covid_worry", "worry", file="self_report.csv"), SPEARMAN),
    ),
}


def labelled_units(corpora: Path, comparison: Comparison) -> pd.DataFrame:
    """A row a unit, with its text, group, mean code and part."""
    units = labelled(corpora, comparison.label).rename(columns={"group_id": "group"})
    if comparison.measure == AUC:
        units["code"] = units.code < 0 if comparison.negative else units.code >= 0.5
    return units.assign(set_aside=units.group.map(is_set_aside) | comparison.whole)


def scored(corpora: Path, comparison: Comparison, units: pd.DataFrame, rubric: Rubric) -> pd.DataFrame:
    """Each unit's raw score and words. A turn is scored after those before it."""
    are_turns = (units.speaker != "author").any()
    turns = turns_of(corpora / comparison.label.corpus) if are_turns else units.assign(group_id=units.group)
    scores = score_conversations(conversations_of(turns, by_turn=True), rubric)
    columns = {"raw": scores.raw[:, scores.indicators.index(comparison.indicator)], "words": scores.words}
    table = pd.DataFrame(columns, index=[unit.unit_id for unit in scores.units])
    return table.reindex([turn_unit_id(*key) for key in units.index], fill_value=0)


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
    tables = [scored(corpora, comparison, units, load_rubric(rubric)) for rubric in rubrics]
    raws, label = [table.raw.to_numpy() for table in tables], comparison.label
    difference = auc_difference if comparison.measure == AUC else spearman_difference
    trained = None if development or comparison.whole else tf_idf(others, units)
    return [
        formatting.label(comparison.indicator),
        f"`{label.corpus}`, {' or '.join(label.yes) or label.name}",
        f"{len(units):,}",
        comparison.measure,
        *(formatting.estimate(association(raw, units, comparison.measure)) for raw in raws),
        formatting.estimate(difference(raws[-1], raws[0], units.code, groups=units.group)),
        formatting.estimate(association(tables[0].words, units, comparison.measure)),
        "" if trained is None else formatting.estimate(association(trained, units, comparison.measure)),
    ]


def meeting_scores(corpora: Path, rubric: str) -> Scores:
    meetings = read(corpora / "meetings/turns.csv").groupby("conversation_id")
    talks = [Conversation(str(n), str(n), list(turns.speaker), list(turns.text)) for n, turns in meetings]
    return score_conversations(talks, load_rubric(rubric))


def meeting_rows(corpora: Path, rubrics: Sequence[str]) -> Iterator[list[str]]:
    """Unlabelled speech shows how the levels spread, and how often contempt is a false alarm."""
    by_rubric = [meeting_scores(corpora, rubric) for rubric in rubrics]
    spoke = by_rubric[0].words >= LEAST_MEETING_WORDS
    for column, indicator in enumerate(by_rubric[0].indicators):
        counts = (np.bincount(scores.level[spoke, column], minlength=5) for scores in by_rubric)
        yield [formatting.label(indicator), *(" / ".join(map(str, own)) for own in counts)]


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def report(corpora: Path, name: str, *, development: bool) -> None:
    versions = built_in_versions(name)[1:]
    rubrics = [f"{name}@{version}" for version in versions]
    print(", ".join(load_rubric(rubric).signature for rubric in rubrics), end="\n\n")
    comparisons = [c for c in COMPARISONS[name] if not (c.whole and development)]
    print_table(
        ["Indicator", "Corpus, label", "Units", "Measure", *versions, "Gain", "Word count", "TF-IDF"],
        [row(corpora, comparison, rubrics, development=development) for comparison in comparisons],
    )
    if name == "dialogue":
        print_table(["Speakers at levels 0 to 4", *versions], list(meeting_rows(corpora, rubrics)))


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
