"""Reading the public corpora, and the part of each that no fit may see."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from instrument.conversation import Conversation

SET_ASIDE_PERCENT = 40
KEY, COLUMNS = ["conversation", "turn"], ["group_id", "speaker", "text"]


class Label(NamedTuple):
    """One column of people's labels. With `yes`, its codes are names, and these are the behaviour."""

    corpus: str
    name: str
    yes: tuple[str, ...] = ()
    file: str = "coded.csv"


def is_set_aside(group_id: str) -> bool:
    """The same groups on every machine. Nobody who writes a rubric reads these."""
    return int(hashlib.sha256(group_id.encode("utf-8")).hexdigest(), 16) % 100 < SET_ASIDE_PERCENT


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, dtype=str, encoding="utf-8")


@cache
def turns_of(folder: Path) -> pd.DataFrame:
    """By conversation and turn. A text that stands alone is turn 0 of a conversation with its id."""
    if (folder / "turns.csv").exists():
        turns = read(folder / "turns.csv").rename(columns={"conversation_id": "conversation"})
        turns = turns.assign(group_id=turns.get("group_id", turns.conversation))
    else:
        turns = _keyed(pd.concat(map(read, sorted(folder.glob("coded*.csv"))))).drop_duplicates(KEY)
    return turns.astype({"turn": int}).set_index(KEY)[COLUMNS]


def labelled(corpora: Path, label: Label) -> pd.DataFrame:
    """The turns that have the label, each with its coders' mean `code`."""
    rows = read(path := corpora / label.corpus / label.file)
    if "measure" in rows:
        rows = rows.rename(columns={"measure": "indicator", "value": "code"})
        rows = rows.merge(read(path.with_name("texts.csv")), on="unit_id")
    rows = _keyed(rows).astype({"turn": int})
    rows = rows[rows.indicator == label.name].set_index(KEY)
    mean = (rows.code.isin(label.yes) if label.yes else rows.code.astype(float)).groupby(KEY).mean()
    turns = rows[~rows.index.duplicated()] if "text" in rows else turns_of(corpora / label.corpus)
    return turns.loc[mean.index, COLUMNS].assign(code=mean)


def conversations_of(turns: pd.DataFrame, *, by_turn: bool) -> list[Conversation]:
    """Their units are turns or speakers."""
    rows: dict[str, list[tuple[int, str, str, str]]] = {}
    for name, *row in turns.reset_index()[[*KEY, *COLUMNS]].itertuples(index=False):
        rows.setdefault(name, []).append(tuple(row))
    columns = {name: zip(*own, strict=True) for name, own in rows.items()}
    return [
        Conversation(name, groups[0], speakers, texts, turn_numbers=numbers if by_turn else None)
        for name, (numbers, groups, speakers, texts) in columns.items()
    ]


def _keyed(codes: pd.DataFrame) -> pd.DataFrame:
    return codes.assign(conversation=codes.unit_id, turn=0, speaker="author") if "unit_id" in codes else codes
