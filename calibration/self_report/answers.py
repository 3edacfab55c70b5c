"""Reading questionnaires, long or wide, with the reader of coded files."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

from coders.reference.cells import CellRules, Reading
from coders.reference.log import Log
from coders.reference.names import ROLES, names_bookkeeping, squashed
from coders.reference.options import MissingCodes, Settings, column_roles, who_coded
from coders.reference.roles import find_roles
from coders.reference.sheets import Sheet
from coders.reference.sources import SourceReader
from instrument.files.errors import InputError
from instrument.files.numbers import number_problem
from instrument.joining import UnitName
from instrument.names import tidy
from instrument.prose import listed
from instrument.rubric.model import Rubric
from instrument.texts.options import Pairs

_ROLES: Mapping[str, Sequence[str]] = {
    "unit_id": [header for header in ROLES["unit_id"] if not header.startswith("item")],
    "conversation": ROLES["conversation"],
    "speaker": (*ROLES["speaker"], "respondent", "respondent_id", "name"),
    "segment": ROLES["segment"],
    "group_id": ("group_id", "cluster_id"),
    "measure": ("measure", "item", "item_id", "variable", "question", "scale", "construct", "indicator"),
    "value": ("value", "answer", "response", "score", "rating", "code"),
    "time": ("time", "time_point", "occasion", "phase"),
    "answered_by": ("answered_by",),
}
_TIMES = {"before": "pre", "baseline": "pre", "pretest": "pre", "after": "post", "posttest": "post"}
MOST_TIMES = 6
#: Of an answer scale in words.
MOST_POINTS = 11


class Answer(NamedTuple):
    respondent: UnitName
    value: float
    place: str


@dataclass
class Answers:
    """`by_measure` holds items and ready-made measures alike. A gap has no entry."""

    by_measure: dict[str, list[Answer]] = field(default_factory=lambda: defaultdict(list))
    #: Where each respondent first stands.
    places: dict[UnitName, str] = field(default_factory=dict)
    groups: dict[UnitName, str] = field(default_factory=dict)
    answered_by: set[str] = field(default_factory=set)
    #: The values of the `time` column, which end the names of the measures taken then.
    times: set[str] = field(default_factory=set)
    #: The headers of `--column` that the questionnaires have.
    columns: set[str] = field(default_factory=set)


def read_answers(
    source: Any,
    rubric: Rubric,
    log: Log,
    *,
    column: Pairs | None,
    missing: MissingCodes | None,
    label: Pairs | None,
) -> Answers:
    settings = Settings.of(rubric, {"missing": missing, "label": label}, needs_text=False)
    settings = replace(settings, columns=column_roles(column, known=[*_ROLES, "ignore"]))
    reader = SourceReader(settings, None, log, unloop=False)
    sheets = reader.sheets(source)
    for role, header in settings.columns:
        if role not in (*_ROLES, "ignore") and any(sheet.positions_of(header) for sheet in sheets):
            log.problems.append(
                f"--column {role}={header}: {role} is not one of {', '.join(_ROLES)}, ignore."
            )
    log.stop_on_problems()
    answers = Answers(
        columns={
            one for pair in settings.columns if any(s.positions_of(pair[1]) for s in sheets) for one in pair
        }
    )
    readers = [_SheetReader(sheet, settings, reader.choices, log) for sheet in sheets]
    if not any(sheet_reader.names_respondents for sheet_reader in readers):
        raise InputError([_no_respondents(sheet) for sheet in sheets] or "The self-report holds no answers.")
    for sheet_reader in readers:
        sheet_reader.read_into(answers)
    log.notes += reader.grid_notes()
    log.stop_on_problems()
    if not answers.by_measure:
        raise InputError(
            f'{sheets[0].name} holds no answers. Give the columns "measure" and "value", or a column of '
            "numbers for each measure. For answers in words, give --label WORDS=CODE."
        )
    answers.by_measure = _one_spelling(answers.by_measure)
    return answers


class _SheetReader:
    def __init__(
        self, sheet: Sheet, settings: Settings, choices: Mapping[str, Mapping[str, float]], log: Log
    ) -> None:
        self.sheet, self.log = sheet, log
        ignored = {
            at for role, header in settings.columns if role == "ignore" for at in sheet.positions_of(header)
        }
        free = [
            at
            for at, title in enumerate(sheet.header)
            if title and at not in {*ignored, *sheet.not_codes, sheet.fallbacks.get("coder")}
        ]
        self.rows = [(number, cells) for number, *cells in sheet.cells.itertuples()]
        self.roles = self._roles(find_roles(sheet, _ROLES, settings.columns, free))
        self.others = [at for at in free if at not in self.roles.values()]
        self.names_respondents = not self.roles.keys().isdisjoint(("unit_id", "speaker", "conversation"))

        @cache
        def read(measure: str, cell: str) -> Reading:
            labels = {**choices.get(squashed(measure), {}), **settings.labels}
            return number_problem(cell) or CellRules(labels, settings.missing_for(measure)).read(cell)

        self._read = read

    def _roles(self, roles: dict[str, int]) -> dict[str, int]:
        if not {"measure", "value"} <= roles.keys():
            roles = {role: at for role, at in roles.items() if role not in ("measure", "value")}
        if "time" in roles:
            times = {squashed(cells[roles["time"]]) for _, cells in self.rows}
            if len(times) > MOST_TIMES:
                del roles["time"]
        if "unit_id" in self.sheet.fallbacks and roles.keys().isdisjoint(("unit_id", "speaker")):
            roles["unit_id"] = self.sheet.fallbacks["unit_id"]
        return roles

    def read_into(self, answers: Answers) -> None:
        sheet, log = self.sheet, self.log
        if not self.names_respondents:
            log.notes.append(f"{sheet.name} was not read, since it names no respondents.")
            return
        columns = [self.roles["value"]] if "value" in self.roles else list(self._numeric_columns())
        form = "one answer a row" if "value" in self.roles else "a column per measure"
        log.notes += [*sheet.notes, f"{sheet.name}: {', '.join(filter(None, (sheet.kind, form)))}."]
        log.warnings += sheet.warnings
        log.notes += [
            f"{sheet.name}: left out, since {why}: {n:,}."
            for why, n in Counter(sheet.left_out.values()).items()
        ]
        for number, cells in self.rows:
            if number not in sheet.left_out:
                self._read_row(number, cells, columns, answers)

    def _read_row(self, number: int, cells: list[str], columns: Sequence[int], answers: Answers) -> None:
        place, labels = self.sheet.place, self.sheet.value_labels
        row = defaultdict(
            str, {role: tidy(labels.get(at, {}).get(cells[at], cells[at])) for role, at in self.roles.items()}
        )
        respondent = self._respondent(row)
        if (
            cells[0].isalpha()
            and names_bookkeeping(cells[0])
            and not (respondent and respondent.speaker)
            and "measure" not in self.roles
        ):
            self.log.notes.append(f"{place(number, None)} is a total or a mean, and was not read.")
            return
        time = _TIMES.get(squashed(row["time"]), squashed(row["time"]))
        for at in columns:
            measure = row["measure"] if "measure" in self.roles else self.sheet.header[at]
            reading = self._read(measure, cells[at])
            if isinstance(reading, str):
                self.log.fault(place(number, at), reading)
            elif isinstance(reading, float) and not (respondent and measure):
                blank = "measure" if respondent else "respondent"
                self.log.fault(place(number, None), f"the row has an answer but no {blank}. Fill it in.")
            elif isinstance(reading, float) and respondent:
                name = f"{measure}_{time}" if time else measure
                answers.by_measure[name].append(Answer(respondent, reading, place(number, at)))
        if respondent:
            answers.places.setdefault(respondent, place(number, None))
            answers.groups |= {respondent: row["group_id"]} if row["group_id"] else {}
            answers.times |= {time} - {""}
        if row["answered_by"] and (who := who_coded(row["answered_by"])):
            answers.answered_by.add(who)
        elif row["answered_by"]:
            self.log.fault(
                place(number, self.roles["answered_by"]),
                f'"{row["answered_by"]}" does not say who answered. Write people or model.',
            )

    def _respondent(self, row: Mapping[str, str]) -> UnitName | None:
        if row["conversation"] and row["speaker"]:
            return UnitName("", row["conversation"], row["speaker"], row["segment"])
        name = row["unit_id"] or row["speaker"] or ("" if "speaker" in self.roles else row["conversation"])
        return UnitName(name, "", "", row["segment"]) if name else None

    def _numeric_columns(self) -> Iterator[int]:
        worded = []
        for at in self.others:
            kinds = Counter(type(self._read(self.sheet.header[at], cells[at])) for _, cells in self.rows)
            if kinds[float] > kinds[str]:
                yield at
                continue
            given = Counter(self.sheet.values(at))
            if 1 < len(given) <= min(MOST_POINTS, given.total() / 2):
                self.log.warnings.append(
                    f'{self.sheet.name}: "{self.sheet.header[at]}" holds words ({listed(sorted(given))}), '
                    "and was not read. If it is a measure, give each a number with --label WORDS=CODE."
                )
            else:
                worded.append(self.sheet.header[at])
        if worded:
            self.log.notes.append(
                f"{self.sheet.name}: columns that hold no numbers were not read: {listed(worded, 12)}."
            )


def _no_respondents(sheet: Sheet) -> str:
    return (
        f'{sheet.name} has no column that says who answered: "unit_id", or "conversation" and "speaker". '
        f"{sheet.list_columns()} Rename one, or give --column speaker=HEADER."
    )


def _one_spelling(by_measure: Mapping[str, list[Answer]]) -> dict[str, list[Answer]]:
    usual: dict[str, str] = {}
    merged: dict[str, list[Answer]] = {}
    for name in sorted(by_measure):
        merged.setdefault(usual.setdefault(name.casefold(), name), []).extend(by_measure[name])
    return merged
