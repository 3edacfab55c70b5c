"""Another scorer's numbers: LIWC, a classifier, a language model."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from calibration.agreement.coded import CodedIndicator
from calibration.fit.overlap import unit_turns
from calibration.scorers.scored import Scored, cuts_against
from coders.reference.model import ReferenceSet
from coders.reference.names import ROLES, squashed
from coders.reference.sources import JSON_SUFFIXES
from instrument.files.errors import InputError
from instrument.files.numbers import is_missing, number_problem, parse_number
from instrument.files.tables import Row, Table, TableSource, read_table
from instrument.joining import UnitName, Units
from instrument.names import tidy
from instrument.prose import listed
from instrument.rubric.model import Indicator, Rubric
from instrument.score_files import holds_scores, read_scores
from instrument.scores import levels_of
from instrument.units import are_turns
from reliability.arrays import Floats, Integers

_COLUMNS = {
    **{role: list(ROLES[role]) for role in ("unit_id", "conversation", "speaker", "segment", "turn")},
    "indicator": [],
    "raw": ["score", "value", "prediction", "probability"],
    "rubric": [],
}


@dataclass(frozen=True, eq=False)
class TableScorer:
    """`values` has an entry per unit of the reference set, NaN where the file has none, by indicator."""

    reference: ReferenceSet
    values: Mapping[str, Floats]
    #: The rubric's indicators, whose cuts apply, if the file is its own output.
    indicators: Mapping[str, Indicator]
    warnings: tuple[str, ...]

    @property
    def digest(self) -> str:
        listing = repr([(name, values.tolist()) for name, values in sorted(self.values.items())])
        return hashlib.sha256(listing.encode()).hexdigest()[:12]

    def scorable(self) -> ReferenceSet:
        """With only the codes that have a score."""
        codes, nothing = self.reference.codes, np.full(len(self.reference.units), np.nan)
        values = np.array([self.values.get(name, nothing) for name in self.reference.indicators])
        return self.reference.keeping(~np.isnan(values[codes["indicator"].cat.codes, codes["unit"]]))

    def scored(self, coded: CodedIndicator) -> Scored:
        """It has cuts already only if its numbers are levels or codes, or came from the rubric."""
        raw, scale = self.values[coded.name][coded.rows], coded.scale
        cuts = cuts_against(self.indicators[coded.name], coded) if coded.name in self.indicators else ()
        if not cuts and not scale.reversed and np.isin(raw, scale.categories).all():
            cuts = tuple(round(scale.to_code(k - 0.5), 9) for k in range(1, scale.levels))
        return Scored(raw, levels_of(raw, cuts), self._words[coded.rows], cuts)

    @cached_property
    def _words(self) -> Integers:
        """As written, since no rubric reads them. Without text, 0."""
        return np.array([sum(len(text.split()) for text in turns) for turns in unit_turns(self.reference)])


def read_outside(source: TableSource, reference: ReferenceSet, rubric: Rubric) -> TableScorer:
    """A row per unit and indicator, or a row per unit with a column per indicator."""
    if isinstance(source, str | Path) and (path := Path(source)).suffix.lower() in JSON_SUFFIXES:
        if not holds_scores(path):
            raise InputError(f"{path} is JSON that `calibrant score` did not write. Save it as CSV or Excel.")
        source = read_scores(path)
    table = read_table(source, columns=_COLUMNS)
    within = "turn" if are_turns(reference.units) else "speaker"
    if "unit_id" not in table and not ("conversation" in table and within in table):
        raise InputError(
            f"{table.name} does not say whose scores these are. Add a column unit_id, or conversation and "
            f"{within}."
        )
    names = {
        squashed(given): name
        for name in reference.indicators
        for given in (reference.mapped_from.get(name, name), name)
    }
    columns, rows = _score_columns(table, names), [(_unit_name(row, within), row) for row in table]
    joined = Units(reference.units, complete=False).join({name: row.place() for name, row in rows})
    positions = {unit: position for position, unit in enumerate(reference.units)}
    values = {name: np.full(len(reference.units), np.nan) for name in reference.indicators}
    problems, strangers, made_by = list[str](), set[str](), set[str]()
    for unit, row in rows:
        made_by.add(row["rubric"])
        if unit not in joined:
            strangers.add(str(unit))
            continue
        for name, column in columns.items():
            indicator = name or names.get(squashed(row["indicator"]))
            if indicator and (problem := _store(row, column, values[indicator], positions[joined[unit]])):
                problems.append(f"{row.place(column)}: {problem}")
    problems += _ambiguous_commas(table, columns.values())
    values = {
        name: column_values for name, column_values in values.items() if not np.isnan(column_values).all()
    }
    if not values and not problems:
        problems.append(
            f"{table.name} has no score for any coded unit and indicator. Its units look like "
            f"{listed(sorted(strangers), 2) or 'the coded ones'}, and those "
            f"coded like {reference.units[0].unit_id}; "
            f"the coded indicators are {', '.join(reference.indicators)}. Use the same names in both."
        )
    if problems:
        raise InputError(problems)
    own = rubric.indicators if made_by == {rubric.signature} else {}
    return TableScorer(reference, values, own, tuple(_gaps(reference, values, sorted(strangers))))


def _score_columns(table: Table, names: Mapping[str, str]) -> dict[str, int]:
    """Each indicator's column. The key is empty where the `indicator` column says which it is."""
    if "indicator" in table and "raw" in table:
        return {"": table.columns["raw"]}
    if wide := {names[squashed(h)]: place for place, h in enumerate(table.header) if squashed(h) in names}:
        return wide
    wanted, others = sorted(set(names.values())), set(range(len(table.header))) - set(table.columns.values())
    if len(wanted) == 1 and ("raw" in table or len(others) == 1):
        return {wanted[0]: table.columns["raw"] if "raw" in table else others.pop()}
    raise InputError(
        f"{table.name}: none of the columns {listed(table.header)} is plainly the score. Name a column after "
        f"each indicator ({', '.join(wanted)}), or give the columns indicator and score."
    )


