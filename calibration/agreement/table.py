"""Ratings given in Python as a table: lists, an array or a DataFrame, of numbers or of labels."""

import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from calibration.agreement.cautions import Label
from instrument.files.errors import InputError
from instrument.files.numbers import is_missing, parse_number
from reliability.arrays import Floats, Integers, codes_of
from reliability.ratings import Ratings
from reliability.resampling import FEWEST_RESAMPLES, Interval

SHAPE = "Give a row for each unit and a column for each coder, with None or NaN for a gap."
#: Headers that name a unit or a coder. pandas calls a saved index `Unnamed: 0`.
_NOT_CODERS = re.compile(
    r"(unit|item|case|subject|participant|speaker|conversation|session|group|text|doc|document|row)"
    r"([ _]?(id|no))?|(coder|rater|annotator)([ _]?id)?|id|index|unnamed: 0|indicator",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class RatingsTable:
    """`values` has NaN for a gap. Labels in words are held as their positions among `labels`."""

    values: Floats
    groups: Integers | None
    weights: Floats | None
    #: The declared categories, or the words that were found when none were declared.
    labels: tuple[Label, ...] | None
    in_words: bool

    def ratings(self, *, forget_coders: bool = False) -> Ratings:
        """In an order of their own, so that no digit of a result depends on the order of rows."""
        values = np.sort(self.values, axis=1) if forget_coders else self.values
        extra = [column for column in (self.weights, self.groups) if column is not None]
        order = np.lexsort([*values.T[~np.isnan(values).all(axis=0)], *extra, np.zeros(len(values))])
        return Ratings.from_table(
            values[order],
            groups=None if self.groups is None else self.groups[order],
            weights=None if self.weights is None else self.weights[order],
        )


def read_ratings(
    ratings: Any, *, categories: Iterable[Label] | None, groups: Any, weights: Any, ordered: bool
) -> RatingsTable:
    """With `ordered`, labels in words are refused unless `categories` gives their order."""
    cells = _cells(ratings)
    groups, weights = (list(given) if isinstance(given, Iterator) else given for given in (groups, weights))
    declared = _declared(_ordered_categories(ratings) if categories is None else categories)
    in_words = any(isinstance(label, str) for label in declared or ())
    if cells.dtype.kind in "fiub" and not in_words:
        values, labels = cells.astype(float), declared
        problems = _off_the_scale(values, declared)
    else:
        values, labels, problems = _from_labels(cells, declared, ordered)
    problems += [*_group_problems(groups, len(cells)), *_weight_problems(weights, len(cells))]
    if problems:
        raise InputError(problems)
    return RatingsTable(
        values,
        None if groups is None else codes_of(_one_each(groups)),
        None if weights is None else np.asarray(weights, dtype=float),
        labels,
        any(isinstance(label, str) for label in labels or ()),
    )


def interval_of(method: str, resamples: int, seed: int) -> Interval:
    """The user's choice of interval, checked."""
    problems = []
    if method not in ("jackknife", "bootstrap"):
        problems.append(f"interval is {method!r}. Choose jackknife or bootstrap.")
    if not isinstance(resamples, Integral) or resamples < FEWEST_RESAMPLES:
        problems.append(f"resamples is {resamples!r}. Give a whole number of {FEWEST_RESAMPLES} or more.")
    if not isinstance(seed, Integral) or seed < 0:
        problems.append(f"seed is {seed!r}. Give a whole number of 0 or more.")
    if problems:
        raise InputError(problems)
    return Interval("bootstrap" if method == "bootstrap" else "jackknife", int(resamples), int(seed))


def _cells(ratings: Any) -> Any:
    if strays := [c for c in getattr(ratings, "columns", ()) if _NOT_CODERS.fullmatch(str(c).strip())]:
        raise InputError(
            f"ratings has a column {strays[0]!r}, which is not a coder. Drop it, or make it the index. "
            f"{SHAPE} "
            "For a table with one rating a row, use calibrant.reliability."
        )
    if np.ma.isMaskedArray(ratings):
        return _cells(ratings.tolist())
    given = ratings.to_numpy() if hasattr(ratings, "to_numpy") else ratings
    cells = np.asarray(given) if isinstance(given, np.ndarray) else np.array(given, dtype=object)
    if cells.ndim == 1 and len(cells) and all(isinstance(row, list | tuple | np.ndarray) for row in cells):
        odd = next((number for number, row in enumerate(cells) if len(row) != len(cells[0])), None)
        if odd is None:
            return _cells(cells.tolist())
        raise InputError(f"ratings[{odd}] has {len(cells[odd])} entries, not {len(cells[0])}. {SHAPE}")
    if cells.ndim != 2:
        raise InputError(f"ratings is not a table: its shape is {cells.shape}. {SHAPE}")
    return cells


def _ordered_categories(ratings: Any) -> list[Label] | None:
    """The order that every column of a DataFrame declares, if they are ordered categoricals."""
    kinds = list(getattr(ratings, "dtypes", ()))
    if kinds and all(getattr(kind, "ordered", False) and kind == kinds[0] for kind in kinds):
        return list(kinds[0].categories)
    return None


def _declared(categories: Iterable[Label] | None) -> tuple[Label, ...] | None:
    if categories is None:
        return None
    listed = isinstance(categories, Iterable) and not isinstance(categories, str | set | frozenset)
    given = [_label(category) for category in categories] if listed else []
    labels = tuple(label for label in given if label is not None and label not in (math.inf, -math.inf))
    if not labels or len(set(labels)) < len(given):
        raise InputError(f"categories is {categories!r}. List each point of the scale once, in order.")
    return labels


def _label(cell: Any) -> Label | None:
    """A cell as a number if it is one, else as text. None for a gap."""
    if isinstance(cell, Real | np.bool_):
        return None if math.isnan(cell) else float(cell)
    if cell is None or cell is getattr(sys.modules.get("pandas"), "NA", None):
        return None
    text = str(cell).strip()
    number = parse_number(text)
    return text if number is None else number


def _from_labels(
    cells: Any, declared: tuple[Label, ...] | None, ordered: bool
) -> tuple[Floats, tuple[Label, ...] | None, list[str]]:
    read = [_label(cell) for cell in cells.ravel().tolist()]
    gaps = {None} | {
        x for x in set(read) if isinstance(x, str) and is_missing(x) and x not in (declared or ())
    }
    distinct = set(read) - gaps
    words = sorted(label for label in distinct if isinstance(label, str))
    labels = declared
    if declared is None and words and len(words) == len(distinct):
        if ordered:
            raise InputError(
                f"ratings holds labels in words ({_listed(words)}), and their order cannot be guessed. "
                "Give it as categories=[...], lowest first, or ask for nominal alpha."
            )
        labels = tuple(words)
    value_of: dict[Label | None, float] = dict.fromkeys(gaps, math.nan)
    if any(isinstance(label, str) for label in labels or ()):
        value_of |= {label: position for position, label in enumerate(labels or ())}
    else:
        value_of |= {x: x for x in labels or distinct if isinstance(x, float) and math.isfinite(x)}
    unknown = sorted((read.index(label), label) for label in list(distinct - value_of.keys())[:100])
    problems = [_unknown(at // cells.shape[1], at % cells.shape[1], label, labels) for at, label in unknown]
    return np.array([value_of.get(label, math.nan) for label in read]).reshape(cells.shape), labels, problems


def _off_the_scale(values: Floats, declared: tuple[Label, ...] | None) -> list[str]:
    wrong = np.isinf(values) if declared is None else ~np.isnan(values) & ~np.isin(values, declared)
    cells = np.argwhere(wrong)[np.sort(np.unique(values[wrong], return_index=True)[1])]
    return [_unknown(row, column, float(values[row, column]), declared) for row, column in cells.tolist()]


def _unknown(row: int, column: int, label: Label | None, labels: Sequence[Label] | None) -> str:
    expected = "a finite number" if labels is None else f"among the categories ({_listed(labels)})"
    return (
        f"ratings[{row}][{column}] is {_listed([label])}, which is not {expected}. "
        "Correct it, list it in categories, or write None for a gap."
    )


def _listed(labels: Sequence[Label | None]) -> str:
    shown = [f"{label:g}" if isinstance(label, float) else repr(label) for label in labels[:12]]
    return ", ".join(shown + ["..."] * (len(labels) > len(shown)))


def _one_each(groups: Any) -> Any:
    """Labels of any type, tuples included, as a flat array."""
    flat = np.asarray(groups) if hasattr(groups, "dtype") else np.fromiter(groups, dtype=object)
    return (
        flat if flat.dtype.kind != "O" or not all(isinstance(g, Real) for g in flat) else flat.astype(float)
    )


def _group_problems(groups: Any, units: int) -> Iterator[str]:
    if groups is None:
        return
    labels = (
        _one_each(groups) if isinstance(groups, Iterable) and not isinstance(groups, str) else np.array([])
    )
    if labels.shape != (units,):
        yield f"groups has {labels.size:,} entries, and ratings has {units:,} rows. Give one group a row."
    elif labels.dtype.kind not in "iub":
        gaps = [row for row, label in enumerate(labels.tolist()) if _label(label) in (None, "")]
        yield from (f"groups[{row}] is missing. Give every unit a group." for row in gaps[:1])


def _weight_problems(weights: Any, units: int) -> Iterator[str]:
    if weights is None:
        return
    try:
        numbers = np.asarray(weights, dtype=float)
    except (TypeError, ValueError):
        numbers = np.array(math.nan)
    if numbers.shape != (units,) or not (np.isfinite(numbers) & (numbers > 0)).all():
        yield f"weights must hold a number above 0 for each of the {units:,} rows of ratings."
