"""The newest built-in rubrics against people's self-reports. Prints the tables of docs/self-report.md.

    python benchmarks/self_report.py CORPORA

CORPORA holds `receptiveness_dialogues` and `covid_worry`, as docs/validation.md describes.
"""

import argparse
from pathlib import Path

import pandas as pd
from validity import is_set_aside

import calibrant
from calibrant.formatting import estimate
from calibration.self_report.result import Validation

# Matched by construct. They were not registered beforehand, so no verdict is printed.
DIALOGUE_PAIRS = (
    "receptiveness=my_rcptv",
    "receptiveness=dispo_rcptv",
    "perspective_taking=my_rcptv",
    "concession=my_rcptv",
    "curiosity=my_recept_cur",
    "contempt=-my_recept_dero",
)
FEELINGS = ("anxiety", "worry", "fear", "sadness", "anger", "disgust", "-relaxation")


def dialogues(folder: Path) -> Validation:
    return calibrant.validate(
        folder / "turns.csv", self_report=folder / "self_report.csv", convergent=DIALOGUE_PAIRS
    )


def worries(folder: Path) -> Validation:
    """Only the people whose texts nobody read while writing the rubric."""
    texts = pd.read_csv(folder / "texts.csv", keep_default_na=False)
    texts = texts[texts.group_id.map(is_set_aside)]
    answers = pd.read_csv(folder / "self_report.csv")
    answers = answers[answers.unit_id.isin(texts.unit_id)]
    return calibrant.validate(
        texts, self_report=answers, rubric="stress", convergent=[f"stress={name}" for name in FEELINGS]
    )


def show(result: Validation) -> None:
    print(f"`{result.rubric}`, {result.joining.units:,} units in {result.joining.groups:,} groups:\n")
    print("| Indicator | Measure | Expected | Spearman | Given word count | Curve's gain |")
    print("|---|---|---|---|---|---|")
    for found in result.declared:
        figures = map(estimate, (found.spearman, found.spearman_given_words, found.curve.gain))
        print("|", " | ".join([found.indicator, f"`{found.measure}`", str(found.direction), *figures]), "|")
    others = [found.spearman.estimate or 0 for found in result.correlations if found.role == "exploratory"]
    if others:
        print(f"\nThe other {len(others)} pairs range from {min(others):z.2f} to {max(others):z.2f}.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    corpora = parser.parse_args().corpora
    show(dialogues(corpora / "receptiveness_dialogues"))
    show(worries(corpora / "covid_worry"))


if __name__ == "__main__":
    main()
