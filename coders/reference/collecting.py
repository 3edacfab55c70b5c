"""Going through the rows once, and keeping each code with its unit, coder and place."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from coders.reference.cells import CellRules, NoCode, Reading
from coders.reference.layout import CodeColumn, Layout
from coders.reference.log import Log
from coders.reference.names import FOOTER_WORDS, TOTAL_WORDS, squashed, without_range, words
from coders.reference.options import Settings
from coders.reference.rows import meant_rows
from coders.reference.units import UNIT_FIELDS, Mention, UnitBook, yes_or_no
from instrument.files.numbers import parse_number
from instrument.names import tidy
from instrument.prose import listed

#: Whole codes recur, and are read once. Continuous ones would only fill the memory.
MOST_READINGS_KEPT = 1000
#: Few enough to stay in the processor's cache while each column of codes is read.
ROWS_AT_ONCE = 200
_OCCASIONS = {"": 1, "first": 1, "test": 1, "second": 2, "retest": 2, "repeat": 2, "third": 3}
_SHARED_FIELDS = ("occasion", "adjudicated", "batch", "note", "coded_by", "codebook_version")
_TOTAL = "the row is a total or a mean"
_PRIVATE = frozenset({"email", "mail", "ip", "ipaddress", "latitude", "longitude"})


class Circumstances(NamedTuple):
    """What the ratings of a row have in common, besides their unit and coder."""

    occasion: int
    adjudicated: bool
    batch: str
    note: str
    file: str
    declared_repeat: bool


#: A row's number and cells, with the mention of its unit and its circumstances.
_UnitRow = tuple[int, list[str], int, Circumstances]


class Collector:
    """Codes as parallel lists, in the order read. A code of NaN is the answer "cannot rate"."""

    def __init__(self, settings: Settings, log: Log, choices: Mapping[str, Mapping[str, float]]) -> None:
        self.settings, self.log, self.choices = settings, log, choices
        self.book = UnitBook(log)
        self.mention: list[int] = []
        self.coder: list[str] = []
        self.indicator: list[str] = []
        self.code: list[float] = []
        self.circumstances: list[Circumstances] = []
        self.place: list[str] = []
        #: For each blank cell that has a note beside it: the mention, coder, indicator, note and place.
        self.remarks: list[tuple[int, str, str, str, str]] = []
        #: Every indicator as the files name it, with what it is read as (None if left out).
        self.indicators: dict[str, str | None] = {}
        self.coded_by: dict[str, str] = {}
        self.codebooks: set[str] = set()
        self.coders_by_title: set[str] = set()
        #: By sheet, a message about a column whose absence would explain its duplicates.
        self.absent_columns: dict[str, str] = {}


class _Variable:
    """Reads the cells of one indicator in one column. `indicator` is None if it is left out."""

    def __init__(self, indicator: str | None, rules: CellRules, value_labels: Mapping[str, str]) -> None:
        self.indicator, self.rules, self.value_labels = indicator, rules, value_labels
        self.known: dict[str, Reading] = {}

    def read(self, cell: str) -> Reading:
        reading = self.rules.read(cell)
        if self.value_labels and (label := self.value_labels.get(cell)):
            by_label = self.rules.read(f"{cell} - {label}")
            names_a_level = squashed(label) in self.rules.labels and reading is not NoCode.MISSING
            if by_label is NoCode.CANNOT_RATE or names_a_level:
                reading = by_label
        if len(self.known) < MOST_READINGS_KEPT:
            self.known[cell] = reading
        return reading


class SheetReader:
    """Adds one sheet's codes to a collector. `any_name` accepts an indicator that the rubric lacks."""

    def __init__(self, into: Collector, layout: Layout, *, repeats: bool, any_name: bool) -> None:
        self.into, self.layout, self.repeats, self.any_name = into, layout, repeats, any_name
        self.sheet, self.log, self.settings = layout.sheet, into.log, into.settings
        self.mentions: dict[tuple[str, ...], int] = {}
        self.shared: dict[tuple[str, ...], Circumstances] = {}
        self.variables: dict[int, dict[str, _Variable]] = {column.position: {} for column in layout.codes}
        self.coders: dict[str, str] = {}
        self.attributes = [at for at in layout.others if not words(self.sheet.header[at]) & _PRIVATE]

    def read(self) -> None:
        rows = self._rows_of_units()
        while some := list(islice(rows, ROWS_AT_ONCE)):
            for column in self.layout.codes:
                self._read_column(column, some)

    def _rows_of_units(self) -> Iterator[_UnitRow]:
        layout, mentions, left_out = self.layout, self.mentions, self.sheet.left_out
        unit_cells, shared_cells = self._cells(UNIT_FIELDS), self._cells(_SHARED_FIELDS)
        attribute_cells = itemgetter(*self.attributes, -1)
        attribute_names = [self.sheet.header[at] for at in self.attributes]
        previous, mention = None, None
        for number, cells in meant_rows(layout, self.log):
            if number in left_out:
                self._exclude(left_out[number], number)
                continue
            key = unit_cells(cells) if layout.has_units else (f"row {number}", *unit_cells(cells)[1:])
            if key != previous:
                # A unit's rows mostly stand together, and comparing a long text is quicker than hashing it.
                previous, mention = key, mentions.get(key)
            if mention is None and (mention := self._mention(key, number, cells)) is None:
                continue
            if attribute_names:
                self.into.book.describe(mention, attribute_names, attribute_cells(cells))
            shared = shared_cells(cells)
            yield number, cells, mention, self.shared.get(shared) or self._circumstances(shared, number)

    def _read_column(self, column: CodeColumn, rows: Sequence[_UnitRow]) -> None:
        into, log, place, coders = self.into, self.log, self.sheet.place, self.coders
        position, variables = column.position, self.variables[column.position]
        coder_at, indicator_at = (self.layout.roles.get(role, -1) for role in ("coder", "indicator"))
        for number, cells, mention, shared in rows:
            written, cell = column.indicator or cells[indicator_at], cells[position]
            variable = variables.get(written) or self._variable(position, written, number)
            reading = variable.known.get(cell)
            reading = variable.read(cell) if reading is None else reading
            if not variable.indicator:
                self._without_indicator(written, cell, number)
            elif isinstance(reading, float) or reading is NoCode.CANNOT_RATE:
                coder = column.coder or cells[coder_at]
                into.mention.append(mention)
                into.coder.append(coders.get(coder) or self._coder(coder, number))
                into.indicator.append(variable.indicator)
                into.code.append(reading if isinstance(reading, float) else math.nan)
                into.circumstances.append(shared)
                into.place.append(place(number, position))
            elif isinstance(reading, str):
                log.fault(place(number, position), reading)
            else:
                log.missing += 1
                if shared.note:
                    coder = tidy(column.coder or cells[coder_at])
                    into.remarks.append(
                        (mention, coder, variable.indicator, shared.note, place(number, None))
                    )

    def _without_indicator(self, written: str, cell: str, number: int) -> None:
        if written.strip():
            self.log.exclude(
                "the indicator is neither mapped nor the rubric's", self.sheet.place(number, None)
            )
        elif cell.strip():
            place = self.sheet.place(number, self.layout.roles["indicator"])
            self.log.fault(place, "the row has a code but no indicator. Fill it in.")
        else:
            self.log.missing += 1

    def _exclude(self, reason: str, number: int) -> None:
        self.log.exclude(reason, self.sheet.place(number, None), len(self.layout.codes))

    def _cells(self, roles: Sequence[str]) -> Callable[[list[str]], tuple[str, ...]]:
        return itemgetter(*(self.layout.roles.get(role, -1) for role in roles))

    def _mention(self, key: tuple[str, ...], number: int, cells: list[str]) -> int | None:
        """The number of this row's unit, or None for a row that is about no unit."""
        roles, place = self.layout.roles, self.sheet.place(number, None)
        mention = Mention.of(key, place)
        if mention.conversation and "speaker" not in roles and not mention.unit_id:
            mention = mention._replace(unit_id=mention.conversation, conversation="")
        elif mention.speaker and "conversation" not in roles and not mention.unit_id:
            mention = mention._replace(unit_id=mention.speaker, speaker="")
        elif mention.text.strip() and roles.keys().isdisjoint(("unit_id", "conversation", "speaker")):
            mention = mention.named_by_text()
        if self._is_total(mention, cells):
            self._exclude(_TOTAL, number)
        elif mention.unit_id or (mention.conversation and mention.speaker):
            self.mentions[key] = self.into.book.add(mention)
            return self.mentions[key]
        elif not (codes := self._codes_in(cells)):
            self._exclude("the row names no unit and holds no code", number)
        elif self._is_footer(mention, cells, codes):
            self._exclude(_TOTAL, number)
        else:
            blank = (
                "speaker" if mention.conversation else "conversation" if "conversation" in roles else "unit"
            )
            self.log.fault(place, f"the row has a code but no {blank}. Fill it in, or delete the row.")
        return None

    def _is_total(self, mention: Mention, cells: list[str]) -> bool:
        """Only a row without a text, or a coder of its own, can be one: a post may have the id `sum`."""
        coder = cells[self.layout.roles.get("coder", -1)].strip()
        if mention.text.strip() or (mention.unit_id and coder and coder != mention.unit_id):
            return False
        names = {mention.unit_id, mention.conversation, mention.speaker} - {""}
        if len(names) > 1:
            return squashed(mention.speaker) in ("total", "subtotal", "mean", "average")
        return any(squashed(name) in TOTAL_WORDS for name in names or {coder, cells[0]})

    def _is_footer(self, mention: Mention, cells: list[str], numbers: Sequence[float]) -> bool:
        """Whether a row without a unit is a statistic: by its label, or by numbers that cannot be codes."""
        coder, scale = cells[self.layout.roles.get("coder", -1)].strip(), self.settings.scale
        if any(words(name) & FOOTER_WORDS for name in (mention.conversation, coder)):
            return True
        are_whole = not (scale.declared or self.settings.continuous)
        return not (coder or mention.speaker) and any(
            not scale.smallest <= number <= scale.largest or (are_whole and number % 1) for number in numbers
        )

    def _codes_in(self, cells: list[str]) -> list[float]:
        readings = (
            CellRules(self.settings.labels_for(column.indicator)).read(cells[column.position])
            for column in self.layout.codes
        )
        return [reading for reading in readings if isinstance(reading, float)]

    def _coder(self, written: str, number: int) -> str:
        if not written.strip():
            place = self.sheet.place(number, self.layout.roles.get("coder"))
            self.log.fault(place, "the row has a code but no coder. Fill it in.")
            return ""
        return self.coders.setdefault(written, tidy(written))

    def _circumstances(self, cells: tuple[str, ...], number: int) -> Circumstances:
        written, adjudicated, batch, note, coded_by, codebook = (cell.strip() for cell in cells)
        roles, place = self.layout.roles, self.sheet.place
        occasion = _OCCASIONS.get(written.casefold(), parse_number(written))
        if occasion is None or occasion != int(occasion) or not 0 <= occasion < 1e6:
            problem = (
                f'"{written}" is not an occasion. Number each coder\'s ratings of a unit 1, 2 and so on.'
            )
            self.log.fault(place(number, roles["occasion"]), problem)
        resolved = yes_or_no(adjudicated)
        if resolved is None:
            problem = f'"{adjudicated}" is neither yes nor no. Say whether the row is an adjudicated code.'
            self.log.fault(place(number, roles["adjudicated"]), problem)
        if coded_by:
            self.into.coded_by.setdefault(coded_by, place(number, roles["coded_by"]))
        if codebook:
            self.into.codebooks.add(codebook)
        self.shared[cells] = Circumstances(
            int(min(occasion or 0, 1e6)), bool(resolved), batch, note, self.sheet.name, self.repeats
        )
        return self.shared[cells]

    def _variable(self, position: int, written: str, number: int) -> _Variable:
        indicator = self._indicator(tidy(written), number) if written.strip() else None
        labels = self.settings.labels_for(indicator)
        for name in (written, self.sheet.header[position]):
            labels |= self.into.choices.get(squashed(name), {})
        missing = self.settings.missing_for(written, indicator or "")
        rules = CellRules(labels | dict(self.settings.labels), missing)
        variable = _Variable(indicator, rules, self.sheet.value_labels.get(position, {}))
        return self.variables[position].setdefault(written, variable)

    def _indicator(self, written: str, number: int) -> str | None:
        settings, seen = self.settings, self.into.indicators
        if written not in seen:
            accepted = written if settings.takes_any_indicator or self.any_name else None
            by_name = settings.known.get(squashed(written))
            seen[written] = by_name or settings.known.get(squashed(without_range(written)), accepted)
            if seen[written] is None and not settings.mapped:
                at = self.layout.roles.get("indicator")
                place = self.sheet.name if at is None else self.sheet.place(number, at)
                self.log.problems.append(f"{place}: {_unknown_indicator(written, settings)}")
        return seen[written]


def _unknown_indicator(written: str, settings: Settings) -> str:
    rubric = settings.rubric
    otherwise = "" if settings.needs_text else " To keep the name, give the codes' range with --scale LO..HI."
    return (
        f'"{written}" is no indicator of the rubric {rubric.name}, which has '
        f'{listed(list(rubric.indicators), 12)}. Say which it is with --map "{written}=NAME"; once --map is '
        f"given, other names are left out.{otherwise}"
    )