def _ambiguous_commas(table: Table, columns: Iterable[int]) -> list[str]:
    """`1,234` is in doubt unless another score, such as `0,5`, shows that the comma is decimal."""
    places = list(columns)
    cells = [(row, place) for row in table for place in places if "," in row[place] and "." not in row[place]]
    doubts = [(row.place(place), number_problem(row[place])) for row, place in cells]
    return [f"{place}: {doubt}" for place, doubt in doubts] if all(doubt for _, doubt in doubts) else []


def _unit_name(row: Row, within: str) -> UnitName:
    turn = parse_number(row["turn"]) if within == "turn" else None
    names = (tidy(row["unit_id"]), tidy(row["conversation"]), tidy(row["speaker"]), tidy(row["segment"]))
    return UnitName(*names, turn=None if turn is None else int(turn))


def _store(row: Row, column: int, values: Floats, position: int) -> str | None:
    """Keep the cell's number, or say what is wrong with it."""
    text = row[column]
    if problem := row.problem(column):
        return problem
    if is_missing(text):
        return None
    number = parse_number(text)
    if number is None:
        return f"{text!r} is not a number. Give one, or leave the cell blank."
    if not np.isnan(values[position]) and values[position] != number:
        return (
            f"this unit has the score {number:g} here and {values[position]:g} in an earlier row. Keep one."
        )
    values[position] = number
    return None


def _gaps(reference: ReferenceSet, values: Mapping[str, Floats], strangers: list[str]) -> list[str]:
    warnings = []
    for name in reference.indicators:
        units = np.unique(reference.of(name).unit)
        if name not in values:
            warnings.append(f"The scores file has nothing for {name}, which is left out.")
        elif lacking := [reference.units[unit].unit_id for unit in units[np.isnan(values[name][units])]]:
            warnings.append(
                f"Units coded for {name} that have no score are left out "
                f"({len(lacking):,}): {listed(lacking)}."
            )
    if strangers:
        warnings.append(
            f"Scored units that nobody coded are left out ({len(strangers):,}): {listed(strangers)}."
        )
    return warnings
