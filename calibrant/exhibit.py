"""A table or a chart, with its caption and notes. It holds values and no markup, for any renderer to show."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, zip_longest
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, Self

from calibrant import formatting
from instrument.prose import Note, listed
from instrument.results import Frame, frame
from reliability.estimate import Estimate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: A stretch of a text: its start, its end, how it counts, and why.
Span = tuple[int, int, str, str]


@dataclass(frozen=True)
class Cell:
    """A text, a count, a number or an estimate, and how to read it. None is undefined, and "" is blank.

    A `name` is an indicator's, and an `exact` number, such as a cut, is never rounded to `digits`.
    `detail` is shown less prominently than the value, and `why` only on request. A `brief` estimate is shown
    without its interval.
    """

    value: str | float | Estimate | None
    kind: Literal["plain", "name", "verdict", "share", "p", "exact"] = "plain"
    digits: int = 2
    detail: str = ""
    why: str = ""
    strong: bool = False
    brief: bool = False
    marked: Sequence[Span] = ()
    #: An anchor in the same page.
    link: str = ""

    @property
    def bare(self) -> str | float | None:
        return self.value.estimate if isinstance(self.value, Estimate) else self.value

    @property
    def text(self) -> str:
        return self._written(self.bare)

    @property
    def interval(self) -> str:
        if not isinstance(self.value, Estimate) or self.bare is None or self.brief:
            return ""
        return f"[{', '.join(map(self._written, self.value.ci))}]" if self.value.ci else "[no interval]"

    def _written(self, value: str | float | None) -> str:
        if isinstance(value, str):
            return value
        if self.kind == "share":
            return formatting.percent(value, self.digits)
        if self.kind == "p":
            return formatting.p_value(value)
        if self.kind == "exact" and value is not None:
            return f"{value:g}"
        return formatting.number(value, 0 if isinstance(value, Integral) else self.digits)


def named(indicator: str) -> Cell:
    return Cell(indicator, "name")


def verdict(outcome: str) -> Cell:
    return Cell(outcome, "verdict")


def share(value: float | Estimate | None, digits: int = 0) -> Cell:
    return Cell(value, "share", digits)


def exact(value: float | None) -> Cell:
    return Cell("" if value is None else value, "exact")


def brief(value: Any) -> Cell:
    return replace(_cell(value), brief=True)


def strong(value: Any) -> Cell:
    return replace(_cell(value), strong=True)


class Table:
    """Rows of cells, or of bare values. Each further keyword is the code of a note, with its text or "".

    Fixed headings may be given as "Indicator | Units". A short row ends in blanks. A column of blanks is not
    shown, and nor is a table without rows.
    """

    def __init__(
        self, headings: Iterable[str], rows: Iterable[Sequence[Any]], caption: str = "", **notes: str
    ) -> None:
        self.headings = headings.split(" | ") if isinstance(headings, str) else list(headings)
        self.rows, self.caption = list(rows), caption
        self._notes = [Note(code, text) for code, text in notes.items() if text]

    @classmethod
    def of_records(cls, records: Sequence[Mapping[str, Any]]) -> Self:
        return cls(records[0] if records else (), (list(record.values()) for record in records))

    def __bool__(self) -> bool:
        return bool(self.rows)

    def shown(self) -> tuple[list[str], list[list[Cell]]]:
        """The headings and the cells that a reader sees."""
        rows = [[_cell(v) for _, v in zip_longest(self.headings, row, fillvalue="")] for row in self.rows]
        filled = [
            any(cell.value != "" or cell.detail for cell in column) for column in zip(*rows, strict=True)
        ]
        return list(compress(self.headings, filled)), [list(compress(row, filled)) for row in rows]

    @staticmethod
    def numeric(rows: Sequence[Sequence[Cell]]) -> list[bool]:
        """Which columns align right: those with any number."""
        return [any(not isinstance(cell.value, str) for cell in column) for column in zip(*rows, strict=True)]

    @property
    def notes(self) -> list[Note]:
        """Its own, and then the reason for each estimate or interval that it lacks."""
        lacking: dict[tuple[bool, str], list[tuple[str, str]]] = defaultdict(list)
        for row in (list(map(_cell, row)) for row in self.rows):
            for heading, cell in zip(self.headings, row, strict=False):
                reason = cell.value.reason if isinstance(cell.value, Estimate) else None
                if reason and (cell.bare is None or cell.interval):
                    lacking[cell.bare is None, reason].append((heading, row[0].text or row[0].detail))
        reasons_in = Counter(heading for places in lacking.values() for heading in dict(places))
        notes = list(self._notes)
        for (undefined, reason), places in lacking.items():
            columns, titles = (list(dict.fromkeys(names)) for names in zip(*places, strict=True))
            # Rows are named only where a column has several reasons to tell apart.
            where = "; ".join(columns) + f", for {listed(titles)}" * any(reasons_in[c] > 1 for c in columns)
            text = f"Undefined ({where}): {reason}." if undefined else f"{where}: {reason}."
            notes.append(
                Note("undefined" if undefined else "no_interval", text, reason=reason, columns=columns)
            )
        return notes

    def flat(self) -> tuple[list[str], list[tuple[Any, ...]]]:
        """Unrounded values for CSV. A column of estimates gains two more, for the ends of their intervals."""
        columns: list[tuple[str, Sequence[Any]]] = []
        for heading, column in zip_longest(
            self.headings, zip_longest(*self.rows, fillvalue=""), fillvalue=()
        ):
            values = [value.value if isinstance(value, Cell) else value for value in column]
            columns.append((str(heading), [v.estimate if isinstance(v, Estimate) else v for v in values]))
            if any(isinstance(value, Estimate) for value in values):
                ends = zip(*(getattr(value, "ci", None) or (None, None) for value in values), strict=True)
                columns += zip((f"{heading}_low", f"{heading}_high"), ends, strict=True)
        return [name for name, _ in columns], list(zip(*(values for _, values in columns), strict=True))

    def to_frame(self) -> Frame:
        headings, rows = self.flat()
        return frame(rows, columns=headings or None)


class Confusion(Table):
    """Counts by two scorers' levels, which agree on the diagonal."""


@dataclass(frozen=True, eq=False)
class Chart:
    """`draw` fills an empty figure, and is called only when the chart is shown."""

    draw: Callable[["Figure"], None]
    caption: str


def _cell(value: Any) -> Cell:
    return value if isinstance(value, Cell) else Cell(value)
