"""Going through the rows once, and keeping each code with its unit, coder and place."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

from coders.reference.cells import CellRules, NoCode, Reading
from coders.reference.layout import CodeColumn, Layout
from coders.reference.log import Log
from coders.reference.names import TOTAL_WORDS, listed, squashed, tidy, words
from coders.reference.options import Settings
from coders.reference.rows import meant_rows
from coders.reference.units import UNIT_FIELDS, Mention, UnitBook, yes_or_no
from instrument.files.numbers import parse_number

NAN = float("nan")
#: Whole codes recur, and are read once. Continuous ones would only fill the memory.
MOST_READINGS_KEPT = 5000
_OCCASIONS = {"": 1, "first": 1, "test": 1, "second": 2, "retest": 2, "repeat": 2, "third": 3}
_PRIVATE = frozenset({"email", "mail", "ip", "ipaddress", "latitude", "longitude"})


class Circumstances(NamedTuple):
    """What the ratings of a row have in common, besides their unit and coder."""

    occasion: int
    adjudicated: bool
    batch: str
    note: str
    file: str
    declared_repeat: bool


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
        #: Every indicator as the files name it, with what it is read as (None if left out).
        self.indicators: dict[str, str | None] = {}
        self.coded_by: dict[str, str] = {}
        self.codebooks: set[str] = set()

    def add(self, layout: Layout, *, repeats: bool, any_name: bool) -> None:
        """`any_name` accepts an indicator that the rubric lacks."""
        _SheetReader(self, layout, repeats, any_name).read()


class _SheetReader:
    def __init__(self, into: Collector, layout: Layout, repeats: bool, any_name: bool) -> None:
        self.into, self.layout, self.repeats, self.any_name = into, layout, repeats, any_name
        self.sheet, self.log, self.settings = layout.sheet, into.log, into.settings
        self.mentions: dict[tuple[str, ...], int] = {}
        self.shared: dict[tuple[str, ...], Circumstances] = {}
        self.readings: dict[tuple[int, str, str], tuple[str | None, Reading]] = {}
        self.rules: dict[tuple[int, str], tuple[str | None, CellRules]] = {}
        self.coders: dict[str, str] = {}
        self.attributes = [at for at in layout.others if not words(self.sheet.header[at]) & _PRIVATE]

    def read(self) -> None:
        layout, into, log, place = self.layout, self.into, self.log, self.sheet.place
        unit_cells = self._cells(UNIT_FIELDS)
        shared_cells = self._cells(
            ("occasion", "adjudicated", "batch", "note", "coded_by", "codebook_version")
        )
        attribute_cells = itemgetter(*self.attributes, -1)
        attribute_names = [self.sheet.header[at] for at in self.attributes]
        gap, left_out = NoCode.MISSING, self.sheet.left_out
        coder_at, indicator_at = layout.roles.get("coder", -1), layout.roles.get("indicator", -1)
        for number, cells in meant_rows(layout, log):
            if number in left_out:
                log.exclude(left_out[number], place(number, None), len(layout.codes))
                continue
            key = unit_cells(cells) if layout.has_units else (f"row {number}", *unit_cells(cells)[1:])
            mention = self.mentions.get(key)
            if mention is None and (mention := self._mention(key, number, cells)) is None:
                continue
            if self.attributes:
                into.book.describe(mention, attribute_names, attribute_cells(cells))
            shared = self.shared.get(shared_cells(cells)) or self._circumstances(shared_cells(cells), number)
            for column in layout.codes:
                cell = (column.position, column.indicator or cells[indicator_at], cells[column.position])
                indicator, reading = self.readings.get(cell) or self._reading(cell, number)
                if indicator is None:
                    log.exclude("the indicator is neither mapped nor the rubric's", place(number, None))
                elif reading is gap:
                    log.missing += 1
                elif isinstance(reading, str):
                    log.fault(place(number, column.position), reading)
                else:
                    coder = column.coder or cells[coder_at]
                    into.mention.append(mention)
                    into.coder.append(self.coders.get(coder) or self._coder(coder, number))
                    into.indicator.append(indicator)
                    into.code.append(reading if isinstance(reading, float) else NAN)
                    into.circumstances.append(shared)
                    into.place.append(place(number, column.position))

    def _cells(self, roles: Sequence[str]) -> "itemgetter[tuple[int, ...]]":
        return itemgetter(*(self.layout.roles.get(role, -1) for role in roles))  # type: ignore[return-value]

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
            self.log.exclude("the row is a total or a mean", place, len(self.layout.codes))
        elif mention.unit_id or (mention.conversation and mention.speaker):
            self.mentions[key] = self.into.book.add(mention)
            return self.mentions[key]
        elif any(self._is_code(cells[column.position], column) for column in self.layout.codes):
            blank = (
                "speaker" if mention.conversation else "conversation" if "conversation" in roles else "unit"
            )
            self.log.fault(place, f"the row has a code but no {blank}. Fill it in, or delete the row.")
        else:
            self.log.exclude("the row names no unit and holds no code", place, len(self.layout.codes))
        return None

    def _is_total(self, mention: Mention, cells: list[str]) -> bool:
        names = {mention.unit_id, mention.conversation, mention.speaker} - {""}
        if len(names) > 1 and squashed(mention.speaker) not in ("total", "subtotal", "mean", "average"):
            return False
        coder = cells[self.layout.roles.get("coder", -1)].strip()
        is_rated = bool(mention.unit_id and coder and coder not in names)
        if is_rated or mention.text.strip():
            return False
        return any(squashed(name) in TOTAL_WORDS for name in names or {coder, cells[0]})

    def _is_code(self, cell: str, column: CodeColumn) -> bool:
        return isinstance(CellRules(self.settings.labels_for(column.indicator)).read(cell), float)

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
            int(min(occasion or 0, 1e6)), bool(resolved), batch, note, self.sheet.stem, self.repeats
        )
        return self.shared[cells]

    def _reading(self, cell: tuple[int, str, str], number: int) -> tuple[str | None, Reading]:
        position, written, text = cell
        if not written.strip():
            if text.strip():
                place = self.sheet.place(number, self.layout.roles["indicator"])
                self.log.fault(place, "the row has a code but no indicator. Fill it in.")
            return "", NoCode.MISSING
        indicator, rules = self.rules.get((position, written)) or self._rules(position, written, number)
        reading = rules.read(text)
        if label := self.sheet.value_labels.get(position, {}).get(text):
            by_label = rules.read(f"{text} - {label}")
            if by_label is NoCode.CANNOT_RATE or (
                squashed(label) in rules.labels and reading is not NoCode.MISSING
            ):
                reading = by_label
        if len(self.readings) < MOST_READINGS_KEPT:
            self.readings[cell] = indicator, reading
        return indicator, reading

    def _rules(self, position: int, written: str, number: int) -> tuple[str | None, CellRules]:
        indicator = self._indicator(tidy(written), number)
        labels = self.settings.labels_for(indicator)
        for name in (written, self.sheet.header[position]):
            labels |= self.into.choices.get(squashed(name), {})
        missing = self.settings.missing_for(written, indicator or "")
        self.rules[position, written] = indicator, CellRules(labels | dict(self.settings.labels), missing)
        return self.rules[position, written]

    def _indicator(self, written: str, number: int) -> str | None:
        settings, seen = self.settings, self.into.indicators
        place = (
            self.sheet.place(number, self.layout.roles["indicator"])
            if "indicator" in self.layout.roles
            else ""
        )
        if written not in seen:
            accepted = written if settings.takes_any_indicator or self.any_name else None
            seen[written] = settings.known.get(squashed(written), accepted)
            if seen[written] is None and not settings.mapped:
                self.log.problems.append(
                    f"{place or self.sheet.name}: {_unknown_indicator(written, settings)}"
                )
        return seen[written]


def _unknown_indicator(written: str, settings: Settings) -> str:
    rubric = settings.rubric
    otherwise = "" if settings.needs_text else " To keep the name, give the codes' range with --scale LO..HI."
    return (
        f'"{written}" is no indicator of the rubric {rubric.name}, which has '
        f'{listed(list(rubric.indicators), 12)}. Say which it is with --map "{written}=NAME"; once --map is '
        f"given, other names are left out.{otherwise}"
    )
