"""Which labels the stress rubrics give, as docs/validation-stress.md reports them.

python benchmarks/stress_labels.py CORPORA
"""

import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from validity import COMPARISONS, labelled_units

from instrument.conversation import Conversation
from instrument.rubric import load_rubric
from instrument.scanner.spans import Ints
from instrument.scoring import score_conversations

UNSEEN = Path(__file__).parent.parent / "fixtures/stress/unseen.json"
RUBRICS = ("stress@0.5.0", "stress@0.6.0")


def levels(texts: Iterable[str], rubric: str) -> Ints:
    units = [Conversation.of_text(str(number), text) for number, text in enumerate(texts)]
    return score_conversations(units, load_rubric(rubric)).level[:, 0]


def rated_texts(corpora: Path) -> dict[str, Iterable[str]]:
    stressors, _, worries, _ = (labelled_units(corpora, c).query("set_aside") for c in COMPARISONS["stress"])
    return {
        "Stressors of severity 2 or less": stressors.query("code <= 2").text,
        "Stressors of severity 6 or more": stressors.query("code >= 6").text,
        "Long texts, own anxiety 1 to 3": worries.query("code <= 3").text,
        "Long texts, own anxiety 7 to 9": worries.query("code >= 7").text,
    }


def unseen_texts() -> Iterator[tuple[str, Iterable[str]]]:
    unseen = json.loads(UNSEEN.read_text(encoding="utf-8"))
    yield from ((f"Model-labelled as level {n}", texts) for n, texts in enumerate(unseen["levels"]))
    yield from ((kind, unseen[kind]) for kind in ("self_harm", "not_self_harm"))


if __name__ == "__main__":
    print("Texts at levels 0 to 4:", *RUBRICS)
    for name, texts in (*rated_texts(Path(sys.argv[1])).items(), *unseen_texts()):
        counts = (" / ".join(map(str, np.bincount(levels(texts, r), minlength=5))) for r in RUBRICS)
        print(f"| {name} | {' | '.join(counts)} |")
