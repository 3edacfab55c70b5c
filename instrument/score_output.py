"""Writing scores batch by batch, so that a corpus of any size fits in memory."""

import json
from collections.abc import Iterable
from itertools import chain
from typing import TextIO

from instrument.files.csv_output import write_csv
from instrument.scores import COLUMNS, Scores

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def write_scores_csv(stream: TextIO, batches: Iterable[Scores]) -> None:
    write_csv(stream, COLUMNS, chain.from_iterable(batch.rows() for batch in batches))


def write_scores_json(stream: TextIO, batches: Iterable[Scores]) -> None:
    """The document that `Scores.to_dict()` gives for all batches together, with a unit on each line."""
    warnings: list[str] = []
    separator = ""
    for number, batch in enumerate(batches):
        if number == 0:
            stream.write(
                f'{{"rubric": {_encode(batch.rubric)},\n"caveats": {_encode(batch.caveats)},\n"units": ['
            )
        for unit in batch.unit_dicts():
            stream.write(f"{separator}\n{_encode(unit)}")
            separator = ","
        warnings += batch.warnings
    stream.write(f'\n],\n"warnings": {_encode(warnings)}}}\n')
