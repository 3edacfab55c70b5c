"""The examples that an indicator is fitted on: people's labels, a model's labels, and the behaviour cases."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from instrument.conversation import Conversation
from instrument.rubric import load_rubric
from instrument.rubric.model import Passage, Rubric
from instrument.scoring import passage_conversation, score_conversations
from instrument.units import turn_unit_id, unit_id_of
from training.corpora import KEY, Label, conversations_of, is_set_aside, labelled, read, turns_of

HERE = Path(__file__).parent
CASES = HERE.parent / "fixtures/calibration.json"
#: The thresholds of the labels by the codebook: some of the behaviour, a clear instance, and not against it.
SOME, CLEAR, NOT_AGAINST = "some", "clear", "not against"
#: An example counts again, with this weight, as a recogniser would write it.
UNPUNCTUATED_WEIGHT = 0.3
#: What the id of such a copy starts with.
BARE = "~"
WRITTEN_WEIGHT = 1.0


class Source(NamedTuple):
    """People's labels of a related construct. `span` has the codes that stand for no and for yes."""

    label: Label
    weight: float
    span: tuple[float, float] = (0, 1)


INQUIRIES = ("task-related-inquiry", "personal-related-inquiry", "source-related-inquiry")
#: Only corpora whose licence lets fitted numbers be published.
SOURCES = {
    "receptiveness": (
        Source(Label("receptiveness_ratings", "receptive", file="coded_pooled.csv"), 3.0, (-2, 2)),
        Source(Label("receptiveness_ratings", "receptiveness"), 4.0, (3, 6.2)),
        Source(Label("umod", "constructiveness"), 0.5, (1, 5)),
    ),
    "perspective_taking": (Source(Label("uptake", "uptake"), 0.3, (0, 2)),),
    "contempt": (
        Source(Label("umod", "aggressiveness"), 3.0, (1, 4)),
        Source(Label("goemotions", "annoyance"), 0.2),
        Source(Label("goemotions", "anger"), 0.2),
        Source(Label("convabuse", "is_abuse"), 0.1, (1, -2)),
    ),
    "curiosity": (
        Source(Label("casino", "elicit-pref"), 0.1),
        Source(Label("persuasion", "er_label_1", INQUIRIES), 0.1),
        Source(Label("goemotions", "curiosity"), 0.1),
    ),
    "concession": (),
    "personal_disclosure": (
        Source(Label("offmychest", "Information_disclosure"), 0.4),
        Source(Label("offmychest", "Emotional_disclosure"), 0.1),
        Source(Label("persuasion", "er_label_1", ("personal-story",)), 0.1),
    ),
}


class Examples:
    """`conversations` hold every example."""

    def __init__(self, corpora: Path, rubric: Rubric) -> None:
        self._corpora, self._rubric = corpora, rubric
        self._labels = read(HERE / "labels.csv").astype({"turn": int})
        self._written = read(HERE / "written.csv")
        handled = json.loads(CASES.read_text(encoding="utf-8"))["handled"]
        self._cases = [group for group in handled if group.get("fitted", True)]
        self._passages: dict[Passage, str] = {}
        self.targets = {name: pd.concat(self._targets(name), ignore_index=True) for name in rubric.indicators}
        self.pairs = {name: list(self._pairs(name)) for name in rubric.indicators}
        self.fires = {name: dict(self._fires(name)) for name in rubric.indicators}
        self.silent = {name: [*map(self._unit, self._cases_of(name, "silent"))] for name in rubric.indicators}

    def conversations(self) -> Iterator[Conversation]:
        for corpus in sorted(
            {*self._labels.corpus, *(s.label.corpus for own in SOURCES.values() for s in own)}
        ):
            turns = turns_of(self._corpora / corpus)
            read_by_model = set(self._labels.conversation[self._labels.corpus == corpus])
            for talk in conversations_of(turns[~turns.group_id.map(is_set_aside)], by_turn=True):
                named = replace(talk, id=f"{corpus}/{talk.id}", group_id=f"{corpus}/{talk.group_id}")
                yield named
                if talk.id in read_by_model:
                    yield _unpunctuated(named)
        for passage, name in self._passages.items():
            yield (talk := passage_conversation(passage, name))
            yield _unpunctuated(talk)

    def _targets(self, indicator: str) -> Iterator[pd.DataFrame]:
        """Each has a `unit`, its `value` from 0 to 1, a `weight`, and a `stratum` with its own base rate."""
        for label, weight, (no, yes) in SOURCES[indicator]:
            turns = labelled(self._corpora, label)
            turns = turns[~turns.group_id.map(is_set_aside)]
            units = [turn_unit_id(f"{label.corpus}/{name}", turn) for name, turn in turns.index]
            value = ((turns.code - no) / (yes - no)).clip(0, 1).to_numpy()
            yield pd.DataFrame({"unit": units, "value": value, "weight": weight, "stratum": str(label)})

        labels, written = self._labels, self._written
        real = [turn_unit_id(f"{c}/{name}", turn) for c, name, turn in labels[["corpus", *KEY]].to_numpy()]
        yield from _graded(real, labels[indicator].astype(int), 1.0, "")
        passages = [
            (before, text) if before else text for before, text in written[["before", "text"]].to_numpy()
        ]
        units = [self._unit(passage) for passage in passages]
        yield from _graded(units, written[indicator].astype(int), WRITTEN_WEIGHT, "written, ")

    def _pairs(self, indicator: str) -> Iterator[tuple[str, str]]:
        own = [(pair.higher, pair.lower) for pair in self._rubric.indicators[indicator].pairs]
        for higher, lower in (*own, *self._cases_of(indicator, "higher")):
            yield self._unit(higher), self._unit(lower)

    def _fires(self, indicator: str) -> Iterator[tuple[str, bool]]:
        """Each case, and whether it must reach a level, as all must but those that the parent found faint."""
        cases = self._cases_of(indicator, "fires")
        talks = [passage_conversation(case, str(number)) for number, case in enumerate(cases)]
        scores = score_conversations(talks, load_rubric(str(self._rubric.parent)))
        column = scores.indicators.index(indicator)
        faint = (scores.raw[:, column] > 0) & (scores.level[:, column] == 0)
        newer = self._cases_of(indicator, "fires", since=self._rubric.version)
        return (
            (self._unit(case), case in newer or not weak) for case, weak in zip(cases, faint, strict=True)
        )

    def _cases_of(self, indicator: str, expect: str, since: str | None = None) -> list[Any]:
        groups = (g for g in self._cases if (g["indicator"], g["expect"]) == (indicator, expect))
        return [case for group in groups if since in (None, group["since"]) for case in group["cases"]]

    def _unit(self, passage: Passage) -> str:
        key = passage if isinstance(passage, str) else tuple(passage)
        return unit_id_of(self._passages.setdefault(key, f"passage {len(self._passages)}"), "scored")


def _graded(
    units: Sequence[str], grade: "pd.Series[int]", weight: float, kind: str
) -> Iterator[pd.DataFrame]:
    for threshold, least in ((NOT_AGAINST, 0), (SOME, 1), (CLEAR, 2)):
        if (value := (grade >= least).to_numpy(dtype=float)).all():
            continue
        table = pd.DataFrame({"unit": units, "value": value, "weight": weight, "stratum": kind + threshold})
        yield table
        yield table.assign(unit=BARE + table.unit, weight=weight * UNPUNCTUATED_WEIGHT)


def _unpunctuated(talk: Conversation) -> Conversation:
    return replace(talk, id=BARE + talk.id, texts=[re.sub(r"[.,;:?!]", " ", text) for text in talk.texts])
