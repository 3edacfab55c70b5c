"""What the newest dialogue rubric finds in ordinary talk, and what the loss of punctuation does to it.

    python benchmarks/strongest_turns.py CORPORA OUT.csv

OUT.csv gets the 20 strongest turns of each indicator in `whow` and in the set-aside part of `meetings`, for
a reader to judge. It quotes those corpora, so keep it to yourself.
"""

import re
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd

from instrument.evidence import extract
from instrument.rubric import built_in_versions, load_rubric
from instrument.scoring import score_conversations
from training.corpora import conversations_of, is_set_aside, turns_of

STRONGEST, LEAST_WORDS = 20, 300


def main(corpora: Path, out: Path) -> None:
    meetings, rows = turns_of(corpora / "meetings"), []
    unseen = {"meetings": meetings[meetings.group_id.map(is_set_aside)], "whow": turns_of(corpora / "whow")}
    for corpus, turns in unseen.items():
        evidence = extract(conversations_of(turns, by_turn=True), load_rubric("dialogue"))
        rows += [(corpus, turn.indicator, turn.after, turn.text) for turn in evidence.clear_turns]
    table = pd.DataFrame(rows, columns=["corpus", "indicator", "after", "text"])
    table.groupby(["corpus", "indicator"]).head(STRONGEST).to_csv(out, index=False)

    talks = conversations_of(meetings, by_turn=False)
    for name, marks in (("question marks", r"\?"), ("all punctuation", r"[.,;:?!]")):
        bare = [replace(talk, texts=[re.sub(marks, " ", text) for text in talk.texts]) for talk in talks]
        for version in built_in_versions("dialogue")[-2:]:
            before, after = (
                score_conversations(t, load_rubric(f"dialogue@{version}")) for t in (talks, bare)
            )
            moved = (before.level != after.level)[before.words >= LEAST_WORDS].mean(axis=0)
            shares = (
                f"{indicator} {share:.0%}" for indicator, share in zip(before.indicators, moved, strict=True)
            )
            print(f"Levels of {version} that change without {name}:", ", ".join(shares))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
